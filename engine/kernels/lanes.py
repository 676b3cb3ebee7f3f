"""`Lanes`: sixteen float32 values that kernels treat as one number.

LLVM lowers the type to whatever the CPU has (AVX-512, AVX2, SSE or NEON), so one source serves every machine.
Arithmetic operators work on it, and a scalar on either side stands for itself in every lane. Arrays are
C-contiguous and addressed by flat element offset; a table with a column per topic is padded to whole vectors.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from ..core.arrays import Array

WIDTH = 16
Lanes = Any
"""For type annotations only. Values of this type exist only inside compiled code."""

I32 = ir.IntType(32)
FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
INTEGERS = ir.VectorType(I32, WIDTH)
NUMBERS = ir.Constant(FLOATS, [float(lane) for lane in range(WIDTH)])


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="Lanes")


LANES = LanesType()
register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, FLOATS))


def shuffle(builder: Any, left: Any, right: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(left, right, ir.Constant(ir.VectorType(I32, len(picks)), picks))


def _widen(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == LANES:
        return value
    first = builder.insert_element(ir.Constant(FLOATS, None), context.cast(builder, value, kind, types.float32), I32(0))
    return shuffle(builder, first, first, [0] * WIDTH)


def _operation(result: Any = LANES) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Turn `emit(builder, *vectors)` into a function that kernels call with lanes or scalars."""

    def define(emit: Callable[..., Any]) -> Callable[..., Any]:
        def name(*_: Any) -> Any:
            raise TypeError(f"{emit.__name__} runs only inside a kernel.")

        name.__name__ = name.__qualname__ = emit.__name__
        typers = [lambda a: result, lambda a, b: result, lambda a, b, c: result, lambda a, b, c, d: result]
        arity = emit.__code__.co_argcount - 1
        type_callable(name)(lambda _: typers[arity - 1])
        lower_builtin(name, *[types.Any] * arity)(_lowering(emit))
        return name

    return define


def _lowering(emit: Callable[..., Any]) -> Callable[..., Any]:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *(_widen(context, builder, *pair) for pair in zip(values, signature.args, strict=True)))

    return lower


def _define_operator(python_operator: Any, instruction: str) -> None:
    type_callable(python_operator)(lambda _: lambda left, right: LANES if LANES in (left, right) else None)
    lower = _lowering(lambda builder, left, right: getattr(builder, instruction)(left, right, flags=["contract"]))
    for kinds in [(LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType)]:
        lower_builtin(python_operator, *kinds)(lower)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define_operator(getattr(operator, _name), _instruction)
    _define_operator(getattr(operator, "i" + _name), _instruction)


def _address(context: Any, builder: Any, signature: Any, values: Any, vector: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    offset = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [offset]), vector.as_pointer())


def _load(_: Any, array: Any, offset: Any) -> Any:
    """Sixteen values of a float32 or int32 array, from a flat offset."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = FLOATS if array.dtype == types.float32 else INTEGERS
        value = builder.load(_address(context, builder, signature, values, vector), align=4, typ=vector)
        return value if vector is FLOATS else builder.sitofp(value, FLOATS)

    return (LANES(array, offset), emit) if array.layout == "C" and array.dtype in (types.float32, types.int32) else None


def _store(_: Any, array: Any, offset: Any, value: Any) -> Any:
    """Write sixteen values to a float32 array, at a flat offset."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, signature, values, FLOATS), align=4)
        return context.get_dummy_value()

    return (types.void(array, offset, LANES), emit) if array.layout == "C" and array.dtype == types.float32 else None


