import pytest
import torch

from tests.exercises.by_name import check
from tests.exercises.worked import assert_named, definitions, source_of, verdict

OTHER_STYLES = {
    "rms_norm": """
class RMSNorm(RMSNorm):
    def forward(self, X, *, training):
        r = (X.pow(2).sum(2, True) / X.shape[2] + 1e-5).sqrt()
        return X / r * self.gamma, (X, r)
    def backward(self, G, cache):
        X, r = cache
        self.gamma.grad = torch.einsum("ntd,ntd->d", G, X / r)
        G_r = -(G * self.gamma * X).sum(2, True) / r**2
        return G * self.gamma / r + G_r * X / (X.shape[2] * r)
""",
    "swiglu": """
def back_through(W, G, X):
    W.grad = (G.mT @ X).sum(0)
    return torch.einsum("nth,hd->ntd", G, W)
""",
    "rotation": """
def rotate(X, positions):
    import math
    A = X.clone()
    for i, t in enumerate(positions.tolist()):
        for j in range(0, X.shape[-1], 2):
            phi = t / 10000 ** (j / X.shape[-1])
            c, s = math.cos(phi), math.sin(phi)
            turn = torch.tensor([[c, s], [-s, c]])
            A[..., i, j : j + 2] = X[..., i, j : j + 2] @ turn
    return A
""",
    "windowed_attention": """
def attend(Q, K, V, window):
    E = torch.einsum("nhtd,nud->nhtu", Q, K[:, 0]).div(Q.shape[3] ** 0.5).exp()
    E = E.tril() - E.tril(-window)
    return E @ V / E.sum(3, True), E / E.sum(3, True)
""",
    "rotary_attention": """
class Attention(Attention):
    def _split(self, X):
        return torch.stack(X.split(len(self.W_k), dim=2), dim=1)
    def _join(self, X):
        return torch.cat(X.unbind(1), dim=2)
""",
    "cached_attention": """
def attend_next(layer, x, t, K, V):
    if K.shape[1] == layer.window:
        K, V = K[:, 1:], V[:, 1:]
    x, t = x[:, None], torch.tensor([t])
    K = torch.cat([K, rotate(x @ layer.W_k.T, t)], 1)
    V = torch.cat([V, x @ layer.W_v.T], 1)
    queries = (x @ layer.W_q.T / K.shape[2] ** 0.5).split(K.shape[2], dim=2)
    heads = [sd.softmax(rotate(q, t) @ K.mT) @ V for q in queries]
    return torch.cat(heads, 2)[:, 0] @ layer.W_o.T, K, V
""",
}
BACK, SLOPE = "back, scale = -torch", "(S + gate * (1 - S))"
MISTAKES = [
    ("rms_norm", "scale = ((X", "X = X - X.mean(2, True); scale = ((X", "layer norm"),
    ("rms_norm", " + 1e-5)", ")", "row of zeros"),
    ("rms_norm", " - X_hat * along", "", "route through r"),
    ("rms_norm", "G_hat = G * self.gamma", "G_hat = G", "lacks gamma"),
    ("rms_norm", "(G_hat - X", "(G_hat - G_hat.mean(2, True) - X", "norm's backward"),
    ("rms_norm", "(G_hat * X_hat).mean", "self.gamma * (G * X_hat).mean", "outside"),
    ("rms_norm", "(G_hat * X_hat).mean", "(G * X_hat).mean", "inside its mean"),
    ("rms_norm", "(G_hat * X_hat).mean", "(G_hat * X_hat).sum", "needs a mean"),
    ("rms_norm", "(G_hat - X", "(G_hat + X", "wrong sign"),
    ("rms_norm", "(X * X).mean", "(X * X).sum", "sum of the squares"),
    ("rms_norm", "(X * X).mean(dim=-1", "(X * X).mean(dim=1", "over the positions"),
    ("rms_norm", "(X * X).mean(dim=-1, keepdim=True)", "(X * X).mean()", "whole batch"),
    ("rms_norm", "1e-5).rsqrt()", "1e-5) ** -1", "root is missing"),
    ("rms_norm", "1e-5).rsqrt()", "1e-6).rsqrt()", "You add 1e-6"),
    ("rms_norm", "1e-5).rsqrt()", "1e-8).rsqrt()", "You add 1e-8"),
    ("rms_norm", "return self.gamma * X_hat", "return X_hat", "output lacks gamma"),
    ("rms_norm", "(G * X_hat).sum", "(G * X_hat).mean", "mean over the rows"),
    ("rms_norm", "(G * X_hat).sum", "(G * X_hat / scale).sum", "gamma.grad has X"),
    ("rms_norm", "= (G * X_hat).sum", "= 2 * (G * X_hat).sum", "gamma.grad is 2 times"),
    ("rms_norm", "along) * scale", "along) * -scale", "returns is -1 times"),
    ("rms_norm", "along) * scale", "along) * scale / G.shape[2]", "0.25 for the larg"),
    ("swiglu", "gate = Z * S", "gate = S", "sigmoid alone"),
    ("swiglu", "Z, U = X", "U, Z = X", "swapped roles"),
    ("swiglu", SLOPE, "S", "lacks the route"),
    ("swiglu", SLOPE, "gate * (1 - S)", "only the route"),
    ("rotation", "angles.sin()", "-angles.sin()", "wrong way"),
    ("rotation", "= positions[", "= torch.arange(X.shape[-2])[", "from 0"),
    ("rotation", "arange(0, d_h, 2)", "arange(d_h // 2)", "twice that"),
    ("rotation", "cos], -1)", "cos], -2)", "two halves"),
    ("windowed_attention", " | (age >= window)", "", "not used"),
    ("windowed_attention", "age >= window", "age > window", "one position too long"),
    ("windowed_attention", "(Q * Q.shape[3] ** -0.5)", "Q", "not divided"),
    ("windowed_attention", "(age < 0) | ", "", "sees later positions"),
    (
        "rotary_attention",
        "steps = torch.arange(X",
        "steps = 0 * torch.arange(X",
        "not turned.",
    ),
    (
        "rotary_attention",
        "attend(Q, K, V, self",
        "attend(Q, K, rotate(V, steps), self",
        "values are",
    ),
    ("rotary_attention", BACK, "back, scale = 0 * torch", "not turned back"),
    ("rotary_attention", BACK, "back, scale = torch", "same way again"),
    ("rotary_attention", "), Q.shape[3] ** -0.5", "), 1", "root of d_h"),
    ("rotary_attention", "G_O).sum(", "G_O).mean(", "What backward returns"),
    ("cached_attention", "tensor([t])", "tensor([0])", "not turned"),
    ("cached_attention", "tensor([t])", "tensor([K.shape[1]])", "cache's length"),
    (
        "cached_attention",
        "    d_h, position",
        "    layer = copy(layer); layer.window = 99; d_h, position",
        "grows",
    ),
    ("rms_norm", " + 1e-5).rsqrt()", ".sqrt() + 1e-5) ** -1", "inside the root"),
    ("rms_norm", "X_hat = X * scale", "X_hat = self.kept = X * scale", "on self"),
    ("cached_attention", "None], position)", "None], 0 * position)", "new key is not"),
    ("cached_attention", "* d_h**-0.5", "* x.shape[1] ** -0.5", "root of d."),
    ("cached_attention", " @ layer.W_o.T", "", "not multiplied by W_o"),
    ("cached_attention", "@ layer.W_o.T", "@ layer.W_o", "window 3, and the shapes"),
]


