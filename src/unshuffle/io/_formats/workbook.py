"""Excel and OpenDocument workbooks. A sheet is read like the text that it would be saved as."""

import re
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO
from zipfile import BadZipFile, ZipFile

import python_calamine as calamine

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_WORKBOOK_BYTES
from unshuffle._core.options import offer, option
from unshuffle._core.wording import listed
from unshuffle.data.cells import cell_text, is_number
from unshuffle.data.dataset import Dataset
from unshuffle.io._reader import WORDED_KINDS, File, Request, noted
from unshuffle.io._stream import naming
from unshuffle.io._text import Text

_MOST_SPANNED = 100_000_000  # cells; the reader holds every one from the first to the last used


def read_workbook(
    file: File, request: Request, read: Callable[[File, Request], Dataset]
) -> Dataset:
    """`read` the sheet asked for, or else the one that holds the most."""
    texts = _sheets(file, request.sheet)
    what = "cells" if request.kind in (*WORDED_KINDS, "codes") else "numbers"
    counts: Callable[[str], bool] = bool if what == "cells" else is_number

    def amount(name: str) -> int:
        return sum(sum(map(counts, line.rstrip("\n").split("\t"))) for line in texts[name])

    if len(texts) > 1:
        offer("sheet", list(texts))
    name = max(texts, key=amount) if len(texts) > 1 else next(iter(texts))
    with naming(f"sheet '{name}'"):
        dataset = read(File(file.path, text=texts[name]), request._replace(sheet=None))
    if others := [f"'{other}'" for other in texts if other != name]:
        note = (
            f"Read the sheet '{name}', which holds the most {what}. The workbook also has "
            f"{listed(others)}; {option('sheet')} picks one."
        )
        return noted(dataset, note)
    return dataset


def read_all_sheets(file: File, request: Request, read: Callable[[File, Request], Any]) -> Any:
    """The tables of annotations that `read` finds in each sheet."""
    sheets = [File(file.path, text=text) for text in _sheets(file, request.sheet).values()]
    return [table for sheet in sheets for table in read(sheet, request)]


def _sheets(file: File, wanted: str | None) -> dict[str, Text]:
    """The sheet `wanted`, or all that are visible and hold anything."""
    stream = file.binary()
    try:
        if file.start.startswith(b"PK"):
            _check_archive(stream)
        stream.seek(0)
        book = calamine.CalamineWorkbook.from_filelike(stream)
        visible = calamine.SheetVisibleEnum.Visible
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == visible]
        if wanted is not None:
            names = [name for name in book.sheet_names if _plain(name) == _plain(wanted)]
            if not names:
                offered = listed(book.sheet_names, 20)
                raise InputError(f"there is no sheet '{wanted}', only {offered}.")
        found = {name: Text.from_rows(_rows(book, name)) for name in names}
    except calamine.PasswordError:
        raise InputError("the workbook is protected by a password. Save it without one.") from None
    except (calamine.CalamineError, BadZipFile, RuntimeError):  # the last for an encrypted part
        raise InputError(
            "this is a damaged workbook, or a zip archive that must be unpacked."
        ) from None
    texts = {name: text for name, text in found.items() if text.most_lines}
    if not texts:
        raise InputError(
            f"the sheet '{wanted}' has no cells." if wanted else "the workbook is empty."
        )
    return texts


def _plain(name: str) -> str:
    return name.strip().lower()


def _check_archive(stream: BinaryIO) -> None:
    with ZipFile(stream) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_WORKBOOK_BYTES:
            raise InputError(
                f"the workbook unpacks to more than {MAX_WORKBOOK_BYTES // 2**30} GiB, the limit. "
                "Save the matrix as CSV."
            )
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                _check_sheet(archive.read(name))


def _check_sheet(xml: bytes) -> None:
    if span := re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', xml[:5000]):
        columns = sum((letter - 64) * 26**power for power, letter in enumerate(span[1][::-1]))
        if columns * int(span[2]) > _MOST_SPANNED:
            raise InputError(
                f"a sheet reaches to cell {(span[1] + span[2]).decode()}, over the limit of "
                f"{_MOST_SPANNED:,} cells. Delete the unused rows and columns."
            )
    if blank := re.search(rb"</f>(?:<v ?/>|<v></v>)?</c>", xml):
        start = xml[xml.rfind(b"<c ", 0, blank.start()) : blank.start()]
        if b't="str"' not in start:  # or else its result is empty text
            cell = re.search(rb'r="(\w+)"', start)
            raise InputError(
                f"the formula in cell {cell[1].decode() if cell else '?'} has no stored value. "
                "Open the workbook in a spreadsheet program and save it."
            )


def _rows(book: Any, name: str) -> Iterator[list[str]]:
    """The rows from the first of the sheet, so that messages give their true numbers."""
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except calamine.MergedCellsNotSupported:  # in OpenDocument
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        merged = []
    if not sheet.start:
        return
    rows = sheet.to_python(preserve_errors=True)
    first_row, first_column = sheet.start
    for (top, left), (bottom, _) in merged:
        spanned = rows[max(top - first_row, 0) : bottom - first_row + 1]
        if 0 <= left - first_column < sheet.width:
            for row in spanned:  # a label merged down a column belongs to each row
                row[left - first_column] = spanned[0][left - first_column]
    yield from [[]] * first_row
    for row in rows:
        yield [cell_text(getattr(cell, "value", cell)) for cell in row]  # #DIV/0! has a value
