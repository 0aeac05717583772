"""The files of a result: the report to look at, and each file or all of them to keep."""

import re
from collections.abc import Iterator
from io import RawIOBase
from pathlib import Path
from typing import Any
from urllib.parse import quote
from zipfile import ZIP_DEFLATED, ZipFile

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, Response, StreamingResponse
from starlette.routing import Route

from unshuffle._core.manifest import files_in
from unshuffle.app._requests import analysis_of

REPORT = "report.html"
# A report runs its scripts as a stranger to the app, whose requests are refused.
_REPORT_POLICY = "sandbox allow-scripts allow-downloads allow-modals; frame-ancestors 'self'"


def _result(request: Request) -> Path:
    if (result := analysis_of(request).result) is None:
        raise HTTPException(404, "This analysis has no result.")
    return result


def _file(request: Request, name: str) -> Path:
    result = _result(request)
    if name not in files_in(result):
        raise HTTPException(404, "The result has no such file.")
    return result / name


async def report(request: Request) -> Response:
    headers = {"content-security-policy": _REPORT_POLICY}
    return FileResponse(_file(request, REPORT), headers=headers, media_type="text/html")


async def one_file(request: Request) -> Response:
    path = _file(request, request.path_params["name"])
    return FileResponse(path, filename=path.name, media_type="application/octet-stream")


async def whole_folder(request: Request) -> Response:
    name = "-".join(re.findall(r"\w+", analysis_of(request).title))[:60] or "result"
    headers = {"content-disposition": f"attachment; filename*=utf-8''{quote(name)}.zip"}
    archive = _zipped(_result(request), name)
    return StreamingResponse(archive, headers=headers, media_type="application/zip")


class _Buffer(RawIOBase):
    """A stream that cannot seek, so that what is written to it can be sent at once."""

    def __init__(self) -> None:
        self._chunks: list[bytes] = []

    def write(self, data: Any) -> int:
        self._chunks.append(bytes(data))
        return len(data)

    def taken(self) -> bytes:
        chunks, self._chunks = self._chunks, []
        return b"".join(chunks)


def _zipped(folder: Path, top: str) -> Iterator[bytes]:
    """It takes no room on the disk, which may be full."""
    buffer: Any = _Buffer()
    with ZipFile(buffer, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name in files_in(folder):
            with (
                (folder / name).open("rb") as file,
                archive.open(f"{top}/{name}", "w", force_zip64=True) as member,
            ):
                while chunk := file.read(2**20):
                    member.write(chunk)
                    yield buffer.taken()
    yield buffer.taken()


ROUTES = [
    Route("/analyses/{id}/report", report),
    Route("/analyses/{id}/files/{name:path}", one_file),
    Route("/analyses/{id}/archive", whole_folder),
]
