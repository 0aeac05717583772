"""How near samples are to each other."""

from unshuffle.similarity._coordinates import principal_coordinates
from unshuffle.similarity._neighbours import Neighbours, nearest_neighbours

__all__ = ["Neighbours", "nearest_neighbours", "principal_coordinates"]
