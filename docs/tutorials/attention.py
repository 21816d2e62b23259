# %% [markdown]
r"""
# Attention

An LSTM holds all that it knows of the past in one state, so it must choose what to keep
before it knows what will be asked. **Attention** keeps every position, and looks back at the ones
that it needs. Here you build it and derive its gradients. On a simple look-up, one layer of
it gets {{ attention }} right after 200 training steps, while an LSTM gets {{ lstm }}:

{{ race }}

## A look-up

Here is a list of names, each with a digit, and then a question: `c4 k9 a2 k?`. The answer is
9. We draw 12 of the 26 names, in a new order and with new digits for every puzzle, so there
is nothing to memorise. This kind of task is called **associative recall**.

Each position is one row: a one-hot name beside a one-hot digit, with `?` as an eleventh digit. So
a batch $X$ has the shape `(n, T, d)`, with $T = 13$ positions and $d = 26 + 11$.
"""

# %%
import math

import matplotlib.pyplot as plt
import torch

import scratchdl as sd
from scratchdl import layers

plt.style.use(sd.plots.STYLE)

NAMES, DIGITS, PAIRS = "abcdefghijklmnopqrstuvwxyz", "0123456789?", 12


def seeded(seed):
    return torch.Generator().manual_seed(seed)


def puzzles(n, generator):
    """Inputs of shape (n, 13, 37), and their (n,) answers."""
    # The order that would sort random numbers is a shuffle.
    names = torch.rand(n, 26, generator=generator).argsort()[:, :PAIRS]
    digits = torch.randint(10, (n, PAIRS), generator=generator)
    asked = torch.randint(PAIRS, (n, 1), generator=generator)
    answers = digits.gather(1, asked)[:, 0]  # each row's digit at `asked`
    names = torch.cat([names, names.gather(1, asked)], dim=1)
    digits = torch.cat([digits, torch.full((n, 1), 10)], dim=1)
    rows = [sd.one_hot(names, 26), sd.one_hot(digits, 11)]
    return torch.cat(rows, dim=2), answers


def spelled(X):
    return [NAMES[x[:26].argmax()] + DIGITS[x[26:].argmax()] for x in X]


unseen, right = puzzles(500, seeded(0))
for i in range(3):
    print(*spelled(unseen[i]), right[i].item())

# %% [markdown]
r"""
First, the [LSTM](memory.py#the-lstm). Only the last position has an answer, so we pick it out
with [`layers.LastStep`][scratchdl.layers.LastStep]. We try the LSTM with three learning rates and two
biases for its forget gates, and keep its best run.
"""


# %%
def practise(model, lr, source=puzzles, steps=200, seed=1):
    """Train on new puzzles. Return each batch's accuracy."""
    optimizer, generator = sd.Adam(model.parameters(), lr), seeded(seed)
    accuracies = []
    for _ in range(steps):
        X, y = source(32, generator)
        _, P = model.backprop(X, y)
        optimizer.step()
        accuracies.append(sd.count_correct(P, y) / len(y))
    return torch.tensor(accuracies)


def score(model, source=puzzles):
    X, y = source(500, seeded(0))
    return sd.count_correct(model(X), y) / len(y)


def reader(layer, seed=1):
    return sd.Sequential(
        layer, layers.LastStep(), layers.Linear(48, 10), seed=seed
    )


lstm_runs = {}
for bias in (0, 4):
    for lr in (0.003, 0.01, 0.03):
        lstm = reader(layers.LSTM(37, 48))
        lstm.layers[0].bias_ih[48:96] = bias  # the forget gates'
        curve, share = practise(lstm, lr), score(lstm)
        lstm_runs[bias, lr] = share, curve
        print(f"LSTM, bias {bias}, lr {lr:<5}: {share:.0%} right")

# %% [markdown]
r"""
That is better than the 10% of a blind guess, but you would do about as well by naming the list's
commonest digit. To do the job, the LSTM would have to store all twelve pairs in its state, in
such a way that it could get any one back. You did not solve it like that. You read the question,
and *looked back*.

## One query, in numbers

A Python dictionary does look-ups: it compares a **query** with each **key**, and returns the
**value** of the one that matches. But a key either matches or does not, so there is no gradient to
learn from. Three changes make the look-up smooth:

1. Keys and queries become vectors. Their **dot product**, the sum of the products of matching
   entries, is an **attention score** for how well they match.
2. A softmax turns the scores into **attention weights**, which add up to 1. These weights are
   computed from the input, and are not parameters.
3. The output is the weighted mean of *all* the values.

Take three positions, and the query $(0, 2)$:

| Key | Value | Score | $e^{\text{score}}$ | Weight |
| --- | ---: | ---: | ---: | ---: |
| $(1, 0)$ | 3 | 0 | 1 | 0.107 |
| $(0, 1)$ | 8 | 2 | 7.39 | 0.787 |
| $(-1, 0)$ | 1 | 0 | 1 | 0.107 |

The output is $0.107 \cdot 3 + 0.787 \cdot 8 + 0.107 \cdot 1$, or about 6.7. That is mostly the 8,
whose key points the same way as the query. Here it is again, beside two other queries. The query is
the arrow. Each key is a line, marked with its value, and drawn thicker the more weight it gets.
"""

# %% alt="Three panels, each with three keys as blue lines and a query as an orange arrow. The closer a key points to the query, the thicker it is drawn. A query with a larger norm gives nearly all the weight to one key."
keys = torch.tensor([[1.0, 0], [0, 1], [-1, 0]])
values = torch.tensor([3.0, 8, 1])
queries = torch.tensor([[0.0, 2], [2, 2], [-3, 1]])

_, panels = plt.subplots(1, 3, figsize=(6, 2))
for axes, query in zip(panels, queries, strict=True):
    weights = sd.softmax(keys @ query)
    for (x, y), value, weight in zip(keys, values, weights, strict=True):
        axes.plot([0, x], [0, y], "C0", lw=1 + 9 * weight)
        axes.text(x - 0.7 * y - 0.2, 1.8 * y - 0.9, int(value), size=14)
    axes.arrow(0, 0, *query, color="C1", head_width=0.25, zorder=3)
    axes.set(xlim=(-3.5, 2.4), ylim=(-1, 2.5), aspect=1)
    axes.set_title(f"output {weights @ values:.1f}", size=14)
    axes.axis("off")
plt.show()

# %% [markdown]
r"""
A query's direction decides which keys get the most weight, and its norm decides how much more they
get. With a very large norm, attention acts like the dictionary.

## Every query at once

Give each of the $T$ positions a query, a key and a value, all of width $d_h$, and stack them as the
rows of $Q$, $K$ and $V$. Then two matrix products do all the look-ups. This is Vaswani and others'
**scaled dot-product attention**:

$$\begin{aligned}
S &= Q K^\top / \sqrt{d_h} \\
P &= \operatorname{softmax}(S) \\
O &= P V
\end{aligned}$$

$S$ and $P$ are `(T, T)`, and the softmax runs along each row. So $P_{tu}$ is how much position
$t$ takes from position $u$. We say that $t$ **attends to** $u$. The output $O$ is `(T, d_h)`. We will
soon see the reasons for the division by $\sqrt{d_h}$, and for `mask`, which adds nothing for now.

In code, `.mT` transposes the last two axes, and `@` multiplies them as matrices. If there are axes
in front, such as one for the examples, it does so for each example separately.
"""


# %%
def attend(Q, K, V, mask=0):
    S = Q @ K.mT / math.sqrt(Q.shape[-1])
    P = sd.softmax(S + mask)
    return P @ V, P


outputs, _ = attend(math.sqrt(2) * queries, keys, values[:, None])
print(outputs)  # as in the picture, once the division is undone

# %% [markdown]
r"""
## The backward pass

With so many tensors, we label each gradient: $G^O$ is $\partial L / \partial O$, and so on. We are
given $G^O$, and go back through the three lines in turn.

**Through the weighted mean.** One output is $O_{tj} = \sum_u P_{tu} V_{uj}$. Its slope in
$V_{uj}$ is $P_{tu}$, and its slope in $P_{tu}$ is $V_{uj}$. Multiply each slope by $G^O_{tj}$, and add
over the outputs that the entry affects. That is every $t$ for $V_{uj}$, and every $j$ for $P_{tu}$:

$$G^V = P^\top G^O, \qquad G^P = G^O V^\top$$

**Through the softmax.** Each row is separate, so take one, with scores $s_u$ and weights $p_u$.
Raising a score raises its own weight and, through the sum that divides them all, lowers every
other. The logarithm turns that division into a difference:

$$\log p_v = s_v - \log \textstyle\sum_w e^{s_w}$$

In $s_u$, the first term has the slope $[v = u]$. The second has $e^{s_u} / \sum_w e^{s_w}$, which is
$p_u$. The slope of $\log p_v$ is that of $p_v$, divided by $p_v$, so

$$\frac{\partial p_v}{\partial s_u} = p_v \big([v = u] - p_u\big).$$

The score $s_u$ affects the loss through every weight $p_v$ in the row. So multiply by that weight's
gradient, and sum over $v$. The bracket picks out one term:

$$G^S_{tu} = P_{tu} \Big(G^P_{tu} - \sum_v P_{tv}\,G^P_{tv}\Big)$$

Try it on the table, with $G^O = 1$. Then $G^P$ is just the values $(3, 8, 1)$, and the sum is the
output, 6.7. So $G^S$ is $(-0.40, 1.01, -0.61)$: to raise the output, attend more to the values
above it, and less to those below.

**Through the scores.** $S_{tu} = \sum_j Q_{tj} K_{uj} / \sqrt{d_h}$ is a product like the first.
$Q_{tj}$ affects row $t$ of $S$, and $K_{uj}$ affects column $u$:

$$\begin{aligned}
G^Q &= G^S K / \sqrt{d_h} \\
G^K &= (G^S)^\top Q / \sqrt{d_h}
\end{aligned}$$
"""


# %%
def attend_backward(G_O, Q, K, V, P):
    G_V = P.mT @ G_O
    G_P = G_O @ V.mT
    G_S = P * (G_P - (P * G_P).sum(dim=-1, keepdim=True))
    G_Q = G_S @ K / math.sqrt(Q.shape[-1])
    G_K = G_S.mT @ Q / math.sqrt(Q.shape[-1])
    return G_Q, G_K, G_V


# %% [markdown]
r"""
### A layer

Nothing so far has a parameter. What a network learns is how to make the queries, keys and values.
One linear layer, called a **projection**, makes all three from each position's input, side by side,
and `chunk` cuts them apart. In the backward pass, their gradients are laid side by side again.

Since all three come from the same sequence, this is called **self-attention**. In
**cross-attention**, the keys and values come from another sequence, such as a sentence that is being
translated.
"""


# %%
class Attention(layers.Layer):
    def __init__(self, d, d_h):
        self.in_proj = layers.Linear(d, 3 * d_h)

    def forward(self, X, *, training):
        QKV, _ = self.in_proj.forward(X, training=training)
        Q, K, V = QKV.chunk(3, dim=-1)
        A, P = attend(Q, K, V)
        return A, (X, Q, K, V, P)

    def backward(self, G, cache):
        X, Q, K, V, P = cache
        G_QKV = torch.cat(attend_backward(G, Q, K, V, P), dim=-1)
        return self.in_proj.backward(G_QKV, X)


probe = torch.randn(2, 5, 12, generator=seeded(1))
small = sd.Sequential(Attention(12, 4), seed=1)
print(sd.check_layer(small, probe))

# %% [markdown]
r"""
## Why the scores are scaled

A score is a sum of $d_h$ products. Say that the entries of the query and the key are unrelated,
with mean 0 and variance 1, much as they are when training starts. Then each product has variance 1,
and [the variances add](deep-networks.py#watch-the-gradient). So the score's standard deviation is
$\sqrt{d_h}$, and in a wide layer the largest score in a row is far above the rest. Its weight is
then nearly 1, and the others are nearly 0.

So the untrained layer attends to one position, chosen at random, and it is slow to change. A weight's
slope in its own score is $p\,(1 - p)$, which is near 0 when $p$ is near 0 or 1. The softmax is
saturated, as a sigmoid can be. Dividing by $\sqrt{d_h}$ gives the scores a standard deviation of 1,
at any width.
"""

# %% alt="Two plots against the width. Without scaling, the largest weight climbs to nearly 1 and its slope falls almost to nothing. With scaling, both stay level."
widths, largest = [4, 16, 64, 256, 1024], {"unscaled": [], "scaled": []}
for width in widths:
    Q, K = torch.randn(2, 40, 13, width, generator=seeded(1))
    for name, factor in ("unscaled", math.sqrt(width)), ("scaled", 1):
        _, P = attend(factor * Q, K, K)
        largest[name].append(P.amax(dim=-1).median())

