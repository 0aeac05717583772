"""The test for groups on its own, for methods that must know when to stop splitting."""

import numpy as np

from unshuffle._core.arrays import Floats
from unshuffle._core.errors import InputError
from unshuffle.discovery._intake import take_values
from unshuffle.discovery._settings import check_settings


def has_groups(X: Floats, random_state: int = 0, n_jobs: int | None = -1) -> bool:
    """Whether `discover` would report groups. False for too few samples to tell."""
    settings = check_settings(random_state=random_state, n_jobs=n_jobs)
    try:
        cohort = take_values(X, None, settings).cohort
    except InputError:
        return False
    examination = cohort.examine(np.arange(len(cohort.values)), cohort.default_ks())
    return cohort.judged(examination.evidence)[0] == "groups"
