"""Checkers for layers and losses of your own."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from scratchdl.course.exercises._marking import Function, Verdict, mark, normal, row
from scratchdl.course.exercises._memory import remembered
from scratchdl.course.exercises._replay import replayed
from scratchdl.functional import sigmoid, softmax

NOT_A_CLASS = Verdict(False, "Not yet. Pass the class itself, without calling it.")
LAYER_OUTPUTS = "The output", "What backward returns", "slope.grad"
LOSS_OUTPUTS = "The loss", "The gradient"


@remembered
def check_prelu(answer: Function) -> Verdict:
    """Check the layer class `answer(slope)`, which keeps its `(d,)` parameter as
    `self.slope`. Of an `(n, d)` input, it passes the positive entries and multiplies
    the rest by their column's slope.

    Three things are compared: the output, what `backward` returns, and `slope.grad`.
    With slopes `[0.1, 0.5]`, the input `[[3, -4]]` gives `[[3, -2]]`.

    Examples:
        >>> exercises.check_prelu(layers.ReLU())
        Not yet. Pass the class itself, without calling it.
    """
    if not callable(answer):
        return NOT_A_CLASS

    def forward(X: Tensor, slope: Tensor) -> Function:
        layer = answer(slope)
        go_back = _forward(layer, X)

        def backward(G: Tensor) -> tuple[Tensor, ...]:
            A, grad_X = go_back(G)
            if layer.slope.grad is None:
                raise ValueError("backward must set self.slope.grad.")
            return A, grad_X, layer.slope.grad

        return backward

    def solution(X: Tensor, slope: Tensor, G: Tensor) -> tuple[Tensor, ...]:
        rate = torch.where(X > 0, 1.0, slope)
        return X * rate, G * rate, (G * X.clamp(max=0)).sum(dim=0)

    def for_input(wrong: Function) -> Function:
        return lambda *case: (solution(*case)[0], wrong(*case), solution(*case)[2])

    def for_slope(wrong: Function) -> Function:
        return lambda *case: (*solution(*case)[:2], wrong(*case))

    mistakes: dict[str, Function] = {
        "That is ReLU's way back. Here a negative input moves the output too.": (
            for_input(lambda X, slope, G: G * (X > 0))
        ),
        "The way back tests the sign of the output, but a slope can be negative. "
        "Keep the input.": (
            for_input(lambda X, s, G: torch.where((X > 0) | (s < 0), G, s * G))
        ),
        "The slope's gradient counts positive inputs, which it does not touch.": (
            for_slope(lambda X, slope, G: (G * X).sum(dim=0))
        ),
        "The slope's gradient is a mean over the examples, but G already holds any "
        "1/n.": for_slope(lambda X, slope, G: (G * X.clamp(max=0)).mean(dim=0)),
        "The slope's gradient lacks the rate at which a slope moves its output.": (
            for_slope(lambda X, slope, G: (G * (X <= 0)).sum(dim=0))
        ),
    }
    cases = [
        (normal(n, len(slope)), torch.tensor(slope), normal(n, len(slope), seed=1))
        for n, slope in ((2, [0.25, -0.5]), (6, [-0.3, 0.1, 1.5]))
    ]
    cases.append((row(3, -4), torch.tensor([0.1, 0.5]), row(1, 2)))
    forbidden = ["prelu"]
    return mark(
        replayed(forward),
        solution,
        cases,
        mistakes,
        outputs=LAYER_OUTPUTS,
        forbidden=forbidden,
    )


@remembered
def check_softmax_layer(answer: Function) -> Verdict:
    """Check the layer class `answer()`, which takes the softmax of each row of an
    `(n, k)` input.

    Two things are compared: the output, and what `backward` returns. For the input
    `[[0, 0]]` and the gradient `[[1, 0]]`, they are `[[0.5, 0.5]]` and
    `[[0.25, -0.25]]`.

    Examples:
        >>> exercises.check_softmax_layer(layers.Sigmoid())
        Not yet. Pass the class itself, without calling it.
    """
    if not callable(answer):
        return NOT_A_CLASS

    def going_back(rule: Callable[[Tensor, Tensor], Tensor]) -> Function:
        return lambda X, G: (softmax(X), rule(G, softmax(X)))

    mistakes: dict[str, Function] = {
        "That counts only an input's own output. It moves the rest of its row too.": (
            going_back(lambda G, A: G * A * (1 - A))
        ),
        "The sum runs over the whole batch, but each row has a softmax of its own.": (
            going_back(lambda G, A: A * (G - (G * A).sum()))
        ),
        "The sum runs down the examples. It belongs along each row (dim=1).": (
            going_back(lambda G, A: A * (G - (G * A).sum(dim=0)))
        ),
        "The sum adds up G alone, but larger outputs move faster and count for more.": (
            going_back(lambda G, A: A * (G - G.sum(dim=1, keepdim=True)))
        ),
    }
    solution = going_back(lambda G, A: A * (G - (G * A).sum(dim=1, keepdim=True)))
    cases = [(normal(n, k), normal(n, k, seed=1)) for n, k in ((2, 2), (5, 3))]
    cases.append((row(0, 0), row(1, 0)))
    run = replayed(lambda X: _forward(answer(), X))
    return mark(run, solution, cases, mistakes, outputs=LAYER_OUTPUTS)


def _forward(layer: Any, X: Tensor) -> Function:
    """Run it, and return a function from G to the output and the input's gradient."""
    match layer.forward(X, training=True):
        case (Tensor() as A, cache):
            return lambda G: (A, layer.backward(G, cache))
    raise TypeError("forward must return two things: the output, and a cache.")


