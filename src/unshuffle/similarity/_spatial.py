"""Which places on a map or a grid are neighbours."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from sklearn.utils import check_array

from unshuffle._core.arrays import Floats, Ints, Sparse
from unshuffle._core.errors import InputError
from unshuffle._core.graphs import check_edges
from unshuffle._core.parameters import check_count

_SLACK = 0.05  # of a grid's step, for coordinates that were rounded


def spatial_graph(coordinates: Any, n_neighbours: int = 6, geographic: bool = False) -> Sparse:
    """Return the graph of neighbouring places, for Ward's `connectivity`.

    On a regular grid, square or hexagonal, which may have holes, a place is linked to the
    adjacent cells. Elsewhere it is linked to its `n_neighbours` nearest places. Components are
    joined by their shortest links. Rows at one place are linked to each other and share its
    neighbours.

    Parameters
    ----------
    coordinates : array of shape (n_samples, n_dimensions)
        The place of each sample.
    n_neighbours : int, default=6
        The number of neighbours of a place that is not on a grid.
    geographic : bool, default=False
        The two columns are longitude and latitude in degrees.

    Returns
    -------
    sparse array of shape (n_samples, n_samples)
        Symmetric and connected, with a 1 for each link.
    """
    check_count("n_neighbours", n_neighbours)
    given = _checked(coordinates, geographic)
    count = min(n_neighbours, len(given) - 1)
    check_edges(2 * count * len(given))
    places, place_of = np.unique(given, axis=0, return_inverse=True)
    points = _on_sphere(places) if geographic else places / (np.abs(places).max() or 1)
    links = _neighbours(places, points, count, geographic)
    return _between_rows(_connected(points, links), place_of.ravel(), count)


def _checked(coordinates: Any, geographic: bool) -> Floats:
    given = check_array(coordinates, dtype=np.float64, ensure_all_finite=False, copy=True)
    unknown = ~np.isfinite(given).all(axis=1)
    if unknown.any():
        raise InputError(f"Row number {unknown.argmax() + 1:,} lacks a coordinate. Remove it.")
    if geographic:
        if given.shape[1] != 2 or (np.abs(given) > [360, 90]).any():
            raise InputError(
                "Geographic coordinates are two columns in degrees: first the longitude, then the "
                "latitude, from -90 to 90."
            )
        given[:, 0] %= 360
    return given


def _on_sphere(places: Floats) -> Floats:
    east, north = np.radians(places).T
    radii = np.cos(north)
    return np.column_stack([radii * np.cos(east), radii * np.sin(east), np.sin(north)])


def _neighbours(places: Floats, points: Floats, count: int, geographic: bool) -> Ints:
    """Pairs of places, one pair a row."""
    if len(places) == 1:
        return np.empty((0, 2), dtype=np.intp)
    # A grid with oblong cells shows only in steps; a turned or hexagonal one only in distances.
    tree = KDTree(points)
    lattice = _lattice(places, geographic)
    grids = [_adjacent(view) for view in (lattice, tree) if view is not None]
    found = [links for links in grids if links is not None]
    if found:
        return max(found, key=len)
    near = tree.query(points, min(count + 1, len(points)))[1]
    return np.column_stack([np.arange(len(points)).repeat(near.shape[1]), near.ravel()])


def _lattice(places: Floats, geographic: bool) -> KDTree | None:
    """The places counted in steps along each axis, if every axis has a step of its own."""
    cells = np.empty(places.shape)
    periods = np.empty(places.shape[1])
    for axis, values in enumerate(places.T):
        levels, level_of = np.unique(values, return_inverse=True)
        is_longitude = geographic and axis == 0
        gaps = np.diff(levels, append=levels[0] + 360 if is_longitude else levels[-1])
        real = gaps[gaps > 1e-9 * gaps.sum()]
        steps = gaps / (real.min() if len(real) else 1)
        # A wide gap only parts two pieces of the grid, and so need not be whole steps.
        if (np.abs(steps - steps.round())[steps < 2] > _SLACK).any():
            return None
        steps = steps.round()
        cells[:, axis] = (steps.cumsum() - steps)[level_of]
        periods[axis] = max(steps.sum(), 1) if is_longitude else 2 * steps.sum() + 3
    return KDTree(cells % periods, boxsize=periods)


def _adjacent(tree: KDTree) -> Ints | None:
    """The pairs that are one step apart, if nearly every place has such a neighbour."""
    nearest = tree.query(tree.data, 2)[0][:, 1]
    step = nearest.min() * (1 + 2 * _SLACK)
    if not step or np.mean(nearest <= step) < 0.9:
        return None
    return tree.query_pairs(step, output_type="ndarray")


def _connected(points: Floats, links: Ints) -> Ints:
    """Add each component's shortest link to another until one is left (Borůvka)."""
    while True:
        count, components = connected_components(_graph(links, len(points)), directed=False)
        if count == 1:
            return links
        gaps = np.full(len(points), np.inf)
        partners = np.zeros(len(points), dtype=np.intp)
        # Any two components differ in some bit of their numbers, so a few searches cover all pairs.
        for bit in range(int(count - 1).bit_length()):
            side = (components >> bit) & 1 == 1
            for chosen in (side, ~side):
                own = np.flatnonzero(chosen)
                other = np.flatnonzero(~chosen)
                distances, nearest = KDTree(points[other]).query(points[own])
                closer = distances < gaps[own]
                gaps[own[closer]] = distances[closer]
                partners[own[closer]] = other[nearest[closer]]
        order = np.lexsort((gaps, components))
        closest = order[np.searchsorted(components[order], np.arange(count))]
        links = np.vstack([links, np.column_stack([closest, partners[closest]])])


def _between_rows(links: Ints, place_of: Ints, count: int) -> Sparse:
    """Rows at one place pair off with those at the next, as all pairs could be too many."""
    sizes = np.bincount(place_of)
    by_place = _graph(links, len(sizes))
    if len(sizes) == len(place_of):
        return by_place[place_of][:, place_of].sorted_indices()
    order = place_of.argsort(kind="stable")
    firsts = sizes.cumsum() - sizes
    ranks = order.argsort() - firsts[place_of]
    rows, places = by_place[place_of].nonzero()
    pairs = [np.column_stack([rows, order[firsts[places] + ranks[rows] % sizes[places]]])]
    for ahead in range(1, min(count + 1, sizes.max())):
        duplicates = order[firsts[place_of] + (ranks + ahead) % sizes[place_of]]
        pairs.append(np.column_stack([np.arange(len(duplicates)), duplicates]))
    return _graph(np.vstack(pairs), len(place_of))


def _graph(links: Ints, n: int) -> Sparse:
    heads, tails = links[links[:, 0] != links[:, 1]].T.astype(np.int32)
    graph = sparse.csr_array((np.ones(len(heads)), (heads, tails)), shape=(n, n))
    return (graph + graph.T).sign()
