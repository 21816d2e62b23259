"""What was checked is what is trained, saved and converted, or there is a word."""

import pytest
import torch
from torch import nn
from torch.testing import assert_close

import scratchdl as sd
from scratchdl import layers
from tests.custom import Swish, fit

X = torch.randn(100, 4, generator=torch.Generator().manual_seed(5))
DATA = sd.Dataset(X, (X[:, 0] + X[:, 1] > 0).long())


def with_gain(kind):
    class Gained(kind):
        def __init__(self, *settings):
            super().__init__(*settings)
            self.gain = torch.tensor(1.5)

        def forward(self, X, *, training):
            A, cache = super().forward(X, training=training)
            return self.gain * A, (cache, A)

        def backward(self, G, cache):
            self.gain.grad = (G * cache[1]).sum()
            return super().backward(self.gain * G, cache[0])

    return Gained


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        (layers.Linear, lambda: (4, 4)),
        (layers.BatchNorm, lambda: (4,)),
        (layers.Standardize, lambda: (X,)),
        (layers.Residual, lambda: (layers.Linear(4, 4),)),
        (sd.Sequential, lambda: (layers.Linear(4, 4),)),
    ],
)
def test_a_subclasss_parameter_is_checked_trained_and_saved(kind, settings, tmp_path):
    part = (own := with_gain(kind))(*settings())
    model = part if kind is sd.Sequential else sd.Sequential(part, layers.Linear(4, 2))
    assert len(part.parameters()) == len(kind(*settings()).parameters()) + 1
    assert sd.check_gradients(model, *DATA[:8])
    fit(model, DATA)
    sd.save(model, tmp_path / "model")
    assert part.gain != 1.5
    assert sd.load(tmp_path / "model", custom=[own])(X).equal(model(X))
    with pytest.raises(TypeError, match=r"Gained.* no twin"):
        sd.to_torch(model)


@pytest.mark.parametrize("keep", [lambda X: X, lambda X: [X], lambda X: {"X": X}])
def test_a_cache_on_self_gets_a_word(keep):
    class Keeping(layers.Tanh):
        def forward(self, X, *, training):
            self.kept = keep(X)
            return super().forward(X, training=training)

    with pytest.warns(UserWarning, match="return it as the cache"):
        fit(sd.Sequential(layers.Linear(4, 4), Keeping(), layers.Linear(4, 2)), DATA)


def test_a_parameter_with_no_gradient_gets_a_word_unless_it_is_frozen():
    class Forgetful(Swish):
        def backward(self, G, cache):
            return G

    with pytest.warns(UserWarning, match=r"model\.layers\.0\.beta gets no gradient"):
        fit(sd.Sequential(Forgetful(4), layers.Linear(4, 2)), DATA)
    module = nn.Linear(4, 2)
    module.unused = nn.Parameter(torch.ones(2))
    with pytest.warns(UserWarning, match=r"model\.unused gets no gradient"):
        fit(module, DATA)
    module.unused.requires_grad_(False)
    fit(module, DATA)


def test_an_optimizer_that_never_moves_gets_a_word_and_fine_tuning_does_not():
    class Rebinding:
        def __init__(self, thetas):
            self.thetas = thetas

        def step(self):
            for theta in self.thetas:
                theta = theta - theta.grad

    model, batches = sd.MLP(4, 3, 2), sd.Batches(DATA, 50)
    for still in (Rebinding(model.weights[:]), torch.optim.SGD(model.parameters(), 0)):
        with pytest.warns(UserWarning, match="No parameter has moved"):
            sd.train_epoch(model, batches, still)
    sd.train_epoch(model, batches, sd.SGD(model.parameters()[2:], 0.1))
    optimizer = sd.SGD(model.parameters(), 0.1)
    model.weights[0] = model.weights[0].clone()
    with pytest.warns(UserWarning, match="make a new optimizer"):
        sd.train_epoch(model, batches, optimizer)
    fit(model, DATA.split(50)[0], 2, schedule=sd.warm_up())  # one step, of size zero


