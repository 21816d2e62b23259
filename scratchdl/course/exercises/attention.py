"""Checkers for attention."""

import math

import torch
from torch import Tensor

from scratchdl.course.exercises._marking import Function, Verdict, mark, normal, row
from scratchdl.course.exercises._memory import remembered
from scratchdl.functional import softmax

Pair = tuple[Tensor, Tensor]


@remembered
def check_padded_attention(answer: Function) -> Verdict:
    """Check `answer(Q, K, V, lengths)`: the output of attention, in which no query
    takes anything from the padding. The first three are `(n, T, d_h)`, and sequence `i`
    is padding from position `lengths[i]` on. There is no causal mask.

    Examples:
        >>> bool(exercises.check_padded_attention(lambda Q, K, V, lengths: V))
        False
    """

    def hiding(weights: Function) -> Function:
        def attend(Q: Tensor, K: Tensor, V: Tensor, lengths: Tensor) -> Tensor:
            S = Q @ K.mT / math.sqrt(Q.shape[-1])
            is_padding = torch.arange(S.shape[-1]) >= lengths[:, None, None]
            P: Tensor = weights(S, is_padding)
            return P @ V

        return attend

    solution = hiding(lambda S, M: softmax(S.masked_fill(M, -math.inf)))
    mistakes: dict[str, Function | list[Function]] = {
        "The padding still gets its share.": hiding(lambda S, M: softmax(S)),
        "A score of 0 still gets a weight, since exp(0) is 1.": (
            hiding(lambda S, M: softmax(S * ~M))
        ),
        "You hide the padding after the softmax, so the weights add up to less than "
        "1.": hiding(lambda S, M: softmax(S) * ~M),
        "You hide rows, which are the queries. The keys are the columns.": [
            hiding(lambda S, M: softmax(S.masked_fill(M.mT, -math.inf))),
            hiding(lambda S, M: softmax(S.masked_fill(M.mT, -1e9))),
        ],
        "The first position of padding is seen. Positions count from 0.": (
            lambda Q, K, V, lengths: solution(Q, K, V, lengths + 1)
        ),
        "The scores are not divided by the root of d_h.": (
            lambda Q, *rest: solution(Q * math.sqrt(Q.shape[-1]), *rest)
        ),
    }
    ones, values = torch.ones(1, 3, 1), row(2, 4, 9)[..., None]
    cases = [
        (ones, ones, values, torch.tensor([2])),
        (*(normal(3, 4, 2, seed=s) for s in range(3)), torch.tensor([4, 1, 2])),
    ]
    forbidden = ["scaled_dot_product_attention"]
    return mark(answer, solution, cases, mistakes, forbidden=forbidden)


@remembered
def check_distance_gradient(answer: Function) -> Verdict:
    """Check `answer(G_S)`: the gradient of a `(heads, T)` table, whose entry for the
    distance `t - u` is added to the score that position `t` gives `u`. `G_S` is
    `(n, heads, T, T)`, and zero where `u` is later than `t`.

    Examples:
        >>> exercises.check_distance_gradient(lambda G_S: G_S.sum(dim=(0, 2)))
        Not yet. That sums by the key's place, and not by how far back it is.
    """

    def solution(G_S: Tensor) -> Tensor:
        sums = [G_S.diagonal(-gap, 2, 3).sum(dim=(0, 2)) for gap in range(G_S.shape[2])]
        return torch.stack(sums, dim=1)

    mistakes: dict[str, Function | list[Function]] = {
        "That sums by the key's place, and not by how far back it is.": (
            lambda G_S: G_S.sum(dim=(0, 2))
        ),
        "You look above the diagonal, where u is later than t.": (
            lambda G_S: solution(G_S.mT)
        ),
        "The distances are in reverse. Column 0 is a position's score for itself.": (
            lambda G_S: solution(G_S).flip(1)
        ),
        "That is a mean over the examples, but G_S already holds any 1/n.": (
            lambda G_S: solution(G_S) / len(G_S)
        ),
        "That is a mean over an entry's uses. Their gradients add.": [
            lambda G_S: solution(G_S) / torch.arange(G_S.shape[2], 0, -1),
            lambda G_S: solution(G_S) / torch.arange(G_S.shape[2], 0, -1) / len(G_S),
        ],
    }
    cases = [
        (torch.tensor([[[[1.0, 0, 0], [2, 3, 0], [4, 5, 6]]]]),),
        (normal(3, 2, 5, 5).tril(),),
    ]
    return mark(answer, solution, cases, mistakes)


@remembered
def check_attention_in_parts(answer: Function) -> Verdict:
    """Check `answer(O_1, c_1, O_2, c_2)`: the `(O, c)` of attention over two groups of
    keys together, from those of each group alone. An output `O` is `(T, d_h)`. Its `c`,
    shape `(T, 1)`, is the logarithm of the sum that the softmax divides by. Some are
    near 100 or -110.

    Examples:
        >>> bool(exercises.check_attention_in_parts(lambda O_1, c_1, O_2, c_2: O_1))
        False
    """

    def sharing(share: Function, total: Function = torch.logaddexp) -> Function:
        def join(O_1: Tensor, c_1: Tensor, O_2: Tensor, c_2: Tensor) -> Pair:
            return share(c_1, c_2) * O_1 + share(c_2, c_1) * O_2, total(c_1, c_2)

        return join

    def share(own: Tensor, other: Tensor) -> Tensor:
        return (own - other).sigmoid()

    def literal_total(c_1: Tensor, c_2: Tensor) -> Tensor:
        return (c_1.exp() + c_2.exp()).log()

    mistakes: dict[str, Function | list[Function]] = {
        "The groups count equally, but one with higher scores should count for more.": (
            sharing(lambda own, other: 0.5)
        ),
        "You share out by c itself, which is the logarithm of a group's sum.": (
            sharing(lambda own, other: own / (own + other))
        ),
        "O is right, but it is the sums that add, and not their logarithms.": (
            sharing(share, torch.add)
        ),
        "exp overflows at 100. Take out the larger c first, as softmax does.": [
            sharing(share, literal_total),
            sharing(lambda a, b: a.exp() / (a.exp() + b.exp()), literal_total),
            sharing(lambda a, b: (a - literal_total(a, b)).exp(), literal_total),
        ],
        "The results are swapped. Return O, then c.": (
            lambda *case: sharing(share)(*case)[::-1]
        ),
    }
    far = torch.tensor([[100.0], [-110.0]])
    cases = [
        (row(0), row(1), row(8), row(2)),
        tuple(normal(4, width, seed=s) for s, width in enumerate((3, 1, 3, 1))),
        (row(1, 2).T, far, row(5, 3).T, far + 1),
    ]
    return mark(answer, sharing(share), cases, mistakes, outputs=("O", "c"))
