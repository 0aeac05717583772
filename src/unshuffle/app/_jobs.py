"""Commands in processes of their own, so that the app outlives them and can stop them at once."""

import asyncio
import json
import multiprocessing
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from unshuffle._core.errors import system_problem
from unshuffle.app._analysis import TEMPORARY, Analysis, Settings
from unshuffle.app._uploads import Upload
from unshuffle.app._worker import work

_MOST_AT_ONCE = 2  # of analyses, and likewise of previews. Each takes every core
_POLL = 0.05  # seconds
_KILLED = (
    "The analysis was ended from outside. Most often the system does that when memory runs out: "
    "close other programs, and run it again."
)


@dataclass
class Job:
    words: list[str]
    task: "asyncio.Task[None] | None" = None
    step: str = "Waiting for other analyses to finish"
    share: float = 0  # of that step
    notes: list[str] = field(default_factory=list)
    problem: str = ""
    answer: list[str] = field(default_factory=list)
    preview: dict[str, Any] | None = None
    offered: dict[str, list[str]] = field(default_factory=dict)
    has_ended: bool = False

    def hear(self, message: dict[str, Any]) -> None:
        if "note" in message:
            self.notes.append(message["note"])
        else:
            vars(self).update(message)

    async def stop(self, problem: str) -> None:
        if self.task and not self.task.done():
            self.problem = problem
            self.task.cancel()
            await asyncio.wait([self.task])


@dataclass
class Activity:
    """What is going on for one analysis. None of it outlives the app."""

    run: Job | None = None
    preview: Job | None = None
    upload: Upload | None = None
    offered: dict[str, list[str]] = field(default_factory=dict)  # since its files last changed
    # From the last preview that succeeded, so that a mistake does not take the choices away.
    columns: list[str] = field(default_factory=list)
    layers: list[str] = field(default_factory=list)
    revision: int = 0  # counts its changes, so that a page that has missed one can be told
    submitted: Settings = field(default_factory=dict)  # names or figures, kept in case they fail
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)  # held by a request that changes it

    async def stop(self, problem: str) -> None:
        for job in (self.run, self.preview):
            if job:
                await job.stop(problem)

    def forget_preview(self) -> None:
        if self.preview and self.preview.task:
            self.preview.task.cancel()
        self.preview = None


class Jobs:
    def __init__(self) -> None:
        self._activities: dict[str, Activity] = {}
        self._run_slots = asyncio.Semaphore(_MOST_AT_ONCE)
        self._preview_slots = asyncio.Semaphore(_MOST_AT_ONCE)

    def of(self, analysis: Analysis) -> Activity:
        return self._activities.setdefault(analysis.id, Activity())

    def run(self, analysis: Analysis, words: list[str]) -> None:
        """Start a command whose output becomes the result of the analysis."""
        activity = self.of(analysis)
        analysis.begin_command(words)
        if activity.preview and not activity.preview.has_ended:
            activity.forget_preview()

        def end(job: Job) -> None:
            if analysis.result is None:
                analysis.record.answer = job.answer[:1] and [job.answer[0], *job.notes]
            analysis.end_command(job.problem)

        activity.run = self._started(analysis, words, self._run_slots, end)

    def preview(self, analysis: Analysis, words: list[str]) -> Job:
        """The job that inspects the files with these `words`. It is started if it is a new one."""
        activity = self.of(analysis)
        if activity.preview is None or activity.preview.words != words:
            activity.forget_preview()
            activity.preview = self._started(analysis, words, self._preview_slots, lambda _: None)
        return activity.preview

    async def stop_all(self) -> None:
        for activity in list(self._activities.values()):
            await activity.stop("The app was closed before this had finished. Run it again.")

    def _started(
        self,
        analysis: Analysis,
        words: list[str],
        slots: asyncio.Semaphore,
        end: Callable[[Job], None],
    ) -> Job:
        job = Job(words)

        async def carry_out() -> None:
            async with slots:
                job.step = "Reading the files"
                try:
                    await _in_a_process(job, analysis.folder)
                except OSError as error:
                    job.problem = system_problem(error)

        def on_end(_: object) -> None:
            job.has_ended = True
            offered = self.of(analysis).offered
            for name, values in job.offered.items():
                offered[name] = list(dict.fromkeys([*offered.get(name, []), *values]))
            end(job)

        job.task = asyncio.create_task(carry_out())
        job.task.add_done_callback(on_end)
        return job


async def _in_a_process(job: Job, folder: Path) -> None:
    (folder / TEMPORARY).mkdir(exist_ok=True)
    spawning = multiprocessing.get_context("spawn")
    receiver, sender = spawning.Pipe(duplex=False)
    process = spawning.Process(target=work, args=(sender, folder, job.words))
    with receiver:
        with sender:
            process.start()
        try:
            await _listen(job, receiver)
        finally:
            # All that it writes is in place before its last message, and safe from a kill before.
            process.kill()
            await asyncio.to_thread(process.join)


async def _listen(job: Job, receiver: Any) -> None:
    with suppress(EOFError, OSError):
        while True:
            while not receiver.poll():
                await asyncio.sleep(_POLL)
            message = json.loads(receiver.recv_bytes())
            job.hear(message)
            if "offered" in message:
                return
    job.problem = _KILLED