_, (first, second) = plt.subplots(1, 2, figsize=(6, 2.8))
for style, (name, found) in zip(["o-", "s--"], largest.items(), strict=True):
    p = torch.stack(found)
    first.semilogx(widths, p, style, label=name)
    second.loglog(widths, p * (1 - p), style)
first.set(title="a typical row's largest weight", xlabel="width $d_h$")
second.set(title="its slope", xlabel="width $d_h$")
first.legend()
plt.show()

# %% tags=["build"]
import time

from site_build import (
    expect,
    expect_correct,
    quote,
    run_details,
)

expect(sd.check_layer(small, probe), "attention's gradients are right")
expect(abs(outputs[0] - 6.72) < 0.01, "the table's output is 6.7")
P = sd.softmax(keys @ queries[0])[None]
G_K = attend_backward(
    torch.ones(1, 1), torch.ones(1, 1), keys, values[:, None], P
)[1]
expect(
    G_K[:, 0].allclose(torch.tensor([-0.40, 1.01, -0.61]), atol=0.006),
    "the table's scores have these gradients",
)
slopes = {name: [p * (1 - p) for p in ps] for name, ps in largest.items()}
expect(slopes["unscaled"][-1] < slopes["unscaled"][0] / 100, "it saturates")
expect(max(slopes["scaled"]) < 1.3 * min(slopes["scaled"]), "scaled is level")

# %% [markdown]
r"""
## The look-up again

Put the new layer in the LSTM's place. It has a third of the parameters, and gets the same puzzles.
"""

# %% name="race" alt="Accuracy against the training step. The attention layer climbs to 100% within about a hundred steps and stays there. The LSTM stays near a quarter."
finder = reader(Attention(37, 48))
finder_curve = practise(finder, lr=0.02)
print(f"attention: {score(finder):.0%} right")

lstm_score, lstm_curve = max(lstm_runs.values(), key=lambda run: run[0])
for name, style, accuracies in [
    ("attention", "-", finder_curve),
    ("LSTM, at its best", "--", lstm_curve),
]:
    means = accuracies.reshape(-1, 10).mean(dim=1)  # of ten steps each
    plt.plot(range(10, 201, 10), 100 * means, style, label=name)
plt.xlabel("step")
plt.ylabel("right answers (%)")
plt.ylim(0, 104)
plt.legend()
plt.show()

# %% [markdown]
r"""
The cache holds $P$, so we can see how it does that. Each row here is one puzzle, shaded by the
attention weights of its last position, the question.
"""


# %% alt="Five puzzles, one to a row, with a cell for each position. In each row one cell is dark: the one with the name that the question asks for."
def shade(axes, weights):
    """Write out the first puzzles, each on its row of (n, T) weights."""
    axes.imshow(weights, cmap="Blues", vmin=0, vmax=1)
    for i, row in enumerate(weights):
        for u, pair in enumerate(spelled(unseen[i])):
            ink = "white" if row[u] > 0.6 else "black"
            axes.text(u, i, pair, c=ink, size=13, ha="center", va="center")
    axes.axis("off")


_, cache = finder.layers[0].forward(unseen, training=False)
looked_at = cache[4][:, -1]  # P's last row, (n, T)
shade(plt.subplots(figsize=(6, 2.4))[1], looked_at[:5])
plt.show()

# %% tags=["build"]
asked = (unseen[:, :-1, :26] * unseen[:, -1:, :26]).sum(dim=2).argmax(dim=1)
commonest = unseen[:, :-1, 26:].sum(dim=1).argmax(dim=1)
guess = (commonest == right).float().mean()
expect(score(finder) > 0.99, "attention solves the look-up")
expect(0.15 < lstm_score < guess + 0.05, "the LSTM names a common digit")
expect(looked_at[range(500), asked].mean() > 0.6, "it finds the name")
sizes = [
    sum(p.numel() for p in m.layers[0].parameters()) for m in (finder, lstm)
]
expect(0.3 < sizes[0] / sizes[1] < 0.36, "a third of the parameters")
quote(attention=f"{score(finder):.0%}", lstm=f"{lstm_score:.0%}")

