"""The natural picture of each structure: a tree, a map, linked blocks, memberships and boxes."""

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, Rectangle
from scipy.cluster.hierarchy import dendrogram

from unshuffle.discovery import Clustering
from unshuffle.discovery.names import group_name
from unshuffle.report._canvas import text_width
from unshuffle.report._style import GREY, INK, WIDTH, colour, ink_on, shortened

_MOST_NAMED = 70
_MOST_LEAVES = 150


def tree(found: Clustering) -> Figure:
    """A large tree is drawn from the top, down to as many branches as can be told apart."""
    linkage = found.tree[["left", "right", "height", "size"]].to_numpy(float)
    leaves = found.labels.dropna()
    groups = np.append(leaves.to_numpy(int), found.tree["group"])
    named = len(leaves) <= _MOST_NAMED
    drawn = dendrogram(
        linkage,
        _MOST_LEAVES,
        "lastp",
        no_plot=True,
        link_color_func=lambda node: colour(groups[node], found) if groups[node] else INK,
    )
    figure = Figure(figsize=(WIDTH, 3.6))
    axes = figure.add_axes((0.09, 0.25 if named else 0.08, 0.89, 0.72 if named else 0.89))
    links = np.stack([drawn["icoord"], drawn["dcoord"]], axis=2)
    axes.add_collection(LineCollection(list(links), colors=drawn["color_list"], linewidths=0.9))
    places = 5 + 10 * np.arange(len(drawn["leaves"]))
    ends = groups[drawn["leaves"]]
    top = linkage[:, 2].max() or 1
    axes.bar(
        places,
        -0.05 * top,
        10,
        color=[colour(end, found) if end else GREY for end in ends],
        snap=False,
        lw=0,
        aa=False,
    )
    for group in np.unique(ends[ends > 0]):
        room = 0.89 * WIDTH * np.mean(ends == group)
        name = found.names.get(str(group), "")
        text = name if 0 < text_width(name, 8) < room else str(group)
        if room > 0.13:
            middle = float(np.median(places[ends == group]))
            axes.text(middle, -0.027 * top, text, ha="center", va="center", c=ink_on(group, found))
    names = [shortened(leaves.index[leaf], 14) for leaf in drawn["leaves"]] if named else []
    axes.set_xticks(places[: len(names)], names, rotation=90, size=6.5)
    axes.set(xlim=(0, 10 * len(places)), ylim=(-0.05 * top, 1.03 * top), ylabel="Height")
    axes.tick_params(axis="x", length=0)
    axes.spines["bottom"].set_visible(False)
    return figure


def unit_map(found: Clustering) -> Figure:
    groups, counts = (
        found.units.pivot(index="column", columns="row", values=name).to_numpy()
        for name in ("group", "samples")
    )
    if groups.shape[0] > groups.shape[1]:
        groups = groups.T
        counts = counts.T
    figure = Figure(figsize=(WIDTH, float(np.clip(5.6 * np.divide(*groups.shape), 1.5, 4.5))))
    axes = figure.add_axes((0.02, 0.02, 0.78, 0.96))
    shades = [
        [to_rgba(colour(group, found) if group else GREY, 0.3) for group in row] for row in groups
    ]
    axes.imshow(np.array(shades))
    side = 72 * min(5.6 / groups.shape[1], 0.96 * figure.get_figheight() / groups.shape[0])
    for group, size in found.sizes.items():
        rows, columns = np.nonzero(groups == group)
        areas = (0.85 * side) ** 2 * counts[rows, columns] / counts.max()
        axes.scatter(columns, rows, areas, colour(group, found), lw=0)
        axes.scatter(
            [],
            [],
            30,
            colour(group, found),
            label=f"{shortened(group_name(found, group), 18)} (n = {size:,})",
        )
    axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1), ncols=1 + found.k // 20)
    axes.set_axis_off()
    return figure


