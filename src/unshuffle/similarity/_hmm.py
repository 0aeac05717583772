"""Scores of proteins against a profile hidden Markov model of each, as phmmer gives (Eddy 2011)."""

import re

import numpy as np

from unshuffle._core.arrays import Floats
from unshuffle._core.extras import import_extra
from unshuffle._runtime.parallel import parallel_map

# Looser than phmmer's filters: its weak hits hold the distant members of a family together.
_FILTERS = {"F1": 0.1, "F2": 0.02, "F3": 0.005}
# The calibration serves only those filters, so it can be rough.
_CALIBRATION = {"EmN": 20, "EvN": 20, "EfN": 20}


def hmm_bits(proteins: list[str], n_jobs: int | None = None) -> Floats:
    """The bit score of the longer of each pair under the model of the shorter; 0 for no hit."""
    easel = import_extra("pyhmmer.easel", "sequences")
    plan7 = import_extra("pyhmmer.plan7", "sequences")
    alphabet = easel.Alphabet.amino()
    order = sorted((i for i, p in enumerate(proteins) if p), key=lambda i: len(proteins[i]))
    digital = [
        easel.TextSequence(
            name=str(i).encode(), sequence=re.sub("[^A-Z]", "X", proteins[i])
        ).digitize(alphabet)
        for i in order
    ]
    bits = np.zeros((len(proteins), len(proteins)))

    def search(rank: int) -> None:
        background = plan7.Background(alphabet)
        *_, model = plan7.Builder(alphabet, **_CALIBRATION).build(digital[rank], background)
        pipeline = plan7.Pipeline(alphabet, background=background, Z=1, **_FILTERS)
        for hit in pipeline.search_hmm(model, easel.DigitalSequenceBlock(alphabet, digital[rank:])):
            bits[order[rank], int(hit.name)] = hit.score

    list(parallel_map(search, range(len(order)), n_jobs))
    return np.maximum(bits, bits.T)
