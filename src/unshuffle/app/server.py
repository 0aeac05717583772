"""Starting and stopping the app."""

import os
import secrets
import socket
import webbrowser
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from html import escape
from pathlib import Path
from threading import Thread

import uvicorn
from platformdirs import user_data_path
from starlette.applications import Starlette
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from unshuffle._core.errors import InputError
from unshuffle._core.paths import full_path
from unshuffle.app import _actions, _downloads, _pages
from unshuffle.app._guard import Guard
from unshuffle.app._jobs import Jobs
from unshuffle.app._requests import ERROR_HANDLERS
from unshuffle.app._workspace import Workspace, opened_workspace

_LOOPBACK = "127.0.0.1"


def serve(
    port: int, folder: Path | None, *, announce: Callable[[list[str]], None], with_browser: bool
) -> None:
    """Return when the user interrupts it."""
    home = full_path(folder or user_data_path("unshuffle", appauthor=False))
    with opened_workspace(home) as workspace, _listening(port) as listener:
        os.umask(0o077)  # the jobs inherit it
        host = f"{_LOOPBACK}:{listener.getsockname()[1]}"
        # In the path, and not in a cookie, which a browser would send to every port of this host.
        root = f"/{secrets.token_hex(20)}"
        link = f"http://{host}{root}/"
        config = uvicorn.Config(
            Guard(_application(workspace, root), host, root),
            log_level="warning",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=2,
        )
        announce([link, f"Your analyses are kept in {home}. To stop the app, press Ctrl+C."])
        if with_browser:
            Thread(target=_open_browser, args=(link, home), daemon=True).start()
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server((_LOOPBACK, port))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise InputError(f"The port {port} cannot be used: {reason}. Choose another.") from None


def _application(workspace: Workspace, root: str) -> Starlette:
    jobs = Jobs()

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        yield
        await jobs.stop_all()

    static = Mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    routes = [*_pages.ROUTES, *_actions.ROUTES, *_downloads.ROUTES, static]
    application = Starlette(
        routes=[Mount(root, routes=routes)], exception_handlers=ERROR_HANDLERS, lifespan=lifespan
    )
    application.state.workspace = workspace
    application.state.jobs = jobs
    application.state.root = root
    return application


def _open_browser(link: str, home: Path) -> None:
    """By way of a private file, because other users can read a program's arguments."""
    page = home / "open.html"
    with suppress(OSError, webbrowser.Error):  # the link has been printed
        page.write_text(f'<meta http-equiv="refresh" content="0;url={escape(link)}">', "utf-8")
        webbrowser.open(page.as_uri())
