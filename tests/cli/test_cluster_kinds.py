"""`unshuffle cluster` on each kind of data, as a user runs it."""

import json
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import fcluster
from scipy.ndimage import label as regions
from scipy.spatial.distance import pdist, squareform
from scipy.stats import chi2_contingency
from sklearn.datasets import load_iris
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.mixture import GaussianMixture

import unshuffle
from unshuffle.metrics import misplaced

IRIS = load_iris()
NAMES = [name.removesuffix(" (cm)") for name in IRIS.feature_names]
THIRDS = np.repeat([0, 1, 2], 20)


@pytest.fixture
def fit(run):
    def fitted(*words, command="cluster"):
        result = run(command, *words, "-o", "out")
        assert result.exit_code == 0, result.output
        assert not json.loads(Path("out/summary.json").read_text())["failures"]
        return unshuffle.load("out")

    return fitted


@pytest.fixture
def iris(run):
    pd.DataFrame(IRIS.data, columns=NAMES).to_csv("iris.csv", index=False)
    return "iris.csv"


@pytest.fixture
def structures(shared_data):
    return shared_data / "structures"


def write_flows():
    rates = np.where((THIRDS[:, None] + 1) % 3 == THIRDS, 20, 2)
    sizes = np.random.default_rng(0).uniform(0.5, 2, 60)
    ids = [f"town{i}" for i in range(60)]
    counts = np.random.default_rng(1).poisson(rates * np.outer(sizes, sizes))
    pd.DataFrame(counts, ids, ids).to_csv("flows.csv")


def test_the_mixture_of_iris_has_the_published_likelihood(fit, iris):
    model = unshuffle.method("mixture", n_clusters=3, tol=1e-8, random_state=0)
    assert isinstance(model, GaussianMixture)
    assert misplaced(IRIS.target, model.fit_predict(IRIS.data)) == 5
    assert 150 * model.score(IRIS.data) == pytest.approx(-180.1855, abs=1e-3)
    assert model.bic(IRIS.data) == pytest.approx(580.84, abs=0.01)
    two = unshuffle.method("mixture", n_clusters=2, tol=1e-8, random_state=0).fit(IRIS.data)
    assert two.bic(IRIS.data) == pytest.approx(574.02, abs=0.01)
    found = fit(iris, "--method", "mixture", "--kind", "points")
    assert found.k == 2
    assert (found.memberships.to_numpy().argmax(axis=1) + 1 == found.labels).all()


def test_a_mixture_does_not_depend_on_the_unit(fit):
    pd.DataFrame(IRIS.data * 1e-6, columns=NAMES).to_csv("tiny.csv", index=False)
    found = fit("tiny.csv", "--method", "mixture", "--kind", "points", "--k", 3)
    assert misplaced(IRIS.target, found.labels) == 5


@pytest.mark.parametrize(("method", "share"), [("ward", 0.82614), ("divisive", 0.83039)])
def test_a_tree_is_saved_and_cuts_into_the_groups(fit, iris, method, share):
    found = fit(iris, "--kind", "mixed", "--method", method, "--k", 3)
    assert found.descriptions["share"].sum() == pytest.approx(share, abs=1e-5)
    tree = pd.read_csv("out/tree.csv").to_numpy(float)[:, :4]
    assert misplaced(fcluster(tree, 3, "maxclust"), found.labels) == 0
    assert Path("out/figures/tree.svg").exists()


def test_a_map_places_each_sample_in_a_unit_of_its_group(fit, iris):
    found = fit(iris, "--method", "som", "--k", 3)
    units = found.units.set_index(["row", "column"])["group"]
    places = list(zip(found.samples["map_row"], found.samples["map_column"], strict=True))
    assert list(units[places]) == list(found.labels)
    assert Path("out/figures/map.svg").exists()


@pytest.mark.parametrize("settings", [[], ["--set", "shift=midrange", "--set", "scale=quantile"]])
def test_a_mixed_table_is_described_in_its_own_terms(fit, settings):
    rng = np.random.default_rng(0)
    table = {
        "patient": [f"p{i}" for i in range(60)],
        "income": rng.normal(50_000, 3000, 60).round() + 40_000 * (THIRDS == 2),
        "town": np.array(["Oslo", "Bergen", "Oslo"])[THIRDS],
    }
    pd.DataFrame(table).to_csv("mixed.csv", index=False)
    found = fit("mixed.csv", "--kind", "mixed", "--k", 3, *settings)
    assert misplaced(THIRDS, found.labels) == 0
    said = found.descriptions["description"]
    assert re.search(r"income 4\d% above the mean", said[found.labels["p59"]])
    assert re.search(r"town=Bergen in 100% \(33%|town=Oslo in 0% \(67%", said[found.labels["p20"]])
    assert sorted(found.scatter.index) == ["income", "town"]


def test_values_in_one_unit_are_not_rescaled(fit):
    rng = np.random.default_rng(0)
    values = np.column_stack([3 * THIRDS + rng.normal(0, 0.3, 60), rng.normal(0, 0.1, (60, 20))])
    pd.DataFrame(values).add_prefix("item").to_csv("ratings.csv", index=False)
    assert misplaced(THIRDS, fit("ratings.csv", "--kind", "one-unit", "--k", 3).labels) == 0


def test_counts_are_grouped_by_profile_and_explain_their_share_of_chi_squared(fit):
    rng = np.random.default_rng(0)
    profiles = np.array([[6, 1, 1, 2], [1, 6, 1, 2], [1, 1, 6, 2]])[THIRDS]
    counts = pd.DataFrame(rng.poisson(profiles * rng.uniform(10, 900, (60, 1))), columns=[*"abcd"])
    counts.assign(never=0).to_csv("counts.csv", index=False)
    found = fit("counts.csv", "--kind", "counts", "--k", 3)
    assert misplaced(THIRDS, found.labels) == 0
    kept = chi2_contingency(counts.groupby(THIRDS).sum())[0] / chi2_contingency(counts)[0]
    assert found.descriptions["share"].sum() == pytest.approx(kept)
    assert any("1 empty column: never" in step for step in found.steps)


def test_a_block_model_finds_which_way_things_flow(fit):
    write_flows()
    found = fit("flows.csv", "--kind", "flows", "--method", "block-model", "--k", 3)
    assert misplaced(THIRDS, found.labels) == 0
    a, b, c = found.labels.iloc[[0, 20, 40]]
    links = found.blocks.query("linked")
    assert set(zip(links["source"], links["target"], strict=True)) == {(a, b), (b, c), (c, a)}
    assert Path("out/figures/blocks.svg").exists()


