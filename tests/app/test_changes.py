"""Changing one's mind: other files, other tabs, mistakes, and analyses that build on others."""

import json
import re
from pathlib import Path

import pytest
from example_files import write_missing
from playwright.sync_api import expect

pytestmark = pytest.mark.slow


def finished(app, name="cohort.csv", **form):
    write_missing([name])
    page = app.analyse(name, **form)
    app.settled(page)
    return page


def record(app, page):
    return json.loads((app.folder(page) / "analysis.json").read_bytes())


def follow(app, url, **form):
    """The page of the new analysis, once nothing runs."""
    page = app.post(url, **form).raise_for_status().json()["go"]
    app.settled(page)
    return page


def test_looking_inside_asks_the_same_question_and_applies_no_hidden_setting(app):
    page = finished(app, "survey.csv", question="cluster", kind="mixed", k=2, adjust="batch")
    inside = record(app, follow(app, f"{page}/inside", group=1))
    (words,) = inside["commands"]
    assert words[:4] == ["cluster", "data/survey.csv", "--kind", "mixed"]
    assert not {"--adjust", "--k"} & set(words)


def test_a_tab_that_has_missed_a_change_cannot_undo_it(app, page):
    analysis = finished(app)
    page.goto(app.origin + analysis)
    app.post(f"{analysis}/revise", **{"name:1": "Alpha"}).raise_for_status()
    app.settled(analysis)
    page.get_by_role("button", name="Name the groups").click()
    page.get_by_label("Name of group 2").fill("Beta")
    page.keyboard.press("Enter")
    expect(page.locator("#alert")).to_contain_text("changed in another tab")
    assert 'value="Alpha"' in app.settled(analysis)


def test_a_bad_colour_keeps_the_names_that_were_typed(app):
    page = finished(app)
    app.post(f"{page}/revise", **{"name:1": "Alpha", "colour:1": "light blue"}).raise_for_status()
    html = app.settled(page)
    assert record(app, page)["problem"]
    assert 'value="Alpha"' in html


def test_only_a_result_at_another_level_is_titled_so(app, cohort):
    cohort.iloc[:9, 100:130] += 2
    cohort.T.to_csv("levels.csv", index_label="gene")
    page = finished(app, "levels.csv")
    other = follow(app, f"{page}/revise", level="above")
    again = follow(app, f"{other}/duplicate")
    titles = [re.search("<title>(.*) · ", app.settled(each))[1] for each in (other, again)]
    assert titles == ["levels.csv, the level above", "levels.csv"]


def test_a_sheet_among_the_data_is_moved_and_the_corrections_stay(app):
    names = ["cohort.csv", "clinical.xlsx"]
    write_missing(names)
    page = app.create()
    app.upload(page, {name: Path(name).read_bytes() for name in names})
    app.post(f"{page}/settings", scale="log")
    assert "Use as sample sheet: clinical.xlsx" in app.settled(page)
    app.post(f"{page}/sheet", name="clinical.xlsx").raise_for_status()
    app.post(f"{page}/run").raise_for_status()
    app.settled(page)
    (words,) = record(app, page)["commands"]
    assert words[1:6] == [
        *("data/cohort.csv", "--annotations", "annotations/clinical.xlsx"),
        *("--scale", "log"),
    ]


def test_a_prediction_runs_again_after_its_model_was_deleted(app):
    model = finished(app)
    placed = finished(app, "new_cohort.csv", question="predict", earlier=app.folder(model).name)
    app.post(f"{model}/delete").raise_for_status()
    again = follow(app, f"{placed}/duplicate")
    app.post(f"{again}/run").raise_for_status()
    app.settled(again)
    assert app.downloaded(again) == app.downloaded(placed)
