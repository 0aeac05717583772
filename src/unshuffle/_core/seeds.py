"""Random streams that do not depend on the order in which work is done."""

from numbers import Integral

import numpy as np

from unshuffle._core.errors import InputError

RandomState = int | np.random.RandomState | np.random.Generator | None


def as_seed(random_state: RandomState) -> int:
    """Return one integer that fixes all later draws and can be written down."""
    if isinstance(random_state, Integral) and int(random_state) >= 0:
        return int(random_state)
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**31 - 1))
    raise InputError(f"The seed must be a whole number from 0 up, not {random_state!r}.")


def stream(seed: int, *task: int | str) -> np.random.Generator:
    """Return the generator of one task, such as `stream(seed, "resample", k)`."""
    key = [int.from_bytes(part.encode()) if isinstance(part, str) else part for part in task]
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))
