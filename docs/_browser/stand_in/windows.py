"""Operations that slide a window over a tensor."""

from functools import partial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stand_in.dispatch import METHOD, TORCH, F, operation
from stand_in.errors import refusal
from stand_in.kinds import Array, need_one_kind
from stand_in.shapes import axis

Pair = Any  # for rows and for columns, or one number for both


def _pair(size: Pair) -> tuple[int, int]:
    rows, columns = size if isinstance(size, tuple | list) else (size, size)
    return rows, columns


@operation("unfold", METHOD)
def unfold(x: Array, dimension: int, size: int, step: int) -> Array:
    dim = axis(x, dimension)
    if size > x.shape[dim]:
        raise refusal(f"A window of {size} does not fit in {x.shape[dim]} entries.")
    windows = sliding_window_view(x, size, dim, writeable=step >= size)
    return windows[*[slice(None)] * dim, ::step]


@operation("pad", F)
def padded(
    x: Array, pad: Any, mode: str = "constant", value: float | None = None
) -> Array:
    if len(pad) % 2 or len(pad) > 2 * x.ndim:
        raise refusal("pad needs two numbers for each axis that it pads, last first.")
    if mode != "constant":
        raise NotImplementedError
    ends = np.array([*pad, *[0] * (2 * x.ndim - len(pad))], np.intp).reshape(-1, 2)[
        ::-1
    ]
    cuts = np.maximum(-ends, 0)
    kept = x[*(slice(a, n - b) for (a, b), n in zip(cuts, x.shape, strict=True))]
    return np.pad(kept, np.maximum(ends, 0), constant_values=value or 0)


def _windows(x: Array, size: Pair, stride: Pair, padding: Pair = 0) -> Array:
    """Of shape (n, channels, rows, columns, height, width)."""
    (height, width), (down, across), (top, left) = map(_pair, (size, stride, padding))
    x = padded(x, (left, left, top, top))
    return unfold(unfold(x, x.ndim - 2, height, down), x.ndim - 1, width, across)


def _pool(function: Any, x: Array, kernel_size: Pair, stride: Pair = None) -> Array:
    if x.ndim not in (3, 4) or x.dtype.kind != "f":
        raise NotImplementedError
    return function(_windows(x, kernel_size, stride or kernel_size), axis=(-2, -1))


operation("avg_pool2d", F)(partial(_pool, np.mean))
operation("max_pool2d", F, TORCH)(partial(_pool, np.max))


@operation("unfold", F)
def columns(
    x: Array, kernel_size: Pair, *, padding: Pair = 0, stride: Pair = 1
) -> Array:
    windows = _windows(x, kernel_size, stride, padding).transpose(0, 1, 4, 5, 2, 3)
    return windows.reshape(len(x), -1, windows.shape[4] * windows.shape[5]).copy()


@operation("fold", F)
def fold(
    x: Array,
    output_size: Pair,
    kernel_size: Pair,
    *,
    padding: Pair = 0,
    stride: Pair = 1,
) -> Array:
    height, width = _pair(output_size)
    channels = x.shape[1] // np.prod(_pair(kernel_size))
    shape = len(x), channels, height, width
    # Each pixel's number, counted from 1, shows where its copies went. Padding has 0.
    numbers = np.arange(1, np.prod(shape) + 1).reshape(shape)
    places = columns(numbers, kernel_size, padding=padding, stride=stride)
    if places.shape != x.shape:
        raise refusal(f"fold needs the shape {places.shape}, not {x.shape}.")
    sums = np.zeros(numbers.size + 1, x.dtype)
    np.add.at(sums, places, x)
    return sums[1:].reshape(shape)


@operation("conv2d", F, TORCH)
def conv2d(
    x: Array, weight: Array, bias: Array = None, stride: Pair = 1, padding: Pair = 0
) -> Array:
    need_one_kind("conv2d", x, weight)
    if x.ndim == weight.ndim == 4 and x.shape[1] != weight.shape[1]:
        raise refusal(f"Filters of shape {weight.shape} do not fit images {x.shape}.")
    windows = _windows(x, weight.shape[2:], stride, padding)
    result = np.einsum("ndrcuv,hduv->nhrc", windows, weight, order="C")
    return result if bias is None else result + bias[:, None, None]


@operation("conv_transpose2d", F, TORCH)
def conv_transpose2d(
    x: Array, weight: Array, bias: Array = None, stride: Pair = 1, padding: Pair = 0
) -> Array:
    (down, across), (top, left) = _pair(stride), _pair(padding)
    (n, channels, rows, columns), (height, width) = x.shape, weight.shape[2:]
    shape = n, channels, (rows - 1) * down + 1, (columns - 1) * across + 1
    spaced = np.zeros(shape, x.dtype)
    spaced[:, :, ::down, ::across] = x
    spaced = padded(spaced, [width - 1 - left] * 2 + [height - 1 - top] * 2)
    return conv2d(spaced, np.flip(weight, (2, 3)).swapaxes(0, 1), bias)


@operation("interpolate", F)
def interpolate(
    x: Array,
    size: Pair = None,
    scale_factor: float = 1,
    mode: str = "nearest",
    align_corners: bool | None = None,
) -> Array:
    if x.ndim != 4 or scale_factor % 1 or (mode != "nearest") != bool(align_corners):
        raise NotImplementedError
    old = x.shape[2:]
    new = _pair(size) if size else [n * int(scale_factor) for n in old]
    down, across = (_blend(*sides, mode) for sides in zip(old, new, strict=True))
    return (down @ x @ across.T).astype(x.dtype)


def _blend(old: int, new: int, mode: str) -> Array:
    """Each old pixel's share in each new one. Past an edge, the edge is repeated."""
    if mode == "nearest":
        return np.eye(old)[np.arange(new) * old // new]
    pixels = np.arange(-2, old + 2)
    gap = np.abs(np.linspace(0, old - 1, new)[:, None] - pixels)
    near, far = (1.25 * gap - 2.25) * gap**2 + 1, -0.75 * (gap - 1) * (gap - 2) ** 2
    shares = {
        "bilinear": np.maximum(1 - gap, 0),
        "bicubic": np.where(gap <= 1, near, far * (gap < 2)),
    }[mode]
    return shares @ np.eye(old)[pixels.clip(0, old - 1)]
