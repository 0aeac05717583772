"""From several layers to one Embedding.

No missing layer is filled in for the search, as filled values would make groups of their own. The
samples that have every searched layer are searched, and the others are placed afterwards.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from unshuffle._core.arrays import Floats, Ints, Mask
from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_LAYERS, MAX_SAMPLES, MIN_SAMPLES
from unshuffle._core.wording import counted, listed
from unshuffle.data.annotations.checked import Annotations
from unshuffle.data.dataset import Dataset
from unshuffle.data.layers import naming_layer, split_layers
from unshuffle.data.scales import LAYERS, SCALES
from unshuffle.preprocessing import HIGHLY_VARIABLE, MEASURED, Preparation
from unshuffle.search import thresholds
from unshuffle.search.embed import embed
from unshuffle.search.embedding import REPEAT, Embedding
from unshuffle.search.fusion import above_noise, fused_space
from unshuffle.search.settings import Settings
from unshuffle.search.subsets import Space
from unshuffle.similarity import nearest_neighbours

Scales = str | Mapping[str, str] | None  # one for all layers, or some by name

NO_LAYER = "in no layer that was used"  # a flag
# The roles of a layer.
SEARCHED = "searched"
PLACING = "places samples"
NOISE = "noise"
UNLINKED = "too few shared"  # samples, with the search

# A layer adds more to the search than the samples that it costs, until few are complete.
_LEAST_COMPLETE = 0.25  # of the samples of the largest layer
_FEWEST_COMPLETE = 30  # samples, or half of a smaller cohort
_BY_CHANCE = 0.001  # that a sample has no searched one among its neighbours


class EmbeddedLayer(NamedTuple):
    name: str
    matrix: Dataset
    embedding: Embedding  # of all samples that have this layer
    places: Ints  # of those among all samples
    rows: Ints  # by sample, its row in this layer's space, or that of the one it repeats; else -1
    flags: np.ndarray  # by sample; None for one that lacks this layer
    role: str = SEARCHED

    @property
    def searchable(self) -> Mask:
        return np.asarray(self.flags == "")

    @property
    def is_used(self) -> bool:
        return self.role in (SEARCHED, PLACING)

    @property
    def usable(self) -> Ints:
        """The places among all samples of the rows of its prepared values."""
        return self.places[self.embedding.usable]

    def counting(self, flags: np.ndarray) -> Ints:
        """The rows of its prepared values that neither its own flags nor these `flags` rule out."""
        return np.flatnonzero((self.searchable & (flags == ""))[self.usable])


@dataclass(frozen=True, kw_only=True)
class JoinedEmbedding(Embedding):
    """In `prepared`, a sample has the features' means where it lacks a layer."""

    layers: Sequence[EmbeddedLayer]
    spaces: Mapping[str, Space]  # of the searched samples, in each searched layer

    def are_measured(self, columns: Ints) -> Mask:
        """By usable sample and prepared column, whether the sample has that layer."""
        has = np.column_stack([np.isin(self.usable, layer.usable) for layer in self.layers])
        ends = np.cumsum([len(layer.embedding.columns) for layer in self.layers])
        return has[:, ends.searchsorted(columns, "right")]


def embed_layers(
    matrix: Dataset,
    scales: Scales,
    annotations: Annotations,
    settings: Settings,
    embed: Callable[..., Embedding] = embed,
) -> JoinedEmbedding:
    """Embed each layer by its own kind of values, and join those that hold more than noise."""
    if len(matrix.samples) > MAX_SAMPLES:
        raise InputError(
            f"The layers have {len(matrix.samples):,} samples; the limit is {MAX_SAMPLES:,}."
        )
    layers = [
        _embedded(name, part, matrix.samples, scale_of(name, scales), annotations, settings, embed)
        for name, part in split_layers(matrix).items()
    ]
    layers = _with_roles(layers)
    searched = sorted((each for each in layers if each.role == SEARCHED), key=_by_content)
    places = np.flatnonzero(_complete(searched))
    places = places[searched[0].rows[places].argsort()]
    spaces = _spaces(searched, places)

    samples = matrix.samples.rename("sample")
    usable = np.unique(np.concatenate([layer.usable for layer in layers]))
    flags = _flags(layers)
    originals = np.full(len(samples), -1)
    originals[places] = np.arange(len(places))
    named = {f"{REPEAT}{samples[place]}": row for row, place in enumerate(places)}
    originals = np.maximum(originals, [named.get(flag, -1) for flag in flags])

    kept = _starts(layers, [len(layer.embedding.columns) for layer in layers])
    given = _starts(layers, [len(layer.matrix.features) for layer in layers])
    preparations = [layer.embedding.preparation for layer in layers]
    means = np.concatenate([preparation.means for preparation in preparations])
    return JoinedEmbedding(
        space=fused_space(list(spaces.values())),
        samples=samples,
        usable=usable,
        prepared=np.hstack([_filled(layer, usable) for layer in layers], dtype=np.float32),
        design=np.empty((len(usable), 0)),  # each layer has its own
        effects=np.empty((0, len(means))),
        protected=sorted({name for layer in searched for name in layer.embedding.protected}),
        searched_rows=usable.searchsorted(places),
        originals=originals,
        flags=flags,
        preparation=Preparation(LAYERS, means, np.concatenate([p.logged for p in preparations])),
        columns=np.concatenate([given[each.name] + each.embedding.columns for each in layers]),
        searched_columns=np.concatenate(
            [kept[each.name] + each.embedding.searched_columns for each in searched]
        ),
        pairs=None,
        quality=_quality(layers, samples).iloc[usable],
        useful_depth=0,
        steps=_steps(layers, flags, len(places)),
        layers=layers,
        spaces=spaces,
    )


