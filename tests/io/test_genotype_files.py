"""Each format of genotypes is read with the right values, or refused with the cause."""

import gzip
import re

import genotype_writers as files
import numpy as np
import pandas as pd
import pytest
from genotype_writers import OF_ALLELES, OF_SNPS, saved, two_populations
from hypothesis import given, settings, strategies as st
from numpy import nan
from numpy.testing import assert_array_equal

import unshuffle
from unshuffle import InputError
from unshuffle.io import Request, _registry
from unshuffle.io._genotypes import bed, formats, vcf

SIZES = two_populations(np.random.default_rng(1), 30, 8)
SNPS = two_populations(np.random.default_rng(2), 30, 20, snps=True)
VCF_TOP = "##fileformat=VCFv4.3\n#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT a b c\n"


def as_vcf(*variants):
    return (VCF_TOP + "\n".join(variants)).replace(" ", "\t")


@pytest.mark.parametrize("alleles", [SIZES, SNPS], ids=["fragments", "small numbers"])
@pytest.mark.parametrize("name", OF_ALLELES)
def test_each_locus_gets_two_columns_of_alleles(tmp_path, name, alleles):
    found = unshuffle.read(saved(tmp_path, OF_ALLELES[name](alleles)))
    assert_array_equal(found, np.where(alleles == 0, nan, alleles).reshape(30, -1))
    assert list(found.index) == (
        list(map(str, range(1, 31))) if name == "FSTAT" else files.ids(SNPS)
    )
    locus = "locus1" if "no header" in name else "m1"
    assert list(found.columns[:2]) == [f"{locus}.allele1", f"{locus}.allele2"]


@pytest.mark.parametrize("name", OF_SNPS)
def test_a_snp_gets_the_copies_of_the_allele_in_its_name(tmp_path, name):
    found = unshuffle.read(saved(tmp_path, OF_SNPS[name](SNPS)))
    symbols = files.as_1_and_2(SNPS).astype(str) if "12" in name else files.BASES[SNPS]
    snps, counted = zip(*found.columns.str.extract(r"(\w+)_(\w)").to_numpy(), strict=True)
    copies = np.sum(symbols == np.array(counted)[:, None], axis=2)
    assert_array_equal(found, np.where(SNPS[:, :, 0] == 0, nan, copies))
    assert (list(found.index), list(snps)) == (files.ids(SNPS), files.loci(SNPS))
    assert name in ("bed", "raw") or "VCF" in name or (found.mean() <= 1).all()


@pytest.mark.parametrize("name", ["GenAlEx", "STRUCTURE, no header", "Genepop", "FSTAT"])
def test_the_population_is_an_annotation_of_categories(table, name):
    populations = table(OF_ALLELES[name](SIZES)).annotations[-1].iloc[:, 0]
    assert populations.str.lstrip("Ppo").tolist() == ["1"] * 15 + ["2"] * 15
    assert not populations.str.isdecimal().any()


