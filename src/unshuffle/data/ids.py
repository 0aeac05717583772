"""Finding the same ids in two lists, which other programs may have spelt differently."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from unshuffle._core.arrays import Ints
from unshuffle.data.cells import tidied

# TCGA-A1-A0SD is a patient, -01 a tumour of theirs and -11 normal tissue, and A a vial of either.
_TCGA = {
    "patient": re.compile(r"(?i)tcga[-._]\w\w[-._]\w{4}"),
    "sample": re.compile(r"(?i)tcga[-._]\w\w[-._]\w{4}[-._]\d\d"),
    "vial": re.compile(r"(?i)tcga[-._]\w\w[-._]\w{4}[-._]\d\d[a-z]"),
}
# The files of sequencers, of arrays and cytometers, and of mass spectrometers.
_FILE_ENDING = re.compile(
    r"([._]?aligned\..*|_grn|_red)?([._](sorted|dedup|markdup))*"
    r"(\.(bam|sam|cram|fastq|fq|cel|idat|rcc|fcs|d|raw|wiff2?(\.scan)?|mzx?ml|mgf|dia|htrms))+"
    r"(\.gz|\.zip)?$"
)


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
    # If set, an offered id stands for a whole, such as a patient, which several wanted may share.
    key_of_whole: Callable[[str], str] | None = None


def _as_in_r(name: str) -> str:
    return re.sub(r"^x(?=[\d._])", "", re.sub(r"[^\w.]", ".", name.lower()))


def _file_stem(name: str) -> str:
    """Some instruments write a folder for each run, so a path may end with a slash."""
    last = name.lower().replace("\\", "/").rstrip("/").rpartition("/")[2]
    return _FILE_ENDING.sub("", last) if "." in last else last


def _tcga(level: str) -> Callable[[str], str]:
    """The start of a barcode, down to that level. Any other id gives "", which matches nothing."""

    def key(name: str) -> str:
        start = _TCGA[level].match(name)
        return re.sub("[-._]", "", start[0].lower()) if start else ""

    return key


def _tcga_patient_alone(name: str) -> str:
    return _tcga("patient")(name) if _TCGA["patient"].fullmatch(name) else ""


def is_tcga_sample(name: str) -> bool:
    return _TCGA["sample"].match(name) is not None


def tcga_sample_code(name: str) -> str:
    """Return "11a" for TCGA-A1-A0SD-11A-11R, and "" for an id that is no such barcode."""
    return name[13:16].lower() if is_tcga_sample(name) else ""


def unversioned(name: str) -> str:
    """ENSG00000182378.15_PAR_Y stays apart from its twin on the X chromosome."""
    return re.sub(r"^(ens[a-z]*\d{6,}|[nx][mrp]_\d+)\.\d+", r"\1", name.lower())


_EXACT = Spelling("", str)
_TIDY = Spelling("how accents, spaces and line breaks are stored", str)
_CASE = Spelling("letter case", str.lower)
# Our own tables have it, so that a spreadsheet does not take an id for a formula.
_APOSTROPHE = Spelling("an added apostrophe", lambda name: name.lstrip("'").replace(";'", ";"))
_R = Spelling("the changes that R makes to names", _as_in_r)
LEADING_ZEROS = Spelling("leading zeros", lambda name: re.sub(r"^0+(?=\d+$)", "", name))
TCGA_PATIENT = Spelling(
    "the part of a TCGA barcode after the patient", _tcga("patient"), _tcga_patient_alone
)
SAMPLE_SPELLINGS = (
    _APOSTROPHE,
    _CASE,
    _R,
    Spelling("the folder and ending of a file name", _file_stem),
    Spelling("the part of a TCGA barcode after the vial", _tcga("vial"), _tcga("vial")),
    Spelling("the part of a TCGA barcode after the sample", _tcga("sample"), _tcga("sample")),
    TCGA_PATIENT,
)
FEATURE_SPELLINGS = (_APOSTROPHE, _CASE, Spelling("versions", unversioned), _R)


def match_ids(
    wanted: Iterable[object], offered: Iterable[object], spellings: Iterable[Spelling]
) -> Matches:
    """Pair equal ids; then, by each spelling in turn, those left that can mean only each other."""
    ours = [str(name).strip() for name in wanted]
    theirs = [str(name).strip() for name in offered]
    places = np.full(len(ours), -1)
    alike = np.zeros(len(ours), bool)
    respelt = {}
    for spelling in (_EXACT, _TIDY, *spellings):
        taken = set(places.tolist())
        if -1 not in taken:
            break
        if spelling is _TIDY:  # the later spellings build on this one
            ours = [*map(tidied, ours)]
            theirs = [*map(tidied, theirs)]
        our_keys = [*map(spelling.key, ours)]
        their_keys = [*map(spelling.key_of_whole or spelling.key, theirs)]
        our_counts, their_counts = Counter(our_keys), Counter(their_keys)
        free = {
            key: place
            for place, key in enumerate(their_keys)
            if key and their_counts[key] == 1 and place not in taken
        }
        joined = [
            index
            for index, key in enumerate(our_keys)
            if places[index] < 0 and key in free and (spelling.key_of_whole or our_counts[key] == 1)
        ]
        alike |= np.array([bool(key) and key in their_counts for key in our_keys], bool)
        places[joined] = [free[our_keys[index]] for index in joined]
        if joined and spelling.difference:
            respelt[spelling.difference] = np.array(joined)
    return Matches(places, respelt, np.flatnonzero(alike & (places < 0)))
