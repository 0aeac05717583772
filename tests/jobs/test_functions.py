"""Every command as a Python function."""

import inspect
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from example_files import write_missing
from PIL import Image
from typer.main import get_command

import unshuffle
from unshuffle import InputError
from unshuffle.cli import app

CASES = {
    "discover": ("cohort.csv", ["--k", 3, "--seed", 4], {"k": 3, "random_state": 4}),
    "cluster": ("cohort.csv", ["--k", 3, "--method", "ward"], {"k": 3, "method": "ward"}),
    "bicluster": ("cohort.csv", ["--k", 3, "--set", "n_init=2"], {"k": 3, "n_init": 2}),
    "compare": ("points.csv", ["--method", "ward,kmeans"], {"methods": ["ward", "kmeans"]}),
    "resolve": ("genotypes.csv", ["--mismatches", 1], {"mismatches": 1}),
    "segment": ("photo.jpg", ["--k", 2], {"k": 2}),
}


def tables(folder):
    read = {path.name: pd.read_csv(path) for path in Path(folder).glob("*.csv")}
    return {name: table.drop(columns="seconds", errors="ignore") for name, table in read.items()}


def assert_same_tables(first, second):
    assert tables(first).keys() == tables(second).keys()
    for name, table in tables(first).items():
        pd.testing.assert_frame_equal(table, tables(second)[name])


@pytest.mark.slow
@pytest.mark.parametrize("command", CASES)
def test_the_function_gives_the_commands_answer_and_is_stored_whole(run, command):
    file, flags, keywords = CASES[command]
    write_missing([file])
    assert run(command, file, *flags, "-o", "command").exit_code == 0
    in_memory = np.asarray(Image.open(file)) if command == "segment" else unshuffle.read(file)
    for data in (file, in_memory):
        found = getattr(unshuffle, command)(data, **keywords)
        assert unshuffle.save(found, "function") == []
        assert_same_tables("command", "function")

    loaded = unshuffle.load("command")
    assert (type(loaded), loaded.verdict) == (type(found), found.verdict)
    assert pd.DataFrame(loaded.labels).equals(pd.DataFrame(found.labels))
    assert found.verdict in loaded._repr_html_()
    assert unshuffle.save(loaded, "again") == []
    assert_same_tables("command", "again")
    for picture in Path("command").glob("*.png"):
        assert picture.read_bytes() == Path("again", picture.name).read_bytes()


@pytest.mark.parametrize("command", [*CASES, "predict", "validate", "inspect"])
def test_the_function_has_and_explains_the_commands_options(command):
    function = getattr(unshuffle, "cluster" if command == "bicluster" else command)
    keywords = set(inspect.signature(function).parameters)
    options = {option.name for option in get_command(app).commands[command].params}
    of_the_front_end = {"out", "scheduler", "example", "as_json", "time", "event"}
    assert options - of_the_front_end <= keywords
    assert all(keyword in function.__doc__ for keyword in keywords)


def test_several_matrices_and_uncertainties_may_be_in_memory_too(run, cohort):
    halves = [cohort[::2], cohort[1::2]]
    for name, data in {"a.csv": halves[0], "b.csv": halves[1], "sd.csv": halves[0] / 9}.items():
        data.T.to_csv(name)
    for files, in_memory in [
        ({"data": ["a.csv", "b.csv"]}, {"data": halves}),
        (
            {"data": "a.csv", "uncertainty": "sd.csv"},
            {"data": halves[0], "uncertainty": halves[0] / 9},
        ),
    ]:
        options = {
            "k": 2,
            "method": "ls-nmf" if "uncertainty" in files else "joint-nmf",
            "n_init": 2,
        }
        expected = unshuffle.cluster(**files, **options).weights
        pd.testing.assert_frame_equal(
            unshuffle.cluster(**in_memory, **options).weights, expected, atol=1e-3
        )


def test_codes_in_memory_may_be_words():
    codes = pd.DataFrame([["AA", "CT", None], ["AA", None, "GG"], ["AT", "CC", "GG"]], [*"abc"])
    found = unshuffle.resolve(codes)
    assert found.labels.tolist() == [1, 1, 2]
    assert found.filled.loc["a"].tolist() == ["AA", "CT", "GG"]


def test_an_error_names_an_option_as_its_caller_would_give_it(run, cohort):
    (cohort - 8).to_csv("signed.csv")
    assert "Try --kind one-unit." in run("cluster", "signed.csv", "--kind", "counts").stderr
    with pytest.raises(InputError, match=r"Try kind='one-unit'\."):
        unshuffle.cluster("signed.csv", kind="counts")


def test_no_message_outside_the_command_line_spells_out_a_flag():
    flags = {
        name
        for command in get_command(app).commands.values()
        for option in command.params
        for name in option.opts
        if name.startswith("--")
    }
    package = Path(unshuffle.__file__).parent
    writing_commands = {*package.glob("cli/*.py"), *package.glob("app/*.py")}
    for module in set(package.rglob("*.py")) - writing_commands:
        words = set(re.findall(r"(?<![`\w])(?<!plink2 )--[a-z-]+", module.read_text("utf-8")))
        assert not words & flags, module
