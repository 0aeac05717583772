"""What the cells of a table of codes stand for: missing calls, alleles, or typing errors."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.errors import InputError
from unshuffle._core.options import option
from unshuffle._core.wording import counted, folded, listed
from unshuffle.data.cells import cell_text, is_missing, is_number
from unshuffle.data.column_names import is_about_samples, named_like, names_genotypes
from unshuffle.data.dataset import Dataset
from unshuffle.data.frames import as_array
from unshuffle.data.loci import SHORTEST_FRAGMENT, declared_loci, named_pairs
from unshuffle.data.snps import names_both_alleles

SURELY_IDS = 12  # rows; no locus tells this many apart
_RARE = 0.02  # of the known cells
is_sex = named_like(r"sex|gender")
_is_origin = named_like(r"pop|population|site|location|region|country|year|st|clonalcomplex")


def coded(
    dataset: Dataset, missing: Collection[str], *, alleles: bool, diploid: bool
) -> tuple[Dataset, list[str], list[int]]:
    """Each cell as the place of its symbol, or NaN. Also the symbols and the diploid loci."""
    if dataset.codes is None:
        dataset = _as_codes(dataset)
        if _are_genotypes(dataset):
            alleles = True
        elif dataset.source.files:  # a format of numbers, such as PLINK's, in which 2 is no slip
            alleles = alleles or set(dataset.codes or ()) <= {"", "0", "1", "2"}
        else:
            dataset = loci_only(dataset, has_header=dataset.features.inferred_type != "integer")
    spellings, sizes = _spellings(dataset.values, dataset.codes or ())
    gaps = _gaps(sizes, missing)
    symbols = sorted(set(sizes) - gaps, key=lambda symbol: symbol.zfill(20))
    lookup = pd.Index(symbols).get_indexer(spellings).astype(np.float32)
    values = np.where(lookup < 0, np.nan, lookup)[dataset.values]
    if not alleles:
        _refuse_typing_errors(values, symbols, sizes, dataset)

    notes = [f"The codes are {listed(symbols, 6)}." if symbols else "Every cell is a gap."]
    if gaps:
        shown = listed([f"'{gap}'" if gap else "empty" for gap in sorted(gaps)])
        notes.append(f"Taken for gaps: {shown}, in {counted(sum(sizes[g] for g in gaps), 'cell')}.")
    else:
        notes.append("There are no gaps.")
    loci = _loci(list(map(str, dataset.features)), symbols, asked=diploid)
    halves = 0
    for first in loci:
        values[:, first : first + 2].sort(axis=1)
        halves += int(np.sum(np.isnan(values[:, first + 1]) & ~np.isnan(values[:, first])))
    if loci:
        notes.append(f"Read {counted(len(loci), 'pair')} of columns as diploid loci.")
    if halves:
        notes.append(f"Loci with one allele missing were not compared: {halves:,}.")
    frame = pd.DataFrame(values, dataset.samples, dataset.features, copy=False)
    return replace(dataset, values=frame, codes=None, notes=(*dataset.notes, *notes)), symbols, loci


def loci_only(dataset: Dataset, named: Collection[str] = (), *, has_header: bool) -> Dataset:
    """Make annotations of the columns of codes that are no loci.

    Those are known by their names or are `named`, or they are words among numbers or further ids.
    """
    texts = np.array(dataset.codes, object)
    top = dataset.values[:1000]
    seen = np.unique(top)
    words, known = np.zeros((2, len(texts)), bool)
    known[seen] = [not is_missing(text) and text.upper() != "N" for text in texts[seen]]
    words[seen] = [not re.search(r"^[-+−]?\d|^INF-", text) for text in texts[seen]]
    n_known = known[top].sum(axis=0)
    n_words = (known & words)[top].sum(axis=0)
    names = list(map(str, dataset.features))
    aside = np.array([name in named or names_no_locus(name) for name in map(folded, names)])
    if has_header and n_words.sum() <= n_known.sum() / 2:
        aside |= (n_words == n_known) & (n_known > 0) & ~np.array(list(map(is_sex, names)))
    all_differ = (np.diff(np.sort(top, axis=0), axis=0) != 0).all(axis=0)
    if len(top) >= SURELY_IDS and all_differ.sum() <= 2:
        aside |= all_differ
    aside[0] |= all_differ[0] and not names[0]
    if not aside.any():
        return dataset
    about = pd.DataFrame(texts[dataset.values[:, aside]], dataset.samples, dataset.features[aside])
    return replace(
        dataset,
        values=dataset.values[:, ~aside],
        features=dataset.features[~aside],
        annotations=(*dataset.annotations, about),
    )


def _are_genotypes(dataset: Dataset) -> bool:
    """Whether a reader of genotypes named the columns, and so has checked the cells."""
    names = list(map(str, dataset.features))
    n_alleles = sum(map(len, declared_loci(names).values()))
    return n_alleles == len(names) or all(map(names_both_alleles, names))


def names_no_locus(name: str) -> bool:
    return names_genotypes(name) or is_about_samples(name) or _is_origin(name)


def _as_codes(dataset: Dataset) -> Dataset:
    """Words or numbers as places among the texts that a file would hold for them."""
    cells = as_array(dataset.values)
    places, distinct = pd.factorize(cells.ravel(), use_na_sentinel=False)
    texts = ["" if pd.isna(cell) else cell_text(cell).strip() for cell in distinct.tolist()]
    return replace(dataset, values=places.reshape(cells.shape), codes=texts)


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


def _spellings(places: Ints, texts: Sequence[str]) -> tuple[list[str], Counter[str]]:
    """The symbol of each text, and how many cells hold each symbol. Ids are among the texts too."""
    spellings = [""] * len(texts)
    counts = np.zeros(len(texts), int)
    for block in np.array_split(places, 1 + places.size // 2**22):
        counts += np.bincount(block.ravel(), minlength=len(spellings))
    sizes = Counter[str]()
    for place in np.flatnonzero(counts).tolist():
        spellings[place] = _spelt(texts[place])
        sizes[spellings[place]] += int(counts[place])
    return spellings, sizes


def _gaps(sizes: Counter[str], missing: Collection[str]) -> set[str]:
    """The symbols that are gaps, or genotypes with a gap in them."""
    parts = {part for symbol in sizes for part in symbol.split("/")}
    gaps = {word for word in (*parts, *sizes) if is_missing(word, "codes")}
    gaps.update(map(_spelt, missing))
    if "+" in parts:
        gaps.discard("-")
    rest = parts - gaps - {"0", "N"}
    letters = set("".join(rest))
    numeric = sum(size for symbol, size in sizes.items() if is_number(symbol))
    if numeric >= sizes.total() / 4 or letters <= set("ACGT1"):
        gaps.add("N")
    shortest = min((int(part) for part in rest if part.isdecimal()), default=0)
    if shortest >= SHORTEST_FRAGMENT or (letters and letters <= set("ACGT")):
        gaps.add("0")  # no fragment has that length, and no base that name
    return {symbol for symbol in sizes if gaps & {symbol, *symbol.split("/")}}


def _refuse_typing_errors(
    values: Floats, symbols: list[str], sizes: Counter[str], dataset: Dataset
) -> None:
    def among(chosen: list[bool]) -> Mask:
        return np.isin(values, np.flatnonzero(chosen))

    if set(symbols) <= {"0", "1"}:
        return
    wrong = among([is_number(s) and not s.lstrip("-").isdecimal() for s in symbols])
    advice = f"For intensities give {option('thresholds')}"
    if not wrong.any():
        advice = f"If it marks a gap, give it with {option('missing')}"
        known = sum(sizes[symbol] for symbol in symbols)
        others = known - sum(sizes[symbol] for symbol in symbols if symbol in ("0", "1"))
        numbers = among([is_number(s) for s in symbols])
        words = ~numbers & ~np.isnan(values)
        if others <= max(_RARE * known, known > 4) and {"0", "1"} <= set(symbols):
            wrong = among([s not in ("0", "1") for s in symbols])
        elif 2 * numbers.sum() > known:
            wrong = words & (numbers.sum(axis=0) >= words.sum(axis=0))
    if wrong.any():
        row, column = np.unravel_index(wrong.argmax(), wrong.shape)
        raise InputError(
            f"row {row + 1} ('{dataset.samples[row]}'), column {column + 1} "
            f"('{dataset.features[column]}') holds the unknown symbol "
            f"'{symbols[int(values[row, column])]}'. {advice}; if it is an allele, add "
            f"{option('alleles', True)}."
        )


def _loci(names: list[str], symbols: list[str], *, asked: bool) -> list[int]:
    """The first column of each diploid pair."""
    if declared := declared_loci(names).values():
        return [columns[0] for columns in declared if columns[1:] == [columns[0] + 1]]
    firsts = named_pairs(names)
    if asked and not firsts:
        if len(names) % 2:
            raise InputError(
                f"diploid loci take pairs of columns, but there are {len(names)}. Set the odd "
                f"one aside with {option('ignore')}."
            )
        return list(range(0, len(names), 2))
    return firsts if asked or not set(symbols) <= {"0", "1"} else []
