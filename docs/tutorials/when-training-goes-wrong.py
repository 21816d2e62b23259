# %% [markdown]
r"""
# When training goes wrong

A broken network seldom crashes. It runs, prints numbers, and learns badly or not at
all. In this tutorial you break the network from [Backprop by hand](mlp.py) on
purpose, in six ways. Each time you see the symptom, run the test that finds the
cause, and fix it. These three runs differ only in their learning rate:

{{ rates }}

## A network to break

This is the same network, with its parameters inside the object so that we can make
many. `std` is the standard deviation of its starting weights. We will change two parts of backprop,
so each has a method of its own. One is the loss, which now includes the last sigmoid, so the
network returns the logits $Z_2$.

We are about to compare hyperparameters. That must not be done on the test set: a model that was
chosen for its test score has been fitted to that set. So we **hold out** a tenth of the training
set as a **validation set**, and train on the rest, `fit_set`.
"""

# %%
import matplotlib.pyplot as plt
import torch

import scratchdl as sd

plt.style.use(sd.plots.STYLE)

train_set, _ = sd.load_mnist()
fit_set, validation_set = train_set.split(len(train_set) // 10, seed=1)
images, labels = fit_set[:100]


# %%
class Network:
    def __init__(self, std=0.1):
        generator = torch.Generator().manual_seed(1)
        self.W1 = std * torch.randn(50, 784, generator=generator)
        self.W2 = std * torch.randn(10, 50, generator=generator)
        self.b1, self.b2 = torch.zeros(50), torch.zeros(10)

    def parameters(self):
        return [self.W1, self.b1, self.W2, self.b2]

    def forward(self, images):
        X = images.flatten(1)
        A1 = (X @ self.W1.T + self.b1).sigmoid()
        return X, A1, A1 @ self.W2.T + self.b2

    def __call__(self, images):
        _, _, Z2 = self.forward(images)
        return Z2

    def loss_and_delta(self, Z2, Y):
        A2, n = Z2.sigmoid(), len(Y)
        return ((A2 - Y) ** 2).sum() / n, 2 * (A2 - Y) / n * A2 * (1 - A2)

    def bias_gradient(self, delta):
        return delta.sum(dim=0)

    def backprop(self, images, labels):
        X, A1, Z2 = self.forward(images)
        loss, delta2 = self.loss_and_delta(Z2, torch.eye(10)[labels])
        delta1 = (delta2 @ self.W2) * A1 * (1 - A1)
        self.W2.grad, self.b2.grad = delta2.T @ A1, self.bias_gradient(delta2)
        self.W1.grad, self.b1.grad = delta1.T @ X, self.bias_gradient(delta1)
        return loss, Z2


# %% [markdown]
r"""
Every experiment is one epoch of SGD. We use a learning rate of 1, ten times the
recipe's, so that one epoch is enough to tell. Every run gets the same minibatches. The
healthy run is our **baseline**, the one that we compare with. It is the broad, pale line in each
plot.
"""

# %%
minibatches = list(sd.Batches(fit_set, 100, shuffle=True, seed=1))


def run(network, lr=1.0, pixel_scale=1):
    """Train for an epoch. Return the losses and the validation accuracy."""
    losses = []
    for images, labels in minibatches:
        if pixel_scale != 1:
            images = pixel_scale * images
        loss, _ = network.backprop(images, labels)
        for parameter in network.parameters():
            parameter -= lr * parameter.grad
        losses.append(loss.item())
    accuracy = sd.accuracy(lambda x: network(pixel_scale * x), validation_set)
    return losses, accuracy


def compare(runs):
    """Plot each run's loss, smoothed over ten steps."""
    _, axes = plt.subplots(figsize=(6, 2.8))
    styles = [{"linewidth": 6, "alpha": 0.35}, {"ls": "--"}, {"ls": "-."}]
    for index, (name, (losses, accuracy)) in enumerate(runs.items()):
        windows = torch.tensor(losses).unfold(0, 10, 1)  # each run of ten
        smooth = windows.mean(dim=1)
        axes.plot(smooth, label=f"{name}: {accuracy:.1%}", **styles[index])
    axes.set(xlabel="step", ylabel="loss", ylim=(0, None))
    axes.legend(title="validation accuracy", loc=(1.02, 0.3))
    plt.show()


healthy = run(Network())
print(f"validation accuracy {healthy[1]:.1%}")

# %% tags=["build"]
import time

from site_build import (
    expect,
    expect_correct,
    expect_on_full_data,
    quote,
    run_details,
)

start = time.perf_counter()
expect(sd.check_gradients(Network(), images, labels), "it starts out right")

# %% [markdown]
r"""
## 1. The loss is NaN

Here are softmax and cross-entropy, typed in just as the formulas read. Each row of
`Z` is one example whose label is class 1.
"""


# %%
def naive_loss(Z, y):
    P = Z.exp() / Z.exp().sum(dim=1, keepdim=True)
    return -P[range(len(y)), y].log()


Z = torch.tensor([[1.0, 2.0], [101.0, 102.0], [60.0, -60.0]])
y = torch.tensor([1, 1, 1])
print(naive_loss(Z, y))

# %% [markdown]
r"""
NaN means "not a number". Any arithmetic on a NaN gives NaN, so one step with a NaN in it ruins
every weight. To find its source, print the intermediate results in order, and look for the
first that is not finite.
"""

# %%
print("exp:", Z.exp(), sep="\n")
print("P:", Z.exp() / Z.exp().sum(dim=1, keepdim=True), sep="\n")

# %% [markdown]
r"""
There are two faults. The largest 32-bit float is about $e^{88}$, so in the second row `exp`
**overflows** to infinity, and infinity divided by infinity is NaN. In the third row a probability
is so small that it **underflows**: it rounds to 0, and its logarithm is infinite.

Subtracting each row's maximum cures the first. Computing $\log P$ straight from the
logits cures the second. Together they are the **log-sum-exp trick**, which makes the loss
**numerically stable**.
"""


# %%
def log_softmax(Z):
    Z = Z - Z.amax(dim=1, keepdim=True)
    return Z - Z.exp().sum(dim=1, keepdim=True).log()


print(-log_softmax(Z)[range(3), y])

# %% [markdown]
r"""
The first two rows differ by a constant, and now get the same loss.
"""

# %% tags=["build"]
naive = naive_loss(Z, y)
expect(naive[1].isnan() and naive[2].isinf(), "the naive loss fails twice")
expect(log_softmax(Z).isfinite().all(), "the careful loss is finite")
expect(torch.equal(*log_softmax(Z)[:2]), "a constant changes nothing")

# %% [markdown]
r"""
## 2. A wrong gradient that still trains

These two bugs give no error and no NaN. The first is in the published recipe: it
reports the error *averaged* over the ten outputs, but uses the gradient of their
*sum*. (We trained on the sum, and divided by ten only to print it.) The second sums a bias's
gradient over the wrong axis. That gives the wrong shape, and someone has got rid of the error
message by taking the `.mean()` and repeating it for every bias.
"""


# %% alt="Three falling loss curves. The run with the wrong bias gradient lies inside the broad line of the healthy one, and the run with the factor of ten has the same shape at a tenth of the height."
class FactorOfTen(Network):
    def loss_and_delta(self, Z2, Y):
        loss, delta2 = super().loss_and_delta(Z2, Y)
        return loss / 10, delta2


class WrongAxis(Network):
    def bias_gradient(self, delta):
        return delta.sum(dim=1).mean().repeat(delta.shape[1])


buggy = {"factor of ten": run(FactorOfTen()), "wrong axis": run(WrongAxis())}
compare({"healthy": healthy, **buggy})

# %% [markdown]
r"""
Both train well. The first takes exactly the healthy run's steps, so for the loss that it
reports, its learning rate is really 10. In the second, the weights make up for biases that
do not learn. **A falling loss does not show that the
gradient is right.** Such bugs show later, when you change the loss or the network's size, and a
setting that should work does not. The gradient check finds both at once.
"""

# %%
ten_check = sd.check_gradients(FactorOfTen(), images, labels)
axis_check = sd.check_gradients(WrongAxis(), images, labels)
print(ten_check, axis_check, sep="\n\n")

# %% tags=["build"]
tenfold = ten_check.parameters
expect(all(abs(p.size_ratio - 10) < 1e-6 for p in tenfold), "all are x10")
passes = axis_check.parameters
expect([*map(bool, passes)] == [True, False] * 2, "only the biases fail")
for _, accuracy in buggy.values():
    expect_on_full_data(accuracy > healthy[1] - 0.02, "both train well")

# %% [markdown]
r"""
The pattern says where to look. If every parameter is off by one factor, the fault is
where backprop starts, at the loss. If only the biases fail, it is in the line that computes their
gradient. The fixes are to differentiate exactly the loss that you report, and to sum over the
examples, `dim=0`, as `Network` does.

## 3. All weights start at zero

Zero looks like a neutral initialisation.
"""

# %% alt="The healthy loss falls steadily. The loss from a zero start stalls on a plateau and ends far higher."
zero = Network(std=0)
from_zero = run(zero)
compare({"healthy": healthy, "zero start": from_zero})

# %% [markdown]
r"""
The loss is on a **plateau**, where it hardly falls. The network has learned almost nothing: a loss
of 0.9 is what you get by answering 0.1 for every digit. The gradient is right, so look at the
weights of the hidden units. The correlation between two units is 1 if their weights have the same
pattern.
"""

# %% alt="Five weight images that are all the same."
sd.plots.weights(zero.W1[:5])
plt.show()
likeness = torch.corrcoef(zero.W1).min()
print(f"lowest correlation between two units: {likeness:.2f}")

# %% tags=["build"]
expect(likeness > 0.98, "the units are the same")
expect_on_full_data(from_zero[1] < 0.5, "a zero start learns badly")

# %% [markdown]
r"""
Units with the same weights give the same output, so they get the same gradient and take
the same step. In exact arithmetic they stay the same for ever: we compute fifty units, but they do
the work of one.

A computer's arithmetic is not exact. A matrix product may add up the terms for some units
in a different order from the rest, and so round them differently. Start again, train for
longer, and watch the largest gap between the first unit's weights and any other's.
"""

# %%
drifting = Network(std=0)
for epoch in (1, 2, 3):
    _, drift_accuracy = run(drifting)
    drift = (drifting.W1 - drifting.W1[0]).abs().max()
    print(f"epoch {epoch}  gap {drift:.0e}  accuracy {drift_accuracy:.1%}")
distinct = len(drifting.W1.unique(dim=0))
print(f"different units: {distinct} of 50")

# %% tags=["build"]
# Whether and when the tie breaks depends on the processor, so claim neither.
expect(
    drift_accuracy < 0.45 or drift > 0.01, "only units that part can learn"
)
quote(
    distinct=str(distinct),
    drift_accuracy=f"{drift_accuracy:.0%}",
    healthy=f"{healthy[1]:.0%}",
)

# %% [markdown]
r"""
Once there is a gap, however tiny, training widens it, and the network can leave the
plateau. But units that are rounded in the same way stay equal. This build ends with
{{ distinct }} different units and {{ drift_accuracy }} after three epochs, where the healthy run
had {{ healthy }} after one. **Your numbers may differ:** with another processor or number of threads
the units may separate sooner, later or never.

Do not rely on rounding. The fix is the healthy run's random initialisation, which makes all the
units different from the start. This is called **symmetry breaking**. Biases may start at zero.
[Try a zero start in the lab](../lab.md#zero-start).

## 4. Sure, wrong and stuck

If a little randomness is good, try a lot: a standard deviation of 3.
"""

# %%
saturated = Network(std=3)
_, _, Z2 = saturated.forward(images)
A2 = Z2.sigmoid()
is_flat = A2 * (1 - A2) < 0.01
print(f"outputs on a flat part of the sigmoid: {is_flat.float().mean():.0%}")

# %% [markdown]
r"""
Large weights give large sums, which land where the sigmoid is flat: it is
**saturated**. Now look at the first factor of backprop, for one output $a$ with
target $t$:

$$\frac{\partial (a - t)^2}{\partial z} = 2\,(a - t)\,a\,(1 - a)$$

If $a$ is near 0 and $t$ is 1, the output is as wrong as it can be, and yet the
gradient is near 0. Softmax with cross-entropy has the gradient $P - Y$, with no such
factor, so a bad mistake gets a big correction. Try both from the same bad start.
A higher learning rate might make up for a small gradient, so we try three for each loss.
"""


# %% alt="Bars of validation accuracy from large starting weights, at three learning rates. Squared error does badly at all three. Cross-entropy at its best learning rate comes near the line that marks the healthy run."
class CrossEntropy(Network):
    def loss_and_delta(self, Z2, Y):
        log_P, n = log_softmax(Z2), len(Y)
        return -(Y * log_P).sum() / n, (log_P.exp() - Y) / n


kinds = {"squared error": Network, "cross-entropy": CrossEntropy}
scores = {}
plt.figure(figsize=(6, 2.6))
for name, kind in kinds.items():
    scores[name] = [100 * run(kind(std=3), lr)[1] for lr in (1, 10, 100)]
    bars = plt.barh([f"{name}, lr {lr}" for lr in (1, 10, 100)], scores[name])
    plt.bar_label(bars, fmt="%.1f", padding=3)
plt.axvline(100 * healthy[1], linewidth=6, alpha=0.35)
plt.xlabel("validation accuracy (%)")
plt.gca().invert_yaxis()
plt.show()

# %% tags=["build"]
stuck, rescued = (max(row) / 100 for row in scores.values())
expect(is_flat.float().mean() > 0.5, "most outputs are saturated")
expect(sd.check_gradients(CrossEntropy(), images, labels), "P - Y is right")
expect_on_full_data(stuck + 0.2 < rescued < healthy[1], "the loss helps")

# %% [markdown]
r"""
None of these learning rates rescues squared error, though how badly it does depends on the seed.
With cross-entropy the outputs can learn again. The hidden sigmoids are still saturated, so the
whole
fix is to start with small weights too.
[Try both losses in the lab](../lab.md#saturated).

## 5. The learning rate

The gradient tells you the slope only at the current weights. A step that is too large overshoots
the valley, and steps that are too small take a very long time. No formula gives the right learning
rate, so try values that are far apart.
"""

# %% name="rates" alt="Loss curves for three learning rates. At 0.01 the loss sinks slowly and stays high. At 1 it falls low. At 100 it is stuck on a flat line from the start."
rates = {f"lr {lr}": run(Network(), lr=lr) for lr in (0.01, 100)}
compare({"lr 1": healthy, **rates})

# %% [markdown]
r"""
Both bad runs end with a high loss, but they need opposite cures. To tell them apart,
compare the size of the first step with the weights that it changes. We measure both by their
**norm**, the square root of the sum of the squared entries.
"""

# %%
network = Network()
network.backprop(images, labels)
for lr in (0.01, 1, 100):
    share = lr * network.W2.grad.norm() / network.W2.norm()
    print(f"lr {lr:4}: the first step is {share:.1%} of the norm of W2")

# %% tags=["build"]
expect(share > 10, "the first step at lr 100 dwarfs the weights")
for name in ("lr 0.01", "lr 100"):
    expect_on_full_data(rates[name][1] < 0.6, f"{name} learns badly")

# %% [markdown]
r"""
At 0.01 the weights barely move. At 1 the first step is about as large as $W_2$ itself, but later
steps are smaller, and this network survives it. At 100 the step is many times larger than the
weights. It saturates every output's sigmoid, which is failure 4 again. In a network with no
sigmoid, the loss can grow tenfold or more in one step, until it overflows. A good rule is to raise
the learning rate
until training breaks, and then to use about a third of that.

In the lab you can watch a learning rate that is [too low](../lab.md#rate-too-low), one that
[overflows](../lab.md#rate-too-high), and one that [leaves its ReLUs dead](../lab.md#dead-units).

## 6. Pixels from 0 to 255

Image files hold pixels from 0 to 255. Suppose that you forget to divide, and then try
to make up for it with a lower learning rate.
"""

# %% alt="With pixels up to 255 the loss stays high and ragged. A lower learning rate brings it down, but not as far as the healthy loss."
unscaled = run(Network(), pixel_scale=255)
gentler = run(Network(), lr=0.3, pixel_scale=255)
compare({"healthy": healthy, "unscaled": unscaled, "at lr 0.3": gentler})

# %% [markdown]
r"""
The lower learning rate wins back some accuracy, and so hides the fault. The test is to print the
range of the inputs, and to look at the hidden layer before
any training.
"""

# %%
for scale in (1, 255):
    X, A1, _ = Network().forward(scale * images)
    flat = (A1 * (1 - A1) < 0.01).float().mean()
    print(f"pixels up to {X.max():3.0f}: {flat:.0%} of A1 is saturated")

# %% tags=["build"]
expect(flat > 0.9, "unscaled pixels saturate the hidden layer")
expect_on_full_data(unscaled[1] < healthy[1] - 0.1, "unscaled is worse")
expect_on_full_data(
    unscaled[1] < gentler[1] < healthy[1] - 0.03, "a lower rate half mends it"
)

# %% [markdown]
r"""
Inputs 255 times larger act like first-layer weights 255 times larger. They also
multiply that layer's gradient, $\Delta_1^\top X$, so the few units that are not stuck
take huge steps. The fix is to divide by 255. Bringing inputs to a standard range is called
**feature scaling**, or normalising the inputs.

## The same run with the package

The package's healthy run agrees with ours. It also guards against some of these
faults: its softmax cannot overflow, [`sd.Dataset`][scratchdl.Dataset] scales or
refuses raw pixels, and [`sd.train`][scratchdl.train] stops at a loss that is not
finite. To show that, we give an absurd learning rate to a network that uses ReLU, $\max(z, 0)$,
in place of the sigmoid.
"""

# %%
model = sd.MLP(784, 50, 10, seed=1)
batches = sd.Batches(fit_set, 100, shuffle=True, seed=1)
history = sd.train(model, batches, sd.SGD(model.parameters(), lr=1), epochs=1)
gap = (
    (torch.tensor(history.batch_loss) - torch.tensor(healthy[0])).abs().max()
)
print(f"largest gap from our healthy run's losses: {gap:.0e}")

model = sd.MLP(784, 50, 10, activation="relu", loss="cross_entropy", seed=1)
try:
    sd.train(model, batches, sd.SGD(model.parameters(), lr=1e20), epochs=1)
except sd.DivergenceError as error:
    print(error)

# %% tags=["build"]
expect(gap < 1e-4, "the package agrees with the healthy run")
expect(not model(images).isfinite().all(), "the huge rate diverges")
run_details("seed 1", time.perf_counter() - start)

# %% [markdown]
r"""
## From symptom to cause

| Symptom | Likely cause | Test |
| --- | --- | --- |
| NaN or infinity from the first step | Overflow in `exp`, or the log of 0 | Find the first tensor that is not finite |
| The loss grows, or jumps and then lies flat | Learning rate too high | Compare one step with the weights; divide the learning rate by ten |
| The loss falls smoothly, but very slowly | Learning rate too low | Multiply the learning rate by ten |
| It trains, but settings that should work do not | A wrong gradient | Run the gradient check |
| A long plateau, and more units do not help | Units started equal | Compare the rows of $W_1$ |
| Sure, wrong answers that do not improve | Saturated sigmoids | Count slopes near 0; try cross-entropy |
| Saturated before any training | Unscaled inputs, or large weights | Print the inputs' range |

## Exercises

**1. A loss that survives.** Write `safe_loss(Z, y)`, the mean cross-entropy, right
even for logits of ±1000. Check it with
[`check_cross_entropy`][scratchdl.exercises.check_cross_entropy]. Would adding a tiny
number inside the logarithm work too?

??? tip "Hint"
    The loss of one example is $\log \sum_c e^{z_c} - z_y$.

??? success "Solution"
    A tiny number avoids the infinity but caps the loss, so the worst mistakes would
    get no gradient. This version is exact.
"""


# %% tags=["solution"]
def safe_loss(Z, y):
    Z = Z - Z.amax(dim=1, keepdim=True)
    return (Z.exp().sum(dim=1).log() - Z[range(len(y)), y]).mean()


print(sd.exercises.check_cross_entropy(safe_loss))

# %% [markdown]
r"""
**2. Your own gradient check.** Write `slope(f, x, eps)`, the centred finite
difference of a function of one number. Check it with
[`check_finite_difference`][scratchdl.exercises.check_finite_difference]. Why is it
better than nudging $x$ one way only?

??? tip "Hint"
    Try both on $f(x) = x^2$, with a pencil.

??? success "Solution"
    One way gives $2x + \varepsilon$, and both ways give exactly $2x$. The curvature
    cancels, so in general the error shrinks with $\varepsilon^2$, not $\varepsilon$.
"""


# %% tags=["solution"]
def slope(f, x, eps):
    return (f(x + eps) - f(x - eps)) / (2 * eps)


print(sd.exercises.check_finite_difference(slope))

# %% [markdown]
r"""
**3. A bug that hides.** A friend computes the output layer's bias gradient as `delta.sum(dim=1)`,
tries it on a batch of ten, and sees no error. Why not? Give it to
[`check_bias_gradient`][scratchdl.exercises.check_bias_gradient], then repair it.

??? tip "Hint"
    What is the shape of $\Delta_2$ for that batch?

??? success "Solution"
    It is `(10, 10)`, so both axes give the right shape. Test with sizes that all
    differ.
"""


# %% tags=["solution"]
def bias_gradient(delta):
    return delta.sum(dim=0)


print(sd.exercises.check_bias_gradient(bias_gradient))

# %% [markdown]
r"""
**4. Any scale at all.** Write `standardise(X, X_train)`. It shifts and scales `X` in
the way that gives the training pixels, taken together, a mean of 0 and a standard
deviation of 1. This is **standardisation**. Check it with
[`check_standardise`][scratchdl.exercises.check_standardise].

??? tip "Hint"
    One image must come out the same whichever others are in `X` with it.

??? success "Solution"
    Both numbers come from the training set, and are reused for all later data.
"""


# %% tags=["solution"]
def standardise(X, X_train):
    return (X - X_train.mean()) / X_train.std()


print(sd.exercises.check_standardise(standardise))

# %% tags=["build"]
expect_correct(
    sd.exercises.check_cross_entropy(safe_loss),
    sd.exercises.check_finite_difference(slope),
    sd.exercises.check_bias_gradient(bias_gradient),
    sd.exercises.check_standardise(standardise),
)
