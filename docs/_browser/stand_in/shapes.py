"""The same entries in another arrangement. What is a view in torch is one here."""

import math
from contextlib import suppress
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np

from stand_in.dispatch import METHOD, TORCH, operation
from stand_in.errors import Lacking, refusal
from stand_in.kinds import Array, common_shape, is_array, need_tensors, widest
from stand_in.making import maker, sizes
from stand_in.tensor import Tensor


def axis(x: Array, dim: int) -> int:
    """Counted from the first."""
    ndim = max(x.ndim, 1)
    if not -ndim <= dim < ndim:
        raise refusal(f"There is no dim {dim} among {x.ndim} axes.", IndexError)
    return int(dim % ndim)


@operation("reshape")
def reshape(x: Array, *given: Any, shape: Any = None) -> Array:
    shape = sizes(given) if shape is None else shape
    if min(shape, default=0) >= -1:  # NumPy would take -2 for -1
        with suppress(ValueError):
            return x.reshape(shape)
    raise refusal(f"The shape {x.shape} cannot be made {shape}.")


@operation("view", METHOD)
def view(x: Array, *shape: Any) -> Array:
    result = reshape(x, *shape)
    if x.size and not np.may_share_memory(x, result):
        # torch may well refuse, but it does not always lay out a result as NumPy does.
        raise Lacking("Tensor.view of a tensor that is not contiguous (use reshape)")
    return result


operation("view_as", METHOD)(lambda x, other: view(x, other.shape))
operation("reshape_as", METHOD)(lambda x, other: reshape(x, other.shape))
operation("ravel")(lambda x: x.ravel())


@operation("flatten")
def flatten(x: Array, start_dim: int = 0, end_dim: int = -1) -> Array:
    start, end = axis(x, start_dim), axis(x, end_dim) + 1
    if start >= end:
        raise refusal("flatten's start_dim comes after its end_dim.")
    return x.reshape(*x.shape[:start], math.prod(x.shape[start:end]), *x.shape[end:])


@operation("unflatten")
def unflatten(x: Array, dim: int, sizes: Any) -> Array:
    dim = axis(x, dim)
    return reshape(x, *x.shape[:dim], *sizes, *x.shape[dim + 1 :])


@operation("squeeze")
def squeeze(x: Array, dim: Any = None) -> Array:
    dims = range(x.ndim) if dim is None else [axis(x, d) for d in sizes((dim,))]
    return x.reshape([n for d, n in enumerate(x.shape) if n != 1 or d not in dims])


@operation("transpose swapaxes swapdims")
def transpose(x: Array, dim0: int, dim1: int) -> Array:
    return np.swapaxes(x, dim0, dim1)


@operation("t")
def t(x: Array) -> Array:
    if x.ndim > 2:
        raise refusal(f"t needs at most 2 axes, not {x.ndim}. Use .mT.")
    return x.T


@operation("permute")
def permute(x: Array, *given: Any, dims: Any = None) -> Array:
    dims = [axis(x, dim) for dim in (sizes(given) if dims is None else dims)]
    if sorted(dims) != list(range(x.ndim)):
        raise refusal(f"permute needs each of the {x.ndim} axes once.")
    return x.transpose(dims)


operation("unsqueeze")(lambda x, dim: np.expand_dims(x, int(dim)))
operation("movedim moveaxis")(np.moveaxis)
for name, getter in {
    "T": lambda tensor: tensor.permute(tuple(range(tensor.ndim))[::-1]),
    "mT": lambda tensor: tensor.transpose(-2, -1),
}.items():
    setattr(Tensor, name, property(getter))


@operation("expand", METHOD)
@operation("broadcast_to")
def expand(x: Array, *given: Any) -> Array:
    wanted = sizes(given)
    own = ((-1,) * len(wanted) + x.shape)[-len(wanted) :] if wanted else ()
    try:
        shape = [old if n == -1 else n for n, old in zip(wanted, own, strict=True)]
        return np.broadcast_to(x, shape)
    except ValueError:
        raise refusal(f"The shape {x.shape} cannot be expanded to {wanted}.") from None


operation("expand_as", METHOD)(lambda x, other: expand(x, other.shape))
operation("broadcast_tensors", TORCH)(
    lambda *xs: tuple(expand(x, common_shape(*xs)) for x in xs)
)


@operation("tile")
def tile(x: Array, *counts: Any) -> Array:
    return np.tile(x, sizes(counts))


@operation("repeat", METHOD)
def repeat(x: Array, *counts: Any) -> Array:
    if len(sizes(counts)) < x.ndim:
        raise refusal(f"repeat needs a count for each of the {x.ndim} axes.")
    return tile(x, *counts)


