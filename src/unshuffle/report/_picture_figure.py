"""The images of each group, a row each."""

import numpy as np
from matplotlib.figure import Figure

from unshuffle.analyses.figure_data import DOUBTFUL_SHOWN, TYPICAL_SHOWN
from unshuffle.discovery import Clustering
from unshuffle.report._style import WIDTH, colour, ink_on


def pictures(found: Clustering) -> Figure:
    table = found.pictures
    channels = 3 if table.columns.name == "colour" else 1
    images = table.to_numpy(float).reshape(len(table), table.columns.max() + 1, -1, channels)
    height, width = images.shape[1:3]
    down = height + 1 + height // 12
    across = width + 1
    sheet = np.ones((found.k * down, (TYPICAL_SHOWN + DOUBTFUL_SHOWN) * across + width // 2, 3))
    groups = found.labels[table.index].to_numpy(int)
    for group in range(1, found.k + 1):
        for place, image in enumerate(images[groups == group]):
            top = (group - 1) * down
            left = place * across + (place >= TYPICAL_SHOWN) * (width // 2)
            sheet[top : top + height, left : left + width] = np.nan_to_num(image)
    inches = 0.94 * WIDTH * sheet.shape[0] / sheet.shape[1]
    figure = Figure(figsize=(WIDTH, inches + 0.22))
    axes = figure.add_axes((0.055, 0, 0.94, inches / (inches + 0.22)))
    axes.imshow(sheet, aspect="auto")
    axes.set_axis_off()
    axes.set_title("Some members")
    if np.bincount(groups).max() > TYPICAL_SHOWN:
        axes.set_title("The least certain", loc="right")
    for group in range(1, found.k + 1):
        chip = {"boxstyle": "round,pad=0.3", "fc": colour(group, found), "lw": 0}
        middle = (group - 1) * down + height / 2
        axes.text(
            -0.03,
            middle,
            str(group),
            transform=axes.get_yaxis_transform(),
            ha="center",
            va="center",
            color=ink_on(group, found),
            bbox=chip,
        )
    return figure
