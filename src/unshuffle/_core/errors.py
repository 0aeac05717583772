"""The error that users can act on."""


class InputError(ValueError):
    """The data or a setting cannot be used; the message names the cause and the place."""
