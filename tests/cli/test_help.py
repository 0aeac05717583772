"""`--help` and `unshuffle methods`."""

import subprocess
import sys

from typer.main import get_command

from unshuffle.catalog import CATALOG
from unshuffle.cli import app

OWN_MEANINGS = {("decompose", "k"), ("decompose", "runs"), ("resolve", "method")}
OWN_OUTPUTS = [("predict", "out"), ("report", "out")]


def test_an_option_has_one_help_text_and_one_section(run):
    commands = get_command(app).commands
    first = {}
    for name, command in commands.items():
        shown = run(name, "--help").stdout
        for option in command.params:
            is_own = (name, option.name) in {*OWN_OUTPUTS, *OWN_MEANINGS}
            if option.param_type_name == "option" and not is_own:
                assert option.opts[0] in shown
                look = (
                    option.help.split(". ")[0].rstrip("."),
                    option.metavar,
                    option.rich_help_panel,
                )
                assert first.setdefault(option.opts[0], look) == look, (name, option.name)
    assert {"--k", "--method", "--ignore", "--seed", "--jobs"} < set(first)


def test_help_imports_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "unshuffle", "discover", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "pandas", "scipy", "numba", "matplotlib"}


def test_methods_lists_the_catalog(run):
    lines = run("methods").stdout.splitlines()
    assert sorted(line.split()[0] for line in lines if line.startswith(" ")) == sorted(CATALOG)
    assert lines[0] == "For discover, cluster, bicluster, compare and decompose:"
    assert lines[1].split()[0] == "nmf"
