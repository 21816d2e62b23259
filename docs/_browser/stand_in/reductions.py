"""Sums, means, extremes and norms. Floats are added up in double precision."""

import math
from collections import namedtuple
from functools import partial
from typing import Any

import numpy as np

from stand_in.converting import to
from stand_in.dispatch import LINALG, METHOD, SPECIAL, TORCH, Function, operation
from stand_in.errors import refusal
from stand_in.kinds import Array, Kind, is_array, need_floats, promoted

Found = namedtuple("Found", "values indices")
Extremes = namedtuple("Extremes", "min max")


def axes(x: Array, dim: Any) -> Any:
    """For NumPy. In torch, no axes at all mean every axis."""
    dims = tuple(dim) if isinstance(dim, tuple | list) else (dim,)
    return (
        None
        if dims in ((), (None,)) or (not x.ndim and dims in ((0,), (-1,)))
        else dims
    )


def _accumulate(function: Function, x: Array, dtype: Kind, **options: Any) -> Array:
    x = to(x, dtype=dtype)
    if x.dtype.kind == "f":
        return function(x, dtype="float64", **options).astype(x.dtype)
    return to(function(x, dtype="int64", **options), dtype=dtype)


@operation("sum")
def total(
    x: Array, dim: Any = None, keepdim: bool = False, *, dtype: Kind = None
) -> Array:
    return _accumulate(np.sum, x, dtype, axis=axes(x, dim), keepdims=keepdim)


@operation("prod")
def prod(
    x: Array, dim: Any = None, keepdim: bool = False, *, dtype: Kind = None
) -> Array:
    return _accumulate(np.prod, x, dtype, axis=dim, keepdims=keepdim)


@operation("cumsum", in_place=True)
def cumsum(x: Array, dim: int, *, dtype: Kind = None) -> Array:
    return _accumulate(np.cumsum, x, dtype, axis=dim)


@operation("cumprod", in_place=True)
def cumprod(x: Array, dim: int, *, dtype: Kind = None) -> Array:
    return _accumulate(np.cumprod, x, dtype, axis=dim)


def _count(x: Array, dim: Any) -> int:
    return math.prod(x.shape[axis] for axis in axes(x, dim) or range(x.ndim))


@operation("mean")
def mean(
    x: Array, dim: Any = None, keepdim: bool = False, *, dtype: Kind = None
) -> Array:
    need_floats("mean", x := to(x, dtype=dtype))
    sums = total(x.astype("float64"), dim, keepdim)
    return (sums / _count(x, dim)).astype(x.dtype)


