# %% [markdown]
r"""
# Memory

The MLP in [The next letter](next-letter.py) sees six letters, and nothing before them. Here
you build a network that reads one letter at a time, and remembers what it has read. You derive its
gradient, watch that gradient vanish and explode, and build the LSTM, whose gradient reaches much
further back. After two epochs on the plays, it writes:

> {{ verse }}
"""

# %%
import math
import time
from textwrap import wrap

import matplotlib.pyplot as plt
import torch

import scratchdl as sd
from scratchdl import layers

plt.style.use(sd.plots.STYLE)


def random(*shape, seed):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed))


# %% [markdown]
r"""
## A state

Read the numbers $(1, 0, 0, 2)$ one at a time, and keep one number as a memory. It starts at 0. At
each position, halve it and add the input. It goes $(1, 0.5, 0.25, 2.125)$. The last value still
depends on the first input, and the same rule would work for a sequence of any length.

Such a memory is a **hidden state**, or just a state. A **recurrent neural network**, or RNN, keeps a
state of $h$ numbers for each sequence, and learns the rule that updates it. Its input $X$ is
`(n, T, d)`, and $X_t$ is position $t$ of every sequence. Many books call a position a **time step**,
but we keep "step" for an update of the parameters. From $H_0 = 0$,

$$\begin{aligned}
Z_t &= X_t W_x^\top + H_{t-1} W_h^\top + b \\
H_t &= \tanh(Z_t)
\end{aligned}$$

$W_x$ is `(h, d)` and $W_h$ is `(h, h)`. The function $\tanh(z) = 2\,\sigma(2z) - 1$ is a sigmoid
stretched to run from $-1$ to 1, so the state cannot grow without limit. Its slope is
$4\,\sigma\,(1 - \sigma)$, and putting in $\sigma = (1 + \tanh)/2$ makes that $1 - \tanh^2$.

The layer's output is every state, `(n, T, h)`. Drawing a copy of the layer for each position is
called **unrolling** it. That shows it to be a deep network whose layers all share their weights:
"""

# %% tags=["build"] alt="Three states in a row. Blue arrows lead into each from its input below and from the state before, and out to the loss above. Orange arrows bring the gradient to each state from the loss and from the state after."
import re

from site_build import (
    expect,
    expect_correct,
    expect_on_full_data,
    quote,
    run_details,
)
from site_diagrams import BLUE, ORANGE


def unrolled():
    _, axes = plt.subplots(figsize=(6, 2.9), layout="constrained")
    axes.set(xlim=(-0.15, 3.35), ylim=(-1.2, 1.2))
    axes.axis("off")

    def put(x, y, words, colour="black", **frame):
        style = {"ha": "center", "va": "center", "size": 14}
        axes.text(x, y, words, color=colour, **style, **frame)

    def arrow(start, end, colour):
        style = {"arrowstyle": "->", "color": colour, "lw": 1.4}
        axes.annotate("", end, start, arrowprops=style)

    box = {"boxstyle": "round,pad=0.4", "fc": "white", "ec": BLUE}
    put(0, 0, "$H_0$", bbox=box)
    for t in (1, 2, 3):
        put(t, 0, f"$H_{t}$", bbox=box)
        put(t, -1, f"$X_{t}$")
        put(t, 1, "loss")
        arrow((t, -0.82), (t, -0.25), BLUE)
        put(t + 0.14, -0.57, "$W_x$", BLUE)
        arrow((t - 0.8, -0.08), (t - 0.2, -0.08), BLUE)
        put(t - 0.5, -0.27, "$W_h$", BLUE)
        arrow((t - 0.04, 0.25), (t - 0.04, 0.84), BLUE)
        arrow((t + 0.04, 0.84), (t + 0.04, 0.25), ORANGE)
        put(t + 0.17, 0.63, f"$G_{t}$", ORANGE)
    for t in (2, 3):
        arrow((t - 0.2, 0.08), (t - 0.8, 0.08), ORANGE)
        put(t - 0.5, 0.27, rf"$\Delta_{t} W_h$", ORANGE)
    plt.show()


unrolled()

