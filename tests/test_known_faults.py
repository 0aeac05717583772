"""Faults that users have reported against tools of this kind, each on a small input."""

import json

import anndata
import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans

import unshuffle
from unshuffle import InputError
from unshuffle.catalog import CATALOG
from unshuffle.io._registry import read_file

TRUTH = [1] * 18 + [2] * 12


@pytest.fixture
def genes():
    """Presence and absence in 18 + 12 isolates."""
    rng = np.random.default_rng(0)
    present = rng.random((30, 120)) < rng.choice([0.1, 0.9], (2, 120))[np.array(TRUTH) - 1]
    return pd.DataFrame(present * 1.0).add_prefix("s", axis=0).add_prefix("g")


@pytest.fixture
def table(tmp_path):
    def read(text):
        (tmp_path / "matrix.txt").write_text(text)
        return read_file(tmp_path / "matrix.txt")

    return read


def is_sound(found):
    tables = (
        found.markers,
        found.metagenes,
        found.metagene_shares,
        found.centres,
        found.coordinates,
    )
    finite = all(np.isfinite(t.select_dtypes("number").to_numpy(float)).all() for t in tables)
    return finite and not found.failures and found.confidence.between(0, 1).all()


@pytest.mark.parametrize("data", ["cohort", "counts", "genes"])
def test_an_all_zero_feature_is_dropped_and_changes_nothing(request, data):
    data = request.getfixturevalue(data)
    found = unshuffle.discover(data.assign(silent=0))
    assert found.steps[0].startswith(f"Dropped {1 + (data.nunique() == 1).sum()} constant feature")
    pd.testing.assert_frame_equal(found.samples, unshuffle.discover(data).samples)


@pytest.mark.parametrize("method", [None, *(n for n in CATALOG if CATALOG[n].discovers)])
def test_an_empty_feature_and_sample_in_binary_data_break_no_method(genes, method):
    genes.loc["s2"], genes["g5"] = 0, 0
    found = unshuffle.discover(genes, k=range(2, 4), method=method, runs=10)
    assert found.samples.loc["s2", "flag"] == "empty"
    assert found.labels.dropna().tolist() == TRUTH[1:]


@pytest.mark.parametrize("method", [None, "nmf"])
def test_a_feature_that_is_all_zero_in_a_subset_or_resample(genes, method):
    genes["private"] = np.arange(30) == 4
    for data in (genes, genes.drop("s4")):
        found = unshuffle.discover(data, k=range(2, 4), method=method, runs=10)
        assert found.k == 2
        assert is_sound(found)


def test_samples_with_counts_only_in_features_that_do_not_count(counts):
    nearly_empty = pd.DataFrame(np.diag([1, 2, 3, 1, 2, 3])).add_prefix("e", axis=0).add_prefix("r")
    found = unshuffle.discover(pd.concat([counts, nearly_empty]).fillna(0))
    assert found.samples["flag"][30:].tolist() == ["too few counts"] * 6
    assert found.labels.fillna(0).tolist() == TRUTH + [0] * 6


@pytest.mark.parametrize("scale", ["table", "log", "linear", "counts"])
def test_a_constant_feature_gives_no_nan_on_any_scale(counts, scale):
    assert is_sound(unshuffle.discover(counts.assign(flat=7), k=2, scale=scale))


def test_the_prepared_matrix_is_checked_before_the_first_fit(counts):
    assert is_sound(
        unshuffle.discover(counts.assign(silent=0), k=range(2, 6), method="nmf", runs=5)
    )
    steps = []
    with pytest.raises(InputError, match="nothing to group by"):
        unshuffle.discover(
            counts * 0 + 1, k=range(2, 6), progress=lambda step, *_: steps.append(step)
        )
    assert steps == ["Preparing the data"]


class Fragile(KMeans):
    """Fails always at k = 4, and now and then at k = 2."""

    def fit_predict(self, X):
        if self.n_clusters == 4 or (self.n_clusters == 2 and self.random_state % 5 == 0):
            raise ArithmeticError("diverged")
        return super().fit_predict(X)


def test_failed_fits_are_named_and_left_out_of_the_scores(cohort):
    found = unshuffle.discover(cohort, k=range(2, 5), method=Fragile(), runs=30)
    assert (found.labels.tolist(), found.survey["k"].tolist()) == (TRUTH, [2, 3])
    assert found.survey["stability"][0] == 1
    assert "diverged), so they were left out" in found.failures[0]
    assert "k = 4, 30 of 30 fits failed" in found.failures[1]
    with pytest.raises(InputError, match="diverged"):
        unshuffle.discover(cohort, k=4, method=Fragile(), runs=5)


