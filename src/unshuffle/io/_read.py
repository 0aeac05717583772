"""Reading a file in Python, as a plain pandas object."""

from collections.abc import Iterable, Sequence
from os import PathLike

import pandas as pd

from unshuffle._core.arrays import Sparse
from unshuffle._core.errors import InputError
from unshuffle._core.wording import check_choice
from unshuffle.data.frames import BY_POSITION, read_from
from unshuffle.io._dataset import AnnotationFile, read_input
from unshuffle.io._reader import STRING_KINDS, Request, own_annotations
from unshuffle.io._tables.ids import KINDS_IN_ROWS

_KINDS = ("table", "mixed", *KINDS_IN_ROWS, "similarity", "distance", *STRING_KINDS)


def read(
    path: str | PathLike[str],
    *,
    samples_in: str | None = None,
    layer: str | None = None,
    sheet: str | None = None,
    kind: str | None = None,
    values: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a matrix as samples × features, with ids as text.

    Parameters
    ----------
    path : str or path
        A file, gzipped or not, or a folder. Its content tells the format.
    samples_in : {"rows", "columns"}, optional
        Where the file has its samples. This overrides what its layout suggests.
    layer : str, optional
        The matrix to take from a file that holds several: h5ad, R, loom, MATLAB or npz.
    sheet : str, optional
        The sheet of a workbook. By default, the one with the most numbers.
    kind : str, optional
        The kind of data, as `cluster` takes it. With "mixed", columns of words are kept as
        categories.
    values : str, optional
        Which columns hold the measurements, if the file has several for each sample: a part of
        their names, such as "LFQ intensity". In a long table, the column of values.
    encoding : str, optional
        That of a text which is not Unicode, such as "windows-1251". By default Windows-1252.

    Returns
    -------
    DataFrame of shape (n_samples, n_features)
        With NaN for missing cells. It is sparse if the file is.

    Raises
    ------
    InputError
        If the file cannot be read as a matrix. The message names the cause and the place.

    Examples
    --------
    >>> import unshuffle
    >>> from unshuffle.datasets import GOLUB
    >>> unshuffle.read(GOLUB).shape
    (38, 5000)
    """
    if kind is not None:
        check_choice("kind", kind, _KINDS)
    request = Request(
        samples_in, layer, sheet, edges=False, kind=kind, values=values, encoding=encoding
    )
    dataset = read_input(path, request)
    if dataset.strings is not None:
        reader = "read_texts" if dataset.kind == "text" else "read_sequences"
        raise InputError(f"{path}: {dataset.source.obstacle} Read it with unshuffle.io.{reader}.")
    has_only_labels = dataset.samples.name == BY_POSITION
    return read_from(own_annotations(dataset) if has_only_labels else dataset.frame(), path)


def read_annotations(
    path: str | PathLike[str],
    samples: Iterable[object] = (),
    *,
    sheet: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a sample sheet, a CLS file, or the annotations in a GCT, GEO or h5ad file.

    Parameters
    ----------
    path : str or path
        The file, gzipped or not.
    samples : iterable, optional
        The ids of the samples. They show which column or row holds the ids, and which sheet of a
        workbook is meant.
    sheet : str, optional
        The sheet of a workbook.
    encoding : str, optional
        That of a text which is not Unicode, as in `read`.

    Returns
    -------
    DataFrame
        With the file's ids for an index. Cells stay text, which `discover` interprets.

    Raises
    ------
    InputError
        If the file cannot be read, or holds no annotations.
    """
    table, _ = AnnotationFile(path, sheet, encoding).table(list(samples))
    return read_from(table, path)


def read_sequences(
    path: str | PathLike[str],
    *,
    sheet: str | None = None,
    ignore: Sequence[str] = (),
    encoding: str | None = None,
) -> pd.Series:
    """Read a FASTA file, a column of a table or one sequence a line.

    Parameters
    ----------
    path : str or path
        The file, gzipped or not.
    sheet : str, optional
        The sheet of a workbook.
    ignore : sequence of str, optional
        Columns that hold neither the sequences nor their ids.
    encoding : str, optional
        That of a text which is not Unicode, as in `read`.

    Returns
    -------
    Series of str
        The sequences by id. Those without ids are numbered from 1.

    Raises
    ------
    InputError
        If no column holds sequences, or several could.
    """
    return _strings(path, "sequences", sheet, ignore, encoding)


def read_texts(
    path: str | PathLike[str],
    *,
    sheet: str | None = None,
    ignore: Sequence[str] = (),
    encoding: str | None = None,
) -> pd.Series:
    """Read a column of a table, one text a line or a folder of .txt files.

    Parameters
    ----------
    path : str or path
        The file, gzipped or not, or the folder.
    sheet : str, optional
        The sheet of a workbook.
    ignore : sequence of str, optional
        Columns that hold neither the texts nor their ids.
    encoding : str, optional
        That of a text which is not Unicode, as in `read`.

    Returns
    -------
    Series of str
        The texts by id. Those without ids are numbered from 1.

    Raises
    ------
    InputError
        If no column holds texts, or several could.
    """
    return _strings(path, "text", sheet, ignore, encoding)


def _strings(
    path: str | PathLike[str],
    kind: str,
    sheet: str | None,
    ignore: Sequence[str],
    encoding: str | None,
) -> pd.Series:
    ignore = [ignore] if isinstance(ignore, str) else ignore
    dataset = read_input(path, Request(sheet=sheet, ignore=ignore, kind=kind, encoding=encoding))
    return read_from(pd.Series(dataset.strings, dataset.samples, dtype=str), path)


def read_edges(
    path: str | PathLike[str], *, sheet: str | None = None, encoding: str | None = None
) -> tuple[Sparse, pd.Index]:
    """Read a list of edges: two columns of vertices, and perhaps one of weights.

    Parameters
    ----------
    path : str or path
        A text file, gzipped or not, or a workbook.
    sheet : str, optional
        The sheet of a workbook.
    encoding : str, optional
        That of a text which is not Unicode, as in `read`.

    Returns
    -------
    graph : sparse matrix of shape (n_vertices, n_vertices)
        Symmetric and without loops. A pair that is listed several times has its mean weight.
    ids : Index
        The names of the vertices.

    Raises
    ------
    InputError
        If a line does not name two vertices, or a weight is no number from 0 up.
    """
    dataset = read_input(path, Request(sheet=sheet, edges=True, encoding=encoding))
    return dataset.graph, dataset.samples
