"""The table of file formats. The content tells the format, not the name."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from os import PathLike

from unshuffle._core.errors import InputError
from unshuffle._core.options import option
from unshuffle._core.paths import user_path
from unshuffle._core.wording import listed
from unshuffle.data.dataset import Dataset
from unshuffle.io._format import Format, first_line, starts_with, unread
from unshuffle.io._formats import (
    arrays,
    fasta,
    genepattern,
    geo,
    h5ad,
    image_sets,
    parquet,
    sample_files,
    tenx,
    workbook,
)
from unshuffle.io._genotypes import formats as genotypes
from unshuffle.io._reader import STRING_KINDS, File, Request, own_annotations
from unshuffle.io._stream import naming, opened
from unshuffle.io._tables import plain, sample_sheet, strings


def _read(file: File, request: Request) -> Dataset:
    found = _format_of(file, request)
    for name in {name for row in FORMATS for name in row.options} - set(found.options):
        if (value := getattr(request, name)) is not None:
            takers = listed([row.name for row in FORMATS if name in row.options])
            raise InputError(
                f"a {name} was asked for, but {option(name, value)} is only for {takers} files."
            )
    return found.read(file, request)


def _annotations(file: File, request: Request) -> list[sample_sheet.Sheet]:
    found = _format_of(file, request)
    if found.annotations:
        return list(found.annotations(file, request))
    return [own_annotations(found.read(file, request))]


_PICTURE = rb"\x89PNG|\xff\xd8\xff|II\*\0|MM\0\*"

# The first row that recognises a file reads it. Folders come first, then the formats that are
# known by their first bytes, then texts.
FORMATS = [
    Format("folder of texts", strings.is_text_folder, strings.read_text_folder),
    *genotypes.BY_NAME,
    Format("10x", tenx.is_tenx, tenx.read_tenx),
    Format("folder of images", image_sets.is_image_folder, image_sets.read_images),
    Format("counts", sample_files.is_folder, partial(sample_files.read_folder, read=_read)),
    unread("an R object", rb"X\n\0\0\0", "Save the matrix with write.csv"),
    unread("an R workspace", rb"RDX\d\n", "Save the matrix with write.csv"),
    unread("a MATLAB file", rb"MATLAB 5.0 MAT", "Save the matrix with writematrix"),
    unread("a Feather file", rb"ARROW1\0", "Save it as Parquet"),
    *genotypes.BY_FIRST_BYTES,
    unread("a GEO family file", rb"\^DATABASE = GeoMiame", "Download the series matrix instead"),
    unread("compressed, but not by gzip", rb"BZh\d1AY|\xfd7zXZ|\(\xb5/\xfd", "Unpack it first"),
    unread("a tar archive", rb"(?s).{257}ustar[\0 ][0 ]", "Unpack it first"),
    unread("one image", _PICTURE, "{segment} takes it; the other commands take a folder of them"),
    Format("h5ad", starts_with(rb"\x89HDF"), h5ad.read_h5ad, ("layer",), h5ad.read_obs),
    Format("npy", starts_with(rb"\x93NUMPY"), arrays.read_npy),
    Format("npz", arrays.is_npz, arrays.read_npz, ("layer",)),
    Format(
        "workbook",
        starts_with(rb"PK\x03\x04|\xd0\xcf\x11\xe0"),
        partial(workbook.read_workbook, read=_read),
        ("sheet",),
        partial(workbook.read_all_sheets, read=_annotations),
    ),
    Format("Parquet", starts_with(rb"PAR1"), parquet.read_parquet, annotations=parquet.read_rows),
    Format("FASTA", fasta.is_fasta, fasta.read_fasta),
    # A text or the name of a vertex can start like any of the formats below.
    Format("texts or edges", lambda _, ask: ask.edges or ask.kind == "text", plain.read_plain),
    Format("GCT", first_line(r'"?#1\.[23]"?[\s,;"]*$'), genepattern.read_gct),
    Format("RES", first_line(genepattern.RES_HEADER), genepattern.read_res),
    Format("CLS", genepattern.is_cls, genepattern.read_cls),
    Format("GEO", first_line(r'"*!(Series_|Sample_|series_matrix)'), geo.read_geo),
    *genotypes.BY_TEXT,
    Format("plain table", lambda *_: True, plain.read_plain, annotations=sample_sheet.read_rows),
]


def _format_of(file: File, request: Request) -> Format:
    return next(row for row in FORMATS if row.recognises(file, request))


@contextmanager
def _file(name: str | PathLike[str], request: Request) -> Iterator[File]:
    path = user_path(name)
    with naming(name), nullcontext() if path.is_dir() else opened(path) as stream:
        yield File(path, stream, encoding=request.encoding)


def read_file(path: str | PathLike[str], request: Request = Request()) -> Dataset:  # noqa: B008
    """Read one file or folder of any format, with no annotations but its own."""
    if request.samples_in not in (None, "rows", "columns"):
        raise InputError(f"Samples are in 'rows' or in 'columns', not in '{request.samples_in}'.")
    with _file(path, request) as file:
        dataset = _read(file, request)
        if request.edges and dataset.graph is None:
            raise InputError("a list of edges is read from a text file or a workbook.")
        if request.kind in STRING_KINDS and dataset.strings is None:
            raise InputError(f"it holds numbers, not {STRING_KINDS[request.kind]}s.")
    is_mixed = request.kind == "mixed" and not dataset.source.obstacle
    return replace(dataset, kind="mixed") if is_mixed else dataset


def read_sheets(
    path: str | PathLike[str], sheet: str | None = None, encoding: str | None = None
) -> list[sample_sheet.Sheet]:
    """The tables of a file of annotations. They are laid out once the samples are known."""
    request = Request(sheet=sheet, encoding=encoding)
    with _file(path, request) as file:
        return _annotations(file, request)
