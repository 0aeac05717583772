"""From forms to command lines, without a server."""

import shlex
import shutil
import sys
from pathlib import Path

import pytest
from helpers import SPECIMENS
from hypothesis import given, strategies as st

import unshuffle
from unshuffle._core.errors import InputError
from unshuffle.app._analysis import Analysis, Record
from unshuffle.app._commands import (
    analysis_command,
    as_typed,
    command_named,
    in_form_words,
    options_of,
)
from unshuffle.app._questions import FIELDS, QUESTIONS, ROLES
from unshuffle.app._uploads import check_room, checked_path
from unshuffle.app._workspace import opened_workspace

NOT_OFFERED = {"out", "result", "example", "n_jobs", "device", "scheduler"}


def test_the_forms_offer_every_option_and_no_other():
    options = {name for question in QUESTIONS for name in options_of(question)}
    of_figures = {name for name, field in FIELDS.items() if field.section == "figures"}
    assert options - NOT_OFFERED == (FIELDS.keys() | ROLES.keys()) - of_figures
    assert of_figures <= options_of("report").keys()


@given(st.text(st.characters(codec="utf-8"), min_size=1) | st.sampled_from(["--help", "-o", "~"]))
def test_what_is_typed_reaches_its_option_and_nothing_else(tmp_path_factory, text):
    folder = tmp_path_factory.mktemp("analysis")
    (folder / "data").mkdir()
    (folder / "data" / "--k=~.csv").touch()
    words = analysis_command(Analysis(folder, Record("", settings={"adjust": [text]})))
    parsed = command_named(words[0]).make_context("", words[1:]).params
    assert list(parsed["adjust"]) == [text]
    assert list(map(Path, parsed["data"])) == [Path("data/--k=~.csv")]
    if sys.platform != "win32":
        assert shlex.split(as_typed(words)) == words


def test_a_command_for_powershell_keeps_text_as_text(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert as_typed(["report", "--name", "1=$x; it's"]) == "report --name '1=$x; it''s'"


@given(st.lists(st.sampled_from(["..", ".", "", "a", "C:", "\\", "..\\a", "~", "\0"]), min_size=1))
def test_an_accepted_name_stays_in_its_folder(parts):
    root = Path("root").resolve()
    try:
        path = checked_path("/".join(parts))
    except InputError:
        assert set(parts) != {"a"} or len(parts) > 32
    else:
        assert root in (root / path).resolve().parents


def test_more_than_the_disk_holds_is_refused(monkeypatch, tmp_path):
    usage = shutil.disk_usage(tmp_path)._replace(free=2**20)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(InputError, match="takes 3 MiB, but the disk has only 1 MiB free"):
        check_room(1, 3 * 2**20, tmp_path)


def test_messages_use_the_words_of_the_forms():
    message = "Give --samples-in rows or --k 3, or unshuffle cluster with --no-prepare. a--k stays."
    assert in_form_words(message) == (
        "Give “Samples are in: rows” or “How many” 3, or “Use one method” with "
        "“Normalise and take logs: no”. a--k stays."
    )


def test_a_stored_analysis_opens_whole(tmp_path):
    folder = tmp_path / "analyses" / "one"
    shutil.copytree(SPECIMENS / "0.7" / "app", folder)
    (tmp_path / "deleted").mkdir()
    with opened_workspace(tmp_path) as workspace:
        (analysis,) = workspace.newest_first()
    assert (analysis.title, analysis.record.problem) == ("input.csv", "")
    assert analysis_command(analysis) == analysis.record.commands[0]
    found = unshuffle.load(analysis.result)
    assert (found.verdict, found.names) == (analysis.verdict, {"1": "B cell"})
