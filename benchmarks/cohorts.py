"""Agreement with the published classes of labelled cohorts, under default settings.

Usage: UNSHUFFLE_DATA=... python benchmarks/cohorts.py [SEEDS [METHOD]]
Reads UNSHUFFLE_DATA/expression/*.npz, each with a matrix X and classes y.
"""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from labels_only import discovered_labels
from sklearn.metrics import adjusted_rand_score


def trial(path, seed, method):
    with np.load(path) as cohort:
        X, classes = cohort["X"], cohort["y"]
    true_k = len(set(classes))
    free = discovered_labels(X, method=method, random_state=seed, n_jobs=1)
    fixed = discovered_labels(X, k=true_k, method=method, random_state=seed, n_jobs=1)
    return {
        "cohort": path.stem,
        "seed": seed,
        "true k": true_k,
        "chosen k": free.max(),
        "ARI at chosen k": adjusted_rand_score(classes, free) * (free.max() > 1),
        "ARI at true k": adjusted_rand_score(classes, fixed),
    }


def main(seeds=5, method=None):
    paths = sorted(Path(os.environ["UNSHUFFLE_DATA"], "expression").glob("*.npz"))
    jobs = (delayed(trial)(path, seed, method) for path in paths for seed in range(int(seeds)))
    trials = pd.DataFrame(Parallel(n_jobs=-1)(jobs))
    print(trials.drop(columns="seed").groupby("cohort").mean().round(2).to_string())
    scores = trials.groupby("seed")[["ARI at chosen k", "ARI at true k"]].mean()
    print(scores.agg(["mean", "min", "max"]).round(3).to_string())


if __name__ == "__main__":
    if "UNSHUFFLE_DATA" not in os.environ:
        print("Skipped: UNSHUFFLE_DATA is not set.")
    else:
        main(*sys.argv[1:])
