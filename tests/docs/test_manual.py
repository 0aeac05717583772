"""The manual's examples, options and names, and its site."""

import pkgutil
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from example_files import write_missing
from helpers import ROOT
from typer.main import get_command

from unshuffle import catalog
from unshuffle.cli import app

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# The examples of this page need a cluster or a GPU; test_dask.py and test_cuda.py run their like.
NEEDS_HARDWARE = "scaling.md"


def examples(page):
    """Its Python blocks and its `unshuffle` commands, in order."""
    found = []
    for language, text in re.findall(r"```(python|sh)\n(.*?)```", page.read_text("utf-8"), re.S):
        commands = re.findall(r"^unshuffle (.*)", text, re.M)
        found += [text] if language == "python" else [shlex.split(c, True) for c in commands]
    return found


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if examples(page) and page.name != NEEDS_HARDWARE],
    ids=lambda page: page.name,
)
def test_the_examples_run(page, run):
    names = {}
    for example in examples(page):
        if isinstance(example, str):
            exec(example, names)
            continue
        write_missing(example)
        if example[0] in ("predict", "validate") and not Path(example[1]).exists():
            write_missing(["cohort.csv"])
            run("discover", "cohort.csv", "-o", example[1])
        result = run(*example)
        assert result.exit_code == 0, (example, result.output)
        assert "failed" not in result.output
    assert getattr(names.get("found"), "structure", "groups") == "groups"


def test_every_option_in_the_manual_exists_and_every_option_is_in_it():
    pages = [page for page in PAGES if page.name not in ("benchmarks.md", "contributing.md")]
    text = "".join(page.read_text("utf-8") for page in pages)
    ours = "\n".join(
        re.findall(r"`(?:--|unshuffle |discover |cluster )[^`]*`|\nunshuffle .*", text)
    )
    commands = get_command(app).commands.values()
    parameters = [each for command in commands for each in command.params]
    options = {name for each in parameters for name in (*each.opts, *each.secondary_opts)}
    assert set(re.findall(r"--[a-z][a-z-]*", ours)) - {"--help"} == {
        name for name in options if name.startswith("--")
    }


@pytest.mark.slow
def test_the_readme_quotes_the_real_verdict(golub_found):
    assert golub_found.verdict in (ROOT / "README.md").read_text("utf-8")


def documented_names():
    text = "".join(page.read_text("utf-8") for page in PAGES if page.name != "contributing.md")
    names = set(re.findall(r"\bunshuffle(?:\.[A-Za-z_]+)+", text))
    for module, imported in re.findall(r"^from (unshuffle\S*) import (.*)", text, re.M):
        names |= {f"{module}.{name}" for name in imported.split(", ")}
    return sorted(names | {entry.estimator for entry in catalog.CATALOG.values()})


@pytest.mark.parametrize("name", documented_names())
def test_every_documented_name_can_be_imported(name):
    assert pkgutil.resolve_name(name) is not None


@pytest.mark.slow
def test_the_site_builds_with_every_method(tmp_path):
    pytest.importorskip("mkdocs")
    subprocess.run([sys.executable, "-m", "mkdocs", "build", "-d", tmp_path], cwd=ROOT, check=True)
    table, api, estimators = (
        (tmp_path / f"{name}.html").read_text("utf-8") for name in ("choosing", "api", "estimators")
    )
    scale = re.search(r"<code>scale</code>.*?–", api, re.S)[0]
    assert re.search(r"default:\s*<code>None", scale)
    for name, entry in catalog.CATALOG.items():
        assert f"<td><code>{name}</code></td>" in table
        assert entry.source in table
        assert entry.estimator in estimators or entry.estimator.startswith("sklearn")
