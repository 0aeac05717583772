"""The gene sets that lie near the top of ranked lists of genes."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.seeds import stream
from unshuffle.analyses.gsea import Enrichment, leading_count, preranked
from unshuffle.data.gene_sets import MatchedSets, Members, most_genes
from unshuffle.metrics import benjamini_hochberg

SIGNIFICANT = 0.05
BUNDLED_PER_LIST = 100
_REDUNDANT_FROM = 0.5  # the share of the smaller of two leading edges that lies in the other


def group_scores(centres: pd.DataFrame, sizes: Ints) -> pd.DataFrame:
    """Features × groups: how specific each feature is to each group."""
    return _specificity(centres.drop(columns="spread"), sizes, "group")


def metagene_scores(metagenes: pd.DataFrame) -> pd.DataFrame:
    """Features × metagenes: how specific each feature is to each metagene."""
    shares = metagenes / metagenes.abs().sum().clip(lower=1e-300)
    return _specificity(shares, np.ones(shares.shape[1], int), "metagene")


def _specificity(profiles: pd.DataFrame, sizes: Ints, name: str) -> pd.DataFrame:
    """The log ratio of a feature's level in one column to its level in the others.

    A difference or a t statistic would follow brightness: among cells, it puts the ribosome first
    in most groups. The median level is added to both sides, so that faint features count less.
    """
    levels = profiles.to_numpy() - profiles.to_numpy().min()
    totals = levels @ sizes
    others = ((totals[:, None] - levels * sizes) / (sizes.sum() - sizes)).clip(0)
    added = max(np.median(totals), 0.01 * totals.mean(), 1e-100) / sizes.sum()
    numbers = pd.RangeIndex(1, len(sizes) + 1, name=name)
    return pd.DataFrame(np.log((levels + added) / (others + added)), profiles.index, numbers)


def enrich(scores: pd.DataFrame, sets: MatchedSets, seed: int) -> pd.DataFrame:
    """For each column of `scores` (features × lists), the sets that lean to its top, in order.

    The first column of the answer takes its name and values from the columns of `scores`.
    `attrs` has the numbers of `genes` that were ranked and of sets that were `tested`.
    """
    genes, ranks = _ranked(scores, sets, stream(seed, "ties"))
    numbers = np.full(len(sets.labels), -1)
    numbers[genes] = np.arange(len(genes))
    members = sets.members.renumbered(numbers)
    is_tested = (members.sizes >= sets.fewest) & (members.sizes <= most_genes(len(genes)))
    tables = []
    if is_tested.any():
        members = members.only(is_tested)
        about = {name: cells.to_numpy()[is_tested] for name, cells in sets.sets.items()}
        weights = normal_scores(len(genes))
        found = preranked(ranks, weights, members, stream(seed, "gene sets"))
        for row, name in enumerate(scores.columns):
            of_list = Enrichment(*(each[row] for each in found))
            ranking = _Ranking(ranks[row], weights, sets.labels[genes])
            columns = _listed(of_list, ranking, members, about, briefly=sets.is_bundled)
            if len(columns["rank"]):
                tables.append(pd.DataFrame({scores.columns.name: name, **columns}))
    table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
    table.attrs = {"genes": len(genes), "tested": int(is_tested.sum())}
    return table


def leading_sets(table: pd.DataFrame, number: int, most: int) -> pd.DataFrame:
    """The best significant sets of one list that are not redundant, with the number `alike`."""
    if table.empty:
        return table
    rows = table[(table.iloc[:, 0] == number) & (table["q_value"] <= SIGNIFICANT)]
    best = rows[rows["redundant_with"] == ""].head(most)
    alike = rows["redundant_with"].tolist()
    return best.assign(alike=[*map(alike.count, best["gene_set"])])


def normal_scores(n: int) -> Floats:
    """The weight of each place in a list. Unlike the scores, these let no one gene carry a set."""
    return np.abs(ndtri((np.arange(n) + 0.5) / n)).clip(1 / n)


class _Ranking(NamedTuple):
    places: Ints  # by gene
    weights: Floats  # by place
    labels: np.ndarray  # by gene


def _ranked(scores: pd.DataFrame, sets: MatchedSets, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """The genes that have scores, and their places in each list. A gene's features are averaged."""
    genes = sets.genes.reindex(scores.index.astype(str), fill_value=-1).to_numpy()
    means = scores[genes >= 0].groupby(genes[genes >= 0]).mean()
    # Ties fall at random. In the order of the table, a family of genes would lie together.
    means = means.iloc[rng.permutation(len(means))]
    order = np.argsort(-means.to_numpy().T, axis=1, kind="stable")
    ranks = np.empty_like(order)
    np.put_along_axis(ranks, order, np.arange(len(means)), axis=1)
    return means.index.to_numpy(), ranks


def _listed(
    found: Enrichment, ranking: _Ranking, members: Members, about: dict[str, Any], *, briefly: bool
) -> dict[str, Any]:
    """The columns for one list."""
    q_values = benjamini_hochberg(np.nan_to_num(found.p_values, nan=1))
    n_significant = int(np.count_nonzero(q_values <= SIGNIFICANT))
    # Among the significant, the p-value would favour large and vague sets.
    best = np.lexsort((-found.normalised, np.where(q_values <= SIGNIFICANT, 0, found.p_values)))
    best = best[: np.count_nonzero(found.scores > 0)]
    if briefly:
        best = best[: min(n_significant, BUNDLED_PER_LIST)]
    edges = []
    for start, size in zip(members.starts[best], members.sizes[best], strict=True):
        genes = members.genes[start : start + size]
        genes = genes[ranking.places[genes].argsort()]
        edges.append(genes[: leading_count(ranking.places[genes], ranking.weights)])
    names = about["gene_set"][best]
    covered_by = np.full(len(best), "", object)
    for place, better in _redundant(edges[:n_significant], len(ranking.places)):
        covered_by[place] = names[better]
    return {
        "gene_set": names,
        "rank": np.arange(1, len(best) + 1),
        "size": members.sizes[best],
        "score": found.scores[best],
        "normalised_score": found.normalised[best],
        "p_value": found.p_values[best],
        "q_value": q_values[best],
        "redundant_with": covered_by,
        "description": about["description"][best],
        "leading_edge": [", ".join(ranking.labels[edge].tolist()) for edge in edges],
    }


def _redundant(edges: list[Ints], n_genes: int) -> Iterator[tuple[int, int]]:
    """Pairs of a set and a better one, itself not redundant, with much the same leading edge."""
    kept: list[int] = []
    sizes = np.array([*map(len, edges)])
    holds = np.zeros((len(edges), n_genes), bool)
    for place, edge in enumerate(edges):
        shared = holds[: len(kept), edge].sum(axis=1) / np.minimum(sizes[kept], len(edge))
        if kept and shared.max() >= _REDUNDANT_FROM:
            yield place, kept[shared.argmax()]
        else:
            holds[len(kept), edge] = True
            kept.append(place)
