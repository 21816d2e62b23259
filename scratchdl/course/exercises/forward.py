"""Checkers for the forward pass.

Here and in the other checkers, a square case lets a wrong axis give numbers that can be
recognised, where other shapes only raise an error. A tiny one can be worked by hand.
"""

import torch
from torch import Tensor

from scratchdl.course.exercises._marking import (
    Function,
    Mistakes,
    Verdict,
    mark,
    normal,
    row,
)
from scratchdl.course.exercises._memory import remembered
from scratchdl.functional import log_softmax, softmax
from scratchdl.losses import cross_entropy


def _row_sums(matrix: Tensor) -> Tensor:
    return matrix.sum(dim=1, keepdim=True)


def _unshifted_softmax(Z: Tensor) -> Tensor:
    return Z.exp() / _row_sums(Z.exp())


@remembered
def check_softmax(answer: Function) -> Verdict:
    """Check `answer(Z)`: the softmax of each row of `(n, k)` logits, however large.

    Examples:
        >>> exercises.check_softmax(lambda Z: Z)
        Not yet. The result is wrong.
        Smallest failing input:
          Z = [[0, 1]]
        Expected: [[0.26894, 0.73106]]
        Yours:    [[0, 1]]
    """
    extremes = [[1000.0, 0.0], [2.0, 1.0]], [[1000.0, 0.0], [-1000.0, -1001.0]]
    cases = row(0, 1), normal(4, 4), normal(5, 3), *map(torch.tensor, extremes)

    def by_row(Z: Tensor) -> Tensor:
        return Z.amax(dim=1, keepdim=True)

    def by_column(Z: Tensor) -> Tensor:
        return Z.amax(dim=0)

    def without_keepdim(Z: Tensor) -> Tensor:
        return Z.amax(dim=1)

    def written(shift: Function, total: Function) -> Function:
        return lambda Z: (exps := (Z - shift(Z)).exp()) / total(exps)

    def however_shifted(total: Function) -> list[Function]:
        shifts = by_row, without_keepdim, torch.zeros_like, torch.max, by_column
        return [written(shift, total) for shift in shifts]

    mistakes: Mistakes = {
        "Softmax runs over the wrong axis: each row should sum to 1 (dim=1).": (
            however_shifted(lambda exps: exps.sum(dim=0))
        ),
        "You divide by the whole batch's sum, but each row should sum to 1.": (
            however_shifted(torch.sum)
        ),
        "The sums lack keepdim=True, so they spread along the wrong axis.": (
            however_shifted(lambda exps: exps.sum(dim=1))
        ),
        "The maxima lack keepdim=True, so they spread along the wrong axis.": (
            written(without_keepdim, _row_sums)
        ),
        "Divide each row by its sum.": however_shifted(torch.ones_like),
        "exp overflows on large logits. Subtract each row's maximum first.": (
            _unshifted_softmax
        ),
        "You subtract the global maximum, so a row far below it becomes 0/0. "
        "Subtract each row's own maximum.": written(torch.max, _row_sums),
    }
    return mark(answer, softmax, [(Z,) for Z in cases], mistakes, forbidden=["softmax"])


@remembered
def check_cross_entropy(answer: Function) -> Verdict:
    """Check `answer(Z, y)`: the mean cross-entropy of `(n, k)` logits, however large,
    and `(n,)` labels.

    Examples:
        >>> exercises.check_cross_entropy(lambda Z, y: 0)
        Not yet. The result is wrong.
        Smallest failing input:
          Z = [[0, 1]]
          y = [0]
        Expected: 1.3133
        Yours:    0
    """
    cases = [
        (row(0, 1), torch.tensor([0])),
        (normal(4, 4), torch.tensor([2, 0, 3, 3])),
        (normal(5, 3), torch.tensor([2, 0, 1, 1, 0])),
        (row(60, -60), torch.tensor([1])),
        (torch.tensor([[1000.0, 0.0], [-1000.0, -1001.0]]), torch.tensor([1, 0])),
    ]

    def picked(matrix: Tensor, y: Tensor) -> Tensor:
        return matrix[range(len(y)), y]

    mistakes: dict[str, Function | list[Function]] = {
        "The 1/n is missing: take the mean over the batch, not the sum.": (
            lambda Z, y: cross_entropy(Z, y) * len(y)
        ),
        "The minus sign is missing.": lambda Z, y: -cross_entropy(Z, y),
        "That is each example's loss. Return their mean.": (
            lambda Z, y: -picked(log_softmax(Z), y)
        ),
        "Softmax runs over the wrong axis. Use dim=1.": (
            lambda Z, y: -picked(log_softmax(Z.T).T, y).mean()
        ),
        "Take one entry from each row, with [range(len(y)), y].": (
            lambda Z, y: -log_softmax(Z)[:, y].mean()
        ),
        "Subtract the maximum from the label's logit too.": (
            lambda Z, y: cross_entropy(Z, y) - Z.amax(dim=1).mean()
        ),
        "Softmax is applied twice.": lambda Z, y: (
            -picked(log_softmax(softmax(Z)), y).mean()
        ),
        "A probability rounds to 0, and its log is infinite. Compute the log from "
        "the logits: subtract the log of the sum of exponentials.": (
            lambda Z, y: -picked(softmax(Z), y).log().mean()
        ),
        "exp overflows on large logits. Subtract each row's maximum first.": [
            lambda Z, y: -picked(_unshifted_softmax(Z), y).log().mean(),
            lambda Z, y: (Z.exp().sum(dim=1).log() - picked(Z, y)).mean(),
        ],
    }
    for power in range(5, 16):
        capped = f"The 1e-{power} caps the loss. Compute log P from the logits."
        mistakes[capped] = [
            lambda Z, y, f=f, tiny=10**-power: -(picked(f(Z), y) + tiny).log().mean()
            for f in (softmax, _unshifted_softmax)
        ]
    forbidden = ["cross_entropy", "CrossEntropy"]
    return mark(answer, cross_entropy, cases, mistakes, forbidden=forbidden)


