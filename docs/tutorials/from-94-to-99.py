# %% [markdown]
r"""
# From 94% to 99%

The network from [Backprop by hand](mlp.py) reads {{ mlp.accuracy }} of the test
digits. Here you change one thing at a time, and measure each change, until it reads
{{ accuracy }}. It still has one hidden layer and no autograd.

{{ ladder }}

## A fair ladder

Each rung adds one idea to the one before. Two of them change a pair of settings that
belong together. We judge changes on a **validation
set** held out from the training data. The test set is only reported, because a model
picked for its test score looks better than it is.

To keep the runs short, each gets 10 epochs until the last, so the ladder starts below
the old network's 50-epoch score. Batches hold 250 images
and the learning rate is 0.25. Both are 2.5 times the old recipe's, so an epoch covers
about the same ground in fewer steps.
"""

# %%
import math
import time
from collections import namedtuple

import matplotlib.pyplot as plt
import torch

import scratchdl as sd

plt.style.use(sd.plots.STYLE)

train_set, test_set = sd.load_mnist()
fit_set, validation_set = train_set.split(len(train_set) // 10, seed=1)

# %% [markdown]
r"""
Here are the old network's parts, made so that we can swap them. A loss returns its
value and $\Delta_2$. An activation comes with its slope, and with the standard
deviation of the starting weights for a unit with `d` inputs.
"""


# %%
def squared_error(Z, Y):
    A, n = Z.sigmoid(), len(Y)
    return ((A - Y) ** 2).sum() / n, 2 * (A - Y) / n * A * (1 - A)


Activation = namedtuple("Activation", "f slope std")
sigmoid = Activation(torch.sigmoid, lambda A: A * (1 - A), lambda d: 0.1)


class Network:
    def __init__(self, hidden, activation, loss, seed):
        self.activation, self.loss = activation, loss
        generator = torch.Generator().manual_seed(seed)
        self.W1 = torch.randn(hidden, 784, generator=generator)
        self.W2 = torch.randn(10, hidden, generator=generator)
        self.W1 *= activation.std(784)
        self.W2 *= activation.std(hidden)
        self.b1, self.b2 = torch.zeros(hidden), torch.zeros(10)

    def parameters(self):
        return [self.W1, self.b1, self.W2, self.b2]

    def forward(self, images):
        X = images.flatten(1)
        A1 = self.activation.f(X @ self.W1.T + self.b1)
        return X, A1, A1 @ self.W2.T + self.b2

    def __call__(self, images):
        _, _, Z2 = self.forward(images)
        return Z2

    def backprop(self, images, labels):
        X, A1, Z2 = self.forward(images)
        loss, delta2 = self.loss(Z2, torch.eye(10)[labels])
        delta1 = (delta2 @ self.W2) * self.activation.slope(A1)
        self.W2.grad, self.b2.grad = delta2.T @ A1, delta2.sum(dim=0)
        self.W1.grad, self.b1.grad = delta1.T @ X, delta1.sum(dim=0)
        return loss, Z2


def plain_step(theta, velocity, lr, done):
    theta -= lr * theta.grad  # a later rule will use the other arguments


# %% [markdown]
r"""
A **recipe** is a dictionary of choices. `fit` checks the gradients of the network
that a recipe describes, and then trains it.
"""

# %%
recipe = {
    "hidden": 50,
    "activation": sigmoid,
    "loss": squared_error,
    "step": plain_step,
    "distort": None,
    "epochs": 10,
}


def fit(data, seed, hidden, activation, loss, step, distort, epochs):
    network = Network(hidden, activation, loss, seed)
    assert sd.check_gradients(network, *data[:16])
    state = [(p, torch.zeros_like(p)) for p in network.parameters()]
    warp = sd.Distortion(**distort, seed=seed) if distort else None
    batches = sd.Batches(data, 250, shuffle=True, transform=warp, seed=seed)

    start = time.perf_counter()
    for epoch in range(epochs):
        for index, (images, labels) in enumerate(batches):
            network.backprop(images, labels)
            done = (epoch + index / len(batches)) / epochs  # from 0 to 1
            for theta, velocity in state:
                step(theta, velocity, 0.25, done)
    return network, time.perf_counter() - start


# %% [markdown]
r"""
`climb` changes the recipe, and records the time and the error: the percentage of wrong
answers, which is easier to compare than an accuracy near 100.
"""

# %%
Run = namedtuple("Run", "network seconds validation_error test_error")
rungs = {}


def error(network, data):
    return 100 * (1 - sd.accuracy(network, data))


def climb(name, seeds=(1,), **change):
    recipe.update(change)
    rungs[name] = []
    for seed in seeds:
        network, seconds = fit(fit_set, seed, **recipe)
        errors = error(network, validation_set), error(network, test_set)
        rungs[name].append(Run(network, seconds, *errors))
        print(f"seed {seed}: validation error {errors[0]:.2f}%")


climb("sigmoid, squared error", seeds=(1, 2, 3))

# %% [markdown]
r"""
The three runs differ only in their seed. Their spread is **noise**: a change that
gains less than that has shown nothing.

## Cross-entropy

Squared error's gradient holds the output sigmoid's slope, which is near 0 just when
an output is [sure and wrong](when-training-goes-wrong.py#4-sure-wrong-and-stuck).
Use softmax outputs and cross-entropy. We
[derived their gradient](softmax-regression.py#derive-the-gradient) in the first
tutorial, and it has no such factor:

$$\Delta_2 = \frac{1}{n} (P - Y)$$

Nothing else in backprop changes, since all the rest starts from $\Delta_2$.
"""


# %%
def cross_entropy(Z, Y):
    Z = Z - Z.amax(dim=1, keepdim=True)
    log_P = Z - Z.exp().sum(dim=1, keepdim=True).log()
    return -(Y * log_P).sum() / len(Y), (log_P.exp() - Y) / len(Y)


climb("cross-entropy", seeds=(1, 2, 3), loss=cross_entropy)

# %% [markdown]
r"""
## ReLU, with He initialisation

The hidden sigmoids still shrink every gradient to a quarter or less. The **rectified
linear unit**, $\operatorname{relu}(z) = \max(z, 0)$, has slope 1 where it is positive
and 0 elsewhere. It passes a gradient on whole, or not at all.

ReLU has no ceiling, so the starting weights must keep its outputs from growing or
fading from layer to layer. A unit computes $z = \sum_q w_q x_q$ over $d$ inputs, with
independent weights of mean 0 and standard deviation $s$. Write $\operatorname{E}$ for the
average over random weights and inputs. Squaring $z$ gives $d$ squares, and many products
of two different terms. Such a product is as often negative as positive, so it averages
to zero, which leaves

$$\operatorname{E}[z^2] = d\,s^2 \operatorname{E}[x^2].$$

$z$ too is as often negative as positive, and $a = \operatorname{relu}(z)$ drops the
negative half, so
$\operatorname{E}[a^2] = \tfrac12 d\,s^2 \operatorname{E}[x^2]$. For that to equal
$\operatorname{E}[x^2]$ we need **He initialisation**:

$$s = \sqrt{2 / d}$$
"""

# %%
relu = Activation(
    f=lambda Z: Z.clamp(min=0),
    slope=lambda A: A.sign(),  # A is never negative, so this is 1 or 0
    std=lambda d: math.sqrt(2 / d),
)

X, A1, _ = Network(400, relu, cross_entropy, 1).forward(fit_set.images[:1000])
mean_squares = (X**2).mean(), (A1**2).mean()
print("mean square of X {:.3f}, and of A1 {:.3f}".format(*mean_squares))

climb("ReLU", seeds=(1, 2, 3), activation=relu)

# %% [markdown]
r"""
## Momentum and decay

Successive gradients agree in some directions and cancel in others. **Momentum** steps
along a fading sum of them, the **velocity** $v$:

$$v \leftarrow \mu v + \frac{\partial L}{\partial \theta}, \qquad
\theta \leftarrow \theta - \eta v$$

A steady gradient $g$ builds up to $v = g\,(1 + \mu + \mu^2 + \dots) = g / (1 - \mu)$.
With $\mu = 0.9$, steps are ten times longer where the gradients agree, while one that
keeps changing sign stays small.

Long steps cover ground, but they keep the weights rattling around the bottom of the
valley. So momentum comes with **learning-rate decay**. With $t$ the share of training
that is done, half a cosine wave eases the rate down to zero:

$$\eta_t = \eta\,\frac{1 + \cos(\pi t)}{2}$$
"""


# %%
def momentum_step(theta, velocity, lr, done):
    velocity *= 0.9
    velocity += theta.grad
    theta -= lr * (1 + math.cos(math.pi * done)) / 2 * velocity


climb("momentum and decay", seeds=(1, 2, 3), step=momentum_step)

# %% [markdown]
r"""
## Width

Fifty templates cannot cover every way to write a digit, so take 400. No equation
changes, but each step costs more. From here we run one seed, so keep the spread above
in mind.
"""

# %%
climb("400 hidden units", hidden=400)

wide = rungs["400 hidden units"][0].network
fit_error = error(wide, fit_set)
print(f"error on the images it trained on: {fit_error:.2f}%")

# %% [markdown]
r"""
Now the network is almost perfect on the images that it trained on, and much worse on
new ones. That is **overfitting**. More units or more epochs have little left to
learn from. We need more data.

## Affine distortion

We can make more. A digit that is turned, scaled or shifted a little is the same
digit. For each pixel of the new image, at position $p$ from the centre, read the old
image at

$$p' = r\,R_\alpha\,p + u, \qquad
R_\alpha = \begin{pmatrix} \cos\alpha & -\sin\alpha \\ \sin\alpha & \cos\alpha \end{pmatrix},$$

with a random angle $\alpha$, scale $r$ and shift $u$. The point $p'$ falls between
four pixels, so blend them by how near each is. Going from new to old, and not the
other way, leaves no holes. [`sd.Distortion`][scratchdl.Distortion] does this afresh
for every batch. It changes only $X$, so the gradients are as before.
"""


# %% alt="A training digit, followed by seven copies that are slightly turned, scaled and shifted."
def show_copies(settings):
    original = fit_set.images[:1]
    copies = sd.Distortion(**settings, seed=1)(original.repeat(7, 1, 1, 1))
    sd.plots.images(torch.cat([original, copies]), columns=8)
    plt.show()


affine = {"rotation": 12, "scale": 0.12, "shift": 1.0}
show_copies(affine)
climb("affine distortion", distort=affine)

# %% [markdown]
r"""
## Elastic distortion

Hands wobble as well as turn. So add to $p'$ a random displacement $e(p)$ that varies
across the image. Independent noise at each pixel would shred the strokes. We draw it
at a coarse grid of points and interpolate between them, so that neighbours move
together and strokes bend.
"""

# %% alt="The same digit, followed by seven copies whose strokes are also gently bent."
elastic = affine | {"elastic": 0.7}  # | merges two dictionaries
show_copies(elastic)
climb("elastic distortion", distort=elastic)

# %% [markdown]
r"""
By our own rule this rung shows nothing yet: it is within the noise of the last. The
task has become harder, so it may need more epochs. We keep it because it gave Simard and
others their best result in a long run.

## Train longer

The network now never sees the same image twice, so more epochs keep bringing new
examples. This rung does not tell the gain from more epochs apart from any late gain from
elastic distortion. For that, you would run it again with `distort=affine`.
"""

# %%
climb("40 epochs", epochs=40)

# %% [markdown]
r"""
## The whole ladder

No choice above used the test errors. Here they are. The lines mark published networks with one
hidden layer: LeCun and others (1998) with 300 units under squared error, and Simard
and others (2003) with 800 units under cross-entropy.
"""

# %% name="ladder" alt="Test error and training time for each rung. Error falls from several percent for the sigmoid network, past LeCun's 4.7 percent, to near Simard's 0.7 percent. Time grows most on the last rung."
published = {
    "LeCun": 4.7,
    "Simard": 1.6,
    "Simard, affine": 1.1,
    "Simard, elastic": 0.7,
}
_, (left, right) = plt.subplots(
    1, 2, sharey=True, width_ratios=[3, 1], figsize=(6, 4.2)
)
for name, runs in rungs.items():
    errors = [run.test_error for run in runs]
    left.plot(errors, [name] * len(runs), "o", color="C0", alpha=0.7)
    right.barh(name, runs[0].seconds, color="C2", height=0.5)
for name, level in published.items():
    left.axvline(level, color="C1", linestyle="--", linewidth=1)
    left.text(level, -0.6, name, rotation=40, rotation_mode="anchor", size=9)
left.set(xscale="log", xlabel="test error (%), a dot for each seed")
left.set_xticks([0.5, 1, 2, 5, 10], ["0.5", "1", "2", "5", "10"])
left.set_ylim(len(rungs) - 0.5, -0.5)
right.set(xlabel="training (s)")
plt.show()

# %% tags=["build"]
from itertools import pairwise
from statistics import mean

from safetensors.torch import save_file
from site_build import (
    expect,
    expect_correct,
    expect_on_full_data,
    publish,
    quote,
    report,
    run_details,
    table,
)

lecun, simard = "LeCun et al. 1998", "Simard et al. 2003"
peers = {
    "sigmoid, squared error": ("LeCun", f"{lecun}, 300 units"),
    "400 hidden units": ("Simard", f"{simard}, 800 units"),
    "affine distortion": ("Simard, affine", f"{simard}, affine"),
    "40 epochs": ("Simard, elastic", f"{simard}, elastic"),
}
rows, validation = [], {}
for number, (name, runs) in enumerate(rungs.items()):
    errors = [run.validation_error for run in runs]
    validation[name] = mean(errors)
    test_error = mean(run.test_error for run in runs)
    peer, source = peers.get(name, ("", ""))
    rows.append(
        [
            name,
            f"{mean(errors):.2f}%",
            f"{max(errors) - min(errors):.2f}" if len(runs) > 1 else "",
            f"{test_error:.2f}%",
            f"{published[peer]}%" if peer else "",
            f"{mean(run.seconds for run in runs):.1f}",
        ]
    )
    report(
        "MNIST",
        f"Rung {number + 1}: {name}",
        1 - test_error / 100,
        f"{100 - published[peer]:.1f}%" if peer else "",
        source,
    )
header = ["Rung", "Validation", "Spread", "Test", "Published", "Seconds"]
table(header, rows)
seconds = sum(run.seconds for runs in rungs.values() for run in runs)
run_details("seeds 1, 2 and 3", seconds)

final = rungs["40 epochs"][0]
errors = list(validation.values())
for before, after in pairwise(errors[:6]):
    expect_on_full_data(after < before, "each rung up to affine is a gain")
expect(abs(mean_squares[1] / mean_squares[0] - 1) < 0.3, "He keeps the size")
expect_on_full_data(fit_error < errors[4] / 3, "the wide network overfits")
expect_on_full_data(abs(errors[6] - errors[5]) < 0.35, "elastic is in noise")
expect_on_full_data(errors[7] < errors[6], "training longer is a gain")
expect_on_full_data(final.test_error < 1.05, "the last rung is near 99.1%")
quote(
    accuracy=f"{100 - final.test_error:.2f}%", seconds=f"{final.seconds:.0f}"
)

shipped = sd.MLP(784, 400, 10, activation="relu", loss="cross_entropy")
shipped.classes = train_set.classes
for theirs, ours in zip(
    shipped.parameters(), final.network.parameters(), strict=True
):
    theirs.copy_(ours)
sd.save(shipped, publish("models/mnist-mlp.safetensors"))
pixels = (255 * test_set.images[:100]).round().byte()
save_file(
    {"images": pixels, "labels": test_set.labels[:100].byte()},
    publish("models/test-digits.safetensors"),
)

# %% [markdown]
r"""
Errors are means over the seeds, and the spread is the highest validation error less
the lowest. [Draw a digit](../draw.md) to try the last rung's network. For a wider and
longer run, see [Reaching Simard's result](../about/results.md#reaching-simards-result).

## Finish on Fashion-MNIST

A recipe belongs to its data. These clothes are all photographed upright and centred,
so we leave distortion out and hold back overfitting in another way. **Weight decay**
adds $\tfrac{\lambda}{2} \sum \theta^2$ to the loss. The derivative of that is
$\lambda \theta$, so each step also pulls every parameter a little towards zero.

We also subtract the mean image. One example's gradient for a unit's weights is one number
times the inputs. If those are all positive, it can only push the weights all up or all
down, and progress zigzags. Centred inputs remove that.
"""


# %%
def decay_step(theta, velocity, lr, done):
    theta.grad += 2e-4 * theta
    momentum_step(theta, velocity, lr, done)


clothes, clothes_test = sd.load_fashion_mnist()
mean_image = clothes.images.mean(dim=0)
clothes.images -= mean_image
clothes_test.images -= mean_image

changes = {"distort": None, "step": decay_step, "epochs": 20}
fashion_mlp, _ = fit(clothes, seed=1, **(recipe | changes))
print(f"test accuracy {sd.accuracy(fashion_mlp, clothes_test):.2%}")

# %% [markdown]
r"""
These settings were chosen on held-out images beforehand, so this run uses the whole
training set.

## The same runs with the package

Each change is one argument in the package. Here is the last MNIST recipe both ways,
cut to one epoch.
"""

# %%
ours, _ = fit(fit_set, seed=1, **(recipe | {"epochs": 1}))

model = sd.MLP(784, 400, 10, activation="relu", loss="cross_entropy", seed=1)
distortion = sd.Distortion(**elastic, seed=1)
batches = sd.Batches(fit_set, 250, shuffle=True, transform=distortion, seed=1)
optimizer = sd.SGD(model.parameters(), lr=0.25, momentum=0.9)
sd.train(
    model, batches, optimizer, 1, schedule=sd.cosine_decay, progress=False
)

answers = ours(validation_set.images).argmax(dim=1)
agreed = (model.predict(validation_set.images) == answers).float().mean()
print(f"they give the same answer for {agreed:.1%} of the validation images")

# %% [markdown]
r"""
Any difference comes from rounding: it can tip a ReLU on or off, and from then on two
runs drift apart. Last, return to the centred clothes, and train the first tutorial's
softmax regression with momentum and both kinds of decay.
"""

# %%
linear = sd.SoftmaxRegression(784, 10, seed=1)
batches = sd.Batches(clothes, 250, shuffle=True, seed=1)
optimizer = sd.SGD(linear.parameters(), 0.25, momentum=0.9, weight_decay=2e-4)
sd.train(
    linear, batches, optimizer, 20, schedule=sd.cosine_decay, progress=False
)
print(f"test accuracy {sd.accuracy(linear, clothes_test):.2%}")

# %% tags=["build"]
expect(agreed > 0.98, "the package agrees")
expect(sd.check_gradients(model, *fit_set[:16]), "the gradient is right")
rows = []
for name, network, floor, theirs, peer in [
    (
        "Softmax regression, tuned",
        linear,
        0.84,
        "84.2%",
        "logistic regression",
    ),
    ("400 ReLU units", fashion_mlp, 0.892, "87.1%", "100 units"),
]:
    score, source = (
        sd.accuracy(network, clothes_test),
        f"Xiao et al. 2017, {peer}",
    )
    expect_on_full_data(score > floor, f"{name} passes {floor:.1%}")
    report("Fashion-MNIST", name, score, theirs, source)
    rows.append([name, source, theirs, f"{score:.2%}"])
table(["Fashion-MNIST", "Compared with", "Published", "This build"], rows, 2)

# %% [markdown]
r"""
## Exercises

**1. Back through a ReLU.** Write `relu_backward(G, Z)`. Given
$G = \partial L / \partial A$ and the sums $Z$, it returns $\partial L / \partial Z$.
Check it with [`check_relu_backward`][scratchdl.exercises.check_relu_backward].

??? tip "Hint"
    A ReLU is a gate. What decides whether it is open?

??? success "Solution"
    The forward pass decides. Where `Z` was positive, the gradient passes whatever its
    sign.
"""


# %% tags=["solution"]
def relu_backward(G, Z):
    return G * (Z > 0)


print(sd.exercises.check_relu_backward(relu_backward))

# %% [markdown]
r"""
**2. Momentum.** Write `heavy_step(theta, v, g, lr, mu)`, which returns the new
`theta` and the new `v` and changes neither input. Check it with
[`check_momentum_step`][scratchdl.exercises.check_momentum_step].

??? tip "Hint"
    The order of the two updates matters.

??? success "Solution"
    The velocity comes first, so that this gradient counts in this step.
"""


# %% tags=["solution"]
def heavy_step(theta, v, g, lr, mu):
    v = mu * v + g
    return theta - lr * v, v


print(sd.exercises.check_momentum_step(heavy_step))

# %% [markdown]
r"""
**3. The schedule.** Write `rate_at(lr, step, steps)`, the cosine-decayed learning rate
after `step` of `steps` steps. Check it with
[`check_cosine_schedule`][scratchdl.exercises.check_cosine_schedule].

??? tip "Hint"
    It should give `lr` at the start, half of it midway, and 0 at the end.

??? success "Solution"
    The cosine runs from 1 to -1, so add 1 and halve it.
"""


# %% tags=["solution"]
def rate_at(lr, step, steps):
    return lr * (1 + math.cos(math.pi * step / steps)) / 2


print(sd.exercises.check_cosine_schedule(rate_at))

# %% [markdown]
r"""
**4. What did distortion buy?** Shift every validation image two pixels to the right
with `images.roll(2, dims=3)`. Compare `wide`, which saw no distortion, with the affine
rung's network, which trained as long.

??? tip "Hint"
    That network is `rungs["affine distortion"][0].network`. Make an `sd.Dataset` of the
    shifted images.

??? success "Solution"
    An MLP does not know which pixels are neighbours, so a shifted digit is new to it.
    The network that never saw one loses far more.
"""

# %% tags=["solution"]
moved = validation_set.images.roll(2, dims=3)
shifted = sd.Dataset(moved, validation_set.labels)
without = sd.accuracy(wide, shifted)
with_it = sd.accuracy(rungs["affine distortion"][0].network, shifted)
print(f"without distortion {without:.1%}, with it {with_it:.1%}")

# %% tags=["build"]
expect(with_it > without + 0.03, "distortion teaches shifts")
expect_correct(
    sd.exercises.check_relu_backward(relu_backward),
    sd.exercises.check_momentum_step(heavy_step),
    sd.exercises.check_cosine_schedule(rate_at),
)