# %% [markdown]
r"""
Nobody told it to compare names. It learned queries and keys that match when the names do, and
values that carry the digit. The gradient reached the right position directly, however far back that
was, and did not have to pass through all the positions between.

The puzzle was made to suit attention, and the run is short. So this shows what each layer learns
quickly. It does not show that an LSTM could never learn the task.

## The mask

On text, every position must predict the next letter. But that letter is the next position's
input, and attention would simply look it up. So we hide the later positions from each position, by
adding $-\infty$ to their scores. This is the **causal mask**, and the layer is then **masked
self-attention**. As $e^{-\infty} = 0$, the hidden positions' weights are 0, and the rest still add up
to 1.
"""


# %%
def causal_mask(T):
    return torch.full((T, T), -math.inf).triu(1)  # 0 up to the diagonal


blank = torch.zeros(3, 2)  # so that every score is 0
print(causal_mask(3))
print(attend(blank, blank, blank, causal_mask(3))[1])

# %% [markdown]
r"""
The backward pass needs no change. $G^V$ and $G^S$ both have $P_{tu}$ as a factor, so no gradient
passes from a position to one that is hidden from it. One pass now trains all $T$ predictions. They
are computed in parallel, while an LSTM must compute its own one after another.

## Positions

A weighted mean does not depend on the order of its terms. Shuffle the inputs before the last, and
the last output stays as it was: it is **permutation invariant**. That suited the look-up, but it makes
"stop" and "tsop" the same word.

So we add information about its position to each input, which is called a **positional encoding**.
Ours is a learned one, a **positional embedding**: keep a table $W$ with a row for each position, and
add row $t$ to the input at position $t$. Like a bias, a row is used for every example, so its gradient is a sum over them:

$$A_{it} = X_{it} + W_t, \qquad \frac{\partial L}{\partial W_t} = \sum_i G_{it}$$
"""


# %%
class Positions(layers.Layer):
    def __init__(self, W):
        self.W = W.clone()  # (longest T, d)

    def forward(self, X, *, training):
        T = X.shape[1]
        return X + self.W[:T], T

    def backward(self, G, T):
        self.W.grad = torch.zeros_like(self.W)
        self.W.grad[:T] = G.sum(dim=0)
        return G


positions = Positions(torch.randn(7, 12, generator=seeded(2)))
print(sd.check_layer(positions, probe))

shuffled, placed = probe[:, [2, 0, 3, 1, 4]], sd.Sequential(positions, small)
for name, chain in ("without", small), ("with", placed):
    change = (chain.logits(shuffled) - chain.logits(probe))[:, -1]
    print(f"{name:7} positions, it moves {change.abs().max():.2f}")

# %% [markdown]
r"""
## Several heads

A position often needs several things at once, such as the letter before it and the start of its word.
One row of weights can take them all, but only as a mean, and more weight on one leaves less for
another. So we run several attentions side by side, each with its own queries, keys and values. Each is
a **head**, and the layer is **multi-head attention**.

More heads need no more parameters, because the heads divide the columns among them: with $d = 48$ and
two heads, each has $d_h = 24$. `split` gives the heads an axis of their own, next to the examples', so
`attend` treats each head separately and needs no change. `join` undoes that. Then a second linear layer,
the **output projection**, mixes what the heads found.

| Tensor | Shape |
| --- | --- |
| $X$, the joined heads, $A$ | `(n, T, d)` |
| $Q$, $K$, $V$, $O$ | `(n, heads, T, d_h)` |
| $S$, $P$ | `(n, heads, T, T)` |

Both functions only move entries, so each is the other's backward pass.
"""


# %%
def split(X, heads):
    return X.unflatten(2, (heads, -1)).transpose(1, 2)


def join(X):
    return X.transpose(1, 2).flatten(2)


class CausalHeads(layers.Layer):
    def __init__(self, d, heads):
        self.heads = heads
        self.in_proj = layers.Linear(d, 3 * d)
        self.out_proj = layers.Linear(d, d)

    def forward(self, X, *, training):
        QKV, _ = self.in_proj.forward(X, training=training)
        Q, K, V = (split(part, self.heads) for part in QKV.chunk(3, dim=-1))
        found, P = attend(Q, K, V, causal_mask(X.shape[1]))
        joined = join(found)
        A, _ = self.out_proj.forward(joined, training=training)
        return A, (X, Q, K, V, P, joined)

    def backward(self, G, cache):
        X, Q, K, V, P, joined = cache
        G_O = split(self.out_proj.backward(G, joined), self.heads)
        parts = [join(part) for part in attend_backward(G_O, Q, K, V, P)]
        return self.in_proj.backward(torch.cat(parts, dim=-1), X)


