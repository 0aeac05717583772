"""Rows that a search engine or a pipeline lists among the features, but that are none."""

import re

from unshuffle._core.wording import counted, listed
from unshuffle.data.column_names import flags_contaminants, flags_decoys
from unshuffle.io._reader import SetAside
from unshuffle.io._tables.body import Body

YES = {"+", "x", "1", "true", "yes"}
_NO = {"", "-", "0", "false", "no", "na", "nan"}
# How ids start, by the customs of MaxQuant, FragPipe, OpenMS and the lists of contaminants.
_DECOY = re.compile(r"REV__|(?:rev|REV|Reverse|XXX)_(?:sp\||tr\||contam_)|(?:DECOY|decoy)_")
_CONTAMINANT = re.compile(r"CON__|contam_|CONTAMINANT_|(?:sp\|)?(?:Cont_|cRAP[-_\d])")
_GISTIC_VALUES = " - CN values"


def is_flag(body: Body, name: str, column: int) -> bool:
    """Whether the column marks decoys or contaminants."""
    is_named = flags_decoys(name) or flags_contaminants(name)
    return is_named and {cell.lower() for cell in body.words(column)} <= YES | _NO


def without_extra_rows(
    body: Body, names: list[str], ids: list[str], rows: list[int], aside: list[int]
) -> tuple[list[int], list[str]]:
    """The `rows` that are features, and notes on the others. Columns `aside` may mark them."""
    flags = [column for column in aside if is_flag(body, names[column], column)]
    decoys = _marked(body, ids, rows, [c for c in flags if flags_decoys(names[c])], _DECOY)
    of_contaminants = [column for column in flags if flags_contaminants(names[column])]
    contaminants = _marked(body, ids, rows, of_contaminants, _CONTAMINANT) - decoys
    repeats = {row for row in rows if ids[row].endswith(_GISTIC_VALUES)}
    extra = decoys | contaminants | repeats
    if len(extra) in (0, len(rows)):
        return rows, []

    notes: list[str] = []
    kinds = {"decoy": decoys, "contaminant": contaminants}
    if dropped := [counted(len(found), kind) for kind, found in kinds.items() if found]:
        notes.append(SetAside(f"Dropped {listed(dropped)} from the {len(rows):,} rows."))
    if repeats:
        what = counted(len(repeats), "row")
        notes.append(SetAside(f"Dropped {what} of copy numbers, whose peaks have rows of calls."))
    return [row for row in rows if row not in extra], notes


def _marked(
    body: Body, ids: list[str], rows: list[int], flags: list[int], start: re.Pattern[str]
) -> set[int]:
    """The rows that the columns of `flags` mark; without any, those whose ids have that start."""
    if not flags:
        return {row for row in rows if start.match(ids[row])}
    return {row for cells in map(body.words, flags) for row in rows if cells[row].lower() in YES}
