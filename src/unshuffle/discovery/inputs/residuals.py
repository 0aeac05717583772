"""What the other columns of a mixed table do not predict of a discrete one.

Any category parts the samples into sets with empty space between them, even a coin toss. Only the
part that other columns bear out is evidence of groups. Guttman (1953) called it the image.
"""

import numpy as np

from unshuffle._core.arrays import Floats, Ints

_RIDGE = 1.0  # for columns with a range of about 1


def unpredicted(Y: Floats, sources: Ints, discrete: Ints) -> Floats:
    """The residuals of a ridge regression of each `discrete` source on all other sources.

    `sources` says which column of the table each column of Y comes from. The others get zeros.
    """
    residuals = np.zeros(Y.shape)
    if not len(discrete):
        return residuals
    # Blocks of the one precision matrix give every regression, and the SVD gives those blocks.
    centred = Y - Y.mean(axis=0)
    _, lengths, right = np.linalg.svd(centred, full_matrices=False)
    inverse = 1 / (lengths**2 + _RIDGE)
    scores = centred @ right.T * inverse  # the SVD's own scores differ between equal rows
    for source in discrete:
        own = sources == source
        axes = right[:, own]
        precision = np.eye(own.sum()) / _RIDGE + axes.T * (inverse - 1 / _RIDGE) @ axes
        residuals[:, own] = scores @ axes @ np.linalg.inv(precision)
    return residuals
