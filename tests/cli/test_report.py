"""An earlier result again: names, colours, another level and exports."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import SPECIMENS
from scipy import sparse, stats

import unshuffle
from unshuffle import InputError
from unshuffle.store.tables import write_export

FINE = np.repeat([0, 1, 2], [20, 12, 24])


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Two groups in two batches; the larger one has two subgroups that differ in survival."""
    folder = tmp_path_factory.mktemp("made")
    rng = np.random.default_rng(0)
    values = rng.normal(8, 1, (56, 300))
    values[FINE == 2, :120] += 5
    values[FINE == 1, 200:220] += 2.5
    values[::2] += rng.normal(0, 1, 300)
    data = pd.DataFrame(values.round(3)).add_prefix("s", axis=0).add_prefix("g")
    time = np.ceil(rng.exponential(np.where(FINE == 1, 100, 800)))
    sheet = {
        "batch": ["a", "b"] * 28,
        "fusion": FINE == 1,
        "time": time,
        "event": [1, 1, 1, 0] * 14,
    }
    data.T.to_csv(folder / "data.csv")
    pd.DataFrame(sheet, data.index).to_csv(folder / "sheet.csv")
    found = unshuffle.discover(
        folder / "data.csv", 2, annotations=folder / "sheet.csv", adjust="batch", runs=10
    )
    unshuffle.save(found, folder / "out")
    return folder, found


@pytest.fixture
def found(made, run):
    """The result, with its files in the working folder."""
    shutil.copytree(made[0], ".", dirs_exist_ok=True)
    return made[1]


def test_names_reach_the_verdict_tables_figures_and_predictions(found, run):
    result = run("report", "out", "--name", "1=B cell", "--name", "1b==<x>", "--colour", "1=teal")
    assert "2 groups: B cell (32) and group 2 (24)" in result.stdout
    named = unshuffle.load("out")
    same = found.renamed({1: "B cell", "1b": "=<x>"}, colours={"B cell": "teal"})
    assert (named.verdict, named.settings) == (same.verdict, same.settings)
    assert named.labels.equals(found.labels)
    assert not found.names
    for table in ("samples", "markers", "groups", "survival", "descriptions"):
        assert {"B cell", "Group 2"} <= set(pd.read_csv(f"out/{table}.csv")["group_name"])
    assert (pd.read_csv("out/samples.csv")["subgroup_name"] == "'=<x>").sum() == 12
    for figure in ("consensus", "samples", "markers", "metagenes"):
        svg = Path(f"out/figures/{figure}.svg").read_text("utf-8")
        assert ("B cell" in svg, "#008080" in svg) == (True, True)
    page = Path("out/report.html").read_text("utf-8")
    assert ("> B cell</span>" in page, "=&lt;x&gt;" in page, "<x>" in page) == (True, True, False)

    for _ in range(2):  # the second replaces the first
        assert "in B cell" in run("predict", "out", "data.csv", "-o", "placed.csv").stdout
    assert pd.read_csv("placed.csv")["group_name"][0] == "B cell"
    plain = named.renamed({1: "", "1b": ""})
    assert (plain.verdict, plain.samples.equals(found.samples)) == (found.verdict, True)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--name", "3=T"], "no group '3', only 1, 2, 1a and 1b"),
        (["--name", "T cell"], "start with the group"),
        (["--name", "1=" + "x" * 61], "longer than 60"),
        (["--colour", "1=red;x:y"], "is no colour"),
        (["--level", "below"], "another folder"),
        (["--level", "above", "-o", "new"], "no level above"),
        (["--level", "below", "-o", "new"], "Give data.csv again, with --data"),
        (["--export", "all"], "matrix, coordinates"),
        (["--gene", "g299"], "Drawing g299 takes the values"),
        (["--data", "fewer.csv"], "lack 1 sample"),
        (["--data", "other.csv"], "prepared values differ"),
    ],
)
def test_a_bad_request_is_refused_and_changes_nothing(found, run, words, cause):
    data = pd.read_csv("data.csv", index_col=0)
    data.iloc[:, 1:].to_csv("fewer.csv")
    data.set_axis(data.columns[::-1], axis=1).to_csv("other.csv")
    before = Path("out/summary.json").read_bytes()
    result = run("report", "out", *words)
    assert result.exit_code == 2
    assert cause in result.stderr
    assert (Path("out/summary.json").read_bytes(), Path("new").exists()) == (before, False)


