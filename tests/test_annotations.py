"""Reading and joining annotations, their tests, the technical verdict and the adjustment."""

import gzip
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from scipy import stats

import unshuffle
from unshuffle import InputError
from unshuffle.analyses.associations import associate, related
from unshuffle.data.annotations.checked import checked_annotations
from unshuffle.data.annotations.join import joined as join
from unshuffle.data.cells import as_numbers, as_text
from unshuffle.data.ids import FEATURE_SPELLINGS, SAMPLE_SPELLINGS, match_ids
from unshuffle.metrics import misplaced
from unshuffle.preprocessing import remove_effects

TRUTH = np.array([1] * 18 + [2] * 12)
SAMPLES = pd.Index(["01005", "NA", "Bär", "s4", "s5", "s6", "s7", "s8", "s9"])
CLEAN = """Sample ID,sex,age,scan date
s9,F,70.5,2020-03-14
01005,M,1.5,2020-03-14
NA,F,2,2020-03-14
Bär,M,,2020-11-02
s4,F,40,2020-11-02
s5,M,50,2020-11-02
s6,F,60,2020-03-14
s7,M,61,2020-11-02
s8,,62,2020-11-02
extra,M,3,2020-03-14
"""
SHEET = pd.read_csv(io.StringIO(CLEAN), dtype=str, keep_default_na=False)
TABS = CLEAN.replace(",", "\t")
FORMS = {
    "clean": CLEAN,
    "tabs": TABS,
    "european": CLEAN.replace(",", ";").replace(".", ","),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "excel unicode": TABS.encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode("utf-8-sig")),
    "title": "Patients, as of May\n\n" + CLEAN,
    "padded title": "Patients,,,\n,,,\n" + CLEAN,
    "a title that fills its row": "Study X,,as of,2024-01-01\n,Person,Person,Lab\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,,\n\n"),
    "note below": CLEAN + "\nSource: the clinic\n",
    "padded cells": CLEAN.replace(",", " , "),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "short header": TABS.removeprefix("Sample ID\t"),
    "row numbers": SHEET.to_csv(),
    "ids last": SHEET[[*SHEET.columns[1:], "Sample ID"]].to_csv(index=False),
    "transposed": SHEET.T.to_csv(header=False),
    "cbioportal": "#Id\tSex\tAge\tScan\n#STRING\tSTRING\tNUMBER\tSTRING\n" + TABS,
    "header as a remark": "#" + TABS,
    "letter case": CLEAN.replace("s4,F", "S4,f"),
    "words for missing": CLEAN.replace(",,2020", ",[Not Available],2020").replace("8,,", "8,N/A,"),
    "day first": CLEAN.replace("2020-03-14", "14.03.2020").replace("2020-11-02", "02.11.2020"),
    "mixed dates": CLEAN.replace("2020-03-14", "3/14/2020", 1).replace(
        "2020-11-02", "2 Nov 2020", 2
    ),
    "a row twice": CLEAN + "s4,F,40,2020-11-02\n",
}


def understood(tmp_path, content, samples=SAMPLES):
    path = tmp_path / "sheet"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return checked_annotations([unshuffle.read_annotations(path, samples)], samples)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_sheet(tmp_path, form):
    known = understood(tmp_path, FORMS[form])
    columns = known.columns.astype(object).where(known.columns.notna(), "")
    assert columns.to_dict("list") == {
        "sex": [*"MFMFMFM", "", "F"],
        "age": [1.5, 2, "", 40, 50, 60, 61, 62, 70.5],
        "scan date": [["2020-03-14", "2020-11-02"][day] for day in (0, 0, 1, 1, 1, 0, 1, 1, 0)],
    }
    assert known.technical == ["scan date"]


