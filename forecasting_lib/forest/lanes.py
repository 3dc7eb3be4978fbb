"""Sixteen float32 values that kernels treat as one, so that a split search tries sixteen features at once.

Numba vectorises only long loops, and most nodes of a tree are tiny. LLVM maps these vectors to whatever
the processor has. Positions count float32 items from the start of a contiguous array, and are not checked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core.cgutils import get_or_insert_function
from numba.extending import lower_builtin, models, register_model, type_callable

# Callers leave out the typing context that comes first, which Numba's own annotations do not know.
intrinsic: Any = extending.intrinsic

WIDTH = 16
_FLOAT, _INDEX = ir.FloatType(), ir.IntType(32)


class Lanes(types.Type):
    pass


lanes = Lanes("lanes")
register_model(Lanes)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, ir.VectorType(_FLOAT, WIDTH))
)


def _pointer(context: Any, builder: Any, kind: Any, array: Any, position: Any, width: int) -> Any:
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [position])
    return builder.bitcast(first, ir.VectorType(_FLOAT, width).as_pointer())


def _pick(builder: Any, vector: Any, positions: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INDEX, WIDTH), positions))


def _repeat(builder: Any, scalar: Any) -> Any:
    blank = ir.Constant(ir.VectorType(_FLOAT, WIDTH), None)
    return _pick(builder, builder.insert_element(blank, scalar, _INDEX(0)), [0] * WIDTH)


def _define(operation: Callable[..., Any], instruction: str) -> None:
    type_callable(operation)(lambda context: lambda left, right: lanes if left == right == lanes else None)
    lower_builtin(operation, lanes, lanes)(lambda _, builder, sig, args: getattr(builder, instruction)(*args))


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


@intrinsic
def repeat(typing: Any, scalar: Any) -> Any:
    """The same number in every lane."""
    return lanes(types.float32), lambda context, builder, sig, args: _repeat(builder, args[0])


@intrinsic
def load(typing: Any, array: Any, position: Any) -> Any:
    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return builder.load(_pointer(context, builder, array, args[0], args[1], WIDTH), align=4)

    return lanes(array, types.intp), emit


@intrinsic
def if_at_most(typing: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """Lane by lane, `then if left <= right else otherwise`."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<=", args[0], args[1]), args[2], args[3])

    return lanes(lanes, lanes, lanes, lanes), emit


@intrinsic
def first_largest(typing: Any, left: Any, right: Any) -> Any:
    """The largest value of `left`, its first lane, and what `right` holds in that lane."""
    result = types.Tuple((types.float32, types.uint16, types.float32))

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        name = f"llvm.vector.reduce.fmax.v{WIDTH}f32"
        reduce = get_or_insert_function(builder.module, ir.FunctionType(_FLOAT, [args[0].type]), name)
        largest = builder.call(reduce, [args[0]], fastmath=("nnan",))
        hits = builder.bitcast(
            builder.fcmp_unordered("==", args[0], _repeat(builder, largest)), ir.IntType(WIDTH)
        )
        lane = builder.cttz(hits, ir.IntType(1)(0))
        return context.make_tuple(builder, result, [largest, lane, builder.extract_element(args[1], lane)])

    return result(lanes, lanes), emit


@intrinsic
def add_triple(typing: Any, array: Any, position: Any, first: Any, second: Any, third: Any) -> Any:
    """Add three numbers to a cell of four, in one instruction."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> None:
        cell, triple = _pointer(context, builder, array, args[0], args[1], 4), ir.VectorType(_FLOAT, 4)(None)
        for place, number in enumerate(args[2:]):
            triple = builder.insert_element(triple, number, _INDEX(place))
        builder.store(builder.fadd(builder.load(cell, align=4), triple), cell, align=4)

    return types.void(array, types.intp, types.float32, types.float32, types.float32), emit


@intrinsic
def take_triples(typing: Any, array: Any, position: Any) -> Any:
    """Empty sixteen cells of four, and return their first, second and third numbers."""
    result = types.UniTuple(lanes, 3)

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        pointer = _pointer(context, builder, array, args[0], args[1], 4 * WIDTH)
        cells = builder.load(pointer, align=4)
        builder.store(cells.type(None), pointer, align=4)
        fields = [_pick(builder, cells, list(range(field, 4 * WIDTH, 4))) for field in range(3)]
        return context.make_tuple(builder, result, fields)

    return result(array, types.intp), emit
