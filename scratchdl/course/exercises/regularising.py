"""Checkers for ways to hold back overfitting."""

import torch
from torch import Tensor

from scratchdl.course.exercises._marking import Function, Verdict, mark, normal, row
from scratchdl.course.exercises._memory import remembered
from scratchdl.course.exercises.own_layers import LOSS_OUTPUTS, slips_in_the_mean
from scratchdl.functional import log_softmax, one_hot, softmax


@remembered
def check_l1_penalty(answer: Function) -> Verdict:
    """Check `answer(W, strength)`: the L1 penalty on a matrix of weights, and its
    gradient. A weight of zero gets no gradient.

    Examples:
        >>> exercises.check_l1_penalty(lambda W, strength: (0, W))
        Not yet. The penalty is wrong.
        Smallest failing input:
          W = [[2, -3, 0]]
          strength = 0.1
        Expected: 0.5
        Yours:    0
    """

    def solution(W: Tensor, strength: float) -> tuple[Tensor, Tensor]:
        return strength * W.abs().sum(), strength * W.sign()

    def with_gradient(wrong: Function) -> Function:
        return lambda W, s: (solution(W, s)[0], wrong(W, s))

    mistakes: dict[str, Function] = {
        "That is weight decay. This penalty does not square the weights.": (
            lambda W, s: (s / 2 * (W**2).sum(), s * W)
        ),
        "That is weight decay's gradient. Here the pull does not grow with a weight.": (
            with_gradient(lambda W, s: s * W)
        ),
        "The gradient lacks the strength.": with_gradient(lambda W, s: W.sign()),
        "The gradient divides 0 by 0 where a weight is zero.": (
            with_gradient(lambda W, s: s * W / W.abs())
        ),
        "A weight that is zero already should get no gradient.": (
            with_gradient(lambda W, s: torch.where(W >= 0, s, -s))
        ),
        "The penalty is a sum over the weights, not a mean.": (
            lambda W, s: (s * W.abs().mean(), s * W.sign())
        ),
    }
    cases = [(row(2, -3, 0), 0.1), (normal(4, 3), 0.5)]
    outputs = "The penalty", "The gradient"
    return mark(answer, solution, cases, mistakes, outputs=outputs)


@remembered
def check_max_norm(answer: Function) -> Verdict:
    """Check `answer(W, limit)`: the `(units, d)` weights, with each row whose norm is
    above `limit` shrunk to that norm. Its direction and the other rows stay the same.

    For `W = [[3, 4], [0, 1]]` and a limit of 2.5, that is `[[1.5, 2], [0, 1]]`.

    Examples:
        >>> exercises.check_max_norm(lambda W, limit: W.clamp(-limit, limit))
        Not yet. That limits each weight alone. Shrink a whole row by one factor.
    """

    def shrunk(W: Tensor, limit: float, norms: Tensor) -> Tensor:
        return W * limit / norms.clamp(min=limit)

    def solution(W: Tensor, limit: float) -> Tensor:
        return shrunk(W, limit, W.norm(dim=1, keepdim=True))

    mistakes: dict[str, Function] = {
        "That limits each weight alone. Shrink a whole row by one factor.": (
            lambda W, limit: W.clamp(-limit, limit)
        ),
        "That also stretches the rows whose norm is small. Leave them as they are.": (
            lambda W, limit: W * limit / W.norm(dim=1, keepdim=True)
        ),
        "That limits the columns, but a unit's weights are a row.": (
            lambda W, limit: shrunk(W, limit, W.norm(dim=0))
        ),
        "That limits the whole matrix. Each row has a norm of its own.": (
            lambda W, limit: shrunk(W, limit, W.norm())
        ),
        "A row's norm is the square root of its sum of squares.": (
            lambda W, limit: shrunk(W, limit, (W**2).sum(dim=1, keepdim=True))
        ),
    }
    cases = [
        (torch.tensor([[3.0, 4.0], [0.0, 1.0]]), 2.5),
        (torch.tensor([[0.0, 0.0], [-6.0, 8.0], [0.3, -0.4]]), 2.0),
        (normal(5, 3), 1.5),
    ]
    return mark(answer, solution, cases, mistakes, forbidden=["renorm"])


@remembered
def check_smoothed_loss(answer: Function) -> Verdict:
    """Check `answer(Z, y, share)`: the mean cross-entropy of `(n, k)` logits against
    smoothed targets, and its gradient for `Z`. Each target takes `share` away from the
    label in `y`, and spreads it evenly over all `k` classes.

    Examples:
        >>> exercises.check_smoothed_loss(lambda Z, y, share: (0, Z))
        Not yet. The loss is wrong.
        Smallest failing input:
          Z = [[0, 1]]
          y = [0]
          share = 0.2
        Expected: 1.2133
        Yours:    0
    """

    def against(smooth: Function) -> Function:
        def loss(Z: Tensor, y: Tensor, share: float) -> tuple[Tensor, Tensor]:
            n, k = Z.shape
            Y = smooth(one_hot(y, k), share, k)
            return -(Y * log_softmax(Z)).sum() / n, (softmax(Z) - Y) / n

        return loss

    solution = against(lambda Y, share, k: (1 - share) * Y + share / k)
    plain = against(lambda Y, share, k: Y)
    mistakes: dict[str, Function] = {
        "The targets are still one-hot: the share is not used.": plain,
        "The loss is smoothed, but its gradient still uses one-hot targets.": (
            lambda *case: (solution(*case)[0], plain(*case)[1])
        ),
        "The gradient is smoothed, but the loss still uses one-hot targets.": (
            lambda *case: (plain(*case)[0], solution(*case)[1])
        ),
        "The share goes to the wrong classes only. Spread it over all k.": (
            against(lambda Y, share, k: (1 - share) * Y + (1 - Y) * share / (k - 1))
        ),
        "Each target adds up to more than 1. Take the share from the label first.": (
            against(lambda Y, share, k: Y + share / k)
        ),
        **slips_in_the_mean(solution),
    }
    cases = [
        (row(0, 1), torch.tensor([0]), 0.2),
        (normal(2, 3), torch.tensor([0, 2]), 0.3),
        (3 * normal(5, 4), torch.tensor([1, 3, 0, 0, 2]), 0.1),
    ]
    forbidden = ["label_smoothing"]
    return mark(
        answer, solution, cases, mistakes, outputs=LOSS_OUTPUTS, forbidden=forbidden
    )