def test_a_sheet_without_a_header_keeps_its_first_row(tmp_path):
    assert understood(tmp_path, CLEAN.partition("\n")[2]).columns.loc["s9"].iloc[1] == 70.5


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN + "s4,M,40,2020-11-02\n", "differing rows for s4, in 'sex'"),
        (CLEAN.replace("s4,F", "s4,F, pregnant"), "row of 's4' has more cells"),
        (CLEAN.replace("s4,F", 's4,"F'), "quotation mark"),
        ("id,sex\nx,M\ny,F\n", "No sample of the matrix .* never by position"),
        ("sex\n" + "M\nF\n" * 4 + "M\n", "no annotations"),
    ],
)
def test_sheets_that_would_be_misread_are_refused(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        understood(tmp_path, content)


NUMBERS = pd.Index([str(number) for number in range(1, 10)])
SHUFFLED = pd.DataFrame({"Patient ID": [3, 1, 2, 9, 8, 7, 4, 5, 6], "kind": [*"xxxzzzyyy"]})


@pytest.mark.parametrize("running", ["No", "", "index"])
def test_numeric_ids_win_over_a_running_number(tmp_path, running):
    sheet = SHUFFLED.set_axis(range(1, 10)).rename_axis(running).to_csv()
    known = understood(tmp_path, sheet, NUMBERS)
    assert known.columns["kind"].tolist() == [*"xxxyyyzzz"]
    assert "joined by their column 'Patient ID'" in known.notes[0]


@pytest.mark.parametrize("samples", [NUMBERS, NUMBERS.astype(int)])
@pytest.mark.parametrize("sheet", [SHUFFLED, SHUFFLED.sort_values("kind", ascending=False)])
def test_and_over_the_default_index(samples, sheet):
    assert checked_annotations([sheet], samples).columns["kind"].tolist() == [*"xxxyyyzzz"]


def test_ages_are_never_taken_for_ids(tmp_path):
    sheet = "Patient,age\n" + "".join(f"P{number},{number + 4}\n" for number in range(1, 10))
    with pytest.raises(InputError, match="never by position"):
        understood(tmp_path, sheet, NUMBERS)


def test_a_minus_beside_a_plus_is_a_result(tmp_path):
    columns = understood(tmp_path, CLEAN.replace(",F,", ",-,").replace(",M,", ",+,")).columns
    assert columns["sex"].value_counts().to_dict() == {"+": 4, "-": 4}


def test_numbered_batches_of_any_name_are_removed_as_batches(cohort):
    data, sheet = with_batches(cohort, np.arange(30) % 8)
    found = unshuffle.discover(data, annotations=sheet.rename("Charge"), adjust="Charge")
    assert found.labels.tolist() == list(TRUTH)


def test_removing_a_batch_that_is_the_groups_is_explained(cohort):
    found = unshuffle.discover(
        cohort, annotations=pd.Series(TRUTH, cohort.index, name="b"), adjust="b"
    )
    assert "coincide with 'b' were removed" in found.verdict


def test_row_numbers_are_never_taken_for_ids():
    samples = pd.Index([str(number) for number in range(1, 10)])
    with pytest.raises(InputError, match="never by position"):
        checked_annotations([pd.DataFrame({"sex": [*"MFMFMFMFM"]})], samples)


@pytest.mark.parametrize(
    ("samples", "ids", "joined"),
    [
        (["X7b.1", "a.b"], ["a-b", "7b-1"], [1, 0]),
        (["a.b", "c"], ["a-b", "a b", "c"], [None, 2]),
        (["x/WT_1.sorted.bam", "x/WT_2.bam"], ["WT_2", "WT_1"], [1, 0]),
        (["TCGA-A1-A0SD-01", "TCGA.A1.A0SD.11"], ["x", "TCGA-A1-A0SD"], [1, 1]),
        (["TCGA-A1-A0SD-11", "c"], ["TCGA-A1-A0SD-01", "c"], [None, 1]),
        (["01005", "01010"], ["1010", "1005"], [1, 0]),
        (["01005", "01010"], ["01010", "1005"], [None, 0]),
    ],
)
def test_ids_are_joined_only_where_one_can_be_meant(samples, ids, joined):
    found = join([pd.Series(range(len(ids)), ids, name="row")], pd.Index(samples))
    assert [None if pd.isna(row) else int(row) for row in found.cells["row"]] == joined
    assert found.notes


PATIENTS = [f"TCGA-ZZ-A00{number}" for number in range(9)]
TUMOURS = [f"{patient}-01" for patient in PATIENTS]
NORMALS = [f"{patient}-11" for patient in PATIENTS]


def sample_sheet(barcodes):
    patients = [barcode[:12] for barcode in barcodes]
    kinds = ["tumour" if barcode[13] == "0" else "normal" for barcode in barcodes]
    columns = {"PATIENT_ID": patients, "SAMPLE_ID": barcodes, "kind": kinds}
    return pd.DataFrame(columns).to_csv(index=False)


def kinds_of(tmp_path, sheet, samples):
    (tmp_path / "sheet").write_text(sheet)
    table = unshuffle.read_annotations(tmp_path / "sheet", samples)
    return join([table], pd.Index(samples)).cells["kind"].fillna("").tolist()


@pytest.mark.parametrize("n_normals", [1, 9])
@pytest.mark.parametrize(("in_matrix", "in_sheet"), [("", ""), ("A-11R-A00Z-07", ""), ("", "A")])
def test_a_normal_sample_never_takes_the_row_of_its_tumour(
    tmp_path, n_normals, in_matrix, in_sheet
):
    samples = [barcode + in_matrix for barcode in TUMOURS + NORMALS[:n_normals]]
    of_tumours = sample_sheet([barcode + in_sheet for barcode in TUMOURS])
    assert kinds_of(tmp_path, of_tumours, samples) == ["tumour"] * 9 + [""] * n_normals
    of_both = sample_sheet([barcode + in_sheet for barcode in NORMALS + TUMOURS])
    assert kinds_of(tmp_path, of_both, samples) == ["tumour"] * 9 + ["normal"] * n_normals


def test_not_even_if_no_tumour_is_in_the_matrix(tmp_path):
    with pytest.raises(InputError, match="No sample of the matrix"):
        kinds_of(tmp_path, sample_sheet(TUMOURS), NORMALS)


def test_nor_if_only_some_rows_name_their_sample(tmp_path):
    sheet = sample_sheet(TUMOURS)
    for barcode in TUMOURS[2:]:
        sheet = sheet.replace(barcode, "")
    assert kinds_of(tmp_path, sheet, TUMOURS[:2] + NORMALS) == ["tumour"] * 2 + [""] * 9


def test_a_column_of_matched_normals_leaves_it_a_sheet_of_patients(tmp_path):
    sheet = pd.DataFrame({"patient": PATIENTS, "matched_normal": NORMALS, "kind": "x"})
    assert kinds_of(tmp_path, sheet.to_csv(index=False), TUMOURS) == ["x"] * 9


def test_the_vials_of_a_sample_are_merged(tmp_path):
    sheet = sample_sheet([barcode + vial for barcode in TUMOURS for vial in "AB"])
    assert kinds_of(tmp_path, sheet, TUMOURS) == ["tumour"] * 9


def test_one_patient_with_two_differing_rows_is_a_mistyped_id(tmp_path):
    with pytest.raises(InputError, match="differing rows for s4"):
        understood(tmp_path, CLEAN.replace("Sample ID", "Patient").replace("s5", "s4"))


def test_the_rows_of_a_patient_are_merged_where_they_agree(tmp_path):
    sheet = CLEAN.replace("Sample ID", "Patient") + "s4,F,41,\ns8,M,,2020-11-02\ns5,M,51,\n"
    known = understood(tmp_path, sheet)
    assert known.columns.loc["s4"].fillna("").tolist() == ["F", "", "2020-11-02"]
    assert known.columns.loc["s8"].tolist() == ["M", 62, "2020-11-02"]
    assert "differing rows for 2 samples (s4 and s5)" in known.notes[1]
    assert "in 'age'" in known.notes[1]


ids = st.lists(st.text("aAX1.-_", min_size=1, max_size=3), max_size=8, unique=True)


@given(ids, ids, st.sampled_from([SAMPLE_SPELLINGS, FEATURE_SPELLINGS]))
def test_matching_is_one_to_one_exact_first_and_blind_to_order(wanted, offered, spellings):
    def pairs(wanted, offered):
        places = match_ids(wanted, offered, spellings).places
        return {name: offered[at] for name, at in zip(wanted, places, strict=True) if at >= 0}

    found = pairs(wanted, offered)
    assert len(set(found.values())) == len(found)
    assert all(found[name] == name for name in set(wanted) & set(offered))
    assert found == pairs(wanted[::-1], offered[::-1])


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,5", "2", "3,25"], [1.5, 2, 3.25]),
        (["1,200,000", "950", "2,450"], [1_200_000, 950, 2450]),
        (["1.200,5", "950", "2.450,25"], [1200.5, 950, 2450.25]),
        (["1 200,5", "950,5", "\uff17"], [1200.5, 950.5, 7]),
        (["45%", "5.5 %", "−1"], [45, 5.5, -1]),
        (["1.5", "2,450", "7"], [1.5, np.nan, 7]),
        (["950", "2,450", "7"], [950, 2450, 7]),
        (["950", "2.450", "7"], [950, 2.45, 7]),
        (["3", "2,450", "7"], [3, np.nan, 7]),
        (["3", "2.450", "7"], [3, 2.45, 7]),
        (["950", "2.450", "1200"], [950, 2.45, 1200]),
        (["950", "2.450", "2.5", "700"], [950, 2.45, 2.5, 700]),
        (["999", "2.450", "999", "1.125"], [999, 2.45, 999, 1.125]),
        (["'--", "--", "4"], [np.nan, np.nan, 4]),
    ],
)
def test_numbers_as_people_type_them(cells, numbers):
    np.testing.assert_equal(as_numbers(as_text(pd.Series(cells))).to_numpy(), numbers)


