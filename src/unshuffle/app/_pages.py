"""The pages: all analyses, and one of them in the making, running, or with its result."""

import csv
from contextlib import suppress
from datetime import datetime
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from unshuffle import __version__
from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_K
from unshuffle._core.manifest import files_in
from unshuffle._core.wording import counted
from unshuffle.app._analysis import PLACED, Analysis, Settings
from unshuffle.app._commands import (
    SUBSET,
    as_typed,
    fields_named_in,
    in_form_words,
    options_of,
    preview_command,
)
from unshuffle.app._downloads import REPORT
from unshuffle.app._form import Known, controls
from unshuffle.app._questions import QUESTIONS, ROLES
from unshuffle.app._requests import activity_of, link_to
from unshuffle.app._uploads import size_text

_MOST_ROWS = 200  # of a table on a page
_WITH_NAMES = ("discover", "cluster", "bicluster", "compare")


async def home(request: Request) -> Response:
    workspace = request.app.state.workspace
    return _page(request, "home.html", analyses=workspace.newest_first(), home=workspace.home)


async def one_analysis(request: Request) -> Response:
    analysis = request.app.state.workspace.analyses.get(request.path_params["id"])
    if analysis is None or not analysis.is_readable:
        response = _page(request, "lost.html", analysis=analysis)
        response.status_code = 200 if analysis else 404
        return response
    activity = activity_of(request)
    shared = {"analysis": analysis, "record": analysis.record, "here": link_to(request, analysis)}
    shared["revision"] = activity.revision
    if analysis.record.started:
        return _page(request, "running.html", job=activity.run, **shared)
    if analysis.result:
        failed = activity.submitted if analysis.record.problem else {}
        return _page(request, "result.html", **_result(analysis, analysis.result, failed), **shared)
    return _page(request, "setup.html", **_setup(request, analysis), **shared)


def _setup(request: Request, analysis: Analysis) -> dict[str, Any]:
    record = analysis.record
    activity = activity_of(request)
    job = None
    if record.question != "segment":  # a picture is no table
        with suppress(InputError):  # the page asks for what is missing
            job = request.app.state.jobs.preview(analysis, preview_command(analysis))
    preview = job and job.preview
    if preview:
        activity.columns = preview["columns"]
        activity.layers = [part["layer"] for part in preview["parts"] if part["layer"]]
    messages = [record.problem, job.problem if job else "", preview["obstacle"] if preview else ""]
    asked = frozenset(fields_named_in(" ".join(messages)))
    known = Known(activity.offered, activity.columns, activity.layers, asked)
    builds_on = QUESTIONS[record.question].builds_on
    analyses = request.app.state.workspace.newest_first()
    return {
        "job": job,
        "upload": activity.upload,
        "subset": SUBSET,
        "most_files": _MOST_ROWS,
        "asked": asked,
        "roles": {
            name: role for name, role in ROLES.items() if name in options_of(record.question)
        },
        "controls": list(controls(record.question, record.settings, known)),
        "earlier": [each for each in analyses if each.result and each.record.question in builds_on],
    }


def _result(analysis: Analysis, result: Path, typed: Settings) -> dict[str, Any]:
    """The forms start with what was `typed`."""
    question = analysis.record.question
    summary = analysis.summary
    files = {name: (result / name).stat().st_size for name in files_in(result)}
    sizes = summary.get("group_sizes", []) if question in _WITH_NAMES else []
    figures = [c for c in controls("report", typed, Known()) if c.field.section == "figures"]
    levels = _rows(result / "groups.csv") if "groups.csv" in files else []
    return {
        "files": files,
        "typed": {name: "".join(texts) for name, texts in typed.items()},
        "has_report": REPORT in files,
        "placed": _rows(result / PLACED, _MOST_ROWS + 1) if PLACED in files else [],
        "most_rows": _MOST_ROWS,
        "sizes": sizes if 1 < len(sizes) <= MAX_K else [],
        "figures": figures if question == "discover" else [],
        "levels": [
            each for each in ("above", "below") if any(r.get("level") == each for r in levels)
        ],
        "next_questions": [name for name, each in QUESTIONS.items() if question in each.builds_on],
        "commands": [
            as_typed(["cd", str(analysis.folder)]),
            *(as_typed(["unshuffle", *words]) for words in analysis.record.commands),
        ],
    }


def _rows(path: Path, most: int | None = None) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as lines:
        return list(islice(csv.DictReader(lines), most))


def _page(request: Request, template: str, **values: Any) -> Response:
    html = _environment().get_template(template).render(root=request.app.state.root, **values)
    return HTMLResponse(html.encode(errors="backslashreplace"))


def _shortened(text: str, most: int) -> str:
    """In its middle, since long ids often differ only at their end."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def _local_time(stamp: str) -> str:
    if not stamp:
        return ""
    time = datetime.fromisoformat(stamp).astimezone()
    return f"{time.day} {time:%b %Y, %H:%M}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("unshuffle.app"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(questions=QUESTIONS, counted=counted, version=__version__)
    environment.filters.update(
        size=size_text, time=_local_time, short=_shortened, plain=in_form_words
    )
    return environment


ROUTES = [Route("/", home), Route("/analyses/{id}", one_analysis)]