@pytest.mark.parametrize("exercise", OTHER_STYLES)
def test_the_solution_and_another_style_are_correct(exercise):
    for instead in "", OTHER_STYLES[exercise]:
        assert verdict(4, exercise, instead=instead).message == "Correct."


@pytest.mark.parametrize(("exercise", "old", "new", "advice"), MISTAKES)
def test_a_mistake_is_named(exercise, old, new, advice):
    found = verdict(4, exercise, old, new, instead="from copy import copy")
    assert_named(found, advice)


@pytest.mark.parametrize("join", ["torch.cat(pair, -1)", "torch.stack(pair, -1)"])
def test_pairs_taken_by_halves_are_named(join):
    instead = f"""
def rotate(X, positions):
    a, b = X.chunk(2, -1)
    phi = positions[:, None] / 10000 ** (torch.arange(a.shape[-1]) / a.shape[-1])
    pair = a * phi.cos() - b * phi.sin(), a * phi.sin() + b * phi.cos()
    return {join}.reshape(X.shape)
"""
    assert_named(verdict(4, "rotation", instead=instead), "other half")


def test_torchs_forward_pass_is_borrowed():
    instead = """
class RMSNorm(RMSNorm):
    def forward(self, X, *, training):
        A = torch.nn.functional.rms_norm(X, self.gamma.shape, self.gamma, 1e-5)
        return A, super().forward(X, training=training)[1]
"""
    assert verdict(4, "rms_norm", instead=instead).borrowed


def test_writing_from_the_cache_gives_the_logits_of_the_whole_text():
    names, tokens, kept = definitions(source_of(4)), [3, 1, 4, 1, 5, 0, 2, 6, 5], {}
    names["k"] = 7
    model = names["make_model"](8, blocks=2, heads=2, hidden=6, window=3, seed=1)
    found = [names["next_logits"](model, x, t, kept) for t, x in enumerate(tokens)]
    expected, _ = model.forward(torch.tensor([tokens]), training=False)
    torch.testing.assert_close(torch.stack(found), expected[0])


@pytest.mark.parametrize(
    ("exercise", "changes", "advice"),
    [
        ("rotary_attention", {"self.window": "self.w"}, "as self.window"),
        ("cached_attention", {"-layer.window :": ": layer.window"}, "Keep the last"),
        (
            "cached_attention",
            {"[:, -layer.window :]": "", "W_o.T, K, V": "W_o.T, K[:, -3:], V[:, -3:]"},
            "Trim the cache first",
        ),
    ],
)
def test_a_mistake_in_several_places_is_named(exercise, changes, advice):
    source = source_of(4)
    for old, new in changes.items():
        source = source.replace(old, new)
    name = "Attention" if exercise == "rotary_attention" else "attend_next"
    assert_named(check(exercise, definitions(source)[name]), advice)
