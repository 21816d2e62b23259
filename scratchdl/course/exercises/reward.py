"""Checkers for learning from rewards and from preferences."""

import torch
from torch import Tensor

from scratchdl.course.exercises._marking import Function, Verdict, mark, normal, row
from scratchdl.course.exercises._memory import remembered
from scratchdl.functional import log_softmax, sigmoid, softmax


@remembered
def check_leave_one_out(answer: Function) -> Verdict:
    """Check `answer(R)`: each reward minus the mean of the other rewards in its group.
    `R` and the result are `(n, g)`, with a row for each group.

    Examples:
        >>> exercises.check_leave_one_out(lambda R: R)
        Not yet. No baseline is subtracted.
    """

    def others(R: Tensor) -> Tensor:
        return R.sum(dim=1, keepdim=True) - R

    def solution(R: Tensor) -> Tensor:
        return R - others(R) / (R.shape[1] - 1)

    mistakes: dict[str, Function] = {
        "No baseline is subtracted.": lambda R: R,
        "That is the baseline. Subtract it from the reward.": lambda R: R - solution(R),
        "That mean includes the answer's own reward.": (
            lambda R: R - R.mean(dim=1, keepdim=True)
        ),
        "There are g - 1 other answers, so do not divide their sum by g.": (
            lambda R: R - others(R) / R.shape[1]
        ),
        "A group is a row, but that compares along a column.": (
            lambda R: solution(R.T).T
        ),
        "That mixes the groups. Compare only answers to the same question.": (
            lambda R: solution(R.reshape(1, -1)).reshape(R.shape)
        ),
    }
    cases = [(row(1, 0, 0),), (normal(3, 5),), (normal(4, 2, seed=1),)]
    return mark(answer, solution, cases, mistakes)


@remembered
def check_kl_gradient(answer: Function) -> Verdict:
    """Check `answer(Z, Z_ref)`: the gradient for the logits `Z` of the KL divergence
    `sum(P * log(P / Q))`, as a mean over the rows. `P` is the softmax of `Z`, and `Q`
    that of `Z_ref`. All are `(n, k)`.

    Examples:
        >>> bool(exercises.check_kl_gradient(lambda Z, Z_ref: Z - Z_ref))
        False
    """

    def terms(Z: Tensor, Z_ref: Tensor) -> Tensor:
        return softmax(Z) * (log_softmax(Z) - log_softmax(Z_ref))

    def solution(Z: Tensor, Z_ref: Tensor) -> Tensor:
        divergence = terms(Z, Z_ref).sum(dim=1, keepdim=True)
        return (terms(Z, Z_ref) - softmax(Z) * divergence) / len(Z)

    mistakes: dict[str, Function | list[Function]] = {
        "That is the gradient with P and Q swapped in the divergence.": [
            lambda Z, Z_ref: (softmax(Z) - softmax(Z_ref)) / len(Z),
            lambda Z, Z_ref: softmax(Z) - softmax(Z_ref),
        ],
        "Raising one logit lowers every other probability. That part is missing.": [
            lambda Z, Z_ref: terms(Z, Z_ref) / len(Z),
            lambda Z, Z_ref: (terms(Z, Z_ref) + softmax(Z)) / len(Z),
        ],
        "That is the gradient for P. Take it back through the softmax.": (
            lambda Z, Z_ref: (log_softmax(Z) - log_softmax(Z_ref) + 1) / len(Z)
        ),
        "That is for a sum over the rows, but the penalty is their mean.": (
            lambda Z, Z_ref: len(Z) * solution(Z, Z_ref)
        ),
    }
    cases = [
        (row(2, 0), row(0, 1)),
        (normal(4, 3), normal(4, 3, seed=1)),
        (2 * normal(2, 5, seed=2), normal(2, 5, seed=3)),
    ]
    return mark(answer, solution, cases, mistakes)


@remembered
def check_dpo_gradient(answer: Function) -> Verdict:
    """Check `answer(log_p, log_ref, beta)`: the gradient of DPO's mean loss for
    `log_p`. Both tensors are `(n, 2)`: the log-probabilities of the preferred answer
    and of the other, under the model and under the reference model.

    Examples:
        >>> bool(exercises.check_dpo_gradient(lambda log_p, log_ref, beta: log_p))
        False
    """

    def solution(log_p: Tensor, log_ref: Tensor, beta: float) -> Tensor:
        gain = log_p - log_ref
        push = beta * sigmoid(beta * (gain[:, 1] - gain[:, 0])) / len(gain)
        return torch.stack([-push, push], dim=1)

    mistakes: dict[str, Function] = {
        "The signs are swapped. A likelier preferred answer lowers the loss.": (
            lambda p, ref, beta: -solution(p, ref, beta)
        ),
        "The reference model is not used.": (
            lambda p, ref, beta: solution(p, 0 * ref, beta)
        ),
        "The chain rule gives a factor of beta outside the sigmoid too.": (
            lambda p, ref, beta: solution(p, ref, beta) / beta
        ),
        "The slope of log sigmoid(m) is 1 - sigmoid(m). Or is your m reversed?": (
            lambda p, ref, beta: solution(ref, p, beta)
        ),
        "That is for a sum over the pairs, but the loss is their mean.": (
            lambda p, ref, beta: len(p) * solution(p, ref, beta)
        ),
    }
    cases = [
        (row(-1, -3), row(-2, -1), 0.5),
        (normal(3, 2) - 4, normal(3, 2, seed=1) - 4, 2.0),
        (normal(5, 2, seed=2) - 4, normal(5, 2, seed=3) - 4, 0.1),
    ]
    return mark(answer, solution, cases, mistakes)
