"""The errors that users can act on."""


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
