# %% [markdown]
r"""
# A small GPT

A **large language model** (LLM) is a language model with billions of parameters. You have built
nearly every kind of layer that one needs. Here you add the last two, assemble a small model, and
train it for a few minutes. It has {{ parameters }} parameters, and it writes:

{{ passage }}

Then you take parts away to see what each is for, and compare it with the LSTM. At the end, the
same function with larger numbers builds GPT-2.

## The plan

A **transformer** is a network built from attention and MLPs. It gives each position a row of $d$
numbers, which starts as its letter's [embedding](next-letter.py#an-embedding) plus a
[positional embedding](attention.py#positions). The rows then pass through a stack of
**transformer blocks**. Each block adds two things to every row. With LN for layer norm, which
comes next:

$$\begin{aligned}
X &\leftarrow X + \operatorname{attention}(\operatorname{LN}(X)) \\
X &\leftarrow X + \operatorname{MLP}(\operatorname{LN}(X))
\end{aligned}$$

In the first line, each position collects information from the positions before it. In the second,
the same MLP works on each row by itself. Papers call that MLP the **feed-forward network**.

Both lines are [residual connections](deep-networks.py#the-residual-connection), so the rows, which
every block reads and adds to, are called the **residual stream**. Their shape never changes, so you
can stack any number of blocks. After the last, a linear layer turns each row into logits for the
next letter.

A transformer with a [causal mask](attention.py#the-mask) in every block is called **decoder-only**.
Trained to predict the next token, it is a **GPT**: a generative pre-trained transformer. That
training on plain text is called **pre-training**, because a large model is afterwards
[fine-tuned](handwriting.py#fine-tune) for a task. A transformer with no mask is called an
**encoder**. It suits tasks in which the whole text is given, such as classifying it.

The most tokens that a model can read at once is its **context length**, or context window. Ours is
64 letters. We keep the last tenth of the text for testing. The hyperparameters were chosen in
shorter runs, with the 5% before that as a validation set.
"""

# %%
import math
import textwrap
import time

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
print(train_set)

# %% [markdown]
r"""
## Layer norm

The rows grow as blocks add to them, so each half of a block first normalises its input. This order
is called **pre-norm**. We cannot use [batch norm](deep-networks.py#batch-norm). Its means would
include later positions, and so would leak information that the mask is there to hide.

Ba, Kiros and Hinton's **layer normalisation**, or layer norm, takes the mean $m$ and the standard
deviation $r$ of each row by itself, over its $d$ entries. The row $(10, 30)$ becomes $(-1, 1)$,
whatever the other rows hold.

$$\hat X = (X - m) / r, \qquad A = \gamma \odot \hat X + \beta$$

The backward pass is [batch norm's](deep-networks.py#its-backward-pass), along a row in place of a
column, with one change. There a whole column shared one $\gamma$, so we could take it out of the
means as a common factor. Here each entry of a row has its own, so we multiply by it first. With $\hat G = \gamma \odot G$, and a bar for a
row's mean,

$$\frac{\partial L}{\partial X} = \frac{1}{r}
\Big(\hat G - \overline{\hat G} - \hat X \odot \overline{\hat G \odot \hat X}\Big).$$

$\gamma$ and $\beta$ are used at every position of every example, so their gradients sum over both.
"""


# %%
def row_mean(X):
    return X.mean(dim=-1, keepdim=True)


class LayerNorm(layers.Layer):
    def __init__(self, d):
        self.gamma, self.beta = torch.ones(d), torch.zeros(d)

    def forward(self, X, *, training):
        centred = X - row_mean(X)
        r = (row_mean(centred**2) + 1e-5).sqrt()  # (n, T, 1)
        X_hat = centred / r
        return self.gamma * X_hat + self.beta, (X_hat, r)

    def backward(self, G, cache):
        X_hat, r = cache
        self.gamma.grad = (G * X_hat).sum(dim=(0, 1))
        self.beta.grad = G.sum(dim=(0, 1))
        G_hat = self.gamma * G
        return (G_hat - row_mean(G_hat) - X_hat * row_mean(G_hat * X_hat)) / r


probe = torch.randn(2, 3, 5, generator=torch.Generator().manual_seed(1))
print(sd.check_layer(LayerNorm(5), probe))

