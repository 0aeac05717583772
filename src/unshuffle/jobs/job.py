"""A command with a result folder: claim the folder, run the command, and save what it found."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from unshuffle._core.errors import NotInPlaceError
from unshuffle._runtime.checkpoints import checkpointing
from unshuffle._runtime.context import Context, Event, Labels, Note
from unshuffle._runtime.scheduler import on_cluster
from unshuffle.discovery.result import Result
from unshuffle.jobs import commands
from unshuffle.jobs.decomposing import decompose
from unshuffle.jobs.inputs import as_list, each_input, is_path
from unshuffle.store.destination import Destination, claimed
from unshuffle.store.folder import save_to

_COMMANDS: dict[str, Any] = {
    "discover": commands.discover,
    "cluster": commands.cluster,
    "bicluster": commands.bicluster,
    "compare": commands.compare,
    "resolve": commands.resolve,
    "segment": commands.segment,
    "validate": commands.validate,
    "decompose": decompose,
}
_RESUMING = ("discover", "decompose")
_INPUTS = (
    *("data", "annotations", "uncertainty", "truth", "result"),
    *("features", "drop_features", "gene_sets", "network"),
)


@dataclass(frozen=True)
class Job:
    """`options` are the keywords of the Python function that is named `command`."""

    command: str
    options: Mapping[str, Any]
    out: str | PathLike[str]
    scheduler: str | None = None  # the address of a Dask cluster

    def run(self, context: Context) -> Result:
        """Raises Cancelled after `context.cancel()`. A search that is run again then resumes."""
        given = [each for name in _INPUTS for each in as_list(self.options.get(name))]
        inputs = [each for data in given for each in each_input(data)]

        def note(text: str) -> None:
            context.notes([text])

        with (
            claimed(self.out, list(filter(is_path, inputs))) as destination,
            _keeping_labels(destination, context) as watched,
            watched.active(),
            on_cluster(self.scheduler),
            checkpointing(destination.checkpoints if self.command in _RESUMING else None, note),
        ):
            found = _COMMANDS[self.command](**self.options)
            context.notes(found.steps)
            context.progress("Writing the report")
            context.notes([*found.failures, *save_to(found, destination)])
        return found


@contextmanager
def _keeping_labels(destination: Destination, context: Context) -> Iterator[Context]:
    """Store the labels as soon as they are known. If the block then fails, say where they are."""
    labels: Labels | None = None
    file: Path | None = None

    def keep(event: Event) -> None:
        nonlocal labels, file
        if isinstance(event, Labels):
            labels = event
            with suppress(OSError):
                file = destination.keep_labels(event.samples)

    try:
        yield context.listening(keep)
    except NotInPlaceError:  # it says where the whole result is
        raise
    except BaseException:
        if file and file.exists():
            context.emit(Note(f"The result was not saved, but the labels are in {file}."))
        elif labels:
            context.emit(labels._replace(unsaved=True))
        raise
