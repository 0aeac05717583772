"""A regulatory network: a list of regulator-target pairs, or a matrix of targets × regulators."""

import re
from os import PathLike

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats
from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_MAGNITUDE, MAX_NETWORK_CELLS, MAX_REGULATORS
from unshuffle._core.wording import folded, printable
from unshuffle.data.cells import decimal_mark, is_missing, is_number, parse_cells
from unshuffle.data.frames import as_ids, read_from
from unshuffle.io._encodings import decoding
from unshuffle.io._registry import read_sheets
from unshuffle.io._stream import check_count, naming
from unshuffle.io._tables.layout import Rows, lacks_corner, transposed
from unshuffle.io._tables.sample_sheet import Sheet

# Headings, the surest first. OmniPath has accessions under "source", and symbols beside them.
_NAMED = "(gene)?(symbol|name|id)?s?"
_REGULATOR = ("sourcegenesymbol", rf"(tf|regulator|transcriptionfactor){_NAMED}", "source|from")
_TARGET = ("targetgenesymbol", rf"(target|regulated){_NAMED}", "gene(symbol|name|id)?s?|to")
_WEIGHT = ("mor|sign|modeofregulation", "weights?", "mode|effect|regulation|direction|function")
_SIGNS = (
    (r"\+|up|activat\w+|stimulat\w+|positive", "1"),
    (r"[-−]|down|repress\w+|inhibit\w+|negative", "-1"),
    (r"unknown|dual|both|\+/?-|-/?\+", "1"),  # an edge all the same
)
_FORM = (
    "A network is a list with the columns 'regulator', 'target' and perhaps 'weight', or a matrix "
    "with a row for each target and a column for each regulator."
)


def read_network(path: str | PathLike[str], encoding: str | None = None) -> pd.DataFrame:
    """Read which regulator acts on which target.

    Parameters
    ----------
    path : str or path
        A text file, gzipped or not, or a workbook. It lists pairs, as CollecTRI, DoRothEA and
        TRRUST do, or it is a matrix with targets in rows.
    encoding : str, optional
        That of a text which is not Unicode, as in `read`.

    Returns
    -------
    DataFrame of shape (n_targets, n_regulators)
        The weight of each edge, and 0 for none. A pair without a sign has the weight 1.

    Raises
    ------
    InputError
        If the file is no network, or has over 2,000 regulators or 100 million cells.
    """
    with decoding(encoding):
        sheets = read_sheets(path)
    with naming(path):
        rows = max(map(_table_rows, sheets), key=len, default=[])
        if not rows:
            raise InputError(f"there is no table here. {_FORM}")
        network = _from_rows(rows)
        if not network.to_numpy().any():
            raise InputError(f"it has no edge. {_FORM}")
    return read_from(network, path)


def _table_rows(sheet: Sheet) -> Rows:
    """Without titles, remarks and empty columns; a header without its corner cell gets one."""
    if isinstance(sheet, pd.DataFrame):
        table = sheet.reset_index(allow_duplicates=True).astype(str).fillna("")
        sheet = [list(map(str, table.columns)), *table.to_numpy().tolist()]
    rows = [row for row in sheet if any(row)]
    header = next((at for at, row in enumerate(rows[:100]) if _columns_named(row)), None)
    if header is None:
        rows = [row for row in rows if not row[0].startswith("#")]
        header = next((at for at, row in enumerate(rows) if sum(map(bool, row)) > 1), len(rows))
    rows = rows[header : header + 1] + [r for r in rows[header + 1 :] if not r[0].startswith("#")]
    if rows and lacks_corner(rows[0], rows[1:]):
        rows[0] = ["", *rows[0]]
    return transposed([column for column in transposed(rows) if any(column)])


def _headed(header: list[str], headings: tuple[str, ...]) -> int | None:
    names = [*map(folded, header)]
    places = (at for each in headings for at, name in enumerate(names) if re.fullmatch(each, name))
    return next(places, None)


def _columns_named(header: list[str]) -> tuple[int, int, int | None] | None:
    regulator, target = _headed(header, _REGULATOR), _headed(header, _TARGET)
    if regulator is None or target is None:
        return None
    return regulator, target, _headed(header, _WEIGHT)


