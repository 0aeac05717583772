"""What the figures show, and in which colours."""

import os
import subprocess
import sys
from base64 import b64decode
from dataclasses import replace
from importlib.util import find_spec
from io import BytesIO
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from helpers import SPECIMENS
from hypothesis import given, strategies as st
from PIL import Image

import unshuffle
from unshuffle import InputError
from unshuffle.report._canvas import (
    Axis,
    Canvas,
    Line,
    Picture,
    Plot,
    Text,
    fitted,
    round_numbers,
    text_width,
)
from unshuffle.report._canvas_figure import canvas_figure
from unshuffle.report._canvas_svg import canvas_svg
from unshuffle.report._curves import kaplan_meier
from unshuffle.report._pages import page_of
from unshuffle.report._style import colour, rgb
from unshuffle.report._tracks import track


def canvas_of(found, name, **choices):
    found = found.with_figures(**choices)
    return page_of(found).drawings(found)[name](found)


def texts(canvas):
    return [part.text for part in canvas.parts if isinstance(part, Text)]


def widest_picture(canvas):
    pictures = [part for part in canvas.parts if isinstance(part, Picture)]
    return max(pictures, key=lambda picture: picture.width * picture.height)


def key_of(name, levels):
    return {entry.label: entry.colour for entry in track(pd.Series(levels, name=name), 1).key}


def test_fifty_groups_have_colours_that_differ():
    colours = rgb(colour(group) for group in range(1, 51)).astype(float)
    assert min(np.linalg.norm(a - b) for a, b in combinations(colours, 2)) > 20


@pytest.mark.parametrize(
    ("name", "levels"),
    [
        ("ajcc", ["Stage I", "Stage IIA", "Stage IIB", "Stage III", "Stage IV"]),
        ("pathology", ["T1", "T2", "T3a", "T4"]),
        ("grade", ["1", "2", "3"]),
        ("visit", ["day 2", "day 10", "day 30"]),
        ("risk", ["Low", "Intermediate", "High"]),
    ],
)
def test_ordered_levels_grow_darker(name, levels):
    key = key_of(name, levels[::-1])
    assert list(key) == levels
    assert np.all(np.diff(rgb(key.values()).sum(axis=1, dtype=int)) < 0)


def test_batches_have_no_order_and_no_has_one_colour():
    assert list(key_of("batch", ["1", "2", "3"]).values()) == list(key_of("x", [*"pqr"]).values())
    pairs = [("FALSE", "TRUE"), ("no", "yes"), ("NEG", "POS"), ("0", "1")]
    colours = {
        tuple(entry.colour for entry in track(pd.Series(pair[::-1], name="x"), number).key)
        for number, pair in enumerate(pairs)
    }
    assert len(colours) == 1


@given(st.floats(-1e6, 1e6), st.floats(1e-3, 1e6))
def test_ticks_are_few_even_and_on_the_axis(low, span):
    ticks = np.array(round_numbers(low, low + span))
    assert 2 <= len(ticks) <= 6
    assert low - 1e-6 * span <= ticks[0] < ticks[-1] <= low + span * (1 + 1e-6)
    np.testing.assert_allclose(np.diff(ticks), ticks[1] - ticks[0], rtol=1e-4)


@given(st.text(max_size=80), st.floats(0.2, 3))
def test_any_text_fits_its_room_and_stays_text(text, room):
    short = fitted(text, room)
    assert text_width(short) <= room + 1e-9
    root = ElementTree.fromstring(canvas_svg(Canvas(1, 1, [Text(0, 0, f"<{short}")])))
    assert f"<{short}" in root.itertext()


def test_svg_and_matplotlib_put_a_point_in_the_same_place():
    pixels = np.arange(18, dtype=np.uint8).reshape(2, 3, 3)
    plot = Plot(1, 0.5, 2, 1, Axis(-1, 3), Axis(10, 20), [Line([0, 2], [12, 19], "#123456")])
    canvas = Canvas(4, 2)
    canvas.place(Canvas(parts=[plot, Picture(0, 0, 0.3, 0.2, pixels)]), 0.5, 0.25)
    root = ElementTree.fromstring(canvas_svg(canvas))
    path = root.find("{*}path[@stroke='#123456']").get("d")
    figure = canvas_figure(canvas)
    x, y = figure.axes[0].transData.transform([[0, 12], [2, 19]]).T / figure.dpi
    assert path == "M{:.2f} {:.2f}L{:.2f} {:.2f}".format(*72 * np.column_stack([x, 2 - y]).ravel())
    address = root.find("{*}image").get("{http://www.w3.org/1999/xlink}href")
    image = np.asarray(Image.open(BytesIO(b64decode(address.partition(",")[2]))))
    np.testing.assert_array_equal(image[::8, ::8], pixels)


def test_the_chosen_k_is_the_large_consensus_matrix(golub_found):
    canvas = canvas_of(golub_found, "consensus")
    widths = sorted(part.width for part in canvas.parts if isinstance(part, Picture))
    assert widths[-1] > 3 * widths[-2]
    darkness = 255 - widest_picture(canvas).pixels[..., 0].astype(int)
    assert darkness[:19, :19].mean() > 5 * darkness[:19, 19:].mean()