def test_each_test_agrees_with_scipy_and_the_correction_with_its_definition():
    rng = np.random.default_rng(0)
    labels = pd.Series(np.repeat([1, 2], 40))
    columns = pd.DataFrame(
        {
            "age": rng.normal(labels),
            "sex": rng.choice(["M", "F"], 80),
            "site": rng.choice([*"abc"], 80),
            "rare": np.where(np.arange(80) < 6, "x", np.where(np.arange(80) > 77, "y", "z")),
        }
    )
    table = associate(columns, [], [], labels, 0).set_index("annotation")
    crossed = {name: pd.crosstab(labels, columns[name]) for name in columns}
    shuffled = stats.permutation_test(
        (pd.factorize(columns["rare"])[0],),
        lambda x: stats.chi2_contingency(stats.contingency.crosstab(labels, x).count).statistic,
        permutation_type="pairings",
        alternative="greater",
        n_resamples=3000,
        random_state=0,
    )
    p = table["p_value"]
    assert p["age"] == pytest.approx(stats.kruskal(columns["age"][:40], columns["age"][40:]).pvalue)
    assert p["sex"] == pytest.approx(stats.fisher_exact(crossed["sex"]).pvalue)
    assert p["site"] == pytest.approx(stats.chi2_contingency(crossed["site"]).pvalue)
    assert p["rare"] == pytest.approx(shuffled.pvalue, abs=0.005)
    by_rank = (p * 4 / p.rank()).sort_index()
    assert all(
        table["q_value"][name] == pytest.approx(by_rank[p >= p[name]].min()) for name in p.index
    )


