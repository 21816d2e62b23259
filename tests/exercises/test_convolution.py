import pytest
import torch
from torch.nn import functional as F

from scratchdl.course.exercises import (
    check_average_pool,
    check_input_gradient,
    check_output_side,
)


def counted(side, size, stride, padding):
    return len(range(-padding, side + padding - size + 1, stride))


def pooled(X, G, share=0.25, spread=lambda G: torch.kron(G, torch.ones(1, 1, 2, 2))):
    n, channels, rows, columns = G.shape
    return X.reshape(n, channels, rows, 2, columns, 2).mean((3, 5)), share * spread(G)


def scattered(G, W):
    (n, _, rows, columns), size = G.shape, W.shape[-1]
    grad = torch.zeros(n, W.shape[1], rows + size - 1, columns + size - 1)
    for u in range(size):
        for v in range(size):
            share = torch.einsum("nhrc,hd->ndrc", G, W[:, :, u, v])
            grad[:, :, u : u + rows, v : v + columns] += share
    return grad


def test_right_answers_pass():
    assert str(check_output_side(counted)) == "Correct."
    assert str(check_average_pool(pooled)) == "Correct."
    assert str(check_input_gradient(scattered)) == "Correct."


def test_torchs_own_function_is_no_answer():
    verdict = check_input_gradient(lambda G, W: F.conv_transpose2d(G, W))
    assert "does the work" in verdict.message


@pytest.mark.parametrize(
    ("check", "answer", "words"),
    [
        (check_output_side, lambda s, k, t, p: (s + p - k) // t + 1, "both ends"),
        (check_output_side, lambda *case: counted(*case) - 1, "one more place"),
        (check_output_side, lambda s, k, t, p: (s + 2 * p - k) / t + 1, "Round down"),
        (check_average_pool, lambda X, G: pooled(X, G, share=1), "rate below 1"),
        (
            check_average_pool,
            lambda X, G: pooled(X, G, spread=lambda G: G.tile(2, 2)),
            "tiled",
        ),
        (check_input_gradient, lambda G, W: scattered(G, W.flip(2, 3)), "not turned"),
        (check_input_gradient, lambda G, W: scattered(G, W.flip(2)), "not upside"),
        (check_input_gradient, lambda G, W: scattered(G, W.flip(3)), "not from left"),
    ],
)
def test_names_the_mistake(check, answer, words):
    verdict = check(answer)
    assert not verdict and words in verdict.message
