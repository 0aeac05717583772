import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from labels_only import discovered_labels
from scipy import io as scipy_io, sparse
from simulate import with_groups
from single_cells import single_cells
from sklearn.datasets import make_circles
from sklearn.metrics import adjusted_rand_score, roc_auc_score

import unshuffle
from unshuffle import InputError
from unshuffle.data.matrix import as_matrix
from unshuffle.discovery import has_groups
from unshuffle.preprocessing import prepare

pytestmark = pytest.mark.slow

SHARES = [30, 20, 15, 10, 8, 5, 4, 3, 2, 1.2, 1, 0.8]
QUICK = {"runs": 10, "n_jobs": 1}


@pytest.fixture(scope="module")
def cells():
    return single_cells(8000, 400, SHARES, density=0.2, markers=20, fold=12)


@pytest.fixture(scope="module")
def found(cells):
    return unshuffle.discover(cells[0], **QUICK)


def test_rare_kinds_are_found_past_the_usual_range_of_k(cells, found):
    assert (found.k, found.structure, found.failures) == (12, "groups", [])
    assert adjusted_rand_score(cells[1], found.labels.fillna(0)) > 0.98
    assert found.sizes.is_monotonic_decreasing
    assert found.labels.equals(found.samples["k12"])
    assert found.confidence.median() > 0.95


def test_profiles_and_markers_are_those_of_all_cells(cells, found):
    placed = found.labels.notna().to_numpy()
    values = found.preparation.apply(cells[0][placed][:, found.centres.index].toarray())
    values, labels = pd.DataFrame(values, columns=found.centres.index), found.labels[placed].array
    assert np.allclose(values.groupby(labels).mean().T, found.centres.iloc[:, :-1], atol=2e-3)
    for marker in found.markers[found.markers["rank"] == 1].itertuples():
        inside, column = np.asarray(labels == marker.group), values[marker.feature]
        pooled = np.sqrt(np.mean((column - column.groupby(inside).transform("mean")) ** 2))
        assert marker.effect_size == pytest.approx(marker.difference / pooled, rel=0.01)
        assert marker.auc == pytest.approx(roc_auc_score(inside, column), abs=0.1)


def test_a_dense_copy_and_more_threads_change_nothing(cells, found):
    again = unshuffle.discover(cells[0].toarray(), runs=10, n_jobs=2)
    pd.testing.assert_frame_equal(again.samples, found.samples)
    pd.testing.assert_frame_equal(again.markers, found.markers)


def test_every_container_stays_sparse(cells):
    anndata = pytest.importorskip("anndata")
    X = cells[0]
    frame = pd.DataFrame.sparse.from_spmatrix(X)
    for data in (X.tocoo(), sparse.csc_matrix(X), frame, anndata.AnnData(sparse.csr_matrix(X))):
        values = as_matrix(data, to_group=True).values
        assert values.format == "csr"
        assert (values != X).nnz == 0
        assert np.array_equal(as_matrix(data).values, X.toarray())
    assert not as_matrix(X[:2000], to_group=True).large


def test_an_infinite_value_is_refused_with_its_place(cells):
    X = cells[0].tolil()
    X[7000, 3] = np.inf
    with pytest.raises(InputError, match="'3' in sample '7000' is infinite"):
        unshuffle.discover(X)


FORMS = {
    "counts": lambda X: X,
    "deep": lambda X: X * 37 + (X > 3),
    "logged": lambda X: np.log1p(1e4 * X / X.sum(axis=1, keepdims=True)),
    "gaps": lambda X: np.where(X == 4, np.nan, X),
    "binary": lambda X: (X > 1) * 1.0,
    "linear": lambda X: X * 31.7 + 100.1,
    "centred": lambda X: np.log1p(X) - np.log1p(X).mean(axis=0),
    "table": lambda X: X[:, :5] * [1e-9, 1, 3, 1e6, 2] + [0, 0, 0, 0, 1e9],
}


