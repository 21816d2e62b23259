"""Marking a layer class against a forward pass, which autograd differentiates."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from scratchdl.course.exercises._marking import Function, Verdict, mark, normal
from scratchdl.course.exercises._replay import replayed
from scratchdl.course.exercises._values import Case, attempt, copied, same

KEEPS_TENSORS = (
    "Not yet. The values are right, but the layer keeps a new tensor on self, where it "
    "counts as a parameter. Put what the way back needs in the cache."
)


def mark_layer(
    answer: Function,
    forward: Function,
    cases: Sequence[Case],
    mistakes: Mapping[str, Function],
    parameters: Sequence[str] = (),
    settings: Sequence[str] = (),
    forbidden: Sequence[str] = (),
) -> Verdict:
    """Mark the output, and if that is right, the gradients.

    A case is X, then the class's arguments: its parameters, then its settings. Each
    mistake is another `forward`, whose output or whose gradient is wrong.
    """
    if not callable(answer):
        return Verdict(False, "Not yet. Pass the class itself, without calling it.")

    def there(X: Tensor, *arguments: Any) -> tuple[Any, Tensor, Any]:
        layer = answer(*arguments)
        match layer.forward(X, training=True):
            case (Tensor() as A, cache):
                return layer, A, cache
        raise TypeError("forward must return two things: the output, and a cache.")

    @replayed
    def back(*case: Any) -> Function:
        layer, _, cache = there(*case)
        return lambda G: (layer.backward(G, cache), *_grads_of(layer, parameters))

    def by_autograd(function: Function) -> Function:
        count = 1 + len(parameters)
        return lambda *c: gradients(function, c[-1], c[:count], *c[count:-1])

    names = ["X", *parameters, *settings]
    output = mark(
        lambda *c: there(*c)[1],
        forward,
        cases,
        mistakes,
        inputs=names,
        forbidden=forbidden,
    )
    if not output:
        return output
    mistakes = on_the_way_back(mistakes, forward, cases)
    cases = [(*case, normal(*forward(*case).shape, seed=9)) for case in cases]
    if isinstance(attempt(back, cases[0]), NotImplementedError):
        return Verdict(False, "Not yet. The output is right. Now write backward.")
    verdict = mark(
        back,
        by_autograd(forward),
        cases,
        {advice: by_autograd(wrong) for advice, wrong in mistakes.items()},
        inputs=[*names, "G"],
        outputs=["What backward returns", *(f"{name}.grad" for name in parameters)],
        forbidden=forbidden,
    )
    if verdict and _gains_parameters(answer, cases[0]):
        return Verdict(False, KEEPS_TENSORS)
    return output if verdict and output.borrowed else verdict


def _gains_parameters(answer: Function, case: Case) -> bool:
    X, *arguments, G = copied(case)
    layer = answer(*arguments)
    parameters = getattr(layer, "parameters", list)
    before = len(list(parameters()))
    layer.backward(G, layer.forward(X, training=True)[1])
    return len(list(parameters())) > before


def _grads_of(layer: Any, parameters: Sequence[str]) -> list[Tensor]:
    for name in parameters:
        if getattr(layer, name).grad is None:
            raise ValueError(f"backward must set self.{name}.grad.")
    return [getattr(layer, name).grad for name in parameters]


def on_the_way_back(
    mistakes: Mapping[str, Function], forward: Function, cases: Sequence[Case]
) -> dict[str, Function]:
    """The mistakes that leave the output right."""
    return {
        advice: wrong
        for advice, wrong in mistakes.items()
        if all(same(attempt(wrong, case), forward(*case)) for case in cases)
    }


def gradients(
    function: Function, G: Tensor, tensors: Sequence[Tensor], *settings: Any
) -> tuple[Tensor, ...]:
    """For each tensor, given G for `function(*tensors, *settings)`."""
    with torch.enable_grad():
        leaves = [tensor.detach().requires_grad_() for tensor in tensors]
        loss = (function(*leaves, *settings) * G).sum()
        return torch.autograd.grad(loss, leaves, materialize_grads=True)


def posing(value: Tensor, stand_in: Tensor) -> Tensor:
    """`value` on the way forward, and `stand_in` on the way back."""
    return value.detach() + (stand_in - stand_in.detach())
