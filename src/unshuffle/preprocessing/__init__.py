"""From values as users have them to values on which distances mean something."""

from unshuffle.preprocessing._disguise import Disguise
from unshuffle.preprocessing._prepare import Preparation, Prepared, prepare
from unshuffle.preprocessing._scales import SCALES, recognise_scale

__all__ = ["SCALES", "Disguise", "Preparation", "Prepared", "prepare", "recognise_scale"]
