"""The block of columns that is analysed, and its values. Betas may have to be computed."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from unshuffle._core.arrays import Floats
from unshuffle._core.options import offer, option
from unshuffle._core.wording import counted, folded, listed
from unshuffle.data.quantities import METHYLATED, UNMETHYLATED
from unshuffle.io._reader import SetAside
from unshuffle.io._tables.blocks.columns import Columns
from unshuffle.io._tables.blocks.finding import PLAIN, Block

EVERYTHING = "*"  # as a pattern
_ARRAY_OFFSET = 100  # Illumina's, which steadies the betas of faint probes


class Choice(NamedTuple):
    block: Block
    others: Sequence[Block] = ()  # that were passed over
    notes: Sequence[str] = ()
    unmethylated: Block | None = None  # if `block` holds the methylated signals of betas

    @property
    def passed_over(self) -> set[int]:
        """The columns that the notes account for."""
        return {column for block in self.others for column in block.columns}


def measurements(table: Columns, choice: Choice, ids: list[str]) -> Floats:
    """The values of the choice, with a column for each sample."""
    values = table.body.numbers(table.rows, choice.block.columns, ids, table.names)
    if choice.unmethylated is None:
        return values
    unmethylated = table.body.numbers(table.rows, choice.unmethylated.columns, ids, table.names)
    return _betas(values, unmethylated, _offset(table, choice.block))


def glimpse_of(table: Columns, choice: Choice) -> Floats:
    cells = table.glimpse(choice.block.columns)
    if choice.unmethylated is None:
        return cells
    return _betas(cells, table.glimpse(choice.unmethylated.columns), _offset(table, choice.block))


def from_signals(table: Columns, blocks: list[Block]) -> Choice | None:
    """Betas, if there are methylated and unmethylated signals of the same samples."""
    found = {block.quantity: block for block in blocks}
    if METHYLATED not in found or UNMETHYLATED not in found:
        return None
    methylated, unmethylated = found[METHYLATED], found[UNMETHYLATED]
    if list(methylated.by_sample) != list(unmethylated.by_sample):
        return None
    offset = _offset(table, methylated)
    note = SetAside(
        f"Betas were computed from the columns '{methylated.label}' (M) and "
        f"'{unmethylated.label}' (U), as M / (M + U{f' + {offset}' if offset else ''}). "
        f"{option('values')} takes one block as it is: {labels(blocks)}."
    )
    return Choice(methylated, blocks, [note], unmethylated)


def _offset(table: Columns, methylated: Block) -> int:
    """Arrays have one; the reads of bisulfite sequencing, which are few, have none."""
    is_signal = re.search("signal|intensity", folded(methylated.label))
    return _ARRAY_OFFSET if is_signal or table.profile(*methylated.columns).magnitude > 2.5 else 0


def _betas(methylated: Floats, unmethylated: Floats, offset: int) -> Floats:
    signal = np.maximum(methylated, 0)  # a background may have been subtracted
    total = signal + np.maximum(unmethylated, 0)
    with np.errstate(invalid="ignore"):
        betas = np.where(total > 0, signal / (total + offset), np.nan)
    return np.where(np.isinf(total), np.inf, betas)  # to be refused, as in any other table


def described(block: Block) -> str:
    if block.label == PLAIN:
        return f"the {counted(len(block.columns), 'column')} without a label"
    if len(block.columns) == 1:
        return f"the column '{block.label}'"
    return f"the {len(block.columns):,} columns '{block.label}'"


def took(block: Block, others: list[Block]) -> SetAside:
    if not others:
        return SetAside(f"Took {described(block)}.")
    return SetAside(
        f"Each sample has several columns. Took {described(block)}; {option('values')} picks "
        f"another block: {labels(others)}."
    )


def labels(blocks: Sequence[Block]) -> str:
    """For a message that offers these blocks."""
    offer("values", [block.label for block in blocks])
    return listed([f"'{block.label}'" for block in blocks], 12)
