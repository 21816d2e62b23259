"""Small helpers with no maths in them: printing, progress bars and writing files."""

import inspect
import os
import secrets
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from scratchdl._checks import choose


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


def listed(names: Sequence[object], most: int = 6) -> str:
    shown = ", ".join(f"{name!r:.40}" for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def wants_bar(stream: TextIO) -> bool:
    """Bars suit a terminal or a notebook. In a log file they are only noise."""
    interactive = "ipykernel" in sys.modules or stream.isatty()
    setting = os.environ.get("SCRATCHDL_PROGRESS") or "auto"
    options = {"auto": interactive, "bar": True, "lines": False}
    return choose("SCRATCHDL_PROGRESS", setting, options)


@contextmanager
def draft_beside(path: Path) -> Iterator[Path]:
    """A free name in `path`'s folder. Whatever still has it afterwards is deleted.

    Not from `tempfile`, whose files only their owner can read, and which can hang on
    Windows in a read-only folder. Not hidden, so that what a kill leaves gets noticed.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"scratchdl-{secrets.token_hex(4)}.partial")
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)
