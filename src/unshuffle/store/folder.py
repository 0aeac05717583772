"""The result folder."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle._core.manifest import MODEL, SUMMARY
from unshuffle._core.paths import full_path
from unshuffle.discovery import Clustering, Comparison, Discovery, Failures
from unshuffle.store.destination import Destination, claimed, whole_result
from unshuffle.store.model import FORMAT, read_model, write_model
from unshuffle.store.writer import write_result

Result = Discovery | Clustering
_OF_ANY = ("metagenes", "features", "associations", "descriptions", "contributions", "scatter")
_OF_A_FIT: tuple[str, ...] = (
    *("markers", "weights", "biclusters", "cuts"),
    *("tree", "memberships", "units", "blocks", "levels", "feature_weights"),
)


def save(found: Result, folder: str | PathLike[str]) -> list[str]:
    """Write the tables, figures, report and model to `folder`; return what could not be drawn.

    An earlier result there is replaced, and the folder keeps its permissions. InputError is raised
    if the folder holds any other file or one that the data were read from, lies inside another
    result, or is being written by another run.
    """
    with claimed(folder, found.input_paths) as destination:
        destination.keep_labels(found.samples)
        return save_to(found, destination)


def save_to(found: Result, destination: Destination) -> list[str]:
    """Like `save`, for a folder that was claimed before the work began."""
    return write_result(
        destination,
        _tables(found),
        _summary(found),
        partial(_report, found),
        lambda work: write_model(found, work / MODEL),
    )


def _report(found: Result, gaps: Failures) -> dict[str, str]:
    from unshuffle.report import render_report  # loading a result should not load Matplotlib

    return render_report(found, gaps)


def load(folder: str | PathLike[str]) -> Result:
    """Open what `save` or a command wrote."""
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
        raise InputError(f"{folder} is from resolve or a segmented image, and holds no model.")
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


def _tables(found: Result) -> dict[str, pd.DataFrame]:
    is_fit = isinstance(found, Clustering)
    always = ["samples"] if is_fit else ["samples", "markers", "survey"]
    own = _OF_A_FIT if is_fit else ("survival", "robustness")
    own += ("methods", "agreement") * isinstance(found, Comparison)
    tables = {name: getattr(found, name) for name in [*always, *own, *_OF_ANY]}
    return {name: table for name, table in tables.items() if name in always or len(table)}


def _summary(found: Result) -> dict[str, Any]:
    source = dict(found.source)
    versions = source.pop("versions")
    tested = ("structure", "p_value", "best_k", "chosen_by") if isinstance(found, Discovery) else ()
    return {
        "k": found.k,
        "verdict": found.verdict,
        **{name: getattr(found, name) for name in tested},
        **found.settings.get("proof", {}),
        **({"recommended": found.recommended} if isinstance(found, Comparison) else {}),
        "confounders": found.confounders,
        "group_sizes": found.sizes.tolist(),
        "scale": found.preparation and found.preparation.scale,
        "steps": found.steps,
        "settings": found.settings,
        "seed": found.settings["seed"],
        "input": source,
        "versions": versions,
        "failures": found.failures,
    }
