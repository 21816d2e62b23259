import random

import pytest
import torch
from torch.testing import assert_close

import scratchdl as sd
from tests.twins import TORCH_LOSSES, torch_twin


@pytest.mark.parametrize("loss", TORCH_LOSSES)
@pytest.mark.parametrize("activation", ["sigmoid", "tanh", "relu"])
@pytest.mark.parametrize("hidden_layers", range(5))
def test_backprop_matches_autograd_for_random_shapes(hidden_layers, activation, loss):
    for seed in range(6):
        draw, generator = random.Random(seed), torch.Generator().manual_seed(seed)
        sizes = [draw.randint(1, 7) for _ in range(hidden_layers + 2)]
        n = draw.choice([1, 2, 9])
        model = sd.MLP(*sizes, activation=activation, loss=loss, seed=seed)
        model.to(torch.float64)
        if seed % 2:
            for bias in model.biases:
                bias.normal_(generator=generator)
        images = torch.randn(n, sizes[0], generator=generator).double()
        labels = torch.randint(sizes[-1], (n,), generator=generator)

        twin = torch_twin(model)
        expected = TORCH_LOSSES[loss](twin(images), labels)
        expected.backward()
        for _ in range(2):  # the second call must replace the gradients, not add
            value, outputs = model.backprop(images, labels)
        assert_close((value, outputs), (expected, model(images)))
        for ours, theirs in zip(model.parameters(), twin.parameters(), strict=True):
            assert_close(ours.grad, theirs.grad, rtol=1e-9, atol=1e-12)
        assert seed > 1 or sd.check_gradients(model, images, labels)


@pytest.mark.parametrize(
    ("model", "std"),
    [
        (sd.SoftmaxRegression(800, 50, seed=1), 0.01),
        (sd.MLP(800, 50, 10, seed=1), 0.1),
        (sd.MLP(800, 50, 10, activation="relu", seed=1), 0.05),
        (sd.MLP(400, 50, 10, activation="tanh", seed=1), 0.05),
    ],
)
def test_starting_weights(model, std):
    assert model.weights[0].std() == pytest.approx(std, rel=0.02)
    assert not any(bias.any() for bias in model.biases)


def test_a_seed_is_private():
    state = torch.get_rng_state()
    first, same, other = (sd.MLP(5, 3, seed=seed).weights[0] for seed in (1, 1, 2))
    assert torch.equal(first, same) and not torch.equal(first, other)
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: sd.MLP(784), "two layer sizes"),
        (lambda: sd.MLP(784, 0, 10), "layer size"),
        (lambda: sd.MLP(4, 2, activation="gelu"), "Unknown activation"),
        (lambda: sd.MLP(4, 2, loss="hinge"), "Unknown loss"),
        (lambda: sd.MLP(784, 10)(torch.zeros(2, 1, 32, 32)), "784 .* 1024"),
        (lambda: sd.MLP(784, 10)(torch.zeros(28, 28)), r"image\[None\]"),
        (lambda: sd.MLP(4, 2)(torch.zeros(1, 4).long()), "float tensor"),
        (lambda: sd.MLP(4, 2).backprop(torch.zeros(0, 4), torch.arange(0)), "empty"),
        (lambda: sd.MLP(4, 2).backprop(torch.eye(4), torch.arange(4)), "Label 3"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        call()


def test_a_model_moves_while_views_of_its_weights_exist():
    model = sd.MLP(4, 2)
    row = model.weights[0][0]
    assert torch.equal(model.to(torch.float64).weights[0][0], row.double())


def test_a_whole_step_runs_on_a_device_without_reading_from_it(mnist):
    """Tensors on the meta device have no values, so any read would raise."""
    model = sd.MLP(784, 9, 10, activation="relu", loss="cross_entropy")
    optimizer = sd.SGD(model.parameters(), lr=0.1, momentum=0.9, weight_decay=0.01)
    model.backprop(*mnist[0][:4])
    optimizer.step()
    model.to("meta")
    distortion = sd.Distortion(rotation=5, elastic=1)
    batches = sd.Batches(mnist[0].to("meta"), 8, shuffle=True, transform=distortion)
    model.backprop(*next(iter(batches)))
    optimizer.step()
    assert all(p.is_meta and p.grad.is_meta for p in optimizer.parameters)
    assert mnist[0].images.is_cpu
