"""What `inspect` says that `discover` would do."""

from importlib import import_module

import numpy as np

import unshuffle


def test_some_samples_stand_for_a_huge_matrix(tmp_path, rng, monkeypatch):
    np.save(path := tmp_path / "copies.npy", rng.integers(0, 3, (300, 50)))
    assert "What follows" not in repr(unshuffle.inspect(path))
    monkeypatch.setattr(import_module("unshuffle.discovery.discover"), "MAX_PREVIEWED_CELLS", 1000)
    said = repr(unshuffle.inspect(path))
    assert "goes by 100 of the samples.\nThe values look like 0/1 values or genotypes." in said
