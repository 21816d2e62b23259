import pytest
import torch
from torch.nn import functional as F

from tests.exercises.by_name import check


def by_deleting(R):
    rest = [torch.cat([R[:, :j], R[:, j + 1 :]], 1).mean(1) for j in range(R.shape[1])]
    return R - torch.stack(rest, 1)


def by_rescaling(R):
    g = R.shape[1]
    return (R - R.mean(1)[:, None]) * g / (g - 1)


def kl_by_autograd(swap=False, reduction="batchmean"):
    def answer(Z, Z_ref):
        Z = Z.clone().requires_grad_()
        logs = Z_ref.log_softmax(1), Z.log_softmax(1)
        logs = logs[::-1] if swap else logs
        loss = F.kl_div(*logs, reduction=reduction, log_target=True)
        return torch.autograd.grad(loss, Z)[0]

    return answer


def kl_for_P(Z, Z_ref):
    return ((Z.softmax(1) / Z_ref.softmax(1)).log() + 1) / len(Z)


def kl_by_jacobian(Z, Z_ref):
    P = Z.softmax(1)
    jacobian = torch.diag_embed(P) - P[:, :, None] * P[:, None]
    return torch.einsum("nj,njc->nc", kl_for_P(Z, Z_ref), jacobian)


def dpo_by_autograd(log_p, log_ref, beta):
    log_p = log_p.clone().requires_grad_()
    preferred, other = (log_p - log_ref).T
    loss = -F.logsigmoid(beta * (preferred - other)).mean()
    return torch.autograd.grad(loss, log_p)[0]


def dpo_by_softmax(log_p, log_ref, beta):
    P = (beta * (log_p - log_ref)).softmax(1)
    return beta * (P - torch.tensor([1.0, 0.0])) / len(P)


RIGHT = [
    ("leave_one_out", by_deleting),
    ("leave_one_out", by_rescaling),
    ("kl_gradient", kl_by_jacobian),
    ("dpo_gradient", dpo_by_softmax),
]
WRONG = [
    ("leave_one_out", lambda R: R, "No baseline"),
    ("leave_one_out", lambda R: R - by_deleting(R), "That is the baseline"),
    ("leave_one_out", lambda R: R - R.mean(1)[:, None], "own reward"),
    ("leave_one_out", lambda R: R - (R.sum(1)[:, None] - R) / R.shape[1], "g - 1"),
    ("leave_one_out", lambda R: by_deleting(R.T).T, "along a column"),
    ("leave_one_out", lambda R: R - (R.sum() - R) / (R.numel() - 1), "mixes"),
    ("leave_one_out", lambda R: R - (R.sum(1)[:, None] - R) / 2, "is wrong"),
    ("kl_gradient", kl_by_autograd(swap=True), "swapped"),
    ("kl_gradient", kl_by_autograd(reduction="sum"), "their mean"),
    ("kl_gradient", kl_for_P, "through the softmax"),
    ("kl_gradient", lambda Z, ref: Z.softmax(1) * kl_for_P(Z, ref), "every other"),
    ("dpo_gradient", lambda *case: dpo_by_softmax(*case).flip(1), "signs"),
    ("dpo_gradient", lambda p, r, b: dpo_by_softmax(p, 0, b), "reference"),
    ("dpo_gradient", lambda p, r, b: dpo_by_softmax(p, r, b) / b, "factor of beta"),
    ("dpo_gradient", lambda p, r, b: dpo_by_softmax(-p, -r, b), "1 - sigmoid"),
    ("dpo_gradient", lambda p, r, b: dpo_by_softmax(p, r, b) * len(p), "their mean"),
]


@pytest.mark.parametrize(("name", "answer"), RIGHT)
def test_accepts_right_answers(name, answer):
    assert check(name, answer).message == "Correct."


@pytest.mark.parametrize(
    ("name", "answer"),
    [("kl_gradient", kl_by_autograd()), ("dpo_gradient", dpo_by_autograd)],
)
def test_autograd_agrees_but_is_not_the_learners_work(name, answer):
    verdict = check(name, answer)
    assert verdict and verdict.borrowed


@pytest.mark.parametrize(("name", "answer", "words"), WRONG)
def test_names_the_mistake(name, answer, words):
    verdict = check(name, answer)
    assert not verdict
    assert words in verdict.message