three_heads = sd.Sequential(CausalHeads(12, 3), seed=1)
print(sd.check_layer(three_heads, probe))

# %% tags=["build"]
for part in positions, three_heads:
    expect(sd.check_layer(part, probe), f"{part} has the right gradients")
change_without = (small.logits(shuffled) - small.logits(probe))[:, -1]
expect(change_without.abs().max() < 1e-4, "attention is blind to order")
expect(change.abs().max() > 0.1, "positions give it the order")
expect(
    three_heads.logits(probe)[:, :3].allclose(
        three_heads.logits(probe[:, :3]), atol=1e-5
    ),
    "no position sees a later one",
)
began = time.perf_counter()

# %% [markdown]
r"""
### Two things at once

Make the puzzle harder. The answer now has two digits: the one asked for, and then the first of the list.
So `c4 k9 a2 k?` gives 94. One must be found by its name, and the other by its position. We train with one head
and with two, from three seeds each.
"""


# %%
def harder(n, generator):
    X, y = puzzles(n, generator)
    return X, 10 * y + X[:, 0, 26:].argmax(dim=1)


def solver(heads, seed=1):
    return sd.Sequential(
        layers.Linear(37, 48),
        Positions(torch.randn(13, 48, generator=seeded(seed)) / 4),
        CausalHeads(48, heads),
        layers.LastStep(),
        layers.Linear(48, 100),
        seed=seed,
    )


solvers, shares = {}, {1: [], 2: []}
for heads in shares:
    for seed in (1, 2, 3):
        network = solvers[heads, seed] = solver(heads, seed)
        practise(network, lr=0.007, source=harder, steps=400, seed=seed)
        shares[heads].append(score(network, harder))
    print(f"heads={heads}:", *(f"{share:4.0%}" for share in shares[heads]))

# %% [markdown]
r"""
Those are the shares of right answers. For each seed, the two networks start from the same parameters.
With two heads, the network solves the puzzle. With one, it is far behind after the same number of
steps, and how far depends on the seed. This shows that two heads learn it sooner, and not that one
head never could.

Here is where each of the two heads looks, for seed 1:
"""

# %% alt="Four puzzles, shown once for each of two heads. One head is dark at the first pair of every puzzle. The other is dark at the pair with the name that the question asks for."
two_heads = solvers[2, 1]
rows = sd.Sequential(*two_heads.layers[:2]).logits(unseen)
_, cache = two_heads.layers[2].forward(rows, training=False)
by_head = cache[4][:, :, -1]  # (n, heads, T)

for head, axes in enumerate(plt.subplots(2, figsize=(6, 4.4))[1]):
    shade(axes, by_head[:4, head])
    axes.set_title(f"head {head + 1}", size=13)
plt.show()

# %% tags=["build"]
run_details("seeds 1 to 3", time.perf_counter() - began)
expect(min(shares[2]) > 0.9, f"two heads solve it: {shares}")
expect(sum(shares[1]) / 3 < 0.7, f"one head is far behind: {shares}")
on_first = by_head[:, :, 0].mean(dim=0)
on_asked = by_head[range(500), :, asked].mean(dim=0)
expect(
    min(on_first.max(), on_asked.max()) > 0.7
    and on_first.argmax() != on_asked.argmax(),
    f"the heads share out the jobs: {on_first}, {on_asked}",
)

# %% [markdown]
r"""
One head finds a pair by its name, and the other by its position. We did not give them those jobs.
Training did.

## The same run with the package

[`layers.SelfAttention`][scratchdl.layers.SelfAttention] is your `CausalHeads`, with the mask as an
option and smaller starting weights. [`layers.Positions`][scratchdl.layers.Positions] draws its own
table. Give them your starting weights, and train both for ten steps.
"""

# %%
ours = solver(heads=2)
theirs = sd.Sequential(
    layers.Linear(37, 48),
    layers.Positions(13, 48),
    layers.SelfAttention(48, 2, causal=True),
    layers.LastStep(),
    layers.Linear(48, 100),
)
for twin, own in zip(theirs.parameters(), ours.parameters(), strict=True):
    twin.copy_(own)

for network in ours, theirs:
    practise(network, lr=0.01, source=harder, steps=10)
gap = (ours.logits(unseen) - theirs.logits(unseen)).abs().max()
print(f"largest gap in a logit: {gap:.0e}")

