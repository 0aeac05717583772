"""`model.npz`: a whole result as plain arrays and one JSON text. The names here are format 1."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from unshuffle._core.limits import MAX_SAMPLES
from unshuffle.discovery import (
    Atlas,
    Classifier,
    Clustering,
    Comparison,
    Discovery,
    Geometry,
    Members,
    fit_classifier,
)
from unshuffle.io._stream import check_size
from unshuffle.preprocessing import Disguise, Preparation

FORMAT = 1

_PLAIN = ("k", "structure", "p_value", "best_k", "chosen_by", "steps", "settings", "source")
_TABLES = (
    "samples",
    "survey",
    "markers",
    "evidence",
    "splits",
    "coordinates",
    "marker_values",
    "metagenes",
    "metagene_shares",
    "centres",
)
# A model need not have these: the first release wrote none of them.
_OPTIONAL_TABLES = ("annotations", "associations", "survival", "robustness")
_FIT_PLAIN = ("k", "steps", "settings", "source")
_FIT_TABLES = (
    "samples",
    "shown",
    "weights",
    "metagenes",
    "features",
    "biclusters",
    "markers",
    "annotations",
    "associations",
    "centres",
)
_OPTIONAL_FIT_TABLES = (
    *("coordinates", "affinity", "spectrum", "cuts", "pictures"),
    *("descriptions", "contributions", "scatter", "tree", "memberships", "units", "blocks"),
    *("levels", "feature_weights", "curves", "timeline", "boxed"),
)
_COMPARISON_TABLES = ("methods", "agreement")
_GEOMETRY = ("mean", "offsets", "spreads", "weights", "loadings", "precision")
_CLASSIFIER = ("features", "shifts", "usual", "deviations", "temperature", "upward")
_PREPARATION_PLAIN = ("scale", "missing_code", "depth", "offset")
_PREPARATION_ARRAYS = ("logged", "means")


def write_model(found: Discovery | Clustering, path: Path) -> None:
    is_fit, arrays = isinstance(found, Clustering), dict[str, Any]()
    tables: tuple[str, ...] = (
        _FIT_TABLES + _OPTIONAL_FIT_TABLES if is_fit else _TABLES + _OPTIONAL_TABLES
    )
    tables += _COMPARISON_TABLES * isinstance(found, Comparison)
    outline = {
        "format": FORMAT,
        "one_fit": is_fit,
        **{name: getattr(found, name) for name in (_FIT_PLAIN if is_fit else _PLAIN)},
        "tables": {name: _packed(getattr(found, name), name, arrays) for name in tables},
        "failures": found.failures,
        "classifier": found.classifier is not None,
    }
    if isinstance(found, Discovery):
        outline["consensus"] = {
            k: _packed(t, f"consensus_{k}", arrays) for k, t in found.consensus.items()
        }
    if atlas := getattr(found, "atlas", None):
        arrays |= {f"atlas_{name}": values for name, values in atlas._asdict().items()}
    if classifier := found.classifier:
        arrays |= {f"classifier_{name}": getattr(classifier, name) for name in _CLASSIFIER}
        arrays |= {f"geometry_{name}": getattr(classifier.geometry, name) for name in _GEOMETRY}
        if classifier.members:
            arrays |= {f"members_{name}": v for name, v in classifier.members._asdict().items()}
    if isinstance(found, Clustering) and found.dictionary:
        arrays |= {f"dictionary_{name}": v for name, v in found.dictionary._asdict().items()}
    if preparation := found.preparation:
        outline["preparation"] = {name: getattr(preparation, name) for name in _PREPARATION_PLAIN}
        arrays |= {name: getattr(preparation, name) for name in _PREPARATION_ARRAYS}
        if disguise := preparation.disguise:
            outline["disguise"] = {"log": disguise.log, "floor": disguise.floor}
            if disguise.feature_units is not None:
                arrays["feature_units"] = disguise.feature_units
    np.savez_compressed(
        path, outline=np.frombuffer(json.dumps(outline).encode(), np.uint8), **arrays
    )


def read_model(path: Path) -> Discovery | Clustering:
    with path.open("rb") as stream, np.load(stream, allow_pickle=False) as arrays:
        check_size(sum(part.file_size for part in arrays.zip.infolist()))
        outline = json.loads(arrays["outline"].tobytes())
        shared = {
            **{name: _unpacked(table, arrays) for name, table in outline["tables"].items()},
            "preparation": _preparation(outline, arrays) if "preparation" in outline else None,
            "failures": outline.get("failures", []),
            "classifier": _classifier(arrays) if outline.get("classifier") else None,
        }
        if outline.get("one_fit"):
            return (Comparison if "methods" in shared else Clustering)(
                **{name: outline[name] for name in _FIT_PLAIN},
                **shared,
                dictionary=_dictionary(arrays),
            )
        consensus = {int(k): _unpacked(t, arrays) for k, t in outline["consensus"].items()}
        if "atlas_centres" in arrays:
            shared["atlas"] = Atlas(*(arrays[f"atlas_{name}"] for name in Atlas._fields))
        found = Discovery(**{name: outline[name] for name in _PLAIN}, **shared, consensus=consensus)
    return found if "classifier" in outline else replace(found, classifier=_from_markers(found))


def _preparation(outline: dict[str, Any], arrays: Any) -> Preparation:
    fields = outline["preparation"] | {name: arrays[name] for name in _PREPARATION_ARRAYS}
    if disguise := outline.get("disguise"):
        fields["disguise"] = Disguise(**disguise, feature_units=arrays.get("feature_units"))
    return Preparation(**fields)


def _classifier(arrays: Any) -> Classifier:
    geometry = Geometry(**{name: arrays[f"geometry_{name}"] for name in _GEOMETRY})
    stored = [arrays[key] for name in Members._fields if (key := f"members_{name}") in arrays]
    return Classifier(
        geometry=geometry,
        members=Members(*stored) if stored else None,
        **{name: arrays[f"classifier_{name}"][()] for name in _CLASSIFIER},
    )


def _dictionary(arrays: Any) -> Any:
    if "dictionary_atoms" not in arrays:
        return None
    from unshuffle.subspace import Dictionary  # slow to import

    return Dictionary(*(arrays[f"dictionary_{name}"] for name in Dictionary._fields))


def _from_markers(found: Discovery) -> Classifier | None:
    """A model that was stored without a classifier gets one from the values of its markers."""
    ids = found.centres.index
    markers = found.marker_values.loc[:, ~found.marker_values.columns.isin(ids[ids.duplicated()])]
    if markers.empty:
        return None
    labels = found.labels[markers.index].to_numpy(int) - 1
    fitted = fit_classifier(
        markers.to_numpy(), labels, found.preparation.scale, found.settings["seed"]
    )
    return fitted._replace(features=ids.get_indexer_for(markers.columns)[fitted.features])


def _packed(table: pd.DataFrame, name: str, arrays: dict[str, Any]) -> dict[str, Any]:
    """Describe `table`. If it is all floats they go into `arrays`, under `name`."""
    packed: dict[str, Any] = {
        "index": _listed(table.index) | {"name": table.index.name},
        "columns": _listed(table.columns) | {"name": table.columns.name},
    }
    if all(dtype.kind == "f" for dtype in table.dtypes):
        arrays[name] = table.to_numpy()
        return packed | {"array": name}
    if len(table) > MAX_SAMPLES:  # as text, a million rows would take gigabytes
        columns = enumerate(column for _, column in table.items())
        return packed | {"values": [_coded(column, f"{name}_{n}", arrays) for n, column in columns]}
    return packed | {"values": [_listed(column) for _, column in table.items()]}


def _coded(column: pd.Series, name: str, arrays: dict[str, Any]) -> dict[str, Any]:
    """Floats go into `arrays` as they are, and all else as places in a list of the values."""
    if column.dtype.kind == "f":
        arrays[name] = column.to_numpy()
        return {"array": name}
    codes, values = column.factorize(use_na_sentinel=False)
    arrays[name] = codes.astype(np.min_scalar_type(len(values)))
    return _listed(values) | {"array": name}


def _column(packed: dict[str, Any], arrays: Any) -> pd.Series:
    if "data" not in packed:
        return pd.Series(arrays[packed["array"]])
    values = pd.Series(packed["data"], dtype=packed["dtype"])
    return (
        values.take(arrays[packed["array"]]).reset_index(drop=True) if "array" in packed else values
    )


def _listed(values: pd.Index | pd.Series) -> dict[str, Any]:
    dtype = str(values.dtype) if values.dtype.kind in "biuf" else "str"
    return {"data": values.to_numpy(object, na_value=None).tolist(), "dtype": dtype}


def _unpacked(packed: dict[str, Any], arrays: Any) -> pd.DataFrame:
    index, columns = pd.Index(**packed["index"]), pd.Index(**packed["columns"])
    if "array" in packed:
        return pd.DataFrame(arrays[packed["array"]], index, columns)
    table = pd.concat([_column(column, arrays) for column in packed["values"]], axis=1)
    return table.set_axis(index).set_axis(columns, axis=1)