def test_the_bridge_keeps_a_skip_and_what_is_frozen(tmp_path):
    block = layers.Residual(layers.Linear(4, 4), layers.ReLU())
    assert_close(sd.to_torch(block)(X), block.forward(X, training=False)[0])
    module = nn.Sequential(nn.Linear(4, 3), nn.BatchNorm1d(3), nn.Linear(3, 2))
    for frozen in (module[0], module[1].bias):
        frozen.requires_grad_(False)
    sd.save(sd.from_torch(module), tmp_path / "model")
    fit(model := sd.load(tmp_path / "model"), DATA)
    pairs = zip(module.parameters(), sd.to_torch(model).parameters(), strict=True)
    for before, after in pairs:
        assert before.requires_grad == after.requires_grad != before.equal(after)
    all_frozen = sd.from_torch(module.eval().requires_grad_(False))
    assert_close(all_frozen.logits(X.double()), module(X))


def test_the_bridge_refuses_by_name_what_it_would_change():
    class Doubled(sd.MLP):
        def logits(self, images):
            return 2 * super().logits(images)

    class OnlyNamed(sd.Sequential):
        pass

    with pytest.raises(TypeError, match="Doubled has its own logits"):
        sd.to_torch(Doubled(4, 2))
    assert_close(sd.to_torch(model := OnlyNamed(layers.Tanh()))(X), model.logits(X))
    patched, hooked, norm = nn.ReLU(), nn.ReLU(), nn.BatchNorm1d(4)
    patched.forward = torch.abs
    hooked.register_full_backward_hook(lambda *_: None)
    for parts, cause in (
        ([patched], "replaced"),
        ([hooked], "hooks"),
        ([norm] * 2, "twice"),
    ):
        with pytest.raises(TypeError, match=cause):
            sd.from_torch(nn.Sequential(*parts))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float64])
@pytest.mark.parametrize("loss", ["cross_entropy", "squared_error", "mse"])
def test_every_precision_trains(dtype, loss):
    chain = layers.Linear(4, 2), layers.Standardize(X[:, :2].double())
    for model in (sd.Sequential(*chain, loss=loss, seed=1), sd.MLP(4, 2, seed=1)):
        model.to(dtype)
        optimizer = sd.SGD(model.parameters(), 0.1)
        history = sd.train(model, sd.Batches(DATA, 20), optimizer, 3, progress=False)
        assert history.train_loss[-1] < history.train_loss[0]


def test_adam_in_float16_is_refused_and_the_remedy_works():
    model = sd.MLP(4, 2, seed=1).to(torch.float16)
    with pytest.raises(ValueError, match="eps=1e-3"):
        fit(model, DATA)
    optimizer = sd.Adam(model.parameters(), 0.02, eps=1e-3)
    assert sd.train(model, sd.Batches(DATA, 10), optimizer, 5).train_accuracy[-1] > 0.9


@pytest.mark.parametrize("inverse", [False, True])
def test_statistics_in_float64_serve_a_float32_model(inverse):
    chain = layers.Standardize(X.double(), inverse=inverse), layers.Linear(4, 4)
    model = sd.Sequential(*chain[:: -1 if inverse else 1], seed=1)
    fit(model, DATA)
    assert_close(sd.to_torch(model)(X), model.logits(X))


@pytest.mark.parametrize(
    "loss", [lambda a, y: (a - y) ** 2, lambda a, y: (a - y).abs().mean()]
)
@pytest.mark.parametrize("is_column", [False, True])
def test_a_loss_that_broadcasts_is_refused_and_the_remedy_works(loss, is_column):
    module = nn.Sequential(nn.Linear(4, 1), nn.Flatten(0 if is_column else 1))
    data = sd.Dataset(X, targets=X[:, :1] if is_column else X[:, 0])
    with pytest.raises(ValueError, match="flatten both"):
        fit(sd.AutogradModel(module, loss=loss), data)
    model = sd.AutogradModel(module, loss=lambda a, y: loss(a.flatten(), y.flatten()))
    assert fit(model, data, 30, lr=0.05).train_loss[-1] < 0.1


@pytest.mark.parametrize("bad", [(torch.nan, 0), (torch.inf, 0), (0, torch.nan)])
def test_validation_data_that_is_not_finite_is_refused(bad):
    model = sd.Sequential(layers.Linear(4, 4), loss="mse")
    held = X + bad[0], X + bad[1]
    with pytest.raises(ValueError, match="NaN or infinity"):
        fit(model, sd.Dataset(X, targets=X), validation_set=held)


