"""Reading large files of genotypes, and refusing those past the limit. Runs on Linux.

Usage: python benchmarks/genotype_files.py [FORM ...]
Each reading is a fresh process, imports included. It takes about 1.3 GB of disk.
"""

import gzip
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

PEOPLE = 2500
SNPS = (25_000, 100_000, 125_000)  # the last is past the limit
FORMS = ("bed", "vcf", "vcf.gz")
DISTINCT = 1000  # SNPs, which are then repeated
READ = """
import resource, sys, unshuffle
try:
    outcome = "read" if len(unshuffle.read(sys.argv[1])) else ""
except unshuffle.InputError:
    outcome = "refused"
used = resource.getrusage(resource.RUSAGE_SELF)
seconds = used.ru_utime + used.ru_stime
print(f"{outcome} in {seconds:.1f} s of CPU, {used.ru_maxrss * 1024 / 1e9:.2f} GB")
"""


def some_copies():
    """SNPs × people, with -1 for a gap."""
    rng = np.random.default_rng(0)
    copies = rng.binomial(2, rng.uniform(0.05, 0.5, (DISTINCT, 1)), (DISTINCT, PEOPLE))
    return np.where(rng.random(copies.shape) < 0.01, -1, copies)


def write_bed(path, n_snps):
    bits = np.array([3, 2, 0, 1])[some_copies()].reshape(DISTINCT, -1, 4)
    block = np.sum(bits << np.array([0, 2, 4, 6]), axis=2).astype(np.uint8).tobytes()
    path.write_bytes(b"l\x1b\x01" + block * (n_snps // DISTINCT))
    path.with_suffix(".fam").write_text("".join(f"f p{i} 0 0 0 -9\n" for i in range(PEOPLE)))
    path.with_suffix(".bim").write_text("".join(f"1 rs{i} 0 {i} A G\n" for i in range(n_snps)))


def write_vcf(path, n_snps):
    calls = ["\t".join(row) for row in np.array(["0|0", "0|1", "1|1", "./."])[some_copies()]]
    header = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT"]
    with gzip.open(path, "wt", compresslevel=1) if path.suffix == ".gz" else path.open("w") as file:
        print("##fileformat=VCFv4.2", file=file)
        print(*header, *(f"p{i}" for i in range(PEOPLE)), sep="\t", file=file)
        for i in range(n_snps):
            print(f"1\t{i}\trs{i}\tG\tA\t.\tPASS\t.\tGT\t{calls[i % DISTINCT]}", file=file)


def measured(form, n_snps):
    with TemporaryDirectory() as scratch:
        path = Path(scratch, f"genotypes.{form}")
        (write_bed if form == "bed" else write_vcf)(path, n_snps)
        run = subprocess.run([sys.executable, "-c", READ, path], check=True, capture_output=True)
        return f"({path.stat().st_size / 1e6:.0f} MB): {run.stdout.decode().strip()}"


measured("vcf", DISTINCT)  # compiles the parser
for form in sys.argv[1:] or FORMS:
    for n_snps in SNPS:
        print(f"{form}, {PEOPLE:,} × {n_snps:,} {measured(form, n_snps)}", flush=True)
