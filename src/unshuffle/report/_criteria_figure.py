"""The field's criteria for k, side by side."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from unshuffle.discovery import Discovery
from unshuffle.report._style import GREY, INK, WIDTH, colour

_TITLES = {
    "cophenetic": "Cophenetic coefficient",
    "dispersion": "Dispersion",
    "pac": "PAC",
    "silhouette": "Silhouette",
    "dunn": "Dunn index",
    "gap": "Gap statistic",
    "rss": "Residual sum of squares",
    "rmse": "RMSE",
    "component_sparseness": "Sparseness of metagenes",
    "weight_sparseness": "Sparseness of weights",
}
_COLUMNS = 5
_PANEL = WIDTH / _COLUMNS, 1.25  # inches


def criteria(found: Discovery) -> Figure:
    """Drawn on one pair of axes: laying out ticks is most of what a figure costs."""
    survey = found.survey.set_index("k")
    names = [name for name in _TITLES if name in survey and survey[name].notna().any()]
    rows = -(-len(names) // _COLUMNS)
    figure = Figure(figsize=(WIDTH, rows * _PANEL[1]))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, _COLUMNS), ylim=(0, rows))
    axes.set_axis_off()
    ks = survey.index.to_numpy()
    for place, name in enumerate(names):
        left, bottom = place % _COLUMNS + 0.3, rows - 1 - place // _COLUMNS + 0.2
        values = survey[name]
        pick = _pick(survey, name)
        x = pd.Series(left + 0.05 + 0.58 * _stretched(ks), ks)
        y = pd.Series(bottom + 0.06 + 0.5 * _stretched(values.to_numpy()), ks)
        axes.plot([left, left, left + 0.66], [bottom + 0.6, bottom, bottom], c=GREY, lw=0.6)
        axes.plot(x, y, "o-", c=colour(1), ms=2.5, lw=1)
        if pick is not None:
            axes.plot(x[pick], y[pick], "o", mfc="none", mec=INK, ms=7, mew=0.8)
        axes.text(left - 0.24, bottom + 0.66, _TITLES[name], size=7)
        for k in {values.idxmin(), values.idxmax()}:
            axes.text(left - 0.02, y[k], f"{values[k]:.3g}", size=6, ha="right", va="center")
        for k in sorted({ks[0], ks[-1], pick or ks[0]}):
            axes.text(x[k], bottom - 0.04, str(k), size=6, ha="center", va="top")
    return figure


def _stretched(values: np.ndarray) -> np.ndarray:
    low, high = np.nanmin(values), np.nanmax(values)
    return (values - low) / (high - low) if high > low else np.full(len(values), 0.5)


def _pick(survey: pd.DataFrame, name: str) -> int | None:
    values = survey[name].dropna()
    if name == "gap":
        return next(iter(survey.index[survey["gap_pick"]]), None)
    if name == "rss":
        return survey["rss_bend"].fillna(-np.inf).idxmax()
    if name == "pac":
        return values.idxmin()
    return values.idxmax() if name in ("cophenetic", "dispersion", "silhouette", "dunn") else None
