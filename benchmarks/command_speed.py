"""Whole commands, from file to result folder, each beside what it is to be compared with.

Usage: python benchmarks/command_speed.py [PART ...]

The part `r` needs Rscript and ConsensusClusterPlus.
"""

import os
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from count_files import write_counts
from timing import seconds

from unshuffle.binary import make_fingerprints

R_SCRIPT = Path(__file__).with_name("consensus_script.R")


def ours(*arguments):
    return [sys.executable, "-m", "unshuffle", *arguments]


def in_python(code):
    return [sys.executable, "-c", f"import unshuffle\n{code}"]


def run(command, **variables):
    subprocess.run(command, env=os.environ | variables, capture_output=True, check=True)


def side_by_side(title, commands, repeats):
    """They take turns, so that a change in the machine's speed falls on all alike."""
    times = {name: [] for name in commands}
    for _ in range(repeats):
        for name, command in commands.items():
            times[name].append(seconds(lambda command=command: run(command)))
    figures = ", ".join(f"{name} {median(each):.2f} s" for name, each in times.items())
    print(f"{title}: {figures}", flush=True)


def counts(n):
    if not (path := Path(f"counts_{n}.csv")).exists():
        write_counts(path, n, 20_000)
        run(ours("discover", path, "-o", f"found_{n}"))  # which also compiles
    return path


def r():
    for n, repeats in ((100, 5), (1000, 1)):
        commands = {
            "discover": ours("discover", counts(n), "-o", "out"),
            "R": ["Rscript", R_SCRIPT, counts(n), "of_r"],
        }
        side_by_side(f"{n} x 20,000 counts", commands, repeats)


def first_run():
    empty = {"NUMBA_CACHE_DIR": str(Path("numba").absolute())}
    command = ours("discover", "--example", "-o", "out")
    first = seconds(lambda: run(command, **empty))
    later = seconds(lambda: run(command, **empty), 5)
    print(f"The example: first run {first:.2f} s, later ones {later:.2f} s", flush=True)


def one_fit():
    names = "discover", "cluster", "bicluster"
    commands = {name: ours(name, counts(100), "-o", "out") for name in names}
    side_by_side("100 x 20,000 counts", commands, 5)


def predict():
    cohort = counts(1000)
    commands = {
        "predict": ours("predict", "found_1000", cohort, "-o", "placed.csv"),
        "read and predict": in_python(
            f"unshuffle.load('found_1000').predict(unshuffle.read('{cohort}'))"
        ),
        "read": in_python(f"unshuffle.read('{cohort}')"),
    }
    side_by_side("1,000 new samples", commands, 3)


def million_points():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(1_000_000, 3)) + 8 * np.eye(3)[rng.integers(3, size=1_000_000)]
    pd.DataFrame(points, columns=list("xyz")).round(4).to_csv("points.csv", index=False)
    fit = "unshuffle.method('spectral', n_clusters=3).fit(unshuffle.read('points.csv'))"
    commands = {
        "cluster": ours("cluster", "points.csv", "--k", "3", "-o", "out"),
        "read and fit": in_python(fit),
    }
    side_by_side("A million points", commands, 3)


def million_genotypes():
    codes = make_fingerprints(1_000_000, 10_000, 64, 20)[0]
    text = np.full((len(codes), 128), ord(","), np.uint8)
    text[:, ::2] = np.where(np.isnan(codes), ord("N"), ord("0") + codes)
    text[:, -1] = ord("\n")
    with Path("codes.csv").open("wb") as file:
        file.write(",".join(["sample", *(f"p{j}" for j in range(64))]).encode() + b"\n")
        file.writelines(b"s%d," % number + row.tobytes() for number, row in enumerate(text))
    read = "import pandas\nX = pandas.read_csv('codes.csv', index_col=0, na_values='N')\n"
    commands = {
        "resolve": ours("resolve", "codes.csv", "-o", "out"),
        "read and fit": in_python(f"{read}unshuffle.method('resolve').fit(X).ambiguous_"),
    }
    side_by_side("A million genotypes", commands, 3)


PARTS = [r, first_run, one_fit, predict, million_points, million_genotypes]

if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for part in PARTS:
            if part.__name__ in (sys.argv[1:] or [part.__name__]):
                part()
