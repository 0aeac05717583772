"""The table of file formats. The content tells the format, not the name."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import NamedTuple, NoReturn

from unshuffle._core.errors import InputError
from unshuffle._core.options import command, option
from unshuffle._core.paths import user_path
from unshuffle._core.wording import listed
from unshuffle.data.dataset import Dataset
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
from unshuffle.io._reader import STRING_KINDS, File, Request, own_annotations
from unshuffle.io._stream import naming, opened
from unshuffle.io._tables import plain, sample_sheet, strings

Test = Callable[[File, Request], object]  # true if the file is of the format


class Format(NamedTuple):
    name: str
    recognises: Test
    read: Callable[[File, Request], Dataset]
    options: tuple[str, ...] = ()  # the fields of a Request that only some formats take
    # How it is read as a file of annotations. By default, `read` gives them.
    annotations: Callable[[File, Request], Sequence[sample_sheet.Sheet]] | None = None


def starts_with(pattern: bytes) -> Test:
    return lambda file, _: re.match(pattern, file.start)


def first_line(pattern: str) -> Test:
    return lambda file, _: re.match(pattern, file.text.first_line)


def _unread(name: str, signature: bytes, advice: str) -> Format:
    """A format that users bring but that is not read, and what to do with it."""

    def refuse(*_: object) -> NoReturn:
        raise InputError(f"this is {name}. {advice.format(segment=command('segment'))}.")

    return Format(name, starts_with(signature), refuse)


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


_PED = rb"(?:\S+[ \t]){4}[012][ \t]-?\d\S*(?:[ \t]0)*(?:[ \t][ACGT]){2}(?:[ \t][ACGT0]){6}\s"
_PGEN = rb"l\x1b[\x02-\x04\x10\x11]"
_PICTURE = rb"\x89PNG|\xff\xd8\xff|II\*\0|MM\0\*"
_RECODE = "Convert it with plink --recode A"

# The first row that recognises a file reads it. Folders come first, then the formats that are
# known by their first bytes, then texts.
FORMATS = [
    Format("folder of texts", strings.is_text_folder, strings.read_text_folder),
    Format("10x", tenx.is_tenx, tenx.read_tenx),
    Format("folder of images", image_sets.is_image_folder, image_sets.read_images),
    Format("counts", sample_files.is_folder, partial(sample_files.read_folder, read=_read)),
    _unread("an R object", rb"X\n\0\0\0", "Save the matrix with write.csv"),
    _unread("an R workspace", rb"RDX\d\n", "Save the matrix with write.csv"),
    _unread("a MATLAB file", rb"MATLAB 5.0 MAT", "Save the matrix with writematrix"),
    _unread("a Feather file", rb"ARROW1\0", "Save it as Parquet"),
    _unread("a PLINK .bed file", rb"l\x1b[\0\x01]", _RECODE),
    _unread("a PLINK .pgen file", _PGEN, "Convert it with plink2 --export A"),
    _unread("a PLINK .ped file", _PED, _RECODE),
    _unread("a VCF file", rb"##fileformat=VCF", _RECODE),
    _unread("a GEO family file", rb"\^DATABASE = GeoMiame", "Download the series matrix instead"),
    _unread("compressed, but not by gzip", rb"BZh\d1AY|\xfd7zXZ|\(\xb5/\xfd", "Unpack it first"),
    _unread("a tar archive", rb"(?s).{257}ustar[\0 ][0 ]", "Unpack it first"),
    _unread("one image", _PICTURE, "{segment} takes it; the other commands take a folder of them"),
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
    Format("plain table", lambda *_: True, plain.read_plain, annotations=sample_sheet.read_rows),
]


def _format_of(file: File, request: Request) -> Format:
    return next(row for row in FORMATS if row.recognises(file, request))


@contextmanager
def _file(name: str | PathLike[str]) -> Iterator[File]:
    path = user_path(name)
    with naming(name), nullcontext() if path.is_dir() else opened(path) as stream:
        yield File(path, stream)


def read_file(path: str | PathLike[str], request: Request = Request()) -> Dataset:  # noqa: B008
    """Read one file or folder of any format, with no annotations but its own."""
    if request.samples_in not in (None, "rows", "columns"):
        raise InputError(f"Samples are in 'rows' or in 'columns', not in '{request.samples_in}'.")
    with _file(path) as file:
        dataset = _read(file, request)
        if request.edges and dataset.graph is None:
            raise InputError("a list of edges is read from a text file or a workbook.")
        if request.kind in STRING_KINDS and dataset.strings is None:
            raise InputError(f"it holds numbers, not {STRING_KINDS[request.kind]}s.")
    is_mixed = request.kind == "mixed" and not dataset.source.obstacle
    return replace(dataset, kind="mixed") if is_mixed else dataset


def read_sheets(path: str | PathLike[str], sheet: str | None = None) -> list[sample_sheet.Sheet]:
    """The tables of a file of annotations. They are laid out once the samples are known."""
    with _file(path) as file:
        return _annotations(file, Request(sheet=sheet))