@given(st.sampled_from(list(FORMS)), st.integers(0, 100))
def test_blocks_are_prepared_as_a_whole_matrix_is(form, seed):
    X = FORMS[form](single_cells(120, 90, density=0.5, seed=seed)[0].toarray().astype(float))
    rows = prepare(sparse.csr_array(X), large=True).values
    expected = rows.preparation.apply(X[np.ix_(rows.samples, rows.features)])
    errors = np.abs(rows.dense(np.arange(len(rows.features))) - expected)
    assert (errors <= 0.01 * expected.std(axis=0) + 0.005 * (form != "table")).all()
    variances = rows.moments(np.zeros(len(rows), int))[1][0]
    assert np.allclose(variances, expected.var(axis=0), rtol=0.02, atol=0)


@pytest.mark.parametrize(
    "design", [{"depth": 1}, {"burst": 4}, {"programmes": 6}, {"path": 0.5}, {"path": 0.1}], ids=str
)
def test_many_cells_without_kinds_have_no_groups(design):
    assert not has_groups(single_cells(15_000, 400, density=0.2, **design)[0], n_jobs=1)


@pytest.mark.parametrize(("apart", "count"), [(2.5, 1), (5, 2)])
def test_a_slight_dip_makes_no_groups_however_significant(apart, count):
    X = np.random.default_rng(0).normal(size=(60_000, 3))
    X[::2, 0] += apart
    assert discovered_labels(X, **QUICK).max() == count


def test_doublets_do_not_join_two_kinds():
    X, kinds = single_cells(8000, 800, [1] * 5, density=0.2, fold=8, depth=0.2)
    pairs = X[kinds == 0][:200] + X[kinds == 1][:200]
    labels = discovered_labels(sparse.vstack([pairs, X], format="csr"), **QUICK)
    assert labels.max() == 5
    assert adjusted_rand_score(kinds, labels[200:]) > 0.99


def test_kinds_too_rare_for_a_component_are_found_within_their_group():
    X, kinds = single_cells(9000, 6000, [40, 30, 26, 1.5, 1.5, 1], density=0.05, markers=60)
    labels = discovered_labels(X, **QUICK)
    assert labels.max() == 6
    assert adjusted_rand_score(kinds, labels) > 0.97


def test_the_answer_does_not_jump_where_the_matrix_is_read_in_blocks():
    X, kinds = single_cells(2100, 300, [5, 3, 2, 1], density=0.2, markers=20, fold=8)
    for n in (1900, 2100):
        assert as_matrix(X[:n], to_group=True).large == (n > 2000)
        assert adjusted_rand_score(kinds[:n], discovered_labels(X[:n], **QUICK)) > 0.95


def test_no_groups_but_a_fixed_k_is_honoured():
    X = single_cells(6000, 200, density=0.2)[0]
    found = unshuffle.discover(X, **QUICK)
    assert (found.k, found.structure, found.failures) == (1, "none", [])
    assert found.p_value > 0.05
    assert len(unshuffle.discover(X, k=2, method="ward", **QUICK).sizes) == 2


def test_rings_in_a_long_table():
    X, rings = make_circles(24_000, noise=0.05, factor=0.5, random_state=0)
    found = unshuffle.discover(X, k=[2, 3], **QUICK)
    assert adjusted_rand_score(rings, found.labels) > 0.99
    assert found.predict(X[:500])["group"].eq(found.labels[:500]).mean() > 0.98


def test_a_batch_is_reported_and_can_be_removed():
    X, kinds = single_cells(6000, 300, [2, 1], density=0.3, fold=8)
    X, batch = X.toarray(), pd.Series(np.arange(6000) % 2, name="batch")
    rng = np.random.default_rng(0)
    X[1::2] = rng.binomial(X[1::2].astype(int), rng.uniform(0.1, 1, 300))
    assert "batch" in unshuffle.discover(X, k=[2, 4], annotations=batch, **QUICK).confounders
    found = unshuffle.discover(X, k=[2, 4], annotations=batch, adjust="batch", **QUICK)
    assert adjusted_rand_score(kinds, found.labels.fillna(0)) > 0.95
    assert found.predict(X)["group"].eq(found.labels).mean() > 0.97


