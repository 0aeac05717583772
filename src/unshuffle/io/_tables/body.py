"""The cells under a header, before it is known which of them are measurements."""

import re
from collections.abc import Collection, Sequence
from typing import Self

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.errors import InputError
from unshuffle.data.cells import Unparsed, parse_cells

_LIST = re.compile(r"[-+\d.eE ]*[;|][-+\d.eE ;|]*")


class Body:
    """Rows and columns are numbered from 0. Every cell counts, however far down it is."""

    def __init__(
        self,
        values: Floats,
        verbatim: dict[int, list[str]],
        lines: Sequence[int],
        unparsed: Sequence[Unparsed] = (),
        decimal: str = ".",
        missing: Collection[str] = (),
    ) -> None:
        """`verbatim` has the text of some columns, whose part of `values` is filled in here."""
        self._values = values
        self._verbatim = verbatim
        self._lines = lines
        parts = [*unparsed, parse_cells([])[1]]
        for column, cells in verbatim.items():
            values[:, [column]], found = parse_cells(cells, 1, decimal)
            parts.append(found._replace(columns=found.columns + column))
        found = Unparsed(*map(np.concatenate, zip(*parts, strict=True)))
        if gaps := {word.upper() for word in missing}:
            kept = np.array([text.upper() not in gaps for text in found.texts], bool)
            found = Unparsed(*(part[kept] for part in found))
        self._unparsed = found
        self._n_unparsed = np.bincount(found.columns, minlength=values.shape[1])
        words = np.bincount(found.columns[found.are_words], minlength=values.shape[1])
        # Per column, how much of what it holds was never meant as numbers.
        self.share_of_words = np.zeros(values.shape[1])
        for column in np.flatnonzero(words).tolist():
            self.share_of_words[column] = words[column] / self.filled(column)

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> Self:
        values = np.empty(frame.shape, order="F")
        verbatim = {}
        for column, (_, cells) in enumerate(frame.items()):
            if cells.dtype.kind in "biuf":
                values[:, column] = cells.to_numpy(float, na_value=np.nan)
            else:
                verbatim[column] = list(map(str, cells.to_numpy(object, na_value="")))
        return cls(values, verbatim, range(1, len(frame) + 1))

    def __len__(self) -> int:
        return len(self._values)

    def filled(self, column: int) -> int:
        return int(np.sum(~np.isnan(self._values[:, column])) + self._n_unparsed[column])

    def words(self, column: int) -> list[str]:
        """The column as text."""
        if column in self._verbatim:
            return [cell.strip() for cell in self._verbatim[column]]
        rows, columns, texts, _ = self._unparsed
        return _as_text(self._values[:, column], rows[columns == column], texts[columns == column])

    def words_in_row(self, row: int) -> list[str]:
        rows, columns, texts, _ = self._unparsed
        return _as_text(self._values[row], columns[rows == row], texts[rows == row])

    def count_top_rows_of_words(self, among: Sequence[int]) -> int:
        """How many rows at the top hold mostly words in the columns `among`."""
        rows, columns, _, are_words = self._unparsed
        words = np.bincount(rows[are_words & np.isin(columns, among)], minlength=len(self))
        return int(np.argmin(words > max(1, len(among) / 2)))

    def has_numbers(self, row: int, columns: Sequence[int]) -> bool:
        return not np.isnan(self._values[row, columns]).all()

    def glimpse(self, rows: Sequence[int], columns: Sequence[int]) -> Floats:
        """Those cells, with NaN for any that is no number."""
        return self._values[np.ix_(rows, columns)]

    def holds_lists(self, column: int) -> bool:
        """Whether several cells are lists of numbers, such as 12;13, and the rest single ones."""
        if self._n_unparsed[column] < 2:
            return False
        texts = self._unparsed.texts[self._unparsed.columns == column]
        return all(map(_LIST.fullmatch, texts))

    def are_whole(self, column: int) -> bool:
        return bool(np.all(self._values[:, column] % 1 == 0))

    def numbers(
        self, rows: Sequence[int], columns: Sequence[int], ids: list[str], names: list[str]
    ) -> Floats:
        """Those cells, which must all be numbers or missing. `ids` and `names` are of the whole."""
        found = self._unparsed
        bad = np.flatnonzero(np.isin(found.columns, columns) & np.isin(found.rows, rows))
        if len(bad):
            first = bad[found.rows[bad].argmin()]
            row = found.rows[first]
            advice = "Save the numbers plainly, with one decimal mark and no thousands separators."
            if found.are_words[first]:
                advice = "Correct it, or leave the cell empty."
            raise InputError(
                f"line {self._lines[row]}, row '{ids[row]}', column "
                f"'{names[found.columns[first]]}': '{found.texts[first][:60]}' is not a number. "
                f"{advice}"
            )
        return self._values[_slice(rows)][:, _slice(columns)]


def _slice(places: Sequence[int]) -> slice | Ints:
    """Rising `places` as a slice where they are one, which spares a copy of the matrix."""
    unbroken = len(places) and places[-1] - places[0] == len(places) - 1
    return slice(places[0], places[-1] + 1) if unbroken else np.array(places, int)


def _as_text(numbers: Floats, places: Ints, texts: Ints) -> list[str]:
    cells = np.array(["" if np.isnan(x) else f"{x:.15g}" for x in numbers.tolist()], object)
    cells[places] = texts
    return cells.tolist()