@pytest.mark.parametrize(
    ("text", "values", "first"),
    [
        pytest.param(
            "3,2,1,2\nT,,,A\nInd,Pop,b1,b2,b3\nx,A,0,1,-1\ny,A,1,1,0\n",
            [[0, 1, nan], [1, 1, 0]],
            "b1",
            id="GenAlEx, binary",
        ),
        pytest.param(
            "2;2;1;2\n\nInd;Pop;L1;L2;;X;Y\nx;A;3;0;;51,2;7\ny;A;12;1;;50;8\n",
            [[3, nan], [12, 1]],
            "L1.allele1",
            id="GenAlEx, haploid, with coordinates",
        ),
        pytest.param(
            "2,2,1,2,1,2\nT,,,A,,R\nInd,Pop,L1,,L2,,Region\nx,A,9,9.3,0,0,R\ny,A,7,9,5,6,R\n",
            [[9, 9.3, nan, nan], [7, 9, 5, 6]],
            "L1.allele1",
            id="GenAlEx, with regions",
        ),
        pytest.param(
            "2,5,1,5\nT\nInd,Pop,L1a,L1b,L2a,L2b\nx,A,1,2,3,3\ny,A,2,2,4,3\n",
            [[1, 2, 3, 3], [2, 2, 4, 3]],
            "L1.allele1",
            id="GenAlEx, every column named, stale counts",
        ),
        pytest.param(
            "1,2,1,2\nT\nInd,Pop,L1,,,\nx,A,101,103,0,0\ny,A,101,105,107,109\n",
            [[101, 103, nan, nan], [101, 105, 107, 109]],
            "L1.allele1",
            id="GenAlEx, tetraploid",
        ),
        pytest.param(
            "Title\nL1, L2,\nmt\nPOP\nmy cat, 0102 101103\n  05\npop\n, 0000 103000 07\n",
            [[1, 2, 101, 103, 5, 5], [nan, nan, 103, nan, 7, 7]],
            "L1.allele1",
            id="Genepop, with loci of each length",
        ),
        pytest.param(
            "Title\nL1\nL2\nPop\nx, 01 120\ny, 00 122\n",
            [[1, 120], [nan, 122]],
            "L1.allele1",
            id="Genepop, haploid",
        ),
        pytest.param(
            'T,,\nL1,,\nL2,,\nPop,,\n"x ,",101,202\n"y ,",102,0\n"z ,",202,101\n',
            [[1, 1, 2, 2], [1, 2, nan, nan], [2, 2, 1, 1]],
            "L1.allele1",
            id="Genepop, from a spreadsheet",
        ),
        pytest.param(
            "1 2 4 1\nL1\nL2\n1 12 0\n1 44 31\n",
            [[1, 2, nan, nan], [4, 4, 3, 1]],
            "L1.allele1",
            id="FSTAT, one digit",
        ),
        pytest.param(
            "# Stacks\n\t\t1_3\t2_7\t4_2\n"
            "x\tA\t0\t1\t3\nx\tA\t0\t2\t3\ny\tB\t4\t1\t1\ny\tB\t4\t1\t3\n",
            [[nan, nan, 1, 2, 3, 3], [4, 4, 1, 1, 1, 3]],
            "1_3.allele1",
            id="STRUCTURE, with 0 for a gap",
        ),
        pytest.param(
            "x\t\t\t0\t1\t-9\nx\t\t\t2\t1\t-9\ny\t\t\t0\t3\t2\ny\t\t\t0\t1\t2\n",
            [[0, 2, 1, 1, nan, nan], [0, 0, 3, 1, 2, 2]],
            "locus1.allele1",
            id="STRUCTURE, with an allele 0",
        ),
        pytest.param(
            "rs1 rs2 rs3\n-1 500 70\nx 1 1 1 1 2 0 0\ny 2 2 2 1 1 2 1\n",
            [[1, 1, 1, 2, nan, nan], [2, 2, 1, 1, 2, 1]],
            "rs1.allele1",
            id="STRUCTURE, with distances",
        ),
        pytest.param(
            "Ind,Pop,age,L1,L2,L3\nx,A,3,98102,200200,0\ny,B,5,98098,200204,150150\n",
            [[98, 102, 200, 200, nan, nan], [98, 98, 200, 204, 150, 150]],
            "L1.allele1",
            id="six digits, from a spreadsheet",
        ),
        pytest.param(
            "rs#,alleles,pos,center,x,y,z\nr1,A/G,5,NA,AA,GA,NN\nr2,C/T,9,NA,TT,TT,CT\n",
            [[0, 0], [1, 0], [nan, 1]],
            "r1_G(/A)",
            id="HapMap",
        ),
        pytest.param(
            "sample,r1,r2,r3\nx,0/0,0|1,./.\ny,1/1,0/0,1/0\n",
            [[0, 1, nan], [2, 0, 1]],
            "r1",
            id="calls as in a VCF",
        ),
        pytest.param(
            as_vcf(
                "1 5 . A G . . . GT 0/1 1|1 ./.",
                "1 9 r2 C T,G . PASS . GT:AD 1/2:0,4,5 0|12:3 .:.",
                "X 3 r3 G A . . . GT:DP 1:8 ./1 |0|0",
            ),
            [[1, 2, 1], [2, 1, nan], [nan, nan, 0]],
            "1:5_G(/A)",
            id="VCF",
        ),
        pytest.param(
            as_vcf("1 5 r1 A G,T . . . GT 0 2 .").replace("\n", "\r\n").encode("utf-16"),
            [[0], [1], [nan]],
            "r1_G,T",
            id="VCF, haploid, in UTF-16",
        ),
    ],
)
def test_the_forms_of_each_format(table, text, values, first):
    found = table(text)
    assert_array_equal(found.values, values)
    assert found.features[0] == first


