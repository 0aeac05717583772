"""The pictures and the page of a segmented image."""

from base64 import b64encode
from io import BytesIO
from typing import Any

import numpy as np
from PIL import Image, ImageColor
from scipy import ndimage

from unshuffle.discovery import Segmentation
from unshuffle.report._style import COLOURS, colour

_TINT = 0.35
_PAGE_SIZE = 1400, 1400


def values(found: Segmentation) -> dict[str, Any]:
    numbered = Image.fromarray(found.labels)
    numbered.putpalette(_palette(found.k))
    picture = Image.fromarray(_as_bytes(found.image)).convert("RGB")
    overlay = picture if found.tinted else _tinted(picture, numbered)
    files = {"labels.png": _encoded(numbered, "PNG"), "overlay.png": _encoded(overlay, "PNG")}
    return {"files": files, "overlay": _inline(overlay), "picture": _inline(picture)}


def _tinted(picture: Image.Image, numbered: Image.Image) -> Image.Image:
    overlay = Image.blend(picture, numbered.convert("RGB"), _TINT)
    numbers = np.asarray(numbered)
    width = 2 + max(numbers.shape) // 1200
    borders = ndimage.maximum_filter(numbers, width) != ndimage.minimum_filter(numbers, width)
    overlay.paste("white", mask=Image.fromarray(borders))
    return overlay


def _inline(image: Image.Image) -> str:
    image.thumbnail(_PAGE_SIZE)
    return "data:image/jpeg;base64," + b64encode(_encoded(image, "JPEG")).decode()


def _palette(k: int) -> list[int]:
    """The groups' colours, each a shade off the last time it was used, so that none repeats."""
    colours = [
        [abs(v - (number - 1) // len(COLOURS)) for v in ImageColor.getrgb(colour(number))]
        for number in range(1, k + 1)
    ]
    return [0, 0, 0, *(value for each in colours for value in each), *[0] * 3 * (255 - k)]


def _as_bytes(image: Any) -> Any:
    if image.dtype == np.uint8:
        return image
    low, high = np.quantile(image, [0.001, 0.999]).astype(np.float32)
    return (
        ((image.astype(np.float32) - low) * (255 / (high - low or 1))).clip(0, 255).astype(np.uint8)
    )


def _encoded(image: Image.Image, kind: str) -> bytes:
    content = BytesIO()
    image.save(content, kind, quality=88, compress_level=3)
    return content.getvalue()
