"""The two ways in which an operation fails: as torch would, or for want of torch."""

from typing import ClassVar


class Lacking(BaseException):
    """No `Exception`, or a checker would take it for the reader's mistake."""

    met: ClassVar[list["Lacking"]] = []  # since a bare `except` catches even this

    def __init__(self, what: str) -> None:
        super().__init__(what)
        self.met.append(self)


def refusal(message: str, kind: type[Exception] = RuntimeError) -> Exception:
    """An error that torch raises too. No other is passed on to the reader's code."""
    error = kind(message)
    vars(error)["is_refusal"] = True
    return error
