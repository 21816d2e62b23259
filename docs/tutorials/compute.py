# %% [markdown]
r"""
# More from the same compute

[A small GPT](small-gpt.py) ended with a test loss of {{ small-gpt.loss }}, and lost to an n-gram model that only counts, which
gets {{ next-letter.refitted }}. We will call it the old GPT. Here you find out where its training time goes. Then you change one thing
at a time, and measure each change. In about twice the time of that run, the new GPT
reaches {{ loss }}.

{{ ladder }}

## Count the operations

The arithmetic that a run uses is called its **compute**. The unit is the **FLOP**, or floating-point
operation: one addition or one multiplication.

Take a linear layer with 3 inputs and 2 units. For one row of input, each of its 6 weights is multiplied
by an input, and the product is added to a sum. That makes 12 FLOPs, 2 for each weight. The
[backward pass](layers.py#a-linear-layer) has two more products of the same size, $G^\top X$ and $G W$.
So training costs 6 FLOPs for each weight and each token.

Attention also has two products with no weights, $Q K^\top$ and $P V$. In each of them, one token's row is multiplied by
a matrix of $T d$ numbers, when all heads are counted. Each of those numbers costs 6 FLOPs, as a weight does, so the two products
cost $2 \cdot 6\,T d$ for a token. An embedding only looks up a row. We leave out the elementwise
operations, which take a few FLOPs for each number in a row, while a linear layer takes hundreds.

Here is the GPT again. Its last two arguments are for the changes to come. We keep letters as the tokens,
so that every loss compares with those of Part 4.
"""

# %%
import math
import textwrap
import time
import timeit
from collections import Counter, namedtuple
from functools import partial

import matplotlib.pyplot as plt
import torch

import scratchdl as sd
from scratchdl import layers

plt.style.use(sd.plots.STYLE)

text = sd.load_shakespeare()
if text == sd.load_shakespeare(sample=True):  # offline, keep it short
    text = text[:20_000]
data = sd.Text(text, context=64)
train_set, test_set = data.split(len(data) // 10)
k = len(data.classes)


def make_gpt(context=64, d=96, seed=1, mix=None, activation=layers.GELU):
    def half_block(*rest):
        mixing = [mix(d)] if mix else []
        return layers.Residual(layers.LayerNorm(d), *mixing, *rest)

    parts = [layers.Embedding(k, d), layers.Positions(context, d)]
    for _ in range(2):
        mlp = layers.Linear(d, 4 * d), activation(), layers.Linear(4 * d, d)
        parts.append(half_block(layers.SelfAttention(d, 4, causal=True)))
        parts.append(half_block(*mlp))
    parts += [layers.LayerNorm(d), layers.Linear(d, k, bias=False)]
    return sd.Sequential(*parts, seed=seed)


def layers_in(model):
    """Every layer in order, with the residual connections opened."""
    for layer in model.layers:
        is_residual = isinstance(layer, layers.Residual)
        yield from layer.layers if is_residual else [layer]


def count(model):
    return sum(theta.numel() for theta in model.parameters())


# %%
def flops(layer, T):
    """For one token, forward and backward."""
    if isinstance(layer, layers.Linear):
        return 6 * layer.weight.numel()
    if isinstance(layer, layers.SelfAttention):
        weighted = flops(layer.in_proj, T) + flops(layer.out_proj, T)
        return weighted + 12 * T * layer.embed_dim
    return 0


old_gpt = make_gpt()
token_flops = sum(flops(layer, 64) for layer in layers_in(old_gpt))
print(f"FLOPs for a token  {token_flops:,}")
print(f"6 x parameters     {6 * count(old_gpt):,}")
print(f"a step of 16 x 64  {16 * 64 * token_flops:,}")

# %% [markdown]
r"""
The first two lines are close, because most parameters are weights of linear layers. That gives the
field's rule of thumb: to train $N$ parameters on $D$ tokens takes about $6ND$ FLOPs.

## Profile a step

How long should that step take? Measure how many FLOPs this processor does in a second, first in a
matrix product and then in an elementwise sum. The product has $400^2$ entries, and each takes $2 \cdot 400$ FLOPs. Other programs can only make a job slower, so we keep the
fastest of several tries.
"""


# %%
def fastest(job):
    return min(timeit.repeat(job, number=1, repeat=10))


def random(*shape, seed=1):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed))


square, long_row = random(400, 400), random(8_000_000)
product_speed = 2 * 400**3 / fastest(lambda: square @ square)
sum_speed = len(long_row) / fastest(lambda: long_row + 1)
print(f"product {product_speed / 1e9:6.1f} billion FLOPs a second")
print(f"sum     {sum_speed / 1e9:6.1f} billion FLOPs a second")

