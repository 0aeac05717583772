"""The subspace methods against the textbook, peers and invariants, and on awkward input."""

import flats
import numpy as np
import pytest
from helpers import seeds
from hypothesis import given, settings, strategies as st
from hypothesis.extra.numpy import arrays
from scipy.ndimage import gaussian_filter
from scipy.optimize import linprog
from sklearn.linear_model import ElasticNet, Ridge, orthogonal_mp
from sklearn.preprocessing import normalize
from sklearn.utils.estimator_checks import parametrize_with_checks
from textbook_ssc import textbook_coefficients

import unshuffle
from unshuffle import InputError
from unshuffle.catalog import CATALOG
from unshuffle.metrics import clustering_error
from unshuffle.subspace import _admm, local_contrast
from unshuffle.subspace._atoms import Atoms, Regression
from unshuffle.subspace._pursuit import pursue
from unshuffle.subspace._ssc import draw_blocks

NAMES = [name for name, entry in CATALOG.items() if entry.subspace]
every_method = pytest.mark.parametrize("name", NAMES)
X, Y = flats.subspaces(300, 5, 5, 30)


def fit(name, X, k, **parameters):
    return unshuffle.method(name, n_clusters=k, **parameters).fit(X)


@pytest.mark.slow
@parametrize_with_checks([unshuffle.method(name) for name in NAMES])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@every_method
def test_five_subspaces_their_number_and_new_points(name):
    given = X[:250].copy()
    fitted = fit(name, given, None)
    np.testing.assert_array_equal(given, X[:250])
    assert clustering_error(Y, np.append(fitted.labels_, fitted.predict(X[250:]))) == 0
    graph = fitted.affinity_matrix_.toarray()
    assert not fitted.coefficients_.diagonal().any()
    assert (graph == graph.T).all()
    assert graph.min() == 0


@every_method
def test_order_units_signs_and_threads_change_nothing(name):
    points, rng = flats.subspaces(150, 3, 4, 12, noise=0.4)[0], np.random.default_rng(0)
    order, signs = rng.permutation(150), rng.choice([-1e-7, 1e-7], (150, 1))
    first, second = fit(name, points, 3, n_jobs=1), fit(name, (points * signs)[order], 3, n_jobs=3)
    np.testing.assert_array_equal(first.labels_[order], second.labels_)
    expected = first.affinity_matrix_.toarray()[np.ix_(order, order)]
    np.testing.assert_allclose(second.affinity_matrix_.toarray(), expected, atol=1e-3)


@every_method
def test_zero_rows_duplicates_and_8_bits(name):
    rng, y = np.random.default_rng(0), np.arange(60) % 3
    pixels = np.einsum("ij,ijk->ik", rng.random((60, 3)), (rng.random((3, 3, 90)) ** 4)[y])
    pixels = np.round(pixels * 255 / pixels.max()).astype(np.uint8)
    pixels = np.vstack([pixels, pixels[:30], 0 * pixels[:2]])
    fitted = fit(name, pixels, 3)
    assert clustering_error([*y, *y[:30]], fitted.labels_[:90]) == 0
    assert fitted.labels_[90:].tolist() == [-1, -1]
    np.testing.assert_array_equal(fitted.predict(pixels), fitted.labels_)
    np.testing.assert_array_equal(fit(name, pixels.astype(float), 3).labels_, fitted.labels_)


@pytest.mark.slow
@every_method
@settings(max_examples=60)
@given(
    arrays(
        float,
        st.tuples(st.integers(1, 12), st.sampled_from([1, 2, 5, 16])),
        elements=st.sampled_from([0, 0, 1, 2, -3.5, 1e-9, 1e12]),
        fill=st.nothing(),
    ),
    st.sampled_from([None, 1, 2, 4]),
)
def test_tiny_and_odd_inputs_give_k_clusters_or_a_reason(name, X, k):
    images = {"image_shape": (4, 4)} if name == "subspace" and X.shape[1] == 16 else {}
    try:
        fitted = fit(name, X, k, **images)
    except InputError as error:
        assert "cannot make" in str(error) or k > len(X)
        return
    np.testing.assert_array_equal(fitted.labels_ < 0, ~X.any(axis=1))
    assert set(fitted.labels_) - {-1} == set(range(k or fitted.n_clusters_))
    assert np.isfinite(fitted.confidence_).all()
    assert np.isfinite(fitted.memberships(X + 1)).all()


@pytest.mark.parametrize(
    ("name", "shape", "parameters", "cause"),
    [
        *((name, (60_000, 2), {}, "28.8 GB") for name in NAMES[1:]),
        ("ssc-blocks", (1000, 1000), {"n_blocks": 1000}, "12 GB"),
        ("subspace", (9, 30), {"image_shape": (5, 5)}, "image of 30 values"),
        ("subspace", (9, 30), {"features": "contrast"}, "takes an image_shape"),
        ("ssc", (9, 30), {"errors": "gross"}, "one of: outliers"),
    ],
)
def test_what_cannot_be_done_is_refused_first(name, shape, parameters, cause):
    with pytest.raises(InputError, match=cause):
        fit(name, np.ones(shape), 2, **parameters)


