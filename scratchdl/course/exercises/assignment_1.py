"""Checkers for the first assignment: a network of any depth."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from scratchdl._random import make_generator
from scratchdl._random import normal as draw
from scratchdl.course.exercises._layers import gradients, posing
from scratchdl.course.exercises._marking import Function, Verdict, mark, normal, row
from scratchdl.course.exercises._memory import remembered
from scratchdl.course.exercises._values import copied

Tensors = Sequence[Tensor]
SIZES = [2, 2], [2, 3, 2], [3, 4, 4, 4, 2]
PARAMETERS = [f"{letter}{layer}" for layer in range(1, 5) for letter in "Wb"]


@remembered
def check_deep_start(answer: Function) -> Verdict:
    """Check `answer(sizes, seed)`: the list `[W1, b1, W2, b2, ...]` of a new network.
    The weights are He's, drawn in order from one generator, and the biases are zero.

    Examples:
        >>> exercises.check_deep_start(lambda sizes, seed: None)
        Not yet. Your function returned None. Is a `return` missing?
    """

    def start(
        sizes: list[int],
        seed: int,
        std: Function = lambda d, units: (2 / d) ** 0.5,
        reseeds: bool = False,
    ) -> Tensors:
        generator, parameters = make_generator(seed), []
        for d, units in pairwise(sizes):
            W = draw((units, d), make_generator(seed) if reseeds else generator)
            parameters += [std(d, units) * W, torch.zeros(units)]
        return tuple(parameters)

    mistakes: dict[str, Function] = {
        "2 / d is the variance. Scale the draws by its root.": (
            partial(start, std=lambda d, units: 2 / d)
        ),
        "The scale comes from a layer's inputs, and not from its units.": (
            partial(start, std=lambda d, units: (2 / units) ** 0.5)
        ),
        "Every layer gets the same draws. Make the generator once.": (
            partial(start, reseeds=True)
        ),
    }
    cases = [([3, 2], 1), ([1, 3, 2], 2), ([5, 4, 4, 3, 2], 3)]
    return mark(answer, start, cases, mistakes, outputs=PARAMETERS)


@remembered
def check_deep_forward(answer: Function) -> Verdict:
    """Check `answer(parameters, X)`: the list `[X, A1, A2, ..., scores]` of a ReLU
    network with the parameters `[W1, b1, W2, b2, ...]`.

    Examples:
        >>> exercises.check_deep_forward(lambda parameters, X: None)
        Not yet. Your function returned None. Is a `return` missing?
    """
    mistakes: dict[str, Function] = {
        "The last layer has a ReLU, but scores may be negative.": (
            lambda *case: (*_values(*case)[:-1], _values(*case)[-1].relu())
        ),
        "The hidden layers have no ReLU.": partial(_values, relu=lambda Z: Z),
        "The list must start with X.": lambda *case: _values(*case)[1:],
        "Those are the scores alone. Return every layer's values, in a list.": (
            lambda *case: _values(*case)[-1]
        ),
        "The biases are missing.": (
            lambda parameters, X: _values([p * (p.dim() > 1) for p in parameters], X)
        ),
    }
    cases = [(_network(sizes), normal(3, sizes[0])) for sizes in SIZES]
    return mark(answer, _values, cases, mistakes, forbidden=["MLP", "Sequential"])


@remembered
def check_hinge_loss(answer: Function) -> Verdict:
    """Check `answer(Z, y, margin)`: the hinge loss of `(n, k)` scores and `(n,)`
    labels, and its gradient for `Z`. It sums over the wrong classes, and averages over
    the examples.

    Examples:
        >>> exercises.check_hinge_loss(lambda Z, y, margin: None)
        Not yet. Your function returned None. Is a `return` missing?
    """

    def both(loss: Function, factor: Function = lambda Z: 1) -> Function:
        def run(Z: Tensor, y: Tensor, margin: float) -> Tensors:
            G = torch.tensor(float(factor(Z)))
            return loss(Z, y, margin), *gradients(loss, G, [Z], y, margin)

        return run

    def true_score_fixed(Z: Tensor, y: Tensor, margin: float) -> Tensor:
        return _hinge(posing(Z, Z * (1 - F.one_hot(y, Z.shape[1]))), y, margin)

    mistakes: dict[str, Function] = {
        "The true class is charged too. Leave j = y out of the sum.": (
            both(lambda Z, y, margin: _hinge(Z, y, margin) + margin)
        ),
        "The margin is always 1. Use the one that is given.": (
            both(lambda Z, y, margin: _hinge(Z, y, 1))
        ),
        "The true score gets no gradient, but it is in each of its row's terms.": (
            both(true_score_fixed)
        ),
        "The gradient lacks the loss's 1/n.": both(_hinge, len),
        "The 1/n is missing: the loss is a mean over the batch.": (
            both(lambda Z, y, margin: len(Z) * _hinge(Z, y, margin))
        ),
        "A term that is exactly 0 has a slope of 0. Test with >, and not >=.": (
            both(lambda Z, y, margin: _hinge(Z, y, margin + 1e-6))
        ),
    }
    cases = [
        (row(3, 2.5, -1), torch.tensor([0]), 1.0),
        (row(1, 3, 2, 4), torch.tensor([1]), 1.0),
        (normal(5, 3), torch.tensor([0, 2, 1, 1, 0]), 0.5),
    ]
    outputs = "The loss", "The gradient"
    forbidden = ["multi_margin_loss"]
    verdict = mark(
        answer, both(_hinge), cases, mistakes, outputs=outputs, forbidden=forbidden
    )
    if verdict and not isinstance(answer(*copied(cases[0]))[0], Tensor):
        return Verdict(False, "Not yet. The loss is right, but return it as a tensor.")
    return verdict


@remembered
def check_deep_backward(answer: Function) -> Verdict:
    """Check `answer(parameters, values, delta)`: the list of gradients for
    `[W1, b1, W2, b2, ...]`, from the forward pass's list and the scores' gradient.

    Examples:
        >>> exercises.check_deep_backward(lambda parameters, values, delta: None)
        Not yet. Your function returned None. Is a `return` missing?
    """

    def backward(
        parameters: Tensors, values: Tensors, delta: Tensor, relu: Function = F.relu
    ) -> Tensors:
        return gradients(lambda *p: _values(p, values[0], relu)[-1], delta, parameters)

    def mean_for(*axes: int) -> Function:
        return lambda parameters, values, delta: tuple(
            g / len(delta) if g.dim() in axes else g
            for g in backward(parameters, values, delta)
        )

    mistakes: dict[str, Function] = {
        "The gradient passes through units that were off. Is the ReLU's slope missing, "
        "or tested with >=?": partial(backward, relu=lambda Z: posing(Z.relu(), Z)),
        "A bias's gradient is a sum over the examples: delta holds the 1/n.": (
            mean_for(1)
        ),
        "You divide by n, but delta already holds the 1/n.": mean_for(1, 2),
        "The list is backwards. It must have the order of the parameters.": (
            lambda *case: backward(*case)[::-1]
        ),
    }
    cases = []
    for sizes in SIZES:
        values = list(_values(_network(sizes), normal(3, sizes[0])))
        cases.append((_network(sizes), values, normal(3, sizes[-1], seed=1)))
    outputs = [f"The gradient for {name}" for name in PARAMETERS]
    forbidden = ["MLP", "Sequential"]
    return mark(answer, backward, cases, mistakes, outputs=outputs, forbidden=forbidden)


@remembered
def check_nesterov_step(answer: Function) -> Verdict:
    """Check `answer(parameters, velocities, gradients, lr, momentum, decay)`: the lists
    of new parameters and of new velocities. Biases do not decay.

    Examples:
        >>> exercises.check_nesterov_step(lambda *arguments: None)
        Not yet. Your function returned None. Is a `return` missing?
    """
    mistakes: dict[str, Function] = {
        "That is plain momentum. Step along g plus momentum times the new v.": (
            partial(_step, along=lambda g, mu, old, new: new)
        ),
        "You step with the old velocity. Update it first.": (
            partial(_step, along=lambda g, mu, old, new: g + mu * old)
        ),
        "The biases decay too. Only the weights should.": partial(_step, decays=(1, 2)),
        "Nothing decays.": partial(_step, decays=()),
        "The results are swapped. Return the parameters, then the velocities.": (
            lambda *case: _step(*case)[::-1]
        ),
    }
    cases = [
        (*(_network(sizes, seed) for seed in (0, 10, 20)), lr, momentum, 0.2)
        for sizes, lr, momentum in (([1, 1], 0.5, 0.5), ([3, 4, 2], 0.1, 0.9))
    ]
    outputs = "The list of parameters", "The list of velocities"
    return mark(answer, _step, cases, mistakes, outputs=outputs, forbidden=["SGD"])


@remembered
def check_training_loop(answer: Function) -> Verdict:
    """Check `answer(parameters, X, y, epochs, batch_size, lr, momentum, decay, margin,
    seed)`: the list of trained parameters, and the list of the epochs' mean losses.

    Examples:
        >>> exercises.check_training_loop(lambda *arguments: None)
        Not yet. Your function returned None. Is a `return` missing?
    """
    slips = {
        "The rate stays the same. It should fall at every step.": "constant",
        "The rate falls once an epoch. It should fall at every step.": "by epoch",
        "The rate is one step ahead: the first step takes all of lr.": "ahead",
        "The velocities go back to zero at each epoch.": "forgets",
        "Every epoch has the same order. Seed once, and draw in each epoch.": "order",
        "The short last batch is left out.": "drops",
        "An epoch's loss counts the short batch as much as a full one.": "unweighted",
        "S is too small: each epoch's short batch is a step too.": "S rounded down",
        "S is too large when batch_size divides n, and no batch is short.": "S plus 1",
        "The short last batch counts in S, but takes no step.": "drops but counts",
    }
    mistakes = {advice: partial(_fit, slip=slip) for advice, slip in slips.items()}
    y = torch.tensor([0, 1, 1, 0, 1, 0, 0])
    cases = [
        (_network([2, 2]), normal(2, 2), y[:2], 1, 2, 0.1, 0.5, 0.0, 1.0, 1),
        (_network([2, 2]), normal(4, 2), y[:4], 2, 2, 0.1, 0.5, 0.1, 2.0, 1),
        (_network([3, 4, 2]), normal(7, 3), y, 3, 3, 0.05, 0.8, 0.1, 2.0, 2),
    ]
    outputs = "The list of parameters", "The list of losses"
    return mark(answer, _fit, cases, mistakes, outputs=outputs, forbidden=["SGD"])


def _network(sizes: list[int], seed: int = 1) -> list[Tensor]:
    shapes = [s for d, units in pairwise(sizes) for s in ((units, d), (units,))]
    return [normal(*shape, seed=seed + i) for i, shape in enumerate(shapes)]


def _values(parameters: Tensors, X: Tensor, relu: Function = F.relu) -> Tensors:
    values = [X]
    for i in range(0, len(parameters), 2):
        Z = F.linear(values[-1], *parameters[i : i + 2])
        values.append(relu(Z) if parameters[i + 2 :] else Z)
    return tuple(values)


def _hinge(Z: Tensor, y: Tensor, margin: float) -> Tensor:
    return Z.shape[1] * F.multi_margin_loss(Z, y, margin=margin)


def _step(
    parameters: Tensors,
    velocities: Tensors,
    gradients: Tensors,
    lr: float,
    momentum: float,
    decay: float,
    *,
    along: Function = lambda g, mu, old, new: g + mu * new,
    decays: tuple[int, ...] = (2,),
) -> tuple[Tensors, ...]:
    """The solution. Each option makes one known mistake."""
    pairs = []
    for theta, old, g in zip(parameters, velocities, gradients, strict=True):
        g = g + decay * theta * (theta.dim() in decays)
        new = momentum * old + g
        pairs.append((theta - lr * along(g, momentum, old, new), new))
    return tuple(zip(*pairs, strict=True))


def _fit(
    parameters: Tensors, X: Tensor, y: Tensor, *settings: Any, slip: str = ""
) -> tuple[Tensors, Tensor]:
    """The solution, or with a `slip`, one known mistake."""
    epochs, batch_size, lr, momentum, decay, margin, seed = settings

    def loss(rows: Tensor, *parameters: Tensor) -> Tensor:
        return _hinge(_values(parameters, X[rows])[-1], y[rows], margin)

    generator, losses = make_generator(seed), torch.zeros(epochs)
    for epoch in range(epochs):
        if epoch == 0 or slip == "forgets":
            velocities: Tensors = [0 * theta for theta in parameters]
        if epoch == 0 or slip != "order":
            order = torch.randperm(len(y), generator=generator)
        batches = torch.split(order, batch_size)
        full = len(y) // batch_size
        counts = {"drops": full, "S rounded down": full, "S plus 1": full + 1}
        S = epochs * counts.get(slip, len(batches))
        if slip.startswith("drops"):
            batches = batches[:full]
        for index, rows in enumerate(batches):
            share = 1 / len(batches) if slip == "unweighted" else len(rows) / len(y)
            losses[epoch] += share * loss(rows, *parameters)
            within = {"by epoch": 0, "ahead": index + 1}.get(slip, index)
            s = 0 if slip == "constant" else epoch * len(batches) + within
            rate = lr * (1 - s / S)
            found = gradients(partial(loss, rows), torch.ones(()), parameters)
            parameters, velocities = _step(
                parameters, velocities, found, rate, momentum, decay
            )
    return parameters, losses
