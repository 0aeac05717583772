"""Ten neighbours of 100,000 points in 30 dimensions, by each library, on two cores.

Needs faiss-cpu, hnswlib, usearch and pynndescent. Recall is measured on 1,000 points.
"""

import sys
import time

import numpy as np
from shapes import blobs
from sklearn.neighbors import NearestNeighbors
from timing import cores

from unshuffle._runtime.blas import one_blas_thread
from unshuffle.similarity import neighbour_index

COUNT = 10


def ours(X):
    with one_blas_thread():
        index = neighbour_index(X, n_jobs=2)
        return index.order[index.neighbours(COUNT).indices][index.order.argsort()]


def scikit_learn(X):
    return NearestNeighbors(n_neighbors=COUNT, n_jobs=2).fit(X).kneighbors()[1]


def faiss_ivf(X):
    import faiss

    index = faiss.index_factory(X.shape[1], f"IVF{int(len(X) ** 0.5)},Flat")
    index.train(X)
    index.add(X)
    index.nprobe = 12
    return index.search(X, COUNT + 1)[1]


def faiss_hnsw(X):
    import faiss

    index = faiss.IndexHNSWFlat(X.shape[1], 16)
    index.add(X)
    return index.search(X, COUNT + 1)[1]


def hnswlib(X):
    from hnswlib import Index

    index = Index("l2", X.shape[1])
    index.init_index(len(X), M=16, ef_construction=40)
    index.add_items(X, num_threads=2)
    return index.knn_query(X, COUNT + 1, num_threads=2)[0]


def usearch(X):
    from usearch.index import Index

    index = Index(
        ndim=X.shape[1], metric="l2sq", dtype="f32", expansion_add=40, expansion_search=16
    )
    index.add(np.arange(len(X)), X, threads=2)
    return index.search(X, COUNT + 1, threads=2).keys


def pynndescent(X):
    from pynndescent import NNDescent

    return NNDescent(X, n_neighbors=COUNT + 1, n_jobs=2, random_state=0).neighbor_graph[0]


def measure(search, X):
    search(X if search is not scikit_learn else X[:1000])  # compiles, and warms memory up
    start = time.perf_counter()
    near = search(X)
    seconds = time.perf_counter() - start
    exact = NearestNeighbors(n_neighbors=COUNT + 1).fit(X).kneighbors(X[:1000])[1][:, 1:]
    recall = np.mean([np.isin(true, got).mean() for true, got in zip(exact, near, strict=False)])
    print(f"| {search.__name__} | {seconds:.2f} | {recall:.2f} |", flush=True)


if __name__ == "__main__":
    points = blobs(int(sys.argv[1]) if sys.argv[1:] else 100_000, 6)[0].astype(np.float32)
    with cores(2):
        for search in (ours, faiss_ivf, faiss_hnsw, hnswlib, usearch, pynndescent, scikit_learn):
            measure(search, points)
