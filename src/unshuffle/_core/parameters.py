"""Checks of settings that are counts or other numbers."""

from math import inf
from numbers import Integral, Real
from typing import Any

from scipy import sparse

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_CELLS
from unshuffle._core.wording import counted


def check_count(name: str, value: Any, low: int = 1, most: float = inf) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or not low <= int(value) <= most:
        raise InputError(f"{name} must be a whole number {_span(low, most)}, not {value!r}.")
    return int(value)


def check_number(name: str, value: Any, low: float = 0, most: float = inf) -> float:
    if not isinstance(value, Real) or not low <= float(value) <= most:
        raise InputError(f"{name} must be a number {_span(low, most)}, not {value!r}.")
    return float(value)


def _span(low: float, most: float) -> str:
    return f"from {low:,} to {most:,.0f}" if most < inf else f"from {low:,} up"


def check_above(name: str, value: Any, low: float, most: float = inf) -> float:
    if not isinstance(value, Real) or not low < float(value) <= most or value == inf:
        bound = f" and at most {most:g}" if most < inf else ""
        raise InputError(f"{name} must be a number above {low:g}{bound}, not {value!r}.")
    return float(value)


def check_n_clusters(n_clusters: Any, n: int) -> int:
    k = check_count("n_clusters", n_clusters)
    if k > n:
        raise InputError(f"n_clusters={k} is more than n_samples={n}. Ask for fewer clusters.")
    return k


def check_cells(k: int, length: int) -> None:
    if k * length > MAX_CELLS:
        raise InputError(
            f"{k:,} clusters need a table of {k * length:,} numbers, and the limit is "
            f"{MAX_CELLS:,}. Ask for fewer clusters."
        )


def check_distinct_rows(n_clusters: Any, X: Any) -> int:
    """Return `n_clusters` if X, dense or canonical CSR, has as many different rows."""
    k = check_n_clusters(n_clusters, X.shape[0])
    seen = set()
    for i in range(X.shape[0]):
        if sparse.issparse(X):
            cells = slice(X.indptr[i], X.indptr[i + 1])
            seen.add(hash(X.indices[cells].tobytes() + X.data[cells].tobytes()))
        else:
            seen.add(hash((X[i] + 0.0).tobytes()))  # adding turns -0.0 into 0.0
        if len(seen) == k:
            return k
    raise too_few_distinct(k, len(seen))


def too_few_distinct(k: int, distinct: int) -> InputError:
    return InputError(
        f"n_clusters={k} is more than the {counted(distinct, 'distinct row')}. "
        "Ask for fewer clusters."
    )
