"""Agreement with the published classes of real matrices, under default settings.

Usage: UNSHUFFLE_DATA=... python benchmarks/real_data.py [--peers] [COLLECTION ...]

With --peers, ConsensusClusterPlus runs on the bulk matrices and cohorts (it needs Rscript and the
package), and Scanpy with Leiden on the cells, in place of ours.
"""

import argparse
import os

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from labels_only import discovered_labels
from peers import consensus_cluster_plus, scanpy_leiden
from real_sets import LABELLED, agreement, real_sets, true_k

SEEDS = range(5)


def ours(each):
    X, classes = each.read()
    labels = discovered_labels(X, n_jobs=1)
    row = {"k": labels.max(), "ARI": agreement(classes, labels)}
    if each.collection != "cells":
        fixed = discovered_labels(X, k=true_k(classes), n_jobs=1)
        row["ARI at true k"] = agreement(classes, fixed)
    return row


def peer(each):
    X, classes = each.read()
    if each.collection == "genotypes":
        return {}
    if each.collection == "cells":
        return {"peer": agreement(classes, scanpy_leiden(X, resolution=0.5) + 1)}
    chosen, fixed = consensus_cluster_plus(X, true_k(classes))
    return {"peer": agreement(classes, chosen), "peer at true k": agreement(classes, fixed)}


def labelled(collections, tool):
    sets = real_sets(*collections)
    rows = Parallel(n_jobs=-1)(delayed(tool)(each) for each in sets)
    names = [
        (each.collection, "held out" if each.held_out else "design", each.name) for each in sets
    ]
    table = pd.DataFrame(
        rows, pd.MultiIndex.from_tuples(names, names=["collection", "part", "set"])
    )
    print(table.round(2).to_string())
    scores = table.drop(columns="k", errors="ignore")
    for levels in (["collection", "part"], ["collection"]):
        print(scores.groupby(levels, sort=False).mean().round(3).to_string())


def without_groups():
    def ks(each):
        X = each.read()[0]
        return [int(discovered_labels(X, random_state=seed, n_jobs=1).max()) for seed in SEEDS]

    sets = real_sets("bulk without groups", "cells without groups")
    found = Parallel(n_jobs=-1)(delayed(ks)(each) for each in sets)
    for each, counts in zip(sets, found, strict=True):
        print(f"{each.name}: k = {counts}, groups in {np.sum(np.array(counts) > 1)} runs")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("collections", nargs="*", help=", ".join([*LABELLED, "negative"]))
    parser.add_argument("--peers", action="store_true", help="run the peers in place of ours")
    options = parser.parse_args()
    asked = options.collections or [*LABELLED, "negative"]
    if "UNSHUFFLE_DATA" not in os.environ:
        parser.exit(message="Skipped: UNSHUFFLE_DATA is not set.\n")
    if chosen := [name for name in asked if name != "negative"]:
        labelled(chosen, peer if options.peers else ours)
    if "negative" in asked and not options.peers:
        without_groups()
