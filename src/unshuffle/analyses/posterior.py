"""What Bayesian Decomposition adds to the two factors: their uncertainty, and pattern markers."""

import numpy as np
import pandas as pd

from unshuffle._core.options import option
from unshuffle._core.wording import counted, listed
from unshuffle.data.fitted import Findings, FittedModel
from unshuffle.nmf import pattern_markers

_AGREED = 0.9  # the correlation between chains from which a pattern counts as the same
_MOST_LOGGED = 50  # a larger value is no logarithm


def posterior(fit: FittedModel) -> Findings:
    """The patterns are numbered like the metagenes, in the model's own order."""
    model = fit.model
    numbers = pd.RangeIndex(1, len(model.components_) + 1, name="pattern")
    markers = pd.DataFrame(pattern_markers(model.amplitudes_)._asdict(), fit.features)
    markers["pattern"] += 1
    sizes = markers.groupby("pattern")["selected"].sum().reindex(numbers, fill_value=0)
    names = [f"pattern_{number}{end}" for end in ("", "_sd") for number in numbers]
    tables = {
        "pattern_agreement": pd.DataFrame({"agreement": model.agreement_, "markers": sizes}),
        "pattern_markers": markers.sort_values(["pattern", "rank"]),
        "patterns": pd.DataFrame(
            np.hstack([model.patterns_, model.patterns_sd_]), fit.samples, names
        ),
        "amplitudes": pd.DataFrame(
            np.vstack([model.amplitudes_, model.amplitudes_sd_]).T, fit.features, names
        ),
    }
    steps = (_uncertainty_step(fit), _chains_step(fit))
    return Findings(tables, steps, {"chi_squared": model.objective_})


def _uncertainty_step(fit: FittedModel) -> str:
    if not fit.model.default_sigma_:
        return "Each value had the uncertainty that was given for it."
    step = "The uncertainty of each value was taken to be a tenth of it, and at least 0.1."
    if (most := np.nanmax(fit.X)) > _MOST_LOGGED:
        step += (
            f" That suits logs, but these values reach {most:,.0f}, so the deviations may be too "
            f"small. Give logs, or {option('uncertainty')}."
        )
    return step


def _chains_step(fit: FittedModel) -> str:
    model = fit.model
    values = counted(np.isfinite(fit.X).sum(), "value")
    step = f"The posterior means have χ² = {model.objective_:,.0f} on {values}."
    if model.n_init == 1:
        return f"{step} One chain cannot show whether another would find the same patterns."
    chains = counted(model.n_init, "chain")
    if len(doubtful := np.flatnonzero(model.agreement_ < _AGREED) + 1):
        return (
            f"{step} They are from the best of {chains}, which disagree on pattern "
            f"{listed(doubtful, 10)}, so the deviations understate the doubt. Try a lower "
            f"{option('k')}."
        )
    return f"{step} The {chains} agree, at a correlation of {model.agreement_.min():.2f} or more."
