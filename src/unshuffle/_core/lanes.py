"""Explicit SIMD for Numba: a value that is a few rows of 16 float32 lanes, held in registers.

LLVM does not keep one accumulator per factor in registers when it vectorises a loop by itself.
Here the number of rows is part of the type, so every operation unrolls over them. The vectors are
plain LLVM ones, which it maps to AVX-512, AVX2 or NEON. A one-row value broadcasts against any
other, and so does a number. Nothing checks bounds.
"""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16

_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INTS = ir.VectorType(ir.IntType(32), WIDTH)
_FUSE = ("contract", "nsz")


class Lanes(types.Type):
    def __init__(self, rows: int) -> None:
        self.rows = rows
        super().__init__(name=f"Lanes({rows})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.ArrayType(_FLOATS, lanes.rows))


def _repeat(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_FLOATS(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTS(None))


def _addresses(context: Any, builder: Any, signature: Any, args: Any, rows: int, item: Any) -> Any:
    """Pointers to `rows` consecutive items, from item number `args[1]` of the array `args[0]`."""
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    start = builder.gep(builder.bitcast(data, item.as_pointer()), [args[1]])
    return [builder.gep(start, [ir.IntType(32)(row)]) for row in range(rows)]


@intrinsic
def load(_: Any, array: Any, row: Any, shape: Any) -> Any:
    """Read `len(shape)` rows of a float32 array seen as (rows, WIDTH), starting at `row`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        places = _addresses(context, builder, signature, args, len(shape), _FLOATS)
        return cgutils.pack_array(builder, [builder.load(place, align=4) for place in places])

    return Lanes(len(shape))(array, types.intp, shape), emit


@intrinsic
def spread(_: Any, array: Any, index: Any, shape: Any) -> Any:
    """Read `len(shape)` numbers from the flat `index` on, each filling a row."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        places = _addresses(context, builder, signature, args, len(shape), ir.FloatType())
        return cgutils.pack_array(builder, [_repeat(builder, builder.load(p)) for p in places])

    return Lanes(len(shape))(array, types.intp, shape), emit


@intrinsic
def store(_: Any, array: Any, row: Any, value: Any) -> Any:
    """The reverse of `load`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        places = _addresses(context, builder, signature, args, value.rows, _FLOATS)
        for place, vector in zip(places, cgutils.unpack_tuple(builder, args[2]), strict=True):
            builder.store(vector, place, align=4)

    return types.void(array, types.intp, value), emit


@intrinsic
def zeros(_: Any, shape: Any) -> Any:
    """`len(shape)` rows of zeros."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return ir.ArrayType(_FLOATS, len(shape))(None)

    return Lanes(len(shape))(shape), emit


@intrinsic
def total(_: Any, value: Any) -> Any:
    """Add the rows up into one."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        rows = cgutils.unpack_tuple(builder, args[0])
        return cgutils.pack_array(builder, [reduce(lambda a, b: _add(builder, a, b), rows)])

    return Lanes(1)(value), emit


@intrinsic
def split_exponent(_: Any, value: Any) -> Any:
    """Write a positive row as m · 2^e with m between √½ and √2; return m and e."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(builder.extract_value(args[0], 0), _INTS)
        root_half = _INTS([0x3F3504F3] * WIDTH)
        mantissa_bits = _INTS([23] * WIDTH)
        exponent = builder.ashr(builder.sub(bits, root_half), mantissa_bits)
        mantissa = builder.sub(bits, builder.shl(exponent, mantissa_bits))
        parts = builder.bitcast(mantissa, _FLOATS), builder.sitofp(exponent, _FLOATS)
        rows = [cgutils.pack_array(builder, [part]) for part in parts]
        return context.make_tuple(builder, signature.return_type, rows)

    return types.UniTuple(Lanes(1), 2)(value), emit


@intrinsic
def below(_: Any, value: Any, bound: Any) -> Any:
    """One bit for each lane, of up to three rows, that is under `bound`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        whole = ir.IntType(64)
        bounds = _repeat(builder, args[1])
        bits = whole(0)
        for row, vector in enumerate(cgutils.unpack_tuple(builder, args[0])):
            flags = builder.bitcast(builder.fcmp_ordered("<", vector, bounds), ir.IntType(WIDTH))
            bits = builder.or_(bits, builder.shl(builder.zext(flags, whole), whole(row * WIDTH)))
        return bits

    return types.int64(value, types.float32), emit


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(0))

    return types.int64(types.int64), emit


@intrinsic
def bit_count(_: Any, bits: Any) -> Any:
    """The number of bits that are set."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.int64(types.int64), emit


def _define(function: Any, instruction: Callable[[Any, Any, Any], Any]) -> None:
    """Make `function(lanes, lanes or number)` apply `instruction` row by row."""

    @type_callable(function)
    def result_type(_: Any) -> Any:
        def typer(left: Any, right: Any) -> Lanes | None:
            if isinstance(left, Lanes) and isinstance(right, Lanes):
                return Lanes(max(left.rows, right.rows))
            if isinstance(left, Lanes) and isinstance(right, types.Number):
                return left
            return None

        return typer

    @lower_builtin(function, Lanes, Lanes)
    @lower_builtin(function, Lanes, types.Number)
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def rows(kind: Any, value: Any) -> list[Any]:
            if isinstance(kind, Lanes):
                found = cgutils.unpack_tuple(builder, value)
            else:
                found = [_repeat(builder, context.cast(builder, value, kind, types.float32))]
            return found * (signature.return_type.rows // len(found))

        pairs = zip(*map(rows, signature.args, args), strict=True)
        return cgutils.pack_array(builder, [instruction(builder, a, b) for a, b in pairs])


def _add(builder: Any, a: Any, b: Any) -> Any:
    return builder.fadd(a, b, flags=_FUSE)


def at_least(value: Any, bound: Any) -> Any:
    raise TypeError("at_least exists only inside kernels")


def at_most(value: Any, bound: Any) -> Any:
    raise TypeError("at_most exists only inside kernels")


_define(operator.add, _add)
_define(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=_FUSE))
_define(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=_FUSE))
_define(operator.truediv, lambda builder, a, b: builder.fdiv(a, b))
_define(at_least, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
_define(at_most, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
