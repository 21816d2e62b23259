"""Checkers for taking a trained model to new data."""

import torch
from torch import Tensor

from scratchdl.course.exercises._marking import Function, Verdict, mark, normal, row
from scratchdl.course.exercises._memory import remembered
from scratchdl.functional import softmax


@remembered
def check_expected_accuracy(answer: Function) -> Verdict:
    """Check `answer(counts, shares)`: the accuracy to expect on data whose classes come
    in the given `shares`. `counts` is a `(k, k)` confusion matrix, with a row for each
    true class and a column for each answer.

    For `counts = [[9, 1], [10, 10]]` and equal shares, that is 0.7.

    Examples:
        >>> exercises.check_expected_accuracy(lambda C, shares: C.trace() / C.sum())
        Not yet. That is the accuracy on the counted data. The shares are not used.
    """

    def solution(counts: Tensor, shares: Tensor) -> Tensor:
        return (shares * counts.diag() / counts.sum(dim=1)).sum()

    mistakes: dict[str, Function] = {
        "That is the accuracy on the counted data. The shares are not used.": (
            lambda C, shares: C.trace() / C.sum()
        ),
        "That weights the classes equally. Weight each by its share.": (
            lambda C, shares: (C.diag() / C.sum(dim=1)).mean()
        ),
        "That divides by the columns. The examples of a true class are a row.": (
            lambda C, shares: solution(C.T, shares)
        ),
        "That divides by all the examples. Divide each class by its own number.": (
            lambda C, shares: (shares * C.diag()).sum() / C.sum()
        ),
        "The shares add up to 1 already, so take a sum, not a mean.": (
            lambda C, shares: solution(C, shares) / len(C)
        ),
    }
    cases = [
        (torch.tensor([[9, 1], [10, 10]]), torch.tensor([0.75, 0.25])),
        (torch.tensor([[5, 0, 3], [1, 2, 1], [0, 6, 4]]), torch.tensor([0.2, 0, 0.8])),
    ]
    return mark(answer, solution, cases, mistakes)


@remembered
def check_when_sure(answer: Function) -> Verdict:
    """Check `answer(P, y, threshold)`, for a model that answers only when its highest
    probability in `P`, `(n, k)`, is at least `threshold`. It returns the share of
    examples answered, and the share of those answers that match the labels `y`. At
    least one example is answered.

    Examples:
        >>> exercises.check_when_sure(
        ...     lambda P, y, t: (
        ...         (P.amax(dim=1) >= t).float().mean(),
        ...         (P.argmax(dim=1) == y).float().mean(),
        ...     )
        ... )
        Not yet. The accuracy includes the examples that were not answered.
    """

    def marking(is_sure: Function, score: Function) -> Function:
        def result(P: Tensor, y: Tensor, threshold: float) -> tuple[Tensor, Tensor]:
            sure, right = is_sure(P, y, threshold), (P.argmax(dim=1) == y).float()
            return sure.float().mean(), score(right, sure)

        return result

    def by_answer(P: Tensor, y: Tensor, threshold: float) -> Tensor:
        return P.amax(dim=1) >= threshold

    def among_sure(right: Tensor, sure: Tensor) -> Tensor:
        return right[sure].mean()

    mistakes: dict[str, Function] = {
        "The accuracy includes the examples that were not answered.": (
            marking(by_answer, lambda right, sure: right.mean())
        ),
        "That divides the right answers by all the examples, answered or not.": (
            marking(by_answer, lambda right, sure: (right * sure).mean())
        ),
        "That looks at the label's probability. The model does not know the label.": (
            marking(lambda P, y, t: P[range(len(y)), y] >= t, among_sure)
        ),
        "A probability equal to the threshold counts as sure.": (
            marking(lambda P, y, t: P.amax(dim=1) > t, among_sure)
        ),
    }
    cases = [
        (
            torch.tensor([[0.875, 0.125], [0.25, 0.75], [0.625, 0.375]]),
            torch.tensor([0, 0, 0]),
            0.75,
        ),
        (softmax(2 * normal(20, 3)), torch.arange(20) % 3, 0.7),
    ]
    outputs = "The share answered", "The accuracy"
    return mark(
        answer, marking(by_answer, among_sure), cases, mistakes, outputs=outputs
    )


@remembered
def check_anchor_penalty(answer: Function) -> Verdict:
    """Check `answer(W, W_start, strength)`: half of `strength` times the squared
    distance of the weights from where they started, and its gradient for `W`.

    For `W = [[3, 1]]`, `W_start = [[1, 1]]` and a strength of 0.5, the penalty is 1.

    Examples:
        >>> exercises.check_anchor_penalty(
        ...     lambda W, W_start, s: (s / 2 * (W**2).sum(), s * W)
        ... )
        Not yet. That is weight decay, which pulls towards zero, not to the start.
    """

    def solution(W: Tensor, W_start: Tensor, strength: float) -> tuple[Tensor, Tensor]:
        return strength / 2 * ((W - W_start) ** 2).sum(), strength * (W - W_start)

    def scaled(penalty: Function, gradient: float) -> Function:
        return lambda W, W0, s: (
            penalty(W) * solution(W, W0, s)[0],
            gradient * solution(W, W0, s)[1],
        )

    mistakes: dict[str, Function | list[Function]] = {
        "That is weight decay, which pulls towards zero, not to the start.": (
            lambda W, W0, s: solution(W, 0 * W0, s)
        ),
        "The gradient's sign is wrong: a step would move away from the start.": (
            scaled(lambda W: 1, -1)
        ),
        "The half is missing from the penalty.": [
            scaled(lambda W: 2, 1),
            scaled(lambda W: 2, 2),
        ],
        "In the gradient, the square's 2 cancels the half.": [
            scaled(lambda W: 1, 2),
            scaled(lambda W: 1, 0.5),
        ],
        "The penalty is a sum over the weights, not a mean.": (
            scaled(lambda W: 1 / W.numel(), 1)
        ),
    }
    cases = [(row(3, 1), row(1, 1), 0.5), (normal(4, 3), normal(4, 3, seed=1), 0.1)]
    outputs = "The penalty", "The gradient"
    return mark(answer, solution, cases, mistakes, outputs=outputs)
