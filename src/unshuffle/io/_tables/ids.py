"""Which column of a plain table holds the ids of its rows, and whether those are the samples."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import chain

from unshuffle._core.arrays import Floats
from unshuffle._core.errors import InputError
from unshuffle._core.limits import MIN_SAMPLES
from unshuffle._core.options import option
from unshuffle._core.wording import folded, listed
from unshuffle.data.cells import is_number
from unshuffle.data.column_names import (
    ANALYTE_WORDS,
    FEATURE_WORDS,
    ID_ENDING,
    SAMPLE_WORDS,
    named_like,
    names_records,
    names_rows,
)
from unshuffle.data.id_columns import counts_rows
from unshuffle.data.id_looks import PROTEOMIC_LOOKS, SURE_LOOKS, look_of
from unshuffle.data.ids import FEATURE_SPELLINGS, SAMPLE_SPELLINGS, Spelling, match_ids
from unshuffle.data.scales import MAX_TABLE_FEATURES
from unshuffle.io._reader import Request, Side
from unshuffle.io._tables.blocks.columns import spread
from unshuffle.io._tables.body import Body
from unshuffle.io._tables.layout import Layout
from unshuffle.io._tables.way_round import (
    PANEL_GENES,
    Table,
    are_codes,
    may_be_expression,
    probably,
    surely,
)

SUMMABLE_KINDS = ("counts", "flows")
KINDS_IN_ROWS = (*SUMMABLE_KINDS, "series", "phases", "spatial", "stream", "one-unit", "points")
_PEOPLE = (
    "customer|^cust|client|respondent|student|employee|member|player|household|observation|"
    "country|countries|company"
)
_names_people = named_like(f"(?:{_PEOPLE})(?:id|no|number|name)")
_names_sample_ids = named_like(f"(?:{SAMPLE_WORDS})id")
_names_analytes = named_like(f"(?:{ANALYTE_WORDS}|mir|genus)s?(?:id|name)?")
_names_region = named_like(r"(?:chr(?:om(?:osome)?)?|seqnames)\w*start\w*(?:end|stop)")
_MANY_GENES = 500
_GENOME = 2000  # genes
_IDS_LOOKED_AT = 200


def ids_among_numbers(
    body: Body, names: list[str], used: list[int], request: Request
) -> int | None:
    """Choose among the columns that are `used`. These ids may repeat, as those of genes do."""
    if len(used) < 2:
        return None

    def is_headed(column: int) -> bool:
        return bool(names[column]) and (names_rows(names[column]) or _names_people(names[column]))

    def is_worded(column: int) -> bool:
        return body.share_of_words[column] > 0.5 and len(set(body.words(column))) > len(body) / 2

    def lists_features(column: int) -> bool:
        look = look_of(spread(body.words(column), _IDS_LOOKED_AT), (*SURE_LOOKS, *PROTEOMIC_LOOKS))
        return look is not None and not look.are_samples

    def numbers_people(column: int) -> bool:
        name = names[column]
        is_named = _names_people(name) or _names_sample_ids(name)
        return is_named and len(set(body.words(column))) > 0.9 * len(body)

    first, second = used[:2]
    if [name.lstrip("#") for name in names[:2]] == ["FID", "IID"]:
        return 1
    cells = body.words(first)
    row_numbers_first = not any(cells) or (counts_rows(cells) and not folded(names[first]))
    if row_numbers_first and len(used) > 2 and (is_headed(second) or is_worded(second)):
        return second
    if (any(names) and names_rows(names[first])) or is_worded(first):
        return first
    if request.kind == "flows" and len(set(cells) & set(names[second:])) > max(1, len(cells) / 2):
        return first  # places that go by numbers
    for column in used[1:]:
        if is_worded(column) and is_headed(column):
            return column
    padded = any(re.fullmatch(r"0\d+", cell) for cell in cells)
    numbered = all(cell.isdecimal() for cell in cells) and len(set(cells)) == len(cells)
    by_name = ID_ENDING.search(names[first]) or names[first] in ("X", "V1", "Row.names", "NCBI")
    # Hundreds of whole numbers, none twice, beside many columns: those are no measurements.
    by_size = len(cells) >= 200 and len(used) > 6 and not body.are_whole(second)
    known = max(len(set(cells).intersection(ids)) for ids in (request.features, request.samples))
    by_others = known > max(5, 0.8 * len(cells))
    if padded or (numbered and (by_name or by_size or by_others)):
        return first
    of_features = (column for column in used if is_worded(column) and lists_features(column))
    return next(chain(filter(numbers_people, used), of_features), None)


def regions(body: Body, names: list[str]) -> list[str] | None:
    """Ids such as chr1:100-200, if the table starts as a BED file does."""
    if len(names) <= 3 or not _names_region("".join(names[:3])):
        return None
    places = zip(*map(body.words, range(3)), strict=True)
    return [f"{chromosome}:{start}-{end}" for chromosome, start, end in places]


def ids_among_words(layout: Layout, columns: Mapping[int, list[str]]) -> int | None:
    """A column that is headed as ids, or else a first one of words. No cell of it may repeat."""
    distinct = {
        column: cells
        for column, cells in columns.items()
        if all(cell.isdecimal() or (cell and not is_number(cell)) for cell in cells)
        and len(set(cells)) == len(cells)
    }
    for column in distinct:
        if layout.names[column] and names_records(layout.names[column]):
            return column
    under_empty_corner = layout.has_header and not layout.names[0]
    if 0 in distinct and (under_empty_corner or not any(map(is_number, distinct[0]))):
        return 0
    return None


def orientation(
    corner: str, ids: list[str], names: list[str], request: Request, body: Body | None = None
) -> Side:
    """Where the samples are, in a table whose rows have `ids`. If nothing tells, it asks."""
    table = _numbers(corner, ids, names, body)
    if side := evident_side(corner, table, request, names) or _by_shape(table):
        return side
    raise InputError(
        f"nothing shows whether the samples are the {len(ids):,} rows ({listed(ids, 2)}) or the "
        f"{len(table.names):,} columns ({listed(table.names, 2)}). Give "
        f"{option('samples_in', 'rows')} or {option('samples_in', 'columns')}, or head the ids "
        "'sample' or 'feature'."
    )


def evident_side(
    corner: str, table: Table, request: Request, header: Sequence[str] = ()
) -> Side | None:
    """What the strongest evidence says. The `header` also names any columns of words."""
    if request.samples_in:
        return request.side(request.samples_in, "")
    corner_says = _by_corner(corner)
    return (
        (None if corner_says else _by_same_ids(table))
        or _by_known_ids(table, request, trusts_numbers=not corner_says)
        or _outweighing(surely(table, corner_says), corner_says)
        or _by_headings(table, request, {*map(folded, header)} - {folded(corner)})
        or probably(table)
    )


def _numbers(corner: str, ids: list[str], names: list[str], body: Body | None) -> Table:
    """The table without its ids, and without the columns that are words or empty."""
    id_column = names.index(corner)
    columns = [column for column in range(len(names)) if column != id_column]
    if body is None:
        return Table(ids, [names[column] for column in columns])
    are_numbers = (body.share_of_words < 0.5).tolist()
    columns = [c for c in columns if are_numbers[c] and (names[c] or body.filled(c))]

    def cells(rows: Sequence[int], places: Sequence[int]) -> Floats:
        return body.glimpse(rows, [columns[place] for place in places])

    return Table(ids, [names[column] for column in columns], cells)


def _by_corner(corner: str) -> Side | None:
    reason = f"the ids are headed '{corner}'"
    if re.search(FEATURE_WORDS, folded(corner)) or _names_analytes(corner):
        return Side("columns", reason)
    if re.search(f"{SAMPLE_WORDS}|{_PEOPLE}", folded(corner)):
        return Side("rows", reason)
    return None


def _outweighing(content: Side | None, corner: Side | None) -> Side | None:
    """Where they agree, the corner is the plainer reason."""
    agree = content and corner and content.samples_in == corner.samples_in
    return corner if agree else content or corner


def _by_same_ids(table: Table) -> Side | None:
    ids, names, _ = table
    is_square = len(names) == len(ids) and _share(ids, names, SAMPLE_SPELLINGS) == 1
    if is_square and not all(map(str.isdecimal, ids)):
        return Side("rows", "the rows and the columns have the same ids")
    return None


def _by_known_ids(table: Table, request: Request, *, trusts_numbers: bool) -> Side | None:
    """Ids that are bare numbers turn up in any table by chance."""
    for known, spellings, sides, reason in [
        (request.samples, SAMPLE_SPELLINGS, ("rows", "columns"), "the annotations name them"),
        (request.features, FEATURE_SPELLINGS, ("columns", "rows"), "the model names the features"),
    ]:
        down = _share(table.ids, known, spellings)
        across = _share(table.names, known, spellings)
        if max(down, across) > 0.25 and min(down, across) < 0.2 * max(down, across):
            matched = table.ids if down > across else table.names
            if trusts_numbers or not all(label.isdecimal() for label in matched if label):
                return Side(sides[across > down], reason)
    return None


def _by_headings(table: Table, request: Request, headings: set[str]) -> Side | None:
    if headings - request.named in ({"x", "y"}, {"x", "y", "z"}):
        return Side("rows", "the columns are named like coordinates")
    if request.named & headings and request.named.isdisjoint(map(folded, table.ids)):
        return Side("rows", "a column was named as being about them")
    return None


def _by_shape(table: Table) -> Side | None:
    n_rows = len(table.ids)
    n_columns = len(table.names)
    usual = Side("columns", "the usual way; the file does not say")
    if n_rows < MIN_SAMPLES or n_columns < 2:  # as in the file of one sample
        return usual
    if counts_rows(table.ids) and not counts_rows(table.names):
        is_narrow = n_columns <= MAX_TABLE_FEATURES
        return Side("rows", "the rows are only numbered") if is_narrow else None
    if (
        table.cells
        and n_rows < _GENOME
        and not (are_codes(table.names) and may_be_expression(table))
    ):
        return None  # the columns may as well be the subjects of an exam
    is_like_panel = n_rows >= max(PANEL_GENES, 2 * n_columns)
    return usual if is_like_panel or n_rows >= max(_MANY_GENES, n_columns) else None


def _share(labels: Sequence[str], known: Collection[str], spellings: Sequence[Spelling]) -> float:
    """How many of `labels` are `known`, as a share of the most that could be."""
    if not known or not labels:
        return 0
    return match_ids(set(labels), set(known), spellings).found / min(len(labels), len(known))
