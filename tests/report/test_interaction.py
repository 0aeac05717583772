"""What a reader can do in the report. The map is checked by its pixels, against the tables."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image, ImageColor
from playwright.sync_api import expect

import unshuffle
from unshuffle.analyses.shades import MISSING, shaded_features
from unshuffle.report._explorer import _SCALE
from unshuffle.report._style import COLOURS


@pytest.fixture(scope="module")
def nested():
    """Groups of 21 and 14 samples, the first with subgroups; and what was found in them."""
    rng = np.random.default_rng(0)
    values = rng.normal(8, 1, (35, 300))
    values[:21, :100] += 4
    values[:12, 100:130] += 3
    data = pd.DataFrame(values).add_prefix("g").add_prefix("s", axis=0)
    sheet = pd.DataFrame({"site": ["x", "y"] * 17 + [None], "age": np.arange(35) + 0.5}, data.index)
    return data, unshuffle.discover(data, k=2, annotations=sheet)


def places(page, found):
    """Of the samples, in pixels of the window: where the axes say that their coordinates are."""
    page.locator("#map").scroll_into_view_if_needed()
    within = page.evaluate(
        """([xs, ys]) => {
            const { x_scale, y_scale } = Object.values(Bokeh.index)[0].frame;
            return xs.map((x, at) => [x_scale.compute(x), y_scale.compute(ys[at])]);
        }""",
        found.coordinates.to_numpy(float).T.tolist(),
    )
    box = page.locator("#map").bounding_box()
    return pd.DataFrame(np.add(within, [box["x"], box["y"]]), found.coordinates.index)


def colours_on_map(page, found):
    """Of the samples that no other point and no label covers."""
    at = places(page, found)
    gaps = np.linalg.norm(at.to_numpy()[:, None] - at.to_numpy(), axis=2)
    page.mouse.move(0, 0)
    page.evaluate("Object.values(Bokeh.index)[0].model.renderers[1].visible = false")
    page.evaluate("Object.values(Bokeh.index)[0].ready")
    picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    free = at[np.sort(gaps)[:, 1] > 8]
    assert len(free) >= 10
    return {name: picture.getpixel((int(x), int(y))) for name, (x, y) in free.iterrows()}


def saved(page, button):
    with page.expect_download() as download:
        button.click()
    return Path(download.value.path()).read_bytes()


@pytest.mark.slow
def test_the_map_follows_levels_and_values_of_k(opened, nested, golub_found):
    for found, level, column in [
        (nested[1], "As reported (2)", "group"),
        (golub_found, "k = 5", "k5"),
    ]:
        page = opened(found)
        page.select_option("#level", label=level)
        expect(page.locator("#key .quiet")).to_have_text(
            found.samples[column].value_counts().sort_index().astype(str).tolist()
        )
        for sample, colour in colours_on_map(page, found).items():
            assert colour == ImageColor.getrgb(COLOURS[found.samples[column][sample] - 1])
    page = opened(nested[1])
    page.select_option("#level", label="The level below (3)")
    expect(page.locator("#key button")).to_have_text(["Group 1a12", "Group 1b9", "Group 214"])


@pytest.mark.slow
def test_hovering_and_colouring_by_an_annotation_or_any_gene(opened, nested):
    data, found = nested
    page = opened(found)
    page.mouse.move(*places(page, found).loc["s34"])
    expect(page.locator("#card b")).to_have_text("s34")
    facts = dict(
        zip(*(page.locator(f"#card {tag}").all_inner_texts() for tag in ("dt", "dd")), strict=True)
    )
    assert (facts["group"], facts["site"], facts["age"]) == ("Group 2", "–", "34.5")

    page.select_option("#colour-by", label="site")
    expect(page.locator("#key > :not(b)")).to_have_text(["x17", "y17", "Missing"])

    assert "g299" not in found.marker_values
    page.fill("#gene", "G299")
    page.keyboard.press("Enter")
    expect(page.locator("#key b")).to_have_text("g299")
    values = found.export("matrix").loc[data.index, "g299"]
    shades = (values - values.min()) / np.ptp(values) * (len(_SCALE) - 1)
    for sample, colour in colours_on_map(page, found).items():
        assert colour == ImageColor.getrgb(_SCALE[round(shades[sample])])
    page.fill("#gene", "absent")
    page.keyboard.press("Enter")
    expect(page.locator("#map-note")).to_contain_text("no feature called “absent”")


@pytest.mark.slow
def test_past_its_room_a_gene_has_the_means_of_the_groups(opened, cohort, monkeypatch):
    monkeypatch.setattr("unshuffle.analyses.shades.MOST_VALUES", 30 * 50)
    found = unshuffle.discover(cohort)
    assert set(found.markers["feature"][found.markers["rank"] <= 10]) <= set(found.shades.index)
    gene = found.centres.index.difference(found.shades.index)[0]
    page = opened(found)
    page.fill("#gene", gene)
    page.keyboard.press("Enter")
    expect(page.locator("#map-note")).to_contain_text("its group's mean")
    means = found.centres.loc[gene, ["group_1", "group_2"]].to_numpy()
    shades = np.round(14 * (means - means.min()) / found.centres.loc[gene, "spread"]).astype(int)
    assert 0 < shades.max() < 7  # the gene hardly differs, and must not look as if it did
    for sample, colour in colours_on_map(page, found).items():
        assert colour == ImageColor.getrgb(_SCALE[shades[found.labels[sample] - 1]])


@pytest.mark.slow
def test_markers_are_searched_tables_sorted_and_figures_saved(opened, nested, tmp_path):
    found = nested[1]
    page = opened(found)
    page.fill("#marker-query", "G12")
    page.select_option("#marker-group", "1a")
    own = found.subgroup_markers.query("group == '1a' and feature.str.contains('g12')")
    features = page.locator("#all-markers .link")
    expect(features).to_have_text(own["feature"].tolist())
    page.locator("#all-markers").get_by_text("Effect size").click()
    expect(features).to_have_text(own.sort_values("effect_size")["feature"].tolist())
    features.first.click()
    expect(page.locator("#key b")).to_have_text(features.first.inner_text())

    page.locator("#groups").get_by_role("button", name="Samples").press("Enter")
    expect(page.locator("#groups td:nth-child(2)")).to_have_text(["14", "21"])

    figure = page.locator("[data-name=consensus]")
    svg = (tmp_path / "out/figures/consensus.svg").read_bytes()
    assert saved(page, figure.get_by_text("Save as SVG")) == svg
    for button in (figure.get_by_text("Save as PNG"), page.get_by_text("Save this view")):
        picture = Image.open(io.BytesIO(saved(page, button))).convert("RGB")
        assert len(picture.getcolors(10**6)) > 50


@pytest.mark.slow
def test_it_reads_without_scripts_and_in_print(opened, nested):
    printed = opened(nested[1])
    printed.emulate_media(media="print")
    for page in (opened(nested[1], scripts=False), printed):
        assert page.locator("[data-name=samples] img").is_visible()
        assert page.locator(".markers").first.is_visible()
        assert page.locator("input:visible, select:visible, .tools:visible").count() == 0


def test_genotypes_stay_out_of_the_page_but_for_the_markers(rng):
    frequencies = np.repeat(rng.uniform(0.1, 0.9, (2, 400)), 20, axis=0)
    found = unshuffle.discover(rng.binomial(2, frequencies))
    assert (found.k, found.preparation.scale, found.shades.empty) == (2, "binary", True)


@given(arrays(float, (5, 3), elements=st.floats(-1e6, 1e6, width=32) | st.just(np.nan)))
def test_a_shade_is_within_half_a_step_of_its_value(values):
    tables = shaded_features(values.copy(), pd.RangeIndex(3))
    packed = tables["shades"].to_numpy()
    shades = np.stack([packed % 16, packed // 16], axis=2).reshape(3, -1).T[:5]
    low, high = tables["shade_ranges"].to_numpy().T
    step = (high - low) / (MISSING - 1)
    assert np.array_equal(shades == MISSING, np.isnan(values))
    assert not (np.abs(low + shades * step - values) > 0.501 * step).any()
