"""Trees of clusters."""

from unshuffle.hierarchy._divisive import Divisive
from unshuffle.hierarchy._trees import linkage_of, ward_increments

__all__ = ["Divisive", "linkage_of", "ward_increments"]
