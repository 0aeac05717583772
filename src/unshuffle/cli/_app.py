"""The arguments of `app`."""

from pathlib import Path
from typing import Annotated

from unshuffle._core.errors import InputError
from unshuffle._core.extras import import_extra
from unshuffle.cli._options import flag, option
from unshuffle.cli._terminal import print_lines


def start_app(
    port: Annotated[int, option("N", "The port on this computer. 0 takes a free one.")] = 0,
    no_browser: Annotated[bool, flag("--no-browser", "Only print the link.")] = False,
    folder: Annotated[
        Path | None,
        option("DIR", "Where the analyses are kept. By default, with your programs' data."),
    ] = None,
) -> None:
    """Do it all in a browser. The data stay on this computer."""
    if not 0 <= port < 2**16:
        raise InputError(f"--port {port} cannot be used: a port is a number up to 65535.")
    server = import_extra("unshuffle.app.server", "app")
    server.serve(port, folder, announce=print_lines, with_browser=not no_browser)
