"""How clean a consensus matrix is. Its entries are the share of runs that join two samples."""

import numpy as np
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.spatial.distance import squareform

from unshuffle._core.arrays import Floats


def consensus_tree(consensus: Floats) -> Floats:
    """Average linkage on 1 − consensus, as a SciPy linkage matrix."""
    return linkage(squareform(1 - consensus, checks=False), "average")


def cophenetic(consensus: Floats) -> float:
    """Correlate 1 − consensus with its average-linkage tree (Brunet et al. 2004).

    NaN if all pairs have the same consensus.
    """
    distances = squareform(1 - consensus, checks=False).astype(np.float64)
    if np.ptp(distances) == 0:
        return np.nan
    return float(cophenet(consensus_tree(consensus), distances)[0])


def dispersion(consensus: Floats) -> float:
    """1 if every entry is 0 or 1, and 0 if every entry is ½ (Kim and Park 2007)."""
    return float(np.mean(4 * (consensus - 0.5) ** 2))


def pac(consensus: Floats) -> float:
    """The share of pairs whose consensus lies between 0.1 and 0.9 (Șenbabaoğlu et al. 2014)."""
    pairs = squareform(consensus, checks=False)
    return float(np.mean((pairs > 0.1) & (pairs < 0.9)))
