"""The three gradient checks: of a model, of one layer and of a loss."""

import torch
from torch import Tensor

from scratchdl._arrays import as_tensor
from scratchdl._checks import check_floats, loss_and_outputs
from scratchdl._targets import lined_up, loss_and_delta
from scratchdl.bridge.autograd import AutogradModel
from scratchdl.bridge.wrapper import as_model
from scratchdl.gradcheck.comparing import compare_all
from scratchdl.gradcheck.draws import random_G
from scratchdl.gradcheck.precision import in_float64
from scratchdl.gradcheck.report import GradientReport
from scratchdl.layers.guards import (
    check_input_gradient,
    check_layers,
    name_the_layer,
    output_and_cache,
)
from scratchdl.layers.layer import Layer
from scratchdl.losses import Loss
from scratchdl.protocols import Model


def check_gradients(model: Model, images: Tensor, labels: Tensor) -> GradientReport:
    r"""Compare the gradients that `model.backprop` sets with two references.

    Autograd differentiates the loss that `backprop` returns, at every entry. Centred
    finite differences, with $\varepsilon = 10^{-6}$, test up to 32 entries of each
    parameter and rely on no calculus at all:

    $$\frac{\partial L}{\partial \theta} \approx
    \frac{L(\theta + \varepsilon) - L(\theta - \varepsilon)}{2 \varepsilon}$$

    A parameter passes when its largest error is within $10^{-5}$ of its largest
    gradient. All of it runs in float64, on CUDA or else on the CPU. Every evaluation
    gets the same random draws, and the model is left as it was, running statistics and
    generators included.

    The gradients are compared again a small random step away, where starting values
    such as ones and zeros hide nothing. At a corner, such as ReLU's, either side's
    slope is right. What cannot be judged is marked NOT JUDGED, with the cause and a
    remedy, and fails.

    Args:
        model: Anything with `parameters()` and a hand-written `backprop`.
        images: Shape `(n, ...)`. A few dozen are enough.
        labels: Class indices of shape `(n,)` or `(n, T)`, or real targets.

    Raises:
        ValueError: The loss is random in a way that cannot be replayed, or a
            parameter gets no gradient.

    Examples:
        >>> train_set, _ = sd.load_mnist(sample=True)
        >>> images, labels = train_set[:16]
        >>> bool(sd.check_gradients(sd.MLP(784, 50, 10, seed=1), images, labels))
        True
    """
    if isinstance(model, AutogradModel) or not hasattr(model, "backprop"):
        raise TypeError(
            "Only a model with a hand-written backprop can be checked. For one layer "
            "use sd.check_layer, and for a loss sd.check_loss."
        )
    parameters = list(model.parameters())
    if not parameters:
        raise ValueError("model.parameters() is empty, so there is nothing to check.")
    if not isinstance(images, Tensor):
        images = as_model(model).read(images)
    images, labels = in_float64(images), _beside(as_tensor(labels, "labels"), images)

    def run() -> Tensor:
        return loss_and_outputs(model.backprop(images.clone(), labels.clone()))[0]

    named = {str(index): parameter for index, parameter in enumerate(parameters)}
    checks, notes = compare_all(model, named, run)
    return GradientReport(tuple(checks), notes=notes)


