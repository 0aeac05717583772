"""Simulated rows of 0, 1 and missing values, whose groups are known."""

import numpy as np

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.errors import InputError
from unshuffle._core.seeds import RandomState, as_seed, stream


def make_fingerprints(
    n_samples: int,
    n_clones: int,
    length: int,
    gaps: int,
    *,
    step: int | None = None,
    errors: float = 0.0,
    random_state: RandomState = 0,
) -> tuple[Floats, Ints]:
    """Copies of distinct 0/1 clones, each with `gaps` NaN; and each copy's clone.

    The clones are uniform, or each is an earlier one with `step` bits flipped. `errors` is the
    share of bits that are flipped in the copies. The fewest groups may be under `n_clones`.
    """
    keeps_parity = step is not None and step % 2 == 0
    possible = 2 ** (length - 1) if keeps_parity else 2**length
    if not (
        1 <= n_clones <= min(n_samples, possible)
        and 0 <= gaps <= length
        and 0 < (step or 1) < max(length, 2)
    ):
        raise InputError("There cannot be that many clones, gaps or flipped bits.")
    rng = stream(as_seed(random_state), "fingerprints")
    clones: list[Ints] = []
    seen: set[bytes] = set()
    while len(clones) < n_clones:
        if step and clones:
            clone = clones[rng.integers(len(clones))] ^ (rng.permutation(length) < step)
        else:
            clone = rng.integers(2, size=length, dtype=np.int8)
        if clone.tobytes() not in seen:
            seen.add(clone.tobytes())
            clones.append(clone)
    y = rng.permutation(
        np.append(np.arange(n_clones), rng.integers(n_clones, size=n_samples - n_clones))
    )
    X = np.array(clones, np.float32)[y]
    pattern = np.arange(length) < gaps
    for block in np.array_split(X, 1 + n_samples // 50_000):
        if errors:
            block[:] = block != (rng.random(block.shape) < errors)
        block[rng.permuted(np.broadcast_to(pattern, block.shape), axis=1)] = np.nan
    return X, y
