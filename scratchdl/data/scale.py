"""What a data set divides its inputs by, and what to advise where that is in doubt."""

import warnings

from scratchdl._checks import check_positive
from scratchdl._ranges import FEWEST_PIXELS, Spread

STANDARDIZE = (
    "keep them as they are with scale=1, and make layers.Standardize(train_set) the "
    "first layer of an sd.Sequential"
)
NEARLY_WHITE = 200  # some pixel of a whole set of pictures is at least this bright


def choose_scale(spread: Spread, given: float | None) -> float:
    scale = spread.usual_scale() if given is None else given
    if scale is None:
        may_be_tokens = spread.array.ndim == 2 and spread.array.dtype.kind in "iu"
        raise ValueError(
            f"{spread}, and models expect about 0 to 1. "
            + "If they are token ids, give sd.Dataset tokens=True. " * may_be_tokens
            + f"{_remedy(spread)} Test data and new examples need the same scale as "
            "the training set."
        )
    check_positive("scale", scale)
    if given != 1 and (fault := _fault_after(spread, scale)):
        warnings.warn(f"{spread}, {fault}. {_remedy(spread)}", stacklevel=4)
    elif given is None and scale == 255 and not are_pixels(spread):
        warnings.warn(
            f"{spread}, so they were divided by 255, as pixels are. For token ids, "
            "give tokens=True. Keep measurements as they are with scale=1. To divide "
            f"with no warning, say by what: scale=255, or scale={spread.highest:g}.",
            stacklevel=4,
        )
    return float(scale)


def are_pixels(spread: Spread) -> bool:
    """Whether they are pictures, or rows that look like them: in bytes, or 0 to 1."""
    if spread.lowest < 0 or spread.highest > 255:
        return False
    is_wide = spread.array[0].size >= FEWEST_PIXELS
    is_full = spread.is_scaled or spread.highest >= NEARLY_WHITE
    return spread.array.ndim > 2 or (is_wide and is_full)


def _fault_after(spread: Spread, scale: float) -> str | None:
    result = spread.largest / scale
    if scale == 1:
        is_tiny = 0 < result < 0.005  # as 1 / 255 is
        return "which is too small to learn from" if is_tiny else None
    if 0 < result < 0.1:
        return f"so dividing by {scale:g} leaves them too small to learn from"
    if result > 2 and spread.is_measurements():
        return f"so dividing by {scale:g} leaves columns of very different sizes"
    return f"so dividing by {scale:g} leaves them large" if result > 32 else None


def _remedy(spread: Spread) -> str:
    if spread.is_scaled and spread.highest >= 0.1:
        return "They are scaled already, so make the data set with scale=1."
    if spread.is_measurements():
        return f"For measurements, whose columns may differ in unit, {STANDARDIZE}."
    dtype = spread.array.dtype
    if dtype.kind == "i" and dtype.itemsize <= 2 and spread.lowest < 0:
        return (
            "Pixels that were read as signed numbers wrap round below zero: read them "
            f"as u{dtype}, or use array.view(np.u{dtype}). If they do go below zero, "
            f"make the data set with scale={spread.largest:g}."
        )
    full = next((n for n in (255, 65535) if n / 4 < spread.largest <= n), None)
    return (
        f"For pixels, make the data set with scale={full or spread.largest:g}, which "
        f"divides them by that. For anything else, {STANDARDIZE}."
    )
