"""Regulatory networks as users save them."""

import pandas as pd
import pytest

from unshuffle import InputError
from unshuffle.io import _network, read_network

EXPECTED = pd.DataFrame([[1, 0], [-1, 1], [0, 1]], ["g1", "g2", "g3"], ["A", "B"], float)
SAME = {
    "CollecTRI": "source,target,weight\nA,g1,1\nA,g2,-1\nB,g2,1\nB,g3,1\n",
    "DoRothEA": "tf,confidence,target,mor\nB,A,g3,1\nA,A,g1,1\nA,B,g2,-1\nB,C,g2,1\n",
    "TRRUST": "A\tg1\tActivation\t1\nA\tg2\tRepression\t3\nB\tg2\tUnknown\t5\nB\tg3\tUnknown\t6\n",
    "from R": '"tf","target","mor"\n"1",A,g1,1\n"2",A,g2,-1\n"3",B,g2,1\n"4",B,g3,1\n',
    "spreadsheet": "\ufeffMine;;\n;;\nGene;TF;Sign\ng1;A;+\ng2;A;-\n;;\ng2;B;1,0\ng3;B;\n",
    "repeated": "tf,target,mor\nA,g1,1\nA,g1,-1\nA,g2,-1\nA,g2,-1\nB,g2,NaN\nB,g3,1\nB,g1,0\n",
    "own headings": "x,y,z\nA,g1,1\nA,g2,-1\nB,g2,1\nB,g3,1\n",
    "matrix": ",A,B\ng1,1,0\ng2,-1,1\ng3,0,1\n",
    "matrix without a corner": "A B\ng1 1 0\ng2 -1 1\ng3 0 1\n",
    "matrix with gaps": "# a remark\ngene;A;B;\ng1;1,0;;\ng2;-1;1;\ng3;NA;1;\n",
}


def read(tmp_path, text):
    (tmp_path / "network.txt").write_bytes(text.encode())
    return read_network(tmp_path / "network.txt")


@pytest.mark.parametrize("text", SAME.values(), ids=list(SAME))
def test_every_layout_gives_one_network(tmp_path, text):
    pd.testing.assert_frame_equal(read(tmp_path, text), EXPECTED)


def test_pairs_without_signs_and_workbooks(tmp_path):
    pd.testing.assert_frame_equal(read(tmp_path, "A,g1\nA,g2\nB,g2\nB,g3\n"), EXPECTED.abs())
    EXPECTED.to_excel(tmp_path / "network.xlsx")
    pd.testing.assert_frame_equal(read_network(tmp_path / "network.xlsx"), EXPECTED)


def test_targets_may_be_numbers(tmp_path):
    network = read(tmp_path, "tf,target\n7157,1026\n7157,4193\n4609,1026\n")
    assert network.to_dict() == {"4609": {"1026": 1, "4193": 0}, "7157": {"1026": 1, "4193": 1}}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("g1\ng2\ng3\n", "A network is a list"),
        ("tf,target\n", "no edge"),
        (",A,B\ng1,0,0\ng2,0,0\n", "no edge"),
        ("tf,target\nA,g1\nB,\n", "row of 'B' has no target"),
        ("tf,target,weight\nA,g1,1\nA,g2,strong\n", "weight 'strong', in the row of 'g2'"),
        (",A,B\ng1,1,0\ng1,0,1\n", "target 'g1' comes twice"),
        (",A,B,C,D\ng1,1,0,1,1\ng2,0,1,0,1\n", "4 regulators are over the limit of 3"),
    ],
)
def test_what_is_no_network_is_refused(tmp_path, monkeypatch, text, words):
    monkeypatch.setattr(_network, "MAX_REGULATORS", 3)
    with pytest.raises(InputError, match=f"network.txt: .*{words}"):
        read(tmp_path, text)
