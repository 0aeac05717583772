"""The data behind the interactive parts of a page: the map, and the table of markers."""

import json
import zlib
from base64 import b64encode
from typing import Any

import numpy as np
import pandas as pd

from unshuffle.analyses.groups import Tables
from unshuffle.analyses.shades import MISSING, shaded_features
from unshuffle.discovery import Discovery, Result
from unshuffle.discovery.figure_choices import choices
from unshuffle.discovery.names import marker_ids
from unshuffle.report._grouping import Grouping, grouping, levels_of
from unshuffle.report._scatter import thinned
from unshuffle.report._style import BLUES, GREY, shades
from unshuffle.report._tracks import point_track

# Together with the shades of the features, these keep a page under 10 MB.
_MOST_SAMPLES = 100_000
_MOST_FEATURES = 60_000
_ANNOTATION_BYTES = 1_500_000
_SCALE = shades(MISSING, ("#d9dfe6", *BLUES[2:]))
_MARKER_COLUMNS = ["rank", "effect_size", "difference", "auc"]

Plane = tuple[pd.DataFrame, bool]  # coordinates under their labels; whether those have a scale


def map_data(found: Result, plane: Plane) -> dict[str, Any]:
    coordinates, scaled = plane
    groupings = {level: grouping(found, level) for level in levels_of(found)}
    coordinates = thinned(coordinates, groupings["chosen"], _MOST_SAMPLES)
    rows = _places(found.samples.index, coordinates.index)
    # Side by side, the members of a group take hardly any room once they are compressed.
    order = np.lexsort([each.places.to_numpy()[rows] for each in [*groupings.values()][-2:]])
    coordinates = coordinates.iloc[order]
    rows = rows[order]
    low = coordinates.min()
    span = (coordinates.max() - low).replace(0, 1)
    steps = ((coordinates - low) / span * 65535).round().to_numpy()
    return {
        "ids": _texts(coordinates.index),
        "axes": [
            {"label": str(name), "low": float(low.iloc[at]), "span": float(span.iloc[at])}
            | {"steps": _numbers(steps[:, at], "<u2")}
            for at, name in enumerate(coordinates.columns)
        ],
        "scaled": scaled,
        "total": len(found.samples),
        "groupings": [_grouping(found, level, each, rows) for level, each in groupings.items()],
        "level": str(choices(found).get("level", "chosen")),
        "annotations": _annotations(found, rows),
        "colourBy": None if found.colouring.empty else str(found.colouring.columns[0]),
        "features": _features(found, rows),
        "scale": _SCALE,
        "grey": GREY,
    }


def marker_data(found: Result) -> dict[str, Any] | None:
    """Those of the groups and the subgroups, by column."""
    tables = [found.tables.get(name, ()) for name in ("markers", "subgroup_markers")]
    if not (tables := [table for table in tables if len(table) and "rank" in table]):
        return None
    markers = pd.concat([table.astype({"group": str}) for table in tables])
    ids = marker_ids(found, markers)
    columns = markers.reindex(columns=_MARKER_COLUMNS)
    return {
        "groups": _texts(markers["group"]),
        "ids": _texts(ids),
        "names": _texts(found.feature_names(ids)),
        "descriptions": _texts(markers.reindex(columns=["description"]).iloc[:, 0].fillna("")),
        "numbers": {name: _numbers(column, "<f4") for name, column in columns.items()},
        "groupNames": found.names,
    }


def _grouping(found: Result, level: str, groups: Grouping, rows: np.ndarray) -> dict[str, Any]:
    count = len(groups.marks)
    titles = {
        "above": f"The level above ({count})",
        "chosen": f"As reported ({count})" if count > 1 else "As reported (no groups)",
        "below": f"The level below ({count})",
    }
    return {
        "level": level,
        "title": titles.get(level, f"k = {level}"),
        "note": "" if level in titles else _on_k(found, int(level)),
        "marks": groups.marks,
        "names": groups.names if count > 1 else [groups.given[0] or "Samples"],
        "colours": groups.colours,
        "sizes": groups.sizes.tolist(),
        "codes": _numbers(groups.places.to_numpy()[rows], "<i2"),
    }


def _on_k(found: Result, k: int) -> str:
    note = f"The best cut into {k}. Any data can be cut so; the verdict is about what was reported."
    if (row := found.survey[found.survey["k"] == k]).empty:
        return note
    return f"{note} Stability {row['stability'].iloc[0]:.2f}, score {row['score'].iloc[0]:.2f}."


