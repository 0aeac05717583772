"""The scale that `discover` takes its values to be on, and what it says of it."""

import numpy as np
import pytest
from helpers import TRUTH
from optional import anndata

import unshuffle


@pytest.mark.slow
def test_the_matrix_of_an_h5ad_file_and_its_scale_are_named(counts, run):
    logs = np.log1p(counts.to_numpy())
    cells = anndata.AnnData((logs - logs.mean(axis=0)) / logs.std(axis=0))
    cells.write_h5ad("scaled.h5ad")
    cells.layers["counts"] = counts.to_numpy()
    cells.write_h5ad("both.h5ad")
    said = run("discover", "scaled.h5ad", "--method", "nmf", "--k", "2", "--runs", "5").stderr
    assert "Used the matrix 'X'.\n" in said
    assert "look like logs" in said
    assert "also 'counts'; --layer picks one" in run("inspect", "both.h5ad").stdout
    assert "look like counts" in run("discover", "both.h5ad", "--layer", "counts").stderr


def test_the_scale_is_stated_never_logged_twice_and_can_be_given(counts):
    rates = (counts + 0.3) / np.random.default_rng(0).lognormal(0, 0.5, 400)
    log_tpm = np.log2(1 + 1e6 * rates.div(rates.sum(axis=1), axis=0))
    raw, logged = unshuffle.discover(counts), unshuffle.discover(log_tpm)
    assert "The values look like counts." in raw.steps
    assert "No log was taken." in logged.steps
    folds = [found.markers.query("group == 2")["difference"][:50].mean() for found in (raw, logged)]
    assert folds[0] == pytest.approx(folds[1], rel=0.1)
    assert unshuffle.discover(counts, scale="linear").preparation.scale == "linear"


def test_a_few_negative_values_are_counted_and_centred_data_left_alone(counts):
    corrected = counts * 1.013
    corrected.iloc[[2, 5], 7] = -0.4
    found = unshuffle.discover(corrected)
    assert ("Raised 2 negative values to zero." in found.steps, found.labels.tolist()) == (
        True,
        TRUTH,
    )
    centred = unshuffle.discover(np.log1p(counts) - np.log1p(counts).mean())
    assert (centred.preparation.scale, "Raised" in " ".join(centred.steps)) == ("log", False)


def test_one_stray_column_of_positions_does_not_change_the_scale(cohort):
    cohort.loc["where"] = np.linspace(1e6, 2e8, 200)
    found = unshuffle.discover(cohort)
    assert (found.preparation.scale, found.samples["flag"]["where"]) == ("log", "outlier")
