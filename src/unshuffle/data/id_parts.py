"""Ids that are made of parts: a start or an end that all share, or the cells of two columns."""

import re
from collections.abc import Sequence
from itertools import permutations, product, takewhile

Column = tuple[str, list[str]]  # a name and its cells

_BETWEEN_WORDS = re.compile(r"[\W_]")
_WHOLE = re.compile(r"^(\d{4,})\.0$")  # as pandas saves a column of codes that has a gap
_JOINERS = "_-. :"
_PROBES = 50  # ids that are enough to show how all are made
_MOST_CUTS = 12  # places at either end where an id is cut
_MOST_PARTS = 6  # columns that are tried in pairs


def without_shared_ends(names: Sequence[str], others: Sequence[str]) -> list[str] | None:
    """The `names` less the words that all start or end with, if that turns them into `others`."""
    if len(names) < 2 or not others:
        return None
    prefix = _shared_start(names)
    suffix = _shared_start([name[::-1] for name in names])
    cuts = list(product(_cuts(prefix), _cuts(suffix)))[1:]
    known = {other.lower() for other in others} if cuts else set()
    probes = _probes(names)

    def hits(cut: tuple[int, int]) -> int:
        return len(known.intersection(_trimmed(probes, *cut)))

    best = max(sorted(cuts, key=sum), key=hits, default=None)
    return _trimmed(names, *best) if best and hits(best) else None


def _shared_start(names: Sequence[str]) -> str:
    """What the first and the last in order share, all do."""
    letters = zip(min(names), max(names), strict=False)
    return "".join(first for first, _ in takewhile(lambda pair: pair[0] == pair[1], letters))


def _cuts(shared: str) -> list[int]:
    """The lengths at which it can be cut off without splitting a word."""
    return [0, *[mark.end() for mark in _BETWEEN_WORDS.finditer(shared)][-_MOST_CUTS:]]


def _trimmed(names: Sequence[str], start: int, end: int) -> list[str]:
    return [name[start : len(name) - end] for name in names]


def _probes(names: Sequence[str]) -> list[str]:
    return [name.lower() for name in names[:: 1 + len(names) // _PROBES]]


def paired_ids(columns: Sequence[Column], samples: Sequence[str]) -> Column | None:
    """Two columns as one, if together they spell the samples, as a chip and a position do."""
    runs = {run for probe in _probes(samples) for run in _runs_of_words(probe)}
    columns = [(name, [_WHOLE.sub(r"\1", cell) for cell in cells]) for name, cells in columns]
    lowered = [[cell.lower() for cell in cells] for _, cells in columns]
    known = [len(runs.intersection(cells)) for cells in lowered]
    parts = sorted(filter(known.__getitem__, range(len(columns))), key=known.__getitem__)
    spelt = {}
    for first, second in permutations(sorted(parts[-_MOST_PARTS:]), 2):
        rows = zip(lowered[first], lowered[second], strict=True)
        pairs = {pair for pair in rows if runs.issuperset(pair)}
        for joiner in _JOINERS:
            spelt[first, second, joiner] = len(runs.intersection(map(joiner.join, pairs)))
    if not (most := max(spelt.values(), default=0)):
        return None
    best = [_paired(columns[a], columns[b], mark) for (a, b, mark), n in spelt.items() if n == most]
    # 1_2 could be plate 1 and well 2, or the reverse.
    return best[0] if all(cells == best[0][1] for _, cells in best) else None


def _runs_of_words(name: str) -> set[str]:
    """Return a, b and a_b for a_b. R puts an x before a name that starts with a digit."""
    name = re.sub(r"^x(?=\d{6})", "", name)
    marks = [mark.start() for mark in _BETWEEN_WORDS.finditer(name)][-_MOST_CUTS:]
    starts = [0, *(mark + 1 for mark in marks)]
    return {name[start:end] for start, end in product(starts, [*marks, len(name)]) if start < end}


def _paired(first: Column, second: Column, joiner: str) -> Column:
    pairs = zip(first[1], second[1], strict=True)
    return f"{first[0]} + {second[0]}", [joiner.join(pair) if all(pair) else "" for pair in pairs]