def test_spatial_clusters_are_connected(fit):
    y, x = np.mgrid[:12, :30]
    level = (x // 10 == 1) * 3 + np.random.default_rng(0).normal(0, 0.5, x.shape)
    pd.DataFrame({"X": x.ravel(), "Y": y.ravel(), "pH": level.ravel()}).to_csv("a.csv", index=False)
    grid = fit("a.csv", "--kind", "spatial", "--k", 3).labels.to_numpy(int).reshape(x.shape)
    assert [regions(grid == group)[1] for group in (1, 2, 3)] == [1, 1, 1]
    assert adjusted_rand_score((x // 10).ravel(), grid.ravel()) > 0.95


def test_a_series_is_cut_where_it_changes(fit):
    level = np.repeat([0, 4, 1], [32, 39, 29]) + np.random.default_rng(0).normal(0, 0.2, 100)
    level[50] = np.nan
    days = pd.date_range("2020-01-01", periods=100).strftime("%Y-%m-%d")
    pd.DataFrame({"date": days, "level": level}).to_csv("level.csv", index=False)
    found = fit("level.csv", "--kind", "phases")
    assert list(found.sizes) == [32, 39, 29]
    assert found.descriptions["description"][2].startswith("from 2020-02-02 to 2020-03-11")


def test_a_sorted_stream_gives_a_model_for_later_rows(fit):
    X = np.repeat([[0, 0], [9, 0], [0, 900]], 2000, axis=0)
    X = pd.DataFrame(X + np.random.default_rng(0).normal(0, [1, 100], X.shape), columns=["a", "b"])
    X.to_csv("stream.csv", index=False)
    found = fit("stream.csv", "--kind", "stream", "--k", 3)
    assert misplaced(np.repeat([0, 1, 2], 2000), found.labels) <= 3
    assert list(found.predict(X.iloc[[0, 2000, 4000]])["group"]) == list(found.labels.iloc[::2000])


def test_lapin_lets_a_dense_cluster_be_a_long_one(fit):
    angles = np.linspace(0, 2 * np.pi, 30, endpoint=False)
    chain = np.exp(-squareform(pdist(angles[:, None], "sqeuclidean")) / 0.1)
    ids = [f"s{i}" for i in range(30)]
    pd.DataFrame(chain, ids, ids).to_csv("chain.csv")
    plain = fit("chain.csv", "--method", "single-cluster").sizes[1]
    assert (
        fit("chain.csv", "--method", "single-cluster", "--set", "transform=lapin").sizes[1] > plain
    )


@pytest.mark.slow
@pytest.mark.parametrize(("name", "k", "least"), [("coffee", 2, 0.7), ("trace", 4, 0.5)])
def test_published_series(fit, structures, name, k, least):
    found = fit(structures / f"{name}.csv", "--kind", "series", "--k", k, "--ignore", "label")
    assert adjusted_rand_score(found.annotations["label"], found.labels) >= least
    assert Path("out/figures/series.svg").exists()


@pytest.mark.slow
def test_published_titles(fit, structures):
    aside = ["--ignore", "label", "--ignore", "source_line"]
    found = fit(structures / "stackoverflow_titles.csv", "--kind", "text", "--k", 20, *aside)
    assert normalized_mutual_info_score(found.annotations["label"], found.labels.fillna(0)) >= 0.63
    assert {"magento", "haskell"} <= set(found.contributions.query("rank == 1")["feature"])


@pytest.mark.slow
def test_published_protein_families(fit, structures):
    found = fit(structures / "protein_families.fasta", "--k", 8)
    assert adjusted_rand_score(found.annotations["family"], found.labels) >= 0.9
    assert found.descriptions["description"].str.contains("HRDLK").sum() == 1  # the kinases' loop


@pytest.mark.slow
def test_published_additive_clusters(fit, structures):
    found = fit(structures / "consonants.csv", "--method", "adclus", "--k", 8)
    assert found.settings["explained"] == pytest.approx(0.91831, abs=1e-5)
    assert {"pa", "ta", "ka"} in [set(found.members(group)) for group in range(1, 9)]
    assert "8 overlapping clusters" in found.verdict
    words = [structures / "smoke.csv", "--kind", "counts", "--method", "box-biclusters"]
    boxes = fit(*words, command="bicluster")
    assert (set(boxes.members(1)), set(boxes.members(1, "feature"))) == ({"SE", "SC"}, {"none"})
    assert boxes.levels["intensity"][1] == pytest.approx(0.457075, abs=1e-6)


def test_markup_in_a_category_stays_text(fit):
    town = np.array(["<script>alert(1)</script>", "=1+1", "Oslo"])[THIRDS]
    pd.DataFrame({"town": town, "age": THIRDS + 20}).to_csv("a.csv", index=False)
    fit("a.csv", "--kind", "mixed", "--k", 3)
    page = Path("out/report.html").read_text()
    assert "<script>alert" not in page
    assert "&lt;script&gt;alert" in page


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--kind", "series", "--method", "nmf"], "nmf does not suit time series. Use kmedoids"),
        (["--kind", "spatial"], "--set coordinates="),
        (["--kind", "spatial", "--set", "coordinates=petal length,x"], "name two or three"),
        (
            [
                "--kind",
                "spatial",
                "--set",
                "coordinates=petal length,petal width",
                "--method",
                "som",
            ],
            "Use spatial-agents, ward",
        ),
        (["--kind", "flows"], "--kind counts"),
        (["--kind", "series", "--set", "standardise=no"], "true or false"),
        (["--kind", "spatial", "--set", "coordinates=petal length,petal length"], "two or three"),
        (["--kind", "mixed", "--set", "scale=iqr"], "range, quantile"),
        (["--kind", "mixed", "--set", "window=1"], "no setting 'window'"),
        (["--method", "kmeans", "--set", "measure=edit"], "no setting 'measure'"),
    ],
)
def test_what_does_not_suit_is_refused_with_advice(run, iris, words, message):
    result = run("cluster", iris, "--k", 3, *words, "-o", "out")
    assert result.exit_code == 2
    assert message in result.stderr
    assert [path.name for path in Path().iterdir()] == [iris]


def test_a_missing_extra_is_named(run, iris, monkeypatch):
    for module in [name for name in sys.modules if name.startswith("dtaidistance.")]:
        monkeypatch.delitem(sys.modules, module)
    monkeypatch.setitem(sys.modules, "dtaidistance", None)
    result = run("cluster", iris, "--kind", "series", "--k", 3, "-o", "out")
    assert result.exit_code == 2
    assert 'pip install ".[series]"' in result.stderr


def table_of(kind):
    rng = np.random.default_rng(0)
    if kind == "sequences":
        families = ["".join(rng.choice([*"ACGT"], 60)) for _ in range(3)]
        return pd.DataFrame({"sequence": np.array(families, object)[THIRDS]})
    values = np.repeat(np.eye(3)[THIRDS], 4, axis=1) * 5 + rng.uniform(1, 2, (60, 12))
    return pd.DataFrame(values).add_prefix("t")


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["mixed", "one-unit", "series", "sequences"])
def test_an_empty_sample_gets_no_group_and_disturbs_no_other(fit, kind):
    table = table_of(kind)
    table.iloc[7] = np.nan
    table.loc[9, table.columns[1:2]] = np.nan
    table.rename("s{}".format).to_csv("a.csv", index_label="sample")
    found = fit("a.csv", "--kind", kind, "--k", 3)
    assert list(found.labels.index[found.labels.isna()]) == ["s7"]
    assert misplaced(np.delete(THIRDS, 7), found.labels.dropna()) == 0
    assert found.descriptions["share"].sum() > 0.8
    if kind == "one-unit":
        assert found.predict(table.iloc[[59]])["group"].item() == found.labels["s59"]
    else:
        with pytest.raises(unshuffle.InputError, match=f"No model .* the kind '{kind}'"):
            found.predict(table)


