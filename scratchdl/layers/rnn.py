"""The plain recurrent layer, and backpropagation through time."""

import torch
from torch import Tensor

from scratchdl.functional import tanh, tanh_derivative
from scratchdl.layers.recurrent import Recurrent


class RNN(Recurrent):
    r"""Read a sequence in order, and keep what was read in a state $H_t$.

    The state starts at zero. The output is the state at each position.

    $$\begin{aligned}
    Z_t &= X_t W_x^\top + H_{t-1} W_h^\top + b \\
    H_t &= \tanh(Z_t)
    \end{aligned}$$

    A state reaches the loss as an output and through the next position, so the gradient
    runs from the last position to the first. They all use the same weights, so the
    gradients are sums over the positions.

    $$\begin{aligned}
    \partial L / \partial H_t &= G_t + \Delta_{t+1} W_h \\
    \Delta_t &= \partial L / \partial H_t \odot (1 - H_t^2) \\
    \partial L / \partial W_x &= \textstyle\sum_t \Delta_t^\top X_t \\
    \partial L / \partial W_h &= \textstyle\sum_t \Delta_t^\top H_{t-1} \\
    \partial L / \partial b &= \textstyle\sum_{i,t} \Delta_{it} \\
    \partial L / \partial X_t &= \Delta_t W_x
    \end{aligned}$$

    Args:
        input_size: $d$. The input has shape `(n, T, d)`.
        hidden_size: $h$. The output has shape `(n, T, h)`.

    Attributes:
        weight_ih (Tensor): $W_x$, shape `(h, d)`. It starts normal, with standard
            deviation $1 / \sqrt{d}$.
        weight_hh (Tensor): $W_h$, shape `(h, h)`. It starts normal, with standard
            deviation $0.5 / \sqrt{h}$, so that a gradient cannot explode at first.
        bias_ih (Tensor): Shape `(h,)`. It starts at zero.
        bias_hh (Tensor): Likewise. As in PyTorch, $b$ is the sum of the two.

    Examples:
        >>> H, cache = layers.RNN(5, 3).forward(torch.rand(8, 20, 5), training=True)
        >>> H.shape
        torch.Size([8, 20, 3])
    """

    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__(input_size, hidden_size, sums_a_unit=1)

    def forward(
        self, X: Tensor, *, training: bool
    ) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        sums = self.input_sums(X)
        states = [X.new_zeros(len(X), self.hidden_size)]
        for from_input in sums.unbind(dim=1):
            states.append(tanh(from_input + states[-1] @ self.weight_hh.T))
        H = torch.stack(states, dim=1)
        return H[:, 1:].contiguous(), (X, H)

    def backward(self, G: Tensor, cache: tuple[Tensor, Tensor]) -> Tensor:
        X, H = cache
        slope = tanh_derivative(H[:, 1:])
        delta, from_later = torch.empty_like(slope), torch.zeros_like(H[:, 0])
        for t in reversed(range(X.shape[1])):
            delta[:, t] = (G[:, t] + from_later) * slope[:, t]
            from_later = delta[:, t] @ self.weight_hh
        return self.backward_from_sums(delta, X, H)
