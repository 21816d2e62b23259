"""A convolution's filters, as plots.weights draws them."""

import matplotlib.pyplot as plt
import pytest
import torch

import scratchdl as sd


@pytest.mark.parametrize("size", [0.01, 40])
def test_colour_filters_share_one_scale_with_zero_at_grey(size):
    filters = torch.zeros(2, 3, 5, 5)
    filters[0, 0], filters[0, 2] = size, -size / 2
    figure = sd.plots.weights(filters)
    corners = [axes.images[0].get_array()[0, 0].tolist() for axes in figure.axes[:2]]
    assert corners == [[1, 0.5, 0.25], [0.5, 0.5, 0.5]]
    plt.close(figure)


@pytest.mark.parametrize("shape", [(2, 4, 5, 5), (2, 8, 3, 3)])
def test_other_channels_are_not_taken_for_colours(shape):
    filters = torch.ones(shape)
    with pytest.raises(ValueError, match=r"weights\[:, 0\]"):
        sd.plots.weights(filters)
    plt.close(sd.plots.weights(filters[:, 0]))
