"""`unshuffle discover`."""

import re
import sys
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from unshuffle._core.errors import InputError
from unshuffle._core.wording import counted, listed
from unshuffle.catalog import CATALOG
from unshuffle.cli._terminal import plain_errors, progress_bar, say

if TYPE_CHECKING:
    from unshuffle.discovery import Discovery


class Scale(StrEnum):
    counts = "counts"
    linear = "linear"
    log = "log"
    binary = "binary"
    table = "table"


class Side(StrEnum):
    rows = "rows"
    columns = "columns"


def discover(
    file: Annotated[Path | None, Argument(metavar="FILE", help="A CSV, TSV or GCT file.")] = None,
    out: Annotated[Path, Option("--out", "-o", metavar="DIR", help="The result folder.")] = Path(
        "unshuffle-result"
    ),
    example: Annotated[
        bool, Option("--example", help="Use the bundled leukemia data in place of FILE.")
    ] = False,
    k: Annotated[
        str | None,
        Option("--k", "-k", metavar="K", help="A range to choose from (2-6), or a fixed k (3)."),
    ] = None,
    method: Annotated[
        str | None,
        Option(metavar="NAME", help=f"In place of the built-in k-means: {', '.join(CATALOG)}."),
    ] = None,
    scale: Annotated[
        Scale | None, Option(case_sensitive=False, help="The kind of values, if not as recognised.")
    ] = None,
    samples_in: Annotated[
        Side | None, Option(case_sensitive=False, help="Where the samples are, if not as guessed.")
    ] = None,
    runs: Annotated[
        int | None, Option(metavar="N", help="Resamples per k (100), or NMF starts per k (30).")
    ] = None,
    seed: Annotated[int, Option(metavar="S", help="The same seed gives the same answer.")] = 0,
    jobs: Annotated[int, Option(metavar="N", help="Threads; -1 uses every core.")] = -1,
) -> None:
    """Say whether the samples fall into groups, how many, and which features mark them."""
    with plain_errors():
        if example == (file is not None):
            raise InputError("Give either a FILE or --example.")
        choices: dict[str, Any] = {
            "k": _parse_k(k),
            "method": method,
            "runs": runs,
            "random_state": seed,
            "n_jobs": jobs,
        }
        from unshuffle import datasets, discovery, io

        discovery.check_settings(**choices)
        io.check_destination(out)
        with progress_bar() as progress:
            table = io.read_table(
                file or datasets.GOLUB, samples_in=samples_in and samples_in.value
            )
            for note in table.notes:
                say(note)
            found = discovery.discover(
                table.data,
                scale=scale and scale.value,
                descriptions=table.descriptions,
                progress=progress,
                **choices,
            )
            found = replace(
                found,
                steps=table.notes + found.steps,
                settings=found.settings | {"samples_in": samples_in and samples_in.value},
                source=found.source | {"name": table.name, "sha256": table.sha256},
            )
            for step in found.steps[len(table.notes) :]:
                say(step)
            progress("Writing the report", 0, 1)
            io.save(found, out)
    for line in [*_outcome(found), f"Report: {out / 'report.html'}"]:
        say(line, sys.stdout)


def _parse_k(text: str | None) -> int | range | list[int] | None:
    if text is None:
        return None
    if span := re.fullmatch(r"\s*(\d{1,9})\s*(?:-|–|:|\.\.)\s*(\d{1,9})\s*", text):
        if int(span[1]) <= int(span[2]):
            return range(int(span[1]), int(span[2]) + 1)
    elif re.fullmatch(r"\s*\d{1,9}(\s*,\s*\d{1,9})*\s*", text):
        return [int(part) for part in text.split(",")] if "," in text else int(text)
    raise InputError(f"--k {text} cannot be used: give a number (3) or a rising range (2-6).")


def _outcome(found: "Discovery") -> list[str]:
    lines = [found.verdict]
    for group, markers in found.markers.groupby("group"):
        lines.append(f"  Group {group} is marked by {listed(list(markers['feature'][:3]))}.")
    if len(found.splits):
        groups = [parent for parent in found.splits["parent"] if parent.isdecimal()]
        lines.append(f"Groups that split again: {listed(groups, found.k)}.")
    if found.k > 1:
        others = len(found.disagreements)
        lines.append(
            f"NMF places {counted(others, 'sample')} differently: "
            f"{listed(list(found.disagreements.index), 3)}."
            if others
            else "NMF places every sample in the same group."
        )
    return lines
