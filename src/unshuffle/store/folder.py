"""A result as a folder, whichever command it comes from."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.manifest import MODEL, SUMMARY, fingerprints
from unshuffle._core.paths import full_path
from unshuffle._runtime.context import Failures
from unshuffle.analyses.symbols import with_symbols
from unshuffle.discovery import Discovery, Result
from unshuffle.discovery.exports import exported
from unshuffle.discovery.names import with_name_columns
from unshuffle.store.destination import Destination, claimed, whole_result
from unshuffle.store.format1 import FORMAT, as_json, read_model, write_model
from unshuffle.store.tables import write_export, write_table


def save(found: Result, folder: str | PathLike[str], *, export: Iterable[str] = ()) -> list[str]:
    """Write a result's tables, figures, report and model to a folder.

    Parameters
    ----------
    found : Result
        Of any command.
    folder : str or path
        An earlier result there is replaced, and the folder keeps its permissions.
    export : list of str, optional
        Further tables of `discover` to write, by their names in `Discovery.export`.

    Returns
    -------
    list of str
        What could not be drawn.

    Raises
    ------
    InputError
        If the folder holds any other file or one that the data were read from, lies inside another
        result, or is being written by another run.
    """
    if not isinstance(found, Result):
        raise InputError("save takes a result, and then a folder.")
    names = [export] if isinstance(export, str) else list(export)
    if names and not isinstance(found, Discovery):
        raise InputError("Only the result of discover has tables to export.")
    with claimed(folder, found.input_paths) as destination:
        if "samples" in found.tables:
            destination.keep_labels(found.samples)
        return save_to(found, destination, {name: exported(found, name) for name in names})


def save_to(
    found: Result,
    destination: Destination,
    exports: Mapping[str, pd.DataFrame | Path] | None = None,
) -> list[str]:
    """Like `save`, for a folder that was claimed before the work. A failed report costs no more."""
    from unshuffle import report  # loading a result should not load Matplotlib

    failures = Failures()
    files: Mapping[str, str | bytes] = {}
    with destination.replacing() as draft:
        for name, table in found.csv_tables().items():
            table = with_symbols(table, found.symbol_of)
            with_ids = table.reset_index(allow_duplicates=True) if table.index.name else table
            write_table(with_name_columns(found, with_ids), draft / f"{name}.csv")
        for name, table in (exports or {}).items():
            write_export(table, draft / f"{name}.csv")
        write_model(found, draft / MODEL)
        with failures.surviving("The report"):
            files = report.render_report(found, failures)
        for name, content in files.items():
            (draft / name).parent.mkdir(exist_ok=True)
            if isinstance(content, str):
                content = content.encode(errors="backslashreplace")
            (draft / name).write_bytes(content)
        summary = {
            "format": FORMAT,
            "k": found.k,
            "verdict": found.verdict,
            **found.headline(),
            "steps": found.steps,
            "settings": found.settings,
            "input": {name: fact for name, fact in found.source.items() if name != "versions"},
            "versions": found.source["versions"],
            "failures": [*found.failures, *failures],
            "files": fingerprints(draft),
        }
        (draft / SUMMARY).write_text(as_json(summary, indent=2) + "\n", encoding="utf-8")
    return list(failures)


def load(folder: str | PathLike[str]) -> Result:
    """Open what `save` or a command wrote, in this or any earlier version.

    Parameters
    ----------
    folder : str or path

    Returns
    -------
    Result
        A Discovery, Clustering, Comparison, Decomposition, Resolution, Segmentation or Validation.
    """
    path = full_path(folder)
    if not path.is_dir():
        what = (
            "is a file; give the folder that discover wrote" if path.exists() else "does not exist"
        )
        raise InputError(f"{folder} {what}.")
    path = whole_result(path)
    # Without its summary, a result's files cannot be told from the user's, and are not replaced.
    with _reporting_damage(folder, "Run the command again, with a new folder."):
        summary = json.loads((path / SUMMARY).read_bytes())
        is_newer = summary["format"] > FORMAT
        has_model = MODEL in summary.get("files", [MODEL])
    if is_newer:
        raise InputError(
            f"{folder} has format {summary['format']}; it takes a newer unshuffle to open it."
        )
    if not has_model:
        raise InputError(f"{folder} holds no model: resolve and segment store one from 0.6 on.")
    with _reporting_damage(folder, "Run the command again."):
        return read_model(path / MODEL)


@contextmanager
def _reporting_damage(folder: str | PathLike[str], advice: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        missing = Path(error.filename).name
        raise InputError(
            f"{folder} is damaged or not a result folder: it has no {missing}."
        ) from None
    except PermissionError as error:
        raise InputError(f"{folder} cannot be read: {error.strerror}.") from None
    except Exception as error:  # a flipped byte can surface as nearly any kind
        raise InputError(f"The result in {folder} is damaged ({error!r}). {advice}") from None
