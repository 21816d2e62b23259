"""Ways for a wrong gradient to hide, and for a right one to look wrong."""

from functools import reduce

import pytest
import torch

import scratchdl as sd
from scratchdl import layers
from tests.gradcheck.pieces import verdicts, with_method, written

X = torch.randn(6, 4, generator=torch.Generator().manual_seed(3))
y = torch.arange(6) % 3
TURN = torch.eye(4).roll(1, 0)


def between_linears(layer, **options):
    first, last = layers.Linear(4, 4), layers.Linear(4, 3)
    return sd.Sequential(first, layer, last, seed=1, **options)


def test_a_gain_of_one_hides_no_dropped_factor():
    class Gain(layers.Layer):
        def __init__(self):
            self.gain = torch.ones(4)

        def forward(self, X, *, training):
            return X * self.gain, X

        def backward(self, G, X):
            self.gain.grad = (G * X).sum(0)
            return G

    report = sd.check_layer(Gain(), X)
    assert verdicts(report) == ["WRONG", "ok"] and "starts at 1" in str(report)
    assert "WRONG" in str(sd.check_gradients(between_linears(Gain()), X, y))


def test_zero_weights_hide_no_mistake_behind_them():
    model = between_linears(written(torch.tanh, lambda G, X: G))
    model.layers[2].weight.zero_()
    assert "WRONG" in str(sd.check_gradients(model, X, y))


class Keeper(layers.Layer):
    """A shift, whose gradient is stored by `keep(layer, gradient)`."""

    def __init__(self, keep):
        self.shift, self.total, self.keep = torch.zeros(4), torch.zeros(4), keep
        self.shift.grad = torch.zeros(4)

    def parameters(self):
        return [self.shift]

    def forward(self, X, *, training):
        return X + self.shift, None

    def backward(self, G, cache):
        self.keep(self, G.sum(0))
        return G


def test_a_gradient_may_be_written_in_place_but_not_pile_up():
    def through_a_total(layer, gradient):
        layer.shift.grad = layer.total.add_(gradient).clone()

    assert sd.check_layer(Keeper(lambda layer, g: layer.shift.grad.copy_(g)), X)
    report = sd.check_layer(Keeper(lambda layer, g: layer.shift.grad.add_(g)), X)
    assert verdicts(report) == ["ok", "WRONG"] and "must replace" in str(report)
    assert verdicts(sd.check_layer(Keeper(through_a_total), X)) == ["ok", "WRONG"]


def test_a_gradient_of_another_shape_is_named():
    def as_a_column(layer, gradient):
        layer.shift.grad.data = gradient[:, None]

    with pytest.raises(ValueError, match=r"has shape \(4, 1\)"):
        sd.check_layer(Keeper(as_a_column), X)


@pytest.mark.parametrize(("size", "verdict"), [(1e-9, "WRONG"), (1e-20, "NOT")])
def test_a_tiny_gradient_gets_no_free_pass(size, verdict):
    assert sd.check_layer(written(lambda X: size * X, lambda G, X: size * G), X)
    report = sd.check_layer(written(lambda X: size * X, lambda G, X: size * G / 2), X)
    assert verdicts(report) == [verdict]


def test_a_gradient_that_is_zero_but_for_rounding_passes():
    assert sd.check_gradients(between_linears(layers.BatchNorm(4)), X, y)


@pytest.mark.parametrize(
    "turn",
    [
        lambda X: X @ torch.eye(4).roll(1, 0),
        lambda X: X @ TURN,
        lambda X: X @ sd.one_hot(torch.tensor([3, 0, 1, 2]), 4),
        lambda X: X.roll(-1, 1).to(torch.float32),
        lambda X: X.roll(-1, 1).type(torch.FloatTensor),
        lambda X: torch.zeros(6, 4, dtype=torch.float32).add_(X.roll(-1, 1)),
        lambda X: torch.Tensor(6, 4).copy_(X.roll(-1, 1)),
    ],
)
def test_float32_in_a_forward_pass_changes_no_verdict(turn):
    assert sd.check_layer(written(turn, lambda G, X: G @ TURN.T), X)
    assert verdicts(sd.check_layer(written(turn, lambda G, X: G), X)) == ["WRONG"]
    assert TURN.dtype == torch.get_default_dtype() == torch.float32


class Textbook(sd.Loss):
    def forward(self, Z, labels):
        n, P = len(labels), Z.softmax(1)
        loss = -P[range(n), labels].log().mean()
        P[range(n), labels] -= 1
        P /= n
        return loss, P


class OwnModel:
    def __init__(self, factor):
        self.W, self.factor = X[:3].clone(), factor

    def parameters(self):
        return [self.W]

    def backprop(self, X, labels):
        X -= 0.5
        loss, delta = Textbook().forward(X @ self.W.T, labels)
        self.W.grad = self.factor * delta.T @ X
        return loss, delta


def test_steps_in_place_change_no_verdict():
    class Exp(layers.Layer):
        def forward(self, X, *, training):
            A = X.exp()
            return A, A

        def backward(self, G, A):
            A *= G
            return A

    assert sd.check_loss(Textbook(), X, y) and sd.check_layer(Exp(), X)
    assert sd.check_gradients(between_linears(Exp(), loss=Textbook()), X, y)
    assert sd.check_gradients(OwnModel(1), X, y)
    assert "WRONG (size x6)" in str(sd.check_gradients(OwnModel(6), X, y))


