"""Showing an input that fails, with no guess at the cause."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from scratchdl.course.exercises._values import Case, is_as_long, numbers, same

MOST_SHOWN = 40  # entries; a larger tensor shows only its corners
WHOLE = "The result"


def describe(
    case: Case,
    result: Any,
    expected: Any,
    inputs: Sequence[str],
    outputs: Sequence[str],
) -> str:
    what = WHOLE
    if isinstance(expected, tuple) and is_as_long(result, expected):
        part = list(map(same, result, expected)).index(False)
        what = outputs[part] if outputs else f"Result {part + 1} of {len(expected)}"
        result, expected = result[part], expected[part]
    while isinstance(expected, tuple) and is_as_long(result, expected):
        part = list(map(same, result, expected)).index(False)
        what = f"{what}, at index {part},"
        result, expected = result[part], expected[part]
    lines = [_what_differs(what, result, expected), "Smallest failing input:"]
    for number, value in enumerate(case):
        name = inputs[number] if number < len(inputs) else f"input {number + 1}"
        lines.append(_line(f"  {name} = ", value))
    if isinstance(result, Exception) and isinstance(expected, tuple) and outputs:
        lines.append("Expected:")
        for name, value in zip(outputs, expected, strict=False):
            lines.append(_line(f"  {name.rstrip(',')} = ", value))
    else:
        lines.append(_line("Expected: ", expected))
    if not isinstance(result, Exception):
        lines.append(_line("Yours:    ", result))
    return "\n".join(lines)


def _what_differs(what: str, result: Any, expected: Any) -> str:
    if isinstance(result, Exception):
        return f"Trying your answer raised {type(result).__name__}: {result}"
    if isinstance(expected, tuple) and what != WHOLE:
        return f"{what} must hold {len(expected)} values."
    if isinstance(expected, tuple):
        return f"Return {len(expected)} values, in the order that is asked for."
    got, wanted = numbers(result), torch.as_tensor(expected).double()
    if got is None:
        return f"{what} must be a tensor or a number, not a {type(result).__name__}."
    if got.shape != wanted.shape:
        return f"{what} has shape {tuple(got.shape)}, not {tuple(wanted.shape)}."
    if not got.isfinite().all():
        return f"{what} holds NaN or infinity."
    if got.numel() <= MOST_SHOWN:
        return f"{what} is wrong."
    gaps = (got - wanted).abs()
    worst = (gaps == gaps.max()).nonzero()[0].tolist()
    return f"{what} is {got[*worst]:.5g} at {worst}, not {wanted[*worst]:.5g}."


def _line(label: str, value: Any) -> str:
    return label + _shown(value).replace("\n", "\n" + " " * len(label))


def _shown(value: Any) -> str:
    if isinstance(value, tuple | list):
        parts = [_shown(part).replace("\n", "\n ") for part in value]
        between = ",\n " if any("\n" in part for part in parts) else ", "
        return f"({between.join(parts)})"
    array = numbers(value)
    if array is None:
        return str(getattr(value, "__name__", repr(value)))
    text = np.array2string(
        array.numpy() + 0.0,  # no -0
        separator=", ",
        threshold=MOST_SHOWN,
        edgeitems=2,
        formatter={"float_kind": "{:.5g}".format},
    )
    return f"{text} of shape {tuple(array.shape)}" if "..." in text else text
