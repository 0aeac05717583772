"""How every command ends: the folder, with a record of the run, and then the answer."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from unshuffle import __version__
from unshuffle._core.paths import full_path, name_text, user_path
from unshuffle.cli._terminal import print_lines, say
from unshuffle.cli._work import Work

if TYPE_CHECKING:
    from unshuffle.cli._input import Reading
    from unshuffle.data.dataset import Dataset
    from unshuffle.discovery import Clustering, Discovery

WRITING = "Writing the report"


def save(
    found: "Discovery | Clustering",
    table: "Dataset",
    files: list[Path],
    reading: "Reading",
    work: Work,
) -> list[str]:
    """Say its steps, and save it with what only the command knows. Return what failed."""
    from unshuffle.store.folder import save_to

    work.keep(found.samples)
    for step in found.steps:
        say(step)
    whole = replace(
        found,
        steps=[*table.notes, *found.steps],
        source=found.source | _identity(files),
        settings=found.settings | dict(table.source.options),
    )
    work.begin(WRITING)
    return found.failures + save_to(whole, work.destination)


def run_record(
    file: Path, steps: list[str], settings: dict[str, Any], **size: int
) -> dict[str, Any]:
    """For a result folder that holds no model."""
    return {
        "steps": steps,
        "settings": settings,
        "input": {"sha256": ""} | _identity([file]) | size,
        "versions": {"unshuffle": __version__},
    }


def announce(failures: list[str], answer: list[str], out: Path) -> None:
    for failure in failures:
        say(failure)
    report = out / "report.html"
    written = f"Report: {report}" if user_path(report).exists() else f"Tables: {out}"
    print_lines([*answer, written])


def _identity(files: list[Path]) -> dict[str, str]:
    """Their names, and the hash of the first unless it is a folder or a pipe."""
    from unshuffle._core.manifest import fingerprint

    paths = [full_path(file) for file in files]
    names = {"name": ", ".join(name_text(path.name) for path in paths)}
    return names | ({"sha256": fingerprint(paths[0])} if paths[0].is_file() else {})
