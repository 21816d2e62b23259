"""Checkers for the third assignment: an autograd that records its way back.

A gradient's own gradient is tried through S, half the sum of its squares.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from scratchdl.course.exercises._layers import gradients, on_the_way_back, posing
from scratchdl.course.exercises._marking import Function, Verdict, mark, normal, row
from scratchdl.course.exercises._memory import remembered
from scratchdl.course.exercises._nodes import Node, pull_back, value_of
from scratchdl.course.exercises._values import Case, attempt, same

CUT = (
    "The first gradient is right, but its record is cut, so the second is wrong. "
    "Work on the nodes themselves, and not on their values."
)
PERHAPS_CUT = (
    "The first gradient is right. Is the record cut by a wrapped value, or is the rule "
    "of an operation that your rule uses wrong?"
)
LONGEST_CHAIN = 5000  # IPython allows 3,000 calls


@remembered
def check_node_sum_to(answer: Function) -> Verdict:
    """Check the operation `answer(X, shape)`: a node of that shape, summed over the
    axes along which `shape` would broadcast. Its rule is differentiated too.

    Examples:
        >>> exercises.check_node_sum_to(lambda X, shape: None)
        Not yet. Your function returned None. Is a `return` missing?
    """
    shapes = (2, 3, 4), (4,), (3, 1), (1, 3, 1), (2, 1, 4), ()
    cases: list[Case] = [(normal(2, 3, 4), shape) for shape in shapes]
    cases += [(row(1, 2), (1, 1)), (normal(3, 3), (3,))]
    forbidden = ["sum_to_size"]
    return _mark_operation(
        answer,
        Tensor.sum_to_size,
        cases,
        {},
        ["X", "shape"],
        ["X"],
        forbidden=forbidden,
    )


@remembered
def check_node_contract(answer: Function) -> Verdict:
    """Check the operation `answer(pattern, A, B)`: `torch.einsum` on two nodes. Its
    rules are differentiated too.

    Examples:
        >>> exercises.check_node_contract(lambda pattern, A, B: None)
        Not yet. Your function returned None. Is a `return` missing?
    """
    lengths = {"n": 2, "d": 3, "k": 4, "i": 3}
    cases: list[Case] = [("d,d->", torch.tensor([1.0, 2]), torch.tensor([3.0, 4]))]
    for pattern in "nd,kd->nk", "n,k->nk", "nd,nd->n", "nid,ndk->kni":
        a, b = ([lengths[x] for x in p] for p in pattern.split("->")[0].split(","))
        cases.append((pattern, normal(*a) / 2, normal(*b, seed=1) / 2))
    names = ["pattern", "A", "B"]
    return _mark_operation(answer, torch.einsum, cases, {}, names, ["A", "B"])


@remembered
def check_node_sigmoid(answer: Function) -> Verdict:
    """Check the operation `answer(Z)`: the sigmoid of a node. Its rule is
    differentiated too.

    Examples:
        >>> exercises.check_node_sigmoid(lambda Z: None)
        Not yet. Your function returned None. Is a `return` missing?
    """
    mistakes = {
        "The slope is a (1 - a) for the result a, and not for the input.": (
            lambda Z: posing(Z.sigmoid(), Z**2 / 2 - Z**3 / 3)
        ),
    }
    cases = [(row(1),), (row(-200, 0, 200),), (normal(2, 3),)]
    return _mark_operation(answer, torch.sigmoid, cases, mistakes, ["Z"], ["Z"])


@remembered
def check_node_cross_entropy(answer: Function) -> Verdict:
    """Check the operation `answer(Z, Y)`: the mean cross-entropy of a node of logits
    against a tensor of one-hot rows. Its rule is differentiated too.

    Examples:
        >>> exercises.check_node_cross_entropy(lambda Z, Y: None)
        Not yet. Your function returned None. Is a `return` missing?
    """
    loss = F.cross_entropy
    mistakes: dict[str, Function] = {
        "exp overflows on large logits. Take each row's maximum out first.": (
            lambda Z, Y: -(Y * (Z.exp() / Z.exp().sum(1, True)).log()).sum() / len(Y)
        ),
        "A probability rounds to 0, and you take its log. Find log P from Z.": (
            lambda Z, Y: -(Y * Z.softmax(1).log()).sum() / len(Y)
        ),
        "The 1/n is missing: the loss is a mean over the batch.": (
            partial(loss, reduction="sum")
        ),
        "The rule lacks the loss's 1/n.": (
            lambda Z, Y: posing(loss(Z, Y), len(Y) * loss(Z, Y))
        ),
    }
    extreme = torch.tensor([[1000.0, 999, 0], [-1000, -1001, 0]])
    cases = [
        (row(0, 1), row(1, 0)),
        (row(1000, 999), row(0, 1)),
        (normal(4, 3), torch.eye(3)[[0, 2, 1, 2]]),
        (extreme, torch.eye(3)[[1, 0]]),
    ]
    return _mark_operation(answer, loss, cases, mistakes, ["Z", "Y"], ["Z"])


def _mark_operation(
    answer: Function,
    function: Function,
    cases: Sequence[Case],
    mistakes: Mapping[str, Function],
    names: Sequence[str],
    inputs: Sequence[str],
    forbidden: Sequence[str] = (),
) -> Verdict:
    """Mark the value, then the rules, and then the gradients of the rules' results.

    `names` are the operation's arguments, and `inputs` those of them that are nodes.
    Each mistake is another `function`, whose value or whose gradient is wrong.
    """
    if not callable(answer):
        return mark(answer, function, cases, mistakes)
    places = [names.index(name) for name in inputs]

    def called(operation: Function, case: Case, *given: Any) -> Any:
        swaps = dict(zip(places, given, strict=True))
        return operation(*(swaps.get(place, x) for place, x in enumerate(case)))

    def value(*case: Any) -> Tensor | None:
        result = called(answer, case, *(Node(case[place]) for place in places))
        return None if result is None else value_of(result, "The result")

    def shares(G: Node, case: Case) -> tuple[list[Node], list[Any]]:
        nodes = [Node(case[place]) for place in places]
        result = called(answer, case, *nodes)
        if result is nodes[0]:  # there was nothing to do
            return nodes, [G]
        if list(result.inputs) != nodes or len(result.rules) != len(nodes):
            listed = ", ".join(inputs)
            raise ValueError(
                f"Make one node, with the inputs [{listed}] and a rule for each."
            )
        return nodes, [rule(G) for rule in result.rules]

    def first(G: Tensor, *case: Any) -> tuple[Tensor, ...]:
        return tuple(value_of(x, "A rule's result") for x in shares(Node(G), case)[1])

    def second(G: Tensor, *case: Any) -> Any:
        nodes, found = shares(seed := Node(G), case)
        return pull_back([(share, share.value) for share in found], [seed, *nodes])

    def right_first(G: Tensor, *case: Any, f: Function = function) -> Any:
        return gradients(partial(called, f, case), G, [case[i] for i in places])

    def right_second(G: Tensor, *case: Any) -> Any:
        def S(G: Tensor, *leaves: Tensor) -> Tensor:
            return _half_squares((called(function, case, *leaves) * G).sum(), leaves)

        return gradients(S, torch.ones(()), [G, *(case[i] for i in places)])

    def cut(keeps_G: bool) -> Function:
        return lambda *case: tuple(
            g * (keeps_G and i == 0) for i, g in enumerate(right_second(*case))
        )

    output = mark(value, function, cases, mistakes, inputs=names, forbidden=forbidden)
    mistakes = on_the_way_back(mistakes, function, cases)
    cases = [(2 + normal(*function(*c).shape, seed=9) / 2, *c) for c in cases]
    slips = {advice: partial(right_first, f=f) for advice, f in mistakes.items()} | {
        "That is the slope alone. A rule must multiply it by G.": (
            lambda G, *case: right_first(torch.ones_like(G), *case)
        )
    }
    marking = partial(mark, inputs=["G", *names])
    firsts = [f"The rule's result for {name}" for name in inputs]
    seconds = [f"The second gradient, dS/d{name}," for name in ("G", *inputs)]
    verdict = output and marking(first, right_first, cases, slips, outputs=firsts)
    if not verdict:
        return verdict
    cuts = {CUT: [cut(True), cut(False)]}
    verdict = marking(second, right_second, cases, cuts, outputs=seconds)
    if verdict and output.borrowed:
        return output
    if verdict or CUT in verdict.message:
        return verdict
    return Verdict(False, f"{verdict.message}\n{PERHAPS_CUT}")


def _half_squares(output: Tensor, wanted: Sequence[Tensor]) -> Tensor:
    """S, for the output's gradients, which autograd can differentiate again."""
    found = torch.autograd.grad(
        output, wanted, create_graph=True, materialize_grads=True
    )
    return torch.stack([g.square().sum() for g in found]).sum() / 2


