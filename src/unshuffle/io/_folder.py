"""The result folder."""

import json
import re
import zlib
from os import PathLike
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import pandas as pd

from unshuffle._core.errors import InputError
from unshuffle.discovery import Discovery
from unshuffle.io._model import FORMAT, read_model, write_model
from unshuffle.io._replace import SUMMARY, fingerprints, replacing

_MODEL = "model.npz"
_FORMULA = re.compile(r"(?![-+]\d+\.?\d*$)(\s*[-+=@]|[\t\r])")


def save(found: Discovery, folder: str | PathLike[str]) -> None:
    """Write the tables, figures, report and model to `folder`.

    An earlier result there is replaced. A folder that holds any other file is refused.
    """
    from unshuffle.report import write_report  # reading alone should not load Matplotlib

    with replacing(folder) as work:
        _write_csv(found.samples.reset_index(), work / "samples.csv")
        _write_csv(found.markers, work / "markers.csv")
        _write_csv(found.survey, work / "survey.csv")
        if found.k > 1:
            _write_csv(found.metagenes.reset_index(), work / "metagenes.csv")
        write_model(found, work / _MODEL)
        write_report(found, work)
        summary = json.dumps(_summary(found) | {"files": fingerprints(work)}, indent=2)
        (work / SUMMARY).write_text(summary + "\n", encoding="utf-8")


def load(folder: str | PathLike[str]) -> Discovery:
    """Open what `save` or `unshuffle discover` wrote."""
    path = Path(folder).expanduser()
    try:
        stored = json.loads((path / SUMMARY).read_bytes())["format"]
        if stored == FORMAT:
            return read_model(path / _MODEL)
    except FileNotFoundError as error:
        missing = Path(error.filename).name
        raise InputError(f"{folder} is not a result folder: it has no {missing}.") from None
    except (OSError, ValueError, KeyError, TypeError, EOFError, BadZipFile, zlib.error) as error:
        raise InputError(f"The result in {folder} is damaged ({error}).") from None
    raise InputError(f"{folder} has format {stored}; it takes a newer unshuffle to open it.")


def _summary(found: Discovery) -> dict[str, Any]:
    source = dict(found.source)
    versions = source.pop("versions")
    return {
        "format": FORMAT,
        "k": found.k,
        "verdict": found.verdict,
        "structure": found.structure,
        "p_value": found.p_value,
        "group_sizes": found.sizes.tolist(),
        "best_k": found.best_k,
        "chosen_by": found.chosen_by,
        "scale": found.preparation.scale,
        "steps": found.steps,
        "settings": found.settings,
        "seed": found.settings["seed"],
        "input": source,
        "versions": versions,
    }


def _write_csv(table: pd.DataFrame, path: Path) -> None:
    text = [name for name, dtype in table.dtypes.items() if dtype.kind not in "iuf"]
    safe = table.assign(**{name: table[name].map(_as_text) for name in text})
    safe.to_csv(path, index=False, float_format="%.6g", lineterminator="\n")


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from running a cell as a formula."""
    return "'" + cell if _FORMULA.match(cell) else cell
