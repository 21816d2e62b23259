"""Operations that put entries in order."""

from typing import Any

import numpy as np

from stand_in.dispatch import TORCH, operation
from stand_in.errors import refusal
from stand_in.kinds import Array, Operand, need_floats
from stand_in.reductions import Found


@operation("sort")
def sort(
    x: Array, dim: int = -1, descending: bool = False, *, stable: bool = False
) -> Found:
    """Equal entries always keep their order."""
    if descending:
        backwards = np.argsort(np.flip(x, dim), dim, kind="stable")
        order = x.shape[dim] - 1 - np.flip(backwards, dim)
    else:
        order = np.argsort(x, dim, kind="stable")
    return Found(np.take_along_axis(x, order, dim), order.astype("int64"))


operation("argsort")(lambda *args, **kwargs: sort(*args, **kwargs).indices)


@operation("topk")
def topk(
    x: Array, k: int, dim: int = -1, largest: bool = True, sorted: bool = True
) -> Found:
    found = sort(x, dim, descending=largest)
    if not 0 <= k <= x.shape[dim]:
        raise refusal(f"There are no {k} entries to take among {x.shape[dim]}.")
    return Found(*(part.take(np.arange(int(k), dtype=np.intp), dim) for part in found))


@operation("kthvalue")
def kthvalue(x: Array, k: int, dim: int = -1, keepdim: bool = False) -> Found:
    found = topk(x, k, dim, largest=False)
    return Found(*(part.take([-1] if keepdim else -1, dim) for part in found))


@operation("median")
def median(x: Array, dim: int | None = None, keepdim: bool = False) -> Any:
    """Of two in the middle, torch takes the lower."""
    if dim is None:
        return median(x.ravel(), 0).values
    return kthvalue(x, (x.shape[dim] + 1) // 2, dim, keepdim)


@operation("quantile")
def quantile(
    x: Array, q: Operand, dim: int | None = None, keepdim: bool = False
) -> Array:
    need_floats("quantile", x)
    return np.quantile(x, q, dim, keepdims=keepdim).astype(x.dtype)


@operation("unique")
def unique(
    x: Array,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Any:
    values, inverse, counts = np.unique(x, False, True, True, dim)
    extras = [inverse.reshape(x.shape if dim is None else -1)] * return_inverse
    extras += [counts] * return_counts
    return (values, *(extra.astype("int64") for extra in extras)) if extras else values


@operation("searchsorted", TORCH)
def searchsorted(
    line: Array, values: Operand, *, right: bool = False, side: Any = "left"
) -> Array:
    values = np.asarray(
        values, line.dtype if type(values) is float and line.dtype.kind == "f" else None
    )
    return np.asarray(
        np.searchsorted(line, values, "right" if right else side), "int64"
    )


@operation("bucketize", TORCH, takes="anything")
def bucketize(x: Operand, boundaries: Array, *, right: bool = False) -> Array:
    return searchsorted(boundaries, x, right=right)
