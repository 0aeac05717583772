"""PLINK's files go in sets. Any file of a set, or its folder, stands for the genotypes."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from unshuffle._core.errors import InputError
from unshuffle._core.paths import full_path, is_system_file
from unshuffle._core.wording import listed
from unshuffle.data.dataset import Dataset
from unshuffle.io._genotypes.pedigree import companion, ending
from unshuffle.io._reader import File, Request, noted
from unshuffle.io._stream import naming, opened

_GENOTYPES_OF = {".bim": ".bed", ".fam": ".bed", ".map": ".ped", ".tfam": ".tped"}


def is_of_a_set(file: File, _: Request) -> bool:
    return bool(_genotype_files(file.path))


def read_set(file: File, request: Request, read: Callable[[File, Request], Dataset]) -> Dataset:
    path, *others = _genotype_files(file.path)
    if others:
        names = listed([each.name for each in (path, *others)])
        raise InputError(f"this folder holds several sets of PLINK files. Give one of {names}.")
    with naming(path.name), opened(path) as stream:
        dataset = read(File(path, stream), request)
    source = replace(dataset.source, other_files=(*dataset.source.other_files, full_path(path)))
    return noted(replace(dataset, source=source), f"The genotypes were read from {path.name}.")


def _genotype_files(path: Path) -> list[Path]:
    members = path.iterdir() if path.is_dir() else [path]
    found = {
        companion(member, _GENOTYPES_OF[ending(member)])
        for member in members
        if ending(member) in _GENOTYPES_OF and not is_system_file(member.name)
    }
    return sorted(filter(None, found))
