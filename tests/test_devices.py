"""No GPU runs these. `meta` stands in for one, as does a pretence of Apple's."""

import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils.data import DataLoader, TensorDataset

import scratchdl as sd
from scratchdl import layers
from tests.custom import every_layer


class PretendGpu(TorchFunctionMode):
    """The given tensors and their views refuse NumPy and float64 until `.cpu()`."""

    def __init__(self, *tensors):
        super().__init__()
        self.memory = {tensor.untyped_storage().data_ptr() for tensor in tensors}

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name = getattr(function, "__name__", "")
        is_watched = name in ("cpu", "double", "numpy", "__array__")
        if is_watched and args[0].untyped_storage().data_ptr() in self.memory:
            if name != "cpu":
                raise TypeError(f"{name} is not possible on this device")
            return args[0].clone()
        return function(*args, **(kwargs or {}))


def test_gradient_checks_ask_the_device_for_no_float64():
    X, y = torch.randn(6, 4), torch.arange(6) % 3
    model = sd.Sequential(
        layers.Standardize(X), layers.Linear(4, 3), layers.BatchNorm(3)
    )
    held = [*model.parameters(), model.layers[0].mean, model.layers[2].running_var]
    with PretendGpu(X, y, *held) as gpu:
        with pytest.raises(TypeError, match="not possible"):
            X.double()
        assert sd.check_gradients(model, X, y)
        assert sd.check_layer(model.layers[1], X)
    assert {tensor.untyped_storage().data_ptr() for tensor in held} <= gpu.memory


def test_a_data_set_is_made_from_tensors_on_a_device():
    X, y = torch.rand(6, 4), torch.arange(6) % 3
    with PretendGpu(X, y):
        for arguments in (
            (X, y),
            (list(X), list(y)),
        ):
            assert all(map(torch.equal, sd.Dataset(*arguments)[:], (X, y)))
    with pytest.raises(ValueError, match="meta device"):
        sd.Dataset(X.to("meta"), y)


def test_another_default_device_changes_no_draw(mnist):
    def draws():
        rest, _ = mnist[1].split(490, seed=1)
        distortion = sd.Distortion(rotation=9, elastic=1, seed=1)
        batches = sd.Batches(rest, 4, shuffle=True, transform=distortion, seed=1)
        resized = sd.load_mnist(sample=True, resize=8)[1]
        return [
            *next(iter(batches)),
            *sd.make_points("moons", seed=1)[:],
            resized.images,
        ]

    expected = draws()
    with torch.device("meta"):
        assert all(map(torch.equal, draws(), expected))


def test_models_are_made_and_stepped_on_the_default_device(mnist):
    with torch.device("meta"):
        data = mnist[1].to("meta")
        standardized = sd.Sequential(layers.Standardize(data), every_layer())
        for model in (sd.MLP(784, 9, 10), standardized):
            model.backprop(*next(iter(sd.Batches(data, 4, shuffle=True))))
            sd.AdamW(model.parameters(), lr=0.1).step()
            assert all(p.is_meta and p.grad.is_meta for p in model.parameters())


def test_a_model_on_the_cpu_is_checked_and_drawn_under_another_default():
    data, model = sd.make_points("xor", 20, seed=1), sd.MLP(2, 5, 2, seed=1)
    with torch.device("meta"):
        assert sd.check_gradients(model, *data[:])
        assert sd.check_layer(layers.Dropout(), data.images)
        sd.plots.confusion_matrix(sd.confusion_matrix(model, data))
        sd.plots.decision_boundary(model, data)


@pytest.mark.parametrize("bad", [3, -1])
@pytest.mark.parametrize("make", [lambda: sd.MLP(4, 3), lambda: torch.nn.Linear(4, 3)])
def test_a_loaders_labels_are_checked_before_they_reach_a_device(make, bad):
    model = make().to("meta")
    loader = DataLoader(
        TensorDataset(torch.rand(4, 4), torch.tensor([0, 1, 2, bad])), 4
    )
    with pytest.raises(ValueError, match=f"Label {bad} is out of range"):
        sd.train_epoch(model, loader, sd.SGD(model.parameters(), lr=0.1))
    with pytest.raises(ValueError, match=f"Label {bad} is out of range"):
        sd.mean_loss(model, loader)
