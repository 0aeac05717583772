"""Folders with a subfolder for each sample, among the other files that the tools leave."""

import gzip
from contextlib import suppress

import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from PIL import Image

from unshuffle import InputError
from unshuffle.io import Request
from unshuffle.io._registry import read_file

COUNTS = pd.DataFrame(
    [[3, 0, 71], [5, 2, 40], [9, 1, 8]], ["a.1", "b", "c"], ["t1", "t2", "t3"], float
)
SALMON = "Name\tLength\tEffectiveLength\tTPM\tNumReads\n", "{}\t900\t750.5\t0.5\t{}\n", ""
KALLISTO = "target_id\tlength\teff_length\test_counts\ttpm\n", "{}\t900\t750.5\t{}\t0.5\n", ""
RSEM = "gene_id\ttranscript_id(s)\tlength\texpected_count\tTPM\n", "{}\tx,y\t900\t{}\t0.5\n", ""
GDC = (
    "# gene-model: GENCODE v36\ngene_id\tgene_name\tunstranded\tstranded_first\ttpm_unstranded\n"
    "N_unmapped\t\t9\t9\t\n",
    "{}\tname\t{}\t1\t0.5\n",
    "",
)
RCC = (
    "<Header>\nFileVersion,1.7\n</Header>\n\n<Code_Summary>\nCodeClass,Name,Accession,Count\n",
    "Endogenous,{},NM_1.1,{:.0f}\n",
    "</Code_Summary>\n\n<Messages>\n</Messages>\n",
)
HTSEQ = "", "{}\t{}\n", "__no_feature\t9\n"


def content(form, sample):
    start, line, end = form
    return start + "".join(line.format(*pair) for pair in COUNTS.loc[sample].items()) + end


def write(folder, name, form, others=()):
    for sample in COUNTS.index:
        files = dict.fromkeys(others, "other\t1\n") | {name: content(form, sample)}
        for pattern, text in files.items():
            path = folder / pattern.format(sample)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(gzip.compress(text.encode()) if ".gz" in name else text.encode())


@pytest.mark.parametrize(
    ("name", "form", "others"),
    [
        ("{}/quant.sf", SALMON, ["{}/cmd_info.json", "{}/aux_info/ambig_info.tsv", "{}_log.txt"]),
        ("out/{}/salmon/quant.sf.gz", SALMON, []),
        ("{}/quant.genes.sf", SALMON, ["{}/quant.sf"]),
        ("{}/abundance.tsv", KALLISTO, ["{}/abundance.h5", "{}/run_info.json"]),
        ("{0}/{0}.genes.results", RSEM, ["{0}/{0}.isoforms.results", "{0}/{0}.stat/{0}.cnt"]),
        ("{}.genes.results", RSEM, ["{}.isoforms.results"]),
        ("{0}/x{0}.rna_seq.augmented_star_gene_counts.tsv", GDC, ["MANIFEST.txt", "{}/logs/x"]),
        ("{}.rna_seq.augmented_star_gene_counts.tsv", GDC, []),
        ("{0}/{0}.counts.txt", HTSEQ, ["{}/alignment.txt"]),
        ("{0}/x{0}y{0}.htseq.counts", HTSEQ, ["{}/annotations.txt"]),
        ("{}.RCC", RCC, []),
    ],
)
def test_each_sample_is_named_after_its_subfolder_or_file(tmp_path, name, form, others):
    write(tmp_path, name, form, others)
    pd.testing.assert_frame_equal(read_file(tmp_path).frame(), COUNTS)


def test_plots_and_a_failed_run_are_left_out_and_named(tmp_path):
    write(tmp_path, "{}/quant.sf", SALMON)
    (tmp_path / "failed").mkdir()
    Image.new("L", (4, 4)).save(tmp_path / "failed/plot.png")
    assert "No sample was read from these subfolders: failed." in read_file(tmp_path).notes


def test_another_column_can_be_named(tmp_path):
    write(tmp_path, "{}/quant.sf", SALMON)
    assert (read_file(tmp_path, Request(values="TPM")).values == 0.5).all()


def test_a_fault_is_named_with_its_subfolder(tmp_path):
    write(tmp_path, "{}/quant.sf", SALMON)
    (tmp_path / "b/quant.sf").write_text(content(SALMON, "b").replace("t3", "t4"))
    with pytest.raises(InputError, match=r"b/quant.sf and a.1/quant.sf do not list the same"):
        read_file(tmp_path)


def test_it_does_not_guess_between_two_kinds_of_file(tmp_path):
    write(tmp_path, "{}/genes.txt", HTSEQ, ["{}/exons.txt"])
    with pytest.raises(InputError, match=r"each subfolder has exons.txt and genes.txt"):
        read_file(tmp_path)


@settings(max_examples=60, derandomize=True)
@given(st.integers(0, 220), st.integers(0, 60), st.binary(max_size=4))
def test_a_spoilt_rcc_file_is_read_or_refused(tmp_path_factory, start, length, patch):
    folder = tmp_path_factory.mktemp("rcc")
    spoilt = bytearray(content(RCC, "b").encode())
    spoilt[start : start + length] = patch
    for name in ("a.RCC", "b.RCC"):
        (folder / name).write_bytes(spoilt)
    with suppress(InputError):
        assert read_file(folder).samples.tolist() == ["a", "b"]
