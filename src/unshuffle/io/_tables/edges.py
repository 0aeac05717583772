"""Lists of edges: two columns of vertices, and perhaps one of weights."""

import re
from array import array
from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations, takewhile
from typing import NamedTuple

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_EDGES, MAX_MAGNITUDE
from unshuffle._core.options import command, option
from unshuffle._core.wording import counted, folded, listed
from unshuffle.data.cells import is_number, parse_cells, shows_decimal_comma
from unshuffle.data.dataset import Dataset
from unshuffle.data.frames import as_ids
from unshuffle.io._reader import without_matrix
from unshuffle.io._stream import check_count
from unshuffle.io._tables.layout import WORDS, later
from unshuffle.io._text import Head, Record

_REMARK = re.compile(r"[#%]+(\s|$)")  # but #word may be a vertex
_ENDS = re.compile(
    r"(?:source|src|from)(\w*) (?:target|dst|dest|destination|to)\1"
    r"|((?:node|vertex|gene|protein|interactor|id|sample)(?:id)?)(?:1 \2[2]|a \2b)"
)
_WEIGHT = re.compile(r"(edge)?weights?|(combined)?score|similarity|strength|value|count|w")
_WHOLE = re.compile(r"-?\d+(\.0)?")
_ABOUT_EDGES = ("", "interaction", "type")
_MOST_COLUMNS = 6  # of a list that is recognised by its header
_LOOKED_AT = 100
_FEWEST_UNDER_HEADER = 10


class _Columns(NamedTuple):
    start: int  # the line of the first edge
    ends: tuple[int, int] = (0, 1)
    weight: int | None = None
    names: Sequence[str] = ()
    fans_out: bool = False  # every cell from the second end on is a vertex, as Cytoscape has it


def is_edge_list(heads: list[Head]) -> bool:
    records = _first_rows(WORDS.head(heads))
    found = _by_header(records)
    if found is None or len(found.names) > _MOST_COLUMNS:
        return False
    start, ends, _, names, _ = found
    rows = [row.cells for row in records if row.start >= start and len(row.cells) > max(ends)]
    leading = [name for column, name in enumerate(names[: max(ends)]) if column not in ends]
    vertices = [row[end] for row in rows for end in ends]
    measured = any(is_number(cell) and not _WHOLE.fullmatch(cell) for cell in vertices)
    has_ids = not names[0] and not all(row[0].isdecimal() for row in rows)
    series = any(names[ends[0]][:-1] + third in names for third in "3c")
    about_edges = all(name in _ABOUT_EDGES or _WEIGHT.fullmatch(name) for name in leading)
    return about_edges and not (measured or has_ids or series)


def _first_rows(head: Head) -> list[Record]:
    """Those of a list of edges, which is never wide."""
    return list(takewhile(lambda row: len(row.cells) <= _LOOKED_AT, head.records[:_LOOKED_AT]))


