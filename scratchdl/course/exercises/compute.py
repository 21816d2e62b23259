"""Checkers for what a step costs, and for ways to get more from it."""

import torch
from torch import Tensor

from scratchdl.course.exercises._marking import Function, Verdict, mark, normal, row
from scratchdl.course.exercises._memory import remembered


@remembered
def check_lstm_flops(answer: Function) -> Verdict:
    """Check `answer(k, d, h)`: the FLOPs of matrix products for each token of a
    training step. The model is an embedding of width `d`, an LSTM of `h` units, and a
    linear layer to `k` logits.

    Examples:
        >>> bool(exercises.check_lstm_flops(lambda k, d, h: 6 * h * h))
        False
    """

    def solution(k: int, d: int, h: int) -> int:
        return 6 * (4 * h * (d + h) + h * k)

    mistakes: dict[str, Function] = {
        "That is the forward pass alone. The backward pass has two more products.": (
            lambda k, d, h: solution(k, d, h) // 3
        ),
        "A multiplication and an addition are two FLOPs.": (
            lambda k, d, h: solution(k, d, h) // 2
        ),
        "That is a plain RNN. An LSTM's weights have 4 * h rows.": (
            lambda k, d, h: 6 * (h * (d + h) + h * k)
        ),
        "The product with the previous hidden state is missing.": (
            lambda k, d, h: solution(k, d, h) - 24 * h * h
        ),
        "The linear layer to the logits is missing.": (
            lambda k, d, h: solution(0, d, h)
        ),
        "The embedding only looks up a row, so it has no matrix product.": (
            lambda k, d, h: solution(k, d, h) + 6 * k * d
        ),
    }
    # Small, so that one FLOP too many is outside the tolerance.
    return mark(answer, solution, [(2, 1, 1), (7, 3, 2), (5, 2, 6)], mistakes)


@remembered
def check_fold_norm(answer: Function) -> Verdict:
    """Check `answer(gamma, beta, W, b)`: the weights and the bias of one linear layer
    that does the work of a layer norm's `(d,)` scale and shift, and of the linear layer
    after them. That layer has `(h, d)` weights `W` and an `(h,)` bias `b`.

    Examples:
        >>> bool(exercises.check_fold_norm(lambda gamma, beta, W, b: (W, b)))
        False
    """

    def solution(
        gamma: Tensor, beta: Tensor, W: Tensor, b: Tensor
    ) -> tuple[Tensor, Tensor]:
        return W * gamma, W @ beta + b

    mistakes: dict[str, Function] = {
        "The shift is lost. It passes through W, and ends up in the bias.": (
            lambda gamma, beta, W, b: (W * gamma, b)
        ),
        "The shift is added after the scale, so it meets the old W, not the new one.": (
            lambda gamma, beta, W, b: (W * gamma, (W * gamma) @ beta + b)
        ),
        "The linear layer's own bias is missing.": (
            lambda gamma, beta, W, b: (W * gamma, W @ beta)
        ),
        "gamma has an entry for each input, so it scales W's columns, not its rows.": (
            lambda gamma, beta, W, b: (gamma[:, None] * W, W @ beta + b)
        ),
    }
    cases = [(row(2)[0], row(3)[0], row(5), row(7)[0])]
    for h, d in (3, 3), (2, 4):
        shapes = (d,), (d,), (h, d), (h,)
        gamma, beta, W, b = (normal(*shape, seed=s) for s, shape in enumerate(shapes))
        cases.append((gamma, beta, W, b))
    return mark(answer, solution, cases, mistakes, outputs=("The weights", "The bias"))


