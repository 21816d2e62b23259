import pytest
import torch
from sklearn import metrics
from torch.utils.data import DataLoader

import scratchdl as sd


@pytest.mark.parametrize("size", [None, 1, 499, 64])
def test_metrics_match_scikit_learn_however_the_data_is_batched(mnist, size):
    model, (images, labels) = sd.MLP(784, 5, 10, weight_std=1, seed=1), mnist[1][:]
    data = mnist[1] if size is None else DataLoader(mnist[1], size)
    predictions, targets = model.predict(images), torch.eye(10)[labels]
    assert sd.accuracy(model, data) == metrics.accuracy_score(labels, predictions)
    assert sd.mean_squared_error(model, data) == pytest.approx(
        metrics.mean_squared_error(targets, model(images)), rel=1e-5
    )
    expected = metrics.confusion_matrix(labels, predictions)
    assert sd.confusion_matrix(model, data).tolist() == expected.tolist()


def test_evaluation_goes_in_small_batches_with_autograd_off(mnist):
    seen = []

    def model(images):
        seen.append((len(images), torch.is_grad_enabled()))
        return torch.zeros(len(images), 10)

    sd.accuracy(model, mnist[0])
    assert seen == [(1000, False), (1000, False)] and torch.is_grad_enabled()


def test_bad_data_is_named(mnist):
    with pytest.raises(ValueError, match="empty"):
        sd.accuracy(sd.MLP(784, 10), [])
    with pytest.raises(ValueError, match="Label 9 is out of range"):
        sd.accuracy(sd.MLP(784, 5), mnist[1])
    with pytest.raises(ValueError, match="Expected 2 values"):
        sd.Accumulator(2).add(1)
