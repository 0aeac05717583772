"""The errors that users can act on."""

import errno


class InputError(ValueError):
    """The data or a setting cannot be used; the message names the cause and the place."""


class SchedulerError(OSError):
    """The scheduler or its workers cannot do the work, which says nothing about the data."""


class NotInPlaceError(OSError):
    """A result is complete, but could not be put where it was asked for."""

    def __init__(self, kept_in: object, target: object, cause: Exception) -> None:
        super().__init__(
            f"The result is complete and is kept in {kept_in}. It could not be put in {target}: "
            f"{cause}"
        )


def system_problem(error: BaseException) -> str:
    """What the machine refused, in a sentence."""
    if isinstance(error, MemoryError):
        return "The computer ran out of memory. Close other programs, and try again."
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "The disk is full. Earlier results are whole. Make room, and try again."
    return str(error)