def _annotations(found: Result, rows: np.ndarray) -> list[dict[str, Any]]:
    """As many as there is room for, starting with those that go best with the groups."""
    columns = dict(found.colouring.items())
    if found.k > 1 and "confidence" in found.samples and found.confidence.notna().any():
        columns.setdefault("confidence", found.confidence)
    tested = found.associations.get("annotation", ())
    for name in [*tested, *found.annotations]:
        if name in found.annotations:
            columns.setdefault(name, found.annotations[name])
    kept = []
    room = _ANNOTATION_BYTES
    for name, cells in columns.items():
        annotation = _annotation(cells, _places(cells.index, found.samples.index)[rows])
        kept.append({"name": str(name), **annotation})
        room -= len(annotation["values"]["data"])
        if room <= 0:
            break
    return kept


def _annotation(cells: pd.Series, rows: np.ndarray) -> dict[str, Any]:
    """Row -1 is that of a sample without a value."""
    if cells.dtype.kind == "f":
        values = np.append(cells.to_numpy(float, na_value=np.nan), np.nan)
        return {"values": _numbers(values[rows], "<f4")}
    codes, levels = pd.factorize(cells)
    track = point_track(pd.Series(levels, name=cells.name).astype(str))
    order = np.argsort(track.places.to_numpy(), kind="stable")
    return {
        "values": _numbers(np.append(order.argsort(), -1)[np.append(codes, -1)[rows]], "<i4"),
        "names": _texts(levels[order]),
        "colours": [track.colours[place] for place in track.places.iloc[order]],
    }


def _features(found: Result, rows: np.ndarray) -> list[dict[str, Any]]:
    """First those with a value for each of some samples; then the rest, with one for each group."""
    drawn = found.tables.get("marker_values" if isinstance(found, Discovery) else "shown")
    if drawn is None or (drawn.empty and "shades" not in found.tables):
        return []
    places = drawn.index.get_indexer(found.samples.index)[rows]
    if "shades" not in found.tables:
        return [_feature_set(found, shaded_features(drawn.to_numpy(float), drawn.columns), places)]
    sets = [_feature_set(found, found.tables, places)]
    rest = found.centres[~found.centres.index.isin(found.shades.index)]
    if found.k > 1 and len(rest):
        groups = found.labels.fillna(0).to_numpy(int)[rows] - 1
        sets.append(_feature_set(found, _shaded_means(rest), groups) | {"ofGroups": True})
    return sets


def _shaded_means(centres: pd.DataFrame) -> Tables:
    """A scale spans at least the spread within groups, so that a slight difference looks slight."""
    means = centres.drop(columns="spread").to_numpy().T
    least_top = means.min(axis=0) + centres["spread"].to_numpy()
    kept = np.argsort(-np.ptp(means, axis=0))[:_MOST_FEATURES]
    return shaded_features(np.vstack([means, least_top])[:, kept], centres.index[kept])


def _feature_set(found: Result, tables: Any, places: np.ndarray) -> dict[str, Any]:
    """`places` has each sample's place among a feature's shades, or -1."""
    ids = tables["shades"].index.astype(str).tolist()
    return {
        "ids": _texts(ids),
        "names": _texts(found.feature_names(ids)) if found.symbol_of or found.layer_of else None,
        "shades": _numbers(tables["shades"].to_numpy(), "u1"),
        "ranges": _numbers(tables["shade_ranges"].to_numpy(), "<f4"),
        "places": _numbers(places, "<i4"),
    }


def _places(index: pd.Index, samples: pd.Index) -> np.ndarray:
    """pandas would hash every id even of two equal indexes."""
    return np.arange(len(index)) if index.equals(samples) else index.get_indexer(samples)


def _numbers(values: Any, dtype: str) -> dict[str, str]:
    # Looking for runs alone is several times as fast, and numbers repeat in hardly any other way.
    compressor = zlib.compressobj(1, strategy=zlib.Z_RLE)
    array = np.ascontiguousarray(values, dtype).ravel()
    planes = array.view(np.uint8).reshape(len(array), array.itemsize).T  # like bytes together
    packed = compressor.compress(planes.tobytes()) + compressor.flush()
    return {"type": array.dtype.name, "data": b64encode(packed).decode()}


def _texts(texts: Any) -> dict[str, str]:
    as_json = json.dumps(pd.Index(texts).astype(str).tolist(), separators=(",", ":"))
    return {"type": "json", "data": b64encode(zlib.compress(as_json.encode(), 1)).decode()}
