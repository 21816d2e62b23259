"""What a gradient check found, and how it prints."""

import math
from dataclasses import dataclass, field
from enum import Enum

TOLERANCE = 1e-5


class Doubt(Enum):
    """Why a gradient was not judged."""

    CORNERS = "only corners"
    ODD_SLOPE = "odd slope at a corner"
    AUTOGRAD = "autograd cannot follow"
    TOO_SMALL = "too small"
    NOT_FINITE = "not finite"


REMEDIES = {
    Doubt.CORNERS: "At a corner or a tie the slopes on the two sides differ. Try an "
    "input without exact zeros or equal entries, such as torch.randn gives.",
    Doubt.ODD_SLOPE: "At a corner or a tie, the gradient lies far outside the slopes "
    "on the two sides. Look at what backward does there, and try an input without "
    "exact zeros or equal entries.",
    Doubt.AUTOGRAD: "Finite differences agree where they were tried, but autograd "
    "cannot follow the code. Avoid .detach(), .item(), NumPy, out=, a NaN in either "
    "branch of torch.where, and in-place steps on a parameter or on a loop's rows.",
    Doubt.TOO_SMALL: "The gradient is so small that an error cannot be told from "
    "rounding. Try inputs and weights at which nothing saturates or vanishes.",
    Doubt.NOT_FINITE: "The loss or its true gradient is infinite or NaN here. Try "
    "inputs and weights at which both are finite.",
}


@dataclass(frozen=True)
class ParameterCheck:
    """One tensor's relative errors, and its gradient's size over autograd's."""

    shape: tuple[int, ...]
    autograd_error: float
    finite_difference_error: float
    size_ratio: float
    name: str = ""
    is_judged: bool = True
    _doubt: Doubt | None = field(default=None, repr=False)

    def __bool__(self) -> bool:
        errors = (self.autograd_error, self.finite_difference_error)
        agree = all(error <= TOLERANCE for error in errors)  # NaN fails too
        return agree and self.is_judged

    def verdict(self) -> str:
        if self:
            return "ok"
        if not self.is_judged:
            return f"NOT JUDGED ({(self._doubt or Doubt.CORNERS).value})"
        size = f"size x{self.size_ratio:.3g}"
        return f"WRONG ({'right size, wrong direction' if size == 'size x1' else size})"


@dataclass(frozen=True)
class GradientReport:
    """The result of a gradient check: true when all agree, and a table when printed.

    Attributes:
        parameters: One entry a parameter, true if it passed, with its `shape`,
            `autograd_error`, `finite_difference_error` and `size_ratio`. The last
            is the length of the hand-written gradient over that of autograd's.
        input: The same for a layer's input or a loss's logits. None for a model,
            and for tokens.
        notes: What else the check met, such as randomness or corners, and for each
            NOT JUDGED its cause and a remedy.

    Examples:
        >>> model = sd.SoftmaxRegression(4, 3, seed=1)
        >>> report = sd.check_gradients(model, torch.eye(4), torch.tensor([0, 1, 2, 0]))
        >>> [(check.shape, round(check.size_ratio, 6)) for check in report.parameters]
        [((3, 4), 1.0), ((3,), 1.0)]
    """

    parameters: tuple[ParameterCheck, ...]
    input: ParameterCheck | None = None
    notes: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self._checks()) and all(self._checks())

    def _checks(self) -> list[ParameterCheck]:
        return [check for check in (self.input, *self.parameters) if check is not None]

    def __repr__(self) -> str:
        names = [f"{check.name} {check.shape}" for check in self._checks()]
        width = max([14, *map(len, names)])
        first = "parameter" if self.input is None else "gradient for"
        lines = [f"{first:{width}}{'vs autograd':>12}{'vs finite diff.':>17}"]
        for name, check in zip(names, self._checks(), strict=True):
            error = check.finite_difference_error
            nudged = (
                "-" if math.isnan(error) and not check.is_judged else f"{error:.1e}"
            )
            lines.append(
                f"{name:{width}}{check.autograd_error:12.1e}{nudged:>17}"
                f"  {check.verdict()}"
            )
        return "\n".join([*lines, *self.notes])
