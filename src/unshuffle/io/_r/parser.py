"""rdata's parser, made to read from a stream and to keep within the limits.

On its own it holds a file in memory three times over, trusts each length, and overlooks a vector
that is cut short. Import this module only once the extra is known to be there.
"""

import warnings
from typing import Any, BinaryIO

import numpy as np
from rdata.parser import DEFAULT_ALTREP_MAP, RObject, RObjectInfo, RObjectType
from rdata.parser._parser import BYTECODE_SPECIAL_SET, Parser

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_CELLS, MAX_R_OBJECTS
from unshuffle.io._r.values import Value
from unshuffle.io._stream import check_count, check_size

_BLOCK = 2**24  # bytes
_FAILURES = (
    AssertionError,
    AttributeError,
    ArithmeticError,
    LookupError,
    NameError,
    RuntimeError,
    TypeError,
    ValueError,
    np.ma.MAError,
)
_TYPE_BITS = 0xFF
_IN_BYTECODE = {kind.value for kind in BYTECODE_SPECIAL_SET}
# Types that rdata lacks, each with one that is stored in the same way. None of them is a table.
_STAND_INS = {
    24: RObjectType.CHAR.value,  # raw bytes
    247: RObjectType.NAMESPACE.value,  # a persistent name
    248: RObjectType.NAMESPACE.value,  # a package
    250: RObjectType.GLOBALENV.value,  # the base namespace
    252: RObjectType.GLOBALENV.value,  # the mark of an unbound value
}


def parse(stream: BinaryIO) -> Value:
    """The object in a stream that stands after the letters which say that it is in XDR."""
    try:
        with warnings.catch_warnings(action="ignore"):  # of flags that it does not use
            parsed = _Parser(stream).parse_all()
    except InputError:
        raise
    except _FAILURES:
        raise InputError(
            "the R file is damaged, or holds an object that only R can read. Load it in R, and "
            "save the matrix alone with saveRDS(x, 'data.rds')."
        ) from None
    stream.read(1)  # reaching its end makes a compressed stream test its checksum
    return Value(parsed.object, parsed.extra.encoding or "utf-8")


class _Parser(Parser):
    def __init__(self, stream: BinaryIO) -> None:
        # Numbers that R has yet to turn into strings stay numbers.
        expanders = {
            b"compact_intseq": self._sequence,
            b"compact_realseq": self._sequence,
            b"deferred_string": DEFAULT_ALTREP_MAP[b"wrap_real"],
        }
        super().__init__(altrep_constructor_dict={**DEFAULT_ALTREP_MAP, **expanders})
        self._stream = stream
        self._n_bytes = 0
        self._n_objects = 0
        self._put_back: int | None = None

    def parse_int(self) -> int:
        if (number := self._put_back) is None:
            return int.from_bytes(self._read(4), signed=True)
        self._put_back = None
        return number

    def parse_string(self, length: int) -> bytes:
        self._reserve(length)
        return self._read(length)

    def parse_R_object(
        self, reference_list: Any = None, bytecode_rep_list: Any = None, info_int: int | None = None
    ) -> RObject:
        if info_int not in _IN_BYTECODE:
            flags = self.parse_int()
            kind = flags & _TYPE_BITS
            self._put_back = flags - kind + _STAND_INS.get(kind, kind)
        self._check_room(1)
        self._n_objects += 1
        return super().parse_R_object(reference_list, bytecode_rep_list, info_int)

    def _parse_vector_value(self, reference_list: Any, bytecode_rep_list: Any = None) -> list[Any]:
        length = self.parse_int()
        self._check_room(length)
        return [self.parse_R_object(reference_list, bytecode_rep_list) for _ in range(length)]

    def _parse_bytecode(self, reference_list: Any, bytecode_rep_list: Any = None) -> Any:
        if bytecode_rep_list is None:  # then a count comes first, for which rdata makes room
            self._put_back = self.parse_int()
            self._check_room(self._put_back)
        return super()._parse_bytecode(reference_list, bytecode_rep_list)

    def _parse_array_values(self, dtype: Any, length: int) -> Any:
        if length == -1:  # a length of over 31 bits follows
            length = int.from_bytes(self._read(8))
        stored = np.dtype(dtype).newbyteorder(">")
        self._reserve_vector(length, stored.itemsize)
        values = np.empty(length, dtype)
        step = _BLOCK // stored.itemsize
        for start in range(0, length, step):
            block = values[start : start + step]
            block[:] = np.frombuffer(self._read(block.nbytes), stored)
        return values

    def _sequence(self, state: RObject) -> tuple[RObjectInfo, Any]:
        """As 10:1, which is stored as three numbers. rdata cuts a falling one short."""
        length, first, step = map(int, state.value)
        self._reserve_vector(length, 8)
        info = RObjectInfo(RObjectType.INT, False, False, False, 0, 0)
        return info, np.arange(first, first + length * step, step)

    def _check_room(self, n_objects: int) -> None:
        check_count(self._n_objects + n_objects, "strings and other objects", MAX_R_OBJECTS)

    def _reserve_vector(self, length: int, item_size: int) -> None:
        check_count(length, "values in one vector or matrix", MAX_CELLS)
        self._reserve(length * item_size)

    def _reserve(self, n_bytes: int) -> None:
        if n_bytes < 0:
            raise ValueError("a length is negative")
        self._n_bytes += n_bytes
        check_size(self._n_bytes)

    def _read(self, n_bytes: int) -> bytes:
        if len(content := self._stream.read(n_bytes)) < n_bytes:
            raise EOFError
        return content
