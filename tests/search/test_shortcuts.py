"""Steps that replace a slower library call give the same answer as it does."""

import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from scipy import stats
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

from unshuffle.metrics import adjusted_rand
from unshuffle.preprocessing import columns_of, winsorised
from unshuffle.search.consensus import cut
from unshuffle.search.curves import _spanning_tree
from unshuffle.search.separation import _chains
from unshuffle.store.tables import write_table

seeds = st.integers(0, 2**32).map(np.random.default_rng)


@given(seeds, st.integers(2, 60), st.integers(1, 60))
def test_the_cut_of_a_tree(rng, n, k):
    tree = linkage(rng.normal(size=(n, 2)), "ward")
    assert adjusted_rand_score(cut(tree, k), cut_tree(tree, min(k, n))[:, 0]) == 1


@given(seeds, st.integers(1, 40))
def test_the_components_of_single_links(rng, n):
    partners = rng.integers(n, size=n)
    expected = connected_components(partners[:, None] == np.arange(n), directed=False)[1]
    assert adjusted_rand_score(_chains(partners), expected) == 1


@given(seeds, st.integers(2, 50))
def test_the_spanning_tree(rng, n):
    points = rng.normal(size=(n, 3))
    expected = minimum_spanning_tree(cdist(points, points)).sum()
    assert _spanning_tree(points).sum() == pytest.approx(expected, rel=1e-4)


@given(seeds, st.integers(1, 40), st.integers(1, 6))
def test_the_adjusted_rand_index(rng, n, k):
    first, second = rng.integers(k, size=(2, n))
    assert adjusted_rand(first, second) == pytest.approx(adjusted_rand_score(first, second))


@given(seeds, st.integers(8, 30))
def test_the_moments_of_some_rows_without_their_extremes(rng, n):
    values = rng.normal(size=(40, 5)).round(1).astype(np.float32)
    values[:, 0] = 3.3
    rows = rng.permutation(40)[:n]
    expected = np.asarray(stats.mstats.winsorize(values[rows], [1.01 / n] * 2, axis=0))
    columns = winsorised(columns_of(values, rows))
    means, variances = columns.moments(np.ones(n))
    np.testing.assert_array_equal(columns.taken(np.arange(5)), expected)
    np.testing.assert_allclose([means, variances], [expected.mean(0), expected.var(0)], atol=1e-5)
    assert variances[0] == 0


@given(st.lists(st.tuples(st.text('ab ,"\né'), st.floats(), st.integers(-9, 9) | st.none())))
def test_a_written_table(rows):
    table = pd.DataFrame(rows, columns=["a,b", "x", "n"]).astype({"x": float, "n": "Int64"})
    table["x"] += 0.0  # −0 and 0 are one value
    file = io.BytesIO()
    write_table(table, file)
    expected = table.to_csv(index=False, float_format="%.6g", lineterminator="\n")
    assert file.getvalue().decode() == expected


@pytest.mark.parametrize("dtype", [object, "string[python]"])
def test_odd_texts_stay_distinct_in_a_written_table(dtype):
    file = io.BytesIO()
    write_table(pd.DataFrame({"id": ["a\0b", "a\0c", "x\udce9", "y\udce9"]}, dtype=dtype), file)
    assert file.getvalue().split() == [b"id", b"a\0b", b"a\0c", rb"x\udce9", rb"y\udce9"]


@pytest.mark.slow
def test_the_default_command_leaves_out_the_libraries_that_are_slow_to_import(tmp_path):
    code = (
        "import atexit, sys; from unshuffle.cli import main; "
        "atexit.register(lambda: print(*sys.modules)); main()"
    )
    command = [sys.executable, "-c", code, "discover", "--example", "-o", tmp_path / "out"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "unshuffle.report" in loaded
    assert not {"sklearn", "scipy.stats", "matplotlib", "statsmodels"} & set(loaded)
