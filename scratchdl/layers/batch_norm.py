"""Batch normalisation."""

import torch
from torch import Tensor

from scratchdl._checks import check_count, check_positive, check_share
from scratchdl.layers.layer import Layer

Cache = tuple[Tensor, Tensor, bool]


class BatchNorm(Layer):
    r"""Give each column mean 0 and variance 1, then a learned scale and shift.

    In training, $m$ and $s^2$ are a column's mean and variance over the batch. The
    bar is that mean too. For images, a column is a channel and each pixel is a row.

    $$\begin{aligned}
    \hat X &= (X - m) / \sqrt{s^2 + \epsilon} \\
    A &= \gamma \odot \hat X + \beta \\
    \partial L / \partial \gamma &= \textstyle\sum_i (G \odot \hat X)_i \\
    \partial L / \partial \beta &= \textstyle\sum_i G_i \\
    \frac{\partial L}{\partial X} &= \frac{\gamma}{\sqrt{s^2 + \epsilon}} \odot
    \big(G - \overline{G} - \hat X \odot \overline{G \odot \hat X}\big)
    \end{aligned}$$

    Outside training, $m$ and $s^2$ are running averages of those of past batches. A
    batch of a single row has no spread, so it uses them too, and leaves them unchanged.

    Args:
        num_features: $d$, for inputs of shape `(n, d)` or `(n, d, height, width)`.
        eps: $\epsilon$, which keeps a constant column from dividing by zero.
        momentum: The share that each batch gets in the running averages.

    Attributes:
        weight (Tensor): $\gamma$, shape `(d,)`. It starts at one.
        bias (Tensor): $\beta$, shape `(d,)`. It starts at zero.
        running_mean (Tensor): Shape `(d,)`.
        running_var (Tensor): Shape `(d,)`.

    Examples:
        >>> X = torch.tensor([[10.0], [30.0]])
        >>> layers.BatchNorm(1).forward(X, training=True)[0].round()
        tensor([[-1.],
                [ 1.]])
    """

    _not_learned = ("running_mean", "running_var")

    def __init__(
        self, num_features: int, eps: float = 1e-5, momentum: float = 0.1
    ) -> None:
        check_count("num_features", num_features)
        check_positive("eps", eps)
        check_share("momentum", momentum)
        self.num_features = d = int(num_features)
        self.eps, self.momentum = float(eps), float(momentum)
        self.weight, self.bias = torch.ones(d), torch.zeros(d)
        self.running_mean, self.running_var = torch.zeros(d), torch.ones(d)

    def forward(self, X: Tensor, *, training: bool) -> tuple[Tensor, Cache]:
        self._check(X)
        rows = _to_rows(X)
        uses_batch = training and len(rows) > 1
        mean = rows.mean(dim=0) if uses_batch else self.running_mean
        centred = rows - mean
        variance = (centred * centred).mean(dim=0) if uses_batch else self.running_var
        if uses_batch:
            self._remember(mean, variance, len(rows))
        std = (variance + self.eps).sqrt()
        X_hat = centred / std
        A = torch.addcmul(self.bias, self.weight, X_hat)  # bias + weight * X_hat
        return _from_rows(A, like=X), (X_hat, std, uses_batch)

    def backward(self, G: Tensor, cache: Cache) -> Tensor:
        X_hat, std, uses_batch = cache
        rows = _to_rows(G)
        self.weight.grad = (rows * X_hat).sum(dim=0)
        self.bias.grad = rows.sum(dim=0)
        if uses_batch:  # then each input also moves the mean and the variance
            n = len(rows)
            rows = rows - self.bias.grad / n - X_hat * (self.weight.grad / n)
        return _from_rows(rows * (self.weight / std), like=G)

    def _remember(self, mean: Tensor, variance: Tensor, n: int) -> None:
        unbiased = variance * n / (n - 1)  # a batch lies closest to its own mean
        self.running_mean += self.momentum * (mean.detach() - self.running_mean)
        self.running_var += self.momentum * (unbiased.detach() - self.running_var)

    def _check(self, X: Tensor) -> None:
        d = self.num_features
        if X.dim() < 2 or X.shape[1] != d:
            raise ValueError(
                f"{self} expects shape (n, {d}) or (n, {d}, height, width), but got "
                f"{tuple(X.shape)}. Make its num_features the second axis's length."
            )


def _to_rows(X: Tensor) -> Tensor:
    """From (n, d, height, width) to (n * height * width, d). Rows stay as they are."""
    return X.movedim(1, -1).flatten(0, -2)


def _from_rows(rows: Tensor, like: Tensor) -> Tensor:
    return rows.reshape(like.movedim(1, -1).shape).movedim(-1, 1)
