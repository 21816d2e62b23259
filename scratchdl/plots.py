"""Plots of data, training and weights. Each returns its matplotlib figure.

Follow one with `plt.show()` or `figure.savefig(path)`. Names and titles are drawn as
plain text, never as maths.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import torch
from torch import Tensor

from scratchdl._arrays import as_tensor, channels_first, to_array
from scratchdl.data.dataset import Dataset
from scratchdl.data.inputs import to_numbers
from scratchdl.data.labels import to_names
from scratchdl.training.history import History

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

__all__ = [
    "STYLE",
    "confusion_matrix",
    "decision_boundary",
    "images",
    "learning_curves",
    "weights",
]

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"]
_WIDTH = 6.0
_MAX_TILES = 400
_MAX_CLASSES = 100

STYLE: dict[str, Any] = {
    "axes.prop_cycle": f"cycler(color={[colour[1:] for colour in _COLOURS]})",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 11,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "figure.figsize": (_WIDTH, 3.2),
    "figure.constrained_layout.use": True,
    "font.size": 10,
    "image.cmap": "gray_r",
}
"""The look of these plots, for figures of your own. The package never applies it
outside its own figures.

Examples:
    >>> import matplotlib.pyplot as plt
    >>> with plt.style.context(sd.plots.STYLE):
    ...     lines = plt.plot([3, 1, 0.5])
    >>> lines[0].get_color()
    '#0072b2'
