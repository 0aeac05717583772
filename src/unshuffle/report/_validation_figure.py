"""Each group's markers, in the first cohort and in the new one."""

from matplotlib.figure import Figure

from unshuffle.discovery.names import group_name
from unshuffle.discovery.validation import Validation
from unshuffle.report._style import GREY, WIDTH, colour
from unshuffle.report._validation import MOST_PANELS

_PANELS_ACROSS = 4


def agreement(found: Validation) -> Figure:
    groups = list(found.markers.groupby("group"))[:MOST_PANELS]
    across = min(len(groups), _PANELS_ACROSS)
    down = -(-len(groups) // across)
    figure = Figure(figsize=(WIDTH, 0.4 + down * min(2.6, WIDTH / across)), layout="constrained")
    for place, (group, markers) in enumerate(groups, 1):
        axes = figure.add_subplot(down, across, place)
        axes.axline((0, 0), slope=1, color=GREY, lw=0.8, zorder=0)
        axes.axhline(0, color=GREY, lw=0.4, zorder=0)
        axes.scatter(
            markers["first_effect"], markers["effect"], 6, colour(group, found), lw=0, alpha=0.7
        )
        axes.set_title(f"{group_name(found, group)}: {found.replication['status'][group]}")
    figure.supxlabel("Effect in the first cohort", size=8)
    figure.supylabel("Effect in the new cohort", size=8)
    return figure