@pytest.mark.parametrize(
    "part",
    [
        "analyses.metagenes.NMF",
        "analyses.subgroups._splits",
        "analyses.robustness._agreement",
        "prediction.predict.fit_classifier",
    ],
)
def test_a_failure_after_the_search_keeps_the_labels(cohort, tmp_path, monkeypatch, part):
    monkeypatch.setattr(f"unshuffle.{part}", lambda *_, **__: 1 / 0)
    assert unshuffle.save(unshuffle.discover(cohort), tmp_path / "out") == []
    assert unshuffle.load(tmp_path / "out").labels.tolist() == TRUTH
    assert "ZeroDivisionError" in (tmp_path / "out/report.html").read_text("utf-8")


def test_a_figure_that_fails_leaves_a_noted_gap(cohort, run, tmp_path, monkeypatch):
    monkeypatch.setattr("unshuffle.report._group_figures.markers", lambda _: 1 / 0)
    cohort.T.to_csv("cohort.csv")
    result = run("discover", "cohort.csv", "-o", "out")
    assert (result.exit_code, pd.read_csv("out/samples.csv")["group"].tolist()) == (0, TRUTH)
    assert "The figure 'markers' failed" in result.stderr
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert ("could not be drawn" in page, page.count("<img")) == (True, 5)


def test_a_tiny_matrix_finishes():
    found = unshuffle.discover(np.random.default_rng(0).random((10, 10)))
    assert (found.k, len(found.centres)) == (1, 10)


def test_a_lone_sample_is_flagged_and_not_confident():
    rng = np.random.default_rng(0)
    X = rng.normal(0, [[1], [1], [6]], (3, 100))[[0] * 4 + [1] * 4 + [2]]
    found = unshuffle.discover(X + rng.normal(0, 0.3, X.shape), k=3)
    assert found.samples.iloc[8][["flag", "confidence"]].tolist() == ["outlier", 0]
    assert is_sound(found)


def test_integers_and_floats_agree_and_stay_unchanged():
    rng = np.random.default_rng(0)
    X = rng.binomial(2, rng.beta(1, 1, (2, 300))[np.arange(24) % 2]).astype(np.int8)
    before = X.copy()
    whole, real = unshuffle.discover(X), unshuffle.discover(X.astype(float))
    pd.testing.assert_frame_equal(whole.markers, real.markers, check_exact=True)
    pd.testing.assert_frame_equal(whole.predict(X), real.predict(X.astype(float)), check_exact=True)
    np.testing.assert_equal(X, before)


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


def test_a_table_the_wrong_way_round_shows_its_samples_and_the_way_out(run):
    values = np.random.default_rng(0).normal(size=(150, 4))
    pd.DataFrame(values, columns=[*"wxyz"]).add_prefix("flower", axis=0).to_csv("flowers.csv")
    error = run("discover", "flowers.csv").stderr.splitlines()[-1]
    assert "4 samples (w, x, y and z)" in error
    assert "transpose it (--samples-in" in error
    assert run("discover", "flowers.csv", "--samples-in", "rows").exit_code == 0


def test_k_is_capped_by_default_and_refused_at_once_if_impossible(cohort):
    assert unshuffle.discover(cohort[14:22]).survey["k"].max() <= 5
    with pytest.raises(InputError, match="at most 5"):
        unshuffle.discover(cohort[:8], range(2, 13), progress=lambda *_: pytest.fail("work began"))


def test_stability_from_one_run_is_refused(cohort):
    with pytest.raises(InputError, match="comparing runs"):
        unshuffle.discover(cohort.iloc[:, 30:], method="nmf", runs=1)


def test_groups_without_a_strong_marker_get_a_ranked_table_and_a_remark(tmp_path):
    X = np.random.default_rng(0).normal(size=(120, 1000))
    X[:60, :500] += 0.6
    found = unshuffle.discover(X)
    assert (found.markers.query("group == 1 and rank <= 50")["feature"] < 500).all()
    assert (found.markers["effect_size"] > 0).all()
    unshuffle.save(found, tmp_path / "out")
    assert (tmp_path / "out/report.html").read_text("utf-8").count("No single feature") == 2


def test_group_numbers_follow_a_rule_and_the_seed_is_recorded(cohort, tmp_path):
    for seed in (1, 2):
        found = unshuffle.discover(cohort[6:], random_state=seed)
        assert found.labels.tolist() == [1] * 12 + [2] * 12
    unshuffle.save(found, tmp_path / "out")
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert (summary["seed"], summary["versions"]["unshuffle"]) == (2, unshuffle.__version__)


def test_a_missing_cell_is_counted_and_is_not_zero(cohort):
    cohort.iloc[29, 0] = np.nan
    cohort.iloc[18:29, 0] += 3
    found = unshuffle.discover(cohort)
    assert "Filled 1 missing cell with the mean of the feature." in found.steps
    assert found.marker_values.loc["s29", "g0"] == pytest.approx(cohort["g0"].mean(), abs=0.01)
    assert found.labels.tolist() == TRUTH


def test_a_column_is_judged_by_all_its_rows(table):
    rows = [f"g{i},1.5,{'' if i < 1200 else 2.5},3" for i in range(1300)]
    assert table("\n".join(["gene,a,late,c", *rows])).frame().loc["late"].sum() == 250
    rows = [f"g{i},1.5,3,{'' if i < 1200 else 'checked'}" for i in range(1300)]
    assert table("\n".join(["gene,a,c,note", *rows])).frame().index.tolist() == ["a", "c"]


