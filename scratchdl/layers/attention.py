"""Self-attention, with several heads and an optional causal mask."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from scratchdl._checks import check_count
from scratchdl.functional import softmax
from scratchdl.layers.layer import Layer
from scratchdl.layers.linear import Linear
from scratchdl.layers.sequences import check_sequences
from scratchdl.layers.weighted import new_weights


class AttentionCache(NamedTuple):
    r"""What `SelfAttention.forward` returns beside its output.

    Attributes:
        X: The input, shape `(n, T, d)`.
        Q: The queries, divided by $\sqrt{d_h}$, shape `(n, heads, T, d_h)`.
        K: The keys, of that shape too.
        V: The values, of that shape too.
        P: The attention weights, shape `(n, heads, T, T)`.
        joined: The heads' outputs side by side, shape `(n, T, d)`.
    """

    X: Tensor
    Q: Tensor
    K: Tensor
    V: Tensor
    P: Tensor
    joined: Tensor


class SelfAttention(Layer):
    r"""Give each position a weighted mean of all positions, by how well they match.

    One linear layer gives each position a query, a key and a value. Each head takes
    $d_h$ columns of each, so that $Q$, $K$ and $V$ have shape `(T, d_h)` for one head
    and one example. Row $t$ of $P$ says how much position $t$ takes from each.

    $$\begin{aligned}
    S &= Q K^\top / \sqrt{d_h} \\
    P &= \operatorname{softmax}(S) \\
    O &= P V
    \end{aligned}$$

    A second linear layer mixes the heads' outputs $O$, laid side by side. On the way
    back, write $G^O$ for $\partial L / \partial O$, and so on:

    $$\begin{aligned}
    G^V &= P^\top G^O \\
    G^P &= G^O V^\top \\
    G^S_{tu} &= P_{tu} \big(G^P_{tu} - \textstyle\sum_v P_{tv} G^P_{tv}\big) \\
    G^Q &= G^S K / \sqrt{d_h} \\
    G^K &= (G^S)^\top Q / \sqrt{d_h}
    \end{aligned}$$

    The cache holds the attention weights as `cache.P`, shape `(n, num_heads, T, T)`.

    Args:
        embed_dim: $d$. The input and the output have shape `(n, T, d)`.
        num_heads: It must divide $d$, which gives $d_h$.
        causal: Hide all later positions from each one, by a score of $-\infty$. Their
            $P$ is then 0, and so no gradient reaches them either.

    Attributes:
        in_proj (Linear): From $d$ to $3d$: the queries, the keys, then the values.
        out_proj (Linear): From $d$ to $d$. The weights of both start small, so that
            each position attends almost evenly, and a `Residual` passes its input on.

    Examples:
        >>> attention = layers.SelfAttention(8, 2, causal=True)
        >>> A, cache = attention.forward(torch.ones(1, 3, 8), training=False)
        >>> cache.P[0, 0]  # equal positions get equal weights
        tensor([[1.0000, 0.0000, 0.0000],
                [0.5000, 0.5000, 0.0000],
                [0.3333, 0.3333, 0.3333]])
    """

    def __init__(self, embed_dim: int, num_heads: int, causal: bool = False) -> None:
        check_count("embed_dim", embed_dim)
        check_count("num_heads", num_heads)
        if embed_dim % num_heads:
            raise ValueError(
                f"The heads share the width equally, but num_heads={num_heads} does "
                f"not divide embed_dim={embed_dim}. Change one of them."
            )
        self.embed_dim = d = int(embed_dim)
        self.num_heads, self.causal = int(num_heads), bool(causal)
        self.in_proj, self.out_proj = Linear(d, 3 * d), Linear(d, d)
        self.in_proj.weight = new_weights((3 * d, d), std=0.5 * d**-0.5)
        self.out_proj.weight = new_weights((d, d), std=0.5 * d**-0.5)

    def forward(self, X: Tensor, *, training: bool) -> tuple[Tensor, AttentionCache]:
        check_sequences(self, X, "embed_dim")
        QKV, _ = self.in_proj.forward(X, training=training)
        Q, K, V = map(self._split_heads, QKV.chunk(3, dim=-1))
        Q = Q / math.sqrt(Q.shape[-1])
        S = Q @ K.mT  # .mT transposes the last two axes
        if self.causal:
            is_later = S.new_ones(S.shape[-2:], dtype=torch.bool).triu(1)
            S = S.masked_fill(is_later, -math.inf)
        P = softmax(S)
        joined = _join_heads(P @ V)
        A, _ = self.out_proj.forward(joined, training=training)
        return A, AttentionCache(X, Q, K, V, P, joined)

    def backward(self, G: Tensor, cache: AttentionCache) -> Tensor:
        X, Q, K, V, P, joined = cache
        G_O = self._split_heads(self.out_proj.backward(G, joined))
        G_V = P.mT @ G_O
        G_P = G_O @ V.mT
        G_S = P * (G_P - (P * G_P).sum(dim=-1, keepdim=True))
        G_Q = G_S @ K / math.sqrt(Q.shape[-1])
        G_K = G_S.mT @ Q  # which is divided already
        G_QKV = torch.cat([_join_heads(part) for part in (G_Q, G_K, G_V)], dim=-1)
        return self.in_proj.backward(G_QKV, X)

    def _split_heads(self, X: Tensor) -> Tensor:
        """From (n, T, d) to (n, heads, T, d_h)."""
        return torch.unflatten(X, -1, (self.num_heads, -1)).transpose(1, 2).contiguous()


def _join_heads(X: Tensor) -> Tensor:
    """From (n, heads, T, d_h) to (n, T, d)."""
    return X.transpose(1, 2).flatten(2)
