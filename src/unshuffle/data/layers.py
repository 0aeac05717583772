"""Several layers of the same samples, side by side in one Dataset."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Ints
from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_CELLS, MAX_LAYERS
from unshuffle._core.wording import counted, listed
from unshuffle.data.dataset import Background, Dataset, Layer, Source
from unshuffle.data.frames import as_ids
from unshuffle.data.ids import SAMPLE_SPELLINGS, match_ids


def are_several(data: Any) -> bool:
    """Whether this is a dict of inputs, or a list of them and not of a matrix's rows."""
    if isinstance(data, Mapping):
        return True
    return (
        isinstance(data, list | tuple)
        and len(data) > 0
        and all(isinstance(d, str | PathLike) or len(getattr(d, "shape", ())) == 2 for d in data)
    )


def by_name(inputs: Any) -> dict[str, Any]:
    """The items of a dict, or those of a list under their numbers."""
    if not 0 < len(inputs) <= MAX_LAYERS:
        raise InputError(f"There are {len(inputs):,} layers; it takes from 1 to {MAX_LAYERS}.")
    if not isinstance(inputs, Mapping):
        return {f"layer {number}": data for number, data in enumerate(inputs, 1)}
    named = {str(name).strip(): data for name, data in inputs.items()}
    if len(named) < len(inputs) or "" in named:
        raise InputError("Each layer needs a name of its own.")
    return named


