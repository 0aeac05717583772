"""The names of the kinds of data. Nothing numerical is imported, so help can list them."""

from typing import Literal

Kind = Literal[
    "table", "points", "mixed", "one-unit", "counts", "flows", "similarity", "distance", "edges",
    "sequences", "text", "spatial", "series", "phases", "stream",
]  # fmt: skip
