"""Genotypes in unusual forms are still known, and tables that only look like them are not."""

from pathlib import Path

import genotype_writers as files
import numpy as np
import pandas as pd
import pytest
from genotype_writers import OF_ALLELES, lines, saved, two_populations
from numpy import nan
from numpy.testing import assert_array_equal

import unshuffle
from unshuffle import InputError
from unshuffle.io import Request, _registry
from unshuffle.io._genotypes import formats

R_FILES = Path(__file__).with_name("r_files")
SIZES = two_populations(np.random.default_rng(1), 30, 8)
SNPS = two_populations(np.random.default_rng(2), 30, 20, snps=True)


def as_read(alleles):
    return np.where(alleles == 0, nan, alleles).reshape(len(alleles), -1)


def in_cells(alleles, spell):
    """`spell` takes the number of the locus and both alleles."""
    header = ["id", *(f"loc{locus}" for locus in range(alleles.shape[1]))]
    rows = [
        [f"i{number}", *(spell(locus, *pair) for locus, pair in enumerate(own))]
        for number, own in enumerate(alleles)
    ]
    return lines([header, *rows], "\t")


@pytest.mark.parametrize(
    "spell",
    [
        lambda locus, a, b: f"{1000 * a + b:.5E}" if locus < 2 else 1000 * a + b,
        lambda _, a, b: f"{1000 * a + b:.18e}",
        lambda locus, a, b: f"{1000 * a + b:.2f}" if locus == 3 else 1000 * a + b,
        lambda locus, a, b: f"{a:03}/{b:03}" if locus == 3 else 1000 * a + b,
        lambda _, a, b: f"{1000 * a + b:,}",
        lambda _, a, b: f"{a}-{b}",
        lambda _, a, b: f"{a}_{b}",
    ],
)
def test_no_notation_loses_a_locus(table, spell):
    assert_array_equal(table(in_cells(SIZES, spell)).values, as_read(SIZES))


def test_a_rounded_genotype_is_refused(table):
    text = in_cells(SIZES, lambda locus, a, b: 1000 * a + b if locus else "1.52E+05")
    with pytest.raises(InputError, match=r"'1\.52E\+05' at the locus 'loc0'"):
        table(text)


@pytest.mark.parametrize("between", ["", "/"])
def test_microsatellites_may_have_few_homozygotes(table, rng, between):
    alleles = 100 + 2 * rng.integers(0, 15, (60, 10, 2))
    found = table(in_cells(alleles, lambda _, a, b: f"{a}{between}{b}"))
    assert_array_equal(found.values, as_read(alleles))


def test_alleles_of_one_digit_take_the_names_of_loci(table):
    text = in_cells(SNPS, lambda locus, a, b: f"{a}{b}" if locus else 25)
    assert_array_equal(table(text.replace("loc0", "height")).values, as_read(SNPS[:, 1:]))
    assert table(text.replace("loc", "item"), samples_in="rows").values.shape == (30, 20)


@pytest.mark.parametrize("unit", ["-", "bp", "(bp)"])
@pytest.mark.parametrize(("name", "n_above"), [("GenAlEx", 3), ("152156", 1), ("152/156", 1)])
def test_a_row_of_units_is_no_individual(table, name, n_above, unit):
    rows = OF_ALLELES[name](SIZES).splitlines()
    rows.insert(n_above, "," + f",{unit}" * (rows[-1].count(",") - 1))
    assert_array_equal(table("\n".join(rows)).values, as_read(SIZES))


@pytest.mark.parametrize("gap", ["-9", "NA", "0"])
@pytest.mark.parametrize("n_rows", [1, 2])
@pytest.mark.parametrize("alleles", [SIZES, SNPS], ids=["fragments", "small numbers"])
def test_a_population_may_be_unknown_in_a_structure_file(table, alleles, n_rows, gap):
    text = files.structure(alleles, header=False, n_rows=n_rows)
    assert "ind5\t1\t" in text
    assert_array_equal(table(text.replace("ind5\t1\t", f"ind5\t{gap}\t")).values, as_read(alleles))


