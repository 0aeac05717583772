"""Narrowing a Dataset to the samples and features that were asked for."""

import re
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from unshuffle import io
from unshuffle._core.arrays import Ints, Mask
from unshuffle._core.errors import InputError
from unshuffle._core.matrices import as_dense
from unshuffle._core.options import option
from unshuffle._core.paths import full_path, name_text
from unshuffle._core.wording import counted, listed
from unshuffle._runtime.context import current_context
from unshuffle.analyses.symbols import symbols_by_id
from unshuffle.data.annotations.checked import column_named
from unshuffle.data.annotations.conditions import Condition, meeting, parsed_conditions
from unshuffle.data.annotations.join import joined
from unshuffle.data.dataset import Background, Dataset
from unshuffle.data.frames import BY_POSITION
from unshuffle.data.id_looks import control_probes
from unshuffle.data.layers import feature_lists, split_layers
from unshuffle.data.matrix import as_matrix
from unshuffle.data.scales import EXPRESSION_SCALES, PAIRWISE_SCALES
from unshuffle.jobs.inputs import as_list, is_path
from unshuffle.prediction.features import matched
from unshuffle.preprocessing import pairwise_table, recognise_scale
from unshuffle.search.layers import Scales, scale_of

_LOOKED_AT = 200  # samples, for the kind of values
# The columns of a result's samples.csv. They came from the same data, and would agree too easily.
_OUR_COLUMN = re.compile(
    r"confidence|k\d+|(super|sub)group|(super|sub)?group_name|nmf_group|nearest|flag|lacks"
)


class IdList(NamedTuple):
    keyword: str
    readings: list[list[str]]
    path: str | PathLike[str] | None

    def __str__(self) -> str:
        return option(self.keyword, self.path and str(self.path))


class Choice(NamedTuple):
    conditions: list[Condition]
    id_lists: list[IdList]

    @property
    def columns(self) -> list[str]:
        """The annotations that it names."""
        return [condition.column for condition in self.conditions]


def choice_of(where: Any, features: Any, drop_features: Any, encoding: str | None) -> Choice:
    """All that can be checked before the data are read."""
    given = {"features": features, "drop_features": drop_features}
    return Choice(
        parsed_conditions(as_list(where)),
        [_id_list(name, ids, encoding) for name, ids in given.items() if ids is not None],
    )


def _id_list(keyword: str, given: Any, encoding: str | None) -> IdList:
    if is_path(given):
        return IdList(keyword, io.read_id_lists(given, encoding), given)
    if isinstance(given, pd.DataFrame) or not pd.api.types.is_list_like(given):
        raise InputError(f"{option(keyword)} takes a list of ids, or the path of a file of them.")
    return IdList(keyword, [list(dict.fromkeys(map(str, given)))], None)


def scale_of_kind(kind: str | None) -> str | None:
    """What a kind of data says of the scale. Only tables of measurements may be expression."""
    if kind in (None, "table", *PAIRWISE_SCALES):
        return None if kind == "table" else kind
    return "table"


def chosen(dataset: Dataset, choice: Choice, scale: Scales = None, fewest: int = 2) -> Dataset:
    """The part of the data that is to be grouped, with notes that say which it is."""
    if choice.conditions:
        dataset = _of_samples(dataset, choice.conditions, scale, fewest)
    id_lists = choice.id_lists
    is_listed = any(ids.keyword == "features" for ids in id_lists)
    if not is_listed and (controls := _control_probes(dataset)):
        note = f"Left out NanoString's {len(controls)} control probes: {listed(controls, 2)}."
        dataset = _recorded(dataset, [note])
        id_lists = [IdList("drop_features", [controls], None), *id_lists]
    if id_lists:
        dataset = _of_features(dataset, id_lists, scale)
    return dataset


def _control_probes(dataset: Dataset) -> list[str]:
    if dataset.features.equals(dataset.samples):  # a table of similarities
        return []
    return [name for part in feature_lists(dataset) for name in control_probes(part.ids.tolist())]


def _of_samples(
    dataset: Dataset, conditions: list[Condition], scale: Scales, fewest: int
) -> Dataset:
    samples = dataset.samples
    cells = joined(list(dataset.annotations), samples).cells
    kept = meeting(conditions, cells)
    asked = listed(conditions, 20)
    if kept.sum() < fewest:
        raise InputError(
            f"{option('where')} leaves {counted(kept.sum(), 'sample')} of {len(samples):,}, with "
            f"{asked}. It takes at least {fewest}."
        )
    note = f"Kept the {kept.sum():,} of {counted(len(samples), 'sample')} with {asked}."
    columns = [column_named(condition.column, cells) for condition in conditions]
    if len(unknown := samples[cells[columns].isna().any(axis=1).to_numpy()]):
        note += f" There is no value for {counted(len(unknown), 'sample')}: {listed(unknown)}."
    narrowed = at_rows(dataset, np.flatnonzero(kept), scale)
    return _recorded(narrowed, [note], where=list(map(str, conditions)))


def at_rows(dataset: Dataset, rows: Ints, scale: Scales) -> Dataset:
    samples = dataset.samples
    narrowed = replace(
        dataset,
        values=_taken(dataset.values, rows, axis=0),
        samples=samples[rows],
        annotations=tuple(about_some(table, samples) for table in dataset.annotations),
        graph=None if dataset.graph is None else dataset.graph[rows][:, rows],
        strings=dataset.strings and [dataset.strings[row] for row in rows],
        sets=None if dataset.sets is None else dataset.sets[rows],
    )
    if (pairs := _pairs(dataset, scale)) is not None:
        return replace(narrowed, values=pairs[np.ix_(rows, rows)], features=samples[rows])
    return narrowed


