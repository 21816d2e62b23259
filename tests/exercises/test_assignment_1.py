import pytest

from tests.exercises.worked import assert_named, verdict

OTHER_STYLES = {
    "deep_start": """
def start(sizes, seed):
    g, found = torch.Generator().manual_seed(seed), ()
    for d, h in zip(sizes, sizes[1:]):
        W = torch.empty(h, d).normal_(0, (2 / d) ** 0.5, generator=g)
        found += W, torch.zeros(h)
    return found
""",
    "deep_forward": """
def forward(p, X):
    Z = torch.einsum("nd,hd->nh", X, p[0]) + p[1]
    return [X, *forward(p[2:], Z.relu())] if p[2:] else [X, Z]
""",
    "hinge_loss": """
def hinge_loss(Z, y, margin):
    loss, G = 0.0, torch.zeros_like(Z)
    for i, true in enumerate(y.tolist()):
        for j in range(Z.shape[1]):
            if j != true and (cost := float(Z[i, j] - Z[i, true] + margin)) > 0:
                loss += cost
                G[i, j] += 1
                G[i, true] -= 1
    return torch.tensor(loss / len(y)), G / len(y)
""",
    "deep_backward": """
def backward(p, values, delta):
    if not p:
        return []
    A = values[len(p) // 2 - 1]
    earlier = backward(p[:-2], values, delta @ p[-2] * A.sign())
    return earlier + [(A.T @ delta).T, delta.sum(0)]
""",
    "nesterov_step": """
def nesterov_step(ps, vs, gs, lr, mu, decay):
    gs = [g if i % 2 else g + decay * ps[i] for i, g in enumerate(gs)]
    new = [p - lr * (mu * mu * v + (1 + mu) * g) for p, v, g in zip(ps, vs, gs)]
    return [new, [mu * v + g for v, g in zip(vs, gs)]]
""",
    "training_loop": """
def fit(p, X, y, epochs, size, lr, mu, decay, margin, seed):
    g, n = torch.Generator().manual_seed(seed), len(X)
    v, losses, s, S = [0 * t for t in p], [], 0, epochs * -(-n // size)
    for _ in range(epochs):
        order = torch.randperm(n, generator=g)
        losses.append(0)
        for i in range(0, n, size):
            A, labels = forward(p, X[order][i : i + size]), y[order][i : i + size]
            loss, G = hinge_loss(A[-1], labels, margin)
            p, v = nesterov_step(p, v, backward(p, A, G), lr - lr * s / S, mu, decay)
            losses[-1] += loss * len(G) / n
            s += 1
    return p, losses
""",
}
RATE = "(epoch + index / len(batches))"
TAKEN = "(epoch * len(batches) + index)"
MISTAKES = [
    ("deep_start", "(2 / d) ** 0.5 *", "2 / d *", "the variance"),
    ("deep_start", "(2 / d) **", "(2 / units) **", "not from its units"),
    (
        "deep_start",
        "d, generator=generator)\n",
        "d, generator=generator.manual_seed(seed))\n",
        "same draws",
    ),
    ("deep_forward", "Z if is_last else Z.clamp(min=0)", "Z.relu()", "last layer"),
    ("deep_forward", "Z if is_last else Z.clamp(min=0)", "Z", "no ReLU"),
    ("deep_forward", "return values", "return values[1:]", "start with X"),
    ("deep_forward", "return values", "return values[-1]", "scores alone"),
    ("deep_forward", " + parameters[i + 1]", "", "biases are missing"),
    ("hinge_loss", "costs.sum() / n", "costs.sum() / n + margin", "charged too"),
    ("hinge_loss", "None] + margin", "None] + 1", "always 1"),
    ("hinge_loss", "-delta.sum(dim=1)", "0", "true score gets no"),
    ("hinge_loss", "delta / n", "delta", "lacks the loss's 1/n"),
    ("hinge_loss", " / n, delta / n", ", delta", "1/n is missing"),
    (
        "hinge_loss",
        "(costs > 0).to(Z.dtype)",
        "1.0 * (Z - Z[true][:, None] >= -margin); delta[true] = 0",
        "exactly 0",
    ),
    ("deep_backward", "(A > 0)", "(A >= 0)", "units that were off"),
    ("deep_backward", "delta.sum(dim=0)", "delta.mean(dim=0)", "bias's gradient"),
    ("deep_backward", "return gradients", "return gradients[::-1]", "backwards"),
    ("nesterov_step", "sub(g.add(v, alpha=momentum)", "sub(v", "plain momentum"),
    ("nesterov_step", "theta.dim() > 1", "True", "biases decay"),
    ("nesterov_step", "theta.dim() > 1", "False", "Nothing decays"),
    ("nesterov_step", "theta.sub(", "theta.sub_(", "changed its input"),
    ("training_loop", RATE, "0", "stays the same"),
    ("training_loop", RATE, "epoch", "once an epoch"),
    ("training_loop", "index / len", "(index + 1) / len", "one step ahead"),
    (
        "training_loop",
        "size), 0.0",
        "size), 0.0; velocities = [0 * v for v in velocities]",
        "back to zero",
    ),
    (
        "training_loop",
        "len(y), generator=generator",
        "len(y), generator=generator.manual_seed(seed)",
        "same order",
    ),
    ("training_loop", "* len(rows)", "* len(y) / len(batches)", "short batch"),
    ("hinge_loss", "costs.sum() / n", "costs.sum().item() / n", "as a tensor"),
    ("nesterov_step", "theta.sub(", "theta.add(", "parameters, at index 0, is wrong"),
    ("nesterov_step", "new_velocities.append(v)", "", "velocities must hold 2 values"),
    ("training_loop", "rate = lr *", "rate = lr = lr *", "parameters, at index 0,"),
    ("training_loop", RATE, f"{TAKEN} / (len(y) // batch_size)", "S is too small"),
    ("training_loop", RATE, f"{TAKEN} / (len(y) // batch_size + 1)", "S is too large"),
    (
        "training_loop",
        "order.split(batch_size), 0.0",
        "order.split(batch_size)[: len(y) // batch_size], 0.0",
        "left out",
    ),
]


@pytest.mark.parametrize("exercise", OTHER_STYLES)
def test_the_solution_and_another_style_are_correct(exercise):
    for instead in "", OTHER_STYLES[exercise]:
        assert verdict(1, exercise, instead=instead).message == "Correct."


@pytest.mark.parametrize(("exercise", "old", "new", "advice"), MISTAKES)
def test_a_mistake_is_named(exercise, old, new, advice):
    assert_named(verdict(1, exercise, old, new), advice)


def test_a_gradient_from_autograd_is_borrowed():
    instead = """
def hinge_loss(Z, y, margin):
    Z = Z.clone().requires_grad_()
    loss = torch.nn.functional.multi_margin_loss(Z, y, margin=margin) * Z.shape[1]
    loss.backward()
    return loss, Z.grad
"""
    assert verdict(1, "hinge_loss", instead=instead).borrowed