@pytest.mark.parametrize(
    ("activation", "std", "seed"),
    [("relu", 0.01, 0), ("relu", 0.001, 1), ("sigmoid", 0.001, 2)],
)
def test_a_deep_network_with_small_weights_passes(activation, std, seed, monkeypatch):
    monkeypatch.undo()  # each entry that is nudged is a chance of a false alarm
    model = sd.MLP(4, 8, 8, 8, 8, 3, activation=activation, weight_std=std, seed=seed)
    assert sd.check_gradients(model, X, y)


@pytest.mark.parametrize(
    ("at_zero", "verdict"),
    [(0, "ok"), (0.5, "ok"), (1, "ok"), (7, "NOT"), (torch.nan, "WRONG")],
)
def test_any_slope_between_a_corners_sides_is_right(at_zero, verdict):
    def backward(G, X):
        return torch.where(X == 0, at_zero * G, G * (X > 0))

    relu = written(lambda X: X.clamp(min=0), backward)
    for inputs in (torch.zeros(2, 3), X.round()):
        assert verdicts(sd.check_layer(relu, inputs)) == [verdict]


def test_a_corner_is_judged_within_a_model():
    relu = written(lambda X: X.clamp(min=0), lambda G, X: G * (X > 0))
    assert sd.check_gradients(between_linears(relu), X * (y > 0)[:, None], y)


def pooling(stride, by_amax=False, share=lambda wins: wins & (wins.cumsum(0) == 1)):
    """Autograd splits a tie, while by default backward rewards the first winner."""

    def pixels(X):
        windows = X.unfold(2, 2, stride).unfold(3, 2, stride)
        return [windows[..., i, j] for i in range(2) for j in range(2)]

    def forward(X):
        places = pixels(X)
        return torch.stack(places).amax(0) if by_amax else reduce(torch.maximum, places)

    def backward(G, X):
        grad_X, masks = torch.zeros_like(X), share(torch.stack(pixels(X)) == forward(X))
        for view, M in zip(pixels(grad_X), masks, strict=True):
            view += M * G
        return grad_X

    return written(forward, backward)


@pytest.mark.parametrize("layer", [pooling(2), pooling(1), pooling(2, by_amax=True)])
def test_the_first_of_a_tie_may_win(layer, mnist):
    for images in (mnist[0].images[:2], torch.zeros(2, 1, 4, 6)):
        assert sd.check_layer(layer, images)


@pytest.mark.parametrize(
    ("layer", "is_right"),
    [
        (pooling(2), True),
        (pooling(2, share=lambda wins: wins), False),
        (pooling(2, share=lambda wins: wins & (wins.sum(0) == 1)), False),
    ],
    ids=["first", "all", "none"],
)
def test_a_tie_shares_out_the_gradient_just_once(layer, is_right, mnist):
    images = mnist[0].images[:3, :, :14, :14]
    model = sd.Sequential(layers.Conv2d(1, 2, 3), layer, layers.Flatten(), seed=1)
    for report in (
        sd.check_gradients(model, images, y[:3]),
        sd.check_layer(layer, images),
        sd.check_layer(layer, torch.zeros(2, 1, 4, 6)),
    ):
        assert bool(report) == is_right and ("WRONG" in str(report)) != is_right


@pytest.mark.parametrize(
    ("forward", "backward", "cause"),
    [
        (lambda X: X * X.detach(), lambda G, X: 2 * G * X, "autograd"),
        (lambda X: X + X.new_tensor(X.numpy()), lambda G, X: 2 * G, "autograd"),
        (torch.log, lambda G, X: G / X, "not finite"),
    ],
)
def test_what_cannot_be_judged_says_why(forward, backward, cause):
    report = sd.check_layer(written(forward, backward), X)
    assert not report and f"NOT JUDGED ({cause}" in str(report) and report.notes


def test_an_input_at_the_edge_of_its_range_passes():
    def entropy_terms(P):
        assert torch.allclose(P.sum(1), P.new_ones(1), atol=1e-4)
        return P * P.log()

    power = written(lambda X: X**2.5, lambda G, X: 2.5 * G * X**1.5)
    assert sd.check_layer(power, X.clamp(min=0))
    entropy = written(entropy_terms, lambda G, P: G * (1 + P.log()))
    assert sd.check_layer(entropy, X.softmax(1))


@pytest.mark.parametrize("keep", [lambda X: X, lambda X: [X, X * X]])
def test_a_tensor_kept_on_the_layer_is_named(keep):
    def forward(self, X, *, training):
        self.kept = keep(X)
        return X.tanh(), X.tanh()

    layer = with_method(layers.Tanh(), "forward", forward)
    report = sd.check_layer(layer, X)
    assert report and "Mutant.kept" in str(report)
    layer.forward(X.clone(), training=True)
    with pytest.raises(ValueError, match=r"Mutant\.kept.*as the cache"):
        sd.check_layer(layer, X)
    with pytest.raises(ValueError, match=r"Mutant\.kept.*as the cache"):
        sd.check_gradients(between_linears(layer), X, y)


def test_a_check_repeats_itself_and_leaves_torch_as_it_was():
    layer = written(lambda X: X + torch.rand(X.shape), lambda G, X: G)
    state = torch.get_rng_state()
    assert sd.check_layer(layer, X) == sd.check_layer(layer, X)
    assert state.equal(torch.get_rng_state()) and torch.is_grad_enabled()
