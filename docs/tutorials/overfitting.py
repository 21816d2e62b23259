# %% [markdown]
r"""
# Overfitting

Training lowers the loss on the examples that you have. But what you want is
**generalisation**: good answers on new examples. Here you give a network too few images,
and watch its training loss and its validation loss move apart:

{{ parting }}

Then you build four remedies and measure each over several seeds: more data, weight
decay, dropout and early stopping. The last three are kinds of **regularisation**, which
is any change to training that is meant to improve generalisation, even if the training
loss gets worse.

## Make it happen

We use Fashion-MNIST, but train on only 1,000 of its images. Another 2,000 are the
**validation set**, on which we make every choice. The test set waits until the end. As
before, we subtract the mean training image.
"""

# %%
import time
from itertools import product
from statistics import mean

import matplotlib.pyplot as plt
import torch

import scratchdl as sd

plt.style.use(sd.plots.STYLE)

clothes, clothes_test = sd.load_fashion_mnist()
n = len(clothes) // 60
pool, held_out = clothes.split(2 * n, seed=1)
mean_image = pool.images[:n].mean(dim=0)


def centred(images, labels):
    return sd.Dataset((images - mean_image).flatten(1), labels)


few = centred(*pool[:n])
validation_set = centred(*held_out[:])
test_set = centred(*clothes_test[:])


def make_plain(seed):
    return sd.Sequential(
        sd.layers.Linear(784, 100),
        sd.layers.ReLU(),
        sd.layers.Linear(100, 10),
        loss="cross_entropy",
        seed=seed,
    )


print(len(few), "training images")
print(make_plain(seed=1))

# %% [markdown]
r"""
The network is made of the [layers that you built](layers.py). It has about 80
parameters for each image. So its **capacity**, the variety of functions that it can fit,
is large enough to memorise every image. Cross-entropy is the loss that `sd.Sequential` takes if
you name none. Calling the model then gives probabilities, and `evaluate` gives both the loss
and the probabilities.

The loop is SGD with momentum and cosine decay. It is a Python generator: `yield` hands
control back after each epoch, so that the caller can look at the model, or stop. The
argument `length` sets the amount of training, in epochs of these 1,000 images. A larger data
set gets fewer epochs, so that the number of steps stays the same.
"""


# %%
def epochs(model, data, lr, seed, length=40):
    batches = sd.Batches(data, 100, shuffle=True, seed=seed)
    optimizer = sd.SGD(model.parameters(), lr, momentum=0.9)
    count = length * n // len(data)
    step, steps = 0, count * len(batches)
    for epoch in range(1, count + 1):
        for images, labels in batches:
            model.backprop(images, labels)
            optimizer.lr = lr * sd.cosine_decay(step / steps)
            optimizer.step()
            step += 1
        yield epoch


def measure(model, data):
    loss, P = model.evaluate(data.images, data.labels)
    accuracy = (P.argmax(dim=1) == data.labels).float().mean()
    return loss.item(), 100 * accuracy.item()


start = time.perf_counter()
overfitted = make_plain(seed=1)
seen, unseen = [], []
for _ in epochs(overfitted, few, lr=0.1, seed=1):
    seen.append(measure(overfitted, few))
    unseen.append(measure(overfitted, validation_set))
print("training   loss {:.3f}, {:5.1f}% right".format(*seen[-1]))
print("validation loss {:.3f}, {:5.1f}% right".format(*unseen[-1]))

# %% name="parting" alt="Loss and accuracy against the epoch. The training loss falls to nearly zero, while the validation loss turns upward after a few epochs. Training accuracy reaches 100 percent, and validation accuracy levels off near 80."
_, (left, right) = plt.subplots(1, 2, figsize=(6, 2.8))
for curve, style, name in (
    (seen, "-", "training"),
    (unseen, "--", "validation"),
):
    losses, accuracies = zip(*curve, strict=True)
    left.plot(range(1, 41), losses, style, label=name)
    right.plot(range(1, 41), accuracies, style, label=name)
