"""Blocks of columns: each holds one quantity, with a column for every sample.

The names of a design repeat in the same way (P1_tumour, P1_normal). So a block needs a label that
is known as a quantity, or values that no other sample could have.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from unshuffle._core.wording import folded
from unshuffle.data.column_names import names_blank
from unshuffle.data.quantities import (
    Cut,
    Quantity,
    cuts,
    known_cuts,
    names_stage,
    names_values,
    quantity_of,
)
from unshuffle.io._tables.blocks.columns import Columns, spread
from unshuffle.io._tables.blocks.profiles import is_derived

PLAIN = "plain"  # the label of columns that bear only the names of the samples
_MOST_COMPARED = 5  # samples
_MOST_BLOCKS = 20
_MOST_SEARCHED = 5000  # columns, for unknown blocks; wider tables hold single cells
_NAMES_PROBED = 200  # at either end, before all are
# Words that narrow a label, but that could also be part of an id: SILAC's channels, the number of
# modifications, and what was done to the values.
_VARIANT = re.compile(
    r"(?P<before>[LMH][ .])(?P<after_it>.+)|(?P<before_it>.+?)(?P<after>___\d|[\W_]+"
    r"(?i:total|norm(?:ali[sz]ed)?|log2?|scaled|imputed|corrected))"
)


@dataclass(frozen=True)
class Block:
    label: str
    columns: list[int]
    samples: list[str]  # one for each column
    quantity: Quantity | None = None

    @cached_property
    def by_sample(self) -> dict[str, int]:
        return dict(zip(self.samples, self.columns, strict=True))

    def shared(self, other: "Block") -> list[tuple[int, int]]:
        """The two columns of each sample, if the blocks have mostly the same samples."""
        theirs = other.by_sample
        pairs = [(column, theirs[key]) for key, column in self.by_sample.items() if key in theirs]
        return pairs if len(pairs) > max(len(self.by_sample), len(theirs)) / 2 else []


def _blocks(parts: Iterable[tuple[int, Cut]]) -> list[Block]:
    """One for each label, in the order of the file."""
    found: dict[tuple[str, bool], Block] = {}
    for column, (label, sample, is_prefix) in parts:
        key = folded(label) or label, is_prefix
        if key not in found:
            found[key] = Block(label, [], [], quantity_of(label))
        found[key].columns.append(column)
        found[key].samples.append(sample)
    return list(found.values())


def known_blocks(table: Columns, columns: Sequence[int]) -> tuple[list[Block], list[Block]]:
    """The blocks whose labels name quantities; and the lone columns that name no sample."""
    names = [table.names[column] for column in columns]
    if not any(known_cuts(names[:_NAMES_PROBED] + names[-_NAMES_PROBED:])):
        return [], []
    found = known_cuts(names)
    parts = {column: cut for column, cut in zip(columns, found, strict=True) if cut}
    of_samples = _with_variants({column: cut for column, cut in parts.items() if cut.sample})
    blocks = [block for block in _blocks(of_samples.items()) if _values_fit(table, block)]
    lone = [
        Block(table.names[column], [column], [table.names[column]], quantity_of(cut.label))
        for column, cut in parts.items()
        if not cut.sample
    ]
    return blocks, [block for block in lone if _values_fit(table, block)]


def _with_variants(parts: dict[int, Cut]) -> dict[int, Cut]:
    """Move a word from the id to the label, where what is left is the id in another column."""
    samples = {cut.sample for cut in parts.values()}
    # MaxQuant sums each channel over the experiments: 1 beside "1 A" and "1 B".
    channels = {sample.split()[0] for sample in samples if " " in sample.strip()}
    moved = {}
    for column, cut in parts.items():
        moved[column] = cut
        has_channels = folded(cut.label).startswith("reporter") or cut.sample in ("L", "M", "H")
        if has_channels and cut.sample in channels:
            moved[column] = cut._replace(label=f"{cut.label} (all experiments)")
        elif match := _VARIANT.fullmatch(cut.sample):
            sample = match["after_it"] or match["before_it"]
            word = (match["before"] or match["after"]).strip(" ._-")
            label = f"{cut.label} {word}" if cut.is_prefix else f"{word} {cut.label}"
            if sample in samples:
                moved[column] = Cut(label, sample, cut.is_prefix)
    return moved


def _values_fit(table: Columns, block: Block) -> bool:
    """Beta cells have counts, and a methylated control has betas."""
    holds = block.quantity.holds if block.quantity else "anything"
    if holds == "anything":
        return True
    return table.profile(*block.columns).are_proportions == (holds == "proportions")


def labelled_blocks(table: Columns, columns: Sequence[int]) -> list[Block]:
    """A block for every start or ending that names share. A column may be in several."""
    parts = ((column, cut) for column in columns for cut in cuts(table.names[column]))
    return [replace(block, quantity=None) for block in _blocks(parts)]


def companions(table: Columns, block: Block, columns: Sequence[int]) -> list[Block]:
    """The blocks among `columns` that hold something else of the same samples."""
    names = table.names
    parts = ((c, cut) for c in columns for cut in cuts(names[c]) if cut.sample in block.by_sample)
    found = [other for other in _blocks(parts) if _differ(table, block, other)]
    plain = [column for column in columns if names[column] in block.by_sample]
    twin = plain_block(table, plain)
    return [*found, twin] if block.shared(twin) else found


def plain_block(table: Columns, columns: list[int]) -> Block:
    return Block(PLAIN, columns, [table.names[column] for column in columns])


def unknown_blocks(table: Columns, ids: Mapping[int, str]) -> list[Block]:
    """Blocks with the same samples whose labels name no known quantity, and yet no design."""
    if len(ids) > _MOST_SEARCHED:
        return []
    labelled = defaultdict(list)
    for column, name in ids.items():
        for cut in cuts(name):
            labelled[cut.label, cut.is_prefix].append((column, cut))
    grids: dict[frozenset[str], list[Block]] = defaultdict(list)
    for parts in labelled.values():
        if len(parts) > 1 and not names_blank(parts[0][1].label):
            grids[frozenset(cut.sample for _, cut in parts)] += _blocks(parts)
    column_of = {name: column for column, name in ids.items()}
    # Of grids with as many samples, that with the shortest ids has the whole labels.
    for samples in sorted(grids, key=lambda grid: (-len(grid), sum(map(len, grid))))[:_MOST_BLOCKS]:
        blocks = grids[samples]
        if samples <= column_of.keys():
            plain = sorted(column_of[sample] for sample in samples)
            blocks.append(Block(PLAIN, plain, [ids[column] for column in plain]))
        first, others = blocks[0], blocks[1:_MOST_BLOCKS]
        if any(_differ(table, first, each) or _repeat(table, first, each) for each in others):
            return blocks
    return []


def _repeat(table: Columns, block: Block, other: Block) -> bool:
    """Whether the blocks hold one measurement of the same samples, before and after a correction.

    That paired columns are very alike shows nothing: so is a cell line with and without a drug.
    """
    labels = [each.label for each in (block, other) if each.label != PLAIN]
    are_technical = all(names_stage(label) or names_values(label) for label in labels)
    if are_technical and any(map(names_stage, labels)):
        return True
    pairs = block.shared(other)
    return bool(pairs) and is_derived(*map(table.glimpse, zip(*pairs, strict=True)))


def _differ(table: Columns, block: Block, other: Block) -> bool:
    """Whether the values show that the blocks hold different quantities of the same samples."""
    shared = spread(block.shared(other), _MOST_COMPARED)
    if not shared or names_blank(other.label):
        return False
    pairs = [(table.profile(ours), table.profile(theirs)) for ours, theirs in shared]
    is_made_up = len(pairs) > 1 and pairs[0][0].is_rescaled(pairs[1][0])  # all columns rise alike
    differing = [a.is_other_quantity(b) or (a.is_rescaled(b) and not is_made_up) for a, b in pairs]
    return sum(differing) > 0.7 * len(pairs)
