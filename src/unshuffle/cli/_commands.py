"""The arguments of each command. Most are named like the keywords of its Python function."""

import json
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument

from unshuffle._core.errors import InputError
from unshuffle._core.paths import user_path
from unshuffle._core.wording import listed
from unshuffle._runtime.imports import import_estimator_base
from unshuffle.catalog import CATALOG
from unshuffle.cli import _answers, _options as shared
from unshuffle.cli._help import ANNOTATIONS, INTENSITIES, PARTICULAR, READING
from unshuffle.cli._options import Words, flag, option, repeatable
from unshuffle.cli._terminal import print_lines, print_table, say, watching
from unshuffle.data.scales import SCALES

Technical = Annotated[Words, repeatable("COLUMN", "Warn if the groups follow this.", ANNOTATIONS)]
Covariates = Annotated[
    Words, repeatable("COLUMN", "Adjust the hazard ratios for this.", ANNOTATIONS, "--covariate")
]
Scale = Annotated[
    Words,
    option(
        "SCALE",
        f"What the values are, if not as recognised: {', '.join(SCALES)}. "
        "For one layer, LAYER=SCALE.",
        READING,
    ),
]


def _run(command: str, arguments: dict[str, Any], answer: Callable[[Any], list[str]]) -> None:
    options = dict(arguments)
    out = options.pop("out")
    scheduler = options.pop("scheduler", None)
    if "settings" in options:
        options["settings"] = shared.parsed_settings(options["settings"])
    from unshuffle.jobs.job import Job

    if command in ("cluster", "bicluster", "resolve"):
        import_estimator_base()
    with watching() as context:
        found = Job(command, options, out, scheduler).run(context)
    report = out / "report.html"
    written = f"Report: {report}" if user_path(report).exists() else f"Tables: {out}"
    print_lines([*answer(found), written])


def discover(
    data: shared.OptionalMatrices = None,
    out: shared.Out = shared.DEFAULT_OUT,
    k: shared.KOrRange = None,
    method: shared.Method = None,
    runs: Annotated[
        int | None, option("N", "Resamples for each k (100), or random starts for NMF (30).")
    ] = None,
    example: Annotated[
        bool, flag("--example", "Use the bundled leukemia data in place of FILE.")
    ] = False,
    annotations: shared.Annotations = None,
    adjust: Annotated[
        Words, repeatable("COLUMN", "Remove this batch before the search.", ANNOTATIONS)
    ] = None,
    protect: Annotated[
        Words, repeatable("COLUMN", "Keep the effect of this when a batch is removed.", ANNOTATIONS)
    ] = None,
    technical: Technical = None,
    time: shared.Time = None,
    event: shared.Event = None,
    gene_sets: shared.GeneSets = None,
    covariates: Covariates = None,
    where: shared.Where = None,
    features: shared.Features = None,
    drop_features: shared.DropFeatures = None,
    scale: Scale = None,
    ignore: shared.Ignore = None,
    samples_in: shared.SamplesIn = None,
    layer: shared.Layer = None,
    sheet: shared.Sheet = None,
    values: shared.Values = None,
    encoding: shared.Encoding = None,
    random_state: shared.Seed = 0,
    n_jobs: shared.Jobs = -1,
    device: shared.Device = "cpu",
    scheduler: shared.Scheduler = None,
) -> None:
    """Say whether there are groups, how many, and what marks them."""
    arguments = dict(locals())
    if arguments.pop("example") == bool(data):
        raise InputError("Give either a FILE or --example.")
    arguments["data"] = data and shared.parsed_inputs(data)
    arguments["scale"] = shared.parsed_scale(scale)
    arguments["k"] = shared.parsed_k(k)
    arguments["survival"] = shared.parsed_survival(arguments.pop("time"), arguments.pop("event"))
    if example:
        from unshuffle.datasets import GOLUB

        arguments["data"] = GOLUB
    _run("discover", arguments, _answers.search_answer)