def test_a_category_is_named_once_and_small_units_are_kept(fit):
    table = {"town": np.array([*"ABC"])[THIRDS], "charge": (THIRDS + 1) * 1e-19}
    pd.DataFrame(table).to_csv("a.csv", index=False)
    found = fit("a.csv", "--kind", "mixed", "--k", 3)
    said = found.descriptions["description"][found.labels.iloc[0]]
    assert said == "town=A in 100% (33% overall); charge 50% below the mean"


def test_flows_are_matched_by_name_though_one_is_misspelt(fit):
    write_flows()
    expected = fit("flows.csv", "--kind", "flows", "--k", 3).descriptions
    flows = pd.read_csv("flows.csv", index_col=0).iloc[:, ::-1]
    flows.rename(columns={"town3": "third"}).to_csv("flows.csv")
    assert fit("flows.csv", "--kind", "flows", "--k", 3).descriptions.equals(expected)


def test_a_default_can_be_spelt_out(fit, iris):
    found = fit(iris, "--kind", "series", "--k", 3, "--set", "transform=none")
    assert found.settings["parameters"]["transform"] == "none"


@pytest.mark.parametrize(
    ("columns", "words"), [(["x", "y"], []), (["a", "b", "answer"], ["--ignore", "answer"])]
)
def test_the_names_of_columns_can_say_that_samples_are_rows(fit, columns, words):
    table = pd.DataFrame(IRIS.data[:, : len(columns)], columns=columns).rename("s{}".format)
    table.to_csv("a.csv", index_label="id")
    assert len(fit("a.csv", "--k", 2, *words).labels) == 150


def test_few_samples_are_grouped_or_refused_with_advice(run, fit):
    table_of("one-unit").iloc[[0, 1, 20, 21]].to_csv("a.csv", index=False)
    assert list(fit("a.csv", "--kind", "one-unit").sizes) == [2, 2]
    assert list(fit("a.csv", "--k", 2).sizes) == [2, 2]
    assert list(fit("a.csv", "--method", "ward", "--k", 2).sizes) == [2, 2]
    assert "--kind points" in run("cluster", "a.csv", "--prepare", "--k", 2).stderr


@pytest.mark.parametrize(("method", "cell"), [("nmf", 0), ("ls-nmf", np.nan)])
def test_an_empty_sample_is_in_no_metagene(fit, method, cell):
    table = table_of("table").rename("s{}".format)
    table.iloc[7] = cell
    table.to_csv("a.csv", index_label="sample")
    labels = fit("a.csv", "--method", method, "--k", 3).labels
    assert list(labels.index[labels.isna()]) == ["s7"]


def test_the_consensus_is_drawn_on_prepared_values(fit, cohort):
    cohort.T.to_csv("a.csv")
    drawn = [fit("a.csv", "--method", m, "--k", 2).coordinates for m in ("consensus", "kmeans")]
    np.testing.assert_allclose(*drawn)
