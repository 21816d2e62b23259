"""Operations on each entry by itself."""

import math
from functools import partial
from typing import Any

import numpy as np

from stand_in.dispatch import METHOD, SPECIAL, TORCH, F, Function, operation
from stand_in.errors import refusal
from stand_in.kinds import (
    Array,
    Operand,
    common_shape,
    is_array,
    need_mask,
    need_one_kind,
    need_tensors,
    promoted,
)

AS_IN_NUMPY = "cos cosh exp exp2 expm1 log log10 log1p log2 sin sinh sqrt tan tanh"


def _of_floats(function: Function) -> Function:
    return lambda x: function(*promoted(x, to_float=True))


def _of_numbers(function: Function) -> Function:
    def apply(x: Array) -> Array:
        if x.dtype == bool:
            raise refusal("This needs numbers, not True and False. Use .float() first.")
        return function(x).astype(x.dtype)

    return apply


def _of_two(function: Function, to_float: bool = False) -> Function:
    return lambda x, other: function(*promoted(x, other, to_float=to_float))


def _of_two_tensors(name: str, function: Function, to_float: bool = False) -> Function:
    def apply(x: Array, other: Array) -> Array:
        need_tensors(name, other)
        return function(*promoted(x, other, to_float=to_float))

    return apply


def _by_math(function: Function) -> Function:
    return lambda x: np.vectorize(function, [x.dtype])(x)


sigmoid = _of_floats(lambda x: np.reciprocal(1 + np.exp(-x)))
erf = _of_floats(_by_math(math.erf))
relu = _of_numbers(lambda x: np.maximum(x, 0))

for names, function in {
    "acos arccos": np.arccos,
    "asin arcsin": np.arcsin,
    "atan arctan": np.arctan,
    "atanh arctanh": np.arctanh,
    "lgamma": _by_math(math.lgamma),
    "reciprocal": np.reciprocal,
    "rsqrt": lambda x: np.reciprocal(np.sqrt(x)),
    **{name: getattr(np, name) for name in AS_IN_NUMPY.split()},
}.items():
    operation(names, in_place=True)(_of_floats(function))
for name in "abs", "absolute", "ceil", "floor", "negative", "trunc":
    operation(name, in_place=True)(_of_numbers(getattr(np, name)))
operation("neg", in_place=True)(_of_numbers(np.negative))
operation("frac", in_place=True)(_of_numbers(lambda x: x - np.trunc(x)))
for name in "isfinite", "isinf", "isnan", "isneginf", "isposinf", "logical_not":
    operation(name)(partial(lambda function, x: function(x), getattr(np, name)))
operation("positive")(_of_numbers(np.positive))
operation("sigmoid", TORCH, METHOD, F, in_place=True)(sigmoid)
operation("expit", SPECIAL)(sigmoid)
operation("erf", TORCH, METHOD, SPECIAL, in_place=True)(erf)
operation("relu", TORCH, METHOD, F, in_place=True)(relu)
operation("tanh", F)(_of_floats(np.tanh))

for names, function in {
    "eq": np.equal,
    "ne not_equal": np.not_equal,
    "lt less": np.less,
    "le less_equal": np.less_equal,
    "gt greater": np.greater,
    "ge greater_equal": np.greater_equal,
}.items():
    operation(names, in_place=True)(_of_two(function))
for name in "logical_and", "logical_or", "logical_xor", "maximum", "minimum":
    operation(name)(_of_two_tensors(name, getattr(np, name)))
for name in "arctan2", "hypot", "logaddexp":
    operation(name)(_of_two_tensors(name, getattr(np, name), to_float=True))
operation("atan2")(_of_two_tensors("atan2", np.arctan2, to_float=True))
operation("copysign")(_of_two(np.copysign, to_float=True))
operation("fmod")(_of_two(np.fmod))


def _bitwise(function: Function) -> Function:
    def apply(*operands: Operand) -> Array:
        arrays = promoted(*operands)
        if arrays[0].dtype.kind == "f":
            raise refusal("&, |, ^ and ~ need True and False, or whole numbers.")
        return function(*arrays)

    return apply


BITWISE = {
    "and": _bitwise(np.bitwise_and),
    "or": _bitwise(np.bitwise_or),
    "xor": _bitwise(np.bitwise_xor),
    "not": _bitwise(np.invert),
    "left_shift": _bitwise(np.left_shift),
    "right_shift": _bitwise(np.right_shift),
}
for name, function in BITWISE.items():
    operation(f"bitwise_{name}", in_place=True, takes="anything")(function)


@operation("add", in_place=True, takes="anything")
def add(x: Operand, other: Operand, *, alpha: Operand = 1) -> Array:
    return np.add(*promoted(x, other if alpha == 1 else mul(other, alpha)))


@operation("sub subtract", in_place=True, takes="anything")
def sub(x: Operand, other: Operand, *, alpha: Operand = 1) -> Array:
    if any(np.asarray(operand).dtype == bool for operand in (x, other)):
        raise refusal("True and False cannot be subtracted. Use ~, or .float() first.")
    return np.subtract(*promoted(x, other if alpha == 1 else mul(other, alpha)))


@operation("mul multiply", in_place=True, takes="anything")
def mul(x: Operand, other: Operand) -> Array:
    return np.multiply(*promoted(x, other))


