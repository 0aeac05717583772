"""The rows that share each resolution, by lists or a hash table; and the greedy partition.

A resolution of a row is one way of filling in its missing values.
"""

import numpy as np

from unshuffle._core.arrays import Ints
from unshuffle._core.errors import InputError
from unshuffle._core.jit import kernel
from unshuffle.binary._bits import MISSING, Bits, Codes, Words
from unshuffle.binary._scans import compatible

_MOST_RESOLUTIONS = 50_000_000


def count_resolutions(codes: Codes, most: int = _MOST_RESOLUTIONS) -> int:
    with np.errstate(over="ignore"):
        total = np.exp2((codes.cells == MISSING) @ np.log2(np.diff(codes.starts).clip(1))).sum()
    if total > most:
        raise InputError(
            f"The missing values can be filled in more than {most:,} ways, the limit for a method "
            "that lists them all. The method 'resolve' takes any number of them."
        )
    return round(total)


def by_lists(codes: Codes, *, maximal: bool = False) -> tuple[Ints, Ints]:
    """Split one list of all rows by each column in turn. Returns the lists' starts and members.

    With `maximal`, a list is split only by values that it has, which loses no maximal list.
    """
    total = count_resolutions(codes)
    n = len(codes.cells)
    starts = np.zeros((2, total + 1), np.int32)
    members = np.empty((2, total + 1), np.int32)
    starts[0, 1] = n
    members[0, :n] = np.arange(n)
    count = 1
    for column, values in enumerate(np.diff(codes.starts).clip(1)):
        old = column % 2
        new = 1 - column % 2
        cells = np.ascontiguousarray(codes.cells[:, column])
        count = _split(
            cells,
            values,
            maximal,
            starts[old, : count + 1],
            members[old],
            starts[new],
            members[new],
        )
    return starts[new, : count + 1], members[new]


@kernel
def _split(
    cells: Ints,
    values: int,
    maximal: bool,
    starts: Ints,
    members: Ints,
    new_starts: Ints,
    new_members: Ints,
) -> int:
    count = size = 0
    for each in range(len(starts) - 1):
        before = count
        for value in range(values):
            known = 0
            for place in range(starts[each], starts[each + 1]):
                cell = cells[members[place]]
                new_members[size] = members[place]
                size += (cell == value) | (cell == MISSING)
                known += cell == value
            if maximal and known == 0 and (count > before or value < values - 1):
                size = new_starts[count]
            elif size > new_starts[count]:
                new_starts[count + 1] = size
                count += 1
    return count


def by_hashing(codes: Codes) -> tuple[Ints, Ints]:
    """Enter every resolution of every row in a table. Returns the same lists in another order."""
    total = count_resolutions(codes)
    # A resolution is known by the XOR of 64 random bits for each of its values.
    value_hashes = np.random.default_rng(0).integers(2**63, size=codes.starts[-1])
    slots = 1 << (total + total // 3).bit_length()
    keys = np.empty(slots, np.int64)
    buckets = np.full(slots, -1, np.int32)
    rows, entries = np.empty((2, total), np.int32)
    count = _insert_resolutions(
        codes.cells, codes.starts, value_hashes, keys, buckets, rows, entries
    )
    del keys, buckets
    return inverted(entries, rows, count)


@kernel
def _insert_resolutions(
    cells: Ints,
    starts: Ints,
    value_hashes: Ints,
    keys: Ints,
    buckets: Ints,
    rows: Ints,
    entries: Ints,
) -> int:
    count = size = 0
    missing = np.empty(cells.shape[1], np.int64)
    digits = np.zeros(cells.shape[1], np.int64)
    for row in range(len(cells)):
        key = n_missing = 0
        for column in range(cells.shape[1]):
            if starts[column + 1] > starts[column]:
                key ^= value_hashes[starts[column] + max(cells[row, column], 0)]
                missing[n_missing] = column
                n_missing += cells[row, column] == MISSING
        carry = False
        while not carry:
            slot = key & (len(keys) - 1)
            while buckets[slot] >= 0 and keys[slot] != key:
                slot = (slot + 1) & (len(keys) - 1)
            if buckets[slot] < 0:
                keys[slot] = key
                buckets[slot] = count
                count += 1
            rows[size] = row
            entries[size] = buckets[slot]
            size += 1
            carry = True
            for place in range(n_missing):
                first = starts[missing[place]]
                last = starts[missing[place] + 1]
                key ^= value_hashes[first + digits[place]]
                carry = first + digits[place] + 1 == last
                digits[place] = 0 if carry else digits[place] + 1
                key ^= value_hashes[first + digits[place]]
                if not carry:
                    break
    return count


@kernel
def inverted(owners: Ints, items: Ints, count: int) -> tuple[Ints, Ints]:
    """The items of each owner, as starts and members."""
    starts = np.zeros(count + 2, np.int32)
    members = np.empty(len(items), np.int32)
    for owner in owners:
        starts[owner + 2] += 1
    for owner in range(count):
        starts[owner + 2] += starts[owner + 1]
    for place, owner in enumerate(owners):
        members[starts[owner + 1]] = items[place]
        starts[owner + 1] += 1
    return starts[:-1], members


def greedy_partition(bits: Bits, starts: Ints, members: Ints) -> Ints:
    n = bits.has.shape[1]
    sizes = np.diff(starts)
    list_numbers = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    row_starts, lists = inverted(members[: starts[-1]], list_numbers, n)
    labels = np.full(n, -1)
    _partition(*bits, starts, members, row_starts, lists, sizes, labels)
    return labels


@kernel
def _partition(
    has: Words,
    excludes: Words,
    starts: Ints,
    members: Ints,
    row_starts: Ints,
    lists: Ints,
    sizes: Ints,
    labels: Ints,
) -> None:
    n = len(labels)
    found = np.empty(n + 1, np.int64)
    degrees = np.empty(n, np.int64)
    stale = np.ones(n, np.bool_)
    for row in range(n):
        degrees[row] = compatible(has, n, excludes, row, found, n + 1)
    largest = sizes.max()
    place = label = row = unchanged = 0
    while largest:
        taken = -1
        if unchanged < n:
            # A row whose neighbours all lie in one of its lists is in one maximal clique.
            if stale[row] and labels[row] < 0:
                for each in lists[row_starts[row] : row_starts[row + 1]]:
                    if taken < 0 and sizes[each] == degrees[row]:
                        taken = each
            stale[row] = False
            row = (row + 1) % n
            unchanged += 1
        elif sizes[place] == largest:
            taken = place
        elif place + 1 < len(sizes):
            place += 1
        else:
            place = 0
            largest -= 1
        if taken >= 0:
            for member in members[starts[taken] : starts[taken + 1]]:
                if labels[member] < 0:
                    labels[member] = label
                    for each in lists[row_starts[member] : row_starts[member + 1]]:
                        sizes[each] -= 1
                    for other in found[: compatible(has, n, excludes, member, found, n + 1)]:
                        degrees[other] -= 1
                        stale[other] = True
            label += 1
            unchanged = 0