def _load_columns(_: Any, array: Any, offset: Any, stride: Any) -> Any:
    """Four neighbouring columns of sixteen float32 rows, each with one lane per row."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        four = ir.VectorType(ir.FloatType(), 4)

        def quarter(row: int) -> Any:
            at = builder.add(values[1], builder.mul(values[2], values[2].type(row)))
            return builder.load(_address(context, builder, signature, (values[0], at), four), align=4, typ=four)

        def join(left: Any, right: Any) -> Any:
            return shuffle(builder, left, right, list(range(2 * left.type.count)))

        def mix(left: Any, right: Any, picks: tuple[int, ...]) -> Any:
            return shuffle(builder, left, right, [group + pick for group in range(0, WIDTH, 4) for pick in picks])

        a, b, c, d = (join(*(join(quarter(row + k), quarter(row + k + 4)) for k in (0, 8))) for row in range(4))
        pairs = [(mix(a, b, picks), mix(c, d, picks)) for picks in ((0, 16, 1, 17), (2, 18, 3, 19))]
        columns = [mix(*pair, picks) for pair in pairs for picks in ((0, 1, 16, 17), (2, 3, 18, 19))]
        return context.make_tuple(builder, signature.return_type, columns)

    return types.UniTuple(LANES, 4)(array, types.intp, types.intp), emit


def _row_totals(_: Any, array: Any) -> Any:
    """The sum of each of the first sixteen vectors of a float32 array, with one lane per vector."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first_row = builder.bitcast(context.make_array(array)(context, builder, values[0]).data, FLOATS.as_pointer())
        rows = [builder.load(builder.gep(first_row, [I32(row)]), align=4, typ=FLOATS) for row in range(WIDTH)]
        # Each step joins vectors in pairs: lanes without this bit get sums of the first, and the rest of the second.
        for bit in (1, 2, 4, 8):
            straight = [lane + WIDTH * bool(lane & bit) for lane in range(WIDTH)]
            crossed = [pick ^ bit for pick in straight]
            pairs = zip(rows[::2], rows[1::2], strict=True)
            rows = [builder.fadd(shuffle(builder, *pair, straight), shuffle(builder, *pair, crossed)) for pair in pairs]
        return rows[0]

    return (LANES(array), emit) if array.layout == "C" and array.dtype == types.float32 else None


def _gather(_: Any, array: Any, offsets: Any) -> Any:
    """For each lane, the value of a float32 array at the flat offset in that lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        whole, result = builder.fptosi(values[1], INTEGERS), ir.Constant(FLOATS, None)
        for lane in map(I32, range(WIDTH)):
            value = builder.load(builder.gep(data, [builder.extract_element(whole, lane)]))
            result = builder.insert_element(result, value, lane)
        return result

    return (LANES(array, LANES), emit) if array.layout == "C" and array.dtype == types.float32 else None


def _prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Ask for the cache line at a flat offset, without waiting for it."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, I32, I32, I32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [_address(context, builder, signature, values, ir.IntType(8)), I32(0), I32(2), I32(1)])
        return context.get_dummy_value()

    return types.void(array, offset), emit


gather: Callable[[Array, Lanes], Lanes] = intrinsic(_gather)
load: Callable[[Array, Any], Lanes] = intrinsic(_load)
load_columns: Callable[[Array, Any, Any], tuple[Lanes, Lanes, Lanes, Lanes]] = intrinsic(_load_columns)
prefetch: Callable[[Array, Any], None] = intrinsic(_prefetch)
row_totals: Callable[[Array], Lanes] = intrinsic(_row_totals)
store: Callable[[Array, Any, Lanes], None] = intrinsic(_store)


def _call(builder: Any, name: str, value: Any) -> Any:
    kind = ir.FunctionType(value.type, [value.type])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [value])


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def _fold(builder: Any, value: Any, combine: Callable[[Any, Any], Any]) -> Any:
    for distance in (8, 4, 2, 1):
        value = combine(value, shuffle(builder, value, value, [lane ^ distance for lane in range(WIDTH)]))
    return value


@_operation()
def splat(builder: Any, value: Any) -> Any:
    """A scalar in every lane."""
    return value


@_operation()
def lane_numbers(builder: Any, start: Any) -> Any:
    """start, start + 1, and so on."""
    return builder.fadd(start, NUMBERS)


@_operation()
def one_hot(builder: Any, lane: Any) -> Any:
    """1 in this lane and 0 in the others. All 0 if it is not a lane's number."""
    is_lane = builder.fcmp_ordered("==", lane, NUMBERS)
    return builder.select(is_lane, ir.Constant(FLOATS, 1.0), ir.Constant(FLOATS, 0.0))


