"""The requests that change something. Each answers with the page to go to, if that is another."""

import shutil
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

import unshuffle
from unshuffle._core.errors import InputError, system_problem
from unshuffle.app._analysis import INTERRUPTED_UPLOAD, PLACED, Analysis, Settings, copy_folder
from unshuffle.app._commands import SUBSET, analysis_command, revision_command
from unshuffle.app._copies import copy_inputs, write_subset
from unshuffle.app._questions import EARLIER, FIELDS, QUESTIONS, ROLES, SEVERAL
from unshuffle.app._requests import activity_of, analysis_of, form_of, link_to, one
from unshuffle.app._uploads import Upload, check_room

_EXAMPLE = Path(unshuffle.__file__).with_name("datasets") / "golub.gct.gz"
_MOST_TITLE = 120
_STALE = "This analysis was changed in another tab. Load the page again."
_INSIDE = ", inside "

Action = Callable[[Request, Analysis, Settings], Awaitable[Analysis | None]]


def _on_analysis(path: str, action: Action) -> Route:
    async def endpoint(request: Request) -> Response:
        form = await form_of(request)
        activity = activity_of(request)
        async with activity.turn:
            if one(form, "revision") not in ("", str(activity.revision)):
                raise HTTPException(409, _STALE)
            if other := await action(request, analysis_of(request), form):
                return JSONResponse({"go": link_to(request, other)})
            activity.revision += 1
            return JSONResponse({"revision": activity.revision})

    return Route(f"/analyses/{{id}}/{path}", endpoint, methods=["POST"])


@asynccontextmanager
async def _new_analysis(request: Request) -> AsyncIterator[Analysis]:
    """It is kept only if the block succeeds."""
    workspace = request.app.state.workspace
    analysis = workspace.create()
    try:
        yield analysis
        analysis.save()
    except BaseException:
        del workspace.analyses[analysis.id]
        await run_in_threadpool(shutil.rmtree, analysis.folder, ignore_errors=True)
        raise


def _check_is_idle(analysis: Analysis, *, with_result: bool) -> None:
    if not analysis.is_readable:
        raise InputError(analysis.record.problem)
    if analysis.record.started or bool(analysis.result) != with_result:
        raise HTTPException(409, _STALE)


async def create(request: Request) -> Response:
    """An empty analysis, if there is room for the files that it is made for."""
    form = await form_of(request)
    check_room(*_amounts(form), request.app.state.workspace.home)
    async with _new_analysis(request) as analysis:
        if earlier := request.app.state.workspace.analyses.get(one(form, EARLIER)):
            _take_settings(analysis, {"question": form.get("question", []), EARLIER: [earlier.id]})
    return JSONResponse({"go": link_to(request, analysis)})


async def example(request: Request) -> Response:
    async with _new_analysis(request) as analysis:
        analysis.record.title = "Example: 38 leukemia samples"
        (analysis.folder / "data").mkdir()
        shutil.copyfile(_EXAMPLE, analysis.folder / "data" / _EXAMPLE.name)
        request.app.state.jobs.run(analysis, analysis_command(analysis))
    return JSONResponse({"go": link_to(request, analysis)})


def _amounts(form: Settings) -> tuple[int, int]:
    try:
        return int(one(form, "count")), int(one(form, "size"))
    except ValueError:
        raise InputError("The number and the size of the files are missing.") from None


async def begin_upload(request: Request) -> Response:
    form = await form_of(request)
    activity = activity_of(request)
    async with activity.turn:
        analysis = analysis_of(request)
        _check_is_idle(analysis, with_result=False)
        if (role := one(form, "role")) not in ROLES:
            raise InputError("No files are taken for that.")
        upload = Upload(analysis, role, *_amounts(form))
        await run_in_threadpool(upload.clear)
        activity.upload = None
        check_room(upload.count, upload.size, analysis.folder)
        upload.begin()
        activity.upload = upload
    return JSONResponse({"upload": f"{link_to(request, analysis)}/uploads/{upload.key}"})


