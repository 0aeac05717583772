"""Clusters described by their centres."""

from unshuffle.centroid._classifiers import ClaNC, ShrunkenCentroids
from unshuffle.centroid._hartigan import Partitions, hartigan_kmeans

__all__ = ["ClaNC", "Partitions", "ShrunkenCentroids", "hartigan_kmeans"]
