"""Reading a large text matrix, beside a bare pandas.read_csv. Runs on Linux.

Usage: python benchmarks/read_speed.py [FORM ...]
Each reading is a fresh process, imports included; the median of five counts.
"""

import gzip
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

GENES, SAMPLES = 60_000, 1000
FORMS = ("counts", "logs", "logs in full", "as R writes it", "gzip", "samples in rows")
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run([sys.executable, "-c", sys.argv[1]], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
"""


def write(path, form):
    rng = np.random.default_rng(0)
    quote = '"' if form == "as R writes it" else ""
    corner = "sample" if form == "samples in rows" else "gene"
    rows, columns = (SAMPLES, GENES) if corner == "sample" else (GENES, SAMPLES)
    counts = rng.poisson(rng.lognormal(3, 2, (100, 1)), (100, columns))
    logs = np.log2(1 + counts * rng.lognormal(0, 0.3, counts.shape))
    values = counts if form in ("counts", "gzip") else logs if "full" in form else logs.round(4)
    lines = [",".join(map(str, row)) for row in values.tolist()]
    with gzip.open(path, "wt", compresslevel=6) if form == "gzip" else path.open("w") as file:
        print(corner, *(f"{quote}c{i}{quote}" for i in range(columns)), sep=",", file=file)
        for row in range(rows):
            print(f"{quote}r{row}{quote},{lines[row % 100]}", file=file)


def cost(code):
    run = subprocess.run([sys.executable, "-c", MEASURE, code], check=True, capture_output=True)
    return [float(word) for word in run.stdout.split()]


def compare(path):
    """The median seconds and peak bytes of pandas, then ours, taking turns."""
    codes = [
        f"import pandas; pandas.read_csv('{path}')",
        f"import unshuffle; unshuffle.read('{path}')",
    ]
    return np.median([[cost(code) for code in codes] for _ in range(5)], axis=0)


for form in sys.argv[1:] or FORMS:
    with TemporaryDirectory() as scratch:
        path = Path(scratch, "matrix.csv.gz" if form == "gzip" else "matrix.csv")
        write(path, form)
        (theirs, their_peak), (ours, peak) = compare(path)
        print(
            f"{form} ({path.stat().st_size / 1e6:.0f} MB): pandas {theirs:.1f} s, "
            f"{their_peak / 1e9:.2f} GB; unshuffle {ours:.1f} s, {peak / 1e9:.2f} GB; "
            f"{ours / theirs:.2f}×",
            flush=True,
        )
