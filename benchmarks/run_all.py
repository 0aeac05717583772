"""Run the benchmarks one after another, and keep what each prints.

Usage: UNSHUFFLE_DATA=... python benchmarks/run_all.py [-o FOLDER] [NAME ...]
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).parent
SUPPORT = (
    "count_files flats labels_only local_cluster mixtures peers real_sets row_walk run_all shapes "
    "simulate single_cells textbook_ssc timing"
)
# The arguments of each run, where the manual's figures take more than the default one.
RUNS = {
    "batches": ["30"],
    "large": [
        "--real",
        "100000x2000 --design noise depth overdispersed programmes gradient trajectory",
        "100000x20000 --design tissue --scanpy",
        "100000x2000 1000000x2000 --design uneven",
    ],
    "protection": ["20"],
    "programmes": ["ranks 40", "noise 10", "real", "memory 20"],
    "real_data": ["", "--peers"],
    "prediction": ["4"],
}
ON_REQUEST = ["cuda_speed"]  # it takes a GPU and PyTorch


def benchmarks():
    return [path.stem for path in sorted(HERE.glob("*.py")) if path.stem not in SUPPORT.split()]


def fails(name, arguments, log):
    command = [sys.executable, "-u", HERE / f"{name}.py", *arguments.split()]
    return subprocess.run(command, stdout=log, stderr=subprocess.STDOUT).returncode != 0


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(benchmarks()))
    parser.add_argument("-o", "--out", type=Path, default=Path("benchmark-results"))
    asked = parser.parse_args()
    if unknown := set(asked.names) - set(benchmarks()):
        parser.error(f"there is no benchmark '{min(unknown)}'")
    asked.out.mkdir(exist_ok=True)
    failed = []
    for name in asked.names or [name for name in benchmarks() if name not in ON_REQUEST]:
        log, start = asked.out / f"{name}.txt", time.perf_counter()
        with log.open("w") as stream:
            status = sum(fails(name, arguments, stream) for arguments in RUNS.get(name, [""]))
        failed += [name] * bool(status)
        took = time.perf_counter() - start
        print(f"{name}: {'FAILED' if status else 'done'} in {took:.0f} s; see {log}", flush=True)
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
