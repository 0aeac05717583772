"""The cells under a header, before it is known which of them are measurements."""

from collections.abc import Collection, Sequence
from typing import Self

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.errors import InputError
from unshuffle.data.cell_words import Strays, parse_cells


class Body:
    """Rows and columns are numbered from 0. Every cell counts, however far down it is."""

    def __init__(
        self,
        values: Floats,
        verbatim: dict[int, list[str]],
        lines: Sequence[int],
        strays: Sequence[Strays] = (),
        decimal: str = ".",
        missing: Collection[str] = (),
    ) -> None:
        """`verbatim` has the text of some columns, whose part of `values` is filled in here."""
        self._values, self._verbatim, self._lines = values, verbatim, lines
        parts = [*strays, parse_cells([], 1, decimal)[1]]
        for column, cells in verbatim.items():
            values[:, [column]], found = parse_cells(cells, 1, decimal)
            parts.append(found._replace(columns=found.columns + column))
        self._strays = Strays(*map(np.concatenate, zip(*parts, strict=True)))
        if gaps := {word.upper() for word in missing}:
            kept = np.array([text.upper() not in gaps for text in self._strays.texts], bool)
            self._strays = Strays(*(part[kept] for part in self._strays))
        self._stray_counts = np.bincount(self._strays.columns, minlength=values.shape[1])
        words = np.bincount(self._strays.columns[self._strays.are_words], minlength=values.shape[1])
        # Per column, how much of what it holds was never meant as numbers.
        self.share_of_words = np.zeros(values.shape[1])
        for column in np.flatnonzero(words).tolist():
            self.share_of_words[column] = words[column] / self.filled(column)

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> Self:
        values, verbatim = np.empty(frame.shape, order="F"), {}
        for column, (_, cells) in enumerate(frame.items()):
            if cells.dtype.kind in "biuf":
                values[:, column] = cells.to_numpy(float, na_value=np.nan)
            else:
                verbatim[column] = list(map(str, cells.to_numpy(object, na_value="")))
        return cls(values, verbatim, range(1, len(frame) + 1))

    def __len__(self) -> int:
        return len(self._values)

    def filled(self, column: int) -> int:
        return int(np.sum(~np.isnan(self._values[:, column])) + self._stray_counts[column])

    def words(self, column: int) -> list[str]:
        """The column as text."""
        if column in self._verbatim:
            return [cell.strip() for cell in self._verbatim[column]]
        here = self._strays.columns == column
        return _as_text(self._values[:, column], self._strays.rows[here], self._strays.texts[here])

    def words_in_row(self, row: int, columns: Sequence[int]) -> list[str]:
        here = self._strays.rows == row
        cells = _as_text(self._values[row], self._strays.columns[here], self._strays.texts[here])
        return [cells[column] for column in columns]

    def rows_of_words(self, columns: Sequence[int]) -> Ints:
        """The rows at the top that hold words, and no numbers, in `columns`."""
        words = self._strays.rows[self._strays.are_words & np.isin(self._strays.columns, columns)]
        wordy = np.bincount(words, minlength=len(self)) > max(1, len(columns) / 2)
        return np.arange(wordy.argmin())

    def has_numbers(self, row: int, columns: Sequence[int]) -> bool:
        return not np.isnan(self._values[row, columns]).all()

    def are_whole(self, column: int) -> bool:
        return bool(np.all(self._values[:, column] % 1 == 0))

    def numbers(
        self, columns: Sequence[int], names: list[str], ids: list[str], without: Sequence[int] = ()
    ) -> pd.DataFrame:
        """The `columns`, `without` some rows. `names` heads every column and `ids` every row."""
        strays = self._strays
        if len(
            bad := np.flatnonzero(np.isin(strays.columns, columns) & ~np.isin(strays.rows, without))
        ):
            row, column, text, is_word = (part[bad[strays.rows[bad].argmin()]] for part in strays)
            advice = (
                "Correct it, or leave the cell empty."
                if is_word
                else "Save the numbers plainly, with one decimal mark and no thousands separators."
            )
            raise InputError(
                f"line {self._lines[row]}, row '{ids[row]}', column '{names[column]}': "
                f"'{text[:60]}' is not a number. {advice}"
            )
        rows = np.delete(np.arange(len(self)), np.array(without, int))
        return pd.DataFrame(
            self._values[_slice(rows)][:, _slice(np.array(columns))],
            pd.Index([ids[row] for row in rows.tolist()], dtype=str),
            pd.Index([names[column] for column in columns], dtype=str),
            copy=False,
        )


def _slice(places: Ints) -> slice | Ints:
    """Rising `places` as a slice where they are one, which spares a copy of the matrix."""
    unbroken = len(places) and places[-1] - places[0] == len(places) - 1
    return slice(places[0], places[-1] + 1) if unbroken else places


def _as_text(numbers: Floats, places: Ints, texts: Ints) -> list[str]:
    cells = np.array(["" if np.isnan(x) else f"{x:.15g}" for x in numbers.tolist()], object)
    cells[places] = texts
    return cells.tolist()
