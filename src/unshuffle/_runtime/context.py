"""How a run is watched and stopped. Events are plain data, which a front end turns into words."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from threading import Event as Flag
from typing import Any, NamedTuple

from unshuffle._core.errors import SchedulerError


class Progress(NamedTuple):
    step: str
    done: int
    total: int


class Note(NamedTuple):
    """How the input was understood, or what was done to it."""

    text: str


class Labels(NamedTuple):
    """The groups are known. If the run then fails, this comes again, as `unsaved`."""

    samples: Any  # a DataFrame by sample id
    unsaved: bool = False


Event = Progress | Note | Labels
Listener = Callable[[Event], object]


class Cancelled(BaseException):
    """The run was cancelled. Like KeyboardInterrupt, this passes every `except Exception`."""


@dataclass(frozen=True)
class Context:
    """What a run tells its listeners, and the way to stop it from another thread."""

    listeners: tuple[Listener, ...] = ()
    _cancelled: Flag = field(default_factory=Flag)
    _said: set[str] = field(default_factory=set)

    def listening(self, listener: Listener) -> "Context":
        """The same run, with one more listener."""
        return replace(self, listeners=(*self.listeners, listener))

    def cancel(self) -> None:
        """The run raises Cancelled at its next event, or before its next parallel task."""
        self._cancelled.set()

    def check(self) -> None:
        if self._cancelled.is_set():
            raise Cancelled

    def emit(self, event: Event) -> None:
        for listener in self.listeners:
            listener(event)

    def progress(self, step: str, done: int = 0, total: int = 1) -> None:
        self.emit(Progress(step, done, total))
        self.check()

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        """A step without parts, which the block carries out."""
        self.progress(name, 0, 1)
        yield
        self.progress(name, 1, 1)

    def notes(self, texts: Iterable[str]) -> None:
        """Emit those that are new."""
        for text in texts:
            if text not in self._said:
                self._said.add(text)
                self.emit(Note(text))

    @contextmanager
    def active(self) -> Iterator[None]:
        """Let the estimators and parallel maps in the block see this context."""
        token = _active.set(self)
        try:
            yield
        finally:
            _active.reset(token)


_active: ContextVar[Context | None] = ContextVar("context", default=None)


def current_context() -> Context:
    return _active.get() or Context()


class Failures(list[str]):
    """The optional parts of a run that failed, in sentences."""

    @contextmanager
    def surviving(self, part: str) -> Iterator[None]:
        """Go on if the block fails, so that the rest is not lost."""
        try:
            yield
        except SchedulerError:  # the checkpoints let a later run do it all
            raise
        except Exception as error:
            self.append(f"{part} failed and was left out ({described(error)}).")


def described(error: Exception) -> str:
    return f"{type(error).__name__}: {error}".rstrip(": .")[:300]