# %% [markdown]
r"""
## Backprop through time

Go back to the four states of our example, and let the loss be their sum. Its slope in the last state
is 1. The third state counts once by itself, and half again through the fourth, so its slope is 1.5.
The second gets $1 + 1.5/2 = 1.75$, and the first 1.875. Each answer comes from the one after it, so we
work from the end. This is **backpropagation through time** (BPTT): ordinary backprop, on the unrolled
network.

The RNN is the same. A state affects the loss by two routes. It is an output, which gives it the
gradient $G_t$. And it is used in the next position's pre-activation, $Z_{t+1}$. Write $\Delta_t$ for
$\partial L / \partial Z_t$. The second route is the backward pass of a
[linear layer](layers.py#a-linear-layer), which gives $\Delta_{t+1} W_h$. Add the two, and multiply by
the slope of the tanh:

$$\Delta_t = (G_t + \Delta_{t+1} W_h) \odot (1 - H_t^2)$$

Nothing comes after the last position, so $\Delta_{T+1} = 0$. The rest is the linear layer again. Every
position uses the same weights, so their gradients add up over the positions:

$$\begin{aligned}
\partial L / \partial W_x &= \textstyle\sum_t \Delta_t^\top X_t \\
\partial L / \partial W_h &= \textstyle\sum_t \Delta_t^\top H_{t-1} \\
\partial L / \partial b &= \textstyle\sum_{i,t} \Delta_{it} \\
\partial L / \partial X_t &= \Delta_t W_x
\end{aligned}$$

Only the products with $W_h$ must be computed in order, so only they go in the loops. With a row
for each position of each sequence, one matrix product makes each sum over the positions. We keep $H_0$
at the front of `H`, so that `H[:, :-1]` is the state before each position.
"""


# %%
class RNN(layers.Layer):
    sums_a_unit = 1

    def __init__(self, d, h, scale=0.5, seed=1):
        sums = self.sums_a_unit * h
        self.W_x = random(sums, d, seed=seed + 100) / math.sqrt(d)
        self.W_h = scale * random(sums, h, seed=seed + 200) / math.sqrt(h)
        self.b = torch.zeros(sums)

    def forward(self, X, *, training):
        from_input = X @ self.W_x.T + self.b  # every position at once
        states = [X.new_zeros(len(X), self.W_h.shape[1])]
        for t in range(X.shape[1]):
            states.append(sd.tanh(from_input[:, t] + states[-1] @ self.W_h.T))
        H = torch.stack(states, dim=1)  # (n, T + 1, h)
        return H[:, 1:], (X, H)

    def backward(self, G, cache):
        X, H = cache
        slope = 1 - H[:, 1:] ** 2
        deltas, from_later = [], 0
        for t in reversed(range(X.shape[1])):
            deltas.insert(0, (G[:, t] + from_later) * slope[:, t])
            from_later = deltas[0] @ self.W_h
        return self.backward_from_sums(torch.stack(deltas, dim=1), X, H)

    def backward_from_sums(self, delta, X, H):
        rows = delta.flatten(0, 1)  # (n * T, sums)
        self.W_x.grad = rows.T @ X.flatten(0, 1)
        self.W_h.grad = rows.T @ H[:, :-1].flatten(0, 1)
        self.b.grad = rows.sum(dim=0)
        return delta @ self.W_x


probe = random(2, 5, 3, seed=0)
rnn_check = sd.check_layer(RNN(3, 4), probe)
print(rnn_check)

# %% [markdown]
r"""
## Watch the gradient

When an output depends on an input far before it, that is a **long-range dependency**. To learn one,
the network needs a gradient that reaches back to that input. So give a gradient only to the last of 41
positions, and see how much of it arrives at each input. We measure its size as the mean of its
entries' absolute values. We try
three values of `scale`, which multiplies the starting $W_h$.
"""


# %% alt="The gradient's size against the number of positions back, on a logarithmic axis. The three lines are nearly straight. At the small scale it falls by many powers of ten, at the middle scale it changes little, and at the large scale it rises steeply."
def reach(layer):
    """The gradient's size 0 to 40 positions back, divided by the first."""
    H, cache = layer.forward(random(50, 41, 16, seed=1), training=True)
    G = torch.zeros(H.shape)
    G[:, -1] = random(50, 64, seed=2)
    sizes = layer.backward(G, cache).abs().mean(dim=(0, 2)).flip(0)
    return sizes / sizes[0]


