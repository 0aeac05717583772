"""What commands show: answers on standard output, and all else on standard error."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import TYPE_CHECKING, TextIO

from unshuffle._core.errors import InputError, system_problem
from unshuffle._core.wording import printable
from unshuffle._runtime.context import Context, Event, Labels, Note, current_context

if TYPE_CHECKING:
    import pandas as pd


def say(*lines: str) -> None:
    """Give a notice. The work goes on even if nobody is there to read it."""
    with suppress(OSError), _writing(sys.stderr, "Standard error") as stream:
        for line in lines:
            _print(line, stream)


def print_lines(lines: Iterable[str]) -> None:
    with _writing(sys.stdout, "Standard output") as stream:
        for line in lines:
            _print(line, stream)


def print_table(table: "pd.DataFrame") -> None:
    """As CSV, with the index."""
    from unshuffle.store.tables import write_table

    with _writing(sys.stdout, "Standard output") as stream:
        write_table(table.reset_index(allow_duplicates=True), stream.buffer)


def _print(text: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"
    print(printable(text).encode(encoding, "replace").decode(encoding), file=stream)


@contextmanager
def _writing(stream: TextIO | None, name: str) -> Iterator[TextIO]:
    if stream is None:
        raise OSError(f"{name} is closed.")
    try:
        yield stream
        stream.flush()
    except OSError as error:
        # Python would try to write the rest again on exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise OSError(f"{name} cannot be written: {error.strerror}.") from None


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn what the user can mend into one line: status 2 for bad input, 1 for the machine."""
    try:
        yield
    except InputError as error:
        say(f"Error: {error}")
        sys.exit(2)
    except (OSError, MemoryError) as error:
        say(f"Error: {system_problem(error)}")
        sys.exit(1)


@contextmanager
def watching() -> Iterator[Context]:
    """Yield a context whose progress is a bar on a terminal, and a line for each step elsewhere."""
    from rich.console import Console
    from rich.progress import (
        BarColumn,
        Progress as Bar,
        SpinnerColumn,
        TextColumn,
        TimeElapsedColumn,
    )

    console = Console(stderr=True)
    columns = SpinnerColumn(), TextColumn("{task.description}"), BarColumn(), TimeElapsedColumn()
    bar = Bar(*columns, console=console, transient=True, redirect_stdout=False)
    task = bar.add_task("Starting")
    begun: set[str] = set()

    def show(event: Event) -> None:
        if isinstance(event, Note):
            say(event.text)
        elif isinstance(event, Labels):
            if event.unsaved:
                say("The result could not be saved. The labels follow on standard output.")
                print_table(event.samples)
        elif console.is_terminal:
            # One part more than the step has, or the clock would stop when it ends.
            bar.update(task, description=event.step, completed=event.done, total=event.total + 0.01)
        elif event.step not in begun:
            begun.add(event.step)
            say(f"{event.step} ...")

    with bar if console.is_terminal else nullcontext():
        yield current_context().listening(show)
