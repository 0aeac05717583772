"""What a method finds beside its labels. Its catalog row names the functions that apply."""

from typing import Any

import numpy as np
import pandas as pd

from unshuffle import hierarchy, metrics
from unshuffle._core.wording import listed
from unshuffle.analyses.figure_data import ordered_affinities
from unshuffle.analyses.groups import group_names
from unshuffle.data.fitted import Findings, FittedModel


def confidence(fit: FittedModel) -> Findings:
    return Findings(confidence=fit.model.confidence_)


def tree(fit: FittedModel) -> Findings:
    """SciPy's four columns, then the group of each join; 0 where it spans several."""
    columns = {"left": int, "right": int, "height": float, "size": int}
    table = pd.DataFrame(hierarchy.linkage_of(fit.model), columns=list(columns)).astype(columns)
    groups = (fit.labels + 1).tolist()
    for left, right in zip(table["left"], table["right"], strict=True):
        groups.append(groups[left] if groups[left] == groups[right] else 0)
    return Findings({"tree": table.assign(group=groups[len(fit.labels) :])})


def units(fit: FittedModel) -> Findings:
    """Those of a self-organising map, and each sample's place on it."""
    model = fit.model
    rows, columns = np.unravel_index(np.arange(model.unit_labels_.size), model.unit_labels_.shape)
    own = model.unit_labels_.ravel()
    last = len(fit.numbering) - 1  # that entry is -1, for a cluster without samples
    table = {
        "row": rows + 1,
        "column": columns + 1,
        "group": fit.numbering[own.clip(max=last)] + 1,
        "samples": np.bincount(model.units_, minlength=len(rows)),
    }
    places = {"map_row": rows[model.units_] + 1, "map_column": columns[model.units_] + 1}
    samples = pd.DataFrame(places, fit.samples, dtype="Int64")
    return Findings({"units": pd.DataFrame(table), "samples": samples})


def links(fit: FittedModel) -> Findings:
    """Between the groups of a block model."""
    own = fit.clusters
    sources, targets = np.divmod(np.arange(len(own) ** 2), len(own))
    blocks = {
        "source": sources + 1,
        "target": targets + 1,
        "intensity": fit.model.block_means_[own[sources], own[targets]],
        "linked": fit.model.links_[own[sources], own[targets]],
    }
    return Findings({"blocks": pd.DataFrame(blocks)})


def memberships(fit: FittedModel) -> Findings:
    shares = fit.model.predict_proba(fit.X)[:, fit.clusters].astype(float)
    table = pd.DataFrame(shares, fit.samples, group_names(shares.shape[1]))
    return Findings({"memberships": table}, confidence=shares[np.arange(len(shares)), fit.labels])


def overlaps(fit: FittedModel) -> Findings:
    model = fit.model
    levels = {"size": model.members_.sum(axis=1), "intensity": model.intensities_}
    if np.ndim(model.explained_):
        levels["share"] = model.explained_
    members = pd.DataFrame(model.members_.T, fit.samples, group_names(model.n_clusters_), float)
    groups = pd.RangeIndex(1, model.n_clusters_ + 1, name="group")
    return Findings({"levels": pd.DataFrame(levels, groups), "memberships": members})


def feature_weights(fit: FittedModel) -> Findings:
    if fit.features.empty:
        return Findings()
    weights = fit.model.feature_weights_[fit.clusters]
    table = pd.DataFrame(weights.T, fit.features, group_names(len(weights)))
    return Findings({"feature_weights": table})


def medoids(fit: FittedModel) -> Findings:
    places = fit.model.medoid_indices_
    in_order = fit.samples[places[fit.labels[places].argsort()]]
    return Findings(steps=(f"The medoids of the groups are {listed(in_order, 20)}.",))


def spectrum(fit: FittedModel) -> Findings:
    """Only a model that suggested k by them has eigenvalues."""
    if (values := _facts(fit, "spectrum").get("spectrum")) is None:
        return Findings()
    numbers = pd.RangeIndex(1, len(values) + 1, name="number")
    return Findings({"spectrum": pd.DataFrame({"eigenvalue": values}, numbers)})


def graph(fit: FittedModel) -> Findings:
    affinities = fit.model.affinity_matrix_
    cuts = pd.DataFrame({"value": metrics.cut_scores(affinities, fit.labels)})
    drawn = ordered_affinities(affinities, fit.labels)
    return Findings({"cuts": cuts.rename_axis("criterion"), "affinity": drawn})


def subspace_choice(fit: FittedModel) -> Findings:
    if not (choice := fit.model.choice_):
        return Findings()
    by_contrast = choice["features"] == "contrast"
    features = "the images' local contrast" if by_contrast else "the values themselves"
    steps = [f"The clearest graph came from {choice['regression']} regression on {features}."]
    if choice["flats"]:
        steps.append("The groups are flat, so a model of each subspace gave the labels.")
    return Findings(steps=tuple(steps))


def proof(fit: FittedModel) -> Findings:
    facts = _facts(fit, "lower_bound", "optimal", "feasible")
    return Findings(facts={"proof": {name: np.asarray(v).item() for name, v in facts.items()}})


def explained(fit: FittedModel) -> Findings:
    return Findings(facts={"explained": float(np.sum(fit.model.explained_))})


def convergence(fit: FittedModel) -> Findings:
    """Every result records these two, as None for a method without them."""
    facts = dict.fromkeys(["objective", "n_iter"])
    for name, value in _facts(fit, *facts).items():
        if value is not None and np.isfinite(value):
            facts[name] = np.asarray(value).item()
    return Findings(facts=facts)


def _facts(fit: FittedModel, *names: str) -> dict[str, Any]:
    """Those of the fitted attributes that this fit set, by their names without the underscore."""
    fitted = vars(fit.model)
    return {name: fitted[f"{name}_"] for name in names if f"{name}_" in fitted}
