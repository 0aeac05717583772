"""The two shapes of genotypes once read: the alleles at each locus, or the copies of an allele."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.errors import InputError
from unshuffle._core.wording import counted, folded, listed, told_apart
from unshuffle.data.cells import cell_text, is_missing
from unshuffle.data.codes import is_sex
from unshuffle.data.dataset import Dataset
from unshuffle.data.frames import as_ids, numbered
from unshuffle.data.loci import allele_columns
from unshuffle.io._reader import Request, Side, checked, noted, own_annotations

GAP = -1  # among copies that are held as whole numbers
_PLOIDIES = {1: "haploid", 2: "diploid"}
_BLOCK_VARIANTS = 256


class Individuals(NamedTuple):
    """What a file says beside the genotypes."""

    ids: list[str] | None
    about: Mapping[str, Sequence[str]]
    side: Side
    notes: Sequence[str] = ()


def in_rows(format_name: str) -> Side:
    return Side("rows", f"as {format_name} has them")


def population_names(labels: Sequence[str]) -> list[str]:
    """A population's number is a name, and must not be tested as an amount."""
    return [f"pop{label}" if label.isdecimal() else label for label in labels]


def unnamed_loci(count: int) -> list[str]:
    return [f"locus{number}" for number in numbered(count)]


def of_alleles(alleles: Floats, loci: list[str], who: Individuals, request: Request) -> Dataset:
    """`alleles` is individuals × loci × ploidy. Each number names an allele, and NaN is a gap."""
    ignored = _ignored(loci, request)
    aside = {loci[at]: list(map(_spelt, alleles[:, at])) for at in ignored}
    alleles = np.delete(alleles, ignored, axis=1)
    loci = told_apart(name for name in loci if name not in aside)
    ploidy = alleles.shape[2]
    note = (
        f"They are {_PLOIDIES.get(ploidy, 'polyploid')} genotypes at {len(loci):,} "
        f"{'locus' if len(loci) == 1 else 'loci'}. The numbers name alleles, and are no amounts."
    )
    values = alleles.reshape(len(alleles), -1)
    who = who._replace(about={**who.about, **aside}, notes=[note, *who.notes])
    dataset = of_values(values, allele_columns(loci, ploidy), who)
    return _with_sex(dataset, request) if request.kind == "codes" else dataset


def _with_sex(dataset: Dataset, request: Request) -> Dataset:
    """For resolve it is one more locus, because it too tells individuals apart."""
    about = own_annotations(dataset)
    for name in about:
        if is_sex(name) and folded(name) not in request.named:
            cells = about[name].str.upper()
            places, sexes = pd.factorize(cells.mask(cells.map(_is_unknown)), sort=True)
            values = np.column_stack([dataset.values, np.where(places < 0, np.nan, places + 1)])
            features = as_ids([*dataset.features, *allele_columns([name], 1)])
            note = f"'{name}' was compared too, with {listed(sexes)} numbered from 1."
            dataset = noted(replace(dataset, values=values, features=features), note)
    return dataset


def _is_unknown(sex: str) -> bool:
    return sex in ("0", "U") or is_missing(sex, "codes") or is_missing(sex, "annotations")


def of_copies(
    values: Floats, markers: list[str], names: list[str], who: Individuals, request: Request
) -> Dataset:
    """`values` is individuals × markers. A marker's feature has one of the `names`."""
    ignored = sorted({*_ignored(markers, request), *_ignored(names, request)})
    if not ignored:
        return of_values(values, names, who)
    named = request.named
    titles = [markers[at] if folded(markers[at]) in named else names[at] for at in ignored]
    aside = {
        title: list(map(_spelt, values[:, [at]])) for title, at in zip(titles, ignored, strict=True)
    }
    kept = np.delete(np.array(names, object), ignored).tolist()
    return of_values(
        np.delete(values, ignored, 1), kept, who._replace(about={**who.about, **aside})
    )


def by_individual(copies: Ints) -> Floats:
    """Turn variants × individuals round, with NaN for a GAP. Only the result is held as floats."""
    values = np.empty(copies.shape[::-1])
    for first in range(0, len(copies), _BLOCK_VARIANTS):
        block = np.ascontiguousarray(copies[first : first + _BLOCK_VARIANTS].T)
        values[:, first : first + _BLOCK_VARIANTS] = np.where(block == GAP, np.nan, block)
    return values


def _ignored(names: list[str], request: Request) -> list[int]:
    named = request.named
    return [at for at, name in enumerate(names) if folded(name) in named] if named else []


def _spelt(alleles: Floats) -> str:
    return "" if np.isnan(alleles).any() else "/".join(map(cell_text, sorted(alleles.tolist())))


def of_values(values: Floats | Ints, features: list[str], who: Individuals) -> Dataset:
    """These formats ask for no distinct ids, and many a file labels individuals by population."""
    if 0 in values.shape:
        raise InputError("it holds no genotypes.")
    ids, about, side, notes = who
    if ids is not None and (faulty := _repeated_or_empty(ids)):
        about = {**about, "label": ids}
        notes = [*notes, f"The individuals were numbered, because {faulty}."]
        ids = None
    samples = as_ids(ids or numbered(len(values)))
    annotations = (pd.DataFrame(dict(about), dtype=object),)
    dataset = Dataset(values, samples, as_ids(features), None, annotations, tuple(notes))
    return checked(dataset, side, names_samples=ids is not None)


def _repeated_or_empty(ids: list[str]) -> str:
    if n_empty := ids.count(""):
        return f"the id is empty in {counted(n_empty, 'row')}"
    index = pd.Index(ids)
    repeated = index[index.duplicated()].unique()
    return f"their ids repeat ({listed(repeated, 3)})" if len(repeated) else ""
