"""The test for groups: gaps, isolated pieces and continua."""

from math import comb

import numpy as np
import pytest
from helpers import bisections, discovered, rngs
from hypothesis import given, strategies as st
from scipy.stats import ttest_ind
from sklearn.datasets import make_circles
from sklearn.metrics import adjusted_rand_score

import unshuffle
from unshuffle.discovery import has_groups
from unshuffle.search.gaps import gaps_between, log_p_bound
from unshuffle.search.shapes import isolated_parts


def test_a_uniform_gradient_has_a_gap_of_root_three():
    line = np.linspace(-1, 1, 2000)[:, None]
    labels = (line[:, 0] > 0).astype(int)
    assert gaps_between(line, labels)[0, 1] == pytest.approx(3**0.5, rel=0.01)


def test_noise_in_many_dimensions_makes_no_gap(rng):
    gaps = gaps_between(rng.normal(size=(40, 500)), np.arange(40) % 4)
    assert np.abs(gaps[np.triu_indices(4, 1)]).max() < 0.5


@given(rngs, st.integers(3, 9))
def test_the_bound_is_the_t_tests_p_value_times_the_number_of_divisions(rng, size):
    labels = (np.arange(20) < size).astype(int)
    values = rng.normal(size=20) + 12 * labels
    values -= values.mean()
    exact = ttest_ind(values[labels == 0], values[labels == 1]).pvalue * comb(20, size) * 2
    bound = np.exp(log_p_bound((values / np.linalg.norm(values))[:, None], labels, len(labels) - 1))
    assert exact <= bound <= 1.1 * exact


def test_the_bound_holds_for_the_best_division_of_a_correlated_cloud(rng):
    divisions = [labels for labels in bisections(9) if 1 < labels.sum() < 8]
    least = []
    for _ in range(60):
        X = rng.normal(size=(9, 4)) @ rng.normal(size=(4, 4))
        basis = np.linalg.svd(X - X.mean(axis=0), full_matrices=False).U
        least.append(
            min(
                log_p_bound(basis, labels, len(labels) - 1)
                for labels in divisions
                if labels.sum() == 4
            )
        )
    assert np.mean(np.exp(least) <= 0.2) <= 0.2


def test_a_faint_split_is_called_faint_and_is_no_groups(rng):
    batch = np.arange(40) % 2
    folds = 2 ** np.outer(batch, rng.normal(0, 0.15, 1000))
    X = rng.poisson(rng.lognormal(5, 1, 1000) * folds)
    found = unshuffle.discover(X, runs=10)
    assert (found.k, found.structure) == (1, "faint")
    assert "faint" in found.verdict
    assert adjusted_rand_score(batch, found.samples["subgroup"]) == 1
    assert not has_groups(X)


def test_a_dozen_genes_that_are_on_or_off_make_groups(rng):
    X = rng.normal(7, 0.5, (60, 6000))
    X[:25, :12] += 6
    assert unshuffle.discover(X, runs=10).labels.tolist() == [2] * 25 + [1] * 35


def test_a_gradient_is_called_a_continuum():
    rng = np.random.default_rng(0)
    found = unshuffle.discover(
        rng.normal(size=(80, 500)) + np.outer(rng.random(80), rng.normal(0, 3, 500))
    )
    assert (found.k, found.structure) == (1, "continuum")
    assert found.markers.empty


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sizes", "noise"), [((3, 3, 3), 1), ((4, 4, 4, 4), 1), ((27, 3), 1), ((10,) * 6, 0)]
)
def test_plain_groups_in_small_designs(sizes, noise):
    rng, truth = np.random.default_rng(0), np.repeat(range(len(sizes)), sizes)
    X = rng.normal(0, 2, (len(sizes), 500))[truth] + rng.normal(0, noise, (len(truth), 500))
    assert unshuffle.discover(X).labels.tolist() == list(truth + 1)


def test_three_groups_along_one_feature():
    X = np.repeat([0, 20, 40], 30) + np.random.default_rng(0).normal(size=90)
    assert unshuffle.discover(X[:, None]).labels.tolist() == [1] * 30 + [2] * 30 + [3] * 30


def test_steps_between_codes_are_no_groups_and_equal_answers_no_repeats():
    rng = np.random.default_rng(0)
    for X in (rng.integers(1, 6, (100, 2)), rng.integers(0, 2, (100, 5))):
        found = unshuffle.discover(X)
        assert found.k == 1
        assert (found.samples["flag"] == "").all()


@pytest.mark.slow
def test_nested_rings_are_groups_and_take_new_samples(tmp_path):
    X, rings = make_circles(500, noise=0.04, factor=0.5, random_state=0)
    found = discovered(X[:400])
    assert adjusted_rand_score(rings[:400], found.labels) == 1
    assert found.splits.empty
    unshuffle.save(found, tmp_path / "out")
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert 'id="pieces"' in page and "not searched for subgroups" in page
    placed = unshuffle.load(tmp_path / "out").predict(X[400:])["group"].fillna(0)
    assert adjusted_rand_score(rings[400:], placed) > 0.95


@pytest.mark.parametrize(("width", "most"), [(1, 4), (2, 0)])
def test_chance_seldom_leaves_pieces(rng, width, most):
    trials = [isolated_parts(rng.random((100, width)), rng) for _ in range(30)]
    assert sum(pieces is not None for pieces in trials) <= most


@pytest.mark.slow
def test_values_under_a_detection_limit_are_no_group():
    tables = (np.random.default_rng(seed).lognormal(size=(300, 2)) for seed in range(4))
    assert not any(has_groups(np.where(X < 0.5, 0.25, X), n_jobs=1) for X in tables)
