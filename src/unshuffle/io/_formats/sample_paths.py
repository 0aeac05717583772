"""Which files of a folder hold one sample each, and what those samples are called."""

import re
from collections import Counter, defaultdict
from itertools import islice
from os.path import commonpath
from pathlib import Path

from unshuffle._core.errors import InputError
from unshuffle._core.folders import data_files, in_order
from unshuffle._core.limits import MAX_FOLDER_FILES
from unshuffle._core.paths import name_text
from unshuffle._core.wording import listed
from unshuffle.io._stream import check_count

# How the tools end the names of their files of counts. Genes come before transcripts.
_COUNTS = [
    re.compile(rf"(?i)[._]?(?:{ending})(?:\.gz)?$")
    for ending in (
        r"(?:rsem\.)?genes\.results|quant\.genes\.sf",
        r"quant\.sf|abundance\.tsv|(?:rsem\.)?isoforms\.results",
        r"(?:rna_seq\.)?(?:augmented_)?star_gene_counts\.tsv|ReadsPerGene\.out\.tab|\.rcc",
    )
]
_BY_PRODUCT = re.compile(
    r"(?i)\.(?:summary|json|log|h5|bam|bai|parcel|html|pdf|xml|md|sh|ya?ml)$|"
    r"^(?:manifest|annotations|readme|log)\.txt$|^gdc_(?:manifest|sample_sheet)"
)
_WORDS_FOR_COUNTS = r"[._-](htseq|feature|genes?|raw|read)?_?(counts?)?"


def has_files_of_counts(files: list[Path]) -> bool:
    """Whether a tool that counts reads has left several among them."""
    return bool(_known(files))


def sample_paths(folder: Path) -> tuple[list[Path], list[Path]]:
    """The files of one kind that hold a sample each, and all others."""
    files = in_order(islice(data_files(folder), MAX_FOLDER_FILES + 1))
    check_count(len(files), "or more files", MAX_FOLDER_FILES)
    tables = [path for path in files if not _BY_PRODUCT.search(path.name)]
    chosen = _known(tables) or _commonest(tables)
    return chosen, in_order(set(files) - set(chosen))


def _by_depth(files: list[Path]) -> list[list[Path]]:
    depths = defaultdict(list)
    for path in files:
        depths[len(path.parts)].append(path)
    return [depths[depth] for depth in sorted(depths)]


def _known(files: list[Path]) -> list[Path]:
    """The kind that the most samples have, as near the top as any two are."""
    for level in _by_depth(files):
        kinds = [[path for path in level if ending.search(path.name)] for ending in _COUNTS]
        if len(chosen := max(map(_once_each, kinds), key=len)) > 1:
            return chosen
    return []


def _commonest(files: list[Path]) -> list[Path]:
    """Those of one name, or else of the commonest ending, as near the top as any two are."""
    for level in map(_once_each, _by_depth(files)):
        if len(chosen := _of_one_name(level) or _of_one_ending(level)) > 1:
            return chosen
    return []


def _of_one_name(files: list[Path]) -> list[Path]:
    """The file that most subfolders have, perhaps with the subfolder's name in its own."""
    kinds = defaultdict(list)
    for path in files:
        kinds[path.name.removesuffix(".gz").replace(path.parent.name, "*", 1)].append(path)
    fewest = max(1, len({path.parent for path in files}) / 2)
    common = [kind for kind, paths in kinds.items() if len(paths) > fewest]
    likely = [kind for kind in common if re.search("(?i)count|quant|abund", kind)] or common
    if len(likely) > 1:
        raise InputError(
            f"each subfolder has {listed(likely)}, and it is not clear which holds the sample. "
            "Copy the files of one kind into a folder of their own, named after their samples."
        )
    return kinds[likely[0]] if likely else []


def _of_one_ending(files: list[Path]) -> list[Path]:
    endings = [Path(path.name.removesuffix(".gz")).suffix for path in files]
    counts = Counter(endings)
    ending = max(sorted(counts), key=counts.__getitem__)
    return [path for path, own in zip(files, endings, strict=True) if own == ending]


def _once_each(files: list[Path]) -> list[Path]:
    """Without a gzipped file that lies beside its unpacked copy."""
    present = set(files)
    return [path for path in files if path.suffix != ".gz" or path.with_suffix("") not in present]


def sample_ids(files: list[Path]) -> list[str]:
    """The names of the subfolders, or else of the files, or else all of the path that differs."""
    paths = [path.relative_to(commonpath(files)) for path in files]
    stems = [_stem(path.name) for path in paths]
    subfolders = [list(level) for level in zip(*(path.parts[:-1] for path in paths), strict=True)]
    choices = [*subfolders, stems, [path.as_posix() for path in paths]]
    return list(map(name_text, next(ids for ids in choices if len(set(ids)) == len(ids))))


def _stem(name: str) -> str:
    """The name without endings such as .htseq.counts."""
    for ending in _COUNTS:
        if (found := ending.search(name)) and found.start():
            return name[: found.start()]
    return re.sub(rf"(?i)(?<=.)({_WORDS_FOR_COUNTS})*(\.[a-z]+)?(\.gz)?$", "", name)


def subfolders_without(files: list[Path], others: list[Path]) -> list[str]:
    """The subfolders beside those of the samples that lack such a file, as after a failed run."""
    top = Path(commonpath(files))
    if any(path.parent == top for path in files):
        return []
    inside = (path.relative_to(top).parts for path in others if path.is_relative_to(top))
    with_files = {path.relative_to(top).parts[0] for path in files}
    return sorted({name_text(parts[0]) for parts in inside if parts[1:]} - with_files)
