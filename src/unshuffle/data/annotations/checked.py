"""The user's annotations, checked and typed before the search starts."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.errors import InputError
from unshuffle._core.wording import counted, folded, listed
from unshuffle.data.annotations.endpoints import Endpoint, endpoint, recognised_endpoints
from unshuffle.data.annotations.join import Joined, joined
from unshuffle.data.annotations.survival_columns import named_columns
from unshuffle.data.annotations.technical import is_technical, numbers_batches
from unshuffle.data.cells import (
    as_categories,
    as_dates,
    as_numbers,
    notes_on_thousands,
)
from unshuffle.data.column_names import names_records

_MOST_CODES = 6  # this few whole numbers are taken for categories
_ROW_NUMBERS = ("x", "x1", "n", "number", "obs")  # as R and SAS head them
_EPOCH = pd.Timestamp("1970-01-01")


@dataclass(frozen=True)
class Annotations:
    """The columns that can be tested, those to be removed, and the survival endpoints."""

    columns: pd.DataFrame  # by sample; floats are quantities, and text is categories
    technical: list[str]
    adjusted: pd.DataFrame  # likewise, the columns to be removed
    endpoints: list[Endpoint]
    notes: list[str]

    def spelt(self, name: str) -> str:
        """The name of the testable column that a user means, or else `name` itself."""
        return _meant(name, self.columns) or name

    def design(self, samples: Mask) -> tuple[Floats, Ints | None]:
        """The `adjusted` columns as a design matrix, and as one batch number per sample."""
        if self.adjusted.columns.empty:
            return np.empty((samples.sum(), 0)), None
        adjusted = self.adjusted[samples]
        quantities = adjusted.select_dtypes("number")
        categories = adjusted.drop(columns=quantities.columns)
        parts = [pd.get_dummies(cells) for _, cells in categories.items()]
        # A sample that is alone in its batch would be left with nothing of its own.
        parts = [part.loc[:, part.sum() > 1] for part in parts]
        scaled = (quantities - quantities.mean()) / quantities.std().replace(0, 1)
        halves = quantities > quantities.median()
        batches = pd.MultiIndex.from_frame(pd.concat([categories, halves], axis=1))
        return np.column_stack([*parts, scaled]).astype(float), batches.factorize()[0]


def checked_annotations(
    tables: Sequence[Any],
    samples: pd.Index,
    *,
    adjust: Sequence[str] = (),
    technical: Sequence[str] = (),
    survival: tuple[str, str] | None = None,
) -> Annotations:
    annotations = joined(list(tables), samples)
    text = annotations.cells
    removed = [column_named(name, text) for name in adjust]
    marked = [column_named(name, text) for name in technical]
    if survival is None:
        endpoints, doubts = recognised_endpoints(annotations)
    else:
        endpoints = [_named_endpoint(annotations, survival)]
        doubts = []
    notes = [*annotations.notes, *doubts, *(note for each in endpoints for note in each.notes)]

    columns = {}
    skipped = []
    in_endpoints = {
        name for each in endpoints for name in (each.columns.status, *each.columns.ends)
    }
    for name in text.columns[~text.columns.isin(in_endpoints)]:
        cells, note = _typed(name, text[name])
        is_id = _numbers_samples(name, cells) and name not in (*removed, *marked)
        if _can_be_tested(cells) and not is_id:
            columns[name] = cells
            notes += note
        else:
            skipped.append(name)
    if skipped:
        notes.append(
            f"Annotations that are constant, or differ in nearly every sample, were not tested: "
            f"{listed(skipped, 8)}."
        )
    return Annotations(
        pd.DataFrame(columns, samples),
        [name for name in columns if name in removed or name in marked or is_technical(name)],
        pd.DataFrame({name: _removable(name, text[name]) for name in removed}, samples),
        endpoints,
        notes,
    )


def _named_endpoint(annotations: Joined, survival: tuple[str, str]) -> Endpoint:
    if isinstance(survival, str) or len(survival) != 2:
        raise InputError("Survival takes two columns: the time and the event.")
    text = annotations.cells
    time, event = survival
    status, _, value = (event, "", "") if event in text else event.partition("=")
    parts = [time] if time in text else [part.strip() for part in time.split(",")]
    times = [column_named(part, text) for part in parts]
    return endpoint(
        annotations, named_columns(times, column_named(status, text), annotations), value
    )


def _meant(name: str, table: pd.DataFrame) -> str | None:
    """The column of that name, or else the only one that differs from it just in spelling."""
    if name in table:
        return name
    alike = [other for other in table if folded(other) == folded(str(name))]
    return alike[0] if len(alike) == 1 else None


def column_named(name: str, text: pd.DataFrame) -> str:
    if (meant := _meant(name, text)) is not None:
        return meant
    if text.columns.empty:
        raise InputError(f"There is no column '{name}', because no annotations were given.")
    hint = "".join(
        f" Did you mean '{near}'?" for near in get_close_matches(str(name), text.columns, n=1)
    )
    raise InputError(
        f"The annotations have no column '{name}'.{hint} They have {listed(list(text), 20)}."
    )


def _typed(name: str, text: pd.Series) -> tuple[pd.Series, list[str]]:
    numbers = as_numbers(text)
    unread = text[numbers.isna() & text.notna()]
    is_coded = (numbers.dropna() % 1 == 0).all() and (
        numbers_batches(name) or numbers.nunique() <= min(_MOST_CODES, max(2, numbers.count() / 3))
    )
    if numbers.count() and is_coded:
        return as_categories(text.where(numbers.isna(), numbers.map("{:.0f}".format))), []
    if numbers.count() > 2 * len(unread):
        note = (
            f"In '{name}', {counted(len(unread), 'cell')} could not be read as a number and "
            f"counted as missing ({listed([repr(cell) for cell in unread.unique()], 3)})."
        )
        return numbers, ([note] if len(unread) else []) + notes_on_thousands(name, text, numbers)
    try:
        dates = as_dates(text.to_frame())[name]
    except InputError:
        return as_categories(text), []
    if dates.count() < text.count():  # codes such as 1.40.12
        return as_categories(text), []
    if dates.nunique() <= dates.count() / 3:
        return dates.dt.strftime("%Y-%m-%d").astype(object), []
    return 1970 + (dates - _EPOCH).dt.days / 365.25, []


def _can_be_tested(cells: pd.Series) -> bool:
    counts = cells.value_counts()
    return len(counts) > 1 and (
        cells.dtype.kind == "f" or counts[counts > 1].sum() > counts.sum() / 2
    )


def _numbers_samples(name: str, cells: pd.Series) -> bool:
    """Whether these are ids or row numbers. The order of a run, or of days, means something."""
    numbers = cells.dropna()
    if cells.dtype.kind != "f" or not numbers.is_unique or (numbers % 1).any():
        return False
    counts_up = numbers.min() in (0, 1) and numbers.max() - numbers.min() == len(numbers) - 1
    return names_records(name) or (counts_up and folded(name) in _ROW_NUMBERS)


def _removable(name: str, text: pd.Series) -> pd.Series:
    cells = _typed(name, text)[0]
    if cells.dtype.kind == "f" and (cells % 1 == 0).all() and cells.nunique() <= len(cells) / 3:
        cells = cells.map("{:.0f}".format)  # numbered batches, whatever they are called
    if absent := list(cells.index[cells.isna()]):
        raise InputError(
            f"'{name}' cannot be removed: it is empty or unreadable for {listed(absent)}."
        )
    if not _can_be_tested(cells):
        alike = "the same in every" if cells.nunique() == 1 else "different in nearly every"
        raise InputError(f"'{name}' cannot be removed: it is {alike} sample.")
    return cells
