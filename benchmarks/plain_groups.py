"""How often plainly separate groups come out exactly, whatever their number and sizes.

Usage: python benchmarks/plain_groups.py [DRAWS [FIRST_SEED]]
"""

import sys

import pandas as pd
from joblib import Parallel, delayed
from labels_only import discovered_labels
from simulate import PLAIN_DESIGNS, plain_groups
from sklearn.metrics import adjusted_rand_score


def trial(design, counts, seed):
    X, truth = plain_groups(design, seed, counts=counts)
    exact = adjusted_rand_score(truth, discovered_labels(X, random_state=seed, n_jobs=1)) == 1
    return {"design": design, "values": "counts" if counts else "logs", "exact": 100 * exact}


def main(draws=9, first_seed=10_000):
    seeds = range(int(first_seed), int(first_seed) + int(draws))
    cases = [(design, counts) for design in PLAIN_DESIGNS for counts in (False, True)]
    trials = pd.DataFrame(
        Parallel(n_jobs=-1)(delayed(trial)(*case, seed) for case in cases for seed in seeds)
    )
    print(trials.pivot_table("exact", "design", "values", sort=False, margins=True).round(1))


if __name__ == "__main__":
    main(*sys.argv[1:])
