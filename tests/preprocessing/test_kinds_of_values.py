"""Preparation that suits the values: proteins, methylation, imaging panels, one-sided changes."""

import numpy as np
import pandas as pd
import pytest
from helpers import discovered, rngs
from hypothesis import given
from scipy import sparse

import unshuffle
from unshuffle.preprocessing import prepare


def proteins(rng, gap):
    """Faint values go unseen, and the first 40 proteins are off in the last 10 of 24 samples."""
    logs = rng.normal(25, 2.5, 400) + rng.normal(0, 0.4, (24, 400))
    logs[:, :40] = rng.normal(27, 0.4, (24, 40))
    logs[14:, :40] = 15
    return pd.DataFrame(np.where(logs < 22.5, gap, 2**logs)).add_prefix("p")


@pytest.mark.parametrize("gap", [0, np.nan])
def test_proteins_that_are_off_in_one_group_mark_the_other(rng, gap, tmp_path):
    X = proteins(rng, gap)
    found = discovered(X)
    assert found.labels.tolist() == [1] * 14 + [2] * 10
    markers = found.markers.query("group == 1").head(40)
    assert set(markers["feature"]) == set(X.columns[:40])
    assert (markers["difference"] > 3).all()

    unshuffle.save(found, tmp_path / "out")
    placed = unshuffle.load(tmp_path / "out").predict(X.iloc[:, :360], details=True)
    assert placed["nearest"].tolist() == found.labels.tolist()


def test_gaps_at_random_are_filled_with_the_mean(rng):
    X = 2 ** (rng.normal(25, 2.5, 400) + rng.normal(0, 0.4, (24, 400)))
    assert prepare(np.where(rng.random(X.shape) < 0.2, np.nan, X)).preparation.floor is None


def test_a_global_gain_of_methylation_keeps_its_size_and_makes_no_false_markers(rng):
    X = rng.beta(20, 80, (50, 600))
    X[35:, :200] += 0.5
    markers = discovered(X).markers
    gained = markers.query("group == 2")
    assert (gained["feature"] < 200).all()
    assert gained["difference"].mean() == pytest.approx(0.5, abs=0.02)
    assert (markers["group"] == 1).sum() <= 5


def test_a_one_sided_change_leaves_the_other_features_unchanged(rng):
    X = rng.normal(8, 0.3, (40, 500))
    X[25:, :50] += 4
    values = prepare(X).values
    assert abs(values[25:, 50:].mean() - values[:25, 50:].mean()) < 0.06


def test_counts_per_volume_beside_intensities_are_not_taken_for_counts(rng):
    per_volume = rng.poisson(1.5, (300, 100)) / rng.lognormal(0, 0.3, (300, 1))
    intensities = 10 ** rng.uniform(-6, 1, (300, 3)) * (rng.random((300, 3)) < 0.03)
    assert prepare(np.hstack([per_volume, intensities])).library_sizes.max() < 1e4


@given(rngs)
def test_the_order_follows_the_values_and_not_their_places(rng):
    X = rng.poisson(3, (30, 60)).astype(float)
    shuffled = X[rows := rng.permutation(30)][:, rng.permutation(60)]
    order = prepare(X).order
    assert rows[prepare(shuffled).order].tolist() == order.tolist()
    assert prepare(sparse.csr_array(X), large=True).order.tolist() == order.tolist()
