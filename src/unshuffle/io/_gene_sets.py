"""GMT files: one gene set a line, as its name, a description and its genes, between tabs."""

from os import PathLike

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_SET_MEMBERS
from unshuffle._core.paths import user_path
from unshuffle._core.wording import printable
from unshuffle.data.gene_sets import GeneSet
from unshuffle.io._encodings import decoding
from unshuffle.io._stream import check_count, naming, opened
from unshuffle.io._text import Text

_FORM = "Each line of a GMT file has a set's name, a description and its genes, with tabs between."


def read_gmt(file: str | PathLike[str], encoding: str | None = None) -> list[GeneSet]:
    sets = []
    n_members = 0
    with naming(file), decoding(encoding), opened(user_path(file)) as stream:
        for number, line in enumerate(Text.from_stream(stream), 1):
            n_members += line.count("\t")
            check_count(n_members, "members of gene sets", MAX_SET_MEMBERS)
            cells = [_unquoted(cell) for cell in line.split("\t")]
            if any(cells) and not cells[0].startswith("#"):
                sets.append(_gene_set(cells, number))
        if not sets:
            raise InputError(f"there is no gene set. {_FORM}")
    return sets


def _unquoted(cell: str) -> str:
    """A spreadsheet puts quotation marks around a name that holds a comma."""
    cell = cell.strip()
    return cell[1:-1].replace('""', '"').strip() if cell[:1] == '"' == cell[-1:] else cell


def _gene_set(cells: list[str], line: int) -> GeneSet:
    genes = [*filter(None, cells[2:])]
    if cells[0] and genes:
        return GeneSet(cells[0], cells[1], genes)
    lacking = "tabs" if len(cells) == 1 else "genes" if cells[0] else "name"
    start = printable(" ".join(cells[:3])).strip()[:40]
    raise InputError(f"line {line} ('{start}') has no {lacking}. {_FORM}")
