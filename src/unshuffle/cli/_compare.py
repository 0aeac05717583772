"""`unshuffle compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from unshuffle._core.errors import InputError
from unshuffle._core.paths import user_path
from unshuffle._core.wording import folded, listed
from unshuffle.cli import _options as shared
from unshuffle.cli._answers import fit_answer
from unshuffle.cli._help import ANNOTATIONS
from unshuffle.cli._input import Reading, given_of, read_any
from unshuffle.cli._options import option
from unshuffle.cli._outcome import announce, save
from unshuffle.cli._work import working

if TYPE_CHECKING:
    import pandas as pd

    from unshuffle.discovery import Comparison

_CLASS_NAMES = ("truth", "label", "class", "group", "subtype", "type", "cluster", "target")
_SHOWN = ("stability", "cohesion", "silhouette", "agreement", "seconds", "ari", "nmi")


def compare(
    file: shared.AnyFile,
    out: shared.Out = shared.DEFAULT_OUT,
    k: shared.K = None,
    methods: shared.Methods = None,
    settings: shared.Settings = None,
    budget: Annotated[
        float, option("SECONDS", "Methods that would take longer are left out.")
    ] = 120,
    annotations: shared.Annotations = None,
    truth: Annotated[
        str | None,
        option(
            "FILE|COLUMN",
            "Known classes to score the methods by. They do not sway the recommendation.",
            ANNOTATIONS,
        ),
    ] = None,
    kind: shared.KindOfData = None,
    ignore: shared.Ignore = None,
    samples_in: shared.SamplesIn = None,
    layer: shared.Layer = None,
    sheet: shared.Sheet = None,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = -1,
    scheduler: shared.Scheduler = None,
) -> None:
    """Run the methods that suit the data, and recommend one."""
    parameters = shared.parsed_settings(settings)
    from unshuffle import discovery

    names = [name.strip() for each in methods or [] for name in each.split(",")]
    task = discovery.Task(None, k, parameters, seed, jobs, kind=kind and kind.value)
    discovery.check_comparison(task, names, budget)
    truth_file = [Path(truth)] if truth and _names_a_file(truth) else []
    files = [*truth_file, *(annotations or [])]
    named = [] if truth_file else [truth]
    reading = Reading(samples_in, layer, sheet, ignore, files, kind, jobs, named)
    with working(out, [file, *files], scheduler) as work:
        table = read_any([file], reading)
        sheets = list(table.annotations)
        classes = None
        if truth:
            classes = _only_column(sheets.pop(0), truth) if truth_file else _named(sheets, truth)
        found = discovery.compare_given(
            given_of(table),
            task._replace(kind=task.kind or table.kind),
            truth=classes,
            methods=names,
            budget=budget,
            annotations=sheets,
            progress=work.progress,
        )
        failures = save(found, table, [file], reading, work)
    announce(failures, [*_table(found), "", found.reason, *fit_answer(found)], out)


def _names_a_file(word: str) -> bool:
    path = user_path(word)
    return path.exists() and not path.is_dir()


def _only_column(sheet: "pd.DataFrame", file: str) -> "pd.Series":
    telling = [name for name in sheet if folded(str(name)) in _CLASS_NAMES]
    if len(names := telling or list(sheet)) > 1:
        raise InputError(
            f"{file} has several columns ({listed(names)}). Give --annotations {file} and "
            "--truth COLUMN."
        )
    return sheet[names[0]]


def _named(sheets: list["pd.DataFrame"], column: str) -> "pd.Series":
    for sheet in sheets:
        for name in sheet:
            if folded(str(name)) == folded(column):
                return sheet[name]
    raise InputError(f"--truth {column}: there is no such file, and no such column.")


def _table(found: "Comparison") -> list[str]:
    columns = [name for name in _SHOWN if name in found.methods]
    width = max(len("method"), *map(len, found.methods.index))
    lines = ["  ".join([f"{'method':{width}}", *(f"{name:>5}" for name in columns)])]
    for method, row in found.methods.iterrows():
        cells = [f"{row[name]:{max(len(name), 5)}.2f}" for name in columns]
        lines.append(
            "  ".join([f"{method:{width}}", *([row["problem"]] if row["problem"] else cells)])
        )
    return lines