"""


def learning_curves(history: History) -> Figure:
    """Plot the losses and any accuracies against the epoch.

    A dotted line marks the epoch that `patience` kept.

    Examples:
        >>> history = sd.History([0.8, 0.6], [0.75, 0.81], [0.78, 0.80])
        >>> [axes.get_ylabel() for axes in sd.plots.learning_curves(history).axes]
        ['train loss', 'accuracy (%)']
    """
    if not hasattr(history, "train_loss"):
        raise TypeError("Give what sd.train returns, or sd.History(train_loss=losses).")
    if not history.train_loss:
        raise ValueError("The history is empty. Train for at least one whole epoch.")
    losses = history.train_loss, history.test_loss, history.validation_loss
    shares = history.train_accuracy, history.test_accuracy, history.validation_accuracy
    panels = {"loss" if any(losses[1:]) else "train loss": list(losses)}
    if any(shares):
        panels["accuracy (%)"] = [[100 * share for share in run] for run in shares]
    lines = ("train", "C0.-"), ("test", "C1.--"), ("validation", "C2.-.")
    with _figure(1, len(panels), height=2.8) as (figure, grid):
        for axes, (label, curves) in zip(grid, panels.items(), strict=True):
            for values, (name, style) in zip(curves, lines, strict=True):
                if values:
                    axes.plot(range(1, len(values) + 1), values, style, label=name)
            if history.best_epoch is not None:
                axes.axvline(history.best_epoch, c="grey", ls=":", label="kept")
            axes.set(xlabel="epoch", ylabel=label)
            axes.locator_params(axis="x", integer=True, min_n_ticks=1, nbins=6)
            if label != "train loss":
                axes.legend()
    return figure


def images(
    images: Tensor,
    labels: Tensor | None = None,
    predictions: Tensor | None = None,
    *,
    classes: Sequence[str] | None = None,
    columns: int = 6,
) -> Figure:
    """Show images in a grid, with their labels and a model's predictions.

    A wrong prediction is drawn in orange, with the true class under it.

    Args:
        images: Up to 400, of shape `(n, channels, height, width)`, or flat squares.
        labels: True class indices or names, shape `(n,)`.
        predictions: Predicted ones, shape `(n,)`.
        classes: Names to show in place of the indices.
        columns: Images in a row. Fewer leave room for larger labels.

    Examples:
        >>> _, test_set = sd.load_mnist(sample=True)
        >>> figure = sd.plots.images(*test_set[:2], predictions=torch.tensor([7, 3]))
        >>> [axes.get_title().splitlines() for axes in figure.axes]
        [['7'], ['3', '(true: 2)']]
    """
    tiles = _tiles(images)
    true, said = (_names(i, classes, len(tiles)) for i in (labels, predictions))
    lowest, highest = min(0, float(tiles.min())), max(1, float(tiles.max()))
    titles = list(said or true)
    wrong = [i for i in range(len(tiles)) if true and said and true[i] != said[i]]
    for i in wrong:
        titles[i] += f"\n(true: {true[i]})"
    with _grid(len(tiles), columns, titles) as (figure, grid):
        for i, (axes, tile) in enumerate(zip(grid, tiles, strict=True)):
            shown = (tile - lowest) / (highest - lowest)
            axes.imshow(
                shown.numpy(), cmap="gray_r", vmin=0, vmax=1, interpolation="nearest"
            )
            if i in wrong:
                axes.title.set_color("#b34700")
    return figure


def weights(
    weights: Tensor, titles: Sequence[str] | None = None, *, columns: int = 5
) -> Figure:
    """Show each unit's weights as an image: red is positive and blue negative.

    Filters for colour pictures are shown in the colours that excite them, with zero at
    mid-grey.

    Args:
        weights: A first layer's matrix, or up to 400 of its rows, of shape
            `(units, pixels)` for square images, or `(units, height, width)`. Or a
            convolution's filters, `(units, channels, height, width)`, for 1 or 3
            channels.
        titles: One for each unit.
        columns: Images in a row.

    Examples:
        >>> figure = sd.plots.weights(sd.SoftmaxRegression(784, 10).weights[0])
        >>> len(figure.axes)  # ten classes and the colour bar
        11
    """
    if isinstance(weights, list):
        raise TypeError("Give one tensor, such as model.weights[0], not a list.")
    shape = tuple(np.shape(weights))
    # _tiles would take 4 channels for RGBA, and (8, 3, 3) for colours on the last axis.
    if len(shape) == 4 and (
        shape[1] == 4 or (shape[1] not in (1, 3) and shape[2] == shape[3])
    ):
        raise ValueError(
            f"Filters of shape {shape} have {shape[1]} channels, which are no colours. "
            "Show one channel at a time, such as weights[:, 0]."
        )
    tiles = _tiles(weights)
    titles = None if titles is None else [str(title) for title in titles]
    if titles is not None and len(titles) != len(tiles):
        raise ValueError(f"Got {len(titles)} titles for {len(tiles)} units.")
    limit = float(tiles.abs().max()) or 1.0  # one scale for all, centred on zero
    is_colour = tiles.dim() == 4
    if is_colour:  # imshow ignores vmin and vmax for colours, and clips to [0, 1]
        tiles = 0.5 + tiles / (2 * limit)
    with _grid(len(tiles), columns, titles or [], share=0.77) as (figure, grid):
        for axes, tile in zip(grid, tiles, strict=True):
            image = axes.imshow(
                tile.numpy(),
                cmap="gray" if is_colour else "RdBu_r",
                vmin=-limit,
                vmax=limit,
                interpolation="nearest",
            )
        label = "weight in each channel" if is_colour else "weight"
        figure.colorbar(image, ax=grid, label=label, shrink=0.85, fraction=0.04)
    return figure


def confusion_matrix(counts: Tensor, classes: Sequence[str] | None = None) -> Figure:
    """Draw the counts from [`sd.confusion_matrix`][scratchdl.confusion_matrix].

    Args:
        counts: Shape `(classes, classes)`, with at most 100 classes. Up to 15, each
            cell shows its number.
        classes: The class names.

    Examples:
        >>> counts = torch.tensor([[9, 1], [3, 7]])
        >>> sd.plots.confusion_matrix(counts, ["cat", "dog"]).axes[0].get_ylabel()
        'true class'
    """
    counts = as_tensor(counts, "counts")
    k = len(counts)
    if counts.shape != (k, k) or k > _MAX_CLASSES:
        raise ValueError(
            f"Expected square counts of at most {_MAX_CLASSES} classes, as "
            f"sd.confusion_matrix gives, not shape {tuple(counts.shape)}."
        )
    counts, names = counts.cpu(), _names(range(k), classes, k)
    names = [name if name.strip() else repr(name) for name in names]  # as in a text
    size = min(10, 270 / k)  # in points, so that they do not overlap
    slant = {"rotation": 45, "ha": "right"} if size == 10 else {"rotation": 90}
    with _figure(1, 1, height=5.0) as (figure, (axes,)):
        image = axes.imshow(counts.numpy(), cmap="Blues", vmin=0)
        axes.set_xticks(range(k), names, size=size, parse_math=False, **slant)
        axes.set_yticks(range(k), names, size=size, parse_math=False)
        axes.set(xlabel="predicted class", ylabel="true class")
        axes.grid(False)
        for row, column in counts.nonzero().tolist() if k <= 15 else []:
            count = counts[row, column].item()
            colour = "white" if count > 0.6 * counts.max() else "black"
            axes.text(column, row, count, ha="center", va="center", c=colour, size=9)
        figure.colorbar(image, label="examples", shrink=0.8)
    return figure


def decision_boundary(
    model: Callable[[Tensor], Tensor], data: Dataset, *, axes: Axes | None = None
) -> Figure:
    """Draw points in a plane, and colour every place by the model's answer there.

    Args:
        model: A model, or any function, that takes points of shape `(n, 2)`. It gives
            a score for each class, or one number: the probability of class 1.
        data: Labelled points of two to six classes, as
            [`make_points`][scratchdl.make_points] gives.
        axes: Where to draw, to put several side by side. The default is a new figure.

    Examples:
        >>> data = sd.make_points("blobs", seed=1)
        >>> figure = sd.plots.decision_boundary(lambda X: sd.sigmoid(X[:, 0]), data)
        >>> [text.get_text() for text in figure.axes[0].get_legend().get_texts()]
        ['blue', 'orange']
    """
    data = data if isinstance(data, Dataset) else Dataset(*data, scale=1)
    points, k = data.images, len(data.classes)
    if points.shape[1:] != (2,) or not 2 <= k <= len(_COLOURS):
        raise ValueError(
            f"A decision boundary needs points of shape (n, 2) in 2 to {len(_COLOURS)} "
            f"classes, not {data}. sd.make_points makes some."
        )
    low, high = points.aminmax(dim=0)
    margin = 0.08 * (high - low).where(high > low, 1.0)
    ends = zip((low - margin).tolist(), (high + margin).tolist(), strict=True)
    lines = [torch.linspace(start, end, 120, device="cpu") for start, end in ends]
    x1, x2 = torch.meshgrid(*lines, indexing="xy")
    scores = _scores(model, torch.stack([x1, x2], dim=2).reshape(-1, 2).to(points), k)

    if is_new := axes is None:
        with _figure(1, 1, height=3.4, width=4.6) as (_, (axes,)):
            axes.set(xlabel="$x_1$", ylabel="$x_2$")
    assert axes is not None
    marks = []
    for j in range(k):
        rivals = scores.index_fill(1, torch.tensor(j, device="cpu"), -math.inf).amax(
            dim=1
        )
        lead = (scores[:, j] - rivals).reshape(x1.shape)
        if lead.max() > 0:
            levels, colours = [0, float(lead.max())], [_COLOURS[j]]
            axes.contourf(x1, x2, lead, levels, colors=colours, alpha=0.2, zorder=0)
        if j and lead.min() < 0 < lead.max():
            axes.contour(x1, x2, lead, [0], colors="#333333", linewidths=0.8)
        own = points[data.labels == j].cpu()
        marker = "os^vDP"[j]
        marks.append(
            axes.scatter(own[:, 0], own[:, 1], 12, _COLOURS[j], marker=marker, lw=0)
        )
    axes.set_box_aspect(1)
    axes.grid(False)
    if is_new:
        legend = axes.legend(marks, [""] * k, loc=(1.02, 0.4), frameon=False)
        for text, name in zip(legend.get_texts(), data.classes, strict=True):
            text.set(text=name, parse_math=False)
    return cast("Figure", axes.figure)


def _scores(model: Callable[[Tensor], Tensor], places: Tensor, k: int) -> Tensor:
    """Shape (places, classes), whether the model gives that or one probability."""
    with torch.no_grad():
        scores = model(places).cpu().double()
    if scores.shape in ((len(places),), (len(places), 1)):
        scores = torch.stack([1 - scores.flatten(), scores.flatten()], dim=1)
    if scores.shape != (len(places), k):
        raise ValueError(
            f"The model must give a score for each of the {k} classes or, for two, one "
            f"probability. For {len(places)} points it gave {tuple(scores.shape)}."
        )
    if not scores.isfinite().all():
        raise ValueError(
            "The model's answers are not finite. If training diverged, start from a "
            "new model with a lower learning rate."
        )
    return scores


@contextmanager
def _figure(
    rows: int, columns: int, *, height: float, width: float = _WIDTH
) -> Iterator[tuple[Figure, list[Any]]]:
    import matplotlib.pyplot as plt

    # Opened outside the style's context, which would otherwise undo the settings that
    # a notebook's backend makes when its first figure opens.
    figure = plt.figure(figsize=(width, height), layout="constrained")
    with plt.style.context(STYLE):
        yield figure, list(figure.subplots(rows, columns, squeeze=False).flat)


@contextmanager
def _grid(
    count: int, columns: int, titles: list[str], share: float = 0.94
) -> Iterator[tuple[Figure, list[Any]]]:
    """A title may take up `share` of its column's width."""
    columns = max(1, min(columns, count))
    rows, side = math.ceil(count / columns), min(1.3, _WIDTH / columns)
    size = _title_size(titles, share * 72 * side)
    lines = max((title.count("\n") + 1 for title in titles), default=0)
    height = rows * (0.95 * side + lines * size / 50)
    with _figure(rows, columns, height=height, width=side * columns) as (figure, grid):
        for axes in grid[count:]:
            axes.remove()
        for axes in grid[:count]:
            axes.set(xticks=[], yticks=[])
            axes.spines[:].set(visible=True, color="#cccccc")
        for axes, title in zip(grid, titles, strict=False):
            axes.set_title(title, size=size, color="black", pad=5, parse_math=False)
        yield figure, grid[:count]


