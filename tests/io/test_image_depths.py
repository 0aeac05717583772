"""Pictures of 16 bits, and pictures that a viewer turns."""

import struct
import zlib

import numpy as np
import pytest
from hypothesis import given, strategies as st
from PIL import ExifTags, Image, ImageOps

import unshuffle
from unshuffle import InputError
from unshuffle.io import read_image

COLOUR = np.random.default_rng(0).integers(0, 4096, (6, 9, 3)).astype(np.uint16)


def png(pixels):
    def chunk(content):
        return struct.pack(">I", len(content) - 4) + content + zlib.crc32(content).to_bytes(4)

    height, width, channels = pixels.shape
    header = struct.pack(">IIBB3x", width, height, 16, {2: 4, 3: 2, 4: 6}[channels])
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in pixels)
    chunks = b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))


def tiff(pixels, order="<", *, deflated=False, orientation=1):
    data = pixels.astype(f"{order}u2").tobytes()
    data = zlib.compress(data) if deflated else data
    height, width, _ = pixels.shape
    tags = {256: width, 257: height, 258: 16, 259: 8 if deflated else 1, 262: 2, 273: 256}
    tags |= {274: orientation, 277: 3, 278: height, 279: len(data)}
    entries = b"".join(struct.pack(f"{order}HHIH2x", tag, 3, 1, tags[tag]) for tag in tags)
    start = (b"II" if order == "<" else b"MM") + struct.pack(f"{order}HIH", 42, 8, len(tags))
    return (start + entries).ljust(256, b"\0") + data


FILES = {
    "png": png(COLOUR),
    "opaque png": png(np.dstack([COLOUR, np.full((6, 9), 65535)])),
    "tiff": tiff(COLOUR),
    "big-endian tiff": tiff(COLOUR, ">"),
    "deflated tiff": tiff(COLOUR, deflated=True),
    "deflated big-endian tiff": tiff(COLOUR, ">", deflated=True),
    "turned tiff": tiff(np.rot90(COLOUR), orientation=6),
    "ppm": b"P6 9 6 65535\n" + COLOUR.astype(">u2").tobytes(),
}


@pytest.mark.parametrize("form", FILES)
def test_colour_keeps_all_its_bits(tmp_path, form):
    for name in "ab":
        (tmp_path / f"{name}.tif").write_bytes(FILES[form])
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif")[0], COLOUR)
    np.testing.assert_array_equal(unshuffle.read(tmp_path).iloc[0], COLOUR.ravel())


def test_what_is_transparent_becomes_white(tmp_path):
    opacity = np.full((6, 9), 65535)
    opacity[0] = 0
    (tmp_path / "a.png").write_bytes(png(np.dstack([COLOUR, opacity])))
    pixels = read_image(tmp_path / "a.png")[0]
    assert (pixels[0] == 65535).all()
    np.testing.assert_array_equal(pixels[1:], COLOUR[1:])


def test_channels_that_would_be_cut_are_refused(tmp_path):
    (tmp_path / "a.png").write_bytes(png(COLOUR[..., :2]))
    with pytest.raises(InputError, match="16-bit channels"):
        read_image(tmp_path / "a.png")


@given(st.sampled_from([*FILES.values()]), st.integers(0, 300), st.binary(max_size=4))
def test_a_spoilt_picture_is_read_or_refused(tmp_path_factory, content, at, patch):
    path = tmp_path_factory.mktemp("any") / "a"
    path.write_bytes(content[:at] + patch + content[at + len(patch) :])
    try:
        assert read_image(path)[0].size
    except InputError as error:
        assert str(error).startswith(str(path))


@pytest.fixture
def picture(rng):
    return rng.integers(0, 256, (80, 100), np.uint8)


@pytest.mark.parametrize("ending", ["png", "tif", "pgm"])
def test_copies_in_8_and_in_16_bits_are_equal(tmp_path, picture, ending):
    Image.fromarray(picture).save(tmp_path / "a.png")
    Image.fromarray(picture * np.uint16(257)).save(tmp_path / f"b.{ending}")
    (tmp_path / "c.png").write_bytes(png(np.dstack([picture * np.uint16(257)] * 3)))
    dataset = unshuffle.inspect(tmp_path).dataset
    assert (dataset.values == dataset.values[0]).all()
    assert "Reduced 2 images from 16 bits to 8" in dataset.notes[-1]


@pytest.mark.parametrize("factor", [np.uint16(1), np.uint16(16), np.uint16(64), np.float32(1)])
def test_depths_that_cannot_be_matched_are_refused(tmp_path, picture, factor):
    Image.fromarray(picture).save(tmp_path / "a.png")
    Image.fromarray(picture * factor).save(tmp_path / "b.tif")
    with pytest.raises(InputError, match=r"b\.tif has (16|32) bits .* one bit depth"):
        unshuffle.read(tmp_path)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(
    ("ending", "options"), [("png", {}), ("tif", {}), ("tif", {"compression": "tiff_lzw"})]
)
def test_a_turned_picture_equals_an_upright_one(tmp_path, picture, orientation, ending, options):
    stored = Image.fromarray(picture[:20, :30])
    stored.getexif()[ExifTags.Base.Orientation] = orientation
    upright = np.asarray(ImageOps.exif_transpose(stored))
    stored.save(tmp_path / f"a.{ending}", exif=stored.getexif(), **options)
    Image.fromarray(upright).save(tmp_path / "b.png")
    np.testing.assert_array_equal(unshuffle.read(tmp_path), [upright.ravel()] * 2)
    np.testing.assert_array_equal(read_image(tmp_path / f"a.{ending}")[0], upright)
