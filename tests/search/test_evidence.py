"""The test for groups: gaps, isolated pieces and continua."""

import numpy as np
import pytest
from helpers import discovered
from sklearn.datasets import make_circles
from sklearn.metrics import adjusted_rand_score

import unshuffle
from unshuffle.discovery import has_groups
from unshuffle.search.gaps import widest_gaps
from unshuffle.search.isolation import find_pieces


def test_a_uniform_gradient_has_a_gap_of_root_three():
    line = np.linspace(-1, 1, 2000)
    basis = (line / np.linalg.norm(line))[None, :, None]
    assert widest_gaps(basis, np.array([1]), 10).widths[0, 0] == pytest.approx(3**0.5, rel=0.01)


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
    assert 'id="pieces"' in page and "That was not tested." in page
    placed = unshuffle.load(tmp_path / "out").predict(X[400:])["group"].fillna(0)
    assert adjusted_rand_score(rings[400:], placed) > 0.95


@pytest.mark.parametrize(("width", "most"), [(1, 4), (2, 0)])
def test_chance_seldom_leaves_pieces(rng, width, most):
    trials = [find_pieces(rng.random((100, width)), rng)[1] for _ in range(30)]
    assert sum(pieces is not None for pieces in trials) <= most


@pytest.mark.slow
def test_values_under_a_detection_limit_are_no_group():
    tables = (np.random.default_rng(seed).lognormal(size=(300, 2)) for seed in range(4))
    assert not any(has_groups(np.where(X < 0.5, 0.25, X), n_jobs=1) for X in tables)