def test_the_level_below_gets_its_own_markers_tests_and_model(found, run):
    words = ["--level", "below", "--name", "1b=Fusion", "--data", "data.csv", "-o", "below"]
    assert "failed" not in run("report", "out", *words).output
    below = unshuffle.load("below")
    assert below.labels.tolist() == np.array([2, 3, 1])[FINE].tolist()
    assert below.names == {"1": "Former group 2", "2": "1a", "3": "Fusion"}
    assert set(below.markers.query("group == 3")["feature"][:10]) < {
        f"g{n}" for n in range(200, 220)
    }
    assert below.associations["annotation"][0] == "fusion"
    assert below.predict(unshuffle.read("data.csv"))["group"].eq(below.labels).mean() > 0.95

    sheet = pd.read_csv("sheet.csv")[FINE == 1]
    times = stats.CensoredData.right_censored(sheet["time"], sheet["event"] == 0)
    curve = below.survival.query("group == 3")
    np.testing.assert_allclose(curve["survival"], stats.ecdf(times).sf.evaluate(curve["time"]))
    fresh = found.renamed({"1b": "Fusion"}, level="below")
    assert fresh.verdict == below.verdict
    pd.testing.assert_frame_equal(fresh.associations, below.associations)
    assert "Fusion (n = 12)" in found.renamed({"1b": "Fusion"}).figure(level="below")._repr_svg_()


def test_exports_are_right_and_stay_with_the_result(found, run):
    tables = "matrix,coordinates,consensus,statistics"
    assert not Path("out/matrix.csv").exists()
    assert run("report", "out", "--export", tables, "--data", "data.csv", "--paper").exit_code == 0
    matrix = pd.read_csv("out/matrix.csv", index_col=0)
    np.testing.assert_allclose(matrix[found.marker_values.columns], found.marker_values, rtol=1e-5)
    assert (matrix[::2].mean() - matrix[1::2].mean()).abs().max() < 0.5  # the batch is gone
    np.testing.assert_allclose(
        pd.read_csv("out/consensus.csv", index_col=0), found.consensus[2], atol=1e-5
    )

    first = pd.read_csv("out/statistics.csv").query("group == 1").set_index("feature")
    sides = matrix[FINE < 2], matrix[FINE == 2]
    np.testing.assert_allclose(first["t"][matrix.columns], stats.ttest_ind(*sides)[0], atol=0.01)
    wins = stats.mannwhitneyu(*sides).statistic
    np.testing.assert_allclose(first["auc"][matrix.columns], wins / (32 * 24), atol=0.002)
    both = found.markers.merge(unshuffle.load("out").export("statistics"), on=["group", "feature"])
    np.testing.assert_allclose(both["effect_size_x"], both["effect_size_y"], rtol=1e-4)
    assert both["rank"].tolist() == both["marker_rank"].tolist() == found.markers["rank"].tolist()

    assert run("report", "out", "--name", "2=T").exit_code == 0
    assert pd.read_csv("out/matrix.csv", index_col=0).equals(matrix)
    assert "T" in set(pd.read_csv("out/coordinates.csv")["group_name"])
    assert Path("out/figures/paper.pdf").read_bytes().startswith(b"%PDF")


def test_ids_of_an_exported_matrix_stay_text(tmp_path):
    ids = pd.Index(["a,b", 'c"d', "e\nf", "=1+1"], name="sample")
    write_export(pd.DataFrame(np.eye(4), ids, ids), tmp_path / "matrix.csv")
    read = pd.read_csv(tmp_path / "matrix.csv", index_col=0)
    assert list(read.index) == list(read.columns) == [*ids[:3], "'=1+1"]


@pytest.mark.slow
def test_a_matrix_that_is_read_in_blocks_is_exported_without_its_batches(monkeypatch):
    monkeypatch.setattr("unshuffle.data.matrix._FEWEST_IN_BLOCKS", 100)
    monkeypatch.setattr("unshuffle.data.matrix.MAX_SAMPLES", 100)
    monkeypatch.setattr("unshuffle.search.thresholds.MOST_SEARCHED", 200)
    rng = np.random.default_rng(0)
    rates = np.full((300, 200), 2.0)
    rates[:120, :30] *= 5
    rates[::2, 100:110] *= 3
    donors = pd.Series(["a", "b"] * 150, name="donor")
    counts = sparse.csr_array(rng.poisson(rates))
    found = unshuffle.discover(counts, 2, annotations=donors, adjust="donor", runs=5)
    assert found.cohort.matrix.large
    matrix = found.export("matrix")
    means = matrix.groupby(found.labels).mean().T
    np.testing.assert_allclose(means, found.centres.drop(columns="spread"), atol=0.01)
    assert (matrix[::2].mean() - matrix[1::2].mean()).abs().max() < 0.05


def test_results_of_earlier_versions_and_of_one_fit_take_names(run):
    for folder in ("0.4/discover", "0.6/cluster"):
        result = run("report", SPECIMENS / folder, "--name", "2=Late", "-o", "out")
        assert "group 1 (14) and Late (10)" in result.stdout
        assert "failed" not in result.output
        assert "Late (n = 10)" in Path("out/figures/samples.svg").read_text("utf-8")
    assert "--paper is for the result of discover" in run("report", "out", "--paper").stderr
    for folder in ("0.6/resolve", "0.6/segment"):
        with pytest.raises(InputError, match="can be renamed"):
            unshuffle.load(SPECIMENS / folder).renamed({1: "x"})
