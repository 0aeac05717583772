"""Going on when one part of the work fails, so that the rest is not lost."""

from collections.abc import Iterator
from contextlib import contextmanager

from unshuffle._core.errors import SchedulerError


class Failures(list[str]):
    """What failed, in sentences."""

    @contextmanager
    def surviving(self, part: str) -> Iterator[None]:
        try:
            yield
        except SchedulerError:  # the checkpoints let a later run do it all
            raise
        except Exception as error:
            self.append(f"{part} failed and was left out ({described(error)}).")


def described(error: Exception) -> str:
    return f"{type(error).__name__}: {error}".rstrip(": .")[:300]
