"""`unshuffle cluster` on folders of images and on NumPy files."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter

import unshuffle
from unshuffle.metrics import clustering_error

TRUTH = np.arange(66) // 22


@pytest.fixture
def faces():
    """Three patterns, each under 22 gradients of light."""
    rng = np.random.default_rng(0)
    patterns = gaussian_filter(rng.random((3, 24, 20)), (0, 0.7, 0.7))[TRUTH]
    light = 1 + np.tensordot(rng.uniform(-0.5, 0.5, (66, 2)), np.indices((24, 20)) / 12 - 1, 1)
    return (140 * patterns * light).clip(0, 255).astype(np.uint8)


def save(images, folder="faces", ending="png"):
    for number, image in enumerate(images):
        path = Path(folder, f"person{TRUTH[number]}", f"{number:02}.{ending}")
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(path)


def error():
    return clustering_error(TRUTH, pd.read_csv("out/samples.csv")["group"].fillna(-1)[:66])


def test_a_folder_of_images_from_end_to_end(run, faces):
    save(faces)
    Image.new("L", (20, 24)).save("faces/z black.PGM")
    Path("faces/README").write_text("Three people")
    result = run("cluster", "faces", "-o", "out")
    assert "67 images (person0/00.png" in result.stderr
    assert "of 22, 22 and 22. 1 more could not be placed" in result.stdout
    assert "go with folder" in result.stdout
    assert error() == 0
    assert not json.loads(Path("out/summary.json").read_text())["failures"]
    assert {"pictures", "affinity"} < {path.stem for path in Path("out/figures").iterdir()}
    found = unshuffle.load("out")
    shown = found.pictures.iloc[0].astype(float)
    assert np.corrcoef(shown, faces[int(shown.name[-6:-4])].ravel())[0, 1] > 0.99
    unshuffle.save(found, "again")
    assert Path("again/report.html").read_bytes() == Path("out/report.html").read_bytes()

    save(faces // 2 + 9, "new")
    run("predict", "out", "new", "-o", "placed.csv")
    assert pd.read_csv("placed.csv")["group"].tolist() == found.labels[:66].tolist()
    save(
        [
            np.kron(np.dstack([face, face, face // 2]), np.ones((2, 2, 1), np.uint8))
            for face in faces
        ],
        "other",
    )
    run("predict", "out", "other", "-o", "placed.csv")
    assert pd.read_csv("placed.csv")["group"].tolist() == found.labels[:66].tolist()
    save(faces[:, :20], "cropped")
    assert run("predict", "out", "cropped").exit_code == 2


@pytest.mark.parametrize("form", ["colour", "large", "some larger", "16 bits", "some grey"])
def test_images_as_they_are_saved(run, faces, form):
    coloured = [np.dstack([face, face // 2, 255 - face]) for face in faces]
    larger = [np.kron(face, np.ones((6, 6), np.uint8)) for face in faces]
    images = {
        "colour": coloured,
        "large": larger,
        "some larger": [*larger[:5], *faces[5:]],
        "16 bits": faces.astype(np.uint16) * 200,
        "some grey": [np.dstack([faces[0], faces[0], faces[0] + 1]), *faces[1:]],
    }[form]
    save(images, ending="jpg" if form == "large" else "tif")
    assert run("cluster", "faces", "--k", 3, "-o", "out").exit_code == 0
    assert error() == 0
    assert Path("out/figures/pictures.svg").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shape", "words"),
    [
        ((24, 20), []),
        ((24, 20), ["--method", "ssc-blocks"]),
        ((24, 20, 1), ["--method", "s3comp"]),
        ((480,), ["--set", "image_shape=24x20"]),
        ((480,), ["--method", "subspace", "--set", "image_shape=(24, 20)"]),
    ],
)
def test_numpy_files(run, faces, shape, words):
    np.save("faces.npy", faces.reshape(66, *shape))
    assert run("cluster", "faces.npy", "--k", 3, *words, "-o", "out").exit_code == 0
    assert error() == 0
    assert Path("out/figures/pictures.svg").exists()
    np.testing.assert_array_equal(unshuffle.read("faces.npy"), faces.reshape(66, -1))


def test_what_a_folder_holds(run, faces):
    save(faces)
    Path("faces/loop").symlink_to(".")
    for path in Path("faces").glob("p*/*.png"):
        path.with_suffix(".json").write_text("{}")
    assert unshuffle.read("faces").shape == (66, 480)
    for sample in "abc":
        Path(f"faces/{sample}.txt").write_text("g1\t5\ng2\t7\n")
    assert unshuffle.read("faces").shape == (3, 2)  # counts, and plots of them
    np.save("last.npy", np.moveaxis(faces, 0, -1))
    np.testing.assert_array_equal(
        unshuffle.read("last.npy", samples_in="columns"), faces.reshape(66, -1)
    )


def test_other_methods_show_images_too(run, faces):
    np.save("faces.npy", faces)
    run("cluster", "faces.npy", "--k", 3, "--method", "kmeans", "-o", "out")
    assert Path("out/figures/pictures.svg").exists()


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("shape", "one shape, but odd.png is 30 × 24 pixels and person0/00.png is 20 × 24"),
        ("broken", "odd.png: this is no image"),
        ("objects", "holds object"),
        ("one photograph", "is 24 × 20 × 3"),
        ("cut short", "cut short"),
        ("vast", "over the limit"),
        ("black", "every value is zero"),
        ("gap", "no missing values"),
        ("wrong shape", "not the height and width"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(run, faces, fault, cause):
    source = "faces" if fault in ("shape", "broken") else "x.npy"
    save(faces[:3])
    Image.new("L", (30, 24)).save("faces/odd.png")
    if fault == "broken":
        Path("faces/odd.png").write_text("no")
    values = {
        "objects": np.array([[None]]),
        "one photograph": np.ones((24, 20, 3)),
        "black": 0 * faces,
        "gap": np.where(faces > 100, np.nan, faces),
    }
    np.save("x.npy", values.get(fault, faces))
    if fault == "cut short":
        Path("x.npy").write_bytes(Path("x.npy").read_bytes()[:-9])
    if fault == "vast":
        with Path("x.npy").open("wb") as file:
            header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
            np.lib.format.write_array_header_1_0(file, header)
    result = run(
        "cluster", source, *["--set", "image_shape=7,7"] * (fault == "wrong shape"), "-o", "out"
    )
    assert result.exit_code == 2
    assert re.search(cause, result.stderr)
    assert not list(Path().glob("out*"))