left.set(xlabel="epoch", ylabel="loss")
right.set(xlabel="epoch", ylabel="accuracy (%)")
right.legend()
plt.show()

# %% [markdown]
r"""
At first both losses fall, as the network learns what shirts and boots have in common.
Then they move apart, and the difference between them is the **generalisation gap**. What is
left to learn is mostly true of these images alone, and learning
it makes the validation loss worse. That is **overfitting**. If both losses stay high,
the trouble is the opposite, **underfitting**, and regularisation makes it worse.
[Watch a network overfit in the lab](../lab.md#overfitting).

But why does the validation loss rise while the accuracy does not fall? An answer costs
$-\log p$, where $p$ is the probability given to the true class. If $p$ goes from 0.9 to
0.99, that saves 0.1. If it goes from 0.1 to 0.01, that costs 2.3. So a network that
only grows more confident, and changes no answer, can lose far more on its mistakes than it gains
on the rest.
"""

# %%
P = overfitted(validation_set.images)
confidence, answers = P.max(dim=1)
is_wrong = answers != validation_set.labels
costs = -P[range(len(P)), validation_set.labels].log()
mistakes_share = costs[is_wrong].sum() / costs.sum()
print(f"mean confidence {confidence.mean():.0%}")
print(f"right answers   {1 - is_wrong.float().mean():.0%}")
print(f"mistakes make up {mistakes_share:.0%} of the loss")

# %% [markdown]
r"""
An answer's **confidence** is the probability that the network gives it. A model is
**calibrated** if, of its answers with 90% confidence, 90% are right, and likewise at every
other level. This network is **overconfident**: its confidence is higher than its accuracy. So we
will judge each remedy twice: by the loss, which punishes overconfidence, and by the
accuracy, which does not.

A **trial** is three runs. Their seeds change the starting weights and the order of the
batches, but not the images. If two remedies differ by less than the seeds of one trial do,
the difference may be luck.
"""


# %%
def to_the_end(model, training):
    for _ in training:
        pass


def run(seed, make=make_plain, data=few, stop=to_the_end, lr=0.1, length=40):
    model = make(seed)
    stop(model, epochs(model, data, lr, seed, length))
    return model


def trial(**recipe):
    models = [run(seed, **recipe) for seed in (1, 2, 3)]
    for seed, model in enumerate(models, 1):
        loss, accuracy = measure(model, validation_set)
        print(f"seed {seed}: loss {loss:.3f}, {accuracy:.1f}% right")
    return models


trials = {"no remedy": trial()}

# %% [markdown]
r"""
## More data

With few images, a chance detail of one image can look like a rule for its class. With many
images, chance details disagree, and only real rules lower the loss. Take eight times as many.
The number of steps stays the same, so any gain comes from the data and not from extra work.
"""

# %%
many = centred(*pool[: 8 * n])
trials["more data"] = trial(data=many)

# %% [markdown]
r"""
That improves both the loss and the accuracy. But often you cannot get more labelled data.
[Data augmentation](from-94-to-99.py) imitates it, if you know which changes keep a label true.
The other remedies work with the images that you have.

## Weight decay

Once every training image is right, the loss can still be lowered: make the weights
larger, and every answer grows more confident. **Weight decay**, or **L2 regularisation**,
puts a cost on large weights. It adds a **penalty** to the loss, summed over every parameter
$\theta$. The hyperparameter $\lambda$ sets its strength:

$$\tilde L = L + \frac{\lambda}{2} \sum \theta^2, \qquad
\frac{\partial \tilde L}{\partial \theta} =
\frac{\partial L}{\partial \theta} + \lambda \theta$$

Put that gradient into a plain SGD step with learning rate $\eta$, and you see the weights decay:

$$\theta \leftarrow (1 - \eta \lambda)\,\theta -
\eta\,\frac{\partial L}{\partial \theta}$$

With $\eta = 0.1$ and $\lambda = 0.01$, each step shrinks every parameter by a
thousandth. A weight stays large only if the gradient of $L$ keeps restoring it. The penalty
is for training alone, so it goes in `backprop`, and `measure` does not count it.
"""


