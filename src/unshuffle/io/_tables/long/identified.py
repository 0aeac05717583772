"""The rows of a long proteomics report that its search engine stands by."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Mask
from unshuffle._core.errors import InputError
from unshuffle._core.wording import counted, listed
from unshuffle.data.column_names import flags_decoys, named_like
from unshuffle.io._reader import SetAside
from unshuffle.io._tables.extra_rows import YES
from unshuffle.io._tables.long.rows import Block

_MOST_Q_VALUE = 0.01
# In any other table a q-value is a result, and says nothing against its row.
_names_identification = named_like(r"(?:pg)?proteingroups?|precursorid")
_names_q_value = named_like(r"(?:eg|pg)?qvalue")  # of the precursor, and of the protein group


class Identified:
    """Takes decoys and uncertain identifications out of blocks of rows, and counts them."""

    def __init__(self, names: list[str], among: list[int]) -> None:
        is_report = any(map(_names_identification, names))
        self._names = names
        self._q_values = [c for c in among if is_report and _names_q_value(names[c])]
        self._flags = [c for c in among if is_report and flags_decoys(names[c])]
        self._n_rows = self._n_decoys = self._n_uncertain = 0

    @property
    def columns(self) -> list[int]:
        """Those that each block must hold."""
        return [*self._q_values, *self._flags]

    def kept(self, blocks: Iterable[Block]) -> Iterator[Block]:
        if not self.columns:
            yield from blocks
            return
        for block in blocks:
            is_decoy, is_uncertain = np.zeros((2, len(block.values)), bool)
            for column in self._flags:
                is_decoy |= _texts(block.cells[column]).str.lower().isin(YES).to_numpy()
            for column in self._q_values:
                is_uncertain |= _are_too_high(block.cells[column])
            self._n_rows += len(block.values)
            self._n_decoys += int(is_decoy.sum())
            self._n_uncertain += int(np.sum(is_uncertain & ~is_decoy))
            passed = ~(is_decoy | is_uncertain)
            cells = {column: cells[passed] for column, cells in block.cells.items()}
            yield block._replace(cells=cells, values=block.values[passed])

    def notes(self) -> list[str]:
        """On the rows that were dropped. Raises InputError if those are all."""
        headings = " or ".join(f"'{self._names[column]}'" for column in self._q_values)
        parts = [counted(self._n_decoys, "decoy")] if self._n_decoys else []
        if self._n_uncertain:
            parts.append(
                f"{counted(self._n_uncertain, 'row')} with {headings} over {_MOST_Q_VALUE}"
            )
        if not parts:
            return []
        if self._n_decoys + self._n_uncertain == self._n_rows:
            raise InputError(
                f"no identification in this report is reliable: it has only {listed(parts)}."
            )
        return [SetAside(f"Dropped {listed(parts)} from the {self._n_rows:,} rows.")]


def _texts(cells: Any) -> pd.Series:
    return pd.Series(cells).astype(str).str.strip()


def _are_too_high(cells: Any) -> Mask:
    numbers = pd.to_numeric(_texts(cells).str.replace(",", "."), errors="coerce")
    return (numbers > _MOST_Q_VALUE).to_numpy()