def check_layer(layer: Layer, X: Tensor, *, training: bool = True) -> GradientReport:
    r"""Check a layer's `backward`: the gradient for its input, and for each parameter.

    It draws a random $G$ and uses the loss $L = \sum G \odot A$, for which
    $\partial L / \partial A$ is that $G$. The rest is as in
    [`check_gradients`][scratchdl.check_gradients].

    Args:
        layer: The layer.
        X: An input, shape `(n, ...)`. Let its sizes differ, or a wrong axis may hide.
            Integers are tokens, so only the parameters are checked.
        training: Passed to `forward`.

    Examples:
        >>> class Square(layers.Layer):
        ...     def forward(self, X, *, training):
        ...         return X * X, X
        ...
        ...     def backward(self, G, X):
        ...         return G * X  # the 2 is missing
        >>> print(sd.check_layer(Square(), torch.ones(3, 2)))
        gradient for   vs autograd  vs finite diff.
        input (3, 2)       5.0e-01          5.0e-01  WRONG (size x0.5)
    """
    check_layers("check_layer", [layer])
    X = as_tensor(X, "inputs")
    are_tokens = X.dtype in (torch.int32, torch.int64)
    X = in_float64(X) if are_tokens else _own_copy(X)

    def run() -> Tensor:
        given = X.clone()
        try:
            A, cache = output_and_cache(layer.forward(given, training=training), layer)
        except (IndexError, RuntimeError) as error:
            if are_tokens:
                name_the_layer(error, 0, layer, X)
            raise
        G = random_G(like=A)
        loss, given_G = (G * A).sum(), G.clone()
        with torch.no_grad():  # or autograd would refuse some steps made in place
            grad_X = layer.backward(given_G, cache)
        if not are_tokens:
            check_input_gradient(grad_X, layer, X.shape)
            X.grad = grad_X.detach().to(X)
        _check_unchanged(layer, (given, X), (given_G, G))
        return loss

    names = {id(value): name for name, value in vars(layer).items()}
    named = {names.get(id(p), str(i)): p for i, p in enumerate(layer.parameters())}
    if are_tokens and not named:
        raise TypeError(
            f"{layer} has no parameters, and integers have no gradient, so there is "
            "nothing to check. Give it a float tensor."
        )
    if are_tokens:
        checks, notes = compare_all(layer, named, run)
        return GradientReport(tuple(checks), notes=notes)
    (for_input, *checks), notes = compare_all(layer, {"input": X} | named, run)
    return GradientReport(tuple(checks), for_input, notes)


def check_loss(loss: Loss, logits: Tensor, targets: Tensor) -> GradientReport:
    """Check the gradient that a loss's `forward` returns, in the way of
    [`check_gradients`][scratchdl.check_gradients].

    Args:
        loss: The loss.
        logits: Shape `(n, ...)`.
        targets: Whatever the loss takes: class indices, or real values.

    Examples:
        >>> labels = torch.tensor([0, 2, 1, 1])
        >>> bool(sd.check_loss(sd.CrossEntropy(0.1), torch.randn(4, 3), labels))
        True
    """
    if not isinstance(loss, Loss):
        raise TypeError(
            "check_loss takes an instance of a class derived from sd.Loss, such as "
            f"sd.CrossEntropy(), not {loss!r}."
        )
    logits = _own_copy(logits)
    targets = _beside(as_tensor(targets), in_float64(logits))

    def run() -> Tensor:
        given, given_targets = logits.clone(), targets.clone()
        result = loss.forward(given, lined_up(given, given_targets))
        value, delta = loss_and_delta(result, loss, given)
        logits.grad = delta.detach().to(logits)
        _check_unchanged(loss, (given, logits), (given_targets, targets))
        return value

    (for_logits,), notes = compare_all(loss, {"logits": logits}, run)
    return GradientReport((), for_logits, notes)


def _beside(targets: Tensor, inputs: Tensor) -> Tensor:
    return targets.cpu() if inputs.is_cpu else targets.to(inputs.device)


def _own_copy(X: Tensor) -> Tensor:
    check_floats(X := as_tensor(X))
    if X.numel() == 0 or not X.isfinite().all():
        raise ValueError("The input is empty or not finite. Try torch.randn(8, 5).")
    return X.detach().clone()


def _check_unchanged(part: object, *pairs: tuple[Tensor, Tensor]) -> None:
    if not all(given.equal(original) for given, original in pairs):
        raise ValueError(
            f"{part} changes a tensor that it is given, which other layers still "
            "need, even if it comes back as the cache. Replace in-place steps such as "
            "`G *= M` with `G = G * M`."
        )
