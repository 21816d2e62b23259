"""Checkers for gradients in plain numbers. Each loss is the mean squared miss."""

import torch
from torch import Tensor

from scratchdl.course.exercises._marking import Function, Verdict, mark, normal
from scratchdl.course.exercises._memory import remembered
from scratchdl.functional import sigmoid

Slopes = tuple[Tensor, ...]

_POINTS = torch.tensor([-1.0, 2.0]), torch.tensor([1.0, 3.0])
_MORE_POINTS = normal(7), normal(7, seed=1)


def _slopes(delta: Tensor, *rates: Tensor | float) -> Slopes:
    return tuple((delta * rate).mean() for rate in rates)


@remembered
def check_parabola_gradient(answer: Function) -> Verdict:
    r"""Check `answer(x, y, p, w, b)`: the slopes for `p`, `w` and `b` of the mean of
    $(p x^2 + w x + b - y)^2$. `x` and `y` have shape `(n,)`.

    Examples:
        >>> def gradient(x, y, p, w, b):
        ...     miss = p * x**2 + w * x + b - y
        >>> exercises.check_parabola_gradient(gradient)
        Not yet. Your function returned None. Is a `return` missing?
    """

    def solution(x: Tensor, y: Tensor, p: float, w: float, b: float) -> Slopes:
        return _slopes(2 * (p * x**2 + w * x + b - y), x**2, x, 1)

    def scaled(factor: Function) -> Function:
        return lambda x, *rest: tuple(factor(x) * s for s in solution(x, *rest))

    mistakes: dict[str, Function] = {
        "It is p that moves, not x. The prediction follows p at the rate x².": (
            lambda x, y, p, w, b: _slopes(2 * (p * x**2 + w * x + b - y), 2 * x, x, 1)
        ),
        "The slope of a square is twice what is squared.": scaled(lambda x: 0.5),
        "The loss is a mean over the points, not a sum.": scaled(len),
        "The signs are reversed. A miss is the prediction less y.": (
            scaled(lambda x: -1)
        ),
    }
    cases = [(*_POINTS, 2.0, 1.0, -1.0), (*_MORE_POINTS, -0.7, 0.4, 1.3)]
    return mark(answer, solution, cases, mistakes)


@remembered
def check_relu_neuron_gradient(answer: Function) -> Verdict:
    r"""Check `answer(x, y, w, b)`: the slopes for `w` and `b` of the mean of
    $(\max(w x + b, 0) - y)^2$. `x` and `y` have shape `(n,)`.

    Examples:
        >>> def gradient(x, y, w, b):
        ...     miss = (w * x + b).clamp(min=0) - y
        ...     return (2 * miss * x).mean(), (2 * miss).mean()
        >>> exercises.check_relu_neuron_gradient(gradient)
        Not yet. The bend's slope is missing. Where z is below 0, nothing gets through.
    """

    def with_slope(slope: Function) -> Function:
        def gradient(x: Tensor, y: Tensor, w: float, b: float) -> Slopes:
            a = (w * x + b).clamp(min=0)
            return _slopes(2 * (a - y) * slope(a, x), x, 1)

        return gradient

    mistakes = {
        "The bend's slope is missing. Where z is below 0, nothing gets through.": (
            with_slope(lambda a, x: 1)
        ),
        "That is the sigmoid's slope. This bend has its own.": (
            with_slope(lambda a, x: a * (1 - a))
        ),
        "Multiply by the bend's slope, not by its value.": with_slope(lambda a, x: a),
        "The sign of z decides whether the neuron is on, not the sign of x.": (
            with_slope(lambda a, x: x > 0)
        ),
    }
    cases = [(*_POINTS, 2.0, 1.0), (*_MORE_POINTS, -0.8, 0.3)]
    return mark(answer, with_slope(lambda a, x: a > 0), cases, mistakes)


@remembered
def check_shared_weight_gradient(answer: Function) -> Verdict:
    r"""Check `answer(x, y, w)`: the slope for `w` of the mean of
    $(w\,\sigma(w x) - y)^2$. `x` and `y` have shape `(n,)`.

    Examples:
        >>> def gradient(x, y, w):
        ...     h = sd.sigmoid(w * x)
        ...     return (2 * (w * h - y) * h).mean()
        >>> exercises.check_shared_weight_gradient(gradient)
        Not yet. That is the outer route alone. w also moves the sigmoid.
    """

    def joined(join: Function) -> Function:
        def gradient(x: Tensor, y: Tensor, w: float) -> Tensor:
            h = sigmoid(w * x)
            rate: Tensor = join(h, w * h * (1 - h) * x, w, x)
            return (2 * (w * h - y) * rate).mean()

        return gradient

    mistakes = {
        "That is the outer route alone. w also moves the sigmoid.": (
            joined(lambda outer, inner, w, x: outer)
        ),
        "That is the inner route alone. w also multiplies the sigmoid.": (
            joined(lambda outer, inner, w, x: inner)
        ),
        "Multiply along a route, but add across routes.": (
            joined(lambda outer, inner, w, x: outer * inner)
        ),
        "The inner route lacks its last link: the outer w.": (
            joined(lambda outer, inner, w, x: outer + inner / w)
        ),
        "The inner route lacks its first link: w moves w x at the rate x.": (
            joined(lambda outer, inner, w, x: outer + inner / x)
        ),
    }
    cases = [(*_POINTS, 2.0), (*_MORE_POINTS, -0.6)]
    return mark(
        answer, joined(lambda outer, inner, w, x: outer + inner), cases, mistakes
    )