def scale_of(name: str, scales: Scales) -> str | None:
    return scales.get(name) if isinstance(scales, Mapping) else scales


def _embedded(
    name: str,
    matrix: Dataset,
    samples: pd.Index,
    scale: str | None,
    annotations: Annotations,
    settings: Settings,
    embed: Callable[..., Embedding],
) -> EmbeddedLayer:
    places = samples.get_indexer(matrix.samples)
    adjusted = annotations.adjusted.iloc[places]
    own = replace(annotations, adjusted=adjusted.loc[:, adjusted.nunique() > 1])
    with naming_layer(name):
        if len(places) < MIN_SAMPLES:
            raise InputError(f"It has {counted(len(places), 'sample')}; it takes {MIN_SAMPLES}.")
        embedding = embed(matrix, scale, own, settings, is_layer=True)
        if embedding.pairs is not None:
            raise InputError(
                f"The values are {SCALES[embedding.preparation.scale]}, but a layer needs features."
            )
    rows = np.full(len(samples), -1)
    rows[places] = embedding.originals
    flags = np.full(len(samples), None, object)
    flags[places] = embedding.flags
    return EmbeddedLayer(name, matrix, embedding, places, rows, flags)


def _by_content(layer: EmbeddedLayer) -> tuple[int, float]:
    """A key to sort by, so that neither the order of the layers nor their names have a say."""
    values = layer.embedding.space.values
    return values.size, float(np.abs(values[0]).sum())


def _with_roles(layers: list[EmbeddedLayer]) -> list[EmbeddedLayer]:
    """Leave out the layer that costs most samples, until the complete ones can stand for all."""
    weights = above_noise([layer.embedding.space.whole for layer in layers])
    telling = [layer for layer, weight in zip(layers, weights, strict=True) if weight]
    searched = sorted(telling, key=_by_content)
    while len(searched) > 1 and not _can_stand_for_all(searched):
        others = [searched[:at] + searched[at + 1 :] for at in range(len(searched))]
        searched = max(others, key=lambda some: _complete(some).sum())
    complete = _complete(searched)
    roles = {
        layer.name: PLACING if np.sum(layer.searchable & complete) >= MIN_SAMPLES else UNLINKED
        for layer in telling
    }
    roles |= {layer.name: SEARCHED for layer in searched}
    return [layer._replace(role=roles.get(layer.name, NOISE)) for layer in layers]


def _complete(layers: Sequence[EmbeddedLayer]) -> Mask:
    return np.all([layer.searchable for layer in layers], axis=0)


def _can_stand_for_all(layers: Sequence[EmbeddedLayer]) -> bool:
    complete = _complete(layers)
    largest = max(layer.searchable.sum() for layer in layers)
    fewest = np.clip(largest / 2, MIN_SAMPLES, _FEWEST_COMPLETE)
    enough = np.clip(_LEAST_COMPLETE * largest, fewest, thresholds.MOST_TESTED)
    return complete.sum() >= enough and not any(_misses_a_kind(each, complete) for each in layers)


def _misses_a_kind(layer: EmbeddedLayer, complete: Mask) -> bool:
    """Whether some samples, such as controls that lack a layer, are like no complete one."""
    space = layer.embedding.space
    is_complete = np.zeros(len(space.values), bool)
    is_complete[layer.rows[complete]] = True
    if np.sum(~is_complete) < MIN_SAMPLES:
        return False
    count = int(np.ceil(np.log(_BY_CHANCE) / np.log(np.mean(~is_complete))))
    count = np.clip(count, MIN_SAMPLES - 1, len(is_complete) - 1)
    near = nearest_neighbours(space.whole.wide.directions, count, space.settings.n_jobs).indices
    alone = ~is_complete & ~is_complete[near].any(axis=1)
    return bool(alone.sum() >= max(MIN_SAMPLES, thresholds.STRAY_SHARE * len(alone)))


