"""Numpydoc docstrings that take in the parameters and attributes that the base classes describe."""

import inspect
import re
from typing import NamedTuple, TypeVar

Class = TypeVar("Class", bound=type)

_HEADING = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.MULTILINE)
_ENTRY = re.compile(r"^(\w+)(.*)((?:\n+ .*)*)", re.MULTILINE)


class Entry(NamedTuple):
    """What follows a name on its own line, and the indented lines below."""

    type: str
    description: str


def documented(cls: Class) -> Class:
    """Complete the Parameters and Attributes of `cls` from its bases. Put it above `@dataclass`.

    Write one name to an entry. The nearest class's entry wins; if that has no description, as when
    only the default differs, the description is inherited. Parameters follow the signature.
    """
    if not cls.__doc__:  # as under python -OO
        return cls
    summary, own_sections = split_sections(cls.__doc__)
    parameters = _inherited(cls, "Parameters")
    taken = [name for name in inspect.signature(cls).parameters if name in parameters]
    sections = {
        "Parameters": _written({name: parameters[name] for name in taken}),
        "Attributes": _written(_inherited(cls, "Attributes")),
    }
    sections |= {title: text for title, text in own_sections.items() if title not in sections}
    parts = [f"{title}\n{'-' * len(title)}\n{text}" for title, text in sections.items() if text]
    cls.__doc__ = "\n\n".join([summary, *parts])
    return cls


def split_sections(docstring: str) -> tuple[str, dict[str, str]]:
    """The text before the first heading, and the text under each heading."""
    summary, *rest = (part.strip() for part in _HEADING.split(inspect.cleandoc(docstring)))
    return summary, dict(zip(rest[::2], rest[1::2], strict=True))


def _inherited(cls: type, title: str) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    for base in reversed(cls.__mro__):
        if base.__module__.startswith("sklearn."):
            continue
        _, sections = split_sections(base.__doc__ or "")
        for name, kind, description in _ENTRY.findall(sections.get(title, "")):
            if not description and name in entries:
                description = entries[name].description
            entries[name] = Entry(kind, description)
    return entries


def _written(entries: dict[str, Entry]) -> str:
    return "\n".join(name + entry.type + entry.description for name, entry in entries.items())
