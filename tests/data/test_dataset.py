import copy

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image
from torch.utils.data import DataLoader

import scratchdl as sd

PIXELS = np.random.default_rng(0).integers(256, size=(6, 5, 7), dtype=np.uint8)
LABELS = np.array([0, 2, 1, 2, 0, 1])
EXPECTED = torch.tensor(PIXELS).flatten(1) / 255


@pytest.mark.parametrize(
    "images",
    [
        PIXELS,
        PIXELS[:, None],
        PIXELS[..., None],
        PIXELS.reshape(6, -1),
        PIXELS / 255,
        np.asfortranarray(PIXELS / 255),
        torch.tensor(PIXELS),
        (torch.tensor(PIXELS) / 255).requires_grad_(),
        [Image.fromarray(image) for image in PIXELS],
    ],
)
def test_images_in_any_usual_form_give_the_same_pixels(images):
    data = sd.Dataset(images, LABELS)
    torch.testing.assert_close(data.images.flatten(1), EXPECTED)


def test_channels_move_to_the_front():
    colour = np.stack([PIXELS, 0 * PIXELS, PIXELS], axis=-1)
    images = sd.Dataset(colour, LABELS).images
    assert images.shape == (6, 3, 5, 7)
    assert torch.equal(images[:, 2].flatten(1), EXPECTED) and not images[:, 1].any()


def test_standardised_floats_are_kept():
    images = (EXPECTED - 0.13) / 0.31
    assert torch.equal(sd.Dataset(images, LABELS).images, images)


@pytest.mark.parametrize(
    "labels",
    [
        LABELS.tolist(),
        LABELS * 1.0,
        LABELS[:, None],
        np.eye(3)[LABELS],
        pd.Series(LABELS),
    ],
)
def test_labels_in_any_usual_form_give_the_same_indices(labels):
    data = sd.Dataset(PIXELS, labels)
    assert data.labels.dtype == torch.int64 and data.labels.tolist() == LABELS.tolist()
    assert data.classes == ["0", "1", "2"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((PIXELS[:0], []), "empty"),
        ((PIXELS, LABELS[:5]), "6 inputs but 5 answers"),
        ((PIXELS, LABELS - 1), "Label -1, of example 0, is negative"),
        ((PIXELS, LABELS / 2), "not a whole number"),
        ((PIXELS, LABELS * np.nan), "NaN"),
        ((PIXELS, LABELS * 10**9), "limit"),
        ((PIXELS, list("abcabc"), ["a", "b"]), "example 2 is 'c', which is not among"),
        ((PIXELS, ["a", "b", None, "a", "b", "a"]), "example 2 .* missing"),
        ((PIXELS, [0, 1, 2, 0, 1, "?"]), "example 5 .* rest are numbers"),
        ((PIXELS, LABELS, {"cat": 0, "dog": 0}), "a number of its own"),
        ((PIXELS, [0, 1, "#N/A", 2, 0, 1]), "'#N/A', so it is missing"),
        ((PIXELS, np.ones((6, 3))), "one-hot"),
        ((PIXELS, LABELS, ["cat", "dog"]), "Label 2 is out of range"),
        (([[0.5], [np.nan]], [0, 1]), "Example 1 holds NaN"),
        (([PIXELS[0], PIXELS[1, :3]], [0, 1]), "differ in size"),
    ],
)
def test_bad_data_is_refused_by_name(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        sd.Dataset(*arguments)


def test_it_is_a_torch_data_set():
    data = sd.Dataset(EXPECTED, LABELS)
    images, labels = next(iter(DataLoader(data, batch_size=6)))
    assert torch.equal(images, EXPECTED) and labels.tolist() == LABELS.tolist()


def test_a_split_is_a_seeded_partition():
    data = sd.Dataset(torch.arange(50.0)[:, None] / 50, torch.arange(50))
    rest, held = data.split(10, seed=3)
    assert len(held) == 10 and held.classes == data.classes
    assert sorted([*rest.labels.tolist(), *held.labels.tolist()]) == list(range(50))
    assert torch.equal(held.images[:, 0], held.labels / 50)
    assert torch.equal(held.labels, data.split(10, seed=3)[1].labels)
    assert not torch.equal(held.labels, data.split(10, seed=4)[1].labels)
    with pytest.raises(ValueError, match="leaves none"):
        data.split(50)


@pytest.mark.parametrize(
    "images",
    [
        PIXELS * 1.0,
        PIXELS.astype(">i4"),
        PIXELS.tolist(),
        pd.DataFrame(PIXELS.reshape(6, -1)),
        pd.DataFrame(PIXELS.reshape(6, -1)).astype("Int64"),
    ],
)
def test_large_values_that_are_not_bytes_need_a_scale_and_keep_their_shape(images):
    with pytest.raises(ValueError, match="scale=255"):
        sd.Dataset(images, LABELS)
    data = sd.Dataset(images, LABELS, scale=255)
    assert data.images.shape == np.shape(images)
    torch.testing.assert_close(data.images.flatten(1), EXPECTED)


@pytest.mark.parametrize("classes", [{"cat": 1, "dog": 0}, {"0": "dog", "1": "cat"}])
def test_classes_may_be_a_dict_either_way_up(classes):
    data = sd.Dataset(PIXELS[:2], ["cat", "dog"], classes)
    assert (data.classes, data.labels.tolist()) == (["dog", "cat"], [1, 0])


def test_a_slice_is_a_pair_that_can_be_copied_and_batched():
    part = copy.deepcopy(sd.Dataset(PIXELS, list("abcabc"))[1:3])
    assert isinstance(part, tuple) and part[1].tolist() == [1, 2]
    assert sd.Batches(part, 2).dataset.classes == ["a", "b", "c"]


def test_the_maths_and_the_plots_take_arrays():
    assert sd.softmax(np.zeros((1, 2))).tolist() == [[0.5, 0.5]]
    assert sd.count_correct(np.eye(3), [0, 1, 1]) == 2
    assert len(sd.plots.images(PIXELS, LABELS).axes) == 6
