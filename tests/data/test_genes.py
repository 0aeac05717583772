"""Telling human genes from other features, and matching their ids."""

import numpy as np
import pandas as pd
import pytest

from unshuffle.data import genes
from unshuffle.data.genes import feature_symbols, human_genes, match_genes

KNOWN = pd.DataFrame(
    [
        ("CD79A", "ENSG00000105369", 973),
        ("TP53", "ENSG00000141510", 7157),
        ("XIST", "ENSG00000229807", 7503),
        ("HLA-DRA", "ENSG00000204287", 3122),
        ("MT-CO1", "ENSG00000198804", 4512),
        ("SEPTIN9", "ENSG00000184640", 10801),
    ],
    columns=["symbol", "ensembl", "entrez"],
)
SYMBOLS = list(KNOWN["symbol"])
ENTREZ = [*KNOWN["entrez"], *genes._table("entrez")[1000:20_000:100].tolist()]


@pytest.mark.parametrize(
    "ids",
    [
        list(KNOWN["ensembl"]),
        [f"{name}.12" for name in KNOWN["ensembl"]],
        ENTREZ,
        [f"{number}.0" for number in ENTREZ],
        [f"X|{number}" for number in ENTREZ],
        [f"X ({number})" for number in ENTREZ],
    ],
)
def test_each_kind_of_id_gives_the_symbol(ids):
    assert feature_symbols(pd.Index(ids))[:6] == SYMBOLS
    assert list(human_genes(ids)[:6]) == list(human_genes(SYMBOLS))


def test_symbols_stay_as_they_are_and_former_ones_are_found():
    written = ["CD79A", "TP53", "XIST", "HLA.DRA", "MT-CO1", "SEPT9"]
    assert not any(feature_symbols(written))
    assert list(human_genes(written)) == list(human_genes(SYMBOLS))


@pytest.mark.parametrize(
    "ids",
    [
        pd.RangeIndex(5000),
        pd.RangeIndex(1, 4),
        pd.RangeIndex(12, 40),
        np.random.default_rng(0).choice(9000, 500).tolist(),
        ["Cd79a", "Trp53", "Xist", "Actb"],
        ["ENSMUSG00000086503", "ENSMUSG00000069045"],
        ["AGE", "BMI", "SEX", "HEIGHT", "CRP"],
        [f"C{number}" for number in range(1, 10)],
        [],
    ],
)
def test_other_features_are_no_human_genes(ids):
    assert not (human_genes(ids) >= 0).any()
    assert not any(feature_symbols(ids))


def test_the_table_is_not_read_for_ids_of_another_shape(golub, monkeypatch):
    monkeypatch.setattr(genes, "_table", None)
    for ids in (golub[0].columns, ["g1", "g2"], ["cg00000029", "cg00000165"], ["Actb", "Gad2"]):
        assert (human_genes(ids) == -1).all()
        assert not any(feature_symbols(ids))


def test_a_column_of_symbols_serves_probes_and_other_species():
    probes = [f"20{number}_at" for number in range(7)]
    column = ["CD79A /// MIR1", *SYMBOLS[1:], "---"]
    assert feature_symbols(probes, column) == [*SYMBOLS, ""]
    assert list(human_genes(probes, column)) == [*human_genes(SYMBOLS), -1]
    assert feature_symbols(["FBgn0000490", "FBgn0284084"], ["dpp", "wg"]) == ["dpp", "wg"]


@pytest.mark.parametrize(
    "column", [["protein_coding"] * 6, [f"the gene {name}" for name in "abcdef"], [np.nan] * 6]
)
def test_other_descriptions_do_not_replace_the_symbols(column):
    assert feature_symbols(list(KNOWN["ensembl"]), column) == SYMBOLS


def test_symbols_do_not_give_way_to_the_ids_that_describe_them():
    assert not any(feature_symbols(SYMBOLS, list(KNOWN["ensembl"])))


@pytest.mark.parametrize("wanted", KNOWN)
@pytest.mark.parametrize("offered", KNOWN)
def test_lists_match_across_kinds_of_id(wanted, offered):
    matches = match_genes([*KNOWN[wanted], "nothing"], KNOWN[offered][::-1])
    assert matches.places.tolist() == [5, 4, 3, 2, 1, 0, -1]
    assert (genes.ACROSS_KINDS in matches.respelt) == (wanted != offered)


def test_numbered_features_match_no_symbols():
    assert match_genes(SYMBOLS, range(12_000)).found == 0


def test_the_bundled_files_are_small():
    assert sum(file.stat().st_size for file in genes.BUNDLED.iterdir()) < 3_000_000


def test_the_table_agrees_with_ensembl_s_own(shared_data):
    table = pd.read_table(shared_data / "biology/ensembl_to_symbol_human.tsv.gz").dropna()
    table = table.drop_duplicates("ensgene", keep=False)
    ours = np.array(feature_symbols(table["ensgene"].tolist()))
    assert np.mean(ours != "") > 0.95
    assert np.mean((ours == table["symbol"])[ours != ""]) > 0.97


@pytest.mark.parametrize("prefix", ["ENSSSCG", "ENSBTAG", "ENSGALG", "ENSMMUG"])
def test_ensembl_ids_of_another_species_outweigh_symbols_like_ours(prefix):
    ids = [f"{prefix}{number:011}" for number in range(len(SYMBOLS))]
    for features, descriptions in [(ids, SYMBOLS), (SYMBOLS, ids), (SYMBOLS + ids[:2], None)]:
        assert (human_genes(features, descriptions) == -1).all()
    assert feature_symbols(ids, SYMBOLS) == SYMBOLS
    assert (human_genes([*KNOWN["ensembl"], *ids[:2]])[:6] >= 0).all()  # as in a xenograft