def _spaces(layers: Sequence[EmbeddedLayer], places: Ints) -> dict[str, Space]:
    """Each layer's space at these samples. Relatives or noise in one count as such in all."""
    wholes = [(layer.embedding.space, layer.rows[places]) for layer in layers]
    first, rows = wholes[0]
    shared = replace(
        first,
        family=_merged_families([space.family[rows] for space, rows in wholes]),
        reliability=np.min([space.reliability[rows] for space, rows in wholes], axis=0),
        replicated=any(space.replicated for space, _ in wholes),
        batches=None if first.batches is None else first.batches[rows],
        design=None if first.design is None else first.design[rows],
    )
    return {
        layer.name: replace(shared, values=_rescaled(space, rows, len(layers)), scale=space.scale)
        for layer, (space, rows) in zip(layers, wholes, strict=True)
    }


def _merged_families(families: list[Ints]) -> Ints:
    n = len(families[0])
    firsts = [pd.Series(range(n)).groupby(family).transform("min") for family in families]
    links = (np.ones(n * len(firsts)), (np.tile(range(n), len(firsts)), np.concatenate(firsts)))
    merged = connected_components(coo_array(links, shape=(n, n)), directed=False)[1]
    return merged if merged.max() + 1 >= MIN_SAMPLES else np.arange(n)


def _rescaled(space: Space, rows: Ints, n_layers: int) -> Floats:
    """In a unit in which each layer has its share of the most variable features.

    The views ignore a layer's unit, but NMF chooses its features by their variances.
    """
    values = space.values[rows]
    spreads = values.std(axis=0)
    if n_layers == 1 or not spreads.any():
        return values
    if space.scale == "table":
        return values / np.where(spreads > 0, spreads, 1)
    return values / np.sort(spreads[spreads > 0])[-(HIGHLY_VARIABLE // n_layers) :][0]


def _flags(layers: Sequence[EmbeddedLayer]) -> np.ndarray:
    """A sample is flagged only if it is in every layer of its own that is used."""
    flags = np.full(len(layers[0].flags), NO_LAYER, object)
    used = [layer for layer in layers if layer.is_used]
    for layer in used:
        flags[layer.places] = layer.embedding.flags
    for layer in used:  # a repeat can still be given a group
        flags[layer.rows >= 0] = layer.flags[layer.rows >= 0]
    flags[np.any([layer.searchable for layer in used], axis=0)] = ""
    return flags


def _starts(layers: Sequence[EmbeddedLayer], widths: list[int]) -> dict[str, int]:
    return {layer.name: sum(widths[:at]) for at, layer in enumerate(layers)}


def _filled(layer: EmbeddedLayer, usable: Ints) -> Floats:
    prepared = np.asarray(layer.embedding.prepared)
    filled = np.tile(prepared.mean(axis=0), (len(usable), 1))
    filled[usable.searchsorted(layer.usable)] = prepared
    return filled


def _quality(layers: Sequence[EmbeddedLayer], samples: pd.Index) -> pd.DataFrame:
    """Lacking a layer is tested against the groups, as each layer's depth is."""
    columns = {}
    for layer in layers:
        if not layer.is_used:
            continue
        for measure, cells in layer.embedding.quality.items():
            columns[f"{measure} ({layer.name})"] = cells
        if np.sum(layer.rows < 0) >= MIN_SAMPLES // 2:
            lacks = np.where(layer.rows < 0, "yes", "no")
            columns[f"lacks {layer.name}"] = pd.Series(lacks, samples, str)
    return pd.DataFrame(columns, samples)


def quality_names(layers: Sequence[str]) -> list[str]:
    """The annotations that `_quality` may add for layers of these names."""
    measures = [f"{measure} ({name})" for name in layers for measure in MEASURED]
    return measures + [f"lacks {name}" for name in layers]


def _steps(layers: Sequence[EmbeddedLayer], flags: np.ndarray, n_searched: int) -> list[str]:
    steps = [f"{layer.name}: {step}" for layer in layers for step in layer.embedding.steps]
    reasons = {
        NOISE: "It shows no more structure than noise does, so it was left out of the search.",
        PLACING: "Too many samples lack it, or a whole kind of them does, so it was left out of "
        "the search. It helps to place samples, and has markers.",
        UNLINKED: "Too few of the searched samples have it, so it was not used.",
    }
    steps += [f"{each.name}: {reasons[each.role]}" for each in layers if each.role in reasons]
    names = listed([layer.name for layer in layers if layer.role == SEARCHED], MAX_LAYERS)
    steps.append(f"Searched the {n_searched:,} samples that have {names}.")
    if placed := np.sum(flags == "") - n_searched:
        steps.append(f"Placed {counted(placed, 'further sample')} by the layers that each has.")
    if lost := np.sum(flags == NO_LAYER):
        steps.append(f"Gave no group to {counted(lost, 'sample')} with none of the layers used.")
    return steps