# %% [markdown]
r"""
## GELU

GPT-2's activation function is **GELU**, the Gaussian error linear unit. It is much like
[Swish](layers.py#an-activation-that-needs-z), $x\,\sigma(x)$, with another S-shaped curve in place of
the sigmoid. That curve, $\Phi(x)$, is the area to the left of $x$ under the bell curve $\varphi$ of the
normal distribution.

Move $x$ a little to the right, and the area gains a thin strip of height $\varphi(x)$. So the slope
of $\Phi$ is $\varphi$, and the product rule gives the slope of GELU:

$$\begin{gathered}
a = x\,\Phi(x), \qquad \frac{da}{dx} = \Phi(x) + x\,\varphi(x) \\
\varphi(x) = e^{-x^2/2} / \sqrt{2\pi}
\end{gathered}$$

We compute $\Phi$ from torch's `erf`, the error function, which is the same curve shifted and scaled.
"""


# %%
class GELU(layers.Layer):
    def forward(self, X, *, training):
        Phi = (1 + (X / math.sqrt(2)).erf()) / 2
        return X * Phi, (X, Phi)

    def backward(self, G, cache):
        X, Phi = cache
        phi = (-X * X / 2).exp() / math.sqrt(2 * math.pi)
        return G * (Phi + X * phi)


print(sd.check_layer(GELU(), probe))

# %% [markdown]
r"""
## Assemble it

By custom, the MLP's hidden layer is four times as wide as the rows. The attention and the positions
are the package's, which are [those that you built](attention.py#the-same-run-with-the-package).

As in GPT-2, the last layer has no bias. The layer norm before it adds $\beta$ to every row, which
adds the same $W \beta$ to every position's logits. But $\beta$ has only $d$ entries, so this can
replace any bias only if $k \le d$. That holds here. It does not hold in GPT-2, which manages without.

`without` is for later, when we take parts away. A `Sequential` runs the same layers as a
`Residual`, but does not add its input to their output.
"""


# %%
def make_gpt(k, context=64, d=96, heads=4, blocks=2, without=None, seed=1):
    wrap = sd.Sequential if without == "residuals" else layers.Residual
    parts = [layers.Embedding(k, d)]
    if without != "positions":
        parts.append(layers.Positions(context, d))
    for _ in range(blocks):
        attention = layers.SelfAttention(d, heads, causal=without != "mask")
        mlp = layers.Linear(d, 4 * d), layers.GELU(), layers.Linear(4 * d, d)
        parts.append(wrap(layers.LayerNorm(d), attention))
        parts.append(wrap(layers.LayerNorm(d), *mlp))
    parts += [layers.LayerNorm(d), layers.Linear(d, k, bias=False)]
    return sd.Sequential(*parts, seed=seed)


def count(model):
    return sum(theta.numel() for theta in model.parameters())


k = len(data.classes)
print(f"{count(make_gpt(k)):,} parameters")

tiny = make_gpt(3, context=4, d=4, heads=2, blocks=1)
check = sd.check_gradients(tiny, [[0, 2, 2, 1]], [[2, 2, 1, 0]])
print("a tiny one's gradients are all right:", bool(check))

# %% [markdown]
r"""
### The first loss

An untrained model should have a loss near $\log k$,
the [loss of a blind guess](softmax-regression.py#measure-how-wrong-it-is). Check that, and then again with smaller weights in the last layer.
"""

# %%
untrained, some_windows = make_gpt(k), train_set[:16]
first_loss = sd.mean_loss(untrained, some_windows)
untrained.layers[-1].weight *= 0.1
shrunk_loss = sd.mean_loss(untrained, some_windows)
print(f"log k               {math.log(k):.2f}")
print(f"untrained           {first_loss:.2f}")
print(f"smaller last layer  {shrunk_loss:.2f}")

# %% [markdown]
r"""
The untrained GPT fails the test, and the last line shows why. The test assumes that the logits
start near 0. But layer norm gives the last layer inputs of variance 1, and He initialisation turns
those into logits of variance 2. So the model starts with random preferences, which are worse than
none. GPT-2 starts its weights smaller. We keep the package's default, since the first steps of
training remove those preferences, as you will see.

### The training loop

The loop is the one that you have had since the first tutorial, with
[AdamW](deep-networks.py#adamw). The learning rate warms up, and then falls in a straight line.
Adam's usual $\beta_2$ of 0.999 averages over about a thousand steps, which is half of our run. So we
use 0.99, which averages over about a hundred.

The batches are shuffled, so each window [starts at a random position](memory.py#windows-of-text).
`watch` is a function that is called after each step.
"""


