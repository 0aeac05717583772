"""The tools that our users have now, run as their manuals suggest."""

import subprocess
import warnings
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy import sparse

# k-means on 80% of the samples, 50 times. k is that of the least PAC, up to 10.
R_SCRIPT = """
arguments <- commandArgs(TRUE)
X <- t(as.matrix(read.csv(arguments[1], header = FALSE)))
most <- min(10, floor(0.8 * ncol(X)) - 1)
true_k <- as.integer(arguments[2])
pdf(NULL)
runs <- suppressMessages(ConsensusClusterPlus::ConsensusClusterPlus(
  X, maxK = max(most, true_k), reps = 50, clusterAlg = "km", distance = "euclidean", seed = 1
))
pac <- sapply(2:most, function(k) {
  pairs <- runs[[k]]$consensusMatrix[lower.tri(runs[[k]]$consensusMatrix)]
  mean(pairs > 0.1 & pairs < 0.9)
})
labels <- cbind(runs[[which.min(pac) + 1]]$consensusClass, runs[[true_k]]$consensusClass)
write.csv(labels, arguments[3], row.names = FALSE)
"""


def consensus_cluster_plus(X, true_k):
    """The labels at its own k and at the true one, from 2,000 logged and centred features."""
    X = np.asarray(X, float)
    if np.nanmin(X) >= 0 and np.nanmax(X) > 50:
        if np.nanmean(X.round() == X) > 0.4 and np.nanmin(X) == 0:
            X = 1e6 * X / np.nansum(X, axis=1, keepdims=True)
        X = np.log2(1 + X)
    X = np.nan_to_num(X - np.nanmedian(X, axis=0))
    X = X[:, np.argsort(-X.var(axis=0))[:2000]]
    with TemporaryDirectory() as scratch:
        np.savetxt(Path(scratch, "X.csv"), X, "%.5g", ",")
        command = ["Rscript", "-e", R_SCRIPT, "X.csv", str(true_k), "labels.csv"]
        subprocess.run(command, cwd=scratch, check=True, capture_output=True)
        return pd.read_csv(Path(scratch, "labels.csv")).to_numpy().T


@cache
def _as_scanpy_expects():
    """Scanpy 1.11 cannot take the sparse arrays that newer PyNNDescent returns."""
    from pynndescent import PyNNDescentTransformer

    plain = PyNNDescentTransformer.fit_transform
    PyNNDescentTransformer.fit_transform = lambda *given: sparse.csr_matrix(plain(*given))


def scanpy_leiden(X, logged=False, resolution=1, markers=False):
    """Labels from 0. A panel of a few markers is taken as it is."""
    import scanpy as sc

    _as_scanpy_expects()
    warnings.simplefilter("ignore")
    cells = sc.AnnData(
        sparse.csr_matrix(X, dtype=np.float32) if sparse.issparse(X) else X.astype(np.float32)
    )
    if not logged and X.shape[1] > 10:
        sc.pp.normalize_total(cells)
        sc.pp.log1p(cells)
    if X.shape[1] > 2000:
        sc.pp.highly_variable_genes(cells, n_top_genes=2000)
    if X.shape[1] > 50:
        sc.pp.pca(cells)
    sc.pp.neighbors(cells)
    sc.tl.leiden(cells, resolution=resolution, flavor="igraph", n_iterations=2)
    if markers:
        sc.tl.rank_genes_groups(cells, "leiden", method="wilcoxon")
    return cells.obs["leiden"].cat.codes.to_numpy()
