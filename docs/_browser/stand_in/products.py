"""Products of vectors and matrices, and a little linear algebra."""

from collections import namedtuple
from functools import partial, reduce
from typing import Any

import numpy as np

from stand_in.dispatch import LINALG, METHOD, TORCH, F, operation
from stand_in.elementwise import add, mul
from stand_in.errors import Lacking, refusal
from stand_in.kinds import (
    Array,
    need_floats,
    need_one_kind,
    need_tensors,
    promoted,
    widest,
)
from stand_in.making import maker
from stand_in.reductions import total, vector_norm
from stand_in.tensor import wrap

Factors = namedtuple("Factors", "U S Vh")


@operation("matmul", TORCH, METHOD, LINALG)
def matmul(x: Array, other: Array) -> Array:
    need_tensors("A matrix product", x, other)
    need_one_kind("A matrix product", x, other)
    if x.dtype == bool:
        raise refusal("A matrix product needs numbers. Use .float() first.")
    try:
        return np.asarray(np.matmul(x, other), order="C")
    except ValueError:
        raise refusal(
            f"The shapes {x.shape} and {other.shape} cannot be multiplied. The first "
            "needs as many columns as the second has rows."
        ) from None


def _with_axes(name: str, ndims: tuple[int, int], x: Array, other: Array) -> Array:
    need_tensors(name, other)
    if (x.ndim, other.ndim) != ndims or x.shape[:-2] != other.shape[:-2]:
        raise refusal(f"{name} cannot take the shapes {x.shape} and {other.shape}.")
    return matmul(x, other)


for name, ndims in {
    "dot": (1, 1),
    "vdot": (1, 1),
    "mv": (2, 1),
    "mm": (2, 2),
    "bmm": (3, 3),
}.items():
    operation(name)(partial(_with_axes, name, ndims))


@operation("addmm", in_place=True)
def addmm(
    x: Array, mat1: Array, mat2: Array, *, beta: float = 1, alpha: float = 1
) -> Array:
    return add(mul(x, beta), _with_axes("addmm", (2, 2), mat1, mat2), alpha=alpha)


@operation("outer ger")
def outer(x: Array, vec2: Array) -> Array:
    if (x.ndim, vec2.ndim) != (1, 1):
        raise refusal(f"outer needs two vectors, not {x.shape} and {vec2.shape}.")
    return mul(x[:, None], vec2)


@operation("kron")
def kron(x: Array, other: Array) -> Array:
    kind = widest([x.dtype, other.dtype])
    return np.kron(x.astype(kind), other.astype(kind))


@maker("einsum", TORCH)
def einsum(equation: str, *operands: Any) -> Array:
    if isinstance(operands[0], list | tuple):
        (operands,) = operands
    if len({x.dtype for x in operands}) > 1 or operands[0].dtype == bool:
        raise NotImplementedError  # torch refuses only if a matrix product comes of it
    return np.asarray(np.einsum(equation, *operands), order="C")


@operation("tensordot", TORCH)
def tensordot(a: Array, b: Array, dims: Any = 2) -> Array:
    need_one_kind("tensordot", a, b)
    return np.tensordot(a, b, dims)


operation("inner")(lambda x, other: tensordot(x, other, ([-1], [-1])))
operation("vecdot", LINALG)(lambda x, y, *, dim=-1: total(mul(x, y), dim))
maker("multi_dot", LINALG)(lambda matrices: reduce(matmul, matrices))
operation("matrix_power", TORCH, METHOD, LINALG)(np.linalg.matrix_power)
operation("corrcoef")(
    lambda x: np.corrcoef(x).astype(promoted(x, to_float=True)[0].dtype)
)


@operation("cdist", TORCH)
def cdist(x1: Array, x2: Array, p: float = 2.0) -> Array:
    need_one_kind("cdist", x1, x2)
    return vector_norm(x1[..., :, None, :] - x2[..., None, :, :], p, -1)


@operation("pdist", TORCH, F)
def pdist(x: Array, p: float = 2.0) -> Array:
    return cdist(x, x, p)[np.triu_indices(len(x), 1)]


def _of_float_matrices(function: Any, *matrices: Array) -> Array:
    need_floats("Linear algebra", matrices[0])
    need_one_kind("Linear algebra", *matrices)
    return function(*matrices)


for name in "cholesky", "det", "eigvalsh", "inv", "solve":
    operation(name, LINALG)(partial(_of_float_matrices, getattr(np.linalg, name)))


@operation("svd", LINALG)
def svd(x: Array, full_matrices: bool = True) -> Factors:
    need_floats("svd", x)
    return Factors(*np.linalg.svd(x, full_matrices))


operation("svdvals", LINALG)(lambda x: svd(x, False).S)


class _Fit:
    """A least-squares fit, with the one part that does not depend on the method."""

    def __init__(self, solution: Array) -> None:
        self.solution = wrap(solution)

    def __getitem__(self, index: int) -> Any:
        return self.solution if index == 0 else self.others

    def __getattr__(self, name: str) -> Any:
        raise Lacking("any result of torch.linalg.lstsq but its solution")


@operation("lstsq", LINALG)
def lstsq(A: Array, B: Array) -> _Fit:
    return _Fit(_of_float_matrices(partial(np.linalg.lstsq, rcond=None), A, B)[0])
