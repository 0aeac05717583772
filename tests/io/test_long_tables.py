"""Long tables, with a row for each sample and feature."""

from contextlib import suppress
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from optional import import_or_skip

from unshuffle import InputError
from unshuffle.io._registry import read_file

WIDE = pd.DataFrame(
    np.random.default_rng(0).normal(20, 3, (6, 4)).round(2),
    ["01", "NA", "Bär", "d", "e", "f"],
    ["TP53", "EGFR", "MYC", "KRAS"],
)
LONG = WIDE.stack().rename_axis(["sample", "gene"]).rename("value").reset_index()
UNPADDED = LONG.replace({"sample": {"01": "a"}})
ARM = dict(zip(WIDE.index, "aaabbb", strict=True))
AGE = dict(zip(WIDE.index, range(50, 56), strict=True))


def csv(frame=LONG, **names):
    return frame.rename(columns=names).to_csv(index=False)


def saved(write, **options):
    stream = BytesIO()
    write(stream, **options)
    return stream.getvalue()


def same(dataset, expected=WIDE):
    pd.testing.assert_frame_equal(dataset.frame(), expected, check_like=True)


FORMS = {
    "clean": csv(),
    "by feature": csv(LONG.sort_values("gene")[["value", "gene", "sample"]]),
    "shuffled": csv(LONG.sample(frac=1, random_state=0)),
    "row numbers": LONG.to_csv(quoting=2),
    "european": LONG.to_csv(sep=";", decimal=",", index=False),
    "title and note": "Levels in May\n\n" + csv() + "\nSource: the lab\n",
    "totals": csv() + "Total,,480\n",
    "pivot_longer of samples": csv(gene="name"),
    "pivot_longer of genes": csv(sample="name"),
    "melt": csv(sample="id", gene="variable"),
    "melt of a matrix": csv(sample="Var2", gene="Var1"),
    "names of its own": csv(sample="wer", gene="was", value="wieviel"),
    "no header": LONG.to_csv(index=False, header=False),
    "a number about the samples": csv(LONG.assign(age=LONG["sample"].map(AGE)), value="y"),
    "lineages": LONG.assign(lineage="a;b;c").to_csv(index=False),
    "workbook": saved(LONG.to_excel, index=False),
    "parquet": saved(LONG.to_parquet),
    "parquet with an index": saved(LONG.set_index(["gene", "sample"]).to_parquet),
    "parquet of categories": saved(LONG.astype({"gene": "category", "value": str}).to_parquet),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_is_pivoted(table, form):
    same(table(FORMS[form]))


def test_blocks_are_joined(table, monkeypatch):
    monkeypatch.setattr("unshuffle.io._tables.fast_csv._BLOCK_CELLS", 10)
    monkeypatch.setattr("unshuffle.io._tables.frames._BLOCK_CELLS", 10)
    monkeypatch.setattr("unshuffle.io._tables.long.text_blocks._BLOCK_CELLS", 10)
    frame = LONG.assign(arm=LONG["sample"].map(ARM), p=np.arange(24) / 50)
    for content in (csv(frame), saved(frame.to_parquet)):
        same(read := table(content))
        assert read.annotations[0].to_dict() == {"arm": ARM}


def test_the_column_of_values_can_be_named(table):
    text = csv(LONG.assign(twice=2 * LONG["value"]), value="once")
    for values in (None, "thrice"):
        with pytest.raises(InputError, match=r"long table .*values=.* once and twice"):
            table(text, values=values)
    same(table(text, values="Twice"), 2 * WIDE)


def test_a_word_among_the_values_is_named(table):
    with pytest.raises(InputError, match=r"line 26.*'high' is not a number"):
        table(csv() + "g,MYC,high\n")


@pytest.mark.parametrize(
    ("name", "values", "absent"),
    [
        ("count", [5, 8, 700, 41, 9], 0),
        ("value", [1, 1, 2, 1, 30], 0),
        ("count", [5, 0, 700, 41, 9], np.nan),
        ("intensity", [5e6, 8e5, 7e7, 4e6, 9e6], np.nan),
        ("rating", [4, 5, 1, 3, 4], np.nan),
    ],
)
def test_a_pair_without_a_row_is_0_only_among_amounts(table, name, values, absent):
    read = table(csv(pd.DataFrame({"sample": [*"aaabb"], "gene": [*"xyzxy"], name: values})))
    np.testing.assert_array_equal(read.values.ravel(), [*values, absent])


def test_a_large_table_without_its_zeros_stays_sparse(table, monkeypatch):
    monkeypatch.setattr("unshuffle.io._tables.long.pivot._SPARSE_FROM", 10)
    rows = [f"{cell},{(cell + step) % 9},3\n" for cell in range(9) for step in (0, 1)]
    values = table("cell,gene,count\n" + "".join(rows)).values
    assert (values.shape, values.nnz, values.sum()) == ((9, 9), 18, 54)


def test_a_few_repeated_pairs_are_averaged_or_added_up(table):
    assert table(csv() + "d,MYC,10\n").frame().loc["d", "MYC"] == (WIDE.loc["d", "MYC"] + 10) / 2
    counts = LONG.assign(value=np.arange(24) ** 2)
    assert table(csv(counts) + "01,MYC,10\n").frame().loc["01", "MYC"] == 14


def test_many_repeated_pairs_are_refused_unless_a_column_tells_them_apart(table):
    twice = pd.concat([LONG.assign(visit=1), LONG.assign(visit=2, value=LONG["value"] + 1)])
    with pytest.raises(InputError, match="long table, but '01' has several values for 'TP53'"):
        table(csv(twice.drop(columns="visit")))
    expected = pd.concat([WIDE.add_suffix("_1", axis=0), WIDE.add_suffix("_2", axis=0) + 1])
    same(table(csv(twice, sample="patient")), expected)
    same(table(csv(twice, visit="view")), WIDE.add_suffix("_1").join(WIDE.add_suffix("_2") + 1))


def test_a_report_of_precursors_gives_its_proteins(table):
    report = LONG.loc[LONG.index.repeat(2)].assign(
        precursor=lambda rows: rows["gene"] + ["K2", "R3"] * 24,
        own=np.arange(48.0),
        Genes=lambda rows: rows["gene"].str.lower(),
    )
    names = {"sample": "Run", "gene": "Protein.Group", "value": "PG.MaxLFQ"}
    text = csv(report, **names, precursor="Precursor.Id", own="Precursor.Quantity")
    same(read := table(text))
    assert read.descriptions == ["tp53", "egfr", "myc", "kras"]
    assert table(text, values="Precursor.Quantity").frame().loc["NA", "TP53_TP53R3"] == 9


def test_msstats_keeps_each_peptide(table):
    rows = LONG.loc[LONG.index.repeat(2)].assign(
        PeptideSequence=["AK", "CR"] * 24,
        PrecursorCharge=2,
        FragmentIon="NA",
        Condition=lambda rows: rows["sample"].map(ARM),
        BioReplicate=lambda rows: rows["sample"].map(AGE),
        value=lambda rows: rows["value"] * ([1, 2] * 24),
    )
    read = table(csv(rows, sample="Run", gene="ProteinName", value="Intensity"))
    same(read, WIDE.add_suffix("_AK").join(2 * WIDE.add_suffix("_CR")))
    assert list(read.annotations[0]) == ["Condition", "BioReplicate"]


def test_a_maf_says_which_genes_are_mutated(table):
    rows = [("TP53", "t1"), ("TP53", "t1"), ("KRAS", "t1"), ("TP53", "t2"), ("MYC", "t3")]
    text = "#version 2.4\nHugo_Symbol\tStart_Position\tVariant_Type\tTumor_Sample_Barcode\tn\n"
    text += "".join(f"{gene}\t{n}00\tSNP\t{tumour}\t{n}\n" for n, (gene, tumour) in enumerate(rows))
    assert table(text).values.tolist() == [[1, 1, 0], [1, 0, 0], [0, 0, 1]]


def test_one_measurement_at_several_times_has_the_times_for_features(table):
    rows = LONG.assign(gene=[0, 0.5, 7, 28] * 6)
    for subject in ("subject", "tree"):
        read = table(csv(rows, sample=subject, gene="day", value="girth"))
        same(read, WIDE.set_axis(["0.0", "0.5", "7.0", "28.0"], axis=1))


@pytest.mark.parametrize(
    "text",
    [
        csv(UNPADDED.assign(size=np.arange(24.0)), sample="farm", gene="crop"),
        csv(pd.concat([UNPADDED, UNPADDED]), sample="farm", gene="crop", value="yield"),
        csv(LONG.assign(sample=[f"s{n}" for n in range(24)])),
        csv(
            UNPADDED.assign(height=np.arange(24.0)).rename(index="r{}".format).reset_index(),
            index="id",
            sample="donor",
            value="weight",
        ),
    ],
)
def test_categories_beside_measurements_make_no_long_table(table, text):
    read = table(text)
    assert (len(read.samples), read.source.rows_are) == (text.count("\n") - 1, "samples")


def test_lists_of_edges_stay_edges(table):
    assert table(csv(sample="source", gene="target", value="weight")).graph.nnz == 48
    assert table(csv(), edges=True).graph.nnz == 48
    pairs = "".join(f"{a},{b},1.5\n" for a in "pqrs" for b in "pqrs")
    assert table("left,right,value\n" + pairs).source.rows_are != "pairs"


def test_it_asks_which_column_holds_the_samples(table):
    text = csv(UNPADDED.assign(gene=[*"wxyz"] * 6), sample="wer", gene="was")
    with pytest.raises(InputError, match=r"long table, .* under 'wer' or under 'was'"):
        table(text)
    assert table(text, samples=set("wxyz")).values.shape == (4, 6)
    assert table(text, samples_in="rows").values.shape == (24, 1)


@pytest.mark.parametrize("limit", ["long.read.MAX_LONG_ROWS", "long.pivot.MAX_PIVOTED_CELLS"])
def test_a_table_past_a_limit_is_refused(table, monkeypatch, limit):
    monkeypatch.setattr(f"unshuffle.io._tables.{limit}", 20)
    with pytest.raises(InputError, match="over the limit of 20"):
        table(csv())


@settings(max_examples=150, derandomize=True)
@given(
    st.sampled_from([form for form in FORMS.values() if isinstance(form, str)]),
    st.randoms(use_true_random=False),
)
def test_a_spoilt_table_is_read_or_refused(tmp_path_factory, form, random):
    content = bytearray(form.encode())
    for _ in range(random.randint(1, 4)):
        at = random.randrange(len(content) + 1)
        content[at : at + random.choice([0, 1, 5, 400])] = random.choice(
            [b"", b"inf", *map(bytes, zip(b'\n\t,;" #0x\x1f\xff'))]
        )
    (path := tmp_path_factory.getbasetemp() / "spoilt_long").write_bytes(content)
    with suppress(InputError):
        read = read_file(path)
        assert read.values.shape == (len(set(read.samples)), len(read.features))


def test_the_wells_of_a_qpcr_are_averaged(table):
    rows = [f"{s},{t},{cq}" for s in "ab" for t in "xy" for cq in (20, 23, "Undetermined")]
    lines = [f"A{well},{row},21.5" for well, row in enumerate(rows)]
    found = table("\n".join(["Well,Sample,Target,Cq,Cq Mean", *lines]))
    assert found.frame().T.to_dict("list") == {"a": [21.5, 21.5], "b": [21.5, 21.5]}


def test_sites_are_not_taken_for_features_as_times_are(table):
    rows = [f"{site},{name},{n}" for site in "abc" for n, name in enumerate("wxyz", 1)]
    with pytest.raises(InputError, match="nothing shows whether the samples are under"):
        table("\n".join(["site,species,abundance", *rows]))


REPORT = LONG.rename(columns={"sample": "Run", "gene": "Protein.Group", "value": "PG.MaxLFQ"})
REPORT = REPORT.assign(**{"Q.Value": np.linspace(0, 0.01, 24), "PG.Q.Value": 0.001, "Decoy": 0})


@pytest.mark.parametrize("form", ["commas", "decimal commas", "parquet"])
def test_a_report_loses_its_decoys_and_uncertain_identifications(table, form):
    report = REPORT.copy()
    report.loc[5, "Q.Value"] = 0.03
    report.loc[10, "PG.Q.Value"] = 0.011
    report.loc[15, "Decoy"] = 1
    if form == "parquet":
        import_or_skip("pyarrow")
        found = table(saved(report.to_parquet))
    else:
        marks = {} if form == "commas" else {"sep": ";", "decimal": ","}
        found = table(report.to_csv(index=False, **marks))
    same(found, WIDE.mask(np.isin(np.arange(24), [5, 10, 15]).reshape(6, 4)))
    assert "1 decoy and 2 rows with 'Q.Value' or 'PG.Q.Value' over 0.01" in found.notes[-1]


def test_a_report_of_nothing_but_uncertain_identifications_is_refused(table):
    with pytest.raises(InputError, match="no identification in this report is reliable"):
        table(csv(REPORT.assign(**{"Q.Value": 0.2})))


def test_q_values_of_other_tables_drop_nothing(table):
    same(table(csv(LONG.assign(q_value=np.linspace(0, 1, 24)))))


def test_values_with_thousands_marks_do_not_give_way_to_the_q_values(table):
    report = REPORT.assign(**{"PG.MaxLFQ": (REPORT["PG.MaxLFQ"] * 1000).map("{:,.1f}".format)})
    same(table(csv(report)), WIDE * 1000)
