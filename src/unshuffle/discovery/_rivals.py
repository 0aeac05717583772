"""Which nulls a data set has to beat."""

from collections.abc import Callable
from functools import partial

import numpy as np

from unshuffle._core.arrays import Floats
from unshuffle.discovery import _nulls
from unshuffle.discovery._views import Views

TESTED_COMPONENTS = 10
_MOST_SOURCES = 4

Draw = Callable[[int, np.random.Generator], Floats]


def rivals(views: Views) -> dict[str, dict[str, Draw]]:
    """The nulls of each statistic by name, the cloud first."""
    focused, wide = views.focused[:, :TESTED_COMPONENTS], views.wide[:, :TESTED_COMPONENTS]
    separation, gap = _always(focused), _always(wide)
    signal = _components_above_noise(views)
    if signal >= 2 and views.many_features:
        sources = min(signal + 1, _MOST_SOURCES)
        separation["blend"] = partial(_nulls.draw_blend, focused.shape, sources)

    if signal >= 1 and wide.shape[1] >= 2:
        # A winding curve can be threaded through any cloud. So it keeps out of most components
        # that hold only noise, and it is a fair rival only if it accounts for the data, leaving
        # no more than features without any correlation show.
        degree = 9 if views.many_features else 3
        curve = _nulls.winding_curve(wide, _nulls.Bends(degree, signal + 2))
        if curve.largest_residual <= views.noise[0]:
            gap["winding curve"] = partial(_nulls.draw_curve, curve, len(wide))
            if signal >= 2:  # separation feels even the faintest bends, so it meets them all
                curve = _nulls.winding_curve(focused, _nulls.Bends(degree, TESTED_COMPONENTS))
                separation["winding curve"] = partial(_nulls.draw_curve, curve, len(focused))
    return {"separation": separation, "gap": gap}


def _always(scores: Floats) -> dict[str, Draw]:
    return {
        "cloud": partial(_nulls.draw_cloud, scores.shape),
        "gentle curve": partial(_nulls.draw_curve, _nulls.gentle_curve(scores), len(scores)),
    }


def _components_above_noise(views: Views) -> int:
    squares = np.sum(views.wide**2, axis=0)
    if not views.many_features:
        return len(squares)
    # Shuffling turns signal into noise, so its spectrum is scaled to meet the data's at the end.
    last = min(len(squares), len(views.noise)) - 1
    return int(np.sum(squares > views.noise[0] * squares[last] / views.noise[last] * (1 + 1e-9)))
