"""Putting the tables of several files together, by their ids."""

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.errors import InputError
from unshuffle._core.wording import counted, listed
from unshuffle.data.dataset import Dataset
from unshuffle.data.ids import FEATURE_SPELLINGS, SAMPLE_SPELLINGS, Spelling, match_ids
from unshuffle.io._table import Table


def stacked(tables: list[Table], names: list[str]) -> tuple[Table, Ints]:
    """All samples on the features that every table has, and the table that each sample is from."""
    first = tables[0]
    features = first.data.columns
    places = np.array([_places(features, t.data.columns, FEATURE_SPELLINGS) for t in tables])
    if not (shared := (places >= 0).all(axis=0)).any():
        raise InputError(f"{listed(names)} have no feature in common.")
    parts = [
        t.data.iloc[:, at[shared]].set_axis(features[shared], axis=1)
        for t, at in zip(tables, places, strict=True)
    ]
    data, sets = pd.concat(parts), np.repeat(range(len(parts)), [len(part) for part in parts])
    names = (
        names
        if len(set(names)) == len(names)
        else [f"{n + 1} {name}" for n, name in enumerate(names)]
    )
    annotations = pd.concat([t.annotations.reindex(t.data.index) for t in tables])
    notes = [
        f"{name}: {note}" for name, table in zip(names, tables, strict=True) for note in table.notes
    ]
    notes.append(f"The files share {counted(shared.sum(), 'feature')}, which were used.")
    if not data.index.is_unique:
        data.index = annotations.index = [
            f"{names[s]}: {id_}" for s, id_ in zip(sets, data.index, strict=True)
        ]
        notes.append("Their sample ids overlap, so each has its file's name before it.")
    descriptions = first.descriptions and list(np.array(first.descriptions, object)[shared])
    return Table(data, notes, descriptions, annotations.assign(dataset=np.array(names)[sets])), sets


def aligned(table: Dataset, like: Dataset) -> Floats:
    """The values of `table` at the samples and features of `like`."""
    rows = _places(like.samples, table.samples, SAMPLE_SPELLINGS)
    columns = _places(like.features, table.features, FEATURE_SPELLINGS)
    if absent := [*like.samples[rows < 0], *like.features[columns < 0]]:
        raise InputError(
            f"The uncertainties must have the matrix's ids, but lack {listed(absent)}."
        )
    return table.frame().to_numpy(float)[np.ix_(rows, columns)]


def _places(wanted: pd.Index, offered: pd.Index, spellings: tuple[Spelling, ...]) -> Ints:
    return (
        np.arange(len(wanted))
        if wanted.equals(offered)
        else match_ids(wanted, offered, spellings).places
    )
