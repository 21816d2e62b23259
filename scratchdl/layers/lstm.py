"""Long short-term memory: a recurrent layer with gates."""

from collections.abc import Sequence

import torch
from torch import Tensor

from scratchdl.functional import sigmoid, sigmoid_derivative, tanh, tanh_derivative
from scratchdl.layers.recurrent import Recurrent

Cache = tuple[Tensor, Tensor, Sequence[tuple[Tensor, ...]]]


class LSTM(Recurrent):
    r"""A recurrent layer with a cell $C_t$, which gates write to, keep and read.

    The weighted sums have four parts. They give the input gate $I$, the forget gate
    $F$, the new content $N$ and the output gate $O$. The cell and the state $H_t$ start
    at zero. The output is the state at each position.

    $$\begin{aligned}
    Z_t &= X_t W_x^\top + H_{t-1} W_h^\top + b \\
    &= [\,Z^I, Z^F, Z^N, Z^O\,] \\
    I &= \sigma(Z^I), \quad F = \sigma(Z^F) \\
    N &= \tanh(Z^N), \quad O = \sigma(Z^O) \\
    C_t &= F \odot C_{t-1} + I \odot N \\
    H_t &= O \odot \tanh(C_t)
    \end{aligned}$$

    Write $G^H_t$ and $G^C_t$ for the whole gradients of the state and the cell. From
    cell to cell the gradient meets only the forget gate, and no matrix, so it can
    last for many positions.

    $$\begin{aligned}
    G^H_t &= G_t + \Delta_{t+1} W_h \\
    G^C_t &= G^H_t \odot O \odot \tanh'(C_t) \\
    &\quad + G^C_{t+1} \odot F_{t+1} \\
    \Delta^I &= G^C_t \odot N \odot \sigma'(Z^I) \\
    \Delta^F &= G^C_t \odot C_{t-1} \odot \sigma'(Z^F) \\
    \Delta^N &= G^C_t \odot I \odot \tanh'(Z^N) \\
    \Delta^O &= G^H_t \odot \tanh(C_t) \odot \sigma'(Z^O)
    \end{aligned}$$

    Those four make up $\Delta_t$. From it, the gradients of the weights and of the
    input follow as in [`RNN`][scratchdl.layers.RNN].

    Args:
        input_size: $d$. The input has shape `(n, T, d)`.
        hidden_size: $h$. The output has shape `(n, T, h)`.

    Attributes:
        weight_ih (Tensor): $W_x$, shape `(4 * h, d)`. All four start as in `RNN`.
        weight_hh (Tensor): $W_h$, shape `(4 * h, h)`.
        bias_ih (Tensor): Shape `(4 * h,)`.
        bias_hh (Tensor): Likewise. As in PyTorch, $b$ is the sum of the two.

    Examples:
        >>> H, cache = layers.LSTM(5, 3).forward(torch.rand(8, 20, 5), training=True)
        >>> H.shape
        torch.Size([8, 20, 3])
    """

    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__(input_size, hidden_size, sums_a_unit=4)

    def forward(self, X: Tensor, *, training: bool) -> tuple[Tensor, Cache]:
        sums = self.input_sums(X)
        C = X.new_zeros(len(X), self.hidden_size)
        states, steps = [torch.zeros_like(C)], []
        for from_input in sums.unbind(dim=1):
            Z = from_input + states[-1] @ self.weight_hh.T
            Z_I, Z_F, Z_N, Z_O = Z.chunk(4, dim=1)
            I, F, N, O = sigmoid(Z_I), sigmoid(Z_F), tanh(Z_N), sigmoid(Z_O)
            C_before, C = C, F * C + I * N
            tanh_C = tanh(C)
            states.append(O * tanh_C)
            steps.append((I, F, N, O, C_before, tanh_C))
        H = torch.stack(states, dim=1)
        return H[:, 1:].contiguous(), (X, H, steps)

    def backward(self, G: Tensor, cache: Cache) -> Tensor:
        X, H, steps = cache
        deltas = []
        from_later_Z = from_later_C = torch.zeros_like(H[:, 0])
        for t in reversed(range(len(steps))):
            I, F, N, O, C_before, tanh_C = steps[t]
            G_H = G[:, t] + from_later_Z
            G_C = G_H * O * tanh_derivative(tanh_C) + from_later_C
            parts = [
                G_C * N * sigmoid_derivative(I),
                G_C * C_before * sigmoid_derivative(F),
                G_C * I * tanh_derivative(N),
                G_H * tanh_C * sigmoid_derivative(O),
            ]
            deltas.append(torch.cat(parts, dim=1))
            from_later_Z, from_later_C = deltas[-1] @ self.weight_hh, G_C * F
        return self.backward_from_sums(torch.stack(deltas[::-1], dim=1), X, H)
