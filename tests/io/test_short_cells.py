"""Blocks of short cells are read as the csv module reads them."""

from io import BytesIO

import pytest
from hypothesis import given, strategies as st

from unshuffle import InputError
from unshuffle.io._tables import codes
from unshuffle.io._tables.short_cells import distinct_cells
from unshuffle.io._text import Text

USUAL = ["0", "1", "N", "", " 1 ", '"A"', "é", "1234567", "12345678", "123456789"]
ODD = ['"a,b"', '"a""b"', 'a"b', ' "a"', '"a" ', '\t"a"', '""', '"a\nb"']


def text_of(lines):
    return Text.from_stream(BytesIO("".join(lines).encode()))


@given(st.lists(st.lists(st.sampled_from(USUAL * 3 + ODD), min_size=3, max_size=3), min_size=1))
def test_the_cells_are_those_of_the_records(rows):
    text = text_of(["a heading\n", *(",".join(["x", *row]) + "\n" for row in rows)])
    if found := distinct_cells([*text][1:], ",", 4):
        places, texts = found
        cells = [[texts[place] for place in row] for row in places]
        assert cells == [record.cells for record in text.records(",", 1)]


def test_quoted_and_long_ids_do_not_stop_it():
    places, texts = distinct_cells(['"a long name",0,1,0\n', '"another name",1,1,'], ",", 4)
    assert [texts[place] for place in places[1]] == ["another name", "1", "1", ""]


@pytest.mark.parametrize("odd", ["\n", ",,,\n", '"s,1",0,1,0\n', "s,0,1,0,,\n"])
def test_the_records_take_over_at_an_irregular_line(monkeypatch, odd):
    monkeypatch.setattr(codes, "_BLOCK_CELLS", 40)
    lines = ["id,a,b,c\n", *(f"s{row},{row % 2},N,1\n" for row in range(300))]
    lines.insert(250, odd)
    text = text_of(lines)
    grid = codes.read_grid(text.heads())
    cells = [[grid.texts[place] for place in row] for row in grid.cells]
    assert cells == [record.cells[:4] for record in text.records(",", 1)]
    with pytest.raises(InputError, match=rf"row {len(cells) + 1} \(line 303\) has 2 columns"):
        codes.read_grid(text_of([*lines, "t,1\n"]).heads())
