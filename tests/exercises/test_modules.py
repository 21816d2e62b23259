import copy

import pytest
import torch
from torch import nn
from torch.nn import functional as F

from tests.exercises.by_name import check


def accumulation(reduction="sum", divisor=lambda n, batches: n, clear="first"):
    def answer(module, batches):
        n = sum(len(X) for X, _ in batches)
        for number, (X, y) in enumerate(batches):
            if clear == "always" or (clear == "first" and number == 0):
                module.zero_grad(set_to_none=False)
            loss = nn.CrossEntropyLoss(reduction=reduction)(module(X), y)
            (loss / divisor(n, batches)).backward()

    return answer


def divided_afterwards(module, batches):
    accumulation(divisor=lambda n, batches: 1)(module, batches)
    for theta in module.parameters():
        theta.grad /= sum(len(y) for _, y in batches)


def one_pass(module, batches):
    module.zero_grad()
    losses = [F.cross_entropy(module(X), y, reduction="none") for X, y in batches]
    torch.cat(losses).mean().backward()


def on_a_copy(module, X, y, score=lambda Z, y: Z.gather(1, y[:, None]).sum()):
    score(copy.deepcopy(module).eval()(X.requires_grad_()), y).backward()
    return X.grad


def by_jacobians(module, X, y, before=nn.Module.eval, after=nn.Module.train):
    mode = module.training
    slopes = torch.autograd.functional.jacobian(before(module), X)
    after(module, mode)
    return torch.stack(
        [slopes[:, :, i][range(len(y)), y].sum(0) for i in range(len(y))]
    )


def by_backward(module, X, y):
    mode = module.training
    module.eval()(X.requires_grad_())[range(len(y)), y].sum().backward()
    module.train(mode)
    return X.grad


def saliency(answer, **options):
    return lambda *case: answer(*case, **options)


def stack(blocks_in=nn.ModuleList, gates_in=nn.ParameterList, start=0.0, chain=True):
    class Stack(nn.Module):
        def __init__(self, blocks):
            super().__init__()
            self.gates = gates_in([nn.Parameter(torch.tensor([start])) for _ in blocks])
            self.blocks = blocks_in(blocks)

        def forward(self, X):
            A = X
            for i, block in enumerate(self.blocks):
                A = A + self.gates[i] * block(A if chain else X)
            return A

    return Stack


class Gated(nn.Module):
    def __init__(self, block):
        super().__init__()
        self.block, self.gate = block, nn.Parameter(torch.tensor(0.0))

    def forward(self, X):
        return X + self.gate * self.block(X)


RIGHT = [
    ("accumulation", accumulation()),
    ("accumulation", divided_afterwards),
    ("saliency", on_a_copy),
    ("saliency", by_jacobians),
    ("gated_stack", stack()),
    ("gated_stack", lambda blocks: nn.Sequential(*map(Gated, blocks))),
]
WRONG = [
    ("accumulation", accumulation(clear="never"), "Clear it first"),
    ("accumulation", accumulation(clear="always"), "last batch"),
    ("accumulation", accumulation("mean", lambda n, b: 1), "sum of the batches'"),
    ("accumulation", accumulation("mean", lambda n, b: len(b)), "equally"),
    ("accumulation", accumulation("sum", lambda n, b: 1), "sum over the examples"),
    ("accumulation", one_pass, "memory at once"),
    ("saliency", saliency(by_jacobians, before=lambda m: m), "eval() first"),
    ("saliency", saliency(by_jacobians, after=lambda m, _: m), "left in evaluation"),
    ("saliency", saliency(by_jacobians, after=lambda m, _: m.train()), "left in train"),
    ("saliency", by_backward, ".grad has changed. "),
    ("saliency", saliency(on_a_copy, score=lambda Z, y: -F.nll_loss(Z, y)), "A mean"),
    ("saliency", saliency(on_a_copy, score=lambda Z, y: Z.max(1)[0].sum()), "highest"),
    ("saliency", saliency(on_a_copy, score=F.cross_entropy), "of the loss"),
    ("gated_stack", stack(blocks_in=list), "nn.ModuleList"),
    ("gated_stack", stack(gates_in=list), "2 gates, and holds 0"),
    ("gated_stack", stack(start=1.0), "start at 1"),
    ("gated_stack", stack(chain=False), "the one before"),
]


@pytest.mark.parametrize(("name", "answer"), RIGHT)
def test_using_torch_is_no_borrowing_here(name, answer):
    verdict = check(name, answer)
    assert verdict.message == "Correct."


@pytest.mark.parametrize(("name", "answer", "words"), WRONG)
def test_names_the_mistake(name, answer, words):
    verdict = check(name, answer)
    assert not verdict
    assert words in verdict.message


@pytest.mark.parametrize(("name", "answer"), RIGHT)
def test_a_check_draws_none_of_the_learners_random_numbers(name, answer):
    before = torch.get_rng_state()
    check(name, answer)
    assert torch.equal(torch.get_rng_state(), before)
