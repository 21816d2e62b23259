"""Checkers for the fourth assignment: a transformer with rotary positions."""

from functools import partial
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from scratchdl.course.exercises._layers import mark_layer, posing
from scratchdl.course.exercises._marking import Function, Verdict, mark, normal, row
from scratchdl.course.exercises._memory import remembered

WEIGHTS = "W_q", "W_k", "W_v", "W_o"


@remembered
def check_rms_norm(answer: Function) -> Verdict:
    """Check the layer class `answer(gamma)`, which divides each row of an `(n, T, d)`
    input by its root mean square, and scales it by `self.gamma`.

    Examples:
        >>> exercises.check_rms_norm(layers.ReLU())
        Not yet. Pass the class itself, without calling it.
    """

    def norm(X: Tensor, gamma: Tensor, eps: float = 1e-5) -> Tensor:
        return F.rms_norm(X, gamma.shape, gamma, eps)

    def under_the_root(square: Function) -> Function:
        return lambda X, gamma: gamma * X / (square(X) + 1e-5).sqrt()

    def going_back(rule: Function) -> Function:
        """With `rule(G, gamma, X_hat) / r` as the gradient for X."""

        def layer(X: Tensor, gamma: Tensor) -> Tensor:
            fixed = X.detach()
            r = (mean(fixed**2) + 1e-5).sqrt()
            moving = X.clone()
            if moving.requires_grad:
                moving.register_hook(  # type: ignore[no-untyped-call]
                    lambda G: rule(G, gamma, fixed / r) / r
                )
            return norm(fixed, gamma) + (moving - fixed)

        return layer

    def mean(X: Tensor) -> Tensor:
        return X.mean(-1, keepdim=True)

    def for_gamma(wrong: Function) -> Function:
        return lambda X, gamma: posing(
            norm(X, gamma), norm(X, gamma.detach()) + wrong(X.detach(), gamma)
        )

    mistakes: dict[str, Function] = {
        "That is layer norm. Do not subtract the mean.": (
            lambda X, gamma: F.layer_norm(X, gamma.shape, gamma)
        ),
        "A row of zeros gives 0 / 0. Add 1e-5 under the root.": partial(norm, eps=0),
        "The 1e-5 goes inside the root.": lambda X, gamma: (
            gamma * X / (mean(X**2).sqrt() + 1e-5)
        ),
        "You add 1e-6 under the root. Here it is 1e-5.": partial(norm, eps=1e-6),
        "You add 1e-8 under the root. Here it is 1e-5.": partial(norm, eps=1e-8),
        "r has the sum of the squares, but needs their mean.": (
            under_the_root(lambda X: X.square().sum(-1, True))
        ),
        "The mean runs over the positions. Each row is along the last axis.": (
            under_the_root(lambda X: X.square().mean(1, True))
        ),
        "The mean runs over the whole batch, but each row has an r of its own.": (
            under_the_root(lambda X: X.square().mean())
        ),
        "The root is missing from r.": lambda X, gamma: gamma * X / (mean(X**2) + 1e-5),
        "The output lacks gamma.": lambda X, gamma: norm(X, torch.ones_like(gamma)),
        "The gradient lacks the route through r.": (
            going_back(lambda G, gamma, X_hat: gamma * G)
        ),
        "The gradient for X lacks gamma.": (
            going_back(lambda G, gamma, X_hat: G - X_hat * mean(G * X_hat))
        ),
        "That is layer norm's backward pass. No mean was subtracted here, so there is "
        "no route through one.": going_back(
            lambda G, g, X_hat: g * G - mean(g * G) - X_hat * mean(g * G * X_hat)
        ),
        "gamma is outside the mean, but it differs along a row. Multiply G by it "
        "first.": going_back(lambda G, g, X_hat: g * (G - X_hat * mean(G * X_hat))),
        "The route through r lacks gamma, which belongs inside its mean.": (
            going_back(lambda G, g, X_hat: g * G - X_hat * mean(G * X_hat))
        ),
        "The route through r has a sum, but needs a mean: r's slope has a 1/d.": (
            going_back(lambda G, g, X_hat: g * G - X_hat * (g * G * X_hat).sum(2, True))
        ),
        "The route through r has the wrong sign: a larger r shrinks the output.": (
            going_back(lambda G, g, X_hat: g * G + X_hat * mean(g * G * X_hat))
        ),
        "gamma.grad is a mean over the rows, but G already holds the loss's mean.": (
            for_gamma(lambda X, gamma: norm(X, gamma) / X[..., 0].numel())
        ),
        "gamma.grad has X, but what gamma multiplies is X / r.": for_gamma(torch.mul),
    }
    inputs = row([1, 7]), row([1e-3, 7e-3]), torch.zeros(1, 1, 3), 1 + normal(2, 3, 4)
    cases = [(X, 1 + normal(X.shape[2], seed=1) / 2) for X in inputs]
    return mark_layer(answer, norm, cases, mistakes, ["gamma"], forbidden=["rms_norm"])


