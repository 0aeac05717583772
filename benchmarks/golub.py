"""The example under many seeds: the chosen k, and the samples that differ from the diagnosis.

Usage: python benchmarks/golub.py [SEEDS]
"""

import sys
from collections import Counter

import unshuffle
from unshuffle.datasets import load_golub
from unshuffle.metrics import misplaced


def main(seeds=20):
    data, diagnosis = load_golub()
    for method in (None, "nmf"):
        runs = (unshuffle.discover(data, method=method, random_state=s) for s in range(int(seeds)))
        outcomes = Counter((r.k, misplaced(diagnosis, r.labels), r.p_value) for r in runs)
        for (k, wrong, p_value), count in outcomes.most_common():
            print(f"{method or 'default'}: k={k}, {wrong} misplaced, p={p_value}: {count} seeds")


if __name__ == "__main__":
    main(*sys.argv[1:])
