"""Finding the same ids in two lists, which other programs may have spelt differently."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from unshuffle._core.arrays import Ints


class Matches(NamedTuple):
    places: Ints  # for each wanted id, its place among those offered, or -1
    respelt: dict[str, Ints]  # for each difference that was overlooked, the wanted ids it joined
    collisions: Ints  # the wanted ids that stay unmatched because several could be meant

    @property
    def found(self) -> int:
        return int(np.sum(self.places >= 0))


class Spelling(NamedTuple):
    difference: str
    key: Callable[[str], str]
    shortens: bool = False  # the offered id is the start of the wanted one, perhaps of several


def _as_in_r(name: str) -> str:
    return re.sub(r"^x(?=[\d._])", "", re.sub(r"[^\w.]", ".", name.lower()))


def _file_stem(name: str) -> str:
    endings = r"([._]?aligned\..*)?([._](sorted|dedup|markdup))*\.(bam|sam|cram|cel)(\.gz)?$"
    return re.sub(endings, "", re.split(r"[/\\]", name.lower())[-1])


def _tcga(length: int) -> Callable[[str], str]:
    return lambda name: _as_in_r(name)[: length if name.startswith("TCGA") else None]


def _unversioned(name: str) -> str:
    """ENSG00000182378.15_PAR_Y stays apart from its twin on the X chromosome."""
    return re.sub(r"^(ens[a-z]*\d{6,}|[nx][mrp]_\d+)\.\d+", r"\1", name.lower())


_CASE = Spelling("letter case", str.lower)
_R = Spelling("the changes that R makes to names", _as_in_r)
LEADING_ZEROS = Spelling("leading zeros", lambda name: re.sub(r"^0+(?=\d+$)", "", name))
SAMPLE_SPELLINGS = (
    _CASE,
    _R,
    Spelling("the folder and ending of a file name", _file_stem),
    Spelling("the part of a TCGA barcode after the sample", _tcga(15), shortens=True),
    Spelling("the part of a TCGA barcode after the patient", _tcga(12), shortens=True),
)
FEATURE_SPELLINGS = (_CASE, Spelling("versions", _unversioned), _R)


def match_ids(
    wanted: Iterable[object], offered: Iterable[object], spellings: Iterable[Spelling]
) -> Matches:
    """Pair equal ids; then, by each spelling in turn, those left that can mean only each other."""
    ours, theirs = ([str(name).strip() for name in names] for names in (wanted, offered))
    places, respelt, alike = np.full(len(ours), -1), {}, np.zeros(len(ours), bool)
    for spelling in (Spelling("", str), *spellings):
        taken = set(places.tolist())
        if -1 not in taken:
            break
        our_keys, their_keys = ([*map(spelling.key, names)] for names in (ours, theirs))
        our_counts, their_counts = Counter(our_keys), Counter(their_keys)
        free = {
            key: place
            for place, key in enumerate(their_keys)
            if key and their_counts[key] == 1 and place not in taken
        }
        joined = [
            index
            for index, key in enumerate(our_keys)
            if places[index] < 0
            and key in free
            and (
                _starts(theirs[free[key]], ours[index])
                if spelling.shortens
                else our_counts[key] == 1
            )
        ]
        alike |= np.array([key in their_counts for key in our_keys], bool)
        places[joined] = [free[our_keys[index]] for index in joined]
        if joined and spelling.difference:
            respelt[spelling.difference] = np.array(joined)
    return Matches(places, respelt, np.flatnonzero(alike & (places < 0)))


def _starts(part: str, whole: str) -> bool:
    return len(part) < len(whole) and _as_in_r(whole).startswith(_as_in_r(part))