@remembered
def check_swiglu(answer: Function) -> Verdict:
    """Check the layer class `answer(W_gate, W_up, W_down)`: a gated MLP on `(n, T, d)`
    inputs. It keeps each weight under that name.

    Examples:
        >>> exercises.check_swiglu(layers.ReLU())
        Not yet. Pass the class itself, without calling it.
    """

    def mlp(
        X: Tensor, gate: Tensor, up: Tensor, down: Tensor, f: Function = F.silu
    ) -> Tensor:
        return F.linear(f(F.linear(X, gate)) * F.linear(X, up), down)

    mistakes: dict[str, Function] = {
        "The gate is the sigmoid alone. It should be Z times its sigmoid.": (
            partial(mlp, f=torch.sigmoid)
        ),
        "W_gate and W_up have swapped roles.": (
            lambda X, gate, up, down: mlp(X, up, gate, down)
        ),
        "The gate's slope lacks the route through the sigmoid.": (
            partial(mlp, f=lambda Z: Z * Z.detach().sigmoid())
        ),
        "The gate's slope has only the route through the sigmoid.": (
            partial(mlp, f=lambda Z: Z.detach() * Z.sigmoid())
        ),
    }
    shapes = (5, 4), (5, 4), (4, 5)
    cases = [
        (row([1]), row(2), row(3), row(1)),
        (normal(2, 3, 4), *(normal(*s, seed=i) / 2 for i, s in enumerate(shapes, 1))),
    ]
    return mark_layer(answer, mlp, cases, mistakes, ["W_gate", "W_up", "W_down"])


@remembered
def check_rotation(answer: Function) -> Verdict:
    """Check `answer(X, positions)`: each neighbouring pair of a `(..., T, d_h)` tensor,
    turned by its position times `10000 ** (-2 * j / d_h)` for pair `j`.

    Examples:
        >>> exercises.check_rotation(lambda X, positions: None)
        Not yet. Your function returned None. Is a `return` missing?
    """

    def halves_apart(X: Tensor, positions: Tensor) -> Tensor:
        A = _turned(X, positions)
        return torch.cat([A[..., 0::2], A[..., 1::2]], dim=-1)

    def paired_by_halves(X: Tensor) -> Tensor:
        return torch.stack(X.chunk(2, dim=-1), dim=-1).flatten(-2)

    mistakes: dict[str, Function | list[Function]] = {
        "You pair each entry with one in the other half of the row. Here a pair is two "
        "neighbours, 2j and 2j + 1.": [
            lambda X, positions: halves_apart(paired_by_halves(X), positions),
            lambda X, positions: _turned(paired_by_halves(X), positions),
        ],
        "The arrows turn the wrong way.": lambda X, positions: _turned(X, -positions),
        "You count from 0. Use the positions that are given.": (
            lambda X, positions: _turned(X, torch.arange(len(positions)))
        ),
        "The exponent is -j / d_h, but should be twice that.": (
            partial(_turned, base=100)
        ),
        "The results are in two halves. Put each pair back side by side.": halves_apart,
    }
    cases = [
        (row(1, 0), torch.tensor([1])),
        (normal(3, 4), torch.tensor([0, -1, -2])),
        (normal(2, 2, 3, 6), torch.tensor([5, 6, 7])),
    ]
    return mark(answer, _turned, cases, mistakes)


