import math

import pytest
import torch
from torch.nn import functional as F

from tests.exercises.by_name import check


def torch_padded(Q, K, V, lengths):
    is_seen = torch.arange(K.shape[1]) < lengths[:, None]
    return F.scaled_dot_product_attention(Q, K, V, is_seen[:, None])


def cut_short(Q, K, V, lengths):
    return torch.stack(
        [
            (q @ k[:length].T / q.shape[1] ** 0.5).softmax(1) @ v[:length]
            for q, k, v, length in zip(Q, K, V, lengths, strict=True)
        ]
    )


def padded(score=-math.inf, axis=1, extra=0, power=0.5):
    def answer(Q, K, V, lengths):
        S = Q @ K.mT / Q.shape[2] ** power
        hidden = torch.arange(K.shape[1]) >= lengths[:, None] + extra
        return torch.where(hidden.unsqueeze(axis), score, S).softmax(2) @ V

    return answer


def zero_values(Q, K, V, lengths):
    is_seen = torch.arange(K.shape[1]) < lengths[:, None]
    return F.scaled_dot_product_attention(Q, K, V * is_seen[..., None])


def distances(G_S):
    steps = torch.arange(G_S.shape[2])
    return (steps[:, None] - steps).clamp(min=0)


def distance_by_autograd(G_S):
    table = torch.zeros(G_S.shape[1:3], requires_grad=True)
    return torch.autograd.grad((G_S * table[:, distances(G_S)]).sum(), table)[0]


def distance_by_loops(G_S):
    grad = torch.zeros(G_S.shape[1:3])
    for t in range(G_S.shape[2]):
        for u in range(t + 1):
            grad[:, t - u] += G_S[:, :, t, u].sum(0)
    return grad


def diagonals(sign=-1, examples=torch.sum, uses=torch.sum):
    def answer(G_S):
        G, gaps = examples(G_S, 0), range(G_S.shape[2])
        return torch.stack([uses(G.diagonal(sign * g, 1, 2), 1) for g in gaps], 1)

    return answer


def as_two_keys(O_1, c_1, O_2, c_2):
    both = torch.cat([c_1, c_2], 1)
    joined = both.softmax(1)[:, None] @ torch.stack([O_1, O_2], 1)
    return joined[:, 0], both.logsumexp(1, keepdim=True)


def by_sums(shift):
    def answer(O_1, c_1, O_2, c_2):
        m = shift(c_1, c_2)
        a, b = (c_1 - m).exp(), (c_2 - m).exp()
        return (a * O_1 + b * O_2) / (a + b), m + (a + b).log()

    return answer


def by_total(total):
    def answer(O_1, c_1, O_2, c_2):
        c = total(c_1, c_2)
        return (c_1 - c).exp() * O_1 + (c_2 - c).exp() * O_2, c

    return answer


RIGHT = {
    "padded_attention": [torch_padded, cut_short, padded(), padded(score=-1e9)],
    "distance_gradient": [distance_by_autograd, distance_by_loops, diagonals()],
    "attention_in_parts": [
        as_two_keys,
        by_sums(torch.maximum),
        by_total(torch.logaddexp),
    ],
}
WRONG = [
    ("padded_attention", padded(extra=9), "still gets its share"),
    ("padded_attention", padded(score=0), "exp(0)"),
    ("padded_attention", zero_values, "after the softmax"),
    ("padded_attention", padded(axis=2), "hide rows"),
    ("padded_attention", padded(axis=2, score=-1e9), "hide rows"),
    ("padded_attention", padded(extra=1), "count from 0"),
    ("padded_attention", padded(power=0), "not divided"),
    ("distance_gradient", lambda G_S: G_S.sum(0).sum(1), "key's place"),
    ("distance_gradient", diagonals(sign=1), "above the diagonal"),
    ("distance_gradient", lambda G_S: distance_by_loops(G_S).flip(1), "in reverse"),
    ("distance_gradient", diagonals(examples=torch.mean), "over the examples"),
    ("distance_gradient", diagonals(uses=torch.mean), "entry's uses"),
    ("distance_gradient", diagonals(-1, torch.mean, torch.mean), "entry's uses"),
    (
        "attention_in_parts",
        lambda A, a, B, b: ((A + B) / 2, a.logaddexp(b)),
        "count equally",
    ),
    (
        "attention_in_parts",
        lambda A, a, B, b: ((a * A + b * B) / (a + b), a.logaddexp(b)),
        "by c itself",
    ),
    (
        "attention_in_parts",
        lambda A, a, B, b: (as_two_keys(A, a, B, b)[0], a + b),
        "sums that add",
    ),
    ("attention_in_parts", by_sums(lambda a, b: 0), "overflows"),
    ("attention_in_parts", by_total(lambda a, b: (a.exp() + b.exp()).log()), "overfl"),
    ("attention_in_parts", lambda *case: as_two_keys(*case)[::-1], "swapped"),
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
