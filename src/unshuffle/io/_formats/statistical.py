"""The tables of SPSS, Stata and SAS."""

import warnings
from typing import Any

import pandas as pd

from unshuffle._core.extras import import_extra
from unshuffle.io._reader import File
from unshuffle.io._stream import check_cells, reporting_damage

SPSS = rb"\$FL[23]@\(#\)"
STATA = rb"<stata_dta>|[\x69\x6c\x6e-\x73][\x01\x02]\x01[\0\x01]"
SAS = rb"\0{12}\xc2\xea\x81\x60\xb3\x14\x11\xcf"
XPORT = rb"HEADER RECORD\*{7}LIB"


def load(file: File, most_cells: int, ending: str) -> pd.DataFrame:
    """`ending` is the usual one of the format, after which pyreadstat names its reader."""
    read = getattr(import_extra("pyreadstat", "spss"), f"read_{ending}")
    stream = file.binary()
    with (
        reporting_damage(f"the .{ending} file", Exception),
        warnings.catch_warnings(action="ignore"),
    ):
        _, facts = read(stream, metadataonly=True)
        check_cells(facts.number_rows or 0, facts.number_columns, most_cells)
        stream.seek(0)
        # Some files do not say how many rows they have.
        frame, facts = read(stream, row_limit=most_cells // max(facts.number_columns, 1) + 1)
    check_cells(len(frame), len(frame.columns), most_cells)
    for name, labels in facts.variable_value_labels.items():
        frame[name] = _labelled(frame[name], labels)
    return frame


def _labelled(codes: pd.Series, labels: dict[Any, str]) -> pd.Series:
    """Codes that all have labels are categories. A score may have labels at its ends only."""
    return codes.map(labels) if codes.dropna().isin(list(labels)).all() else codes
