"""Clusters described by their centres."""

from unshuffle.centroid._hartigan import Partitions, hartigan_kmeans

__all__ = ["Partitions", "hartigan_kmeans"]
