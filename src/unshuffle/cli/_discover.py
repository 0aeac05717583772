"""`unshuffle discover`."""

from enum import StrEnum
from typing import Annotated, Any

from unshuffle._core.errors import InputError
from unshuffle.cli import _options as shared
from unshuffle.cli._answers import search_answer
from unshuffle.cli._help import ANNOTATIONS, READING
from unshuffle.cli._input import Reading, read_matrix
from unshuffle.cli._options import flag, option, repeatable
from unshuffle.cli._outcome import announce, save
from unshuffle.cli._work import working


class Scale(StrEnum):
    counts = "counts"
    linear = "linear"
    log = "log"
    binary = "binary"
    table = "table"
    similarity = "similarity"
    distance = "distance"


def discover(
    file: shared.OptionalMatrix = None,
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
        list[str] | None, repeatable("COLUMN", "Remove this batch before the search.", ANNOTATIONS)
    ] = None,
    technical: Annotated[
        list[str] | None, repeatable("COLUMN", "Warn if the groups follow this.", ANNOTATIONS)
    ] = None,
    time: Annotated[
        str | None,
        option("COLUMN", "The survival time, if not recognised. Dates: START,END.", ANNOTATIONS),
    ] = None,
    event: Annotated[
        str | None,
        option("COLUMN", "Its event. COLUMN=VALUE says which value marks one.", ANNOTATIONS),
    ] = None,
    scale: Annotated[
        Scale | None,
        option("SCALE", f"What the values are, if not as recognised: {', '.join(Scale)}.", READING),
    ] = None,
    ignore: shared.Ignore = None,
    samples_in: shared.SamplesIn = None,
    layer: shared.Layer = None,
    sheet: shared.Sheet = None,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = -1,
    device: shared.Device = shared.Processor.cpu,
    scheduler: shared.Scheduler = None,
) -> None:
    """Say whether there are groups, how many, and what marks them."""
    if example == (file is not None):
        raise InputError("Give either a FILE or --example.")
    if (time is None) != (event is None):
        raise InputError("Survival takes both --time and --event.")
    choices: dict[str, Any] = {
        "k": shared.parsed_k(k),
        "method": method,
        "runs": runs,
        "random_state": seed,
        "n_jobs": jobs,
        "device": device.value,
    }
    from unshuffle import datasets, discovery

    discovery.check_settings(**choices)
    file = file or datasets.GOLUB
    survival = [time, *time.split(","), event.partition("=")[0]] if time and event else []
    named = [*(adjust or []), *(technical or []), *survival]
    reading = Reading(samples_in, layer, sheet, ignore, annotations, jobs=jobs, named=named)
    with working(out, [file, *(annotations or [])], scheduler, resumes=True) as work:
        table = read_matrix(file, reading, edges=False if scale else None)
        found = discovery.discover(
            table.frame(),
            scale=scale and scale.value,
            annotations=list(table.annotations),
            adjust=adjust,
            technical=technical,
            survival=(time, event) if time and event else None,
            descriptions=table.descriptions,
            progress=work.progress,
            on_labels=work.keep,
            **choices,
        )
        failures = save(found, table, [file], reading, work)
    announce(failures, search_answer(found), out)