def _by_header(records: list[Record]) -> _Columns | None:
    for place, record in enumerate(records[: len(records) // 2 + 1]):
        names = [folded(cell) for cell in record.cells if cell not in ("#", "%")]
        rows = records[place + 1 :]
        # R numbers the rows, and leaves that column out of the header.
        if all(row.cells[0].isdecimal() and len(row.unpadded) == len(names) + 1 for row in rows):
            names = ["", *names] if 0 < len({row.cells[0] for row in rows}) == len(rows) else names
        for ends in permutations(range(min(len(names), _MOST_COLUMNS)), 2):
            if _ENDS.fullmatch(f"{names[ends[0]]} {names[ends[1]]}"):
                return _headed(record, ends, names)
    return None


def _headed(header: Record, ends: tuple[int, int], names: list[str]) -> _Columns:
    weights = (c for c, name in enumerate(names) if c not in ends and _WEIGHT.fullmatch(name))
    return _Columns(header.end, ends, next(weights, None), names)


def _by_position(records: list[Record]) -> _Columns:
    has_tags = any(row.cells[0].startswith("#") for row in later(records))
    remark = _REMARK if has_tags else re.compile("[#%]")
    rows = [row for row in records if len(row.unpadded) > 1 and not remark.match(row.cells[0])]
    if not rows:
        raise InputError("a list of edges takes two columns, with a vertex in each.")
    if _names_relations(rows):
        return _Columns(rows[0].start, (0, 2), fans_out=True)
    last = rows[-1].unpadded
    first, *rest = [row for row in rows if abs(len(row.unpadded) - len(last)) <= 1]
    columns = zip(first.cells, *(row.cells for row in rest), strict=False)
    heads_numbers = rest and any(
        top and not is_number(top) and all(map(is_number, cells)) for top, *cells in columns
    )
    if heads_numbers or not first.cells[0]:
        return _headed(first, (0, 1) if first.cells[0] else (1, 2), [*map(folded, first.unpadded)])
    if last[2:3] == ["{'weight':"]:  # NetworkX
        return _Columns(first.start, weight=3)
    return _Columns(first.start, weight=2 if last[2:] and is_number(last[2]) else None)


def _names_relations(rows: list[Record]) -> bool:
    """Cytoscape's "a pp b": the second cell is a word that is never a vertex."""
    sources = {row.cells[0] for row in rows}
    middles = {row.cells[1] for row in rows}
    targets = {cell for row in rows for cell in row.unpadded[2:]}
    if any(len(row.unpadded) <= 2 for row in rows) or any(map(is_number, middles)):
        return False
    are_weights = all(map(is_number, targets)) and not all(map(is_number, sources))
    is_network = len(middles) == 1 or bool(sources & targets)
    return is_network and not are_weights and not middles & (sources | targets)


def read_edges(heads: list[Head]) -> Dataset:
    head = WORDS.head(heads)
    check_count(head.text.most_lines, "edges", MAX_EDGES // 2)
    found = _by_header(_first_rows(head)) or _by_position(_first_rows(head))
    vertices: dict[str, int] = {}
    ends = array("i")
    lines = array("i")
    cells = []
    for row, line, _ in head.all_records(found.start):
        if _REMARK.match(row[0]):
            continue
        row += [""] * (len(found.names) + 3)
        source, target = row[found.ends[0]], row[found.ends[1]]
        if not source or not (target or found.fans_out):
            raise InputError(f"line {line + 1} does not name two vertices.")
        for other in list(filter(None, row[2:])) or [source] if found.fans_out else [target]:
            ends.extend(vertices.setdefault(name, len(vertices)) for name in (source, other))
            lines.append(line)
        if found.weight is not None:
            cells.append(row[found.weight].rstrip("},"))
    if not vertices:
        raise InputError("there are no edges under the header.")
    weights = _weights(cells, lines, head.separator) if cells else np.ones(len(lines))
    ids = list(vertices)
    pairs = np.reshape(ends, (-1, 2))
    # Two words in the first line that never come again are the names of the columns.
    only_first = len(pairs) > _FEWEST_UNDER_HEADER and pairs[1:].min() > 1
    if only_first and not (found.names or cells or any(map(str.isdecimal, ids[:2]))):
        return _as_graph(ids[2:], pairs[1:] - 2, weights[1:], found._replace(names=ids[:2]))
    return _as_graph(ids, pairs, weights, found)


def _weights(cells: list[str], lines: Sequence[int], separator: str) -> Floats:
    decimal = "," if separator != "," and shows_decimal_comma(cells) else "."
    weights = parse_cells(cells, 1, decimal)[0][:, 0]
    if (bad := ~((weights >= 0) & (weights <= MAX_MAGNITUDE))).any():
        first = int(bad.argmax())
        raise InputError(
            f"the weight on line {lines[first] + 1} is '{cells[first]}'. Each edge takes a plain "
            "number from 0 up."
        )
    return weights


def graph_of(ids: list[str], sources: Ints, targets: Ints, weights: Floats) -> Dataset:
    """The Dataset of edges that another format holds. Their ends are places among the `ids`."""
    return _as_graph(ids, np.column_stack([sources, targets]), weights, _Columns(0, weight=2))


def _as_graph(ids: list[str], ends: Ints, weights: Floats, found: _Columns) -> Dataset:
    from scipy import sparse  # slow to import, and most files do without it

    if all(name.removesuffix(".0").isdecimal() for name in ids):
        whole = [name.removesuffix(".0") for name in ids]
        ids = sorted(set(whole), key=lambda name: (len(name), name))
        ends = pd.Index(ids).get_indexer(whole)[ends]
    apart = ends[:, 0] != ends[:, 1]
    pairs = tuple(np.sort(ends[apart], axis=1).T)
    half = sparse.csr_array((weights[apart], pairs), (len(ids), len(ids)))
    half.data /= sparse.csr_array((np.ones(apart.sum()), pairs), half.shape).data

    names = found.names
    headings = [f"'{names[end]}'" for end in found.ends if end < len(names)]
    header = f" under {listed(headings)}" if headings else ""
    how = "without" if found.weight is None else "with"
    notes = [
        f"Samples are the vertices in a list of edges{header}: {counted(len(ids), 'sample')} "
        f"({listed(ids, 2)}) and {counted(half.nnz, 'edge')}, {how} weights."
    ]
    if again := int(apart.sum()) - half.nnz:
        weighted = "" if found.weight is None else ", at its mean weight"
        notes.append(
            f"Edges have no direction, so {counted(again, 'line')} repeated a pair; each pair "
            f"counts once{weighted}."
        )
    if loops := int(np.sum(~apart)):
        notes.append(f"Left out {counted(loops, 'edge')} from a vertex to itself.")
    used = (*found.ends, found.weight)
    if unused := [name for column, name in enumerate(names) if name and column not in used]:
        hint = " A column of weights is headed 'weight'." if found.weight is None else ""
        notes.append(f"Columns that were not used: {listed(unused)}.{hint}")
    obstacle = (
        f"this is a list of edges, not a matrix. {command('cluster')} takes it. If it is a table "
        f"after all, give {command('discover')} its {option('scale')}, or {command('cluster')} "
        f"its {option('kind')}."
    )
    dataset = without_matrix(as_ids(ids), obstacle, notes, rows_are="edges")
    return replace(dataset, graph=half + half.T)