@remembered
def check_accuracy(answer: Function) -> Verdict:
    """Check `answer(outputs, y)`: the share of right answers, for `(n, k)` outputs and
    `(n,)` labels.

    Examples:
        >>> exercises.check_accuracy(lambda outputs, y: 0)
        Not yet. The result is wrong.
        Smallest failing input:
          outputs = [[1, 3, 2]]
          y = [1]
        Expected: 1
        Yours:    0
    """
    # A share is one of few numbers, so it takes many cases to tell mistakes apart.
    # Scores are whole numbers, or comparing them with labels would always give 0.
    cases = [(row(1, 3, 2), torch.tensor([1]))]
    for seed, (n, k) in enumerate([(3, 2), (7, 7), (9, 4), (11, 11), (41, 3)]):
        ranks = normal(n, k, seed=seed).argsort(dim=1).float()
        scores = ranks - torch.arange(n).view(n, 1) % k
        cases.append((scores, (scores + normal(n, k, seed=9)).argmax(dim=1)))

    def share(predictions: Tensor, y: Tensor) -> Tensor:
        return (predictions == y).float().mean()

    def solution(P: Tensor, y: Tensor) -> Tensor:
        return share(P.argmax(dim=1), y)

    mistakes: dict[str, Function] = {
        "That is the count of right answers. Divide it by n.": (
            lambda P, y: solution(P, y) * len(y)
        ),
        "Return a share from 0 to 1, not a percentage.": (
            lambda P, y: 100 * solution(P, y)
        ),
        "argmax runs over the wrong axis. Use dim=1.": (
            lambda P, y: share(P.argmax(dim=0), y)
        ),
        "Without dim=1, argmax searches the whole matrix.": (
            lambda P, y: share(P.argmax(), y)
        ),
        "Drop keepdim: a column compared with y gives an (n, n) table.": (
            lambda P, y: share(P.argmax(dim=1, keepdim=True), y)
        ),
        "amax gives the top score. You need its position: argmax.": (
            lambda P, y: share(P.amax(dim=1), y)
        ),
    }
    forbidden = ["accuracy", "count_correct"]
    return mark(answer, solution, cases, mistakes, forbidden=forbidden)


@remembered
def check_standardise(answer: Function) -> Verdict:
    """Check `answer(X, X_train)`: `(n, d)` pixels, shifted and scaled in the way that
    gives all the training pixels together a mean of 0 and a standard deviation of 1.

    Examples:
        >>> exercises.check_standardise(lambda X, X_train: X)
        Not yet. The result is wrong.
        Smallest failing input:
          X = [[0, 70]]
          X_train = [[10, 50],
                     [10, 50],
                     ...,
                     [10, 50],
                     [10, 50]] of shape (10000, 2)
        Expected: [[-1.5, 2]]
        Yours:    [[0, 70]]
    """
    # Enough pixels that dividing by n or by n - 1 gives the same deviation.
    cases = [
        (row(0, 70), row(10, 50).repeat(10_000, 1)),
        (90 + 30 * normal(3, 50), 40 + 70 * normal(1000, 50, seed=1)),
    ]
    mistakes: dict[str, Function] = {
        "You use the statistics of X. Use the training set's for all data.": (
            lambda X, T: (X - X.mean()) / X.std()
        ),
        "You divide by the variance. Divide by the standard deviation.": (
            lambda X, T: (X - T.mean()) / T.var()
        ),
        "You rescale each pixel by itself, and a pixel that never changes would "
        "divide by 0. Use one mean and one deviation for all.": (
            lambda X, T: (X - T.mean(dim=0)) / T.std(dim=0)
        ),
        "Brackets are missing: subtract first, then divide.": (
            lambda X, T: X - T.mean() / T.std()
        ),
    }
    return mark(answer, lambda X, T: (X - T.mean()) / T.std(), cases, mistakes)
