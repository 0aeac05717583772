"""What the handlers of requests share: their analysis, their form, and the answers to errors."""

import json
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response

from unshuffle._core.errors import InputError, system_problem
from unshuffle.app._analysis import Analysis, Settings
from unshuffle.app._commands import in_form_words
from unshuffle.app._jobs import Activity

_MOST_BYTES = 2**20  # of a form


def analysis_of(request: Request) -> Analysis:
    analysis = request.app.state.workspace.analyses.get(request.path_params["id"])
    if analysis is None:
        raise HTTPException(404, "This analysis has been deleted.")
    return analysis


def activity_of(request: Request) -> Activity:
    return request.app.state.jobs.of(analysis_of(request))


def link_to(request: Request, analysis: Analysis | None) -> str:
    root = request.app.state.root
    return f"{root}/analyses/{analysis.id}" if analysis else f"{root}/"


async def form_of(request: Request) -> Settings:
    """It comes as JSON: by the name of a field, a list of texts. Empty ones are left out."""
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > _MOST_BYTES:
            raise HTTPException(413, "The form holds too much text.")
    try:
        form = json.loads(body or "{}")
        json.dumps(form, ensure_ascii=False).encode()  # half a surrogate pair is no text
        return {name: [t.strip() for t in texts if t.strip()] for name, texts in form.items()}
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise InputError("The form could not be read. Load the page again.") from None


def one(form: Settings, name: str) -> str:
    return "".join(form.get(name, [])[:1])


def _refusal(request: Request, message: str, status: int) -> Response:
    if request.method == "GET":
        return PlainTextResponse(message, status)
    return JSONResponse({"problem": message}, status)


ERROR_HANDLERS: dict[Any, Any] = {
    InputError: lambda request, error: _refusal(request, in_form_words(str(error)), 400),
    HTTPException: lambda request, error: _refusal(request, error.detail, error.status_code),
    OSError: lambda request, error: _refusal(request, system_problem(error), 507),
    ClientDisconnect: lambda *_: Response(status_code=400),
}