@remembered
def check_dilated_gradients(answer: Function) -> Verdict:
    """Check `answer(X, W, G, gap)`: the gradients for `W` and `X` in a causal
    convolution that adds `W[j - 1] * X[:, t - j * gap]` to `X[:, t]`, for each `j` from
    1 to `len(W)`. `X` and `G` are `(n, T, d)`, and each row of `W` is `(d,)`.

    Examples:
        >>> bool(exercises.check_dilated_gradients(lambda X, W, G, gap: (W, G)))
        False
    """

    def solution(X: Tensor, W: Tensor, G: Tensor, gap: int) -> tuple[Tensor, Tensor]:
        grad_W, grad_X = torch.zeros_like(W), G.clone()
        for j in range(len(W)):
            back = (j + 1) * gap
            grad_W[j] = (G[:, back:] * X[:, :-back]).sum(dim=(0, 1))
            grad_X[:, :-back] += W[j] * G[:, back:]
        return grad_W, grad_X

    def sent_later(X: Tensor, W: Tensor, G: Tensor, gap: int) -> tuple[Tensor, Tensor]:
        mirrored = solution(X, W, G.flip(1), gap)[1].flip(1)
        return solution(X, W, G, gap)[0], mirrored

    def changed(of_W: Function, of_X: Function) -> Function:
        def gradients(X: Tensor, W: Tensor, G: Tensor, gap: int) -> tuple[Tensor, ...]:
            grad_W, grad_X = solution(X, W, G, gap)
            return of_W(grad_W, G), of_X(grad_X, G)

        return gradients

    mistakes: dict[str, Function] = {
        "The gap is not used. Row j - 1 of W reaches j * gap positions back.": (
            lambda X, W, G, gap: solution(X, W, G, 1)
        ),
        "The input's gradient goes the wrong way. A row is used by later positions, so "
        "its gradient comes from those.": sent_later,
        "Each row also passes straight through, which adds G to its gradient.": (
            changed(lambda grad, G: grad, lambda grad, G: grad - G)
        ),
        "That is a mean over the examples, but G already holds any 1/n.": (
            changed(lambda grad, G: grad / len(G), lambda grad, G: grad)
        ),
    }
    cases = [
        (row(2, 3)[..., None], row(10), row(5, 7)[..., None], 1),
        (normal(2, 7, 3), normal(2, 3, seed=1), normal(2, 7, 3, seed=2), 2),
        (normal(3, 8, 2), normal(3, 2, seed=1), normal(3, 8, 2, seed=2), 3),
        (normal(2, 7, 3), normal(3, 3, seed=1), normal(2, 7, 3, seed=2), 2),
    ]
    outputs = "The gradient for W", "The gradient for X"
    return mark(answer, solution, cases, mistakes, outputs=outputs)


@remembered
def check_cubic_iteration(answer: Function) -> Verdict:
    """Check `answer(M, rounds)`: divide the matrix `M` by its norm, and then apply
    `X = a * X + b * X @ X.T @ X` so many times. `a` and `b` make a singular value of 1
    stay at 1, and give the cubic a slope of zero there.

    Examples:
        >>> bool(exercises.check_cubic_iteration(lambda M, rounds: M))
        False
    """

    def iterate(
        X: Tensor, rounds: int, cube: Function = lambda X: X @ X.T @ X
    ) -> Tensor:
        for _ in range(rounds):
            X = 1.5 * X - 0.5 * cube(X)
        return X

    def unit(M: Tensor) -> Tensor:
        return M / (M * M).sum().sqrt()

    def solution(M: Tensor, rounds: int) -> Tensor:
        return iterate(unit(M), rounds)

    mistakes: dict[str, Function] = {
        "Divide M by its norm first, so that no singular value is above 1.": iterate,
        "That cubes each entry. To cube the singular values, use X @ X.T @ X.": (
            lambda M, rounds: iterate(unit(M), rounds, lambda X: X**3)
        ),
        "That is one round too few.": lambda M, rounds: solution(M, rounds - 1),
    }
    diagonal = torch.tensor([[3.0, 0.0], [0.0, 4.0]])
    cases = [(diagonal, 1), (normal(2, 3), 2), (normal(4, 3, seed=1), 3)]
    return mark(answer, solution, cases, mistakes)