@asynccontextmanager
async def _uploading(request: Request) -> AsyncIterator[Upload]:
    """If the block fails, the whole upload is dropped, and the page says why."""
    activity = activity_of(request)
    upload = activity.upload
    if upload is None or upload.key != request.path_params["key"]:
        raise InputError(INTERRUPTED_UPLOAD)
    try:
        yield upload
    except Exception as error:
        if activity.upload is upload:
            activity.upload = None
            # A browser that is still sending does not read our answer.
            upload.analysis.record.problem = (
                system_problem(error) if isinstance(error, OSError) else str(error)
            ) or INTERRUPTED_UPLOAD
            await run_in_threadpool(upload.clear)
        raise


async def take_file(request: Request) -> Response:
    async with _uploading(request) as upload:
        size = request.headers.get("content-length", "")
        if not size.isdecimal() or "transfer-encoding" in request.headers:
            raise InputError("The size of the file is missing.")
        await upload.take(request.query_params.get("name", ""), int(size), request.stream())
    return JSONResponse({})


async def finish_upload(request: Request, analysis: Analysis, _: Settings) -> None:
    async with _uploading(request) as upload:
        _check_is_idle(analysis, with_result=False)
        await activity_of(request).stop("")
        await run_in_threadpool(upload.finish)
    activity_of(request).upload = None
    _files_changed(request, analysis)


async def remove_input(request: Request, analysis: Analysis, form: Settings) -> None:
    """The one of that name, or else all of its role."""
    _check_is_idle(analysis, with_result=False)
    if (role := one(form, "role")) not in (*ROLES, SUBSET):
        raise InputError("No files are taken for that.")
    await activity_of(request).stop("")
    for name in _inputs_named(analysis, role, form) if "name" in form else [""]:
        path = analysis.folder / role / name
        await run_in_threadpool(shutil.rmtree if path.is_dir() else Path.unlink, path)
    if role == SUBSET:
        analysis.record.title = analysis.record.title.partition(_INSIDE)[0]
    _files_changed(request, analysis)


async def take_as_sheet(request: Request, analysis: Analysis, form: Settings) -> None:
    """For a sample sheet that was brought together with the data."""
    _check_is_idle(analysis, with_result=False)
    await activity_of(request).stop("")
    (analysis.folder / "annotations").mkdir(exist_ok=True)
    for name in _inputs_named(analysis, "data", form):
        (analysis.folder / "data" / name).replace(analysis.folder / "annotations" / name)
    _files_changed(request, analysis)


def _inputs_named(analysis: Analysis, role: str, form: Settings) -> list[str]:
    return [name for name in analysis.inputs(role) if name.strip() == one(form, "name")]


def _files_changed(request: Request, analysis: Analysis) -> None:
    activity = activity_of(request)
    activity.forget_preview()
    activity.columns = []
    activity.layers = []
    if not analysis.inputs("data"):  # how the earlier files were read says nothing about the next
        activity.offered.clear()
        reading = [name for name, field in FIELDS.items() if field.section == "reading"]
        for name in [*reading, SEVERAL]:
            analysis.record.settings.pop(name, None)
    analysis.record.problem = ""
    analysis.save()


def _take_settings(analysis: Analysis, form: Settings) -> None:
    record = analysis.record
    given = {name: form[name] for name in (*FIELDS, SEVERAL, EARLIER) if name in form}
    settings = record.settings | given
    question = one(form, "question")
    if question in QUESTIONS and question != record.question:
        record.question = question
        settings |= {"method": [], "methods": [], "settings": []}
    record.settings = {name: values for name, values in settings.items() if values}


async def change_settings(request: Request, analysis: Analysis, form: Settings) -> None:
    _check_is_idle(analysis, with_result=False)
    _take_settings(analysis, form)
    analysis.record.problem = ""
    analysis.save()


async def rename(request: Request, analysis: Analysis, form: Settings) -> None:
    analysis.record.title = one(form, "title")[:_MOST_TITLE]
    analysis.save()


