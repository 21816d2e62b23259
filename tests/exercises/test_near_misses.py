"""Wrong answers that are right on most small cases."""

import pytest
import torch

from scratchdl import exercises


def free_bits_by_means_alone(M, R, floor):
    is_above = (M**2 / 2).mean(dim=0) > floor
    return is_above * M / len(M), is_above * ((2 * R).exp() - 1) / len(M)


def bound_shifted_by_the_first(log_w):
    return log_w[:, 0] + (log_w - log_w[:, :1]).exp().mean(dim=1).log()


def midpoint_by_adding_up_the_time(velocity, X, count):
    t, dt = 0, 1 / count
    while t < 1:
        X, t = X + dt * velocity(X + dt / 2 * velocity(X, t), t + dt / 2), t + dt
    return X


def dilated_with_the_gap_as_the_count(X, W, G, gap):
    grad_W, grad_X = torch.zeros_like(W), G.clone()
    for j in range(gap):
        shift = (j + 1) * gap
        grad_W[j] = (G[:, shift:] * X[:, :-shift]).sum(dim=(0, 1))
        grad_X[:, :-shift] += W[j] * G[:, shift:]
    return grad_W, grad_X


def fewest_after_shrinking_the_vocabulary(word, vocabulary):
    vocabulary -= {token for token in vocabulary if len(token) > 1}
    return len(word)


@pytest.mark.parametrize(
    ("check", "answer"),
    [
        (exercises.check_free_bits, free_bits_by_means_alone),
        (exercises.check_importance_bound, bound_shifted_by_the_first),
        (exercises.check_midpoint, midpoint_by_adding_up_the_time),
        (exercises.check_dilated_gradients, dilated_with_the_gap_as_the_count),
        (exercises.check_fewest_tokens, fewest_after_shrinking_the_vocabulary),
    ],
)
def test_it_is_not_marked_correct(check, answer):
    verdict = check(answer)
    assert not verdict and " raised " not in verdict.message
