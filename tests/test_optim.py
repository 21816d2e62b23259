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