@operation("var")
def var(
    x: Array,
    dim: Any = None,
    unbiased: bool = True,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> Array:
    need_floats("A variance", x)
    if isinstance(dim, bool):
        dim, unbiased = None, dim
    wide = x.astype("float64")
    squares = total((wide - mean(wide, dim, True)) ** 2, dim, keepdim)
    freedom = _count(x, dim) - (unbiased if correction is None else correction)
    return (squares / max(freedom, 0)).astype(x.dtype)


@operation("std")
def std(*args: Any, **kwargs: Any) -> Array:
    return np.sqrt(var(*args, **kwargs))


def _with_mean(
    function: Function, x: Array, dim: Any = None, *, keepdim: bool = False, **how: Any
) -> tuple[Array, Array]:
    return function(x, dim, keepdim=keepdim, **how), mean(x, dim, keepdim)


operation("var_mean", TORCH)(partial(_with_mean, var))
operation("std_mean", TORCH)(partial(_with_mean, std))


def _along(
    function: Function, x: Array, dim: Any = None, keepdim: bool = False
) -> Array:
    return function(x, axis=axes(x, dim), keepdims=keepdim)


for name in "all", "amax", "amin", "any":
    operation(name)(partial(_along, getattr(np, name)))
operation("nansum")(lambda x, *a, **k: total(np.where(np.isnan(x), 0, x), *a, **k))
operation("count_nonzero")(lambda x, dim=None: total(x != 0, dim))


@operation("aminmax")
def aminmax(x: Array, *, dim: Any = None, keepdim: bool = False) -> Extremes:
    return Extremes(_along(np.amin, x, dim, keepdim), _along(np.amax, x, dim, keepdim))


def _place(
    function: Function, x: Array, dim: Any = None, keepdim: bool = False
) -> Array:
    if x.dtype == bool:
        raise refusal("This needs numbers, not True and False. Use .float() first.")
    return np.asarray(function(x, axis=dim, keepdims=keepdim), "int64")


operation("argmax")(partial(_place, np.argmax))
operation("argmin")(partial(_place, np.argmin))


def _extreme(name: str, x: Array, dim: Any = None, keepdim: bool = False) -> Any:
    if is_array(dim):
        return getattr(np, f"{name}imum")(*promoted(x, dim))
    if isinstance(dim, float | tuple | list) or (dim is None and keepdim):
        advice = f"{name} takes one dim, or a second tensor. See a{name} and clamp."
        raise refusal(advice, TypeError)
    values = _along(getattr(np, name), x, dim, keepdim)
    if dim is None:
        return values
    places = getattr(np, f"arg{name}")(x, axis=dim, keepdims=keepdim)
    return Found(values, np.asarray(places, "int64"))


operation("max")(partial(_extreme, "max"))
operation("min")(partial(_extreme, "min"))


@operation("logsumexp", TORCH, METHOD, SPECIAL)
def logsumexp(x: Array, dim: Any, keepdim: bool = False) -> Array:
    (x,) = promoted(x, to_float=True)
    top = np.nan_to_num(_along(np.amax, x, dim, True), posinf=0, neginf=0)
    sums = total(np.exp(x - top), dim, keepdim)
    return np.log(sums) + top.reshape(sums.shape)


operation("logcumsumexp")(lambda x, dim: np.logaddexp.accumulate(x, axis=dim))


@operation("vector_norm", LINALG)
def vector_norm(
    x: Array, ord: Any = 2, dim: Any = None, keepdim: bool = False
) -> Array:
    need_floats("A norm", x)
    if abs(ord) == math.inf:
        return _along(np.amax if ord > 0 else np.amin, np.abs(x), dim, keepdim)
    if ord == 0:
        return total(x != 0, dim, keepdim, dtype=x.dtype)
    return (total(np.abs(x) ** ord, dim, keepdim) ** (1 / ord)).astype(x.dtype)


@operation("norm")
def norm(x: Array, p: Any = "fro", dim: Any = None, keepdim: bool = False) -> Array:
    return vector_norm(x, 2 if p in ("fro", None) else p, dim, keepdim)


@operation("norm", LINALG)
def any_norm(
    x: Array, ord: Any = None, dim: Any = None, keepdim: bool = False
) -> Array:
    need_floats("A norm", x)
    return np.linalg.norm(x, ord, axes(x, dim), keepdim).astype(x.dtype)


@operation("matrix_norm", LINALG)
def matrix_norm(
    x: Array, ord: Any = "fro", dim: Any = (-2, -1), keepdim: bool = False
) -> Array:
    return any_norm(x, ord, dim, keepdim)


@operation("trace")
def trace(x: Array) -> Array:
    if x.ndim != 2:
        raise refusal(f"trace needs a matrix, not the shape {x.shape}.")
    return total(np.diagonal(x))


@operation("diff")
def diff(
    x: Array, n: int = 1, dim: int = -1, prepend: Array = None, append: Array = None
) -> Array:
    parts = [part for part in (prepend, x, append) if part is not None]
    return np.diff(np.concatenate(parts, dim, dtype=x.dtype, casting="no"), n, dim)


@operation("bincount")
def bincount(x: Array, weights: Array = None, minlength: int = 0) -> Array:
    counts = np.bincount(x.astype(np.intp, casting="same_kind"), weights, minlength)
    if weights is None:
        return counts.astype("int64")
    return counts.astype("float32" if weights.dtype == "float32" else "float64")
