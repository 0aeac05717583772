"""How far the methods of a comparison agree."""

import numpy as np
from matplotlib.figure import Figure

from unshuffle.discovery import Comparison
from unshuffle.report._style import INK, WIDTH


def agreement(found: Comparison) -> Figure:
    values = found.agreement.to_numpy()
    names = list(found.agreement.index)
    height = 1.0 + min(0.3 * len(names), 4.5)
    figure = Figure(figsize=(WIDTH, height))
    axes = figure.add_axes((0.2, 0.95 / height, min(0.07 * len(names), 0.75), 1 - 1 / height))
    axes.imshow(values, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for (row, column), value in np.ndenumerate(values if len(names) <= 16 else values[:0]):
        ink = "white" if value > 0.6 else INK
        axes.text(column, row, f"{max(value, 0):.2f}", ha="center", va="center", c=ink, size=7)
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(names)), names)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure
