"""The result folder of a segmented image."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Ints
from unshuffle.report import label_image, render_segments
from unshuffle.store.destination import Destination
from unshuffle.store.writer import write_result


def save_segments(
    image: Any, labels: Ints, record: dict[str, Any], destination: Destination
) -> tuple[pd.DataFrame, list[str]]:
    """`labels` count from 0, and from 1 in the files. Return their table, and what failed."""
    table = _segment_table(labels)
    summary = {"k": len(table), "group_sizes": table["pixels"].tolist()} | record
    gaps = write_result(
        destination,
        {"segments": table},
        summary,
        partial(render_segments, image, labels, table, record),
        lambda work: label_image(labels).save(work / "labels.png", compress_level=3),
    )
    return table, gaps


def _segment_table(labels: Ints) -> pd.DataFrame:
    k = int(labels.max()) + 1
    by_row, by_column = (
        np.array([np.bincount(line, minlength=k) for line in lines]) for lines in (labels, labels.T)
    )
    sizes = by_row.sum(axis=0)
    return pd.DataFrame(
        {
            "segment": np.arange(1, k + 1),
            "pixels": sizes,
            "share": sizes / labels.size,
            "x": np.arange(len(by_column)) @ by_column / sizes,
            "y": np.arange(len(by_row)) @ by_row / sizes,
        }
    )
