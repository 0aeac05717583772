"""Which columns of a long table could hold its samples, its features and its values.

This goes by the header and the first rows. Only all rows show whether the table is long.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from unshuffle._core.wording import folded
from unshuffle.data.cells import is_grouped_or_number, is_missing, is_number
from unshuffle.data.column_names import ANALYTE_WORDS, FEATURE_WORDS, matching, named_like
from unshuffle.data.id_columns import counts_rows
from unshuffle.data.scales import MAX_TABLE_FEATURES
from unshuffle.io._reader import Request
from unshuffle.io._tables.layout import Rows

MOST_COLUMNS = 300
_MOST_KEYS = 8
_FEW_NUMBERS = 8  # columns, in a table whose axes are not both named
_ID = "s?(?:id|ids|name|names|no|nr|number|code|barcode|symbol|accession)?"
_CYCLES = "c[tq](?:value)?"  # of a qPCR
Names = Sequence[Callable[[str], bool]]


def _ranked(*patterns: str) -> Names:
    return [named_like(pattern) for pattern in patterns]


# The best name comes first: a patient can have several samples, and an assay several Olink ids.
_SAMPLES = _ranked(
    rf"(?:tumou?r)?sample{_ID}",
    rf"originalrun|replicatename|(?:specimen|library|aliquot|cell|barcode){_ID}",
    rf"run{_ID}",
    r"r?filename|rawfile",
    rf"(?:patient|subject|individual|participant|donor|case|person|animal|mouse|isolate|strain|"
    rf"cellline|customer|client|user|respondent|student){_ID}|usubjid|iid",
)
_FEATURES = _ranked(
    r"olinkid|hugosymbol|(?:pg)?proteingroups?",
    rf"(?:pg|ensembl)?(?:{FEATURE_WORDS}|{ANALYTE_WORDS}|item|product|question){_ID}|"
    r"genefamily|targetname|paramcd",
)
_VALUES = _ranked(
    rf"npx|pgmaxlfq|logintensities|{_CYCLES}",
    r"pgquantity|values?|aval",
    r"(?:raw|read|umi)?counts?|(?:num|n)?reads|estcounts|expectedcount|umis?",
    r"(?:log2?|log10|norm|normali[sz]ed|rel|relative|total|peak)*"
    r"(?:abundance|intensity|expr|expression|quantity|area|conc|concentration|counts?|[ct]pm|"
    r"[fr]pkm|beta|level|signal|amount|measurement|result|rating|score|n|freq)(?:value)?",
)
# What pandas and R call the column that they make of a header. It can hold samples or features.
_was_header = named_like(r"name|names|variable|key|var[12]|measure|metric|parameter|level[01]")
# Numbers under these are more often a measurement than an id.
_names_substance = named_like(r"(?:protein|lipid|(?:bio)?marker|antibody|metabolite|assay)s?")
_names_id = named_like(r"id|rowname|index")
_names_cycles = named_like(_CYCLES)
_TIME = "time(?:point)?|a?visit|day|week|month|year|hour|date|session"
names_time = named_like(rf"(?:{_TIME}){_ID}")
names_well = named_like(r"well(?:position)?")
# These tell apart the rows of one sample and one feature.
_names_occasion = named_like(
    rf"(?:{_TIME}|tissue|site|condition|treatment|(?:bio|tech)?rep(?:licate)?|plate|channel|"
    rf"mixture){_ID}"
)
_names_detail = named_like(
    r"view|layer|omics?|panel|modality|precursorid|fraction|isotopelabeltype|\w*charge|"
    r"\w*(?:peptide|sequence)|f?(?:fragment|frg)(?:ion|losstype)"
)
_names_mutation = named_like(
    r"(?:variant|mutation)(?:classification|type)|ref(?:erence)?allele|reference|hgvs\w*|"
    r"(?:protein|aminoacid|aa)change|consequence"
)
names_amounts = named_like(r"\w*(?:count|read|umi|[ct]pm|[fr]pkm)s?|\w*abundance|n|freq")


class Columns(NamedTuple):
    """Places in the header. Where there are several, the likeliest comes first."""

    samples: list[int]  # named so
    features: list[int]  # likewise
    headers: list[int]  # named as if their labels had been a header
    occasions: list[int]  # can split a sample, as visits do
    details: list[int]  # can split a feature, as peptides do
    keys: list[int]  # any that could hold the samples or the features
    numbers: list[int]  # all other columns of numbers
    values: list[int] = []  # noqa: RUF012 (none in a list of pairs; several if it is not clear)
    is_declared: bool = False  # whether the header alone marks the table as long

    @property
    def has_named_axes(self) -> bool:
        return bool(self.samples and self.features)


def long_columns(names: list[str], rows: Rows, request: Request) -> Columns | None:
    """None if the table cannot be long."""
    if len(names) > MAX_TABLE_FEATURES and not _named(_SAMPLES, names, range(len(names))):
        return None  # said now, as most matrices are such
    cells = [[row[c] for row in rows if c < len(row)] for c in range(len(names))]
    free = [c for c, name in enumerate(names) if not name or folded(name) not in request.named]
    free = [c for c in free if folded(names[c]) or not counts_rows(cells[c])]
    worded = [c for c in free if _holds(cells[c], lambda cell: not is_number(cell))]
    columns = _roles(names, cells, free, worded)
    # Were values with thousands marks passed over, any other column of numbers would be taken.
    candidates = [c for c in free if c not in worded or _holds(cells[c], is_grouped_or_number)]
    named = _values_by_name(names, candidates, request.values)

    if columns.has_named_axes:
        lists_pairs = len(names) == 2 or any(map(_names_mutation, names))
        if lists_pairs and request.values is None:
            return columns._replace(is_declared=True)
        values = named or _unexplained(columns.numbers, columns.samples + columns.features, cells)
        has_row_ids = 0 in worded and 0 not in columns.keys and len(set(cells[0])) == len(rows)
        if values and (named or not (request.samples_in or has_row_ids)):
            return columns._replace(values=values, is_declared=bool(named))
        return None
    if request.samples_in or len(columns.numbers) > _FEW_NUMBERS or not (worded or columns.samples):
        return None
    if request.values is None and not named:
        values = _unexplained(columns.numbers, columns.samples + columns.features, cells)
    else:
        values = named
    if len(values) != 1 or len(set(columns.keys) - set(values)) < 2:
        return None
    is_declared = bool(named and (columns.features or columns.headers))
    return columns._replace(values=values, is_declared=is_declared)


def _roles(names: list[str], cells: Rows, free: list[int], worded: list[int]) -> Columns:
    numeric = [c for c in free if _holds(cells[c], is_number)]
    whole = [c for c in numeric if all(cell.isdecimal() for cell in cells[c])]
    labels = sorted(worded + whole)
    samples = _named(_SAMPLES, names, labels)
    ids = [c for c in labels if c in worded or len(names) <= 3 or not _names_substance(names[c])]
    features = _named(_FEATURES, names, ids)
    if any(map(_names_cycles, names)):  # elsewhere a target is a class
        features += [c for c in worded if folded(names[c]) == "target"]
    headers = [c for c in labels if _was_header(names[c])]
    occasions = [c for c in free if _names_occasion(names[c])]
    details = [c for c in free if _names_detail(names[c])]
    others = [c for c in labels if c in worded or _names_id(names[c])]
    keys = list(dict.fromkeys([*samples, *features, *headers, *occasions, *details, *others]))
    numbers = [c for c in numeric if c not in keys]
    keys = [*samples, *features] if samples and features else keys[:_MOST_KEYS]
    return Columns(samples, features, headers, occasions, details, keys, numbers)


def _values_by_name(names: list[str], among: list[int], pattern: str | None) -> list[int]:
    """The columns with the best of the usual names, or those that `pattern` asks for."""
    if pattern is not None:
        return matching(names, among, pattern)
    ranks = ([c for c in among if fits(names[c])] for fits in _VALUES)
    return next(filter(None, ranks), [])


def _holds(cells: list[str], test: Callable[[str], bool]) -> bool:
    filled = [cell for cell in cells if not is_missing(cell)]
    return sum(map(test, filled)) > len(filled) / 2


def _named(ranks: Names, names: list[str], among: Sequence[int]) -> list[int]:
    return list(dict.fromkeys(c for fits in ranks for c in among if fits(names[c])))


def _unexplained(numbers: list[int], keys: list[int], cells: Rows) -> list[int]:
    """Those columns that are not fixed by a sample or a feature, as an age or a length is."""

    def is_fixed(column: int, key: int) -> bool:
        n_keys = len(set(cells[key]))
        n_pairs = len(set(zip(cells[key], cells[column], strict=False)))
        return n_pairs == n_keys < len(cells[key])

    return [c for c in numbers if not any(is_fixed(c, key) for key in keys)] or numbers
