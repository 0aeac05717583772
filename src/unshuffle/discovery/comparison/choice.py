"""Which method to recommend, without looking at any labels.

No internal index picks well alone: each is fooled by some stable, tidy and wrong division. So the
method that does best on such data in general keeps its place unless another is plainly better.
"""

import pandas as pd

_STEADY = 0.9  # the stability that a challenger needs
_LEAD = 0.2  # and its lead over the favourite
_MORE_CUT = 1.5  # the most neighbours that it may part, relative to the favourite
_TINY = 0.25  # of the mean size of a group


def ranked(table: pd.DataFrame, title: str | None, *, gaussian: bool) -> tuple[list[str], str]:
    """The methods from best to worst, and the reason for the first.

    `table` starts with the favourite for data of this `title`; None if there is no favourite.
    `gaussian` says that the components of the mixture describe the data.
    """
    order = list(
        (table["stability"].fillna(0) + table["cohesion"])
        .sort_values(ascending=False, kind="stable")
        .index
    )
    if title is None:
        best, reason = _best_of_equals(table.loc[order])
    else:
        best, reason = _favourite_or_better(table, title, gaussian)
    if table.loc[best, "stability"] < _STEADY - _LEAD:
        reason += " Its groups change much from one resample to the next, so treat them with care."
    return [best, *(name for name in order if name != best)], f"Use {best}: {reason}"


def _best_of_equals(table: pd.DataFrame) -> tuple[str, str]:
    if len(table) == 1:
        return table.index[0], "no other method gave groups."
    sizeable = table[table["smallest"] >= min(_TINY, table["smallest"].max() / 2)]
    row = sizeable.iloc[0]
    unless = " that set no tiny group apart" if len(sizeable) < len(table) else ""
    return row.name, (
        f"of the methods{unless}, it has the best stability ({row.stability:.2f}) and cohesion "
        f"({row.cohesion:.2f}) together."
    )


def _favourite_or_better(table: pd.DataFrame, title: str, gaussian: bool) -> tuple[str, str]:
    favourite = table.iloc[0]
    others = table.iloc[1:]
    sizeable = others["smallest"] >= min(_TINY, favourite.smallest / 2)
    steady = others[sizeable & (others["stability"] >= _STEADY)]
    touching = favourite.name == "spectral" and favourite.cohesion < 1
    if gaussian and touching and "mixture" in steady.index:
        return "mixture", (
            "the groups touch, and each has the shape of a Gaussian, so this model places their "
            f"borders better than a cut can. Its stability is {steady['stability']['mixture']:.2f}."
        )
    as_steady = others["stability"][sizeable].get("subspace", -1) >= favourite.stability
    if favourite.name == "spectral" and as_steady:
        return "subspace", (
            f"with this many features, its groups ({others['stability']['subspace']:.2f}) are at "
            f"least as stable as those of spectral ({favourite.stability:.2f}), which sees only "
            "the nearest neighbours."
        )
    cohesive = 1 - steady["cohesion"] <= _MORE_CUT * (1 - favourite.cohesion)
    sound = steady[cohesive]
    if len(sound) and sound["stability"].max() >= favourite.stability + _LEAD:
        return sound["stability"].idxmax(), (
            f"its groups are far more stable ({sound['stability'].max():.2f}) than those of "
            f"{favourite.name} ({favourite.stability:.2f}), the usual choice for {title}."
        )
    found = (
        f"no other method is plainly better here. Its stability is {favourite.stability:.2f}, and "
        f"{favourite.cohesion:.0%} of nearest neighbours share a group"
        if len(others)
        else "no other method gave groups"
    )
    return favourite.name, f"it is the usual choice for {title}, and {found}."
