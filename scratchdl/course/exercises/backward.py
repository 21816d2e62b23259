"""Checkers for gradients."""

import torch
from torch import Tensor

from scratchdl.course.exercises._marking import Function, Verdict, mark, normal, row
from scratchdl.course.exercises._memory import remembered
from scratchdl.functional import one_hot, sigmoid, sigmoid_derivative, softmax


def _targets(n: int, k: int) -> Tensor:
    return one_hot(torch.arange(n) * 2 % k, k)


@remembered
def check_weight_gradient(answer: Function) -> Verdict:
    """Check `answer(X, P, Y)`: softmax regression's `(k, d)` weight gradient, from
    `(n, d)` inputs, `(n, k)` probabilities and `(n, k)` one-hot targets.

    Examples:
        >>> exercises.check_weight_gradient(lambda X, P, Y: 0)
        Not yet. The result has shape (), not (2, 3).
        Smallest failing input:
          X = [[2, 0, 1]]
          P = [[0.7, 0.3]]
          Y = [[1, 0]]
        Expected: [[-0.6, 0, -0.3],
                   [0.6, 0, 0.3]]
        Yours:    0
    """
    cases = [
        (normal(n, d), softmax(normal(n, k, seed=1)), _targets(n, k))
        for n, d, k in ((5, 4, 3), (4, 4, 4), (1, 6, 2))
    ]
    cases.append((row(2, 0, 1), row(0.7, 0.3), row(1, 0)))

    def solution(X: Tensor, P: Tensor, Y: Tensor) -> Tensor:
        return (P - Y).T @ X / len(X)

    mistakes: dict[str, Function] = {
        "The 1/n is missing: the loss is a mean over the batch.": (
            lambda X, P, Y: (P - Y).T @ X
        ),
        "The gradient is transposed: it must have the shape of W, (k, d).": (
            lambda X, P, Y: solution(X, P, Y).T
        ),
        "The gradient is transposed, and the 1/n is missing.": (
            lambda X, P, Y: X.T @ (P - Y)
        ),
        "The sign is flipped: it is P - Y.": lambda X, P, Y: -solution(X, P, Y),
    }
    return mark(answer, solution, cases, mistakes)


@remembered
def check_bias_gradient(answer: Function) -> Verdict:
    r"""Check `answer(delta)`: the `(k,)` bias gradient, from the `(n, k)` matrix
    $\Delta = \partial L / \partial Z$.

    Examples:
        >>> exercises.check_bias_gradient(lambda delta: delta)
        Not yet. The result has shape (1, 2), not (2,).
        Smallest failing input:
          delta = [[1, -2]]
        Expected: [1, -2]
        Yours:    [[1, -2]]
    """
    mistakes: dict[str, Function] = {
        "The sum runs over the wrong axis: add up the examples (dim=0).": (
            lambda delta: delta.sum(dim=1)
        ),
        "You divide by n a second time: delta already holds the 1/n.": (
            lambda delta: delta.mean(dim=0)
        ),
        "You sum over both axes, but each bias needs its own gradient.": torch.sum,
    }
    cases = [(normal(4, 4),), (normal(5, 3),), (row(1, -2),)]
    forbidden = ["Linear.backward"]
    return mark(
        answer, lambda delta: delta.sum(dim=0), cases, mistakes, forbidden=forbidden
    )


@remembered
def check_sigmoid_derivative(answer: Function) -> Verdict:
    """Check `answer(z)`: the sigmoid's slope at each entry of `z`, of any shape.

    Examples:
        >>> exercises.check_sigmoid_derivative(lambda z: z)
        Not yet. The result is wrong.
        Smallest failing input:
          z = [[0, 2]]
        Expected: [[0.25, 0.10499]]
        Yours:    [[0, 2]]
    """
    mistakes: dict[str, Function] = {
        "That is the wrong variable: in a(1 - a), a is sigmoid(z), not z.": (
            sigmoid_derivative
        ),
        "That is the wrong variable: you apply the sigmoid twice.": (
            lambda z: sigmoid_derivative(sigmoid(sigmoid(z)))
        ),
        "That is the sigmoid itself, not its slope.": sigmoid,
    }
    cases = [(2 * normal(4, 3),), (torch.tensor([-20.0, 0.0, 20.0]),), (row(0, 2),)]
    forbidden = ["sigmoid_derivative", "Sigmoid.backward"]
    return mark(
        answer,
        lambda z: sigmoid_derivative(sigmoid(z)),
        cases,
        mistakes,
        forbidden=forbidden,
    )


@remembered
def check_output_delta(answer: Function) -> Verdict:
    r"""Check `answer(A, Y)`: $\partial L / \partial Z$ for `(n, k)` sigmoid outputs and
    one-hot targets. The loss sums the squared errors, and averages over the examples.

    Examples:
        >>> exercises.check_output_delta(lambda A, Y: A)
        Not yet. The result is wrong.
        Smallest failing input:
          A = [[0.5, 0.2]]
          Y = [[1, 0]]
        Expected: [[-0.25, 0.064]]
        Yours:    [[0.5, 0.2]]
    """
    cases = [(sigmoid(normal(n, k)), _targets(n, k)) for n, k in ((5, 3), (1, 4))]
    cases.append((row(0.5, 0.2), row(1, 0)))

    def solution(A: Tensor, Y: Tensor) -> Tensor:
        return 2 * (A - Y) / len(A) * sigmoid_derivative(A)

    mistakes: dict[str, Function] = {
        "The 1/n is missing: the loss is a mean over the batch.": (
            lambda A, Y: solution(A, Y) * len(A)
        ),
        "The square's factor of 2 is missing.": lambda A, Y: solution(A, Y) / 2,
        "You also divide by the number of classes, but the loss sums over them.": (
            lambda A, Y: solution(A, Y) / A.shape[1]
        ),
        "The sign is flipped: it is A - Y.": lambda A, Y: -solution(A, Y),
        "That is dL/dA. Multiply by the sigmoid's slope to reach dL/dZ.": (
            lambda A, Y: 2 * (A - Y) / len(A)
        ),
        "The slope is taken of the wrong variable: A has been through the sigmoid "
        "already, so the slope is A * (1 - A).": (
            lambda A, Y: 2 * (A - Y) / len(A) * sigmoid_derivative(sigmoid(A))
        ),
    }
    return mark(answer, solution, cases, mistakes)


