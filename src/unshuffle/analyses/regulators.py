"""Putting the user's ids on a network component analysis."""

import numpy as np
import pandas as pd

from unshuffle._core.wording import counted, listed, p_text
from unshuffle.data.fitted import Findings, FittedModel

_AGREED = 0.9  # the correlation between starts from which an activity counts as determined
_LEVEL = 0.05


def regulators(fit: FittedModel) -> Findings:
    model = fit.model
    names = pd.Index(model.regulators_, dtype=str, name="regulator")
    owners, targets = np.nonzero(model.network_)
    edges = pd.DataFrame(
        {
            "regulator": names[owners],
            "feature": fit.features[targets],
            "given": model.network_[owners, targets],
            "strength": model.components_[owners, targets],
        }
    )
    sizes = np.bincount(owners)
    summary = {
        "targets": sizes,
        "signs_as_given": np.bincount(owners, edges["given"] * edges["strength"] > 0) / sizes,
        "agreement": model.agreement_,
    }
    tables = {
        "regulators": pd.DataFrame(summary, names),
        "activities": pd.DataFrame(model.weights_, fit.samples, names.rename(None)),
        "strengths": edges,
        "samples": pd.DataFrame({"regulator": names[model.labels_]}, fit.samples).where(
            model.labels_[:, None] >= 0
        ),
    }
    steps = [
        f"The network has {counted(len(names), 'regulator')} and {counted(len(edges), 'edge')} on "
        f"{counted(len(set(targets)), 'target')} in the matrix. It can identify every one."
    ]
    if model.dropped_:
        dropped = pd.Series(model.dropped_, dtype=str).rename_axis("regulator")
        tables["dropped_regulators"] = dropped.to_frame("reason")
        steps.append(f"Left out {counted(len(dropped), 'regulator')}: {listed(dropped.index)}.")
    steps.append(_fit_step(fit))
    if len(loose := names[model.agreement_ < _AGREED]):
        steps.append(f"The starts disagree on the activity of {listed(loose)}.")
    facts = {"unexplained": model.unexplained_}
    if len(model.shuffled_):
        shuffled = float(model.shuffled_.mean())
        facts |= {"shuffled_unexplained": shuffled, "shuffle_p_value": model.p_value_}
    return Findings(tables, tuple(steps), facts)


def _fit_step(fit: FittedModel) -> str:
    model = fit.model
    step = f"The fit leaves {model.unexplained_:.1%} of the targets' sum of squares unexplained."
    if not len(model.shuffled_):
        return step
    step += (
        f" With the targets shuffled, {counted(len(model.shuffled_), 'network')} left "
        f"{model.shuffled_.mean():.1%} on average ({p_text(model.p_value_)})."
    )
    if model.p_value_ > _LEVEL:
        step += " So nothing shows that this network fits better than a wrong one."
    return step
