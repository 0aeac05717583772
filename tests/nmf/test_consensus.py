"""Consensus NMF and the rule for the rank."""

import numpy as np
import pytest
from mixtures import cells, matched
from scipy import optimize, sparse
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.cluster import KMeans

from unshuffle._runtime.checkpoints import checkpointing
from unshuffle.nmf import ConsensusNMF
from unshuffle.nmf._agreement import consensus
from unshuffle.nmf._rank import choose_rank
from unshuffle.nmf._squares import Squares


@pytest.fixture(scope="module")
def planted():
    counts, shares = cells(np.random.default_rng(0), 3, 1, n=300, genes=400, depth=2000)
    return sparse.csr_array(counts / counts.toarray().std(axis=0)), shares


def test_the_consensus_follows_the_published_steps():
    rng = np.random.default_rng(0)
    truth = rng.gamma(0.3, size=(4, 50))
    found = np.array([rng.permutation(truth) + rng.gamma(1, 0.03, (4, 50)) for _ in range(20)])
    found[:3, 0] = rng.gamma(0.3, size=(3, 50))
    pool = found.reshape(80, 50) / np.linalg.norm(found, axis=2).reshape(80, 1)
    kept = pool[np.sort(cdist(pool, pool))[:, 1:7].mean(axis=1) < 0.5]
    labels = KMeans(4, n_init=10, random_state=0).fit_predict(kept)
    expected = np.array([np.median(kept[labels == label], axis=0) for label in range(4)])

    agreed = consensus(found, Squares(rng.dirichlet(np.ones(4), 200) @ truth, 1))
    assert len(kept) == 77
    np.testing.assert_allclose(
        agreed.components[matched(expected.T, agreed.components.T)[0]], expected
    )
    assert 0.85 <= agreed.stability.min() < 1


def test_compression_changes_little_and_the_weights_are_scipys(planted):
    X, _ = planted
    quick, whole = (
        ConsensusNMF(4, n_init=8, compress=compress, random_state=0).fit(X)
        for compress in (True, False)
    )
    assert quick.objective_ == pytest.approx(whole.objective_, rel=2e-3)
    assert matched(whole.components_.T, quick.components_.T)[1].min() > 0.98
    expected = [optimize.nnls(quick.components_.T, row)[0] for row in X[:5].toarray()]
    np.testing.assert_allclose(quick.weights_[:5], expected, rtol=1e-3, atol=1e-2)


def test_a_component_too_many_is_unstable(planted):
    stability = ConsensusNMF(7, n_init=10, random_state=0).fit(planted[0]).stability_
    assert stability.min() < 0.7


def test_an_interrupted_fit_resumes(planted, tmp_path):
    model = ConsensusNMF(4, n_init=6, n_jobs=1, random_state=0)
    with pytest.raises(KeyboardInterrupt), checkpointing(tmp_path):
        expected = clone(model).fit(planted[0]).components_
        raise KeyboardInterrupt
    notes = []
    with checkpointing(tmp_path, notes.append):
        np.testing.assert_array_equal(clone(model).fit(planted[0]).components_, expected)
    assert notes[0].startswith("Resuming")


@pytest.mark.parametrize("seed", range(3))
def test_the_rank_is_that_of_the_planted_factors_in_any_units(seed):
    rng = np.random.default_rng(seed)
    k = 3 + seed
    X = rng.gamma(0.3, size=(120, k)) @ rng.gamma(0.3, size=(k, 150)) + rng.random((120, 150)) / 50
    X = rng.poisson(20 * X)
    X = X / X.std(axis=0).clip(1) * 10.0 ** (3 * seed)
    assert choose_rank(X, seed, 1).k == k


def test_noise_of_uneven_size_has_no_rank():
    rng = np.random.default_rng(0)
    spreads = np.outer(rng.uniform(0.1, 1, 80), rng.uniform(0.1, 1, 500))
    X = rng.lognormal(size=(80, 1)) * rng.gamma(1 / spreads, spreads)
    assert choose_rank(X / X.std(axis=0), 0, 1).k == 0
