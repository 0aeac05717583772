"""How many programmes a matrix holds: no more than replicate, and no more than are stable."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from unshuffle._core.arrays import Floats
from unshuffle._core.centring import leading_svd
from unshuffle._core.seeds import stream
from unshuffle._runtime.context import current_context
from unshuffle._runtime.parallel import parallel_map, resumable_map
from unshuffle.nmf._agreement import STABLE, consensus, judged_rows, stability_of
from unshuffle.nmf._loop import Stopping, descend
from unshuffle.nmf._low_rank import MOST_MOMENTUM, LowRank, LowRankSquares, low_rank
from unshuffle.nmf._solvers import starter_on, unit_of
from unshuffle.nmf._squares import Squares, narrowed
from unshuffle.nmf._starts import half_normal_start

MOST_CHOSEN = 30
FEWEST_SAMPLES = 10  # for a test of replication
FEWEST_FEATURES = 4
TRIALS = 20  # fits at each rank
LEAST_CORRELATION = 0.3
STABLE_SHARE = 0.75  # of the programmes at a rank
_LEAST_Z = 3.0
_SPLITS = 4
_MOST_SAMPLES = 10_000  # in a half
_STOPPING = Stopping(max_iter=300, tol=1e-3, momentum=True, most_momentum=MOST_MOMENTUM)


class Trial(NamedTuple):
    k: int
    stable: int  # programmes
    least_stability: float
    mean_stability: float
    fits: Floats  # the components of each

    @property
    def passes(self) -> bool:
        return self.stable >= STABLE_SHARE * self.k


class Rank(NamedTuple):
    k: int  # 0 if no dimension replicates, or no rank has half of its programmes stable
    correlations: Floats  # by dimension, between two halves of the features
    needed: Floats  # the correlation from which each counts
    trials: list[Trial]

    @property
    def dimensions(self) -> int:
        """Those that replicate. The first, the mean sample, always counts."""
        return 1 + int(np.sum(self.correlations[1:] >= self.needed[1:]))

    @property
    def step(self) -> str:
        """How k was chosen, for the user."""
        stable = next(trial.stable for trial in self.trials if trial.k == self.k)
        return (
            f"No k was given, so {self.k} was used: {self.dimensions} dimensions replicate between "
            f"halves of the features, and {stable} of the {self.k} programmes come back in random "
            "halves of the samples."
        )


def can_choose(shape: tuple[int, ...]) -> bool:
    return shape[0] >= FEWEST_SAMPLES and shape[1] >= FEWEST_FEATURES


def choose_rank(
    X: Any,
    seed: int,
    n_jobs: int | None,
    candidates: Sequence[int] = (),
    n_fits: int = TRIALS,
) -> Rank:
    """The largest rank, up to the dimensions that replicate, at which most programmes are stable.

    X is non-negative and may be sparse. All `candidates` are tried. Without any, the search goes
    down from the number of dimensions, the faster the more programmes are unstable.
    """
    rank = dimensions_of(X, max(candidates, default=0), seed, n_jobs)
    most = rank.dimensions
    if most == 1:
        return rank
    matrix = low_rank(X, unit_of(X), max(candidates, default=most))
    if candidates:
        trials = [_trial(matrix, k, n_fits, seed, n_jobs) for k in candidates]
    else:
        trials = [_trial(matrix, most, n_fits, seed, n_jobs)]
        while not (lowest := trials[0]).passes and lowest.k > 2:
            k = max(2, lowest.k - max(1, (lowest.k - lowest.stable) // 3))
            trials.insert(0, _trial(matrix, k, n_fits, seed, n_jobs))
    allowed = [trial for trial in trials if trial.k <= most] or trials[:1]
    if passing := [trial.k for trial in allowed if trial.passes]:
        return rank._replace(k=max(passing), trials=trials)
    best = max(allowed, key=lambda trial: (trial.stable / trial.k, trial.mean_stability))
    is_half_stable = best.stable >= max(2, best.k / 2)
    return rank._replace(k=best.k if is_half_stable else 0, trials=trials)


def stability_in_halves(
    X: Any, components: Floats, rank: Rank, seed: int, n_jobs: int | None
) -> Floats:
    """For each component, the share of random halves of the samples in which it comes back."""
    k = len(components)
    unit = unit_of(X)
    trial = next((trial for trial in rank.trials if trial.k == k), None)
    trial = trial or _trial(low_rank(X, unit, k), k, TRIALS, seed, n_jobs)
    return stability_of(
        trial.fits, components, Squares(X[judged_rows(X.shape[0])], unit, np.float32)
    )


def most_tested(shape: tuple[int, ...]) -> int:
    """The dimensions that so many samples and features can show."""
    return min(shape[0] // 4 + 1, shape[1] // 2)


def dimensions_of(X: Any, k: int, seed: int, n_jobs: int | None) -> Rank:
    """Test the leading dimensions, at least k if the size allows. No rank is chosen yet.

    The axes come from one half of the samples, and the other half is scored on them twice, by
    each half of the features. Noise is independent between features, whatever its distribution
    and size, so only shared variation makes the two scores agree.
    """
    n, p = X.shape
    half = min(n // 2, _MOST_SAMPLES)
    count = min(max(k, MOST_CHOSEN), most_tested(X.shape))

    def split(number: int) -> Floats:
        rows = stream(seed, "rank", "samples", number // 2).permutation(n)[: 2 * half]
        taught, tested = np.roll(np.sort(rows.reshape(2, half)), number, axis=0)
        axes = leading_svd(_evened(X[taught]), count)[2].T
        first = stream(seed, "rank", "features", number).permutation(p) % 2 == 0
        samples = _evened(X[tested])
        # Each score is freed of the earlier ones, which leak into it through half of an axis.
        one, other = (_successive(samples @ (axes * side[:, None])) for side in (first, ~first))
        return np.sum(one * other, axis=0)

    with current_context().step("Counting the dimensions that replicate"):
        correlations = np.mean(list(parallel_map(split, range(_SPLITS), n_jobs)), axis=0)
    freedom = np.maximum(half - np.arange(count) - 2, 1)
    needed = np.maximum(np.tanh(_LEAST_Z / np.sqrt(freedom)), LEAST_CORRELATION)
    return Rank(0, correlations, needed, [])


def _evened(X: Any) -> Any:
    """With rows of unit length. That changes no rank, and lets no sample outweigh the others."""
    lengths = np.sqrt((X * X).sum(axis=1))
    factors = 1 / np.where(lengths > 0, lengths, 1)
    evened = sparse.diags_array(factors) @ X if sparse.issparse(X) else X * factors[:, None]
    return evened.astype(np.float32)


def _successive(scores: Floats) -> Floats:
    """What each column adds to those before it, at unit length; 0 where that is only rounding."""
    directions, triangle = np.linalg.qr(scores.astype(float))
    added = np.diag(triangle)
    return directions * np.sign(added) * (np.abs(added) > 1e-4 * np.abs(added).max())


def _trial(whole: LowRank, k: int, n_fits: int, seed: int, n_jobs: int | None) -> Trial:
    """Each fit has its own half of the samples, so a programme of one or two is not stable."""
    matrix = whole.for_rank(k)
    n, p = matrix.scores.shape[1], matrix.axes.shape[1]
    half = min(max(n // 2, k), _MOST_SAMPLES)

    def solve(number: int) -> tuple[Floats]:
        rng = stream(seed, "rank", k, number)
        start_at = starter_on(LowRankSquares(matrix.of_samples(rng.permutation(n)[:half])))
        fit = narrowed(descend(start_at(half_normal_start((half, p), k, rng)), _STOPPING))
        return (fit.components.astype(np.float32),)

    with current_context().step(f"Trying {k} programmes"):
        found = np.array([fit for (fit,) in resumable_map(solve, range(n_fits), n_jobs)])
    stability = consensus(found, LowRankSquares(matrix.of_samples(judged_rows(n)))).stability
    stable = int(np.sum(stability >= STABLE))
    return Trial(k, stable, float(stability.min()), float(stability.mean()), found)
