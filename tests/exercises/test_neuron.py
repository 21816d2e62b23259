import pytest
import torch

from scratchdl import exercises


def by_nudging(predict, reduce=torch.mean):
    """The slopes of the mean squared miss, with no calculus."""

    def answer(x, y, *parameters):
        def loss(shift):
            moved = torch.tensor(parameters, dtype=torch.float64) + shift
            return reduce((predict(x.double(), *moved) - y) ** 2)

        shifts = 1e-6 * torch.eye(len(parameters), dtype=torch.float64)
        slopes = [(loss(shift) - loss(-shift)).item() / 2e-6 for shift in shifts]
        return slopes if len(slopes) > 1 else slopes[0]

    return answer


def parabola(x, p, w, b):
    return p * x**2 + w * x + b


def moving_x(x, y, *parameters):
    miss = parabola(x, *parameters) - y
    return [(2 * miss * rate).mean() for rate in (2 * x, x, 1)]


def relu_neuron(slope):
    def answer(x, y, w, b):
        a = (w * x + b).relu()
        delta = 2 * (a - y) * slope(a, x)
        return (delta * x).mean(), delta.mean()

    return answer


def shared(rate):
    def answer(x, y, w):
        h = (w * x).sigmoid()
        return (2 * (w * h - y) * rate(h, h * (1 - h) * x, w)).mean()

    return answer


@pytest.mark.parametrize(
    ("name", "predict"),
    [
        ("parabola", parabola),
        ("relu_neuron", lambda x, w, b: (w * x + b).clamp(min=0)),
        ("shared_weight", lambda x, w: w / (1 + (-w * x).exp())),
    ],
)
def test_agrees_with_measured_slopes_but_wants_them_derived(name, predict):
    verdict = getattr(exercises, f"check_{name}_gradient")(by_nudging(predict))
    assert verdict and verdict.borrowed, verdict


@pytest.mark.parametrize(
    ("name", "answer", "words"),
    [
        ("parabola", by_nudging(parabola, torch.sum), "not a sum"),
        ("parabola", by_nudging(parabola, lambda s: s.mean() / 2), "twice"),
        ("parabola", by_nudging(parabola, lambda s: -s.mean()), "reversed"),
        ("parabola", moving_x, "p that moves"),
        ("relu_neuron", relu_neuron(lambda a, x: 1), "slope is missing"),
        ("relu_neuron", relu_neuron(lambda a, x: a - a * a), "sigmoid's"),
        ("relu_neuron", relu_neuron(lambda a, x: a), "not by its value"),
        ("relu_neuron", relu_neuron(lambda a, x: x > 0), "sign of z"),
        ("shared_weight", shared(lambda h, dh, w: h), "outer route alone"),
        ("shared_weight", shared(lambda h, dh, w: w * dh), "inner route alone"),
        ("shared_weight", shared(lambda h, dh, w: h * w * dh), "add across"),
        ("shared_weight", shared(lambda h, dh, w: h + dh), "last link"),
        ("shared_weight", shared(lambda h, dh, w: h + w * h * (1 - h)), "first link"),
    ],
)
def test_names_the_mistake(name, answer, words):
    verdict = getattr(exercises, f"check_{name}_gradient")(answer)
    assert not verdict and words in verdict.message


def test_the_slopes_may_come_as_one_tensor():
    def stacked(*case):
        return torch.tensor(by_nudging(parabola)(*case))

    assert exercises.check_parabola_gradient(stacked)
    assert not exercises.check_parabola_gradient(lambda *case: stacked(*case).flip(0))
