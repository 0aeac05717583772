"""Putting the matrices of several files together, by their ids."""

from typing import Any

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.errors import InputError
from unshuffle._core.wording import counted, listed
from unshuffle.data.dataset import Dataset, Source
from unshuffle.data.frames import as_array, as_ids
from unshuffle.data.ids import FEATURE_SPELLINGS, SAMPLE_SPELLINGS, Spelling, match_ids


def stacked(parts: list[Dataset], names: list[str]) -> Dataset:
    """All samples, on the features that every part has. Each part has one table of annotations."""
    first = parts[0]
    places = np.array([_places(first.features, part.features, FEATURE_SPELLINGS) for part in parts])
    if not (shared := (places >= 0).all(axis=0)).any():
        raise InputError(f"{listed(names)} have no feature in common.")
    if len(set(names)) < len(names):
        names = [f"{number} {name}" for number, name in enumerate(names, 1)]
    notes = [f"{name}: {note}" for name, p in zip(names, parts, strict=True) for note in p.notes]
    notes.append(f"The files share {counted(shared.sum(), 'feature')}, which were used.")
    sets = np.repeat(range(len(parts)), [len(part.samples) for part in parts])
    samples = as_ids([sample for part in parts for sample in part.samples])
    if not samples.is_unique:
        samples = as_ids([f"{names[at]}: {id_}" for at, id_ in zip(sets, samples, strict=True)])
        notes.append("Their sample ids overlap, so each has its file's name before it.")
    about = pd.concat([part.annotations[0] for part in parts]).set_axis(samples)
    return Dataset(
        _stacked_values(parts, places[:, shared], samples, first.features[shared]),
        samples,
        first.features[shared],
        first.descriptions and list(np.array(first.descriptions, object)[shared]),
        (about.assign(dataset=np.array(names)[sets]),),
        tuple(notes),
        kind=first.kind,
        sets=sets,
        source=Source(
            files=tuple(file for part in parts for file in part.source.files),
            other_files=tuple(file for part in parts for file in part.source.other_files),
            options=first.source.options,
        ),
    )


def _stacked_values(parts: list[Dataset], places: Ints, samples: pd.Index, names: pd.Index) -> Any:
    from scipy import sparse  # slow to import

    pairs = list(zip(parts, places, strict=True))
    if parts[0].kind == "mixed":
        frames = [part.frame().iloc[:, at].set_axis(names, axis=1) for part, at in pairs]
        return pd.concat(frames).set_axis(samples)
    blocks = [part.values[:, at] for part, at in pairs]
    if any(map(sparse.issparse, blocks)):
        return sparse.vstack(list(map(sparse.csr_array, blocks)), "csr")
    return np.vstack(blocks)


def aligned(dataset: Dataset, like: Dataset) -> Floats:
    """The values of `dataset` at the samples and features of `like`."""
    rows = _places(like.samples, dataset.samples, SAMPLE_SPELLINGS)
    columns = _places(like.features, dataset.features, FEATURE_SPELLINGS)
    if absent := [*like.samples[rows < 0], *like.features[columns < 0]]:
        raise InputError(
            f"The uncertainties must have the matrix's ids, but lack {listed(absent)}."
        )
    return as_array(dataset.values)[np.ix_(rows, columns)].astype(float, copy=False)


def _places(wanted: pd.Index, offered: pd.Index, spellings: tuple[Spelling, ...]) -> Ints:
    if wanted.equals(offered):
        return np.arange(len(wanted))
    return match_ids(wanted, offered, spellings).places
