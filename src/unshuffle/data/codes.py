"""What the cells of a table of codes stand for: gaps, alleles, or slips of the keyboard."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Mask
from unshuffle._core.errors import InputError
from unshuffle._core.wording import counted, listed
from unshuffle.data.cell_words import is_missing, is_number
from unshuffle.data.dataset import Dataset
from unshuffle.data.loci import SHORTEST_FRAGMENT, named_pairs

_USUAL_GAPS = {"-99", "-9", "-999", "*", "--", "NN"}
_CHEWBBACA_GAPS = {"LNF", "PLOT3", "PLOT5", "NIPH", "NIPHEM", "ALM", "ASM", "LOTSC", "PAMA"}
_RARE = 0.02  # of the known cells


def _spelt(text: str) -> str:
    text = {"TRUE": "1", "FALSE": "0"}.get(text.upper(), text.upper()).removeprefix("INF-")
    if re.fullmatch(r"[-+−]?\d+([.,]0+)?", text):
        return str(int(re.split("[.,]", text.replace("−", "-"))[0]))
    if re.fullmatch("[ACGT]{2}", text):
        return "".join(sorted(text))
    alleles = re.split(r"[/|]", text)
    if len(alleles) != 2 or is_missing(text):
        return text
    return "/".join(sorted(alleles, key=lambda allele: allele.zfill(20)))


def _gaps(sizes: Counter[str], missing: Collection[str]) -> set[str]:
    """The symbols that are gaps, or genotypes with a gap in them."""
    parts = {part for symbol in sizes for part in symbol.split("/")}
    gaps = {*filter(is_missing, [*parts, *sizes]), *map(_spelt, missing)}
    gaps = (gaps | _USUAL_GAPS | _CHEWBBACA_GAPS) - ({"-"} if "+" in parts else set())
    rest = parts - gaps - {"0", "N"}
    letters, numbers = set("".join(rest)), [int(part) for part in rest if part.isdecimal()]
    numeric = sum(size for symbol, size in sizes.items() if is_number(symbol))
    if numeric >= sizes.total() / 4 or letters <= set("ACGT1"):
        gaps.add("N")
    if min(numbers, default=0) >= SHORTEST_FRAGMENT or (letters and letters <= set("ACGT")):
        gaps.add("0")  # no fragment has that length, and no base that name
    return {symbol for symbol in sizes if gaps & {symbol, *symbol.split("/")}}


def coded(
    dataset: Dataset, missing: Collection[str], *, alleles: bool, diploid: bool
) -> tuple[Dataset, list[str], list[int]]:
    """Each cell as the place of its symbol, or NaN. Also the symbols and the diploid loci."""
    cells, texts = dataset.frame(), dataset.codes
    if texts is None:
        places, values = pd.factorize(cells.to_numpy(float).ravel(), use_na_sentinel=False)
        texts = ["" if np.isnan(value) else f"{value:.15g}" for value in values]
        cells = pd.DataFrame(places.reshape(cells.shape), cells.index, cells.columns)
        alleles = alleles or set(texts) <= {"", "0", "1", "2"}
    data, symbols, notes, loci = as_symbols(cells, texts, missing, alleles=alleles, diploid=diploid)
    return replace(dataset, values=data, notes=(*dataset.notes, *notes)), symbols, loci


def as_symbols(
    cells: pd.DataFrame, texts: list[str], missing: Collection[str], *, alleles: bool, diploid: bool
) -> tuple[pd.DataFrame, list[str], list[str], list[int]]:
    """From places in `texts` to places in the symbols, or NaN. Also symbols, notes and loci."""
    places = cells.to_numpy()
    sizes = Counter[str]()
    spellings, counts = [_spelt(text) for text in texts], np.zeros(len(texts), int)
    for block in np.array_split(places, 1 + places.size // 2**22):
        counts += np.bincount(block.ravel(), minlength=len(texts))
    for spelling, size in zip(spellings, counts, strict=True):
        sizes[spelling] += int(size)
    sizes = +sizes
    gaps = _gaps(sizes, missing)
    symbols = sorted(set(sizes) - gaps, key=lambda symbol: symbol.zfill(20))
    lookup = pd.Index(symbols).get_indexer(spellings).astype(np.float32)
    values = np.where(lookup < 0, np.nan, lookup)[places]
    if not alleles:
        _refuse_slips(values, symbols, sizes, cells)
    shown = listed([f"'{gap}'" if gap else "empty" for gap in sorted(gaps)])
    notes = [f"The codes are {listed(symbols, 6)}." if symbols else "Every cell is a gap."]
    notes.append(
        f"Taken for gaps: {shown}, in {counted(sum(sizes[gap] for gap in gaps), 'cell')}."
        if gaps
        else "There are no gaps."
    )
    pairs = _loci(list(cells.columns), symbols, asked=diploid)
    halves = 0
    for first in pairs:
        values[:, first : first + 2].sort(axis=1)
        halves += int(np.sum(np.isnan(values[:, first + 1]) & ~np.isnan(values[:, first])))
    if pairs:
        notes.append(f"Read {counted(len(pairs), 'pair')} of columns as diploid loci.")
    if halves:
        notes.append(f"Loci with one allele missing were not compared: {halves:,}.")
    return pd.DataFrame(values, cells.index, cells.columns, copy=False), symbols, notes, pairs


def _refuse_slips(
    values: Floats, symbols: list[str], sizes: Counter[str], cells: pd.DataFrame
) -> None:
    def among(chosen: list[bool]) -> Mask:
        return np.isin(values, np.flatnonzero(chosen))

    if set(symbols) <= {"0", "1"}:
        return
    known, others = (sum(sizes[s] for s in some) for some in (symbols, set(symbols) - {"0", "1"}))
    wrong = among([is_number(s) and not s.lstrip("-").isdecimal() for s in symbols])
    advice = "For intensities give --thresholds; if it is an allele, --alleles."
    if not wrong.any():
        numbers = among([is_number(s) for s in symbols])
        words = ~numbers & ~np.isnan(values)
        stray = others <= max(_RARE * known, known > 4) and {"0", "1"} <= set(symbols)
        mostly_numbers = (numbers.sum(axis=0) >= words.sum(axis=0)) & (2 * numbers.sum() > known)
        wrong = among([s not in ("0", "1") for s in symbols]) if stray else words & mostly_numbers
        advice = "If it marks a gap, give it with --missing; if it is an allele, add --alleles."
    if wrong.any():
        row, column = np.unravel_index(wrong.argmax(), wrong.shape)
        raise InputError(
            f"row {row + 1} ('{cells.index[row]}'), column {column + 1} "
            f"('{cells.columns[column]}') "
            f"holds the unknown symbol '{symbols[int(values[row, column])]}'. {advice}"
        )


def _loci(names: list[str], symbols: list[str], *, asked: bool) -> list[int]:
    """The first column of each diploid pair."""
    firsts = named_pairs(names)
    if asked and not firsts:
        if len(names) % 2:
            raise InputError(
                f"diploid loci take pairs of columns, but there are {len(names)}. Set the odd "
                "one aside with --ignore."
            )
        return list(range(0, len(names), 2))
    return firsts if asked or not set(symbols) <= {"0", "1"} else []