def test_many_unrelated_columns_rarely_give_a_finding():
    rng, labels = np.random.default_rng(0), pd.Series(np.arange(40) % 3)
    findings = 0
    for seed in range(30):
        columns = {f"q{i}": rng.normal(size=40) for i in range(10)}
        columns |= {f"c{i}": rng.choice([*"abcd"], 40) for i in range(10)}
        findings += associate(pd.DataFrame(columns), [], [], labels, seed)["q_value"].min() <= 0.05
    assert findings <= 4


@pytest.mark.parametrize(
    ("name", "technical"),
    [
        *((name, True) for name in ["Batch", "seq_run", "PlateID", "nCount_RNA", "RIN", "center"]),
        *(
            (name, False)
            for name in ["diagnosis", "depth of invasion", "platelets", "Study group", "TP53_mt"]
        ),
    ],
)
def test_the_verdict_names_a_technical_column_and_no_other(cohort, name, technical):
    found = unshuffle.discover(cohort, annotations=pd.Series(TRUTH, cohort.index, name=name)[::-1])
    assert found.associations.loc[0, ["annotation", "strength"]].tolist() == [name, 1]
    assert (f"follow '{name}'" in found.verdict) == technical


def test_any_column_can_be_called_technical_and_an_unrelated_batch_is_not_blamed(cohort):
    sheet = pd.DataFrame({"freezer": TRUTH, "batch": np.arange(30) % 3}, cohort.index)
    assert "technical" not in unshuffle.discover(cohort, annotations=sheet).verdict
    assert unshuffle.discover(cohort, annotations=sheet, technical="Freezer").confounders == [
        "freezer"
    ]


def test_depth_is_checked_without_any_annotation(counts):
    assert not unshuffle.discover(counts).confounders
    assert "'sequencing depth'" in unshuffle.discover(counts.mul(TRUTH**3, axis=0)).verdict


def test_depth_that_cannot_be_removed_is_named():
    rng = np.random.default_rng(0)
    reads = rng.poisson(np.outer(np.repeat([1, 15], 30), rng.lognormal(0, 1.5, 1000)))
    estimated = reads * rng.lognormal(0, 0.3, reads.shape)
    found = unshuffle.discover(np.log2(1 + 1e6 * estimated / estimated.sum(axis=1, keepdims=True)))
    assert (found.k, found.confounders) == (2, ["features detected"])


def with_batches(cohort, batch):
    shifts = np.random.default_rng(1).normal(0, 2, (batch.max() + 1, cohort.shape[1]))
    return cohort + shifts[batch], pd.Series(batch, cohort.index, name="batch")


