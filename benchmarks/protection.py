"""Whether `protect` saves groups that nearly coincide with a batch, and invents none.

Usage: python benchmarks/protection.py [DRAWS [FIRST_SEED]]

The real sets need UNSHUFFLE_DATA. Keeping every least-squares estimate is shown for comparison.
"""

import sys
from unittest.mock import patch

import numpy as np
import pandas as pd
from real_sets import real_sets
from simulate import Draw
from sklearn.metrics import adjusted_rand_score

import unshuffle


def sheet_of(n, rng):
    """Two batches, each with nine tenths of one condition."""
    batch = np.arange(n) % 2
    condition = batch ^ (np.arange(n) < 2 * max(1, round(n / 20)))
    return pd.DataFrame({"batch": batch, "condition": condition}).iloc[rng.permutation(n)]


def simulated(values, strength, seed):
    d = Draw("protection", seed)
    sheet = sheet_of(d.n, d.rng)
    signal = np.outer(sheet["batch"], d.loadings(0.3, 1.5))
    signal += np.outer(sheet["condition"], d.loadings(0.1, strength))
    return d.counts(signal) if values == "counts" else d.expression(d.noise + signal), sheet


def outcome(X, sheet, **options):
    """Whether there are groups, and whether they are the conditions."""
    sheet = sheet.reset_index(drop=True)
    found = unshuffle.discover(X, [2, 3], annotations=sheet, adjust="batch", runs=10, **options)
    return found.k > 1, adjusted_rand_score(sheet["condition"], found.labels.fillna(0)) > 0.7


def trial(X, sheet):
    with patch("unshuffle.preprocessing._protection._credible_share", lambda t, _: 1):
        least_squares = outcome(X, sheet, protect="condition", n_jobs=1)
    ways = {
        "adjusted": outcome(X, sheet, n_jobs=1),
        "protected": outcome(X, sheet, protect="condition", n_jobs=1),
        "least squares": least_squares,
    }
    return pd.DataFrame(ways, ["groups", "the conditions"]).unstack()


def main(draws=30, first_seed=10_000):
    seeds = range(int(first_seed), int(first_seed) + int(draws))
    rows = {}
    for values in ("logs", "counts"):
        for strength in (0, 2):
            trials = [trial(*simulated(values, strength, seed)) for seed in seeds]
            rows[f"{values}, effect of {strength} SD"] = pd.DataFrame(trials).mean()
    negatives = [each.read()[0] for each in real_sets("bulk without groups")]
    trials = []
    for seed in seeds:
        X = negatives[seed % len(negatives)]
        trials.append(trial(X, sheet_of(len(X), np.random.default_rng(seed))))
    rows["real sets without groups"] = pd.DataFrame(trials).mean()
    print((100 * pd.DataFrame(rows).T).round().to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