def plot_reaches(reaches):
    for index, (name, sizes) in enumerate(reaches.items()):
        plt.semilogy(sizes, ["-", "--", ":"][index], label=name)
    plt.xlabel("positions back")
    plt.ylabel("size of the gradient")
    plt.legend()
    plt.show()


by_scale = {f"scale {s}": reach(RNN(16, 64, scale=s)) for s in (5, 2, 0.5)}
plot_reaches(by_scale)

# %% tags=["build"]
large, middle, small = (sizes[-1] for sizes in by_scale.values())
expect(rnn_check, "the RNN's gradients are right")
expect(large > 1e3 and small < 1e-12, "it explodes, and vanishes")
expect(1e-3 < middle < 1e3, "between them it is about level")

# %% [markdown]
r"""
Straight lines on this axis mean that each position multiplies the gradient by about the same factor.
With no $G_t$, going back by one position gives

$$\Delta_t = (\Delta_{t+1} W_h) \odot (1 - H_t^2).$$

The matrix multiplies the size by about `scale`, and the tanh's slope by something below 1. If
together they make 0.5, then 40 positions leave $0.5^{40} \approx 10^{-12}$. If they make 1.5, the
gradient grows ten million times.

These are the [vanishing and exploding gradients](deep-networks.py#vanishing-and-exploding-gradients)
of deep networks. There, Adam could scale up a layer's small gradient. Here it cannot help. The weights'
gradient is a *sum* over the positions, in which the near ones are far larger than the distant ones, and
scaling the sum does not change that. Nor is a well-chosen `scale` a cure, since training changes $W_h$.
So we need two remedies: one for a gradient that explodes, and one for a gradient that vanishes.

## Windows of text

We will train on the plays, split as before. `sd.Text` cuts them into windows of 64 letters, and each
window starts from a state of zero. The label at each position is the next letter. So the network's
input is always the true text, whatever it predicted at the position before. Training in this way is
called **teacher forcing**.

When we measure a loss, each window starts where the one before ended. But shuffled
[`Batches`][scratchdl.Batches], which we train on, start each window at a random position. Otherwise
every epoch would cut the text at the same places, and a model could memorise those particular windows.
It would then fail when it writes, because `sd.generate` moves its window along by one letter at a time.
"""

# %%
text = sd.load_shakespeare()
if text == sd.load_shakespeare(sample=True):  # offline, keep it short
    text = text[:30_000]
