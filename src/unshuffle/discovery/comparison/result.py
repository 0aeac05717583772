"""The result of a comparison of methods."""

from dataclasses import dataclass
from typing import Any

from unshuffle.discovery.clustering import Clustering


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparison(Clustering):
    """The fit of the recommended method, and how all the methods fared.

    Attributes
    ----------
    methods : DataFrame
        By method, the recommended one first: its measures, its time and, if it gave no groups, why.
    agreement : DataFrame
        The adjusted Rand index between the groups of each two methods.
    samples : DataFrame
        As in `Clustering`, then the group by each method.
    """

    TABLES = (*Clustering.TABLES, "methods", "agreement")

    @property
    def recommended(self) -> str:
        return self.settings["method"]

    @property
    def reason(self) -> str:
        return self.settings["reason"]

    def headline(self) -> dict[str, Any]:
        return {"recommended": self.recommended} | super().headline()

    def __repr__(self) -> str:
        return f"<Comparison: {self.reason}>"