@pytest.mark.parametrize(("first", "second"), [("81", "82"), ("82\tNorth", "82\tSouth")])
def test_the_number_of_a_population_may_be_as_high_as_a_fragment(table, first, second):
    rows = [row.split("\t") for row in files.structure(SIZES, header=False).splitlines()]
    rows = [[name, first if pop == "1" else second, *rest] for name, pop, *rest in rows]
    assert_array_equal(table(lines(rows, "\t")).values, as_read(SIZES))


def test_the_loci_of_a_genepop_file_may_have_spaces(table):
    found = table(files.genepop(SNPS).replace("\nm", "\nLocus "))
    assert_array_equal(found.values, as_read(SNPS))
    assert found.features[0] == "Locus 1.allele1"


def is_claimed(path, frame):
    frame.rename(columns="Q{}".format).to_csv(path, na_rep="NA")
    with _registry._file(path) as file:
        return any(row.recognises(file, Request()) for row in formats.BY_TEXT)


@pytest.mark.parametrize(
    "cells",
    ["7/10 8/10 9/10 10/10", "20/20 20/25 20/40", "Y/Y Y/N N/N", "AA AB BB BC CC CD DD"],
)
def test_scores_and_grades_are_no_genotypes(tmp_path, rng, cells):
    assert not is_claimed(tmp_path / "table", pd.DataFrame(rng.choice(cells.split(), (40, 6))))


def test_two_visits_of_each_patient_are_no_structure_file(tmp_path, rng):
    patients = [f"P{row // 2}" for row in range(60)]
    for levels in ([110, 120, 130, 140], [68, 69, 70, 71], [2018, 2020, 2022]):
        assert not is_claimed(tmp_path / "a", pd.DataFrame(rng.choice(levels, (60, 6)), patients))
    answers = pd.DataFrame(rng.choice([1, 2, 3, nan], (30, 6)).repeat(2, axis=0), patients)
    assert not is_claimed(tmp_path / "b", answers)
    answers[0] = [1, 2] * 30
    assert not is_claimed(tmp_path / "c", answers.fillna(-9).astype(int))


def test_adegenets_individuals_are_in_rows():
    found = _registry.read_file(R_FILES / "genind.rds")
    assert list(found.samples) == ["a", "b", "é"]
    assert found.annotations[-1]["population"].tolist() == ["pop1", "pop1", "pop2"]
    with pytest.raises(InputError, match=r"class genlight.*as\.matrix\(x\)"):
        unshuffle.read(R_FILES / "genlight.rds")


def test_a_data_frame_of_r_may_have_both_alleles_in_a_cell():
    found = unshuffle.read(R_FILES / "loci.rds")
    assert found.loc["b"].tolist() == [152, 156, 98, 98, 203, 203]


def traw(copies, alleles):
    people = [f"f_{number}" for number in range(len(copies))]
    header = ["CHR", "SNP", "(C)M", "POS", "COUNTED", "ALT", *people]
    rows = [[1, f"rs{at}", 0, at, *alleles, *own] for at, own in enumerate(copies.T)]
    return lines([header, *rows], "\t")


def test_a_traw_file_may_count_the_other_allele_or_meet_a_model_without_alleles(tmp_path, rng):
    copies = rng.binomial(2, np.repeat([[0.2], [0.8]], 15, axis=0), (30, 20))
    first = saved(tmp_path / "first", traw(copies, "AG"))
    found = unshuffle.cluster(first, 2, method="kmeans")
    turned = unshuffle.predict(found, saved(tmp_path, traw(2 - copies, "GA")), details=True)
    assert turned["nearest"].tolist() == found.labels.tolist()

    earlier = unshuffle.cluster(pd.DataFrame(copies).add_prefix("rs"), 2, method="kmeans")
    placed = unshuffle.predict(earlier, first, details=True)
    assert placed["nearest"].tolist() == earlier.labels.tolist()
    assert any("which allele it counts at 20 SNPs" in note for note in placed.attrs["notes"])
