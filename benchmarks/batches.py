"""Whether a batch is named in the verdict, and whether `adjust` removes it and nothing else.

Usage: python benchmarks/batches.py [DRAWS [FIRST_SEED]]
"""

import sys

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from simulate import Draw
from sklearn.metrics import adjusted_rand_score

import unshuffle

# The number of batches, or 0 for pairs; and how often a sample's batch goes by its group.
DESIGNS = {"two batches": (2, 0), "eight batches": (8, 0), "pairs": (0, 0), "80% to 20%": (2, 0.6)}


def simulate(design, values, strength, seed):
    d, (count, confounded) = Draw(design, seed), DESIGNS[design]
    groups = np.arange(d.n) % 2
    batches = d.rng.integers(count, size=d.n) if count else np.arange(d.n) // 2
    batches = np.where(d.rng.random(d.n) < confounded, groups, batches)
    shifts = np.array([d.loadings(0.3, 1.5) for _ in range(batches.max() + 1)])[batches]
    signal = shifts + np.outer(groups, d.loadings(0.1, strength))
    X = d.counts(signal) if values == "counts" else d.expression(d.noise + signal)
    return X, groups, pd.Series(batches, name="batch")


def trial(design, values, seed):
    options = {"random_state": seed, "n_jobs": 1}
    X, _, batch = simulate(design, values, 0, seed)
    plain = unshuffle.discover(X, annotations=batch, **options)
    adjusted = unshuffle.discover(X, annotations=batch, adjust="batch", **options)
    X, groups, batch = simulate(design, values, 2, seed)
    found = unshuffle.discover(X, annotations=batch, adjust="batch", **options)
    return {
        "design": design,
        "values": values,
        "batch only: groups, no warning": plain.k > 1 and "batch" not in plain.confounders,
        "batch only, adjusted: groups": adjusted.k > 1,
        "groups, adjusted: recovered": adjusted_rand_score(groups, found.labels.fillna(0)) > 0.7,
    }


def main(draws=40, first_seed=10_000):
    seeds = range(int(first_seed), int(first_seed) + int(draws))
    jobs = (delayed(trial)(d, v, s) for d in DESIGNS for v in ("logs", "counts") for s in seeds)
    trials = pd.DataFrame(Parallel(n_jobs=-1)(jobs)).groupby(["design", "values"], sort=False)
    print((100 * trials.mean()).round().to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
