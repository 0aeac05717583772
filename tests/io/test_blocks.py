"""Tables with several columns for each sample, and designs that only look like them."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from unshuffle import InputError
from unshuffle.io import Request
from unshuffle.io._registry import read_file

N = 60
SAMPLES = ["wt 1", "wt 2", "beta_1", "ko + drug"]
_rng = np.random.default_rng(0)
_LEVELS = _rng.lognormal(0, 1.5, (N, 1))


def _levels(scale, width=4):
    return scale * _LEVELS * _rng.lognormal(0, 0.3, (N, width))


LFQ, RAW = _levels(1e7).round(1), _levels(2e7).round(1)
COUNTS = _rng.poisson(_levels(200, 12))
FEW = _rng.integers(1, 30, (N, 4))
SHARES = (COUNTS[:, :4] / COUNTS[:, :4].sum(axis=0)).round(6)
BETAS = np.clip(_rng.random((N, 1)) + _rng.normal(0, 0.03, (N, 4)), 0.01, 0.99).round(4)
P_VALUES = np.where(_rng.random((N, 4)) < 0.2, _rng.random((N, 4)) / 100, 0).round(6)
M, U = (BETAS * 9000).round(), ((1 - BETAS) * 9000).round()
SCORES = _rng.uniform(2, 320, N).round(2)


def frame(blocks, samples=SAMPLES, *, interleaved=False, **before):
    """`blocks` maps the form of a name, such as "{}.Beta", to a column for each sample."""
    columns = [
        (place if interleaved else 0, form.format(sample, n=place + 1), values[:, place])
        for form, values in blocks.items()
        for place, sample in enumerate(samples)
    ]
    columns.sort(key=lambda column: column[0])
    cells = before | {name: values for _, name, values in columns}
    return pd.DataFrame(cells, pd.Index([f"P{row}" for row in range(N)], name="Protein IDs"))


def text(*arguments, **options):
    return frame(*arguments, **options).to_csv(sep="\t")


MAXQUANT = {
    "Peptides {}": FEW,
    "Sequence coverage {} [%]": FEW / 3,
    "Intensity {}": RAW,
    "iBAQ {}": RAW / 7,
    "LFQ intensity {}": LFQ,
}
PROGRAMS = {
    "MaxQuant": (MAXQUANT, LFQ),
    "MaxQuant's peptides": ({"Experiment {}": FEW, "Intensity {}": RAW}, RAW),
    "one block": ({"LFQ intensity {}": LFQ}, LFQ),
    "through R": ({"Unique.peptides.{}": FEW, "LFQ.intensity.{}": LFQ}, LFQ),
    "SILAC": (
        {"Ratio H/L {}": BETAS * 3, "Ratio H/L normalized {}": BETAS * 2, "Intensity L {}": RAW},
        BETAS * 2,
    ),
    "sites": (
        {"Intensity {}": LFQ + RAW, "Intensity {}___1": LFQ, "Intensity {}___2": RAW},
        LFQ + RAW,
    ),
    "FragPipe": (
        {"{} Spectral Count": FEW, "{} Intensity": RAW, "{} Total Intensity": RAW + 9},
        RAW,
    ),
    "FragPipe with MaxLFQ": ({"{} Intensity": RAW, "{} MaxLFQ Intensity": LFQ}, LFQ),
    "FragPipe without intensities": ({"{} Spectral Count": FEW, "{} Intensity": 0 * RAW}, FEW),
    "AlphaPept": ({"{}_LFQ": LFQ, "{}": RAW}, LFQ),
    "Spectronaut": (
        {"[{n}] {}.raw.PG.NrOfPrecursorsIdentified": FEW, "[{n}] {}.raw.PG.Quantity": LFQ},
        LFQ,
    ),
    "Proteome Discoverer": (
        {"Abundances (Normalized): {}": LFQ, "Abundance: {}": RAW, "Abundances Count: {}": FEW},
        LFQ,
    ),
    "MZmine": ({"{}.mzML Peak height": LFQ, "{}.mzML Peak area": RAW}, RAW),
    "Bracken": ({"{}.bracken_num": COUNTS, "{}.bracken_frac": SHARES}, COUNTS[:, :4]),
    "counts and FPKM": ({"{}_fpkm": SHARES * 1e3, "{}_count": COUNTS}, COUNTS[:, :4]),
    "counts, also normalised": ({"{}_count": COUNTS, "{}_norm_count": COUNTS / 3}, COUNTS[:, :4]),
    "betas": ({"{}.AVG_Beta": BETAS, "{}.Detection Pval": P_VALUES}, BETAS),
    "betas without a label": ({"{}": BETAS, "{} Detection Pval": P_VALUES}, BETAS),
    "numbered p-values": ({"{}": BETAS, "Detection Pval.{n}": P_VALUES}, BETAS),
    "betas and signals": ({"{}.Signal_A": U, "{}.Signal_B": M, "{}.AVG_Beta": BETAS}, BETAS),
    "signals": (
        {"{} Unmethylated Signal": U, "{} Methylated Signal": M, "{} Detection Pval": P_VALUES},
        M / (M + U + 100),
    ),
    "bisulfite reads": ({"{}_meth": FEW, "{}_unmeth": FEW[::-1]}, FEW / (FEW + FEW[::-1])),
}


@pytest.mark.parametrize("interleaved", [False, True])
@pytest.mark.parametrize("program", PROGRAMS)
def test_the_usual_block_is_taken(table, program, interleaved):
    blocks, expected = PROGRAMS[program]
    found = table(text(blocks, interleaved=interleaved, Score=SCORES, Mass=SCORES * 31))
    assert found.samples.tolist() == SAMPLES
    np.testing.assert_allclose(found.values, expected.T)


def test_the_notes_name_the_block_and_the_others(table):
    notes = table(text(MAXQUANT, Intensity=RAW.sum(axis=1))).notes
    assert "Took the 4 columns 'LFQ intensity'; values= picks another block: 'Peptides'" in notes[1]
    assert notes[2].endswith("set aside: Intensity.")


@pytest.mark.parametrize(("total", "part"), [("___1", " {}___1"), (" L", " L {}")])
def test_totals_of_sites_and_silac_labels_are_no_samples(table, total, part):
    written = text({"Intensity {}": RAW, f"Intensity{part}": LFQ}, **{f"Intensity{total}": SCORES})
    np.testing.assert_allclose(table(written).values, RAW.T)


def test_channels_summed_over_experiments_are_no_samples(table):
    label = "Reporter intensity corrected "
    blocks = {label + "{}": RAW, label + "{} A": LFQ, "Reporter intensity count {} A": FEW}
    assert table(text(blocks, list("1234"))).samples.tolist() == ["1 A", "2 A", "3 A", "4 A"]


DESIGNS = [
    ["WT_{}", "KO_{}"],
    ["{}_tumour", "{}_normal"],
    ["{}_day0", "{}_day7"],
    ["{}", "{}_treated"],
    ["{}", "{}_norm"],
    ["{}_alpha", "{}_beta"],
    ["Peptides_{}", "Control_{}"],
    ["CPM_{}", "DMSO_{}"],
    ["Area_{}", "Edge_{}"],
    ["{}_total", "{}_polysome"],
    ["Fraction_{}", "Input_{}"],
]


@pytest.mark.parametrize("stems", [list("1234"), ["P1", "P2", "P3", "P4"]])
@pytest.mark.parametrize("second", ["alike", "shallow", "blank"])
@pytest.mark.parametrize("forms", DESIGNS, ids=" ".join)
def test_a_design_is_no_set_of_blocks(table, forms, second, stems):
    values = {"alike": COUNTS[:, 4:], "shallow": COUNTS[:, 4:] // 50, "blank": FEW // 27}[second]
    written = frame(dict(zip(forms, (COUNTS, values), strict=True)), stems)
    pd.testing.assert_frame_equal(
        table(written.to_csv()).frame(), written.T, check_dtype=False, check_names=False
    )


@pytest.mark.parametrize(
    "blocks",
    [
        {"{}_foo": COUNTS, "{}_bar": SHARES},
        {"foo {}": LFQ.round(), "bar {}": FEW},
        {"{}.foo": BETAS, "{}.bar": P_VALUES},
        {"{}_foo": LFQ, "{}_bar": np.log2(LFQ)},
    ],
)
def test_unknown_blocks_are_listed_and_can_be_named(table, blocks):
    with pytest.raises(InputError, match=r"'foo' \(such as .*'bar'.*values='foo'.*values='\*'"):
        table(text(blocks))
    found = table(text(blocks), values="BAR")
    assert found.samples.tolist() == SAMPLES
    np.testing.assert_allclose(found.values, [*blocks.values()][1].T)
    assert len(table(text(blocks), values="*").samples) == 8


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [
        ("Intensity", RAW),
        ("ibaq", RAW / 7),
        ("lfq", LFQ),
        ("LFQ intensity ", LFQ),
        ("Intensity *", RAW),
        ("pept*", FEW),
        ("sequence_coverage", FEW / 3),
    ],
)
def test_a_block_by_its_name_or_a_pattern(table, wanted, expected):
    found = table(text(MAXQUANT, Intensity=RAW.sum(axis=1), Peptides=FEW[:, 0]), values=wanted)
    assert found.samples.tolist() == SAMPLES
    np.testing.assert_allclose(found.values, expected.T)


@pytest.mark.parametrize(
    ("wanted", "ids"),
    [
        ("*_tumour", ["P1", "P2", "P3"]),
        ("normal", ["P1", "P2", "P3"]),
        ("p[12]*", ["P1_tumour", "P2_tumour", "P1_normal", "P2_normal"]),
        ("p3_normal", ["P3_normal"]),
        ("Length", ["Length"]),
    ],
)
def test_a_pattern_picks_columns_of_any_table(table, wanted, ids):
    blocks = {"{}_tumour": COUNTS, "{}_normal": COUNTS[:, 4:]}
    written = text(blocks, ["P1", "P2", "P3"], Length=FEW[:, 0])
    assert table(written, values=wanted).samples.tolist() == ids


def test_a_pattern_picks_features_where_samples_are_rows(table):
    found = table("sample,CD3_mean,CD4_mean,size\na,1,2,3\nb,4,5,6\n", values="*_mean")
    assert found.frame().to_dict("list") == {"CD3_mean": [1, 4], "CD4_mean": [2, 5]}


def test_the_plain_twins_of_a_block_can_be_named(table):
    found = table(text(PROGRAMS["AlphaPept"][0], Score=SCORES), values="plain")
    np.testing.assert_allclose(found.values, RAW.T)


@pytest.mark.parametrize(
    ("wanted", "cause"),
    [("TPM", "names no block.*'Peptides', .*'iBAQ'"), ("*wt*", "several columns for each sample")],
)
def test_a_request_that_cannot_be_met_lists_the_blocks(table, wanted, cause):
    with pytest.raises(InputError, match=cause):
        table(text(MAXQUANT), values=wanted)


def test_ids_stay_whole_if_the_annotations_have_them_so(table):
    names = [f"LFQ intensity {sample}" for sample in SAMPLES]
    assert table(text(MAXQUANT), samples=set(names)).samples.tolist() == names


def test_a_word_and_a_number_may_be_the_whole_id(table):
    assert table(text({"Area_{}": COUNTS}, list("123"))).samples[0] == "Area_1"


def test_a_name_that_pandas_numbered_loses_no_sample(table):
    names = ["count", "count.1", "count.2"]
    assert table(text({"{}": COUNTS}, names)).samples.tolist() == names


def test_a_label_of_several_words_needs_no_second_block(table):
    found = table(text({"LFQ intensity {}": LFQ}, Wert=FEW[:, 0] // 20))
    assert found.samples.tolist() == SAMPLES


def test_the_ids_may_come_last_as_perseus_writes_them(table):
    written = frame(MAXQUANT).assign(**{"Protein IDs": lambda cells: cells.index})
    header, *rows = written.to_csv(sep="\t", index=False).splitlines()
    types = "#!{Type}" + "E\t" * 20 + "T"
    found = table("\n".join([header, types, *rows]))
    assert (found.samples.tolist(), found.features.tolist()) == (SAMPLES, written.index.tolist())


def test_the_ids_may_follow_an_index(table):
    written = frame(PROGRAMS["betas"][0]).rename_axis("TargetID").reset_index()
    found = table(written.to_csv(index_label="Index"), samples_in="columns")
    assert (found.samples.tolist(), found.features[0]) == (SAMPLES, "P0")


def test_summaries_of_groups_do_not_displace_the_samples(table):
    summaries = frame({"{}_count": COUNTS[:, 2:], "{}_logFC": BETAS - 0.5}, ["A", "B"])
    samples = frame({"S{}": COUNTS}, list("123456"))
    assert table(samples.join(summaries).to_csv()).samples.tolist() == list(samples)


@pytest.mark.parametrize(
    ("header", "taken"),
    [
        ("Length EffectiveLength TPM NumReads", "NumReads"),
        ("length eff_length est_counts tpm", "est_counts"),
        ("effective_length expected_count TPM FPKM IsoPct", "expected_count"),
        ("expected_count TPM posterior_mean_count pme_TPM pme_FPKM", "expected_count"),
        ("unstranded stranded_first stranded_second tpm_unstranded", "unstranded"),
        ("coverage FPKM FPKM_conf_lo FPKM_conf_hi", "FPKM"),
        ("taxonomy_id kraken_assigned_reads added_reads new_est_reads", "new_est_reads"),
    ],
)
def test_the_file_of_one_sample_gives_its_usual_column(table, header, taken):
    written = frame({"{}": COUNTS}, header.split())
    found = table(written.to_csv())
    assert found.frame().T.to_dict() == written[[taken]].to_dict()


def test_star_writes_no_header(table):
    written = "N_unmapped\t9\t9\t9\ng1\t5\t1\t4\ng2\t7\t0\t7\n"
    assert table(written).frame().T.to_dict("list") == {"unstranded": [5, 7]}
    assert table(written, values="stranded_second").values.tolist() == [[4, 7]]


@pytest.mark.parametrize("no", ["", "False"])
def test_decoys_and_contaminants_are_dropped_and_counted(table, no):
    yes = "True" if no else "+"
    written = frame(MAXQUANT).assign(Reverse=no, Contaminant=no)
    written.loc[["P0", "P1"], "Reverse"] = written.loc[["P1", "P2"], "Contaminant"] = yes
    found = table(written.to_csv())
    np.testing.assert_allclose(found.values, LFQ[3:].T)
    assert found.notes[-1] == "Dropped 2 decoys and 1 contaminant from the 60 rows."


def test_without_flags_the_ids_show_decoys(table):
    ids = ["REV__P1", "rev_sp|P2|A", "CON__P3", "contam_sp|P4|B", "REV1", "CON_1", "P5;CON__P5"]
    found = table("protein,a,b\n" + "".join(f"{name},1,2\n" for name in ids))
    assert found.features.tolist() == ids[4:]


def test_gistic_repeats_its_calls_as_values(table):
    found = table(
        "Unique Name\tq values\tA\tB\nPeak 1\t0.01\t0\t2\nPeak 1 - CN values\t0.01\t0.02\t1.3\n",
        samples_in="columns",
    )
    assert found.frame().to_dict() == {"Peak 1": {"A": 0, "B": 2}}


NAMES = ["S1", "S2", "LFQ", "Intensity", "beta", "Methylated", "Unmethylated", "pval", "[1]", "L"]


@settings(max_examples=150)
@given(
    st.lists(st.lists(st.sampled_from(NAMES), max_size=3).map(" ".join), min_size=2, max_size=9),
    st.none() | st.sampled_from([*NAMES, "plain"]) | st.text("S1*?[]!- ", max_size=4),
    st.integers(0, 99),
)
def test_any_header_gives_a_table_or_a_message(tmp_path_factory, names, wanted, seed):
    rng = np.random.default_rng(seed)
    pool = np.column_stack([LFQ, FEW, BETAS, P_VALUES, np.tile([0, np.nan, np.inf, -1], (N, 1))])
    cells = pool[: rng.choice([1, 3, N]), rng.integers(pool.shape[1], size=len(names))]
    path = tmp_path_factory.getbasetemp() / "header.csv"
    pd.DataFrame(cells, columns=names).rename("g{}".format).rename_axis("gene").to_csv(path)
    with suppress(InputError):
        found = read_file(path, Request(values=wanted))
        assert found.values.shape == (len(set(found.samples)), len(found.features))


@pytest.mark.parametrize(
    ("usual", "other"),
    [("{}(count)", "{}(FPKM)"), ("FPKM.{}", "cov.{}"), ("{} Log Ratio", "{} Unshared Log Ratio")],
)
def test_labels_in_brackets_and_of_further_programs(table, usual, other):
    found = table(text({other: RAW, usual: LFQ}))
    assert found.samples.tolist() == SAMPLES
    np.testing.assert_allclose(found.values, LFQ.T)


def test_a_number_may_follow_its_label_directly(table):
    blocks = {"coverage{}": 4 * FEW + 4, "numCs{}": FEW + 1, "numTs{}": 3 * FEW + 3}
    found = table(text(blocks, list("1234")))
    assert found.samples.tolist() == list("1234")
    np.testing.assert_allclose(found.values, 0.25)


@pytest.mark.parametrize(
    "forms",
    [("Raw signal {}", "Corrected signal {}"), ("{}_raw", "{}_norm"), ("{}", "{} batch adjusted")],
)
def test_labels_that_name_stages_of_processing_are_no_design(table, forms):
    written = text(dict(zip(forms, (RAW, LFQ), strict=True)), ["S1", "S2", "S3", "S4"])
    with pytest.raises(InputError, match="several columns"):
        table(written)


def test_a_block_that_was_computed_from_the_other_is_no_design(table):
    rng = np.random.default_rng(1)
    scaled = RAW * rng.lognormal(0, 0.3, (N, 1)) * rng.lognormal(0, 0.3, 4)
    written = text({"Before {}": RAW, "After {}": scaled.round(1)})
    with pytest.raises(InputError, match="several columns"):
        table(written)
    np.testing.assert_allclose(table(written, values="After").values, scaled.round(1).T)


@pytest.mark.parametrize(
    "labels", [("Tumour", "Normal"), ("Mutant", "Corrected"), ("Raw milk", "Boiled milk")]
)
def test_pairs_that_are_very_alike_are_still_samples(table, labels):
    treated = RAW * np.random.default_rng(1).lognormal(0, 0.03, RAW.shape)
    blocks = {f"{labels[0]} {{}}": RAW, f"{labels[1]} {{}}": treated.round(1)}
    assert len(table(text(blocks, ["S1", "S2", "S3", "S4"])).samples) == 8
