"""`unshuffle cluster` and `unshuffle bicluster`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from unshuffle import catalog
from unshuffle._core.errors import InputError
from unshuffle.cli import _options as shared
from unshuffle.cli._answers import fit_answer
from unshuffle.cli._help import PARTICULAR
from unshuffle.cli._input import Reading, given_of, read_any, read_file
from unshuffle.cli._options import flag, option
from unshuffle.cli._outcome import announce, save
from unshuffle.cli._work import working


class Selector(StrEnum):
    pam = "pam"
    clanc = "clanc"


def _command(name: str, summary: str, default_method: str | None) -> Any:
    def command(
        files: shared.AnyFiles,
        out: shared.Out = shared.DEFAULT_OUT,
        k: shared.K = None,
        method: shared.Method = None,
        settings: shared.Settings = None,
        select: Annotated[
            Selector | None, option("pam|clanc", "Keep only the markers that this classifier uses.")
        ] = None,
        annotations: shared.Annotations = None,
        kind: shared.KindOfData = None,
        ignore: shared.Ignore = None,
        samples_in: shared.SamplesIn = None,
        layer: shared.Layer = None,
        sheet: shared.Sheet = None,
        prepare: Annotated[
            bool, flag("--prepare", "NMF: prepare the values as discover does.", PARTICULAR)
        ] = False,
        uncertainty: Annotated[
            Path | None, option("FILE", "ls-nmf: each cell's standard deviation.", PARTICULAR)
        ] = None,
        classes: Annotated[
            str | None,
            option("COLUMN", "fisher-nmf and bach-jordan: the known classes.", PARTICULAR),
        ] = None,
        seed: shared.Seed = 0,
        jobs: shared.Jobs = -1,
        device: shared.Device = shared.Processor.cpu,
        scheduler: shared.Scheduler = None,
    ) -> None:
        method = method or default_method
        entry = catalog.lookup(method or "nmf")
        if len(files) > 1 and entry.needs != "sets":
            raise InputError("Only joint-nmf takes several files.")
        if uncertainty and entry.needs != "sigma":
            raise InputError("Only ls-nmf takes --uncertainty.")
        parameters = shared.parsed_settings(settings)
        from unshuffle import discovery, io

        if device != shared.Processor.cpu:
            method = method or "nmf"
            discovery.check_settings(method=method, device=device.value)
            parameters["device"] = device.value
        task = discovery.Task(
            method,
            k,
            parameters,
            seed,
            jobs,
            prepare,
            biclusters=name == "bicluster" or entry.biclusters,
            select=select and select.value,
            classes=classes,
            kind=kind and kind.value,
        )
        discovery.check_settings(random_state=seed, n_jobs=jobs)
        discovery.check_task(task)
        reading = Reading(samples_in, layer, sheet, ignore, annotations, kind, jobs, [classes])
        inputs = [*files, *(annotations or []), *([uncertainty] if uncertainty else [])]
        with working(out, inputs, scheduler) as work:
            table = read_any(files, reading)
            sigma = None
            if uncertainty:
                sigma = io.aligned(read_file(uncertainty, Reading(samples_in)), table)
            work.begin("Fitting")
            task = task._replace(kind=task.kind or table.kind)
            found = discovery.cluster(
                given_of(table), task, annotations=table.annotations, sets=table.sets, sigma=sigma
            )
            failures = save(found, table, files, reading, work)
        announce(failures, fit_answer(found), out)

    command.__name__ = name
    command.__doc__ = summary
    return command


cluster = _command("cluster", "Fit one method once, without the test for groups.", None)
bicluster = _command("bicluster", "Find blocks of samples and features.", "nsnmf-biclusters")
