"""The fewest groups of a table of codes with gaps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from unshuffle import binary, catalog
from unshuffle._core.arrays import Floats
from unshuffle._core.errors import InputError
from unshuffle._core.options import option
from unshuffle._core.wording import counted, listed
from unshuffle._runtime.context import Context, Labels
from unshuffle.data.codes import coded
from unshuffle.data.dataset import Dataset
from unshuffle.data.loci import declared_loci
from unshuffle.data.matrix import as_matrix
from unshuffle.discovery.result import Result, record
from unshuffle.preprocessing import as_allele_counts

_LIMITS = {"mismatches": 100, "time_limit": 10_000_000}
_DRAWN_ROWS = 400
_DRAWN_PER_GROUP = 25
_DRAWN_COLUMNS = 300


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Resolution(Result):
    """The fewest individuals that explain the genotypes. The attributes of a Result are here too.

    Attributes
    ----------
    samples : DataFrame
        By sample: group, confidence, whether it is `ambiguous` or a `witness`, and its `gaps`.
    consensus, filled : DataFrame
        Each group's codes, and the samples with their gaps read from those.
    survey : DataFrame
        By the number of mismatches: k, its lower bound, and whether it is optimal.
    """

    TABLES = ("samples", "survey", "consensus", "filled", "associations")
    INNER_TABLES = ("shown",)

    @property
    def symbols(self) -> list[str]:
        return list(self.consensus.dtypes.iloc[0].categories)

    @property
    def lower_bound(self) -> int:
        return int(self.survey["lower_bound"].iloc[-1])

    @property
    def optimal(self) -> bool:
        return self.k == self.lower_bound

    @property
    def verdict(self) -> str:
        allowed = self.survey.index[-1]
        slack = f", if two of a group may differ in {counted(allowed, 'place')}" if allowed else ""
        proof = "That is proven to be the fewest."
        if not self.optimal:
            proof = f"That may not be the fewest, but at least {self.lower_bound:,} are needed."
        doubtful = int(self.samples["ambiguous"].sum())
        doubt = f" {counted(doubtful, 'sample')} would fit another group too." if doubtful else ""
        samples = counted(len(self.samples), "sample")
        groups = counted(self.k, "group")
        return f"Found {groups} among the {samples}{slack}. {proof}{doubt}"

    def _why_no_predictor(self) -> str:
        return "This result is from resolve, and holds no model for new samples."

    def headline(self) -> dict[str, Any]:
        return {"lower_bound": self.lower_bound, "optimal": self.optimal}


class Resolving(NamedTuple):
    """The options of `resolve`, under the names that its result records."""

    method: str
    mismatches: int
    time_limit: float
    missing: Sequence[str]
    alleles: bool
    diploid: bool
    thresholds: str | None
    positive: Sequence[str]
    negative: Sequence[str]
    seed: int

    @property
    def of_intensities(self) -> bool:
        return bool(self.thresholds or self.positive)

    def check(self) -> None:
        if not catalog.lookup(self.method).resolves:
            names = [name for name, entry in catalog.CATALOG.items() if entry.resolves]
            raise InputError(
                f"{self.method} does not resolve gaps. Those that do are {listed(names)}."
            )
        for name, most in _LIMITS.items():
            value = getattr(self, name)
            if not (isinstance(value, Real) and 0 <= float(value) <= most):
                raise InputError(
                    f"{option(name, value)} cannot be used: give a number from 0 to {most:,}."
                )
        if self.mismatches and self.method != "resolve":
            raise InputError("Only the method resolve allows mismatches.")
        if bool(self.positive) != bool(self.negative) or (self.positive and self.thresholds):
            raise InputError(
                f"Give either {option('thresholds')}, or both {option('positive')} and "
                f"{option('negative')}."
            )


def run_resolve(dataset: Dataset, asked: Resolving, n_jobs: int, context: Context) -> Resolution:
    if 0 in dataset.values.shape:
        raise InputError("The table is empty.")
    loci: list[int] = []
    if asked.of_intensities:
        dataset = _called(as_matrix(dataset), asked)
        symbols = ["0", "1"]
    else:
        if _is_polyploid(dataset):
            dataset = replace(as_allele_counts(dataset), loci=None)
        dataset, symbols, loci = coded(
            dataset, asked.missing, alleles=asked.alleles, diploid=asked.diploid
        )
    context.notes(dataset.notes)
    context.progress("Resolving")
    X = np.asarray(dataset.values)
    model, survey = _survey(X, loci, asked, n_jobs)
    witnesses = model.witness_ if isinstance(model, binary.Resolve) else np.empty(0, int)
    columns = {
        "group": model.labels_ + 1,
        "confidence": model.confidence_,
        "ambiguous": model.ambiguous_,
        "gaps": np.isnan(X).sum(axis=1),
        "witness": np.isin(np.arange(len(X)), witnesses),
    }
    samples = pd.DataFrame(columns, dataset.samples.rename("sample"))
    context.emit(Labels(samples))

    order = samples.reset_index().sort_values(["group", "ambiguous", "gaps"], kind="stable")
    drawn = order.groupby("group").head(_DRAWN_PER_GROUP).index[:_DRAWN_ROWS]
    groups = pd.RangeIndex(1, model.n_clusters_ + 1, name="group")
    tables = {
        "samples": samples,
        "survey": survey,
        "consensus": _spelt(model.consensus_, symbols, groups, dataset.features),
        "filled": _spelt(model.filled_, symbols, samples.index, dataset.features),
        "shown": pd.DataFrame(X[drawn], samples.index[drawn], dataset.features).iloc[
            :, :_DRAWN_COLUMNS
        ],
    }
    return Resolution(k=model.n_clusters_, tables=tables, **record(dataset, [], asked._asdict()))


def _is_polyploid(dataset: Dataset) -> bool:
    """Only two columns can be compared as one locus. More are compared by the alleles in them."""
    loci = declared_loci(list(map(str, dataset.features)))
    return dataset.codes is None and any(len(columns) > 2 for columns in loci.values())


def _survey(X: Floats, loci: list[int], asked: Resolving, n_jobs: int) -> tuple[Any, pd.DataFrame]:
    """The fit with the mismatches asked for gets half of the time; lower numbers share the rest."""
    if asked.mismatches >= X.shape[1]:
        raise InputError(
            f"With {asked.mismatches} mismatches in so few columns, all samples are alike."
        )
    deadline = perf_counter() + asked.time_limit

    def fitted(mismatches: int, share: float) -> Any:
        model = catalog.method(asked.method, diploid=loci, random_state=asked.seed)
        offered = {
            "mismatches": mismatches,
            "time_limit": share * asked.time_limit,
            "n_jobs": n_jobs,
        }
        return model.set_params(
            **{n: v for n, v in offered.items() if n in model.get_params()}
        ).fit(X)

    def row(model: Any) -> tuple[int, int, bool]:
        bound = model.lower_bound_ if catalog.lookup(asked.method).proves else 1
        return model.n_clusters_, bound, model.n_clusters_ == bound

    chosen = fitted(asked.mismatches, 0.5 if asked.mismatches else 1)
    rows = {asked.mismatches: row(chosen)}
    for fewer in reversed(range(asked.mismatches)):
        if perf_counter() <= deadline:
            rows[fewer] = row(fitted(fewer, 0.5 / asked.mismatches))
    survey = pd.DataFrame.from_dict(rows, "index", columns=["k", "lower_bound", "optimal"])
    return chosen, survey.sort_index().rename_axis("mismatches")


def _spelt(places: Floats, symbols: list[str], rows: pd.Index, columns: pd.Index) -> pd.DataFrame:
    codes = (np.nan_to_num(column, nan=-1).astype(np.int32) for column in places.T)
    cells = [pd.Categorical.from_codes(column, symbols) for column in codes]
    return pd.DataFrame(dict(enumerate(cells)), rows).set_axis(columns, axis=1)


def _called(matrix: Dataset, asked: Resolving) -> Dataset:
    """Intensities as 0, 1 or a gap."""
    data = pd.DataFrame(matrix.values, matrix.samples, matrix.features)
    data = data.mask(data.isin(pd.to_numeric([*asked.missing, "-99", "-999"], errors="coerce")))
    controls = [*asked.positive, *asked.negative]
    if asked.thresholds:
        limits = pd.to_numeric(asked.thresholds.split(","), errors="coerce")
        if len(limits) > 2 or pd.isna(limits).any():
            raise InputError(
                f"{option('thresholds', asked.thresholds)} cannot be used: give LOW,HIGH or one "
                "number."
            )
        calls = binary.call_by_thresholds(data, *limits)
        note = f"The values were called at {asked.thresholds}."
    elif unknown := [name for name in controls if name not in data.index]:
        raise InputError(f"The control '{unknown[0]}' is no sample of the file.")
    else:
        positive = data.loc[list(asked.positive)]
        negative = data.loc[list(asked.negative)]
        data = data.drop(controls)
        calls = binary.call_by_controls(data, positive, negative)
        note = "The values were called by the controls, which were then left out."
    return replace(matrix, values=calls, samples=data.index, notes=(*matrix.notes, note))