@contextmanager
def naming_layer(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def joined_layers(parts: Mapping[str, Dataset]) -> Dataset:
    """Every sample of any part, with NaN where it lacks one. The parts hold arrays of numbers.

    A feature whose id an earlier layer has too gets its own layer's name after it.
    """
    samples, rows, notes = _aligned_samples(parts)
    n_features = sum(len(part.features) for part in parts.values())
    if len(samples) * n_features > MAX_CELLS:
        raise InputError(
            f"Together the layers have {len(samples):,} samples and {n_features:,} features; the "
            f"limit is {MAX_CELLS:,} cells. Select features first."
        )
    values = np.full((len(samples), n_features), np.nan)
    features = as_ids([])
    layers = []
    for name, part in parts.items():
        values[rows[name], len(features) : len(features) + len(part.features)] = part.values
        ids = as_ids(part.features.astype(str))
        ids = ids.where(~ids.isin(features), ids + told_by_layer("", name))
        layers.append(Layer(name, ids, part.features, part.loci))
        features = features.append(ids)
    sources = [part.source for part in parts.values()]
    said = [f"{name}: {note}" for name, part in parts.items() for note in part.notes]
    return Dataset(
        values,
        samples,
        features,
        _descriptions(list(parts.values())),
        (_own_annotations(parts, samples, rows),),
        (*said, *notes),
        layers=tuple(layers),
        source=Source(
            files=tuple(file for source in sources for file in source.files),
            other_files=tuple(file for source in sources for file in source.other_files),
            options=sources[0].options,
        ),
    )


def split_layers(dataset: Dataset) -> dict[str, Dataset]:
    """Each layer under its own feature ids, with the samples that have a value in it."""
    parts = {}
    for layer in dataset.layers:
        values = dataset.values.compress(dataset.features.isin(layer.ids), axis=1)
        present = ~np.isnan(values).all(axis=1)
        chosen = layer.ids.isin(dataset.features)
        background = None
        if layer.is_relative and (whole := dataset.background):
            own = whole.values[np.ix_(present, whole.features.isin(layer.ids))]
            background = Background(own, layer.features, chosen)
        parts[layer.name] = Dataset(
            values[present],
            dataset.samples[present],
            layer.features[chosen],
            loci=layer.loci,
            background=background,
        )
    return parts


class FeatureList(NamedTuple):
    """The features of one layer, or those of a Dataset without layers."""

    layer: str
    columns: Ints  # of the Dataset
    ids: pd.Index  # as the layer names them
    descriptions: list[str] | None


def feature_lists(dataset: Dataset) -> list[FeatureList]:
    """What kind of ids a list holds is told from the whole list, so layers must be kept apart."""
    described = dataset.descriptions
    if not dataset.layers:
        return [FeatureList("", np.arange(len(dataset.features)), dataset.features, described)]
    lists = []
    for layer in dataset.layers:
        columns = np.flatnonzero(dataset.features.isin(layer.ids))
        ids = layer.features[layer.ids.isin(dataset.features)]
        descriptions = described and [described[column] for column in columns]
        lists.append(FeatureList(layer.name, columns, ids, descriptions))
    return lists


def told_by_layer(id_: object, layer: str) -> str:
    return f"{id_} ({layer})"


def layers_of_features(dataset: Dataset) -> pd.DataFrame:
    """By column, its `feature` as its layer names it, and that `layer`."""
    tables = [
        pd.DataFrame({"feature": layer.features.astype(str), "layer": layer.name}, layer.ids)
        for layer in dataset.layers
    ]
    table = pd.concat(tables)
    return table[table.index.isin(dataset.features)]


def shared_places(ours: pd.Index, theirs: pd.Index) -> tuple[Ints, list[str]]:
    """For each of `theirs`, its place among `ours` or -1; and the differences that were overlooked.

    Either side may have the shorter ids. One that could be several samples is matched to none.
    """
    forward = match_ids(theirs, ours, SAMPLE_SPELLINGS)
    backward = match_ids(ours, theirs, SAMPLE_SPELLINGS)
    pairs = {(place, at) for at, place in enumerate(forward.places) if place >= 0}
    pairs |= {(place, at) for place, at in enumerate(backward.places) if at >= 0}
    table = pd.DataFrame(sorted(pairs), columns=["ours", "theirs"], dtype=int)
    table = table[~table["ours"].duplicated(keep=False) & ~table["theirs"].duplicated(keep=False)]
    places = np.full(len(theirs), -1)
    places[table["theirs"]] = table["ours"]
    return places, list({**forward.respelt, **backward.respelt})


def _aligned_samples(parts: Mapping[str, Dataset]) -> tuple[pd.Index, dict[str, Ints], list[str]]:
    """All ids as their first layer spells them, each part's places among those, and notes."""
    (first, samples), *others = ((name, part.samples) for name, part in parts.items())
    rows: dict[str, Ints] = {first: np.arange(len(samples))}
    notes = _notes_on_unnamed(parts)
    for name, ids in others:
        places, differences = shared_places(samples, ids)
        new = places < 0
        places[new] = len(samples) + np.arange(new.sum())
        if new.any():
            samples = samples.append(ids[new])
            samples = samples if samples.dtype.kind == "i" else as_ids(samples.astype(str))
        if not samples.is_unique:
            raise InputError(
                f"{name}: these ids could be several samples of another layer: "
                f"{listed(samples[samples.duplicated()])}. Give the layers the same ids."
            )
        rows[name] = places
        if differences:
            notes.append(f"{name}: Matched the samples by overlooking {listed(differences)}.")
    return samples, rows, notes


def _notes_on_unnamed(parts: Mapping[str, Dataset]) -> list[str]:
    """Rows without ids pair up by their order, which holds only if none is missing."""
    unnamed = [name for name, part in parts.items() if not part.source.names_samples]
    if not unnamed or len(parts) == 1:
        return []
    if len({len(part.samples) for part in parts.values()}) > 1:
        sizes = [f"{name} has {counted(len(p.samples), 'sample')}" for name, p in parts.items()]
        raise InputError(
            f"The samples of {listed(unnamed)} have no ids, so they cannot be matched: "
            f"{listed(sizes, MAX_LAYERS)}. Give them ids."
        )
    return [f"The samples of {listed(unnamed)} have no ids, and were matched by their order."]


def _descriptions(parts: list[Dataset]) -> list[str] | None:
    if not any(part.descriptions for part in parts):
        return None
    return [text for part in parts for text in part.descriptions or [""] * len(part.features)]


def _own_annotations(
    parts: Mapping[str, Dataset], samples: pd.Index, rows: Mapping[str, Ints]
) -> pd.DataFrame:
    """A column that several layers have is one column, unless they disagree on a sample."""
    columns: dict[Any, pd.Series] = {}
    for name, part in parts.items():
        own = part.annotations[-1] if part.annotations else pd.DataFrame()
        for column, cells in own.items():
            cells = cells.astype(object).set_axis(samples[rows[name]]).reindex(samples)
            known = columns.get(column, cells)
            if ((known.astype(str) != cells.astype(str)) & known.notna() & cells.notna()).any():
                columns[f"{column} ({name})"] = cells
            else:
                columns[column] = known.where(known.notna(), cells)
    return pd.DataFrame(columns, samples)