@remembered
def check_windowed_attention(answer: Function) -> Verdict:
    """Check `answer(Q, K, V, window)`: the outputs and the weights of attention in
    which a position sees the last `window` positions, its own included. `Q` is
    `(n, heads, T, d_h)`, and `K` and `V` are `(n, 1, T, d_h)`.

    Examples:
        >>> exercises.check_windowed_attention(lambda Q, K, V, window: None)
        Not yet. Your function returned None. Is a `return` missing?
    """

    def with_window(size: Function) -> Function:
        return lambda Q, K, V, window: _attended(Q, K, V, size(window))

    mistakes: dict[str, Function] = {
        "The window is not used.": with_window(lambda window: 99),
        "The window is one position too long: a position's own place counts.": (
            with_window(lambda window: window + 1)
        ),
        "A position sees later positions. Hide those too.": partial(
            _attended, ahead=99
        ),
        "The scores are not divided by the root of d_h.": (
            lambda Q, *rest: _attended(Q * Q.shape[3] ** 0.5, *rest)
        ),
        "The results are swapped. Return O, then P.": (
            lambda *case: _attended(*case)[::-1]
        ),
    }
    cases = [
        (normal(n, heads, T, d_h), *(normal(n, 1, T, d_h, seed=s) for s in (1, 2)), w)
        for n, heads, T, d_h, w in ((1, 1, 3, 1, 2), (2, 3, 5, 4, 3), (1, 2, 3, 2, 8))
    ]
    forbidden = ["scaled_dot_product_attention"]
    return mark(
        answer, _attended, cases, mistakes, outputs=("O", "P"), forbidden=forbidden
    )


@remembered
def check_rotary_attention(answer: Function) -> Verdict:
    """Check the layer class `answer(W_q, W_k, W_v, W_o, window)`: windowed attention on
    `(n, T, d)` inputs, with rotary positions, and keys and values that all heads share.
    It keeps each weight under that name.

    Examples:
        >>> exercises.check_rotary_attention(layers.ReLU())
        Not yet. Pass the class itself, without calling it.
    """
    slips = {
        "The queries and keys are not turned.": "unturned",
        "The values are turned too. Only the queries and keys should be.": "values",
        "The gradients of the queries and keys are not turned back.": "not back",
        "On the way back you turn the same way again. Turn the other way.": "onwards",
        "The way back lacks the scores' division by the root of d_h.": "unscaled",
        "The keys' and values' gradients are means over the heads. Add them.": "mean",
    }
    mistakes = {advice: partial(_layer, slip=slip) for advice, slip in slips.items()}
    cases = [
        (normal(1, 2, 2), *_weights(2, 2), 2),
        (normal(2, 5, 12), *_weights(12, 4), 3),
    ]
    forbidden = ["scaled_dot_product_attention"]
    verdict = mark_layer(
        answer, _layer, cases, mistakes, WEIGHTS, ["window"], forbidden=forbidden
    )
    if verdict and getattr(answer(*_weights(2, 2), 3), "window", None) != 3:
        return Verdict(False, "Not yet. Keep the window as self.window, for stage 6.")
    return verdict


