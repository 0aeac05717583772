"""`unshuffle methods`."""

from collections import defaultdict

from unshuffle._core.wording import listed
from unshuffle.catalog import CATALOG
from unshuffle.cli._terminal import print_lines


def methods() -> None:
    """List the methods, under the commands that take them."""
    width = max(map(len, CATALOG))
    sections = defaultdict(list)
    for name, entry in CATALOG.items():
        sections[listed(entry.commands)].append(f"  {name:{width}}  {entry.title} ({entry.source})")
    lines = [line for title, rows in sections.items() for line in ["", f"For {title}:", *rows]]
    print_lines(lines[1:])