# %%
class Decayed(sd.Sequential):
    def __init__(self, *layers, strength):
        super().__init__(*layers)
        self.strength = strength

    def backprop(self, images, labels):
        loss, P = super().backprop(images, labels)
        for theta in self.parameters():
            loss = loss + self.strength / 2 * (theta * theta).sum()
            theta.grad += self.strength * theta
        return loss, P


def with_decay(strength):
    return lambda seed: Decayed(*make_plain(seed).layers, strength=strength)


decay_check = sd.check_gradients(with_decay(0.01)(seed=1), *few[:8])
print(decay_check)

# %% [markdown]
r"""
How strong should it be? The training loss cannot say, as it always prefers no penalty.
Try several strengths, and keep the one with the lowest validation loss.
"""

# %% alt="Two losses against the strength of weight decay. The training loss rises all the way. The validation loss makes a shallow U, and the two nearly meet at the strongest decay."
strengths = [0.001, 0.003, 0.01, 0.03, 0.1]
decayed = [run(1, make=with_decay(s)) for s in strengths]
on_seen = [measure(model, few)[0] for model in decayed]
on_unseen = [measure(model, validation_set)[0] for model in decayed]

plt.figure(figsize=(6, 2.8))
plt.semilogx(strengths, on_seen, "o-", label="training")
plt.semilogx(strengths, on_unseen, "o--", label="validation")
plt.xlabel("strength of weight decay")
plt.ylabel("loss, without the penalty")
plt.legend()
plt.show()

best_strength = strengths[on_unseen.index(min(on_unseen))]
print("best strength", best_strength)
trials["weight decay"] = trial(make=with_decay(best_strength))

# %% [markdown]
r"""
On the left the network overfits, and on the right it underfits. Statisticians call this
the **bias-variance trade-off**: a freer model depends too much on which examples it happened to
get (variance), and a more restricted one cannot fit the true rule (bias). The curves are closest
where the network is worst. So aim for a low validation loss, and not for a small generalisation gap.

## Dropout

A network can recognise one image by a few odd pixels, or by a few units that are active together.
**Dropout** (Srivastava and others, 2014) makes such clues unreliable. At each training
step it sets a random share $p$ of a layer's inputs to zero.

With $p = 1/2$, the row $(3, 1, 4, 2)$ might lose its middle entries. We double the
others, which gives $(6, 0, 0, 4)$, so that each entry keeps its value on average. In
general, draw a **mask** $M$ of the shape of $X$. Each entry is 0 with probability $p$,
and otherwise $1 / (1 - p)$:

$$A = X \odot M$$

$$\operatorname{E}[M_{ij}] = p \cdot 0 + (1 - p) \cdot \frac{1}{1 - p} = 1$$

So at inference, the layer can pass $X$ on unchanged. The argument `training` tells it which
to do. Scaling during training, as we do here, is called **inverted dropout**.

The backward pass looks hard, since the layer is random. But once the mask is drawn, it is a
constant. $A_{ij}$ is $X_{ij}$ times the number $M_{ij}$, and that number is its slope:

$$\frac{\partial L}{\partial X} = G \odot M$$

A dropped entry had no part in the loss, and gets no gradient. The backward pass must use the
same mask as the forward pass, so the mask is the cache.
"""


# %%
class Dropout(sd.layers.Layer):
    def __init__(self, p):
        self.p, self.generator = p, torch.Generator()

    def reseed(self, generator):  # Sequential calls this, given a seed
        self.generator = generator

    def forward(self, X, *, training):
        if not training:
            return X, 1.0
        draws = torch.rand(X.shape, generator=self.generator)
        M = (draws >= self.p).to(X.dtype) / (1 - self.p)
        return X * M, M

    def backward(self, G, M):
        return G * M


dropout_check = sd.check_layer(Dropout(0.5), few.images[:8])
print(dropout_check)