def _one_fit(name: str, summary: str) -> Any:
    def command(
        data: shared.AnyFiles,
        out: shared.Out = shared.DEFAULT_OUT,
        k: shared.K = None,
        method: shared.Method = None,
        settings: shared.Settings = None,
        select: Annotated[
            Literal["pam", "clanc"] | None,
            option("pam|clanc", "Keep only the markers that this classifier uses."),
        ] = None,
        annotations: shared.Annotations = None,
        gene_sets: shared.GeneSets = None,
        where: shared.Where = None,
        features: shared.Features = None,
        drop_features: shared.DropFeatures = None,
        kind: shared.KindOfData = None,
        ignore: shared.Ignore = None,
        samples_in: shared.SamplesIn = None,
        layer: shared.Layer = None,
        sheet: shared.Sheet = None,
        values: shared.Values = None,
        encoding: shared.Encoding = None,
        prepare: shared.Prepare = None,
        uncertainty: Annotated[
            Path | None,
            option("FILE", "ls-nmf, bayesian-nmf: each cell's standard deviation.", PARTICULAR),
        ] = None,
        network: Annotated[
            Path | None, option("FILE", "nca: regulators and their targets.", PARTICULAR)
        ] = None,
        classes: Annotated[
            str | None,
            option("COLUMN", "fisher-nmf and bach-jordan: the known classes.", PARTICULAR),
        ] = None,
        random_state: shared.Seed = 0,
        n_jobs: shared.Jobs = -1,
        device: shared.Device = "cpu",
        scheduler: shared.Scheduler = None,
    ) -> None:
        arguments = dict(locals())
        del arguments["name"]
        _run(name, arguments, _answers.fit_answer)

    command.__name__ = name
    command.__doc__ = summary
    return command


cluster = _one_fit("cluster", "Fit one method once, without the test for groups.")
bicluster = _one_fit("bicluster", "Find blocks of samples and features.")


def compare(
    data: shared.AnyFile,
    out: shared.Out = shared.DEFAULT_OUT,
    k: shared.K = None,
    methods: shared.Methods = None,
    settings: shared.Settings = None,
    budget: Annotated[
        float, option("SECONDS", "Methods that would take longer are left out.")
    ] = 120,
    annotations: shared.Annotations = None,
    truth: Annotated[
        str | None,
        option(
            "FILE|COLUMN",
            "Known classes to score the methods by. They do not sway the recommendation.",
            ANNOTATIONS,
        ),
    ] = None,
    where: shared.Where = None,
    features: shared.Features = None,
    drop_features: shared.DropFeatures = None,
    kind: shared.KindOfData = None,
    ignore: shared.Ignore = None,
    samples_in: shared.SamplesIn = None,
    layer: shared.Layer = None,
    sheet: shared.Sheet = None,
    values: shared.Values = None,
    encoding: shared.Encoding = None,
    prepare: shared.Prepare = None,
    random_state: shared.Seed = 0,
    n_jobs: shared.Jobs = -1,
    scheduler: shared.Scheduler = None,
) -> None:
    """Run the methods that suit the data, and recommend one."""
    _run("compare", locals(), _answers.comparison_answer)


def resolve(
    data: Annotated[
        Path, Argument(metavar="FILE", help="A table of 0/1 calls, alleles or letters, with gaps.")
    ],
    out: shared.Out = shared.DEFAULT_OUT,
    mismatches: Annotated[
        int, option("N", "Allow for typing errors: the alleles in which two of a group may differ.")
    ] = 0,
    method: Annotated[
        str | None, option("NAME", "resolve (the default), resolve-gcp or resolve-lp.")
    ] = None,
    time_limit: Annotated[
        float, option("SECONDS", "End the search then, with the best answer so far.")
    ] = 60,
    missing: Annotated[Words, repeatable("CODE", "A further code for a gap.", READING)] = None,
    alleles: Annotated[
        bool, flag("--alleles", "Take every symbol for an allele, however rare.", READING)
    ] = False,
    diploid: Annotated[bool, flag("--diploid", "Each two columns are one locus.", READING)] = False,
    ignore: shared.Ignore = None,
    samples_in: shared.SamplesIn = None,
    layer: shared.Layer = None,
    sheet: shared.Sheet = None,
    values: shared.Values = None,
    encoding: shared.Encoding = None,
    thresholds: Annotated[
        str | None, option("LOW,HIGH", "0 below, 1 above, and a gap between.", INTENSITIES)
    ] = None,
    positive: Annotated[
        Words, repeatable("ID", "A sample that is a positive control.", INTENSITIES)
    ] = None,
    negative: Annotated[
        Words, repeatable("ID", "A sample that is a negative control.", INTENSITIES)
    ] = None,
    random_state: shared.Seed = 0,
    n_jobs: shared.Jobs = -1,
) -> None:
    """Find the fewest individuals among genotypes with gaps."""
    _run("resolve", locals(), _answers.resolution_answer)


def segment(
    data: Annotated[
        Path, Argument(metavar="IMAGE", help="A PNG, JPEG, TIFF, BMP, GIF, WebP or PPM file.")
    ],
    out: shared.Out = shared.DEFAULT_OUT,
    k: shared.K = None,
) -> None:
    """Divide an image into regions."""
    overlay = f"Overlay: {out / 'overlay.png'}"
    _run("segment", {"data": data, "out": out, "k": k}, lambda found: [found.verdict, overlay])


