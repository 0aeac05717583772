"""`model.npz` in format 1: a whole result as plain arrays and one JSON text.

Every stored name is in this module, and so is all that earlier releases did differently.
"""

import json
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import numpy as np
import pandas as pd
from numpy.lib.format import write_array

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_FILE_BYTES, MAX_SAMPLES
from unshuffle.discovery import Clustering, Comparison, Discovery, Resolution, Result, Segmentation
from unshuffle.discovery.decomposition import Decomposition
from unshuffle.discovery.validation import Validation
from unshuffle.prediction.base import Predictor
from unshuffle.prediction.centroids import Classifier, fit_classifier
from unshuffle.prediction.geometry import Geometry
from unshuffle.prediction.layers import LayeredPredictor, LayerModel
from unshuffle.prediction.micro_clusters import MicroClusterPredictor
from unshuffle.prediction.neighbours import Members
from unshuffle.prediction.subspaces import SubspacePredictor
from unshuffle.preprocessing import CountNormalisation, Preparation
from unshuffle.search.axes import Axes
from unshuffle.search.micro_clusters import MicroClusters

FORMAT = 1

_TYPES: dict[str, type[Result]] = {
    "discover": Discovery,
    "cluster": Clustering,
    "compare": Comparison,
    "resolve": Resolution,
    "segment": Segmentation,
    "validate": Validation,
    "decompose": Decomposition,
}
_RECORD = ("k", "steps", "settings", "source")
_TEST = ("structure", "p_value", "best_k", "chosen_by")
_LAYER = ("name", "n_features", "loci", "groups")
_PREPARATION = ("scale", "missing_code", "depth", "offset", "floor", "by_median")


def _named(prefix: str, names: str) -> list[str]:
    return [f"{prefix}_{name}" for name in names.split()]


# The arrays of each part of a predictor, in the order of its fields.
_GEOMETRY = _named("geometry", "mean offsets spreads weights loadings precision")
_CLASSIFIER = _named("classifier", "features shifts usual deviations temperature upward")
_MEMBERS = _named("members", "weights origin points groups reaches")
_AXES = _named("atlas", "features factors origin loadings")
_MICRO_CLUSTERS = _named("atlas", "centres sizes groups")
_LIMITS = _named("atlas", "shifts reaches")
_DICTIONARY = _named(
    "dictionary", "atoms labels ridge contrast_shape lift whiteners marks marked_labels"
)


def as_json(content: object, indent: int | None = None) -> str:
    """A user's options may be NumPy scalars."""
    return json.dumps(content, indent=indent, default=np.generic.item)


def write_model(found: Result, path: Path) -> None:
    arrays = _predictor_arrays(found.predictor)
    outline: dict[str, Any] = {
        "format": FORMAT,
        "type": next(name for name, kind in _TYPES.items() if type(found) is kind),
        **{name: getattr(found, name) for name in _RECORD},
        "tables": {name: _packed(t, f"table_{name}", arrays) for name, t in found.tables.items()},
        "failures": found.failures,
        "classifier": isinstance(found.predictor, Classifier),
    }
    if isinstance(found, Discovery):
        outline |= {name: getattr(found, name) for name in _TEST}
        outline["consensus"] = {
            k: _packed(t, f"consensus_{k}", arrays) for k, t in found.consensus.items()
        }
    if found.preparation:
        _pack_preparation(found.preparation, outline, arrays)
    if isinstance(found.predictor, LayeredPredictor):
        layers = enumerate(found.predictor.layers)
        outline["layers"] = [_packed_layer(layer, f"layer{at}_", arrays) for at, layer in layers]
    _write_npz(path, {"outline": np.frombuffer(as_json(outline).encode(), np.uint8)} | arrays)


def _write_npz(path: Path, arrays: dict[str, Any]) -> None:
    """As `np.savez_compressed` does, but several times as fast."""
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, values in arrays.items():
            array = np.asarray(values)
            archive.compression = ZIP_DEFLATED if _shrinks(array) else ZIP_STORED
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                write_array(member, array, allow_pickle=False)


