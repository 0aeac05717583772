"""The field's criteria for k, side by side."""

import numpy as np
import pandas as pd

from unshuffle.discovery import Discovery
from unshuffle.report._canvas import Canvas, Line, Mark, Plot, Points, Text, padded, round_numbers
from unshuffle.report._style import INK, WIDTH, colour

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
_PANEL = WIDTH / _COLUMNS, 1.3  # inches


def criteria(found: Discovery) -> Canvas:
    survey = found.survey.set_index("k").replace([-np.inf, np.inf], np.nan)
    names = [name for name in _TITLES if name in survey and survey[name].notna().any()]
    canvas = Canvas(height=_PANEL[1] * -(-len(names) // _COLUMNS))
    for place, name in enumerate(names):
        row, column = divmod(place, _COLUMNS)
        left, top = column * _PANEL[0], row * _PANEL[1]
        values = survey[name].dropna()
        ks = values.index.to_numpy()
        marks: list[Mark] = [Line(ks, values, colour(1), 1), Points(ks, values, colour(1), 3)]
        ticks = [ks[0], ks[-1]]
        if (pick := _pick(survey, name)) is not None and pick in ks:
            marks.append(Points([pick], [values[pick]], INK, 7, hollow=True))
            ticks = [pick, *(k for k in ticks if abs(k - pick) > np.ptp(ks) / 6)]
        up = padded(values)
        up = up._replace(ticks=round_numbers(up.low, up.high, 5))
        across = padded(ks, ticks=ticks)
        canvas.add(
            Text(left + 0.05, top + 0.12, _TITLES[name], 7),
            Plot(left + 0.58, top + 0.27, _PANEL[0] - 0.64, 0.78, across, up, marks),
        )
    return canvas


def _pick(survey: pd.DataFrame, name: str) -> int | None:
    values = survey[name].dropna()
    if name == "gap":
        return next(iter(survey.index[survey["gap_pick"]]), None)
    if name == "rss":
        return survey["rss_bend"].fillna(-np.inf).idxmax()
    if name == "pac":
        return values.idxmin()
    return values.idxmax() if name in ("cophenetic", "dispersion", "silhouette", "dunn") else None
