"""What surrounds the work of a command: its folder, workers, progress bar, and rescue."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from unshuffle._core.errors import NotInPlaceError
from unshuffle.cli._hardware import on_cluster
from unshuffle.cli._terminal import print_table, progress_bar, say

if TYPE_CHECKING:
    import pandas as pd

    from unshuffle.store.destination import Destination


class Work(NamedTuple):
    destination: "Destination"
    progress: Callable[[str, int, int], None]
    keep: Callable[["pd.DataFrame"], None]  # stores the labels, in case the rest fails

    def begin(self, step: str) -> None:
        self.progress(step, 0, 1)


@contextmanager
def working(
    out: Path, inputs: Sequence[Path], scheduler: str | None = None, *, resumes: bool = False
) -> Iterator[Work]:
    """With `resumes`, finished fits are kept beside `out`, and earlier ones are taken up."""
    from unshuffle._runtime.checkpoints import checkpointing
    from unshuffle.store.destination import claimed

    with (
        claimed(out, inputs) as destination,
        on_cluster(scheduler),
        checkpointing(destination.checkpoints if resumes else None, say),
        _rescuing(destination) as keep,
        progress_bar() as progress,
    ):
        yield Work(destination, progress, keep)


@contextmanager
def _rescuing(destination: "Destination") -> Iterator[Callable[["pd.DataFrame"], None]]:
    """Yield a callback that stores the labels. If the block then fails, say where they are."""
    labels: pd.DataFrame | None = None
    file: Path | None = None

    def keep(table: "pd.DataFrame") -> None:
        nonlocal labels, file
        labels = table
        with suppress(OSError):
            file = destination.keep_labels(table)

    try:
        yield keep
    except NotInPlaceError:  # it says where the whole result is
        raise
    except BaseException:
        if file and file.exists():
            say(f"The result was not saved, but the labels are in {file}.")
        elif labels is not None:
            say("The result could not be saved. The labels follow on standard output.")
            print_table(labels)
        raise
