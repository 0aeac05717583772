"""Two tables whose layout no plain table has."""

from contextlib import suppress

import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from unshuffle import InputError
from unshuffle.io._registry import read_file

OLINK = """study,version 1,,
NPX Data,,,
Panel,Olink A,Olink A,Olink A
Assay,IL6,TNF,QC Warning
Uniprot ID,P05231,P01375,
OlinkID,OID001,OID002,
,,,
A1,1.5,2,Pass
control,3,4,Pass
control,5,6.5,Warning
,,,
LOD,0.5,0.25,
Missing Data freq.,2%,0%,
"""
MOTHUR = (
    "label\tGroup\tnumOtus\tOtu1\tOtu2\tOtu3\t\n"
    "unique\t01\t3\t2\t0\t1\t\nunique\tB\t3\t0\t5\t4\t\n0.03\t01\t2\t2\t1\t\n0.03\tB\t2\t5\t4\t\n"
)


def test_olink_gives_samples_by_assays(table):
    found = table(OLINK)
    assert found.samples.tolist() == ["A1", "control", "control (2)"]
    assert found.frame().to_dict("list") == {"IL6": [1.5, 3, 5], "TNF": [2, 4, 6.5]}
    assert found.annotations[0]["QC Warning"].tolist() == ["Pass", "Pass", "Warning"]


def test_mothur_gives_one_cut_off(table):
    assert table(MOTHUR).frame().T.to_dict("list") == {"01": [2, 0, 1], "B": [0, 5, 4]}
    assert table(f"A title\n```\n{MOTHUR}```\n").frame().equals(table(MOTHUR).frame())
    assert table(MOTHUR, values="0.03").values.tolist() == [[2, 1], [5, 4]]
    with pytest.raises(InputError, match=r"no cut-off '0\.1', only unique and 0\.03"):
        table(MOTHUR, values="0.1")


@settings(max_examples=300)
@given(st.sampled_from([OLINK, MOTHUR]), st.randoms(use_true_random=False))
def test_a_spoilt_file_is_read_or_refused(tmp_path_factory, form, random):
    content = bytearray(form.encode())
    for _ in range(random.randint(1, 4)):
        at = random.randrange(len(content) + 1)
        content[at : at + random.choice([0, 1, 5, 99])] = random.choice(
            [b"", *map(bytes, zip(b'\n\t,;" #0x\xff'))]
        )
    (path := tmp_path_factory.getbasetemp() / "spoilt").write_bytes(content)
    with suppress(InputError):
        found = read_file(path)
        assert found.values.shape == (len(set(found.samples)), len(found.features))


@pytest.mark.parametrize(
    "columns",
    [
        "Group numOtus Otu1 Otu2",
        "Otu1 Otu2 numOtus Group label",
        "label Group numOtus Otu1 Otu2 note",
    ],
)
def test_the_columns_of_mothur_go_by_their_names(table, columns):
    cells = {"label": 0.03, "Group": ["A", "B"], "numOtus": 2, "Otu1": [5, 0], "Otu2": [1, 7]}
    found = table(pd.DataFrame(cells).assign(note="seen")[columns.split()].to_csv(index=False))
    assert found.frame().T.to_dict("list") == {"A": [5, 1], "B": [0, 7]}


def test_mothur_without_its_groups_numbers_the_samples(table):
    found = table("label,numOtus,Otu1,Otu2\n0.03,2,5,1\n0.03,2,0,7\n")
    assert found.frame().T.to_dict("list") == {"1": [5, 1], "2": [0, 7]}
