"""What a reader returns."""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.wording import counted, listed


@dataclass(frozen=True)
class Table:
    data: pd.DataFrame  # samples × features
    notes: list[str]  # how the file was understood, in sentences; first, what the samples are
    descriptions: list[str] | None = None  # one per feature
    name: str = ""
    sha256: str = ""

    @classmethod
    def oriented(
        cls,
        numbers: pd.DataFrame,
        samples_in: str,
        reason: str,
        notes: list[str],
        descriptions: list[str] | None = None,
    ) -> Self:
        """Turn `numbers`, laid out as in the file with `descriptions` per row, samples first."""
        data = numbers if samples_in == "rows" else numbers.T
        samples, features = data.index, data.columns
        if data.empty:
            raise InputError("there are no numbers under the header.")
        if (samples == "").any():
            raise InputError(
                f"sample {list(samples).index('') + 1} has no id (samples are in {samples_in})."
            )
        if repeated := list(samples[samples.duplicated()].unique()):
            raise InputError(
                f"each sample needs an id of its own, but these repeat: {listed(repeated)} "
                f"(samples are in {samples_in}: {reason})."
            )
        said = [
            f"Samples are in {samples_in} ({reason}): {counted(len(samples), 'sample')} "
            f"({listed(list(samples), 2)}) by {counted(len(features), 'feature')} "
            f"({listed(list(features), 2)}).",
            *notes,
        ]
        if repeated := list(features[features.duplicated()].unique()):
            said.append(f"Features that share an id were each kept: {listed(repeated)}.")
        return cls(data, said, descriptions if samples_in == "columns" else None)