# %% [markdown]
r"""
Finite differences would be nonsense if each nudge drew a new mask, so the check uses
the same mask each time. Here is a training image, four copies of it after dropout, and the
mean of a thousand such copies.
"""

# %% alt="A piece of clothing, then four copies with half of their pixels missing at random, then the mean of many copies, which looks like the original."
original = pool.images[:1]
thinned, _ = Dropout(0.5).forward(
    original.repeat(1000, 1, 1, 1), training=True
)
average = thinned.mean(dim=0, keepdim=True)
sd.plots.images(torch.cat([original, thinned[:4], average]))
plt.show()

# %% [markdown]
r"""
We put one dropout layer on the pixels and one on the hidden units, and begin with
$p = 1/2$.
"""


# %%
def with_dropout(p):
    return lambda seed: sd.Sequential(
        Dropout(p),
        sd.layers.Linear(784, 100),
        sd.layers.ReLU(),
        Dropout(p),
        sd.layers.Linear(100, 10),
        seed=seed,
    )


trials["dropout"] = trial(make=with_dropout(0.5))

# %% [markdown]
r"""
## Early stopping

The first plot suggests the simplest remedy, **early stopping**: stop where the validation loss
is lowest. You only know that point once you have passed it, and the curve is noisy. So keep a
copy of the best parameters so far. When some epochs in a row have not beaten it, stop and put
the copy back. That number of epochs is the **patience**.

The copy needs `clone`. Training changes parameters in place, so a list of the tensors
themselves would change with them.
"""


# %%
def stop_early(model, training, patience=5):
    lowest, best_epoch = float("inf"), 0
    for epoch in training:
        loss, _ = measure(model, validation_set)
        if loss < lowest:
            lowest, best_epoch = loss, epoch
            best = [theta.clone() for theta in model.parameters()]
        if epoch - best_epoch >= patience:
            break
    for theta, kept in zip(model.parameters(), best, strict=True):
        theta.copy_(kept)


trials["early stopping"] = trial(stop=stop_early)

# %% [markdown]
r"""
These losses are a little too good. We picked the lowest of several noisy numbers, and it is
lowest partly by luck. The same is true of every hyperparameter that we choose on the
validation set, which is why the test set is kept apart.

## A fair comparison

Every remedy has lowered the validation loss. But all ran at a learning rate of 0.1, and
we have tuned nothing for the plain network. So we now tune the learning rate of each recipe.

A remedy's best setting depends on the learning rate: a lower one overfits less, and needs less
regularisation. So a setting that is best at one learning rate may not be best at another. Trying
every combination of the hyperparameters' values is called a **grid search**.
"""

# %%
recipes = {
    "no remedy": {"": {}},
    "weight decay": {s: {"make": with_decay(s)} for s in (0.003, 0.01)},
    "dropout": {p: {"make": with_dropout(p)} for p in (0.2, 0.5)},
    "early stopping": {"": {"stop": stop_early}},
    "more data": {"": {"data": many}},
}


def tune(name):
    """The best setting and learning rate, and three seeds' models."""

    def train(setting, lr, seed):
        return run(seed, lr=lr, **recipes[name][setting])

    pairs = product(recipes[name], (0.01, 0.03, 0.1))
    tried = {pair: train(*pair, seed=1) for pair in pairs}
    best = min(tried, key=lambda k: measure(tried[k], validation_set)[0])
    print("{:14} {:5} at lr {}".format(name, *best))
    return best, [tried[best], train(*best, seed=2), train(*best, seed=3)]


tuned = {name: tune(name) for name in recipes}
seconds = time.perf_counter() - start

# %% [markdown]
r"""
Every choice is now made, so we can open the test set.
"""

