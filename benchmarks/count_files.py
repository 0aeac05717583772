"""CSV files of simulated RNA-seq counts."""

import numpy as np


def write_counts(path, n, p):
    """Counts of four groups at uneven depth, with samples in columns."""
    rng = np.random.default_rng(0)
    groups, depths = np.arange(n) % 4, rng.lognormal(0, 0.5, n)
    with path.open("w") as file:
        print("gene", *(f"s{i}" for i in range(n)), sep=",", file=file)
        for gene in range(p):
            folds = 2 ** (rng.normal(size=4) * (rng.random() < 0.1))
            means = rng.lognormal(3, 1.8) * folds[groups] * depths * rng.gamma(5, 0.2, n)
            print(f"g{gene}", *rng.poisson(means).tolist(), sep=",", file=file)
