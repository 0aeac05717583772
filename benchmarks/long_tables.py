"""Reading long tables of growing size. Runs on Linux.

Usage: python benchmarks/long_tables.py [MILLIONS_OF_ROWS ...]
Each reading is a fresh process, imports included.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

GENES = 20_000
READ = """
import resource, sys, unshuffle
shape = unshuffle.read(sys.argv[1]).shape
used = resource.getrusage(resource.RUSAGE_SELF)
print(f"{shape}, {used.ru_utime + used.ru_stime:.1f} s of CPU, {used.ru_maxrss / 2**20:.2f} GiB")
"""


def samples(count):
    """The rows of one sample at a time."""
    rng = np.random.default_rng(0)
    genes = pa.array([f"ENSG{gene:011}" for gene in range(GENES)])
    for sample in range(count):
        columns = {
            "sample": pa.repeat(f"S{sample}", GENES),
            "gene": genes,
            "value": rng.normal(8, 2, GENES).round(4),
            "arm": pa.repeat(f"arm {sample % 3}", GENES),
        }
        yield pa.table(columns)


def text_writer(path, schema):
    return csv.CSVWriter(path, schema, write_options=csv.WriteOptions(quoting_style="none"))


WRITERS = {"text": text_writer, "quoted text": csv.CSVWriter, "Parquet": parquet.ParquetWriter}

for millions in map(float, sys.argv[1:] or (5, 20)):
    for form, writer in WRITERS.items():
        with TemporaryDirectory() as scratch:
            path = Path(scratch, "long")
            with writer(path, next(samples(1)).schema) as file:
                for rows in samples(round(millions * 1e6 / GENES)):
                    file.write_table(rows)
            print(f"{millions:g} million rows of {form}: ", end="", flush=True)
            subprocess.run([sys.executable, "-c", READ, path], check=True)