# %% alt="Test loss and accuracy for five recipes, with a dot for each seed. More data is far ahead on both. At the learning rate 0.1 the plain network has much the worst loss. At their best settings, it and the three regularisers are close together."
_, panels = plt.subplots(1, 2, sharey=True, figsize=(6, 3))
for row, (name, (_, best_models)) in enumerate(tuned.items()):
    for models, style, shift in (
        (trials[name], "C1x", -0.15),
        (best_models, "C0o", 0.15),
    ):
        scores = torch.tensor([measure(m, test_set) for m in models])
        for panel, values in zip(panels, scores.T, strict=True):
            panel.plot(values, [row + shift] * 3, style, alpha=0.7)
panels[0].set_yticks(range(len(tuned)), list(tuned))
panels[0].set(xlabel="test loss", ylim=(len(tuned) - 0.5, -0.5))
panels[1].set(xlabel="test accuracy (%)")
plt.figlegend(
    ["lr 0.1", "best settings"], loc="outside upper center", ncols=2
)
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

rows, test_loss, test_accuracy = [], {}, {}
for name, ((setting, rate), models) in tuned.items():
    losses, accuracies = zip(
        *(measure(m, test_set) for m in models), strict=True
    )
    test_loss[name], test_accuracy[name] = mean(losses), mean(accuracies)
    rows.append(
        [
            f"{name.capitalize()} {setting}".strip(),
            str(rate),
            f"{mean(losses):.3f}",
            f"{mean(accuracies):.1f}%",
            f"{max(accuracies) - min(accuracies):.1f}",
        ]
    )
table(["Recipe", "Learning rate", "Loss", "Accuracy", "Range"], rows)
run_details("seeds 1, 2 and 3", seconds)

first_loss = {
    name: [measure(model, validation_set)[0] for model in models]
    for name, models in trials.items()
}
unremedied = min(first_loss.pop("no remedy"))
lowest_epoch = unseen.index(min(unseen))
others = [name for name in tuned if name != "more data"]
losses = [test_loss[name] for name in others]
expect(decay_check and dropout_check, "the gradients are right")
for holds, claim in [
    (lowest_epoch < 15 and unseen[-1][0] > 1.1 * min(unseen)[0], "they part"),
    (unseen[-1][1] > unseen[lowest_epoch][1] - 1, "accuracy does not fall"),
    (confidence.mean() > 1.05 - is_wrong.float().mean(), "it is too sure"),
    (strengths[0] < best_strength < strengths[-1], "decay makes a U"),
    (max(map(max, first_loss.values())) < unremedied, "each remedy helps"),
    (tuned["no remedy"][0][1] < 0.1, "the plain one prefers a lower rate"),
    (max(losses) - min(losses) < 0.04, "tuned, the four are close"),
    (test_loss["more data"] < min(losses) - 0.1, "more data wins on loss"),
]:
    expect_on_full_data(holds, claim)
for name in others:
    at_first_rate = mean(measure(m, test_set)[1] for m in trials[name])
    lead = (
        max(at_first_rate, test_accuracy[name]) - test_accuracy["no remedy"]
    )
    expect_on_full_data(lead < 1.5, f"{name} gains little accuracy")
    lag = test_accuracy["no remedy"] - test_accuracy[name]
    expect_on_full_data(lag < 1.5, f"{name} costs little accuracy")
    expect_on_full_data(
        test_accuracy["more data"] > test_accuracy[name] + 3, "data wins"
    )

# %% [markdown]
r"""
The table gives the means of three seeds at the best settings. The range is the highest accuracy
minus the lowest. We chose by the loss, which need not be the best choice for accuracy.

**In a run this short, only more data clearly wins.** The plain network did best at a lower
learning rate, and that alone made it nearly as good as the regularised ones. Small steps that
decay to zero leave the weights small and the confidence low, much as early stopping does.

Were the three regularisers useless, then? With them, a badly chosen learning rate did little harm
to the loss, which is useful when you cannot afford a search. But what they cured was the
overconfidence. At 0.1 or at its best learning rate, none of them adds even two percentage points
of accuracy.

## A longer run

Dropout slows learning down, so 40 epochs may be too few for it. Give it 200, with $p = 1/2$ and
a learning rate of 0.03. Both were chosen on the validation set, in earlier runs that this page does
not repeat. The plain network also gets 200 epochs, at that learning rate and at a tenth of it. These
runs are slow, so each has one seed.
"""

