"""The result folder of `resolve`."""

from functools import partial
from typing import Any

import pandas as pd

from unshuffle.discovery import Resolution
from unshuffle.report import render_resolution
from unshuffle.store.destination import Destination
from unshuffle.store.writer import write_result


def save_resolution(
    found: Resolution, record: dict[str, Any], destination: Destination
) -> list[str]:
    """Return what could not be drawn."""

    def spelt(codes: pd.DataFrame) -> pd.DataFrame:
        places = (column.fillna(-1).astype("int32") for _, column in codes.items())
        columns = [pd.Categorical.from_codes(each, found.symbols) for each in places]
        return pd.DataFrame(dict(enumerate(columns)), codes.index).set_axis(codes.columns, axis=1)

    tables = {
        "samples": found.samples,
        "survey": found.survey,
        "consensus": spelt(found.consensus),
        "filled": spelt(found.filled),
    }
    summary = {name: getattr(found, name) for name in ("k", "lower_bound", "optimal", "verdict")}
    return write_result(
        destination, tables, summary | record, partial(render_resolution, found, record)
    )
