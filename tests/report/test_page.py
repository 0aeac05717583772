"""The report as a browser shows it."""

import csv
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from helpers import TRUTH
from playwright.sync_api import expect

import unshuffle

pytestmark = pytest.mark.slow

AWKWARD = ["<script>alert(1)</script>", "$x_$", "a&b\x07", "患者", "=1+1"]


@pytest.mark.parametrize("width", [380, 1000])
def test_the_example_reads_from_top_to_bottom(opened, golub_found, width):
    page = opened(golub_found, width)
    assert page.inner_text("h1") == "3 groups"
    assert page.inner_text("#verdict") == golub_found.verdict
    assert page.locator("img").count() == 6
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


def test_ids_and_annotations_stay_text(opened, cohort, tmp_path):
    cohort.columns = [*AWKWARD, *cohort.columns[5:]]
    cohort.index = [*AWKWARD, *cohort.index[5:]]
    cohort.iloc[18:, :5] += 5
    cohort.iloc[0] = np.nan
    levels = [AWKWARD[0]] * 9 + ["$y_$"] * 9 + ["=2+2"] * 12
    sheet = pd.DataFrame({"<b>batch": levels, "=t": range(30), "e": 1}, cohort.index)
    page = opened(unshuffle.discover(cohort, annotations=sheet, survival=("=t", "e")))
    assert page.locator("script").count() == 3  # the data, the plotting library and our own
    page.fill("#sample", "$x_$")
    page.keyboard.press("Enter")
    expect(page.locator("#card")).to_contain_text(f"<b>batch{AWKWARD[0]}")
    page.fill("#marker-query", "alert")
    expect(page.locator("#all-markers")).to_contain_text(AWKWARD[0])
    assert AWKWARD[0] in page.inner_text("#doubtful")
    assert "'<b>batch'" in page.inner_text("#verdict")
    assert AWKWARD[0] in page.inner_text(".breakdown")

    def drawn(figure):
        return set(ElementTree.parse(tmp_path / f"out/figures/{figure}.svg").getroot().itertext())

    assert {AWKWARD[0], "$x_$", "患者", "=1+1", "<b>batch", "$y_$"} <= drawn("markers")
    assert {"<b>batch", "=2+2"} <= drawn("consensus")
    assert "=t" in drawn("survival")
    for table in (tmp_path / "out").glob("*.csv"):
        with table.open(encoding="utf-8") as lines:
            assert not any(cell.startswith("=") for row in csv.reader(lines) for cell in row)
    (tmp_path / "alone.html").rename(tmp_path / "out/report.html")
    loaded = unshuffle.load(tmp_path / "out")
    assert loaded.labels.index[:5].tolist() == AWKWARD
    assert loaded.annotations["<b>batch"].tolist() == levels


def test_the_page_says_whether_the_groups_survive_other_choices(opened, cohort, golub_found):
    assert golub_found.robustness["change"].tolist() == ["features"] * 2 + ["method"] * 2
    assert opened(unshuffle.discover(cohort)).inner_text("#robustness-answer").startswith("Yes")


def test_groups_that_rest_on_our_choice_of_features_do_not_survive(opened):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 4000))
    X[:, :100] = 2 * X[:, :100] + np.outer(np.arange(60) < 30, rng.normal(0, 4, 100))
    X[:, 100:] += np.outer(np.arange(60) % 2, rng.choice([-1.2, 1.2], 3900))
    found = unshuffle.discover(X, k=2)
    assert found.robustness.query("change == 'features'")["holds"].sum() == 1
    assert opened(found).inner_text("#robustness-answer").startswith("Partly")


def test_a_figure_that_fails_leaves_a_noted_gap(cohort, run, tmp_path, monkeypatch):
    monkeypatch.setattr("unshuffle.report._group_figures.markers", lambda _: 1 / 0)
    cohort.T.to_csv("cohort.csv")
    result = run("discover", "cohort.csv", "-o", "out")
    assert (result.exit_code, pd.read_csv("out/samples.csv")["group"].tolist()) == (0, TRUTH)
    assert "The figure 'markers' failed" in result.stderr
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert ("could not be drawn" in page, page.count("<figure data-name")) == (True, 5)