@given(
    seeds,
    st.sampled_from([(12, 20), (20, 6)]),
    st.sampled_from(["outliers", "noise", "both"]),
    st.booleans(),
    st.sampled_from([1, 2, 30]),
)
def test_the_iterates_are_the_textbook_s(seed, shape, errors, affine, steps):
    points = 7 * flats.subspaces(shape[0], 2, 3, shape[1], 0.1, seed)[0]
    problem = _admm.make_problem(points, 20, errors, affine, np.float64)
    state = _admm.zero_state(problem, len(points))
    _admm.iterate(problem, state, np.arange(len(points)), steps, 0)
    expected = textbook_coefficients(points, 20, errors, affine, steps)
    np.testing.assert_allclose(state.coefficients, expected, atol=1e-10)


def test_ssc_converges_to_the_linear_programme_s_optimum():
    points = flats.subspaces(24, 2, 3, 10, 0.2)[0]
    g = 20 / np.abs(points).sum(axis=1).max()
    C = fit("ssc", points, 2, max_iter=5000, tol=0).coefficients_.toarray()
    for row in range(5):
        atoms = np.vstack([np.delete(points, row, 0), np.eye(10) / g]).T
        least = linprog(
            np.ones(2 * atoms.shape[1]), A_eq=np.hstack([atoms, -atoms]), b_eq=points[row]
        ).fun
        assert np.abs(C[row]).sum() + g * np.abs(
            points[row] - C[row] @ points
        ).sum() == pytest.approx(least, 2e-3)


def test_affine_ssc_parts_parallel_lines():
    rng, y = np.random.default_rng(0), np.arange(90) % 2
    lines = np.column_stack([rng.uniform(-1, 1, 90), 1 + 4 * y, 2 + 8 * y])
    fitted = fit("ssc", lines[:80], 2, affine=True, errors="noise", alpha=800, max_iter=1000)
    np.testing.assert_allclose(fitted.coefficients_.sum(axis=1), 1, atol=0.01)
    assert clustering_error(y, np.append(fitted.labels_, fitted.predict(lines[80:]))) == 0


def test_blocks_are_the_mean_of_padded_fits(monkeypatch):
    points, drawn = flats.subspaces(50, 2, 3, 60, 0.1)[0], []
    monkeypatch.setattr(
        "unshuffle.subspace._ssc.draw_blocks",
        lambda *given: drawn.extend(draw_blocks(*given)) or drawn[-3:],
    )
    cold = fit("ssc-blocks", points, 2, n_blocks=3, block_share=0.6, warm_steps=None, tol=0)
    expected = np.zeros((50, 50))
    for block in drawn:
        members = cold._firsts[block]
        expected[np.ix_(members, members)] += textbook_coefficients(points[members]) / 3
    np.testing.assert_allclose(cold.coefficients_.toarray(), expected, atol=1e-3)
    warm = fit("ssc-blocks", points, 2, n_blocks=3, block_share=0.6).coefficients_.toarray()
    assert np.linalg.norm(warm - expected) < 0.15 * np.linalg.norm(expected)


def test_one_whole_block_is_plain_ssc():
    whole = fit("ssc-blocks", X, 5, n_blocks=1, block_share=1).coefficients_
    assert (whole != fit("ssc", X, 5).coefficients_).nnz == 0


@given(seeds, st.integers(1, 40), st.integers(1, 9), st.floats(0.01, 1))
def test_every_sample_is_in_a_block(seed, n, count, share):
    blocks = draw_blocks(n, count, share, np.random.default_rng(seed))
    assert set(np.concatenate(blocks)) == set(range(n))
    assert min(map(len, blocks)) >= round(share * n)


def others(rows, row):
    return np.where(np.arange(len(rows))[:, None] == row, 0, rows).T


@settings(max_examples=10)
@given(seeds, st.sampled_from([(30, 6), (30, 50)]))
def test_each_regression_is_scikit_learn_s(seed, shape):
    rows = normalize(np.random.default_rng(seed).normal(size=shape))
    ridge, net = (
        Atoms(rows).code(r, None, 1, 1e-6).toarray()
        for r in (Regression("ridge", 0.5), Regression("elastic-net", 5.0))
    )
    greedy = fit("ssc-omp", rows, 2, n_atoms=4).coefficients_.toarray()
    for row in range(3):
        atoms = others(rows, row)
        expected = Ridge(0.5, fit_intercept=False).fit(atoms, rows[row]).coef_
        expected[np.abs(expected).argsort()[:-10]] = 0
        np.testing.assert_allclose(ridge[row], expected, atol=1e-4)
        weight = 0.9 * 5 / np.abs(rows[row] @ atoms).max()
        peer = ElasticNet(
            1 / (weight * shape[1]), l1_ratio=0.9, fit_intercept=False, tol=1e-12, max_iter=10**5
        )
        np.testing.assert_allclose(net[row], peer.fit(atoms, rows[row]).coef_, atol=1e-3)
        np.testing.assert_allclose(
            greedy[row], orthogonal_mp(atoms, rows[row], n_nonzero_coefs=4), atol=1e-4
        )


