"""Paths as users give them, and file names as text."""

import os
import re
from os import PathLike
from pathlib import Path

# What file managers and office programs leave in a folder that was only looked at.
_LITTER = re.compile(r"(?i)\._.*|~\$.*|\.~lock\..*#|\.ds_store|desktop\.ini|thumbs\.db|icon\r")
# Hidden entries, and the folders that a drive or an archive comes with.
_SYSTEM = re.compile(
    r"(?i)\..*|lost\+found|\$recycle\.bin|system volume information|__macosx|@eadir"
)


def full_path(name: str | PathLike[str]) -> Path:
    """The absolute path, with ~ and links resolved. A fault in it shows only when it is used."""
    # Path's own methods raise RuntimeError for "~$cohort.xlsx" and for a loop of links.
    return Path(os.path.realpath(user_path(name)))


def user_path(name: str | PathLike[str]) -> Path:
    """The path with a leading ~ expanded, where that names a home folder."""
    return Path(os.path.expanduser(name))  # noqa: PTH111


def is_litter(name: str) -> bool:
    """Whether a file of this name holds nothing of the user's, and may be deleted."""
    return _LITTER.fullmatch(name) is not None


def is_system_file(name: str) -> bool:
    """Whether a file or folder of this name is neither data nor part of a result."""
    return is_litter(name) or _SYSTEM.fullmatch(name) is not None


def name_text(name: str) -> str:
    """A file name as valid Unicode. A byte that is not UTF-8 is spelt out, as in caf\\xe9."""
    return name.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


def layer_name(path: str | PathLike[str]) -> str:
    """Return "rna" for data/rna.csv.gz."""
    name = name_text(Path(path).name or full_path(path).name)
    return Path(name.removesuffix(".gz")).stem
