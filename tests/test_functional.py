import pytest
import torch
from torch.nn import functional as F
from torch.testing import assert_close

import scratchdl as sd

EXTREME = torch.tensor([[1000.0, 0.0], [-1000.0, -1001.0]])
ORDINARY = 5 * torch.randn(2, 7, generator=torch.Generator().manual_seed(0))
LABELS = torch.tensor([1, 0])


@pytest.mark.parametrize(
    ("function", "derivative", "definition"),
    [
        (sd.sigmoid, sd.sigmoid_derivative, lambda z: 1 / (1 + (-z).exp())),
        (sd.tanh, sd.tanh_derivative, lambda z: z.sinh() / z.cosh()),
        (sd.relu, sd.relu_derivative, F.relu),
    ],
)
def test_activations_and_their_derivatives(function, derivative, definition):
    z = (torch.arange(-60, 61).double() / 4).requires_grad_()
    (slope,) = torch.autograd.grad(definition(z).sum(), z)
    assert_close(function(z), definition(z))
    assert_close(derivative(function(z)), slope)


@pytest.mark.parametrize("logits", [ORDINARY, EXTREME])
def test_softmax_and_cross_entropy_match_torch(logits):
    logits = logits.clone().requires_grad_()
    expected = F.cross_entropy(logits, LABELS)
    (gradient,) = torch.autograd.grad(expected, logits)
    loss, delta = sd.CrossEntropy().forward(logits, LABELS)
    probabilities = sd.CrossEntropy().output(logits)
    assert_close((loss, probabilities, delta), (expected, logits.softmax(1), gradient))
    assert_close(
        torch.autograd.grad(sd.cross_entropy(logits, LABELS), logits)[0], delta
    )
    assert loss.isfinite() and delta.isfinite().all()


@pytest.mark.parametrize("logits", [ORDINARY, EXTREME])
def test_squared_error_is_summed_over_classes(logits):
    logits = logits.clone().requires_grad_()
    k = logits.shape[1]
    expected = k * F.mse_loss(logits.sigmoid(), F.one_hot(LABELS, k).float())
    loss, delta = sd.SquaredError().forward(logits, LABELS)
    assert_close((loss, delta), (expected, torch.autograd.grad(expected, logits)[0]))


@pytest.mark.parametrize("label", [-1, 7])
def test_a_label_out_of_range_is_named(label):
    labels = torch.tensor([0, label])
    with pytest.raises(ValueError, match=f"Label {label} is out of range"):
        sd.one_hot(labels, 7)
    with pytest.raises(ValueError, match=f"Label {label} is out of range"):
        sd.cross_entropy(ORDINARY, labels)


@pytest.mark.parametrize("f", [sd.cross_entropy, sd.squared_error, sd.count_correct])
def test_shapes_that_would_broadcast_are_refused(f):
    with pytest.raises(ValueError, match="shape"):
        f(ORDINARY, LABELS[:1])
