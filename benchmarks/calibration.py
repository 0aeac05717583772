"""How often groups are reported where there are none, and found where they are.

Usage: python benchmarks/calibration.py [DRAWS [FIRST_SEED [KIND ...]]]
"""

import sys

import pandas as pd
from joblib import Parallel, delayed
from labels_only import discovered_labels
from simulate import WITH_GROUPS, WITHOUT_GROUPS, with_groups, without_groups
from sklearn.metrics import adjusted_rand_score

from unshuffle.discovery import has_groups


def trial(kind, seed):
    row = {"kind": kind, "seed": seed}
    if kind in WITHOUT_GROUPS:
        return row | {"grouped": has_groups(without_groups(kind, seed), seed, n_jobs=1)}
    X, truth = with_groups(kind, seed)
    labels = discovered_labels(X, random_state=seed, n_jobs=1)
    return row | {
        "grouped": labels.max() > 1,
        "recovered": adjusted_rand_score(truth, labels) > 0.7,
        "right k": labels.max() == truth.max() + 1,
    }


def main(draws=100, first_seed=10_000, *kinds):
    seeds = range(int(first_seed), int(first_seed) + int(draws))
    kinds = kinds or [*WITHOUT_GROUPS, *WITH_GROUPS]
    rows = Parallel(n_jobs=-1)(delayed(trial)(kind, seed) for kind in kinds for seed in seeds)
    trials = pd.DataFrame(rows).drop(columns="seed").set_index("kind").astype(float) * 100
    print(trials.groupby("kind", sort=False).mean().round(1).to_string(na_rep=""))
    false_alarms = trials["grouped"][trials.index.isin(WITHOUT_GROUPS)]
    print(f"Without groups, called grouped: {false_alarms.mean():.1f}%")


if __name__ == "__main__":
    main(*sys.argv[1:])
