"""Each kind of job through the pages, in a browser, beside the command line."""

import io
import shlex
from pathlib import Path

import pandas as pd
import pytest
from app_driver import unzipped
from example_files import write_missing
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)>"


def bring(page, *names, role="data"):
    write_missing(names)
    page.set_input_files(f"#pick-{role}", names)
    expect(page.locator(f"#files-{role}")).to_contain_text(names[0])
    page.wait_for_load_state()


def ask(page, question):
    with page.expect_response("**/settings"):
        page.get_by_role("radio", name=question).check()


def finished(page, button="Run the analysis"):
    """Press the button, and return the report once it has come.

    By keyboard, since a click in the instant that a panel opens can still go to the report's frame.
    """
    page.get_by_role("button", name=button).wait_for()
    page.wait_for_load_state()
    before = page.url, page.get_attribute("body", "data-view")
    page.get_by_role("button", name=button).press("Enter")
    page.wait_for_function(
        """([url, view]) => location.href != url && document.querySelector('.toolbar')
            || document.body.dataset.view != view && document.querySelector('.toolbar')""",
        arg=before,
    )
    page.wait_for_load_state()
    return page.frame_locator("#report")


def downloaded(page):
    page.get_by_role("button", name="Download").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="The whole folder").press("Enter")
    return unzipped(Path(download.value.path()).read_bytes())


def table(files, name):
    return pd.read_csv(io.BytesIO(files[name]), index_col=0)


def assert_same_as(files, folder):
    """Every table, figure and the report itself."""
    paths = [path for path in Path(folder).rglob("*") if path.is_file()]
    written = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
    assert files.keys() == written.keys()
    compared = files.keys() - {"model.npz", "summary.json"}
    assert [name for name in compared if files[name] != written[name]] == []


def test_the_example_is_one_click_away(page, golub_found):
    report = finished(page, "Try the example")
    expect(report.locator("#verdict")).to_have_text(golub_found.verdict)
    expect(report.locator("#key")).to_contain_text("Group 3")
    with page.expect_download() as download:
        report.locator("[data-name=markers]").get_by_text("Save as PNG").click()
    assert Path(download.value.path()).read_bytes().startswith(b"\x89PNG")
    page.get_by_role("link", name="All analyses").click()
    expect(page.locator(".analyses")).to_contain_text(golub_found.verdict)


def test_from_two_files_to_named_groups_and_new_samples(page, run, monkeypatch):
    bring(page, "cohort.csv")
    expect(page.locator("#preview")).to_contain_text("42 samples and 120 features")
    bring(page, "clinical.xlsx", role="annotations")
    page.get_by_text("Batches, survival and subsets").click()
    page.get_by_role("group", name="Remove a batch effect").get_by_label("batch").check()
    page.get_by_text("More options").click()
    page.get_by_label("Seed").fill("7")
    expect(finished(page).locator("h1")).to_have_text("3 groups")
    options = "--annotations", "clinical.xlsx", "--adjust", "batch", "--seed", 7
    run("discover", "cohort.csv", *options, "-o", "out")
    assert_same_as(downloaded(page), "out")

    page.get_by_role("button", name="Name the groups").click()
    page.get_by_label("Name of group 1").fill(MARKUP)
    page.get_by_label("Colour of group 2").fill("teal")
    expect(finished(page, "Save the names").locator("#groups")).to_contain_text(MARKUP)
    page.get_by_role("button", name="Figures").click()
    page.get_by_label("Compose one figure").press("Space")  # by keyboard, as in `finished`
    expect(page.get_by_label("Compose one figure")).to_be_checked()
    page.get_by_label("Genes in the heatmap").fill("g1\ng100")
    finished(page, "Draw them again")
    files = downloaded(page)
    assert (
        MARKUP in set(table(files, "samples.csv").group_name),
        b"g100" in files["figures/markers.svg"],
    ) == (True, True)

    page.get_by_role("button", name="Command").click()
    change_folder, *commands = map(shlex.split, page.inner_text("#command-text").splitlines())
    with monkeypatch.context() as elsewhere:
        elsewhere.chdir(change_folder[1])
        assert [run(*words[1:]).exit_code for words in commands] == [0] * 3
        assert_same_as(files, commands[-1][-1])

    result = page.url
    run("report", "out", "--name", f"1={MARKUP}", "--colour", "2=teal")
    write_missing(["new_cohort.csv", "other_study.csv"])
    page.set_input_files("#new-predict input[multiple]", "new_cohort.csv")
    finished(page)
    expect(page.locator("#placed")).to_contain_text(MARKUP)
    run("predict", "out", "new_cohort.csv", "-o", "placed.csv")
    assert downloaded(page) == {"placed.csv": Path("placed.csv").read_bytes()}

    page.goto(result)
    page.set_input_files("#new-validate input[multiple]", "other_study.csv")
    expect(finished(page).locator("h1")).to_contain_text("3 of 3")
    run("validate", "out", "other_study.csv", "-o", "checked")
    assert_same_as(downloaded(page), "checked")


@pytest.mark.parametrize(
    ("question", "command", "name"),
    [
        ("Find programmes", "decompose", "cohort.csv"),
        ("Find biclusters", "bicluster", "cohort.csv"),
        ("Count individuals", "resolve", "genotypes.csv"),
        ("Use one method", "cluster", "survey.csv"),
        ("Divide an image", "segment", "photo.jpg"),
    ],
)
def test_each_question_gives_what_its_command_gives(page, run, question, command, name):
    bring(page, name)
    ask(page, question)
    report = finished(page)
    expect(report.locator("body.ready")).to_be_visible()
    assert run(command, name, "-o", "out").exit_code == 0
    assert_same_as(downloaded(page), "out")


