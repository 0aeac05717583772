"""MkDocs hook: the parts of the manual that come from the README and from the catalog."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from unshuffle.catalog import CATALOG

FAMILIES = {
    "nmf": "NMF",
    "spectral": "Spectral",
    "subspace": "Subspace",
    "centroid": "Centroids",
    "hierarchy": "Trees",
    "additive": "Additive",
    "binary": "Binary data",
    "discovery": "Consensus",
}


def home() -> str:
    readme = (Path(__file__).parents[1] / "README.md").read_text("utf-8")
    return re.sub(r"\[([^]]+)\]\(src/[^)]+\)", r"\1", readme).replace("](docs/", "](")


def method_table() -> str:
    rows = [
        f"| `{name}` | {entry.title[0].upper()}{entry.title[1:]} | {entry.source} | "
        f"{', '.join(entry.commands)} |"
        for name, entry in CATALOG.items()
    ]
    return "\n".join(["| Name | Method | Source | Commands |", "|---|---|---|---|", *rows])


def estimators() -> str:
    """By family, each class with its names in the catalog."""
    parts = []
    for family, title in FAMILIES.items():
        parts.append(f"## {title}")
        names = defaultdict(list)
        for name, entry in CATALOG.items():
            if entry.estimator.startswith(f"unshuffle.{family}."):
                names[entry.estimator].append(f"`{name}`")
        for path, known_as in names.items():
            parts += [f"::: {path}", f"By name: {', '.join(known_as)}."]
    return "\n\n".join(parts)


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    if page.file.src_uri == "index.md":
        return home()
    for part in (method_table, estimators):
        markdown = markdown.replace(f"<!-- {part.__name__} -->", part())
    return markdown
