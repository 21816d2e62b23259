import pytest
import torch

from tests.exercises.by_name import check


def unrolled(G, H, W_h, length=None):
    """Autograd's gradients of the start and the sums, in an RNN whose states are H."""
    start = torch.zeros(len(W_h), requires_grad=True)
    sums = H.atanh().requires_grad_()
    state, loss = start, 0
    for t in range(H.shape[1]):
        if length and t in range(length, H.shape[1], length):
            state = state.detach()
        from_state = state @ W_h.T
        state = (sums[:, t] + from_state - from_state.detach()).tanh()
        loss += (G[:, t] * state).sum()
    return torch.autograd.grad(loss, (start, sums))


def deltas(G, H, W_h, is_last=lambda t: False, slope=lambda H: 1 - H * H):
    found = [0 * G[:, 0]]
    for t in range(G.shape[1] - 1, -1, -1):
        later = 0 if is_last(t) else found[0] @ W_h
        found.insert(0, (G[:, t] + later) * slope(H[:, t]))
    return torch.stack(found[:-1], dim=1)


def start(finish=lambda delta, W: (delta @ W).sum(0), **slips):
    return lambda G, H, W: finish(deltas(G, H, W, **slips)[:, 0], W)


def cut(is_last):
    return lambda G, H, W, n: deltas(G, H, W, lambda t: is_last(t, n, G.shape[1]))


def piece_by_piece(G, H, W_h, length):
    pieces = zip(G.split(length, 1), H.split(length, 1), strict=True)
    return torch.cat([deltas(*piece, W_h) for piece in pieces], dim=1)


def fading_by_autograd(carry=lambda C: C, share=lambda keep: 1 - keep):
    def answer(X, keep, G):
        X, keep = X.clone().requires_grad_(), keep.clone().requires_grad_()
        states = [torch.zeros(len(keep))]
        for x in X.unbind(1):
            states.append(keep * carry(states[-1]) + share(keep) * x)
        C = torch.stack(states[1:], dim=1)
        return C, *torch.autograd.grad(C, (X, keep), G)

    return answer


def fading_by_powers(lag=1, share=lambda keep: 1 - keep):
    def answer(X, keep, G):
        t = torch.arange(X.shape[1])
        age = (t[:, None] - t)[:, :, None]
        powers = keep**age * (age >= 0)
        C = torch.einsum("tud,nud->ntd", powers, (1 - keep) * X)
        whole = torch.einsum("tud,ntd->nud", powers, G)
        old = C.roll(lag, 1) * (t >= lag)[:, None]
        return [C, share(keep) * whole, (whole * (old - X)).sum((0, 1))]

    return answer


RIGHT = {
    "start_gradient": [lambda *case: unrolled(*case)[0], start()],
    "truncated": [
        lambda *case: unrolled(*case)[1],
        cut(lambda t, n, T: (t + 1) % n == 0),
        piece_by_piece,
    ],
    "fading_mean": [fading_by_autograd(), fading_by_powers()],
}
WRONG = [
    ("start_gradient", start(lambda delta, W: delta.sum(0)), "once more"),
    ("start_gradient", start(lambda delta, W: delta @ W), "add up"),
    ("start_gradient", start(lambda delta, W: (delta @ W).mean(0)), "a mean"),
    ("start_gradient", start(is_last=lambda t: True), "only the first"),
    ("start_gradient", lambda G, H, W: start()(G, H, W.T), "transpose"),
    ("start_gradient", start(slope=lambda H: 1), "slope of tanh is missing"),
    ("start_gradient", start(slope=lambda H: H.cosh() ** -2), "already"),
    ("truncated", cut(lambda t, n, T: True), "No gradient passes"),
    ("truncated", cut(lambda t, n, T: False), "Nothing is cut"),
    ("truncated", cut(lambda t, n, T: t % n == 0), "out by one"),
    ("truncated", cut(lambda t, n, T: (t + 2) % n == 0), "out by one"),
    ("truncated", cut(lambda t, n, T: (T - 1 - t) % n == 0), "from the end"),
    ("truncated", lambda G, H, W, n: piece_by_piece(G, H, W.T, n), "transpose"),
    ("fading_mean", fading_by_autograd(carry=torch.detach), "through the next"),
    ("fading_mean", fading_by_autograd(share=lambda k: 1 - k.detach()), "second route"),
    ("fading_mean", fading_by_powers(lag=0), "state before"),
    ("fading_mean", fading_by_powers(share=lambda keep: 1), "lacks the share"),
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
