"""What sets each subgroup apart from the others of its group: markers and annotations."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats
from unshuffle.analyses.associations import associate
from unshuffle.analyses.groups import Groups, Tables
from unshuffle.analyses.markers import markers_in_turns, named_markers, rank_markers
from unshuffle.search.layers import JoinedEmbedding
from unshuffle.search.statistics import GroupStatistics, LayerStatistics


def subgroup_markers(groups: Groups) -> Tables:
    embedding = groups.embedding
    if not len(groups.tables.get("splits", ())) or embedding.pairs is not None:
        return {}
    if isinstance(embedding, JoinedEmbedding):
        at_hand = groups.independent.index
        ranked = partial(_markers_by_layer, embedding)
    else:
        at_hand = embedding.searched[groups.statistics.places]
        values = groups.statistics.searched(np.arange(len(embedding.columns)))
        ranked = partial(_markers, values, at_hand, embedding.space.scale != "table")
    parts = []
    for parent, subgroups in _siblings(groups, at_hand):
        labels, names = pd.factorize(subgroups, sort=True)
        markers = ranked(pd.Series(labels, subgroups.index))
        markers = named_markers(markers, groups.matrix, embedding.columns)
        markers["group"] = names[markers["group"] - 1]
        markers.insert(1, "parent", parent)
        parts.append(markers)
    return _table("subgroup_markers", parts)


def _markers(values: Floats, ids: pd.Index, one_unit: bool, labels: pd.Series) -> pd.DataFrame:
    inside = GroupStatistics(values[ids.get_indexer(labels.index)], labels.to_numpy())
    return rank_markers(inside, one_unit=one_unit)


def _markers_by_layer(embedding: JoinedEmbedding, labels: pd.Series) -> pd.DataFrame:
    """Each layer's are found among the samples that have it."""
    parts = []
    first = 0
    for layer in embedding.layers:
        own = layer.embedding
        rows = layer.counting(embedding.flags)
        theirs = labels.reindex(embedding.samples[layer.usable[rows]], fill_value=-1).to_numpy()
        present, codes = np.unique(theirs[theirs >= 0], return_inverse=True)
        if 1 < len(present) < len(codes):
            inside = GroupStatistics(np.asarray(own.prepared)[rows[theirs >= 0]], codes)
            parts.append(LayerStatistics(inside, present, first, own.space.scale != "table"))
        first += len(own.columns)
    return markers_in_turns(parts)


def subgroup_associations(groups: Groups) -> Tables:
    """Each subgroup is tested against its siblings taken together."""
    known = groups.annotations
    is_annotated = "annotations" in groups.tables and (known.columns.shape[1] or known.endpoints)
    if not is_annotated or not len(groups.tables.get("splits", ())):
        return {}
    columns = groups.tables["annotations"]
    if "removed_with" in groups.tables:
        columns = columns.drop(columns=groups.tables["removed_with"]["annotation"])
    technical = [*known.technical, *columns.columns.difference(known.columns.columns)]
    seed = groups.settings.seed
    parts = []
    for parent, subgroups in _siblings(groups, groups.independent.index):
        names = sorted(subgroups.unique())
        for name in names:
            inside = subgroups == name
            if len(names) > 2 or name == names[0]:  # the second of two has the tests of the first
                tests = associate(columns, technical, known.endpoints, inside, seed, known.patients)
            if len(tests):
                leanings = [_leaning(columns.get(each), inside) for each in tests["annotation"]]
                table = tests.assign(group=name, parent=parent, leaning=leanings)
                parts.append(table[["group", "parent", *tests, "leaning"]])
    return _table("subgroup_associations", parts)


def _siblings(groups: Groups, ids: pd.Index) -> Iterator[tuple[str, pd.Series]]:
    """Each group that splits again, and the subgroup of each of its members among `ids`."""
    samples = groups.tables["samples"].loc[ids]
    for parent in groups.tables["splits"]["parent"]:
        subgroups = samples["subgroup"][samples["group"] == int(parent)]
        if subgroups.nunique() > 1:
            yield parent, subgroups


def _leaning(cells: pd.Series | None, inside: pd.Series) -> str:
    """The category that is most in excess `inside`, or the way in which a quantity differs."""
    if cells is None:  # a survival time
        return ""
    cells = cells[inside.index].dropna()
    inside = inside[cells.index]
    if cells.dtype.kind == "f":
        ranks = cells.rank()
        return "higher" if ranks[inside].mean() > ranks.mean() else "lower"
    own, rest = (cells[side].value_counts(normalize=True) for side in (inside, ~inside))
    return str(own.sub(rest, fill_value=0).idxmax())


def _table(name: str, parts: list[pd.DataFrame]) -> Tables:
    filled = [part for part in parts if len(part)]
    return {name: pd.concat(filled, ignore_index=True)} if filled else {}
