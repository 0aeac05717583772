"""Network component analysis."""

import numpy as np
import pandas as pd
import pytest
from helpers import rngs
from hypothesis import given
from sklearn.utils.estimator_checks import parametrize_with_checks

import unshuffle
from unshuffle import InputError
from unshuffle.io import read_network
from unshuffle.nmf import NetworkComponents, _nca
from unshuffle.nmf._network import faults


def planted(seed, n=12, p=40, k=4):
    """Exact values, the network's signs, the activities and the strengths."""
    rng = np.random.default_rng(seed)
    edges = (rng.random((p, k)) < 0.25) | (np.arange(p)[:, None] % (2 * k) == np.arange(k))
    edges[:k] = np.eye(k, dtype=bool)
    strengths = edges * rng.uniform(0.5, 2, (p, k)) * rng.choice([-1, 1], (p, k))
    strengths /= np.abs(strengths).sum(axis=0) / edges.sum(axis=0)
    activities = rng.normal(size=(n, k))
    genes = [f"g{j}" for j in range(p)]
    X = pd.DataFrame(activities @ strengths.T, [f"s{i}" for i in range(n)], genes)
    return X, pd.DataFrame(np.sign(strengths), genes, list("ABCDEFGH"[:k])), activities, strengths


def quick(network, **settings):
    usual = {"n_init": 1, "n_shuffles": 0, "random_state": 0, "n_jobs": 1}
    return NetworkComponents(network, **usual | settings)


@pytest.mark.parametrize("seed", range(5))
def test_noise_free_factors_are_found_exactly(seed):
    X, network, activities, strengths = planted(seed)
    model = quick(network[::-1].rename(str.upper)).fit(X[:-2])
    np.testing.assert_allclose(model.components_, strengths.T, atol=1e-9)
    np.testing.assert_allclose(model.weights_, activities[:-2], atol=1e-9)
    np.testing.assert_allclose(model.transform(X[-1:]), activities[-1:], atol=1e-9)
    assert model.unexplained_ < 1e-10


def test_a_large_network_takes_the_same_steps(rng, monkeypatch):
    X, network, *_ = planted(0)
    X += rng.normal(0, 0.5, X.shape)
    dense = quick(network).fit(X)
    monkeypatch.setattr(_nca, "_MOST_DENSE", 0)
    np.testing.assert_allclose(quick(network).fit(X).weights_, dense.weights_, atol=1e-8)
    targets = X.columns[network.any(axis=1)]
    errors = (X - dense.inverse_transform(dense.weights_))[targets].to_numpy()
    total = np.sum(X[targets].to_numpy() ** 2)
    assert dense.unexplained_ == pytest.approx(np.sum(errors**2) / total, rel=1e-4)


def test_the_true_network_beats_shuffled_ones_but_not_on_noise(rng):
    X, network, *_ = planted(0)
    noise = rng.normal(0, 0.5, X.shape)
    model = quick(network, n_shuffles=20, n_init=3, tol=1e-4)
    assert model.fit(X + noise).p_value_ == 1 / 21
    assert model.agreement_.min() > 0.9
    alone = model.shuffled_
    np.testing.assert_array_equal(model.set_params(n_jobs=3).fit(X + noise).shuffled_, alone)
    assert model.fit(0 * X + noise).p_value_ > 0.05


def test_centring_removes_each_features_level(rng):
    X, network, activities, _ = planted(0)
    model = quick(network, centre=True).fit(X + rng.uniform(5, 10, X.shape[1]))
    np.testing.assert_allclose(model.weights_, activities - activities.mean(axis=0), atol=1e-8)


def meets_the_criteria(edges, rng):
    """Liao's first two, by the rank of random strengths."""
    strengths = edges * rng.normal(size=edges.shape)
    parts = [np.delete(strengths[~edges[:, j]], j, axis=1) for j in range(edges.shape[1])]
    ranks = [(np.linalg.matrix_rank(m) if m.size else 0, m.shape[1]) for m in [strengths, *parts]]
    return all(rank == full for rank, full in ranks)