@pytest.mark.parametrize(
    "batch",
    [np.arange(30) % 2, np.arange(30) % 5, np.array([0] * 15 + [1] * 3 + [0] * 2 + [1] * 10)],
    ids=["two", "five", "uneven make-up"],
)
def test_adjusting_uncovers_the_groups_and_invents_none(cohort, batch):
    data, sheet = with_batches(cohort, batch)
    assert unshuffle.discover(data, annotations=sheet).confounders == ["batch"]
    data.iloc[::4, ::7] = np.nan
    found = unshuffle.discover(data, annotations=sheet, adjust="batch")
    assert found.labels.tolist() == list(TRUTH)
    assert unshuffle.discover(data.iloc[:, 30:], annotations=sheet, adjust="batch").k == 1


def test_new_samples_of_known_batches_are_placed(cohort):
    data, sheet = with_batches(cohort, np.arange(30) % 2)
    new = np.arange(30) % 5 == 0
    found = unshuffle.discover(data[~new], annotations=sheet, adjust="batch")
    assert misplaced(TRUTH[new], found.predict(data[new])["group"].fillna(0)) == 0


def test_the_adjustment_is_the_least_squares_one():
    rng = np.random.default_rng(0)
    X, design = (
        rng.normal(size=(40, 300)),
        np.column_stack([np.arange(40) % 2, rng.normal(size=40)]),
    )
    adjusted = remove_effects(X, design, np.zeros(X.shape, bool), np.arange(40) % 2)
    full = np.column_stack([np.ones(40), design])
    np.testing.assert_allclose(
        adjusted.values, X - full @ np.linalg.lstsq(full, X)[0] + X.mean(axis=0), atol=1e-12
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"adjust": "bacth"}, "no column 'bacth'. Did you mean 'batch'"),
        ({"adjust": "gappy"}, "empty or unreadable for s0"),
        ({"adjust": "same"}, "the same in every sample"),
        ({"adjust": "name"}, "different in nearly every sample"),
        ({"adjust": "batch", "annotations": None}, "no annotations were given"),
        ({"annotations": "sheet.csv"}, "sheet.csv: cannot be read"),
        ({"annotations": {"batch": TRUTH}}, "a DataFrame or Series"),
    ],
)
def test_bad_annotations_are_refused_before_any_work(cohort, options, cause):
    columns = {"batch": TRUTH, "gappy": [None, *TRUTH[1:]], "same": 1, "name": cohort.index}
    options = {"annotations": pd.DataFrame(columns, cohort.index)} | options
    with pytest.raises(InputError, match=cause):
        unshuffle.discover(cohort, progress=lambda *_: pytest.fail("work began"), **options)


def test_cls_goes_by_position_before_any_sample_is_dropped(cohort, run, tmp_path):
    cohort.iloc[0] = np.nan
    cohort.T.to_csv("cohort.csv")
    (tmp_path / "a.cls").write_text("30 2 1\n# ALL AML\n" + " ".join(map(str, TRUTH - 1)))
    assert "go with class" in run("discover", "cohort.csv", "--annotations", "a.cls").stdout
    assert unshuffle.load("unshuffle-result").associations["strength"][0] == 1
    (tmp_path / "a.cls").write_text("3 2 1\n# ALL AML\n0 0 1")
    assert "has 3 labels" in run("discover", "cohort.csv", "--annotations", "a.cls").stderr


def test_the_annotations_show_which_way_round_and_a_batch_may_be_in_the_matrix(cohort, run):
    data, batch = with_batches(cohort, np.arange(30) % 2)
    data.assign(freezer=batch).to_csv("cohort.csv")
    pd.Series(TRUTH, cohort.index, name="kind").to_csv("sheet.csv")
    result = run("discover", "cohort.csv", "--annotations", "sheet.csv", "--adjust", "freezer")
    assert result.stderr.startswith("Samples are in rows (the annotations name them)")
    assert "of 18 and 12" in result.stdout
    assert "go with kind." in result.stdout


def test_a_significant_trifle_does_not_go_with_the_groups():
    rng, groups = np.random.default_rng(0), pd.Series(np.arange(40_000) % 2)
    columns = pd.DataFrame({"slight": 0.08 * groups, "plain": groups}) + rng.normal(
        size=(40_000, 2)
    )
    table = associate(columns, [], [], groups, 0)
    assert (table["q_value"] < 1e-6).all()
    assert related(table) == ["plain"]
