"""Files in and out."""

from unshuffle.io._folder import load, save
from unshuffle.io._read import read, read_table
from unshuffle.io._replace import check_destination
from unshuffle.io._table import Table

__all__ = ["Table", "check_destination", "load", "read", "read_table", "save"]
