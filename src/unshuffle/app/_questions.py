"""What the forms offer, in a biologist's words. The names are those of the command line."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, get_args

from unshuffle.data.kinds import Kind
from unshuffle.data.scales import SCALES


class Question(NamedTuple):
    title: str
    hint: str
    builds_on: tuple[str, ...] = ()  # the questions whose results it can start from


QUESTIONS = {
    "discover": Question("Find groups", "Are there groups, how many, and what marks them?"),
    "decompose": Question(
        "Find programmes", "Describe each sample as a mixture of gene programmes."
    ),
    "predict": Question(
        "Place new samples",
        "Give each an earlier analysis's group. They must be measured in the same way.",
        ("discover", "cluster", "compare", "decompose"),
    ),
    "validate": Question(
        "Validate in a new cohort",
        "Which groups of an earlier analysis come back in another study?",
        ("discover", "cluster", "compare"),
    ),
    "bicluster": Question("Find biclusters", "Sets of samples that share a set of features."),
    "resolve": Question("Count individuals", "The fewest individuals among genotypes with gaps."),
    "compare": Question("Compare methods", "Which clustering method suits these data?"),
    "cluster": Question(
        "Use one method", "Divide the samples as asked, without testing for groups."
    ),
    "segment": Question("Divide an image", "Find the regions of one picture."),
}


class Role(NamedTuple):
    """What a file is brought for."""

    label: str
    hint: str = ""
    takes_several: bool = False


ROLES = {
    "data": Role("Your data", takes_several=True),
    "annotations": Role(
        "Sample sheet",
        "Optional. Diagnosis, batch, survival and the like are tested against the result.",
        takes_several=True,
    ),
    "gene_sets": Role("Gene sets", "GMT files. For human genes, GO is used by default.", True),
    "features": Role("Only these features", "A file that lists their ids."),
    "drop_features": Role("Leave out these features", "A file that lists their ids."),
    "network": Role("Regulators and their targets", "For network component analysis."),
    "uncertainty": Role("Each value's standard deviation", "For ls-nmf and bayesian-nmf."),
}


class Field(NamedTuple):
    """A form shows it if the question's command has an option of its name.

    Among the widgets, "offered" has the choices that reading the file brought up, "lines" takes one
    value on each line, and "column" and "columns" choose among the annotations.
    """

    label: str
    section: Literal["reading", "main", "annotations", "more", "figures"]
    widget: Literal[
        "text", "lines", "check", "select", "checks", "offered", "column", "columns", "method"
    ] = "text"
    hint: str = ""
    unset: str = ""  # what holds if it is left empty
    choices: Mapping[str, str] = {}


_AS_RECOGNISED = "As recognised"
_KINDS = {kind: kind for kind in get_args(Kind)} | {
    "table": "a table of measurements",
    "points": "points",
    "mixed": "numbers and categories",
    "one-unit": "numbers in one unit",
    "counts": "a contingency table",
    "flows": "flows between the samples",
    "similarity": SCALES["similarity"],
    "distance": SCALES["distance"],
    "edges": "the edges of a network",
    "text": "texts",
    "spatial": "places on a map",
    "series": "a time series for each sample",
    "phases": "one time series, in phases",
    "stream": "a stream of samples",
}
_LINES = "One on each line."
FIELDS = {
    "samples_in": Field(
        "Samples are in",
        "reading",
        "select",
        unset=_AS_RECOGNISED,
        choices={"rows": "rows", "columns": "columns"},
    ),
    "values": Field("Values to use", "reading", "offered", "", _AS_RECOGNISED),
    "sheet": Field("Sheet", "reading", "offered", "", _AS_RECOGNISED),
    "layer": Field("Matrix", "reading", "offered", "", _AS_RECOGNISED),
    "scale": Field("The values are", "reading", "select", "", _AS_RECOGNISED, SCALES),
    "kind": Field("The file holds", "reading", "select", "", _AS_RECOGNISED, _KINDS),
    "ignore": Field("Columns to set aside", "reading", "lines", _LINES),
    "encoding": Field("Text encoding", "reading", "text", "Such as windows-1251.", _AS_RECOGNISED),
    "k": Field("How many", "main", "text", "Of groups or programmes.", "Chosen for you"),
    "mismatches": Field("Typing errors to allow", "main", "text", "Alleles that may differ.", "0"),
    "adjust": Field("Remove a batch effect", "annotations", "columns"),
    "protect": Field("Keep the effect of", "annotations", "columns", "When a batch is removed."),
    "technical": Field("Warn if the result follows", "annotations", "columns"),
    "covariates": Field("Adjust survival for", "annotations", "columns"),
    "time": Field(
        "Survival time", "annotations", "column", "For dates: START,END.", _AS_RECOGNISED
    ),
    "event": Field("Survival event", "annotations", "column", "Or COLUMN=VALUE.", _AS_RECOGNISED),
    "truth": Field("Known classes", "annotations", "column", "To score the methods by."),
    "classes": Field("Classes to learn from", "annotations", "column", "fisher-nmf, bach-jordan."),
    "where": Field("Only these samples", "annotations", "lines", f"As in stage=2. {_LINES}"),
    "method": Field("Method", "more", "method", "", "The usual one"),
    "methods": Field("Methods", "more", "method", "By default, those that suit the data."),
    "settings": Field("The method's settings", "more", "lines", f"NAME=VALUE. {_LINES}"),
    "runs": Field("Runs", "more", "text", "Resamples or random starts.", "The usual number"),
    "prepare": Field(
        "Normalise and take logs",
        "more",
        "select",
        unset="Where that suits the data",
        choices={"yes": "yes", "no": "no"},
    ),
    "select": Field(
        "Markers to keep",
        "more",
        "select",
        unset="All",
        choices={"pam": "those that PAM uses", "clanc": "those that ClaNC uses"},
    ),
    "budget": Field("Seconds for all methods", "more", unset="120"),
    "time_limit": Field("Seconds for the search", "more", unset="60"),
    "missing": Field("Further codes for a gap", "more", "lines", _LINES),
    "alleles": Field("Every symbol is an allele, however rare", "more", "check"),
    "diploid": Field("Each two columns are one locus", "more", "check"),
    "thresholds": Field("Thresholds for intensities", "more", "text", "LOW,HIGH"),
    "positive": Field("Positive controls", "more", "lines", _LINES),
    "negative": Field("Negative controls", "more", "lines", _LINES),
    "details": Field("Add each sample's nearest group and distance", "more", "check"),
    "random_state": Field("Seed", "more", "text", "The same seed gives the same answer.", "0"),
    "paper": Field("Compose one figure for a paper (PDF and SVG)", "figures", "check"),
    "view": Field(
        "The map",
        "figures",
        "select",
        unset="As it is",
        choices={"axes": "main axes", "tsne": "t-SNE", "umap": "UMAP"},
    ),
    "colour_by": Field("Colour the map by", "figures", "text", "A gene, an annotation or “group”."),
    "gene": Field("Genes in the heatmap", "figures", "lines", _LINES),
    "track": Field("Annotations above the heatmaps", "figures", "lines", _LINES),
    "export": Field(
        "Further tables",
        "figures",
        "checks",
        choices={
            "matrix": "the prepared values",
            "coordinates": "the places on the map",
            "consensus": "the consensus matrix",
            "statistics": "every feature in every group",
        },
    ),
}
# These two have no option of their own.
SEVERAL = "several"  # what several data files are: "layers", or the parts of "one" data set
EARLIER = "earlier"  # the id of the analysis that a question builds on; also the folder of its copy
