"""Distances and neighbours between samples."""

from unshuffle.similarity._neighbours import Neighbours, nearest_neighbours

__all__ = ["Neighbours", "nearest_neighbours"]
