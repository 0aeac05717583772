"""`discover` on square tables of similarities and distances."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import TRUTH
from scipy.spatial.distance import cdist

import unshuffle
from unshuffle import InputError


def square(values, cohort):
    return pd.DataFrame(values, cohort.index, cohort.index)


FORMS = {
    "correlation": lambda X: np.corrcoef(X - X.mean()),
    "kinship": lambda X: np.cov(X - X.mean()),
    "percent identity": lambda X: 100 - cdist(X, X) + np.triu(np.full((30, 30), 0.05), 1),
    "distance": lambda X: cdist(X, X, "cityblock"),
    "lower triangle": lambda X: np.tril(cdist(X, X)),
    "upper triangle": lambda X: np.where(np.tri(30, k=-1), np.nan, cdist(X, X)),
}


@pytest.mark.slow
@pytest.mark.parametrize("form", FORMS)
def test_groups_are_found_and_noise_has_none(cohort, form):
    table = square(FORMS[form](cohort), cohort)
    found = unshuffle.discover(table.iloc[:, ::-1])
    assert found.preparation.scale == (
        "distance" if form == "distance" or "triangle" in form else "similarity"
    )
    assert (found.labels.tolist(), found.failures) == (TRUTH, [])
    assert found.markers.empty
    assert unshuffle.discover(square(FORMS[form](cohort.iloc[:, 30:]), cohort)).k == 1


def test_being_square_is_not_enough(cohort):
    assert unshuffle.discover(cohort.iloc[:, :30].to_numpy()).preparation.scale == "table"
    assert (
        unshuffle.discover(square(cohort.iloc[:, :30].to_numpy(), cohort)).preparation.scale
        == "table"
    )
    with pytest.raises(InputError, match="must be square"):
        unshuffle.discover(cohort, scale="distance")


def test_a_triangle_without_a_header_from_end_to_end(cohort, run, tmp_path):
    distances = cdist(cohort, cohort)
    rows = ["\t".join([name, *map(str, distances[i, :i])]) for i, name in enumerate(cohort.index)]
    (tmp_path / "mash.txt").write_text("\t30\n" + "\n".join(rows) + "\n")
    assert run("discover", "mash.txt", "-o", "out").exit_code == 0
    assert unshuffle.load("out").labels.tolist() == TRUTH
    assert not json.loads((tmp_path / "out/summary.json").read_text())["failures"]
    assert "no features" in run("predict", "out", "mash.txt").stderr