async def run(request: Request, analysis: Analysis, form: Settings) -> None:
    _check_is_idle(analysis, with_result=False)
    _take_settings(analysis, form)
    words = analysis_command(analysis)
    if builds_on := QUESTIONS[analysis.record.question].builds_on:
        earlier = request.app.state.workspace.analyses.get(one(analysis.record.settings, EARLIER))
        if earlier and earlier.result and earlier.record.question in builds_on:
            # With its own copy, this analysis does not depend on what becomes of that one.
            await run_in_threadpool(copy_folder, earlier.result, analysis.folder / EARLIER)
        elif not analysis.inputs(EARLIER):
            raise InputError("Choose the earlier analysis.")
    output = analysis.folder / words[-1]
    # An empty folder, from a run that failed, would pass for a result.
    shutil.rmtree(analysis.folder / "result", ignore_errors=True)
    if output.name == PLACED:
        output.parent.mkdir()
    request.app.state.jobs.run(analysis, words)


async def cancel(request: Request, analysis: Analysis, _: Settings) -> None:
    if job := activity_of(request).run:
        await job.stop("You cancelled this. Nothing that had finished before was changed.")


async def revise(request: Request, analysis: Analysis, form: Settings) -> Analysis | None:
    """Another level replaces the groups, so it becomes an analysis of its own."""
    _check_is_idle(analysis, with_result=True)
    if not analysis.summary:
        raise InputError("This result has no report.")
    if not one(form, "level"):
        activity_of(request).submitted = form
        request.app.state.jobs.run(analysis, revision_command(analysis, form))
        return None
    async with _new_analysis(request) as other:
        await run_in_threadpool(copy_inputs, analysis, other, with_result=True)
        request.app.state.jobs.run(other, revision_command(other, form))
    return other


async def duplicate(request: Request, analysis: Analysis, _: Settings) -> Analysis:
    _check_is_idle(analysis, with_result=True)
    async with _new_analysis(request) as other:
        await run_in_threadpool(copy_inputs, analysis, other)
    return other


async def look_inside(request: Request, analysis: Analysis, form: Settings) -> Analysis:
    """Ask the same question of the samples of one group."""
    _check_is_idle(analysis, with_result=True)
    group = one(form, "group")
    if group not in map(str, range(1, analysis.summary.get("k", 0) + 1)):
        raise InputError("Choose a group.")
    name = analysis.summary["settings"].get("names", {}).get(group, f"group {group}")
    async with _new_analysis(request) as other:
        await run_in_threadpool(copy_inputs, analysis, other)
        await run_in_threadpool(write_subset, analysis, group, other)
        other.record.title = f"{analysis.title}{_INSIDE}{name}"
        _take_settings(other, {"k": []})
        request.app.state.jobs.run(other, analysis_command(other))
    return other


async def delete(request: Request) -> Response:
    workspace = request.app.state.workspace
    activity = activity_of(request)
    async with activity.turn:
        await activity.stop("")
        workspace.discard(analysis_of(request))
    await run_in_threadpool(workspace.empty_trash)
    return JSONResponse({"go": link_to(request, None)})


ROUTES = [
    Route("/analyses", create, methods=["POST"]),
    Route("/example", example, methods=["POST"]),
    Route("/analyses/{id}/uploads", begin_upload, methods=["POST"]),
    Route("/analyses/{id}/uploads/{key}", take_file, methods=["PUT"]),
    Route("/analyses/{id}/delete", delete, methods=["POST"]),
    _on_analysis("uploads/{key}/finish", finish_upload),
    _on_analysis("remove", remove_input),
    _on_analysis("sheet", take_as_sheet),
    _on_analysis("settings", change_settings),
    _on_analysis("rename", rename),
    _on_analysis("run", run),
    _on_analysis("cancel", cancel),
    _on_analysis("revise", revise),
    _on_analysis("duplicate", duplicate),
    _on_analysis("inside", look_inside),
]