# %%
schedule = sd.warm_up(0.05, then=lambda done: 1 - done)


def adamw(model, lr):
    settings = {"betas": (0.9, 0.99), "weight_decay": 0.1}
    return sd.AdamW(model.parameters(), lr, **settings)


def fit(model, windows, epochs, lr, watch=lambda losses, steps: None):
    model.classes = data.classes  # for sd.generate
    batches = sd.Batches(windows, 16, shuffle=True, seed=1)
    optimizer, steps, losses = adamw(model, lr), epochs * len(batches), []
    for _ in range(epochs):
        for X, y in batches:
            loss, _ = model.backprop(X, y)
            optimizer.lr = lr * schedule(len(losses) / steps)
            optimizer.step()
            losses.append(loss.item())
            watch(losses, steps)
    return losses


# %% [markdown]
r"""
### The same run with the package

`make_gpt` uses [`layers.LayerNorm`][scratchdl.layers.LayerNorm] and
[`layers.GELU`][scratchdl.layers.GELU], so that the model can be saved and opened anywhere. They are
your equations, and [`sd.train`][scratchdl.train] is your loop. To see that, train one GPT with the
package's, and one with yours in their places.
"""


# %%
def with_yours(layer):
    if isinstance(layer, layers.Residual):
        return layers.Residual(*map(with_yours, layer.layers))
    if isinstance(layer, layers.LayerNorm):
        return LayerNorm(len(layer.weight))
    return GELU() if isinstance(layer, layers.GELU) else layer


_, a_page = train_set.split(80)
ours = sd.Sequential(*map(with_yours, make_gpt(k).layers))
our_losses = fit(ours, a_page, epochs=1, lr=0.001)

theirs = make_gpt(k)
history = sd.train(
    theirs,
    sd.Batches(a_page, 16, shuffle=True, seed=1),
    adamw(theirs, lr=0.001),
    epochs=1,
    schedule=schedule,
    progress=False,
)
print(f"last loss, yours   {our_losses[-1]:.4f}")
print(f"last loss, package {history.batch_loss[-1]:.4f}")

# %% tags=["build"]
import html

from site_build import (
    expect,
    expect_correct,
    expect_on_full_data,
    publish,
    quote,
    run_details,
    table,
)

for part in LayerNorm(5), GELU():
    expect(sd.check_layer(part, probe), f"{part} has the right gradients")
expect(check, "the whole GPT's gradients are right")
expect_on_full_data(k <= 96, "beta can replace the last layer's bias")
expect(first_loss > math.log(k) + 0.3, "the first loss is too high")
expect(abs(shrunk_loss - math.log(k)) < 0.15, "the last layer is the cause")
expect(
    abs(our_losses[-1] - history.batch_loss[-1]) < 1e-3,
    "the package trains as we do",
)

# %% [markdown]
r"""
## Watch it learn to write

Now for two epochs on the whole training set. We pause three times, to have it write a few lines at
a [temperature](next-letter.py#temperature) of 0.8.
"""


# %%
def write(model, lines, prompt="\n"):
    letters = sd.generate(model, prompt, 45 * lines, temperature=0.8, seed=1)
    verses = letters[len(prompt) :].splitlines()
    wrapped = [part for verse in verses for part in textwrap.wrap(verse, 38)]
    return "\n".join(wrapped[:lines])


