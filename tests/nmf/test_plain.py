"""Plain NMF against the published rule, R and scikit-learn."""

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import sparse
from scipy.special import kl_div
from sklearn.decomposition import NMF as PeerNMF

import unshuffle
from unshuffle.metrics import misplaced
from unshuffle.nmf import NMF, FrobeniusNMF
from unshuffle.nmf._divergence import DivergenceRule, multiplicative_run
from unshuffle.nmf._fused import MAX_FUSED_RANK, FusedRatios, FusedRun
from unshuffle.nmf._ratios import SparseRatios, ratios_of

# The best of ten runs of R NMF 0.25 (brunet, seed 123456) on the example.
R_OBJECTIVES = {2: 16_272_330, 3: 13_806_539, 4: 12_453_781, 5: 11_338_428}


def published_steps(X, W, H, steps, weights_first):
    for half in range(2 * steps):
        if half % 2 != weights_first:
            W = W * ((X / (W @ H)) @ H.T) / H.sum(axis=1)
        else:
            H = H * (W.T @ (X / (W @ H))) / W.sum(axis=0)[:, None]
    return W, H


@given(
    n=st.integers(1, 70),
    p=st.integers(1, 600),
    k=st.sampled_from([1, 2, 3, MAX_FUSED_RANK + 1]),
    seed=st.integers(0, 1000),
)
def test_kernels_follow_the_published_rule(n, p, k, seed):
    rng = np.random.default_rng(seed)
    X = rng.gamma(0.5, 100, (n, p)) + 0.01
    W, H = rng.uniform(0.1, 1, (n, k)), rng.uniform(0.1, 1, (k, p))
    X[1:, 1:] *= rng.random((n - 1, p - 1)) < 0.5
    backends = ratios_of(X, 1.0, k), SparseRatios(sparse.csr_array(X), 1.0)
    runs = [(multiplicative_run(DivergenceRule(ratios), (W, H)), True) for ratios in backends]
    if k <= MAX_FUSED_RANK:
        runs.append((FusedRun(FusedRatios(X, 1.0), (W, H)), n > p))
    for run, weights_first in runs:
        run.advance(np.zeros(5, np.float32))
        expected = np.matmul(*published_steps(X, W, H, 5, weights_first))
        np.testing.assert_allclose(np.matmul(*run.factors()), expected, rtol=1e-3, atol=1e-6)
        divergence = kl_div(X, expected).sum()
        assert run.objective() == pytest.approx(divergence, rel=1e-4, abs=1e-6 * X.sum())


def test_plain_rule_never_rises(golub):
    objectives = [
        NMF(3, n_init=1, max_iter=steps, tol=0, momentum=False, random_state=0)
        .fit(golub[0])
        .objective_
        for steps in range(1, 40, 3)
    ]
    assert (np.diff(objectives) < 0).all()


@pytest.mark.parametrize("k", R_OBJECTIVES)
def test_reaches_the_objective_of_r(golub, k):
    model = unshuffle.method("nmf", n_clusters=k, random_state=0)
    weights = model.fit_transform(golub[0])
    assert model.objective_ == pytest.approx(R_OBJECTIVES[k], rel=1e-3)
    divergence = kl_div(golub[0].to_numpy(), model.inverse_transform(weights)).sum()
    assert model.objective_ == pytest.approx(divergence, rel=1e-5)


def test_finds_the_leukemias(golub):
    model = NMF(3, random_state=0).fit(golub[0])
    assert misplaced(golub[1], model.labels_) <= 2
    assert (model.predict(golub[0]) == model.labels_).all()


def test_matches_scikit_learn_on_sparse_counts():
    rng = np.random.default_rng(0)
    X = rng.poisson(rng.gamma(0.3, 1, (300, 3)) @ rng.gamma(0.3, 2, (3, 40))).astype(float)
    peer = PeerNMF(3, solver="mu", beta_loss=1, tol=1e-7, max_iter=3000, random_state=0).fit(X)
    assert NMF(3, random_state=0).fit(X).objective_ <= 1.001 * peer.reconstruction_err_**2 / 2


def test_momentum_saves_iterations(golub):
    fast, plain = (
        NMF(3, n_init=1, momentum=m, random_state=0).fit(golub[0]) for m in (True, False)
    )
    assert fast.objective_ <= plain.objective_
    assert 1.5 * fast.n_iter_ < plain.n_iter_


def test_momentum_does_not_cycle_on_values_with_a_high_baseline():
    rng = np.random.default_rng(0)
    X = 8 + rng.normal(size=(100, 20)) @ rng.normal(size=(20, 300)) / 5
    X += rng.normal(0, 0.5, X.shape)
    fast, plain = (
        FrobeniusNMF(15, n_init=1, momentum=m, random_state=0).fit(X) for m in (True, False)
    )
    assert fast.n_iter_ < fast.max_iter
    assert fast.objective_ <= 1.005 * plain.objective_


def test_no_tolerance_never_stops_early():
    assert NMF(2, n_init=1, max_iter=433, tol=0).fit(np.ones((5, 5))).n_iter_ == 433


def test_threads_do_not_change_the_fit(golub):
    one, three = (NMF(3, n_jobs=jobs, random_state=1).fit(golub[0]) for jobs in (1, 3))
    np.testing.assert_array_equal(one.components_, three.components_)
    np.testing.assert_array_equal(one.start_labels_, three.start_labels_)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_units_do_not_matter(unit):
    X = np.random.default_rng(0).gamma(1, 1, (20, 30))
    base, scaled = (NMF(2, n_init=1, random_state=0).fit(X * u) for u in (1, unit))
    assert scaled.objective_ / unit == pytest.approx(base.objective_, rel=1e-4)


def test_empty_rows_and_columns_give_finite_factors():
    X = np.random.default_rng(0).gamma(1, 1, (20, 30))
    X[3], X[:, 7] = 0, 0
    for matrix in (X, 0 * X):
        model = NMF(2, random_state=0)
        assert np.isfinite(model.fit_transform(matrix)).all()
        assert np.isfinite(model.components_).all()
        assert model.labels_[3] == model.predict(matrix)[3] == -1


def test_a_sample_is_transformed_alike_alone_and_in_company(golub):
    model = NMF(3, random_state=0).fit(golub[0])
    np.testing.assert_allclose(model.transform(golub[0][:1]), model.transform(golub[0])[:1])
