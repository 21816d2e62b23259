"""Checkers for the second assignment: a separable network, with channels last."""

from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional as F

from scratchdl.course.exercises._layers import mark_layer, posing
from scratchdl.course.exercises._marking import Function, Verdict, mark, normal, row
from scratchdl.course.exercises._memory import remembered

PIXELS = 1, 2  # the axes of rows and columns


@remembered
def check_depthwise(answer: Function) -> Verdict:
    """Check `answer(X, W, stride)`: each channel of `(n, rows, columns, c)` maps under
    its own filter. `W` is `(size, size, c)`, and the padding is `size // 2`.

    Examples:
        >>> exercises.check_depthwise(lambda X, W, stride: None)
        Not yet. Your function returned None. Is a `return` missing?
    """
    forbidden = ["conv2d", "convolution", "Conv2d"]
    return mark(
        answer, _depthwise, _filter_cases(), _filter_mistakes(), forbidden=forbidden
    )


@remembered
def check_depthwise_layer(answer: Function) -> Verdict:
    """Check the layer class `answer(W, stride)`, which computes what
    [`check_depthwise`][scratchdl.exercises.check_depthwise] asks for and keeps
    `self.W`.

    Examples:
        >>> exercises.check_depthwise_layer(layers.ReLU())
        Not yet. Pass the class itself, without calling it.
    """

    def turned_on_the_way_back(X: Tensor, W: Tensor, stride: int) -> Tensor:
        turned = _depthwise(X, W.detach().flip(0, 1), stride)
        A = _depthwise(X.detach(), W, stride)
        return posing(A, A + turned)

    mistakes = _filter_mistakes() | {
        "W.grad is a mean over the examples, but G already holds the 1/n.": (
            lambda X, W, stride: _depthwise(X, posing(W, W / len(X)), stride)
        ),
        "On the way back the filter is turned. Each pixel gets its gradient through "
        "the weight that it met.": turned_on_the_way_back,
    }
    forbidden = ["conv2d", "convolution", "Conv2d", "conv_transpose2d"]
    return mark_layer(
        answer,
        _depthwise,
        _filter_cases(),
        mistakes,
        ["W"],
        ["stride"],
        forbidden=forbidden,
    )