def _shrinks(array: Any) -> bool:
    """Whether it is worth the time of compressing, to judge by its middle."""
    flat = array.ravel("K")
    piece = flat[len(flat) // 2 :][:2048].tobytes()
    return len(zlib.compress(piece, 1)) < 0.7 * len(piece)


def _pack_preparation(
    preparation: Preparation, outline: dict[str, Any], arrays: dict[str, Any]
) -> None:
    outline["preparation"] = {name: getattr(preparation, name) for name in _PREPARATION}
    arrays |= {"logged": preparation.logged, "means": preparation.means}
    if normalisation := preparation.normalisation:
        outline["disguise"] = {"log": normalisation.log, "floor": normalisation.floor}
        if normalisation.feature_units is not None:
            arrays["feature_units"] = normalisation.feature_units


def _packed_layer(layer: LayerModel, prefix: str, arrays: dict[str, Any]) -> dict[str, Any]:
    """Its arrays have the names of a whole model's, after the `prefix`."""
    own = _predictor_arrays(layer.classifier)
    outline = {name: getattr(layer, name) for name in _LAYER}
    outline |= {"prefix": prefix, "centres": _packed(layer.centres, "centres", own)}
    _pack_preparation(layer.preparation, outline, own)
    arrays |= {prefix + name: array for name, array in own.items()}
    return outline


def _unpacked_layer(outline: dict[str, Any], arrays: Any) -> LayerModel:
    prefix = outline["prefix"]
    own = {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}
    parts = _unpacked(outline["centres"], own), _preparation(outline, own), _predictor(own)
    return LayerModel._make([*(outline[name] for name in _LAYER), *parts])


def read_model(path: Path) -> Result:
    with path.open("rb") as stream, np.load(stream, allow_pickle=False) as arrays:
        if sum(part.file_size for part in arrays.zip.infolist()) > MAX_FILE_BYTES:
            raise InputError(f"it holds more than {MAX_FILE_BYTES // 2**30} GiB, the limit")
        outline = json.loads(arrays["outline"].tobytes())
        kind = _TYPES[outline.get("type") or _type_before_0_6(outline)]
        fields: dict[str, Any] = {name: outline[name] for name in _RECORD} | {
            "tables": {name: _unpacked(table, arrays) for name, table in outline["tables"].items()},
            "failures": outline.get("failures", []),
            "preparation": _preparation(outline, arrays) if "preparation" in outline else None,
            "predictor": _predictor(arrays),
        }
        if layers := outline.get("layers"):
            fields["predictor"] = LayeredPredictor([_unpacked_layer(o, arrays) for o in layers])
        if kind is Discovery:
            fields |= {name: outline[name] for name in _TEST}
            fields["consensus"] = {
                int(k): _unpacked(t, arrays) for k, t in outline["consensus"].items()
            }
    if kind is Segmentation and path.with_name("overlay.png").exists():
        from PIL import Image  # slow to import

        with Image.open(path.with_name("overlay.png")) as overlay:
            fields |= {"image": np.asarray(overlay), "tinted": True}
    found = kind(**fields)
    return _upgraded(found, outline) if isinstance(found, Discovery) else found


def _type_before_0_6(outline: dict[str, Any]) -> str:
    if not outline.get("one_fit"):
        return "discover"
    return "compare" if "methods" in outline["tables"] else "cluster"


def _upgraded(found: Discovery, outline: dict[str, Any]) -> Discovery:
    """Before 0.6, four rules for k went by the name "gaps". Version 0.1 stored no predictor."""
    if found.settings.get("tangled"):
        found = replace(found, settings=found.settings | {"non_convex": True})
    if found.chosen_by == "gaps" and found.settings.get("sketch"):
        found = replace(found, chosen_by="density")
    elif found.chosen_by == "gaps" and found.settings.get("tangled"):
        found = replace(found, chosen_by="isolation")
    return found if "classifier" in outline else replace(found, predictor=_from_markers(found))


def _predictor_arrays(predictor: Predictor | None) -> dict[str, Any]:
    parts: list[tuple[list[str], Sequence[Any]]] = []
    if isinstance(predictor, Classifier):
        features, geometry, *own, members = predictor
        parts = [(_CLASSIFIER, [features, *own]), (_GEOMETRY, geometry)]
        if members:
            parts.append((_MEMBERS, members))
    elif isinstance(predictor, MicroClusterPredictor):
        axes, clusters, *limits = predictor
        parts = [(_AXES, axes), (_MICRO_CLUSTERS, clusters), (_LIMITS, limits)]
    elif isinstance(predictor, SubspacePredictor):
        parts = [(_DICTIONARY, predictor.dictionary)]
    return {name: array for names, part in parts for name, array in zip(names, part, strict=True)}


def _predictor(arrays: Any) -> Predictor | None:
    def part(names: list[str]) -> list[Any]:
        return [arrays[name][()] for name in names if name in arrays]

    if own := part(_CLASSIFIER):
        members = Members(*stored) if (stored := part(_MEMBERS)) else None
        return Classifier._make([own[0], Geometry(*part(_GEOMETRY)), *own[1:], members])
    if axes := part(_AXES):
        clusters = MicroClusters(*part(_MICRO_CLUSTERS))
        return MicroClusterPredictor(Axes(*axes), clusters, *part(_LIMITS))
    if atoms := part(_DICTIONARY):
        from unshuffle.subspace import Dictionary  # slow to import

        return SubspacePredictor(Dictionary(*atoms))
    return None


def _preparation(outline: dict[str, Any], arrays: Any) -> Preparation:
    fields = outline["preparation"] | {"logged": arrays["logged"], "means": arrays["means"]}
    if stored := outline.get("disguise"):
        fields["normalisation"] = CountNormalisation(
            **stored, feature_units=arrays.get("feature_units")
        )
    return Preparation(**fields)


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
    """Describe `table`. If it is all floats, bytes or codes they go into `arrays`, under `name`."""
    packed: dict[str, Any] = {
        "index": _listed(table.index) | {"name": table.index.name},
        "columns": _listed(table.columns) | {"name": table.columns.name},
    }
    dtypes = set(table.dtypes)
    if len(dtypes) == 1 and isinstance(dtype := table.dtypes.iloc[0], pd.CategoricalDtype):
        arrays[name] = np.array([column.cat.codes for _, column in table.items()])
        return packed | {"array": name, "categories": list(dtype.categories)}
    if dtypes == {np.dtype(np.uint8)} or all(dtype.kind == "f" for dtype in dtypes):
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
    index = pd.Index(**packed["index"])
    columns = pd.Index(**packed["columns"])
    if "categories" in packed:
        codes = arrays[packed["array"]]
        cells = [pd.Categorical.from_codes(column, packed["categories"]) for column in codes]
        return pd.DataFrame(dict(enumerate(cells)), index).set_axis(columns, axis=1)
    if "array" in packed:
        return pd.DataFrame(arrays[packed["array"]], index, columns)
    table = pd.concat([_column(column, arrays) for column in packed["values"]], axis=1)
    return table.set_axis(index).set_axis(columns, axis=1)
