"""How often groups are reported where there are none, and found where they are.

Usage: python benchmarks/calibration.py [DRAWS [FIRST_SEED [KIND ...]]]
"""

import sys

import pandas as pd
from joblib import Parallel, delayed
from simulate import WITH_GROUPS, WITHOUT_GROUPS, with_groups, without_groups
from sklearn.metrics import adjusted_rand_score

import unshuffle


def trial(kind, seed):
    X, truth = (
        with_groups(kind, seed) if kind in WITH_GROUPS else (without_groups(kind, seed), None)
    )
    found = unshuffle.discover(X, random_state=seed, n_jobs=1)
    row = {"kind": kind, "seed": seed, "grouped": found.k > 1}
    if truth is None:
        return row | {"continuum": found.structure == "continuum"}
    recovered = adjusted_rand_score(truth, found.labels.fillna(0)) > 0.7
    return row | {"recovered": recovered, "right k": found.k == truth.max() + 1}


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
