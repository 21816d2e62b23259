"""Checkers for layers that slide a window over an image."""

import torch
from torch import Tensor
from torch.nn import functional as F

from scratchdl.course.exercises._marking import Function, Verdict, mark, normal
from scratchdl.course.exercises._memory import remembered


@remembered
def check_output_side(answer: Function) -> Verdict:
    """Check `answer(side, size, stride, padding)`: how many places a filter of `size`
    pixels has along a side, with `padding` zeros at each end and steps of `stride`.

    Examples:
        >>> exercises.check_output_side(lambda side, size, stride, pad: side - size + 1)
        Not yet. That holds only with a stride of 1 and no padding.
    """

    def solution(side: int, size: int, stride: int, padding: int) -> int:
        return (side + 2 * padding - size) // stride + 1

    mistakes = {
        "That holds only with a stride of 1 and no padding.": (
            lambda side, size, stride, pad: side - size + 1
        ),
        "The padding is added at both ends.": (
            lambda side, size, stride, pad: (side + pad - size) // stride + 1
        ),
        "That counts the steps. There is one more place than there are steps.": (
            lambda side, size, stride, pad: (side + 2 * pad - size) // stride
        ),
        "A step that does not fit is not taken. Round down, with //.": (
            lambda side, size, stride, pad: (side + 2 * pad - size) / stride + 1
        ),
    }
    cases = [(4, 3, 1, 0), (4, 3, 1, 1), (5, 3, 2, 0), (8, 3, 2, 1), (28, 5, 3, 2)]
    return mark(answer, solution, cases, mistakes)


@remembered
def check_average_pool(answer: Function) -> Verdict:
    """Check `answer(X, G)`: the mean of each 2 x 2 window of `(n, channels, height,
    width)` images whose sides are even, and the gradient for `X`, given `G`.

    Examples:
        >>> bool(exercises.check_average_pool(lambda X, G: (G, X)))
        False
    """

    def spread(G: Tensor) -> Tensor:
        return G.repeat_interleave(2, dim=2).repeat_interleave(2, dim=3)

    def with_gradient(rule: Function) -> Function:
        return lambda X, G: (F.avg_pool2d(X, 2), rule(X, G))

    mistakes: dict[str, Function] = {
        "The output is right, but a pixel moves its window's mean at a rate below 1.": (
            with_gradient(lambda X, G: spread(G))
        ),
        "The output is right, but the gradient is tiled. Each entry of G belongs to "
        "four neighbours.": with_gradient(lambda X, G: G.repeat(1, 1, 2, 2) / 4),
        "That is each window's sum, and not its mean.": (
            lambda X, G: (4 * F.avg_pool2d(X, 2), spread(G))
        ),
    }
    cases = [
        (normal(n, c, 2 * rows, 2 * columns), normal(n, c, rows, columns, seed=1))
        for n, c, rows, columns in ((1, 1, 1, 2), (2, 3, 3, 2))
    ]
    forbidden = ["avg_pool2d", "adaptive_avg_pool2d"]
    return mark(
        answer,
        with_gradient(lambda X, G: spread(G) / 4),
        cases,
        mistakes,
        forbidden=forbidden,
    )


@remembered
def check_input_gradient(answer: Function) -> Verdict:
    """Check `answer(G, W)`: the gradient of a convolution's input, with no padding and
    a stride of 1. `G` is `(n, filters, rows, columns)` and `W` is `(filters, channels,
    size, size)`.

    Examples:
        >>> bool(exercises.check_input_gradient(lambda G, W: G))
        False
    """

    def turned_along(*axes: int) -> Function:
        return lambda G, W: F.conv_transpose2d(G, W.flip(axes))

    mistakes = {
        "The filters are not turned. A pixel's neighbour on the left sees it on the "
        "right.": turned_along(2, 3),
        "The filters are turned upside down, but not from left to right.": (
            turned_along(3)
        ),
        "The filters are turned from left to right, but not upside down.": (
            turned_along(2)
        ),
    }
    cases = [
        (normal(1, 1, 1, 2), normal(1, 1, 2, 2, seed=1)),
        (normal(2, 4, 3, 5), normal(4, 2, 3, 3, seed=1)),
    ]
    forbidden = ["conv_transpose2d", "conv2d_input", "Conv2d.backward"]
    return mark(
        answer,
        lambda G, W: torch.conv_transpose2d(G, W),
        cases,
        mistakes,
        forbidden=forbidden,
    )