data = sd.Text(text, context=64)
rest, test_set = data.split(len(data) // 10)
fit_set, validation_set = rest.split(len(data) // 20)
k = len(data.classes)

letters = sd.Text("abcdefghijklmnopqrstuvwxyz", context=5)
for name, shuffle in ("in order", False), ("shuffled", True):
    for inputs, _ in sd.Batches(letters, 5, shuffle=shuffle, seed=1):
        print(name, *map(letters.decode, inputs))

# %% [markdown]
r"""
## Clip it

Take all the gradient's entries as one vector $g$. Its norm $\lVert g \rVert$ is the square root of
their sum of squares. Pascanu, Mikolov and Bengio's remedy for an exploding gradient is
**gradient clipping**: if the norm is above a limit $c$, scale the gradient down to that norm. Its
direction stays the same.

$$g \leftarrow \frac{c}{\max(\lVert g \rVert, c)}\,g$$
"""


# %%
def clip(parameters, limit):
    """Return the norm that the gradient had."""
    norm = sum((p.grad**2).sum() for p in parameters).sqrt().item()
    if norm > limit:
        for p in parameters:
            p.grad *= limit / norm
    return norm


def fit(model, examples, optimizer, limit=1, batch_size=32):
    """An epoch with cosine decay. Return each step's loss and norm."""
    batches = sd.Batches(examples, batch_size, shuffle=True, seed=1)
    parameters, lr = model.parameters(), optimizer.lr
    losses, norms = [], []
    for step, (X, y) in enumerate(batches):
        loss, _ = model.backprop(X, y)
        losses.append(loss.item())
        norms.append(clip(parameters, limit))
        optimizer.lr = lr * sd.cosine_decay(step / len(batches))
        optimizer.step()
    return losses, norms


def network(d, h, *middle):
    first, last = layers.Embedding(k, d), layers.Linear(h, k)
    return sd.Sequential(first, *middle, last, seed=1)


# %% [markdown]
r"""
To keep these runs short, a small RNN reads the first 32 letters of every eighth window. It learns by plain
SGD, at each of seven learning rates, once with clipping and once without.
"""


# %% alt="Above, the gradient's norm at each step, at one high learning rate. Without clipping it has tall spikes, and with clipping it stays low. Below, validation loss against the learning rate. The two are close at low learning rates. At higher ones the unclipped loss jumps up, while the clipped loss falls a little further before it rises."
def shortened(examples, every):
    X, y = examples[::every]
    return sd.Dataset(X[:, :32], y[:, :32], tokens=True)


def by_sgd(lr, limit):
    model = network(16, 64, RNN(16, 64, scale=1))
    optimizer = sd.SGD(model.parameters(), lr)
    few = shortened(fit_set, 8)
    _, norms = fit(model, few, optimizer, limit, batch_size=16)
    return sd.mean_loss(model, shortened(validation_set, 2)), norms


lrs, sgd_losses, sgd_norms = [1, 1.5, 2, 3, 4, 6, 8], {}, {}
_, (top, bottom) = plt.subplots(2, figsize=(6, 5.2))
for name, limit in ("unclipped", math.inf), ("clipped", 0.5):
    style = "C0-" if name == "clipped" else "C1--"
    runs = {lr: by_sgd(lr, limit) for lr in lrs}
    sgd_losses[name] = [runs[lr][0] for lr in lrs]
    sgd_norms[name] = {lr: runs[lr][1] for lr in lrs}
    top.semilogy(sgd_norms[name][4], style, label=name)
    bottom.plot(list(map(str, lrs)), sgd_losses[name], style, marker="o")
top.set(xlabel="step, at a learning rate of 4", ylabel="norm before clipping")
bottom.set(xlabel="learning rate", ylabel="validation loss")
top.legend()
plt.show()

# %% tags=["build"]
unclipped, clipped = sgd_losses.values()
spike = max(max(sgd_norms["unclipped"][lr]) for lr in (2, 3, 4))
calm = max(max(sgd_norms["clipped"][lr]) for lr in (2, 3, 4))
expect_on_full_data(spike > 5 * calm, f"it explodes: {spike}, {calm}")
expect_on_full_data(
    all(clipped[i] < unclipped[i] - 0.2 for i in map(lrs.index, (3, 4))),
    f"clipping allows a higher learning rate: {sgd_losses}",
)
expect_on_full_data(
    0.05 < min(unclipped) - min(clipped) < 0.35,
    f"and gives a slightly lower loss: {sgd_losses}",
)
quote(
    spike=f"{spike:,.0f}",
    unclipped=f"{min(unclipped):.2f}",
    clipped=f"{min(clipped):.2f}",
)

# %% [markdown]
r"""
Most gradients have a small norm. But one large step can make $W_h$ large, which makes the next gradient
larger still. Without clipping, at learning rates from 2 to 4, a gradient reached a norm of {{ spike }}.
One step with such a gradient undoes what the network has learned.

A low learning rate also avoids that, but it makes every ordinary step small. With the best learning
rate for each, the loss is {{ unclipped }} without clipping and {{ clipped }} with it. That gain is small,
and these runs are too short to say which would end better. The main benefit is safety: with clipping,
the network still trains well at a learning rate that would otherwise ruin it.

## The LSTM

Clipping cannot bring back a gradient that has vanished. For that we need a path from each position to
the next with no matrix and no tanh on it, like a
[residual connection](deep-networks.py#the-residual-connection). So keep a second memory, the
**cell state** $C_t$, or just the cell, and only ever add to it. With some new content $N$ between $-1$
and 1, called the **candidate**:

$$C_t = C_{t-1} + N$$

Now the gradient passes back unchanged, however far it goes. But this cell has three faults. It stores
every letter, it never forgets one, and it outputs all that it holds. We fix each fault with a **gate**:
a sigmoid's output, which multiplies a signal by anything from 0 (shut) to 1 (open).

| Gate | It decides |
| --- | --- |
| **Input gate**, $I$ | How much of the candidate to add to the cell |
| **Forget gate**, $F$ | How much of the cell to *keep* |
| **Output gate**, $O$ | How much of the cell to output as the hidden state |

Say that a cell holds 0.8, and the candidate is $-1$. With $F = 1$ and $I = 0$ it still holds 0.8.
With $F = 0$ and $I = 1$ it holds $-1$. The network computes the gates and the candidate from the input
and the previous hidden state. So $Z_t$ is as before, but four times as wide, and we cut it into four `(n, h)` parts:

$$\begin{aligned}
I &= \sigma(Z^I), \quad F = \sigma(Z^F) \\
N &= \tanh(Z^N), \quad O = \sigma(Z^O) \\
C_t &= F \odot C_{t-1} + I \odot N \\
H_t &= O \odot \tanh(C_t)
\end{aligned}$$

This is Hochreiter and Schmidhuber's **long short-term memory** (LSTM), with the forget gate that Gers,
Schmidhuber and Cummins added. The **gated recurrent unit** (GRU) is a simpler relative, with two gates
and no separate cell.

### Its backward pass

Go through those equations from the last to the first. Each is made of products, and a product's slope
in one factor is the other factor.

**The hidden state** has the same two routes as in the RNN. Call its whole gradient $G^H_t$:

$$G^H_t = G_t + \Delta_{t+1} W_h$$

**The cell** has two as well. It affects this position's hidden state, through the tanh and $O$. And it
affects the next cell, with the next forget gate as the slope:

$$\begin{aligned}
G^C_t &= G^H_t \odot O \odot (1 - \tanh^2 C_t) \\
&\quad + G^C_{t+1} \odot F_{t+1}
\end{aligned}$$

**The four parts** have one route each. $I$, $F$ and $N$ are used in $C_t$, and $O$ in $H_t$. Take that
gradient, times the other factor in the part's product, times the slope of its own sigmoid or tanh:

$$\begin{aligned}
\Delta^I &= G^C_t \odot N \odot I \odot (1 - I) \\
\Delta^F &= G^C_t \odot C_{t-1} \odot F \odot (1 - F) \\
\Delta^N &= G^C_t \odot I \odot (1 - N^2) \\
\Delta^O &= G^H_t \odot \tanh C_t \odot O \odot (1 - O)
\end{aligned}$$

Side by side they are $\Delta_t$, and from there on nothing is new. So the class inherits its
weights and `backward_from_sums` from `RNN`.
"""


# %%
class LSTM(RNN):
    sums_a_unit = 4

    def __init__(self, d, h, forget=0, seed=1):
        super().__init__(d, h, seed=seed)
        self.b[h : 2 * h] = forget  # the forget gates' starting bias

    def forward(self, X, *, training):
        from_input = X @ self.W_x.T + self.b
        C = X.new_zeros(len(X), self.W_h.shape[1])
        states, saved = [torch.zeros_like(C)], []
        for t in range(X.shape[1]):
            Z = from_input[:, t] + states[-1] @ self.W_h.T
            Z_I, Z_F, Z_N, Z_O = Z.chunk(4, dim=1)
            I, F = sd.sigmoid(Z_I), sd.sigmoid(Z_F)
            N, O = sd.tanh(Z_N), sd.sigmoid(Z_O)
            C_before, C = C, F * C + I * N
            tanh_C = sd.tanh(C)
            states.append(O * tanh_C)
            saved.append((I, F, N, O, C_before, tanh_C))
        H = torch.stack(states, dim=1)
        return H[:, 1:], (X, H, saved)

    def backward(self, G, cache):
        X, H, saved = cache
        deltas, from_later_Z, from_later_C = [], 0, 0
        for t in reversed(range(X.shape[1])):
            I, F, N, O, C_before, tanh_C = saved[t]
            G_H = G[:, t] + from_later_Z
            G_C = G_H * O * (1 - tanh_C * tanh_C) + from_later_C
            parts = [
                G_C * N * (I - I * I),
                G_C * C_before * (F - F * F),
                G_C * I * (1 - N * N),
                G_H * tanh_C * (O - O * O),
            ]
            deltas.insert(0, torch.cat(parts, dim=1))
            from_later_Z, from_later_C = deltas[0] @ self.W_h, G_C * F
        return self.backward_from_sums(torch.stack(deltas, dim=1), X, H)


lstm_check = sd.check_layer(LSTM(3, 4), probe)
print(lstm_check)

# %% [markdown]
r"""
From one cell to the one before, the gradient is multiplied only by $F$. That is never above 1, so on
this path the gradient cannot explode. It can still vanish. With a bias of 0 the gate starts half open, while a bias of 4 starts it at
$\sigma(4) \approx 0.98$, and $0.98^{40}$ is nearly a half.
"""

# %% alt="The gradient's size against the number of positions back, for two LSTMs and the RNN. With a forget bias of 4 it stays level. With a bias of 0 it vanishes, though more slowly than the RNN's."
by_bias = {f"LSTM, bias {b}": reach(LSTM(16, 64, forget=b)) for b in (4, 0)}
plot_reaches(by_bias | {"RNN, scale 0.5": by_scale["scale 0.5"]})

# %% tags=["build"]
opened, halved = (sizes[-1] for sizes in by_bias.values())
expect(lstm_check, "the LSTM's gradients are right")
expect(0.1 < opened < 10, "with open gates the gradient lasts")
expect(small < halved < 1e-4, "with half-open gates it vanishes")

# %% [markdown]
r"""
## A test of memory

Can an LSTM learn to use that path? Show a network 32 letters, and then ask which was the *first*. This
is **sequence classification**, with one label for a whole sequence. The answer must come from the last
hidden state, so we need a layer that picks it out. That layer gives the other positions a gradient of
zero.
"""


# %%
class LastStep(layers.Layer):
    def forward(self, X, *, training):
        return X[:, -1], X.shape

    def backward(self, G, shape):
        grad_X = G.new_zeros(shape)
        grad_X[:, -1] = G
        return grad_X


last_check = sd.check_layer(LastStep(), probe)
print(last_check)

# %% [markdown]
r"""
From here on we use Adam, and clip at 1. The RNN tries two scales with two learning rates, and we
keep its best run. The LSTM tries the two biases.
"""


# %% alt="Training loss against the step. The LSTM with a forget bias of 4 falls steadily. Those of the other LSTM and the RNN soon level off, far above it."
def first_letters(examples):
    X, _ = examples[::2]
    return sd.Dataset(X[:, :32], X[:, 0], tokens=True)


def recall(layer, lr):
    model = network(16, 32, layer, LastStep())
    optimizer = sd.Adam(model.parameters(), lr)
    losses, _ = fit(model, first_letters(fit_set), optimizer)
    return sd.accuracy(model, first_letters(validation_set)), losses


recalled = {
    "RNN": max(
        recall(RNN(16, 32, scale), lr)
        for scale in (1, 1.5)
        for lr in (0.003, 0.01)
    ),
    "LSTM, bias 0": recall(LSTM(16, 32), 0.02),
    "LSTM, bias 4": recall(LSTM(16, 32, forget=4), 0.02),
}
for index, (name, (accuracy, losses)) in enumerate(recalled.items()):
    style = [":", "--", "-"][index]
    plt.plot(losses, style, label=f"{name}: {accuracy:.0%} right")
plt.xlabel("step")
plt.ylabel("training loss")
plt.figlegend(loc="outside upper center", ncols=2)
plt.show()

# %% tags=["build"]
expect(last_check, "LastStep's gradient is right")
plain, half_open, wide_open = (run[0] for run in recalled.values())
expect_on_full_data(
    wide_open > max(plain + 0.1, half_open + 0.25),
    f"open gates learn it first: {plain}, {half_open}, {wide_open}",
)
answers = first_letters(validation_set).labels
spaces = (answers == data.encode(" ")).float().mean()
expect_on_full_data(half_open < spaces + 0.05, "half-open gates only guess")
quote(spaces=f"{spaces:.0%}", recalled=f"{wide_open:.0%}")

# %% [markdown]
r"""
Always answering "a space" is right for {{ spaces }} of these validation windows. The LSTM with
half-open gates does no better. It could store the letter, but the gradient that would teach it to has
vanished. With a forget bias of 4, the same layer gets {{ recalled }}.

This shows which network learns *sooner*, and not that an RNN never could. The advantage of forget gates
that start open is that the gradient reaches far back, with no search for the right `scale`.

## Write like Shakespeare

Now for the next letter. One pass over a window makes 64 predictions, each from all the letters
before it. Most of what helps here is only a few letters back, so we leave the forget bias at 0.
The loop is [`sd.train`][scratchdl.train], which can clip as yours does. It also gives the model the
vocabulary and the window's length, which `sd.generate` needs.
"""


# %%
def train(model, examples, epochs):
    return sd.train(
        model,
        sd.Batches(examples, 32, shuffle=True, seed=1),
        sd.Adam(model.parameters(), lr=0.02),
        epochs,
        schedule=sd.cosine_decay,
        clip=1,
        progress=False,
    )


poet = network(32, 128, LSTM(32, 128))
start = time.perf_counter()
train(poet, fit_set, epochs=2)
seconds = time.perf_counter() - start
test_loss = sd.mean_loss(poet, test_set)
print(f"test loss {test_loss:.2f}")

# %%
writing = sd.generate(poet, "\n", 450, temperature=0.7, seed=1)
verse = [part for line in writing.split("\n") for part in wrap(line, 54)]
print(*verse[:8], sep="\n")

# %% tags=["build"]
run_details("seed 1", seconds)
lines = [re.sub(r"[^\w ,.':;]|_", " ", line) for line in verse[:5]]
quote(verse=f"<samp>{'<br>'.join(lines)}</samp>", loss=f"{test_loss:.2f}")
expect_on_full_data(test_loss < 1.86, "it beats the last page's MLP")
expect_on_full_data(test_loss > 1.72, "it does not clearly beat the n-grams")

# %% [markdown]
r"""
It has never been told what a word is. Yet it spells most of them, breaks its lines like verse, and
names a speaker before a speech. What it writes makes no sense.

Its loss of {{ loss }} beats the MLP's {{ next-letter.mlp_loss }}, though it is also larger and trained for longer.
The [n-gram model with backoff](next-letter.py#backoff) got {{ next-letter.fallen_back }}, so this small
LSTM does not clearly beat that baseline. Nor does this show that the gates were needed here, because we have not
compared it with an RNN.

### How far back does it look?

Let it read only the last few letters of each test window, and measure its loss on the next letter.
"""

# %% alt="Test loss against the number of letters read. It falls steeply up to four letters, a little more up to eight, and is then nearly level."
windows, following = test_set[:]
contexts, by_context = [1, 2, 4, 8, 16, 32], []
for context in contexts:
    Z = poet.logits(windows[:, -context:])[:, -1]
    by_context.append(sd.cross_entropy(Z, following[:, -1]).item())
plt.plot(list(map(str, contexts)), by_context, "o-")
plt.xlabel("letters read")
plt.ylabel("test loss")
plt.show()

# %% tags=["build"]
one, _, four, eight, _, most = by_context
expect_on_full_data(most < four - 0.04, "it uses more than four letters")
expect_on_full_data(eight - most < (one - most) / 8, "but mainly eight")

# %% [markdown]
r"""
A long context makes an n-gram model without backoff worse. It does not harm the LSTM, which also needs
no more weights for it. But nearly all the gain comes from the last eight letters. An LSTM *can*
remember much more than that, but this short run has not taught it to.

There is a deeper limit. All that it knows of the past must fit in its cells, and it must choose
what to keep before it knows what will be asked. The next tutorial, [Attention](attention.py), keeps
everything, and looks it up when it is needed.

## The same run with the package

[`layers.RNN`][scratchdl.layers.RNN] and [`layers.LSTM`][scratchdl.layers.LSTM] are your equations,
with PyTorch's names: $W_x$ is `weight_ih` and $W_h$ is `weight_hh`. Your `LastStep` is
[`layers.LastStep`][scratchdl.layers.LastStep].

Like PyTorch's, these layers have two biases, which they add together. That does no harm, but each step
then changes their sum twice as much as it changes your $b$. To take exactly the same steps, we leave one
of them out of the parameters. Your layers train in your loop, and the package's in its own.
"""


# %%
def twin_of(ours, kind):
    theirs = kind(32, 128)
    theirs.weight_ih, theirs.weight_hh = ours.W_x.clone(), ours.W_h.clone()
    learned = [theirs.weight_ih, theirs.weight_hh, theirs.bias_ih]
    theirs.parameters = lambda: learned
    return theirs


ten_batches, gaps = sd.Dataset(*fit_set[:320], tokens=True), []
for layer, kind in (RNN(32, 128), layers.RNN), (LSTM(32, 128), layers.LSTM):
    ours = network(32, 128, layer)
    theirs = network(32, 128, twin_of(layer, kind))
    our_losses, _ = fit(ours, ten_batches, sd.Adam(ours.parameters(), 0.02))
    history = train(theirs, ten_batches, epochs=1)
    yours, package = our_losses[-1], history.batch_loss[-1]
    print(f"{kind.__name__:4} yours {yours:.4f}, package {package:.4f}")
    gaps.append(abs(yours - package))

# %% tags=["build"]
expect(max(gaps) < 1e-3, "the package's layers train as ours do")

# %% [markdown]
r"""
Those are the losses at the tenth step.

## Exercises

**1. Learn the start.** $H_0$ need not be zero. Make it a parameter of shape `(h,)`, which every
sequence shares. Write `start_gradient(G, H, W_h)`, its gradient in an RNN. `G` and `H` are both
`(n, T, h)`, so here `H` does not hold $H_0$. Check it with
[`check_start_gradient`][scratchdl.exercises.check_start_gradient].

??? tip "Hint"
    $H_0$ is not an output, so it has only one route to the loss. What is left over when the loop in
    `backward` ends?

??? success "Solution"
    Each sequence gives it $\Delta_1 W_h$. Like a bias, it is shared, so these add up.
"""


# %% tags=["solution"]
def start_gradient(G, H, W_h):
    from_later = 0
    for t in reversed(range(G.shape[1])):
        from_later = ((G[:, t] + from_later) * (1 - H[:, t] ** 2)) @ W_h
    return from_later.sum(dim=0)


print(sd.exercises.check_start_gradient(start_gradient))

# %% [markdown]
r"""
**2. Cut it short.** A whole book's states are too many to keep for the backward pass. **Truncated
backpropagation through time** cuts the sequence into pieces. The state is carried from each piece into
the next, but no gradient passes back. Write `truncated(G, H, W_h, length)`, which returns an RNN's
`(n, T, h)` deltas for pieces of `length` positions. `G` and `H` are as in exercise 1, and the last piece may be
shorter. Check it with [`check_truncated`][scratchdl.exercises.check_truncated]. What can the
network no longer learn?

??? tip "Hint"
    Counting from 0, with pieces of 3, which positions must pass no gradient to the one before?

??? success "Solution"
    The first position of each piece passes none. The network can still use whatever the state
    happens to bring across a cut. But no gradient tells it to save something for a later piece.
"""


# %% tags=["solution"]
def truncated(G, H, W_h, length):
    delta, from_later = torch.zeros_like(G), 0
    for t in reversed(range(G.shape[1])):
        delta[:, t] = (G[:, t] + from_later) * (1 - H[:, t] ** 2)
        from_later = delta[:, t] @ W_h if t % length else 0
    return delta


print(sd.exercises.check_truncated(truncated))

# %% [markdown]
r"""
**3. The smallest gate.** Let each column of a cell learn one fixed share $f$ to keep, and fill the
rest from the input: $C_t = f \odot C_{t-1} + (1 - f) \odot X_t$, from $C_0 = 0$. Write
`fading_mean(X, keep, G)`, where `keep` is $f$, of shape `(d,)`. It returns the `(n, T, d)` cells,
the gradient for $X$ and the gradient for `keep`. Check it with
[`check_fading_mean`][scratchdl.exercises.check_fading_mean].

??? tip "Hint"
    Find each cell's whole gradient first, from the end. Then note that $f$ appears twice in the
    equation.

??? success "Solution"
    The whole gradient is $G^C_t = G_t + f \odot G^C_{t+1}$. The slope of $C_t$ in $X_t$ is $1 - f$.
    Its slope in $f$ is $C_{t-1} - X_t$, and these terms add up over every position of every sequence.
"""


# %% tags=["solution"]
def fading_mean(X, keep, G):
    cells = [torch.zeros_like(X[:, 0])]
    for t in range(X.shape[1]):
        cells.append(keep * cells[-1] + (1 - keep) * X[:, t])
    C = torch.stack(cells, dim=1)

    G_C = G.clone()
    for t in reversed(range(X.shape[1] - 1)):
        G_C[:, t] += keep * G_C[:, t + 1]
    grad_keep = (G_C * (C[:, :-1] - X)).sum(dim=(0, 1))
    return C[:, 1:], G_C * (1 - keep), grad_keep


print(sd.exercises.check_fading_mean(fading_mean))

# %% tags=["build"]
expect_correct(
    sd.exercises.check_start_gradient(start_gradient),
    sd.exercises.check_truncated(truncated),
    sd.exercises.check_fading_mean(fading_mean),
)
