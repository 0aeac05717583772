"""Numbers as people write them."""

import re

_GROUPED = re.compile(
    r"([-+]?[1-9]\d{0,2})((?P<mark>[.,'’\s])\d{3}(?:(?P=mark)\d{3})*)(?:([.,])(\d+))?"
)


def ungrouped(text: str) -> str | None:
    """Return 1200.5 for 1,200.5 or 1 200,5, and None for 2,450, which could be a decimal."""
    if not (parts := _GROUPED.fullmatch(text)):
        return None
    first, groups, mark, decimal, fraction = parts.groups()
    if mark == decimal or (mark in ".," and not decimal and len(groups) == 4):
        return None
    return f"{first}{groups.replace(mark, '')}.{fraction or 0}"