@pytest.mark.parametrize("name", ["GenAlEx", "STRUCTURE", "Genepop", "FSTAT", "152156"])
@pytest.mark.parametrize(
    "resaved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n"),
        lambda text: "Cats of the old town\n" + text + "Typed by the lab in May\n",
        lambda text: text.replace("ind1", "my cat 1"),
        lambda text: re.sub("[,\t]", ";", text),
    ],
)
def test_a_file_as_people_save_it(table, name, resaved):
    text = OF_ALLELES[name](SIZES)
    assert_array_equal(table(resaved(text)).values, table(text).values)


@pytest.mark.parametrize("n_rows", [1, 2])
@pytest.mark.parametrize("n_cut", [1, 3])
def test_a_structure_file_may_lack_labels_and_populations(table, n_rows, n_cut):
    rows = files.structure(SNPS, header=False, n_rows=n_rows).splitlines()
    found = table("\n".join(row.split("\t", n_cut)[-1] for row in rows))
    assert_array_equal(np.nan_to_num(found.values), SNPS.reshape(30, -1))


@pytest.mark.parametrize("name", ["GenAlEx", "152156"])
def test_a_workbook_is_read_like_its_text(tmp_path, table, name):
    text = OF_ALLELES[name](SNPS)
    rows = [line.split(",") for line in text.splitlines()]
    cells = pd.DataFrame(rows).map(lambda cell: int(cell) if cell.isdecimal() else cell)
    cells.to_excel(tmp_path / "book.xlsx", header=False, index=False)
    assert_array_equal(unshuffle.read(tmp_path / "book.xlsx"), table(text).values)


def test_a_structure_file_may_be_known_by_its_ending_alone(tmp_path):
    diploid = saved(tmp_path, {"str": "x 1 1 1 2 1 2 2\ny 1 2 2 1 1 1 2\nz 2 1 2 2 2 1 1\n"})
    assert unshuffle.read(diploid).loc["z"].tolist() == [1, 2, 2, 2, 1, 1]
    haploid = saved(tmp_path, {"str": "L1 L2 L3\nx 1 5 7 -9\ny 2 6 7 3\n"})
    assert unshuffle.read(haploid).loc["y"].to_dict() == {
        "L1.allele1": 6,
        "L2.allele1": 7,
        "L3.allele1": 3,
    }


def test_plain_pairs_keep_their_names_and_have_samples_in_rows(tmp_path):
    pairs = unshuffle.read(saved(tmp_path, files.in_pairs(SIZES)))
    assert (pairs.columns[0], pairs.shape) == ("m1a", (30, 16))
    whole = unshuffle.read(saved(tmp_path, files.genalex(SIZES)))
    for text in (files.genalex(SIZES).split("\n", 2)[2], whole.to_csv()):
        pd.testing.assert_frame_equal(unshuffle.read(saved(tmp_path, text)), whole)


def test_any_file_of_a_plink_set_or_its_folder_gives_the_genotypes(tmp_path):
    path = saved(tmp_path, files.bed(SNPS))
    for other in (tmp_path, path.with_suffix(".fam"), path.with_suffix(".bim")):
        assert_array_equal(unshuffle.read(other), unshuffle.read(path))
    source = unshuffle.inspect(path).dataset.source
    assert {file.suffix for file in source.other_files} == {".bim", ".fam"}


