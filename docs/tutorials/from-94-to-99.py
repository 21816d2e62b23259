# %% [markdown]
r"""
# From 94% to 99%

The network from [Backprop by hand](mlp.py) reads {{ mlp.accuracy }} of the test
digits. Here you change one thing at a time, and measure each change, until it reads
{{ accuracy }}. It still has one hidden layer and no autograd.

{{ ladder }}

## A fair ladder

Think of the changes as a ladder. Each *rung* adds one idea to the rung before, and two of them
change a pair of settings that belong together. We judge changes on a **validation set** of
{{ held_out }} images, a tenth of the training set, and train on the rest. The test set is only
reported, because a model
picked for its test score looks better than it is.

A new loss or activation function changes the size of the gradients, and so acts in part like a new
learning rate. If every rung had the same learning rate, an idea could seem to help only because it
suits that learning rate better. So we look for each rung's own best one. Such a search is called
**hyperparameter tuning**.

To keep the runs short, batches hold 250 images, and every rung but the last trains for 10 epochs.
"""

# %%
import math
import time
from collections import namedtuple
from statistics import mean

import matplotlib.pyplot as plt
import torch

import scratchdl as sd

plt.style.use(sd.plots.STYLE)

train_set, test_set = sd.load_mnist()
fit_set, validation_set = train_set.split(len(train_set) // 10, seed=1)

# %% [markdown]
r"""
Here are the old network's parts, made so that we can swap them. A loss returns its
value and $\Delta_2$. An activation function comes with its slope, and with the standard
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
A **recipe** is a dictionary of choices, and `fit` trains the network that it describes. We score
the network by its **error rate**, the percentage of wrong answers, which is easier to compare than
an accuracy near 100%. A run whose outputs are not finite counts as 100% wrong.
"""

# %%
old_recipe = {
    "hidden": 50,
    "activation": sigmoid,
    "loss": squared_error,
    "step": plain_step,
    "distort": None,
    "epochs": 10,
}


def fit(data, seed, hidden, activation, loss, step, distort, epochs, lr):
    network = Network(hidden, activation, loss, seed)
    state = [(p, torch.zeros_like(p)) for p in network.parameters()]
    warp = sd.Distortion(**distort, seed=seed) if distort else None
    batches = sd.Batches(data, 250, shuffle=True, transform=warp, seed=seed)

    start = time.perf_counter()
    for epoch in range(epochs):
        for index, (images, labels) in enumerate(batches):
            network.backprop(images, labels)
            done = (epoch + index / len(batches)) / epochs  # from 0 to 1
            for theta, velocity in state:
                step(theta, velocity, lr, done)
    return network, time.perf_counter() - start


def error(network, data):
    if not network(data.images).isfinite().all():
        return 100.0
    return 100 * (1 - sd.accuracy(network, data))


# %% [markdown]
r"""
`climb` makes a rung. It trains once at each learning rate that it is given, keeps the one with the
lowest validation error rate, and repeats that run with more seeds. We give it three learning rates,
each about three times the one before. The middle one should win: if the lowest or the highest does,
a better one may lie beyond it.
"""

# %%
Run = namedtuple("Run", "network seconds validation_error test_error")
Rung = namedtuple("Rung", "name recipe search runs")


def measure(recipe, seed):
    network, seconds = fit(fit_set, seed, **recipe)
    errors = error(network, validation_set), error(network, test_set)
    print(f"lr {recipe['lr']:<4} seed {seed}: error rate {errors[0]:5.2f}%")
    return Run(network, seconds, *errors)


def climb(name, recipe, rates, more_seeds=()):
    search = {lr: measure(recipe | {"lr": lr}, seed=1) for lr in rates}
    best = min(rates, key=lambda lr: search[lr].validation_error)
    recipe = recipe | {"lr": best}  # | merges into a new dictionary
    runs = [search[best]] + [measure(recipe, seed) for seed in more_seeds]
    return Rung(name, recipe, search, runs)


def check(loss, activation):
    network = Network(50, activation, loss, seed=1)
    assert sd.check_gradients(network, *fit_set[:16])


check(squared_error, sigmoid)
rung1 = climb("sigmoid, squared error", old_recipe, (1, 3, 9), (2, 3))

# %% [markdown]
r"""
These error rates are on the validation set. Before any new idea, tuning the learning rate has
already helped a lot: after 10 epochs this network reads {{ first_accuracy }} of the test digits,
which is as good as 50 epochs at the old learning rate.

The three runs at the best learning rate differ only in their seed. The differences between them are
**noise**: a change that gains less than their range has shown nothing.

## Cross-entropy

Squared error's gradient has the output sigmoid's slope as a factor, and that is near 0 when
an output is [sure and wrong](when-training-goes-wrong.py#4-sure-wrong-and-stuck).
Use softmax outputs and cross-entropy. We
[derived their gradient](softmax-regression.py#derive-the-gradient) for softmax
regression, and it has no such factor:

$$\Delta_2 = \frac{1}{n} (P - Y)$$

Nothing else in backprop changes, since all the rest starts from $\Delta_2$.
"""


# %%
def cross_entropy(Z, Y):
    Z = Z - Z.amax(dim=1, keepdim=True)
    log_P = Z - Z.exp().sum(dim=1, keepdim=True).log()
    return -(Y * log_P).sum() / len(Y), (log_P.exp() - Y) / len(Y)


check(cross_entropy, sigmoid)
recipe2 = rung1.recipe | {"loss": cross_entropy}
rung2 = climb("cross-entropy", recipe2, (0.7, 2, 6), (2, 3))

# %% [markdown]
r"""
With each loss at its best learning rate, the mean error rate goes from {{ error1 }} to
{{ error2 }}. That is well beyond the noise. But ten epochs mostly measure how fast a network
learns. In a recorded run of 50 epochs, which this build does not repeat, squared error closed most
of the gap.

## ReLU, with He initialisation

The hidden sigmoids still shrink every gradient to a quarter or less. The **rectified
linear unit**, $\operatorname{relu}(z) = \max(z, 0)$, has slope 1 where it is positive
and 0 elsewhere. So it either passes a gradient back unchanged or blocks it.

ReLU has no upper limit, so the starting weights must keep its outputs from growing or shrinking
from layer to layer. A unit computes $z = \sum_q w_q x_q$ over $d$ inputs, with
independent weights of mean 0 and standard deviation $s$. Write $\operatorname{E}$ for the
**expected value**, the average over random weights and inputs. Squaring $z$ gives $d$ squares, and
many products
of two different terms. Such a product is as often negative as positive, so it averages
to zero, which leaves

$$\operatorname{E}[z^2] = d\,s^2 \operatorname{E}[x^2].$$

$z$ too is as often negative as positive, and $a = \operatorname{relu}(z)$ drops the
negative half, so
$\operatorname{E}[a^2] = \tfrac12 d\,s^2 \operatorname{E}[x^2]$. For that to equal
$\operatorname{E}[x^2]$ we need **He initialisation**, named after Kaiming He:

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

check(cross_entropy, relu)
recipe3 = rung2.recipe | {"activation": relu}
rung3 = climb("ReLU", recipe3, (0.15, 0.5, 1.5), (2, 3))

# %% [markdown]
r"""
The mean error rate was {{ error2 }} and is now {{ error3 }}: **no gain that we can measure.**
ReLU's best learning rate is lower, so with the same low one for both, ReLU would have seemed to win
clearly. But with one hidden layer, a higher learning rate makes up for the sigmoid's small slope.
We keep ReLU because that no longer works in a [deep network](deep-networks.py), where each layer
shrinks the gradient again.

## Momentum and decay

Successive gradients agree in some directions and cancel in others. **Momentum** steps
along their sum, in which older gradients count for less. That sum is the **velocity** $v$:

$$v \leftarrow \mu v + \frac{\partial L}{\partial \theta}, \qquad
\theta \leftarrow \theta - \eta v$$

A steady gradient $g$ builds up to $v = g\,(1 + \mu + \mu^2 + \dots) = g / (1 - \mu)$.
With $\mu = 0.9$, steps are ten times larger in a direction where the gradients agree. Where the
gradient keeps changing sign, they stay small.

Large steps make fast progress, but near the bottom of the valley they keep the weights jumping from
side to side. So we add a **learning-rate schedule**, a rule that changes the learning rate during
training. Ours is **cosine decay**. With $t$ the share of training that is done, half a cosine wave
lowers the learning rate smoothly to zero:

$$\eta_t = \eta\,\frac{1 + \cos(\pi t)}{2}$$
"""


# %%
def momentum_step(theta, velocity, lr, done):
    velocity *= 0.9
    velocity += theta.grad
    theta -= lr * (1 + math.cos(math.pi * done)) / 2 * velocity


recipe4 = rung3.recipe | {"step": momentum_step}
rung4 = climb("momentum and decay", recipe4, (0.08, 0.25, 0.75), (2, 3))

# %% [markdown]
r"""
From {{ error3 }} to {{ error4 }} is a small gain, not far beyond the noise, and it too
may only mean faster learning. This rung cannot say how much of the gain comes from momentum and how
much from the decay. Exercise 5 separates them.

## Width

A layer's **width** is its number of units. Fifty templates cannot cover every way to write a digit,
so take 400. No equation changes, but each step costs more. From here we run only one seed, so
remember how much the seeds differed above.
"""

# %%
recipe5 = rung4.recipe | {"hidden": 400}
rung5 = climb("400 hidden units", recipe5, (0.08, 0.25, 0.75))

wide = rung5.runs[0].network
fit_error = error(wide, fit_set)
print(f"error rate on the images it trained on: {fit_error:.2f}%")

# %% [markdown]
r"""
Width is a clear gain. But now the network is almost perfect on the images that it trained on, and much worse on
new ones. That is **overfitting**. More units or more epochs have little left to
learn from. We need more data.

## Affine distortion

We can make more. A digit that is turned, scaled or shifted a little is the same
digit. Training on such changed copies is **data augmentation**, and these three changes together
are an **affine distortion**. For each pixel of the new image, at the point $p$ from the centre,
read the old
image at

$$p' = r\,R_\alpha\,p + u, \qquad
R_\alpha = \begin{pmatrix} \cos\alpha & -\sin\alpha \\ \sin\alpha & \cos\alpha \end{pmatrix},$$

with a random angle $\alpha$, scale $r$ and shift $u$. The point $p'$ falls between
four pixels, so take their average, with more weight for the nearer ones. We compute each new pixel
from the old image, because moving each old pixel to a new place would leave holes.

[`sd.Distortion`][scratchdl.Distortion] draws new distortions for every batch. It changes only $X$,
so the gradients are as before. These runs are slow, and the network and its update rule no longer
change, so from here we keep the last rung's learning rate. A search could only make these rungs
better.
"""


# %% alt="A training digit, followed by seven copies that are slightly turned, scaled and shifted."
def show_copies(settings):
    original = fit_set.images[:1]
    copies = sd.Distortion(**settings, seed=1)(original.repeat(7, 1, 1, 1))
    sd.plots.images(torch.cat([original, copies]), columns=8)
    plt.show()


affine = {"rotation": 12, "scale": 0.12, "shift": 1.0}
show_copies(affine)
kept_rate = [rung5.recipe["lr"]]
recipe6 = rung5.recipe | {"distort": affine}
rung6 = climb("affine distortion", recipe6, kept_rate)

# %% [markdown]
r"""
## Elastic distortion

Handwriting also has small wobbles. An **elastic distortion** imitates them: it adds to $p'$ a
random displacement $e(p)$ that varies across the image. An independent one at each pixel would tear
the strokes apart. So we draw it
at a coarse grid of points and interpolate between them, so that neighbours move
together and strokes bend.
"""

# %% alt="The same digit, followed by seven copies whose strokes are also gently bent."
elastic = affine | {"elastic": 0.7}
show_copies(elastic)
recipe7 = rung6.recipe | {"distort": elastic}
rung7 = climb("elastic distortion", recipe7, kept_rate)

# %% [markdown]
r"""
By our own rule this rung shows nothing yet: its difference from the rung before is within the
noise. The
task has become harder, so it may need more epochs. We keep it because it gave Simard and
others their best result in a long run.

## Train longer

The network now never sees the same image twice, so more epochs keep bringing new
examples. Any gain here may come from the extra epochs alone, or from elastic distortion, which now
has time to help. To find out which, you would run it again with `affine` in the recipe.
"""

# %%
rung8 = climb("40 epochs", rung7.recipe | {"epochs": 40}, kept_rate)

# %% [markdown]
r"""
## The whole ladder

No choice above used the test set. Here are its error rates. The lines mark published networks with
one
hidden layer: LeCun and others (1998) with 300 units under squared error, and Simard
and others (2003) with 800 units under cross-entropy.
"""

# %% name="ladder" alt="Test error rate and training time for each rung. The error rate falls from about LeCun's 4.7 percent to near Simard's 0.7 percent, with no gain from ReLU and little from elastic distortion. Time grows most on the last rung."
rungs = [rung1, rung2, rung3, rung4, rung5, rung6, rung7, rung8]
published = {
    "LeCun": 4.7,
    "Simard": 1.6,
    "Simard, affine": 1.1,
    "Simard, elastic": 0.7,
}
_, (left, right) = plt.subplots(
    1, 2, sharey=True, width_ratios=[3, 1], figsize=(6, 4.2)
)
for name, _, _, runs in rungs:
    errors = [run.test_error for run in runs]
    left.plot(errors, [name] * len(runs), "o", color="C0", alpha=0.7)
    right.barh(
        name, mean(run.seconds for run in runs), color="C2", height=0.5
    )
for name, level in published.items():
    left.axvline(level, color="C1", linestyle="--", linewidth=1)
    left.text(level, -0.6, name, rotation=40, rotation_mode="anchor", size=9)
left.set(xscale="log", xlabel="test error rate (%), a dot per seed")
left.set_xticks([0.5, 1, 2, 5, 10], ["0.5", "1", "2", "5", "10"])
left.set_ylim(len(rungs) - 0.5, -0.5)
right.set(xlabel="training (s)")
plt.show()

# %% tags=["build"]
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
sections = [
    "a-fair-ladder",
    "cross-entropy",
    "relu-with-he-initialisation",
    "momentum-and-decay",
    "width",
    "affine-distortion",
    "elastic-distortion",
    "train-longer",
]
rows, validation, tested, spread = [], {}, {}, {}
for number, (name, recipe, _, runs) in enumerate(rungs, 1):
    errors = [run.validation_error for run in runs]
    validation[number] = mean(errors)
    spread[number] = max(errors) - min(errors)
    tested[number] = mean(run.test_error for run in runs)
    peer, source = peers.get(name, ("", ""))
    rows.append(
        [
            name,
            str(recipe["lr"]),
            f"{validation[number]:.2f}%",
            f"{spread[number]:.2f}" if len(runs) > 1 else "",
            f"{tested[number]:.2f}%",
            f"{published[peer]}%" if peer else "",
            f"{mean(run.seconds for run in runs):.1f}",
        ]
    )
    report(
        "MNIST",
        f"Rung {number}: {name}",
        1 - tested[number] / 100,
        f"{100 - published[peer]:.1f}%" if peer else "",
        source,
        section=sections[number - 1],
    )
header = [
    "Rung",
    "Learning rate",
    "Validation",
    "Range",
    "Test",
    "Published",
    "Seconds",
]
table(header, rows)
seconds = sum(
    run.seconds
    for rung in rungs
    for run in [*rung.search.values(), *rung.runs[1:]]
)
run_details("seeds 1, 2 and 3", seconds)

for rung in rungs[:5]:
    _, middle, _ = rung.search
    expect_on_full_data(
        rung.recipe["lr"] == middle, f"{rung.name}: the middle rate wins"
    )
final = rung8.runs[0]
gain = {n: validation[n - 1] - validation[n] for n in range(2, 9)}
expect_on_full_data(tested[1] < 5.5, "the rate alone matches 50 epochs")
expect_on_full_data(gain[2] > 0.9, "cross-entropy is well beyond the noise")
expect_on_full_data(abs(gain[3]) < 0.35, "ReLU is within the noise")
expect_on_full_data(0.1 < gain[4] < 0.8, "momentum and decay gain a little")
expect_on_full_data(gain[5] > 0.6, "width is a clear gain")
expect_on_full_data(gain[6] > 0.2, "affine distortion is a gain")
expect_on_full_data(abs(gain[7]) < 0.35, "elastic is in noise")
expect_on_full_data(gain[8] > 0, "training longer is a gain")
expect(abs(mean_squares[1] / mean_squares[0] - 1) < 0.3, "He keeps the size")
expect_on_full_data(fit_error < validation[5] / 3, "the wide one overfits")
expect_on_full_data(final.test_error < 1.05, "the last rung is near 99.1%")
quote(
    accuracy=f"{100 - final.test_error:.2f}%",
    first_accuracy=f"{100 - tested[1]:.1f}%",
    held_out=f"{len(validation_set):,}",
    **{f"error{n}": f"{validation[n]:.2f}%" for n in (1, 2, 3, 4)},
)

shipped = sd.MLP(784, 400, 10, activation="relu", loss="cross_entropy")
shipped.classes = train_set.classes
for theirs, ours in zip(
    shipped.parameters(), final.network.parameters(), strict=True
):
    theirs.copy_(ours)
sd.save(shipped, publish("models/mnist-mlp.safetensors"))

# %% [markdown]
r"""
Error rates and times are means over the seeds, and the range is the highest validation error rate
minus
the lowest. Each gain is measured on top of the rungs before it, in a short run. In
another order or a longer run, each idea could gain more or less than it does here.

You can [download the last rung's network](../models/mnist-mlp.safetensors). For recorded runs that
are wider and longer, see [Results](../about/results.md#longer-runs).

## Finish on Fashion-MNIST

A recipe that suits one data set may not suit another. These clothes are all photographed upright
and centred, so we leave out data augmentation and reduce overfitting in another way.
**Weight decay**, also called **L2 regularisation**, adds $\tfrac{\lambda}{2} \sum \theta^2$ to the
loss. The derivative of that is
$\lambda \theta$, so each step also pulls every parameter a little towards zero.

We also subtract the mean image, which is called **centring** the inputs. For one example, the
gradient of a unit's weights is that unit's delta times the inputs. If no input is negative, the
example can only move those weights all up or all down, so the path downhill zigzags. Centred inputs
have both signs.
"""


# %%
def decay_step(theta, velocity, lr, done):
    theta.grad += 2e-4 * theta
    momentum_step(theta, velocity, lr, done)


def centred_clothes():
    both = sd.load_fashion_mnist()
    mean_image = both[0].images.mean(dim=0)  # of the training set alone
    for data in both:
        data.images -= mean_image
    return both


clothes, clothes_test = centred_clothes()
changes = {"step": decay_step, "epochs": 20}
fashion_mlp, _ = fit(clothes, seed=1, **(rung5.recipe | changes))
print(f"test accuracy {sd.accuracy(fashion_mlp, clothes_test):.2%}")

# %% [markdown]
r"""
These settings were chosen beforehand on held-out training images, so this run uses the
whole training set. It changes several things at once, and does not show what each is worth.

## The same runs with the package

Each change is one argument in the package. Here is the last MNIST recipe both ways,
cut to one epoch.
"""

# %%
ours, _ = fit(fit_set, seed=1, **(rung8.recipe | {"epochs": 1}))

model = sd.MLP(784, 400, 10, activation="relu", loss="cross_entropy", seed=1)
distortion = sd.Distortion(**elastic, seed=1)
batches = sd.Batches(fit_set, 250, shuffle=True, transform=distortion, seed=1)
optimizer = sd.SGD(model.parameters(), rung8.recipe["lr"], momentum=0.9)
sd.train(
    model, batches, optimizer, 1, schedule=sd.cosine_decay, progress=False
)

answers = ours(validation_set.images).argmax(dim=1)
agreed = (model.predict(validation_set.images) == answers).float().mean()
print(f"they give the same answer for {agreed:.1%} of the validation images")

# %% [markdown]
r"""
Any difference comes from rounding: it can switch a ReLU on or off, and from then on two
runs drift apart. Last, return to the centred clothes, and train
[softmax regression](softmax-regression.py) with momentum, cosine decay and weight decay.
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
for name, network, floor, theirs, peer, section in [
    (
        "Softmax regression, tuned",
        linear,
        0.84,
        "84.2%",
        "logistic regression",
        "the-same-runs-with-the-package",
    ),
    (
        "400 ReLU units",
        fashion_mlp,
        0.892,
        "87.1%",
        "100 units",
        "finish-on-fashion-mnist",
    ),
]:
    score, source = (
        sd.accuracy(network, clothes_test),
        f"Xiao et al. 2017, {peer}",
    )
    expect_on_full_data(score > floor, f"{name} passes {floor:.1%}")
    report("Fashion-MNIST", name, score, theirs, source, section=section)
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
**4. What did data augmentation teach?** Shift every validation image two pixels to the right
with `validation_set.images.roll(2, dims=3)`. Compare `wide`, which saw no distortion, with the affine
rung's network, which trained for as many epochs.

??? tip "Hint"
    That network is `rung6.runs[0].network`. Make an `sd.Dataset` of the
    shifted images.

??? success "Solution"
    An MLP does not know which pixels are neighbours, so a shifted digit is new to it.
    The network that never saw one loses far more accuracy.
"""

# %% tags=["solution"]
moved = validation_set.images.roll(2, dims=3)
shifted = sd.Dataset(moved, validation_set.labels)
without = sd.accuracy(wide, shifted)
with_it = sd.accuracy(rung6.runs[0].network, shifted)
print(f"without distortion {without:.1%}, with it {with_it:.1%}")

# %% [markdown]
r"""
**5. Momentum or decay?** Write an update rule with cosine decay and no momentum, and `climb` from
`rung3.recipe` with it. How much of the fourth rung's gain is left? Removing one part to see what it
was worth is an **ablation**.

??? tip "Hint"
    Momentum made the steps up to ten times larger, so tune the learning rate again.

??? success "Solution"
    Little or none. Decay halves the average size of a step. A higher learning rate makes up for
    much of that, but the result is no better, and at the highest one here training fails. So in ten
    epochs, decay helps only together with momentum. This does not tell us about longer runs.
"""


# %% tags=["solution"]
def easing_step(theta, velocity, lr, done):
    theta -= lr * (1 + math.cos(math.pi * done)) / 2 * theta.grad


eased = climb("decay", rung3.recipe | {"step": easing_step}, (0.25, 0.8, 2.4))

# %% tags=["build"]
expect(with_it > without + 0.03, "distortion teaches shifts")
expect_on_full_data(
    eased.runs[0].validation_error > validation[3] - 0.1,
    "decay alone: no gain",
)
_, higher, highest = (run.validation_error for run in eased.search.values())
expect_on_full_data(
    higher < 10 < highest, "a higher start trains, to a point"
)
expect_correct(
    sd.exercises.check_relu_backward(relu_backward),
    sd.exercises.check_momentum_step(heavy_step),
    sd.exercises.check_cosine_schedule(rate_at),
)

# %% [markdown]
r"""
That ends Part 1. In [its assignment](../assignments.md#part-1) you write a network of any
depth, and the loop that trains it.
"""
