"""What a reader is asked for, and what it returns."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import pandas as pd

from unshuffle._core.arrays import Sparse
from unshuffle._core.errors import InputError
from unshuffle._core.wording import counted, listed
from unshuffle.io._names import DATE


class Request(NamedTuple):
    samples_in: str | None = None
    layer: str | None = None
    sheet: str | None = None
    # Ids known from annotations or from a model, which show which way round a table is.
    samples: Collection[str] = ()
    features: Collection[str] = ()
    about_samples: Collection[str] = ()  # names that are annotations, even if they hold numbers
    ignore: Sequence[str] = ()  # likewise, and each must be a column of the file
    n_jobs: int | None = -1
    edges: bool | None = None  # whether it is a list of edges, if its header is not to say
    kind: str | None = None  # what the user says it holds, where the format cannot
    missing: Collection[str] = ()  # further words for a missing cell

    def side(self, usual: str, reason: str) -> tuple[str, str]:
        """Where the samples are, and why."""
        return (self.samples_in, "as you said") if self.samples_in else (usual, reason)


@dataclass(frozen=True)
class Table:
    data: pd.DataFrame  # samples × features
    notes: list[str]  # how the file was understood, in sentences; first, what the samples are
    descriptions: list[str] | None = None  # one per feature
    annotations: pd.DataFrame = field(default_factory=pd.DataFrame)  # by sample
    names_samples: bool = True  # or else they were numbered
    rows_are: str = "features"  # or "samples" or "edges", in the file
    obstacle: str = ""  # why the file, though sound, holds no matrix
    image_shape: tuple[int, ...] | None = None  # if each sample is an image
    graph: Sparse | None = None  # of a list of edges, between the rows of `data`
    strings: list[str] | None = None  # each sample's sequence or text; `data` then has no columns
    kind: str | None = None  # "sequences", "text" or "mixed", if it holds more than numbers

    @classmethod
    def oriented(
        cls,
        numbers: pd.DataFrame,
        side: tuple[str, str],
        notes: list[str],
        *,
        descriptions: list[str] | None = None,
        about_rows: pd.DataFrame | None = None,
        about_columns: pd.DataFrame | None = None,
    ) -> Self:
        """Turn `numbers`, laid out as in the file with `descriptions` per row, samples first."""
        samples_in, reason = side
        data = numbers if samples_in == "rows" else numbers.T
        about = about_rows if samples_in == "rows" else about_columns
        table = cls.checked(
            data,
            f"in {samples_in} ({reason})",
            notes,
            descriptions if samples_in == "columns" else None,
            about,
        )
        return replace(table, rows_are="samples" if samples_in == "rows" else "features")

    @classmethod
    def checked(
        cls,
        data: pd.DataFrame,
        where: str,
        notes: list[str],
        descriptions: list[str] | None = None,
        annotations: pd.DataFrame | None = None,
    ) -> Self:
        """Check the ids of `data`, whose samples are `where` in the file, and remark on them."""
        samples, features = data.index, data.columns
        if data.empty:
            raise InputError("there are no numbers under the header.")
        if (samples == "").any():
            raise InputError(
                f"sample {list(samples).index('') + 1} has no id. Samples are {where}."
            )
        if repeated := list(samples[samples.duplicated()].unique()):
            raise InputError(
                f"each sample needs an id of its own, but these repeat: {listed(repeated)}. "
                f"Samples are {where}."
            )
        names = features.tolist()
        said = [
            f"Samples are {where}: {counted(len(samples), 'sample')} "
            f"({listed(list(samples), 2)}) by {counted(len(features), 'feature')} "
            f"({listed(names, 2)}).",
            *notes,
        ]
        if repeated := [name for name in features[features.duplicated()].unique() if name]:
            said.append(f"Features that share an id were each kept: {listed(repeated)}.")
        if 0 < len(dates := list(filter(DATE.fullmatch, names))) < len(features) / 2:
            said.append(
                f"Some feature ids look like dates: {listed(dates)}. A spreadsheet may have made "
                "them from gene names such as MARCH1 or SEPT2. They were kept as they are."
            )
        if annotations is None or annotations.empty:
            return cls(data, said, descriptions)
        said.append(f"The file's own annotations were kept: {listed(list(annotations), 8)}.")
        return cls(data, said, descriptions, annotations.set_axis(samples))