@remembered
def check_hidden_delta(answer: Function) -> Verdict:
    """Check `answer(delta, W, A)`: the step back to a sigmoid layer with `(n, h)`
    activations, from the next layer's `(n, k)` delta and `(k, h)` weights.

    Examples:
        >>> exercises.check_hidden_delta(lambda delta, W, A: A)
        Not yet. The result is wrong.
        Smallest failing input:
          delta = [[2]]
          W = [[3, -1]]
          A = [[0.5, 0.2]]
        Expected: [[1.5, -0.32]]
        Yours:    [[0.5, 0.2]]
    """
    cases = [
        (normal(n, k), normal(k, h, seed=1), sigmoid(normal(n, h, seed=2)))
        for n, k, h in ((4, 4, 4), (5, 3, 6))
    ]
    cases.append((row(2), row(3, -1), row(0.5, 0.2)))

    def solution(delta: Tensor, W: Tensor, A: Tensor) -> Tensor:
        return (delta @ W) * sigmoid_derivative(A)

    mistakes: dict[str, Function] = {
        "That is dL/dA. Multiply by the sigmoid's slope to reach dL/dZ.": (
            lambda delta, W, A: delta @ W
        ),
        "W is transposed: the forward pass uses W.T, so the way back uses W.": (
            lambda delta, W, A: solution(delta, W.T, A)
        ),
        "The slope is taken of the wrong variable: A has been through the sigmoid "
        "already, so the slope is A * (1 - A).": (
            lambda delta, W, A: solution(delta, W, sigmoid(A))
        ),
        "You divide by n a second time: delta already holds the 1/n.": (
            lambda delta, W, A: solution(delta, W, A) / len(A)
        ),
    }
    return mark(answer, solution, cases, mistakes)


@remembered
def check_relu_backward(answer: Function) -> Verdict:
    r"""Check `answer(G, Z)`: $\partial L / \partial Z$ through a ReLU, from
    $G = \partial L / \partial A$. All three have shape `(n, h)`.

    Examples:
        >>> exercises.check_relu_backward(lambda G, Z: G)
        Not yet. The result is wrong.
        Smallest failing input:
          G = [[5, -7]]
          Z = [[-1, 2]]
        Expected: [[0, -7]]
        Yours:    [[5, -7]]
    """
    mistakes: dict[str, Function] = {
        "The gate tests the wrong variable: it opens where Z > 0.": (
            lambda G, Z: G * (G > 0)
        ),
        "You multiply by ReLU's value, not by its slope, which is 0 or 1.": (
            lambda G, Z: G * Z.clamp(min=0)
        ),
        "sign is -1 where Z is negative, but the slope there is 0.": (
            lambda G, Z: G * Z.sign()
        ),
        "That is the slope alone. Multiply it by G.": lambda G, Z: Z > 0,
    }
    cases = [(row(5, -7), row(-1, 2)), (normal(5, 4), normal(5, 4, seed=1))]
    forbidden = ["ReLU.backward"]
    return mark(answer, lambda G, Z: G * (Z > 0), cases, mistakes, forbidden=forbidden)


@remembered
def check_finite_difference(answer: Function) -> Verdict:
    """Check `answer(f, x, eps)`: the centred estimate of the slope of `f` at the
    number `x`, with steps of `eps`.

    Examples:
        >>> exercises.check_finite_difference(lambda f, x, eps: 0)
        Not yet. The result is wrong.
        Smallest failing input:
          f = cube
          x = 2
          eps = 0.1
        Expected: 12.01
        Yours:    0
    """
    mistakes: dict[str, Function] = {
        "That is a one-sided difference. Step both ways from x.": (
            lambda f, x, eps: (f(x + eps) - f(x)) / eps
        ),
        "That is a one-sided difference. Step above x too.": (
            lambda f, x, eps: (f(x) - f(x - eps)) / eps
        ),
        "That is centred, but here each step should be a whole eps.": (
            lambda f, x, eps: (f(x + eps / 2) - f(x - eps / 2)) / eps
        ),
        "The two points are 2 * eps apart, so divide by that.": (
            lambda f, x, eps: (f(x + eps) - f(x - eps)) / eps
        ),
        "Brackets are missing: `/ 2 * eps` multiplies by eps.": (
            lambda f, x, eps: (f(x + eps) - f(x - eps)) / 2 * eps
        ),
    }

    def solution(f: Function, x: float, eps: float) -> float:
        return float(f(x + eps) - f(x - eps)) / (2 * eps)

    def cube(x: float) -> float:
        return x**3

    def reciprocal(x: float) -> float:
        return 1 / x

    cases = [(cube, 2.0, 0.1), (reciprocal, -0.5, 0.01)]
    return mark(answer, solution, cases, mistakes)
