"""Checkers for the tools that train deep networks."""

from functools import partial
from typing import Any

import torch
from torch import Tensor

from scratchdl.course.exercises._marking import Function, Verdict, mark, normal, row
from scratchdl.course.exercises._memory import remembered

Pair = tuple[Tensor, Tensor]


@remembered
def check_rmsprop_step(answer: Function) -> Verdict:
    """Check `answer(theta, v, g, lr, beta)`: the new `(theta, v)` after one step of
    RMSProp. The three tensors have one shape, `beta` is the share of `v` that is kept,
    and the constant that guards the division is `1e-8`.

    Examples:
        >>> exercises.check_rmsprop_step(lambda t, v, g, lr, beta: (t - lr * g, v))
        Not yet. That is plain SGD. Update v, and use it to scale the step.
    """

    def step(theta: Tensor, g: Tensor, lr: float, v: Tensor) -> Pair:
        return theta - lr * g / (v.sqrt() + 1e-8), v

    def solution(theta: Tensor, v: Tensor, g: Tensor, lr: float, beta: float) -> Pair:
        return step(theta, g, lr, beta * v + (1 - beta) * g**2)

    def with_old_v(theta: Tensor, v: Tensor, g: Tensor, lr: float, b: float) -> Pair:
        return step(theta, g, lr, v)[0], solution(theta, v, g, lr, b)[1]

    def with_no_root(theta: Tensor, v: Tensor, g: Tensor, lr: float, b: float) -> Pair:
        _, v = solution(theta, v, g, lr, b)
        return theta - lr * g / (v + 1e-8), v

    def with_no_guard(theta: Tensor, v: Tensor, g: Tensor, lr: float, b: float) -> Pair:
        _, v = solution(theta, v, g, lr, b)
        return theta - lr * g / v.sqrt(), v

    def guarded_inside(t: Tensor, v: Tensor, g: Tensor, lr: float, b: float) -> Pair:
        _, v = solution(t, v, g, lr, b)
        return t - lr * g / (v + 1e-8).sqrt(), v

    mistakes: dict[str, Any] = {
        "That is plain SGD. Update v, and use it to scale the step.": (
            lambda theta, v, g, lr, beta: (theta - lr * g, v)
        ),
        "You step with the old v. Update it first.": with_old_v,
        "The square root is missing: v is a mean of squares.": with_no_root,
        "A gradient of zero gives 0 / 0. Add 1e-8 to the divisor.": with_no_guard,
        "The 1e-8 is under the root, where it swamps a tiny gradient.": guarded_inside,
        "The shares are swapped: beta is the share of v that is kept.": (
            lambda theta, v, g, lr, beta: solution(theta, v, g, lr, 1 - beta)
        ),
        "v is a sum, and not a mean: the new square needs its share, 1 - beta.": (
            lambda theta, v, g, lr, beta: step(theta, g, lr, beta * v + g**2)
        ),
        "You step uphill. Subtract the step.": (
            lambda theta, v, g, lr, beta: solution(theta, v, g, -lr, beta)
        ),
        "The results are swapped. Return theta, then v.": (
            lambda *arguments: solution(*arguments)[::-1]
        ),
    }
    cases = [
        (row(1), row(2), row(4), 0.3, 0.5),
        (normal(3, 2), normal(3, 2, seed=1) ** 2, normal(3, 2, seed=2), 0.1, 0.9),
        (torch.ones(3), torch.zeros(3), torch.tensor([2.0, 1e-4, 0.0]), 0.05, 0.99),
    ]
    forbidden = ["RMSprop"]
    return mark(
        answer, solution, cases, mistakes, outputs=("theta", "v"), forbidden=forbidden
    )


