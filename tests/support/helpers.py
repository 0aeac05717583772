"""What the tests of several files share, apart from fixtures."""

import json
from itertools import product
from pathlib import Path

import numpy as np
from hypothesis import strategies as st
from scipy.linalg import block_diag
from sklearn.datasets import load_iris
from sklearn.metrics import adjusted_rand_score

import unshuffle

ROOT = Path(__file__).parents[2]
SPECIMENS = ROOT / "tests" / "specimens"

# The groups of the fixtures `cohort` and `counts`.
TRUTH = [1] * 18 + [2] * 12

IRIS, SPECIES = load_iris(return_X_y=True)
SCALED = (IRIS - IRIS.mean(axis=0)) / np.ptp(IRIS, axis=0)

seeds = st.integers(0, 10**6)
rngs = st.integers(0, 10_000).map(np.random.default_rng)


def noise(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape)


def agree(first, second):
    return adjusted_rand_score(first, second) == 1


def within(X, labels):
    """The sum of squares within the groups."""
    return sum(np.sum((X[labels == j] - X[labels == j].mean(axis=0)) ** 2) for j in set(labels))


def discovered(X):
    return unshuffle.discover(X, runs=10, n_jobs=1)


def cliques(*sizes):
    """A graph of separate cliques, and the clique of each vertex."""
    graph = block_diag(*(np.ones((n, n)) for n in sizes))
    return graph, np.repeat(range(len(sizes)), sizes)


def random_graph(seed, n, density=0.6):
    """Connected, by a path."""
    rng = np.random.default_rng(seed)
    upper = np.triu(rng.random((n, n)) * (rng.random((n, n)) < density), 1) + 0.05 * np.eye(n, k=1)
    return upper + upper.T


def bisections(n):
    return [np.array([0, *rest]) for rest in product((0, 1), repeat=n - 1) if any(rest)]


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def summary():
    """That of the result in `out`."""
    return json.loads(Path("out/summary.json").read_text())
