"""Checkers for gradients that run back through time."""

from functools import partial

import torch
from torch import Tensor

from scratchdl.course.exercises._marking import Function, Verdict, mark, normal
from scratchdl.course.exercises._memory import remembered

Case = tuple[Tensor, Tensor, Tensor]


@remembered
def check_start_gradient(answer: Function) -> Verdict:
    """Check `answer(G, H, W_h)`: the gradient of an RNN's `(h,)` starting state, which
    every example shares. `H` holds the state at each position and `G` their gradients
    as outputs, both `(n, T, h)`.

    Examples:
        >>> bool(exercises.check_start_gradient(lambda G, H, W_h: G.sum((0, 1))))
        False
    """

    def solution(G: Tensor, H: Tensor, W_h: Tensor) -> Tensor:
        return _deltas(G, H, W_h)[:, 0].sum(dim=0) @ W_h

    mistakes: dict[str, Function] = {
        "That is the gradient of the first position's sums. Go back once more, to the "
        "state that they read.": lambda G, H, W: _deltas(G, H, W)[:, 0].sum(dim=0),
        "The examples share the starting state, so add up their gradients.": (
            lambda G, H, W: _deltas(G, H, W)[:, 0] @ W
        ),
        "That is a mean over the examples, but G already holds any 1/n.": (
            lambda G, H, W: solution(G, H, W) / len(G)
        ),
        "That counts only the first output. The later ones depend on the start too.": (
            lambda G, H, W: solution(G[:, :1], H[:, :1], W)
        ),
        "The way back multiplies by W_h, and not by its transpose.": (
            lambda G, H, W: solution(G, H, W.T)
        ),
        "The slope of tanh is missing.": lambda G, H, W: solution(G, 0 * H, W),
        "H has been through tanh already, so the slope comes from H itself.": (
            lambda G, H, W: solution(G, H.tanh(), W)
        ),
    }
    cases = [_case(1, 2, 1), _case(2, 4, 3)]
    return mark(answer, solution, cases, mistakes, forbidden=["RNN.backward"])


@remembered
def check_truncated(answer: Function) -> Verdict:
    """Check `answer(G, H, W_h, length)`: the `(n, T, h)` gradients of an RNN's weighted
    sums, for a sequence in pieces of `length`. No gradient passes from one
    piece to another. The last piece may be shorter. `G` and `H` are `(n, T, h)`.

    Examples:
        >>> exercises.check_truncated(lambda G, H, W_h, length: G * (1 - H**2))
        Not yet. No gradient passes back at all. Inside a piece, it should.
    """

    def cut_before(G: Tensor, H: Tensor, W: Tensor, length: int, first: int) -> Tensor:
        return _deltas(G, H, W, cuts=range(first, G.shape[1], length))

    def solution(G: Tensor, H: Tensor, W_h: Tensor, length: int) -> Tensor:
        return cut_before(G, H, W_h, length, first=0)

    mistakes: dict[str, Function | list[Function]] = {
        "No gradient passes back at all. Inside a piece, it should.": (
            lambda G, H, W, length: solution(G, H, W, 1)
        ),
        "Nothing is cut: that is the whole gradient.": (
            lambda G, H, W, length: _deltas(G, H, W)
        ),
        "The cuts are out by one. The first piece is positions 0 to length - 1.": [
            partial(cut_before, first=1),
            lambda G, H, W, length: cut_before(G, H, W, length, first=length - 1),
        ],
        "The pieces are counted from the end. Count them from the start.": (
            lambda G, H, W, length: cut_before(G, H, W, length, G.shape[1] % length)
        ),
        "The way back multiplies by W_h, and not by its transpose.": (
            lambda G, H, W, length: solution(G, H, W.T, length)
        ),
    }
    cases = [(*_case(1, 3, 1), 2), (*_case(2, 10, 3), 4), (*_case(3, 4, 2), 9)]
    return mark(answer, solution, cases, mistakes, forbidden=["RNN.backward"])


@remembered
def check_fading_mean(answer: Function) -> Verdict:
    """Check `answer(X, keep, G)`. Each column's state starts at 0, and at each position
    becomes `keep` times itself plus `1 - keep` times the input. Return the states after
    each position, the gradients for `X` and for `keep`, given the states' `G`. `keep`
    is `(d,)`, and the others are `(n, T, d)`.

    Examples:
        >>> bool(exercises.check_fading_mean(lambda X, keep, G: (X, G, keep)))
        False
    """
    mistakes: dict[str, Function] = {
        "The states are right, but each also reaches the loss through the next.": (
            partial(_fading_mean, via_later=False)
        ),
        "The gradient for keep lacks its second route: it also scales the input.": (
            partial(_fading_mean, via_input=False)
        ),
        "The gradient for keep needs the state before each position, not after it.": (
            partial(_fading_mean, before=False)
        ),
        "The gradient for X lacks the share that the input gets, 1 - keep.": (
            partial(_fading_mean, scaled=False)
        ),
    }
    cases = [
        (normal(n, T, len(keep)), torch.tensor(keep), normal(n, T, len(keep), seed=1))
        for n, T, keep in ((1, 2, [0.75]), (2, 5, [0.9, 0.2, 0.6]))
    ]
    outputs = "The states", "The gradient for X", "The gradient for keep"
    return mark(answer, _fading_mean, cases, mistakes, outputs=outputs)


def _case(n: int, T: int, h: int) -> Case:
    return normal(n, T, h), normal(n, T, h, seed=1).tanh(), normal(h, h, seed=2)


def _deltas(G: Tensor, H: Tensor, W_h: Tensor, cuts: range = range(0)) -> Tensor:
    """Backprop through time. A position in `cuts` passes nothing to the one before."""
    delta, from_later = torch.zeros_like(G), torch.zeros_like(G[:, 0])
    for t in reversed(range(G.shape[1])):
        delta[:, t] = (G[:, t] + from_later) * (1 - H[:, t] ** 2)
        from_later = delta[:, t] @ W_h * (t not in cuts)
    return delta


def _fading_mean(
    X: Tensor,
    keep: Tensor,
    G: Tensor,
    *,
    via_later: bool = True,
    via_input: bool = True,
    before: bool = True,
    scaled: bool = True,
) -> tuple[Tensor, Tensor, Tensor]:
    """The solution. Each option makes one known mistake."""
    states, whole = [torch.zeros_like(X[:, 0])], G.clone()
    for x in X.unbind(dim=1):
        states.append(keep * states[-1] + (1 - keep) * x)
    for t in reversed(range(X.shape[1] - 1)):
        whole[:, t] += via_later * keep * whole[:, t + 1]
    C = torch.stack(states, dim=1)
    rate = (C[:, :-1] if before else C[:, 1:]) - via_input * X
    return C[:, 1:], whole * (1 - scaled * keep), (whole * rate).sum(dim=(0, 1))
