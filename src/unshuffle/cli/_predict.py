"""`unshuffle predict`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from unshuffle._core.wording import counted, listed
from unshuffle.cli import _options as shared
from unshuffle.cli._input import Reading, read_matrix
from unshuffle.cli._options import flag, option
from unshuffle.cli._terminal import print_lines, print_table, say


def predict(
    folder: Annotated[
        Path, Argument(metavar="DIR", help="The result folder of discover, cluster or compare.")
    ],
    file: shared.Matrix,
    out: Annotated[
        Path | None,
        option("OUT.csv", "Write the table here, and not to standard output.", None, "--out", "-o"),
    ] = None,
    details: Annotated[
        bool, flag("--details", "Add the nearest group, the distance from it, and a flag.")
    ] = False,
    samples_in: shared.SamplesIn = None,
    layer: shared.Layer = None,
    sheet: shared.Sheet = None,
) -> None:
    """Place new samples in the groups of an earlier result."""
    from unshuffle import discovery
    from unshuffle.store.folder import load
    from unshuffle.store.tables import check_table_destination, save_table

    found = load(folder)
    if isinstance(found, discovery.Clustering):
        found.check_model()
    path = out and check_table_destination(out, [file, folder])
    if layer is None and file.suffix in (".h5ad", ".npz"):
        layer = found.settings.get("layer")
    table = read_matrix(
        file,
        Reading(samples_in, layer, sheet),
        features=set(map(str, found.centres.index)),
    )
    placed = found.predict(table.frame(), details=details)
    for note in placed.attrs["notes"]:
        say(note)
    if path:
        save_table(placed.reset_index(), path)
    else:
        print_table(placed)

    sizes = placed["group"].value_counts().sort_index()
    parts = [f"{size:,} in group {group}" for group, size in sizes.items()]
    if left := placed["group"].isna().sum():
        parts.append(f"{left:,} unassigned")
    answer = f"{counted(len(placed), 'sample')}: {listed(parts, 60)}."
    if path:
        print_lines([answer, f"Table: {out}"])
    else:
        say(answer)
