"""Hazard ratios, pairwise tests and confidence bands. The figures are those of R's survival 3.5."""

import numpy as np
import pandas as pd
import pytest
from helpers import rngs
from hypothesis import given, settings

import unshuffle
from unshuffle import InputError
from unshuffle.analyses.associations import associate
from unshuffle.analyses.hazards import hazard_tables
from unshuffle.analyses.survival import survival_tables
from unshuffle.data.annotations.checked import checked_annotations

ESTIMATES = ["hazard_ratio", "lower", "upper", "p_value"]
PAIRS = ["chi_square", "p_value", "q_value"]


def analysed(sheet, groups, *covariates, **options):
    known = checked_annotations([sheet], sheet.index, covariates=covariates, **options)
    labels = pd.Series(np.asarray(groups), sheet.index)
    tests = associate(pd.DataFrame(), [], known.endpoints, labels, 0)
    return survival_tables(labels, known) | hazard_tables(labels, known) | {"tests": tests}


def assert_close(ours, theirs):
    np.testing.assert_allclose(np.asarray(ours, float), theirs, rtol=2e-6)


@pytest.fixture
def sheet():
    """Sixty patients in the three groups `GROUPS`, with many tied times and two without an age."""
    i = np.arange(60)
    columns = {
        "time": (i * 7) % 11 + 2 * (i % 3) + 1,
        "event": 1 * (i % 4 > 0),
        "age": np.where(np.isin(i, [1, 5]), np.nan, 30 + (i * 13) % 37),
        "stage": np.array(["I", "II", "iii"])[i // 4 % 3],
    }
    return pd.DataFrame(columns, [f"s{number}" for number in i])


GROUPS = np.arange(60) % 3 + 1


def test_the_model_is_rs_with_ties_categories_and_missing_values(sheet):
    # coxph(Surv(time, event) ~ factor(group) + age + stage), and drop1(model, test = "Chisq")
    hazards = analysed(sheet, GROUPS, "age", "Stage")["hazards"]
    assert list(hazards["term"]) == ["group 2", "group 3", "age", "stage: II", "stage: iii"]
    assert list(hazards["reference"]) == ["group 1", "group 1", "", "I", "I"]
    assert (set(hazards["n"]), set(hazards["events"])) == ({58}, {43})
    of_r = [
        [0.6185712, 0.2810513, 1.3614253, 0.2327071],
        [0.2312939, 0.09356371, 0.5717693, 0.001521381],
        [0.9905328, 0.9633515, 1.0184810, 0.5028298],
        [1.4737317, 0.6741935, 3.2214570, 0.3310946],
        [1.4430886, 0.6599061, 3.1557592, 0.3582151],
    ]
    assert_close(hazards[ESTIMATES], of_r)
    assert_close(hazards["overall_p_value"][1:4], [0.00336038, 0.5030651, 0.5419902])


def test_pairs_and_bands_are_rs(sheet):
    tables = analysed(sheet, GROUPS)
    # survdiff on each pair, and p.adjust(method = "BH")
    of_r = [
        [1.1732909, 0.2787261, 0.2787261],
        [8.5739291, 0.003410105, 0.01023031],
        [4.6694706, 0.03070339, 0.04605509],
    ]
    assert_close(tables["survival_pairs"][PAIRS], of_r)
    # survfit(Surv(time, event) ~ 1) on group 1
    curve = tables["survival"].query("group == 1").set_index("time")
    of_r = [
        [0.95, 0.859128, 1],
        [0.5654762, 0.3778495, 0.8462718],
        [0.07421875, 0.01150601, 0.478743],
    ]
    assert_close(curve.loc[[1, 6, 11], ["survival", "lower", "upper"]], of_r)


def test_a_group_without_events_gets_no_ratio_and_spoils_no_other(sheet):
    sheet.loc[GROUPS == 1, "event"] = 0
    hazards = analysed(sheet, GROUPS, "age")["hazards"].set_index("term")
    assert hazards.loc["group 1", ["reference", "note"]].tolist() == ["group 2", "no events"]
    assert hazards.loc["group 1", ESTIMATES].isna().all()
    of_r = [
        [0.3701061, 0.1595904, 0.8583131, 0.0205605],
        [0.9806601, 0.9475629, 1.014913, 0.2649012],
    ]
    assert_close(hazards.loc[["group 3", "age"], ESTIMATES], of_r)
    assert_close(hazards.loc["group 3", "overall_p_value"], 0.0001445428)


def test_what_cannot_be_estimated_says_why(sheet):
    def notes(sheet, *covariates):
        hazards = analysed(sheet, GROUPS, *covariates)["hazards"]
        return [(row.note, row.hazard_ratio > 0) for row in hazards.itertuples()]

    same = ("constant, or the same as the terms above", False)
    assert notes(sheet.assign(kind=GROUPS == 2), "kind") == [("", True), ("", True), same]
    last = sheet.assign(time=sheet["time"] + 100 * (GROUPS == 3))
    assert notes(last) == [("", True), ("no finite estimate", False)]
    assert notes(sheet.assign(event=[1] * 2 + [0] * 58)) == [("too few events", False)] * 2
    few = ("uncertain: 9 events for 2 terms", True)
    assert notes(sheet.assign(event=[1] * 9 + [0] * 51)) == [few] * 2


@settings(max_examples=10)
@given(rngs)
def test_neither_order_nor_units_matter_and_small_cohorts_do_not_fail(rng):
    n = rng.integers(8, 30)
    columns = {"time": rng.integers(0, 9, n), "event": rng.random(n) < 0.6, "x": rng.normal(size=n)}
    sheet = pd.DataFrame(columns).rename("s{}".format)
    sheet.loc["s0", "event"] = True
    groups = np.arange(n) % 3 + 1
    first = analysed(sheet, groups, "x", survival=("time", "event"))["hazards"]
    other = sheet.assign(time=sheet["time"] * 30, x=sheet["x"] * 1e4 + 1e6)[::-1]
    second = analysed(other, groups[::-1], "x", survival=("time", "event"))["hazards"]
    assert first["note"].equals(second["note"])
    np.testing.assert_allclose(first["p_value"], second["p_value"], rtol=1e-4)
    np.testing.assert_allclose(first["hazard_ratio"][:2], second["hazard_ratio"][:2], rtol=1e-4)


def test_adrenocortical_carcinoma_is_as_in_r(shared_data):
    stored = np.load(shared_data / "omics" / "acc__rna.npz")
    columns = {name: stored[name] for name in ("time", "event", "y", "y_coc")}
    sheet = pd.DataFrame(columns, stored["sample_names"]).query("y_coc != ''")
    groups = sheet["y_coc"].str[-1].astype(int)
    tables = analysed(sheet, groups)
    assert_close(tables["tests"]["p_value"], [1.621677e-4])
    of_r = [[5.615978, 1.488660, 21.18631, 0.01085613], [9.455840, 2.719179, 32.88232, 4.107086e-4]]
    assert_close(tables["hazards"][ESTIMATES], of_r)
    assert_close(tables["hazards"]["overall_p_value"], [9.183925e-5] * 2)
    assert_close(tables["survival_pairs"]["q_value"], [0.006393229, 1.582544e-5, 0.2842888])
    curve = tables["survival"].query("group == 3 and time <= 1000")
    assert_close(curve[["survival", "lower", "upper"]].iloc[-1], [0.6388889, 0.4668495, 0.8743267])
    of_r = [
        [2.240394, 0.4300378, 11.67191, 0.3381248],
        [3.092585, 0.5910005, 16.18287, 0.1811928],
        [0.2391476, 0.04778288, 1.196905, 0.08164648],
    ]
    assert_close(analysed(sheet, groups, "y")["hazards"][ESTIMATES], of_r)


def test_relapse_of_leukemia_is_as_in_r(shared_data):
    sheet = pd.read_csv(shared_data / "biology" / "all_clinical.csv", dtype=str, index_col=0)
    groups = np.where(sheet["lineage"] == "T", 3, 1 + (sheet["mol.biol"] == "BCR/ABL"))
    tables = analysed(sheet, groups, "age", "sex", survival=("diagnosis,date last seen", "relapse"))
    assert_close(tables["tests"]["p_value"], [0.002668257])
    assert_close(tables["survival_pairs"]["chi_square"], [8.386861, 0.1677476, 9.967704])
    of_r = [
        [2.548046, 1.341685, 4.839093, 0.004261440],
        [0.8897668, 0.4796820, 1.650437, 0.7110011],
        [1.000102, 0.9813748, 1.019187, 0.9915570],
        [0.9699411, 0.5503748, 1.709355, 0.9159260],
    ]
    assert_close(tables["hazards"][ESTIMATES], of_r)
    assert tables["hazards"].loc[0, ["n", "events"]].tolist() == [89, 64]


@pytest.mark.parametrize(
    ("covariate", "change", "cause"),
    [
        ("aeg", {}, "no column 'aeg'. Did you mean 'age'"),
        ("time", {}, "it is the survival time or event"),
        ("age", {"age": 50}, "it is constant"),
        ("age", {"event": None, "time": None}, "needs a survival endpoint"),
        ("age", {"age": [np.nan] * 20 + [*range(40)], "time": [*range(20)] + [None] * 40}, "lacks"),
    ],
)
def test_a_bad_covariate_is_refused_before_any_work(sheet, cohort, covariate, change, cause):
    options = {"annotations": sheet.assign(**change), "covariates": covariate}
    with pytest.raises(InputError, match=cause):
        unshuffle.discover(cohort, progress=lambda *_: pytest.fail("work began"), **options)


@pytest.mark.slow
def test_from_the_command_to_the_report(sheet, cohort, run, tmp_path):
    cohort.T.to_csv("cohort.csv")
    sheet.rename(columns={"stage": "<b>"}).to_csv("sheet.csv")
    options = ["--annotations", "sheet.csv", "--covariate", "age", "--covariate", "<b>"]
    result = run("discover", "cohort.csv", *options, "--runs", 10, "-o", "out")
    assert "Hazard ratio (time) against group 1, adjusted for age and <b>: " in result.stdout
    found = unshuffle.load("out")
    assert "The Cox model (time) leaves out 2 samples without 'age': s1 and s5." in found.steps
    expected = analysed(sheet[:30], found.labels.to_numpy(int), "age", "stage")["hazards"]
    assert_close(found.hazards[ESTIMATES], expected[ESTIMATES])
    np.testing.assert_allclose(pd.read_csv("out/hazards.csv")[ESTIMATES], expected[ESTIMATES], 1e-5)
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert "Hazard ratios, adjusted for age and &lt;b&gt;" in page
    assert len(found.figure("survival").axes[0].patches) == found.k
