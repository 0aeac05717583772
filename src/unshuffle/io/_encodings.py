"""Which encoding a text is read in, and what the user is told about it.

Unicode is recognised. Other encodings cannot be told apart by a few ids, so one is assumed.
"""

import codecs
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from math import inf

from charset_normalizer import from_bytes

from unshuffle._core.errors import InputError
from unshuffle._core.options import option

_USUAL = "Windows-1252"
_OTHERS = "windows-1251, windows-1250, gbk, shift-jis or mac-roman"
_UNDECODED = "\ufffd"
_WORD = re.compile(r'[^\s,;|"]{0,20}[^\0-\x7f][^\s,;|"]{0,20}')


@dataclass
class Decoding:
    """How the texts of one input are decoded. A folder can hold many."""

    named: str | None = None  # the user's encoding for text that is not Unicode
    has_signs: bool = False  # whether any text goes beyond ASCII
    example: str = ""  # a word of a text that is not Unicode

    def notes(self, ids: Iterable[str], others: Iterable[str] = ()) -> list[str]:
        """What was assumed, shown on one of the `ids` or else of the `others` that it affects."""
        if not self.has_signs:
            return []
        affected = [name for name in ids if not name.isascii()]
        spoilt = next((name for name in affected if _UNDECODED in name), None)
        if self.example and self.named and spoilt:
            raise InputError(
                f"'{spoilt}' is not written in {self.named}. Name another encoding with "
                f"{option('encoding')}, or save the file as UTF-8."
            )
        if not self.example:
            spoilt = spoilt or next((cell for cell in others if _UNDECODED in cell), None)
            return (
                [f"Some bytes are not Unicode, and were lost, as in '{spoilt}'."] if spoilt else []
            )
        shown = affected[0] if affected else self.example
        if self.named:
            return [f"The text was read as {self.named}, as you said, which gives '{shown}'."]
        return [
            f"The text is not Unicode, and was assumed to be {_USUAL}, which gives '{shown}'. If "
            f"that is wrong, give {option('encoding')} with a name such as {_OTHERS}."
        ]


_active: ContextVar[Decoding | None] = ContextVar("decoding", default=None)


@contextmanager
def decoding(encoding: str | None) -> Iterator[Decoding]:
    """Every text that is opened in the block is Unicode, or else in this `encoding`."""
    if encoding is not None:
        _check_name(encoding)
    state = Decoding(encoding)
    token = _active.set(state)
    try:
        yield state
    finally:
        _active.reset(token)


def _check_name(encoding: str) -> None:
    try:
        "a".encode(encoding).decode(encoding, "replace")
    except (LookupError, TypeError, ValueError):
        raise InputError(
            f"{option('encoding', encoding)} is no known encoding. Give a name such as {_OTHERS}."
        ) from None


def codec_of(sample: bytes) -> str:
    """The codec for a text. The `sample` goes beyond ASCII if any part of the text does."""
    state = _active.get() or Decoding()
    # A table is no prose, so these settings ask only in which encoding the bytes are valid.
    unicode = from_bytes(sample, 1, 1, inf, ["utf_8", "utf_16"], preemptive_behaviour=False).best()
    # UTF-16 without a byte-order mark passes for UTF-8 that is full of zeros.
    is_unicode = unicode is not None and "\0" not in str(unicode)
    encoding = unicode.encoding if unicode and is_unicode else state.named or _USUAL
    text = sample.decode(encoding, "replace")
    if "\0" in text:
        raise InputError(
            f"this is not text in UTF-8, UTF-16 or {state.named or _USUAL}. If it is text, name "
            f"its encoding with {option('encoding')}."
        )
    state.has_signs |= not sample.isascii()
    if not (is_unicode or state.example) and (word := _WORD.search(text)):
        state.example = word[0]
    return "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
