"""Which columns are the samples, if the user does not say."""

from collections import Counter

from unshuffle._core.errors import InputError
from unshuffle._core.options import offer, option
from unshuffle._core.wording import listed
from unshuffle.data.column_names import hints_at_features
from unshuffle.data.quantities import BETA, MEASUREMENTS, P_VALUE
from unshuffle.io._reader import Request, SetAside
from unshuffle.io._tables.blocks.choice import (
    EVERYTHING,
    Choice,
    from_signals,
    glimpse_of,
    labels,
    took,
)
from unshuffle.io._tables.blocks.columns import Columns, shape, spread
from unshuffle.io._tables.blocks.finding import (
    Block,
    companions,
    known_blocks,
    plain_block,
    unknown_blocks,
)
from unshuffle.io._tables.blocks.odd_columns import odd_columns
from unshuffle.io._tables.blocks.profiles import Consensus

_MOST_COMPARED = 100  # columns


def usual_block(table: Columns, columns: list[int], request: Request) -> Choice:
    blocks, lone = known_blocks(table, columns)
    labelled = {column for block in (*blocks, *lone) for column in block.columns}
    rest = [column for column in columns if column not in labelled]
    choice = _known_block(table, blocks, rest) or _usual_column(table, blocks, lone, rest)
    if choice is None:
        choice = _plain(table, columns, blocks, request)
    block = choice.block
    if unknown := unknown_blocks(table, dict(zip(block.columns, block.samples, strict=True))):
        raise _undecided(table, unknown)
    return choice


def _known_block(table: Columns, blocks: list[Block], rest: list[int]) -> Choice | None:
    """None if no block is usual, or if its label may as well be part of the samples' names."""
    candidates = [Choice(block) for block in blocks if block.quantity in MEASUREMENTS]
    candidates = [each for each in candidates if len(table.profile(*each.block.columns).nonzero)]
    choice = min(candidates, key=lambda each: _rank(each.block), default=None)
    if choice is None or choice.block.quantity is not BETA:
        choice = from_signals(table, blocks) or choice
    if choice is None:
        return None
    block = choice.block
    others = [other for other in blocks if other is not block]
    unnamed = companions(table, block, rest)
    explained = {column for other in unnamed for column in other.columns}
    rest = [column for column in rest if column not in explained]

    if fellows := [*filter(block.shared, others), *unnamed]:
        if len(rest) > len(block.columns):
            if _count_alike(table, choice, rest) > len(block.columns):
                return None
            if len(series := _in_series(table, rest)) > len(block.columns):
                raise _undecided(table, [block, *fellows, plain_block(table, series)])
    else:
        rest = sorted([*rest, *(column for other in others for column in other.columns)])
        if len(block.columns) < 2 or _may_be_samples(table, choice, rest):
            return None
    return choice._replace(others=fellows, notes=choice.notes or [took(block, fellows)])


def _may_be_samples(table: Columns, choice: Choice, columns: list[int]) -> bool:
    """Whether any of the columns beside a lone block could be a sample too."""
    block = choice.block
    if block.label.isalpha():  # one word, such as Area or CPM, can name a site or a treatment
        return len(odd_columns(table, columns, block.columns)) < len(columns)
    return bool(_in_series(table, columns)) or _count_alike(table, choice, columns) > 0


def _count_alike(table: Columns, choice: Choice, columns: list[int]) -> int:
    """How many hold numbers like those of the choice, under a name that a sample could have."""
    consensus = Consensus(glimpse_of(table, choice))
    named = [column for column in columns if not hints_at_features(table.names[column])]
    some = spread(named, _MOST_COMPARED)
    alike = sum(consensus.count_differences(table.profile(column)) == 0 for column in some)
    return alike * len(named) // max(len(some), 1)


def _rank(block: Block) -> tuple[bool, int, int]:
    """A block of one column comes last: exon_count is no count of a sample."""
    assert block.quantity
    return len(block.columns) == 1, MEASUREMENTS.index(block.quantity), -len(block.columns)


def _in_series(table: Columns, columns: list[int]) -> list[int]:
    """Those that are named as samples often are: alike but for a number."""
    named = [column for column in columns if not hints_at_features(table.names[column])]
    shapes = Counter(shape(table.names[column]) for column in named)
    return [column for column in named if shapes[shape(table.names[column])] > 1]


def _usual_column(
    table: Columns, blocks: list[Block], lone: list[Block], rest: list[int]
) -> Choice | None:
    """The usual one, if the columns are quantities of a single sample."""
    unexplained = rest + [column for block in blocks for column in block.columns]
    unexplained = [column for column in unexplained if not hints_at_features(table.names[column])]
    usual = [block for block in lone if block.quantity in MEASUREMENTS]
    repeats = len({block.label for block in lone}) < len(lone)  # once for each of several samples
    if not usual or repeats or len(unexplained) >= len(lone):
        return None
    block = min(usual, key=_rank)
    if not (others := [other for other in lone if other is not block]):
        return Choice(block)
    note = SetAside(
        f"The columns of a file are all of one sample. Took '{block.label}'; {option('values')} "
        f"picks another: {labels(others)}."
    )
    return Choice(block, others, [note])


def _plain(table: Columns, columns: list[int], blocks: list[Block], request: Request) -> Choice:
    """All columns under their own names, but for those that are surely no samples."""
    sure = [
        block
        for block in blocks
        if block.quantity is P_VALUE or any(block.shared(b) for b in blocks if b is not block)
    ]
    labelled = {column for block in sure for column in block.columns}
    rest = [column for column in columns if column not in labelled]
    named = {column for column in rest if table.names[column] in request.samples}
    odd = set(odd_columns(table, rest)) - named
    plain = plain_block(table, [column for column in rest if column not in odd])
    if sure and len(plain.columns) < max(len(block.columns) for block in sure):
        if sure[1:] or plain.columns:
            raise _undecided(table, [*sure, plain] if plain.columns else sure)
        return Choice(sure[0], notes=[took(sure[0], [])])
    notes = [took(plain, sure)] if sure else []
    if odd:
        titles = [table.names[column] or f"column {column + 1}" for column in sorted(odd)]
        offer("values", [EVERYTHING])
        notes.append(
            SetAside(
                "Columns whose numbers are unlike those of the samples were set aside: "
                f"{listed(titles, 8)}. "
                f"{option('values', EVERYTHING)} keeps them."
            )
        )
    return Choice(plain, [*sure, plain_block(table, sorted(odd))], notes)


def _undecided(table: Columns, blocks: list[Block]) -> InputError:
    offer("values", [*(block.label for block in blocks), EVERYTHING])
    examples = [f"'{block.label}' (such as {table.names[block.columns[0]]})" for block in blocks]
    return InputError(
        f"each sample seems to have several columns, which hold different things: "
        f"{listed(examples, 12)}. Name the block to analyse, as in "
        f"{option('values', blocks[0].label)}. If every column is a sample, give "
        f"{option('values', EVERYTHING)}."
    )
