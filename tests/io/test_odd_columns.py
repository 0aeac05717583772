"""Columns of numbers that are no samples, poor samples that are, and other clutter in a table."""

import numpy as np
import pandas as pd
import pytest

N = 200
_rng = np.random.default_rng(0)
_LEVELS = _rng.lognormal(0, 1.5, (N, 1)) * _rng.lognormal(0, 0.3, (N, 9))
TABLES = {
    "counts": _rng.poisson(150 * _LEVELS),
    "intensities": (1e6 * _LEVELS).round(1),
    "logs": (9 + np.log2(_LEVELS)).round(3),
    "betas": (_LEVELS / (1 + _LEVELS)).round(4),
}
FACTS = {
    "chromosome": _rng.integers(1, 23, N),
    "chromosome with X": _rng.choice([*map(str, range(1, 23)), "X"], N),
    "length": _rng.integers(500, 9000, N),
    "taxon": _rng.integers(10**4, 10**6, N),
    "score": _rng.uniform(2, 320, N).round(2),
    "q-value": (_rng.random(N) ** 4 / 100).round(8),
}


def frame(kind):
    genes = pd.Index([f"g{row}" for row in range(N)], name="gene")
    return pd.DataFrame(TABLES[kind][:, :8], genes, [f"S{n}" for n in range(1, 9)])


@pytest.mark.parametrize("place", [0, 8])
@pytest.mark.parametrize("fact", FACTS)
@pytest.mark.parametrize("kind", TABLES)
def test_a_fact_about_features_is_known_by_its_numbers(table, kind, fact, place):
    written = frame(kind)
    written.insert(place, "Wert", FACTS[fact])
    found = table(written.to_csv())
    assert found.samples.tolist() == list(frame(kind))
    assert "set aside: Wert." in found.notes[1]


@pytest.mark.parametrize("summary", ["sum", "mean"])
def test_a_summary_of_the_samples_is_none_of_them(table, summary):
    written = frame("counts").assign(overall=frame("counts").agg(summary, axis=1))
    assert len(table(written.to_csv()).samples) == 8
    assert len(table(written.to_csv(), values="*").samples) == 9


def _unusual_samples(kind):
    last = TABLES[kind][:, 8]
    rng = np.random.default_rng(1)
    samples = {
        "all zero": 0 * last,
        "mostly missing": np.where(rng.random(N) < 0.9, np.nan, last),
        "another tissue": rng.permutation(last),
    }
    if kind != "intensities":
        samples |= {"a few reads": rng.poisson(0.3, N)}
    if kind == "counts":
        samples |= {"shallow": rng.binomial(last, 0.002), "deep": last * 100}
    if kind == "intensities":
        noise = rng.lognormal(7, 1, N) * (rng.random(N) < 0.4)
        samples |= {"dilute": last / 1000, "noise": noise}
    return samples


@pytest.mark.parametrize("name", ["S9", "Liver"])
@pytest.mark.parametrize("kind", TABLES)
def test_a_poor_or_unusual_sample_stays(table, kind, name):
    for what, values in _unusual_samples(kind).items():
        assert name in table(frame(kind).assign(**{name: values}).to_csv()).samples, what


@pytest.mark.parametrize("name", ["S9", "Blank", "extraction NTC"])
def test_a_blank_without_gaps_is_known_by_its_name(table, name):
    written = frame("intensities").assign(**{name: FACTS["score"]})
    assert name in table(written.to_csv()).samples


def test_a_column_that_the_annotations_name_is_a_sample(table):
    written = frame("intensities").assign(Wert=FACTS["score"])
    assert len(table(written.to_csv(), samples=set(written)).samples) == 9


@pytest.mark.parametrize("separator", "\t,")
@pytest.mark.parametrize("lengths", [(40, 40, 40, 40), (1, 90, 1, 60)])
def test_long_lists_in_cells_do_not_change_the_separator(table, separator, lengths):
    rows = [f"g{n},{n}.5,7,{';'.join(map(str, range(size)))}" for n, size in enumerate(lengths)]
    found = table("\n".join(["gene,a,b,evidence", *rows]).replace(",", separator))
    assert found.values.tolist() == [[0.5, 1.5, 2.5, 3.5], [7] * 4]


def test_rows_may_leave_off_empty_descriptions(table):
    found = table("gene,a,b,Site IDs,note\nx,1,2\ny,3,4,7;8,seen\nz,5,6,9;10\n")
    assert found.values.tolist() == [[1, 3, 5], [2, 4, 6]]


def test_filtered_is_missing_among_numbers_but_a_category_among_words(table):
    written = "sample,a,water\nx,Filtered,Filtered\ny,2.5,Raw\nz,1,Filtered\nw,4,Raw\n"
    found = table(written)
    np.testing.assert_array_equal(found.values, [[np.nan], [2.5], [1], [4]])
    assert found.annotations[0]["water"].tolist() == ["Filtered", "Raw"] * 2
    assert table(written, "mixed").values["water"].tolist() == ["Filtered", "Raw"] * 2


@pytest.mark.parametrize("line", ["```", "```,,", "-----"])
def test_a_fence_or_a_rule_under_the_table_is_skipped(table, line):
    assert table(f"```csv\ngene,a,b\nx,1,2\ny,3,4\n{line}\n").values.tolist() == [[1, 3], [2, 4]]


@pytest.mark.parametrize("name", ["WT", "WT_mean"])
def test_the_mean_of_a_group_is_no_sample(table, name):
    samples = [f"{group}_{n}" for group in ("WT", "KO") for n in range(4)]
    written = frame("logs").set_axis(samples, axis=1)
    written.insert(4, name, written.iloc[:, :4].mean(axis=1).round(3))
    assert table(written.to_csv()).samples.tolist() == samples


def test_a_flag_is_no_poor_sample_among_intensities(table):
    written = frame("intensities").assign(Proteotypic=np.arange(N) % 2)
    assert len(table(written.to_csv()).samples) == 8


def test_lists_of_ids_and_of_numbers_do_not_outvote_tabs(table):
    ids, evidence = ";".join("P" * 30), ";".join("7" * 30)
    found = table(f"protein\ta\tb\tevidence\n{ids}\t1\t2\t\n" + f"x\t3\t4\t{evidence}\n" * 5)
    assert found.values.shape == (2, 6)
