# %% [markdown]
r"""
# Three surprises

You can now derive every gradient in a network. That does not mean that you, or anyone,
can predict what training will do. This course gave you three rules of thumb:

1. A model with more capacity overfits more.
2. When the validation results stop improving, stop training.
3. Keep the learning rate low enough for the curvature of the loss.

Here you see each of them fail, in a few seconds. For example, this network has learned
its training set long before it gets its test set right:

{{ grokking }}

For each surprise we say what is understood, and what is not.

## Double descent

We take 500 digits, shrink them to 14 × 14 pixels, and fit ever wider networks to them.
To make that quick, the hidden layer keeps its random starting weights, and only the
last layer learns. The hidden activations are then called **random features**.
"""

# %%
import math
import time

import matplotlib.pyplot as plt
import torch

import scratchdl as sd
from scratchdl import layers

plt.style.use(sd.plots.STYLE)


def seeded(seed):
    return torch.Generator().manual_seed(seed)


def shrunk(images, side):
    """The means of small squares, shape (n, side * side)."""
    squares = images.reshape(-1, side, 28 // side, side, 28 // side)
    return squares.mean(dim=(2, 4)).flatten(1)


train_set, test_set = sd.load_mnist()
parts = {
    "training": train_set[:500],
    "validation": train_set[500:1500],
    "test": test_set[:2000],
}
W_random = torch.randn(4000, 196, generator=seeded(1)) / 14
features = {
    name: sd.relu(shrunk(images, 14) @ W_random.T).double()
    for name, (images, _) in parts.items()
}
labels = {name: y for name, (_, y) in parts.items()}
targets = sd.one_hot(labels["training"], 10).double()

# %% [markdown]
r"""
Let $A$ be the `(n, h)` features, $Y$ the `(n, k)` one-hot targets and $W$ the last
layer's `(k, h)` weights. The loss is the sum of the squared errors, plus $\lambda$
times the sum of the squared weights. That penalty is
[weight decay](overfitting.py#weight-decay), here without its factor of a half. Such a fit is called
**ridge regression**, or **least squares** if $\lambda$ is zero. Its gradient is

$$\frac{\partial L}{\partial W} = 2\,(A W^\top - Y)^\top A + 2 \lambda W.$$

We can find where that is zero with no steps at all. Try weights that are a mix of the
examples' own features, $W = C^\top A$, for some `(n, k)` matrix $C$. The gradient
becomes $2\,(A A^\top C - Y + \lambda C)^\top A$, and that is zero if

$$(A A^\top + \lambda I)\,C = Y.$$

$I$ is the identity matrix. These are $n$ linear equations for each class, which
`torch.linalg.solve` solves. To fit without weight decay, we take a $\lambda$ that is
only just above zero, so that the equations always have a solution.
"""


# %%
def first_features(name, h):
    return features[name][:, :h] / math.sqrt(h)  # rows of like norm at any h


def fit_last_layer(h, ridge=1e-10):
    A = first_features("training", h)
    identity = torch.eye(len(A), dtype=A.dtype)
    return torch.linalg.solve(A @ A.T + ridge * identity, targets).T @ A


def error_rate(W, name):
    Z = first_features(name, W.shape[1]) @ W.T
    return (Z.argmax(dim=1) != labels[name]).double().mean().item()


some_A, some_W = first_features("training", 100), fit_last_layer(100, 0.01)
slopes = 2 * (some_A @ some_W.T - targets).T @ some_A + 2 * 0.01 * some_W
print(f"the largest entry of the gradient: {slopes.abs().max():.0e}")

# %% [markdown]
r"""
Now we try widths from 10 to 4,000. We do it again with weight decay, whose strength we
choose on the validation set, for a width of 500.
"""

# %% alt="Error rate against the width, on a logarithmic axis. The training error falls to zero. The test error falls, rises to a sharp peak at a width of 500, and falls again to its lowest value. With weight decay it falls with no peak."
widths = [10, 20, 50, 100, 150, 200, 300, 400, 460, 500]
widths += [540, 600, 800, 1200, 2000, 4000]
best_ridge = min(
    [1e-4, 1e-3, 1e-2, 1e-1],
    key=lambda ridge: error_rate(fit_last_layer(500, ridge), "validation"),
)
plain = {h: fit_last_layer(h) for h in widths}
decayed = {h: fit_last_layer(h, best_ridge) for h in widths}

for fits, part, style, label in [
    (plain, "test", "o-", "test"),
    (decayed, "test", "--", "test, with weight decay"),
    (plain, "training", ":", "training"),
]:
    percent = [100 * error_rate(fits[h], part) for h in widths]
    plt.semilogx(widths, percent, style, markersize=4, label=label)
plt.xlabel("width")
plt.ylabel("error rate (%)")
plt.legend(loc="upper left")
plt.show()

# %% tags=["build"]
from site_build import (
    expect,
    expect_correct,
    expect_on_full_data,
    quote,
    run_details,
    table,
)

free_W = some_W.clone().requires_grad_()
squares = (some_A @ free_W.T - targets).square().sum()
(squares + 0.01 * free_W.square().sum()).backward()
expect(slopes.abs().max() < 1e-8, "our gradient is zero at the solution")
expect(free_W.grad.abs().max() < 1e-8, "so is autograd's")

rates = {h: error_rate(W, "test") for h, W in plain.items()}
norms = {h: W.norm().item() for h, W in plain.items()}
dip = min((h for h in widths if h < 500), key=rates.get)
table(
    ["Width", "Training error", "Test error", "Norm of $W$"],
    [
        [
            f"{h:,}",
            f"{error_rate(plain[h], 'training'):.0%}",
            f"{rates[h]:.0%}",
            f"{norms[h]:,.0f}",
        ]
        for h in (dip, 500, 4000)
    ],
    text=0,
)
with_decay = [error_rate(decayed[h], "test") for h in widths]
for holds, claim in [
    (max(widths[2:], key=rates.get) == 500, "the peak is at 500"),
    (rates[500] > rates[dip] + 0.3, "the error rises"),
    (rates[4000] < rates[dip] - 0.03, "the widest is best"),
    (error_rate(plain[4000], "training") == 0, "the widest fits all"),
    (norms[500] > 10 * max(norms[dip], norms[4000]), "the norm peaks too"),
    (torch.tensor(with_decay).diff().max() < 0.03, "decay removes the peak"),
]:
    expect_on_full_data(holds, f"{claim}: {rates}, {norms}, {with_decay}")
quote(peak=f"{rates[500]:.0%}", widest=f"{rates[4000]:.0%}")

# %% [markdown]
r"""
The left half is the story of [Overfitting](overfitting.py): the test error falls, and
then rises. At a width of 500 it is {{ peak }}, and random guesses would be wrong 90% of the time. But then it
falls again, to {{ widest }}, which is lower than any narrow network's. Belkin and
others (arXiv:1812.11118) named this **double descent**.

**What is understood.** The peak is where the width equals the number of examples. There
each class has 500 weights to satisfy 500 equations, so the model can just fit every
target exactly. This is the **interpolation threshold**. Only one set of weights does
it, and the table shows how large they are. Large weights turn a small difference in a
new image into a large difference in the output.

A wider model is **overparameterised**: many sets of weights fit exactly. Our formula
picks the one with the smallest norm, and more features give it more to choose from, so
the norm falls again. Gradient descent from zero picks the same one, as
[exercise 1](#exercises) shows. Such a preference, which comes from the training method
and not from the loss, is called **implicit regularisation**. Weight decay tests this
account: it keeps the weights small, and the peak is gone. For linear models like this
one, the whole curve has been derived, under simple assumptions about the data (Hastie and others, arXiv:1903.08560).

**What is not.** Deep networks in which every layer learns show double descent too, most
clearly when some labels are wrong (Nakkiran and others, arXiv:1912.02292). They have no
formula like ours. No accepted theory says which of the many exact fits their training
picks, or predicts how well it will generalise.

## Grokking

The next task is addition **modulo** 41: add two numbers from 0 to 40, and keep the
remainder after dividing by 41. So $30 + 20$ gives 9. We train on a random half of all
such sums, and test on the other half. Each number is a one-hot row, so the network is
not even told that 3 comes after 2.

The network follows Gromov (arXiv:2301.02679). It has one hidden layer, whose activation
function is the square. The slope of $x^2$ is $2x$. Our loss is the cross-entropy.
"""


# %%
class Square(layers.Layer):
    def forward(self, X, *, training):
        return X * X, X

    def backward(self, G, X):
        return 2 * X * G


MODULUS = 41
shuffled = torch.randperm(MODULUS**2, generator=seeded(1))
pairs = torch.stack([shuffled // MODULUS, shuffled % MODULUS], dim=1)
pair_X = sd.one_hot(pairs, MODULUS).flatten(1)  # (1681, 82)
pair_y = pairs.sum(dim=1) % MODULUS
seen, unseen = slice(0, 840), slice(840, None)

probe = torch.randn(3, 5, generator=seeded(1))
print(sd.check_layer(Square(), probe))

# %% [markdown]
r"""
Each step uses the whole training set. The weights start at three times their usual
size, which makes memorising easy. We train once with [AdamW's](deep-networks.py#adamw)
weight decay, and once without.
"""


# %%
def learn_to_add(weight_decay, steps=1000, seed=1):
    """Every ten steps: the step, both accuracies and the first weights."""
    model = sd.Sequential(
        layers.Linear(2 * MODULUS, 128, bias=False),
        Square(),
        layers.Linear(128, MODULUS, bias=False),
        seed=seed,
    )
    for theta in model.parameters():
        theta *= 3
    settings = {"betas": (0.9, 0.98), "weight_decay": weight_decay}
    optimizer, log = sd.AdamW(model.parameters(), 0.005, **settings), []
    for step in range(steps + 1):
        if step % 10 == 0:
            right = 100 * (model.predict(pair_X) == pair_y).float()
            W = model.layers[0].weight.clone()
            log.append((step, right[seen].mean(), right[unseen].mean(), W))
        model.backprop(pair_X[seen], pair_y[seen])
        optimizer.step()
    return zip(*log, strict=True)


began = time.perf_counter()
times, on_seen, on_unseen, snapshots = learn_to_add(weight_decay=1)
seconds = time.perf_counter() - began
_, _, without_decay, _ = learn_to_add(weight_decay=0)

# %% name="grokking" alt="Accuracy against the step. Training accuracy reaches 100 percent in about a hundred steps. Test accuracy stays near zero for hundreds of steps, and then climbs to 100 percent. Without weight decay it stays near zero."
plt.plot(times, on_seen, ":", color="C2", label="training")
plt.plot(times, on_unseen, label="test")
plt.plot(times, without_decay, "--", label="test, no weight decay")
plt.xlabel("step")
plt.ylabel("accuracy (%)")
plt.legend(loc="center right")
plt.show()

# %% tags=["build"]
run_details("seed 1", seconds)
expect(sd.check_layer(Square(), probe), "the square's gradient is right")
expect(max(on_unseen) >= 95, f"it generalises: {max(on_unseen)}")
fitted = next(i for i, right in enumerate(on_seen) if right == 100)
grokked = next(i for i, right in enumerate(on_unseen) if right >= 95)
expect(on_unseen[fitted] < 5, f"first it memorises: {on_unseen[fitted]}")
expect(grokked > 2.5 * fitted, f"much later: {fitted}, {grokked}")
expect(max(without_decay) < 10, f"decay matters: {max(without_decay)}")
quote(
    fitted=f"{times[fitted]}",
    at_first=f"{on_unseen[fitted]:.1f}%",
    grokked=f"{times[grokked]}",
)

# %% [markdown]
r"""
By step {{ fitted }} the network gets every training sum right, and {{ at_first }} of
the others. It has memorised the answers, and
[early stopping](overfitting.py#early-stopping) would see no progress, and end the run. Yet by
step {{ grokked }} it gets 95% of the sums that it has never seen. Power and others
(arXiv:2201.02177) named such late generalisation **grokking**.

What changed? Here are three hidden units' weights for the first number of the sum, at
step 150 and at the end. We pick three whose weights end fairly smooth, since those are
the easiest to see.
"""

# %% alt="Six small plots of a hidden unit's weights against the number from 0 to 40. At step 150, on the left, they are irregular. At the end, on the right, each is a slow wave with flattened tops."
early, late = snapshots[15][:, :MODULUS], snapshots[-1][:, :MODULUS]
roughness = late.diff().norm(dim=1) / late.norm(dim=1)
units = roughness.argsort()[[0, 10, 20]]
_, grid = plt.subplots(3, 2, figsize=(6, 4), sharex=True, sharey=True)
for (left, right), unit in zip(grid, units, strict=True):
    left.plot(early[unit], "C1.-", linewidth=0.7)
    right.plot(late[unit], "C0.-", linewidth=0.7)
grid[0, 0].set_title("step 150")
grid[0, 1].set_title("the end")
grid[1, 0].set_ylabel("weight")
for axes in grid[2]:
    axes.set_xlabel("the first number")
plt.show()


# %% tags=["build"]
def one_wave(W):
    """The share of a unit's variance in its strongest frequency."""
    power = torch.fft.rfft(W).abs()[:, 1:] ** 2
    return power.amax(dim=1).sum() / power.sum()


expect(
    one_wave(early) < 0.4 and one_wave(late) > 0.6,
    f"the weights become waves: {one_wave(early)}, {one_wave(late)}",
)
expect(
    one_wave(snapshots[25][:, :MODULUS]) > one_wave(early)
    and on_unseen[25] < 20,
    "the waves grow while the test accuracy is still low",
)
quote(early=f"{one_wave(early):.0%}", late=f"{one_wave(late):.0%}")

# %% [markdown]
r"""
The weights have become waves, with flattened tops. Fit one smooth wave to each of the
128 units, and those waves account for {{ early }} of the weights' variance at step 150,
and for {{ late }} at the end.

**What is understood.** For this task, we know what the network computes. Call the two
numbers $a$ and $b$. A wave such as
$\cos(2 \pi f a / 41)$, with a whole number $f$ as its **frequency**, repeats when $a$
grows by 41, just as the remainder does. A unit adds a wave in $a$ to a wave in $b$.
The square of that sum contains their product, and a product of two waves contains a wave in
$a + b$:

$$2 \cos x \cos y = \cos(x + y) + \cos(x - y)$$

The last layer combines the waves in $a + b$, so that all are at their top only for the
right answer, as in
[exercise 2](#exercises). Nanda and others (arXiv:2301.05217) found waves in a
transformer too. They showed that the waves grow steadily while the test accuracy is
still flat, so the change is less sudden than it looks. Reading an algorithm out of a
network's weights is called **mechanistic interpretability**.

**What is not.** Why does memorising come first, and what ends it? One account is that
the waves fit the data with smaller weights, so weight decay slowly favours them. Our
run without weight decay agrees, though a longer one might not. But Gromov gets grokking with no
weight decay, under the squared error, so that cannot be the whole reason. And for a new
task, nobody can say in advance whether a flat curve will ever rise. We arranged this
one with few examples and large starting weights. On ordinary data, early stopping is
still good advice.

## The edge of stability

Recall the [narrow valley](deep-networks.py#a-narrow-valley). In a direction with
curvature $c$, a step of gradient descent multiplies the distance from the bottom by
$1 - \eta c$. If $c$ is above $2 / \eta$, that factor is below $-1$, and the run
diverges. The largest curvature in any direction is called the **sharpness**. So the
rule is to measure the sharpness, and keep $\eta$ below 2 divided by it.

To measure it, we need the curvature along a direction $v$ of norm 1. Curvature is how
fast the gradient $g$ changes, so move a little along $v$, and compare:

$$H v \approx \frac{g(\theta + \varepsilon v) - g(\theta)}{\varepsilon}, \qquad c = v \cdot H v$$

$H$ is the **Hessian**, the matrix of all second derivatives. We never build it, since
we need only its product with $v$.

Which $v$ is the sharpest? In the valley, $H$ multiplies one coordinate by 1 and the
other by 100. So $(1, 1)$ becomes $(1, 100)$, and then $(1, 10000)$: each product turns
$v$ further towards the sharpest direction. A vector along either axis is only
stretched, and not turned. Every Hessian has such directions, its **eigenvectors**. The
factors by which it stretches them are its **eigenvalues**, and the largest is the
sharpness. Multiplying again and again finds the eigenvalue of largest size. This is
**power iteration**.
"""


# %%
def sharpness(gradient, theta, v, rounds):
    """The largest curvature at theta, and its direction. v is a guess."""
    g = gradient(theta)
    for _ in range(rounds):
        v = v / v.norm()
        Hv = (gradient(theta + 1e-5 * v) - g) / 1e-5
        c, v = v @ Hv, Hv
    return c.item(), v


steepness, ones = torch.tensor([[1.0, 100.0], [1.0, 1.0]]).double()
valley, _ = sharpness(lambda theta: steepness * theta, ones, ones, 5)
print(f"the valley's sharpness: {valley:.2f}")

# %% [markdown]
r"""
Now for a real network: 64 tanh units, on the 500 digits at 7 × 7 pixels, under the mean
squared error. Its weights start at 0.4 times their usual size.
We keep all its parameters in one long vector `theta`. It is in float64,
because a difference of two gradients needs the precision.
"""

# %%
pixels = shrunk(parts["training"][0], 7).double()
pixels = (pixels - pixels.mean(dim=0)) / pixels.std()


class Landscape:
    """A network's loss and gradient, as functions of one vector."""

    def __init__(self, hidden, seed=1):
        self.model = sd.Sequential(
            layers.Linear(49, hidden),
            layers.Tanh(),
            layers.Linear(hidden, 10),
            loss="mse",
            seed=seed,
        ).to(torch.float64)
        self.tensors = self.model.parameters()
        self.start = 0.4 * torch.cat([t.flatten() for t in self.tensors])

    def loss_and_gradient(self, theta):
        pieces = theta.split([t.numel() for t in self.tensors])
        for tensor, piece in zip(self.tensors, pieces, strict=True):
            tensor.copy_(piece.view_as(tensor))
        loss, _ = self.model.backprop(pixels, targets)
        return loss, torch.cat([t.grad.flatten() for t in self.tensors])

    def gradient(self, theta):
        return self.loss_and_gradient(theta)[1]


# %% [markdown]
r"""
We run plain gradient descent on all 500 digits at once, at two learning rates. Both
obey the rule at the start. Every 20 steps we measure the sharpness, with the last
direction as the guess.
"""


# %% alt="Two plots against the step, for two learning rates. Above, the sharpness climbs until it meets a dashed line at 2 divided by the learning rate, and then stays around that line. Below, the loss falls smoothly at first. From then on it has spikes, but keeps falling between them."
def descend(landscape, lr, steps=1200):
    theta, losses, sharp = landscape.start, [], []
    v = torch.randn(len(theta), generator=seeded(1)).double()
    for step in range(steps):
        if step % 20 == 0:
            rounds = 8 if step else 40
            c, v = sharpness(landscape.gradient, theta, v, rounds)
            sharp.append(c)
        loss, g = landscape.loss_and_gradient(theta)
        theta = theta - lr * g
        losses.append(loss)
    return torch.stack(losses), torch.tensor(sharp)


descents = {lr: descend(Landscape(64), lr) for lr in (1.4, 2.0)}

_, (above, below) = plt.subplots(2, figsize=(6, 5), sharex=True)
for lr, colour, style in zip(
    descents, ["C0", "C1"], ["-", ".-"], strict=True
):
    losses, sharp = descents[lr]
    look = {"color": colour, "label": f"learning rate {lr}"}
    above.plot(range(0, len(losses), 20), sharp, style, **look)
    above.axhline(2 / lr, color=colour, linestyle="--", linewidth=1)
    below.plot(losses, linewidth=1, **look)
above.set_ylabel("sharpness")
below.set(xlabel="step", ylabel="training loss", ylim=(0, 0.06))
below.legend()
plt.show()

# %% tags=["build"]
small = Landscape(2)


def small_loss(theta):
    W1, b1, W2, b2 = theta.split([98, 2, 20, 10])
    Z = (pixels @ W1.view(2, 49).T + b1).tanh() @ W2.view(10, 2).T + b2
    return (Z - targets).square().mean()


hessian = torch.autograd.functional.hessian(small_loss, small.start)
largest = torch.linalg.eigvalsh(hessian)[-1]
guess = torch.ones_like(small.start)
found, _ = sharpness(small.gradient, small.start, guess, 200)
expect(abs(valley - 100) < 0.01, "the valley's sharpness is 100")
expect(abs(found / largest - 1) < 0.01, f"sharpness {found} is {largest}")

rows = []
for lr, (losses, sharp) in descents.items():
    settled, rises = sharp[-20:].median(), (losses.diff() > 0).sum()
    rows.append([f"{x:.2f}" for x in (lr, sharp[0], settled, 2 / lr)])
    for holds, claim in [
        (sharp[0] < 0.9 * 2 / lr, "it starts stable"),
        (abs(settled * lr / 2 - 1) < 0.15, "it stays at the edge"),
        (rises > 10, "the loss has spikes"),
        (losses[-200:].min() < 0.95 * losses[600:800].min(), "it falls"),
    ]:
        expect_on_full_data(holds, f"at {lr}, {claim}: {sharp}, {rises}")
table(
    ["Learning rate", "First sharpness", "Median, last third", r"$2 / \eta$"],
    rows,
    text=0,
)

# %% [markdown]
r"""
The sharpness does not stay where it began. It climbs, which is called
**progressive sharpening**, until it passes $2 / \eta$, the dashed line. By the rule,
the run should now diverge. A tiny bounce does start to grow, and after a while the loss
leaps. But then the sharpness falls back, and from there on it stays around the line,
while the loss keeps falling between its spikes. Cohen and others (arXiv:2103.00065)
named this the **edge of stability**. We meant to choose the learning rate to suit the
sharpness. In fact the sharpness adjusts to the learning rate.

**What is understood.** The rule is exact for a parabola, whose curvature is the same
everywhere. A network's loss is no parabola. Above the line, the parameters start to
bounce between the walls of the valley. Damian, Nichani and Lee (arXiv:2209.15594)
showed that the gradients on the two walls do not quite cancel. What is left points
towards lower sharpness, so the bouncing removes its own cause.

**What is not.** Their account assumes progressive sharpening, and why that happens so
widely has been proved only for simple models. With small random batches the sharpness
settles lower, and the picture is less clear. It is also disputed whether a flatter
minimum generalises better. Meanwhile, most proofs that gradient descent converges
assume that the sharpness stays below the line, so they do not cover the run that you
just made.

## Exercises

**1. Which fit does gradient descent pick?** Write `descent_from_zero(A, Y, lr, steps)`.
It starts from $W = 0$, takes that many steps on the sum of the squared errors, with no
weight decay, and returns the `(k, h)` weights. Check it with
[`check_descent_from_zero`][scratchdl.exercises.check_descent_from_zero]. If many
weights fit exactly, why does it end at those with the smallest norm?

??? tip "Hint"
    Each gradient is some matrix times $A$. What does that say about the rows of $W$?

??? success "Solution"
    Every step adds a mix of the rows of $A$, so $W$ always has the form $C^\top A$, as
    in our formula. Any other exact fit is $W + D$, where $A D^\top = 0$. Then
    $W D^\top = C^\top A D^\top = 0$, so $W$ and $D$ are at right angles. By Pythagoras,
    adding $D$ can only raise the norm.

    For example, many pairs of weights satisfy $w_1 + 2 w_2 = 5$. Gradient descent finds
    $(1, 2)$, the nearest to zero.
"""


# %% tags=["solution"]
def descent_from_zero(A, Y, lr, steps):
    W = torch.zeros(Y.shape[1], A.shape[1], dtype=A.dtype)
    for _ in range(steps):
        W = W - lr * 2 * (A @ W.T - Y).T @ A
    return W


print(sd.exercises.check_descent_from_zero(descent_from_zero))
equation = torch.tensor([[1.0, 2.0]]), torch.tensor([[5.0]])
print(descent_from_zero(*equation, lr=0.05, steps=50))

# %% [markdown]
r"""
**2. Add with waves.** Build the network's method by hand. For a modulus $p$, the logit
of the answer $c$ is a sum over some frequencies $f$:

$$Z_c = \sum_f \cos\big(2 \pi f\,(a + b - c) / p\big)$$

Write `wave_logits(a, b, p, frequencies)`, which takes three integers and a list, and
returns the `(p,)` logits. Check it with
[`check_wave_logits`][scratchdl.exercises.check_wave_logits]. One frequency is enough
for the right answer to win. Why does the network learn several?

??? tip "Hint"
    Where is every cosine equal to 1? Compare the best logit with the second best.

??? success "Solution"
    At the right answer, $a + b - c$ is a multiple of $p$, so every wave is at its top.
    With one frequency, some wrong answer is nearly at the top too, and only very large
    weights could give it a low probability. Different frequencies have different near
    misses, so their sum has a wide gap.
"""


# %% tags=["solution"]
def wave_logits(a, b, p, frequencies):
    angles = 2 * math.pi * (a + b - torch.arange(p)) / p
    return sum((f * angles).cos() for f in frequencies)


print(sd.exercises.check_wave_logits(wave_logits))
for chosen in [1], [1, 5, 12, 17]:
    top = wave_logits(30, 20, 41, chosen).topk(2)
    print(f"answer {top.indices[0]}, gap {top.values[0] - top.values[1]:.2f}")

# %% [markdown]
r"""
**3. A loss that cannot sharpen.** Linear regression has the loss
$\frac{1}{n} \sum_i (X_i \cdot w - y_i)^2$, where $X$ is `(n, d)` and $w$ is `(d,)`.
Write `hessian_product(X, v)`. It returns $H v$ exactly, and the curvature in the
direction of $v$, whose norm need not be 1. Check it with
[`check_hessian_product`][scratchdl.exercises.check_hessian_product]. Why does it need
neither $w$ nor $y$?

??? tip "Hint"
    Write down the gradient at $w + v$, and subtract the gradient at $w$.

??? success "Solution"
    The gradient is $2 X^\top (X w - y) / n$, so the difference is $2 X^\top X v / n$.
    That is $H v$, and the curvature is $v \cdot H v$ divided by the squared norm of $v$.
    The Hessian depends on the inputs alone, and is the same at every $w$. So a linear
    model under squared error has no edge of stability: if its sharpness is above
    $2 / \eta$, it diverges.
"""


# %% tags=["solution"]
def hessian_product(X, v):
    Hv = 2 * X.T @ (X @ v) / len(X)
    return Hv, v @ Hv / (v @ v)


print(sd.exercises.check_hessian_product(hessian_product))

# %% tags=["build"]
nearest = descent_from_zero(*equation, lr=0.05, steps=50)
expect(nearest.allclose(torch.tensor([[1.0, 2.0]])), "it finds (1, 2)")
expect_correct(
    sd.exercises.check_descent_from_zero(descent_from_zero),
    sd.exercises.check_wave_logits(wave_logits),
    sd.exercises.check_hessian_product(hessian_product),
)

# %% [markdown]
r"""
## Where to go next

This is the end of the course. You began with one neuron, and have derived the gradients
that train a convolutional network, a GPT, an assistant and a model that draws. Larger
models are made of the same parts, and as this page shows, some open questions about
them fit on a laptop.

A good way to go on is to take one result from a paper, and reproduce it at the smallest
size at which it still appears. Any paper on this page will do. For more theory, read
*Understanding Deep Learning*, by Simon Prince, or *Deep Learning*, by Goodfellow,
Bengio and Courville. For more architectures, with code, there is *Dive into Deep
Learning*, by Zhang, Lipton, Li and Smola, and for reward, *Reinforcement Learning: An
Introduction*, by Sutton and Barto. The official PyTorch tutorials cover GPUs and large
data.

Whatever you build, write down every shape, check each new gradient, give the baseline
its best learning rate, and look at what the model makes.
"""
