import pytest
import torch

from tests.exercises.worked import assert_named, verdict

UNFOLDED = """
def windows(X, size, stride):
    padded = pad(X, [0, 0] + [size // 2] * 4)
    return padded.unfold(1, size, stride).unfold(2, size, stride)

def depthwise(X, W, stride):
    return torch.einsum("nrqcuv,uvc->nrqc", windows(X, len(W), stride), W)
"""
OTHER_STYLES = {
    "depthwise": UNFOLDED,
    "depthwise_layer": UNFOLDED
    + """
class Depthwise:
    def __init__(self, W, stride):
        self.W, self.s = W.clone(), stride
    def forward(self, X, *, training):
        return depthwise(X, self.W, self.s), X
    def backward(self, G, X):
        U = windows(X, len(self.W), self.s)
        self.W.grad = torch.einsum("nrqcuv,nrqc->uvc", U, G)
        spread = torch.zeros_like(X)
        spread[:, :: self.s, :: self.s] = G
        return depthwise(spread, self.W.flip(0, 1), 1)
""",
    "group_norm": """
class GroupNorm:
    def __init__(self, gamma, beta, groups):
        self.gamma, self.beta, self.groups = gamma, beta, groups
    def mean(self, X):
        parts = X.chunk(self.groups, dim=3)
        return torch.cat([p.mean((1, 2, 3), True).expand_as(p) for p in parts], 3)
    def forward(self, X, *, training):
        s = (self.mean(X * X) - self.mean(X) ** 2 + 1e-5).sqrt()
        H = (X - self.mean(X)) / s
        return H * self.gamma + self.beta, (H, s)
    def backward(self, G, cache):
        H, s = cache
        self.gamma.grad, self.beta.grad = (G * H).sum((0, 1, 2)), G.sum((0, 1, 2))
        G = G * self.gamma
        return G / s - self.mean(G) / s - H * self.mean(G * H) / s
""",
    "global_mean": """
class GlobalMean:
    def forward(self, X, *, training):
        return X.mean(1).mean(1), torch.ones_like(X) / X[0, :, :, 0].numel()
    def backward(self, G, shares):
        return torch.einsum("nc,nrqc->nrqc", G, shares)
""",
    "channel_gate": """
class Gate(Gate):
    def forward(self, X, *, training):
        M = X.flatten(1, 2).mean(1)
        S = 1 / (1 + (-self.b - M @ self.W.T).exp())
        return torch.einsum("nrqc,nc->nrqc", X, S), (X, M, S)
""",
    "lamb": """
class Lamb:
    def __init__(self, parameters, lr, decay):
        self.parameters, self.lr, self.decay, self.past = parameters, lr, decay, []
    def mean(self, values, keep):
        shares = [keep**age for age in range(len(values))]
        return sum(s * x for s, x in zip(shares, values[::-1])) / sum(shares)
    def step(self):
        self.past.append([p.grad for p in self.parameters])
        for p, gs in zip(self.parameters, zip(*self.past)):
            v = self.mean([g * g for g in gs], 0.99)
            u = self.mean(gs, 0.9) / (v**0.5 + 1e-6)
            if p.ndim != 1:
                u = u + self.decay * p
                u = u * torch.where(p.norm() * u.norm() > 0, p.norm() / u.norm(), 1)
            p.data -= self.lr * u
""",
}
MISTAKES = [
    ("depthwise", "4), len(W), stride)", "4), len(W), 1)", "stride is not used"),
    ("depthwise", "border = len(W) // 2", "border = 0", "border of zeros"),
    ("depthwise", "s, W.flatten", "s, W.transpose(0, 1).flatten", "are swapped"),
    ("depthwise_layer", "stack(sums)", "stack(sums).div(len(X))", "holds the 1/n"),
    ("depthwise_layer", "self.W.flatten", "self.W.flip(0, 1).flatten", "is turned"),
    ("depthwise_layer", "view.addcmul_(G, w)", "view[:] = G * w", "backward returns"),
    ("depthwise_layer", "self.W.grad = ", "", "must set self.W.grad"),
    (
        "depthwise_layer",
        "padded = pad(X",
        "raise NotImplementedError; pad(X",
        "The output is right. Now write backward.",
    ),
    ("group_norm", "variance + 1e-5", "variance", "Add epsilon"),
    ("group_norm", "means.unflatten", "means.mean(0, True).unflatten", "the batch"),
    ("group_norm", " - via_mean", "", "through the mean"),
    ("group_norm", " - X_hat * via_spread", "", "through the spread"),
    ("group_norm", " - via_mean - X_hat * via_spread", "", "mean and spread"),
    (
        "group_norm",
        "return (G * self.gamma - via_mean - X_hat * via_spread)",
        "mean = lambda A: self._by_group(A.mean((1, 2)))\n"
        "        return self.gamma * (G - mean(G) - X_hat * mean(G * X_hat))",
        "gamma differs within a group",
    ),
    ("global_mean", "(1, 2)), X.shape", "(2, 3)), X.shape", "come last"),
    ("channel_gate", "* S * (1 - S)", "* S.mul_(1 - S)", "a second time"),
    ("global_mean", "G / (rows * columns)", "G", "whole gradient"),
    ("channel_gate", "M @ self.W.T", "M @ self.W", "transpose"),
    ("channel_gate", " + via_gate[:, None, None]", "", "route through the gate."),
    ("channel_gate", " / (X.shape[1] * X.shape[2])", "", "number of pixels"),
    ("channel_gate", " * S * (1 - S)", "", "sigmoid's slope"),
    ("lamb", "* ratio * u", "* u", "AdamW"),
    ("lamb", "theta.dim() > 1", "True", "one axis"),
    ("lamb", "self.t += 1", "self.t = 10**6", "correction"),
    ("lamb", "self.decay * theta", "0", "decay is missing"),
    ("lamb", "if norm and step", "if step", "never move"),
    ("lamb", "if norm and step", "if norm", "ZeroDivisionError"),
    ("lamb", "theta -= self", "theta = theta - self", "in place"),
    (
        "lamb",
        "-= self.lr",
        "-= vars(self).setdefault('was', self.lr)",
        "first learning",
    ),
    ("lamb", "(v_hat.sqrt() + 1e-6)", "(v_hat + 1e-6).sqrt()", "outside the root"),
    ("lamb", "+ 1e-6)", "+ 1e-8)", "Here it is 1e-6"),
    ("group_norm", "(variance + 1e-5).rsqrt()", "1 / (variance**0.5 + 1e-5)", "inside"),
    (
        "depthwise_layer",
        "return depthwise(",
        "self.X = X; return depthwise(",
        "on self",
    ),
    ("channel_gate", "S = (M @", "S = self.S = (M @", "on self"),
]


