import pytest
import torch
from torch import nn
from torch.testing import assert_close

import scratchdl as sd
from scratchdl import layers
from tests.custom import Absolute, Swish, every_layer, fit


def test_it_trains_step_for_step_as_an_mlp_with_its_seed(mnist):
    mlp = sd.MLP(784, 20, 10, activation="relu", loss="cross_entropy", seed=3)
    chain = (
        layers.Flatten(),
        layers.Linear(784, 20),
        layers.ReLU(),
        layers.Linear(20, 10),
    )
    model = sd.Sequential(*chain, seed=3)
    assert_close(model.parameters(), mlp.parameters(), rtol=0, atol=0)
    ours, theirs = (fit(m, mnist[1], lr=0.001).batch_loss for m in (model, mlp))
    assert ours == pytest.approx(theirs, rel=1e-4) and model.classes == mlp.classes


def test_a_seed_fixes_the_run_and_training_leaves_torchs_generator(mnist):
    models = [every_layer(seed) for seed in (1, 1, 2)]
    state = torch.get_rng_state()
    first, same, other = (fit(model, mnist[1]).batch_loss for model in models)
    assert first == same != other and first[-1] < first[0]
    fit(models[0], mnist[1], validation_set=mnist[1])
    assert torch.equal(state, torch.get_rng_state())


def test_a_seed_keeps_weights_that_were_trained_set_or_seeded(mnist):
    trained, assigned = layers.Linear(784, 10), layers.Linear(10, 10)
    fit(sd.Sequential(layers.Flatten(), trained), mnist[1])
    assigned.weight = torch.eye(10)
    seeded = sd.Sequential(layers.Linear(10, 10), seed=5)
    old = [trained, assigned, seeded]
    before = [p.clone() for p in sd.Sequential(*old).parameters()]
    a, b = (sd.Sequential(*old, layers.Linear(10, 2), seed=1) for _ in range(2))
    assert_close(a.parameters()[:-2], before, rtol=0, atol=0)
    assert torch.equal(a.layers[-1].weight, b.layers[-1].weight)


def test_answers_do_not_depend_on_the_batch_and_come_in_small_parts(mnist):
    class Spy(layers.Flatten):
        def forward(self, X, *, training):
            sizes.append(len(X))
            return super().forward(X, training=training)

    model, sizes = sd.Sequential(every_layer(), Spy()), []
    assert_close(model(mnist[1].images)[-1:], model(mnist[1].images[-1:]))
    assert sizes == [250, 250, 1]


def test_a_layer_may_be_used_twice():
    linear, other, tanh = layers.Linear(3, 3), layers.Linear(3, 3), layers.Tanh()
    model = sd.Sequential(linear, tanh, other, tanh)
    batch = torch.eye(3), torch.arange(3)
    assert sd.check_gradients(model, *batch)
    other.weight = linear.weight
    assert sd.check_gradients(model, *batch) and len(model.parameters()) == 3
    assert sd.check_gradients(sd.Sequential(linear, layers.Residual(linear)), *batch)


def test_a_first_layers_own_backward_is_not_skipped():
    class Doubled(layers.Linear):
        def backward(self, G, X):
            return super().backward(2 * G, X)

    model = sd.Sequential(Doubled(3, 3))
    assert not sd.check_gradients(model, torch.eye(3), torch.arange(3))


@pytest.mark.parametrize(
    ("layer", "shape", "words"),
    [
        (
            layers.Linear(9, 2),
            (4, 8),
            r"Linear\(9, 2\) expects shape \(n, 9\).*\(4, 8\)",
        ),
        (
            layers.Linear(9, 2),
            (4, 1, 3, 3),
            r"Flatten\(\) before it, with in_features 9",
        ),
        (
            layers.Conv2d(3, 2, 3),
            (4, 1, 5, 5),
            r"\(n, 3, height, width\).*\(4, 1, 5, 5\)",
        ),
        (
            layers.Conv2d(1, 2, 3),
            (4, 25),
            r"Conv2d\(1, 2, 3\) expects images.*\(4, 25\)",
        ),
        (layers.MaxPool2d(3), (4, 1, 2, 5), r"MaxPool2d\(3\).*at least 3 x 3"),
        (layers.BatchNorm(3), (4, 1), r"BatchNorm\(3\) expects shape \(n, 3\)"),
        (layers.Residual(layers.Linear(3, 1)), (4, 3), r"keep the shape \(4, 3\)"),
        (Swish(5), (4, 3), r"Swish\(\) failed on shape \(4, 3\)"),
    ],
)
def test_a_shape_that_does_not_fit_names_the_layer(layer, shape, words):
    with pytest.raises((ValueError, RuntimeError), match=f"Layer 1: .*{words}"):
        sd.Sequential(layers.ReLU(), layer)(torch.zeros(shape))


class NoCache(layers.Layer):
    def forward(self, X, *, training):
        return X


class NoReturn(layers.ReLU):
    def backward(self, G, cache):
        pass


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: sd.Sequential(), "needs a layer"),
        (lambda: sd.Sequential([layers.ReLU()]), "Unpack"),
        (lambda: sd.Sequential(layers.ReLU), r"Call it: ReLU\(\)"),
        (lambda: sd.Sequential(nn.ReLU()), "from_torch"),
        (lambda: sd.Sequential(layers.ReLU(), loss=Absolute), "an instance"),
        (lambda: sd.Sequential(layers.Dropout(1)), "below 1"),
        (lambda: sd.Sequential(layers.Conv2d(1, 1, 3, stride=0)), "stride"),
        (lambda: sd.Sequential(NoCache()), "return two things"),
        (lambda: sd.Sequential(layers.Linear(2, 2), NoReturn()), "returned NoneType"),
    ],
)
def test_a_slip_is_named(make, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        make().backprop(torch.eye(2), torch.arange(2))


def test_printing_counts_the_parameters_as_torch_does():
    model = every_layer()
    lines, module = str(model).splitlines(), sd.to_torch(model)
    counts = [sum(p.numel() for p in part.parameters()) for part in [*module, module]]
    assert [int(line.split()[-1].replace(",", "")) for line in lines[1:]] == counts


def test_a_step_runs_on_a_device_without_reading_from_it(mnist):
    model = every_layer(loss=sd.CrossEntropy(0.1)).to("meta")
    model.backprop(*mnist[0].to("meta")[:4])
    sd.AdamW(model.parameters()).step()
    assert all(p.grad.is_meta for p in model.parameters())
    assert model.layers[2].running_var.is_meta


@pytest.mark.parametrize("model", [sd.MLP(784, 5, 10), every_layer()], ids=type)
def test_nan_is_never_an_answer(model):
    images, labels = torch.full((3, 1, 28, 28), torch.nan), torch.zeros(3).long()
    for measure in (sd.accuracy, sd.mean_loss, sd.confusion_matrix):
        with pytest.raises(ValueError, match="outputs are NaN"):
            measure(model, (images, labels))
    with pytest.raises(ValueError, match="outputs are NaN"):
        model.predict(images)
