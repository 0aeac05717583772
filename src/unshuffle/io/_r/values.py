"""R's objects as rdata parses them, with their attributes and parts by name."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from unshuffle._core.limits import MAX_R_OBJECTS
from unshuffle._core.wording import told_apart
from unshuffle.data.cells import cell_text
from unshuffle.io._stream import check_count

# R's marks on a string. One without them is in the encoding of the session that saved it.
_LATIN1 = 4
_UTF8 = 8


@dataclass
class Value:
    """An object, or NULL. A part that is not there is NULL, as in R."""

    node: Any  # rdata's RObject, or None
    encoding: str

    def __post_init__(self) -> None:
        self.node = _referred(self.node)

    @property
    def type(self) -> str:
        """R's own name for it, such as "REAL", "STR", "VEC" (a list) or "S4"."""
        return "NILVALUE" if self.node is None else self.node.info.type.name

    @property
    def is_numeric(self) -> bool:
        return self.type in ("LGL", "INT", "REAL")

    @property
    def length(self) -> int:
        """Of a vector."""
        return len(self.node.value) if self.is_numeric or self.type == "STR" else 0

    @property
    def classes(self) -> list[str]:
        return self.attribute("class").texts() or []

    @cached_property
    def attributes(self) -> dict[str, "Value"]:
        """These are also the slots of an S4 object."""
        return {} if self.node is None else dict(self._pairs(self.node.attributes))

    def attribute(self, name: str) -> "Value":
        return self.attributes.get(name) or Value(None, self.encoding)

    @cached_property
    def elements(self) -> list["Value"]:
        """Those of a list."""
        return (
            [Value(node, self.encoding) for node in self.node.value] if self.type == "VEC" else []
        )

    @cached_property
    def parts(self) -> dict[str, "Value"]:
        """What a list, an environment or an S4 object holds. Unnamed elements are numbered."""
        if self.type == "LIST":
            return dict(self._pairs(self.node))
        if self.type == "ENV":
            buckets = Value(self.node.value.hash_table, self.encoding).elements
            lists = [self.node.value.frame, *(bucket.node for bucket in buckets)]
            return {name: part for pairs in lists for name, part in self._pairs(pairs)}
        if self.type == "S4":
            return self.attributes
        given = self.attribute("names").texts() or [""] * len(self.elements)
        names = told_apart(name or str(place) for place, name in enumerate(given, 1))
        return dict(zip(names, self.elements, strict=False))

    def at(self, *paths: str) -> "Value":
        """The first that is there of parts or slots such as "colData/rownames"."""
        for path in paths:
            found = self
            for name in path.split("/"):
                found = found.parts.get(name) or found.attribute(name)
            if found.type not in ("NILVALUE", "SYM"):  # a slot holds a symbol in place of NULL
                return found
        return Value(None, self.encoding)

    def integers(self) -> Any:
        """The vector as it is stored, for sizes and indices."""
        return np.asarray(self.node.value) if self.type == "INT" else np.empty(0, int)

    def numbers(self) -> Any:
        """As floats, with NaN for NA."""
        if not self.is_numeric:
            raise ValueError("numbers are missing")
        stored = self.node.value
        if "integer64" in self.classes:  # bit64 keeps them in the bits of doubles
            stored = np.ma.masked_equal(stored.view(np.int64), np.iinfo(np.int64).min)
        values = np.asarray(stored).astype(float, copy=False)
        # R's NA is a signalling NaN, which would make NumPy warn at each step.
        values[np.isnan(values) | np.ma.getmask(stored)] = np.nan
        return values

    def texts(self) -> list[str] | None:
        """A vector as text, with "" for NA; None for any other object."""
        if self.type == "STR":
            return [self._decoded(node) for node in self.node.value]
        if self.is_numeric:
            check_count(self.length, "names", MAX_R_OBJECTS)  # 1:n takes no room in the file
            return ["" if np.isnan(x) else cell_text(x) for x in self.numbers().tolist()]
        return None

    def _pairs(self, node: Any) -> Iterator[tuple[str, "Value"]]:
        while node is not None and node.info.type.name == "LIST":
            item, rest = node.value
            if node.tag is not None:
                yield self._decoded(_referred(node.tag).value), Value(item, self.encoding)
            node = rest

    def _decoded(self, string: Any) -> str:
        content = string.value or b""
        if string.info.gp & _LATIN1:
            return content.decode("cp1252", "replace")  # as R itself takes it
        try:
            return content.decode("utf-8" if string.info.gp & _UTF8 else self.encoding)
        except (UnicodeError, LookupError):  # text that R read in the wrong encoding
            return content.decode("utf-8", "backslashreplace")


def _referred(node: Any) -> Any:
    """A symbol or an environment is stored once, and referred to after that."""
    return node if node is None or node.referenced_object is None else node.referenced_object
