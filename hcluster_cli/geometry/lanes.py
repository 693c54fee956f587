"""A row of floats that kernels treat as one number, and so keep in SIMD registers.

The compiler finds SIMD in long, plain loops by itself, but not in the steps of a tree search.
Arithmetic, comparisons, `min`, `max` and the NumPy functions that formulas use work lane by lane,
and round as they do on floats. A plain number stands for itself in every lane.

Importing this module imports Numba.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 16
_INDEX, _FLAG = ir.IntType(32), ir.IntType(1)


class _Vector(types.Type):
    def __init__(self, name: str, element: ir.Type) -> None:
        super().__init__(name)
        self.machine_type = ir.VectorType(element, LANES)


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, vector.machine_type)


_FLOATS, _FLAGS = _Vector("lanes", ir.DoubleType()), _Vector("lane flags", _FLAG)


def _operation(result: Any, emit: Callable[..., Any]) -> Any:
    """A function for kernels, from one that takes LLVM's builder and vectors."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vectors = []
        for value, kind in zip(values, signature.args, strict=True):
            if kind == _FLAGS and result == _FLOATS and len(values) == 2:
                value = builder.uitofp(value, _FLOATS.machine_type)
            elif not isinstance(kind, _Vector):
                is_flag = kind == types.boolean
                value = value if is_flag else context.cast(builder, value, kind, types.float64)
                first = builder.insert_element(
                    ir.VectorType(value.type, LANES)(None), value, _INDEX(0)
                )
                value = builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANES)(None))
            vectors.append(value)
        return emit(builder, *vectors)

    by_count = {
        2: lambda _, a: (result(a), generate),
        3: lambda _, a, b: (result(a, b), generate),
        4: lambda _, a, b, c: (result(a, b, c), generate),
    }
    return intrinsic(by_count[emit.__code__.co_argcount])


def _extend(function: Any, result: _Vector, emit: Callable[..., Any]) -> None:
    """Teach `function` to take vectors."""
    operation = _operation(result, emit)

    def of_one(a: Any) -> Any:
        return (lambda a: operation(a)) if isinstance(a, _Vector) else None

    def of_two(a: Any, b: Any) -> Any:
        return (lambda a, b: operation(a, b)) if _Vector in (type(a), type(b)) else None

    options = {"forceinline": True, "_nrt": False}
    overload(function, options, strict=False)(of_one if emit.__code__.co_argcount == 2 else of_two)


def _builtin(builder: Any, name: str, *vectors: Any, result: Any = _FLOATS.machine_type) -> Any:
    kind = ir.FunctionType(result, [vector.type for vector in vectors])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f64")
    return builder.call(function, vectors)


def _arcsine(builder: Any, vector: Any) -> Any:
    kind = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()])
    function = cgutils.get_or_insert_function(builder.module, kind, "asin")
    for lane in map(_INDEX, range(LANES)):
        angle = builder.call(function, [builder.extract_element(vector, lane)])
        vector = builder.insert_element(vector, angle, lane)
    return vector


_extend(operator.add, _FLOATS, lambda on, a, b: on.fadd(a, b))
_extend(operator.sub, _FLOATS, lambda on, a, b: on.fsub(a, b))
_extend(operator.mul, _FLOATS, lambda on, a, b: on.fmul(a, b))
_extend(operator.truediv, _FLOATS, lambda on, a, b: on.fdiv(a, b))
_extend(operator.pow, _FLOATS, lambda on, a, b: _builtin(on, "pow", a, b))
_extend(np.abs, _FLOATS, lambda on, a: _builtin(on, "fabs", a))
_extend(np.sqrt, _FLOATS, lambda on, a: _builtin(on, "sqrt", a))
_extend(np.arcsin, _FLOATS, _arcsine)
# If either is NaN, these give `a`; but `fmax` gives `b`.
for _least in (min, np.minimum):
    _extend(_least, _FLOATS, lambda on, a, b: on.select(on.fcmp_ordered("<", b, a), b, a))
for _most in (max, np.maximum):
    _extend(_most, _FLOATS, lambda on, a, b: on.select(on.fcmp_ordered(">", b, a), b, a))
_extend(np.fmax, _FLOATS, lambda on, a, b: on.select(on.fcmp_ordered(">", a, b), a, b))
_extend(operator.gt, _FLAGS, lambda on, a, b: on.fcmp_ordered(">", a, b))
_extend(operator.lt, _FLAGS, lambda on, a, b: on.fcmp_ordered("<", a, b))
_extend(operator.le, _FLAGS, lambda on, a, b: on.fcmp_ordered("<=", a, b))
_extend(operator.eq, _FLAGS, lambda on, a, b: on.fcmp_ordered("==", a, b))
_extend(operator.and_, _FLAGS, lambda on, a, b: on.and_(a, b))
_extend(operator.or_, _FLAGS, lambda on, a, b: on.or_(a, b))

splat = _operation(_FLOATS, lambda on, number: number)
where = _operation(_FLOATS, lambda on, flags, a, b: on.select(flags, a, b))
in_any = _operation(types.boolean, lambda on, flags: cgutils.is_not_null(on, _as_bits(on, flags)))
first_true = _operation(types.int64, lambda on, flags: on.cttz(_as_bits(on, flags), _FLAG(0)))
greatest = _operation(
    types.float64, lambda on, a: _builtin(on, "vector.reduce.fmax", a, result=ir.DoubleType())
)
times_plus = _operation(_FLOATS, lambda on, a, b, c: _builtin(on, "fmuladd", a, b, c))


def _guess_inverse_root(builder: Any, square: Any) -> Any:
    """Within 4%: halving a float's bits halves its logarithm."""
    whole = ir.VectorType(ir.IntType(64), LANES)
    halved = builder.lshr(builder.bitcast(square, whole), whole([1] * LANES))
    return builder.bitcast(builder.sub(whole([0x5FE6EB50C7B537A9] * LANES), halved), square.type)


rough_inverse_root = _operation(_FLOATS, _guess_inverse_root)


def _as_bits(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), ir.IntType(64))


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    start = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(array.data, [start]), _FLOATS.machine_type.as_pointer())


def _is_plain(array: Any) -> bool:
    return array.layout == "C" and array.dtype == types.float64


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """From position `start` of a contiguous array, taken flat."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=8)

    return (_FLOATS(array, start), generate) if _is_plain(array) else None


@intrinsic
def store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=8)

    return (types.none(array, start, lanes), generate) if _is_plain(array) else None
