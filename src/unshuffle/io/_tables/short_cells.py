"""Cutting lines of short cells without a string for each, which would take eight times as long."""

import re

import numpy as np
import pandas as pd

from unshuffle._core.arrays import Ints

_MOST_BYTES = 7  # of a cell that fits in a number beside its length
_MASKS = np.array([2 ** (8 * length) - 1 for length in range(_MOST_BYTES + 1)] + [0])
_MOST_LONG = 0.25  # of the cells
_QUOTED = re.compile(r' *"([^"]*)"')


def distinct_cells(lines: list[str], mark: str, width: int) -> tuple[Ints, list[str]] | None:
    """Lines × columns, as places among stripped texts, which may repeat.

    None unless each line is one record of this `width`, mostly of short cells.
    """
    if mark == " " or any(line.count(mark) != width - 1 for line in lines):
        return None
    text = "".join(lines).removesuffix("\n").replace("\n", mark) + mark
    raw = text.encode(errors="surrogatepass") + bytes(8)
    ends = np.flatnonzero(np.frombuffer(raw, np.uint8) == ord(mark))
    starts = np.append(0, ends[:-1] + 1)
    lengths = np.minimum(ends - starts, _MOST_BYTES + 1)
    long = np.flatnonzero(lengths > _MOST_BYTES)
    if len(long) > _MOST_LONG * len(ends):
        return None

    # The eight bytes from each place on, as one number.
    words = np.ndarray(len(raw) - 7, "<i8", raw, strides=(1,))
    keys = words[starts] & _MASKS[lengths]
    keys |= lengths << 56
    keys[long] |= long  # each counts as distinct
    places, distinct = pd.factorize(keys)
    examples = np.empty(len(distinct), np.intp)
    examples[places] = np.arange(len(places))
    spans = zip(starts[examples].tolist(), ends[examples].tolist(), strict=True)
    texts = [raw[start:end].decode(errors="surrogatepass") for start, end in spans]
    if '"' in text:
        texts = [quoted[1] if (quoted := _QUOTED.fullmatch(cell)) else cell for cell in texts]
        if any('"' in cell for cell in texts):
            return None
    return places.reshape(-1, width), [*map(str.strip, texts)]
