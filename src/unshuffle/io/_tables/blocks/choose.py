"""Which columns hold the measurements, in a table that may have several for each sample."""

import re

from unshuffle.io._reader import Request
from unshuffle.io._tables.blocks.choice import Choice
from unshuffle.io._tables.blocks.columns import Columns
from unshuffle.io._tables.blocks.finding import Block, plain_block
from unshuffle.io._tables.blocks.requested import requested_block
from unshuffle.io._tables.blocks.usual import usual_block

# Spectronaut numbers its runs, and several programs name them by their files.
_RUN_MARKS = re.compile(r"^(?:\[\d+\] |X\.\d+\.\.)|\.(?:d|(?i:raw|wiff2?|htrms|mzx?ml))$")


def choose(table: Columns, columns: list[int], aside: list[int], request: Request) -> Choice:
    """The samples among `columns`. Those `aside` by their names are taken only on request."""
    if request.values is None:
        choice = usual_block(table, columns, request)
    else:
        choice = requested_block(table, columns, aside, request)
    return choice._replace(block=_with_ids(table, choice, request))


def choose_features(
    table: Columns, columns: list[int], aside: list[int], request: Request
) -> Choice:
    """Likewise where the columns are not samples: all are taken, unless a pattern picks some."""
    if request.values is None:
        return Choice(plain_block(table, columns))
    choice = requested_block(table, columns, aside, request)
    left_out = plain_block(table, sorted(set(columns) - set(choice.block.columns)))
    return Choice(plain_block(table, choice.block.columns), [left_out], choice.notes)


def _with_ids(table: Columns, choice: Choice, request: Request) -> Block:
    """The block with the ids that its samples will have."""
    block = choice.block
    written = [table.names[column] for column in block.columns]
    if block.samples == written:
        return block
    runs = [_RUN_MARKS.sub("", sample) for sample in block.samples]
    ids = runs if len(set(runs)) == len(runs) else block.samples
    known = set(request.samples)
    is_known_in_full = len(known.intersection(written)) > len(known.intersection(ids))
    # In Area_1 and Area_2 the word may be all that the samples have for a name.
    is_all_there_is = block.label.isalpha() and all(map(str.isdecimal, ids)) and not choice.others
    keeps_label = is_known_in_full or is_all_there_is
    return Block(block.label, block.columns, written if keeps_label else ids, block.quantity)
