import pytest
import torch
from torch.testing import assert_close

import scratchdl as sd
from tests.twins import torch_twin


@pytest.mark.parametrize("momentum", [0, 0.9])
@pytest.mark.parametrize("weight_decay", [0, 0.01])
def test_sgd_ends_at_the_same_weights_as_torchs(mnist, momentum, weight_decay):
    def run(rule):
        model = sd.MLP(784, 20, 10, seed=1)
        optimizer = rule(
            model.parameters(), lr=0.1, momentum=momentum, weight_decay=weight_decay
        )
        batches = sd.Batches(mnist[0], 128, shuffle=True, seed=1)
        sd.train(model, batches, optimizer, 2, progress=False)
        return model.parameters()

    assert_close(run(sd.SGD), run(torch.optim.SGD), rtol=0, atol=0)


@pytest.mark.parametrize("rule", [sd.SGD, torch.optim.SGD])
def test_cosine_decay_matches_torchs_scheduler(mnist, rule):
    model, batches = sd.SoftmaxRegression(784, 10, seed=1), sd.Batches(mnist[0], 300)
    twin = torch_twin(model)
    theirs = torch.optim.SGD(twin.parameters(), lr=0.1)
    scheduler = torch.optim.lr_scheduler.CosineAnnealingLR(theirs, 2 * len(batches))
    for images, labels in [*batches, *batches]:
        theirs.zero_grad()
        torch.nn.functional.cross_entropy(twin(images), labels).backward()
        theirs.step()
        scheduler.step()

    ours = rule(model.parameters(), lr=0.1)
    sd.train(model, batches, ours, 2, schedule=sd.cosine_decay, progress=False)
    assert_close(model.parameters(), list(twin.parameters()))
    assert (ours.lr if rule is sd.SGD else ours.param_groups[0]["lr"]) == 0.1


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"lr": 0}, "learning rate"),
        ({"lr": -0.1}, "learning rate"),
        ({"lr": float("nan")}, "learning rate"),
        ({"lr": 0.1, "momentum": 1}, "momentum"),
        ({"lr": 0.1, "weight_decay": -1}, "weight_decay"),
    ],
)
def test_a_bad_setting_is_named(settings, cause):
    with pytest.raises(ValueError, match=cause):
        sd.SGD([torch.zeros(1)], **settings)


def test_sgd_serves_in_an_autograd_loop():
    w = torch.tensor(1.0, requires_grad=True)
    optimizer = sd.SGD([w], lr=0.25)
    for _ in range(3):
        optimizer.zero_grad()
        (w * w).backward()
        optimizer.step()
    assert w == 0.125


@pytest.mark.parametrize("name", ["Adam", "AdamW"])
@pytest.mark.parametrize(
    "settings", [{}, {"lr": 0.1, "betas": (0.5, 0.9), "eps": 0.01, "weight_decay": 0.2}]
)
def test_adam_matches_torchs_at_every_step(name, settings):
    generator = torch.Generator().manual_seed(1)
    ours, theirs = ([*torch.linspace(-1, 1, 8).double().view(2, 4)] for _ in range(2))
    rules = (
        getattr(sd, name)(ours, **settings),
        getattr(torch.optim, name)(theirs, **settings),
    )
    for step in range(30):
        gradients = [*torch.randn(2, 4, generator=generator).double()]
        for parameters, rule in zip((ours, theirs), rules, strict=True):
            parameters[0].grad = gradients[0]
            parameters[1].grad = gradients[1] if step % 3 else None
            rule.step()
        assert_close(ours, theirs, rtol=0, atol=1e-13)


@pytest.mark.filterwarnings("ignore:The epoch parameter")  # older torch's, of itself
def test_a_learners_optimizer_follows_a_warm_up_as_torchs_scheduler_does(mnist):
    class Recording:
        __slots__ = ("lr", "rates")

        def step(self):
            self.rates.append(self.lr)

    ours = Recording()
    ours.lr, ours.rates = 0.1, []
    model, batches = sd.MLP(784, 10), sd.Batches(mnist[1], 25)
    sd.train(model, batches, ours, 1, schedule=sd.warm_up(0.25), progress=False)

    rule, kinds = torch.optim.SGD(model.parameters(), 0.1), torch.optim.lr_scheduler
    phases = [kinds.LinearLR(rule, 1e-12, 1, 5), kinds.CosineAnnealingLR(rule, 15)]
    scheduler = kinds.SequentialLR(rule, phases, [5])
    for rate in ours.rates:
        assert rate == pytest.approx(scheduler.get_last_lr()[0], abs=1e-9)
        rule.step()
        scheduler.step()
    assert len(ours.rates) == 20 and ours.lr == 0.1
    with pytest.raises(TypeError, match=r"sd\.warm_up\(\)"):
        sd.train(model, batches, ours, 1, schedule=sd.warm_up)
