"""From what `gene_sets` is given, be it files or a mapping, to one collection."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from unshuffle import io
from unshuffle._core.errors import InputError
from unshuffle._core.options import option
from unshuffle._core.paths import full_path, name_text
from unshuffle.data.gene_sets import Collection, GeneSet
from unshuffle.jobs.inputs import as_list, is_path


def collection_of(given: Any, encoding: str | None) -> Collection | None:
    if isinstance(given, Mapping) and given:
        return Collection("your sets", [_gene_set(*item) for item in given.items()])
    files = as_list(given)
    if not all(map(is_path, files)):
        raise InputError(
            f"{option('gene_sets')} takes GMT files, or a dict from names to lists of genes."
        )
    if not files:
        return None
    sets = [each for file in files for each in io.read_gmt(file, encoding)]
    title = ", ".join(name_text(Path(file).name) for file in files)
    return Collection(title, sets, tuple(map(full_path, files)))


def _gene_set(name: object, genes: Any) -> GeneSet:
    names = [str(gene).strip() for gene in genes] if pd.api.types.is_list_like(genes) else []
    if not names:
        raise InputError(f"{option('gene_sets')}: the set '{name}' needs a list of genes.")
    return GeneSet(str(name), "", names)
