"""The names that an .npz file holds beside its matrix."""

import numpy as np
import pytest

import unshuffle

X = np.random.default_rng(0).normal(size=(12, 3)) + np.repeat([[0], [9]], 6, axis=0)
SAMPLES = [f"s{number}" for number in range(12)]
GENES = ["TP53", "MYC", "MYC"]


@pytest.mark.parametrize("matrix", [X, X.T], ids=["samples in rows", "in columns"])
def test_vectors_of_names_name_the_axis_that_they_fit(tmp_path, matrix):
    np.savez(tmp_path / "a", X=matrix, sample_ids=np.array(SAMPLES, "S"), gene_names=GENES)
    found = unshuffle.read(tmp_path / "a.npz")
    assert (list(found.index), list(found.columns)) == (SAMPLES, GENES)
    assert np.array_equal(found, X)


@pytest.mark.parametrize(
    "others",
    [
        {"class_names": ["a", "b", "c"], "y": SAMPLES},
        {"names": ["a", "b"] * 6},
        {"feature_names": np.array(GENES, object)},  # which would take pickle
        {"X": X[:3], "feature_names": GENES},
    ],
)
def test_other_vectors_name_nothing(tmp_path, others):
    np.savez(tmp_path / "a", **{"X": X} | others)
    found = unshuffle.read(tmp_path / "a.npz")
    assert (found.index[0], found.columns[0]) == ("1", "1")


def test_a_model_with_numbered_features_takes_the_named_ones_in_order(tmp_path):
    np.savez(tmp_path / "bare", X=X)
    np.savez(path := tmp_path / "named.npz", X=X, feature_names=GENES)
    earlier = unshuffle.cluster(tmp_path / "bare.npz", 2, method="kmeans")
    for data in (path, unshuffle.read(path)):
        placed = unshuffle.predict(earlier, data, details=True)
        assert placed["nearest"].tolist() == earlier.labels.tolist()