def test_methods_are_compared(page, run):
    bring(page, "points.csv")
    ask(page, "Compare methods")
    page.get_by_text("More options").click()
    for method in ("kmeans", "ward"):
        page.locator(f"[name=methods][value={method}]").check()
    finished(page)
    run("compare", "points.csv", "--method", "kmeans", "--method", "ward", "-o", "out")
    files = downloaded(page)
    assert files["samples.csv"] == Path("out/samples.csv").read_bytes()
    assert sorted(table(files, "methods.csv").index) == ["kmeans", "ward"]


def test_a_slow_answer_does_not_undo_a_later_choice(page):
    bring(page, "points.csv")
    ask(page, "Compare methods")
    page.get_by_text("More options").click()
    expect(page.locator("#preview")).to_contain_text("42 samples")
    held = []
    page.route("**/settings", lambda route: held.append(route))
    with page.expect_request("**/settings"):
        page.locator("[name=methods][value=kmeans]").check()
    page.locator("[name=methods][value=ward]").check()
    with page.expect_request("**/settings"):
        held[0].continue_()
    assert page.locator("[name=methods]:checked").count() == 2


def test_the_preview_offers_what_the_command_would_ask_for(page, rng):
    ids = [f"x{number}y" for number in range(12)]
    pd.DataFrame(rng.normal(size=(12, 9)), ids).add_prefix("m").to_csv("neutral.csv")
    bring(page, "neutral.csv")
    expect(page.locator("#preview")).to_contain_text("“Samples are in: rows”")
    page.locator(".asked").get_by_label("Samples are in").select_option("columns")
    expect(page.locator("#preview")).to_contain_text("9 samples and 12 features")

    page.get_by_label("Remove neutral.csv").click()
    expect(page.locator("#files-data .files")).to_have_count(0)
    bring(page, "proteinGroups.txt")
    expect(page.locator("#preview")).to_contain_text("Took the 42 columns 'LFQ intensity'")
    page.get_by_label("Values to use").select_option("iBAQ")
    expect(page.locator("#preview")).to_contain_text("Took the 42 columns 'iBAQ'")
    page.get_by_label("The values are").select_option("table")
    expect(page.locator("#preview")).to_contain_text("as you asked, for a table")


def test_a_folder_and_layers(page, app, run, counts):
    Path("counts").mkdir()
    for sample, row in counts.astype(int).iterrows():
        row.to_csv(f"counts/{sample}.tsv", sep="\t", header=False)
    page.set_input_files("#pick-data-folder", "counts")
    expect(page.locator("#preview")).to_contain_text("30 samples and 400 features")

    page.goto(app.link)
    bring(page, "methylation.csv", "rna.csv")
    page.get_by_role("button", name="Run the analysis").click()
    expect(page.get_by_role("alert").first).to_contain_text("Say what the 2 files are")
    ask(page, "Several matrices")
    expect(page.get_by_label("The values of rna are")).to_be_visible()
    finished(page)
    run("discover", "methylation.csv", "rna.csv", "-o", "out")
    assert_same_as(downloaded(page), "out")


def test_looking_inside_a_group_whose_names_are_all_awkward(page, rng):
    """The user's own column `group` is not the result's, and ids keep their formula signs."""
    groups = pd.Series([0] * 14 + [1] * 14 + [2] * 12)
    values = rng.normal(8, 1, (40, 300))
    values[groups < 2, :100] += 6
    values[groups == 0, 100:140] += 3
    ids = [MARKUP, "=1+1", "-2", "007", *(f"s{number}" for number in range(36))]
    pd.DataFrame(values, ids).add_prefix("g").T.to_csv("-o=~ & 'x'.csv", index_label="gene")
    pd.DataFrame({"group": [1, 2] * 20, MARKUP: groups.to_numpy()}, ids).to_csv("sheet.csv")
    bring(page, "-o=~ & 'x'.csv")
    bring(page, "sheet.csv", role="annotations")
    expect(page.locator("#preview")).to_contain_text(f"{MARKUP} (3 categories)")
    page.get_by_role("textbox", name="How many").fill("2")
    finished(page)
    page.get_by_role("button", name="Look inside a group").click()
    report = finished(page, "Search this group")
    expect(report.locator("#verdict")).to_contain_text(
        "28 samples fall into 2 groups, of 14 and 14"
    )
    assert set(table(downloaded(page), "associations.csv").index) >= {"group", MARKUP}
    page.get_by_role("link", name="All analyses").click()
    expect(page.locator(".analyses a").first).to_have_text("-o=~ & 'x'.csv, inside group 1")


def test_a_bad_file_and_deleting_by_keyboard(page, app):
    Path("notes.csv").write_bytes(b"")
    bring(page, "notes.csv")
    expect(page.locator("#preview .problem")).to_contain_text("empty")
    page.get_by_role("button", name="Run the analysis").press("Enter")
    expect(page.locator("#problem")).to_contain_text("empty")
    folder = app.folder(page.url)

    page.get_by_label("Delete notes.csv").press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("Delete this analysis?")
    page.keyboard.press("Enter")  # the safe answer has the focus
    assert (folder / "data/notes.csv").exists()
    page.get_by_label("Delete notes.csv").press("Enter")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.wait_for_url(app.link)
    assert not [path for path in app.home.rglob("*") if path.is_file() and path.stat().st_size > 99]