def _title_size(titles: list[str], room: float) -> float:
    """In points, as large as fits: a phone shows a figure at half its size."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    font, measure = FontProperties(size=1), text_to_path.get_text_width_height_descent
    lines = {line for title in titles for line in title.splitlines()}
    widest = max([1, *(measure(line, font, ismath=False)[0] for line in lines)])
    return max(9, min(14, room / widest))


def _tiles(batch: Tensor) -> Tensor:
    """Shape (n, height, width), with colour channels last if there are any."""
    if isinstance(batch, tuple) or hasattr(batch, "images"):
        raise TypeError("Give the images and the labels apart: images(*data[:24]).")
    array = to_numbers(batch, "images")
    tiles = as_tensor(channels_first(array) if array.ndim == 4 else array, "").float()
    if tiles.dim() == 1:
        tiles = tiles[None]
    if not 1 <= len(tiles) <= _MAX_TILES:
        raise ValueError(
            f"A grid shows 1 to {_MAX_TILES} images, not {len(tiles)}. "
            "Take a slice, such as images[:24]."
        )
    if tiles.dim() == 2 and (side := math.isqrt(tiles.shape[1])) ** 2 == tiles.shape[1]:
        return tiles.reshape(-1, side, side)
    if tiles.dim() == 3:
        return tiles
    if tiles.dim() == 4 and tiles.shape[1] in (1, 3, 4):
        return tiles.permute(0, 2, 3, 1).squeeze(3)
    raise ValueError(
        f"Cannot show shape {tuple(tiles.shape)} as images. "
        "Reshape it to (n, height, width)."
    )


def _names(indices: Any, classes: Sequence[str] | None, count: int) -> list[str]:
    if indices is None:
        return []
    given = to_array(indices, "labels")
    if given.ndim > 1 and given.size != len(given):
        raise ValueError("Give one class index an image: outputs.argmax(dim=1).")
    numbers = given.reshape(-1).tolist()
    if len(numbers) != count:
        raise ValueError(f"Got {len(numbers)} class indices for {count} images.")
    if not any(isinstance(number, str) for number in numbers):
        numbers = [int(number) for number in numbers]
    if classes is None or isinstance(numbers[0], str):
        return [str(number) for number in numbers]
    classes = to_names(classes)
    if min(numbers) < 0 or max(numbers) >= len(classes):
        raise ValueError(f"A class index is out of range for {len(classes)} names.")
    return [str(classes[number]) for number in numbers]