# %% [markdown]
r"""
The same processor is {{ speed_ratio }} times as fast in the product. The reason is memory. The sum reads
4 bytes and writes 4 bytes for each FLOP, so the processor mostly waits for numbers to arrive. The product
uses each number 400 times. The FLOPs for each byte moved are an operation's **arithmetic intensity**.
Where it is high, as in the product, the operation is **compute-bound**. Where it is low, the operation is
**memory-bound**.

So a count of FLOPs may not tell us where the time goes. To **profile** a program is to time each of its
parts. We time both passes of each layer, and the optimizer's update.
"""


# %% alt="For each kind of layer, its share of the counted FLOPs and its share of the time. Linear layers and attention have all the counted FLOPs, but GELU, layer norm and the optimizer take a clear part of the time."
def both_passes(layer, X):
    A, cache = layer.forward(X, training=True)
    layer.backward(A, cache)  # any G of this shape takes as long
    return A


def profile(model, X):
    seconds, work = Counter(), Counter()
    for layer in layers_in(model):
        kind = type(layer).__name__
        seconds[kind] += fastest(partial(both_passes, layer, X))
        work[kind] += flops(layer, X.shape[1])
        X = both_passes(layer, X)
    seconds["AdamW"] = fastest(sd.AdamW(model.parameters()).step)
    return seconds, work


times, work = profile(make_gpt(), train_set.images[:16])
kinds = sorted(times, key=times.get)
plt.figure(figsize=(6, 3.6))
for name, amounts, height in ("FLOPs", work, 0.4), ("time", times, -0.4):
    shares = [100 * amounts[kind] / amounts.total() for kind in kinds]
    plt.barh(kinds, shares, height, align="edge", label=name)
plt.xlabel("share of a step (%)")
plt.legend()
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
from torch.utils.flop_counter import FlopCounterMode

with FlopCounterMode(display=False) as counter:
    old_gpt.backprop(*train_set[:16])
expect(
    counter.get_total_flops() == 16 * 64 * token_flops,
    "PyTorch counts the same FLOPs",
)
expect(1 < token_flops / (6 * count(old_gpt)) < 1.1, "6N is close")
uncounted = sum(times[kind] for kind in kinds if not work[kind])
quote(
    speed_ratio=f"{product_speed / sum_speed:.0f}",
    uncounted=f"{uncounted / times.total():.0%}",
    gelu_share=f"{times['GELU'] / times.total():.0%}",
    utilisation=f"{16 * 64 * token_flops / times.total() / product_speed:.0%}",
)

# %% [markdown]
r"""
The parts that we left out of the count take {{ uncounted }} of the time, and attention has elementwise work
of its own, in the mask and the softmax. Over the whole step, the processor does {{ utilisation }} of the FLOPs that
it could do in matrix products alone. That share is called the **model FLOPs utilisation**, or MFU.

### Fusion

GELU's forward pass is `X * (1 + (X / √2).erf()) / 2`. That is five operations, and torch runs each as a
separate loop, called a **kernel**. (This is not the kernel of a convolution.) Each kernel reads a whole tensor from memory and writes a new one. A
single kernel could read an entry, do all five operations on it, and write the result once. Joining
kernels like this is **fusion**. It saves no FLOPs, but it raises the arithmetic intensity.

PyTorch's own GELU, layer norm and attention are fused by hand. For attention, the best known such kernel is
**FlashAttention** (Dao and others, arXiv:2205.14135). It works on
[a part of the keys at a time](attention.py#exercises), and never stores all $T^2$ scores.

`torch.compile` fuses for you. It records the tensor operations that a function runs, and then writes and
compiles new kernels for them. It works on our hand-written passes as they are:

```{ .python .no-copy }
layer.forward = torch.compile(layer.forward)
layer.backward = torch.compile(layer.backward)
```

It needs a C++ compiler, and the first step is slow, so this page does not run it. In
[a recorded benchmark](../about/speed.md#fusion), a GPT's step with our layers took 1.63 times as long as with
`torch.nn`'s. With our attention, layer norm and GELU compiled, it took 1.11 times as long.

## A ladder of short runs

Fusion makes the same step faster. The other way to gain is to learn more from each step. As in
[From 94% to 99%](from-94-to-99.py#a-fair-ladder), we build a ladder, where each rung adds one change to the rung before.

To keep the rungs short, we halve the width and the context length, and train for one epoch on a quarter of the text.
Batches hold 32 windows, and AdamW keeps the learning rate of 0.02 that the old GPT had at this size.
We judge each change on a validation set, the 5% of the text just before the test set.
"""

