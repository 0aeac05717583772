"""`unshuffle resolve`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from unshuffle import catalog
from unshuffle._core.errors import InputError
from unshuffle._core.wording import listed
from unshuffle.cli import _options as shared
from unshuffle.cli._help import INTENSITIES, READING
from unshuffle.cli._input import Reading, accept, require_matrix
from unshuffle.cli._options import flag, option, repeatable
from unshuffle.cli._outcome import WRITING, announce, run_record
from unshuffle.cli._work import working

if TYPE_CHECKING:
    from unshuffle.data.dataset import Dataset
    from unshuffle.discovery import Resolution

_MOST_MISMATCHES = 100
_MOST_SECONDS = 10_000_000


def resolve(
    file: Annotated[
        Path, Argument(metavar="FILE", help="A table of 0/1 calls, alleles or letters, with gaps.")
    ],
    out: shared.Out = shared.DEFAULT_OUT,
    mismatches: Annotated[
        int, option("N", "Allow for typing errors: the alleles in which two of a group may differ.")
    ] = 0,
    method: shared.Method = None,
    time_limit: Annotated[
        float, option("SECONDS", "End the search then, with the best answer so far.")
    ] = 60,
    missing: Annotated[
        list[str] | None, repeatable("CODE", "A further code for a gap.", READING)
    ] = None,
    alleles: Annotated[
        bool, flag("--alleles", "Take every symbol for an allele, however rare.", READING)
    ] = False,
    diploid: Annotated[bool, flag("--diploid", "Each two columns are one locus.", READING)] = False,
    ignore: shared.Ignore = None,
    samples_in: shared.SamplesIn = None,
    layer: shared.Layer = None,
    sheet: shared.Sheet = None,
    thresholds: Annotated[
        str | None, option("LOW,HIGH", "0 below, 1 above, and a gap between.", INTENSITIES)
    ] = None,
    positive: Annotated[
        list[str] | None, repeatable("ID", "A sample that is a positive control.", INTENSITIES)
    ] = None,
    negative: Annotated[
        list[str] | None, repeatable("ID", "A sample that is a negative control.", INTENSITIES)
    ] = None,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = -1,
) -> None:
    """Find the fewest individuals among genotypes with gaps."""
    method = (method or "resolve").lower()
    _check_search(method, mismatches, time_limit)
    if bool(positive) != bool(negative) or (positive and thresholds):
        raise InputError("Give either --thresholds, or both --positive and --negative.")
    from unshuffle import discovery, io
    from unshuffle.store.resolved import save_resolution

    discovery.check_settings(random_state=seed, n_jobs=jobs)
    reading = Reading(samples_in, layer, sheet, ignore, jobs=jobs)
    request = reading.request(edges=False)
    with working(out, [file]) as work:
        loci: list[int] = []
        if thresholds or positive:
            table = io.read_dataset([file], request._replace(missing=missing or ()))
            require_matrix(file, table)
            table = _called(table, thresholds, positive or [], negative or [], missing or [])
            symbols = ["0", "1"]
        else:
            from unshuffle.data.codes import coded

            table = io.read_dataset([file], request._replace(kind="codes"))
            require_matrix(file, table)
            table, symbols, loci = coded(table, missing or (), alleles=alleles, diploid=diploid)
        accept(table)
        work.begin("Resolving")
        found = discovery.resolve(
            table.frame(), symbols, loci, method, mismatches, time_limit, seed, jobs
        )
        work.keep(found.samples)
        settings = dict(table.source.options) | {
            "method": method,
            "mismatches": mismatches,
            "time_limit": time_limit,
            "missing": missing,
            "alleles": alleles,
            "diploid": diploid,
            "thresholds": thresholds,
            "positive": positive,
            "negative": negative,
            "seed": seed,
        }
        n, p = table.frame().shape
        record = run_record(file, list(table.notes), settings, n_samples=n, n_features=p)
        work.begin(WRITING)
        failures = save_resolution(found, record, work.destination)
    announce(failures, _answer(found, mismatches), out)


def _check_search(method: str, mismatches: int, seconds: float) -> None:
    if not catalog.lookup(method).resolves:
        names = [name for name, entry in catalog.CATALOG.items() if entry.resolves]
        raise InputError(f"{method} does not resolve gaps. Those that do are {listed(names)}.")
    limits = (
        ("--mismatches", mismatches, _MOST_MISMATCHES),
        ("--time-limit", seconds, _MOST_SECONDS),
    )
    for name, value, most in limits:
        if not 0 <= value <= most:
            raise InputError(f"{name} {value} cannot be used: give a number from 0 to {most:,}.")
    if mismatches and method != "resolve":
        raise InputError("Only the method resolve allows mismatches.")


def _answer(found: "Resolution", mismatches: int) -> list[str]:
    if not mismatches:
        return [found.verdict]
    counts = [
        f"{k:,}{'' if proven else ' or fewer'} at {allowed}"
        for allowed, k, _, proven in found.survey.itertuples()
    ]
    return [found.verdict, f"By the mismatches allowed: {listed(counts, len(counts))}."]


def _called(
    table: "Dataset",
    thresholds: str | None,
    positive: list[str],
    negative: list[str],
    missing: list[str],
) -> "Dataset":
    import pandas as pd

    from unshuffle.binary import call_by_controls, call_by_thresholds

    data = table.frame().mask(
        table.frame().isin(pd.to_numeric([*missing, "-99", "-999"], errors="coerce"))
    )
    if thresholds:
        limits = pd.to_numeric(thresholds.split(","), errors="coerce")
        if len(limits) > 2 or pd.isna(limits).any():
            raise InputError(
                f"--thresholds {thresholds} cannot be used: give LOW,HIGH or one number."
            )
        calls, note = call_by_thresholds(data, *limits), f"The values were called at {thresholds}."
    elif unknown := [name for name in [*positive, *negative] if name not in data.index]:
        raise InputError(f"The control '{unknown[0]}' is no sample of the file.")
    else:
        controls, data = (data.loc[positive], data.loc[negative]), data.drop([*positive, *negative])
        calls, note = (
            call_by_controls(data, *controls),
            "The values were called by the controls, which were then left out.",
        )
    return replace(
        table,
        values=pd.DataFrame(calls, data.index, data.columns),
        samples=data.index,
        notes=(*table.notes, note),
    )
