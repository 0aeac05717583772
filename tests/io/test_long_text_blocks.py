"""The quick path through a long text gives what the careful one does."""

import numpy as np
import pytest

from unshuffle import InputError
from unshuffle.io._registry import read_file
from unshuffle.io._tables.long import text_blocks

ODD_VALUES = ["", "NA", "n/a", "1e3", " 2", '"3"', "x", "inf", "TRUE", "1,5"]
ODD_LABELS = ["NA", "007", "", " s1 ", '"s,2"', '"s\n3"', 'a"b', "#s", "Total"]
ODD_LINES = ["", ",,", "# remark", "a note under the table", "s0,g0", "s0,g0,1,2", "s0,g0,1,"]


def outcome(path):
    try:
        found = read_file(path)
    except InputError as error:
        return str(error)
    return list(found.samples), list(found.features), np.nan_to_num(found.values, nan=-1).tolist()


@pytest.mark.parametrize("place", [0, 17, 39])
@pytest.mark.parametrize(
    "line",
    [*(f"s8,g8,{v}" for v in ODD_VALUES), *(f"{s},g8,1" for s in ODD_LABELS), *ODD_LINES],
)
def test_an_odd_line_is_read_alike_on_both_paths(tmp_path, place, line):
    lines = [f"s{sample},g{gene},{sample + gene / 8}" for sample in range(8) for gene in range(5)]
    lines.insert(place + 1, line)
    path = tmp_path / "long.csv"
    path.write_text("\n".join(["sample,gene,value", *lines, ""]))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text_blocks, "_BLOCK_CELLS", 30)
        quick = outcome(path)
        patch.setattr(text_blocks, "_regular", lambda *_: None)
        assert quick == outcome(path)