def _depthwise(X: Tensor, W: Tensor, stride: int, padded: bool = True) -> Tensor:
    filters, border = W.movedim(2, 0)[:, None], padded * (len(W) // 2)
    A = F.conv2d(X.movedim(3, 1), filters, None, stride, border, groups=len(filters))
    return A.movedim(1, 3)


def _filter_cases() -> list[tuple[Tensor, Tensor, int]]:
    counting = torch.arange(1.0, 10).reshape(3, 3, 1)
    return [(counting[None], counting, 1)] + [
        (normal(2, rows, columns, 2), normal(size, size, 2, seed=1) / size, stride)
        for rows, columns, size, stride in (
            (3, 4, 3, 1),
            (5, 4, 3, 2),
            (4, 3, 1, 2),
            (6, 7, 5, 3),
        )
    ]


def _filter_mistakes() -> dict[str, Function]:
    return {
        "The border of zeros is missing.": partial(_depthwise, padded=False),
        "The stride is not used.": lambda X, W, stride: _depthwise(X, W, 1),
        "The filter's rows and columns are swapped.": (
            lambda X, W, stride: _depthwise(X, W.transpose(0, 1), stride)
        ),
    }


@remembered
def check_group_norm(answer: Function) -> Verdict:
    """Check the layer class `answer(gamma, beta, groups)`: group norm of
    `(n, rows, columns, c)` maps. It keeps `self.gamma` and `self.beta`, both `(c,)`.

    Examples:
        >>> exercises.check_group_norm(layers.ReLU())
        Not yet. Pass the class itself, without calling it.
    """

    def norm(
        X: Tensor, gamma: Tensor, beta: Tensor, groups: int, slip: str = ""
    ) -> Tensor:
        grouped = torch.unflatten(X, 3, (groups, -1))
        axes = {"batch": (0, *PIXELS, 4), "pixel": (4,)}.get(slip, (*PIXELS, 4))
        variance, mean = torch.var_mean(
            grouped, axes, correction=int(slip == "correction"), keepdim=True
        )
        mean = mean.detach() if "mean" in slip else mean
        variance = variance.detach() if "spread" in slip else variance
        inside, outside = {"epsilon": (0, 0), "outside": (0, 1e-5)}.get(slip, (1e-5, 0))
        X_hat = (grouped - mean) / ((variance + inside).sqrt() + outside)
        return gamma * X_hat.flatten(3) + beta

    def gamma_outside(X: Tensor, gamma: Tensor, beta: Tensor, groups: int) -> Tensor:
        ones = torch.ones_like(gamma)
        return posing(
            norm(X, gamma, beta, groups),
            norm(posing(X, X * gamma.detach()), ones, beta, groups)
            + norm(X.detach(), gamma, 0 * ones, groups),
        )

    slips = {
        "The means run over the batch too. Each image has its own.": "batch",
        "Each pixel has its own means, but they run over all pixels.": "pixel",
        "The variance divides by one less than the count, as torch's var does.": (
            "correction"
        ),
        "A constant group gives 0 / 0. Add epsilon to the variance.": "epsilon",
        "Epsilon goes inside the root.": "outside",
        "Each input also moves its group's mean and spread.": "mean and spread",
        "The gradient lacks the route through the mean.": "mean",
        "The gradient lacks the route through the spread.": "spread",
    }
    mistakes: dict[str, Function] = {
        **{advice: partial(norm, slip=slip) for advice, slip in slips.items()},
        "gamma differs within a group, so multiply G by it before taking means.": (
            gamma_outside
        ),
    }
    maps = [(row([[0, 2], [4, 6]]), 1), (torch.zeros(1, 2, 1, 3), 3)]
    maps += [(row([[0, 2], [4, 6]]) / 1000, 1)]  # small enough for epsilon to matter
    maps += [(1 + 2 * normal(2, 2, 3, 6), groups) for groups in (2, 6)]
    cases = [
        (X, 1 + normal(X.shape[3], seed=1) / 2, normal(X.shape[3], seed=2), groups)
        for X, groups in maps
    ]
    forbidden = ["group_norm", "native_group_norm"]
    return mark_layer(
        answer,
        norm,
        cases,
        mistakes,
        ["gamma", "beta"],
        ["groups"],
        forbidden=forbidden,
    )


@remembered
def check_global_mean(answer: Function) -> Verdict:
    """Check the layer class `answer()`, which averages `(n, rows, columns, c)` maps to
    `(n, c)`.

    Examples:
        >>> exercises.check_global_mean(layers.ReLU())
        Not yet. Pass the class itself, without calling it.
    """
    mistakes: dict[str, Function] = {
        "The channels come last here. Average over axes 1 and 2.": (
            lambda X: X.mean((2, 3))
        ),
        "Each pixel gets the whole gradient, but it moves the mean by only a share.": (
            lambda X: posing(X.mean(PIXELS), X.sum(PIXELS))
        ),
    }
    cases = [(row([[1], [3]]),), (normal(2, 3, 4, 5),)]
    forbidden = ["avg_pool2d", "adaptive_avg_pool2d"]
    return mark_layer(
        answer, lambda X: X.mean(PIXELS), cases, mistakes, forbidden=forbidden
    )


@remembered
def check_channel_gate(answer: Function) -> Verdict:
    """Check the layer class `answer(W, b)`, which multiplies each map by the sigmoid of
    a linear layer on all the maps' means. It keeps `self.W` and `self.b`.

    Examples:
        >>> exercises.check_channel_gate(layers.ReLU())
        Not yet. Pass the class itself, without calling it.
    """

    def gate(
        X: Tensor,
        W: Tensor,
        b: Tensor,
        mean: Function = lambda X: X.mean(PIXELS),
        squash: Function = torch.sigmoid,
    ) -> Tensor:
        S: Tensor = squash(F.linear(mean(X), W, b))
        return X * S[:, None, None]

    mistakes: dict[str, Function] = {
        "W needs a transpose, as in a linear layer.": lambda X, W, b: gate(X, W.T, b),
        "The gradient for X lacks the route through the gate.": (
            partial(gate, mean=lambda X: X.detach().mean(PIXELS))
        ),
        "The route through the gate goes through a mean, so divide it by the number "
        "of pixels.": (
            partial(gate, mean=lambda X: posing(X.mean(PIXELS), X.sum(PIXELS)))
        ),
        "The sigmoid's slope is missing.": (
            partial(gate, squash=lambda Z: posing(Z.sigmoid(), Z))
        ),
    }
    cases = [
        (row([[1], [3]]), row(1), torch.tensor([-2.0])),
        (normal(2, 2, 4, 3), normal(3, 3, seed=1), normal(3, seed=2)),
    ]
    return mark_layer(answer, gate, cases, mistakes, ["W", "b"])


@remembered
def check_lamb(answer: Function) -> Verdict:
    """Check the optimizer class `answer(parameters, lr, decay)`. It is given a `W` and
    a `b`, and for each of a few steps their `.grad` and a new `self.lr`.

    Examples:
        >>> exercises.check_lamb(sd.SGD([torch.ones(1)], lr=0.1))
        Not yet. Pass the class itself, without calling it.
    """
    if not callable(answer):
        return Verdict(False, "Not yet. Pass the class itself, without calling it.")

    def run(
        start: Sequence[Tensor],
        steps: Sequence[Sequence[Tensor]],
        rates: Sequence[float],
        decay: float,
    ) -> Sequence[Tensor]:
        parameters = [theta.clone() for theta in start]
        optimizer = answer(list(parameters), rates[0], decay)
        for gradients, optimizer.lr in zip(steps, rates, strict=True):
            for theta, g in zip(parameters, gradients, strict=True):
                theta.grad = g
            optimizer.step()
        return parameters

    slips = {
        "That is AdamW. The ratio of the norms is missing.": "no ratio",
        "A parameter with one axis takes Adam's step, with no ratio or decay.": "all",
        "m and v start at zero, and need Adam's correction for that.": "uncorrected",
        "The decay is missing.": "no decay",
        "Weights of zero never move. Use a ratio of 1 if a norm is 0.": "stuck",
        "You keep the first learning rate. Read self.lr at each step.": "first rate",
        "The 1e-6 goes outside the root.": "inside",
        "You add 1e-8 to the root, as Adam does. Here it is 1e-6.": "1e-8",
    }
    mistakes: dict[str, Function] = {
        **{advice: partial(_lamb, slip=slip) for advice, slip in slips.items()},
        "The parameters did not move. Change them in place, with -=.": (
            lambda start, *rest: tuple(start)
        ),
    }
    steps = [[normal(2, 3, seed=t), normal(2, seed=t + 5)] for t in (1, 2, 3)]
    cases = [
        ([row(3, 4), torch.ones(1)], [[row(1, -2), torch.ones(1)]], [0.1], 0.0),
        ([row(3, 4), torch.ones(1)], [[row(0, 0), torch.zeros(1)]], [0.1], 0.0),
        ([row(3, 4), torch.ones(1)], [[row(1, 1e-6), torch.tensor([1e-6])]], [1], 0.0),
        ([normal(2, 3), normal(2)], steps, [0.1, 0.3, 0.2], 0.5),
        ([torch.zeros(2, 3), torch.zeros(2)], steps[:2], [0.1, 0.1], 0.1),
        ([normal(2, 2, 2), normal(2)], [[normal(2, 2, 2, seed=1), normal(2)]], [1], 1),
    ]
    inputs = "W and b", "their gradients at each step", "lr at each step", "decay"
    return mark(run, _lamb, cases, mistakes, inputs=inputs, outputs=("W", "b"))


def _lamb(
    start: Sequence[Tensor],
    steps: Sequence[Sequence[Tensor]],
    rates: Sequence[float],
    decay: float,
    slip: str = "",
) -> tuple[Tensor, ...]:
    """The solution, or with a `slip`, one known mistake."""
    inside, outside = {"inside": (1e-6, 0), "1e-8": (0, 1e-8)}.get(slip, (0, 1e-6))
    ends = []
    for index, theta in enumerate(start):
        m = v = torch.zeros_like(theta)
        for t, (gradients, lr) in enumerate(zip(steps, rates, strict=True), 1):
            m, v = m.lerp(gradients[index], 0.1), v.lerp(gradients[index] ** 2, 0.01)
            a, b = (1, 1) if slip == "uncorrected" else (1 - 0.9**t, 1 - 0.99**t)
            u = m / a / ((v / b + inside).sqrt() + outside)
            if theta.dim() > 1 or slip == "all":
                u = u + decay * theta * (slip != "no decay")
                if u.any() and (theta.any() or slip == "stuck") and slip != "no ratio":
                    u = u * theta.norm() / u.norm()
            theta = theta - (rates[0] if slip == "first rate" else lr) * u
        ends.append(theta)
    return tuple(ends)
