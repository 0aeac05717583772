"""Connected clusters that recruit border nodes."""

import numpy as np
import pandas as pd
import pytest
from helpers import rngs, within
from hypothesis import given, strategies as st
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks
from spatial import planted_map

import unshuffle
from unshuffle import InputError
from unshuffle.centroid import SpatialAgents
from unshuffle.similarity import spatial_graph


def are_connected(graph, labels):
    parts = (graph[labels == group][:, labels == group] for group in set(labels))
    return all(connected_components(part)[0] == 1 for part in parts)


def ward(X, graph, k):
    return unshuffle.method("ward", n_clusters=k, connectivity=graph).fit_predict(X)


@given(rngs, st.integers(1, 8), st.sampled_from([0, 1, 5]), st.booleans())
def test_clusters_stay_connected_and_never_fit_worse_than_wards(rng, k, compactness, on_grid):
    places = np.indices((7, 9)).reshape(2, -1).T if on_grid else rng.random((63, 2))
    graph = spatial_graph(places)
    X = rng.normal(size=(63, 2)) + (places > np.median(places, axis=0))
    model = SpatialAgents(k, connectivity=graph, compactness=compactness).fit(X)
    assert set(model.labels_) == set(range(k))
    assert are_connected(graph, model.labels_)
    assert model.start_objective_ == pytest.approx(within(X, ward(X, graph, k)))
    assert model.objective_ == pytest.approx(within(X, model.labels_))
    assert model.objective_ <= model.start_objective_


def test_no_move_that_keeps_them_connected_is_left_to_lower_the_error():
    places, X, _ = planted_map("patches", 0.7, 0, side=9)
    graph = spatial_graph(places)
    model = SpatialAgents(4, connectivity=graph, compactness=0).fit(X)
    assert model.objective_ < model.start_objective_
    for node, neighbour in zip(*graph.nonzero(), strict=True):
        moved = model.labels_.copy()
        moved[node] = moved[neighbour]
        if within(X, moved) < model.objective_ - 1e-6:
            assert not are_connected(graph, moved)


@pytest.mark.parametrize("shape", ["patches", "scattered", "rings"])
def test_it_beats_ward_on_noisy_maps(shape):
    gains = []
    for seed in range(3):
        places, X, regions = planted_map(shape, 0.7, seed, side=30)
        graph, k = spatial_graph(places), len(set(regions))
        ours, theirs = SpatialAgents(k, connectivity=graph).fit_predict(X), ward(X, graph, k)
        gains.append(adjusted_rand_score(regions, ours) - adjusted_rand_score(regions, theirs))
    assert np.mean(gains) > 0.04


def test_it_is_the_default_for_spatial_data():
    places, X, regions = planted_map("bands", 0.3, 0, side=20)
    table = pd.DataFrame(np.c_[places, X], columns=[*"xyabcd"])
    found = unshuffle.cluster(table, 4, kind="spatial")
    assert found.settings["method"] == "spatial-agents"
    assert adjusted_rand_score(regions, found.labels) > 0.9
    assert not found.failures


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"n_clusters": 7}, "more than n_samples=6"),
        ({"connectivity": np.ones((5, 5))}, "5 places, and X has 6"),
        ({"connectivity": np.kron(np.eye(2), np.ones((3, 3)))}, "2 pieces"),
        ({"compactness": -1}, "compactness must be"),
    ],
)
def test_bad_settings_are_refused(settings, words):
    with pytest.raises(InputError, match=words):
        SpatialAgents(**settings).fit(np.eye(6))


@pytest.mark.slow
@parametrize_with_checks([SpatialAgents()])
def test_scikit_learn_contract(estimator, check):
    check(estimator)