@remembered
def check_cached_attention(answer: Function) -> Verdict:
    """Check `answer(layer, x, t, K, V)`: for the `(n, d)` input at position `t`, the
    output of the layer of
    [`check_rotary_attention`][scratchdl.exercises.check_rotary_attention], and
    the `(n, kept, d_h)` keys and values of the last `layer.window` steps.

    Examples:
        >>> exercises.check_cached_attention(lambda layer, x, t, K, V: None)
        Not yet. Your function returned None. Is a `return` missing?
    """

    def step(
        layer: Any, x: Tensor, t: int, K: Tensor, V: Tensor, slip: str = ""
    ) -> tuple[Tensor, Tensor, Tensor]:
        position = torch.tensor([{"zero": 0, "length": K.shape[1]}.get(slip, t)])
        Q, key, value = _projected(x[:, None], layer.W_q, layer.W_k, layer.W_v)
        K = torch.cat([K, _turned(key[:, 0], position * (slip != "key"))], dim=1)
        V = torch.cat([V, value[:, 0]], dim=1)
        spans = {"grows": slice(None), "oldest": slice(layer.window)}
        kept = spans.get(slip, slice(-layer.window, None))
        seen = slice(None) if slip == "late" else kept
        scale = (x if slip == "root of d" else K).shape[-1] ** -0.5
        heads = F.scaled_dot_product_attention(
            _turned(Q, position)[:, :, 0], K[:, seen], V[:, seen], scale=scale
        ).flatten(1)
        output = heads if slip == "no W_o" else F.linear(heads, layer.W_o)
        return output, K[:, kept], V[:, kept]

    slips = {
        "The new query and key are not turned by their position, t.": "zero",
        "The position is t. The cache's length stops at the window.": "length",
        "The cache grows for ever. Keep only the last `window` positions.": "grows",
        "The new key is not turned. The cache holds turned keys.": "key",
        "You keep the first `window` positions. Keep the last.": "oldest",
        "The query sees one position too many. Trim the cache first.": "late",
        "The scores are divided by the root of d. It should be d_h.": "root of d",
        "The heads' outputs are not multiplied by W_o.": "no W_o",
    }
    mistakes = {advice: partial(step, slip=slip) for advice, slip in slips.items()}
    cases = []
    for n, d, d_h, t in (1, 2, 2, 0), (1, 2, 2, 1), (2, 12, 4, 2), (2, 12, 4, 7):
        weights = dict(zip(WEIGHTS, _weights(d, d_h), strict=True))
        K, V = (normal(n, min(t, 3), d_h, seed=seed) for seed in (5, 6))
        cases.append((_Layer(**weights, window=3), normal(n, d), t, K, V))
    forbidden = ["scaled_dot_product_attention"]
    return mark(
        answer,
        step,
        cases,
        mistakes,
        outputs=("The output", "K", "V"),
        forbidden=forbidden,
    )


class _Layer(SimpleNamespace):
    def __repr__(self) -> str:
        shapes = (f"{name} {tuple(getattr(self, name).shape)}" for name in WEIGHTS)
        return f"window {self.window}, and the shapes {', '.join(shapes)}"


def _weights(d: int, d_h: int) -> list[Tensor]:
    return [normal(h, d, seed=i) / d**0.5 for i, h in enumerate((d, d_h, d_h, d), 1)]


def _turned(X: Tensor, positions: Tensor, base: float = 10000) -> Tensor:
    arrows = torch.complex(X[..., 0::2], X[..., 1::2])
    speeds = base ** -(torch.arange(arrows.shape[-1]) / arrows.shape[-1])
    return torch.view_as_real(arrows * (1j * positions.outer(speeds)).exp()).flatten(-2)


def _projected(X: Tensor, *weights: Tensor) -> list[Tensor]:
    """The queries, keys and values, each of shape (n, its heads, T, d_h)."""
    d_h = len(weights[1])
    return [torch.stack(torch.split(F.linear(X, W), d_h, 2), dim=1) for W in weights]


def _attended(
    Q: Tensor, K: Tensor, V: Tensor, window: int, ahead: int = 0
) -> tuple[Tensor, Tensor]:
    T = Q.shape[2]
    sees = torch.ones(T, T, dtype=torch.bool).tril(ahead).triu(1 - window)
    P = F.scaled_dot_product_attention(Q, K, torch.eye(T), sees)
    return P @ V, P


def _layer(X: Tensor, *arguments: Any, slip: str = "") -> Tensor:
    """The solution, or with a `slip`, one known mistake."""
    *weights, W_o, window = arguments
    Q, K, V = _projected(X, *weights)
    heads, T, d_h = Q.shape[1:]
    steps = torch.arange(T) * (slip != "unturned")
    back = steps * {"not back": 0, "onwards": -1}.get(slip, 1)
    factor = d_h**0.5 if slip == "unscaled" else 1
    Q, K = (posing(_turned(x, steps), factor * _turned(x, back)) for x in (Q, K))
    if slip == "values":
        V = _turned(V, steps)
    if slip == "mean":
        K, V = posing(K, K / heads), posing(V, V / heads)
    return F.linear(_attended(Q, K, V, window)[0].transpose(1, 2).flatten(2), W_o)
