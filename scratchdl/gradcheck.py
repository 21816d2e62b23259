"""Checking hand-written gradients against autograd and finite differences."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor

from scratchdl._checks import loss_and_outputs
from scratchdl._random import make_generator
from scratchdl.autograd import AutogradModel
from scratchdl.training import Model

TOLERANCE = 1e-5
EPSILON = 1e-6
ENTRIES = 16  # nudged in each parameter: this many largest, and this many at random


@dataclass(frozen=True)
class ParameterCheck:
    """One parameter's relative errors, and its gradient's size over autograd's."""

    shape: tuple[int, ...]
    autograd_error: float
    finite_difference_error: float
    size_ratio: float

    def __bool__(self) -> bool:
        errors = (self.autograd_error, self.finite_difference_error)
        return all(error <= TOLERANCE for error in errors)  # NaN fails too


@dataclass(frozen=True)
class GradientReport:
    """The result of a gradient check: true when all agree, and a table when printed.

    Attributes:
        parameters: One entry a parameter, true if it passed, with its `shape`,
            `autograd_error`, `finite_difference_error` and `size_ratio`. The last
            is the length of the hand-written gradient over that of autograd's.

    Examples:
        >>> model = sd.SoftmaxRegression(4, 3, seed=1)
        >>> report = sd.check_gradients(model, torch.eye(4), torch.tensor([0, 1, 2, 0]))
        >>> [(check.shape, round(check.size_ratio, 6)) for check in report.parameters]
        [((3, 4), 1.0), ((3,), 1.0)]
    """

    parameters: tuple[ParameterCheck, ...]

    def __bool__(self) -> bool:
        return all(self.parameters)

    def __repr__(self) -> str:
        lines = [f"{'parameter':14}{'vs autograd':>12}{'vs finite diff.':>17}"]
        for index, check in enumerate(self.parameters):
            size = f"size x{check.size_ratio:.3g}"
            fault = "right size, wrong direction" if size == "size x1" else size
            verdict = "ok" if check else f"WRONG ({fault})"
            lines.append(
                f"{f'{index} {check.shape}':14}{check.autograd_error:12.1e}"
                f"{check.finite_difference_error:17.1e}  {verdict}"
            )
        return "\n".join(lines)


def check_gradients(model: Model, images: Tensor, labels: Tensor) -> GradientReport:
    r"""Compare the gradients that `model.backprop` sets with two references.

    Autograd differentiates the loss that `backprop` returns, at every entry. Centred
    finite differences, with $\varepsilon = 10^{-6}$, test up to 32 entries of each
    parameter and rely on no calculus at all:

    $$\frac{\partial L}{\partial \theta} \approx
    \frac{L(\theta + \varepsilon) - L(\theta - \varepsilon)}{2 \varepsilon}$$

    A parameter passes when its largest error is within $10^{-5}$ of its largest
    gradient. All of it runs in float64, and the model is left as it was.

    Args:
        model: Anything with `parameters()` and a hand-written `backprop`.
        images: Shape `(n, ...)`. A few dozen are enough.
        labels: Class indices, shape `(n,)`.

    Examples:
        >>> train_set, _ = sd.load_mnist(sample=True)
        >>> images, labels = train_set[:16]
        >>> bool(sd.check_gradients(sd.MLP(784, 50, 10, seed=1), images, labels))
        True
    """
    if isinstance(model, AutogradModel) or not hasattr(model, "backprop"):
        raise TypeError("Only a model with a hand-written backprop can be checked.")
    parameters = list(model.parameters())
    if not parameters:
        raise ValueError("model.parameters() is empty, so there is nothing to check.")
    if isinstance(images, Tensor) and images.is_floating_point():
        images = images.double()

    def loss() -> Tensor:
        return loss_and_outputs(model.backprop(images, labels))[0]

    with _in_float64(parameters):
        with torch.enable_grad():
            value = loss()
        if not value.requires_grad:
            raise TypeError(
                "Autograd cannot follow the loss that backprop returns. Compute it "
                "from the parameters with no torch.no_grad() or .detach()."
            )
        by_hand = [_gradient_of(p, index) for index, p in enumerate(parameters)]
        by_autograd = torch.autograd.grad(value, parameters, materialize_grads=True)
        triples = zip(parameters, by_hand, by_autograd, strict=True)
        with torch.no_grad():
            return GradientReport(tuple(_compare(*triple, loss) for triple in triples))


def _compare(
    parameter: Tensor, by_hand: Tensor, by_autograd: Tensor, loss: Callable[[], Tensor]
) -> ParameterCheck:
    by_hand, by_autograd = by_hand.flatten(), by_autograd.flatten()
    largest, centre = float(by_autograd.abs().max()), float(loss())
    # Rounding in the loss hides any slope far below this from finite differences.
    scale = max(largest, 1e-3 * max(1, abs(centre)))

    errors = [0.0]
    for entry in _entries_to_nudge(by_hand):
        above, below = (_nudged(loss, parameter, entry, s) for s in (EPSILON, -EPSILON))
        error = abs(float(by_hand[entry]) - (above - below) / (2 * EPSILON))
        # At ReLU's corner the slopes on the two sides differ, and either may be used.
        corner = abs((above - centre) - (centre - below)) / EPSILON
        if not TOLERANCE * scale < error <= corner:
            errors.append(error)

    return ParameterCheck(
        shape=tuple(parameter.shape),
        autograd_error=float((by_hand - by_autograd).abs().max()) / max(largest, 1e-9),
        finite_difference_error=float(torch.tensor(errors).max()) / scale,
        size_ratio=float(by_hand.norm() / by_autograd.norm()),
    )


def _entries_to_nudge(gradient: Tensor) -> list[int]:
    largest = gradient.abs().topk(min(ENTRIES, len(gradient))).indices
    at_random = torch.randperm(len(gradient), generator=make_generator(0))[:ENTRIES]
    return sorted({*largest.tolist(), *at_random.tolist()})


def _nudged(
    loss: Callable[[], Tensor], parameter: Tensor, entry: int, step: float
) -> float:
    values = parameter.view(-1)
    original = float(values[entry])
    values[entry] = original + step
    result = float(loss())
    values[entry] = original
    return result


def _gradient_of(parameter: Tensor, index: int) -> Tensor:
    if parameter.grad is None:
        raise ValueError(
            f"backprop set no .grad on parameter {index}, of shape "
            f"{tuple(parameter.shape)}. It must set one on each of model.parameters()."
        )
    return parameter.grad.detach().clone()


@contextmanager
def _in_float64(parameters: list[Tensor]) -> Iterator[None]:
    """Lend the parameters float64 copies of their values, tracked by autograd."""
    saved = [(p.data, p.grad, p.requires_grad) for p in parameters]
    try:
        for p in parameters:
            p.grad = None
            p.data = p.data.double().clone(memory_format=torch.contiguous_format)
            p.requires_grad_()
        yield
    finally:
        for p, (data, grad, requires_grad) in zip(parameters, saved, strict=True):
            p.grad = None
            p.data = data
            p.grad = grad
            p.requires_grad_(requires_grad)
