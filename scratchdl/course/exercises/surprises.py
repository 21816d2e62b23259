"""Checkers for the pieces of double descent, grokking and the edge of stability."""

import math

import torch
from torch import Tensor

from scratchdl.course.exercises._marking import Function, Verdict, mark, normal, row
from scratchdl.course.exercises._memory import remembered


@remembered
def check_descent_from_zero(answer: Function) -> Verdict:
    """Check `answer(A, Y, lr, steps)`: the `(k, h)` weights `W` after that many steps
    of gradient descent from zero, on the sum of the squares of `A @ W.T - Y`. `A` is
    `(n, h)`, and `Y` is `(n, k)`.

    Examples:
        >>> bool(exercises.check_descent_from_zero(lambda A, Y, lr, steps: Y.T @ A))
        False
    """

    def solution(A: Tensor, Y: Tensor, lr: float, steps: int) -> Tensor:
        W = torch.zeros(Y.shape[1], A.shape[1])
        for _ in range(steps):
            W = W - 2 * lr * (A @ W.T - Y).T @ A
        return W

    mistakes: dict[str, Function | list[Function]] = {
        "The slope of a square has a factor of 2.": (
            lambda A, Y, lr, steps: solution(A, Y, lr / 2, steps)
        ),
        "That is for a mean, but this loss is the sum of the squared errors.": [
            lambda A, Y, lr, steps: solution(A, Y, lr / len(Y), steps),
            lambda A, Y, lr, steps: solution(A, Y, lr / Y.numel(), steps),
        ],
        "That goes uphill. Subtract the gradient.": (
            lambda A, Y, lr, steps: solution(A, Y, -lr, steps)
        ),
        "That is one step only. Is the `return` inside the loop?": (
            lambda A, Y, lr, steps: solution(A, Y, lr, 1)
        ),
        "Every step uses the first gradient. Compute it again from the new W.": (
            lambda A, Y, lr, steps: steps * solution(A, Y, lr, 1)
        ),
    }
    # Too few steps to converge, or every learning rate would give the same weights.
    cases = [
        (row(1, 2), row(5), 0.05, 2),
        (normal(4, 5), normal(4, 3, seed=1), 0.02, 6),
    ]
    return mark(answer, solution, cases, mistakes)


@remembered
def check_wave_logits(answer: Function) -> Verdict:
    """Check `answer(a, b, p, frequencies)`: the `(p,)` logits whose entry `c` is the
    sum of `cos(2 * pi * f * (a + b - c) / p)` over the list of frequencies `f`.

    Examples:
        >>> bool(exercises.check_wave_logits(lambda a, b, p, frequencies: a + b))
        False
    """

    def waves(total: int, p: int, frequencies: list[int], turn: float) -> Tensor:
        gaps = total - torch.arange(p)
        return torch.stack([turn * f * gaps / p for f in frequencies])

    def solution(a: int, b: int, p: int, frequencies: list[int]) -> Tensor:
        return waves(a + b, p, frequencies, 2 * math.pi).cos().sum(dim=0)

    mistakes: dict[str, Function] = {
        "That uses only the first frequency.": (
            lambda a, b, p, fs: solution(a, b, p, fs[:1])
        ),
        "That is the mean of the waves. Add them up.": (
            lambda a, b, p, fs: solution(a, b, p, fs) / len(fs)
        ),
        "That peaks at minus the sum. Subtract c.": (
            lambda a, b, p, fs: solution(-a, -b, p, fs)
        ),
        "A full turn is 2 pi, and not pi.": (
            lambda a, b, p, fs: waves(a + b, p, fs, math.pi).cos().sum(dim=0)
        ),
        "The sine is zero at the right answer. The cosine is highest there.": (
            lambda a, b, p, fs: waves(a + b, p, fs, 2 * math.pi).sin().sum(dim=0)
        ),
    }
    cases = [(1, 0, 4, [1]), (4, 5, 7, [1, 3]), (2, 6, 11, [2, 1, 4])]
    return mark(answer, solution, cases, mistakes)


@remembered
def check_hessian_product(answer: Function) -> Verdict:
    """Check `answer(X, v)`: for the loss `mean((X @ w - y) ** 2)`, the Hessian times
    `v`, and the curvature in the direction of `v`. `X` is `(n, d)`, and `v` is `(d,)`
    and may have any norm but zero.

    Examples:
        >>> bool(exercises.check_hessian_product(lambda X, v: (v, 0)))
        False
    """

    def solution(X: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
        product = 2 * X.T @ (X @ v) / len(X)
        return product, v @ product / (v @ v)

    def with_curvature(curvature: Function) -> Function:
        def mistaken(X: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
            product, _ = solution(X, v)
            return product, curvature(v, product)

        return mistaken

    mistakes: dict[str, Function] = {
        "The second derivative of a square is 2.": (
            lambda X, v: solution(X / math.sqrt(2), v)
        ),
        "That is for a sum over the examples, but the loss is their mean.": (
            lambda X, v: solution(X * math.sqrt(len(X)), v)
        ),
        "The curvature must not depend on the norm of v.": (
            with_curvature(lambda v, product: v @ product)
        ),
        "v appears twice in the curvature, so divide by its norm twice.": (
            with_curvature(lambda v, product: v @ product / (v @ v).sqrt())
        ),
    }
    cases = [(row(3, 1), row(2, 0)[0]), (normal(5, 3), normal(3, seed=1))]
    outputs = "The product", "The curvature"
    return mark(answer, solution, cases, mistakes, outputs=outputs)
