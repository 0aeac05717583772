"""The one type of input: every reader returns it, and every workflow takes it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from unshuffle._core.arrays import Ints, Mask, Sparse
from unshuffle.data.frames import labelled_frame


@dataclass(frozen=True)
class Source:
    """Where the data came from, and how they lay there."""

    files: tuple[Path, ...] = ()  # that hold exactly these data
    other_files: tuple[Path, ...] = ()  # that were read too, and that no output may replace
    options: Mapping[str, Any] = field(default_factory=dict)  # of reading; a result records them
    rows_are: str = "features"  # or "samples", "edges" or "pairs", in the file
    names_samples: bool = True  # or else they were numbered
    obstacle: str = ""  # why the file, though sound, holds no matrix of numbers


class Background(NamedTuple):
    """All features of samples that are grouped by the `chosen` ones."""

    values: Any
    features: pd.Index
    chosen: Mask


@dataclass(frozen=True)
class Layer:
    """The columns of a Dataset that came from one of several layers."""

    name: str
    ids: pd.Index  # among the features of the Dataset. No other layer has any of them
    features: pd.Index  # the same, as the layer itself names them
    loci: Mapping[str, list[str]] | None = None
    is_relative: bool = False  # whether it is normalised by its part of the Dataset's background


@dataclass(frozen=True)
class Dataset:
    """Samples with unique ids, and all that is known about them.

    Attributes
    ----------
    values : array, sparse matrix or DataFrame of shape (n_samples, n_features)
        Never written to. Sparse values stay sparse. A DataFrame can hold categories too. With a
        `graph` or `strings` there are no features.
    descriptions : list of str or None
        One for each feature.
    annotations : tuple of DataFrame
        Tables by sample id, not yet joined to the samples.
    notes : tuple of str
        How the input was understood; first, what the samples are.
    kind : str or None
        "sequences", "text" or "mixed", if the data are known to be more than numbers.
    graph : sparse matrix or None
        The edges between the samples.
    strings : list of str or None
        Each sample's sequence or text.
    codes : list of str or None
        If set, each of the `values` is the place of a cell's text in this list.
    loci : dict or None
        If the values count alleles: by locus, the columns of the input that named them.
    image_shape : tuple of int or None
        If each sample is an image.
    sets : array or None
        If several matrices were stacked, the one that each sample is from.
    layers : tuple of Layer
        If several were joined. A sample that lacks one has NaN in all its columns.
    background : Background or None
        If the features were chosen among more, by which the samples are to be normalised.
    large : bool
        Set by `as_matrix` if the values are to be read in blocks of rows.
    """

    values: Any
    samples: pd.Index
    features: pd.Index
    descriptions: list[str] | None = None
    annotations: tuple[pd.DataFrame, ...] = ()
    notes: tuple[str, ...] = ()
    kind: str | None = None
    graph: Sparse | None = None
    strings: list[str] | None = None
    codes: list[str] | None = None
    loci: Mapping[str, list[str]] | None = None
    image_shape: tuple[int, ...] | None = None
    sets: Ints | None = None
    layers: tuple[Layer, ...] = ()
    background: Background | None = None
    source: Source = Source()
    large: bool = False

    def frame(self) -> pd.DataFrame:
        """The values under their ids. Sparse ones become a sparse DataFrame, which is slow."""
        if isinstance(self.values, pd.DataFrame):
            return self.values
        return labelled_frame(self.values, self.samples, self.features)