@given(rngs)
def test_the_faults_are_those_that_the_ranks_show(rng):
    edges = rng.random((rng.integers(2, 14), 5)) < 0.35
    at_fault = [place for place, _ in faults(edges, "ABCDE")]
    assert (not at_fault) == meets_the_criteria(edges, rng)
    assert meets_the_criteria(np.delete(edges, at_fault, axis=1), rng)


def test_the_regulators_at_fault_are_named_or_dropped():
    X, network, activities, _ = planted(0)
    network["inner"] = network["B"] * (np.arange(40) < 20)
    with pytest.raises(InputError, match="every target of inner is also one of B"):
        quick(network).fit(X)
    model = quick(network, drop=True).fit(X)
    assert list(model.dropped_) == ["inner"]
    np.testing.assert_allclose(model.weights_, activities, atol=1e-9)
    with pytest.raises(InputError, match="2 and 3 have only 1 target between them outside those"):
        quick([[1, 1, 0], [1, 0, 1], [1, 0, 0], [1, 0, 0], [0, 1, 1]]).fit(X.to_numpy()[:, :5])


def test_too_few_samples_are_refused_unless_regulators_are_left_out():
    X, network, *_ = planted(0)
    with pytest.raises(InputError, match="4 regulators need as many independent samples"):
        quick(network).fit(X[:3])
    largest = network.abs().sum().sort_values(ascending=False, kind="stable").index
    assert set(quick(network, drop=True).fit(X[:3]).regulators_) == set(largest[:3])
    assert set(quick(network, n_clusters=2).fit(X[:3]).regulators_) == set(largest[:2])


def test_bad_input_is_refused():
    X, network, *_ = planted(0)
    for model, words in [
        (quick(network.add_prefix("other", axis=0)), "shares no genes with the matrix"),
        (quick(network.T), "the other way round"),
        (quick(np.zeros((40, 2))), "shares no genes"),
        (quick(network.to_numpy()[:9]), "9 rows, and X has 40 features"),
        (quick(network, n_clusters=13), "more than n_samples=12"),
    ]:
        with pytest.raises(InputError, match=words):
            model.fit(X)


def test_kaos_data(shared_data):
    X = pd.read_csv(shared_data / "biology/ecoli_kao_expression.csv", index_col=0).T
    network = read_network(shared_data / "biology/ecoli_kao_connectivity.csv")
    model = quick(network, n_shuffles=3).fit(X)
    errors = X - model.inverse_transform(model.weights_)
    assert np.sum(errors.to_numpy() ** 2) / np.sum(X.to_numpy() ** 2) < 0.127
    assert model.shuffled_.min() > 0.15


def test_the_command_saves_the_activities(run):
    X, network, activities, _ = planted(0)
    X.T.to_csv("data.csv")
    pairs = network.stack().rename_axis(["target", "tf"]).rename("mor")
    pairs[pairs != 0].to_csv("pairs.csv")
    words = ["cluster", "data.csv", "--samples-in", "columns", "--method", "nca", "-o", "out"]
    assert "needs --network" in run(*words).output
    assert run(*words, "--network", "pairs.csv", "--set", "n_shuffles=2").exit_code == 0
    found = unshuffle.load("out")
    np.testing.assert_allclose(found.activities[list("ABCD")], activities, atol=1e-5)
    assert (found.regulators["signs_as_given"] == 1).all()
    assert found.settings["unexplained"] < 1e-9 < found.settings["shuffled_unexplained"]
    assert not found.failures


def test_logs_that_are_no_ratios_are_centred(rng):
    X, network, activities, _ = planted(0, n=30, p=200)
    logs = 0.3 * X + rng.uniform(6, 12, X.shape[1])
    found = unshuffle.cluster(logs, method="nca", network=network, n_shuffles=0, n_init=1)
    assert np.corrcoef(found.activities.T, activities.T).diagonal(4).min() > 0.99
    assert not found.failures


@pytest.mark.slow
@parametrize_with_checks([NetworkComponents(n_init=2, n_shuffles=1, n_jobs=1)])
def test_scikit_learn_contract(estimator, check):
    check(estimator)
