"""Parameter groups, `state_dict` and `clip=`, against PyTorch's."""

import pytest
import torch
from torch.testing import assert_close

import scratchdl as sd
from tests.runs import recipes

RULES = [
    ("SGD", {"momentum": 0.5}, {"momentum": 0.9, "lr": 0.3}),
    ("Adam", {"weight_decay": 0.1}, {"betas": (0.5, 0.9), "eps": 0.01}),
    ("AdamW", {"weight_decay": 0.1}, {"weight_decay": 0, "lr": 0.3}),
]


def made(library, name, shared, own):
    model = sd.MLP(36, 4, 3, seed=1).to(torch.float64)
    groups = [{"params": model.weights}, {"params": iter(model.biases), **own}]
    return model, getattr(library, name)(groups, lr=0.1, **shared)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("clip", [0.01, 0.3, 100])
def test_groups_with_a_schedule_and_clipping_take_torchs_steps(rule, clip):
    batches = list(sd.Batches(recipes.pictures(), 4))
    model, optimizer = made(sd, *rule)
    before = optimizer.state_dict()
    sd.train(model, batches, optimizer, 2, schedule=lambda t: 1 - t, clip=clip)
    assert optimizer.state_dict() | {"state": {}} == before

    twin, theirs = made(torch.optim, *rule)
    scheduler = torch.optim.lr_scheduler.LambdaLR(theirs, lambda step: 1 - step / 8)
    for batch in batches * 2:
        twin.backprop(*batch)
        torch.nn.utils.clip_grad_norm_(twin.parameters(), clip)
        theirs.step()
        scheduler.step()
    assert_close(model.parameters(), twin.parameters(), rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("rule", RULES)
def test_a_new_optimizer_goes_on_from_a_state_dict(rule):
    batches = list(sd.Batches(recipes.pictures(), 4))
    (model, optimizer), (twin, first) = made(sd, *rule), made(sd, *rule)
    sd.train(model, batches, optimizer, 2)
    sd.train(twin, batches, first, 1)
    second = getattr(sd, rule[0])(
        [{"params": twin.weights}, {"params": twin.biases}], 9
    )
    state = first.state_dict()
    second.load_state_dict(state)
    sd.train(twin, batches, second, 1)
    assert_close(model.parameters(), twin.parameters(), rtol=0, atol=0)
    assert_close(state["state"], first.state_dict()["state"], rtol=0, atol=0)


def test_a_group_follows_the_optimizer_until_it_is_given_its_own_rate():
    w = torch.zeros(1)
    w.grad, optimizer = torch.ones(1), sd.SGD([w], lr=9)
    optimizer.lr = 1
    for group in optimizer.param_groups:
        group["lr"] *= 0.5
    optimizer.step()
    assert w == -0.5


W = torch.zeros(2)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: sd.SGD([{"params": W, "decay": 0}], 0.1), "no setting 'decay'"),
        (lambda: sd.SGD([{"params": W, "lr": -1}], 0.1), "lr must be a positive"),
        (lambda: sd.Adam([{"params": W}, {"params": [W]}]), "in the groups twice"),
        (lambda: sd.Adam([{"params": W}, W]), "a list of groups"),
        (lambda: sd.Adam({"params": W}), "a list of groups"),
        (lambda: sd.Adam([{"params": []}]), "got no parameters"),
        (lambda: sd.Adam([W]).load_state_dict(sd.SGD([W], 1).state_dict()), "not from"),
        (lambda: sd.Adam([W]).load_state_dict(sd.Adam([W[1:]]).state_dict()), "shapes"),
        (lambda: sd.train(**recipes.listed(), clip=0), "clip.* must be a positive"),
    ],
)
def test_a_slip_is_named(call, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        call()
