"""Printing a layer or a loss, so that its author need not describe it."""

import inspect


def describe(part: object) -> str:
    """The call that makes it, from the plain arguments that it keeps as attributes."""
    arguments = []
    for name, argument in inspect.signature(type(part)).parameters.items():
        value = getattr(part, name, None)
        if name == "bias" and value is None:
            value = False
        if isinstance(value, int | float | str | tuple) and value != argument.default:
            is_required = argument.default is argument.empty
            arguments.append(repr(value) if is_required else f"{name}={value!r}")
    return f"{type(part).__name__}({', '.join(arguments)})"
