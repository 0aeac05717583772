"""Choosing samples and features."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import TRUTH, agree
from scipy import sparse
from scipy.spatial.distance import cdist

import unshuffle
from unshuffle import InputError
from unshuffle.jobs.choice import choice_of, chosen
from unshuffle.jobs.inputs import loaded, request_for

PANEL = [f"g{j}" for j in range(30)]  # all of them higher in the second group


@pytest.fixture
def sheet(cohort):
    columns = {"stage": np.arange(30) % 3 + 1, "Site Name": ["Oslo", "Bergen", None] * 10}
    return pd.DataFrame(columns, cohort.index).assign(kind=["t(9;22)", "a=b"] * 15)


def part(data, annotations=None, where=None, features=None, drop_features=None):
    dataset = loaded(data, request_for(), annotations)
    return chosen(dataset, choice_of(where, features, drop_features, None))


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("stage=2", range(1, 30, 3)),
        (" stage = 2.0 ", range(1, 30, 3)),
        ("site_name=OSLO", range(0, 30, 3)),
        ("Site Name!=Oslo", range(1, 30, 3)),
        (["stage=1", "kind=t(9;22)"], range(0, 30, 6)),
        (["stage=1", "stage=3"], [row for row in range(30) if row % 3 != 1]),
        ({"stage": [1], "kind": "a=b"}, range(3, 30, 6)),
        ("kind=a=b", range(1, 30, 2)),
    ],
)
def test_conditions_choose_the_samples(cohort, sheet, where, rows):
    pd.testing.assert_frame_equal(part(cohort, sheet, where).frame(), cohort.iloc[list(rows)])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"where": "stage=4"}, "no sample has that value.*'1', '2' and '3'"),
        ({"where": "stag=1"}, "Did you mean 'stage'"),
        ({"where": "stage"}, "give COLUMN=VALUE"),
        ({"where": "stage>=2"}, "give COLUMN=VALUE"),
        ({"where": ["stage=1", "site name=Bergen"]}, "leaves 0 samples of 30"),
        ({"features": ["TP53"]}, "names none of the features.*TP53.*g0"),
        ({"features": []}, "lists no ids"),
        ({"features": ["g1"], "drop_features": ["g1"]}, "leaves none of the 200 features"),
        ({"features": "absent.txt"}, "absent.txt"),
    ],
)
@pytest.mark.parametrize("command", [unshuffle.discover, unshuffle.cluster, unshuffle.compare])
def test_a_choice_that_leaves_nothing_is_refused(cohort, sheet, command, options, cause):
    with pytest.raises(InputError, match=cause):
        command(cohort, annotations=sheet, **options)


@pytest.mark.parametrize(
    "text",
    [
        "g3\ng1\ng7\n",
        "\ufeffgene\r\nG3\r\n\r\ng1\r\ng7\r\nnone",
        "g3, g1, g7",
        "rank;id;note\n1;g3;x\n2;g1;y\n3;g7;z\n",
    ],
)
def test_a_list_of_features_is_read_as_people_write_it(cohort, tmp_path, text):
    (tmp_path / "ids.txt").write_text(text, "utf-8")
    assert list(part(cohort, features=tmp_path / "ids.txt").features) == ["g1", "g3", "g7"]
    assert len(part(cohort, drop_features=tmp_path / "ids.txt").features) == 197


def test_samples_that_cannot_meet_a_condition_are_named(cohort, sheet):
    notes = part(cohort, sheet.drop(["s3", "s4"]), "stage=1").notes
    assert notes[-1].endswith("with stage=1. There is no value for 2 samples: s3 and s4.")


def test_a_table_of_distances_loses_columns_with_its_rows(cohort, sheet):
    distances = pd.DataFrame(cdist(cohort, cohort), cohort.index, cohort.index)
    np.testing.assert_allclose(part(distances, sheet, "stage=1").values, distances.iloc[::3, ::3])


def test_where_gives_the_answer_of_the_smaller_matrix(cohort, sheet):
    some = (sheet["stage"] != 3).to_numpy()
    options = {"annotations": sheet, "where": "stage!=3"}
    found = unshuffle.discover(cohort, runs=10, **options)
    pd.testing.assert_frame_equal(found.markers, unshuffle.discover(cohort[some], runs=10).markers)
    compared = unshuffle.compare(cohort, 2, truth=TRUTH, methods="ward", **options)
    assert compared.methods["ari"].tolist() == [1]


@pytest.mark.slow
@pytest.mark.parametrize("form", ["counts", "log cpm"])
def test_a_panel_is_normalised_by_all_features_and_so_are_new_samples(counts, tmp_path, form):
    if form == "log cpm":
        counts = np.log2(1 + 1e6 * counts.div(counts.sum(axis=1), axis=0))
    found = unshuffle.discover(counts, features=PANEL, runs=10)
    assert found.labels.tolist() == TRUTH
    assert found.preparation.scale == "counts"
    assert not found.failures
    whole = unshuffle.discover(counts, runs=10)
    pd.testing.assert_frame_equal(found.centres, whole.centres.loc[PANEL])
    assert {*found.markers["feature"], *found.metagenes.index} <= set(PANEL)
    assert unshuffle.save(found, tmp_path / "out") == []
    placed = unshuffle.load(tmp_path / "out").predict(counts.iloc[:, ::-1], details=True)
    assert placed["nearest"].tolist() == TRUTH
    assert placed["group"].count() >= 28
    assert found.validate(counts).labels.tolist() == TRUTH


@pytest.mark.parametrize("method", [None, "ward", "spectral"])
def test_one_fit_normalises_likewise(counts, method):
    found = unshuffle.cluster(counts, 2, method=method, features=PANEL)
    assert not found.failures
    assert found.labels.tolist() == TRUTH
    assert agree(found.predict(counts, details=True)["nearest"], found.labels)
    assert len(found.centres) == 30


def test_dropped_features_have_no_say_even_after_a_batch_is_removed(cohort, sheet):
    found = unshuffle.discover(
        cohort, drop_features=PANEL, annotations=sheet, adjust="kind", runs=9
    )
    assert (found.k, found.failures) == (1, [])
    assert found.predict(cohort)["group"].count() > 25


def test_an_array_is_chosen_from_by_position(cohort):
    found = unshuffle.discover(cohort.to_numpy(), features=range(20, 40), runs=10)
    assert found.predict(cohort.to_numpy(), details=True)["nearest"].tolist() == TRUTH


@pytest.mark.slow
def test_a_large_matrix_is_normalised_by_all_features_too(rng):
    groups = np.arange(5200) % 4 == 0
    means = np.outer(rng.lognormal(0, 0.2, 5200), np.where(np.arange(200) < 12, 2, 0.4))
    means[groups, :12] *= 5
    counts = sparse.csr_array(rng.poisson(means))
    found = unshuffle.discover(counts, 2, features=range(12), runs=5)
    assert not found.failures
    assert (found.labels == groups + 1).mean() > 0.97
    assert len(found.centres) == 12
    assert (found.predict(counts[:400], details=True)["nearest"] == groups[:400] + 1).mean() > 0.97


@pytest.mark.slow
def test_a_result_s_own_tables_choose_samples_and_features(run, cohort):
    cohort.iloc[:9, 100:130] += 2
    cohort.T.to_csv("cohort.csv")
    run("discover", "cohort.csv", "--k", 2, "--runs", 10, "-o", "first")
    words = "--annotations first/samples.csv --where group=1 --drop-features first/markers.csv"
    assert run("cluster", "cohort.csv", *words.split(), "-k", 2, "-o", "inside").exit_code == 0
    inside = unshuffle.load("inside")
    first = unshuffle.load("first")
    assert list(inside.labels.index) == list(first.labels.index[first.labels == 1])
    assert not inside.centres.index.isin(first.markers["feature"]).any()
    assert inside.associations.empty
    assert "with group=1" in Path("inside/report.html").read_text()


@pytest.mark.slow
def test_control_probes_do_not_make_groups():
    rng = np.random.default_rng(0)
    genes = pd.DataFrame(rng.poisson(rng.lognormal(5, 1, 80), (30, 80))).add_prefix("g")
    names = [f"POS_{letter}({2**n})" for n, letter in enumerate("ABCDEF")] + ["NEG_A(0)"]
    by_cartridge = np.repeat([[200] * 7, [800] * 7], 15, axis=0)
    data = genes.join(pd.DataFrame(rng.poisson(by_cartridge), columns=names))
    found = unshuffle.discover(data, runs=10)
    assert found.k == 1
    assert found.centres.index.tolist() == genes.columns.tolist()


def test_features_that_are_numbered_by_ion_mode_are_no_control_probes(cohort):
    names = {f"g{j}": f"{('POS', 'NEG')[j % 2]}_{j}" for j in range(1, 20)}
    dataset = loaded(cohort.rename(columns=names), request_for())
    assert chosen(dataset, choice_of(None, None, None, None)) is dataset
