"""Several inputs as one Dataset: layers of the same samples, or else further samples."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from unshuffle import io
from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_LAYERS, MIN_SAMPLES
from unshuffle._core.options import option
from unshuffle._core.paths import full_path, layer_name, name_text
from unshuffle._core.wording import counted, listed, told_apart
from unshuffle.data.dataset import Dataset
from unshuffle.data.id_columns import count_known
from unshuffle.data.layers import by_name, joined_layers, naming_layer, shared_places
from unshuffle.data.matrix import as_matrix
from unshuffle.data.wrapping import as_dataset
from unshuffle.jobs.inputs import as_list, check_ignored, each_input, is_path, load_one, loaded
from unshuffle.jobs.stacking import stacked
from unshuffle.preprocessing import as_allele_counts

Loader = Callable[[Any, io.Request], Dataset]

_SAME_FEATURES = 0.8  # of the features of the largest file
_SAME_LEVELS = 0.5  # the rank correlation of those features' means


def loaded_together(
    inputs: Any, request: io.Request, annotations: Any, scale: str | Mapping[str, str] | None = None
) -> Dataset:
    """The items of a dict are layers. Those of a list may be further samples instead."""
    named = named_inputs(inputs)
    if isinstance(scale, Mapping) and (unknown := [name for name in scale if name not in named]):
        raise InputError(
            f"{option('scale')} names {listed(unknown)}, but the layers are "
            f"{listed(list(named), MAX_LAYERS)}."
        )
    if len(named) == 1 and not isinstance(scale, Mapping):
        return loaded(each_input(inputs)[0], request, annotations)
    given = as_list(annotations)
    sheets = list(filter(is_path, given))
    ids = (io.AnnotationFile(sheet, encoding=request.encoding).possible_ids() for sheet in sheets)
    parts = read_layers(
        named,
        request._replace(samples=set().union(*ids)),
        lambda data, request: load_one(data, request, [], as_dataset),
    )
    if not isinstance(inputs, Mapping) and _are_further_samples(parts):
        dataset = stacked(list(inputs), request, annotations)
        note = "They have the same features and other samples, so they were taken as one matrix."
        return replace(dataset, notes=(*dataset.notes, note))

    _check_shared(parts)
    for name, part in parts.items():
        has_scale = name in scale if isinstance(scale, Mapping) else scale is not None
        with naming_layer(name):
            parts[name] = as_allele_counts(part, guess=not has_scale)
    dataset = load_one(
        joined_layers(parts), io.Request(encoding=request.encoding), given, as_dataset
    )
    check_ignored(dataset, request.ignore)
    source = replace(
        dataset.source,
        other_files=(*dataset.source.other_files, *map(full_path, sheets)),
        options={**dataset.source.options, "annotations": [_name(sheet) for sheet in sheets]},
    )
    return replace(dataset, notes=(*dataset.notes, _summary(dataset, parts)), source=source)


def named_inputs(inputs: Any) -> dict[str, Any]:
    """A file without a name takes its own, less the ending, or else that of its folder."""
    named = by_name(inputs)
    paths = [full_path(data) for data in named.values() if is_path(data)]
    if twice := [path for path in paths if paths.count(path) > 1]:
        raise InputError(f"{_name(twice[0])} was given twice.")
    if isinstance(inputs, Mapping) or len(paths) < len(named):
        return named
    stems = [layer_name(data) for data in inputs]
    folders = [name_text(path.parent.name) for path in paths]
    by_folder = len(set(stems)) < len(stems) == len(set(folders))
    return dict(zip(folders if by_folder else told_apart(stems), inputs, strict=True))


def read_layers(named: Mapping[str, Any], request: io.Request, load: Loader) -> dict[str, Dataset]:
    """As arrays of numbers. One layer's samples show which way round another's file is."""
    parts: dict[str, Dataset] = {}
    errors = {}
    for name, data in named.items():
        try:
            parts[name] = _read(name, data, request, load)
        except InputError as error:
            errors[name] = error
    for name, data in named.items():
        known = {str(id_) for other in parts if other != name for id_ in parts[other].samples}
        is_doubtful = name in errors or _looks_transposed(parts[name], known)
        if is_doubtful and known and is_path(data) and not request.samples_in:
            hinted = request._replace(samples={*request.samples, *known})
            parts[name] = _read(name, data, hinted, load)
        elif name in errors:
            raise errors[name]
    return {name: parts[name] for name in named}


def _read(name: str, data: Any, request: io.Request, load: Loader) -> Dataset:
    if is_path(data):
        dataset = load(data, request)  # its messages name the file
    else:
        with naming_layer(name):
            dataset = load(data, request)
    with naming_layer(name):
        if dataset.source.obstacle:
            raise InputError(dataset.source.obstacle)
        return as_matrix(dataset)


def _looks_transposed(part: Dataset, known: set[str]) -> bool:
    if known.intersection(map(str, part.samples)) or not part.source.names_samples:
        return False
    return count_known(part.features, sorted(known)) > count_known(part.samples, sorted(known))


def _are_further_samples(parts: Mapping[str, Dataset]) -> bool:
    """Whether the files have mostly other samples, and the same features at like levels.

    Genes can name the features of two layers too, but then their means have little in common.
    """
    first, *others = parts.values()
    for part in others:
        n_shared = np.sum(shared_places(first.samples, part.samples)[0] >= 0)
        if 2 * n_shared >= min(len(first.samples), len(part.samples)):
            return False
        means = pd.concat([_feature_means(first), _feature_means(part)], axis=1)
        if means.notna().all(axis=1).sum() < _SAME_FEATURES * means.count().max():
            return False
        if not means.corr("spearman").to_numpy()[0, 1] >= _SAME_LEVELS:
            return False
    return True


def _feature_means(part: Dataset) -> pd.Series:
    return pd.DataFrame(part.values).mean().groupby(part.features.astype(str)).mean()


def _check_shared(parts: Mapping[str, Dataset]) -> None:
    """Every layer must be linked to the first by shared samples, if only through other layers."""
    linked = [next(iter(parts))]
    counts = dict.fromkeys(parts, 0)
    for name in linked:
        for other, part in parts.items():
            if other not in linked:
                places = shared_places(parts[name].samples, part.samples)[0]
                counts[other] = max(counts[other], int(np.sum(places >= 0)))
                if counts[other] >= MIN_SAMPLES:
                    linked.append(other)
    for name, part in parts.items():
        if name in linked:
            continue
        first = parts[linked[0]]
        shared = f"only {counted(counts[name], 'sample')}" if counts[name] else "no samples"
        advice = "Give them the same ids."
        if count_known(part.features, list(map(str, first.samples))):
            advice = f"The features of {name} are the others' samples, so transpose it."
        raise InputError(
            f"The layers share {shared}: {linked[0]} has ids such as {listed(first.samples[:3])}, "
            f"and {name} has {listed(part.samples[:3])}. Layers are matched by sample id, and "
            f"must share at least {MIN_SAMPLES} samples. {advice}"
        )


def _summary(dataset: Dataset, parts: Mapping[str, Dataset]) -> str:
    sizes = [f"{name} has {len(part.samples):,}" for name, part in parts.items()]
    return (
        f"The inputs share sample ids, so they were taken as layers. Of "
        f"{len(dataset.samples):,} samples, {listed(sizes, MAX_LAYERS)}."
    )


def _name(path: Any) -> str:
    return name_text(Path(path).name)
