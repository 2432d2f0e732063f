"""A vector of LANES single-precision numbers, for Numba kernels.

Mixture scoring puts one frame in each lane. LLVM maps the vector to whatever registers the
processor has, which its auto-vectoriser does not manage for loops this short.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 32
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTS = ir.VectorType(ir.IntType(32), LANES)
_MAY_FUSE = ("contract",)


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="vector")


_vector = VectorType()
register_model(VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _operation(result: Any) -> Callable[[Callable[..., Any]], Any]:
    """Makes a kernel operation from a function that emits its instructions."""

    def define(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: list[Any]) -> Any:
            pairs = zip(values, signature.args, strict=True)
            return emit(builder, *(_lower(context, builder, *pair) for pair in pairs))

        typers = (
            lambda _, a: (result(a), generate),
            lambda _, a, b: (result(a, b), generate),
            lambda _, a, b, c: (result(a, b, c), generate),
        )
        return intrinsic(typers[emit.__code__.co_argcount - 2])

    return define


def _lower(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    """An array becomes a pointer to its data, and a float is copied to every lane."""
    if isinstance(kind, types.Array):
        return context.make_array(kind)(context, builder, value).data
    if isinstance(kind, types.Float):
        single = context.cast(builder, value, kind, types.float32)
        first = builder.insert_element(_FLOATS(None), single, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _INTS(None))
    return value


def _row(builder: Any, data: Any, row: Any) -> Any:
    return builder.gep(builder.bitcast(data, _FLOATS.as_pointer()), [row])


@_operation(_vector)
def load(builder: Any, data: Any, row: Any) -> Any:
    """A row of a contiguous float32 array whose last axis is LANES long. Bounds are not checked."""
    return builder.load(_row(builder, data, row), align=4)


@_operation(types.void)
def store(builder: Any, data: Any, row: Any, value: Any) -> None:
    builder.store(value, _row(builder, data, row), align=4)


@_operation(_vector)
def splat(builder: Any, value: Any) -> Any:
    return value


@_operation(_vector)
def maximum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@_operation(types.float32)
def total(builder: Any, value: Any) -> Any:
    kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _FLOATS])
    name = f"llvm.vector.reduce.fadd.v{LANES}f32"
    reduce = cgutils.get_or_insert_function(builder.module, kind, name)
    return builder.call(reduce, [ir.FloatType()(-0.0), value], fastmath=("reassoc",))


def _polynomial(builder: Any, x: Any, coefficients: list[float]) -> Any:
    value = _FLOATS(coefficients[-1])
    for coefficient in coefficients[-2::-1]:
        product = builder.fmul(value, x, flags=_MAY_FUSE)
        value = builder.fadd(product, _FLOATS(coefficient), flags=_MAY_FUSE)
    return value


@_operation(_vector)
def exp(builder: Any, x: Any) -> Any:
    """For x up to 0, as 2^n * 2^f. It stops at 2^-60, before slow subnormal numbers can arise."""
    power = builder.fmul(x, _FLOATS(1 / math.log(2)))
    power = builder.select(builder.fcmp_ordered(">", power, _FLOATS(-60)), power, _FLOATS(-60))
    whole = builder.fptosi(builder.fsub(power, _FLOATS(0.5)), _INTS)
    fraction = builder.fsub(power, builder.sitofp(whole, _FLOATS))
    taylor = [math.log(2) ** k / math.factorial(k) for k in range(7)]
    bits = builder.bitcast(_polynomial(builder, fraction, taylor), _INTS)
    return builder.bitcast(builder.add(bits, builder.shl(whole, _INTS(23))), _FLOATS)


@_operation(_vector)
def log(builder: Any, x: Any) -> Any:
    """For positive x, as n log 2 + 2 atanh((m - 1) / (m + 1)) with m near 1."""
    bits, root_half = builder.bitcast(x, _INTS), _INTS(0x3F3504F3)
    whole = builder.ashr(builder.sub(bits, root_half), _INTS(23))
    near_one = builder.bitcast(builder.sub(bits, builder.shl(whole, _INTS(23))), _FLOATS)
    ratio = builder.fdiv(builder.fsub(near_one, _FLOATS(1)), builder.fadd(near_one, _FLOATS(1)))
    series = _polynomial(builder, builder.fmul(ratio, ratio), [2 / k for k in (1, 3, 5, 7)])
    exponent = builder.fmul(builder.sitofp(whole, _FLOATS), _FLOATS(math.log(2)))
    return builder.fadd(exponent, builder.fmul(ratio, series))


def _overload(python_operator: Any, instruction: str) -> None:
    operation = _operation(_vector)(
        lambda builder, a, b: getattr(builder, instruction)(a, b, flags=_MAY_FUSE)
    )
    overload(python_operator)(
        lambda a, b: (lambda a, b: operation(a, b)) if _vector in (a, b) else None
    )


_overload(operator.add, "fadd")
_overload(operator.sub, "fsub")
_overload(operator.mul, "fmul")
_overload(operator.truediv, "fdiv")
