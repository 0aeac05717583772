"""Choosing samples by their annotations."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Mask
from unshuffle._core.errors import InputError
from unshuffle._core.options import option
from unshuffle._core.wording import listed
from unshuffle.data.annotations.checked import column_named
from unshuffle.data.cells import as_numbers, cell_text, tidied

_CONDITION = re.compile(r"\s*(.*?[^!<>\s])\s*(!?)==?\s*(.*\S)\s*", re.S)


class Condition(NamedTuple):
    column: str
    value: str
    negated: bool = False

    def __str__(self) -> str:
        return f"{self.column}{'!=' if self.negated else '='}{self.value}"


def parsed_conditions(given: Sequence[Any]) -> list[Condition]:
    """Each is "COLUMN=VALUE", "COLUMN!=VALUE", or a mapping from columns to one value or more."""
    conditions = []
    for each in given:
        if isinstance(each, Mapping):
            for column, values in each.items():
                several = list(values) if pd.api.types.is_list_like(values) else [values]
                if not several:
                    raise InputError(f"{option('where')} gives no value for '{column}'.")
                conditions += [Condition(str(column), cell_text(value)) for value in several]
        elif isinstance(each, str) and (parts := _CONDITION.fullmatch(each)):
            conditions.append(Condition(parts[1], parts[3], bool(parts[2])))
        else:
            shown = each if isinstance(each, str) else None
            raise InputError(
                f"{option('where', shown)} cannot be used: give COLUMN=VALUE or COLUMN!=VALUE."
            )
    return conditions


def meeting(conditions: Sequence[Condition], cells: pd.DataFrame) -> Mask:
    """The rows that have, in each column, one of the values asked for and none of those ruled out.

    An empty cell meets no condition.
    """
    by_column: dict[str, list[Condition]] = {}
    for condition in conditions:
        by_column.setdefault(column_named(condition.column, cells), []).append(condition)
    kept = np.ones(len(cells), bool)
    for name, of_column in by_column.items():
        wanted = [_holding(cells[name], each) for each in of_column if not each.negated]
        kept &= np.any(wanted, axis=0) if wanted else cells[name].notna().to_numpy()
        for each in of_column:
            if each.negated:
                kept &= ~_holding(cells[name], each)
    return kept


def _holding(cells: pd.Series, condition: Condition) -> Mask:
    """By the very text; or else whatever its case, or as a number. A slip must not pass unseen."""
    value = tidied(condition.value)
    texts = pd.Series(cells.dropna().unique(), dtype=object)
    same = texts == value
    if not same.any():
        number = as_numbers(pd.Series([value], dtype=object)).iloc[0]
        same = (texts.map(str.casefold) == value.casefold()) | (as_numbers(texts) == number)
    if not same.any():
        values = listed([f"'{text}'" for text in cells.value_counts().index], 12) or "no values"
        raise InputError(
            f"{option('where', str(condition))}: no sample has that value. The column "
            f"'{cells.name}' has {values}."
        )
    return cells.isin(texts[same]).to_numpy()