@pytest.mark.parametrize("last", [layers.Sigmoid, layers.Tanh, layers.ReLU])
@pytest.mark.parametrize("loss", ["squared_error", "cross_entropy"])
def test_an_activation_before_the_losss_own_gets_a_word(last, loss):
    block = sd.Sequential(layers.Linear(4, 2), last())
    with pytest.warns(UserWarning, match="Leave the last activation out"):
        fit(sd.Sequential(block, loss=loss), DATA)
    fit(sd.Sequential(block, layers.Linear(2, 2), loss=loss), DATA)


@pytest.mark.parametrize("unit", [1e-5, 1e-12])
def test_tiny_targets_get_a_word_whose_remedy_is_their_unit(unit):
    model = sd.Sequential(layers.Linear(4, 1), loss="mse")
    targets = X[:, 0] / X[:, 0].std(correction=0)
    with pytest.warns(
        UserWarning, match=f"targets by {1 / unit:.0e}".replace("+", ".")
    ):
        fit(model, sd.Dataset(X, targets=unit * targets))


@pytest.mark.parametrize("value", [-torch.inf, torch.inf])
@pytest.mark.parametrize("count", [1, 4])
def test_pooling_with_infinities_is_torchs(value, count):
    image = torch.tensor([value] * count + [1.0, 0, 2][: 4 - count]).reshape(1, 1, 2, 2)
    A, cache = (pool := layers.MaxPool2d(2)).forward(image, training=True)
    (expected := nn.MaxPool2d(2)(given := image.clone().requires_grad_())).backward()
    assert A.equal(expected) and pool.backward(torch.ones_like(A), cache).equal(
        given.grad
    )


@pytest.mark.parametrize("name", ["generator", "rng"])
def test_a_random_layer_works_with_no_seed_or_is_told_what_it_lacks(name):
    class Noise(layers.Layer):
        def reseed(self, generator):
            setattr(self, name, generator)

        def forward(self, X, *, training):
            return X + torch.randn(X.shape, generator=getattr(self, name)), None

        def backward(self, G, cache):
            return G

    model = sd.Sequential(layers.Linear(4, 2), Noise())
    if name == "generator":
        assert sd.check_gradients(model, *DATA[:4]) and fit(model, DATA).train_loss
    else:
        with pytest.raises(AttributeError, match="Set it in __init__"):
            fit(model, DATA)


@pytest.mark.parametrize(("as_module", "most"), [(False, 5), (True, 20)])
def test_evaluation_takes_about_as_many_as_training_did(as_module, most):
    class Spy(layers.Flatten):
        def forward(self, X, *, training):
            sizes.append(len(X))
            return super().forward(X, training=training)

    sizes, model = [], sd.Sequential(Spy(), layers.Linear(4, 2))
    if as_module:
        model = nn.Linear(4, 2)
        model.register_forward_pre_hook(lambda _, given: sizes.append(len(given[0])))
    optimizer, held = (
        sd.SGD(model.parameters(), 0.1),
        DATA.take(range(99)),
    )
    sd.train(
        model, sd.Batches(DATA, 5), optimizer, 1, test_set=held, validation_set=DATA
    )
    assert max(sizes) == most


def test_large_pictures_are_evaluated_a_few_at_a_time():
    def model(images):
        sizes.append(len(images))
        return torch.zeros(len(images), 2)

    sizes, photos = [], torch.zeros(1, 3, 256, 256).expand(10, -1, -1, -1)
    sd.accuracy(model, (photos, torch.zeros(10).long()))
    assert sizes == [4, 4, 2]


def test_even_a_first_layer_needs_its_backward():
    class OnlyForward(layers.Layer):
        def forward(self, X, *, training):
            return -X, None

    with pytest.raises(NotImplementedError, match="needs a method backward"):
        fit(sd.Sequential(OnlyForward(), layers.Linear(4, 2)), DATA)


def test_clipping_measures_only_what_the_optimizer_applies():
    model = sd.Sequential(layers.Linear(4, 8), head := layers.Linear(8, 2), seed=1)
    before = [p.clone() for p in head.parameters()]
    optimizer = sd.SGD(head.parameters(), lr=1)
    sd.train(model, [DATA[:]], optimizer, 1, clip=0.01, progress=False)
    moves = [p - q for p, q in zip(head.parameters(), before, strict=True)]
    assert torch.cat([m.flatten() for m in moves]).norm() == pytest.approx(0.01, 1e-3)
