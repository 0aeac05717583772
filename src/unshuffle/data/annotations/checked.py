"""The user's annotations, checked and typed before the search starts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.errors import InputError
from unshuffle._core.options import option
from unshuffle._core.wording import counted, folded, listed
from unshuffle.data.annotations.endpoints import Endpoint, endpoint, recognised_endpoints
from unshuffle.data.annotations.join import Joined, joined
from unshuffle.data.annotations.patients import repeated_patients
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
    covariates: list[str] = field(default_factory=list)  # the `columns` of the Cox model
    protected: list[str] = field(default_factory=list)  # those spared when others are removed
    patients: pd.Series | None = None  # by sample, if some have several samples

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

    def protected_design(self, samples: Mask) -> Floats:
        if not self.protected:
            return np.empty((samples.sum(), 0))
        return centred_columns(self.columns.loc[self.adjusted.index[samples], self.protected])

    def categories_removed(self, samples: Mask) -> Ints:
        """Like the batch numbers of `design`, but no quantity divides the samples."""
        names = [name for name, cells in self.adjusted.items() if cells.dtype.kind != "f"]
        if not names:
            return np.zeros(samples.sum(), int)
        return pd.MultiIndex.from_frame(self.adjusted.loc[samples, names]).factorize()[0]


def checked_annotations(
    tables: Sequence[Any],
    samples: pd.Index,
    *,
    adjust: Sequence[str] = (),
    technical: Sequence[str] = (),
    survival: tuple[str, str] | None = None,
    covariates: Sequence[str] = (),
    protect: Sequence[str] = (),
) -> Annotations:
    annotations = joined(list(tables), samples)
    text = annotations.cells
    removed = [column_named(name, text) for name in adjust]
    marked = [column_named(name, text) for name in technical]
    in_model = list(dict.fromkeys(column_named(name, text) for name in covariates))
    spared = list(dict.fromkeys(column_named(name, text) for name in protect))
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
        is_id = _numbers_samples(name, cells) and name not in (*removed, *marked, *in_model)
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
    for name in (*in_model, *spared):
        _check_is_usable(name, columns, in_endpoints)
    if in_model:
        notes += _checked_covariates({name: columns[name] for name in in_model}, endpoints, doubts)
    adjusted = pd.DataFrame({name: _removable(name, text[name]) for name in removed}, samples)
    for name in spared:
        notes += _checked_protection(name, columns[name], adjusted)
    patients = repeated_patients(text)
    if patients is not None and set(columns) - {patients.name}:
        notes.append(
            f"Annotations are tested by patient, as '{patients.name}' shows that samples share one."
        )
    return Annotations(
        pd.DataFrame(columns, samples),
        [name for name in columns if name in removed or name in marked or is_technical(name)],
        adjusted,
        endpoints,
        notes,
        in_model,
        spared,
        patients,
    )


def centred_columns(table: pd.DataFrame) -> Floats:
    """Quantities in standard deviations, and an indicator for each category. Missing is 0."""
    parts = [np.empty((len(table), 0))]
    for _, cells in table.items():
        if cells.dtype.kind == "f":
            part = (cells / (cells.std() or 1)).to_frame()
        else:
            part = pd.get_dummies(cells, dtype=float).mask(cells.isna(), axis=0)
        parts.append((part - part.mean()).fillna(0).to_numpy())
    return np.hstack(parts)


def _check_is_usable(name: str, columns: dict[str, pd.Series], in_endpoints: set[Any]) -> None:
    if name in in_endpoints:
        raise InputError(f"'{name}' cannot be used in that way: it is the survival time or event.")
    if name not in columns:
        raise InputError(
            f"'{name}' cannot be used: it is constant, or different in nearly every sample."
        )


def _checked_covariates(
    covariates: dict[str, pd.Series], endpoints: list[Endpoint], doubts: list[str]
) -> list[str]:
    """Raise InputError unless a Cox model can take them; or else say whom it leaves out."""
    if not endpoints:
        why = doubts[0] if doubts else f"None was recognised; name it with {option('survival')}."
        raise InputError(f"{option('covariates')} needs a survival endpoint. {why}")
    notes = []
    for each in endpoints:
        missing = pd.DataFrame(covariates)[each.time.notna()].isna()
        names = " or ".join(f"'{name}'" for name in missing.columns[missing.any()])
        left_out = missing.index[missing.any(axis=1)]
        if len(left_out) == len(missing):
            raise InputError(f"Every sample with a survival time ({each.name}) lacks {names}.")
        if len(left_out):
            notes.append(
                f"The Cox model ({each.name}) leaves out {counted(len(left_out), 'sample')} "
                f"without {names}: {listed(left_out)}."
            )
    return notes


def _checked_protection(name: str, cells: pd.Series, adjusted: pd.DataFrame) -> list[str]:
    """Raise InputError unless the column varies within batches, where its effect is measured."""
    if adjusted.columns.empty:
        raise InputError(
            f"{option('protect')} spares an annotation when a batch is removed, so it takes "
            f"{option('adjust')} too."
        )
    if name in adjusted:
        raise InputError(f"'{name}' cannot be both removed and protected.")
    known = cells.notna()
    own = centred_columns(cells[known].to_frame())
    design = centred_columns(adjusted[known])
    within = own - design @ np.linalg.lstsq(design, own, rcond=1e-9)[0]
    ranks = [np.linalg.matrix_rank(part, 1e-6) for part in (within, own)]
    batches = listed([f"'{batch}'" for batch in adjusted])
    if not ranks[0]:
        raise InputError(
            f"'{name}' cannot be protected: samples that are alike in {batches} never differ in "
            "it, so no analysis can tell the two effects apart."
        )
    if ranks[0] == ranks[1]:
        return []
    return [
        f"Some categories of '{name}' share no {batches} with the others, so the differences "
        "between those could not be protected."
    ]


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
