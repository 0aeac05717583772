"""From a fitted estimator to the tables of its result."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from unshuffle import catalog
from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.labels import largest_first
from unshuffle._core.wording import listed
from unshuffle.discovery._block_tables import box_tables, cocluster_table, code_tables
from unshuffle.discovery._factor_tables import bicluster_table, factor_tables, shown_features
from unshuffle.discovery._fit import Fit
from unshuffle.discovery._graph_tables import graph_tables
from unshuffle.discovery._kinds import Data
from unshuffle.discovery._structure_tables import overlap_tables, structure_tables

_MOST_SHOWN = 20_000
_WITH_A_MATRIX = ("table", "points", "mixed", "one-unit", "counts", "spatial", "stream")


class Described(NamedTuple):
    """By row of what was fitted."""

    k: int
    labels: Ints
    confidence: Floats
    tables: dict[str, Any]
    steps: tuple[str, ...] = ()


def described(data: Data, done: Fit) -> Described:
    entry, model = catalog.lookup(str(done.task.method)), done.model
    samples = data.samples[done.fitted.rows].rename("sample")
    features = data.features_of(done.fitted).rename("feature")
    if entry.factorises:
        return _of_factors(done, samples, features)
    if entry.biclusters:
        return _of_blocks(done, entry, samples, features)
    if entry.binary:
        return Described(model.n_clusters_, done.labels, model.confidence_, {})
    if hasattr(model, "members_"):
        unsure = np.full(len(samples), np.nan)
        return Described(model.n_clusters_, done.labels, unsure, overlap_tables(model, samples))
    found = _of_partition(done, samples, features)
    if (
        len(features) > 2
        and data.kind in _WITH_A_MATRIX
        and not (data.image_shape or entry.subspace)
    ):
        found.tables["shown"] = _shown(done, found.labels, samples, features)
    return found


def _of_factors(done: Fit, samples: pd.Index, features: pd.Index) -> Described:
    model, labels, X = done.model, done.labels, done.fitted.X
    weights = model.weights_
    confidence = weights[np.arange(len(labels)), labels] / np.maximum(weights.sum(axis=1), 1e-300)
    drawn = shown_features(X, model, labels, biclusters=done.task.biclusters)
    tables = factor_tables(model, samples, features)
    tables["shown"] = pd.DataFrame(X[:, drawn], samples, features[drawn])
    labels = np.where(np.nan_to_num(X).any(axis=1), labels, -1)  # an empty row has no metagene
    if done.task.biclusters:
        tables["biclusters"] = bicluster_table(model, samples, features)
        labels = np.where(
            samples.isin(tables["biclusters"].query("kind == 'sample'")["id"]), labels, -1
        )
    step = "They lie on a high common level, so the method took each feature's least off first."
    steps = (step,) * bool(np.any(getattr(model, "baseline_", 0)))
    return Described(len(model.components_), labels, confidence, tables, steps)


def _of_blocks(done: Fit, entry: catalog.Entry, samples: pd.Index, features: pd.Index) -> Described:
    model, labels, X = done.model, done.labels, done.fitted.X
    if entry.spectral:
        tables = {
            "biclusters": cocluster_table(model, samples, features),
            "shown": _shown(done, labels, samples, features),
        }
        return Described(model.n_clusters_, labels, model.confidence_, tables)
    tables = (code_tables if entry.binary else box_tables)(model, X, samples, features)
    confidence = np.full(len(samples), np.nan)
    if entry.binary and "biclusters" in tables:
        firsts = tables["biclusters"].query("kind == 'sample'").drop_duplicates("id")
        confidence = firsts.set_index("id")["weight"].reindex(samples).to_numpy(float)
    return Described(model.n_clusters_, labels, confidence, tables)


def _of_partition(done: Fit, samples: pd.Index, features: pd.Index) -> Described:
    model, own = done.model, done.labels
    number = np.full(own.max() + 2, -1)  # the last is for the label -1
    in_its_own_order = hasattr(model, "confidence_") or hasattr(model, "breaks_")
    number[own[own >= 0]] = own[own >= 0] if in_its_own_order else largest_first(own[own >= 0])
    labels = number[own]
    tables = graph_tables(model, labels) | structure_tables(done, number, samples, features)
    confidence = getattr(model, "confidence_", np.full(len(labels), np.nan))
    if "memberships" in tables:
        confidence = tables["memberships"].to_numpy()[np.arange(len(labels)), labels]
    if dictionary := getattr(model, "dictionary_", None):
        means = pd.DataFrame({"mean": done.fitted.X.mean(axis=0)}, features)
        tables |= {"dictionary": dictionary, "centres": means}
    k = model.n_clusters_ if in_its_own_order else int(labels.max()) + 1
    return Described(k, labels, confidence, tables, _choices(model, labels, samples))


def _shown(done: Fit, labels: Ints, samples: pd.Index, features: pd.Index) -> pd.DataFrame:
    X = np.nan_to_num(done.fitted.X)
    drawn = shown_features(X, done.model, labels, biclusters=done.task.biclusters)
    some = slice(None, None, 1 + len(X) // _MOST_SHOWN)
    return pd.DataFrame(X[some, drawn], samples[some], features[drawn])


def _choices(model: Any, labels: Ints, samples: pd.Index) -> tuple[str, ...]:
    if (medoids := getattr(model, "medoid_indices_", None)) is not None:
        in_order = samples[medoids[labels[medoids].argsort()]]
        return (f"The medoids of the groups are {listed(list(in_order), 20)}.",)
    if not (choice := getattr(model, "choice_", None)):
        return ()
    by_contrast = choice["features"] == "contrast"
    features = "the images' local contrast" if by_contrast else "the values themselves"
    steps = (f"The clearest graph came from {choice['regression']} regression on {features}.",)
    flats = ("The groups are flat, so a model of each subspace gave the labels.",)
    return steps + flats * choice["flats"]