@settings(max_examples=10)
@given(seeds)
def test_s3comp_is_a_consensus_of_damped_pursuits(seed):
    rng = np.random.default_rng(seed)
    rows, offered, damping = normalize(rng.normal(size=(25, 8))), rng.random((4, 25)) > 0.3, 0.4
    consensus = np.zeros(25)
    for _ in range(3):
        answers = np.zeros((4, 25))
        for subset, answer in zip(offered, answers, strict=True):
            support = []
            for _ in range(3):
                left = rows @ (rows[0] - answer @ rows)
                best = (left + damping * consensus) / (1 + damping)
                # The damped objective after adding each atom alone, less what all have in common.
                costs = best**2 - 2 * best * left + damping * (best - consensus) ** 2
                costs[[0, *support, *np.flatnonzero(~subset)]] = np.inf
                support.append(costs.argmin())
                system = np.vstack([rows[support].T, damping**0.5 * np.eye(len(support))])
                answer[support] = np.linalg.lstsq(
                    system, np.append(rows[0], damping**0.5 * consensus[support])
                )[0]
        consensus = answers.mean(axis=0)
    np.testing.assert_allclose(
        pursue(rows, offered, 3, damping, 3, 0.0, 1)[0].toarray()[0], consensus, atol=1e-9
    )


def test_local_contrast_follows_its_formula_and_ignores_the_light():
    image = np.random.default_rng(0).random((20, 14))
    detail = image - gaussian_filter(image, 1)
    spread = np.sqrt(gaussian_filter(detail**2, 1))
    found = local_contrast(np.array([image, 5 * image + 3, 0 * image + 2]).reshape(3, -1), (20, 14))
    expected = (detail / (spread + 0.1 * spread.mean())).ravel()
    np.testing.assert_allclose(found, [expected, expected, 0 * expected], atol=1e-4)


def test_overlapping_subspaces_are_fitted_and_curves_are_not():
    points, y = flats.subspaces(600, 5, 6, 9)
    fitted = fit("subspace", points[:500], 5)
    assert fitted.choice_["flats"]
    assert clustering_error(y, np.append(fitted.labels_, fitted.predict(points[500:]))) < 0.01
    along = np.random.default_rng(0).uniform(0, 2 * np.pi, 600)
    rings = np.column_stack([np.cos(along), np.sin(along), 0.3 + 0.2 * (y % 2)])
    assert not fit("subspace", rings, 2).choice_["flats"]


@pytest.mark.parametrize("make", [flats.spectra, flats.tracks])
def test_nearly_parallel_rows(make):
    errors = [
        clustering_error(y, fit("subspace", X, y.max() + 1).labels_) for X, y in map(make, range(4))
    ]
    assert max(errors) < 0.02


@every_method
def test_a_line_is_a_cluster_and_near_copies_are_not(name):
    rng = np.random.default_rng(0)
    line = np.outer(rng.normal(size=60), rng.normal(size=30))
    assert clustering_error([*Y, *[5] * 60], fit(name, np.vstack([X, line]), 6).labels_) < 0.01
    bursts = np.repeat(X, 4, axis=0) + rng.normal(0, 1e-3, (1200, 30))
    assert clustering_error(np.repeat(Y, 4), fit(name, bursts, 5).labels_) == 0


@pytest.mark.slow
@pytest.mark.parametrize("sizes", [(1000, 1000, 40), (10_000, 10_000, 100)])
def test_a_small_subspace_beside_large_ones(sizes):
    points = np.vstack(
        [flats.subspaces(n, 1, 5, 40, 0.05, seed)[0] for seed, n in enumerate(sizes)]
    )
    assert clustering_error(np.repeat(range(3), sizes), fit("subspace", points, 3).labels_) < 0.002


@pytest.mark.slow
def test_more_samples_than_atoms():
    points, y = flats.subspaces(12_000, 10, 8, 80, 0.3)
    fitted = fit("subspace", points, 10)
    assert clustering_error(y, fitted.labels_) < 0.001
    assert len(fitted.dictionary_.atoms) == 3000
    assert fitted.affinity_matrix_.nnz < 100 * len(points)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "most"), [("Yale B", 0.005), ("ORL", 0.23), ("COIL-20", 0.20)])
def test_the_default_on_published_images(shared_data, name, most):
    pixels, y, shape = flats.images(shared_data, name)
    assert (
        clustering_error(y, fit("subspace", pixels, y.max() + 1, image_shape=shape).labels_) <= most
    )


@pytest.mark.slow
def test_blocks_reach_the_published_error_on_two_subjects(shared_data):
    subsets = flats.yale_subsets(shared_data, 2)
    assert (
        np.mean([clustering_error(y, fit("ssc-blocks", X, 2).labels_) for X, y, _ in subsets])
        <= 0.0122
    )
