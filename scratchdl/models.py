"""Models whose gradients are written by hand."""

import math
from itertools import pairwise
from typing import Self

import torch
from torch import Tensor

from scratchdl import functional, losses
from scratchdl._checks import as_rows, check_count, check_not_negative, choose
from scratchdl._random import make_generator

# name: (function, its derivative)
ACTIVATIONS = {
    "sigmoid": (functional.sigmoid, functional.sigmoid_derivative),
    "tanh": (functional.tanh, functional.tanh_derivative),
    "relu": (functional.relu, functional.relu_derivative),
}
# name: (the output layer's function, the loss with its gradient)
LOSSES = {
    "squared_error": (functional.sigmoid, losses.squared_error_backward),
    "cross_entropy": (functional.softmax, losses.cross_entropy_backward),
}


def initial_std(activation: str, fan_in: int) -> float:
    """The spread of starting weights that suits a unit with `fan_in` inputs."""
    if activation == "relu":  # He: makes up for the half that ReLU sets to zero
        return math.sqrt(2 / fan_in)
    if activation == "tanh":  # LeCun: keeps the variance from layer to layer
        return math.sqrt(1 / fan_in)
    return 0.1  # the classic sigmoid recipe


class MLP:
    r"""A multilayer perceptron of any depth.

    Starting from the flattened images $A_0 = X$, layer $l$ computes

    $$Z_l = A_{l-1} W_l^\top + b_l, \qquad A_l = f(Z_l).$$

    The last layer uses the sigmoid under squared error and softmax under
    cross-entropy, whatever $f$ is.

    Args:
        *sizes: The number of inputs, of units in each hidden layer, and of classes.
        activation: $f$: `"sigmoid"`, `"tanh"` or `"relu"`.
        loss: `"squared_error"` or `"cross_entropy"`.
        weight_std: The standard deviation of the starting weights. For a layer with
            $d$ inputs the default is 0.1 with the sigmoid, $\sqrt{1/d}$ with tanh
            and $\sqrt{2/d}$ with ReLU. Biases start at zero.
        seed: Fixes the starting weights.

    Attributes:
        weights (list[Tensor]): One `(units, inputs)` matrix a layer, the layout of
            `torch.nn.Linear`.
        biases (list[Tensor]): One `(units,)` vector a layer.
        classes (list[str] | None): The class names, once `train` has seen them.

    Examples:
        >>> model = sd.MLP(784, 50, 10, seed=1)
        >>> [tuple(parameter.shape) for parameter in model.parameters()]
        [(50, 784), (50,), (10, 50), (10,)]
    """

    def __init__(
        self,
        *sizes: int,
        activation: str = "sigmoid",
        loss: str = "squared_error",
        weight_std: float | None = None,
        seed: int | None = None,
    ) -> None:
        if len(sizes) < 2:
            raise ValueError("Give at least two layer sizes, as in MLP(784, 50, 10).")
        for size in sizes:
            check_count("A layer size", size)
        if weight_std is not None:
            check_not_negative("weight_std", weight_std)
        self.sizes = tuple(map(int, sizes))
        self.activation, self.loss = activation, loss
        self.classes: list[str] | None = None
        self._f, self._f_derivative = choose("activation", activation, ACTIVATIONS)
        self._output, self._loss_backward = choose("loss", loss, LOSSES)

        generator = make_generator(seed)
        self.weights: list[Tensor] = []
        self.biases: list[Tensor] = []
        for inputs, units in pairwise(self.sizes):
            std = initial_std(activation, inputs) if weight_std is None else weight_std
            self.weights.append(std * torch.randn(units, inputs, generator=generator))
            self.biases.append(torch.zeros(units))

    def forward(self, images: Tensor) -> tuple[list[Tensor], Tensor]:
        """Run the layers and keep what went into each.

        Args:
            images: Shape `(n, ...)`, with `sizes[0]` values an image.

        Returns:
            The list of $X$ and each hidden layer's `(n, units)` activations, then
                the logits, shape `(n, classes)`.

        Examples:
            >>> (X, hidden), logits = sd.MLP(784, 50, 10).forward(torch.rand(4, 784))
            >>> hidden.shape, logits.shape
            (torch.Size([4, 50]), torch.Size([4, 10]))
        """
        W, b = self.weights, self.biases
        A = [as_rows(images, W[0])]
        for layer in range(len(W) - 1):
            Z = torch.addmm(b[layer], A[layer], W[layer].T)  # b + A @ W.T, in one call
            A.append(self._f(Z))
        return A, torch.addmm(b[-1], A[-1], W[-1].T)

    def backprop(self, images: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        r"""Set `.grad` on every parameter, replacing what was there.

        The loss gives $\Delta_l = \partial L / \partial Z_l$ for the last layer.
        From there the chain rule walks back:

        $$\begin{aligned}
        \partial L / \partial W_l &= \Delta_l^\top A_{l-1} \\
        \partial L / \partial b_l &= \textstyle\sum_i (\Delta_l)_i \\
        \Delta_{l-1} &= (\Delta_l W_l) \odot f'(Z_{l-1})
        \end{aligned}$$

        Args:
            images: Shape `(n, ...)`.
            labels: Class indices, shape `(n,)`.

        Returns:
            The batch's mean loss, shape `()`, and the outputs, shape `(n, classes)`.

        Examples:
            >>> model = sd.MLP(784, 50, 10, seed=1)
            >>> loss, outputs = model.backprop(torch.rand(2, 784), torch.tensor([7, 2]))
            >>> model.weights[0].grad.shape
            torch.Size([50, 784])
        """
        W, b = self.weights, self.biases
        A, logits = self.forward(images)
        loss, outputs, delta = self._loss_backward(logits, labels)
        for layer in reversed(range(len(W))):
            W[layer].grad = delta.T @ A[layer]
            b[layer].grad = delta.sum(dim=0)
            if layer > 0:
                delta = (delta @ W[layer]) * self._f_derivative(A[layer])
        return loss, outputs

    def __call__(self, images: Tensor) -> Tensor:
        """Map `(n, ...)` images to `(n, classes)` outputs, after softmax or sigmoid.

        Examples:
            >>> sd.MLP(784, 50, 10)(torch.rand(4, 1, 28, 28)).shape
            torch.Size([4, 10])
        """
        _, logits = self.forward(images)
        return self._output(logits)

    def predict(self, images: Tensor) -> Tensor:
        """Map `(n, ...)` images to the `(n,)` indices of their highest outputs.

        Examples:
            >>> sd.MLP(784, 50, 10).predict(torch.rand(4, 1, 28, 28)).shape
            torch.Size([4])
        """
        return self(images).argmax(dim=1)

    def parameters(self) -> list[Tensor]:
        """The weights and biases in the order $W_1, b_1, W_2, b_2$ and so on.

        Examples:
            >>> sum(p.numel() for p in sd.MLP(784, 50, 10).parameters())
            39760
        """
        layers = zip(self.weights, self.biases, strict=True)
        return [parameter for layer in layers for parameter in layer]

    def to(self, target: torch.device | torch.dtype | str) -> Self:
        """Move the model to a device or a dtype, in place, and return it.

        Examples:
            >>> sd.MLP(784, 50, 10).to("cpu").to(torch.float64).weights[0].dtype
            torch.float64
        """
        for parameter in self.parameters():
            # Each tensor keeps its identity, which an optimizer relies on.
            moved, parameter.grad = parameter.detach().to(target), None
            try:
                parameter.data = moved
            except RuntimeError:  # devices such as "meta" use another kind of tensor
                torch.utils.swap_tensors(parameter, moved)  # type: ignore[no-untyped-call]
        return self

    def __repr__(self) -> str:
        sizes = ", ".join(map(str, self.sizes))
        return f"MLP({sizes}, activation={self.activation!r}, loss={self.loss!r})"


class SoftmaxRegression(MLP):
    r"""One linear layer under cross-entropy: an [`MLP`][scratchdl.MLP] with no
    hidden layer, and with all its methods.

    $$P = \operatorname{softmax}(X W^\top + b), \qquad
    \frac{\partial L}{\partial W} = \frac{1}{n} (P - Y)^\top X$$

    Args:
        num_inputs: Values in an image. $W$ has shape `(num_classes, num_inputs)`.
        num_classes: The number of classes.
        seed: Fixes the starting weights, whose standard deviation is 0.01.

    Examples:
        >>> model = sd.SoftmaxRegression(784, 10, seed=1)
        >>> model(torch.rand(2, 1, 28, 28)).sum(dim=1).round(decimals=4)
        tensor([1., 1.])
    """

    def __init__(
        self, num_inputs: int, num_classes: int, *, seed: int | None = None
    ) -> None:
        super().__init__(
            num_inputs, num_classes, loss="cross_entropy", weight_std=0.01, seed=seed
        )

    def __repr__(self) -> str:
        return f"SoftmaxRegression{self.sizes}"