# %%
longer = {
    "plain, lr 0.003": run(1, lr=0.003, length=200),
    "plain, lr 0.03": run(1, lr=0.03, length=200),
    "dropout": run(1, with_dropout(0.5), lr=0.03, length=200),
}
for name, model in longer.items():
    loss, accuracy = measure(model, test_set)
    print(f"{name:17} test loss {loss:.3f}, {accuracy:.1f}% right")

# %% tags=["build"]
*long_plain, long_dropout = (measure(m, test_set)[1] for m in longer.values())
best_plain = max(*long_plain, test_accuracy["no remedy"])
for holds, claim in [
    (best_plain < test_accuracy["no remedy"] + 0.7, "time alone does little"),
    (long_dropout > best_plain + 0.4, "dropout pays in a long run"),
    (long_dropout < test_accuracy["more data"] - 1, "more data is ahead"),
]:
    expect_on_full_data(holds, f"{claim}: {long_plain}, {long_dropout}")
quote(long_dropout=f"{long_dropout:.1f}%", best_plain=f"{best_plain:.1f}%")

# %% [markdown]
r"""
**Given time, dropout brings more right answers.** It reaches {{ long_dropout }}, where the tuned plain network gets
{{ best_plain }} at best, in 40 epochs or in 200. The plain network soon has every image right,
and then has little left to learn. Under dropout no image looks the same twice, so more epochs
still teach something. The gain is small beside that of more data.

This is one small network on one data set. The lesson to keep is the method. Before you believe
that a technique helps or harms, tune the baseline as carefully as the new model, search their
hyperparameters together, and try a longer run.

## The same run with the package

Weight decay is an argument of [`sd.SGD`][scratchdl.SGD], dropout is
[`sd.layers.Dropout`][scratchdl.layers.Dropout], and early stopping is the `patience` of
[`sd.train`][scratchdl.train]. Here are all three at once, first with your code and then with
the package's.
"""

# %%
ours = run(
    seed=1,
    make=lambda seed: Decayed(
        *with_dropout(0.2)(seed).layers, strength=0.001
    ),
    stop=stop_early,
)

packaged = sd.Sequential(
    sd.layers.Dropout(0.2),
    sd.layers.Linear(784, 100),
    sd.layers.ReLU(),
    sd.layers.Dropout(0.2),
    sd.layers.Linear(100, 10),
    seed=1,
)
history = sd.train(
    packaged,
    sd.Batches(few, 100, shuffle=True, seed=1),
    sd.SGD(packaged.parameters(), 0.1, momentum=0.9, weight_decay=0.001),
    epochs=40,
    validation_set=validation_set,
    patience=5,
    schedule=sd.cosine_decay,
    progress=False,
)
our_loss = sd.mean_loss(ours, validation_set)
their_loss = sd.mean_loss(packaged, validation_set)
print(f"it kept epoch {history.best_epoch} of {len(history.train_loss)}")
print(f"validation loss, package {their_loss:.3f}")
print(f"validation loss, yours   {our_loss:.3f}")

# %% tags=["build"]
expect(abs(our_loss - their_loss) < 0.02, "the package agrees")
expect(sd.check_gradients(ours, *few[:8]), "the gradients are right together")

# %% [markdown]
r"""
## Exercises

**1. A different penalty.** **L1 regularisation** adds `strength` times the absolute value of each
weight to the loss, in place of its square. Write `l1_penalty(W, strength)`, which returns the penalty
and its gradient. Check it with
[`check_l1_penalty`][scratchdl.exercises.check_l1_penalty]. Which penalty pulls harder
on a weight that is nearly zero?

??? tip "Hint"
    Draw $|w|$. What is its slope on each side? At the corner, use 0.

??? success "Solution"
    The gradient is $\lambda \operatorname{sign}(W)$. Weight decay's pull fades as a weight
    shrinks, but this one does not, so it pushes unneeded weights all the way to zero. Weights
    that are mostly zero are called **sparse**.
"""


