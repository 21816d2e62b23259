"""What `RNN` and `LSTM` share: weighted sums of the input and of the last state."""

import torch
from torch import Tensor

from scratchdl._checks import check_count
from scratchdl.layers.layer import Layer
from scratchdl.layers.sequences import check_sequences
from scratchdl.layers.weighted import draw_again, new_weights


class Recurrent(Layer):
    r"""What `RNN` and `LSTM` share: each position's weighted sums, and their gradients.

    $$\begin{aligned}
    Z_t &= X_t W_x^\top + H_{t-1} W_h^\top + b \\
    \partial L / \partial W_x &= \textstyle\sum_t \Delta_t^\top X_t \\
    \partial L / \partial W_h &= \textstyle\sum_t \Delta_t^\top H_{t-1} \\
    \partial L / \partial b &= \textstyle\sum_{i,t} \Delta_{it} \\
    \partial L / \partial X_t &= \Delta_t W_x
    \end{aligned}$$

    Only the product with $W_h$ has to wait for the position before. The rest is done
    for all positions at once, outside the loop.
    """

    def __init__(self, input_size: int, hidden_size: int, sums_a_unit: int) -> None:
        check_count("input_size", input_size)
        check_count("hidden_size", hidden_size)
        self.input_size = d = int(input_size)
        self.hidden_size = h = int(hidden_size)
        sums = sums_a_unit * h
        self.weight_ih = new_weights((sums, d), std=d**-0.5)
        self.weight_hh = new_weights((sums, h), std=0.5 * h**-0.5)
        self.bias_ih, self.bias_hh = torch.zeros(sums), torch.zeros(sums)

    def input_sums(self, X: Tensor) -> Tensor:
        """The part of every $Z_t$ that needs no state, shape `(n, T, sums)`."""
        check_sequences(self, X, "input_size")
        return X @ self.weight_ih.T + (self.bias_ih + self.bias_hh)

    def backward_from_sums(self, delta: Tensor, X: Tensor, H: Tensor) -> Tensor:
        """Set each `.grad` and return dL/dX. `H` has the zero state in front."""
        rows = delta.flatten(0, 1)  # a row for each position of each example
        self.weight_ih.grad = rows.T @ X.flatten(0, 1)
        self.weight_hh.grad = rows.T @ H[:, :-1].flatten(0, 1)
        self.bias_ih.grad = rows.sum(dim=0)
        self.bias_hh.grad = self.bias_ih.grad.clone()  # each may be changed in place
        return delta @ self.weight_ih

    def reseed(self, generator: torch.Generator) -> None:
        draw_again(self.weight_ih, generator)
        draw_again(self.weight_hh, generator)
