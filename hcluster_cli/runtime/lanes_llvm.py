"""The compiled forms of `lanes.py`, as LLVM's vector instructions. This module imports Numba.

Each operation is an `emit` function, which takes LLVM's instruction builder and the operands as
vectors. The operators and NumPy functions gain a case for our vector type alone.
"""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, overload, type_callable

from . import lanes
from .lanes import LANES
from .vectors import bit_count, bits_float, float_bits

_INDEX, _FLAG, _DOUBLE = ir.IntType(32), ir.IntType(1), ir.DoubleType()


class _Vector(types.Type):
    def __init__(self, name: str, element: ir.Type) -> None:
        super().__init__(name)
        self.machine_type = ir.VectorType(element, LANES)


@extending.register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, vector.machine_type)


_FLOATS, _FLAGS = _Vector("lanes", _DOUBLE), _Vector("lane flags", _FLAG)
_BITS = _Vector("lane bits", ir.IntType(64))


def _on_vectors(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Return a Numba code generator that makes each operand a vector, and then calls `emit`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        is_arithmetic = signature.return_type == _FLOATS and len(values) == 2
        vectors = []
        for value, kind in zip(values, signature.args, strict=True):
            if kind == _FLAGS and is_arithmetic:  # As in `(a > b) * 1.0`.
                value = builder.uitofp(value, _FLOATS.machine_type)
            elif not isinstance(kind, _Vector):
                if kind != types.boolean:
                    element = types.int64 if _BITS in signature.args else types.float64
                    value = context.cast(builder, value, kind, element)
                zeros = ir.VectorType(value.type, LANES)(None)
                first = builder.insert_element(zeros, value, _INDEX(0))
                value = builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANES)(None))
            vectors.append(value)
        return emit(builder, *vectors)

    return generate


def _extend(
    function: Any, result: _Vector, emit: Callable[..., Any], on_bits: bool = False
) -> None:
    """Teach an operator or a NumPy function, of one or two arguments, to take vectors.

    Those are of floats or flags, or else, if it is `on_bits`, of the floats' bits.
    """
    unary = intrinsic(lambda _, a: (result(a), _on_vectors(emit)))
    binary = intrinsic(lambda _, a, b: (result(a, b), _on_vectors(emit)))

    def applies(*kinds: Any) -> bool:
        return _Vector in map(type, kinds) and (_BITS in kinds) == on_bits

    def of_one(a: Any) -> Any:
        return (lambda a: unary(a)) if applies(a) else None

    def of_two(a: Any, b: Any) -> Any:
        return (lambda a, b: binary(a, b)) if applies(a, b) else None

    options = {"forceinline": True, "_nrt": False}
    overload(function, options, strict=False)(of_one if emit.__code__.co_argcount == 2 else of_two)


def _define(function: Any, result_type: Callable[..., Any], generate: Callable[..., Any]) -> None:
    """Give a function of `lanes.py` its compiled form. `result_type` takes the arguments' types."""
    type_callable(function)(lambda _: result_type)
    lower_builtin(function, types.VarArg(types.Any))(generate)


def _call(builder: Any, name: str, *operands: Any, result: Any = _FLOATS.machine_type) -> Any:
    kind = ir.FunctionType(result, [operand.type for operand in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands)


def _each_lane(builder: Any, vector: Any) -> list[Any]:
    return [builder.extract_element(vector, _INDEX(lane)) for lane in range(LANES)]


def _arcsine(builder: Any, vector: Any) -> Any:
    for lane, sine in enumerate(_each_lane(builder, vector)):
        angle = _call(builder, "asin", sine, result=_DOUBLE)
        vector = builder.insert_element(vector, angle, _INDEX(lane))
    return vector


def _as_bits(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), ir.IntType(64))


def _bit_count(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = f"v{LANES}i64" if signature.return_type == _BITS else "i64"
    return _call(builder, f"llvm.ctpop.{kind}", values[0], result=values[0].type)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    if signature.args[0].layout != "C" or signature.args[0].dtype != types.float64:
        raise TypeError("vectors are loaded from and stored to contiguous float64 arrays only")
    array = context.make_array(signature.args[0])(context, builder, values[0])
    start = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(array.data, [start]), _FLOATS.machine_type.as_pointer())


def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_address(context, builder, signature, values), align=8)


def _store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    builder.store(values[2], _address(context, builder, signature, values), align=8)
    return context.get_dummy_value()