@pytest.mark.parametrize("cell", ['"2,450"', "high", "1.2.3", "5%"])
def test_a_cell_that_is_not_plainly_a_number_is_named(table, cell):
    with pytest.raises(InputError, match=f"line 3, row 'y', column 'b': '{cell.strip(chr(34))}'"):
        table(f"gene,a,b\nx,1,2\ny,3,{cell}\nz,5,6\n")


def test_a_gene_on_two_rows_is_kept_twice_and_reported(table):
    read = table("gene,a,b\nx,1,2\nx,3,4\ny,5,6\n")
    assert read.frame().loc["a", "x"].tolist() == [1, 3]
    assert "share an id were each kept: x." in read.notes[-1]


def test_genes_that_became_dates_are_kept_as_written_with_a_warning(table):
    ids = ["1-Mar", "1-Mar", "2-Sep", *(f"g{i}" for i in range(5))]
    read = table("gene,a,b\n" + "".join(f"{name},1,2\n" for name in ids))
    assert read.frame().columns.tolist() == ids
    assert "look like dates: 1-Mar, 1-Mar and 2-Sep" in read.notes[-1]


def test_ids_that_r_respelt_are_joined_and_never_altered(cohort):
    sheet = pd.Series(TRUTH, [f"{i}b-1" for i in range(30)], name="kind")[::-1]
    found = unshuffle.discover(cohort.set_axis([f"X{i}b.1" for i in range(30)]), annotations=sheet)
    assert (found.labels.index[7], found.associations["strength"][0]) == ("X7b.1", 1)
    assert "the changes that R makes to names ('X0b.1' is '0b-1')" in found.steps[0]


def test_leading_zeros_survive_from_input_to_output(cohort, run):
    ids = ["01005", *map(str, range(1, 29)), "1005"]
    cohort.set_axis(ids).T.rename_axis("gene").to_csv("cohort.csv")
    pd.Series(["ill"] * 18 + ["well"] * 12, ids, name="kind")[::-1].to_csv("sheet.csv")
    run("discover", "cohort.csv", "--annotations", "sheet.csv", "-o", "out")
    assert pd.read_csv("out/samples.csv", dtype=str)["sample"].tolist() == ids
    assert unshuffle.load("out").annotations["kind"][["01005", "1005"]].tolist() == ["ill", "well"]


def test_genes_named_like_missing_values_are_kept(cohort, run):
    cohort.iloc[18:, :2] += 5
    cohort.rename(columns={"g0": "nan", "g1": "NA"}).T.to_csv("cohort.csv")
    run("discover", "cohort.csv", "-o", "out")
    assert set(unshuffle.load("out").markers.query("group == 2")["feature"][:2]) == {"nan", "NA"}


def test_ensembl_versions_are_kept_and_overlooked_and_collisions_reported(cohort):
    ids = [f"ENSG{number:011d}.5" for number in range(200)]
    ids[1], ids[3] = ids[0] + "_PAR_Y", ids[2][:-1] + "6"
    found = unshuffle.discover(cohort.set_axis(ids, axis=1))
    assert ids[1] in found.markers["feature"].tolist()
    new = cohort.set_axis([name[:15] for name in ids], axis=1).iloc[:, [0, 2, *range(4, 200)]]
    placed = found.predict(new)
    assert placed["group"].tolist() == TRUTH
    assert "197 of the model's 200" in placed.attrs["notes"][0]
    assert f"could mean several features: {ids[2]} and {ids[3]}." in placed.attrs["notes"][2]


def test_numeric_annotation_columns_of_featurecounts_are_no_samples(table):
    header = (
        "# Program:featureCounts\nGeneid\tChr\tStart\tEnd\tStrand\tLength\ta.bam\tb.bam\tc.bam\n"
    )
    read = table(header + "x\t1\t5\t90\t+\t86\t1\t2\t3\ny\t2;2\t7;50\t20;70\t-;-\t35\t4\t5\t6\n")
    assert read.frame().index.tolist() == ["a.bam", "b.bam", "c.bam"]
    assert "set aside: Chr, Start, End, Strand and Length." in read.notes[1]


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


@pytest.mark.parametrize("separator", "\t,; ")
def test_a_short_header_shifts_no_name(table, separator):
    data = table("a b c\nx 1 2 3\ny 4 5 6\n".replace(" ", separator)).frame()
    assert data.to_dict("index") == {
        "a": {"x": 1, "y": 4},
        "b": {"x": 2, "y": 5},
        "c": {"x": 3, "y": 6},
    }


def test_one_stray_column_of_positions_does_not_change_the_scale(cohort):
    cohort.loc["where"] = np.linspace(1e6, 2e8, 200)
    found = unshuffle.discover(cohort)
    assert (found.preparation.scale, found.samples["flag"]["where"]) == ("log", "outlier")
