"""Files in and out."""

from typing import TYPE_CHECKING

from unshuffle._core.lazy import lazy_names
from unshuffle.io._annotations import AnnotationFile, read_annotations
from unshuffle.io._codes import read_codes
from unshuffle.io._inspect import file_facts, file_summary
from unshuffle.io._read import read, read_edges, read_sequences, read_table, read_texts
from unshuffle.io._results.destination import Destination, claimed
from unshuffle.io._results.manifest import fingerprint
from unshuffle.io._results.tables import check_table_destination, save_table, write_table
from unshuffle.io._table import Request, Table
from unshuffle.io._together import aligned, stacked

if TYPE_CHECKING:
    from unshuffle.io._formats.image import read_image
    from unshuffle.io._results.folder import load, save, save_to
    from unshuffle.io._results.resolved import save_resolution
    from unshuffle.io._results.segments import save_segments

# These bring in all of `discovery`, which takes longer to import than most files do to read.
__getattr__ = lazy_names(
    __name__,
    dict.fromkeys(["load", "save", "save_to"], "_results.folder")
    | {
        "save_segments": "_results.segments",
        "save_resolution": "_results.resolved",
        "read_image": "_formats.image",
    },
)

__all__ = [
    "AnnotationFile",
    "Destination",
    "Request",
    "Table",
    "aligned",
    "check_table_destination",
    "claimed",
    "file_facts",
    "file_summary",
    "fingerprint",
    "load",
    "read",
    "read_annotations",
    "read_codes",
    "read_edges",
    "read_image",
    "read_sequences",
    "read_table",
    "read_texts",
    "save",
    "save_resolution",
    "save_segments",
    "save_table",
    "save_to",
    "stacked",
    "write_table",
]
