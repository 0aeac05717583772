"""Pictures as arrays."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageOps, ImageStat, UnidentifiedImageError

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_PIXELS
from unshuffle._core.paths import user_path
from unshuffle.io._formats.deep_colour import deep_colour, has_deep_colour
from unshuffle.io._stream import naming, opened, reporting_damage

_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM")
_TURNED = (5, 6, 7, 8)  # EXIF's orientations that swap the sides
_LIGHT = 200 / 255  # a drawing that is lighter is laid on black


class ImageHeader(NamedTuple):
    size: tuple[int, int]  # the height and the width, as a viewer shows it
    bits: int  # of each channel


@contextmanager
def _opened(path: Path, name: str) -> Iterator[Image.Image]:
    damage = reporting_damage("the image", SyntaxError, TypeError, ValueError)
    with naming(name), opened(path) as stream, damage:
        try:
            image = Image.open(stream, formats=_FORMATS)
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield image
        except UnidentifiedImageError:
            raise InputError(f"this is no image in {', '.join(_FORMATS)}.") from None
        except (Image.DecompressionBombError, Image.DecompressionBombWarning):
            raise InputError(f"the image has over {MAX_PIXELS:,} pixels, the limit.") from None


def _refusing_bombs() -> Any:
    return warnings.catch_warnings(action="error", category=Image.DecompressionBombWarning)


def read_image(path: str | PathLike[str]) -> tuple[Any, list[str]]:
    """Read one picture, the way up that a viewer shows it.

    Parameters
    ----------
    path : str or path
        A PNG, JPEG, TIFF, BMP, GIF, WebP or PPM file.

    Returns
    -------
    pixels : array of shape (height, width) or (height, width, 3)
        In the depth of the file. Transparent parts are laid on a plain ground.
    notes : list of str
        What was left out, if the file has several pictures.
    """
    with _refusing_bombs(), _opened(user_path(path), str(path)) as image:
        frames = getattr(image, "n_frames", 1)
        notes = [f"The file has {frames:,} pictures; the first was read."] if frames > 1 else []
        return _pixels(image), notes


def as_image(picture: Any) -> Any:
    """A PIL image or an array in memory, in the form that `read_image` gives."""
    if isinstance(picture, Image.Image):
        return np.asarray(_flattened(picture))
    pixels = np.asarray(picture)
    if pixels.ndim not in (2, 3) or pixels.shape[2:] not in ((), (1,), (3,), (4,)):
        raise InputError(
            f"An image is an array of height × width, or × 3 for colour, not of shape "
            f"{pixels.shape}."
        )
    if pixels.dtype == bool:
        pixels = pixels * np.uint8(255)
    return pixels[..., 0] if pixels.shape[2:] == (1,) else pixels


def image_header(path: Path, name: str) -> ImageHeader:
    with _refusing_bombs(), _opened(path, name) as image:
        is_tiff = image.format == "TIFF"
        if is_tiff and getattr(image, "n_frames", 1) > 1:
            raise InputError("this is a stack of pictures. Save each as a file, or all as .npy.")
        bits = _bits(image)
        # Pillow gives the size of a TIFF file already turned.
        turned = not is_tiff and image.getexif().get(ExifTags.Base.Orientation) in _TURNED
        return ImageHeader(image.size if turned else (image.height, image.width), bits)


def _bits(image: Image.Image) -> int:
    is_deep_grey = image.mode.startswith("I;16") or (image.mode, image.format) == ("I", "PPM")
    if is_deep_grey or has_deep_colour(image):
        return 16
    return 32 if image.mode in ("I", "F") else 8


def shrunk_image(path: Path, name: str, size: tuple[int, int], *, as_bytes: bool) -> Any:
    """Height × width × channels, of which a grey picture has one.

    With `as_bytes`, 16 bits become 8 first, so that the picture is rounded as an 8-bit copy is.
    """
    with _opened(path, name) as image:
        image.draft(None, (2 * max(size),) * 2)  # a JPEG file is decoded small, and so much sooner
        pixels = _pixels(image)
    if as_bytes and pixels.dtype != np.uint8:
        pixels = np.rint(pixels / np.float32(257)).astype(np.uint8)
    # Pillow resizes several channels at once only if they are bytes.
    planes = [pixels] if pixels.dtype == np.uint8 else np.atleast_3d(pixels).transpose(2, 0, 1)
    pixels = np.dstack([_resized(plane, size) for plane in planes])
    return pixels if np.ptp(pixels, axis=2).any() else pixels[..., :1]


def _resized(pixels: Any, size: tuple[int, int]) -> Any:
    image = Image.fromarray(pixels if pixels.dtype == np.uint8 else pixels.astype(np.float32))
    return np.asarray(image.resize(size[::-1], Image.Resampling.BICUBIC))


def _pixels(image: Any) -> Any:
    """Those of a file that is open and not yet loaded."""
    if not has_deep_colour(image):
        return np.asarray(_flattened(image))
    pixels = deep_colour(image.fp)
    if pixels.shape[2] == 3:
        return pixels
    white = np.iinfo(np.uint16).max
    colours = pixels[..., :3]
    opacity = pixels[..., 3:] / np.float32(white)
    is_light = opacity.any() and colours[opacity[..., 0] > 0].mean() > _LIGHT * white
    ground = 0 if is_light else white
    return np.rint(colours * opacity + ground * (1 - opacity)).astype(np.uint16)


def _flattened(image: Image.Image) -> Image.Image:
    image = ImageOps.exif_transpose(image)
    if image.mode in ("L", "F") or image.mode.startswith("I"):
        return image
    if image.has_transparency_data:
        image = image.convert("RGBA")
        light = ImageStat.Stat(image.convert("L"), image.getchannel("A"))
        ground = "black" if light.count[0] and light.mean[0] > _LIGHT * 255 else "white"
        image = Image.alpha_composite(Image.new("RGBA", image.size, ground), image)
    return image.convert("RGB")