def about_some(table: Any, samples: pd.Index) -> Any:
    """A table of annotations that still fits once some of the `samples` are gone."""
    if table.index.name == BY_POSITION:
        return table.set_axis(samples)
    if isinstance(table, pd.DataFrame) and {"group", "confidence"} <= set(table):
        return table.drop(columns=[name for name in table if _OUR_COLUMN.fullmatch(str(name))])
    return table


def _pairs(dataset: Dataset, scale: Scales) -> Any:
    """The values, if they compare the samples with each other."""
    if len(dataset.samples) != len(dataset.features) or dataset.kind or dataset.layers:
        return None
    return pairwise_table(as_matrix(dataset), scale_of("", scale))


def _of_features(dataset: Dataset, id_lists: list[IdList], scale: Scales) -> Dataset:
    features = dataset.features
    if features.empty or dataset.image_shape or _pairs(dataset, scale) is not None:
        raise InputError(f"{id_lists[0]}: these data have no features to choose among.")
    kept = np.ones(len(features), bool)
    notes = []
    for ids in id_lists:
        named, said = _named(dataset, ids)
        kept &= named if ids.keyword == "features" else ~named
        notes += said
    if not kept.any():
        raise InputError(f"{id_lists[-1]} leaves none of the {counted(len(features), 'feature')}.")

    narrowed = at_columns(dataset, kept, scale)
    notes.append(f"Kept {kept.sum():,} of the {counted(len(features), 'feature')}.")
    left = [layer.name for layer in narrowed.layers]
    if gone := [layer.name for layer in dataset.layers if layer.name not in left]:
        notes.append(f"That leaves out all of {listed(gone)}.")
    if narrowed.background:
        notes.append("Wherever samples are normalised or centred, all features still count.")
    paths = [ids.path for ids in id_lists if ids.path]
    read = (*dataset.source.other_files, *map(full_path, paths))
    narrowed = replace(narrowed, source=replace(dataset.source, other_files=read))
    files = {ids.keyword: name_text(Path(ids.path).name) for ids in id_lists if ids.path}
    return _recorded(narrowed, notes, chosen_from=len(features), feature_files=files)


def at_columns(dataset: Dataset, kept: Mask, scale: Scales) -> Dataset:
    """Of expression, the other features stay as the background."""
    features = dataset.features
    layers = []
    for layer, part in zip(dataset.layers, split_layers(dataset).values(), strict=True):
        own = kept[features.isin(layer.ids)]
        if own.any():
            is_relative = not own.all() and _is_expression(part, scale_of(layer.name, scale))
            layers.append(replace(layer, is_relative=is_relative))
    if layers:
        is_relative = any(layer.is_relative for layer in layers)
    else:
        is_relative = not kept.all() and _is_expression(dataset, scale_of("", scale))
    columns = np.flatnonzero(kept)
    return replace(
        dataset,
        values=_taken(dataset.values, columns, axis=1),
        features=features[columns],
        descriptions=dataset.descriptions and [dataset.descriptions[at] for at in columns],
        layers=tuple(layers),
        background=Background(dataset.values, features, kept) if is_relative else None,
    )


def _named(dataset: Dataset, ids: IdList) -> tuple[Mask, list[str]]:
    """The features that the list names, by the reading of it that names most."""
    readings = [(wanted, *_places_in(wanted, dataset)) for wanted in ids.readings if wanted]
    if not readings:
        raise InputError(f"{ids} lists no ids.")
    wanted, places, notes = max(readings, key=lambda each: np.sum(each[1] >= 0))
    if (places < 0).all():
        raise InputError(
            f"{ids} names none of the features. It has ids such as {listed(wanted[:3])}; the data "
            f"have {listed(list(dataset.features.unique()[:3]))}."
        )
    if absent := list(pd.Index(wanted).delete(places[places >= 0])):
        notes = [*notes, f"The data lack {counted(len(absent), 'listed id')}: {listed(absent)}."]
    return places >= 0, notes


def _places_in(wanted: list[str], dataset: Dataset) -> tuple[Ints, list[str]]:
    """By feature, the place of the id that names it, or -1. An id counts in every layer."""
    places = np.full(len(dataset.features), -1)
    notes = []
    for part in feature_lists(dataset):
        codes, distinct = pd.factorize(part.ids.astype(str))
        symbols = symbols_by_id(part.ids, part.descriptions)
        found = matched(distinct, pd.Index(wanted), (symbols, {}))
        places[part.columns] = found.columns[codes]
        notes += found.notes
    if dataset.layers:  # as a result's tables write a feature of several layers
        in_one = pd.Index(wanted).get_indexer_for(dataset.features)
        places = np.where(places < 0, in_one, places)
    return places, notes


def _is_expression(dataset: Dataset, scale: str | None) -> bool:
    """Whether a sample's values mean something only beside its others."""
    if dataset.kind:
        return False
    if scale is None:
        values = as_matrix(dataset, in_blocks=True).values
        some = as_dense(values[:: 1 + values.shape[0] // _LOOKED_AT])
        scale = None if np.isnan(some).all() else recognise_scale(some)
    return scale in EXPRESSION_SCALES


def _taken(values: Any, places: Ints, axis: int) -> Any:
    if isinstance(values, pd.DataFrame | np.ndarray):
        return values.take(places, axis=axis)
    return values.tocsr()[:, places] if axis else values.tocsr()[places]


def _recorded(dataset: Dataset, notes: list[str], **options: Any) -> Dataset:
    current_context().notes(notes)
    source = replace(dataset.source, options={**dataset.source.options, **options})
    return replace(dataset, notes=(*dataset.notes, *notes), source=source)
