"""What holds for every NMF estimator."""

import nmf_accuracy
import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from hypothesis.extra.numpy import arrays
from scipy import optimize, sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import parametrize_with_checks

import unshuffle
from unshuffle import InputError
from unshuffle.catalog import CATALOG
from unshuffle.metrics import misplaced
from unshuffle.nmf import Factoriser

NAMES = [name for name in CATALOG if isinstance(unshuffle.method(name), Factoriser)]
OTHERS = [
    ("nmf-frobenius", {"solver": "mu"}),
    ("snmf-kim-park", {"sparse": "components"}),
    ("snmf-hoyer-constrained", {"weight_sparseness": 0.3}),
]
MODELS = [
    unshuffle.method(name, n_init=2, n_jobs=1, random_state=0, **settings)
    for name, settings in [*((name, {}) for name in NAMES), *OTHERS]
]
every_model = pytest.mark.parametrize("model", MODELS, ids=[*NAMES, *(f"{n} 2" for n, _ in OTHERS)])
CLASSES = np.arange(24) % 3


@pytest.fixture(scope="module")
def counts():
    rng = np.random.default_rng(0)
    rates = np.kron(np.eye(3), np.ones(20))[CLASSES] * rng.gamma(2, 0.4, 60) + 0.01
    return rng.poisson(rates).astype(float)


def expected_failures(model):
    positive = get_tags(model).input_tags.positive_only
    return {"check_clustering": "it sends negative values"} if positive else {}


@pytest.mark.slow
@parametrize_with_checks(MODELS, expected_failed_checks=expected_failures)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@every_model
def test_in_a_pipeline(model, counts):
    steps = Normalizer("l1"), clone(model).set_params(n_clusters=3), KNeighborsClassifier(3)
    assert (
        make_pipeline(*steps).fit(counts[:18], CLASSES[:18]).score(counts[18:], CLASSES[18:]) == 1
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in NAMES if CATALOG[name].needs != "classes"])
def test_the_leukemias_with_default_settings(golub, name):
    X = nmf_accuracy.most_variable(golub[0])
    model = unshuffle.method(name, n_clusters=3, random_state=0).fit(X)
    assert misplaced(golub[1], model.labels_) <= (2 if name in ("nmf", "nsnmf") else 5)
    assert misplaced(model.labels_, model.predict(X)) <= 1


@every_model
def test_sparse_input_gives_the_dense_result(model, counts):
    if not get_tags(model).input_tags.sparse:
        with pytest.raises(TypeError, match="dense data is required"):
            clone(model).fit(sparse.csr_array(counts), CLASSES)
        return
    model = clone(model).set_params(n_clusters=3, momentum=False, max_iter=40, tol=0)
    dense, thin = (clone(model).fit(X, CLASSES) for X in (counts, sparse.csc_matrix(counts)))
    assert thin.objective_ == pytest.approx(dense.objective_, rel=1e-3)
    np.testing.assert_allclose(
        dense.transform(sparse.csr_array(counts)), dense.transform(counts), 1e-3, 1e-2
    )


@every_model
def test_neither_threads_nor_units_change_the_fit(model, counts):
    model = clone(model).set_params(n_clusters=3, n_init=3)
    base = clone(model).fit(counts, CLASSES)
    np.testing.assert_array_equal(
        clone(model).set_params(n_jobs=3).fit(counts, CLASSES).weights_, base.weights_
    )
    for unit in (2.0**-100, 2.0**100):
        scaled = clone(model).fit(counts * unit, CLASSES)
        np.testing.assert_allclose(
            scaled.inverse_transform(scaled.weights_) / unit,
            base.inverse_transform(base.weights_),
            1e-6,
            1e-9,
        )


@pytest.mark.slow
@every_model
@settings(max_examples=15)
@given(
    arrays(
        float,
        st.tuples(st.integers(3, 7), st.integers(1, 6)),
        elements=st.sampled_from([0, 0, 1, 3, 1e4]),
    ),
    st.integers(1, 3),
    st.sampled_from(["random", "nndsvd", "ica"]),
)
def test_awkward_matrices_give_finite_factors_or_a_clear_error(model, X, k, init):
    model = clone(model).set_params(n_clusters=k, init=init, max_iter=60)
    try:
        model.fit(X, np.arange(len(X)) % 2)
    except InputError:
        assert type(model).__name__ in ("ConvexNMF", "FisherNMF")
        return
    for values in (model.weights_, model.components_, model.transform(X), model.objective_):
        assert np.isfinite(values).all()
    assert model.weights_.min() >= 0
    assert (model.labels_[~X.any(axis=1)] == -1).all()


@every_model
@pytest.mark.parametrize("baseline", [0, 5])
def test_the_score_is_the_explained_sum_of_squares(model, counts, baseline, monkeypatch):
    monkeypatch.setattr("unshuffle.nmf._base._SCORED_CELLS", 200)
    model = clone(model).set_params(n_clusters=3).fit(counts[:18] + baseline, CLASSES[:18])
    new = counts[18:] + baseline
    fit = model.transform(new) @ getattr(model, "smoothing_", np.eye(3)) @ model.components_
    errors = new - fit - getattr(model, "baseline_", 0)
    assert model.score(new) == pytest.approx(1 - np.sum(errors**2) / np.sum(new**2))
    if get_tags(model).input_tags.sparse:
        assert model.score(sparse.csr_array(new)) == pytest.approx(model.score(new), abs=1e-4)


@pytest.mark.parametrize(("name", "missing"), [("nmf-frobenius", 0), ("ls-nmf", 0.2)])
def test_the_score_is_that_of_scipys_least_squares_on_the_known_cells(counts, name, missing):
    model = unshuffle.method(name, n_clusters=3, random_state=0).fit(counts[:18])
    known = np.random.default_rng(0).random((6, 60)) >= missing
    residual = sum(
        optimize.nnls(model.components_.T[cells], sample[cells])[1] ** 2
        for sample, cells in zip(counts[18:], known, strict=True)
    )
    expected = 1 - residual / np.sum(counts[18:][known] ** 2)
    assert model.score(np.where(known, counts[18:], np.nan)) == pytest.approx(expected)


def test_the_score_needs_a_fit_and_survives_zeros(counts):
    model = unshuffle.method("nmf-frobenius", random_state=0)
    with pytest.raises(NotFittedError):
        model.score(counts)
    assert model.fit(counts).score(np.zeros((2, 60))) == 1


@pytest.mark.slow
@every_model
def test_a_grid_search_prefers_enough_components(model, counts):
    search = GridSearchCV(model, {"n_clusters": [1, 3, 2]}, cv=2, error_score="raise")
    assert search.fit(counts, CLASSES).best_params_ == {"n_clusters": 3}


@every_model
def test_bad_input_is_refused(model, counts):
    tags = get_tags(model).input_tags
    with pytest.raises(InputError, match="more than n_samples=24"):
        clone(model).set_params(n_clusters=25).fit(counts, CLASSES)
    with pytest.raises(InputError, match=r"init must|starts from"):
        clone(model).set_params(init="svd").fit(counts, CLASSES)
    for cell, refused, word in [
        (-1, tags.positive_only, "Negative"),
        (np.nan, not tags.allow_nan, "NaN"),
    ]:
        spoilt = np.where(np.eye(*counts.shape), cell, counts)
        if refused:
            with pytest.raises(ValueError, match=word):
                clone(model).fit(spoilt, CLASSES)
        else:
            assert np.isfinite(clone(model).fit_transform(spoilt)).all()
