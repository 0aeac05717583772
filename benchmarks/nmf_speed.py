"""KL-NMF on the example, beside R's NMF, scikit-learn and the processor's limit.

Usage: python benchmarks/nmf_speed.py [r] [sklearn] [threads] [kernel]
Set NUMBA_CACHE_DIR to an empty folder to see what compilation costs.
"""

import sys
from functools import partial

import numpy as np
from scipy.special import kl_div
from sklearn.decomposition import NMF as PeerNMF
from timing import cores, r_nmf, seconds

from unshuffle._core.jit import kernel
from unshuffle._core.lanes import WIDTH, load, store
from unshuffle.datasets import load_golub
from unshuffle.nmf import NMF
from unshuffle.nmf._fused import FusedRatios, FusedRun

X = np.ascontiguousarray(load_golub()[0])
KS = range(2, 6)


def against_r():
    totals = np.zeros(2)
    for k, r_time, r_objective in r_nmf():
        model = NMF(int(k), random_state=0)
        with cores(1):
            ours = seconds(partial(model.fit, X), 7)
        totals += r_time, ours
        excess = model.objective_ / r_objective - 1
        print(f"k={k:.0f}: R {r_time:.1f} s, ours {ours * 1e3:.0f} ms, objective {excess:+.4%}")
    print(f"All: R {totals[0]:.1f} s, ours {totals[1]:.3f} s, {totals[0] / totals[1]:.0f}x")


def time_to_reach(target, make, matrix, most=2000):
    """The time of the shortest fit that reaches `target`, found by bisection; None if none does."""

    def reaches(iterations):
        model = make(max_iter=iterations)
        fitted = model.fit_transform(matrix).astype(float) @ model.components_
        return kl_div(matrix, np.maximum(fitted, 1e-12)).sum() <= target

    low, high = 0, 50
    while not reaches(high):
        low, high = high, 2 * high
        if high > most:
            return None
    while high - low > max(1, high // 30):
        middle = (low + high) // 2
        low, high = (low, middle) if reaches(middle) else (middle, high)
    return seconds(lambda: make(max_iter=high).fit(matrix), 5)


def against_scikit_learn():
    """The median of five starts that get there. scikit-learn has its faster orientation."""
    single = X.astype(np.float32)
    for margin in (5e-3, 1e-4):
        totals = np.zeros(2)
        for k in KS:
            target = NMF(k, random_state=0).fit(X).objective_ * (1 + margin)
            ours = partial(NMF, k, n_init=1, tol=0)
            peer = partial(PeerNMF, k, solver="mu", beta_loss=1, init="random", tol=0)

            def median_time(make, matrix, target=target):
                times = [
                    time_to_reach(target, partial(make, random_state=s), matrix) for s in range(5)
                ]
                return np.median([time for time in times if time] or np.inf)

            with cores(1):
                theirs = min(median_time(peer, m) for m in (single, single.T.copy()))
                pair = theirs, median_time(ours, single)
            if np.isfinite(theirs):  # a k at which scikit-learn always stalls is left out
                totals += pair
            print(f"k={k}: scikit-learn {pair[0] * 1e3:.1f} ms, ours {pair[1] * 1e3:.1f} ms")
        print(f"To within {margin:.2%} of the best objective: {totals[0] / totals[1]:.1f}x")


def threads():
    def sweep():
        for k in KS:
            NMF(k, random_state=0).fit(X)

    ratios = []
    for _ in range(21):
        with cores(1):
            one = seconds(sweep)
        with cores(2):
            ratios.append(one / seconds(sweep))
    print("Two cores over one, quartiles:", np.quantile(ratios, [0.25, 0.5, 0.75]).round(2))


@kernel
def _multiply_add(data, rounds, shape):
    value, factor = load(data, 0, shape), load(data, 0, (0,))
    for _ in range(rounds):
        value = value * factor + factor
    store(data, 0, value)


def kernel_limit():
    """An iteration takes four multiply-adds per cell and component, and two divisions per cell."""
    chains, rounds = (0,) * 12, 5_000_000
    with cores(1):
        busy = partial(_multiply_add, np.zeros((12, WIDTH), np.float32), rounds, chains)
        peak = 2 * WIDTH * len(chains) * rounds / seconds(busy, 9)
        print(f"Multiply-adds alone: {peak / 1e9:.0f} GFLOP/s")
        rng = np.random.default_rng(0)
        for matrix, k in [(X, 2), (X, 3), (X, 5), (X, 8), (rng.random((500, 5000)), 6)]:
            n, p = matrix.shape
            run = FusedRun(
                FusedRatios(matrix, matrix.mean()), (rng.random((n, k)), rng.random((k, p)))
            )
            each = seconds(partial(run.advance, np.zeros(20, np.float32)), 21) / 20
            rate = 8 * k * matrix.size / each
            print(f"{n} x {p}, k={k}: {each * 1e6:.0f} µs, {rate / peak:.0%} of that")


PARTS = {
    "r": against_r,
    "sklearn": against_scikit_learn,
    "threads": threads,
    "kernel": kernel_limit,
}

if __name__ == "__main__":
    first = [seconds(partial(NMF(k, n_init=1, max_iter=1).fit, X)) for k in KS]
    print("Compiling or loading the kernels, s per k:", np.round(first, 2))
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
