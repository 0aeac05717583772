"""Linked SNPs, and alleles in pairs of columns."""

import numpy as np
import pandas as pd
from helpers import discovered
from sklearn.metrics import adjusted_rand_score

from unshuffle.discovery import has_groups
from unshuffle.preprocessing import prepare


def genotypes(rng, n=200):
    return rng.binomial(2, rng.uniform(0.1, 0.9, 600), (n, 600)).astype(float)


def test_a_block_of_linked_snps_is_no_group(rng):
    X, haplotypes = genotypes(rng), rng.random((200, 2, 1)) < 0.4
    X[:, 200:350] = np.sum(haplotypes ^ (rng.random((200, 2, 150)) < 0.05), axis=1)
    X[rng.random(X.shape) < 0.02] = np.nan
    assert not has_groups(X, n_jobs=1)
    kept = np.flatnonzero(prepare(X).features)
    assert np.isin(kept, range(200, 350)).sum() == 1
    assert len(kept) > 440
    assert prepare(X, large=True).values.features.tolist() == kept.tolist()


def test_snps_that_mark_populations_or_clones_are_kept(rng):
    X = genotypes(rng)
    X[:, :150] = rng.binomial(2, np.where(np.arange(200) % 2, 0.1, 0.9)[:, None], (200, 150))
    assert prepare(X).features.all()
    clones = np.where(rng.random(X.shape) < 0.1, genotypes(rng), genotypes(rng, 4).repeat(50, 0))
    assert prepare(clones).features.all()


def test_fragment_sizes_are_alleles_in_any_order(rng):
    populations, columns = np.arange(90) % 2, {}
    for locus in range(15):
        sizes = 100 + 2 * rng.permutation(12).reshape(2, 6)
        pairs = sizes[populations[:, None], rng.choice(6, (90, 2), p=[0.5, *[0.1] * 5])]
        columns[f"L{locus}a"], columns[f"L{locus}b"] = pairs.T
    table = pd.DataFrame(columns)
    table.iloc[0, :2] = 0
    found = discovered(table[:80])
    assert adjusted_rand_score(populations[:80], found.labels) == 1
    assert found.markers["feature"].str.fullmatch(r"L\d+a=1\d\d").all()
    swapped = pd.DataFrame(table.to_numpy()[:, np.arange(30) ^ 1], columns=table.columns)
    placed = found.predict(table[80:], details=True)
    assert placed.equals(found.predict(swapped[80:], details=True))
    assert placed.equals(found.predict(table.iloc[80:, ::-1].assign(age=1), details=True))
    assert placed[:1].equals(found.predict(table[80:81], details=True))
    assert adjusted_rand_score(populations[80:], placed["nearest"]) == 1


def test_two_readings_of_a_measurement_are_no_alleles(rng):
    readings = rng.normal(100, 10, (50, 3)).repeat(2, axis=1) + rng.normal(0, 0.4, (50, 6))
    table = pd.DataFrame(readings.round(), columns=[f"{m}_{n}" for m in "xyz" for n in "12"])
    assert discovered(table).preparation.scale == "table"