# %% tags=["solution"]
def l1_penalty(W, strength):
    return strength * W.abs().sum(), strength * W.sign()


print(sd.exercises.check_l1_penalty(l1_penalty))

# %% [markdown]
r"""
**2. A limit in place of a penalty.** Under **max-norm**, a unit's weights are free until
their norm, the square root of their sum of squares, passes a limit. After each step, any
unit's weights that are over the limit are scaled down to it. Write `max_norm(W, limit)`, which returns
the new `(units, d)` weights and changes no input. Check it with
[`check_max_norm`][scratchdl.exercises.check_max_norm].

??? tip "Hint"
    Find one factor for each row, of shape `(units, 1)`. It is never more than 1, and a
    row of zeros must not cause a division by zero.

??? success "Solution"
    Divide by the norm or by the limit, whichever is larger, and multiply by the limit.
    There is no gradient to derive, because the loss has not changed.
"""


# %% tags=["solution"]
def max_norm(W, limit):
    lengths = (W**2).sum(dim=1, keepdim=True).sqrt()
    return W * limit / lengths.clamp(min=limit)


print(sd.exercises.check_max_norm(max_norm))

# %% [markdown]
r"""
**3. Ask for less certainty.** **Label smoothing** takes a share of each one-hot target
and spreads it evenly over all $k$ classes. With a share of 0.1 and ten classes, the true
one gets 0.91 and each other 0.01. Write `smoothed_loss(Z, y, share)`, which returns the
cross-entropy against these targets, and its gradient for the logits. Check it with
[`check_smoothed_loss`][scratchdl.exercises.check_smoothed_loss].

??? tip "Hint"
    One example's loss is $-\sum_c Y_c \log P_c$. Differentiate it, and use the fact that
    the targets still add up to 1.

??? success "Solution"
    The slope of $\log P_c$ in $Z_j$ is $[c = j] - P_j$, so the sum is $P_j - Y_j$, as for
    one-hot targets. But now it is zero at $P = Y$, which finite weights can reach, so
    nothing drives them to grow for ever.
"""


# %% tags=["solution"]
def smoothed_loss(Z, y, share):
    k = Z.shape[1]
    Y = (1 - share) * sd.one_hot(y, k) + share / k
    log_P = sd.log_softmax(Z)
    return -(Y * log_P).sum() / len(Z), (log_P.exp() - Y) / len(Z)


print(sd.exercises.check_smoothed_loss(smoothed_loss))

# %% [markdown]
r"""
**4. Learn nonsense.** Replace the labels of `few` with random ones, so that there is no
rule to find. Guess the training and validation accuracy, then train the plain network.

??? tip "Hint"
    Make an `sd.Dataset` with labels from `torch.randint`, and give it to `run` as `data`.

??? success "Solution"
    It memorises all or nearly all of the labels, and on new images it does no better than
    guessing. So a high training accuracy is no evidence that a network will generalise.
"""

# %% tags=["solution"]
dice = torch.randint(10, (n,), generator=torch.Generator().manual_seed(1))
nonsense = sd.Dataset(few.images, dice)
parrot = run(seed=1, data=nonsense)
print(f"training   {measure(parrot, nonsense)[1]:.0f}%")
print(f"validation {measure(parrot, validation_set)[1]:.0f}%")

# %% tags=["build"]
expect(measure(parrot, nonsense)[1] > 75, "it memorises random labels")
expect_on_full_data(measure(parrot, nonsense)[1] > 97, "nearly all of them")
expect_on_full_data(measure(parrot, validation_set)[1] < 17, "near chance")
expect_correct(
    sd.exercises.check_l1_penalty(l1_penalty),
    sd.exercises.check_max_norm(max_norm),
    sd.exercises.check_smoothed_loss(smoothed_loss),
)