def _from_rows(rows: Rows) -> pd.DataFrame:
    header, *body = rows
    columns = transposed(body)
    if not body or len(header) < 2:
        raise InputError(f"it has no edge. {_FORM}")
    if named := _columns_named(header):
        regulator, target, weight = named
        # A matrix can have the corner "gene" and a regulator called TF, but no target comes twice.
        is_matrix = target == 0 and len(header) > 3 and all(map(_are_numbers, columns[1:]))
        if not is_matrix or len(set(columns[0])) < len(body):
            signs = None if weight is None else columns[weight]
            return _from_pairs(columns[regulator], columns[target], signs)
    if _are_numbers(columns[1]):
        return _from_matrix(header[1:], columns[0], [row[1:] for row in body])
    if len(header) > 2:
        has_header = not is_number(_as_number(header[2]))
    else:  # regulators have many targets, so one that never comes again is a heading
        has_header = header[0] not in columns[0] and len(set(columns[0])) < len(body) / 2
    regulators, targets, *others = columns if has_header else transposed(rows)
    return _from_pairs(regulators, targets, others[0] if others else None)


def _are_numbers(cells: list[str]) -> bool:
    written = [cell for cell in cells if not is_missing(cell)]
    return sum(map(is_number, written)) >= len(written) / 2


def _from_pairs(regulators: list[str], targets: list[str], signs: list[str] | None) -> pd.DataFrame:
    """A pair that is listed several times has its mean weight, or 1 if its signs cancel."""
    for regulator, target in zip(regulators, targets, strict=True):
        if not (regulator and target):
            lacking = "target" if regulator else "regulator"
            raise InputError(f"the row of '{printable(regulator or target)}' has no {lacking}.")
    weights: Floats = np.ones(len(targets))
    if signs:
        spelt = {sign: _as_number(sign) for sign in set(signs)}
        weights = _numbers([spelt[sign] for sign in signs], targets, 1)[:, 0]
    columns, regulator_ids = pd.factorize(as_ids(regulators), sort=True)
    rows, target_ids = pd.factorize(as_ids(targets), sort=True)
    _check_size(len(target_ids), len(regulator_ids))
    pairs = pd.Series(weights, [rows, columns])[weights != 0].groupby(level=[0, 1]).mean()
    edges = np.zeros((len(target_ids), len(regulator_ids)))
    edges[tuple(map(pairs.index.get_level_values, (0, 1)))] = pairs.replace(0, 1)
    return pd.DataFrame(edges, target_ids, regulator_ids, copy=False)


def _as_number(sign: str) -> str:
    numbers = (number for words, number in _SIGNS if re.fullmatch(words, sign.lower()))
    return next(numbers, "1" if is_missing(sign) else sign)


def _from_matrix(regulators: list[str], targets: list[str], cells: Rows) -> pd.DataFrame:
    _check_size(len(targets), len(regulators))
    for noun, ids in (("regulator", as_ids(regulators)), ("target", as_ids(targets))):
        if "" in ids:
            raise InputError(f"a {noun} has no name. {_FORM}")
        if ids.has_duplicates:
            raise InputError(f"the {noun} '{printable(ids[ids.duplicated()][0])}' comes twice.")
    edges = _numbers([cell for row in cells for cell in row], targets, len(regulators))
    return pd.DataFrame(edges, as_ids(targets), as_ids(regulators), copy=False)


def _numbers(cells: list[str], targets: list[str], width: int) -> Floats:
    """With 0 for an empty cell."""
    numbers, unparsed = parse_cells(cells, width, decimal_mark(list(set(cells)), ";"))
    is_bad = np.abs(numbers) > MAX_MAGNITUDE
    is_bad[unparsed.rows, unparsed.columns] = True
    if is_bad.any():
        place = int(is_bad.argmax())
        raise InputError(
            f"the weight '{printable(cells[place])[:40]}', in the row of "
            f"'{printable(targets[place // width])}', is no number and no sign. {_FORM}"
        )
    return np.nan_to_num(numbers)


def _check_size(n_targets: int, n_regulators: int) -> None:
    check_count(n_regulators, "regulators", MAX_REGULATORS)
    check_count(n_targets * n_regulators, "cells of targets × regulators", MAX_NETWORK_CELLS)
