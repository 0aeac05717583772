"""`decompose`, from the data to the folder and to new samples."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from mixtures import cells, matched
from scipy import sparse, stats
from typer.testing import CliRunner

import unshuffle
from unshuffle import InputError
from unshuffle._runtime.context import Context, Progress
from unshuffle.analyses.survival import log_rank
from unshuffle.analyses.usage_associations import _of_survival
from unshuffle.cli import app
from unshuffle.jobs.job import Job

needs_data = pytest.mark.skipif("UNSHUFFLE_DATA" not in os.environ, reason="no real data")


@pytest.fixture(scope="module")
def planted():
    counts, shares = cells(np.random.default_rng(1), 3, 1, n=300, genes=400, depth=2000)
    table = pd.DataFrame(counts.toarray()).rename(index="c{}".format, columns="g{}".format)
    return table, shares


@pytest.fixture(scope="module")
def sheet(planted):
    table, shares = planted
    types = np.array(list("ABC"))[shares[:, :3].argmax(axis=1)]
    return pd.DataFrame({"type": types, "dose": shares[:, 3] + np.arange(300) / 1e4}, table.index)


@pytest.fixture(scope="module")
def found(planted, sheet):
    table, shares = planted
    active = table.div(table.sum(axis=1), axis=0).corrwith(pd.Series(shares[:, 3], table.index))
    sets = {"active": active.nlargest(30).index, "other": active.nsmallest(30).index}
    return unshuffle.decompose(table, runs=10, annotations=sheet, gene_sets=sets)


def test_the_rank_the_usages_and_the_kinds_are_the_planted_ones(planted, found):
    columns, correlations = matched(planted[1], found.usage)
    assert found.k == 4
    assert correlations.min() > 0.95
    np.testing.assert_allclose(found.usage.sum(axis=1), 1)
    assert np.abs(found.usage.to_numpy()[:, columns] - planted[1]).mean() < 0.04
    assert found.overview["kind"].iloc[columns].tolist() == ["identity"] * 3 + ["activity"]
    assert "3 identities and 1 activity. All are stable." in found.verdict
    best = found.enrichment.sort_values("p_value").query("gene_set == 'active'").iloc[0]
    assert best["programme"] == columns[3] + 1


def test_the_associations_are_scipys(found, sheet):
    tests = found.associations.set_index(["programme", "annotation"])
    shares = found.usage["programme_4"]
    kruskal = stats.kruskal(*(part for _, part in shares.groupby(sheet["type"])))
    assert tests["p_value"][4, "type"] == pytest.approx(kruskal.pvalue)
    assert tests["p_value"][4, "dose"] == pytest.approx(
        stats.spearmanr(shares, sheet["dose"])[1], rel=1e-6, abs=0
    )


def test_the_survival_test_of_two_levels_is_the_log_rank_test():
    rng = np.random.default_rng(0)
    levels = rng.integers(2, size=60)
    time, happened = rng.exponential(1 / (1 + levels)), rng.random(60) < 0.7
    outcome, high = _of_survival(levels.astype(float), time, happened)
    assert outcome.p_value == pytest.approx(log_rank(time, happened, levels)[1])
    assert high == "early events"


def test_a_new_sample_is_read_alone_and_by_id(planted, found):
    table = planted[0]
    pd.testing.assert_frame_equal(found.predict(table), found.usage)
    one = found.predict(3 * table.iloc[7, ::-1])
    np.testing.assert_allclose(one.iloc[0], found.usage.iloc[7], atol=1e-9)
    lacking = found.predict(table.iloc[:, 80:])
    assert np.abs(lacking - found.usage).mean().max() < 0.02
    with_gaps = table.astype(float).mask(np.tile(np.arange(400) < 80, (300, 1)))
    np.testing.assert_allclose(found.predict(with_gaps), lacking, atol=1e-7)
    with pytest.raises(InputError, match="overlap is too small"):
        found.predict(table.iloc[:, :80])


def test_the_folder_gives_the_result_back(planted, found, tmp_path):
    assert unshuffle.save(found, tmp_path / "out") == []
    loaded = unshuffle.load(tmp_path / "out")
    assert loaded.verdict == found.verdict
    for name, table in found.tables.items():
        pd.testing.assert_frame_equal(
            loaded.tables[name], table, check_index_type=False, check_column_type=False
        )
    pd.testing.assert_frame_equal(loaded.predict(planted[0]), found.usage)
    assert "What do the programmes mean?" in (tmp_path / "out/report.html").read_text("utf-8")
    assert found.verdict in found._repr_html_()


def test_logs_of_normalised_counts_are_turned_back(planted, found):
    logs = np.log1p(planted[0].astype(float).div(planted[0].sum(axis=1), axis=0) * 1e4)
    again = unshuffle.decompose(logs, 4, runs=5)
    assert matched(found.usage.to_numpy(), again.usage)[1].min() > 0.99
    pd.testing.assert_frame_equal(again.predict(logs), again.usage)


@pytest.mark.slow
def test_sparse_cells_give_the_same_on_any_threads_and_are_never_dense(monkeypatch):
    counts, shares = cells(np.random.default_rng(0), 3, 1, n=2100, genes=400, depth=300)
    to_array = sparse.csr_array.toarray

    def only_a_few(matrix, *arguments, **options):
        assert matrix.shape[0] < 200
        return to_array(matrix, *arguments, **options)

    monkeypatch.setattr(sparse.csr_array, "toarray", only_a_few)
    one, three = (unshuffle.decompose(counts, runs=6, n_jobs=n_jobs) for n_jobs in (1, 3))
    pd.testing.assert_frame_equal(one.usage, three.usage, check_exact=True)
    assert matched(shares, one.usage)[1].min() > 0.9


def test_an_interrupted_run_resumes_its_trials_and_its_starts(planted, found, tmp_path):
    def stop_at_the_end(event):
        if isinstance(event, Progress) and event.step == "Writing the report":
            raise KeyboardInterrupt

    job = Job("decompose", {"data": planted[0], "runs": 10}, tmp_path / "out")
    pieces = []
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            job.run(Context((stop_at_the_end,)))
        pieces.append({file: file.stat().st_mtime_ns for file in tmp_path.rglob("*-piece")})
    assert (len(pieces[0]), pieces[1]) == (30, pieces[0])
    pd.testing.assert_frame_equal(job.run(Context()).usage, found.usage, check_exact=True)


def test_noise_has_no_programmes_and_a_given_rank_gets_a_caution(tmp_path):
    counts = cells(np.random.default_rng(0), 1, 0, n=100, genes=300, dispersion=0.5)[0]
    found = unshuffle.decompose(counts)
    assert (found.k, found.usage.shape) == (0, (100, 0))
    assert unshuffle.save(found, tmp_path / "out") == []
    with pytest.raises(InputError, match="no programmes"):
        unshuffle.load(tmp_path / "out").predict(counts)
    assert "may all be noise" in unshuffle.decompose(counts, 2, runs=5).verdict


@pytest.mark.slow
def test_cluster_takes_the_same_rank(planted):
    found = unshuffle.cluster(planted[0], method="nmf", n_init=1)
    assert found.settings["parameters"]["n_clusters"] == 4


@pytest.mark.slow
@pytest.mark.parametrize("method", ["nmf", "nsnmf", "hnmf", "convex-nmf", "ls-nmf", "bayesian-nmf"])
def test_other_methods_find_the_usages_too(method, tmp_path):
    rng = np.random.default_rng(0)
    shares = rng.dirichlet(np.full(3, 0.2), 40)
    X = rng.poisson(shares @ rng.dirichlet(np.full(60, 0.5), 3) * 3000) / 50
    found = unshuffle.decompose(X, 3, method=method, runs=2)
    assert matched(shares, found.usage)[1].min() > 0.9
    assert np.abs(found.predict(X) - found.usage).mean().max() < 0.03
    assert unshuffle.save(found, tmp_path / "out") == []
    assert ("pattern_markers" in found.tables) == (method == "bayesian-nmf")


@pytest.mark.parametrize("as_ratios", [True, False])
def test_a_network_gives_the_activities_of_its_regulators(as_ratios, tmp_path):
    rng = np.random.default_rng(0)
    genes = [f"g{number}" for number in range(90)]
    network = pd.DataFrame(np.kron(np.eye(3), np.ones((15, 1))), genes[:45], ["X", "Y", "Z"])
    activities = rng.normal(size=(20, 3))
    logs = activities @ (network.reindex(genes, fill_value=0) * rng.uniform(0.5, 1, (90, 3))).T
    logs += rng.normal(0, 0.02, logs.shape)
    data = logs if as_ratios else logs + rng.uniform(8, 12, 90)
    found = unshuffle.decompose(data, network=network[::-1], n_shuffles=2)
    assert list(found.usage) == ["X", "Y", "Z"]
    assert matched(activities, found.usage)[1].min() > 0.99
    assert unshuffle.save(found, tmp_path / "out") == []
    placed = unshuffle.load(tmp_path / "out").predict(data.iloc[:2, ::-1])
    np.testing.assert_allclose(placed, found.usage[:2], atol=1e-4)
    for details in (True, False):  # the second replaces the first
        unshuffle.predict(found, data, out=tmp_path / "new.csv", details=details)
    assert list(pd.read_csv(tmp_path / "new.csv")) == ["sample", "X", "Y", "Z"]
    with pytest.raises(InputError, match="shares no genes"):
        unshuffle.decompose(data.add_prefix("other_"), network=network)


def test_regulators_may_be_named_like_the_other_columns(rng, tmp_path):
    network = pd.DataFrame(np.kron(np.eye(2), np.ones((15, 1))), columns=["sample", "leading"])
    network = network.add_prefix("g", axis=0)
    data = rng.normal(size=(20, 2)) @ network.T + rng.normal(0, 0.02, (20, 30))
    found = unshuffle.decompose(data, network=network, n_shuffles=2)
    for details in (False, True):  # the second replaces the first
        unshuffle.predict(found, data, out=tmp_path / "new.csv", details=details)
    written = pd.read_csv(tmp_path / "new.csv")
    np.testing.assert_allclose(written.iloc[:, 1:3], found.usage, atol=1e-3)
    assert written.iloc[:, 3].tolist() == found.usage.abs().idxmax(axis=1).tolist()


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda X: X - 1, {}, "cannot take negative values.*sample 'c0'"),
        (lambda X: X.mask(X == 1), {}, "cannot take missing values"),
        (lambda X: X[:12], {"k": 13}, "12 samples and 400 features, too few for 13"),
        (lambda X: X.iloc[:, :3], {"k": range(2, 5)}, "3 features, too few for 4"),
        (lambda X: X[:8], {}, "takes 10 samples"),
        (lambda X: X * 0, {}, "do not differ"),
        (lambda X: X, {"method": "ward"}, "gives no programmes"),
        (lambda X: X, {"method": "nca"}, "needs network"),
        (lambda X: X, {"k": 0}, "k = 0 cannot be used"),
    ],
)
def test_bad_input_is_refused(planted, change, options, message):
    with pytest.raises(InputError, match=message):
        unshuffle.decompose(change(planted[0]), **options)


@pytest.mark.slow
def test_the_command_and_predict(planted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    planted[0].T.rename_axis("gene").to_csv("counts.csv")
    run = CliRunner().invoke
    done = run(app, ["decompose", "counts.csv", "--k", "3-5", "--runs", "6", "-o", "out"])
    assert "mixtures of 4 programmes" in done.stdout
    assert pd.read_csv("out/ranks.csv")["k"].tolist() == [3, 4, 5]
    for _ in range(2):
        assert run(app, ["predict", "out", "counts.csv", "-o", "new.csv"]).exit_code == 0
    assert Path("new.csv").read_text() == Path("out/usage.csv").read_text()
    assert run(app, ["report", "out", "-o", "again"]).exit_code == 0


@needs_data
@pytest.mark.slow
def test_a_users_simulation_has_six():
    folder = Path(os.environ["UNSHUFFLE_DATA"], "reported")
    found = unshuffle.decompose(folder / "programmes.csv.gz", runs=10)
    assert found.k == 6
    assert matched(np.load(folder / "programmes_usage.npy"), found.usage)[1].min() > 0.95


def test_usages_that_the_user_added_to_are_not_replaced(planted, found, tmp_path):
    found.usage.assign(note="mine").to_csv(tmp_path / "mine.csv")
    with pytest.raises(InputError, match="not an earlier prediction"):
        unshuffle.predict(found, planted[0], out=tmp_path / "mine.csv")


@pytest.mark.parametrize("choice", ["tracks", "colour_by"])
def test_a_choice_that_no_figure_would_follow_is_refused(found, choice):
    with pytest.raises(InputError, match="is for the result of discover"):
        found.with_figures(**{choice: "type"})