def _prefetch(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    index = context.cast(builder, values[1], signature.args[1], types.intp)
    address = builder.bitcast(builder.gep(array.data, [index]), cgutils.voidptr_t)
    for_reading, into_second_level, as_data = _INDEX(0), _INDEX(2), _INDEX(1)
    settings = for_reading, into_second_level, as_data
    _call(builder, "llvm.prefetch.p0", address, *settings, result=ir.VoidType())
    return context.get_dummy_value()


_extend(operator.add, _FLOATS, lambda builder, a, b: builder.fadd(a, b))
_extend(operator.sub, _FLOATS, lambda builder, a, b: builder.fsub(a, b))
_extend(operator.mul, _FLOATS, lambda builder, a, b: builder.fmul(a, b))
_extend(operator.truediv, _FLOATS, lambda builder, a, b: builder.fdiv(a, b))
_extend(operator.pow, _FLOATS, lambda builder, a, b: _call(builder, f"llvm.pow.v{LANES}f64", a, b))
_extend(np.abs, _FLOATS, lambda builder, a: _call(builder, f"llvm.fabs.v{LANES}f64", a))
_extend(np.sqrt, _FLOATS, lambda builder, a: _call(builder, f"llvm.sqrt.v{LANES}f64", a))
_extend(np.arcsin, _FLOATS, _arcsine)
# If either operand is NaN, the minimum and the maximum are `a`, but `fmax` is `b`.
for _least in (min, np.minimum):
    _extend(_least, _FLOATS, lambda on, a, b: on.select(on.fcmp_ordered("<", b, a), b, a))
for _most in (max, np.maximum):
    _extend(_most, _FLOATS, lambda on, a, b: on.select(on.fcmp_ordered(">", b, a), b, a))
_extend(np.fmax, _FLOATS, lambda on, a, b: on.select(on.fcmp_ordered(">", a, b), a, b))
_extend(operator.gt, _FLAGS, lambda builder, a, b: builder.fcmp_ordered(">", a, b))
_extend(operator.lt, _FLAGS, lambda builder, a, b: builder.fcmp_ordered("<", a, b))
_extend(operator.le, _FLAGS, lambda builder, a, b: builder.fcmp_ordered("<=", a, b))
_extend(operator.eq, _FLAGS, lambda builder, a, b: builder.fcmp_ordered("==", a, b))
_extend(operator.and_, _FLAGS, lambda builder, a, b: builder.and_(a, b))
_extend(operator.or_, _FLAGS, lambda builder, a, b: builder.or_(a, b))
_extend(float_bits, _BITS, lambda builder, a: builder.bitcast(a, _BITS.machine_type))
_extend(bits_float, _FLOATS, lambda builder, a: builder.bitcast(a, _FLOATS.machine_type), True)
_extend(operator.add, _BITS, lambda builder, a, b: builder.add(a, b), True)
_extend(operator.and_, _BITS, lambda builder, a, b: builder.and_(a, b), True)
_extend(operator.xor, _BITS, lambda builder, a, b: builder.xor(a, b), True)
_extend(operator.or_, _BITS, lambda builder, a, b: builder.or_(a, b), True)

_define(bit_count, lambda bits: bits, _bit_count)
_define(lanes.load, lambda array, start: _FLOATS, _load)
_define(lanes.store, lambda array, start, vector: types.none, _store)
_define(lanes.prefetch, lambda array, index: types.none, _prefetch)
_define(lanes.splat, lambda number: _FLOATS, _on_vectors(lambda _, number: number))
_define(lanes.where, lambda flags, a, b: _FLOATS, _on_vectors(ir.IRBuilder.select))
_fused = _on_vectors(lambda builder, *abc: _call(builder, f"llvm.fmuladd.v{LANES}f64", *abc))
_define(lanes.multiply_add, lambda a, b, c: _FLOATS, _fused)
_any = _on_vectors(lambda builder, flags: cgutils.is_not_null(builder, _as_bits(builder, flags)))
_define(lanes.in_any, lambda flags: types.boolean, _any)
_first = _on_vectors(lambda builder, flags: builder.cttz(_as_bits(builder, flags), _FLAG(0)))
_define(lanes.first_true, lambda flags: types.int64, _first)
_MAXIMUM = f"llvm.vector.reduce.fmax.v{LANES}f64"
_greatest = _on_vectors(lambda builder, a: _call(builder, _MAXIMUM, a, result=_DOUBLE))
_define(lanes.greatest, lambda vector: types.float64, _greatest)
_sum = _on_vectors(lambda builder, a: reduce(builder.fadd, _each_lane(builder, a)))
_define(lanes.lane_sum, lambda vector: types.float64, _sum)
