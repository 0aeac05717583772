"""The manual's examples, options and names, and its site."""

import inspect
import json
import pkgutil
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from example_files import write_missing
from helpers import ROOT
from typer.main import get_command

import unshuffle
from unshuffle import catalog
from unshuffle.cli import app

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# The examples of this page need a cluster; test_dask_recipes.py runs them.
NEEDS_HARDWARE = "scaling.md"
MOST_WORDS = 16_000
# What any release's manual has shown. Add to it, but never take away.
PROMISED = json.loads(Path(__file__).with_name("public_names.json").read_text("utf-8"))
COMMANDS = get_command(app).commands


def examples(page):
    """Its Python blocks and its `unshuffle` commands, in order. tests/app runs the app."""
    found = []
    for language, text in re.findall(r"```(python|sh)\n(.*?)```", page.read_text("utf-8"), re.S):
        commands = re.findall(r"^unshuffle (?!app\b)(.*)", text, re.M)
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
        if example[0] in ("predict", "validate", "report") and not Path(example[1]).exists():
            write_missing(["cohort.csv", "clinical.xlsx"])
            run("discover", "cohort.csv", "--annotations", "clinical.xlsx", "-o", example[1])
        result = run(*example)
        assert result.exit_code == 0, (example, result.output)
        assert "failed" not in result.output
        if example[0] == "discover" and "-o" in example and "--where" not in example:
            assert unshuffle.load(example[example.index("-o") + 1]).k > 1, example
    assert getattr(names.get("found"), "structure", "groups") == "groups"


def options_of(command):
    parameters = [each for each in command.params if each.param_type_name == "option"]
    return {name for each in parameters for name in (*each.opts, *each.secondary_opts)}


def test_every_option_in_the_manual_exists():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    ours = re.findall(r"`(?:--|unshuffle |discover |cluster |report )[^`]*`|\nunshuffle .*", text)
    known = {"--help"}.union(*map(options_of, COMMANDS.values()))
    assert set(re.findall(r"--[a-z][a-z-]*", "\n".join(ours))) <= known


@pytest.fixture(scope="module")
def generated():
    return runpy.run_path(str(ROOT / "docs" / "_pages.py"))


def test_the_reference_explains_every_option_of_every_command(generated):
    sections = generated["commands"]().split("## unshuffle ")[1:]
    for section, (name, command) in zip(sections, COMMANDS.items(), strict=True):
        explained = re.findall(r"^\| <code>(-.*)</code> \| \w", section, re.M)
        assert section.startswith(name)
        assert set(re.findall(r"-[a-z-]+", " ".join(explained))) >= options_of(command)


def test_the_reference_tells_the_formats_that_are_read_from_those_that_are_not(generated):
    read, refused = generated["formats"]().split("\n\n")
    assert "| workbook | `--sheet`, `--values` |" in read
    assert "| a BCF file | Convert it to VCF with bcftools view. |" in refused
    assert "BCF" not in read


def test_the_manual_is_short():
    assert sum(len(page.read_text("utf-8").split()) for page in PAGES) <= MOST_WORDS


@pytest.mark.parametrize(
    "term",
    [
        "batch correction",
        "differentially expressed",
        "doublets",
        "enrichment",
        "highly variable",
        "imputation",
        "library size",
        "linkage disequilibrium",
        "missing values",
        "multi-omics",
        "normalisation",
        "outlier",
        "sequencing depth",
    ],
)
def test_a_biologist_finds_the_usual_terms(term):
    assert any(term in " ".join(page.read_text("utf-8").lower().split()) for page in PAGES[1:])


def test_the_links_of_the_changelog_lead_somewhere():
    text = (ROOT / "CHANGELOG.md").read_text("utf-8")
    for path, anchor in re.findall(r"\]\((docs/[^)#]+)#?([^)]*)\)", text):
        headings = re.findall(r"^#+ (.*)", (ROOT / path).read_text("utf-8"), re.M)
        assert not anchor or anchor in [each.lower().replace(" ", "-") for each in headings]


@pytest.mark.slow
def test_the_readme_quotes_the_real_verdict(golub_found):
    assert golub_found.verdict in (ROOT / "README.md").read_text("utf-8")


def documented_names():
    text = "".join(page.read_text("utf-8") for page in PAGES if page.name != "contributing.md")
    names = set(re.findall(r"\bunshuffle(?:\.[A-Za-z_]+)+", text))
    for module, imported in re.findall(r"^from (unshuffle\S*) import (.*)", text, re.M):
        names |= {f"{module}.{name}" for name in imported.split(", ")}
    names |= set(PROMISED["names"])
    return sorted(names | {entry.estimator for entry in catalog.CATALOG.values()})


@pytest.mark.parametrize("name", documented_names())
def test_every_documented_name_can_be_imported(name):
    assert pkgutil.resolve_name(name) is not None


def test_the_promised_methods_options_and_keywords_remain():
    for name, estimator in PROMISED["methods"].items():
        assert catalog.CATALOG[name].estimator == estimator
    for name, options in PROMISED["options"].items():
        assert set(options.split()) <= options_of(COMMANDS[name])
    for name, keywords in PROMISED["keywords"].items():
        assert set(keywords.split()) <= set(inspect.signature(getattr(unshuffle, name)).parameters)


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
