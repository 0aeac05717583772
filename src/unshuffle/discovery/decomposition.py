"""The result of `decompose`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Ints
from unshuffle._core.errors import InputError
from unshuffle._core.matrices import as_dense
from unshuffle._core.options import option
from unshuffle._core.wording import counted, listed, p_text
from unshuffle.discovery.result import Result
from unshuffle.prediction.usages import as_shares, shared_features, weights_on
from unshuffle.preprocessing import Amounts, Unlogging, check_amounts

_MOST_NAMED = 8


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Decomposition(Result):
    """Samples as mixtures of programmes.

    Attributes
    ----------
    k : int
        The number of programmes. 0 if the data hold none.
    usage : DataFrame
        Samples × programmes. Each row has shares that sum to 1, or NaN if the sample is empty. For
        nca it has the activities of the regulators, which may be negative.
    programmes : DataFrame
        Features × programmes: what each is made of.
    scores : DataFrame
        Features × programmes: how many standard deviations a feature lies above its mean in a
        sample that uses only that programme.
    top_features : DataFrame
        For each programme, the features of the highest score.
    overview : DataFrame
        By programme: its stability, whether it is an identity or an activity, and its shares.
    dimensions, ranks : DataFrame
        The evidence for k: how well each dimension replicates, and the ranks that were tried.
    associations : DataFrame
        The test of each programme's usage against each annotation.
    samples : DataFrame
        By sample: the programme that it uses most as its group, and that share as its confidence.

    The others are those of a Result.
    """

    TABLES = (
        *("usage", "programmes", "scores", "top_features", "overview", "dimensions", "ranks"),
        *("samples", "associations", "enrichment"),
    )

    @property
    def of_regulators(self) -> bool:
        """Whether the programmes are those of a network, and the usages are signed activities."""
        return bool(self.settings.get("regulators"))

    @property
    def confounders(self) -> list[str]:
        """The technical annotations that some programme follows."""
        return list(dict.fromkeys(super().confounders))

    @property
    def verdict(self) -> str:
        if not self.k:
            return self._why_none()
        n = counted(len(self.usage.dropna()), "sample")
        if self.of_regulators:
            sentences = [f"The activities of {counted(self.k, 'regulator')} in {n}."]
            sentences += self._on_the_network()
        else:
            sentences = [f"{n} as mixtures of {counted(self.k, 'programme')}{self._kinds()}."]
        return " ".join([*sentences, *self._on_stability(), *self._cautions()])

    def _why_none(self) -> str:
        if self.settings["dimensions"] == 1:
            return "No programmes: the samples differ only in their totals and by noise."
        return (
            "No stable programmes. Some features vary together, but other halves of the samples "
            f"give other programmes. To see some anyway, give {option('k')}."
        )

    def _kinds(self) -> str:
        counts = self.overview["kind"].value_counts()
        plurals = {"identity": "identities", "activity": "activities"}
        parts = [
            f"{counts[kind]} {kind if counts[kind] == 1 else plural}"
            for kind, plural in plurals.items()
            if kind in counts
        ]
        return f": {listed(parts)}" if self.k > 1 else ""

    def _on_the_network(self) -> list[str]:
        facts = self.settings
        if "shuffled_unexplained" not in facts:
            return [f"The network leaves {facts['unexplained']:.1%} unexplained."]
        return [
            f"The network leaves {facts['unexplained']:.1%} unexplained, and shuffled ones "
            f"{facts['shuffled_unexplained']:.1%} ({p_text(facts['shuffle_p_value'])})."
        ]

    def _on_stability(self) -> list[str]:
        if "stable" not in self.overview or self.k == 1:
            return []
        unstable = self._together(self.overview.index[~self.overview["stable"]])
        return [f"Unstable: {unstable}." if unstable else "All are stable."]

    def _cautions(self) -> list[str]:
        cautions = []
        if (most := self.settings.get("dimensions") or self.k) < self.k:
            cautions.append(
                "Caution: nothing but the totals replicates, so they may all be noise."
                if most == 1
                else f"Caution: only {most} dimensions replicate, so some may be noise."
            )
        for name in self.confounders[:3]:
            tests = self.associations
            numbers = tests["programme"][tests["followed"] & (tests["annotation"] == name)]
            following = self._together(sorted(numbers))
            cautions.append(f"Caution: {name}, which is technical, goes with {following}.")
        return cautions

    def _together(self, numbers: Any) -> str:
        """Return "programmes 2 and 5", or the names of regulators."""
        if self.of_regulators or not len(numbers):
            return listed([self.names[str(number)] for number in numbers], _MOST_NAMED)
        return f"programme{'s' if len(numbers) > 1 else ''} {listed(numbers, _MOST_NAMED)}"

    def headline(self) -> dict[str, Any]:
        return {
            "confounders": self.confounders,
            "scale": self.settings.get("scale"),
            "seed": self.settings["seed"],
        }

    def predict(
        self, data: Any, *, layer: str | None = None, details: bool = False
    ) -> pd.DataFrame:
        """Return the usages of new samples, given in the same form as the first ones.

        No sample's answer depends on another's. Features are matched by id.

        Parameters
        ----------
        data : DataFrame, Series, array, sparse matrix or AnnData
        layer : str, optional
            An AnnData's layer. By default, the one that the programmes were found in.
        details : bool, default=False
            Add the column `leading`, with the programme that the sample uses most.

        Returns
        -------
        DataFrame
            Like `usage`. `attrs["notes"]` says how many features were matched.
        """
        self.checked_predictor()
        matrix = self.with_our_features(self.as_new_samples(data, layer))
        overlap = shared_features(self.centres, matrix.features)
        found = overlap.columns >= 0
        columns: Ints
        if self.settings["signed_values"]:
            values = as_dense(matrix.values[:, overlap.columns.clip(0)])
            values[:, ~found] = np.nan
            values = self.preparation.apply(values) if self.preparation else values
            values = values - self.centres["origin"].to_numpy()
            amounts = Amounts(values, "log", np.zeros(len(found)))
            columns = np.flatnonzero(found)
        else:
            check_amounts(matrix, "The programmes", may_be_missing=True)
            columns = overlap.columns[found]
            baseline = np.zeros(len(matrix.features))
            baseline[columns] = self.centres["origin"][found]
            saved = self.settings.get("unlogging")
            unlogging = Unlogging(*saved) if saved else None
            amounts = Amounts(matrix.values, self.settings["scale"], baseline, unlogging)
        weights = weights_on(amounts, columns, self.centres[found], signed=self.of_regulators)
        table = usage_table(
            weights, matrix.samples, self.usage.columns, shares=not self.of_regulators
        )
        if details:
            leading = table.dropna().abs().idxmax(axis=1)
            table.insert(table.shape[1], "leading", leading, allow_duplicates=True)
        table.attrs["notes"] = [*matrix.notes, *overlap.notes]
        return table

    def checked_predictor(self) -> Any:
        """The table `centres` is the model."""
        if not self.k:
            raise InputError("This result has no programmes, so new samples have no usages.")
        return self.centres

    def _why_no_validation(self) -> str:
        return "Programmes are no groups to validate. predict gives their usages in new samples."


def usage_table(weights: Any, samples: pd.Index, names: Any, *, shares: bool) -> pd.DataFrame:
    if shares:
        weights = np.where(weights.any(axis=1, keepdims=True), as_shares(weights), np.nan)
    return pd.DataFrame(weights, samples.rename("sample"), names, float)
