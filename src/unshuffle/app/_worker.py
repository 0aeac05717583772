"""What runs in a job's own process: one command line, with its events sent to the app as JSON."""

import json
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from multiprocessing import parent_process
from multiprocessing.connection import wait
from pathlib import Path
from threading import Lock, Thread
from typing import Any

from unshuffle import cli
from unshuffle._core.errors import InputError, system_problem
from unshuffle._core.options import speaking
from unshuffle._runtime.context import Context, Event, Note, Progress, described
from unshuffle.app._analysis import TEMPORARY
from unshuffle.app._commands import command_named

_MOST_OFFERED = 200


class _OfferingFlags(cli.Flags):
    """The command line's own terms, so that a result is the same to the letter."""

    def __init__(self) -> None:
        self.offered: dict[str, list[str]] = {}

    def offer(self, name: str, values: Sequence[str]) -> None:
        known = dict.fromkeys([*self.offered.get(name, []), *values])
        self.offered[name] = list(known)[:_MOST_OFFERED]


def work(connection: Any, folder: Path, words: list[str]) -> None:
    """Send each `step` and `note`, and last the `offered` choices and an `answer` or `problem`."""
    _settle_in(folder)
    sending = Lock()

    def send(**message: Any) -> None:
        with sending:
            connection.send_bytes(json.dumps(message).encode())

    def listen(event: Event) -> None:
        if isinstance(event, Progress):
            send(step=event.step, share=event.done / max(event.total, 1))
        elif isinstance(event, Note):
            send(note=event.text)

    terms = _OfferingFlags()
    with speaking(terms), Context((listen,)).active():
        try:
            outcome = _run(words)
        except Exception as error:
            outcome = {"problem": _problem(error)}
    send(offered=terms.offered, **outcome)


def _settle_in(folder: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the app, which ends its jobs
    Thread(target=_end_with_the_app, daemon=True).start()
    if sys.platform != "win32":
        os.nice(5)  # the pages come first
    os.chdir(folder)
    os.environ["TMPDIR"] = str(folder / TEMPORARY)
    cli.tune_process()


def _end_with_the_app() -> None:
    if parent := parent_process():
        wait([parent.sentinel])
        os._exit(1)


def _run(words: list[str]) -> dict[str, Any]:
    name, *arguments = words
    with redirect_stdout(StringIO()) as printed, redirect_stderr(StringIO()):
        returned = command_named(name).main(arguments, standalone_mode=False)
        if name == "inspect":
            from unshuffle.app._preview import preview_of  # slow to import

            return {"preview": preview_of(returned)}
    return {"answer": printed.getvalue().splitlines()}


def _problem(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, OSError | MemoryError):
        return system_problem(error)
    if usage := getattr(error, "format_message", None):  # Typer does not export the class
        return usage()
    return f"unshuffle itself failed ({described(error)}). The command shows more in a terminal."
