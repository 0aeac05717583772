"""How well `predict` places samples that were left out, and refuses a class that was.

Usage: UNSHUFFLE_DATA=... python benchmarks/prediction.py [SEED]
Reads UNSHUFFLE_DATA/expression/*.npz, each with a matrix X and classes y.
"""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.model_selection import KFold

import unshuffle
from unshuffle.metrics import match_labels

CONFIDENT = 0.9
DISTINCT = 0.9  # Jaccard index between a class and a group of the whole cohort


def groups(found):
    return found.labels.fillna(0).to_numpy(int)


def left_out_samples(X, whole, seed):
    """For each sample, what five-fold cross-validation gives it, in the numbers of `whole`."""
    placed = np.zeros(len(X), int)
    for train, test in KFold(5, shuffle=True, random_state=seed).split(X):
        part = unshuffle.discover(X[train], k=whole.k, random_state=seed, n_jobs=1)
        both = (groups(part) > 0) & (groups(whole)[train] > 0)
        pairs = match_labels(groups(part)[both] - 1, groups(whole)[train][both] - 1, whole.k)
        given = part.predict(X[test])["group"].fillna(0).to_numpy(int)
        placed[test] = np.append(0, pairs + 1)[given]
    return placed


def left_out_classes(X, classes, partitions, seed):
    for name in np.unique(classes):
        inside = classes == name
        overlap = max(
            np.sum(inside & (labels == group)) / np.sum(inside | (labels == group))
            for labels in partitions
            for group in set(labels)
        )
        if overlap >= 0.8:
            rest = unshuffle.discover(X[~inside], random_state=seed, n_jobs=1)
            unassigned = rest.predict(X[inside])["group"].isna().sum()
            yield {"class": name, "overlap": overlap, "n": inside.sum(), "unassigned": unassigned}


def trial(path, seed):
    with np.load(path) as cohort:
        X, classes = cohort["X"], cohort["y"]
    whole, at_true_k = (
        unshuffle.discover(X, k, random_state=seed, n_jobs=1) for k in (None, len(set(classes)))
    )
    row = {"cohort": path.stem, "n": 0, "same": 0, "unassigned": 0}
    if whole.k > 1:
        sure, placed = whole.confidence >= CONFIDENT, left_out_samples(X, whole, seed)
        same = (placed == groups(whole))[sure]
        row |= {"n": sure.sum(), "same": same.sum(), "unassigned": np.sum(placed[sure] == 0)}
    absent = left_out_classes(X, classes, [groups(whole), groups(at_true_k)], seed)
    return row, [{"cohort": path.stem} | each for each in absent]


def main(seed=0):
    paths = sorted(Path(os.environ["UNSHUFFLE_DATA"], "expression").glob("*.npz"))
    rows, absent = zip(
        *Parallel(n_jobs=-1)(delayed(trial)(p, int(seed)) for p in paths), strict=True
    )
    samples = pd.DataFrame(rows).query("n > 0")
    print(samples.assign(share=samples["same"] / samples["n"]).round(2).to_string(index=False))
    same, unassigned = (samples[name].sum() / samples["n"].sum() for name in ("same", "unassigned"))
    print(
        f"Of {samples['n'].sum()} confident samples: {same:.1%} same, {unassigned:.1%} unassigned"
    )

    classes = pd.DataFrame([each for some in absent for each in some])
    classes["share"] = classes["unassigned"] / classes["n"]
    print(classes.sort_values("overlap", ascending=False).round(2).to_string(index=False))
    for distinct, some in classes.groupby(classes["overlap"] >= DISTINCT):
        print(
            f"{len(some)} {'clearly' if distinct else 'less'} distinct classes: "
            f"{some['unassigned'].sum() / some['n'].sum():.1%} of their samples unassigned, mean "
            f"{some['share'].mean():.1%}, {(some['share'] >= 0.8).sum()} at 80% or more"
        )


if __name__ == "__main__":
    if "UNSHUFFLE_DATA" not in os.environ:
        print("Skipped: UNSHUFFLE_DATA is not set.")
    else:
        main(*sys.argv[1:])
