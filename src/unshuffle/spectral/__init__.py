"""Spectral clustering, in three stages: `build_graph`, `embed_graph` and `round_embedding`."""

from unshuffle.spectral._bach_jordan import BachJordan
from unshuffle.spectral._coclustering import Coclustering
from unshuffle.spectral._default import SpectralClustering
from unshuffle.spectral._embedding import Embedding, embed_graph, spectral_gaps, suggest_k
from unshuffle.spectral._ensemble import SpectralEnsemble
from unshuffle.spectral._graph import build_graph
from unshuffle.spectral._image import segment_image
from unshuffle.spectral._kernel_kmeans import KernelKMeans
from unshuffle.spectral._kernel_spectral import KernelSpectral
from unshuffle.spectral._multiway import (
    MarginSpectral,
    MeilaShi,
    NgJordanWeiss,
    ScottLonguetHiggins,
    SpectralICA,
)
from unshuffle.spectral._outliers import round_past_outliers
from unshuffle.spectral._recursive import KannanVempalaVetta, PeronaFreeman, RecursiveCut
from unshuffle.spectral._rounding import round_embedding
from unshuffle.spectral._symmetric_nmf import SpectralNMF

__all__ = [
    "BachJordan",
    "Coclustering",
    "Embedding",
    "KannanVempalaVetta",
    "KernelKMeans",
    "KernelSpectral",
    "MarginSpectral",
    "MeilaShi",
    "NgJordanWeiss",
    "PeronaFreeman",
    "RecursiveCut",
    "ScottLonguetHiggins",
    "SpectralClustering",
    "SpectralEnsemble",
    "SpectralICA",
    "SpectralNMF",
    "build_graph",
    "embed_graph",
    "round_embedding",
    "round_past_outliers",
    "segment_image",
    "spectral_gaps",
    "suggest_k",
]
