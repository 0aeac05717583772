"""PLINK's tables of the copies of an allele: .raw has individuals in rows, and .traw variants."""

from unshuffle._core.wording import counted
from unshuffle.data.dataset import Dataset
from unshuffle.data.snps import snp_name
from unshuffle.io._genotypes.datasets import of_copies
from unshuffle.io._genotypes.lines import MOST_TITLES, top_of
from unshuffle.io._genotypes.pedigree import PEDIGREE, individuals, variant_id
from unshuffle.io._reader import File, Request, SetAside, oriented
from unshuffle.io._tables.body import Body
from unshuffle.io._tables.fast_csv import read_body
from unshuffle.io._tables.layout import Layout
from unshuffle.io._text import Head, Record, Text

_VARIANT = ["CHR", "SNP", "(C)M", "POS", "COUNTED", "ALT"]
_N_BEFORE = 6  # columns before the genotypes, in both


def is_raw(file: File, request: Request) -> bool:
    return request.samples_in != "columns" and _header(file.text, PEDIGREE) is not None


def is_traw(file: File, _: Request) -> bool:
    return _header(file.text, _VARIANT) is not None


def read_raw(file: File, request: Request) -> Dataset:
    names, body = _table(file.text, PEDIGREE, request)
    # With --recode AD, a second column says of each SNP whether it is heterozygous.
    columns = [at for at in range(_N_BEFORE, len(names)) if not _is_dominance(names[at])]
    people = [body.words(column) for column in range(_N_BEFORE)]
    who = individuals(people, request.side("rows", "as PLINK's .raw has them"))
    if n_others := len(names) - _N_BEFORE - len(columns):
        note = f"Set aside {counted(n_others, '_HET column')}, which only repeat the genotypes."
        who = who._replace(notes=[SetAside(note)])
    values = body.numbers(range(len(body)), columns, people[1], names)
    snps = [names[column] for column in columns]
    return of_copies(values, snps, snps, who, request)


def read_traw(file: File, request: Request) -> Dataset:
    names, body = _table(file.text, _VARIANT, request)
    snps = body.words(1)
    values = body.numbers(range(len(body)), range(_N_BEFORE, len(names)), snps, names)
    ids = map(variant_id, snps, body.words(0), body.words(3))
    features = list(map(snp_name, ids, body.words(4), body.words(5)))
    side = request.side("columns", "as PLINK's .traw has them")
    return oriented(values, features, names[_N_BEFORE:], side)


def _header(text: Text, starts: list[str]) -> Record | None:
    for row in top_of(text).rows[:MOST_TITLES]:
        if [name.lstrip("#").upper() for name in row.cells[:_N_BEFORE]] == starts:
            return row if len(row.unpadded) > _N_BEFORE else None
    return None


def _table(text: Text, starts: list[str], request: Request) -> tuple[list[str], Body]:
    header = _header(text, starts)
    assert header is not None
    top = top_of(text)
    layout = Layout(Head(text, top.separator, top.rows), header.unpadded, header.end)
    return layout.names, read_body(layout, range(_N_BEFORE), request)


def _is_dominance(name: str) -> bool:
    return name.upper().endswith("_HET")
