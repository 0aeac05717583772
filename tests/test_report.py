import os
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import unshuffle

AWKWARD = ["<script>alert(1)</script>", "$x_$", "a&b\x07", "患者"]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program and "CI" not in os.environ:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture
def opened(browser, tmp_path):
    """Open a result's page alone and offline; anything that it loads, runs or logs is a fault."""
    context, faults = browser.new_context(offline=True), []

    def open_report(found, width=1000):
        unshuffle.save(found, tmp_path / "out")
        alone = (tmp_path / "out/report.html").rename(tmp_path / "alone.html").as_uri()
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.on("request", lambda request: request.url == alone or faults.append(request.url))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda fault: faults.append(fault))
        page.goto(alone)
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 300)")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        return page

    yield open_report
    context.close()
    assert not faults


@pytest.mark.parametrize("width", [380, 1000])
def test_the_example_reads_from_top_to_bottom(opened, golub_found, width):
    page = opened(golub_found, width)
    assert page.inner_text("h1") == "3 groups"
    assert page.inner_text("#verdict") == golub_found.verdict
    assert page.locator("img").count() == 5
    assert page.locator("#doubtful tr").count() == 1 + len(golub_found.doubtful)
    assert all(
        name in page.inner_text("#second-opinion") for name in golub_found.disagreements.index
    )
    assert "Took log2" in page.inner_text("#steps")
    assert "100 resamples of 80%" in page.inner_text("#methods-text")
    page.click("summary")
    assert page.inner_text("#survey .chosen td") == "3"


def test_without_groups_no_markers_are_shown(opened, cohort):
    page = opened(unshuffle.discover(cohort.iloc[:, 30:]))
    assert page.inner_text("h1") == "No groups"
    assert page.locator(".markers").count() == 0


def test_ids_stay_text(opened, cohort, tmp_path):
    cohort.columns = [*AWKWARD, *cohort.columns[4:]]
    cohort.index = [*AWKWARD, *cohort.index[4:]]
    cohort.iloc[18:, :4] += 5
    cohort.iloc[0] = np.nan
    page = opened(unshuffle.discover(cohort))
    assert page.locator("script").count() == 0
    assert AWKWARD[0] in page.inner_text("#doubtful")
    drawn = set(ElementTree.parse(tmp_path / "out/figures/markers.svg").getroot().itertext())
    assert {AWKWARD[0], "$x_$", "患者"} <= drawn
