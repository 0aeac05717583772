"""Each variant against R, a peer, brute force or an invariant of its own."""

import nmf_variants
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from scipy import optimize
from scipy.special import kl_div
from sklearn.datasets import load_wine
from sklearn.decomposition import NMF as PeerNMF
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import consensus_score

from unshuffle import InputError, nmf
from unshuffle.discovery import has_groups
from unshuffle.metrics import misplaced, sparseness
from unshuffle.nmf._hoyer import with_sparseness
from unshuffle.nmf._nnls import nnls
from unshuffle.nmf._starts import ica_start, nndsvd_start

# R NMF 0.25 after 30 iterations on the example: `benchmarks/nmf_variants.py agreement`.
AFTER_30_IN_R = {
    "brunet": 1.460447e07,
    "lee": 5.701464e10,
    "nsNMF": 1.750906e07,
    "snmf/r": 6.491882e10,
    "snmf/l": 6.663197e10,
    "ls-nmf": 2182814,
}
CLASSES = np.arange(30) % 3


@pytest.fixture(scope="module")
def X():
    rng = np.random.default_rng(0)
    weights = np.eye(3)[CLASSES] + rng.uniform(0, 0.3, (30, 3))
    return weights @ rng.gamma(0.5, 20, (3, 80)) * rng.gamma(30, 1 / 30, (30, 80)) + 0.1


def fitted(model):
    return model.inverse_transform(model.weights_)


@pytest.mark.parametrize("name", AFTER_30_IN_R)
def test_the_plain_updates_are_those_of_r(name):
    start = nmf_variants.start_of(nmf_variants.GOLUB, 3, 0)
    model = nmf_variants.plain(name, nmf_variants.GOLUB, start, 30)
    assert model.objective_ == pytest.approx(AFTER_30_IN_R[name], rel=1e-5)


@pytest.mark.parametrize(
    "model",
    [
        nmf.FrobeniusNMF(),
        nmf.FrobeniusNMF(solver="mu"),
        nmf.SparseCodingNMF(),
        nmf.SparseCodingNMF(solver="gradient"),
        nmf.SparsenessNMF(weight_sparseness=0.4),
        nmf.LiuNMF(),
        nmf.KimParkNMF(),
        nmf.ConvexNMF(),
        nmf.WeightedNMF(),
        nmf.FisherNMF(),
    ],
    ids=repr,
)
def test_without_momentum_the_objective_never_rises(X, model):
    model.set_params(n_clusters=3, n_init=1, momentum=False, tol=0, random_state=0)
    objectives = np.array(
        [model.set_params(max_iter=n).fit(X, CLASSES).objective_ for n in range(1, 25)]
    )
    assert (np.diff(objectives) <= 1e-5 * objectives[1:]).all()
    assert objectives[-1] < objectives[0]


@given(st.integers(0, 10_000), st.integers(1, 8), st.booleans())
def test_nnls_agrees_with_scipy(seed, k, repeated):
    rng = np.random.default_rng(seed)
    A, B = rng.normal(0.5, 1, (12, k)) * 10.0 ** rng.integers(-3, 4, k), rng.normal(size=(5, 12))
    A[:, -1] = A[:, 0] if repeated else A[:, -1]
    for x, b in zip(nnls(A.T @ A, B @ A, rng.normal(size=(5, k))), B, strict=True):
        assert x.min() >= 0
        assert np.linalg.norm(A @ x - b) == pytest.approx(optimize.nnls(A, b)[1], rel=1e-6)


def test_hals_reaches_the_error_of_scikit_learn(X):
    model, peer = (
        nmf.FrobeniusNMF(3, random_state=0).fit(X),
        PeerNMF(3, tol=1e-9, max_iter=5000).fit(X),
    )
    assert model.objective_ == pytest.approx(peer.reconstruction_err_**2, rel=1e-3)
    assert model.objective_ == pytest.approx(np.sum((X - fitted(model)) ** 2), rel=1e-3)


