"""The command line. Nothing numerical is imported until a command needs it."""

import atexit
import gc
import os
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from unshuffle import __version__
from unshuffle._core.options import speaking
from unshuffle.cli._app import start_app
from unshuffle.cli._commands import (
    bicluster,
    cluster,
    compare,
    discover,
    inspect,
    methods,
    predict,
    resolve,
    segment,
    validate,
)
from unshuffle.cli._decompose import decompose
from unshuffle.cli._help import SectionedCommand
from unshuffle.cli._options import Flags
from unshuffle.cli._report import report
from unshuffle.cli._terminal import plain_errors, print_lines

__all__ = ["Flags", "app", "main", "tune_process"]


class _Commands(TyperGroup):
    """The errors that users can act on become messages here, for every command and its help."""

    def main(self, *arguments: Any, **options: Any) -> Any:
        with plain_errors(), speaking(Flags()):
            return super().main(*arguments, **options)


app = typer.Typer(
    cls=_Commands,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="To try it, run: unshuffle discover --example",
)
for command in (
    *(discover, report, predict, validate, inspect),
    *(decompose, cluster, bicluster, compare, resolve, segment, methods),
):
    app.command(cls=SectionedCommand)(command)
app.command("app", cls=SectionedCommand)(start_app)


def _print_version(asked: bool) -> None:
    if asked:
        print_lines([f"unshuffle {__version__}"])
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Find the groups in a data matrix, and say whether they are real."""


def tune_process() -> None:
    """For a process that runs one command."""
    # Collecting garbage among the libraries' own objects, on import and at exit, would take a
    # quarter of a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # The work runs on our own threads. Those of BLAS would only spin while the libraries load.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def main() -> None:
    tune_process()
    app(prog_name="unshuffle")
