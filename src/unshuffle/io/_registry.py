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
from unshuffle.io._format import Format, Test, first_in_zip, first_line, starts_with
from unshuffle.io._formats import (
    arff,
    arrays,
    biom,
    fasta,
    feather,
    genepattern,
    geo,
    hdf5,
    image_sets,
    matlab,
    matrix_market,
    mothur,
    olink,
    parquet,
    sample_files,
    statistical,
    tenx,
    workbook,
)
from unshuffle.io._formats.unread import UNREAD
from unshuffle.io._genotypes import formats as genotypes
from unshuffle.io._r import reading as r_files
from unshuffle.io._reader import STRING_KINDS, File, Request, own_annotations
from unshuffle.io._stream import naming, opened
from unshuffle.io._tables import frames, plain, sample_sheet, strings


def _read(file: File, request: Request) -> Dataset:
    found = _format_of(file, request)
    for name in ("layer", "sheet", "values"):
        if name not in found.options and (value := getattr(request, name)) is not None:
            takers = listed([row.name for row in FORMATS if name in row.options], 20)
            raise InputError(f"{option(name, value)} does not apply. It is for these: {takers}.")
    return found.read(file, request)


def _annotations(file: File, request: Request) -> list[sample_sheet.Sheet]:
    found = _format_of(file, request)
    if found.annotations:
        return list(found.annotations(file, request))
    return [own_annotations(found.read(file, request))]


def _of_frame(name: str, recognises: Test, load: frames.Loader) -> Format:
    """A format that holds one table with typed columns."""
    read = partial(frames.read_loaded, load=load)
    return Format(name, recognises, read, ("values",), partial(frames.read_rows, load=load))


# The first row that recognises a file reads it. Folders come first, then the formats that are
# known by their first bytes, then texts.
FORMATS = [
    Format("folder of texts", strings.is_text_folder, strings.read_text_folder),
    *genotypes.BY_NAME,
    Format("10x", tenx.is_tenx, tenx.read_tenx),
    Format("folder of images", image_sets.is_image_folder, image_sets.read_images),
    Format(
        "folder of counts",
        sample_files.is_folder,
        partial(sample_files.read_folder, read=_read),
        ("values",),
    ),
    *genotypes.BY_FIRST_BYTES,
    *UNREAD,
    Format("HDF5", starts_with(rb"\x89HDF"), hdf5.read_hdf5, ("layer",), hdf5.read_annotations),
    Format(
        "R",
        starts_with(r_files.START),
        r_files.read_r,
        ("layer", "values"),
        r_files.read_annotations,
    ),
    Format("MATLAB", starts_with(rb"MATLAB 5.0 MAT"), matlab.read_matlab, ("layer",)),
    Format("npy", starts_with(rb"\x93NUMPY"), arrays.read_npy),
    Format("npz", first_in_zip(rb".*\.npy"), arrays.read_npz, ("layer",)),
    Format("QIIME 2", first_in_zip(biom.IN_ARTIFACT), biom.read_artifact),
    Format("BIOM", biom.is_json_table, biom.read_json),
    Format("Matrix Market", starts_with(matrix_market.BANNER), matrix_market.read_matrix_market),
    _of_frame("Feather", starts_with(rb"ARROW1\0"), feather.load),
    _of_frame("SPSS", starts_with(statistical.SPSS), partial(statistical.load, ending="sav")),
    _of_frame("Stata", starts_with(statistical.STATA), partial(statistical.load, ending="dta")),
    _of_frame("SAS", starts_with(statistical.SAS), partial(statistical.load, ending="sas7bdat")),
    _of_frame("XPORT", starts_with(statistical.XPORT), partial(statistical.load, ending="xport")),
    Format(
        "workbook",
        starts_with(rb"PK\x03\x04|\xd0\xcf\x11\xe0"),
        partial(workbook.read_workbook, read=_read),
        ("sheet", "values"),
        partial(workbook.read_all_sheets, read=_annotations),
    ),
    Format("Parquet", starts_with(rb"PAR1"), parquet.read_parquet, ("values",), parquet.read_rows),
    Format("FASTA", fasta.is_fasta, fasta.read_fasta),
    # A text or the name of a vertex can start like any of the formats below.
    Format("texts or edges", lambda _, ask: ask.edges or ask.kind == "text", plain.read_plain),
    _of_frame("ARFF", arff.is_arff, arff.load),
    Format("GCT", first_line(r'"?#1\.[23]"?[\s,;"]*$'), genepattern.read_gct),
    Format("RES", first_line(genepattern.RES_HEADER), genepattern.read_res),
    Format("CLS", genepattern.is_cls, genepattern.read_cls),
    Format("GEO", first_line(r'"*!(Series_|Sample_|series_matrix)'), geo.read_geo),
    Format("mothur", mothur.is_mothur, mothur.read_shared, ("values",)),
    Format("Olink", olink.is_olink, olink.read_olink),
    *genotypes.BY_TEXT,
    Format("plain table", lambda *_: True, plain.read_plain, ("values",), sample_sheet.read_rows),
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
