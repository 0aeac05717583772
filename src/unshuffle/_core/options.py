"""Options and commands in the caller's own terms: a keyword in Python, a flag in a shell."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar


class Terms:
    """Those of Python. A front end subclasses this."""

    def option(self, name: str, value: object) -> str:
        return f"{name}=" if value is None else f"{name}={value!r}"

    def setting(self, name: str, value: object) -> str:
        return self.option(name, value)

    def command(self, name: str) -> str:
        return f"unshuffle.{name}"

    def method_call(self, method: str, name: str) -> str:
        return f"found.{method}({name})"

    def offer(self, name: str, values: Sequence[str]) -> None:
        """The message lists them already, which is all that Python and a shell need."""


_terms = ContextVar("terms", default=Terms())  # noqa: B039 (it holds no state)


@contextmanager
def speaking(terms: Terms) -> Iterator[None]:
    """Messages that are made in the block use these terms."""
    token = _terms.set(terms)
    try:
        yield
    finally:
        _terms.reset(token)


def option(name: str, value: object = None) -> str:
    """`kind='text'` or `--kind text`, for the Python keyword `name`."""
    return _terms.get().option(name, value)


def offer(name: str, values: Sequence[str]) -> None:
    """Tell the front end which values the option can take for this input."""
    _terms.get().offer(name, values)


def setting(name: str, value: object = None) -> str:
    """`binarize=0.5` or `--set binarize=0.5`, for a setting of a method or a kind of data."""
    return _terms.get().setting(name, value)


def command(name: str) -> str:
    return _terms.get().command(name)


def method_call(method: str, name: str) -> str:
    """`found.with_data(data)` or `--data`, where a method of a result does an option's work."""
    return _terms.get().method_call(method, name)
