"""Whether there are groups, how many, and what marks them."""

from unshuffle.discovery._discover import discover
from unshuffle.discovery._result import DOUBTFUL_BELOW, Discovery
from unshuffle.discovery._settings import check_settings

__all__ = ["DOUBTFUL_BELOW", "Discovery", "check_settings", "discover"]
