"""MkDocs hook: the parts of the manual that come from the README and from the code."""

import re
from collections import defaultdict
from html import escape
from pathlib import Path
from typing import Any

from typer.main import get_command

from unshuffle._core import limits as sizes
from unshuffle._core.errors import InputError
from unshuffle.catalog import CATALOG
from unshuffle.cli import app
from unshuffle.io._registry import FORMATS

FAMILIES = {
    "nmf": "NMF",
    "spectral": "Spectral",
    "subspace": "Subspace",
    "centroid": "Centroids",
    "hierarchy": "Trees",
    "additive": "Additive",
    "binary": "Binary data",
    "discovery": "Consensus",
}
API = {
    "The main job": "discover Discovery Result",
    "The other commands": """predict validate discovery.Validation inspect decompose
        discovery.Decomposition cluster bicluster discovery.Clustering compare discovery.Comparison
        resolve discovery.Resolution segment discovery.Segmentation""",
    "Files": """read read_annotations read_edges io.read_sequences io.read_texts io.read_network
        save load datasets.load_golub""",
    "Transformers": """preprocessing.TableScaler preprocessing.Quetelet preprocessing.chi2_profiles
        preprocessing.TextFeatures preprocessing.AnnotatedSuffixTree""",
    "Similarities": """similarity.sequence_similarity similarity.consensus_sequence
        similarity.sequence_profile similarity.warping_distances similarity.spatial_graph
        similarity.gaussian_kernel similarity.lapin similarity.threshold_shift""",
    "Feature selection": """nmf.metagene_features nmf.pattern_markers centroid.ShrunkenCentroids
        centroid.ClaNC""",
    "Parts of methods": """discovery.has_groups spectral.build_graph spectral.embed_graph
        spectral.round_embedding spectral.suggest_k spectral.segment_image hierarchy.linkage_of
        hierarchy.ward_increments binary.call_by_thresholds binary.call_by_controls
        binary.make_fingerprints""",
    "Measures": """metrics.explain_scatter metrics.agreement_scores metrics.clustering_error
        metrics.cluster_entropy metrics.pair_jaccard metrics.minkowski_measure metrics.cut_scores
        metrics.minimum_cut metrics.ratio_cut metrics.average_cut metrics.normalised_cut
        metrics.normalised_association metrics.min_max_cut""",
}
MEMBERS = {
    "Discovery": "doubtful, disagreements, write_to, with_data, export",
    "Result": "labels, confidence, verdict, confounders, predict, validate, figure, figures, "
    "with_figures, renamed, names, feature_names",
    "discovery.Decomposition": "predict",
    "discovery.Validation": "replicated",
    "discovery.Comparison": "recommended, reason",
}
LIMITS = {
    "Samples": sizes.MAX_LARGE_SAMPLES,
    "Samples in a square table, or with several layers": sizes.MAX_SAMPLES,
    "Values, except for `discover` and `predict` on over 2,000 samples": sizes.MAX_CELLS,
    "Values stored in a sparse or HDF5 file": sizes.MAX_STORED,
    "GiB in a file, after decompression": sizes.MAX_FILE_BYTES // 2**30,
    "GiB in a workbook, unpacked": sizes.MAX_WORKBOOK_BYTES // 2**30,
    "MiB in one line": sizes.MAX_LINE_BYTES // 2**20,
    "MiB in a BIOM 1 file": sizes.MAX_JSON_BYTES // 2**20,
    "Values in an ARFF file": sizes.MAX_ARFF_CELLS,
    "Strings and other objects in an R file": sizes.MAX_R_OBJECTS,
    "Rows of a long table": sizes.MAX_LONG_ROWS,
    "Values in its matrix, unless sparse": sizes.MAX_PIVOTED_CELLS,
    "Genotypes in a VCF or `.bed` file": sizes.MAX_GENOTYPES,
    "Variants": sizes.MAX_VARIANTS,
    "Files in a folder of samples": sizes.MAX_FOLDER_FILES,
    "GiB brought to the app at a time": sizes.MAX_UPLOAD_BYTES // 2**30,
    "Columns of annotations": sizes.MAX_ANNOTATIONS,
    "Values of annotations": sizes.MAX_ANNOTATION_CELLS,
    "Layers": sizes.MAX_LAYERS,
    "Edges": sizes.MAX_EDGES // 2,
    "Regulators in a network": sizes.MAX_REGULATORS,
    "Pixels in an image": sizes.MAX_PIXELS,
    "Regions of an image": sizes.MAX_SEGMENTS,
    "Groups": sizes.MAX_K,
    "Runs": sizes.MAX_RUNS,
    "Genes in a heatmap": sizes.MAX_DRAWN_FEATURES,
    "Annotations above a heatmap": sizes.MAX_TRACKS,
    "Values in an exported matrix": sizes.MAX_EXPORTED_CELLS,
}


