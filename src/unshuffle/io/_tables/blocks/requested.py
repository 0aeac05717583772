"""Which columns the option `values` means: a block by its label, or a pattern of names."""

import re

from unshuffle._core.errors import InputError
from unshuffle._core.options import option
from unshuffle._core.wording import folded, listed
from unshuffle.data.column_names import matching
from unshuffle.data.quantities import BETA, quantity_of
from unshuffle.io._reader import Request, SetAside
from unshuffle.io._tables.blocks.choice import EVERYTHING, Choice, described, from_signals, labels
from unshuffle.io._tables.blocks.columns import Columns
from unshuffle.io._tables.blocks.finding import (
    PLAIN,
    Block,
    known_blocks,
    labelled_blocks,
    plain_block,
)
from unshuffle.io._tables.blocks.odd_columns import odd_columns


def requested_block(
    table: Columns, columns: list[int], aside: list[int], request: Request
) -> Choice:
    """The block that the user named, or else the columns that match their pattern."""
    wanted = (request.values or "").strip()
    if wanted == EVERYTHING:
        return Choice(plain_block(table, columns))
    blocks, _ = known_blocks(table, columns)
    lacks_betas = quantity_of(wanted) is BETA and all(b.quantity is not BETA for b in blocks)
    if lacks_betas and (computed := from_signals(table, blocks)):
        return computed
    block = _named_block(table, columns, blocks, wanted)
    if block is None:
        matched = matching(table.names, columns, wanted) or matching(table.names, aside, wanted)
        block = _matched_block(table, matched, wanted) if matched else None
    if block is None:
        offered = labels(blocks) if blocks else listed([table.names[c] for c in columns], 8)
        raise InputError(
            f"{option('values', wanted)} names no block and matches no column of numbers. The "
            f"table has {offered}. In a pattern, * stands for any text."
        )
    others = [other for other in blocks if set(other.columns).isdisjoint(block.columns)]
    return Choice(block, others, [SetAside(f"Took {described(block)}, as you said.")])


def _named_block(
    table: Columns, columns: list[int], blocks: list[Block], wanted: str
) -> Block | None:
    label = folded(wanted)
    is_pattern = re.search(r"[*?]", wanted) is not None
    if not label or re.search(r"[*?]", wanted.strip("*")):
        return None
    if same := [block for block in blocks if folded(block.label) == label]:
        return max(same, key=lambda block: len(block.columns))
    if is_pattern or matching(table.names, columns, wanted):
        return None
    if label == PLAIN:
        return _plain_twin(table, columns, blocks)
    if len(partly := [block for block in blocks if label in folded(block.label)]) == 1:
        return partly[0]
    same = [block for block in labelled_blocks(table, columns) if folded(block.label) == label]
    return max(same, key=lambda block: len(block.columns), default=None)


def _plain_twin(table: Columns, columns: list[int], blocks: list[Block]) -> Block | None:
    """The columns whose names are those of the samples alone."""
    names = table.names
    labelled = {column for block in blocks for column in block.columns}
    rest = [column for column in columns if column not in labelled]
    samples = {sample for block in labelled_blocks(table, columns) for sample in block.samples}
    twins = [column for column in rest if names[column] in samples]
    plain = twins if twins[1:] else sorted(set(rest) - set(odd_columns(table, rest)))
    return plain_block(table, plain) if plain else None


def _matched_block(table: Columns, matched: list[int], pattern: str) -> Block:
    """The columns that a pattern matched, without a label that it spells out for all of them."""
    blocks, lone = known_blocks(table, matched)
    totals = {block.columns[0] for block in lone} if blocks else set()
    matched = [column for column in matched if column not in totals]
    if any(block.shared(other) for block in blocks for other in blocks if other is not block):
        raise InputError(
            f"{option('values', pattern)} matches several columns for each sample: "
            f"{labels(blocks)}. Name one of these."
        )
    spelt = [
        block for block in labelled_blocks(table, matched) if folded(block.label) == folded(pattern)
    ]
    whole = [block for block in (*blocks, *spelt) if block.columns == matched and matched[1:]]
    return whole[0] if whole else Block(pattern, matched, [table.names[c] for c in matched])