@operation("repeat_interleave")
def repeat_interleave(x: Array, repeats: Any, dim: int | None = None) -> Array:
    return np.repeat(x, np.asarray(repeats).astype(np.intp, casting="same_kind"), dim)


@operation("flip")
def flip(x: Array, *given: Any, dims: Any = None) -> Array:
    return np.flip(x, sizes(given) if dims is None else tuple(dims)).copy()


operation("flipud")(lambda x: flip(x, 0))
operation("fliplr")(lambda x: flip(x, 1))
operation("rot90")(lambda x, k=1, dims=(0, 1): np.rot90(x, k, dims).copy())
operation("roll")(lambda x, shifts, dims=None: np.roll(x, shifts, dims))


def _join(function: Any, tensors: Any, dim: int = 0) -> Array:
    if not isinstance(tensors, list | tuple):
        raise refusal("Give the tensors to join in a list.", TypeError)
    if not tensors:
        raise refusal("There are no tensors to join.")
    need_tensors("Joining", *tensors)
    kind = widest([x.dtype for x in tensors])
    if function is np.concatenate:  # torch passes over an empty vector
        tensors = [x for x in tensors if x.shape != (0,)] or tensors
    try:
        joined = function([x.astype(kind, copy=False) for x in tensors], dim)
    except np.exceptions.AxisError:
        raise
    except ValueError:
        shapes = ", ".join(dict.fromkeys(str(x.shape) for x in tensors))
        raise refusal(f"Tensors of shape {shapes} cannot be joined so.") from None
    return np.ascontiguousarray(joined)


maker("cat concat concatenate", TORCH)(partial(_join, np.concatenate))
maker("stack", TORCH)(partial(_join, np.stack))
for name in "column_stack", "hstack", "vstack":
    maker(name, TORCH)(partial(_join, lambda xs, _, name=name: getattr(np, name)(xs)))


@operation("split")
def split(x: Array, split_size: Any, dim: int = 0) -> tuple[Array, ...]:
    length = x.shape[axis(x, dim)]
    if not isinstance(split_size, list | tuple):
        return tuple(np.split(x, range(split_size, length, split_size), dim))
    if sum(split_size) != length:
        raise refusal(f"The sizes {split_size} do not add up to {length}.")
    return tuple(np.split(x, list(accumulate(split_size))[:-1], dim))


@operation("chunk")
def chunk(x: Array, chunks: int, dim: int = 0) -> tuple[Array, ...]:
    return split(x, math.ceil(x.shape[axis(x, dim)] / chunks), dim)


@operation("tensor_split")
def tensor_split(x: Array, sections: Any, dim: int = 0) -> tuple[Array, ...]:
    return tuple(
        np.array_split(x, sections.tolist() if is_array(sections) else sections, dim)
    )


@operation("select")
def select(x: Array, dim: int, index: int) -> Array:
    return np.moveaxis(x, dim, 0)[int(index), ...]


@operation("unbind")
def unbind(x: Array, dim: int = 0) -> tuple[Array, ...]:
    return tuple(select(x, dim, index) for index in range(x.shape[axis(x, dim)]))


@operation("narrow")
def narrow(x: Array, dim: int, start: int, length: int) -> Array:
    part = x.swapaxes(0, dim)[start:][:length]
    if len(part) != length:
        raise refusal(f"{length} entries from {start} on do not fit in {x.shape}.")
    return part.swapaxes(0, dim)


@operation("diagonal")
def diagonal(x: Array, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Array:
    line = np.diagonal(x, offset, dim1, dim2)
    line.flags.writeable = x.flags.writeable
    return line


@operation("diag")
def diag(x: Array, diagonal: int = 0) -> Array:
    if x.ndim not in (1, 2):
        raise refusal(f"diag needs a vector or a matrix, not the shape {x.shape}.")
    return np.diag(x, diagonal).copy()


@operation("diag_embed")
def diag_embed(x: Array) -> Array:
    matrices = np.zeros((*x.shape, x.shape[-1]), x.dtype)
    diagonal(matrices, 0, -2, -1)[...] = x
    return matrices


def _triangle(function: Any, x: Array, diagonal: int = 0) -> Array:
    if x.ndim < 2:
        raise refusal(f"A triangle needs at least 2 axes, not the shape {x.shape}.")
    return function(x, int(diagonal))


operation("tril", in_place=True)(partial(_triangle, np.tril))
operation("triu", in_place=True)(partial(_triangle, np.triu))
