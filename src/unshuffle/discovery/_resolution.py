"""The fewest groups of a table of codes, under the user's ids."""

from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd

from unshuffle import catalog
from unshuffle._core.errors import InputError
from unshuffle._core.wording import counted


@dataclass(frozen=True, eq=False, repr=False)
class Resolution:
    """Cells are places in `symbols`, or NaN."""

    given: pd.DataFrame
    symbols: list[str]
    samples: pd.DataFrame
    consensus: pd.DataFrame
    filled: pd.DataFrame
    survey: pd.DataFrame  # by the number of mismatches; the last row is the result

    @property
    def k(self) -> int:
        return len(self.consensus)

    @property
    def lower_bound(self) -> int:
        return int(self.survey["lower_bound"].iloc[-1])

    @property
    def optimal(self) -> bool:
        return self.k == self.lower_bound

    @property
    def verdict(self) -> str:
        allowed = self.survey.index[-1]
        slack = f", if two of a group may differ in {counted(allowed, 'place')}" * int(allowed > 0)
        proof = "That is proven to be the fewest."
        if not self.optimal:
            proof = f"That may not be the fewest, but at least {self.lower_bound:,} are needed."
        doubtful = int(self.samples["ambiguous"].sum())
        doubt = f" {counted(doubtful, 'sample')} would fit another group too." * bool(doubtful)
        samples, groups = counted(len(self.samples), "sample"), counted(self.k, "group")
        return f"Found {groups} among the {samples}{slack}. {proof}{doubt}"


def resolve(
    codes: pd.DataFrame,
    symbols: list[str],
    loci: list[int],
    method: str,
    mismatches: int,
    seconds: float,
    seed: int,
    n_jobs: int,
) -> Resolution:
    """Half of the time is for the number of `mismatches` asked for, and half for all lower ones."""
    if mismatches >= codes.shape[1]:
        raise InputError(f"With {mismatches} mismatches in so few columns, all samples are alike.")
    X, rows, deadline = codes.to_numpy(), [], perf_counter() + seconds
    for allowed in range(mismatches, -1, -1):
        if allowed < mismatches and perf_counter() > deadline:
            break
        share = 1 if not mismatches else 0.5 if allowed == mismatches else 0.5 / mismatches
        model = catalog.method(method, diploid=loci, random_state=seed)
        settings = {"mismatches": allowed, "time_limit": share * seconds, "n_jobs": n_jobs}
        model.set_params(
            **{name: value for name, value in settings.items() if name in model.get_params()}
        ).fit(X)
        bound = getattr(model, "lower_bound_", 1)
        rows.append((allowed, model.n_clusters_, bound, model.n_clusters_ == bound))
        if allowed == mismatches:
            found: Any = model
    samples = pd.DataFrame(
        {
            "group": found.labels_ + 1,
            "confidence": found.confidence_,
            "ambiguous": found.ambiguous_,
            "gaps": np.isnan(X).sum(axis=1),
            "witness": np.isin(np.arange(len(X)), getattr(found, "witness_", [])),
        },
        codes.index.rename("sample"),
    )
    groups = pd.RangeIndex(1, found.n_clusters_ + 1, name="group")
    return Resolution(
        codes,
        symbols,
        samples,
        pd.DataFrame(found.consensus_, groups, codes.columns),
        pd.DataFrame(found.filled_, samples.index, codes.columns, copy=False),
        pd.DataFrame(rows[::-1], columns=["mismatches", "k", "lower_bound", "optimal"]).set_index(
            "mismatches"
        ),
    )
