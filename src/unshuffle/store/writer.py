"""Writing a result folder, whichever command it comes from."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from unshuffle._core.manifest import SUMMARY, fingerprints
from unshuffle.discovery import Failures
from unshuffle.store.destination import Destination
from unshuffle.store.model import FORMAT
from unshuffle.store.tables import write_table

Files = Mapping[str, str | bytes]


def write_result(
    destination: Destination,
    tables: Mapping[str, pd.DataFrame],
    summary: dict[str, Any],
    render: Callable[[Failures], Files],
    write_own: Callable[[Path], object] | None = None,
) -> list[str]:
    """A report that fails costs nothing else; return what could not be drawn."""
    gaps = Failures()
    drawn: Files = {}
    with destination.replacing() as work:
        for name, table in tables.items():
            with_ids = table.reset_index(allow_duplicates=True) if table.index.name else table
            write_table(with_ids, work / f"{name}.csv")
        if write_own:
            write_own(work)
        with gaps.surviving("The report"):
            drawn = render(gaps)
        for name, content in drawn.items():
            (work / name).parent.mkdir(exist_ok=True)
            if isinstance(content, str):
                content = content.encode(errors="backslashreplace")
            (work / name).write_bytes(content)
        failures = [*summary.get("failures", []), *gaps]
        whole = {"format": FORMAT} | summary | {"failures": failures, "files": fingerprints(work)}
        (work / SUMMARY).write_text(json.dumps(whole, indent=2) + "\n", encoding="utf-8")
    return list(gaps)
