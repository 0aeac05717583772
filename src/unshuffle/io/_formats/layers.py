"""Which matrix to take from a file that can hold several."""

from collections.abc import Sequence

from unshuffle._core.errors import InputError
from unshuffle._core.options import offer, option
from unshuffle._core.wording import listed

_MOST_LISTED = 20


def chosen(names: Sequence[str], likely: Sequence[str], wanted: str | None, noun: str) -> str:
    """The name `wanted`, or else the only one that is `likely`.

    Of a name such as "assays/RNA/counts", the last parts are enough.
    """
    if len(names) > 1:
        offer("layer", names)
    if wanted is not None:
        if wanted in names:
            return wanted
        likely = [name for name in names if name.endswith(f"/{wanted}")]
        if not likely:
            raise InputError(f"there is no {noun} '{wanted}', only {listed(names, _MOST_LISTED)}.")
    if len(likely) != 1:
        several = listed(likely or names, _MOST_LISTED)
        raise InputError(f"it holds several matrices: {several}. {option('layer')} picks one.")
    return likely[0]


def notes_on_choice(name: str, names: Sequence[str], noun: str) -> list[str]:
    others = [f"'{other}'" for other in names if other != name]
    return [f"Used the {noun} '{name}', and not {listed(others)}."] if others else []
