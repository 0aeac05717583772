"""From alleles as they are written, be they numbers or letters, to a Dataset."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.errors import InputError
from unshuffle._core.wording import counted
from unshuffle.data.cells import is_missing
from unshuffle.data.dataset import Dataset
from unshuffle.data.snps import UNKNOWN, snp_name
from unshuffle.io._genotypes.datasets import GAP, Individuals, by_individual, of_alleles, of_copies
from unshuffle.io._reader import Request

NUMBERED_ALLELE = re.compile(r"[0-9]{1,9}(?:\.[0-9]{1,2})?")  # 9.3 is nine repeats and three bases
_AS_FLOAT = re.compile(r"-?[0-9]{1,9}\.(?P<decimals>[0-9]+)(?:[eE]\+?(?P<exponent>0?[0-9]))?")
_LETTERS = "ACGTBDEFHIJKLMOPQRSUVWXYZ"  # the bases are 1 to 4, as GenAlEx and PLINK number them


class Calls(NamedTuple):
    places: Ints  # in `symbols`: individuals × loci × ploidy
    symbols: list[str]
    loci: list[str]


def split_calls(cells: Ints, pairs: Iterable[tuple[str, str]], loci: list[str]) -> Calls:
    """`cells` is individuals × loci, and holds places among the `pairs` of alleles."""
    places = np.stack([2 * cells, 2 * cells + 1], axis=-1)
    return Calls(places, [symbol for pair in pairs for symbol in pair], loci)


def is_gap(symbol: str) -> bool:
    """In any format. Whether 0 is one too depends on the file."""
    return is_missing(plain := as_typed(symbol), "codes") or plain.upper() in ("N", "-1")


def as_typed(symbol: str) -> str:
    """Return -9 for −9.0, and 152156 for 1.52156E+05, as other programs may have saved them."""
    symbol = symbol.replace("−", "-")
    parts = _AS_FLOAT.fullmatch(symbol)
    if not parts:
        return symbol
    is_rounded = int(parts["exponent"] or 0) > len(parts["decimals"])
    number = float(symbol)
    return str(int(number)) if number.is_integer() and not is_rounded else symbol


def is_zero(symbol: str) -> bool:
    return re.fullmatch("0+", as_typed(symbol)) is not None


def of_calls(
    calls: Calls, who: Individuals, request: Request, *, zero_is_gap: bool = True
) -> Dataset:
    """Letters become copies of an allele if they are SNPs, and numbers stay alleles."""
    symbols = [symbol.upper() for symbol in calls.symbols]
    gaps = np.array([is_gap(symbol) or (zero_is_gap and is_zero(symbol)) for symbol in symbols])
    numbers = np.array([_number(symbol) for symbol in symbols])
    numbers[gaps] = np.nan
    letters = np.array([symbol.isalpha() for symbol in symbols]) & ~gaps
    refuse_symbols(np.isnan(numbers) & ~gaps, calls, who)
    n_letters = letters[calls.places].sum(axis=(0, 2))
    n_known = (~gaps)[calls.places].sum(axis=(0, 2))
    strays = np.where((2 * n_letters > n_known)[:, None], ~letters & ~gaps, letters)
    for locus in np.flatnonzero((n_letters > 0) & (n_letters < n_known))[:1]:
        only = Calls(calls.places[:, [locus]], calls.symbols, [calls.loci[locus]])
        refuse_symbols(strays[locus], only, who)
    if n_letters.sum() == n_known.sum() > 0 and calls.places.shape[2] == 2:
        return of_snps(calls, gaps, who, request)
    return of_alleles(numbers[calls.places], calls.loci, who, request)


def of_snps(
    calls: Calls, gaps: Mask, who: Individuals, request: Request, reference: str | None = None
) -> Dataset:
    """Count the alleles other than the `reference`, or else than the commonest at each locus."""
    spelt = np.array([symbol.upper() for symbol in calls.symbols], object)
    ranks, alleles = pd.factorize(spelt, sort=True)
    ranks[gaps] = -1
    values = np.empty(calls.places.shape[:2], np.int8, order="F")
    names = []
    n_multiple = 0
    for locus, snp in enumerate(calls.loci):
        pairs = ranks[calls.places[:, locus]]
        present, copies = np.unique(pairs[pairs >= 0], return_counts=True)
        usual = reference or (alleles[present[copies.argmax()]] if len(present) else UNKNOWN)
        others = present[alleles[present] != usual]
        carried = np.sum(pairs[:, :, None] == others, axis=(1, 2))
        values[:, locus] = np.where((pairs < 0).any(axis=1), GAP, carried)
        names.append(snp if reference else snp_name(snp, ",".join(alleles[others]), usual))
        n_multiple += len(others) > 1
    which = f"any allele but {reference}" if reference else "the minor allele"
    notes = [f"Each value is the number of copies of {which}.", *multiple_alleles(n_multiple)]
    who = who._replace(notes=[*notes, *who.notes])
    return of_copies(by_individual(values.T), calls.loci, names, who, request)


def multiple_alleles(n_variants: int) -> list[str]:
    if not n_variants:
        return []
    return [f"At {counted(n_variants, 'variant')} with over two alleles, the others count as one."]


def refuse_symbols(wrong: Mask, calls: Calls, who: Individuals) -> None:
    """Raise InputError at the first cell whose symbol is `wrong`."""
    cells = wrong[calls.places]
    if not cells.any():
        return
    row, locus, copy = np.unravel_index(cells.argmax(), cells.shape)
    name = f" ('{who.ids[row]}')" if who.ids else ""
    symbol = calls.symbols[calls.places[row, locus, copy]]
    raise InputError(
        f"individual {row + 1}{name} has '{symbol.strip()[:60]}' at the locus "
        f"'{calls.loci[locus]}', which is no allele like the others. Correct it, or write NA if it "
        "is missing."
    )


def halves(genotypes: Floats, digits: int | Ints) -> Floats:
    """Return 152 and 156 for 152156, along a new last axis. An allele of 0 is missing."""
    alleles = np.stack(np.divmod(genotypes, 10**digits), axis=-1)
    return np.where(alleles == 0, np.nan, alleles)


def whole_numbers(calls: Calls, who: Individuals) -> Floats:
    """Of genotypes such as 0102, one to a locus. A gap is 0."""
    numbers = np.array([_whole_number(symbol) for symbol in calls.symbols])
    refuse_symbols(np.isnan(numbers), calls, who)
    return numbers[calls.places[:, :, 0]]


def _whole_number(symbol: str) -> float:
    if re.fullmatch("[0-9]{1,6}", as_typed(symbol)):
        return float(as_typed(symbol))
    return 0 if is_gap(symbol) else np.nan


def _number(symbol: str) -> float:
    if NUMBERED_ALLELE.fullmatch(as_typed(symbol)):
        return float(as_typed(symbol))
    return _LETTERS.index(symbol) + 1 if len(symbol) == 1 and symbol in _LETTERS else np.nan