@remembered
def check_node_grad(answer: Function) -> Verdict:
    """Check `answer(output, wanted)`: a list with a node for the gradient of each
    wanted node. It must call no rule in vain, and use no recursion.

    Examples:
        >>> exercises.check_node_grad(lambda output, wanted: None)
        Not yet. Your function returned None. Is a `return` missing?
    """
    if not callable(answer):
        return Verdict(False, "Not yet. Pass the function itself, without calling it.")

    def run(graph: str, a: Tensor, b: Tensor, again: bool = False) -> Any:
        leaves = [Node(a), Node(b)]
        output, wanted = GRAPHS[graph](*leaves, _total)
        if again:
            answer(output, wanted)
        if (found := answer(output, wanted)) is None:
            return None
        values = [value_of(node, "Each gradient") for node in found]
        return *values, *pull_back(list(zip(found, values, strict=True)), leaves)

    def solution(graph: str, a: Tensor, b: Tensor, cut: bool = False) -> Any:
        def S(*leaves: Tensor) -> Tensor:
            return _half_squares(*GRAPHS[graph](*leaves, torch.sum))

        with torch.enable_grad():
            leaves = [x.detach().requires_grad_() for x in (a, b)]
            output, wanted = GRAPHS[graph](*leaves, torch.sum)
            first = torch.autograd.grad(output, wanted, materialize_grads=True)
        return *first, *gradients(S, torch.tensor(float(not cut)), [a, b])

    two, three = torch.tensor(2.0), torch.tensor(3.0)
    cases = [
        (graph, normal(2, 3), normal(3, seed=1))
        if "sum" in graph
        else (graph, two, three)
        for graph in GRAPHS
    ]
    outputs = ["The gradient for wanted[0]", "The gradient for wanted[1]"]
    outputs += [f"The second gradient, dS/d{name}," for name in "ab"]
    mistakes = {CUT: partial(solution, cut=True)}
    verdict = mark(run, solution, cases, mistakes, outputs=outputs)
    if not verdict:
        return verdict
    if not same(attempt(run, (*cases[0], True)), solution(*cases[0])):
        return Verdict(False, "Not yet. A second walk differs. Keep nothing on nodes.")
    fault = _wasted_calls(answer) or _too_deep(answer)
    return (
        Verdict(False, f"Not yet. The gradients are right. {fault}")
        if fault
        else verdict
    )