# %% tags=["build"]
expect(gap < 1e-2, "the package's layers train as ours do")

# %% [markdown]
r"""
The gap is only rounding. You now have the main layer of a transformer, and [A small GPT](small-gpt.py) adds the rest.

## Exercises

**1. Sequences of different lengths.** To share a batch, short sequences are filled up with
**padding**, which nothing should attend to. Write `padded(Q, K, V, lengths)`, which returns $O$. The
first three are `(n, T, d_h)`, and sequence $i$ is padding from position `lengths[i]` on. Hide those
positions with a **padding mask**, and use no causal mask. Check it with [`check_padded_attention`][scratchdl.exercises.check_padded_attention].

??? tip "Hint"
    `attend` takes any mask that broadcasts to `(n, T, T)`. Along which of those axes does this one
    change? Compare `torch.arange(T)` with the lengths.

??? success "Solution"
    The mask is the same for every query, so its shape is `(n, 1, T)`. The padding's own queries get
    answers too, which the loss must leave out. Hiding their whole rows would give 0 / 0.
"""


# %% tags=["solution"]
def padded(Q, K, V, lengths):
    is_padding = torch.arange(K.shape[1]) >= lengths[:, None, None]
    return attend(Q, K, V, torch.where(is_padding, -math.inf, 0))[0]


print(sd.exercises.check_padded_attention(padded))

# %% [markdown]
r"""
**2. How far back?** With our positional embedding, a head must learn "the position before" separately at
each position. A **relative position bias** avoids that. Give each head a learned number for each
distance, in a table $B$ of shape `(heads, T)`, and add $B_{t-u}$ to its score $S_{tu}$.
Write `distance_gradient(G_S)`, which returns $\partial L / \partial B$. `G_S` is `(n, heads, T, T)`,
and comes from attention with a causal mask. Check it with
[`check_distance_gradient`][scratchdl.exercises.check_distance_gradient].

??? tip "Hint"
    Shade the scores that one entry of $B$ is added to. `M.diagonal(offset, 2, 3)` takes a diagonal of
    axes 2 and 3, and makes it the last axis.

??? success "Solution"
    An entry of $B$ is added to a whole diagonal of scores, in every example, so its gradient is the
    sum of theirs. This is weight sharing, as in a convolution: every position trains the same number.
"""


# %% tags=["solution"]
def distance_gradient(G_S):
    bands = [G_S.diagonal(-back, 2, 3) for back in range(G_S.shape[-1])]
    return torch.stack([band.sum(dim=(0, 2)) for band in bands], dim=1)


print(sd.exercises.check_distance_gradient(distance_gradient))

# %% [markdown]
r"""
**3. A few keys at a time.** For $T$ of 100,000, one head's $P$ would fill 40 GB. But we need never hold
it all. Attend to one group of keys, and keep only the output $O_1$ and $c_1 = \log \sum_u e^{S_{tu}}$,
which is `(T, 1)`. Do the same for a second group. Write `merge(O_1, c_1, O_2, c_2)`, which returns the
$O$ and $c$ of both groups together. It must stay finite at $c = 100$. Check it with
[`check_attention_in_parts`][scratchdl.exercises.check_attention_in_parts].

??? tip "Hint"
    What is $e^{c_1} O_1$, written as a sum over the keys? Then recall how softmax avoids overflow.

??? success "Solution"
    $e^{c_1} O_1$ is $\sum_u e^{S_{tu}} V_u$ over the first group, and such sums simply add. So the two
    groups act like two keys, with scores $c_1$ and $c_2$. The result can be merged with a third group,
    and so on. This is the **online softmax**, on which FlashAttention, a fast form for GPUs, is built.
"""


# %% tags=["solution"]
def merge(O_1, c_1, O_2, c_2):
    m = torch.maximum(c_1, c_2)
    sum_1, sum_2 = (c_1 - m).exp(), (c_2 - m).exp()
    total = sum_1 + sum_2
    return (sum_1 * O_1 + sum_2 * O_2) / total, m + total.log()


print(sd.exercises.check_attention_in_parts(merge))

# %% tags=["build"]
expect_correct(
    sd.exercises.check_padded_attention(padded),
    sd.exercises.check_distance_gradient(distance_gradient),
    sd.exercises.check_attention_in_parts(merge),
)
