"""Every method by the name that users know it under."""

from difflib import get_close_matches
from importlib import import_module
from typing import Any, NamedTuple

from unshuffle._core.errors import InputError
from unshuffle._core.wording import listed


class Entry(NamedTuple):
    estimator: str  # import path, so that listing the catalog imports nothing
    title: str
    parameters: dict[str, Any] = {}  # noqa: RUF012
    factorises: bool = False  # needs non-negative input; its consensus is taken over starts


CATALOG = {
    "nmf": Entry("unshuffle.nmf.NMF", "NMF with the Kullback-Leibler divergence", factorises=True),
    "kmeans": Entry("sklearn.cluster.KMeans", "Lloyd's k-means", {"n_init": 3}),
    "ward": Entry("sklearn.cluster.AgglomerativeClustering", "Ward's linkage", {"linkage": "ward"}),
    "average-linkage": Entry(
        "sklearn.cluster.AgglomerativeClustering", "average linkage", {"linkage": "average"}
    ),
}


def lookup(name: str) -> Entry:
    if name.lower() in CATALOG:
        return CATALOG[name.lower()]
    hint = "".join(f" Did you mean '{near}'?" for near in get_close_matches(name, CATALOG, n=1))
    names = listed(list(CATALOG), most=len(CATALOG))
    raise InputError(f"Unknown method '{name}'.{hint} The methods are {names}.")


def method(name: str, **parameters: Any) -> Any:
    """Return the scikit-learn estimator of that name, with `parameters` set.

    `random_state` is accepted for every method, and ignored by those that draw nothing.
    """
    entry = lookup(name)
    module, _, class_name = entry.estimator.rpartition(".")
    estimator = getattr(import_module(module), class_name)(**entry.parameters)
    if "random_state" not in estimator.get_params():
        parameters.pop("random_state", None)
    return estimator.set_params(**parameters)


def factorises(estimator: Any) -> bool:
    """Whether `estimator` is of a class that the catalog lists as a factorisation."""
    kind = type(estimator)
    return any(
        entry.factorises and entry.estimator == f"{kind.__module__.split('._')[0]}.{kind.__name__}"
        for entry in CATALOG.values()
    )