def test_a_ped_file_may_lack_its_map_or_hold_microsatellites(tmp_path, table):
    assert table(OF_SNPS["ped, recode 12"](SNPS)["ped"]).values.shape == (30, 20)
    assert table(OF_SNPS["tped"](SNPS)["tped"]).values.shape == (30, 20)
    compound = saved(
        tmp_path, {"ped": "#F I P M S P a b c\nf a 0 0 1 1 AG 00 TT\nf b 0 0 1 1 AA CC TT\n"}
    )
    assert_array_equal(unshuffle.read(compound), [[1, nan, 0], [0, 0, 0]])
    found = unshuffle.read(saved(tmp_path, files.ped(SIZES, SIZES)))
    assert_array_equal(found.fillna(0), SIZES.reshape(30, -1))


def test_ids_that_repeat_get_their_family_or_a_number(table):
    found = table("f a 0 0 1 -9 A A C T\ng a 0 0 2 2 A G C C\n")
    assert list(found.samples) == ["f_a", "g_a"]
    found = table("T\nL1\nPop\nnorth, 0101\nnorth, 0102\n")
    assert (list(found.samples), list(found.annotations[0]["label"])) == (["1", "2"], ["north"] * 2)


@pytest.mark.parametrize("name", ["Genepop", "152/156", "VCF"])
def test_a_locus_can_be_ignored(table, name):
    found = table((OF_ALLELES | OF_SNPS)[name](SNPS), ignore=["m1"])
    assert found.features[0].startswith("m2")
    assert "m1" in found.annotations[-1]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("T\nL1\nL2\nPop\nx, 0101 0202\ny, 0101\n", r"line 6\) has 1 columns"),
        ("T\nL1\nL2\nPop\nx, 0101 0202\ny 0101 0102\n", "line 6 has no comma"),
        ("T\nL1\nPop\nx, 0101 0202 0303\n", "3 genotypes, but"),
        ("1 3 9 2\nL1\nL2\n1 0101 0202\n1 0101 0202\n", "declares 3 loci"),
        ("1,2,1,2\nT\nInd,Pop,L1,\nx,A,10,12\ny,A,1O,12\n", r"\('y'\) has '1O' at the locus 'L1'"),
        ("1,2,1,2\nT\nInd,Pop,L1,\nx,A,10,12\ny,A,x,12\n", "has 'x' at"),
        (files.structure(SIZES).replace("ind4\t", "ind3\t", 1), "2 rows, but 'ind3' has 3"),
        (OF_ALLELES["152/156"](SIZES).replace("ind9,", "ind9,1/"), r"\('ind9'\) has '1/"),
        ({"bed": files.bed(SNPS)["bed"]}, "takes the .fam file"),
        (files.bed(SNPS) | {"bed": files.bed(SNPS)["bed"][:-1]}, "cut short"),
        (files.ped(SNPS, files.BASES[SNPS]) | {"map": "1 r 0 5\n"}, "20 variants, but data.map"),
        ({"ped": "f a 0 0 1 1 0 1 1 1\nf b 0 0 1 1 0 0 9 9\n"}, "not with 01"),
        (as_vcf("1 5 . A G . . . GT 0/1 1/1"), "line 3 has 11 columns"),
        (as_vcf("1 5 . A G . . . GT 0/1 1/1 0/0 0/0"), "line 3 has 13 columns"),
        (as_vcf("1 5 . A G . . . GT 0/1 01-Jan 0/0"), "individual 'b': '01-Jan'"),
        (as_vcf("1 5 . A G . . . PL 0,3,9 0,3,9 0,3,9"), "must start with GT"),
        (VCF_TOP.replace(" FORMAT a b c", "").replace(" ", "\t"), "no individual"),
        (gzip.compress(b"BCF\2\2", mtime=0), "bcftools"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_fault_is_named(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        unshuffle.read(saved(tmp_path, content))


def test_input_past_the_limits_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(bed, "MAX_GENOTYPES", 599)
    for name in ("bed", "VCF"):
        with pytest.raises(InputError, match="limit of 599 genotypes"):
            unshuffle.read(saved(tmp_path, OF_SNPS[name](SNPS)))
    monkeypatch.setattr(vcf, "MAX_VARIANTS", 5)
    with pytest.raises(InputError, match="6 variants are over the limit"):
        unshuffle.read(saved(tmp_path, files.vcf(SNPS)))


@pytest.mark.parametrize("shape", [(40, 4), (12, 7), (60, 12), (30, 61)])
def test_no_ordinary_table_is_taken_for_genotypes(tmp_path, rng, shape):
    tables = [rng.poisson(mean, shape) for mean in (0.3, 2, 101, 150, 1500, 150_000)]
    tables += [rng.integers(*ends, shape) for ends in [(0, 3), (1, 3), (1, 6), (100, 10_000)]]
    tables.append(rng.choice([-9, 0, 1, 2], shape, p=[0.05, 0.45, 0.3, 0.2]))
    tables.append(np.char.add(np.char.add(tables[3].astype(str), "/"), tables[2].astype(str)))
    path = tmp_path / "table.txt"
    for values in tables:
        frame = pd.DataFrame(values).rename(index="r{}".format, columns="c{}".format)
        twice = frame.set_axis(frame.index[np.arange(len(frame)) // 2])
        texts = [frame.to_csv(), twice.to_csv(), "Table S1 of 2020\n" + frame.to_csv(sep="\t")]
        texts += [frame.to_csv(sep=" ", header=False, index=ids) for ids in (True, False)]
        for text in texts:
            path.write_text(text)
            with _registry._file(path) as file:
                assert [r.name for r in formats.BY_TEXT if r.recognises(file, Request())] == []


PIECES = [
    b"",
    b"\n",
    b"\t",
    b" ",
    b",",
    b'"',
    b"0",
    b"-9",
    b"/",
    b"Pop\n",
    b"999999999999",
    b"\xff",
]
CHANGES = st.tuples(st.floats(0, 1), st.integers(0, 400), st.sampled_from(PIECES) | st.binary())


@pytest.mark.parametrize("name", [*OF_ALLELES, *OF_SNPS])
@settings(max_examples=25)
@given(
    st.lists(CHANGES, min_size=1, max_size=4), st.integers(0, 2), st.sampled_from([None, "codes"])
)
def test_any_bytes_give_a_table_or_a_message(tmp_path_factory, name, changes, which, kind):
    content = OF_ALLELES[name](SIZES[:6, :4]) if name in OF_ALLELES else OF_SNPS[name](SNPS[:, :4])
    content = content if isinstance(content, dict) else {"str" if which else "txt": content}
    ending = list(content)[which % len(content)]
    data = content[ending] if isinstance(content[ending], bytes) else content[ending].encode()
    for share, length, piece in changes:
        at = int(share * len(data))
        data = data[:at] + piece + data[at + length // 100 * length % 97 :]
    path = saved(tmp_path_factory.mktemp("bytes"), content | {ending: data})
    try:
        found = _registry.read_file(path, Request(kind=kind))
    except InputError as error:
        assert str(error).startswith(str(path))
    else:
        assert found.values.shape == (len(found.samples), len(found.features))


def test_variants_that_failed_a_filter_are_dropped_and_counted(table):
    filters = ["PASS", "LowQual", ".", "q10;s50"]
    lines = [f"1 {n} r{n} A G . {each} . GT 0/0 0/1 1/1" for n, each in enumerate(filters, 1)]
    found = table(as_vcf(*lines))
    assert found.features.tolist() == ["r1_G(/A)", "r3_G(/A)"]
    assert "Dropped 2 variants that failed the file's filters." in found.notes
    with pytest.raises(InputError, match="no variant of this VCF file passed"):
        table(as_vcf(*lines[1::2]))
