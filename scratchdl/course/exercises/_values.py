"""Running a learner's function, and comparing whatever it returns."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

Function = Callable[..., Any]
Case = tuple[Any, ...]


class ChangedInputError(Exception):
    pass


class SecondBackwardError(Exception):
    pass


def attempt(function: Function, case: Case) -> Any:
    """What it returns for a copy of the case, or the exception that it raises."""
    arguments = copied(case)
    try:
        result = function(*arguments)
    except SecondBackwardError as error:  # a changed input would be its cause
        result = error
    except Exception as error:
        return error
    before, after = tensors_in(case), tensors_in(arguments)
    unchanged = len(before) == len(after) and all(map(torch.equal, before, after))
    return result if unchanged else ChangedInputError()


def same(result: Any, expected: Any) -> bool:
    if isinstance(expected, tuple):
        return is_as_long(result, expected) and all(map(same, result, expected))
    got, wanted = numbers(result), numbers(expected)
    if got is None or wanted is None or got.shape != wanted.shape:
        return False
    return torch.allclose(got, wanted, rtol=2e-4, atol=1e-5, equal_nan=True)


def is_as_long(result: Any, expected: tuple[Any, ...]) -> bool:
    if isinstance(result, Tensor) and result.ndim == 1:  # it can stand for lone numbers
        are_lone = not any(part.ndim for part in tensors_in(expected))
        return are_lone and len(result) == len(expected)
    return isinstance(result, tuple | list) and len(result) == len(expected)


def numbers(value: Any) -> Tensor | None:
    try:
        return torch.as_tensor(value).detach().double()
    except (TypeError, ValueError, RuntimeError):
        return None


def parts(result: Any, expected: Any) -> list[Tensor]:
    """The numbers in each part of a result that has the expected form."""
    if not isinstance(expected, tuple):
        return tensors_in(numbers(result))
    if not is_as_long(result, expected):
        return []
    return [part for inner in map(parts, result, expected) for part in inner]


def tensors_in(value: Any) -> list[Tensor]:
    if isinstance(value, dict):
        return tensors_in(list(value.values()))
    if isinstance(value, tuple | list):
        return [tensor for part in value for tensor in tensors_in(part)]
    return [value] if isinstance(value, Tensor) else []


def copied(value: Any) -> Any:
    if type(value) is dict:
        return {key: copied(part) for key, part in value.items()}
    if type(value) in (tuple, list, set):
        return type(value)(map(copied, value))
    return value.clone() if isinstance(value, Tensor) else value
