"""Human genes by Ensembl id, Entrez id or symbol. The table's origin is in human/NOTICE.txt.

A gene is its place in the table, and -1 stands for an id that names none.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Ints
from unshuffle.data.cells import is_missing
from unshuffle.data.id_looks import ACCESSION_LOOK, PROBE_LOOK, SYMBOL_LOOK
from unshuffle.data.ids import FEATURE_SPELLINGS, Matches, match_ids

Ids: TypeAlias = "Sequence[Any] | pd.Index"
Symbols: TypeAlias = tuple[Mapping[str, str], Mapping[str, str]]  # by id, of each of two lists

BUNDLED = Path(__file__).with_name("human")
ACROSS_KINDS = "the kind of gene id"

_ENSEMBL = re.compile(r"(?i)ENSG(\d{11})")
_OF_OTHER_SPECIES = re.compile(r"(?i)ENS[A-Z]{3,4}[GT]\d{11}")
# As it stands, as pandas saves it beside a gap, and as TCGA and DepMap write it after a symbol.
_ENTREZ = re.compile(r"(?:[^|]*\||\S+ \()?(\d{1,9})(?:\.0|\))?")
_HUMAN_SYMBOL = re.compile(
    r"(?=.+[A-Zo])[A-Z](?:[A-Z\d.-]|orf)+"
)  # those of mice are in lower case
_WORD = re.compile(r"(?=.*[A-Za-z])\S{1,25}")
_SEVERAL = re.compile(r"\s*(?:///|;|,).*")
_PROBED = 300  # ids that are enough to show what all are
_LEAST_HUMAN = 0.4  # of the ids. Many non-coding genes have symbols that are not in the table
_LEAST_ENTREZ = 0.9
_LEAST_DISTINCT = 0.2  # of symbols, unlike biotypes or chromosomes
_SHORT_LIST = 100


def human_genes(ids: Ids, descriptions: Sequence[str] | None = None) -> Ints:
    """The gene of each feature, by its id or else by a description that is an id too.

    All are -1 unless the list as a whole is one of human genes.
    """
    genes = np.full(len(ids), -1)
    columns = ids, _first_words(descriptions)
    if _name_other_species([name for column in columns for name in _probe(column)]):
        return genes
    for column in columns:
        if (numbers := are_entrez(column)) or _are_human(_probe(column)):
            genes = np.where(genes >= 0, genes, looked_up(_texts(column), numbers=numbers))
    return genes


def feature_symbols(ids: Ids, descriptions: Sequence[str] | None = None) -> list[str]:
    """The symbol of each feature; "" if none is known, or if the id is the symbol.

    A column of symbols in the user's file comes first, and serves any species.
    """
    probe = _probe(ids)
    symbols = [""] * len(ids)
    if (numbers := are_entrez(probe)) or any(map(_ENSEMBL.search, probe)):
        genes = _by_number(_texts(ids), numbers)
        symbols = np.where(genes >= 0, _table("symbols")[genes], b"").astype(str).tolist()
    own = _first_words(descriptions)
    if _are_symbols(_probe(own), probe):
        own = ["" if _ENSEMBL.match(word) or not _WORD.fullmatch(word) else word for word in own]
        symbols = [first or second for first, second in zip(own, symbols, strict=True)]
    return symbols


def match_genes(
    wanted: Iterable[object], offered: Iterable[object], symbols: Symbols = ({}, {})
) -> Matches:
    """Like `match_ids` for features; then pair the ids left that name the same gene.

    That goes by the table of human genes, or by each side's own `symbols`. Several of the `wanted`
    may then get one place. Of several `offered` ids of a gene, the first that is free counts.
    """
    sides = _texts(wanted), _texts(offered)
    matches = match_ids(*sides, FEATURE_SPELLINGS)
    if matches.found in map(len, sides):
        return matches
    shown = [
        [own.get(name, name) for name in names] for own, names in zip(symbols, sides, strict=True)
    ]
    genes = [*map(human_genes, shown)]
    for side, names in enumerate(shown):  # a few ids cannot show what they are, but the others can
        if len(names) < _SHORT_LIST and (genes[1 - side] >= 0).any():
            genes[side] = looked_up(names, numbers=True)
    ours, theirs = (
        _gene_keys(numbers, names, by_name=any(symbols))
        for numbers, names in zip(genes, shown, strict=True)
    )
    free = np.setdiff1d(np.arange(len(theirs)), matches.places)[::-1].tolist()
    first = {theirs[place]: place for place in free if theirs[place] is not None}
    places = np.array([first.get(key, -1) for key in ours], int)
    places[matches.collisions] = -1
    joined = np.flatnonzero((matches.places < 0) & (places >= 0))
    places = np.where(matches.places < 0, places, matches.places)
    respelt = matches.respelt | ({ACROSS_KINDS: joined} if len(joined) else {})
    return Matches(places, respelt, matches.collisions)


def _gene_keys(genes: Ints, names: list[str], *, by_name: bool) -> list[int | str | None]:
    return [
        gene if gene >= 0 else name.upper() if by_name else None
        for gene, name in zip(genes.tolist(), names, strict=True)
    ]


def looked_up(names: Sequence[str], *, numbers: bool) -> Ints:
    """Each name on its own, in any letter case. Only with `numbers` do Entrez ids count."""
    genes = _by_number(names, numbers)
    for spelt in (str.upper, _before_r):
        unknown = np.flatnonzero(genes < 0)
        genes[unknown] = _by_symbol([spelt(names[place]) for place in unknown.tolist()])
    return genes


def are_entrez(ids: Ids) -> bool:
    """Whether nearly all are the numbers of human genes, and far more than of the numbers nearby.

    Most small numbers are some gene's, so features that are merely numbered pass the first test.
    """
    probe = _probe(ids)
    numbers = _numbers(_ENTREZ.fullmatch, probe)
    if np.count_nonzero(numbers > 0) <= _LEAST_ENTREZ * len(probe):
        return False
    unknown = np.mean(_found("entrez", numbers) < 0)
    nearby = np.mean(_found("entrez", numbers[:, None] + np.arange(1, 20)) < 0)
    by_chance = (1 - nearby) ** len(probe)
    return bool(unknown <= min(1 - _LEAST_ENTREZ, nearby / 3) and by_chance < 1e-6)


def _name_other_species(probe: list[str]) -> bool:
    """The symbols of pigs or cattle are spelt like ours, so only Ensembl ids can tell."""
    return any(map(_OF_OTHER_SPECIES.search, probe)) and not any(map(_ENSEMBL.search, probe))


def _are_human(probe: list[str]) -> bool:
    """By Ensembl ids and present symbols. The table is read only if the ids have their shape."""
    needed = _LEAST_HUMAN * len(probe) - sum(map(bool, map(_ENSEMBL.search, probe)))
    shaped = [*filter(_HUMAN_SYMBOL.fullmatch, probe)]
    if needed < 0 or len(shaped) <= needed:
        return needed < 0
    genes = looked_up(shaped, numbers=False)
    return bool(np.sum(_table("symbols")[genes].astype(str) == shaped) > needed)


def _are_symbols(words: list[str], ids: list[str]) -> bool:
    """Whether these descriptions are symbols, and say more to a reader than the `ids` do."""
    distinct = set(filter(_WORD.fullmatch, words))
    if len(distinct) <= _LEAST_DISTINCT * len(words) or _look_like_accessions(words):
        return False
    return _look_like_accessions(ids) or (_look_like_symbols(words) and not _look_like_symbols(ids))


def _look_like_accessions(probe: list[str]) -> bool:
    return ACCESSION_LOOK.fits(probe) or PROBE_LOOK.fits(probe)


def _look_like_symbols(probe: list[str]) -> bool:
    return SYMBOL_LOOK.fits(probe) or _are_human(probe)


def _by_number(names: Sequence[str], entrez: bool) -> Ints:
    genes = np.full(len(names), -1)
    if entrez:
        genes = _found("entrez", _numbers(_ENTREZ.fullmatch, names))
    if "ENSG" in "".join(names).upper():
        places = _found("ensembl", _numbers(_ENSEMBL.search, names))
        genes = np.where(places >= 0, _table("ensembl_genes")[places], genes)
    return genes


def _by_symbol(names: list[str]) -> Ints:
    if not names:
        return np.empty(0, int)
    width = _table("names").itemsize
    keys = np.array(
        [name.encode(errors="replace") if len(name) <= width else b"" for name in names],
        f"S{width}",
    )
    places = _found("names", keys)
    return np.where(places >= 0, _table("name_genes")[places].astype(int), -1)


def _before_r(name: str) -> str:
    return name.upper().replace(".", "-")


def _found(kind: str, keys: Any) -> Ints:
    known = _table(kind)
    places = known.searchsorted(keys).clip(max=len(known) - 1)
    return np.where(known[places] == keys, places, -1)


@cache
def _table(name: str) -> Any:
    with np.load(BUNDLED / "ids.npz") as arrays:
        return arrays[name]


def _numbers(find: Any, names: Sequence[str]) -> Ints:
    return np.array([int(match[1]) if match else -1 for match in map(find, names)], int)


def _texts(ids: Iterable[object]) -> list[str]:
    return [str(name).strip() for name in (ids.tolist() if hasattr(ids, "tolist") else ids)]


def _first_words(descriptions: Sequence[str] | None) -> list[str]:
    """A probe's "DDR1 /// MIR4640" counts as its first gene. Sentences give an empty list."""
    probe = [_SEVERAL.sub("", cell) for cell in _probe(descriptions or [])]
    if 2 * sum(" " in cell for cell in probe) >= len(probe):
        return []
    cells = _texts(descriptions or [])
    return ["" if is_missing(cell.strip("-")) else _SEVERAL.sub("", cell) for cell in cells]


def _probe(ids: Ids) -> list[str]:
    return [*filter(None, _texts(ids[:: 1 + len(ids) // _PROBED]))]