def test_prediction_takes_any_subset_and_knows_another_scale(cells, found):
    frame = pd.DataFrame(cells[0][:300].toarray())
    frame.iloc[0] = 0
    placed = found.predict(frame.iloc[:, :40:-1], details=True)
    assert placed["flag"].iloc[0] == "empty"
    assert placed["nearest"].eq(found.labels[:300]).mean() > 0.97
    with pytest.raises(InputError, match="another scale"):
        found.predict(frame - frame.mean())


def test_a_long_10x_folder_from_file_to_report(run, tmp_path):
    X, kinds = single_cells(21_000, 100, [3, 2, 1], density=0.3, markers=15, fold=12)
    (folder := tmp_path / "cells").mkdir()
    scipy_io.mmwrite(folder / "matrix.mtx", X.T.astype(int))
    (folder / "barcodes.tsv").write_text("".join(f"c{i}\n" for i in range(21_000)))
    (folder / "genes.tsv").write_text("".join(f"e{j}\tg{j}\n" for j in range(100)))
    assert "common library size" in run("inspect", "cells").output
    assert run("discover", "cells", "-o", "out", "--runs", 10, "--k", "2-4").exit_code == 0
    found = unshuffle.load("out")
    assert (found.k, found.failures) == (3, [])
    assert adjusted_rand_score(kinds, found.labels.fillna(0)) > 0.95
    written = pd.read_csv("out/samples.csv", index_col=0)
    assert np.array_equal(written["group"].fillna(0), found.labels.fillna(0))
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert len(page) < 3_000_000
    assert 'class="gap"' not in page
    assert run("predict", "out", "cells", "-o", "new.csv").exit_code == 0
    assert pd.read_csv("new.csv", index_col=0)["group"].eq(written["group"]).mean() > 0.98

    anndata = pytest.importorskip("anndata")
    adata = anndata.AnnData(obs=pd.DataFrame(index=written.index.astype(object)))
    found.write_to(adata)
    assert np.isfinite(adata.obsm["X_unshuffle"]).mean() > 0.99


@pytest.mark.parametrize("n", [1500, 2500, 3500])
def test_a_shallow_cell_between_clear_kinds_makes_no_continuum(n):
    rng = np.random.default_rng(0)
    kinds = rng.integers(0, 3, 24_000)
    base = 1.5 * rng.normal(size=300)
    shares = np.exp(base + 0.9 * rng.normal(size=(3, 300)) * (rng.random((3, 300)) < 0.15))
    shares /= shares.sum(axis=1, keepdims=True)
    depths = np.exp(rng.normal(6, 0.9, len(kinds)))
    assert has_groups(rng.poisson(shares[kinds[:n]] * depths[:n, None]), n_jobs=1)


def test_unsearched_samples_of_uneven_burden_are_placed_as_the_searched_ones():
    X, truth = with_groups("hypermutated_group", 0, 24_000, 300)
    found = unshuffle.discover(sparse.csr_array(X), **QUICK)
    labels = found.labels.fillna(0).to_numpy(int)
    assert adjusted_rand_score(truth, labels) > 0.9
    assert np.mean(found.predict(X[-500:])["group"].fillna(0) == labels[-500:]) > 0.95
    assert "aligned" not in found.settings


@pytest.mark.parametrize("seed", range(3))
def test_the_carriers_of_one_gene_in_a_large_panel_are_no_group(seed):
    rng = np.random.default_rng(seed)
    rates = np.r_[0.5, 0.2, 0.15, rng.lognormal(-4.3, 1, 150)]
    mutated = rng.poisson(np.outer(rng.lognormal(0, 0.7, 20_000), rates)) > 0
    assert not has_groups(mutated.astype(int))
