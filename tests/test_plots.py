import io
import subprocess
import sys

import matplotlib as mpl
import pytest
import torch

import scratchdl as sd


def test_learning_curves_draw_the_history():
    left, right = sd.plots.learning_curves(sd.History([0.8, 0.6], [0.5, 0.75])).axes
    assert left.lines[0].get_xydata().tolist() == [[1, 0.8], [2, 0.6]]
    assert [list(line.get_ydata()) for line in right.lines] == [[50, 75]]


def test_weights_share_one_scale_centred_on_zero():
    weights = torch.tensor([[1.0, 2, 3, -4], [0, 0, 0, 0.5]])
    tiles = [axes.images[0] for axes in sd.plots.weights(weights).axes[:2]]
    assert [tile.get_clim() for tile in tiles] == [(-4, 4)] * 2
    assert tiles[0].get_array().tolist() == [[1, 2], [3, -4]]


@pytest.mark.parametrize(
    ("draw", "least"),
    [
        (lambda X, y: sd.plots.images(X, y, y.flip(0)), 10),
        (lambda X, y: sd.plots.images(X, y, y.flip(0), columns=8), 9),
        (lambda X, y: sd.plots.images(X, ["Ankle boot"] * 10), 9),
        (lambda X, y: sd.plots.weights(X, ["Ankle boot"] * 10), 9),
        (lambda X, y: sd.plots.images(X, ["Ankle boot"] * 10, columns=4), 10),
        (lambda X, y: sd.plots.weights(X, ["Ankle boot"] * 10, columns=4), 10),
    ],
)
def test_a_grids_titles_can_be_read_on_a_phone_and_stay_apart(draw, least):
    figure = draw(torch.ones(10, 1, 4, 4), torch.arange(10))
    figure.draw_without_rendering()
    titles = [axes.title for axes in figure.axes[:10]]
    pixels_a_point = 328 / (72 * figure.get_figwidth())  # on a screen 360 wide
    assert min(title.get_size() for title in titles) * pixels_a_point >= least
    boxes = [title.get_window_extent() for title in titles]
    others = boxes + [axes.bbox for axes in figure.axes]
    assert [box.count_overlaps(others) for box in boxes] == [1] * 10


def test_true_classes_are_the_rows_of_the_confusion_matrix():
    axes = sd.plots.confusion_matrix(torch.tensor([[0, 5], [0, 0]])).axes[0]
    assert [(t.get_position(), t.get_text()) for t in axes.texts] == [((1, 0), "5")]


def test_names_stay_text_and_the_global_style_is_untouched():
    names, before = [r"$\broken{$", "$5 to $10"], dict(mpl.rcParams)
    for figure in (
        sd.plots.images(torch.rand(2, 3, 5, 6), torch.arange(2), classes=names),
        sd.plots.weights(torch.rand(2, 9), names),
        sd.plots.confusion_matrix(torch.eye(2).long(), names),
    ):
        with mpl.rc_context({"svg.fonttype": "none"}):
            figure.savefig(svg := io.StringIO(), format="svg")
        assert all(f">{name}<" in svg.getvalue() for name in names)
    assert dict(mpl.rcParams) == before


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: sd.plots.learning_curves(sd.History()), "empty"),
        (lambda: sd.plots.images(torch.zeros(401, 4)), "1 to 400"),
        (lambda: sd.plots.images(torch.zeros(2, 4), torch.arange(3)), "3 class"),
        (lambda: sd.plots.images(torch.zeros(2, 4), torch.eye(2)), "argmax"),
        (lambda: sd.plots.weights(torch.zeros(2, 50)), "Reshape"),
        (lambda: sd.plots.confusion_matrix(torch.eye(101)), "at most 100"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_importing_the_package_leaves_the_slow_libraries_for_later():
    program = "import sys, scratchdl; print(*sys.modules)"
    modules = subprocess.check_output(
        [sys.executable, "-c", program], text=True
    ).split()
    assert not {"matplotlib", "torchvision", "requests", "scipy.ndimage"} & set(modules)
