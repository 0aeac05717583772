"""An AnnData as the input, and the result written back to it."""

import numpy as np
import pandas as pd
import pytest
from optional import anndata
from scipy import sparse

import unshuffle
from unshuffle import InputError


@pytest.fixture
def cells(counts):
    counts.iloc[3] = 0
    obs = pd.DataFrame({"batch": [1] * 18 + [2] * 12}, counts.index.astype(object))
    var = pd.DataFrame(index=counts.columns.astype(object))
    return anndata.AnnData(sparse.csr_matrix(counts.to_numpy(np.float32)), obs, var)


def test_an_anndata_gives_the_result_of_its_matrix_and_brings_its_obs(cells, counts):
    found = unshuffle.discover(cells)
    pd.testing.assert_frame_equal(found.samples, unshuffle.discover(counts).samples)
    assert found.confounders[0] == "batch"
    assert list(cells.obs) == ["batch"]
    assert found.predict(cells[[0, 29]])["group"].tolist() == [1, 2]


def test_predict_uses_the_layer_that_discover_did(cells):
    cells.layers["counts"], cells.X = cells.X, cells.X.log1p()
    found = unshuffle.discover(cells, layer="counts")
    assert found.predict(cells[[0, 29]])["group"].tolist() == [1, 2]


def test_a_layer_can_be_picked(cells):
    cells.layers["counts"], cells.X = cells.X, None
    assert unshuffle.discover(cells).steps[0] == "Used the matrix 'counts'."
    with pytest.raises(InputError, match="no layer 'X'"):
        unshuffle.discover(cells, layer="X")


def test_the_result_is_written_back_by_id_and_can_be_stored(cells, tmp_path):
    found, shuffled = unshuffle.discover(cells[1:]), cells[::-1].copy()
    found.write_to(shuffled)
    shuffled.write_h5ad(tmp_path / "cells.h5ad")
    again = anndata.read_h5ad(tmp_path / "cells.h5ad")
    groups = again.obs["unshuffle"]
    assert groups.cat.categories.tolist() == ["1", "2"]
    assert (groups["s1"], groups["s29"], groups.index[groups.isna()].tolist()) == (
        "1",
        "2",
        ["s3", "s0"],
    )
    assert again.obs["unshuffle_confidence"]["s29"] == found.confidence["s29"]
    np.testing.assert_equal(again.obsm["X_unshuffle"][0], found.coordinates.loc["s29"].to_numpy())
    assert (again.uns["unshuffle"]["k"], again.uns["unshuffle"]["params"]["seed"]) == (2, 0)
    assert (
        again.uns["unshuffle"]["markers"]["feature"].tolist() == found.markers["feature"].tolist()
    )
    with pytest.raises(InputError, match="None of these observations"):
        found.write_to(anndata.AnnData(np.ones((2, 2))))
