"""From a new matrix to a group per sample. No sample's answer depends on another's."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats
from unshuffle._core.errors import InputError
from unshuffle._core.matrices import as_dense
from unshuffle._core.wording import counted, listed
from unshuffle._runtime.parallel import one_blas_thread
from unshuffle.data.frames import is_anndata
from unshuffle.data.matrix import Matrix, as_matrix
from unshuffle.data.scales import EXPRESSION_SCALES, PAIRWISE_SCALES, SCALES
from unshuffle.discovery._alleles import with_alleles
from unshuffle.discovery._prediction.features import LEAST_OVERLAP, namesakes_by_size, overlap
from unshuffle.discovery._prediction.scale_check import ScaleCheck
from unshuffle.discovery._prediction.subspaces import by_subspaces
from unshuffle.preprocessing import Preparation

if TYPE_CHECKING:
    from unshuffle.discovery._clustering import Clustering
    from unshuffle.discovery._result import Discovery

_LEAST_MARKING = 0.3  # of what sets the groups apart
_CHECKED = 100  # samples, for the scale of a matrix that is placed in blocks
_COLUMNS = {
    "group": "Int64",
    "confidence": float,
    "nearest": "Int64",
    "distance": float,
    "flag": str,
}


def predict(
    found: "Discovery | Clustering", data: Any, layer: str | None, details: bool
) -> pd.DataFrame:
    dictionary, atlas = getattr(found, "dictionary", None), getattr(found, "atlas", None)
    if dictionary is None and atlas is None:
        _check_model(found)
    if layer is None and is_anndata(data):
        layer = found.settings.get("layer")
    data = data.to_frame().T if isinstance(data, pd.Series) else data
    if pairs := found.settings.get("alleles"):
        matrix = with_alleles(as_matrix(data, layer), pairs, found.centres.index)
    else:
        matrix = as_matrix(data, layer, in_blocks=dictionary is None)
    if matrix.features.equals(pd.RangeIndex(len(matrix.features))):
        _check_numbered(found, len(matrix.features))
    rows: Any
    if atlas is not None:
        rows, notes = _by_atlas(found, matrix)
    elif dictionary is None:
        rows, notes = _by_classifier(found, matrix)
    else:
        rows, notes = by_subspaces(dictionary, found.centres.index, matrix)
    table = pd.DataFrame(rows, matrix.samples.rename("sample"), list(_COLUMNS)).astype(_COLUMNS)
    notes = [*matrix.notes, *notes, *_remarks(found, table)]
    table = table if details else table[["group", "confidence"]]
    table.attrs["notes"] = notes
    return table


def _check_model(found: "Discovery | Clustering") -> None:
    classifier, preparation = found.classifier, found.preparation
    if preparation and preparation.scale in PAIRWISE_SCALES:
        raise InputError(
            f"These groups came from {SCALES[preparation.scale]}, so there are no features "
            "to place new samples by."
        )
    if found.settings.get("kind") in ("edges", *PAIRWISE_SCALES) and classifier is None:
        raise InputError(
            "These groups came from ties between the samples, so there are no features to place "
            "new samples by."
        )
    if classifier is None or preparation is None:
        raise InputError(
            "This result holds no model for new samples. Making one takes six samples, and "
            "members in every group; a result of version 0.1 without groups must be made again."
        )


def _by_classifier(found: Any, matrix: Matrix) -> tuple[list[tuple[Any, ...]], list[str]]:
    classifier, preparation = found.classifier, found.preparation
    ids = found.centres.index
    deciding = classifier.features[: len(classifier.geometry.weights)]
    shared = overlap(ids, deciding, matrix.features)
    marking = np.sum(
        (classifier.geometry.offsets[:, : len(deciding)] * classifier.geometry.weights) ** 2, axis=0
    )
    if (
        found.k > 1
        and not classifier.members
        and marking[shared.columns[deciding] >= 0].sum() < _LEAST_MARKING * marking.sum()
    ):
        lacking = [at for at in deciding[np.argsort(-marking)] if shared.columns[at] < 0]
        raise InputError(
            f"{shared.notes[0]} But that overlap is too small where it counts: most of the markers "
            f"are missing, such as {listed(list(ids[lacking[:3]]))}."
        )
    check = ScaleCheck(preparation, found.centres)

    rows: list[tuple[Any, ...]] = []
    faults = []
    with one_blas_thread():
        for row in _dense_rows(matrix.values):
            sample = namesakes_by_size(shared.take(row[None]), ids, preparation.means)[0]
            missing = preparation.missing(sample)
            blank = preparation.scale in EXPRESSION_SCALES and not sample[~missing].any()
            if blank or 1 - missing[deciding].mean() < 0.8 * LEAST_OVERLAP:
                rows.append((None, 0, None, np.nan, "empty"))
            elif fault := check.fault(sample):
                faults.append(fault)
                rows.append((None, 0, None, np.nan, "another scale"))
            else:
                prepared = np.where(missing, np.nan, preparation.apply(sample[None])[0])
                group, chance, distance = classifier.place(prepared)
                fits = (group + 1, chance) if distance <= 1 else (None, 0)
                rows.append((*fits, group + 1, distance, "" if distance <= 1 else "like no group"))
    _check_faults(faults, sum(row[-1] != "empty" for row in rows), preparation)
    return rows, shared.notes


def _by_atlas(found: Any, matrix: Matrix) -> tuple[dict[str, Any], list[str]]:
    atlas, preparation = found.atlas, found.preparation
    shared = overlap(found.centres.index, atlas.features, matrix.features)
    some = shared.take(as_dense(matrix.values[:: 1 + len(matrix.samples) // _CHECKED]))
    some = some[np.nan_to_num(some).any(axis=1) & ~preparation.missing(some).all(axis=1)]
    faults = map(ScaleCheck(preparation, found.centres).fault, some)
    _check_faults(list(filter(None, faults)), len(some), preparation)
    with one_blas_thread():
        nearest, chance, distance = atlas.place(matrix.values, shared.columns, preparation)
    fits, empty = distance <= 1, np.isnan(distance)
    columns = {
        "group": np.where(fits, nearest + 1, np.nan),
        "confidence": np.where(fits, chance, 0),
        "nearest": np.where(empty, np.nan, nearest + 1),
        "distance": distance,
        "flag": np.where(fits, "", np.where(empty, "empty", "like no group")),
    }
    return columns, shared.notes


def _dense_rows(values: Any) -> Iterator[Floats]:
    for first in range(0, values.shape[0], 64):
        yield from as_dense(values[first : first + 64])


def _check_faults(faults: list[str], checked: int, preparation: Preparation) -> None:
    if len(faults) > checked / 2:
        raise InputError(
            "The new data are on another scale. The model was made from "
            f"{_described(preparation)}, but the new values "
            f"{max(sorted(faults), key=faults.count)}. Give them in the same form."
        )


def _check_numbered(found: "Discovery | Clustering", columns: int) -> None:
    if found.centres.index.dtype.kind != "i":
        raise InputError("Features are matched by id, so give a DataFrame with the ids as columns.")
    if columns != found.source["n_features"]:
        raise InputError(
            f"The new data have {counted(columns, 'feature')} and the model "
            f"{found.source['n_features']:,}. Without ids they must be the same ones, in order."
        )


def _described(preparation: Preparation) -> str:
    if disguise := preparation.disguise:
        return "rescaled counts" if disguise.log == "none" else f"{disguise.log} of counts"
    return SCALES[preparation.scale]


def _remarks(found: "Discovery | Clustering", table: pd.DataFrame) -> list[str]:
    remarks = []
    if found.k == 1:
        remarks.append(
            "The model has no groups, so group 1 only says that a sample is like its cohort."
        )
    if len(table) >= 5 and (table["flag"] == "like no group").mean() > 0.5:
        remarks.append(
            "Most samples resemble no group. They may be of another kind, or come from another "
            "platform, batch or normalisation than the model."
        )
    return remarks
