"""The real matrices under UNSHUFFLE_DATA, in four labelled collections and two without groups.

Every third set of a collection, by name, was held out while the search was designed.
"""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

GENOTYPES = ("ehgdp", "hapmap3", "kg_aims", "kg_phase1", "microbov", "nancycats")
UNLABELLED = ("Ambiguous", "Excluded", "Unlabeled", "Unknown", "Unclassified neurons")
LABELLED = ("bulk", "cohorts", "cells", "genotypes")


class RealSet(NamedTuple):
    collection: str
    path: Path
    held_out: bool

    @property
    def name(self):
        return self.path.stem

    def read(self):
        """The matrix, and each sample's published class."""
        with np.load(self.path) as stored:
            if "X" in stored:
                return stored["X"], stored["y"]
            parts = stored["data"], stored["indices"].astype(np.int32), stored["indptr"]
            return sparse.csr_array(parts, tuple(stored["shape"])), stored["y"]


def real_sets(*collections):
    folder = Path(os.environ["UNSHUFFLE_DATA"])
    omics = sorted(folder.glob("omics/*.npz"))
    cells = sorted(folder.glob("cells/*.npz"))
    paths = {
        "bulk": [path for path in omics if not _is_negative(path)],
        "cohorts": sorted(folder.glob("expression/*.npz")),
        "cells": [path for path in cells if not _is_negative(path) and path.stem not in GENOTYPES],
        "genotypes": [path for path in cells if path.stem in GENOTYPES],
        "bulk without groups": [path for path in omics if _is_negative(path)],
        "cells without groups": [path for path in cells if _is_negative(path)],
    }
    return [
        RealSet(collection, path, held_out=place % 3 == 2)
        for collection in collections or LABELLED
        for place, path in enumerate(paths[collection])
    ]


def _is_negative(path):
    return path.stem.startswith("neg_")


def true_k(classes):
    return len(set(classes) - set(UNLABELLED))


def agreement(classes, labels):
    """The ARI on the samples that have a class. Label 0 is "no group", and one group scores 0."""
    known = ~np.isin(classes, UNLABELLED)
    return adjusted_rand_score(classes[known], labels[known]) if labels.max() > 1 else 0.0