def peek(losses, steps):
    if len(losses) in (1, max(2, steps // 100), steps // 8):
        print(f"--- step {len(losses)}, loss {losses[-1]:.2f}")
        print(write(gpt, lines=3))


gpt = make_gpt(k)
start = time.perf_counter()
gpt_losses = fit(gpt, train_set, epochs=2, lr=0.01, watch=peek)
gpt_seconds = time.perf_counter() - start

gpt_loss, passage = sd.mean_loss(gpt, test_set), write(gpt, lines=10)
print(f"--- the end, test loss {gpt_loss:.2f}")
print(passage)
sd.save(gpt, "shakespeare.safetensors")

# %% tags=["build"]
run_details("seed 1", gpt_seconds)
expect_on_full_data(gpt_loss <= 1.72, f"the GPT reaches 1.72: {gpt_loss}")
# "The next letter" checks that its n-gram model is below the same figure.
expect_on_full_data(gpt_loss > 1.62, "the n-gram model is ahead")
expect_on_full_data(gpt_losses[20] < math.log(k), "the bad start is brief")
sd.save(gpt, publish("models/shakespeare.safetensors"))
opening = "<br>".join(map(html.escape, passage.splitlines()[:6]))
quote(
    loss=f"{gpt_loss:.2f}",
    parameters=f"{count(gpt):,}",
    passage=f"<blockquote><p>{opening}</p></blockquote>",
)

# %% [markdown]
r"""
First it learns which letters are common, then the shape of a word and of a speech, and then the words
themselves. What it writes never makes sense. You can
[write with this very model](../write.md) in your browser and watch its heads at work, or
[download it](../models/shakespeare.safetensors) for [`sd.load`][scratchdl.load].

Its loss seems to beat the {{ next-letter.fallen_back }} of our
[n-gram model with backoff](next-letter.py#backoff). But that comparison is unfair. The n-gram model
counted only the first 85% of the text, and the GPT trained on 90%. The extra 5% matters, because it
is the start of the play that the test text continues, with the same speakers, such as Petruchio.
When the n-gram model counts the same 90%, it gets {{ next-letter.refitted }}, and beats the GPT.
**Compare only models that learned from the same text.** In
[a recorded run](../about/results.md#shakespeare) that is too long for this page, a larger LSTM
clearly beats the n-gram model.

For scale, Andrej Karpathy's nanoGPT gives two losses for this split in its README: 1.88 from its
recipe for a CPU, and 1.4697 from a far larger model on a GPU.

### What its heads attend to

Here are the attention weights $P$ for each head of the first block. Such a picture is an
**attention map**. Each row belongs to one letter's query, and its dark cells are the letters that it
attends to. The upper half is empty because of the mask.
"""


# %% alt="Four triangular maps of attention weights, one for each head. Most of the weight lies in a narrow band beside the diagonal, on the last few letters. One head looks almost only at the letter before."
def first_weights(tokens):
    """The first block's P, shape (n, heads, T, T)."""
    norm, attention = gpt.layers[2].layers
    X = sd.Sequential(*gpt.layers[:2], norm).logits(tokens)
    return attention.forward(X, training=False)[1].P


words = "to be or not"
maps = first_weights(data.encode(words)[None])[0]
_, grid = plt.subplots(2, 2, figsize=(6, 6.2))
for head, axes in enumerate(grid.flat):
    axes.imshow(maps[head], cmap="Blues", vmin=0, vmax=1)
    axes.set_xticks(range(len(words)), words, size=14)
    axes.set_yticks(range(len(words)), words, size=14)
    axes.set_title(f"head {head + 1}", size=14)
    axes.grid(False)
plt.show()

# %% tags=["build"]
P = first_weights(test_set.images[:100]).mean(dim=0)
one_back = P.diagonal(-1, 1, 2).mean(dim=1).max()
expect_on_full_data(one_back > 0.3, f"a head looks one back: {one_back}")
quote(one_back=f"{one_back:.0%}")

# %% [markdown]
r"""
A dark line just under the diagonal shows a head that attends to the letter before: a
**previous-token head**. On test text, the strongest such head gives that letter {{ one_back }} of its
weight. A line further down shows a head that attends to an earlier letter. So the GPT has learned to
collect what [the MLP](next-letter.py#an-mlp-that-reads) was given as its input: the last few letters,
in order.

## Take it apart

Which parts matter? An ablation finds out, by leaving out one at a time. To keep it quick, we halve
the width and the context length, and train for one epoch on a quarter of the text. To be fair to the
networks without positions and without residual connections, we chose their learning rates on the
validation set.
"""

# %%
halves = sd.Text(text, context=32)
rest, _ = halves.split(len(halves) // 10)
fit_set, validation_set = rest.split(len(halves) // 20)
_, few = fit_set.split(len(halves) // 4)

rates = {None: 0.02, "positions": 0.01, "residuals": 0.003, "mask": 0.02}
variants = {part: make_gpt(k, 32, d=48, without=part) for part in rates}
curves = {part: fit(variants[part], few, 1, lr) for part, lr in rates.items()}

# %% alt="Training loss against the step for four networks. Without the positions or the residual connections, the loss stays above that of the whole network. Without the mask it starts alike, and then plunges almost to zero."
for style, part in zip(["-", "--", "-.", ":"], curves, strict=True):
    smooth = torch.tensor(curves[part]).unfold(0, 8, 1).mean(dim=1)  # of 8
    plt.plot(smooth, style, label=f"no {part}" if part else "whole")
plt.xlabel("step")
plt.ylabel("training loss")
plt.ylim(0, 4)
plt.legend(ncols=2)
plt.show()

# %% tags=["build"]
short = {
    part: sd.mean_loss(m, validation_set) for part, m in variants.items()
}
table(
    ["Left out", "Learning rate", "Validation loss"],
    [
        [(part or "nothing").capitalize(), f"{rates[part]}", f"{loss:.2f}"]
        for part, loss in short.items()
    ],
)
for holds, claim in [
    (short["positions"] > short[None] + 0.1, "positions help"),
    (short["residuals"] > short[None] + 0.1, "residual connections help"),
    (short["mask"] < 0.3, "without the mask the loss looks wonderful"),
]:
    expect_on_full_data(holds, f"{claim}: {short}")

# %% [markdown]
r"""
**Without positions**, the network knows the current letter and which letters came before, but
little about their order. It can still work out some of the order, since the mask shows each position
one letter more than the position before.

**Without residual connections**, everything must pass through attention, which starts by averaging
all the positions so far. So a row loses even its own letter, and the network must learn to recover it.

**Without the mask**, the loss is wonderful, even on the validation set. Let that network write, with
a full window of real text as its prompt:
"""

# %%
prompt = data.decode(validation_set.images[0])
for name, part in ("whole", None), ("no mask", "mask"):
    print(f"--- {name}")
    print(write(variants[part], lines=3, prompt=prompt))

# %% [markdown]
r"""
The network with the lower loss writes worse. To see why, take the loss at each position in the window.
"""


# %% alt="Loss against the position in the window. The whole network's is nearly level. Without the mask it is near zero at every position but the last, where it leaps above the other."
def loss_by_place(model, windows):
    X, y = windows[:]
    log_P = sd.log_softmax(model.logits(X))  # (n, T, k)
    return -log_P.gather(2, y[:, :, None]).mean(dim=(0, 2))


honest = loss_by_place(variants[None], validation_set)
leaky = loss_by_place(variants["mask"], validation_set)
plt.figure(figsize=(6, 2.8))
plt.plot(range(1, 33), honest, label="whole")
plt.plot(range(1, 33), leaky, "C3.:", label="no mask")
plt.xlabel("position in the window")
plt.ylabel("validation loss")
plt.legend(loc="center")
plt.show()

# %% tags=["build"]
expect_on_full_data(
    leaky[:-1].max() < 0.5 and leaky[-1] > honest[-1] + 0.2,
    f"it copies, and fails where it cannot: {leaky}, {honest[-1]}",
)

# %% [markdown]
r"""
At 31 of the 32 positions, the answer is the next position's input, and the network has learned to
copy it. The last position has nothing to copy, and that is the only one whose prediction is used in
writing. This is [data leakage](handwriting.py#the-cure). The validation set could not warn us, since
its answers leak in the same way. **When a loss looks too good, look at what the model makes.**

You can also test for this leak directly. Change the later letters of a window, and see whether the
outputs at earlier positions change. Our `fit` has no such test. [`sd.train`][scratchdl.train] does it
whenever it trains on an `sd.Text`, and refuses a model that fails:
"""

# %%
unmasked = make_gpt(k, 32, d=48, without="mask")
try:
    sd.train(unmasked, sd.Batches(few, 16), adamw(unmasked, 0.02), epochs=1)
except ValueError as error:
    refusal = str(error)
    print(textwrap.fill(refusal, 60))

# %% tags=["build"]
expect("can see the token" in refusal, "the package refuses the leak")

# %% [markdown]
r"""
These are short runs with one seed, so they show how quickly each network learns, and not where it
would end. The networks are also only two blocks deep, and residual connections
[matter more with depth](deep-networks.py#the-residual-connection).

## Against the LSTM

Is the GPT better than an [LSTM](memory.py#the-lstm)? We give the LSTM about as many parameters, and
the same windows, optimizer and number of steps. It also gets the learning rate that was tuned for the
GPT, so the comparison favours the GPT.
"""

# %%
lstm = sd.Sequential(
    layers.Embedding(k, 48),
    layers.LSTM(48, 208),
    layers.Linear(208, k),
    seed=1,
)
start = time.perf_counter()
fit(lstm, train_set, epochs=2, lr=0.01)
lstm_seconds = time.perf_counter() - start
lstm_loss = sd.mean_loss(lstm, test_set)

# %% tags=["build"]
table(
    ["Model", "Parameters", "Seconds", "Test loss"],
    [
        [name, f"{count(model):,}", f"{seconds:.0f}", f"{loss:.2f}"]
        for name, model, seconds, loss in [
            ("GPT", gpt, gpt_seconds, gpt_loss),
            ("LSTM", lstm, lstm_seconds, lstm_loss),
        ]
    ],
)
expect(0.9 < count(lstm) / count(gpt) < 1.1, "they are of a size")
expect_on_full_data(lstm_loss < gpt_loss, f"LSTM {lstm_loss}, GPT {gpt_loss}")

# %% [markdown]
r"""
In a run of this size, the LSTM wins. Attention's strength is that it can look far back, so let us
measure how much that helps here. We group the positions by how many letters the model has seen.
"""

# %% alt="Test loss against the number of letters seen, for the GPT and the LSTM. Both fall steeply over the first eight letters and are nearly level after that, with the LSTM a little lower."
edges, by_context = [1, 2, 4, 8, 16, 32], {}
plt.figure(figsize=(6, 2.8))
for name, model, style in ("GPT", gpt, "o-"), ("LSTM", lstm, "s--"):
    groups = loss_by_place(model, test_set).tensor_split(edges)
    by_context[name] = [group.mean() for group in groups]
    plt.plot(by_context[name], style, label=name)
plt.xticks(range(7), ["1", "2", "3–4", "5–8", "9–16", "17–32", "33–64"])
plt.xlabel("letters seen")
plt.ylabel("test loss")
plt.legend()
plt.show()

# %% tags=["build"]
for name, means in by_context.items():
    expect_on_full_data(
        means[0] - means[4] > 6 * (means[4] - means[6]),
        f"the {name} gains little after 16 letters: {means}",
    )

# %% [markdown]
r"""
Nearly all that either model gains comes from the last few letters. At this size, the task is mostly
spelling. An LSTM has the right inductive bias for that: it starts by giving most weight to recent
letters, much as a convolution looks only at nearby pixels. The GPT must first learn which position
is "the letter before". This is one seed on one small text, so it says little about larger models.

Why, then, are large language models transformers?

- **Look-ups.** It can fetch one exact thing from far back, as in [the puzzle](attention.py#a-look-up) that
  the LSTM was slow to learn. That helps once a model can spell, and its remaining mistakes are things like a name from a page ago.
  Kaplan and others (arXiv:2001.08361), with far more text and longer windows, found that
  LSTMs match transformers early in a window, and fall behind later in it.
- **Parallel training.** An LSTM must compute its positions one after another, while a transformer computes
  them all at once. One processor core gains little from that. A GPU, with thousands, gains a great deal.

Attention has two costs. Each head computes $T^2$ scores, so doubling the context length makes four times
as many. And the model cannot see anything before its window. An LSTM does the same work for every letter,
however long the text.

## These layers are GPT-2

OpenAI's GPT-2, of 2019, is `make_gpt` with larger numbers. Its vocabulary is 50,257 common
pieces of words, or **subwords**, in place of letters. The program that cuts a text into them is a
**tokenizer**. GPT-2 also uses **weight tying**: one `(k, d)` table is both the embedding and the last
layer's weights. On torch's `meta` device a tensor has a shape and no entries, so we can build the
network without the memory.
"""

# %%
with torch.device("meta"):
    gpt2 = make_gpt(50_257, 1024, d=768, heads=12, blocks=12, seed=None)
gpt2.layers[-1].weight = gpt2.layers[0].weight
print(f"{count(gpt2):,} parameters")

# %% tags=["build"]
expect(count(gpt2) == 124_439_808, "that is GPT-2's count")
(_, attention), (_, up, _, down) = (half.layers for half in gpt2.layers[2:4])
table(
    ["In GPT-2", "Here", "Weights"],
    [
        [f"`{name}`", role, "×".join(map(str, layer.weight.shape))]
        for name, role, layer in [
            ("wte", "The embedding", gpt2.layers[0]),
            ("wpe", "The positions", gpt2.layers[1]),
            ("attn.c_attn", "Queries, keys and values", attention.in_proj),
            ("attn.c_proj", "Mixing the heads", attention.out_proj),
            ("mlp.c_fc", "Into the MLP", up),
            ("mlp.c_proj", "Out of the MLP", down),
            ("ln_1`, `ln_2`, `ln_f", "The layer norms", gpt2.layers[-2]),
        ]
    ],
    text=2,
)

# %% [markdown]
r"""
That is exactly the size of the smallest published GPT-2. Shapes alone prove little, so the script
`examples/gpt2.py` loads real pre-trained weights into these layers. It uses DistilGPT2, which is the
same network with six blocks. Download and unzip `examples/`, and run these commands in the folder
that holds it. The first installs Hugging Face's library, and the second downloads about 350 MB:

```{ .text .no-copy }
pip install "transformers>=5,<6"
python examples/gpt2.py "A neural network learns by"
```

The script allows for just two differences. GPT-2 stores a linear layer's weights transposed, and it computes $\Phi$ by a close
approximation, which is `layers.GELU(approximate="tanh")`. One of the project's tests checks that the logits and every
gradient match those of Hugging Face's own code. So the backward passes that you derived can train GPT-2.

## A text of your own

Nothing in the model is specific to English. Give `sd.Text` any text, in any writing system, and it
finds the vocabulary. `train_on` trains a smaller GPT for about 300 steps, and has it continue the
start of the text. It needs at least 66 characters, for one training window and one validation window.
As an example we take a file that you already have, from Python's own library.
"""

# %%
import argparse
from pathlib import Path


def train_on(own_text, steps=300):
    own = sd.Text(own_text, context=32)
    own_fit, own_validation = own.split(max(1, len(own) // 10))
    batches = sd.Batches(own_fit, 16, shuffle=True, seed=1)
    model = make_gpt(len(own.classes), context=32, d=48, blocks=1)
    sd.train(
        model,
        batches,
        adamw(model, lr=0.01),
        epochs=math.ceil(steps / len(batches)),
        schedule=schedule,
        clip=1.0,
        progress=False,
    )
    losses = [sd.mean_loss(model, part) for part in (own_fit, own_validation)]
    print("training loss {:.2f}, validation loss {:.2f}".format(*losses))
    print(sd.generate(model, own_text[:8], 120, temperature=0.8, seed=1))
    return model, losses


file = Path(argparse.__file__)  # or Path("my-text.txt")
coder, code_losses = train_on(file.read_text("utf-8-sig"))

# %% [markdown]
r"""
A few seconds of training give only the look of Python. For good results, give it a million letters
or more, and raise `d`, `blocks` and `steps` for as long as the validation loss keeps falling.
[Long runs](../how-to/long-runs.py) shows how to stop a run and resume it.

`read_text` must be told the file's **encoding**, the rule by which its bytes stand for characters.
If you get a `UnicodeDecodeError`, or the wrong letters, the file has another one. Files from Windows
often do:

| The file was saved as | Give `read_text` |
| --- | --- |
| UTF-8, with or without a byte order mark (BOM) | `"utf-8-sig"` |
| "ANSI", in a Western European language | `"cp1252"` |
| "Unicode", or UTF-16 | `"utf-16"` |

"ANSI" means another encoding in other languages, such as `"cp1251"` in Russian. If in doubt, open the
file in an editor and save it as UTF-8.

A short text works too, such as a poem or one paragraph. Here are 300 letters with no line break:
"""

# %%
paragraph = " ".join(text.split())[:300]
reciter, paragraph_losses = train_on(paragraph)

# %% tags=["build"]
expect(code_losses[1] < 2.5, f"it learns some Python: {code_losses}")
expect(
    paragraph_losses[0] < 0.5 and paragraph_losses[1] > 2.5,
    f"it memorises a short text: {paragraph_losses}",
)

# %% [markdown]
r"""
The training loss is near zero, and the validation loss is high. The model has memorised the text,
and recites pieces of it. That is [overfitting](overfitting.py), and the best remedy is more text.

## Exercises

**1. Count without building.** Write `gpt_size(k, context, d, blocks)`, the number of parameters in `make_gpt`,
as a formula. Check it with [`check_gpt_size`][scratchdl.exercises.check_gpt_size]. GPT-3 has 96 blocks of width
12,288, GPT-2's vocabulary and a context length of 2,048. How large is it?

??? tip "Hint"
    A block has four linear layers and two layer norms. Why is `heads` not an argument?

??? success "Solution"
    The heads only divide the same columns among them, so their number changes nothing. A block has $4d^2$ weights in its attention and $8d^2$
    in its MLP, then $9d$ biases and $4d$ in its layer norms. So in a large GPT, two thirds of the parameters are in the MLPs.
"""


# %% tags=["solution"]
def gpt_size(k, context, d, blocks):
    ends = k * d + context * d + 2 * d + d * k
    return ends + blocks * (12 * d**2 + 13 * d)


print(sd.exercises.check_gpt_size(gpt_size))
print(f"{gpt_size(50_257, 2048, 12_288, 96):.2e}")

# %% [markdown]
r"""
**2. One table, two uses.** Derive the gradient of GPT-2's tied table. As the embedding, its input is the `(n, T)` `tokens`,
and its upstream gradient is `G_first`. As the last layer, its input is `X`, and its upstream gradient is `G_last`.
`G_last` is `(n, T, k)`, while `G_first` and `X` are `(n, T, d)`. Write `tied_gradient(tokens, G_first, X, G_last)`, and check it with
[`check_tied_gradient`][scratchdl.exercises.check_tied_gradient]. Which rows get a gradient from each use?

??? tip "Hint"
    An embedding is a linear layer on one-hot rows. What happens to a gradient when a parameter reaches the loss by
    two routes?

??? success "Solution"
    The two gradients add. The embedding's part reaches only the tokens in the batch, but the last layer's reaches every
    row. So even a rare token's row changes at every step.
"""


# %% tags=["solution"]
def tied_gradient(tokens, G_first, X, G_last):
    one_hot = sd.one_hot(tokens, G_last.shape[-1])
    return (one_hot.mT @ G_first + G_last.mT @ X).sum(dim=0)


print(sd.exercises.check_tied_gradient(tied_gradient))

# %% [markdown]
r"""
**3. Fine-tune a large model cheaply.** **Low-rank adaptation**, or LoRA, keeps a trained layer's `(h, d)` weights $W$
fixed. It learns only a change to them, which is the product of two thin matrices:

$$A = X\,(W + U D)^\top$$

$U$ is `(h, r)` and $D$ is `(r, d)`, with $r$ as small as 4. Write `low_rank(X, W, U, D, G)`, which returns the gradients
for $U$, $D$ and the `(n, d)` input $X$. Try to make no new `(h, d)` matrix. Check it with
[`check_low_rank`][scratchdl.exercises.check_low_rank]. The change should start at zero: why not set both $U$ and $D$ to zero?

??? tip "Hint"
    Multiply out the brackets. As well as through $W$, $X$ passes through two linear layers in a row.

??? success "Solution"
    Each one's gradient has the other as a factor, so from two zeros neither would ever move. Start $D$ at random, and $U$
    at zero.
"""


# %% tags=["solution"]
def low_rank(X, W, U, D, G):
    thin, G_thin = X @ D.T, G @ U  # both (n, r)
    return G.T @ thin, G_thin.T @ X, G @ W + G_thin @ D


print(sd.exercises.check_low_rank(low_rank))

# %% tags=["build"]
expect(gpt_size(k, 64, 96, 2) == count(gpt), "the formula counts our GPT")
expect_correct(
    sd.exercises.check_gpt_size(gpt_size),
    sd.exercises.check_tied_gradient(tied_gradient),
    sd.exercises.check_low_rank(low_rank),
)

# %% [markdown]
r"""
## Where to go next

You began with one neuron, and have now derived every gradient in a GPT. [Part 4's assignment](../assignments.md#part-4)
brings it up to date, with the parts that have replaced some of GPT-2's. [A GPT in one file](../one-file-gpt.md) has it all on one sheet.

Part 5 goes on from here. It gives the GPT [longer tokens](tokens.py), makes it
[beat the n-gram model](compute.py), and trains it to be [an assistant](assistant.py).
"""
