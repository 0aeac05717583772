"""What several layers gain over the best one, what a layer of noise costs, and false groups.

Usage: UNSHUFFLE_DATA=... python benchmarks/layers.py [cohorts] [null] [--draws N]
"""

import argparse
import os
from pathlib import Path

import numpy as np
import pandas as pd
from labels_only import discovered_labels
from simulate import WITHOUT_GROUPS, without_groups
from sklearn.metrics import adjusted_rand_score

import unshuffle

COHORTS = ("brca_mixomics", "brca_jive", "acc")
SEEDS = range(3)
HIDDEN = 0.3  # of the samples of a layer


def cohort(name):
    """Its layers, and each sample's published class."""
    layers = {}
    classes = {}
    for path in sorted(Path(os.environ["UNSHUFFLE_DATA"]).glob(f"omics/{name}__*.npz")):
        with np.load(path) as stored:
            samples = stored["sample_names"]
            table = pd.DataFrame(stored["X"], samples, stored["feature_names"])
            classes |= dict(zip(samples, stored["y"], strict=True))
        layers[path.stem.partition("__")[2]] = table
    return layers, pd.Series(classes)


def ari_at_true_k(layers, classes, seed):
    """A sample without a group counts as a class of its own."""
    samples = pd.concat([table.index.to_series() for table in layers.values()]).unique()
    labels = discovered_labels(layers, k=classes.nunique(), random_state=seed, n_jobs=1)
    return adjusted_rand_score(classes[samples], labels)


def variants(layers, samples, rng):
    first, *_ = layers
    largest = max(layers.values(), key=np.size)
    yield from ((f"only {name}", {name: table}) for name, table in layers.items())
    yield "all layers", layers
    noise = pd.DataFrame(rng.normal(size=(len(samples), 2000)), samples)
    yield "with noise", layers | {"noise": noise}
    unrelated = largest.set_axis(rng.permutation(largest.index))
    yield "with a layer of other samples", layers | {"unrelated": unrelated}
    yield f"30% lack {first}", layers | {first: hidden(layers[first], rng)}


def hidden(table, rng):
    return table.sample(frac=1 - HIDDEN, random_state=rng)


def cohorts():
    rows = []
    for name in COHORTS:
        layers, classes = cohort(name)
        for seed in SEEDS:
            for variant, given in variants(layers, classes.index, np.random.default_rng(seed)):
                rows.append((name, variant, ari_at_true_k(given, classes, seed)))
    table = pd.DataFrame(rows, columns=["cohort", "layers", "ARI at the true k"])
    means = table.groupby(["cohort", "layers"], sort=False)["ARI at the true k"].mean()
    print(means.round(2).to_string())
    single = means[means.index.get_level_values("layers").str.startswith("only")]
    print(f"Mean of the best single layers: {single.groupby('cohort').max().mean():.2f}")
    print(f"Mean with all layers: {means.xs('all layers', level='layers').mean():.2f}")


def null_layers(seed):
    """Two or three layers without groups. In every other draw they share their hidden causes."""
    rng = np.random.default_rng(seed)
    n = int(rng.choice([40, 60, 100, 200]))
    count = int(rng.integers(2, 4))
    kinds = rng.choice(list(WITHOUT_GROUPS), count)
    if seed % 2:
        return [without_groups(kind, seed + 1000 * at, n, 500) for at, kind in enumerate(kinds)]
    whole = without_groups(kinds[0], seed, n, 500 * count)
    return np.array_split(whole, min(count, whole.shape[1]), axis=1)


def null(draws):
    counts = {"complete": 0, "30% lack each layer": 0}
    for seed in range(10_000, 10_000 + draws):
        rng = np.random.default_rng(seed)
        tables = list(map(pd.DataFrame, null_layers(seed)))
        for name, given in zip(counts, [tables, [hidden(t, rng) for t in tables]], strict=True):
            try:
                labels = discovered_labels(dict(enumerate(given)), runs=10, n_jobs=1)
            except unshuffle.InputError as error:
                print(f"Draw {seed} was refused: {error}")
                continue
            counts[name] += labels.max() > 1
    for name, count in counts.items():
        print(f"Without groups, {name}: called grouped in {count} of {draws} draws")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["cohorts", "null"])
    parser.add_argument("--draws", type=int, default=100)
    options = parser.parse_args()
    if "cohorts" in options.parts and "UNSHUFFLE_DATA" in os.environ:
        cohorts()
    elif "cohorts" in options.parts:
        print("The cohorts were skipped: UNSHUFFLE_DATA is not set.")
    if "null" in options.parts:
        null(options.draws)
