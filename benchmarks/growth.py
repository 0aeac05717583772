"""Time and peak memory of the whole command as the matrix grows. Runs on Linux.

Usage: python benchmarks/growth.py [SAMPLESxFEATURES ...]
"""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from count_files import write_counts

SIZES = ("100x20000", "1000x20000", "100x200000", "10000x2000")
# A fresh process, since a child would inherit the peak memory of the one that made the file.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run([sys.executable, "-m", "unshuffle", *sys.argv[1:]], check=True, capture_output=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(f"{time.perf_counter() - start:.1f} s, {peak / 2**20:.2f} GiB", end="")
"""


for size in sys.argv[1:] or SIZES:
    with TemporaryDirectory() as scratch:
        matrix, out = Path(scratch, "counts.csv"), Path(scratch, "out")
        write_counts(matrix, *map(int, size.split("x")))
        command = [sys.executable, "-c", MEASURE, "discover", matrix, "-o", out]
        cost = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        print(f"{size}: {cost}, k={json.loads((out / 'summary.json').read_text())['k']}")
