"""Sequences in FASTA files and in tables."""

import gzip
import json

import pytest

import unshuffle
from unshuffle._core.errors import InputError
from unshuffle.io import read_sequences

FASTA = ">a family=x\nMKV-LA\n>b family=y size=2\nMKI.LG\n"


@pytest.mark.parametrize(
    "content",
    [
        FASTA,
        gzip.compress(FASTA.encode(), mtime=0),
        FASTA.encode("utf-16"),
        "\ufeff" + FASTA.replace("\n", "\r\n"),
        "; made today\n\n> a family=x\nmkv\n; a remark\n-la*\n\n>b family=y size=2\nMKI.\nLG",
        ">a [family=x]\n1 MKV-LA\n>b words family=y size=2 more words\nMKI.LG 6\n",
    ],
)
def test_fasta_however_it_is_written(table, content):
    found = table(content)
    assert (found.kind, found.strings) == ("sequences", ["MKV-LA", "MKI.LG"])
    assert list(found.frame().index) == ["a", "b"] and found.frame().shape == (2, 0)
    assert found.annotations[0].to_dict("list") == {"family": ["x", "y"], "size": ["", "2"]}


def test_uniprot_headers(table):
    found = table(">sp|P1|A_HUMAN Kinase OS=Homo sapiens OX=9606\nMKV\n")
    assert found.annotations[0].loc["sp|P1|A_HUMAN"].tolist() == ["Homo sapiens", "9606"]


def test_fasta_ids_take_the_whole_header_if_they_must(table):
    assert list(table(">seq 1\nAC\n>seq 2\nAG\n").frame().index) == ["seq 1", "seq 2"]


def test_commands_on_fasta(run, tmp_path):
    (tmp_path / "a.fa").write_text(FASTA)
    assert "2 sequences" in run("inspect", "a.fa").stdout
    facts = json.loads(run("inspect", "a.fa", "--json").stdout)
    assert (facts["n_samples"], facts["kind"], facts["total_length"]) == (2, "sequences", 12)
    refused = run("discover", "a.fa")
    assert refused.exit_code == 2 and "sequences" in refused.stderr
    assert read_sequences("a.fa").to_dict() == {"a": "MKV-LA", "b": "MKI.LG"}
    with pytest.raises(InputError, match="read_sequences"):
        unshuffle.read("a.fa")


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        ("ACGTAC\nGGTTAA\n\nACCA\n", "123"),
        ("sequence\nACGTAC\nGGTTAA\nACCA\n", "123"),
        ("name,reads,seq\na,5,ACGTAC\nb,7,GGTTAA\nc,9,ACCA\n", "abc"),
        ("Details,,Values\nid,seq,reads\na,ACGTAC,5\nb,GGTTAA,7\nc,ACCA,9\n", "abc"),
        ("id,seq,mass\n,,kDa\na,ACGTAC,5\nb,GGTTAA,7\nc,ACCA,9\nTotal,,21\n", "abc"),
        ("a\tACGTAC\nb\tGGTTAA\nc\tACCA\n", "abc"),
    ],
)
def test_sequences_outside_fasta(table, content, ids):
    found = table(content, "sequences")
    assert (found.strings, list(found.frame().index)) == (["ACGTAC", "GGTTAA", "ACCA"], list(ids))