def test_nndsvd_is_that_of_scikit_learn(X):
    peer = PeerNMF(3, init="nndsvd", solver="mu", max_iter=1, tol=0)
    with np.errstate(all="ignore"), pytest.warns(UserWarning, match="zeros"):
        zeros = peer.fit_transform(X) == 0, peer.components_ == 0  # its one step keeps the zeros
    for ours, theirs in zip(nndsvd_start(X, 3), zeros, strict=True):
        assert (ours[theirs] == ours.min()).all()
        assert np.mean((ours == ours.min()) == theirs) > 0.98


def test_the_ica_start_is_positive_seeded_and_near_the_sources(X):
    one, again = (ica_start(X, 3, np.random.default_rng(1)) for _ in range(2))
    np.testing.assert_array_equal(one[1], again[1])
    assert min(one[0].min(), one[1].min()) > 0
    assert misplaced(CLASSES, (one[0] * one[1].sum(axis=1)).argmax(axis=1)) == 0


def test_given_factors_are_where_it_starts(X):
    best = nmf.NMF(3, random_state=0).fit(X)
    for model in (nmf.NMF, nmf.LiuNMF):
        again = model(3, init=(best.weights_, best.components_), max_iter=1).fit(X)
        np.testing.assert_allclose(again.components_, best.components_, atol=1e-3)
    with pytest.raises(InputError, match=r"shape \(30, 2\)"):
        nmf.NMF(2, init=(best.weights_, best.components_)).fit(X)


def test_sparse_coding_meets_its_conditions_of_optimality_and_its_penalty_empties_weights(X):
    models = [
        nmf.SparseCodingNMF(3, penalty=p, tol=1e-9, n_init=1, random_state=0).fit(X) for p in (0, 2)
    ]
    assert models[0].objective_ == pytest.approx(
        nmf.FrobeniusNMF(3).fit(X).objective_ / 2, rel=1e-2
    )
    published = nmf.SparseCodingNMF(3, penalty=2, solver="gradient", n_init=3, random_state=0)
    assert published.fit(X).objective_ == pytest.approx(models[1].objective_, rel=1e-2)
    np.testing.assert_allclose(
        models[1].transform(X), models[1].weights_, atol=0.01 * X.sum(axis=1).mean()
    )
    assert np.sum(models[1].transform(X) == 0) > np.sum(models[0].transform(X) == 0) + 10


@given(st.integers(0, 10_000), st.integers(2, 7), st.floats(0.02, 0.98))
def test_hoyers_projection_is_the_nearest_point_of_that_sparseness(seed, size, target):
    rng = np.random.default_rng(seed)
    row = rng.normal(size=(1, size))
    ours = with_sparseness(row, target)
    assert (sparseness(ours)[0], np.linalg.norm(ours)) == pytest.approx((target, 1), abs=1e-6)
    others = with_sparseness(rng.normal(size=(3000, size)), target)
    assert (others @ row[0]).max() <= ours[0] @ row[0] + 1e-5


def test_sparseness_is_held_where_it_is_asked_for(X):
    assert sparseness(np.array([[0, 3.0, 0, 0], [2, 2, 2, 2]])).tolist() == [1, 0]
    model = nmf.SparsenessNMF(3, component_sparseness=0.6, weight_sparseness=0.3, n_init=2).fit(X)
    np.testing.assert_allclose(sparseness(model.components_), 0.6, atol=1e-6)
    np.testing.assert_allclose(sparseness(model.weights_.T), 0.3, atol=1e-6)


def test_lius_penalty_shrinks_the_totals_and_nothing_else(X):
    model = nmf.LiuNMF(3, penalty=0.25, random_state=0).fit(X)
    np.testing.assert_allclose(fitted(model).sum(axis=1), X.sum(axis=1) / 1.25, 1e-4)
    assert model.objective_ == pytest.approx(
        kl_div(X, fitted(model)).sum() + 0.25 * model.weights_.sum(), 1e-4
    )
    assert misplaced(model.labels_, nmf.NMF(3, random_state=0).fit_predict(X)) == 0