# %%
halves = sd.Text(text, context=32)
rest, _ = halves.split(len(halves) // 10)
fit_set, validation_set = rest.split(len(halves) // 20)
_, quarter = fit_set.split(len(halves) // 4)

schedule = sd.warm_up(0.05, then=lambda done: 1 - done)


def adamw(parameters, decay=0.1):
    return sd.AdamW(parameters, 0.02, betas=(0.9, 0.99), weight_decay=decay)


def fit(model, optimizers, windows, epochs):
    """Train the model, and return the seconds that it took."""
    batches = sd.Batches(windows, 32, shuffle=True, seed=1)
    peaks = [optimizer.lr for optimizer in optimizers]
    start = time.perf_counter()
    for epoch in range(epochs):
        for index, (X, y) in enumerate(batches):
            model.backprop(X, y)
            done = (epoch + index / len(batches)) / epochs
            for optimizer, peak in zip(optimizers, peaks, strict=True):
                optimizer.lr = peak * schedule(done)
                optimizer.step()
    return time.perf_counter() - start


Rung = namedtuple("Rung", "name model loss seconds")


def climb(name, model, optimize=lambda model: [adamw(model.parameters())]):
    seconds = fit(model, optimize(model), quarter, epochs=1)
    loss = sd.mean_loss(model, validation_set)
    print(f"{name}: validation loss {loss:.3f}")
    return Rung(name, model, loss, seconds)


small_gpt = partial(make_gpt, context=32, d=48)
rung1 = climb("the old GPT", small_gpt())

# %% [markdown]
r"""
## A short causal convolution

The old GPT spent [some of its heads](small-gpt.py#what-its-heads-attend-to) on fetching the last few letters,
and first it had to learn how. We can build that in. Add to each row a learned share of each of the three rows
before it:

$$A_t = X_t + \sum_{j=1}^{3} w_j \odot X_{t-j}$$

Each $w_j$ has $d$ entries, one share for each column. Say that a column of $X$ holds $(1, 0, 0, 2)$, and its three shares are $(0.5, 0.2, 0.1)$. It becomes
$(1, 0.5, 0.2, 2.1)$. Rows before the first count as zero.

This is a [convolution](convolutions.py#a-filter-by-hand) along the positions. It is a **causal convolution**,
since no row takes from a later one. It is also **depthwise**: each column has its own filter, and columns
do not mix. So it has only $3d$ parameters.

For the backward pass, ask where each number was used. $w_j$ multiplies $X_{t-j}$ at every position $t$ of every
example $i$. The row $X_t$ goes into $A_t$, and into the three rows after it:

$$\begin{aligned}
\partial L / \partial w_j &= \textstyle\sum_{i,t} G_{it} \odot X_{i,t-j} \\
\partial L / \partial X_t &= G_t + \textstyle\sum_j w_j \odot G_{t+j}
\end{aligned}$$

In code, `X[:, :-j]` lines up each row with the row `j` positions later, in `G[:, j:]`. And `A.addcmul_(w, X)` is
`A += w * X` as one fused kernel.
"""


# %%
class CausalConvolution(layers.Layer):
    def __init__(self, d):
        self.W = torch.zeros(3, d)  # so that it starts as the identity

    def forward(self, X, *, training):
        A = X.clone()
        for j, w in enumerate(self.W, start=1):
            A[:, j:].addcmul_(w, X[:, :-j])
        return A, X

    def backward(self, G, X):
        grad_X, grad_W = G.clone(), []
        for j, w in enumerate(self.W, start=1):
            grad_W.append((G[:, j:] * X[:, :-j]).sum(dim=(0, 1)))
            grad_X[:, :-j].addcmul_(w, G[:, j:])
        self.W.grad = torch.stack(grad_W)
        return grad_X


convolution, probe = CausalConvolution(4), random(2, 6, 4)
convolution.W = random(3, 4, seed=2)  # zeros would hide a mistake
print(sd.check_layer(convolution, probe))

# %% [markdown]
r"""
We put one after the layer norm in each half of a block.
"""

# %%
rung2 = climb("+ convolution", small_gpt(mix=CausalConvolution))

# %% [markdown]
r"""
That is a large gain for very few parameters. It is an [inductive bias](convolutions.py#why-it-wins), and the
same one that the LSTM has: recent letters matter most.

## A cheaper activation function

In the profile, GELU took {{ gelu_share }} of the time. The authors of Primer (arXiv:2109.08668) ran an automatic search
for a transformer that trains with less compute. The two changes that helped most were a short depthwise
convolution, much like ours, and the **squared ReLU**:

$$a = \max(x, 0)^2, \qquad \frac{da}{dx} = 2 \max(x, 0)$$

It needs fewer kernels than GELU, and neither `erf` nor `exp`.
"""


# %%
class SquaredReLU(layers.Layer):
    def forward(self, X, *, training):
        positive = X.clamp(min=0)
        return positive * positive, positive

    def backward(self, G, positive):
        return 2 * positive * G


print(sd.check_layer(SquaredReLU(), probe))

hidden = random(16, 64, 384)
for bend in layers.GELU(), SquaredReLU():
    taken = fastest(partial(both_passes, bend, hidden))
    print(f"{type(bend).__name__:12}{1000 * taken:.1f} ms")

# %%
new_parts = {"mix": CausalConvolution, "activation": SquaredReLU}
rung3 = climb("+ squared ReLU", small_gpt(**new_parts))

# %% [markdown]
r"""
The loss hardly changes. We keep this change for the time that it saves.

## Muon

[Adam](deep-networks.py#adam) rescales each entry of a gradient by itself. It does not use the fact that
the entries form a matrix. To see what it misses, we need one tool from linear algebra.

### Singular values

The matrix $\begin{pmatrix} 0 & 3 \\ 0.1 & 0 \end{pmatrix}$ does two separate things. It takes the second input to
the first output, 3 times as large. And it takes the first input to the second output, 0.1 times as large. Every
matrix splits up like this, if we may choose directions other than the axes:

$$M = \sum_i s_i\, u_i v_i^\top$$

Here $u_i$ and $v_i$ are columns, so $u_i v_i^\top$ is a matrix. It takes an input $x$ to $u_i$ times the dot product $v_i^\top x$.
So part $i$ takes the input direction $v_i$ to the output direction $u_i$, and multiplies by $s_i \ge 0$. The first part of our example
has $s_1 = 3$, $v_1 = (0, 1)$ and $u_1 = (1, 0)$.

The $u_i$ have norm 1 and are at right angles to one another, which means that their dot products are 0. The same holds for the $v_i$.
This is the **singular value decomposition**, or SVD, and the $s_i$ are
the **singular values**. The largest is the most that $M$ can stretch a vector, that is, multiply its norm by.

Now let $M$ be the gradient of a layer's weights, and take a step $W \leftarrow W - \eta\,O$, with a matrix $O$ that we may choose. A safe step must not change
the layer's output much for any input, so allow $O$ no singular value above 1. Which such $O$ lowers the loss most? A small step
lowers it by $\eta$ times the sum of the entries of $M \odot O$. The entries of $(u v^\top) \odot O$ add up to $u^\top O\, v$.
So with $M$ written as its parts, the loss falls by

$$\eta \sum_i s_i\, u_i^\top O\, v_i.$$

Both $u_i$ and $O v_i$ have a norm of at most 1, so their dot product $u_i^\top O\, v_i$ is at most 1. All these dot products are exactly 1 for

$$O = \sum_i u_i v_i^\top.$$

So keep the gradient's directions, and set every singular value to 1. This is called **orthogonalising** the matrix. Our
example becomes $\begin{pmatrix} 0 & 1 \\ 1 & 0 \end{pmatrix}$, and its weak direction now learns as fast as its strong one.

### Orthogonalise with products

An SVD in every step would be slow, above all on a GPU. But matrix products can change the singular values without
finding them. Multiply out $M M^\top M$. Directions at right angles have a dot product of 0, so only the terms with
the same $i$ remain:

$$M M^\top M = \sum_i s_i^3\, u_i v_i^\top$$

Another factor of $M M^\top$ gives $s_i^5$. So the update

$$M \leftarrow a M + b\,(M M^\top) M + c\,(M M^\top)^2 M$$

keeps the directions, and turns each $s$ into $a s + b s^3 + c s^5$. Repeating it is a **Newton–Schulz iteration**. First
we divide $M$ by its norm. That norm can be shown to equal $\sqrt{\sum_i s_i^2}$, so now no $s$ is above 1. The code's $a$, $b$ and $c$ were tuned to
raise a small $s$ quickly, by 3.4 times in a round, and to keep a large one near 1: between about 0.7 and 1.2.
"""


# %% alt="The singular values of a real gradient in falling order, on a logarithmic axis. At first they fall steeply from the largest. After two rounds the larger ones are near 1, and after five rounds nearly all are."
def orthogonalise(M, rounds=5):
    if M.shape[0] > M.shape[1]:  # make M @ M.T the smaller square
        return orthogonalise(M.T, rounds).T
    M = M / (M.norm() + 1e-7)
    for _ in range(rounds):
        S = M @ M.T
        M = 3.4445 * M + (-4.775 * S + 2.0315 * (S @ S)) @ M
    return M


def hidden_matrices(model):
    """The weights of all layers between the first and the last."""
    found = []
    for layer in list(layers_in(model))[1:-1]:
        if not isinstance(layer, layers.Positions | CausalConvolution):
            found += [W for W in layer.parameters() if W.dim() == 2]
    return found


gradient = hidden_matrices(rung3.model)[2].grad  # the first MLP's
plt.figure(figsize=(6, 3))
for rounds, style in (5, "-"), (2, "--"), (0, ":"):
    values = torch.linalg.svdvals(orthogonalise(gradient, rounds))
    plt.semilogy(values, style, label=f"{rounds} rounds")
plt.xlabel("singular values, from the largest")
plt.ylabel("size")
plt.legend()
plt.show()

# %% [markdown]
r"""
The dotted line is a real gradient, from the final step of the squared ReLU's rung. Its largest singular value is {{ steepness }} times
its median, so a few directions get most of a plain step. After five rounds, nearly all are close to 1.

### The optimizer

**Muon**, by Keller Jordan and others (2024), is [momentum](from-94-to-99.py#momentum-and-decay) with an orthogonalised
step. With $g$ for the gradient of an `(h, d)` matrix $W$, and $v$ for its velocity:

$$\begin{aligned}
v &\leftarrow \mu v + g \\
O &= \operatorname{orthogonalise}(g + \mu v) \\
W &\leftarrow (1 - \eta \lambda)\,W - \eta \sqrt{\max(1, h / d)}\; O
\end{aligned}$$

Using $g + \mu v$ in place of $v$ looks one step ahead, and is called **Nesterov's momentum**. The weight decay is
[AdamW's](deep-networks.py#adamw). $O$ has $\min(h, d)$ singular values near 1, so the squares of its $h d$ entries add up to about
$\min(h, d)$. The factor with the square root then gives the step's entries a root mean square of about $\eta / \sqrt{d}$, whatever $h$ is.

PyTorch has had Muon since version 2.9, so we can compare. It orthogonalises in 16-bit floats, which hold only two or
three digits, so expect a small difference.
"""


# %%
class Muon:
    def __init__(self, matrices, lr, momentum=0.9, weight_decay=0.1):
        self.lr, self.momentum, self.decay = lr, momentum, weight_decay
        self.state = [(W, torch.zeros_like(W)) for W in matrices]

    def step(self):
        for W, velocity in self.state:
            velocity *= self.momentum
            velocity += W.grad
            update = orthogonalise(W.grad + self.momentum * velocity)
            h, d = W.shape
            W *= 1 - self.lr * self.decay
            W -= self.lr * math.sqrt(max(1, h / d)) * update


def five_steps(kind, shape):
    """How far they move a matrix, with made-up gradients."""
    W = random(*shape)
    optimizer = kind([W], lr=0.02, momentum=0.9, weight_decay=0.1)
    for seed in range(2, 7):
        W.grad = random(*shape, seed=seed)
        optimizer.step()
    return W - random(*shape)


def gap_to_torch(shape):
    theirs = five_steps(torch.optim.Muon, shape)
    return (five_steps(Muon, shape) - theirs).norm() / theirs.norm()


if hasattr(torch.optim, "Muon"):
    print(f"ours differs from PyTorch's by {gap_to_torch((64, 16)):.1%}")

# %% [markdown]
r"""
Muon is for the hidden layers' matrices. AdamW keeps everything else: the biases, layer norms and filters, and also the
embeddings and the output layer, in which each row belongs to one token or position. Muon needs a learning rate of its own.
We tried 0.02 and 0.05, and the second did better on the validation set.
"""


# %%
def with_muon(model, lr=0.05, momentum=0.9, adam_decay=0.1):
    matrices = hidden_matrices(model)
    taken = {id(W) for W in matrices}
    others = [p for p in model.parameters() if id(p) not in taken]
    return [Muon(matrices, lr, momentum), adamw(others, adam_decay)]


rung4 = climb("+ Muon", small_gpt(**new_parts), with_muon)

# %% [markdown]
r"""
Muon is not free. Its products depend on the size of the matrices and not on the batch, so a larger batch makes
them cheaper for each token. That is why this page's batches hold 32 windows, where the old GPT's held 16.

## A better start

So far each layer has chosen its own starting weights, without regard to the others. We change three things
in this initialisation:

- The embedding gets a standard deviation of 1, so that what the blocks add does not hide the token.
- The last matrix of each half-block is zero, so that each block
  [starts as the identity](deep-networks.py#the-residual-connection).
- The output layer is smaller, so that the first loss is near $\log k$, that of a blind guess.

To see the effect, measure the root mean square of the rows that enter the first block, and of those that leave the last.
"""


# %%
def better_start(model):
    embedding, *middle, output = model.layers
    embedding.weight /= embedding.weight.std()
    for layer in middle:
        if isinstance(layer, layers.Residual):
            *_, last_matrix, _bias = layer.parameters()
            last_matrix.zero_()
    output.weight *= 0.3
    return model


def first_look(model):
    X, y = validation_set[:32]
    rows = [sd.Sequential(*model.layers[:end]).logits(X) for end in (2, -2)]
    before, after = ((part**2).mean().sqrt() for part in rows)
    return before, after, sd.mean_loss(model, (X, y))


plain_look = first_look(small_gpt(**new_parts))
better_look = first_look(better_start(small_gpt(**new_parts)))
print(f"         rows in  rows out  loss (log k is {math.log(k):.2f})")
print("before  {:8.2f}{:10.2f}{:6.2f}".format(*plain_look))
print("after   {:8.2f}{:10.2f}{:6.2f}".format(*better_look))

# %% [markdown]
r"""
Before the change, the rows came out {{ growth }} times as large as they went in. Nearly all that reached the output layer
came from untrained blocks.
"""

# %%
rung5 = climb(
    "+ better start", better_start(small_gpt(**new_parts)), with_muon
)

# %% [markdown]
r"""
## Be fair to the LSTM

An LSTM [beat the old GPT](small-gpt.py#against-the-lstm). It would not be fair to improve only one of them. So here is that
LSTM at half its width, before and after the changes that apply to it. It gets the convolution after its embedding, Muon for
its two matrices, and the better start for its embedding and output layer. It has no MLP for a squared ReLU, and no blocks
to start at zero. We tried the same two learning rates for its Muon, and 0.05 won again.
"""


# %%
def make_lstm(d=48, h=208, seed=1, mix=None):
    mixing = [mix(d)] if mix else []
    middle = *mixing, layers.LSTM(d, h)
    first, last = layers.Embedding(k, d), layers.Linear(h, k)
    return sd.Sequential(first, *middle, last, seed=seed)


old_lstm = climb("the old LSTM", make_lstm(24, 104))
new_lstm = climb(
    "+ the changes",
    better_start(make_lstm(24, 104, mix=CausalConvolution)),
    with_muon,
)

# %% name="ladder" alt="Validation loss after a short run, for each rung. The GPT's falls most with the convolution, and further with Muon and the better start. The old LSTM is far ahead of the old GPT, but with the changes the two are close."
rungs = [rung1, rung2, rung3, rung4, rung5, old_lstm, new_lstm]
plt.figure(figsize=(6, 3.4))
for group, style in (rungs[:5], "o-"), (rungs[5:], "s--"):
    plt.plot([r.loss for r in group], [r.name for r in group], style)
plt.gca().invert_yaxis()
plt.xlabel("validation loss after a short run")
plt.show()

# %% tags=["build"]
table(
    ["Rung", "Parameters", "Seconds", "Validation loss"],
    [
        [r.name, f"{count(r.model):,}", f"{r.seconds:.1f}", f"{r.loss:.2f}"]
        for r in rungs
    ],
)
for part in convolution, SquaredReLU():
    expect(sd.check_layer(part, probe), f"{part} has the right gradients")
nudged = torch.cat([probe[:, :3], probe[:, 3:] + 1], dim=1)
early = [
    convolution.forward(X, training=False)[0][:, :3] for X in (probe, nudged)
]
expect(torch.allclose(*early), "no row takes from a later one")
if hasattr(torch.optim, "Muon"):
    gaps = [gap_to_torch(shape) for shape in [(64, 16), (16, 64)]]
    expect(max(gaps) < 0.05, f"our Muon is PyTorch's: {gaps}")

raw, flat = map(torch.linalg.svdvals, (gradient, orthogonalise(gradient)))
near_one = ((flat - 1).abs() < 0.35).float().mean()
expect_on_full_data(raw[0] > 3 * raw.median(), f"a few dominate: {raw}")
expect_on_full_data(near_one > 0.9, f"nearly all end near 1: {flat}")
growth = plain_look[1] / plain_look[0]
expect(growth > 5, f"untrained blocks hide the token: {plain_look}")
expect(better_look[0] == better_look[1], "the blocks start as the identity")
expect(abs(better_look[2] - math.log(k)) < 0.3, "it starts near log k")
expect(0.85 < count(new_lstm.model) / count(rung5.model) < 1.15, "of a size")
for holds, claim in [
    (rung2.loss < rung1.loss - 0.06, "the convolution helps"),
    (abs(rung3.loss - rung2.loss) < 0.07, "squared ReLU changes little"),
    (rung4.loss < rung3.loss, "Muon helps"),
    (rung5.loss < rung4.loss, "the start helps"),
    (old_lstm.loss < rung1.loss - 0.1, "the old LSTM is far ahead"),
    (new_lstm.loss < old_lstm.loss - 0.04, "the LSTM gains too"),
    (abs(new_lstm.loss - rung5.loss) < 0.07, "they end close"),
]:
    expect_on_full_data(holds, f"{claim}: {[r.loss for r in rungs]}")
quote(
    steepness=f"{raw[0] / raw.median():.0f}",
    growth=f"{growth:.0f}",
    old_gap=f"{rung1.loss - old_lstm.loss:.2f}",
)

# %% [markdown]
r"""
The old GPT was {{ old_gap }} behind the old LSTM. The changes help both, but they help the GPT more, and the two end
about level. The LSTM still takes fewer seconds.

Read this ladder with care. Each rung is one seed, so a gap of 0.02 may be noise. The rungs do not get their own best learning
rates: AdamW at 0.04 does a little better on the third, and so takes away a part of Muon's lead. Short runs reward whatever speeds up the
first steps, so expect smaller gaps in a longer run. And a change's gain depends on the rungs before it: with AdamW in place of
Muon, starting the blocks' last matrices at zero did little.

## The long run

Now go back to the whole training set and a context length of 64, and allow twice the old GPT's time. We could spend it all on
more epochs. But a matrix product's FLOPs grow with $d^2$, and the memory-bound work only with $d$, so a wider model uses the
processor better. We take a width of 128 in place of 96, and three epochs in place of two.

This run has five times a rung's steps, so Muon gets its authors' defaults: a learning rate of 0.02 and a momentum of 0.95. We also
turn off AdamW's weight decay, which over so many steps would shrink the embedding and the layer norms' scales.
"""

# %%
for_long_runs = partial(with_muon, lr=0.02, momentum=0.95, adam_decay=0)
gpt = better_start(make_gpt(d=128, **new_parts))
gpt_seconds = fit(gpt, for_long_runs(gpt), train_set, epochs=3)
gpt_loss = sd.mean_loss(gpt, test_set)
print(f"{count(gpt):,} parameters, test loss {gpt_loss:.3f}")

# %%
gpt.classes = data.classes
writing = sd.generate(gpt, "\n", 400, temperature=0.8, seed=1)
verses = writing.splitlines()
lines = [part for verse in verses for part in textwrap.wrap(verse, 38)]
print(*lines[:8], sep="\n")

# %% tags=["build"]
run_details("seed 1", gpt_seconds)
expect_on_full_data(gpt_loss <= 1.56, f"the GPT reaches 1.56: {gpt_loss}")
run_flops = sum(flops(layer, 64) for layer in layers_in(gpt))
run_tokens = 3 * train_set.images.numel()
gpt3_years = 6 * 175e9 * 300e9 / product_speed / (365.25 * 24 * 3600)
quote(
    loss=f"{gpt_loss:.2f}",
    teraflops=f"{run_tokens * run_flops / 1e12:.1f}",
    tokens_a_parameter=f"{run_tokens / count(gpt):.0f}",
    gpt3_years=f"{round(gpt3_years, -3):,.0f}",
)

# %% [markdown]
r"""
A loss of {{ loss }} beats the n-gram model, which gets {{ next-letter.refitted }} from the same text. The old GPT had
{{ small-gpt.loss }}. The gain comes from the four changes, the width and the third epoch together. The long run's
settings come from no search, but they are our second try: a narrower model had been scored on the test set before.

The GPT has not beaten the LSTM. To save time, this page does not make the LSTM's long run, but here it is, with about as many
parameters and the same steps and settings. When we ran it, with one seed, the LSTM ended slightly ahead, and in less time. So the
gap has narrowed, but at this size it remains. [A much longer run](../about/results.md#shakespeare) of an LSTM does better still.

```{ .python .no-copy }
lstm = better_start(make_lstm(64, 284, mix=CausalConvolution))
fit(lstm, for_long_runs(lstm), train_set, epochs=3)
print(sd.mean_loss(lstm, test_set))
```

### Larger budgets

This run took {{ teraflops }} trillion FLOPs, not counting Muon's. GPT-3 has 175 billion parameters and was trained on 300 billion
tokens (Brown and others, arXiv:2005.14165), so $6ND$ is about $3 \times 10^{23}$. At the speed of our matrix product, that would
take {{ gpt3_years }} years.

Such a run costs too much to try many settings, so people do as we did: they measure small runs first. The loss falls so smoothly as $N$ and $D$
grow that a formula fitted to small runs predicts large ones. Such a formula is a **scaling law**. For a fixed amount of compute,
Hoffmann and others (arXiv:2203.15556) found it best to train on about 20 tokens for each parameter. Our run had
{{ tokens_a_parameter }}, and that counts each token three times, once for each epoch.

## Exercises

**1. What does the LSTM cost?** Write `lstm_flops(k, d, h)`: the FLOPs of matrix products, forward and backward, for one token
in `make_lstm(d, h)`. Check it with [`check_lstm_flops`][scratchdl.exercises.check_lstm_flops]. How does it change with the
context length?

??? tip "Hint"
    Which [weights](memory.py#the-lstm) does a token meet? There are three gates and a candidate.

??? success "Solution"
    Each weight still costs 6 FLOPs for a token. The context length does not appear, while attention's $12\,T d$ grows with it.
"""


# %% tags=["solution"]
def lstm_flops(k, d, h):
    return 6 * (4 * h * (d + h) + h * k)


print(sd.exercises.check_lstm_flops(lstm_flops))
print(f"{lstm_flops(k, 48, 208):,}")

# %% [markdown]
r"""
**2. Fuse by algebra.** The last layer norm ends with $\gamma \odot \hat X + \beta$, and a linear layer follows it. Once training
is over, one linear layer can do both jobs. Write `fold_norm(gamma, beta, W, b)`, which returns the new layer's `(h, d)` weights and its
`(h,)` bias. Check it with [`check_fold_norm`][scratchdl.exercises.check_fold_norm]. Why can it not take over the rest of the
layer norm?

??? tip "Hint"
    Write out one unit's weighted sum, and collect the terms that have an entry of $\hat X$.

??? success "Solution"
    $\gamma$ scales the columns of $W$, and $\beta$ adds $W \beta$ to the bias. But each row is also divided by its own standard
    deviation, and no fixed matrix can do that.
"""


# %% tags=["solution"]
def fold_norm(gamma, beta, W, b):
    return W * gamma, W @ beta + b


print(sd.exercises.check_fold_norm(fold_norm))

# %% [markdown]
r"""
**3. Reach further back.** A **dilated convolution** takes rows that are $r$ positions apart. Ours had $r = 1$:

$$A_t = X_t + \sum_j w_j \odot X_{t - jr}$$

Write `dilated_gradients(X, W, G, gap)`, which returns the gradients for `W` and for `X`. `X` and `G` are `(n, T, d)`, and `gap` is $r$. The rows of `W` are $w_1$, $w_2$ and
so on, and there may be any number of them. Check it with
[`check_dilated_gradients`][scratchdl.exercises.check_dilated_gradients]. How far back do two such layers reach,
if each has three shares and their gaps are 1 and 4?

??? tip "Hint"
    Which rows of $A$ does $X_t$ go into now?

??? success "Solution"
    Only the shift changes, from $j$ to $jr$. The two layers reach every position up to $3 + 12 = 15$ back, at the cost of six
    shares.
"""


# %% tags=["solution"]
def dilated_gradients(X, W, G, gap):
    grad_W, grad_X = torch.zeros_like(W), G.clone()
    for j in range(len(W)):
        shift = (j + 1) * gap
        grad_W[j] = (G[:, shift:] * X[:, :-shift]).sum(dim=(0, 1))
        grad_X[:, :-shift] += W[j] * G[:, shift:]
    return grad_W, grad_X


print(sd.exercises.check_dilated_gradients(dilated_gradients))

# %% [markdown]
r"""
**4. Exactly 1.** Muon's iteration leaves the singular values only near 1. Find the cubic $p(s) = a s + b s^3$ that has $p(1) = 1$
and a slope of zero there, so that a value near 1 comes much nearer. Write `cubic_iteration(M, rounds)`, which divides $M$ by its
norm and then applies this cubic to its singular values, `rounds` times. Check it with
[`check_cubic_iteration`][scratchdl.exercises.check_cubic_iteration]. Why does Muon not use it?

??? tip "Hint"
    The two conditions are two equations for $a$ and $b$. What does one round do to a very small $s$?

??? success "Solution"
    From $a + b = 1$ and $a + 3b = 0$, we get $a = 1.5$ and $b = -0.5$. A small $s$ grows only 1.5 times in a round, so the cubic needs
    about three rounds to do what Muon's does in one.
"""


# %% tags=["solution"]
def cubic_iteration(M, rounds):
    M = M / (M * M).sum().sqrt()
    for _ in range(rounds):
        M = 1.5 * M - 0.5 * M @ M.T @ M
    return M


print(sd.exercises.check_cubic_iteration(cubic_iteration))

# %% tags=["build"]
expect_correct(
    sd.exercises.check_lstm_flops(lstm_flops),
    sd.exercises.check_fold_norm(fold_norm),
    sd.exercises.check_dilated_gradients(dilated_gradients),
    sd.exercises.check_cubic_iteration(cubic_iteration),
)
