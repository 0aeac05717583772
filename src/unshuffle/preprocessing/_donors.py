"""Aligning cells across donors, whose effect differs from one kind of cell to the next.

As in Harmony (Korsunsky et al. 2019), cells are shared out among states that are made to hold all
donors, and each donor's offset is measured within each state. Here the offsets are those of the
features and not of a few components, because each group is later searched with its own.
"""

import numpy as np
from scipy.special import softmax

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.centring import principal_scores
from unshuffle._core.labels import indicators
from unshuffle.data.scales import MANY_FEATURES
from unshuffle.preprocessing._features import HIGHLY_VARIABLE, most_variable, standardised
from unshuffle.preprocessing._protection import protected_effects

FEWEST_CELLS = 500
_FEWEST_PER_DONOR = 50  # in the donor of the median cell

# These were set with benchmarks/donors.py.
_COMPONENTS = 25
_STATES = 10, 50  # the fewest and the most
_CELLS_PER_STATE = 100
_SOFTNESS = 0.07  # in cosine similarity
_DIVERSITY = 2
_PRIOR_CELLS = 2  # a donor with so many cells in a state gets half of its offset there
_ROUNDS = 8
_BLOCKS = 10


def shared_states(values: Floats, donors: Ints, order: Ints, scale: str) -> Floats | None:
    """Each cell's share in each state; None if the cells are too few. `order` shuffles them."""
    sizes = np.bincount(donors)
    if sizes.max() == len(values) or values.shape[1] < MANY_FEATURES:
        return None
    if len(values) < FEWEST_CELLS or np.median(sizes[donors]) < _FEWEST_PER_DONOR:
        return None
    columns = np.sort(most_variable(values, HIGHLY_VARIABLE))
    scaled = standardised(values[np.ix_(order, columns)].astype(np.float32, copy=False), scale)
    donors = np.unique(donors[order], return_inverse=True)[1]
    return _balanced_shares(_points(scaled, donors), donors)[order.argsort()]


def offsets_by_state(
    values: Floats, donors: Ints, states: Floats, design: Floats, protected: Floats
) -> Floats:
    """What aligns the donors within each state, but keeps the effects of `protected` columns."""
    if protected.any():
        own = protected_effects(values, design, protected)
        values = values - protected.astype(values.dtype) @ own.astype(values.dtype)
    return _offsets(values, donors, states)


def _points(scaled: Floats, donors: Ints) -> Floats:
    """The cells on the axes along which they vary within donors.

    The points keep their donors' means, which say as much of the kinds of cell as of the donor.
    Were they equal, the main kind of one donor would lie on top of the main kind of another.
    """
    means = indicators(donors).astype(np.float32).T @ scaled / np.bincount(donors)[:, None]
    within = scaled - means.astype(np.float32)[donors]
    scores = principal_scores(within, _COMPONENTS).astype(np.float32)
    return scaled @ (within.T @ scores / np.sum(scores**2, axis=0))


def _balanced_shares(points: Floats, donors: Ints) -> Floats:
    """Soft k-means on the directions of the points, which are aligned afresh in each round."""
    from sklearn.cluster import kmeans_plusplus  # slow to import

    directions = _unit(points)
    count = int(np.clip(len(points) // _CELLS_PER_STATE, *_STATES))
    centres = kmeans_plusplus(directions, count, random_state=0)[0]
    for _ in range(_ROUNDS):
        shares = softmax(directions @ centres.T / _SOFTNESS, axis=1)
        centres = _unit(shares.T @ directions)

    members = indicators(donors).astype(np.float32)
    usual = np.bincount(donors)[:, None] / len(donors)
    for _ in range(_ROUNDS):
        fits = directions @ _unit(shares.T @ directions).T / _SOFTNESS
        counts = members.T @ shares
        # A state draws the cells of a donor that it lacks. All at once, they would overshoot.
        for block in np.array_split(np.arange(len(points)), _BLOCKS):
            counts -= members[block].T @ shares[block]
            expected = usual * counts.sum(axis=0)
            lack = np.log((2 * expected + 1) / (expected + counts + 1))
            shares[block] = softmax(fits[block] + _DIVERSITY * lack[donors[block]], axis=1)
            counts += members[block].T @ shares[block]
        directions = _unit(points - _offsets(points, donors, shares))
    return shares


def _offsets(values: Floats, donors: Ints, shares: Floats) -> Floats:
    """By cell and feature, how far its donor lies from all donors in the cell's states."""
    shares = np.where(shares > 1e-6, shares, 0)  # denormal numbers are slow
    centres = shares.T @ values / (shares.sum(axis=0)[:, None] + 1e-6)
    offsets = np.empty_like(values)
    for donor in np.unique(donors):
        own = donors == donor
        sizes = shares[own].sum(axis=0)[:, None]
        excess = shares[own].T @ values[own] - sizes * centres
        offsets[own] = shares[own] @ (excess / (sizes + _PRIOR_CELLS))
    return offsets


def _unit(points: Floats) -> Floats:
    return points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-12)
