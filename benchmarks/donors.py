"""Whether `adjust` aligns single cells from several donors, and whether `predict` follows.

Usage: python benchmarks/donors.py [SEED [NAME ...]]

The real sets need UNSHUFFLE_DATA. A tenth of the cells is held out and placed by `predict`.
"""

import os
import sys
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from real_sets import UNLABELLED, RealSet
from scipy import sparse
from single_cells import donor_cells
from sklearn.metrics import adjusted_rand_score

import unshuffle

LINEAGES = {" T": "T cell", "B": "B cell", "NK": "NK cell", "Mono": "CD14+"}


def real(name, classes="y", batches=None):
    path = Path(os.environ["UNSHUFFLE_DATA"], "cells", f"{name}.npz")
    X = sparse.csr_array(RealSet("cells", path, held_out=False).read()[0])
    with np.load(path) as stored:
        return X, stored[classes], stored[batches or "feature_names"]


def two_blood_donors(_):
    """The sorted cells of one donor and the unsorted ones of another. Only the first has CD34+."""
    first, kinds, genes = real("zheng_sorted", "y_coarse")
    second, fine, other_genes = real("pbmc3k")
    _, own, other = np.intersect1d(genes, other_genes, return_indices=True)
    coarse = [next((v for k, v in LINEAGES.items() if k in name), "Unknown") for name in fine]
    X = sparse.vstack([first[:, own], second[:, other]], format="csr")
    return X, np.append(kinds, coarse), np.repeat([0, 1], [len(kinds), len(coarse)])


def one_kind(name, seed):
    """Real cells of one kind, dealt to four donors that each lose reads in other genes."""
    X, kinds, _ = real(name)
    rng = np.random.default_rng(seed)
    donors = rng.integers(4, size=len(kinds))
    kept = np.where(rng.random((4, X.shape[1])) < 0.2, 0.4, 1)
    return rng.binomial(X.toarray().astype(int), kept[donors]), kinds, donors


def simulated(n, seed, shares=(30, 25, 20, 12, 8, 5), **options):
    return donor_cells(n, 1000, shares, seed=seed, **options)


SETS = {
    "two blood donors": two_blood_donors,
    "cellbench5 plates": lambda _: real("cellbench5", batches="y_plate"),
    "worm_l2 plates": lambda _: real("worm_l2", batches="y_plate"),
    "293T": partial(one_kind, "neg_293t"),
    "sorted B": partial(one_kind, "neg_zheng_b"),
    "effect by kind": partial(simulated, 3000),
    "twelve donors": partial(simulated, 6000, donors=12),
    "private kinds": partial(simulated, 3000, evenness=0.3),
    "one kind": partial(simulated, 3000, shares=(1,)),
    "30,000 cells": partial(simulated, 30_000, donors=8),
}


def trial(name, seed):
    X, kinds, donors = SETS[name](seed)
    new = np.random.default_rng(seed).random(len(kinds)) < 0.1
    sheet = pd.Series(donors[~new], name="donor")
    found = unshuffle.discover(X[~new], annotations=sheet, adjust="donor", runs=20, n_jobs=1)
    labels = found.labels.fillna(0).to_numpy(int)
    known = ~np.isin(kinds.astype(str), UNLABELLED)
    placed = found.predict(X[new])["group"].fillna(0).to_numpy(int)
    scored = known[new] & (placed > 0)
    table = pd.crosstab(labels[known[~new]], kinds[~new][known[~new]])
    with_donor = found.associations.query("annotation == 'donor'") if found.k > 1 else {}
    return {
        "kinds": len(set(kinds[known])),
        "k": found.k,
        "ARI": adjusted_rand_score(kinds[~new][known[~new]], labels[known[~new]]),
        "purity": table.max(axis=1).sum() / table.sum().sum(),
        "strength of donor": max(with_donor.get("strength", []), default=0),
        "ARI of new cells": adjusted_rand_score(kinds[new][scored], placed[scored]),
        "unassigned": np.mean(placed == 0),
    }


def main(seed=10_000, *names):
    for name in names or SETS:
        rows = {}
        with patch("unshuffle.preprocessing._donors.FEWEST_CELLS", np.inf):
            rows["one shift for each donor"] = trial(name, int(seed))
        rows["aligned by kind"] = trial(name, int(seed))
        print(pd.DataFrame(rows).T.rename_axis(columns=name).round(2).to_string(), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
