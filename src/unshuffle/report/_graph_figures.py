"""Figures of one fit: the samples' affinities, and the eigenvalues."""

import numpy as np
from matplotlib.colors import PowerNorm, to_rgb
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from unshuffle.discovery import Clustering
from unshuffle.report._style import GREY, WIDTH, colour, ink_on


def affinity(found: Clustering) -> Figure:
    values = found.affinity.to_numpy()
    groups = found.affinity.index.to_numpy()
    figure = Figure(figsize=(WIDTH, 4.6))
    n = len(groups)
    axes = figure.add_axes((0.1, 0.01, 0.72, 0.98))
    top = np.quantile(values[values > 0], 0.98) if values.any() else 1
    norm = PowerNorm(0.5 if np.mean(values > 0) < 0.9 else 1, 0, top)
    image = axes.imshow(values, cmap="Blues", norm=norm, extent=(0, n, n, 0))
    strip = np.array([[to_rgb(colour(group, found)) for group in groups]])
    axes.imshow(strip, extent=(0, n, -0.01 * n, -0.05 * n))
    axes.imshow(strip.swapaxes(0, 1), extent=(-0.05 * n, -0.01 * n, n, 0))
    for group, start, size in zip(
        *np.unique(groups, return_index=True, return_counts=True), strict=True
    ):
        if size > n / 35:
            axes.text(
                start + size / 2,
                -0.027 * n,
                str(group),
                ha="center",
                va="center",
                color=ink_on(group, found),
            )
    axes.set(xlim=(-0.05 * n, n), ylim=(n, -0.05 * n))
    axes.set_axis_off()
    figure.colorbar(
        image,
        axes.inset_axes((1.04, 0.35, 0.025, 0.3)),
        label="Affinity",
        ticks=[0, top],
        format="%.2g",
    )
    return figure


def spectrum(found: Clustering) -> Figure:
    values = found.spectrum["eigenvalue"].iloc[1 : max(2 * found.k + 2, 20)]
    figure = Figure(figsize=(WIDTH, 2.2))
    axes = figure.add_axes((0.1, 0.2, 0.88, 0.75))
    axes.scatter(values.index, values, 16, np.where(values.index <= found.k, colour(1), GREY))
    axes.axvline(found.k + 0.5, color=GREY, lw=0.8, ls="--")
    if len(values) and 0 < values.min() < values.max() / 30:
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter("{x:g}")  # the usual one writes mathematics, which is off
        axes.minorticks_off()
    axes.set(xlabel="Number of groups", ylabel="Eigenvalue")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure
