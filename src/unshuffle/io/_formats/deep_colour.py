"""Colour with 16 bits a channel, of which Pillow keeps only the high byte.

Told that the bytes of each value come in the other order, it keeps the low one instead. So a
picture is decoded twice.
"""

import re
import sys
from typing import Any, BinaryIO

import numpy as np
from PIL import Image, ImageOps, TiffImagePlugin

from unshuffle._core.errors import InputError

_RAW_MODE = re.compile(r"(RGB[AX]?;16)([BLN])")
_OTHER_ORDER = {"B": "L", "L": "B", "N": "B" if sys.byteorder == "little" else "L"}


def has_deep_colour(image: Any) -> bool:
    """Whether a file that is not yet loaded has more than a byte for each of several channels."""
    if len(image.getbands()) == 1 or not image.tile:
        return False
    if image.format == "TIFF":
        return max(image.tag_v2.get(TiffImagePlugin.BITSPERSAMPLE, (8,))) > 8
    if image.format == "PPM":
        return image.tile[0].codec_name == "ppm" and image.tile[0].args[1] > 255
    return image.format == "PNG" and ";16" in image.tile[0].args


def deep_colour(stream: BinaryIO) -> Any:
    """Height × width × 3, or × 4 with opacity; the way up that a viewer shows it."""
    high = _one_byte(stream, is_low=False)
    low = _one_byte(stream, is_low=True)
    return high.astype(np.uint16) * 256 + low


def _one_byte(stream: BinaryIO, *, is_low: bool) -> Any:
    image: Any = Image.open(stream, formats=("PNG", "TIFF", "PPM"))
    if image.format == "PPM":  # its own decoder would scale the values to a byte
        image.tile = [image.tile[0]._replace(codec_name="raw", args="RGB;16B")]
    in_planes = (
        image.format == "TIFF" and image.tag_v2.get(TiffImagePlugin.PLANAR_CONFIGURATION) == 2
    )
    first = image.tile[0].args
    mode = _RAW_MODE.fullmatch(first if isinstance(first, str) else first[0])
    if in_planes or not mode:
        raise InputError(
            "its 16-bit channels are stored in a way that is not read. Save it as an RGB PNG file."
        )
    if is_low:
        swapped = mode[1] + _OTHER_ORDER[mode[2]]
        image.tile = [_with_raw_mode(tile, swapped) for tile in image.tile]
    return np.asarray(ImageOps.exif_transpose(image))


def _with_raw_mode(tile: Any, mode: str) -> Any:
    return tile._replace(args=mode if isinstance(tile.args, str) else (mode, *tile.args[1:]))
