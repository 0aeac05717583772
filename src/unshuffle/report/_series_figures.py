"""Time series: those of each group, or one in its phases."""

import numpy as np
from matplotlib.figure import Figure

from unshuffle.discovery import Clustering
from unshuffle.discovery.names import group_name
from unshuffle.report._style import INK, WIDTH, colour, shortened


def curves(found: Clustering) -> Figure:
    across = min(found.k, 2 if found.k <= 4 else 3 if found.k <= 12 else 5)
    down = -(-found.k // across)
    figure = Figure(figsize=(WIDTH, 0.3 + 1.6 * down), layout="constrained")
    panels = figure.subplots(down, across, sharex=True, sharey=True, squeeze=False).ravel()
    groups = found.labels[found.curves.index]
    steps = found.curves.columns.to_numpy(int) + 1
    for axes, (group, size) in zip(panels, found.sizes.items(), strict=False):
        series = found.curves[groups.eq(group).to_numpy(bool)].to_numpy()
        axes.plot(steps, series[1:].T, c=colour(group, found), lw=0.5, alpha=0.4, rasterized=True)
        axes.plot(steps, series[:1].T, c=INK, lw=1.1)
        axes.set_title(f"{shortened(group_name(found, group), 22)} (n = {size:,})")
    for axes in panels[found.k :]:
        axes.set_axis_off()
    figure.supxlabel("Step", size=8)
    return figure


def timeline(found: Clustering) -> Figure:
    channels = found.timeline
    figure = Figure(figsize=(WIDTH, 1.1 + 1.0 * channels.shape[1]), layout="constrained")
    panels = figure.subplots(channels.shape[1], sharex=True, squeeze=False).ravel()
    groups = found.labels[channels.index].fillna(0).to_numpy(int)
    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    stretches = list(zip(starts, [*starts[1:], len(groups)], strict=True))
    for axes, (name, values) in zip(panels, channels.items(), strict=True):
        axes.plot(values.to_numpy(), c=INK, lw=0.6)
        axes.broken_barh(
            [(start - 0.5, end - start) for start, end in stretches],
            (0, 1),
            facecolors=[colour(group, found) for group in groups[starts]],
            alpha=0.25,
            transform=axes.get_xaxis_transform(),
        )
        axes.set(ylabel=shortened(name, 16), xlim=(-0.5, len(groups) - 0.5))
    for start, end in stretches:
        if end - start > len(groups) / 40:
            place = (start + end - 1) / 2
            above = panels[0].get_xaxis_transform()
            panels[0].text(place, 1.03, str(groups[start]), ha="center", transform=above)
    ticks = np.unique(np.linspace(0, len(groups) - 1, 6).round().astype(int))
    panels[-1].set_xticks(ticks, [shortened(channels.index[tick], 16) for tick in ticks])
    return figure
