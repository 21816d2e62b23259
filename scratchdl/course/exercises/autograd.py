"""Checkers for the operations of a learner's own autograd."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import torch
from torch import Tensor

from scratchdl.course.exercises._marking import Function, Verdict, mark, normal, row
from scratchdl.course.exercises._memory import remembered
from scratchdl.course.exercises._replay import replayed
from scratchdl.functional import softmax

Result = tuple[Tensor, list[Function]]


@remembered
def check_divide(answer: Function) -> Verdict:
    """Check the operation `answer(A, B)`: `A` over `B`, entry by entry. It returns the
    value, and a list of two rules that map the value's gradient to that of `A` and `B`.

    Examples:
        >>> exercises.check_divide(lambda A, B: A)
        Not yet. Return the value and a list of 2 rules. A rule is a function of G.
    """

    def with_rules(for_A: Function, for_B: Function) -> Function:
        return lambda A, B: (A / B, [partial(for_A, A, B), partial(for_B, A, B)])

    def for_A(A: Tensor, B: Tensor, G: Tensor) -> Tensor:
        return G / B

    def for_B(A: Tensor, B: Tensor, G: Tensor) -> Tensor:
        return -G * A / B**2

    mistakes = {
        "The rule for B has the wrong sign: a larger divisor gives a smaller value.": (
            with_rules(for_A, lambda A, B, G: -for_B(A, B, G))
        ),
        "The rule for B has the slope of 1 / B. The value also has a factor A.": (
            with_rules(for_A, lambda A, B, G: for_B(torch.ones_like(A), B, G))
        ),
        "The rule for B divides by B only once. What is the slope of 1 / B?": (
            with_rules(for_A, lambda A, B, G: for_B(A, B, G) * B)
        ),
        "Those are the slopes alone. Each rule must multiply its slope by G.": (
            with_rules(lambda A, B, G: 1 / B, lambda A, B, G: -A / B**2)
        ),
        "The rules are swapped. List them in the order of the inputs.": (
            with_rules(for_B, for_A)
        ),
    }
    cases = [
        (normal(*shape), 3 + normal(*shape, seed=1), normal(*shape, seed=2))
        for shape in ((3,), (3, 4))
    ]
    cases.append((row(6), row(2), row(10)))
    return _mark_operation(
        answer, with_rules(for_A, for_B), cases, mistakes, ["A", "B"]
    )


@remembered
def check_take_rows(answer: Function) -> Verdict:
    """Check the operation `answer(W, rows)`: the rows of a `(words, d)` table at `(n,)`
    indices. It returns the `(n, d)` value, and a list with one rule, for `W`.

    Examples:
        >>> exercises.check_take_rows(lambda W, rows: (W[rows], [lambda G: G]))
        Not yet. The rule returns G as it is, but W's gradient has the shape of W.
    """

    def with_rule(rule: Function) -> Function:
        return lambda W, rows: (W[rows], [partial(rule, W, rows)])

    def summed(W: Tensor, rows: Tensor, G: Tensor) -> Tensor:
        return torch.zeros_like(W).index_add(0, rows, G)

    def last_only(W: Tensor, rows: Tensor, G: Tensor) -> Tensor:
        grad = torch.zeros_like(W)
        for index, g in zip(rows, G, strict=True):
            grad[index] = g
        return grad

    mistakes = {
        "The rule returns G as it is, but W's gradient has the shape of W.": (
            with_rule(lambda W, rows, G: G)
        ),
        "A row that is taken twice gets only one of its gradients. Add them up.": (
            with_rule(last_only)
        ),
        "That counts the uses of each row. Each use brings its own row of G.": (
            with_rule(lambda W, rows, G: summed(W, rows, torch.ones_like(G)))
        ),
        "The gradient starts from W. Start it from zeros.": (
            with_rule(lambda W, rows, G: W + summed(W, rows, G))
        ),
    }
    cases = [
        (normal(words, d), torch.tensor(rows), normal(len(rows), d, seed=1))
        for words, d, rows in ((3, 2, [2, 0]), (3, 2, [1, 0, 1, 1]), (5, 3, [4, 4]))
    ]
    forbidden = ["Embedding.backward"]
    return _mark_operation(
        answer, with_rule(summed), cases, mistakes, ["W"], ["rows"], forbidden=forbidden
    )


@remembered
def check_log_sum_exp(answer: Function) -> Verdict:
    """Check the operation `answer(Z)`: for each row of `(n, k)` logits, the logarithm
    of the sum of their exponentials. It returns the `(n, 1)` value, and a list with one
    rule. Logits may be as large as 1000.

    Examples:
        >>> exercises.check_log_sum_exp(lambda Z: (Z, [lambda G: G]))
        Not yet. The value has shape (1, 2), not (1, 1).
        Smallest failing input:
          Z = [[0, 1]]
          G = [[2]]
        Expected: [[1.3133]]
        Yours:    [[0, 1]]
    """

    def value(Z: Tensor) -> Tensor:
        return Z.logsumexp(dim=1, keepdim=True)

    def solution(Z: Tensor) -> Result:
        return value(Z), [lambda G: G * softmax(Z)]

    def sums(Z: Tensor) -> Tensor:
        return Z.exp().sum(dim=1, keepdim=True)

    def naive_rules(Z: Tensor) -> list[Function]:
        return [lambda G: G * Z.exp() / sums(Z)]

    mistakes: dict[str, Function] = {
        "exp overflows on large logits. Take each row's maximum out first.": (
            lambda Z: (sums(Z).log(), naive_rules(Z))
        ),
        "The value is right, but exp overflows in the rule. Shift Z there too.": (
            lambda Z: (value(Z), naive_rules(Z))
        ),
        "You take each row's maximum out, but do not add it back.": (
            lambda Z: solution(Z - Z.amax(dim=1, keepdim=True))
        ),
        "The value has shape (n,). Keep the summed axis, with keepdim=True.": (
            lambda Z: (value(Z)[:, 0], solution(Z)[1])
        ),
        "That is the slope alone. The rule must multiply it by G.": (
            lambda Z: (value(Z), [lambda G: softmax(Z)])
        ),
    }
    extreme = torch.tensor([[1000.0, 999.0, 0.0], [-1000.0, -1001.0, -999.0]])
    cases = [(Z, normal(len(Z), 1, seed=1)) for Z in (normal(2, 3), extreme)]
    cases.append((row(0, 1), row(2)))
    forbidden = ["logsumexp", "logcumsumexp"]
    return _mark_operation(
        answer, solution, cases, mistakes, ["Z"], forbidden=forbidden
    )


def _mark_operation(
    answer: Function,
    solution: Function,
    cases: Sequence[tuple[Tensor, ...]],
    mistakes: Mapping[str, Function],
    with_rules: Sequence[str],
    without_rules: Sequence[str] = (),
    forbidden: Sequence[str] = (),
) -> Verdict:
    """Mark the value and what each rule makes of G, which is last in each case.

    `with_rules` and `without_rules` name the operation's inputs.
    """
    rules = len(with_rules)
    if not callable(answer):
        return mark(answer, solution, cases, mistakes)
    with suppress(Exception):  # mark reports it
        result = answer(*(tensor.clone() for tensor in cases[0][:-1]))
        if not _is_value_and_rules(result, rules):
            return Verdict(
                False,
                f"Not yet. Return the value and a list of {rules} "
                f"rule{'s' * (rules > 1)}. A rule is a function of G.",
            )
    known = {message: _both_ways(mistake) for message, mistake in mistakes.items()}
    return mark(
        _both_ways(answer),
        _both_ways(solution),
        cases,
        known,
        inputs=[*with_rules, *without_rules, "G"],
        outputs=["The value", *(f"The gradient for {name}" for name in with_rules)],
        forbidden=forbidden,
    )


def _is_value_and_rules(result: Any, count: int) -> bool:
    match result:
        case [_, [*rules]]:
            return len(rules) == count and all(map(callable, rules))
    return False


def _both_ways(operation: Function) -> Function:
    def forward(*inputs: Tensor) -> Function:
        value, rules = operation(*inputs)
        return lambda G: (value, *(rule(G) for rule in rules))

    return replayed(forward)