GRAPHS: dict[str, Function] = {
    "a * b, for [a, b]": lambda a, b, total: (a * b, [a, b]),
    "a * a * a, for [a, b]": lambda a, b, total: (a * a * a, [a, b]),
    "(u + a) * u with u = a * b, for [a, b]": (
        lambda a, b, total: (((u := a * b) + a) * u, [a, b])
    ),
    "u * (b * u) with u = a * b, for [u, a]": (
        lambda a, b, total: ((u := a * b) * (b * u), [u, a])
    ),
    "sum((a + b) * a * b), for [b, a]": (
        lambda a, b, total: (total((a + b) * a * b), [b, a])
    ),
    "sum(b * b), for [b, a]": lambda a, b, total: (total(b * b), [b, a]),
}


def _total(X: Node) -> Node:
    return Node(X.value.sum(), [X], [lambda G: G * torch.ones_like(X.value)])


def _wasted_calls(grad: Function) -> str | None:
    calls: Counter[str] = Counter()

    def counted(name: str, X: Node) -> Node:
        def rule(G: Node) -> Node:
            calls[name] += 1
            return G

        return Node(X.value, [X], [rule])

    a, b, c = (Node(torch.ones(())) for _ in range(3))
    u, v = counted("needed", a), counted("behind", b)
    attempt(grad, ((u * u + u) * v * counted("beside", c), [a, v]))
    if calls["beside"] or calls["behind"]:
        return "But you call rules that lead to no wanted node."
    if calls["needed"] != 1:
        return "But call each rule once, when its node's gradient is whole."
    return None


