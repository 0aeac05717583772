"""A new analysis of the files that another one has."""

import csv
import shutil
from copy import deepcopy

from unshuffle.app._analysis import Analysis, copy_folder
from unshuffle.app._commands import CHOSEN, SUBSET
from unshuffle.app._questions import EARLIER, ROLES


def copy_inputs(source: Analysis, target: Analysis, *, with_result: bool = False) -> None:
    """The files and the settings. `with_result`, also the result and the commands behind it."""
    target.record.title = source.record.title
    target.record.question = source.record.question
    target.record.settings = deepcopy(source.record.settings)
    names = [name for name in (*ROLES, SUBSET, EARLIER) if (source.folder / name).exists()]
    for name in [*names, source.record.result] if with_result else names:
        copy_folder(source.folder / name, target.folder / name)
    if with_result:
        target.record.result = source.record.result
        target.record.commands = deepcopy(source.record.commands)


def write_subset(source: Analysis, group: str, target: Analysis) -> None:
    """A sheet that marks the members of a group.

    The result's own table would do, but its column `group` may clash with one of the user's.
    """
    folder = target.folder / SUBSET
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    samples = source.folder / source.record.result / "samples.csv"
    with (
        samples.open(encoding="utf-8-sig", newline="") as read,
        (folder / f"group-{group}.csv").open("w", encoding="utf-8", newline="") as written,
    ):
        rows = csv.reader(read)
        column = next(rows).index("group")
        sheet = csv.writer(written)
        sheet.writerow(["sample", CHOSEN])
        sheet.writerows([row[0], "yes" if row[column] == group else "no"] for row in rows)