def test_gao_and_churchs_weights_are_a_clipped_ridge_regression(X):
    model = nmf.GaoChurchNMF(3, penalty=0.3, random_state=0).fit(X)
    lengths = np.linalg.norm(model.components_, axis=1)
    design = np.vstack([model.components_.T / lengths, np.sqrt(0.3) * np.eye(3)])
    ridge = np.linalg.lstsq(design, np.vstack([X.T, np.zeros((3, 30))]))[0].T
    np.testing.assert_allclose(model.weights_ * lengths, np.maximum(ridge, 0), atol=1e-8)


@pytest.mark.parametrize("side", ["weights", "components"])
def test_kim_and_parks_beta_makes_its_factor_sparser(X, side):
    low, high = (nmf.KimParkNMF(3, sparse=side, beta=b, random_state=0).fit(X) for b in (1e-4, 1))
    assert np.mean(getattr(high, side + "_") == 0) > np.mean(getattr(low, side + "_") == 0) + 0.1


def test_smoothing_makes_both_factors_sparser_and_without_it_is_plain_nmf(X):
    none, some = (nmf.NonsmoothNMF(3, theta=theta, random_state=0).fit(X) for theta in (0, 0.5))
    assert none.objective_ == pytest.approx(nmf.NMF(3, random_state=0).fit(X).objective_, rel=1e-3)
    assert sparseness(some.components_).mean() > sparseness(none.components_).mean()
    assert sparseness(some.weights_.T).mean() > sparseness(none.weights_.T).mean()
    assert some.objective_ == pytest.approx(kl_div(X, fitted(some)).sum(), rel=1e-3)


def test_planted_biclusters_are_recovered():
    rng = np.random.default_rng(0)
    rows, columns = (
        np.arange(60) // 12 == np.arange(3)[:, None],
        np.arange(300) // 30 == np.arange(3)[:, None],
    )
    X = rng.gamma(4, 0.25, (60, 300)) + 6.0 * rows.T @ columns
    model = nmf.NonsmoothBiclustering(3, random_state=0).fit(X)
    assert consensus_score(model.biclusters_, (rows, columns)) > 0.95


def test_the_hierarchy_is_nested_and_stops_where_the_test_does():
    rng, classes = np.random.default_rng(0), np.arange(60) % 3
    X = rng.poisson(rng.gamma(2, 20, (3, 200))[classes])
    model = nmf.HierarchicalNMF(5, random_state=0).fit(X)
    assert [len(set(level)) for level in model.levels_] == [1, 2, 3, 4, 5]
    for coarse, fine in zip(model.levels_, model.levels_[1:], strict=False):
        assert len(set(zip(coarse, fine, strict=True))) == len(set(fine))
    assert (model.predict(X) == model.labels_).all()
    assert misplaced(classes, model.set_params(split_test=has_groups).fit_predict(X)) == 0


def test_convex_components_are_means_of_signed_samples(X):
    centred = np.log(X) - np.log(X).mean(axis=0)
    model = nmf.ConvexNMF(3, random_state=0).fit(centred)
    np.testing.assert_allclose(model.mixtures_ @ centred, model.components_, atol=1e-9)
    np.testing.assert_allclose(model.mixtures_.sum(axis=1), 1)
    assert model.objective_ == pytest.approx(np.sum((centred - fitted(model)) ** 2))
    assert (model.mixtures_.min() >= 0, misplaced(CLASSES, model.labels_)) == (True, 0)


def test_joint_nmf_is_nmf_of_the_stacked_matrices_whatever_their_units(X):
    parts = [pd.DataFrame(X[:18]).add_prefix("g"), 1e4 * pd.DataFrame(X[18:]).add_prefix("g")]
    model = nmf.JointNMF(3, random_state=0).fit([parts[0], parts[1].iloc[:, ::-1].assign(extra=1)])
    stacked = np.vstack([part / np.linalg.norm(part) for part in parts])
    assert model.objective_ == pytest.approx(
        PeerNMF(3, tol=1e-9, max_iter=5000).fit(stacked).reconstruction_err_ ** 2, rel=1e-3
    )
    assert (model.sets_.tolist(), misplaced(CLASSES, model.labels_)) == ([0] * 18 + [1] * 12, 0)
    assert np.linalg.norm(fitted(model)[18:] - parts[1]) < 0.3 * np.linalg.norm(parts[1])


