"""`unshuffle inspect`."""

import json
from typing import Annotated

from unshuffle.cli import _options as shared
from unshuffle.cli._input import Reading, accept, read_file
from unshuffle.cli._options import flag
from unshuffle.cli._terminal import print_lines


def inspect(
    file: shared.AnyFile,
    as_json: Annotated[bool, flag("--json", "Print the facts as JSON.")] = False,
    annotations: shared.Annotations = None,
    kind: shared.KindOfData = None,
    ignore: shared.Ignore = None,
    samples_in: shared.SamplesIn = None,
    layer: shared.Layer = None,
    sheet: shared.Sheet = None,
) -> None:
    """Say how a file is read, without searching it."""
    from unshuffle import io

    reading = Reading(samples_in, layer, sheet, ignore, annotations, kind)
    table = read_file(file, reading)
    if as_json:
        accept(table)
        print_lines(json.dumps(io.file_facts(table), indent=2).splitlines())
        return
    lines = io.file_summary(table)
    if kind in (None, "table") and not (table.source.obstacle or table.kind):
        from unshuffle.discovery import preview

        lines += preview(table.frame(), list(table.annotations))
    print_lines(lines)