def block_graph(found: Clustering) -> Figure:
    k = found.k
    means, linked = (
        found.blocks[name].to_numpy().reshape(k, k) for name in ("intensity", "linked")
    )
    figure = Figure(figsize=(WIDTH, 3.3))
    axes = figure.add_axes((0.0, 0.0, 0.48, 1.0), xlim=(-1.5, 1.5), ylim=(-1.45, 1.45), aspect=1)
    angles = np.pi / 2 - 2 * np.pi * (np.arange(k) - (k % 2 == 0) / 2) / k
    places = np.column_stack([np.cos(angles), np.sin(angles)])
    widths = min(34, 260 / k) * (0.55 + 0.45 * np.sqrt(found.sizes / found.sizes.max()).to_numpy())
    top = np.abs(means).max() or 1
    for source, target in zip(*np.nonzero(linked), strict=True):
        width = 0.6 + 2.4 * means[source, target] / top
        if source == target:
            loop = places[source] * (1 + widths[source] / 150)
            axes.scatter(
                loop[0], loop[1], widths[source] ** 2 / 2, "none", edgecolors=INK, lw=width
            )
            continue
        arrow = FancyArrowPatch(
            *places[[source, target]],
            arrowstyle="-" if linked[target, source] else "-|>",
            mutation_scale=12,
            shrinkB=widths[target] / 2,
            color=INK,
            lw=width,
        )
        axes.add_patch(arrow)
    colours = [colour(group + 1, found) for group in range(k)]
    axes.scatter(places[:, 0], places[:, 1], widths**2, colours, zorder=3)
    for group, (x, y) in enumerate(places, 1):
        ink = ink_on(group, found)
        axes.text(x, y, str(group), ha="center", va="center", color=ink, size=min(9, 120 / k))
    axes.set_axis_off()

    axes = figure.add_axes((0.55, 0.14, 0.33, 0.8), xlabel="To group", ylabel="From group")
    image = axes.imshow(means, cmap="RdBu_r", vmin=-top, vmax=top)
    numbers = range(0, k, 1 + k // 15)
    axes.set_xticks(numbers, [str(number + 1) for number in numbers])
    axes.set_yticks(numbers, [str(number + 1) for number in numbers])
    axes.spines[:].set_visible(False)
    figure.colorbar(image, axes.inset_axes((1.05, 0.2, 0.04, 0.6)), label="Above the threshold")
    return figure


def overlaps(found: Clustering) -> Figure:
    """One row per cluster, with a mark under each member."""
    inside = found.memberships > 0
    inside = inside.sort_values(list(inside), ascending=False).iloc[:: 1 + len(inside) // 600]
    named = len(inside) <= _MOST_NAMED
    k = found.k
    below = 0.8 if named else 0.3
    height = 0.24 * max(k, 2) + below
    figure = Figure(figsize=(WIDTH, height))
    axes = figure.add_axes((0.17, below / height, 0.81, 1 - (below + 0.05) / height))
    for group, (_, members) in enumerate(inside.items(), 1):
        axes.axhline(group, color="#e7eaee", lw=0.8, zorder=0)
        places = np.flatnonzero(members)
        axes.bar(places, 0.7, 0.8 if named else 1, group - 0.35, color=colour(group, found))
    levels = [f"{group}:  {level:.3g}" for group, level in found.levels["intensity"].items()]
    axes.set_yticks(range(1, k + 1), levels)
    names = [shortened(name, 12) for name in inside.index] if named else []
    axes.set_xticks(range(len(names)), names, rotation=90, size=7)
    axes.set(xlim=(-0.5, len(inside) - 0.5), ylim=(k + 0.5, 0.5))
    axes.set(xlabel="" if named else "Samples", ylabel="Intensity")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure


def boxes(found: Clustering) -> Figure:
    values = found.boxed
    rows, columns = values.shape
    height = float(np.clip(0.25 * rows, 1.5, 5)) + 1
    figure = Figure(figsize=(WIDTH, height))
    axes = figure.add_axes((0.16, 0.9 / height, 0.68, 1 - 1 / height))
    top = np.quantile(np.abs(values), 0.99) or 1
    image = axes.imshow(values, cmap="PuOr_r", vmin=-1.3 * top, vmax=1.3 * top, aspect="auto")
    for number, members in found.biclusters.groupby("bicluster"):
        down, across = (
            _runs(ids.isin(members["id"][members["kind"] == kind]))
            for ids, kind in [(values.index, "sample"), (values.columns, "feature")]
        )
        inset = np.array([columns, rows]) * 0.004 * ((number - 1) % 4 + 0.5)
        parts = [(left, upper, wide, high) for upper, high in down for left, wide in across]
        for left, upper, wide, high in sorted(parts, key=lambda part: -part[2] * part[3])[:40]:
            size = np.array([wide, high])
            margin = np.minimum(inset, size / 4)
            corner = np.array([left, upper]) - 0.5 + margin
            axes.add_patch(
                Rectangle(
                    tuple(corner), *size - 2 * margin, fill=False, ec=colour(number, found), lw=1.5
                )
            )
        axes.plot([], [], c=colour(number, found), label=f"Box {number}")
    for set_ticks, ids, turn in [
        (axes.set_xticks, values.columns, 90),
        (axes.set_yticks, values.index, 0),
    ]:
        names = [shortened(name, 16) for name in ids] if len(ids) <= 50 else []
        set_ticks(range(len(names)), names, rotation=turn, size=7)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.legend(loc="upper left", bbox_to_anchor=(1.0, 1), ncols=1 + found.k // 16, handlelength=1)
    bar = figure.add_axes((0.87, 0.4 / height, 0.11, 0.08 / height))
    figure.colorbar(image, bar, orientation="horizontal", ticks=[-top, 0, top], format="%.2g")
    return figure


def _runs(inside: np.ndarray) -> list[tuple[int, int]]:
    """The start and length of each stretch of members."""
    edges = np.flatnonzero(np.diff(inside, prepend=False, append=False))
    return list(zip(edges[::2], edges[1::2] - edges[::2], strict=True))