@pytest.fixture(scope="module")
def sheet():
    rng = np.random.default_rng(1)
    columns = {"stage": ["I"] * 18 + ["III"] * 12, "coin": rng.choice(["a", "b"], 30)}
    columns |= {"time": np.r_[rng.uniform(5, 9, 18), rng.uniform(1, 4, 12)], "event": 1}
    return pd.DataFrame(columns, [f"s{i}" for i in range(30)])


@pytest.fixture
def found(cohort, sheet):
    return unshuffle.discover(cohort, 2, annotations=sheet, runs=10)


def test_tracks_genes_and_colouring_can_be_chosen(found, cohort):
    assert {"stage", "coin"} & set(texts(canvas_of(found, "markers"))) == {"stage"}
    chosen = canvas_of(found, "markers", genes=["G150", "g3"], tracks=["Coin"])
    assert [text for text in texts(chosen) if text in cohort] == ["g150", "g3"]
    assert {"stage", "coin"} & set(texts(chosen)) == {"coin"}
    red, _, blue = widest_picture(chosen).pixels[1].T.astype(int)
    assert (red > blue)[18:].all()
    assert (red < blue)[:18].mean() > 0.8
    assert {"stage", "III"} < set(texts(canvas_of(found, "samples", colour_by="stage")))
    assert "Group 2 (n = 12)" in texts(canvas_of(found, "samples"))

    for choices, cause in [
        ({"genes": ["g15O"]}, "no feature 'g15O'.*Did you mean"),
        ({"tracks": ["grade"]}, "no annotation 'grade'. It has stage"),
        ({"level": "above"}, "no level above"),
        ({"level": 7}, "a k that was tried: 2"),
        ({"view": "pca"}, "axes, umap, tsne"),
    ]:
        with pytest.raises(InputError, match=cause):
            found.figure("samples", **choices)


def test_an_axis_has_the_share_of_variance_that_regression_gives(found):
    values = found.export("matrix")
    values = values.sub(values.mean(axis=1), axis=0) - values.mean() + values.stack().mean()
    for axis, share in found.axes["share"].items():
        left = np.polyfit(found.coordinates[axis], values, 1, full=True)[1].sum()
        assert share == pytest.approx(1 - left / (values**2).sum().sum(), abs=1e-3)
    label = found.figure("samples").axes[0].get_xlabel()
    assert label == f"Axis 1 ({found.axes['share']['x']:.1%} of variance)"


def test_the_composed_figure_fits_a_page_and_has_real_text(found, tmp_path):
    assert "paper" not in found.figures
    figure = found.renamed({1: "Quiet"}).figure()
    width, height = 25.4 * figure.get_size_inches()
    assert (round(width), height < 247) == (183, True)
    figure.savefig(tmp_path / "paper.svg")
    written = set(ElementTree.parse(tmp_path / "paper.svg").getroot().itertext())
    assert {"a", "d", "Quiet", "Quiet (n = 18)", "At risk", "stage"} < written
    figure.savefig(tmp_path / "paper.pdf")
    assert b"/CIDFontType2" in (tmp_path / "paper.pdf").read_bytes()


def test_a_survival_panel_has_steps_bands_and_numbers_at_risk(found):
    table = found.survival.assign(lower=lambda t: t["survival"] / 2, upper=1.0)
    banded = replace(found, tables={**found.tables, "survival": table})
    canvas = kaplan_meier(banded, "time", 3, 2)
    _, band, _, _, curve, _ = canvas.parts[0].marks
    times = found.follow_up["time"][found.labels == 2]
    assert np.trapezoid(curve.y, curve.x) == pytest.approx(times.mean())  # nobody is censored
    assert -np.trapezoid(band.y, band.x) == pytest.approx(
        times.max() - (times.mean() + times.min()) / 2
    )
    assert {"18", "12"} < set(texts(canvas))


@pytest.mark.slow
@pytest.mark.parametrize("view", ["tsne", "umap"])
def test_a_map_keeps_neighbours_together_and_is_stored(found, cohort, view, tmp_path):
    if view == "umap" and not find_spec("umap"):
        pytest.skip("umap-learn is not installed")
    unshuffle.save(found, tmp_path / "out")
    cohort.T.to_csv(tmp_path / "data.csv")
    words = ["-m", "unshuffle", "report", "out", "--view", view, "--data", "data.csv"]
    # Compiling UMAP would take far longer than these few samples do.
    uncompiled = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    subprocess.run([sys.executable, *words], cwd=tmp_path, env=uncompiled, check=True)
    places = unshuffle.load(tmp_path / "out").export("coordinates")
    points = places[[f"{view}_1", f"{view}_2"]].to_numpy()
    nearest = np.linalg.norm(points[:, None] - points, axis=2).argsort()[:, 1]
    assert places["group"].iloc[nearest].tolist() == places["group"].tolist()
    assert "no evidence for groups" in (tmp_path / "out/report.html").read_text("utf-8")


@pytest.mark.slow
def test_the_usual_report_does_not_load_matplotlib(tmp_path):
    script = (
        "import sys, unshuffle as u; failures = u.save(u.load(sys.argv[1]), 'out'); "
        "print(failures, 'matplotlib' in sys.modules)"
    )
    command = [sys.executable, "-c", script, SPECIMENS / "0.6/discover"]
    assert subprocess.run(command, capture_output=True, cwd=tmp_path).stdout.strip() == b"[] False"
