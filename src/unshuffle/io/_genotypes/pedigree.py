"""What PLINK's files say about individuals and variants, and the files that go with another."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_VARIANTS
from unshuffle._core.paths import full_path
from unshuffle.data.dataset import Dataset
from unshuffle.io._genotypes.datasets import Individuals
from unshuffle.io._genotypes.lines import word_rows
from unshuffle.io._reader import Side
from unshuffle.io._stream import check_count, naming, opened
from unshuffle.io._text import Text

PEDIGREE = ["FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE"]


def individuals(columns: Sequence[Sequence[str]], side: Side) -> Individuals:
    """From the six columns of a pedigree. An id need only be distinct within its family."""
    about = dict(zip(PEDIGREE, map(list, columns), strict=True))
    ids = about.pop("IID")
    if len(set(ids)) < len(ids):
        ids = [f"{family}_{name}" for family, name in zip(about["FID"], ids, strict=True)]
    about["PHENOTYPE"] = ["" if cell == "-9" else cell for cell in about["PHENOTYPE"]]
    return Individuals(ids, about, side)


def variant_id(name: str, chromosome: str, position: str) -> str:
    return f"{chromosome}:{position}" if name in (".", "") else name


def ending(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def companion(path: Path, suffix: str) -> Path | None:
    """The file beside `path` with the same name and this ending, gzipped or not."""
    stem = Path(path.name.removesuffix(".gz")).stem
    names = (f"{stem}{end}{zipped}" for end in (suffix, suffix.upper()) for zipped in ("", ".gz"))
    return next((other for name in names if (other := path.parent / name).is_file()), None)


def read_columns(
    path: Path, widths: Sequence[int], check_rows: Callable[[int], None] = lambda _: None
) -> list[list[str]]:
    """The columns of a .fam, .bim or .map file. `check_rows` gets their number beforehand."""
    with naming(path.name), opened(path) as stream:
        text = Text.from_stream(stream)
        check_count(text.most_lines - 1, "lines", MAX_VARIANTS)
        check_rows(text.most_lines - 1)
        columns: list[list[str]] = []
        for cells, line, _ in word_rows(text):
            if len(cells) not in ([len(columns)] if columns else widths):
                raise InputError(
                    f"line {line + 1} has {len(cells)} columns, but PLINK writes {widths[0]}."
                )
            columns = columns or [[] for _ in cells]
            for column, cell in zip(columns, cells, strict=True):
                column.append(cell)
        if not columns:
            raise InputError("the file is empty.")
    return columns


def with_companions(dataset: Dataset, *paths: Path | None) -> Dataset:
    """So that no output replaces one of them."""
    others = tuple(full_path(path) for path in paths if path)
    return replace(dataset, source=replace(dataset.source, other_files=others))
