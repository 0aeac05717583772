"""`unshuffle.compare`, and the consensus as an estimator."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import make_blobs, make_circles
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import unshuffle
from unshuffle.centroid import KMedoids
from unshuffle.discovery.comparison import trial

pytestmark = pytest.mark.slow

RINGS, RING = make_circles(200, noise=0.04, factor=0.4, random_state=0)
FEW = ["kmeans", "spectral", "kmedoids"]


@pytest.fixture(scope="module")
def of_rings():
    return unshuffle.compare(RINGS, 2, truth=RING, budget=np.inf)


def test_rings_go_to_a_method_that_follows_them(of_rings):
    assert of_rings.recommended == "spectral"
    assert adjusted_rand_score(RING, of_rings.labels) == 1
    assert of_rings.methods.loc["kmeans", "ari"] < 0.1
    assert "spectral" in of_rings.reason
    assert not of_rings.failures


def test_crossing_gaussians_go_to_the_mixture():
    rng, side = np.random.default_rng(0), np.repeat([0, 1], 300)
    X = rng.normal(size=(600, 2)) * np.array([[3, 0.3], [0.3, 3]])[side] + np.outer(side, [4, 0])
    found = unshuffle.compare(X, 2, truth=side, methods=["kmeans", "spectral", "mixture"])
    assert found.recommended == found.methods["ari"].idxmax() == "mixture"


def test_a_stable_split_of_outliers_is_not_recommended():
    X = np.vstack([make_blobs(200, centers=[[0, 0], [4, 0]], random_state=0)[0], [[2, 12]] * 2])
    X += np.random.default_rng(0).normal(0, 0.01, X.shape)
    found = unshuffle.compare(X, 2, methods=["average-linkage", "ward"])
    assert (found.recommended, found.samples["average-linkage"].value_counts().min()) == ("ward", 2)


def test_the_measures_are_those_of_scikit_learn(of_rings):
    groups, table = of_rings.samples, of_rings.methods
    for name in FEW:
        assert table.loc[name, "ari"] == pytest.approx(adjusted_rand_score(RING, groups[name]))
        expected = silhouette_score(RINGS, groups[name])
        assert table.loc[name, "silhouette"] == pytest.approx(expected, abs=0.01)
    expected = adjusted_rand_score(groups["ward"], groups["kmeans"])
    assert of_rings.agreement.loc["ward", "kmeans"] == pytest.approx(expected)
    assert (groups["group"] == groups["spectral"]).all()


def test_neither_the_truth_nor_the_threads_sway_it(of_rings):
    misleading = (RINGS[:, 0] > 0).astype(int)
    other = unshuffle.compare(RINGS, 2, truth=misleading, budget=np.inf, n_jobs=1)
    assert list(other.methods.index) == list(of_rings.methods.index)
    np.testing.assert_allclose(other.methods["stability"], of_rings.methods["stability"])
    assert other.samples.equals(of_rings.samples)


def test_a_method_that_fails_is_listed_and_stops_no_other(monkeypatch):
    monkeypatch.setattr(KMedoids, "fit", lambda *_: 1 / 0)
    table = unshuffle.compare(RINGS, 2, methods=["kmedoids", "nmf", "spectral"]).methods
    assert table.index[0] == "spectral"
    assert "ZeroDivisionError" in table.loc["kmedoids", "problem"]
    assert "negative" in table.loc["nmf", "problem"]
    with pytest.raises(unshuffle.InputError, match="No method could be used"):
        unshuffle.compare(RINGS, 2, methods=["nmf"])


def test_one_method_runs_however_short_the_time():
    table = unshuffle.compare(RINGS, 2, budget=1e-9).methods
    assert list(table.index[table["problem"] == ""]) == ["spectral"]
    assert set(table["problem"][1:]) == {"The time was used up."}


def test_a_fit_that_would_overrun_is_not_begun(monkeypatch):
    clock, sizes, fit = [0.0], [], KMedoids.fit

    def slow(self, X):
        clock[0] += (len(X) / 100) ** 2
        sizes.append(len(X))
        return fit(self, X)

    monkeypatch.setattr(KMedoids, "fit", slow)
    monkeypatch.setattr(trial, "perf_counter", lambda: clock[0])
    monkeypatch.setattr("unshuffle.discovery.comparison.workflow.perf_counter", lambda: clock[0])
    X = make_blobs(3000, random_state=0)[0]
    table = unshuffle.compare(X, 3, methods=["kmeans", "kmedoids", "ward"], budget=60).methods
    assert "more than was left" in table.loc["kmedoids", "problem"]
    assert table.loc["ward", "problem"] == ""
    assert clock[0] < 60
    assert max(sizes) < 1000


def test_it_takes_strings_categories_and_graphs():
    half = np.repeat([0, 1], 15)
    texts = [f"{['red apple pie', 'fast diesel engine'][side]} {i}" for i, side in enumerate(half)]
    table = pd.DataFrame({"town": np.array(["a", "b"])[half], "age": np.arange(30.0)})
    graph = sparse.block_diag([np.ones((15, 15))] * 2).tolil()
    graph[0, 29] = 1
    for data, kind in [(texts, "text"), (table, None), (graph.tocsr(), "edges")]:
        found = unshuffle.compare(data, 2, kind=kind)
        assert adjusted_rand_score(half, found.labels) == 1
        assert not found.failures


def test_the_command_with_a_truth_file(run, cohort):
    cohort.T.to_csv("cohort.csv")
    classes = pd.Series(["ALL"] * 18 + ["AML"] * 11 + [None], cohort.index, name="class")
    classes.iloc[::-1].rename_axis("sample").to_csv("truth.csv")
    result = run("compare", "cohort.csv", "--truth", "truth.csv", "-o", "out")
    assert result.exit_code == 0, result.output
    summary, table = (
        json.loads(Path("out/summary.json").read_text()),
        pd.read_csv("out/methods.csv"),
    )
    assert (summary["k"], summary["failures"]) == (2, [])
    assert (table["method"][0], table["ari"][0]) == (summary["recommended"], 1)
    found = unshuffle.load("out")
    assert found.reason in result.stdout
    assert list(found.methods.index) == list(table["method"])
    assert list(found.predict(cohort)["group"]) == list(found.labels)
    assert (
        run("cluster", "cohort.csv", "--method", found.recommended, "-k", 2, "-o", "b").exit_code
        == 0
    )
    assert unshuffle.load("b").labels.equals(found.labels)


def test_a_column_of_truth_is_no_feature(run):
    pd.DataFrame(RINGS, columns=["x", "y"]).assign(answer=100 * RING).to_csv("a.csv", index=False)
    assert (
        run("compare", "a.csv", "-k", 2, "--truth", "answer", "--method", "kmeans").exit_code == 0
    )
    assert unshuffle.load("unshuffle-result").methods.loc["kmeans", "ari"] < 0.1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--truth", "nowhere.csv"], "no such file, and no such column"),
        (["--budget", "0"], "number of seconds"),
        (["--k", "1"], "from 2 up"),
        (["--k", "31"], "more groups than"),
        (["--method", "kmean"], "Did you mean 'kmeans'"),
        (["--method", "resolve"], "Use unshuffle cluster"),
        (["--set", "n_init=3"], "no setting of"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(run, cohort, words, message):
    cohort.T.to_csv("cohort.csv")
    result = run("compare", "cohort.csv", *words, "-o", "out")
    assert result.exit_code == 2
    assert message in result.stderr
    assert [path.name for path in Path().iterdir()] == ["cohort.csv"]


def test_consensus_gives_the_groups_of_discover(golub):
    model = unshuffle.method("consensus", n_clusters=3).fit(golub[0])
    assert list(model.labels_ + 1) == list(unshuffle.discover(golub[0], k=3).labels)


@parametrize_with_checks([unshuffle.method("consensus", runs=5)])
def test_consensus_is_an_estimator(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "ids", [range(1, 201), [f"s{i}" for i in range(200)], pd.date_range("2020", periods=200)]
)
def test_a_truth_with_only_row_numbers_is_taken_in_order(ids):
    data = pd.DataFrame(RINGS, ids)
    found = unshuffle.compare(data, 2, truth=pd.Series(RING), methods="spectral")
    assert found.methods.loc["spectral", "ari"] == 1


def test_a_truth_follows_shuffled_rows_and_may_be_partial():
    data = pd.DataFrame(RINGS).sample(frac=1, random_state=0)
    for truth in (pd.Series(RING), pd.Series(RING)[:150]):
        found = unshuffle.compare(data, 2, truth=truth, methods="spectral")
        assert found.methods.loc["spectral", "ari"] == 1
    assert "no class for 50 samples" in found.steps[-1]


def test_awkward_containers_give_results_that_can_be_saved(tmp_path):
    half, days = np.repeat([0, 1], 6), pd.date_range("2020", periods=12)
    towns = pd.Series(np.array(["a", "b"])[half], days, name="town")
    uneven = [np.sin(np.linspace(0, 6 + 6 * side, 20 + i)) for i, side in enumerate(half)]
    signs = pd.DataFrame({"text": np.array(["+++ +++", "??? ???"])[half]})
    for data, kind in [
        (pd.concat([towns, towns], axis=1), None),
        (uneven, "series"),
        (signs, "text"),
    ]:
        found = unshuffle.compare(data, 2, kind=kind, methods="kmedoids")
        assert (adjusted_rand_score(half, found.labels), found.failures) == (1, [])
    found = unshuffle.compare(towns.to_frame(), 2, truth=towns, methods="kmedoids")
    unshuffle.save(found, tmp_path / "out")
    assert unshuffle.load(tmp_path / "out").labels.equals(found.labels)


def test_a_method_past_its_limit_is_not_tried_on_parts(monkeypatch):
    monkeypatch.setattr(KMedoids, "fit", lambda *_: 1 / 0)
    X = make_blobs(20_001, random_state=0)[0]
    table = unshuffle.compare(X, 3, methods=["kmeans", "kmedoids"]).methods
    assert "limited to 20,000 samples" in table.loc["kmedoids", "problem"]
