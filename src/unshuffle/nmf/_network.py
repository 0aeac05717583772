"""A network of regulators and targets: its match to the features, and what it can identify."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import maximum_bipartite_matching

from unshuffle._core.arrays import Ints, Mask
from unshuffle._core.errors import InputError
from unshuffle._core.wording import counted, listed
from unshuffle.data.genes import match_genes


def network_for(network: pd.DataFrame, features: Iterable[object]) -> pd.DataFrame:
    """Return a network with a row for each feature, and without the regulators left with no target.

    Parameters
    ----------
    network : DataFrame
        Targets × regulators, as `unshuffle.io.read_network` gives it.
    features : iterable
        The matrix's ids. They are matched as in `predict`, so human symbols meet Ensembl ids.

    Raises
    ------
    InputError
        If no target is among the features.
    """
    ids = pd.Index(list(features))
    places = match_genes(ids, network.index).places
    edges = np.zeros((len(ids), network.shape[1]))
    edges[places >= 0] = network.iloc[places[places >= 0]].fillna(0).to_numpy(float)
    if edges.any():
        return pd.DataFrame(edges, ids, network.columns).loc[:, edges.any(axis=0)]
    hint = ""
    if match_genes(ids, network.columns).found:
        hint = " Some of its regulators are in the matrix, so it may be the other way round."
    raise InputError(
        f"The network shares no genes with the matrix. Its targets are {listed(network.index, 3)}, "
        f"and the matrix has {listed(ids, 3)}.{hint}"
    )


def faults(edges: Mask, names: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Yield regulators without which the rest meet criteria 1 and 2 of Liao et al., and why.

    `edges` is targets × regulators. With free strengths, a set of columns has full rank if each
    can be given a target of its own. That must hold for all, and for the others once any one
    regulator and its targets are gone.
    """
    graph = sparse.csr_array(edges.T)
    sizes = edges.sum(axis=0)
    kept = np.ones(len(sizes), bool)
    for gone in [None, *np.argsort(-sizes, kind="stable")]:
        while gone is None or kept[gone]:
            others = np.flatnonzero(kept & (np.arange(len(kept)) != gone))
            left = graph[others] if gone is None else graph[others][:, ~edges[:, gone]]
            crowded = others[_crowded(left)]
            if not len(crowded):
                break
            smallest = int(crowded[sizes[crowded].argmin()])
            kept[smallest] = False
            beside = None if gone is None else names[gone]
            yield smallest, _reason([names[each] for each in crowded], beside)


def _crowded(graph: sparse.csr_array) -> Ints:
    """Some rows that have one column too few between them; none if every row can have its own."""
    if not graph.nnz:
        return np.arange(graph.shape[0])[:1]
    owners = maximum_bipartite_matching(graph, perm_type="row")
    rows = np.setdiff1d(np.arange(graph.shape[0]), owners)[:1]
    while len(reached := np.union1d(rows, owners[graph[rows].indices])) > len(rows):
        rows = reached
    return rows


def _reason(crowded: list[str], beside: str | None) -> str:
    if len(crowded) > 1:
        outside = "" if beside is None else f" outside those of {beside}"
        targets = counted(len(crowded) - 1, "target")
        return f"{listed(sorted(crowded))} have only {targets} between them{outside}"
    if beside is None:
        return f"{crowded[0]} has no target"
    return f"every target of {crowded[0]} is also one of {beside}"