def _too_deep(grad: Function) -> str | None:
    node = leaf = Node(torch.ones(()))
    for _ in range(LONGEST_CHAIN):
        node = Node(node.value, [node], [lambda G: G])
    if isinstance(error := attempt(grad, (node, [leaf])), Exception):
        return f"But a chain of {LONGEST_CHAIN:,} nodes raises {type(error).__name__}."
    return None


@remembered
def check_gradient_penalty(answer: Function) -> Verdict:
    """Check `answer(network, X, Y, strength)`: a node for the mean over the examples of
    the cross-entropy, plus `strength` times the squared norm of that example's own
    gradient for its input. The network is `X * X * W`, and `W` gets a gradient.

    Examples:
        >>> exercises.check_gradient_penalty(lambda network, X, Y, strength: None)
        Not yet. Your function returned None. Is a `return` missing?
    """
    if not callable(answer):
        return Verdict(False, "Not yet. Pass the function itself, without calling it.")

    def run(X: Tensor, W: Tensor, Y: Tensor, strength: float) -> Any:
        weights = Node(W)
        if (loss := answer(lambda X: X * X * weights, Node(X), Y, strength)) is None:
            return None
        value = value_of(loss, "The loss")
        return value, *pull_back([(loss, torch.ones_like(value))], [weights])

    def weighted(penalty: Function) -> Function:
        def loss(W: Tensor, X: Tensor, Y: Tensor, strength: float) -> Tensor:
            with torch.enable_grad():
                X = X.detach().requires_grad_()
                total = F.cross_entropy(X * X * W, Y, reduction="sum")
                squares = 2 * _half_squares(total, [X])
                result: Tensor = total / len(X) + strength * penalty(squares, len(X))
            return result

        return lambda X, W, *rest: (
            loss(W, X, *rest).detach(),
            *gradients(loss, torch.ones(()), [W], X, *rest),
        )

    mistakes: dict[str, Function | list[Function]] = {
        "The penalty is too small. The mean loss's gradient is 1/n of each example's "
        "own, and then it is squared.": [
            weighted(lambda squares, n: squares / n**2),
            weighted(lambda squares, n: squares / n**3),
        ],
        "The penalty is a sum over the examples. It should be their mean.": (
            weighted(lambda squares, n: squares)
        ),
        "The value is right, but the penalty is a constant, so it would train nothing. "
        "Build it from the node that grad returns.": (
            weighted(lambda squares, n: squares.detach() / n)
        ),
    }
    cases = [
        (row(1, 1), torch.tensor([1.0, 2]), row(1, 0), 1.0),
        (normal(4, 3), normal(3, seed=1), torch.eye(3)[[0, 2, 1, 2]], 0.3),
    ]
    return mark(
        run,
        weighted(lambda squares, n: squares / n),
        cases,
        mistakes,
        inputs=("X", "W, in the network X * X * W,", "Y", "strength"),
        outputs=("The loss", "Its gradient for W"),
    )
