"""Checkers for a GPT's parameters: counting them, sharing them and adding a few."""

import torch
from torch import Tensor

from scratchdl.course.exercises._marking import Function, Verdict, mark, normal, row
from scratchdl.course.exercises._memory import remembered


@remembered
def check_gpt_size(answer: Function) -> Verdict:
    """Check `answer(k, context, d, blocks)`: the number of parameters in a GPT of width
    `d` for `k` tokens. Its MLPs have `4 * d` hidden units. Its last layer has weights
    of its own and no bias.

    Examples:
        >>> bool(exercises.check_gpt_size(lambda k, context, d, blocks: k * d))
        False
    """

    def solution(k: int, context: int, d: int, blocks: int) -> int:
        return (2 * k + context + 2) * d + blocks * (12 * d * d + 13 * d)

    def without(part: Function) -> Function:
        return lambda *case: solution(*case) - part(*case)

    mistakes: dict[str, Function] = {
        "The positions are missing.": without(lambda k, T, d, blocks: T * d),
        "The embedding and the last layer each have a table of their own.": (
            without(lambda k, T, d, blocks: k * d)
        ),
        "The last layer has no bias.": without(lambda k, T, d, blocks: -k),
        "The layer norm after the last block is missing.": (
            without(lambda k, T, d, blocks: 2 * d)
        ),
        "The layer norms are missing. Each has a scale and a shift.": (
            without(lambda k, T, d, blocks: (4 * blocks + 2) * d)
        ),
        "The biases of the blocks' linear layers are missing.": (
            without(lambda k, T, d, blocks: 9 * d * blocks)
        ),
        "The linear layer that mixes the heads is missing.": (
            without(lambda k, T, d, blocks: (d * d + d) * blocks)
        ),
    }
    # Small, so that one parameter too many is outside the tolerance.
    cases = [(3, 5, 1, 1), (7, 3, 2, 3), (5, 11, 6, 2)]
    return mark(answer, solution, cases, mistakes)


@remembered
def check_tied_gradient(answer: Function) -> Verdict:
    """Check `answer(tokens, G_first, X, G_last)`: the gradient of a `(k, d)` table that
    is both the embedding and the last layer's weights. The embedding gets the `(n, T)`
    tokens, and is told the `(n, T, d)` gradient `G_first`. The last layer gets the
    `(n, T, d)` input `X`, and is told the `(n, T, k)` gradient `G_last`.

    Examples:
        >>> bool(exercises.check_tied_gradient(lambda tokens, G_first, X, G_last: X))
        False
    """

    def joining(first: float, last: float, repeats: bool = True) -> Function:
        def gradient(tokens: Tensor, G: Tensor, X: Tensor, G_last: Tensor) -> Tensor:
            writing = G_last.flatten(0, 1).T @ X.flatten(0, 1)
            reading = (0 * writing).index_put((tokens,), G, accumulate=repeats)
            return first * reading + last * writing

        return gradient

    mistakes = {
        "That is the last layer's part alone. The table is used twice.": joining(0, 1),
        "That is the embedding's part alone. The table is used twice.": joining(1, 0),
        "That is the mean of the two parts. They add.": joining(0.5, 0.5),
        "A token that comes twice is counted once, as in `grad[tokens] += G`.": (
            joining(1, 1, repeats=False)
        ),
    }
    repeated = torch.tensor([[4, 0, 4], [2, 4, 0]])
    cases = [
        (torch.tensor([[1]]), row(5)[None], row(2)[None], row(1, -1)[None]),
        (repeated, normal(2, 3, 4), normal(2, 3, 4, seed=1), normal(2, 3, 6, seed=2)),
    ]
    return mark(answer, joining(1, 1), cases, mistakes)


@remembered
def check_low_rank(answer: Function) -> Verdict:
    """Check `answer(X, W, U, D, G)`: the gradients for `U`, `D` and `X`, in a linear
    layer whose weights are `W + U @ D`. The shapes are `(n, d)`, `(h, d)`, `(h, r)`,
    `(r, d)` and `(n, h)`.

    Examples:
        >>> bool(exercises.check_low_rank(lambda X, W, U, D, G: (U, D, X)))
        False
    """

    def solution(
        X: Tensor, W: Tensor, U: Tensor, D: Tensor, G: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        return G.T @ X @ D.T, U.T @ G.T @ X, G @ (W + U @ D)

    def averaged(*case: Tensor) -> tuple[Tensor, ...]:
        grad_U, grad_D, grad_X = solution(*case)
        return grad_U / len(grad_X), grad_D / len(grad_X), grad_X

    def swapped(*case: Tensor) -> tuple[Tensor, ...]:
        grad_U, grad_D, grad_X = solution(*case)
        return grad_D, grad_U, grad_X

    mistakes: dict[str, Function] = {
        "The input's gradient lacks the route through D and U.": (
            lambda X, W, U, D, G: (*solution(X, W, U, D, G)[:2], G @ W)
        ),
        "The input's gradient lacks the route through W. It is not trained, but it is "
        "still used.": lambda X, W, U, D, G: solution(X, 0 * W, U, D, G),
        "That is a mean over the examples, but G already holds any 1/n.": averaged,
        "The first two are swapped. Return the gradients for U, D and X.": swapped,
    }
    shapes = (5, 4), (3, 4), (3, 2), (2, 4), (5, 3)
    cases = [
        (row(2), row(10), row(3), row(5), row(1)),
        tuple(normal(*shape, seed=s) for s, shape in enumerate(shapes)),
    ]
    outputs = "The gradient for U", "The gradient for D", "The gradient for X"
    return mark(answer, solution, cases, mistakes, outputs=outputs)
