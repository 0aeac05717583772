"""What was asked of one fit."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from unshuffle import catalog
from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_K
from unshuffle._core.options import option, setting
from unshuffle._core.wording import listed


class Task(NamedTuple):
    method: str | None  # None: the one that suits the data
    k: int | None
    parameters: dict[str, Any]  # of the method, or of the kind of data
    seed: int = 0
    n_jobs: int = -1
    prepare: bool | None = None  # None: where that suits the data and the method
    biclusters: bool = False
    select: str | None = None  # "pam" or "clanc"
    classes: str | None = None  # the annotation that a supervised method is told
    kind: str | None = None  # None: as the data look

    def check(self, of_kind: Collection[str]) -> None:
        """Raise InputError for a setting that no data could make right.

        The parameters named in `of_kind` are not the method's, here and below.
        """
        if self.k is not None and not (isinstance(self.k, Integral) and 1 <= self.k <= MAX_K):
            raise InputError(f"k = {self.k} cannot be used: k is a whole number up to {MAX_K}.")
        if self.k is not None and "n_clusters" in self.parameters:
            raise InputError(f"Give either {option('k')} or {setting('n_clusters')}.")
        if self.prepare and self.kind not in (None, "table"):
            raise InputError(
                f"{option('prepare', True)} is for tables, not for {option('kind', self.kind)}."
            )
        if self.method is not None:
            self.estimator(of_kind, {})

    def estimator(self, of_kind: Collection[str], offered: dict[str, Any]) -> Any:
        """The method, with those of the `offered` settings that it has and the user left open."""
        name = str(self.method)
        entry = catalog.lookup(name)
        known = catalog.method(name).get_params()
        if self.biclusters and not (entry.factorises or entry.biclusters):
            able = [n for n, each in catalog.CATALOG.items() if each.factorises or each.biclusters]
            raise InputError(f"{name} gives no biclusters. Those that do are {listed(able, 30)}.")
        if self.classes is None and entry.needs in ("classes", "examples"):
            raise InputError(f"{name} needs {option('classes')}.")
        if self.classes is not None and entry.needs not in ("classes", "examples"):
            raise InputError(f"{name} takes no {option('classes')}.")
        if self.k is not None and entry.k_name not in known:
            raise InputError(
                f"{name} finds the number of groups itself, so leave out {option('k')}."
            )
        asked = {
            entry.k_name if each == "n_clusters" else each: value
            for each, value in self.parameters.items()
            if each not in of_kind
        }
        if unknown := sorted(set(asked) - set(known)):
            settings = listed(list(dict.fromkeys([*known, *of_kind])), 25)
            raise InputError(f"{name} has no setting '{unknown[0]}', only {settings}.")
        usual = offered | {"n_jobs": self.n_jobs, "random_state": self.seed}
        usual |= {} if self.k is None else {entry.k_name: self.k}
        settings_left_open = {each: usual[each] for each in usual if each in known}
        return catalog.method(name, **settings_left_open | asked)

    @property
    def has_k(self) -> bool:
        names = {"n_clusters", catalog.lookup(str(self.method)).k_name}
        return self.k is not None or bool(names & set(self.parameters))

    def recorded(self, model: Any, of_kind: dict[str, Any]) -> dict[str, Any]:
        plain: dict[str, Any] = {
            name: value
            for name, value in (model.get_params() | of_kind).items()
            if isinstance(value, Real | np.bool_ | str | None) and name != "n_jobs"
        }
        if shape := model.get_params().get("image_shape"):
            plain["image_shape"] = list(shape)
        asked = {
            name: getattr(self, name) for name in ("prepare", "select", "classes", "kind", "seed")
        }
        return {"method": str(self.method).lower(), "parameters": plain} | asked
