"""What every command shows: notices, progress and errors, all on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

import typer

from unshuffle._core.errors import InputError
from unshuffle._core.wording import printable


def say(text: str, stream: TextIO | None = None) -> None:
    stream = stream or sys.stderr
    encoding = stream.encoding or "utf-8"
    print(printable(text).encode(encoding, "replace").decode(encoding), file=stream)


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn what the user can mend into one line: status 2 for bad input, 1 for the machine."""
    try:
        yield
    except InputError as error:
        say(f"Error: {error}")
        raise typer.Exit(2) from None
    except (OSError, MemoryError) as error:
        say(f"Error: {'out of memory' if isinstance(error, MemoryError) else error}")
        raise typer.Exit(1) from None


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Yield a callback that draws a bar on a terminal, and logs each step elsewhere."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    if not console.is_terminal:
        yield lambda step, done, _: say(f"{step} ...") if done == 0 else None
        return
    columns = SpinnerColumn(), TextColumn("{task.description}"), BarColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task("Starting")
        # One part more than the step has, or the clock would stop when it ends.
        yield lambda step, done, parts: bar.update(
            task, description=step, completed=done, total=parts + 0.01
        )
