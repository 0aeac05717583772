"""Misplaced samples of each NMF variant and its classical rivals, as a Markdown table.

Usage: UNSHUFFLE_DATA=... python benchmarks/nmf_accuracy.py
Each method gets the 1,000 most variable genes as they are, and the true k. Without UNSHUFFLE_DATA
only the bundled leukemias are used.
"""

import os
from pathlib import Path

import numpy as np
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.decomposition import PCA, FastICA

import unshuffle
from unshuffle.catalog import CATALOG
from unshuffle.datasets import load_golub
from unshuffle.metrics import misplaced
from unshuffle.search.consensus import consensus_of
from unshuffle.search.method_runs import resampled_runs
from unshuffle.search.settings import check_settings

SEEDS = range(5)


def most_variable(X):
    X = np.asarray(X, float)
    return X[:, np.argsort(-X.var(axis=0))[:1000]]


def linkage(k, _):
    return AgglomerativeClustering(k, metric="correlation", linkage="average")


def kmeans(k, seed):
    return KMeans(k, n_init=10, random_state=seed)


def consensus(make):
    def labels(X, k, seed):
        (runs,) = resampled_runs(X, [k], check_settings(method=make(k, seed), runs=50), seed)
        return consensus_of(runs.labels, k).labels

    return labels


def ica(X, k, seed):
    """Sources across the genes, turned to positive skew; a sample goes to its largest."""
    model = FastICA(k, random_state=seed, max_iter=1000)
    sources = model.fit_transform(X.T)
    return (model.mixing_ * np.sign(np.sum(sources**3, axis=0))).argmax(axis=1)


def variant(name):
    return lambda X, k, seed: unshuffle.method(name, n_clusters=k, random_state=seed).fit_predict(X)


METHODS = {
    **{
        f"`{n}`": variant(n)
        for n, e in CATALOG.items()
        if e.factorises and e.needs != "classes" and n != "bayesian-nmf"  # that one takes logs
    },
    "Average linkage on correlation": lambda X, k, seed: linkage(k, seed).fit_predict(X),
    "Its consensus": consensus(linkage),
    "k-means": lambda X, k, seed: kmeans(k, seed).fit_predict(X),
    "Its consensus ": consensus(kmeans),
    "PCA (k components), then k-means": lambda X, k, seed: kmeans(k, seed).fit_predict(
        PCA(k, random_state=0).fit_transform(X)
    ),
    "ICA": ica,
    "A self-organising map": variant("som"),
}


def cohorts():
    yield "Golub", *load_golub()
    for name in ("cns", "medulloblastoma") if "UNSHUFFLE_DATA" in os.environ else ():
        with np.load(Path(os.environ["UNSHUFFLE_DATA"], "expression", f"{name}.npz")) as stored:
            yield name, stored["X"], stored["y"]


if __name__ == "__main__":
    sets = [(name, most_variable(X), y) for name, X, y in cohorts()]
    print("| Method |", " | ".join(f"{n}: {len(y)}, k = {len(set(y))}" for n, _, y in sets), "|")
    for title, labels in METHODS.items():
        errors = [
            [misplaced(y, labels(X, len(set(y)), seed)) for seed in SEEDS] for _, X, y in sets
        ]
        spans = [str(min(e)) if min(e) == max(e) else f"{min(e)}–{max(e)}" for e in errors]
        print(f"| {title.strip()} |", " | ".join(spans), "|", flush=True)
