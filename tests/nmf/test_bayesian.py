"""Bayesian Decomposition: the chain against quadrature, and the estimator."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from row_walk import across_rows, row_by_row
from scipy import optimize, special
from sklearn.utils.estimator_checks import parametrize_with_checks

import unshuffle
from unshuffle import InputError
from unshuffle._runtime.checkpoints import checkpointing
from unshuffle.nmf import BayesianNMF, _bayesian, pattern_markers
from unshuffle.nmf._atomic import Atoms, Cells, Prior, chain, rescale, update


def planted(seed, n=24, p=80, k=3):
    """Values with the default uncertainty, their patterns and their amplitudes."""
    rng = np.random.default_rng(seed)
    patterns = rng.uniform(0.2, 1, (n, k)) * (rng.random((n, k)) < 0.6)
    patterns /= patterns.max(axis=0)
    amplitudes = rng.gamma(3, 1, (k, p)) * (rng.random((k, p)) < 0.5)
    exact = patterns @ amplitudes
    return np.abs(rng.normal(exact, 0.1 * np.maximum(exact, 1))), patterns, amplitudes


def prior_on_grid(prior, top=6.0, size=600):
    """Masses and their probabilities: a point at zero, then a mixture of gamma densities."""
    masses = (np.arange(size) + 0.5) * top / size
    scaled = prior.alpha * prior.rate * masses
    density = np.exp(-prior.rate * masses) * np.sqrt(scaled) / masses * special.i1(2 * scaled**0.5)
    return np.append(0, masses), np.append(1, density * top / size) * np.exp(-prior.alpha)


def draws_of_one_gene(patterns, values, sigma, prior, copies=4000):
    """Draws × components, from many chains side by side while the patterns are fixed."""
    rng = np.random.default_rng(0)
    precision = np.full((copies, len(values)), sigma**-2.0)
    cells = Cells.of(values, precision)
    atoms = Atoms(*np.zeros((2, len(patterns), copies)))
    draws = []
    for _ in range(80):
        update(atoms, patterns, cells, prior, rng)
        draws.append(atoms.masses.T.copy())
    return np.vstack(draws[30:])


@pytest.mark.parametrize(
    ("patterns", "values", "prior"),
    [
        ([[1, 0.5, 0.2]], [0.6, 0.1, 0.3], Prior(0.5, 1.0)),
        ([[1, 0.5, 0.2]], [1.5, 0.8, 0.3], Prior(0.01, 0.5)),
        ([[1, 0.5, 0.2]], [0.0, 0.0, 0.1], Prior(3.0, 2.0)),
        ([[1, 0.8, 0.5], [0.4, 0.5, 0.45]], [1.2, 1.0, 0.9], Prior(0.5, 1.0)),
    ],
    ids=["one pattern", "sparse prior", "many atoms", "two patterns alike"],
)
def test_one_gene_has_the_posterior_that_quadrature_gives(patterns, values, prior):
    patterns = np.array(patterns)
    masses, chances = prior_on_grid(prior)
    places = np.indices([len(masses)] * len(patterns)).reshape(len(patterns), -1).T
    grid = masses[places]
    likelihood = np.exp(-np.sum((grid @ patterns - values) ** 2, axis=1) / (2 * 0.5**2))
    posterior = likelihood * chances[places].prod(axis=1)
    posterior /= posterior.sum()

    draws = draws_of_one_gene(patterns, values, 0.5, prior)
    for measure in (lambda x: x == 0, lambda x: x, np.square):
        np.testing.assert_allclose(measure(draws).mean(axis=0), posterior @ measure(grid), 0.02)


def test_without_data_the_chain_keeps_the_prior(rng):
    prior = Prior(1.5, 2.0)
    factors = [Atoms(*np.zeros((2, 30, rows))) for rows in (2, 7)]
    moments = []
    for _ in range(600):
        for own, other in (factors, factors[::-1]):
            cells = Cells.of(*np.zeros((2, own.masses.shape[1], other.masses.shape[1])))
            update(own, other.masses, cells, prior, rng)
        rescale(*factors, prior.rate, rng)
        moments.append([[each.counts.mean(), each.masses.mean()] for each in factors])
    np.testing.assert_allclose(np.mean(moments[100:], axis=0), [[1.5, 0.75]] * 2, rtol=0.05)


@pytest.mark.slow
@pytest.mark.parametrize("move", [across_rows, row_by_row])
def test_walking_the_rows_gives_the_same_chain(move):
    X = planted(0)[0]
    precision = (0.1 * np.maximum(X, 1)) ** -2
    task = Cells.of(X, precision), 3, Prior(0.5, 0.6), 10
    ours = chain(*task, np.random.default_rng(0))
    walked = chain(*task, np.random.default_rng(0), move)
    for first, second in zip(ours, walked, strict=True):
        np.testing.assert_allclose(first, second, atol=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_planted_factors_lie_within_the_deviations(seed):
    X, patterns, amplitudes = planted(seed)
    sigma = 0.1 * np.maximum(patterns @ amplitudes, 1)
    X[::5, ::7] = np.nan
    model = BayesianNMF(3, n_init=2, n_draws=200, random_state=0).fit(X, sigma=sigma)
    correlations = np.corrcoef(patterns.T, model.patterns_.T)[:3, 3:]
    order = correlations.argmax(axis=1)
    assert correlations.max(axis=1).min() > 0.99
    assert model.agreement_.min() > 0.99
    errors = np.abs(model.amplitudes_[order] - amplitudes)
    assert 0.8 < np.mean(errors < 2 * model.amplitudes_sd_[order], where=amplitudes > 0) < 1
    fit = model.inverse_transform(model.weights_)
    assert model.objective_ == pytest.approx(np.nansum(((X - fit) / sigma) ** 2))


def test_chains_disagree_on_a_pattern_too_many():
    model = BayesianNMF(6, n_draws=60, random_state=0).fit(planted(0)[0])
    assert model.agreement_.min() < 0.9


@pytest.mark.slow
def test_gist_has_the_patterns_and_the_fit_of_cogaps(shared_data):
    X = pd.read_csv(shared_data / "biology/gist.csv", index_col=0).T
    model = BayesianNMF(3, n_init=1, random_state=0).fit(X)
    assert model.objective_ == pytest.approx(4474, rel=0.02)
    ends = model.patterns_[[0, -1]].T
    ends = ends[np.argsort(ends[:, 0] - ends[:, 1])]
    np.testing.assert_allclose(ends, [[0.85, 1], [1, 1], [1, 0.76]], atol=0.03)


def test_neither_threads_nor_a_checkpoint_change_the_fit(tmp_path, monkeypatch):
    X = planted(0)[0]
    model = BayesianNMF(3, n_draws=10, n_jobs=1, random_state=0)
    with suppress(KeyboardInterrupt), checkpointing(tmp_path):
        first = model.fit(X).amplitudes_
        raise KeyboardInterrupt
    with checkpointing(tmp_path), monkeypatch.context() as patch:
        patch.setattr(_bayesian, "chain", None)
        np.testing.assert_array_equal(model.fit(X).amplitudes_, first)
    np.testing.assert_array_equal(model.set_params(n_jobs=3).fit(X).amplitudes_, first)


@pytest.mark.parametrize("unit", [2.0**-80, 2.0**80])
def test_the_unit_does_not_change_the_fit(unit):
    X = planted(0)[0]
    model = BayesianNMF(3, n_init=1, n_draws=5, random_state=0)
    expected = model.fit(X, sigma=0.2).weights_
    np.testing.assert_allclose(model.fit(X * unit, sigma=0.2 * unit).weights_ / unit, expected)


def test_new_samples_get_scipys_weighted_least_squares():
    X = planted(0)[0]
    model = BayesianNMF(3, n_init=1, n_draws=30, random_state=0).fit(X[1:])
    sigma = 0.1 * np.maximum(X[0], 1)
    expected = optimize.nnls((model.components_ / sigma).T, X[0] / sigma)[0]
    np.testing.assert_allclose(model.transform(X[:1])[0], expected, 1e-6, 1e-6)


def test_markers_go_by_rank_and_end_at_a_feature_of_another_pattern():
    found = pattern_markers([[9, 4, 5, 10, 0], [0, 1, 2, 9, 3]])
    assert found.pattern.tolist() == [0, 0, 0, 1, 1]  # the fourth is nearer to the first pattern
    assert found.rank.tolist() == [1, 2, 3, 2, 1]
    np.testing.assert_allclose(found.distance, [0, 0.25, 0.4, np.hypot(1, 0.1), 0])
    assert found.selected.all()

    amplitudes = np.random.default_rng(0).gamma(1, 1, (4, 60))
    found = pattern_markers(amplitudes)
    scaled = (amplitudes / amplitudes.max(axis=0)).T
    lists = [np.linalg.norm(scaled - unit, axis=1).argsort().tolist() for unit in np.eye(4)]
    cut = set()
    for own in lists:
        for rank, feature in enumerate(own):
            if any(other.index(feature) < rank for other in lists):
                break
            cut.add(feature)
    assert set(np.flatnonzero(found.selected)) <= cut
    assert 0.9 * len(cut) <= found.selected.sum() < 60  # a tie in rank counts for one pattern


@pytest.mark.parametrize(
    ("X", "settings", "words"),
    [
        ([[1, -1], [2, 3]], {}, "Negative values"),
        ([[1, 2, 3], [2, 3, 4]], {"n_clusters": 3}, "more than n_samples=2"),
        ([[1, 2], [2, 3], [4, 5]], {"n_clusters": 3}, "more than n_features=2"),
        ([[0, 0], [0, np.nan]], {}, "every value is zero or missing"),
        ([[1, 2], [2, 3]], {"alpha": 0}, "alpha must be"),
        ([[1, 2], [2, 3]], {"n_draws": 0}, "n_draws must be"),
    ],
)
def test_bad_input_is_refused(X, settings, words):
    with pytest.raises(ValueError, match=words):
        BayesianNMF(**settings).fit(X)


@pytest.mark.slow
def test_the_command_saves_the_posterior(run):
    X = pd.DataFrame(planted(0)[0]).add_prefix("g").add_prefix("s", axis=0)
    X.to_csv("data.csv")
    (0.2 + 0 * X).to_csv("sd.csv")
    words = "cluster data.csv --samples-in rows --method bayesian-nmf --k 3 --set n_draws=40 -o out"
    assert run(*words.split(), "--uncertainty", "sd.csv").exit_code == 0
    found = unshuffle.load("out")
    model = BayesianNMF(3, n_draws=40, random_state=0).fit(X, sigma=0.2)
    np.testing.assert_allclose(found.patterns.iloc[:, 3:], model.patterns_sd_, 1e-3, 1e-4)
    np.testing.assert_allclose(found.metagenes, model.components_.T, 1e-3, 1e-6)
    assert set(found.pattern_markers.index) == set(X.columns)
    assert found.settings["chi_squared"] == pytest.approx(model.objective_)
    assert not found.failures
    with pytest.raises(InputError, match="takes no negative values"):
        unshuffle.cluster(X - 1, 3, method="bayesian-nmf")


@pytest.mark.slow
@parametrize_with_checks([BayesianNMF(n_init=2, n_draws=5, n_jobs=1)])
def test_scikit_learn_contract(estimator, check):
    check(estimator)