@_operation()
def maximum(builder: Any, left: Any, right: Any) -> Any:
    return _larger(builder, left, right)


@_operation()
def if_below(builder: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", left, right), then, otherwise)


@_operation()
def sqrt(builder: Any, value: Any) -> Any:
    return _call(builder, "llvm.sqrt.v16f32", value)


@_operation()
def floor(builder: Any, value: Any) -> Any:
    return _call(builder, "llvm.floor.v16f32", value)


@_operation()
def exponent(builder: Any, value: Any) -> Any:
    """The e of a value that is m × 2**e with 1 ≤ m < 2. For zero it is -127."""
    biased = builder.lshr(builder.bitcast(value, INTEGERS), ir.Constant(INTEGERS, 23))
    return builder.sitofp(builder.sub(biased, ir.Constant(INTEGERS, 127)), FLOATS)


@_operation()
def mantissa(builder: Any, value: Any) -> Any:
    """The m of a value that is m × 2**e with 1 ≤ m < 2."""
    fraction = builder.and_(builder.bitcast(value, INTEGERS), ir.Constant(INTEGERS, 2**23 - 1))
    return builder.bitcast(builder.or_(fraction, ir.Constant(INTEGERS, 127 << 23)), FLOATS)


@_operation()
def power_of_two(builder: Any, whole: Any) -> Any:
    """2 to a whole power from -126 to 127. For -127 it is zero."""
    biased = builder.add(builder.fptosi(whole, INTEGERS), ir.Constant(INTEGERS, 127))
    return builder.bitcast(builder.shl(biased, ir.Constant(INTEGERS, 23)), FLOATS)


@_operation()
def total(builder: Any, value: Any) -> Any:
    """The sum of the lanes, in every lane."""
    return _fold(builder, value, builder.fadd)


@_operation()
def largest(builder: Any, value: Any) -> Any:
    """The largest lane, in every lane."""
    return _fold(builder, value, lambda left, right: _larger(builder, left, right))


@_operation()
def cumulative(builder: Any, value: Any) -> Any:
    """Prefix sums. Each step adds the end of a group's first half to its second half, which keeps shuffles cheap."""
    for half in (1, 2, 4, 8):
        picks = [lane - lane % half - 1 if lane & half else WIDTH + lane for lane in range(WIDTH)]
        value = builder.fadd(value, shuffle(builder, value, ir.Constant(FLOATS, -0.0), picks))
    return value


@_operation()
def last(builder: Any, value: Any) -> Any:
    """The last lane, in every lane."""
    return shuffle(builder, value, value, [WIDTH - 1] * WIDTH)


@_operation(types.float32)
def first(builder: Any, value: Any) -> Any:
    """The first lane, as a scalar."""
    return builder.extract_element(value, I32(0))


def _bits_below(builder: Any, left: Any, right: Any) -> Any:
    return builder.zext(builder.bitcast(builder.fcmp_ordered("<", left, right), ir.IntType(WIDTH)), ir.IntType(64))


@_operation(types.int64)
def bits_below(builder: Any, left: Any, right: Any) -> Any:
    """An integer whose bit i is set if left < right in lane i."""
    return _bits_below(builder, left, right)


@_operation(types.int64)
def count_below(builder: Any, left: Any, right: Any) -> Any:
    """The number of lanes in which left < right."""
    return _call(builder, "llvm.ctpop.i64", _bits_below(builder, left, right))


def _lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest set bit of an integer that is not zero."""
    return types.int64(types.int64), lambda _, builder, __, values: builder.cttz(values[0], cgutils.true_bit)


lowest_bit: Callable[[int], int] = intrinsic(_lowest_bit)
