import pytest
import torch

import scratchdl as sd

DATA = sd.Dataset(torch.arange(10.0)[:, None] / 10, torch.arange(10))


def order(batches):
    return torch.cat([labels for _, labels in batches]).tolist()


def test_each_epoch_visits_every_example_once_in_a_new_seeded_order():
    batches = sd.Batches(DATA, 4, shuffle=True, seed=1)
    first, second = order(batches), order(batches)
    assert sorted(first) == sorted(second) == list(range(10)) and first != second
    assert order(sd.Batches(DATA, 4, shuffle=True, seed=1)) == first
    assert all(torch.equal(images[:, 0], labels / 10) for images, labels in batches)


def test_the_last_batch_is_short():
    batches = sd.Batches(DATA, 4)
    assert [len(labels) for _, labels in batches] == [4, 4, 2] and len(batches) == 3
    assert order(batches) == list(range(10))


@pytest.mark.parametrize("shuffle", [False, True])
def test_a_transform_cannot_change_the_data_set(shuffle):
    batches = sd.Batches(DATA, 4, shuffle=shuffle, transform=torch.Tensor.zero_)
    assert not any(images.any() for images, _ in batches)
    assert torch.equal(DATA.images[:, 0], DATA.labels / 10)


@pytest.mark.parametrize("size", [0, -1, 2.5])
def test_a_bad_batch_size_is_named(size):
    with pytest.raises(ValueError, match="batch_size"):
        sd.Batches(DATA, size)
