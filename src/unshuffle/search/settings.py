"""What the user asked for, checked before any work starts."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Protocol, runtime_checkable

from unshuffle import catalog
from unshuffle._core.devices import DEVICES, check_device
from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_K, MAX_RUNS
from unshuffle._core.options import command, option
from unshuffle._core.seeds import RandomState, as_seed
from unshuffle._core.wording import check_choice
from unshuffle.search.thresholds import RESAMPLED_SHARE

MIN_RUNS = 5
_USUAL_MOST_GROUPS = 10


@runtime_checkable
class _Clusterer(Protocol):
    def fit_predict(self, X: Any) -> Any: ...

    def get_params(self) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Settings:
    ks: tuple[int, ...]  # empty: as many as gain
    fixed: bool
    clusterer: Any  # None: the built-in k-means
    method: str | None
    factorises: bool
    runs: int
    seed: int
    n_jobs: int | None
    device: str = "cpu"

    @property
    def entry(self) -> catalog.Entry | None:
        return catalog.entry_of(self.clusterer)

    @property
    def spectral(self) -> bool:
        return self.entry is not None and self.entry.spectral

    def check_ks(self, n: int) -> None:
        """Raise InputError if a k is too large for `n` distinct samples."""
        most = int(RESAMPLED_SHARE * n) - 1
        if self.ks and self.ks[-1] > most:
            raise InputError(
                f"k = {self.ks[-1]} is too many groups for {n} distinct samples. Each resample "
                f"holds {most + 1} of them, so k can be at most {most}."
            )


def usual_ks(n: int) -> tuple[int, ...]:
    """Those that are always tried."""
    return tuple(range(2, min(_USUAL_MOST_GROUPS, max(n // 4, min(n // 3, 4))) + 1))


def check_settings(
    *,
    k: int | Iterable[int] | None = None,
    method: Any = None,
    runs: int | None = None,
    random_state: RandomState = 0,
    n_jobs: int | None = -1,
    device: str = "cpu",
) -> Settings:
    """Raise InputError for a setting of `discover` that no data could make right."""
    ks = _checked_ks(k)
    clusterer, factorises = _checked_method(method)
    if runs is None:
        runs = 30 if factorises else 100
    if not isinstance(runs, Integral) or not MIN_RUNS <= runs <= MAX_RUNS:
        raise InputError(
            f"{option('runs', runs)} cannot be used: stability is measured by comparing "
            f"runs, which takes from {MIN_RUNS} to {MAX_RUNS:,} of them."
        )
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(
            f"{option('n_jobs', n_jobs)} cannot be used: give a number of threads, or -1 for all."
        )
    name = method.lower() if isinstance(method, str) else None if method is None else repr(method)
    fixed = isinstance(k, Integral)
    seed = as_seed(random_state)
    check_choice("device", device, DEVICES)
    if device != "cpu":
        if not factorises or "device" not in clusterer.get_params():
            raise InputError(
                f"{name or 'The built-in k-means'} cannot run on device '{device}'. Choose the "
                "method nmf or nmf-frobenius, or leave the device out."
            )
        from sklearn.base import clone  # slow to import

        clusterer = clone(clusterer).set_params(device=device)
    if factorises:
        device = clusterer.get_params().get("device", device)
        check_device(device)
    return Settings(ks, fixed, clusterer, name, factorises, int(runs), seed, n_jobs, device)


def _checked_ks(k: int | Iterable[int] | None) -> tuple[int, ...]:
    if k is None:
        return ()
    ks: set[int] = set()
    for value in k if isinstance(k, Iterable) and not isinstance(k, str) else [k]:
        if not isinstance(value, Integral) or not 1 <= value <= MAX_K:
            raise InputError(
                f"k = {value!r} cannot be used: k is a whole number up to {MAX_K}, or a range."
            )
        ks.add(int(value))
    if not ks - {1}:
        raise InputError("k must include 2 or more. One group, that is none, is always considered.")
    return tuple(sorted(ks - {1}))


def _checked_method(method: Any) -> tuple[Any, bool]:
    if method is None:
        return None, False
    name = method
    method = catalog.method(name) if isinstance(name, str) else name
    if not isinstance(method, _Clusterer) or catalog.k_name_of(method) not in method.get_params():
        raise InputError(f"{method!r} is no catalog name and no clusterer with `n_clusters`.")
    entry = catalog.entry_of(method)
    if entry and not entry.discovers:
        raise InputError(f"discover cannot take a consensus over {name}. Use {command('cluster')}.")
    return method, entry is not None and entry.factorises
