"""What can be said for each group of a partition: its gap, its stability and its size of effect."""

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Floats, Ints
from unshuffle.search import thresholds
from unshuffle.search.gaps import centres_of, needed_gaps
from unshuffle.search.separation import widest_gaps
from unshuffle.search.subsets import Subset

SEPARATE = "separate"
OVERLAPPING = "overlapping"
CUT = "cut"
FAINT = "faint"


def support_table(subset: Subset, labels: Ints, stability: Floats, supported: Ints) -> pd.DataFrame:
    """By group: `support`, `stability`, the `nearest` group from 0, and the `gap` to that one.

    A group is a mere cut if it is unsteady, or if it lies within one of the `supported` groups
    together with another that it touches.
    """
    gaps = np.maximum(widest_gaps(subset.wide, labels), widest_gaps(subset.focused, labels))
    margins = gaps / needed_gaps(np.bincount(labels))
    nearest = margins.argmin(axis=1)
    groups = np.arange(len(gaps))
    homes = np.array([np.bincount(supported[labels == group]).argmax() for group in groups])
    shares_a_home = np.bincount(homes)[homes] > 1

    support = np.where(stability >= thresholds.STABLE, OVERLAPPING, CUT).astype(object)
    support[margins.min(axis=1) >= 1] = SEPARATE
    parts = subset.parts
    for part in range(parts.labels.max() + 1) if parts else ():
        inside = parts.labels == part  # type: ignore[union-attr]
        if np.array_equal(inside, labels == (group := labels[inside][0])):
            support[group] = SEPARATE
    support[shares_a_home] = CUT
    if is_faint(subset, labels):
        support[support != CUT] = FAINT
    columns = {"stability": stability, "nearest": nearest, "gap": gaps[groups, nearest].clip(0)}
    return pd.DataFrame({"support": support} | columns)


def is_faint(subset: Subset, labels: Ints) -> bool:
    """Whether under 1% of the features differ twofold between any groups, and none fourfold.

    Only values that are known to be log2 can tell.
    """
    scale = subset.space.scale
    if scale not in ("counts", "linear"):
        return False
    centres = centres_of(subset.values, labels)
    if scale == "counts":  # back from log2(1 + count); half a read steadies the rarest
        centres = np.log2(np.exp2(centres).clip(min=1) - 0.5)
    changes = np.ptp(centres, axis=0)
    return bool(np.mean(changes >= 1) < thresholds.FAINT_SHARE and changes.max() < 2)
