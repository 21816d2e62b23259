import pytest
import torch
from torch import nn
from torch.nn import functional as F

from tests.exercises.by_name import check


def torch_size(*left_out, bias=False):
    """Count torch.nn's GPT, but for parameters with one of these in their name."""

    def answer(k, context, d, blocks):
        parts = {
            "embedding": nn.Embedding(k, d),
            "positions": nn.Embedding(context, d),
            "blocks": nn.ModuleList(
                nn.TransformerEncoderLayer(d, 1, 4 * d) for _ in range(blocks)
            ),
            "last_norm": nn.LayerNorm(d),
            "output": nn.Linear(d, k, bias=bias),
        }
        named = nn.ModuleDict(parts).named_parameters()
        return sum(p.numel() for n, p in named if not any(w in n for w in left_out))

    return answer


def size_by_parts(k, context, d, blocks):
    linear = [(d, 3 * d), (d, d), (d, 4 * d), (4 * d, d)]
    block = sum((inputs + 1) * units for inputs, units in linear) + 2 * 2 * d
    return k * d + context * d + blocks * block + 2 * d + d * k


def tied_by_autograd(tokens, G_first, X, G_last):
    W = torch.zeros(G_last.shape[2], X.shape[2], requires_grad=True)
    outputs = F.embedding(tokens, W), F.linear(X, W)
    return torch.autograd.grad(outputs, W, (G_first, G_last))[0]


def tied_by_one_hot(tokens, G_first, X, G_last):
    Y = F.one_hot(tokens, G_last.shape[2]).float()
    return (Y.mT @ G_first + G_last.mT @ X).sum(0)


def tied_by_indexing(tokens, G_first, X, G_last):
    grad = torch.einsum("ntk,ntd->kd", G_last, X)
    grad[tokens] += G_first
    return grad


def low_rank_by_autograd(X, W, U, D, G):
    U, D, X = (part.clone().requires_grad_() for part in (U, D, X))
    return torch.autograd.grad(F.linear(X, W + U @ D), (U, D, X), G)


def low_rank(via_W=1, via_U=1, mean=False):
    def answer(X, W, U, D, G):
        n = len(X) if mean else 1
        grad_X = via_W * G @ W + via_U * G @ U @ D
        return G.T @ (X @ D.T) / n, (G @ U).T @ X / n, grad_X

    return answer


BIASES = "proj_bias", "proj.bias", "linear1.bias", "linear2.bias"
RIGHT = {
    "gpt_size": [torch_size(), size_by_parts],
    "tied_gradient": [tied_by_autograd, tied_by_one_hot],
    "low_rank": [low_rank_by_autograd, low_rank()],
}
WRONG = [
    ("gpt_size", torch_size("positions"), "positions"),
    ("gpt_size", torch_size("output"), "table of their own"),
    ("gpt_size", torch_size(bias=True), "no bias"),
    ("gpt_size", torch_size("last_norm"), "after the last block"),
    ("gpt_size", torch_size("norm"), "layer norms"),
    ("gpt_size", torch_size(*BIASES), "biases"),
    ("gpt_size", torch_size("out_proj"), "mixes the heads"),
    ("gpt_size", lambda *case: size_by_parts(*case) + 1, "is wrong"),
    ("tied_gradient", lambda t, G, X, L: tied_by_one_hot(t, 0 * G, X, L), "last layer"),
    ("tied_gradient", lambda t, G, X, L: tied_by_one_hot(t, G, X, 0 * L), "embedding"),
    ("tied_gradient", lambda *case: tied_by_one_hot(*case) / 2, "mean of the two"),
    ("tied_gradient", tied_by_indexing, "counted once"),
    ("low_rank", low_rank(via_U=0), "through D and U"),
    ("low_rank", low_rank(via_W=0), "through W"),
    ("low_rank", low_rank(mean=True), "mean over the examples"),
    ("low_rank", lambda *case: [low_rank()(*case)[i] for i in (1, 0, 2)], "swapped"),
]


@pytest.mark.parametrize("name", RIGHT)
def test_accepts_right_answers(name):
    for answer in RIGHT[name]:
        verdict = check(name, answer)
        assert verdict, verdict


@pytest.mark.parametrize(("name", "answer", "words"), WRONG)
def test_names_the_mistake(name, answer, words):
    verdict = check(name, answer)
    assert not verdict
    assert words in verdict.message
