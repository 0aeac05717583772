"""Minimum set cover: the linear relaxation and its rounding, a local search, and HiGHS."""

from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import LinearConstraint, linprog, milp

from unshuffle._core.arrays import Floats, Ints, Mask, Sparse
from unshuffle._core.jit import kernel


class Relaxed(NamedTuple):
    amounts: Floats  # of each set
    weights: Floats  # of each row; no set holds more than 1, so their sum is a lower bound

    @property
    def bound(self) -> int:
        return int(np.ceil(self.weights.sum() - 1e-6))


class SearchState(NamedTuple):
    scores: Ints  # by set: the weight of the rows that adding or removing it would change
    stamps: Ints  # by set: the step at which it last moved
    weights: Ints  # by row: it grows while the row is uncovered
    covers: Ints  # by row: the number of chosen sets that hold it
    sums: Ints  # by row: the sum of their numbers, which names the set if there is only one


def as_sets(starts: Ints, members: Ints, n: int) -> Sparse:
    """Sets × rows."""
    return sparse.csr_array(
        (np.ones(starts[-1]), members[: starts[-1]], starts), (len(starts) - 1, n)
    )


def relax(sets: Sparse, seconds: float = np.inf) -> Relaxed | None:
    options = {"time_limit": seconds}
    found = linprog(
        -np.ones(sets.shape[1]), sets, np.ones(sets.shape[0]), method="highs-ipm", options=options
    )
    if found.status:
        return None
    weights = np.maximum(found.x, 0)
    return Relaxed(-found.ineqlin.marginals, weights / max((sets @ weights).max(), 1))


def exact_cover(sets: Sparse, seconds: float) -> tuple[Mask | None, float]:
    """The best cover found, and a bound on all others."""
    ones = np.ones(sets.shape[0])
    options = {"time_limit": seconds, "mip_rel_gap": 0}
    found = milp(
        ones,
        integrality=ones,
        bounds=(0, 1),
        constraints=LinearConstraint(sets.T, lb=1),
        options=options,
    )
    is_infeasible = found.status == 2
    bound = np.inf if is_infeasible else (found.get("mip_dual_bound") or 0)
    chosen = None if found.x is None else found.x > 0.5
    return chosen, float(np.ceil(np.fmax(bound, 0) - 1e-6))


def rounded_cover(sets: Sparse, amounts: Floats, rng: np.random.Generator) -> Mask:
    """Draw each set with its amount as the chance, in log(4n) rounds, until a draw is good."""
    rounds = int(np.ceil(np.log(4 * sets.shape[1])))
    while True:
        chosen = rng.random(len(amounts)) >= (1 - amounts) ** rounds
        if (chosen @ sets).all() and chosen.sum() <= 4 * rounds * amounts.sum():
            return chosen


def pruned_cover(sets: Sparse, chosen: Mask, amounts: Floats) -> Mask:
    """Drop the sets that others make redundant, those with the least amount first."""
    kept = chosen.copy()
    covers = chosen @ sets
    for each in np.flatnonzero(chosen)[amounts[chosen].argsort()]:
        rows = sets.indices[sets.indptr[each] : sets.indptr[each + 1]]
        if covers[rows].min() > 1:
            kept[each] = False
            covers[rows] -= 1
    return kept


def labels_of(sets: Sparse, chosen: Any) -> Ints:
    """Each row joins the first chosen set that holds it."""
    return np.unique(sets[chosen].argmax(axis=0), return_inverse=True)[1]


def search_cover(
    sets: Sparse, target: int, rounds: int, deadline: float, rng: np.random.Generator
) -> Mask:
    """Row-weighting local search (Gao et al. 2015), until the cover has `target` sets."""
    by_row = sets.T.tocsr()
    m, n = sets.shape
    starts = sets.indptr.astype(np.int32)
    members = sets.indices.astype(np.int32)
    row_starts = by_row.indptr.astype(np.int32)
    holders = by_row.indices.astype(np.int32)
    best = np.ones(m, bool)
    chosen = np.zeros(m, bool)
    state = SearchState(
        scores=np.diff(sets.indptr).astype(np.int64),
        stamps=np.zeros(m, np.int64),
        weights=np.ones(n, np.int64),
        covers=np.zeros(n, np.int64),
        sums=np.zeros(n, np.int64),
    )
    for _ in range(rounds):
        draws = rng.integers(2**31, size=2000)
        _search(starts, members, row_starts, holders, draws, target, chosen, best, *state)
        if best.sum() <= target or (perf_counter() > deadline and best.sum() <= n):
            break
    return best


@kernel
def _search(
    starts: Ints,
    members: Ints,
    row_starts: Ints,
    holders: Ints,
    draws: Ints,
    target: int,
    chosen: Mask,
    best: Mask,
    scores: Ints,
    stamps: Ints,
    weights: Ints,
    covers: Ints,
    sums: Ints,
) -> None:
    """Add or remove one set for each of the `draws`, and keep the smallest cover in `best`."""
    inside = np.empty(len(chosen), np.int64)
    uncovered = np.empty(len(weights), np.int64)
    size = 0
    least = best.sum()
    clock = stamps.max()
    last = -1
    for each in range(len(chosen)):
        inside[size] = each
        size += chosen[each]
    for draw in draws:
        n_uncovered = 0
        for row in range(len(weights)):
            uncovered[n_uncovered] = row
            n_uncovered += covers[row] == 0
        if n_uncovered == 0 and size < least:
            best[:] = chosen
            least = size
            if least <= target:
                return
        if size and (n_uncovered == 0 or size + 1 >= least):
            place = -1
            for other in range(size):
                each = inside[other]
                if (each != last or size == 1) and (
                    place < 0
                    or (scores[each], stamps[each]) < (scores[inside[place]], stamps[inside[place]])
                ):
                    place = other
            moved = inside[place]
            size -= 1
            inside[place] = inside[size]
            sign = -1
        else:
            row = uncovered[draw % n_uncovered]
            moved = -1
            most = -1
            for each in holders[row_starts[row] : row_starts[row + 1]]:
                is_allowed = stamps[each] + 3 < clock or stamps[each] == 0  # not tabu
                worth = scores[each] if is_allowed else 0
                if (worth, -stamps[each]) > (most, -stamps[moved]):
                    moved = np.int64(each)
                    most = worth
            inside[size] = moved
            size += 1
            sign = 1
            last = moved
        clock += 1
        chosen[moved] = sign > 0
        stamps[moved] = clock
        for row in members[starts[moved] : starts[moved + 1]]:
            others = covers[row] - (sign < 0)
            other = sums[row] - moved * (sign < 0)
            covers[row] += sign
            sums[row] += sign * moved
            if others == 0:
                for each in holders[row_starts[row] : row_starts[row + 1]]:
                    scores[each] -= sign * weights[row] * (each != moved)
            elif others == 1:
                scores[other] -= sign * weights[row]
        if sign < 0 or least >= len(chosen):
            continue
        for row in uncovered[:n_uncovered]:
            if covers[row] == 0:
                weights[row] += 1
                for each in holders[row_starts[row] : row_starts[row + 1]]:
                    scores[each] += 1
