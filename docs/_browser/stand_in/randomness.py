"""Random draws that equal torch's, so that a checker's cases are the same here."""

import math
import random
from functools import partial
from typing import Any

import numpy as np

from stand_in.dispatch import TORCH, operation
from stand_in.errors import Lacking, refusal
from stand_in.kinds import Array, Kind, need_floats
from stand_in.making import maker, sizes
from stand_in.sorting import topk
from stand_in.tensor import device as check_device

FLOAT32, FLOAT64 = np.dtype("float32"), np.dtype("float64")
BLOCK = 16  # torch fills a tensor of at least this size by another method


class Generator:
    """The Mersenne Twister, which Python has too, but seeds in another way."""

    def __init__(self, device: Any = "cpu") -> None:
        check_device(str(device))
        self._twister = random.Random()
        self._spare: float | None = None

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise Lacking(f"Generator.{name}")

    def manual_seed(self, seed: int) -> "Generator":
        state = [int(seed) % 2**32]
        for place in range(1, 624):
            state.append((1812433253 * (state[-1] ^ state[-1] >> 30) + place) % 2**32)
        self._twister.setstate((3, (*state, 624), None))
        self._spare = None
        return self

    def _words(self, count: int, wide: bool = False) -> Array:
        if wide:
            high, low = self._words(2 * count).reshape(-1, 2).T
            return high << np.uint64(32) | low
        return np.frombuffer(self._twister.randbytes(4 * count), "<u4").astype("uint64")

    def _uniform(self, count: int, kind: Kind) -> Array:
        bits = {"float32": 24, "float64": 53}[kind.name]
        words = self._words(count, wide=bits > 32)
        return (words % np.uint64(2**bits) / 2.0**bits).astype(kind)

    def _normal(self, count: int, kind: Kind) -> Array:
        """Box and Muller's method makes two normal draws from two uniform ones."""
        if count < BLOCK:
            return np.array([self._one_normal() for _ in range(count)], kind)
        draws, whole = self._uniform(count, kind), count - count % BLOCK
        draws[:whole] = _in_blocks(draws[:whole])
        if whole < count:
            draws[-BLOCK:] = _in_blocks(self._uniform(BLOCK, kind))
        return draws

    def _one_normal(self) -> float:
        spare, self._spare = self._spare, None
        if spare is not None:
            return spare
        turn, share = self._uniform(2, FLOAT64)
        radius = math.sqrt(-2 * math.log1p(-share))
        self._spare = radius * math.sin(math.tau * turn)
        return radius * math.cos(math.tau * turn)


def _in_blocks(uniform: Array) -> Array:
    share, turn = uniform.reshape(-1, 2, BLOCK // 2).swapaxes(0, 1)
    radius, angle = np.sqrt(-2 * np.log(1 - share)), math.tau * turn
    return np.stack([radius * np.cos(angle), radius * np.sin(angle)], axis=1).ravel()


DEFAULT = Generator()


def _draw(
    method: Any, *size: Any, generator: Generator | None = None, dtype: Kind = FLOAT32
) -> Array:
    shape = sizes(size)
    return method(generator or DEFAULT, math.prod(shape), dtype).reshape(shape)


def _draw_like(method: Any, x: Array) -> Array:
    return _draw(method, x.shape, dtype=x.dtype)


for name, method in ("rand", Generator._uniform), ("randn", Generator._normal):
    maker(name, TORCH)(partial(_draw, method))
    operation(f"{name}_like", TORCH)(partial(_draw_like, method))


@maker("randint", TORCH)
def randint(*given: Any, size: Any = None, generator: Generator | None = None) -> Array:
    *limits, shape = given if size is None else (*given, size)
    low, high = map(int, limits if len(limits) == 2 else (0, *limits))
    words = (generator or DEFAULT)._words(math.prod(shape), wide=high - low >= 2**28)
    return ((words % np.uint64(high - low)).astype("int64") + low).reshape(shape)


@maker("randperm", TORCH)
def randperm(n: int, *, generator: Generator | None = None) -> Array:
    order = list(range(n))
    for place, word in enumerate((generator or DEFAULT)._words(n - 1).tolist()):
        other = place + word % (n - place)
        order[place], order[other] = order[other], order[place]
    return np.array(order, "int64")


@operation("multinomial")
def multinomial(
    x: Array,
    num_samples: int,
    replacement: bool = False,
    *,
    generator: Generator | None = None,
) -> Array:
    need_floats("multinomial", x)
    if not (np.isfinite(x).all() and x.min() >= 0 and x.sum(-1).all()):
        raise refusal("multinomial needs weights of 0 or more, and not all 0.")
    draw = partial(_draw, Generator._uniform, generator=generator, dtype=FLOAT64)
    if replacement and num_samples > 1:
        edges = np.cumsum(x, -1) / x.sum(-1, keepdims=True)
        passed = edges[..., None, :-1] < draw(*x.shape[:-1], num_samples, 1)
        return passed.sum(-1, "int64")
    # A race, in which each entry arrives after a time with a mean of 1 over its weight.
    return topk(x / -np.log1p(-draw(x.shape)).astype(x.dtype), num_samples).indices