@remembered
def check_gradient_clipping(answer: Function) -> Verdict:
    """Check `answer(grad_W, grad_b, limit)`: the two gradients, scaled down if need be
    so that all their entries, as one vector, have a norm of at most `limit`.

    Examples:
        >>> exercises.check_gradient_clipping(lambda W, b, limit: (W, b))
        Not yet. Nothing is clipped, even when the gradient's norm is too large.
    """

    def norm(*parts: Tensor) -> Tensor:
        return torch.cat([part.flatten() for part in parts]).square().sum().sqrt()

    def scale_down(W: Tensor, b: Tensor, limit: float, size: Tensor) -> Pair:
        factor = limit / size.clamp(min=limit)
        return factor * W, factor * b

    def solution(W: Tensor, b: Tensor, limit: float) -> Pair:
        return scale_down(W, b, limit, norm(W, b))

    mistakes: dict[str, Function] = {
        "Nothing is clipped, even when the gradient's norm is too large.": (
            lambda W, b, limit: (W, b)
        ),
        "You clip each entry by itself, which changes the direction.": (
            lambda W, b, limit: (W.clamp(-limit, limit), b.clamp(-limit, limit))
        ),
        "You clip each tensor by itself. Both need the same factor.": (
            lambda W, b, limit: (
                solution(W, 0 * b, limit)[0],
                solution(0 * W, b, limit)[1],
            )
        ),
        "You also stretch a gradient whose norm is small. Leave that as it is.": (
            lambda W, b, limit: (W * limit / norm(W, b), b * limit / norm(W, b))
        ),
        "You add the two norms, but it is their squares that add.": (
            lambda W, b, limit: scale_down(W, b, limit, norm(W) + norm(b))
        ),
        "That is the squared norm. Take its root.": (
            lambda W, b, limit: scale_down(W, b, limit, norm(W, b) ** 2)
        ),
    }
    cases = [
        (row(3), torch.tensor([-4.0]), 2.0),
        (4 * normal(2, 3), 4 * normal(2, seed=1), 1.5),
        (normal(2, 3), normal(2, seed=1), 50.0),
        (torch.zeros(2, 3), torch.zeros(2), 1.0),
    ]
    forbidden = ["clip_grad_norm_"]
    return mark(
        answer,
        solution,
        cases,
        mistakes,
        outputs=("grad_W", "grad_b"),
        forbidden=forbidden,
    )


@remembered
def check_layer_norm(answer: Function) -> Verdict:
    r"""Check `answer(X, G)`: layer norm's output $A$, and $\partial L / \partial X$ for
    $G = \partial L / \partial A$. All are `(n, d)`. It has no parameters, and
    $\epsilon = 10^{-5}$.

    Examples:
        >>> exercises.check_layer_norm(lambda X, G: (X, G))
        Not yet. A is wrong.
        Smallest failing input:
          X = [[0, 3, 6]]
          G = [[1, 0, 0]]
        Expected: [[-1.2247, 0, 1.2247]]
        Yours:    [[0, 3, 6]]
    """
    mistakes: dict[str, Function] = {
        "That is batch norm. Take the means along each row (dim=1).": (
            partial(_layer_norm, dim=0)
        ),
        "The variance divides by d - 1, as torch's var does. Divide by d.": (
            partial(_layer_norm, correction=1)
        ),
        "A constant row gives 0 / 0. Add epsilon to the variance.": (
            partial(_layer_norm, eps=0)
        ),
        "A is right, but each input also moves its row's mean and spread.": (
            partial(_layer_norm, via_mean=False, via_spread=False)
        ),
        "A is right, but the gradient lacks the route through the mean.": (
            partial(_layer_norm, via_mean=False)
        ),
        "A is right, but the gradient lacks the route through the spread.": (
            partial(_layer_norm, via_spread=False)
        ),
        "The results are swapped. Return A, then the gradient.": (
            lambda X, G: _layer_norm(X, G)[::-1]
        ),
    }
    cases = [(1 + 2 * normal(n, d), normal(n, d, seed=1)) for n, d in ((2, 3), (4, 5))]
    cases += [(row(0, 3, 6), row(1, 0, 0)), (row(2, 2, 2, 2), normal(1, 4))]
    forbidden = ["layer_norm", "native_layer_norm", "LayerNorm"]
    return mark(
        answer,
        _layer_norm,
        cases,
        mistakes,
        outputs=("A", "The gradient"),
        forbidden=forbidden,
    )


def _layer_norm(
    X: Tensor,
    G: Tensor,
    *,
    dim: int = 1,
    correction: int = 0,
    eps: float = 1e-5,
    via_mean: bool = True,
    via_spread: bool = True,
) -> Pair:
    """The solution. Each option makes one known mistake."""
    r = (X.var(dim, correction=correction, keepdim=True) + eps).sqrt()
    A = (X - X.mean(dim, keepdim=True)) / r
    shift, stretch = G.mean(dim, keepdim=True), (G * A).mean(dim, keepdim=True)
    return A, (G - via_mean * shift - via_spread * A * stretch) / r
