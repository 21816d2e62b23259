"""The embedding: a learned row for each token."""

import torch
from torch import Tensor

from scratchdl._checks import check_count
from scratchdl.layers.layer import Layer
from scratchdl.layers.sequences import as_tokens
from scratchdl.layers.weighted import draw_again, new_weights


class Embedding(Layer):
    r"""Replace each token, a whole number, by its row of a learned table.

    That is a linear layer on one-hot rows, without the products by zero. A row's
    gradient is the sum over all the places where its token stands.

    $$\begin{aligned}
    A_{it} &= W_{X_{it}} \\
    \partial L / \partial W_j &= \textstyle\sum_{i,t} [X_{it} = j]\, G_{it}
    \end{aligned}$$

    A token cannot change by a little, so `backward` returns zeros.

    Args:
        num_embeddings: $k$. The tokens run from 0 to $k - 1$, as integers or as
            whole floats.
        embedding_dim: $d$. Tokens of shape `(n, T)` become `(n, T, d)`. Any other
            shape gains a last axis too.

    Attributes:
        weight (Tensor): $W$, shape `(k, d)`. It starts normal, with standard deviation
            $\sqrt{2/d}$. Shape and scale are those of `Linear(d, k)`, so the two
            can be tied: `linear.weight = embedding.weight`.

    Examples:
        >>> embedding = layers.Embedding(3, 2)
        >>> A, cache = embedding.forward(torch.tensor([[2, 0, 2, 2]]), training=True)
        >>> A.shape
        torch.Size([1, 4, 2])
        >>> _ = embedding.backward(torch.ones(1, 4, 2), cache)
        >>> embedding.weight.grad
        tensor([[1., 1.],
                [0., 0.],
                [3., 3.]])
    """

    def __init__(self, num_embeddings: int, embedding_dim: int) -> None:
        check_count("num_embeddings", num_embeddings)
        check_count("embedding_dim", embedding_dim)
        self.num_embeddings = k = int(num_embeddings)
        self.embedding_dim = d = int(embedding_dim)
        self.weight = new_weights((k, d), std=(2 / d) ** 0.5)

    def forward(self, X: Tensor, *, training: bool) -> tuple[Tensor, Tensor]:
        tokens = as_tokens(self, X, self.num_embeddings)
        return self.weight[tokens], tokens

    def backward(self, G: Tensor, tokens: Tensor) -> Tensor:
        grad, rows = torch.zeros_like(self.weight), G.reshape(-1, self.embedding_dim)
        # Both add each row to its token's. Each keeps a fixed order of adding only on
        # its own kind of device, and a run must repeat to the last bit.
        if grad.is_cuda:
            grad.index_put_((tokens.flatten(),), rows, accumulate=True)
        else:
            grad.index_add_(0, tokens.flatten(), rows)
        self.weight.grad = grad
        return G.new_zeros(tokens.shape)

    def reseed(self, generator: torch.Generator) -> None:
        draw_again(self.weight, generator)
