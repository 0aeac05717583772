"""From what a form holds to a command line, and from that one's messages back to the form."""

import re
import shlex
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from typer.main import get_command

from unshuffle import cli
from unshuffle._core.errors import InputError
from unshuffle.app._analysis import PLACED, Analysis, Settings
from unshuffle.app._questions import EARLIER, FIELDS, QUESTIONS, ROLES, SEVERAL

SUBSET = "subset"  # the folder of the sheet that picks the samples of one group
CHOSEN = "chosen group"  # its column
_FLAG = re.compile(r'(?<![\w-])(--[a-z][a-z-]*[a-z]|--k)\b(?: ("[^"]*"|[\w-]+))?')


@cache
def command_named(name: str) -> Any:
    return get_command(cli.app).commands[name]  # type: ignore[attr-defined]


@cache
def options_of(command: str) -> dict[str, Any]:
    return {parameter.name: parameter for parameter in command_named(command).params}


def analysis_command(analysis: Analysis) -> list[str]:
    question = analysis.record.question
    data = _data(analysis)
    if len(data) > 1 and options_of(question)["data"].nargs == 1:
        raise InputError(f"“{QUESTIONS[question].title}” takes one matrix, and not several.")
    words = [question, *([EARLIER] if QUESTIONS[question].builds_on else []), *data]
    words += _files(analysis, question, [role for role in ROLES if role != "data"])
    words += _options(analysis.record.settings, question, FIELDS)
    for name in analysis.inputs(SUBSET):
        if "where" not in options_of(question):
            raise InputError(f"“{QUESTIONS[question].title}” takes all samples, and not one group.")
        words += ["--annotations", f"{SUBSET}/{name}", "--where", f"{CHOSEN}=yes"]
    return [*words, "-o", f"result/{PLACED}" if question == "predict" else "result"]


def preview_command(analysis: Analysis) -> list[str]:
    """It reads the files as the chosen question would."""
    question = analysis.record.question
    settings = analysis.record.settings
    own = options_of(question)
    words = ["inspect", "--json", *_data(analysis)]
    words += _files(analysis, question, ["annotations"])
    words += _options(settings, "inspect", [name for name in FIELDS if name in own])
    of_intensities = any(settings.get(name) for name in ("thresholds", "positive", "negative"))
    return [*words, "--codes"] if question == "resolve" and not of_intensities else words


def revision_command(analysis: Analysis, changes: Settings) -> list[str]:
    """The result again, with names or other figures. It goes to a new folder, to be safe."""
    record = analysis.record
    words = ["report", record.result]
    for name in ("name", "colour"):
        given = {
            key.partition(":")[2]: changes[key] for key in changes if key.startswith(f"{name}:")
        }
        earlier = analysis.summary["settings"].get(f"{name}s", {})
        for group, texts in given.items():
            if (text := "".join(texts)) != earlier.get(group, ""):
                words += [f"--{name}", f"{group}={text}"]
    figures = _options(changes, "report", [n for n in FIELDS if FIELDS[n].section == "figures"])
    level = ["--level", *changes["level"][:1]] if changes.get("level") else []
    if record.question == "discover" and (figures or level):
        words += [word for path in _data(analysis) for word in ("--data", path)]
        words += _options(record.settings, "report", _reading_fields())
    return [*words, *figures, *level, "-o", f"result-{len(record.commands) + 1}"]


def _reading_fields() -> list[str]:
    return [name for name, field in FIELDS.items() if field.section == "reading"]


def _data(analysis: Analysis) -> list[str]:
    """The folder before each name keeps it from being taken for an option, a layer or a home."""
    names = analysis.inputs("data")
    several = analysis.record.settings.get(SEVERAL)
    if not names:
        raise InputError("Add your data first.")
    if len(names) > 1 and not several:
        raise InputError(f"Say what the {len(names):,} files are.")
    if len(names) > 1 and several == ["one"]:
        return ["data"]
    return [f"data/{name}" for name in names]


def _files(analysis: Analysis, command: str, roles: Iterable[str]) -> list[str]:
    options = options_of(command)
    return [
        word
        for role in roles
        if role in options
        for name in analysis.inputs(role)
        for word in (options[role].opts[0], f"{role}/{name}")
    ]


def _options(settings: Settings, command: str, names: Iterable[str]) -> list[str]:
    words = []
    for name in names:
        option = options_of(command).get(name)
        for value in settings.get(name, []) if option else []:
            if name == "truth":
                _check_is_no_path(value)
            words += _words(option, value)
    return words


def _words(option: Any, value: str) -> list[str]:
    if not option.is_flag:
        return [option.opts[0], value]
    return option.opts[:1] if value == "yes" else option.secondary_opts


def _check_is_no_path(column: str) -> None:
    """The option takes a file too, which must not be one outside the analysis."""
    path = Path(column)
    if path.anchor or ".." in path.parts or column.startswith("~"):
        raise InputError(f"“{FIELDS['truth'].label}” takes the name of a column.")


def as_typed(words: list[str]) -> str:
    """For the usual shell of this system, which on Windows is PowerShell."""
    if sys.platform != "win32":
        return shlex.join(words)
    quoted = ("'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'" for word in words)
    pairs = zip(words, quoted, strict=True)
    return " ".join(
        word if re.fullmatch(r"[a-zA-Z0-9/_-]+", word) else safe for word, safe in pairs
    )


@cache
def _names_by_flag() -> dict[str, str]:
    options = [each for command in (*QUESTIONS, "report") for each in options_of(command).values()]
    known = [option for option in options if option.name in FIELDS or option.name in ROLES]
    return {flag: each.name for each in known for flag in (*each.opts, *each.secondary_opts)}


def fields_named_in(message: str) -> set[str]:
    names = _names_by_flag()
    return {names[flag] for flag, _ in _FLAG.findall(message) if flag in names}


def in_form_words(message: str) -> str:
    """With the labels of the forms in place of options and commands."""

    def label(match: re.Match[str]) -> str:
        flag, word = match.groups()
        if (name := _names_by_flag().get(flag)) is None:
            return match[0]
        if name in ROLES:
            return match[0].replace(flag, f"“{ROLES[name].label}”", 1)
        field = FIELDS[name]
        if flag.startswith("--no-"):
            return match[0].replace(flag, f"“{field.label}: no”", 1)
        if word in field.choices:
            return f"“{field.label}: {field.choices[word]}”"
        return match[0].replace(flag, f"“{field.label}”", 1)

    for name, question in QUESTIONS.items():
        message = message.replace(f"unshuffle {name}", f"“{question.title}”")
    return _FLAG.sub(label, re.sub(r"'(--[a-z-]+)'( / '-\w')?", r"\1", message))
