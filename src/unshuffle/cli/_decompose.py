"""The command `decompose`: its arguments, and its result in a few lines."""

from pathlib import Path
from typing import Annotated, Any

from unshuffle._core.wording import listed
from unshuffle.cli import _options as shared
from unshuffle.cli._commands import Scale, Technical, _run
from unshuffle.cli._help import PARTICULAR
from unshuffle.cli._options import option

_K = "The number of programmes. By default it is chosen for you. A range (5-10) gives candidates."
_METHOD = "A name from 'unshuffle methods'. By default consensus-nmf, or nca with a network."


def decompose(
    data: shared.Matrix,
    out: shared.Out = shared.DEFAULT_OUT,
    k: Annotated[str | None, option("K", _K, None, "--k", "-k")] = None,
    method: Annotated[str | None, option("NAME", _METHOD)] = None,
    runs: Annotated[int | None, option("N", "Random starts (100 for consensus-nmf).")] = None,
    settings: shared.Settings = None,
    gene_sets: shared.GeneSets = None,
    annotations: shared.Annotations = None,
    technical: Technical = None,
    time: shared.Time = None,
    event: shared.Event = None,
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
    network: Annotated[
        Path | None, option("FILE", "nca: regulators and their targets.", PARTICULAR)
    ] = None,
    uncertainty: Annotated[
        Path | None,
        option("FILE", "ls-nmf, bayesian-nmf: each cell's standard deviation.", PARTICULAR),
    ] = None,
    random_state: shared.Seed = 0,
    n_jobs: shared.Jobs = -1,
    device: shared.Device = "cpu",
    scheduler: shared.Scheduler = None,
) -> None:
    """Find programmes of features, and how much each sample uses them."""
    arguments = dict(locals())
    arguments["scale"] = shared.parsed_scale(scale)
    arguments["k"] = shared.parsed_k(k)
    arguments["survival"] = shared.parsed_survival(arguments.pop("time"), arguments.pop("event"))
    _run("decompose", arguments, _answer)


def _answer(found: Any) -> list[str]:
    from unshuffle.analyses.associations import related
    from unshuffle.analyses.enrichment import leading_sets

    lines = [found.verdict]
    for number, row in found.overview.iterrows():
        ids = found.top_features["feature"][found.top_features["programme"] == number]
        title = row["name"] if found.of_regulators else f"Programme {number} ({row['kind']})"
        line = f"  {title}: {', '.join(found.feature_names(ids[:5]))}"
        if len(sets := leading_sets(found.enrichment, number, 1)):
            line += f"; {sets['gene_set'].iloc[0]}"
        lines.append(line)
    if clear := list(dict.fromkeys(related(found.associations))):
        lines.append(f"The usages go with {listed(clear)}.")
    return lines
