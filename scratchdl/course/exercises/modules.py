"""Checkers for work with torch.nn. Here its ready-made parts are the point."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from scratchdl.course.exercises._marking import Function, Verdict, mark, normal, row
from scratchdl.course.exercises._memory import remembered
from scratchdl.course.exercises._values import Case

Batches = Sequence[tuple[Tensor, Tensor]]


@remembered
def check_accumulation(answer: Function) -> Verdict:
    """Check `answer(module, batches)`, which leaves in each parameter's `.grad` the
    gradient of the mean cross-entropy over all the examples. `batches` is a list of
    `(X, y)` of different sizes, and each gets a backward pass of its own.

    Examples:
        >>> bool(exercises.check_accumulation(lambda module, batches: None))
        False
    """

    def run(accumulate: Function, W: Tensor, batches: Batches) -> tuple[Any, int]:
        module = _linear(W)
        passes: list[Tensor] = []
        module.weight.grad = torch.ones_like(W)
        module.weight.register_hook(passes.append)  # type: ignore[no-untyped-call]
        accumulate(module, batches)
        return module.weight.grad, min(len(passes), len(batches))

    def weighted(share: Function, clear_at: Sequence[int] = (0,)) -> Function:
        def accumulate(module: nn.Module, batches: Batches) -> None:
            sizes = [len(y) for _, y in batches]
            for number, (X, y) in enumerate(batches):
                if number in clear_at:
                    module.zero_grad()
                (share(len(y), sizes) * F.cross_entropy(module(X), y)).backward()

        return accumulate

    def by_size(size: int, sizes: list[int]) -> float:
        return size / sum(sizes)

    def at_once(module: nn.Module, batches: Batches) -> None:
        X, y = map(torch.cat, zip(*batches, strict=True))
        weighted(by_size)(module, [(X, y)])

    mistakes = {
        "The gradient that was there before is still in it. Clear it first.": (
            weighted(by_size, clear_at=())
        ),
        "Only the last batch is left. Clear the gradients once, before the loop.": (
            weighted(by_size, clear_at=range(3))
        ),
        "That is the sum of the batches' means. Weight each by its share.": (
            weighted(lambda size, sizes: 1)
        ),
        "That weights the batches equally, but a short one holds fewer examples.": (
            weighted(lambda size, sizes: 1 / len(sizes))
        ),
        "That is the sum over the examples. Divide by their number.": (
            weighted(lambda size, sizes: size)
        ),
        "The gradient is right, but one backward pass needs every batch's graph in "
        "memory at once. Go back after each batch.": at_once,
    }
    cases = [
        (normal(k, 2), [(normal(n, 2, seed=n), torch.arange(n) % k) for n in sizes])
        for k, sizes in ((2, (2, 1)), (3, (5, 4, 2)))
    ]
    outputs = "The weight's .grad", "The number of backward passes"
    names = ("the module's weight", "batches"), outputs
    return _mark_run(run, answer, weighted(by_size), cases, mistakes, *names)


@remembered
def check_saliency(answer: Function) -> Verdict:
    """Check `answer(module, X, y)`: for each example, the gradient of its label's logit
    for its inputs, in evaluation mode. The result has the shape of `X`. The module's
    mode, and its parameters' `.grad`, must be left as they were.

    Examples:
        >>> bool(exercises.check_saliency(lambda module, X, y: X))
        False
    """

    def run(saliency: Function, X: Tensor, y: Tensor, training: bool) -> Case:
        first, last = _linear(normal(4, X.shape[1])), _linear(normal(3, 4, seed=1))
        module = nn.Sequential(first, nn.BatchNorm1d(4), nn.Tanh(), last)
        last.weight.grad = torch.ones(3, 4)
        gradient = saliency(module.train(training), X, y)
        kept = last.weight.grad is not None and bool((last.weight.grad == 1).all())
        return gradient, module.training, not kept

    def solution(
        module: nn.Module,
        X: Tensor,
        y: Tensor,
        *,
        score: Function = lambda Z, y: Z[range(len(y)), y].sum(),
        evaluate: bool = True,
        mode_after: bool | None = None,
        clear: bool = False,
    ) -> Tensor:
        """Each option makes one known mistake."""
        training, X = module.training, X.clone().requires_grad_()
        Z = (module.eval() if evaluate else module)(X)
        module.train(training if mode_after is None else mode_after)
        if clear:
            module.zero_grad()
        return torch.autograd.grad(score(Z, y), X)[0]

    mistakes = {
        "In training mode, batch norm mixes the examples. Call eval() first.": (
            partial(solution, evaluate=False)
        ),
        "The module is left in evaluation mode. Put back the mode that it had.": (
            partial(solution, mode_after=False)
        ),
        "The module is left in training mode, even if it came in evaluation mode. "
        "module.training says which.": partial(solution, mode_after=True),
        "The parameters' .grad has changed. torch.autograd.grad returns a gradient "
        "and stores none.": partial(solution, clear=True),
        "A mean divides each example's gradient by n. Add the logits up.": (
            partial(solution, score=lambda Z, y: Z[range(len(y)), y].mean())
        ),
        "That is the gradient of the highest logit, which may not be the label's.": (
            partial(solution, score=lambda Z, y: Z.amax(dim=1).sum())
        ),
        "That is the gradient of the loss, and not of the label's logit.": (
            partial(solution, score=F.cross_entropy)
        ),
    }
    cases = [
        (normal(n, d, seed=2), torch.arange(n) % 3, training)
        for n, d, training in ((2, 2, True), (5, 3, False))
    ]
    outputs = "The gradient", "module.training", "Whether a .grad has changed"
    names = ("X", "y", "module.training"), outputs
    return _mark_run(run, answer, solution, cases, mistakes, *names)


@remembered
def check_gated_stack(answer: Function) -> Verdict:
    """Check the module class `answer(blocks)`, made from a list of modules. Each block
    in turn adds its output, times its gate, to its input. A gate is one learned number
    that starts at 0. `parameters()` must hold the gates and the blocks' parameters.

    Examples:
        >>> bool(exercises.check_gated_stack(lambda blocks: blocks))
        False
    """

    def run(stack: Function, X: Tensor, weights: Tensor, gates: Tensor) -> Case:
        blocks = [_linear(W) for W in weights]
        module = stack(list(blocks))
        own = _gates_of(module, blocks)
        at_first = module(X.clone())
        nn.utils.vector_to_parameters(gates.clone(), own)
        output = module(X.clone())
        gradients = torch.autograd.grad(output.sum(), own)
        gradient = nn.utils.parameters_to_vector(gradients)
        return at_first.detach(), output.detach(), gradient

    mistakes: dict[str, Function] = {
        "The gates start at 1. At 0, a new stack passes its input on unchanged.": (
            partial(_GatedStack, start=1)
        ),
        "Every block sees the stack's input. Give each the output of the one before.": (
            partial(_GatedStack, chained=False)
        ),
    }
    cases = [
        (row(1), torch.tensor([[[2.0]], [[3.0]]]), torch.tensor([0.5, -1.0])),
        (normal(4, 2), normal(3, 2, 2, seed=1), normal(3, seed=2)),
    ]
    outputs = "A new stack's output", "The output", "The gates' gradient"
    names = ("X", "the linear blocks' weights", "gates"), outputs
    return _mark_run(run, answer, _GatedStack, cases, mistakes, *names)


class _GatedStack(nn.Module):
    """The solution. Each option makes one known mistake."""

    def __init__(
        self, blocks: list[nn.Module], *, start: float = 0, chained: bool = True
    ) -> None:
        super().__init__()
        self.blocks, self.chained = nn.ModuleList(blocks), chained
        self.gates = nn.Parameter(torch.zeros(len(blocks)) + start)

    def forward(self, X: Tensor) -> Tensor:
        A = X
        for gate, block in zip(self.gates, self.blocks, strict=True):
            A = A + gate * block(A if self.chained else X)
        return A


def _gates_of(module: Any, blocks: Sequence[nn.Linear]) -> list[nn.Parameter]:
    if not isinstance(module, nn.Module):
        raise TypeError("Pass a class that derives from nn.Module.")
    theirs = {block.weight for block in blocks}
    if not theirs <= set(module.parameters()):
        raise ValueError(
            "parameters() lacks the blocks' weights. A module does not look inside a "
            "plain list: use nn.ModuleList."
        )
    gates = [theta for theta in module.parameters() if theta not in theirs]
    if (count := sum(gate.numel() for gate in gates)) != len(blocks):
        raise ValueError(
            f"parameters() should hold {len(blocks)} gates, and holds {count}. It "
            "finds an nn.Parameter, but not a plain tensor or a plain list."
        )
    return gates


def _linear(W: Tensor) -> nn.Linear:
    # On the meta device it draws no random numbers, which would move the learner's.
    layer = nn.Linear(W.shape[1], len(W), bias=False, device="meta")
    layer.weight = nn.Parameter(W.clone())
    return layer


def _mark_run(
    run: Function,
    answer: Function,
    solution: Function,
    cases: Iterable[Case],
    mistakes: Mapping[str, Function],
    inputs: Sequence[str],
    outputs: Sequence[str],
) -> Verdict:
    """Mark `run(answer, *case)`, which makes new modules for each attempt."""
    return mark(
        partial(run, answer) if callable(answer) else answer,
        partial(run, solution),
        cases,
        {advice: partial(run, mistake) for advice, mistake in mistakes.items()},
        inputs=inputs,
        outputs=outputs,
        autograd_allowed=True,
    )