@remembered
def check_huber(answer: Function) -> Verdict:
    """Check `answer(Z, Y, width)`: the Huber loss of `(n, k)` outputs and targets, and
    its gradient for `Z`. The loss sums over the outputs and averages over the examples.

    Examples:
        >>> exercises.check_huber(lambda Z, Y, width: (0, Z))
        Not yet. The loss is wrong.
        Smallest failing input:
          Z = [[1, 5]]
          Y = [[0, 0]]
          width = 2
        Expected: 8.5
        Yours:    0
    """

    def beyond(cost: Function, slope: Function) -> Function:
        """The loss with this cost and slope for an error of more than the width."""

        def loss(Z: Tensor, Y: Tensor, width: float) -> tuple[Tensor, Tensor]:
            error, n = Z - Y, len(Z)
            size = error.abs()
            costs = torch.where(size <= width, size**2 / 2, cost(size, width))
            slopes = torch.where(size <= width, error, slope(error, width))
            return costs.sum() / n, slopes / n

        return loss

    def line(size: Tensor, width: float) -> Tensor:
        return width * (size - width / 2)

    def pull(error: Tensor, width: float) -> Tensor:
        return width * error.sign()

    solution = beyond(line, pull)
    mistakes: dict[str, Function] = {
        "That is a parabola everywhere. Beyond the width it is a line.": (
            beyond(lambda size, w: size**2 / 2, lambda error, w: error)
        ),
        "The loss jumps at the width. Shift the line so that it meets the parabola.": (
            beyond(lambda size, w: w * size, pull)
        ),
        "The gradient jumps at the width: the line's slope is not 1.": (
            beyond(line, lambda error, w: error.sign())
        ),
        "The gradient has lost its sign where an output is far too low.": (
            beyond(line, lambda error, w: torch.full_like(error, w))
        ),
        **slips_in_the_mean(solution),
    }
    cases = [
        (row(1, 5), row(0, 0), 2.0),
        (torch.tensor([[1.0, 5.0], [-4.0, -0.5]]), torch.zeros(2, 2), 2.0),
        (normal(5, 3), normal(5, 3, seed=1), 0.5),
    ]
    forbidden = ["huber_loss", "smooth_l1_loss"]
    return mark(
        answer, solution, cases, mistakes, outputs=LOSS_OUTPUTS, forbidden=forbidden
    )


@remembered
def check_binary_cross_entropy(answer: Function) -> Verdict:
    """Check `answer(Z, Y)`: the binary cross-entropy of `(n, k)` logits against targets
    from 0 to 1, and its gradient for `Z`. The loss sums over the outputs and averages
    over the examples. Some logits are ±200.

    Examples:
        >>> exercises.check_binary_cross_entropy(lambda Z, Y: (0, Z))
        Not yet. The loss is wrong.
        Smallest failing input:
          Z = [[0]]
          Y = [[1]]
        Expected: 0.69315
        Yours:    0
    """

    def solution(Z: Tensor, Y: Tensor) -> tuple[Tensor, Tensor]:
        costs = Z.clamp(min=0) + (-Z.abs()).exp().log1p() - Y * Z
        return costs.sum() / len(Z), (sigmoid(Z) - Y) / len(Z)

    def literal(Z: Tensor, Y: Tensor) -> tuple[Tensor, Tensor]:
        costs = -Y * sigmoid(Z).log() - (1 - Y) * (1 - sigmoid(Z)).log()
        return costs.sum() / len(Z), solution(Z, Y)[1]

    def overflowing(Z: Tensor, Y: Tensor) -> tuple[Tensor, Tensor]:
        return (Z.exp().log1p() - Y * Z).sum() / len(Z), solution(Z, Y)[1]

    def with_slope(Z: Tensor, Y: Tensor) -> tuple[Tensor, Tensor]:
        loss, G = solution(Z, Y)
        return loss, G * sigmoid(Z) * (1 - sigmoid(Z))

    mistakes: dict[str, Function] = {
        "At a logit of ±200 the sigmoid rounds to 0 or 1, and you take the log of 0. "
        "Write the loss in terms of Z.": literal,
        "exp overflows at a logit of 200. Give it no positive number.": overflowing,
        "The gradient has the sigmoid's slope in it, which the logarithms cancel.": (
            with_slope
        ),
        **slips_in_the_mean(solution),
    }
    # A sure, right answer makes the literal formula NaN, and an overflow infinite.
    sure = torch.tensor([[200.0, -200.0], [200.0, -200.0]])
    cases = [
        (row(0), row(1)),
        (normal(3, 2), sigmoid(normal(3, 2, seed=1))),
        (sure, torch.tensor([[1.0, 0.0], [0.25, 0.5]])),
    ]
    forbidden = ["binary_cross_entropy_with_logits"]
    return mark(
        answer, solution, cases, mistakes, outputs=LOSS_OUTPUTS, forbidden=forbidden
    )


def slips_in_the_mean(solution: Function) -> dict[str, Function]:
    """What goes wrong in any loss that returns its value and its gradient."""

    def scaled(factors: Callable[[int, int], tuple[float, float]]) -> Function:
        def loss(Z: Tensor, *rest: object) -> tuple[Tensor, Tensor]:
            (value, G), (a, b) = solution(Z, *rest), factors(*Z.shape)
            return a * value, b * G

        return loss

    return {
        "The gradient lacks the loss's 1/n.": scaled(lambda n, k: (1, n)),
        "The 1/n is missing: the loss is a mean over the batch.": (
            scaled(lambda n, k: (n, n))
        ),
        "You also divide by the number of outputs, but the loss sums over them.": (
            scaled(lambda n, k: (1 / k, 1 / k))
        ),
        "The loss is a mean over every entry, but it should sum over the outputs.": (
            scaled(lambda n, k: (1 / k, 1))
        ),
        "The gradient's sign is flipped.": scaled(lambda n, k: (1, -1)),
    }
