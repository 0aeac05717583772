"""Pre-ranked GSEA beside fgsea's stored results and gseapy, and the cost of a default run's part.

Usage: UNSHUFFLE_DATA=... python benchmarks/gene_sets.py
"""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from timing import cores, seconds

from unshuffle.analyses.enrichment import enrich
from unshuffle.analyses.gsea import preranked
from unshuffle.data.gene_sets import Members, matched_sets
from unshuffle.io import read_gmt


def fgsea_example(folder):
    """Its scores by gene, its sets of 15 to 500 of those genes, and its results for them."""
    folder = folder / "biology"
    scores = pd.read_table(folder / "fgsea_naive.vs.th1.rnk.gz", dtype={"ID": str}, index_col=0)
    stored = pd.read_table(folder / "fgsea_res.tsv.gz", dtype={"pathway": str}, index_col=0)
    sets = {s.description: s.genes for s in read_gmt(folder / "fgsea_mouse.reactome.gmt.gz")}
    return (
        scores["t"].sort_values(ascending=False),
        {name: sets[name] for name in stored.index},
        stored,
    )


def both_ways(scores, sets):
    """Score, normalised score and p-value by set, with the falling `scores` as weights."""
    place = {gene: number for number, gene in enumerate(scores.index)}
    places = [[place[gene] for gene in set(genes) if gene in place] for genes in sets.values()]
    members = Members(np.concatenate(places), np.array([*map(len, places)]))
    ranks = np.arange(len(scores))[None]
    weights = scores.abs().to_numpy()
    up = preranked(ranks, weights, members, np.random.default_rng(0))
    down = preranked(ranks[:, ::-1], weights[::-1], members, np.random.default_rng(1))
    columns = {
        "ES": up.scores,
        "NES": np.where(up.scores > 0, up.normalised, -down.normalised),
        "pval": np.where(up.scores > 0, up.p_values, down.p_values),
    }
    return pd.DataFrame({name: values[0] for name, values in columns.items()}, list(sets))


def agreement(name, ours, theirs):
    factors = np.exp(np.abs(np.log(ours / theirs)))
    print(
        f"p beside {name} ({len(factors)} sets, down to {theirs.min():.0e}): off by a factor "
        f"of {factors.median():.2f} at the median and {factors.max():.2f} at most"
    )


def main():
    import gseapy

    folder = Path(os.environ["UNSHUFFLE_DATA"])
    scores, sets, stored = fgsea_example(folder)
    ours = both_ways(scores, sets)
    print(f"Scores beside fgsea's: off by at most {(ours['ES'] - stored['ES']).abs().max():.0e}")
    counted = stored.index[stored["nMoreExtreme"] >= 20]
    agreement("fgsea's", ours["pval"][counted], stored["pval"][counted])

    runs = {}

    def peer(**options):
        found = gseapy.prerank(scores, sets, min_size=15, max_size=500, threads=1, **options)
        runs["last"] = found.res2d.set_index("Term")["NOM p-val"].astype(float)

    with cores(1):
        print(f"unshuffle: {seconds(lambda: both_ways(scores, sets), 3):.2f} s")
        print(f"gseapy, 1,000 permutations: {seconds(peer):.2f} s")
        print(f"gseapy, multilevel: {seconds(lambda: peer(method='multilevel')):.2f} s")
        small = runs["last"][runs["last"] < 1e-3]
        agreement("gseapy's multilevel ones", ours["pval"][small.index], small)

        genes = pd.Index(np.load(folder / "cells/pbmc3k.npz")["feature_names"])
        for k in (3, 15):
            noise = pd.DataFrame(np.random.default_rng(0).normal(size=(len(genes), k)), genes)
            took = seconds(lambda noise=noise: enrich(noise, matched_sets(None, genes), 0), 3)
            print(f"The bundled sets in {k} lists of {len(genes):,} genes: {took:.2f} s")


if __name__ == "__main__":
    main()
