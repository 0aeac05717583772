"""The regions of one image."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Ints
from unshuffle._core.wording import counted, listed
from unshuffle._runtime.context import Context
from unshuffle.data.dataset import Dataset
from unshuffle.discovery.result import Result, record


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Segmentation(Result):
    """An image divided into regions. The attributes of a Result are here too.

    Attributes
    ----------
    labels : ndarray of shape (height, width)
        Each pixel's segment, from 1 and the largest first.
    segments : DataFrame
        Each segment's pixels, share and centre.
    image : ndarray or None
        The image. After `load` it is `tinted`: the one of `overlay.png`, if the folder has that.
    """

    TABLES = ("segments", "associations")
    INNER_TABLES = ("pixels",)

    image: Any = None
    tinted: bool = False

    @property
    def labels(self) -> Any:
        return self.pixels.to_numpy()

    @property
    def sizes(self) -> pd.Series:
        return self.segments.set_index("segment")["pixels"]

    @property
    def verdict(self) -> str:
        shares = listed([f"{share:.1%}" for share in self.segments["share"]], 12)
        return f"{counted(self.k, 'segment')}, of {shares} of the image."

    def _why_no_predictor(self) -> str:
        return "This result is a segmented image, and holds no model for new samples."

    def headline(self) -> dict[str, Any]:
        return {"group_sizes": self.sizes.tolist()}


def run_segment(dataset: Dataset, k: int | None, context: Context) -> Segmentation:
    """The `dataset` has one sample, an image."""
    from unshuffle.spectral import segment_image  # the other commands need not wait for it

    image = dataset.values.reshape(dataset.image_shape)
    height, width = image.shape[:2]
    steps = [f"The image has {width:,} × {height:,} pixels."]
    if k is None:
        steps.append("No k was given, so the graph's eigenvalues suggested one.")
    fields = record(dataset, steps, {"method": "segment", "k": k})
    del fields["source"]["n_samples"], fields["source"]["n_features"]
    fields["source"] |= {"width": width, "height": height}
    context.notes(fields["steps"])
    context.progress("Segmenting")
    labels = segment_image(image, k)
    tables = {
        "segments": _segment_table(labels),
        "pixels": pd.DataFrame((labels + 1).astype(np.uint8)),
    }
    return Segmentation(k=len(tables["segments"]), tables=tables, image=image, **fields)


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