def home() -> str:
    readme = (Path(__file__).parents[1] / "README.md").read_text("utf-8")
    return re.sub(r"\[([^]]+)\]\(src/[^)]+\)", r"\1", readme).replace("](docs/", "](")


def _table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def _plain(text: str) -> str:
    """As a cell that Markdown leaves alone."""
    return re.sub(r"[|*_]", lambda mark: f"&#{ord(mark[0])};", escape(text, quote=False))


def method_table() -> str:
    rows = [
        [f"`{name}`", row.title[0].upper() + row.title[1:], row.source, ", ".join(row.commands)]
        for name, row in CATALOG.items()
    ]
    return _table(["Name", "Method", "Source", "Commands"], rows)


def estimators() -> str:
    """By family, each class with its names in the catalog."""
    parts = []
    for family, title in FAMILIES.items():
        parts.append(f"## {title}")
        names = defaultdict(list)
        for name, entry in CATALOG.items():
            if entry.estimator.startswith(f"unshuffle.{family}."):
                names[entry.estimator].append(f"`{name}`")
        for path, known_as in names.items():
            parts += [f"::: {path}", f"By name: {', '.join(known_as)}."]
    return "\n\n".join(parts)


def api() -> str:
    parts = []
    for title, names in API.items():
        parts.append(f"## {title}")
        for name in names.split():
            options = f"\n    options: {{members: [{MEMBERS[name]}]}}" if name in MEMBERS else ""
            parts.append(f"::: unshuffle.{name}{options}")
    return "\n\n".join(parts)


def _option_row(parameter: Any) -> list[str]:
    words = [parameter.metavar] if parameter.metavar else []
    text = getattr(parameter, "help", None) or ""
    if parameter.param_type_name == "option":
        words.insert(0, ", ".join([*parameter.opts, *parameter.secondary_opts]))
        if parameter.default is not None and not parameter.is_flag:
            text += f" Default: {getattr(parameter.default, 'value', parameter.default)}."
    return [f"<code>{_plain(' '.join(words))}</code>", _plain(text)]


def commands() -> str:
    parts = []
    for name, command in get_command(app).commands.items():
        parts += [f"## unshuffle {name}", command.help]
        if rows := [_option_row(parameter) for parameter in command.params]:
            parts.append(_table(["Argument or option", "Meaning"], rows))
    return "\n\n".join(parts)


def formats() -> str:
    read = {}
    refused = []
    for row in FORMATS:
        if row.read.__module__ != "unshuffle.io._format":
            read[row.name] = ", ".join(f"`--{option}`" for option in row.options)
            continue
        try:
            row.read()
        except InputError as error:
            remedy = str(error).removeprefix(f"this is {row.name}. ")
            refused.append([row.name, _plain(remedy)])
    readers = [[name, read[name]] for name in sorted(read, key=str.casefold)]
    return "\n\n".join(
        [
            _table(["Format that is read", "Its own options"], readers),
            _table(["File that is refused", "What to do"], refused),
        ]
    )


def limits() -> str:
    return _table(["What", "At most"], [[what, f"{most:,}"] for what, most in LIMITS.items()])


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    if page.file.src_uri == "index.md":
        return home()
    for part in (method_table, estimators, api, commands, formats, limits):
        if (mark := f"<!-- {part.__name__} -->") in markdown:
            markdown = markdown.replace(mark, part())
    return markdown
