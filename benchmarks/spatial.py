"""`spatial-agents` against Ward's method on noisy planted maps.

Usage: python benchmarks/spatial.py [FIRST_SEED]
"""

import gc
import sys
import time

import numpy as np
from sklearn.metrics import adjusted_rand_score

import unshuffle
from unshuffle.similarity import spatial_graph

SIDE = 40
DRAWS = 10


def planted_map(shape, noise, seed, side=SIDE):
    """Places, their values and their regions. The regions' means are about 1 apart."""
    rng = np.random.default_rng(seed)
    places = np.indices((side, side)).reshape(2, -1).T / side
    if shape == "scattered":
        places = rng.random(places.shape)
    across, down = places.T
    if shape == "bands":
        regions = np.digitize(across + 0.08 * np.sin(9 * down + seed), [0.25, 0.5, 0.75])
    elif shape == "rings":
        regions = np.digitize(np.hypot(across - 0.5, down - 0.5), [0.15, 0.3, 0.42])
    elif shape == "river":  # two places wide, and an island of nine
        rows, columns = np.indices((side, side)).reshape(2, -1)
        regions = np.digitize(rows, [side // 2, side // 2 + 2])
        regions[(abs(rows - 8) < 2) & (abs(columns - 8) < 2)] = 3
    else:
        seeds = rng.random((6, 2))
        regions = np.linalg.norm(places[:, None] - seeds, axis=2).argmin(axis=1)
    means = np.eye(regions.max() + 1) / np.sqrt(2)
    return places, means[regions] + rng.normal(0, noise, (len(places), len(means))), regions


def squared_error(values, labels):
    return sum(values[labels == g].var(axis=0).sum() * np.sum(labels == g) for g in set(labels))


def scores(name, places, values, regions):
    model = unshuffle.method(name, n_clusters=len(set(regions)), connectivity=spatial_graph(places))
    start = time.process_time()
    labels = model.fit_predict(values)
    seconds = time.process_time() - start
    return adjusted_rand_score(regions, labels), squared_error(values, labels), seconds


def main(first_seed=10_000):
    scores("spatial-agents", *planted_map("bands", 1, 0))  # compile
    gc.disable()  # a collection takes longer than a fit
    print("| Map | Noise | ARI of `ward` | Of ours | Wins–losses | Error ratio | CPU ratio |")
    print("|---|---|---|---|---|---|---|")
    for shape in ("patches", "scattered", "bands", "rings", "river"):
        for noise in (0.2, 0.4, 0.7, 1.0):
            maps = [planted_map(shape, noise, first_seed + draw) for draw in range(DRAWS)]
            ward, ours = (
                np.array([scores(name, *each) for each in maps]).T
                for name in ("ward", "spatial-agents")
            )
            print(
                f"| {shape} | {noise} | {ward[0].mean():.3f} | {ours[0].mean():.3f} | "
                f"{np.sum(ours[0] > ward[0])}–{np.sum(ours[0] < ward[0])} | "
                f"{np.mean(ours[1] / ward[1]):.3f} | {ours[2].sum() / ward[2].sum():.1f} |"
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
