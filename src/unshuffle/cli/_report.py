"""The arguments of `report`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument

from unshuffle._core.errors import InputError
from unshuffle._core.paths import full_path
from unshuffle.cli import _answers, _options as shared
from unshuffle.cli._help import FIGURES
from unshuffle.cli._options import Words, flag, option, repeatable
from unshuffle.cli._terminal import print_lines, watching


def report(
    result: Annotated[Path, Argument(metavar="DIR", help="A result folder.")],
    out: Annotated[
        Path | None, option("DIR", "The result folder. By default, the same.", None, "--out", "-o")
    ] = None,
    name: Annotated[Words, repeatable("GROUP=NAME", 'A name, as in 1="B cell".')] = None,
    colour: Annotated[Words, repeatable("GROUP=COLOUR", "A colour, as in 1=teal.")] = None,
    level: Annotated[
        Literal["above", "below"] | None,
        option("above|below", "Make the groups of that level the result's own."),
    ] = None,
    export: Annotated[
        Words, repeatable("TABLE", "Write matrix, coordinates, consensus or statistics too.")
    ] = None,
    data: Annotated[
        list[Path] | None,
        option(
            "FILE",
            "The data of the result, for another level, other genes, a map or matrix. Repeat it "
            "for each layer.",
        ),
    ] = None,
    paper: Annotated[
        bool, flag("--paper", "Write one composed figure, as PDF and SVG.", FIGURES)
    ] = False,
    gene: Annotated[
        Words, repeatable("ID", "A row of the heatmap, or several with commas.", FIGURES)
    ] = None,
    track: Annotated[
        Words, repeatable("COLUMN", "An annotation above the heatmaps.", FIGURES)
    ] = None,
    colour_by: Annotated[
        str | None,
        option("NAME", "Colour the samples by an annotation, a feature or confidence.", FIGURES),
    ] = None,
    view: Annotated[
        Literal["axes", "umap", "tsne"] | None,
        option("axes|umap|tsne", "How the samples are laid out.", FIGURES),
    ] = None,
    samples_in: shared.SamplesIn = None,
    layer: shared.Layer = None,
    sheet: shared.Sheet = None,
    values: shared.Values = None,
    encoding: shared.Encoding = None,
) -> None:
    """Write a result again with names, colours, another level, other figures or more tables."""
    out = out or result
    if level and full_path(out) == full_path(result):
        raise InputError("--level replaces the groups, so give another folder with -o.")
    names, colours = _pairs("--name", name), _pairs("--colour", colour)
    from unshuffle.jobs import reporting

    with watching() as context, context.active():
        found = reporting.report(
            result,
            out,
            names=names,
            colours=colours,
            level=level,
            figures={
                "genes": gene and _parts(gene),
                "tracks": track,
                "colour_by": colour_by,
                "view": view,
                "paper": paper or None,
            },
            export=_parts(export or []),
            data=data and shared.parsed_inputs(data),
            reading={
                "samples_in": samples_in,
                "layer": layer,
                "sheet": sheet,
                "values": values,
                "encoding": encoding,
            },
        )
    files = [("Table", f"{table}.csv") for table in _parts(export or [])]
    files += [("Figure", "figures/paper.pdf"), ("Report", "report.html")]
    written = [f"{what}: {out / file}" for what, file in files if full_path(out / file).exists()]
    print_lines([*(_answers.search_answer(found) if level else [found.verdict]), *written])


def _pairs(option_name: str, given: Words) -> dict[str, str]:
    pairs = {}
    for text in given or []:
        group, equals, value = text.partition("=")
        if not equals:
            raise InputError(
                f"{option_name} {text} cannot be used: start with the group, as in 1=."
            )
        pairs[group] = value
    return pairs


def _parts(given: list[str]) -> list[str]:
    return [part.strip() for text in given for part in text.split(",")]
