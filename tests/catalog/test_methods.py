"""What holds for every method in the catalog."""

import numpy as np
import pytest

import unshuffle
from unshuffle.catalog import CATALOG
from unshuffle.metrics import misplaced


@pytest.mark.parametrize(
    "name", [name for name, row in CATALOG.items() if not row.binary and row.needs != "network"]
)
def test_every_method_takes_the_same_words(name):
    truth = [0] * 18 + [1] * 12
    counts = np.random.default_rng(0).poisson(np.repeat([[90, 20], [20, 90]], 40, axis=1)[truth])
    told = [truth] if CATALOG[name].needs == "classes" else []
    labels = unshuffle.method(name, n_clusters=2, random_state=0).fit_predict(counts, *told)
    assert misplaced(truth, labels) <= (name == "ssc-omp")  # four of its five atoms fit noise here
