"""The worked example of backprop: a 2-2-2 network, one example, and every sum in it.

A number is named by its tensor and its place, so `W1_21` is row 2, column 1 of W1. The
gradient of a name has `d` before it, and its value after the update has `new`.
"""

import math
from dataclasses import dataclass

GIVEN = {
    **{"X_1": 1.5, "X_2": 0.5, "Y_1": 1.0, "Y_2": 0.0, "lr": 1.5},
    **{"W1_11": 0.8, "W1_12": -0.4, "W1_21": -0.6, "W1_22": 0.9},
    **{"b1_1": 0.1, "b1_2": -0.2},
    **{"W2_11": -1.2, "W2_12": 0.5, "W2_21": 1.5, "W2_22": -0.7},
    **{"b2_1": 0.2, "b2_2": -1.1},
}
PARAMETERS = [name for name in GIVEN if name[0] in "Wb"]
UNITS = (1, 2)


@dataclass
class Stage:
    """One equation of the tutorial, and a sum for each number that it gives."""

    phase: str
    words: str
    equation: str
    sums: dict[str, str]  # each {name} stands for its number


def _forward(layer: int, inputs: str, words: str) -> Stage:
    sums = {}
    for j in UNITS:
        terms = [f"{{{inputs}_{u}}} × {{W{layer}_{j}{u}}}" for u in UNITS]
        sums[f"Z{layer}_{j}"] = " + ".join([*terms, f"{{b{layer}_{j}}}"])
        sums[f"A{layer}_{j}"] = f"σ({{Z{layer}_{j}}})"
    before = "X" if layer == 1 else "A_1"
    equation = rf"Z_{layer} = {before} W_{layer}^\top + b_{layer}, \quad "
    return Stage("Forward", words, equation + rf"A_{layer} = \sigma(Z_{layer})", sums)


def _through_sigmoid(layer: int, words: str) -> Stage:
    A = f"A_{layer}"
    sums = {
        f"dZ{layer}_{j}": "{{d{0}}} × {{{0}}} × (1 − {{{0}}})".format(f"A{layer}_{j}")
        for j in UNITS
    }
    equation = rf"\frac{{\partial L}}{{\partial {A}}} \odot {A} \odot (1 - {A})"
    return Stage("Backward", words, rf"\Delta_{layer} = {equation}", sums)


def _to_parameters(layer: int, inputs: str, words: str) -> Stage:
    sums = {}
    for j in UNITS:
        for u in UNITS:
            sums[f"dW{layer}_{j}{u}"] = f"{{dZ{layer}_{j}}} × {{{inputs}_{u}}}"
        sums[f"db{layer}_{j}"] = f"{{dZ{layer}_{j}}} × 1"
    before, delta = "X" if layer == 1 else "A_1", rf"\Delta_{layer}"
    equation = (
        rf"\frac{{\partial L}}{{\partial W_{layer}}} = {delta}^\top {before}, \quad "
        rf"\frac{{\partial L}}{{\partial b_{layer}}} = \sum_i ({delta})_i"
    )
    return Stage("Backward", words, equation, sums)


STAGES = [
    _forward(1, "X", "Each hidden unit weighs the inputs, and bends the sum."),
    _forward(2, "A1", "Each output does the same with the hidden activations."),
    Stage(
        "Forward",
        "The loss adds up each output's squared miss. With one example, n is 1.",
        r"L = \frac{1}{n} \sum_i \sum_j \big((A_2)_{ij} - Y_{ij}\big)^2",
        {"L": "({A2_1} − {Y_1})² + ({A2_2} − {Y_2})²"},
    ),
    Stage(
        "Backward",
        "Now turn back. The slope of a square is twice what is squared.",
        r"\frac{\partial L}{\partial A_2} = \frac{2}{n} (A_2 - Y)",
        {f"dA2_{j}": f"2 × ({{A2_{j}}} − {{Y_{j}}})" for j in UNITS},
    ),
    _through_sigmoid(2, "Going back through a sigmoid multiplies by its slope."),
    _to_parameters(
        2, "A1", "A weight's gradient is the delta after it times the value before it."
    ),
    Stage(
        "Backward",
        "A hidden unit reaches the loss by two routes, so add what comes back on each.",
        r"\frac{\partial L}{\partial A_1} = \Delta_2 W_2",
        {
            f"dA1_{u}": " + ".join(f"{{dZ2_{j}}} × {{W2_{j}{u}}}" for j in UNITS)
            for u in UNITS
        },
    ),
    _through_sigmoid(1, "Through the hidden sigmoids, just as before."),
    _to_parameters(1, "X", "The same rule gives the first layer's gradients."),
    Stage(
        "Update",
        "Every parameter takes a step against its gradient.",
        r"\theta \leftarrow \theta - \eta \frac{\partial L}{\partial \theta}",
        {f"new{p}": f"{{{p}}} − {{lr}} × {{d{p}}}" for p in PARAMETERS},
    ),
    Stage(
        "Result",
        "Run forward again with the new parameters. The loss was {L}.",
        r"L = \frac{1}{n} \sum_i \sum_j \big((A_2)_{ij} - Y_{ij}\big)^2",
        {"newL": "({newA2_1} − {Y_1})² + ({newA2_2} − {Y_2})²"},
    ),
]


def work_out(given: dict[str, float] = GIVEN) -> dict[str, float]:
    """Every number, found by doing the very sums that the page prints."""
    values = _do_sums(given, STAGES[:-1])
    updated = {name: values[f"new{name}"] for name in PARAMETERS}
    again = _do_sums(given | updated, STAGES[:3])
    return values | {f"new{name}": value for name, value in again.items()}


def _do_sums(given: dict[str, float], stages: list[Stage]) -> dict[str, float]:
    to_python = str.maketrans({"×": "*", "−": "-", "²": "**2", "{": "", "}": ""})
    functions = {"σ": lambda z: 1 / (1 + math.exp(-z))}
    values = dict(given)
    for stage in stages:
        for name, text in stage.sums.items():
            values[name] = eval(text.translate(to_python), functions, values)
    return values


def written(value: float, places: int) -> str:
    return f"{round(value, places) + 0.0:g}".replace("-", "−")
