"""One analysis: a folder with its input files, its result, and a record of what was asked."""

import json
import os
import shutil
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

from unshuffle._core.errors import InputError
from unshuffle._core.manifest import SUMMARY
from unshuffle._core.paths import is_system_file

FORMAT = 1
PLACED = "placed.csv"  # what `predict` writes in place of a summary
INCOMING = "incoming"
TEMPORARY = "temporary"
_RECORD = "analysis.json"
INTERRUPTED_UPLOAD = "Some files did not arrive whole, so none of them was kept. Add them again."

Settings = dict[str, list[str]]  # by the name of a field, what was entered


@dataclass
class Record:
    """All that is stored in analysis.json. Paths in its commands start at the analysis."""

    created: str
    title: str = ""
    question: str = "discover"
    settings: Settings = field(default_factory=dict)
    commands: list[list[str]] = field(default_factory=list)  # that gave the result, in order
    result: str = ""  # the name of its folder
    started: list[str] = field(default_factory=list)  # a command that has not ended
    answer: list[str] = field(default_factory=list)  # what the first command printed
    problem: str = ""
    format: int = FORMAT


@dataclass
class Analysis:
    folder: Path
    record: Record
    is_readable: bool = True
    _summaries: dict[str, dict[str, Any]] = field(default_factory=dict)

    @classmethod
    def opened(cls, folder: Path) -> Self:
        """With whatever was under way when the app stopped brought to an end."""
        try:
            stored = json.loads((folder / _RECORD).read_bytes())
            if stored["format"] > FORMAT:
                raise ValueError("it takes a newer unshuffle")
            analysis = cls(folder, Record(**stored))
        except (OSError, ValueError, KeyError, TypeError) as error:
            problem = f"This analysis cannot be opened ({error}). Its files are in {folder}."
            return cls(folder, Record("", folder.name, problem=problem), is_readable=False)
        if (folder / INCOMING).exists():
            shutil.rmtree(folder / INCOMING, ignore_errors=True)
            analysis.record.problem = INTERRUPTED_UPLOAD
        if analysis.record.started:
            analysis.end_command("The app was closed before this had finished. Run it again.")
        return analysis

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def name(self) -> str:
        return self.record.title or ", ".join(self.inputs("data")[:3]) or "New analysis"

    @property
    def title(self) -> str:
        """The name, and the level if the result has moved to another."""
        pairs = (pair for words in self.record.commands[1:] for pair in pairwise(words))
        levels = [f"the level {value}" for flag, value in pairs if flag == "--level"]
        return ", ".join([self.name, *levels])

    @property
    def result(self) -> Path | None:
        return self.folder / self.record.result if self.record.result else None

    @property
    def summary(self) -> dict[str, Any]:
        """That of the result folder. Empty if there is none."""
        name = self.record.result
        if name and name not in self._summaries:
            with suppress(OSError, ValueError):
                self._summaries[name] = json.loads((self.folder / name / SUMMARY).read_bytes())
        return self._summaries.get(name, {})

    @property
    def verdict(self) -> str:
        return self.summary.get("verdict") or "".join(self.record.answer[:1])

    def inputs(self, role: str) -> list[str]:
        """The names of the files and folders that were brought for this purpose."""
        names = (entry.name for entry in (self.folder / role).glob("*"))
        return sorted(name for name in names if not is_system_file(name))

    def save(self) -> None:
        """The earlier record stays whole if this fails."""
        if not self.is_readable:
            raise InputError(self.record.problem)
        draft = self.folder / f"{_RECORD}.partial"
        with draft.open("w", encoding="utf-8") as file:
            json.dump(asdict(self.record), file, indent=1)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self.folder / _RECORD)

    def begin_command(self, words: list[str]) -> None:
        """The last two `words` are -o and the output."""
        self.record.started = words
        self.record.problem = ""
        try:
            self.save()
        except OSError:
            self.record.started = []
            raise

    def end_command(self, problem: str) -> None:
        """Take its result if that is in place, or else record the `problem`."""
        record = self.record
        words, record.started = record.started, []
        output = self.folder / words[-1]
        earlier = self.result
        if output.exists():  # commands put it there in one step
            record.commands.append(words)
            record.result = Path(words[-1]).parts[0]
        else:
            record.problem = problem
        shutil.rmtree(self.folder / TEMPORARY, ignore_errors=True)
        with suppress(OSError):  # on a full disk, the next start comes to the same end
            self.save()
            if earlier and earlier != self.result:
                shutil.rmtree(earlier)


def copy_folder(source: Path, target: Path) -> None:
    """No input is ever changed, so the copies can share its room on the disk."""
    shutil.rmtree(target, ignore_errors=True)
    try:
        shutil.copytree(source, target, copy_function=_link_or_copy)
    except shutil.Error as error:
        shutil.rmtree(target, ignore_errors=True)
        raise OSError(error.args[0][0][2]) from None


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:  # some file systems have no links
        shutil.copyfile(source, target)
