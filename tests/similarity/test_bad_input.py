"""Arguments that are refused, with the cause."""

import numpy as np
import pytest
from helpers import IRIS, SPECIES
from scipy import sparse

from unshuffle._core.errors import InputError
from unshuffle.metrics import explain_scatter
from unshuffle.similarity import (
    gaussian_kernel,
    lapin,
    spatial_graph,
    threshold_shift,
    warping_distances,
)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: threshold_shift(np.ones((2, 3))), "must be square"),
        (lambda: threshold_shift([[0, np.nan], [1, 0]]), "off its diagonal"),
        (lambda: threshold_shift(np.eye(2), np.nan), "threshold"),
        (lambda: lapin(sparse.eye_array(50_000)), "limit is 10,000"),
        (lambda: lapin(-np.ones((2, 2))), "Negative"),
        (lambda: gaussian_kernel(np.ones((2, 2)), 0), "sigma"),
        (lambda: warping_distances(np.ones((2, 5)), window=10), "share of the length"),
        (lambda: warping_distances([[1, 2], [np.nan]]), "number 2 has no values"),
        (lambda: warping_distances([1, 2, 3]), "one series in each row"),
        (lambda: warping_distances(np.ones((30, 200_000))), "Narrow the window"),
        (lambda: spatial_graph([[0, 100]], geographic=True), "first the longitude"),
        (lambda: spatial_graph([[0, 1], [np.nan, 1]]), "number 2 lacks"),
        (lambda: explain_scatter(IRIS, SPECIES[1:]), "label for each"),
        (lambda: explain_scatter(IRIS, SPECIES, -np.ones(150)), "weight for each"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
