"""Collections of gene sets, and their members among the features of a matrix."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Ints
from unshuffle._core.errors import InputError
from unshuffle._core.wording import listed, told_apart
from unshuffle.data.genes import BUNDLED, feature_symbols, human_genes, looked_up
from unshuffle.data.ids import unversioned

FEWEST_GENES = 5
FEWEST_BUNDLED = 15  # among thousands of overlapping terms, smaller ones are mostly noise
MOST_GENES = 500


class GeneSet(NamedTuple):
    name: str
    description: str
    genes: list[str]


class Collection(NamedTuple):
    """Sets as the user gave them."""

    title: str
    sets: list[GeneSet]
    files: tuple[Path, ...] = ()


class Members(NamedTuple):
    """The genes of sets, one set after another. Genes are numbered from 0."""

    genes: Ints
    sizes: Ints

    @property
    def starts(self) -> Ints:
        return np.cumsum(self.sizes) - self.sizes

    def renumbered(self, numbers: Ints) -> Self:
        """Without the genes whose new number is -1. No set may be empty beforehand."""
        genes = numbers.take(self.genes)
        is_kept = genes >= 0
        return type(self)(genes[is_kept], np.add.reduceat(is_kept, self.starts, dtype=int))

    def only(self, sets: np.ndarray) -> Self:
        return type(self)(self.genes[np.repeat(sets, self.sizes)], self.sizes[sets])


class MatchedSets(NamedTuple):
    """A collection in terms of the genes of one matrix."""

    title: str
    is_bundled: bool
    sets: pd.DataFrame  # gene_set and description
    members: Members
    genes: pd.Series  # by feature id as text, its gene's number, or -1
    labels: np.ndarray  # by gene, what it is shown as
    files: tuple[Path, ...]  # that the sets were read from
    layer: str = ""  # the one that has these genes, of several

    @property
    def fewest(self) -> int:
        return FEWEST_BUNDLED if self.is_bundled else FEWEST_GENES


def matched_sets(
    collection: Collection | None, features: pd.Index, descriptions: Sequence[str] | None = None
) -> MatchedSets | None:
    """By default the bundled sets, or None if the features are not human genes.

    Raises InputError if the user's `collection` has no set that could be tested.
    """
    human = human_genes(features, descriptions)
    if collection is None and not (human >= 0).any():
        return None
    ids = features.astype(str)
    symbols = feature_symbols(ids, descriptions)
    labels = np.array([symbol or name for symbol, name in zip(symbols, ids, strict=True)], object)
    if collection is None:
        title, sets, members = _bundled()
        keys = human
    else:
        title = collection.title
        sets, members, keys = _keyed(collection.sets, human, ids, labels)
    distinct, first = np.unique(keys, return_index=True)
    is_gene = distinct >= 0
    numbers = np.full(max(keys.max(), members.genes.max()) + 2, -1)  # the last is for the key -1
    numbers[distinct[is_gene]] = np.arange(is_gene.sum())
    members = members.renumbered(numbers)
    if collection is not None:
        _check_sizes(collection, members.sizes, is_gene.sum(), ids)
    some = members.sizes > 0
    genes = pd.Series(numbers[keys], ids)[~ids.duplicated()]
    return MatchedSets(
        title=title,
        is_bundled=collection is None,
        sets=sets[some],
        members=members.only(some),
        genes=genes,
        labels=labels[first[is_gene]],
        files=collection.files if collection else (),
    )


def _bundled() -> tuple[str, pd.DataFrame, Members]:
    with np.load(BUNDLED / "processes.npz") as arrays:
        sets = {"gene_set": arrays["names"].tolist(), "description": arrays["ids"].tolist()}
        sets = {column: [cell.decode() for cell in cells] for column, cells in sets.items()}
        members = Members(arrays["genes"].astype(int), arrays["sizes"].astype(int))
        return str(arrays["title"]), pd.DataFrame(sets), members


def _keyed(
    sets: list[GeneSet], human: Ints, ids: pd.Index, labels: Iterable[str]
) -> tuple[pd.DataFrame, Members, Ints]:
    """The sets, and a key for each feature. Features and members of one gene get the same key.

    A member is found by a feature's id or symbol, or else through the table of human genes.
    """
    places, names = pd.factorize(np.array([gene for each in sets for gene in each.genes], object))
    shown = [*map(unversioned, labels)]
    keys = np.where(human >= 0, human, human.max() + 1 + pd.factorize(np.array(shown, object))[0])
    known = dict(zip([*shown, *map(unversioned, ids)], keys.tolist() * 2, strict=True))
    found = np.array([known.get(unversioned(name), -1) for name in names])
    if (human >= 0).any():
        genes = looked_up(names[found < 0].tolist(), numbers=True)
        found[found < 0] = np.where(np.isin(genes, human), genes, -1)
        keys[
            (human < 0) & ~np.isin(keys, found)
        ] = -1  # such as control probes, in no set by design

    owners = np.repeat(np.arange(len(sets)), [len(each.genes) for each in sets])
    pairs = pd.DataFrame({"owner": owners, "key": found[places]}).drop_duplicates()
    table = pd.DataFrame(
        {
            "gene_set": told_apart(each.name for each in sets),
            "description": [each.description for each in sets],
        }
    )
    return table, Members(pairs["key"].to_numpy(), np.bincount(pairs["owner"])), keys


def _check_sizes(collection: Collection, sizes: Ints, n_genes: int, ids: pd.Index) -> None:
    most = most_genes(n_genes)
    if not sizes.any():
        raise InputError(
            f"{collection.title}: none of its genes is a feature of the data. It has "
            f"{listed(collection.sets[0].genes[:3])}, and the data have {listed(ids[:3])}. Ids of "
            "different kinds are matched only for human genes, or through a column of symbols."
        )
    if not np.any((sizes >= FEWEST_GENES) & (sizes <= most)):
        raise InputError(
            f"{collection.title}: no set can be tested. A set needs at least {FEWEST_GENES} of the "
            f"data's genes and at most {most:,}, and the largest has {sizes.max():,}."
        )


def most_genes(n_genes: int) -> int:
    """Of a set that is tested. It is compared with the other genes, so those must be as many."""
    return min(MOST_GENES, n_genes // 2)
