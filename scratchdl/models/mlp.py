"""The multilayer perceptron, with its whole backward pass in one short loop."""

import math
from collections.abc import Callable
from itertools import pairwise

import torch
from torch import Tensor

from scratchdl import functional, layers
from scratchdl._checks import (
    as_rows,
    check_count,
    check_not_negative,
    choose,
    own_methods,
)
from scratchdl._random import make_generator, normal
from scratchdl.losses import LOSSES, Loss
from scratchdl.models.base import Network
from scratchdl.models.sequential import Sequential

Function = Callable[[Tensor], Tensor]

# name: (function, its derivative)
ACTIVATIONS = {
    "sigmoid": (functional.sigmoid, functional.sigmoid_derivative),
    "tanh": (functional.tanh, functional.tanh_derivative),
    "relu": (functional.relu, functional.relu_derivative),
}
FOR_OTHERS = " For any other, build the model with sd.Sequential."


def initial_std(activation: str, fan_in: int) -> float:
    """The spread of starting weights that suits a unit with `fan_in` inputs."""
    if activation == "relu":  # He: makes up for the half that ReLU sets to zero
        return math.sqrt(2 / fan_in)
    if activation == "tanh":  # LeCun: keeps the variance from layer to layer
        return math.sqrt(1 / fan_in)
    return 0.1  # the classic sigmoid recipe


class MLP(Network):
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
        activation (str): As given. Setting it, or `loss`, changes the model.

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
        self._activation(), self._criterion()  # an unknown name is refused now

        self._seed = seed and int(seed)  # by which a checkpoint tells runs apart
        generator = make_generator(seed)
        self.weights: list[Tensor] = []
        self.biases: list[Tensor] = []
        for inputs, units in pairwise(self.sizes):
            std = initial_std(activation, inputs) if weight_std is None else weight_std
            self.weights.append(std * normal((units, inputs), generator))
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
        W, b, (f, _) = self.weights, self.biases, self._activation()
        A = [as_rows(self.read(images), W[0])]
        for layer in range(len(W) - 1):
            Z = torch.addmm(b[layer], A[layer], W[layer].T)  # b + A @ W.T, in one call
            A.append(f(Z))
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
        (_, f_derivative), criterion = self._activation(), self._criterion()
        A, logits = self.forward(images)
        loss, delta = criterion.forward(logits, labels)
        for layer in reversed(range(len(W))):
            W[layer].grad = delta.T @ A[layer]
            b[layer].grad = delta.sum(dim=0)
            if layer > 0:
                delta = (delta @ W[layer]) * f_derivative(A[layer])
        return loss, criterion.output(logits)

    def logits(self, images: Tensor) -> Tensor:
        """Map `(n, ...)` images to `(n, classes)` scores, before softmax or sigmoid.

        Examples:
            >>> logits = sd.MLP(784, 10, weight_std=0).logits(torch.rand(1, 784))
            >>> sd.cross_entropy(logits, torch.tensor([7]))
            tensor(2.3026)
        """
        return self.forward(images)[1]

    def parameters(self) -> list[Tensor]:
        """The weights and biases in the order $W_1, b_1, W_2, b_2$ and so on.

        Examples:
            >>> sum(p.numel() for p in sd.MLP(784, 50, 10).parameters())
            39760
        """
        pairs = zip(self.weights, self.biases, strict=True)
        return [parameter for layer in pairs for parameter in layer]

    def as_sequential(self) -> Sequential:
        """A copy made of separate layers, to add to or to take apart.

        Examples:
            >>> sd.MLP(784, 50, 10).as_sequential().layers
            (Flatten(), Linear(784, 50), Sigmoid(), Linear(50, 10))
        """
        if changed := own_methods(self, MLP):
            raise TypeError(
                f"{type(self).__name__} has its own {changed}, which layers would not "
                "follow. Build it as an sd.Sequential, with a layer for what differs."
            )
        kinds = {"sigmoid": layers.Sigmoid, "tanh": layers.Tanh, "relu": layers.ReLU}
        chain: list[layers.Layer] = [layers.Flatten()]
        for W, b in zip(self.weights, self.biases, strict=True):
            linear = layers.Linear(W.shape[1], W.shape[0])
            linear.weight, linear.bias = W.detach().clone(), b.detach().clone()
            chain += [linear, kinds[self.activation]()]
        model = Sequential(*chain[:-1], loss=self.loss)
        model.schema = self.schema
        return model

    # These are looked up at each use, so that the model is what its attributes say.

    def _activation(self) -> tuple[Function, Function]:
        return choose("activation", self.activation, ACTIVATIONS, FOR_OTHERS)

    def _criterion(self) -> Loss:
        for_classes = {
            name: LOSSES[name] for name in ("squared_error", "cross_entropy")
        }
        return choose("loss", self.loss, for_classes, FOR_OTHERS)()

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
