"""`unshuffle segment`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import summary
from PIL import Image

import unshuffle
from unshuffle import InputError


@pytest.fixture
def picture():
    pixels = np.random.default_rng(0).integers(0, 20, (60, 90, 3), np.uint8)
    pixels[:, 55:, 0] += 200
    pixels[:25, :55, 2] += 200
    return pixels


def test_segment_writes_labels_and_an_overlay(run, picture):
    Image.fromarray(picture).save("in.png")
    assert "3 segments, of 38.9%, 35.6% and 25.5%" in run("segment", "in.png", "-o", "out").stdout
    labels, overlay = (np.asarray(Image.open(f"out/{name}.png")) for name in ("labels", "overlay"))
    np.testing.assert_array_equal(
        labels, np.select([picture[..., 0] > 99, picture[..., 2] > 99], [1, 3], 2)
    )
    assert (overlay[:, 55] == 255).all()
    assert (overlay[:, 70] != 255).all()
    assert pd.read_csv("out/segments.csv").loc[0, ["pixels", "x", "y"]].tolist() == [2100, 72, 29.5]
    assert run("segment", "in.png", "--k", 2, "-o", "out").exit_code == 0
    assert summary()["k"] == 2
    with pytest.raises(InputError, match="segmented image"):
        unshuffle.load("out").predict(np.ones((1, 3)))


@pytest.mark.parametrize("form", ["16 bits", "turned", "palette", "transparent"])
def test_images_as_they_are_saved(run, picture, form):
    right = picture[..., 0] > 99
    if form == "16 bits":
        Image.fromarray(picture[..., 0].astype(np.uint16) * 90 + 300).save("in", "TIFF")
    elif form == "turned":
        tags = Image.Exif()
        tags[274] = 6
        Image.fromarray(np.rot90(picture[..., 0])).save("in", "JPEG", exif=tags, quality=95)
    elif form == "palette":
        Image.fromarray(picture[..., 0]).convert("RGB").quantize(9).save("in", "GIF")
    else:
        Image.fromarray(np.dstack([0 * picture, right * np.uint8(255)])).save("in", "PNG")
    run("segment", "in", "--k", 2, "-o", "out")
    np.testing.assert_array_equal(np.asarray(Image.open("out/labels.png")), 1 + right)


def test_damaged_and_vast_images_are_refused(run, picture):
    Image.fromarray(picture).save("in.png")
    Path("cut.png").write_bytes(Path("in.png").read_bytes()[:900])
    Image.new("1", (9000, 9000)).save("vast.png")
    for name, cause in [("cut.png", "truncated"), ("vast.png", "the limit")]:
        result = run("segment", name, "-o", "out")
        assert (result.exit_code, cause in result.stderr) == (2, True)
