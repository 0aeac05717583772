"""Small helpers for messages that people read."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from unshuffle._core.errors import InputError


def counted(number: int, noun: str) -> str:
    """Return "1 sample" or "1,200 samples"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Any, most: int = 5) -> str:
    """Return "a, b and c", or "a, b and 7 more" past `most` items of a list or an Index."""
    words = [str(item) for item in items[:most]]
    if len(items) > most:
        words.append(f"{len(items) - most:,} more")
    return " and ".join([", ".join(words[:-1]), words[-1]] if len(words) > 1 else words)


def told_apart(names: Iterable[str]) -> list[str]:
    """Return "age" and "age (2)" for a name that comes twice."""
    seen = Counter[str]()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(f"{name} ({seen[name]})" if seen[name] > 1 else name)
    return distinct


def check_choice(name: str, value: object, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} = {value!r} cannot be used. It is one of: {', '.join(choices)}.")


def printable(text: object) -> str:
    """Replace the control characters that would drive a terminal or break an SVG file."""
    return "".join(character if character.isprintable() else " " for character in str(text))


def folded(name: str) -> str:
    """Return "sampleid" for "Sample ID" and for "sample_id"."""
    return re.sub(r"[\W_]+", "", name.lower())


def p_text(p_value: float) -> str:
    if p_value < 0.001:
        return "p below 0.001"
    return f"p = {p_value:.3f}" if p_value < 0.0095 else f"p = {p_value:.2f}"
