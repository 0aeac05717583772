"""The enrichment score and its p-value, against independent answers."""

import numpy as np
import pytest
from gene_sets import both_ways, fgsea_example
from hypothesis import given, strategies as st
from scipy import stats

from unshuffle.analyses import gsea_null
from unshuffle.analyses.enrichment import normal_scores
from unshuffle.analyses.gsea import enrichment_scores, leading_count, preranked
from unshuffle.analyses.gsea_tail import log_tails
from unshuffle.data.gene_sets import Members
from unshuffle.metrics import benjamini_hochberg


def members_of(sets):
    return Members(np.concatenate(sets), np.array([*map(len, sets)]))


@given(st.integers(0, 10**6), st.integers(4, 60))
def test_scores_and_leading_edges_are_those_of_a_walk_over_every_gene(seed, n):
    rng = np.random.default_rng(seed)
    weights = rng.exponential(size=n)
    ranks = np.array([rng.permutation(n) for _ in range(2)])
    sets = [rng.choice(n, rng.integers(1, n), replace=False) for _ in range(5)]
    scores = enrichment_scores(ranks, weights, members_of(sets))
    for row, column in np.ndindex(scores.shape):
        hit = np.isin(np.arange(n), ranks[row, sets[column]])
        walk = np.where(hit, weights / weights[hit].sum(), -1 / np.sum(~hit)).cumsum()
        assert abs(scores[row, column]) == pytest.approx(np.abs(walk).max())
        assert np.isclose(walk, scores[row, column]).any()
        assert leading_count(np.flatnonzero(hit), weights) == hit[: walk.argmax() + 1].sum()


@pytest.mark.parametrize(("most_enumerated", "error"), [(50_000, 1e-9), (0, 0.35)])
def test_a_case_that_can_be_enumerated(most_enumerated, error, rng, monkeypatch):
    """In exact arithmetic 24,574 sets of five rise as far as they fall, and 13 reach 18/19."""
    monkeypatch.setattr(gsea_null, "_MOST_ENUMERATED", most_enumerated)
    weights = np.abs(np.linspace(3, -2.5, 24))
    found = preranked(np.arange(24)[None], weights, members_of([[0, 1, 2, 3, 5]]), rng)
    assert found.scores.item() == pytest.approx(18 / 19)
    assert found.p_values.item() == pytest.approx(13 / 24_574, rel=error)


@pytest.mark.parametrize("size", [15, 60, 400])
def test_with_equal_weights_the_far_tail_is_that_of_kolmogorov_and_smirnov(size):
    n = 200_000
    exact = np.array([1e-2, 1e-4, 1e-8, 1e-12])
    heights = stats.ksone.isf(exact, size)
    tails = np.exp(log_tails(np.ones(n), np.array([size]), heights)[0])
    assert np.all((tails > exact / 2.5) & (tails < exact * 2.5))


def test_random_sets_have_uniform_p_values_and_a_mean_normalised_score_of_one(rng):
    n = 3000
    sets = [rng.choice(n, size, replace=False) for size in rng.integers(5, 120, 2000)]
    ranks = np.array([rng.permutation(n) for _ in range(100)])
    found = preranked(ranks, normal_scores(n), members_of(sets), rng)
    p_values = found.p_values[found.scores > 0]
    assert np.isnan(found.p_values[found.scores < 0]).all()
    assert np.nanmean(found.normalised) == pytest.approx(1, abs=0.01)
    for level, error in [(0.5, 0.05), (0.05, 0.15), (0.001, 0.35)]:
        assert np.mean(p_values <= level) == pytest.approx(level, rel=error)


@pytest.mark.parametrize("n", [10, 12, 31, 100, 1000, 60_000])
def test_p_values_fall_as_a_set_rises_and_respect_the_number_of_sets(n, rng):
    sizes = np.arange(5, min(n // 2, 500) + 1)
    null = gsea_null.null_of(normal_scores(n), sizes, rng)
    p_values = null.p_values(np.linspace(0.01, 1, 50)[:, None].repeat(len(sizes), 1), sizes)
    assert np.all(np.diff(p_values, axis=0) <= 0)
    assert np.all(p_values[0] > 0.99)
    assert np.all(p_values[-1] < 0.05)
    assert np.all(np.log(p_values[-1]) >= stats.hypergeom.logpmf(sizes, n, sizes, sizes) - 3)


def test_the_correction_is_that_of_scipy(rng):
    p_values = np.append(rng.random(200) ** 4, [1, 1, 0.5, 0.5])
    assert benjamini_hochberg(p_values) == pytest.approx(stats.false_discovery_control(p_values))


def test_fgsea_s_stored_results(shared_data):
    scores, sets, stored = fgsea_example(shared_data)
    ours = both_ways(scores, sets)
    assert len(ours) == 586
    assert ours["ES"].to_numpy() == pytest.approx(stored["ES"], abs=1e-10)
    assert ours["NES"].to_numpy() == pytest.approx(stored["NES"], rel=0.04)
    counted = stored["nMoreExtreme"] >= 20
    assert (ours["pval"] / stored["pval"])[counted].between(1 / 1.7, 1.7).all()
    assert (ours["pval"][stored["nMoreExtreme"] == 0] < 1e-4).all()