@operation("div divide true_divide", in_place=True, takes="anything")
def div(x: Operand, other: Operand, *, rounding_mode: str | None = None) -> Array:
    if rounding_mode == "floor":
        return floor_divide(x, other)
    quotient = np.divide(*promoted(x, other, to_float=True))
    if rounding_mode == "trunc":
        return np.trunc(quotient).astype(_divisible(x, other)[0].dtype)
    if rounding_mode is not None:
        raise refusal(f"There is no rounding_mode {rounding_mode!r}.")
    return quotient


@operation("floor_divide", in_place=True, takes="anything")
def floor_divide(x: Operand, other: Operand) -> Array:
    return np.floor_divide(*_divisible(x, other))


@operation("remainder", in_place=True, takes="anything")
def remainder(x: Operand, other: Operand) -> Array:
    return np.remainder(*_divisible(x, other))


def _divisible(x: Operand, other: Operand) -> list[Array]:
    x, other = promoted(x, other)
    if other.dtype.kind != "f" and not other.all():
        raise refusal("ZeroDivisionError")
    return [x, other]


@operation("pow", in_place=True, takes="anything")
def power(x: Operand, exponent: Operand) -> Array:
    return np.power(*promoted(x, exponent))


@operation("square", in_place=True)
def square(x: Array) -> Array:
    return power(x, 2)


@operation("sign sgn", in_place=True)
def sign(x: Array) -> Array:
    return x.copy() if x.dtype == bool else (x > 0).astype(x.dtype) - (x < 0)


@operation("round", in_place=True)
def rounded(x: Array, *, decimals: int = 0) -> Array:
    return np.round(x, decimals).astype(x.dtype)


@operation("clamp clip", in_place=True)
def clamp(x: Array, min: Operand = None, max: Operand = None) -> Array:
    if min is None and max is None:
        raise refusal("clamp needs a min or a max.")
    if any(
        is_array(a) and a.ndim and isinstance(b, int | float)
        for a, b in ((min, max), (max, min))
    ):
        raise refusal(
            "clamp's limits must be both tensors, or both numbers.", TypeError
        )
    if min is not None:
        x = np.maximum(*promoted(x, min))
    return x if max is None else np.minimum(*promoted(x, max))


operation("clamp_min", in_place=True)(lambda x, min: clamp(x, min=min))
operation("clamp_max", in_place=True)(lambda x, max: clamp(x, max=max))


@operation("where", TORCH)
def where(condition: Array, input: Operand = None, other: Operand = None) -> Any:
    if input is None and other is None:
        return tuple(index.astype("int64") for index in np.nonzero(condition))
    need_mask("where", condition if condition.dtype != "uint8" else condition != 0)
    choices = promoted(input, other)
    common_shape(condition, *choices)
    return np.where(condition, *choices)


operation("where", METHOD)(lambda x, condition, other: where(condition, x, other))


@operation("lerp", in_place=True)
def lerp(x: Array, end: Array, weight: Operand) -> Array:
    need_tensors("lerp", end)
    need_one_kind("lerp", x, end)
    return add(x, mul(weight, sub(end, x)))


@operation("addcmul", in_place=True)
def addcmul(x: Array, tensor1: Array, tensor2: Array, *, value: Operand = 1) -> Array:
    need_tensors("addcmul", tensor1, tensor2)
    return add(x, mul(mul(value, tensor1), tensor2))


@operation("addcdiv", in_place=True)
def addcdiv(x: Array, tensor1: Array, tensor2: Array, *, value: Operand = 1) -> Array:
    need_tensors("addcdiv", tensor1, tensor2)
    return add(x, div(mul(value, tensor1), tensor2))


@operation("xlogy", TORCH, METHOD, SPECIAL, takes="anything")
def xlogy(x: Operand, other: Operand) -> Array:
    x, other = promoted(x, other, to_float=True)
    return where((x == 0) & ~np.isnan(other), 0, x * np.log(other))


@operation("logit", TORCH, METHOD, SPECIAL, in_place=True)
def logit(x: Array, eps: float | None = None) -> Array:
    (x,) = promoted(x if eps is None else clamp(x, eps, 1 - eps), to_float=True)
    return np.log(x / (1 - x))


@operation("heaviside")
def heaviside(x: Array, values: Array) -> Array:
    need_tensors("heaviside", values)
    need_one_kind("heaviside", x, values)
    return where(x == 0, values, (x > 0).astype(x.dtype))


@operation("nan_to_num", in_place=True)
def nan_to_num(
    x: Array, nan: float = 0.0, posinf: float | None = None, neginf: float | None = None
) -> Array:
    return np.nan_to_num(x, nan=nan, posinf=posinf, neginf=neginf)


@operation("isclose")
def isclose(
    x: Array,
    other: Array,
    rtol: float = 1e-5,
    atol: float = 1e-8,
    equal_nan: bool = False,
) -> Array:
    need_tensors("isclose", other)
    need_one_kind("isclose", x, other)
    common_shape(x, other)
    return np.isclose(x, other, rtol, atol, equal_nan)


@operation("allclose")
def allclose(*args: Any, **kwargs: Any) -> bool:
    return bool(isclose(*args, **kwargs).all())


@operation("equal")
def equal(x: Array, other: Array) -> bool:
    need_tensors("equal", other)
    return bool(np.array_equal(x, other))


operation("isin", TORCH, takes="anything")(lambda x, among: np.isin(x, among))