def predict(
    result: Annotated[
        Path, Argument(metavar="DIR", help="The result of discover, cluster, compare or decompose.")
    ],
    data: Annotated[
        list[Path],
        Argument(
            metavar="FILE...",
            help="New samples, on the same scale as the first ones. For a layer, also NAME=FILE.",
        ),
    ],
    out: Annotated[
        Path | None,
        option("OUT.csv", "Write the table here, and not to standard output.", None, "--out", "-o"),
    ] = None,
    details: Annotated[
        bool, flag("--details", "Add the nearest group, the distance from it, and a flag.")
    ] = False,
    samples_in: shared.SamplesIn = None,
    layer: shared.Layer = None,
    sheet: shared.Sheet = None,
    values: shared.Values = None,
    encoding: shared.Encoding = None,
) -> None:
    """Place new samples in the groups of an earlier result."""
    arguments = dict(locals())
    arguments["data"] = shared.parsed_inputs(data)
    from unshuffle.jobs import commands

    with watching() as context, context.active():
        placed = commands.predict(**arguments)
    if out:
        print_lines([_answers.prediction_answer(placed), f"Table: {out}"])
    else:
        print_table(placed)
        say(_answers.prediction_answer(placed))


def validate(
    result: Annotated[
        Path, Argument(metavar="DIR", help="The result folder of discover, cluster or compare.")
    ],
    data: Annotated[
        list[Path],
        Argument(metavar="FILE", help="The new cohort's matrix. For a layer, also NAME=FILE."),
    ],
    out: shared.Out = Path("unshuffle-validation"),
    annotations: shared.Annotations = None,
    technical: Technical = None,
    time: shared.Time = None,
    event: shared.Event = None,
    covariates: Covariates = None,
    where: shared.Where = None,
    scale: Scale = None,
    ignore: shared.Ignore = None,
    samples_in: shared.SamplesIn = None,
    layer: shared.Layer = None,
    sheet: shared.Sheet = None,
    values: shared.Values = None,
    encoding: shared.Encoding = None,
    random_state: shared.Seed = 0,
) -> None:
    """Place a whole outside cohort, and say which groups replicate in it."""
    arguments = dict(locals())
    arguments["data"] = shared.parsed_inputs(data)
    arguments["scale"] = shared.parsed_scale(scale)
    arguments["survival"] = shared.parsed_survival(arguments.pop("time"), arguments.pop("event"))
    _run("validate", arguments, _answers.validation_answer)


def inspect(
    data: shared.AnyFileOrLayers,
    as_json: Annotated[bool, flag("--json", "Print the facts as JSON.")] = False,
    annotations: shared.Annotations = None,
    time: shared.Time = None,
    event: shared.Event = None,
    kind: shared.KindOfData = None,
    scale: Scale = None,
    codes: Annotated[
        bool, flag("--codes", "Read calls, alleles or letters, as resolve does.", READING)
    ] = False,
    ignore: shared.Ignore = None,
    samples_in: shared.SamplesIn = None,
    layer: shared.Layer = None,
    sheet: shared.Sheet = None,
    values: shared.Values = None,
    encoding: shared.Encoding = None,
) -> Any:  # the Inspection, for the app
    """Say how a file is read, without searching it."""
    arguments = dict(locals())
    del arguments["as_json"]
    arguments["scale"] = shared.parsed_scale(scale)
    arguments["data"] = shared.parsed_inputs(data)
    arguments["survival"] = shared.parsed_survival(arguments.pop("time"), arguments.pop("event"))
    from unshuffle.jobs import inspection

    inspected = inspection.inspect(**arguments)
    if as_json:
        say(*inspected.dataset.notes)
        print_lines(json.dumps(inspected.facts(), indent=2).splitlines())
        return inspected
    try:
        print_lines(inspected.lines())
    except InputError:
        say(*inspected.dataset.notes)  # they may show why the annotations do not fit
        raise
    return inspected


def methods() -> None:
    """List the methods, under the commands that take them."""
    width = max(map(len, CATALOG))
    sections = defaultdict(list)
    for name, entry in CATALOG.items():
        sections[listed(entry.commands)].append(f"  {name:{width}}  {entry.title} ({entry.source})")
    lines = [line for title, rows in sections.items() for line in ["", f"For {title}:", *rows]]
    print_lines(lines[1:])