@pytest.mark.parametrize("exercise", OTHER_STYLES)
def test_the_solution_and_another_style_are_correct(exercise):
    for instead in "", OTHER_STYLES[exercise]:
        assert verdict(2, exercise, instead=instead).message == "Correct."


@pytest.mark.parametrize(("exercise", "old", "new", "advice"), MISTAKES)
def test_a_mistake_is_named(exercise, old, new, advice):
    assert_named(verdict(2, exercise, old, new), advice)


def test_torchs_convolution_is_borrowed():
    instead = """
def depthwise(X, W, stride):
    X, filters = X.permute(0, 3, 1, 2), W.permute(2, 0, 1)[:, None]
    A = torch.conv2d(X, filters, None, stride, len(W) // 2, 1, len(filters))
    return A.permute(0, 2, 3, 1)
"""
    assert verdict(2, "depthwise", instead=instead).borrowed


def test_a_backward_pass_by_autograd_is_borrowed():
    instead = """
class Gate(Gate):
    def backward(self, G, cache):
        leaves = [x.requires_grad_() for x in (cache[0].clone(), self.W, self.b)]
        A, _ = self.forward(leaves[0], training=True)
        G, self.W.grad, self.b.grad = torch.autograd.grad(A, leaves, G)
        return G
"""
    assert verdict(2, "channel_gate", instead=instead).borrowed


def test_looking_for_a_missing_keepdim_leaks_no_warning(recwarn, request):
    request.addfinalizer(lambda: torch.set_warn_always(False))
    torch.set_warn_always(True)
    assert_named(verdict(2, "channel_gate", "delta.T @ M", "M.T @ delta"), "W.grad")
    assert not recwarn.list