def test_missing_cells_are_filled_and_uncertain_ones_overlooked():
    rng = np.random.default_rng(0)
    truth, hidden = rng.gamma(2, 1, (40, 3)) @ rng.gamma(2, 1, (3, 50)), rng.random((40, 50)) < 0.2
    for X, sigma in [
        (np.where(hidden, np.nan, truth), None),
        (truth + 99 * hidden, 1 + 1e4 * hidden),
    ]:
        model = nmf.WeightedNMF(3, random_state=0).fit(X, sigma=sigma)
        np.testing.assert_allclose(fitted(model), truth, rtol=0.02)
        np.testing.assert_allclose(
            model.inverse_transform(model.transform(X, sigma)), truth, rtol=0.02
        )


def test_fisher_tightens_the_classes_and_without_alpha_is_plain_nmf(X):
    def ratio(weights):
        means = np.array([weights[c == CLASSES].mean(axis=0) for c in range(3)])
        return np.sum((weights - means[CLASSES]) ** 2) / np.sum(means.var(axis=0))

    none, some = (nmf.FisherNMF(3, alpha=a, random_state=0).fit(X, CLASSES) for a in (0, 0.02))
    assert none.objective_ == pytest.approx(nmf.NMF(3, random_state=0).fit(X).objective_, rel=1e-3)
    assert ratio(some.weights_) < 0.8 * ratio(none.weights_)
    with pytest.raises(InputError, match="alpha is too large"):
        nmf.FisherNMF(3, alpha=5).fit(X, CLASSES)


def test_a_bright_cell_does_not_hide_the_error(X):
    bright = X.copy()
    bright[0, 0] = 1e6
    model = nmf.FrobeniusNMF(4, random_state=0).fit(bright)
    assert model.objective_ == pytest.approx(np.sum((bright - fitted(model)) ** 2), rel=1e-3)


@pytest.mark.parametrize("model", [nmf.ConvexNMF(3), nmf.SparsenessNMF(3)], ids=repr)
def test_labels_are_what_predict_gives_even_where_the_steps_are_slow(model):
    wine = load_wine().data
    assert (
        model.set_params(n_init=2, random_state=0).fit_predict(wine) == model.predict(wine)
    ).all()


def test_a_penalty_that_crushes_components_is_named():
    with pytest.warns(ConvergenceWarning, match="Lower beta or eta"):
        model = nmf.KimParkNMF(3, n_init=2, random_state=0).fit(load_wine().data)
    np.testing.assert_allclose(model.components_.sum(axis=1), 1)


def test_a_table_of_sigmas_goes_by_its_ids(X):
    data = pd.DataFrame(X)
    model = nmf.WeightedNMF(3, n_init=1, random_state=0)
    objectives = [model.fit(data, sigma=s).objective_ for s in (data, data.iloc[::-1, ::-1])]
    assert objectives[0] == objectives[1]


@pytest.mark.parametrize(
    "model", [nmf.NonsmoothNMF(theta=np.nan), nmf.GaoChurchNMF(penalty=np.inf)]
)
def test_settings_must_be_finite(X, model):
    with pytest.raises(InputError, match="finite"):
        model.fit(X)


def test_least_squares_finds_groups_on_the_high_baseline_of_logs(cohort):
    model = nmf.FrobeniusNMF(2, random_state=0).fit(cohort)
    assert model.labels_.tolist() == model.predict(cohort).tolist() == [0] * 18 + [1] * 12
    assert model.objective_ == pytest.approx(np.sum((cohort.to_numpy() - fitted(model)) ** 2), 1e-3)
