# %% [markdown]
r"""
# The next letter

A **language model** does one thing: it reads some text, and gives a probability to each
letter that could come next. That is enough to write with. Draw a letter at random with those
probabilities, add it to the text, and ask again. Here you make such a model by counting, and
it writes:

> {{ by_table }}

Then you make one that learns, and that looks further back:

> {{ by_mlp }}

## Letters as numbers

The text that a language model learns from is called its **corpus**. Ours is Tiny Shakespeare,
Andrej Karpathy's selection from the plays.

A model reads a text in pieces called **tokens**. Ours is a **character-level** model, in which
each character is a token. We call every character a letter, even a space or the end of a line.
The set of all $k$ different tokens is the **vocabulary**, which is `alphabet` in the code. The
model knows each token by its number in the vocabulary, from 0 to $k - 1$.

Neighbouring lines share names and phrases, so a random split would make a model look better
than it is. We cut the text into three parts, in order. The first 85% is the training set, which
the code calls `fit`. The next 5% is the validation set, and the last 10% is the test set.
"""

# %%
import math
import time
from collections import Counter

import matplotlib.pyplot as plt
import torch

import scratchdl as sd
from scratchdl import layers

plt.style.use(sd.plots.STYLE)

text = sd.load_shakespeare()
alphabet = sorted(set(text))
k = len(alphabet)
token = {letter: j for j, letter in enumerate(alphabet)}


def encode(letters):
    return torch.tensor([token[letter] for letter in letters])


cuts = [len(text) * 85 // 100, len(text) * 90 // 100]
fit_ids, validation_ids, test_ids = encode(text).tensor_split(cuts)
print(f"{len(text):,} letters, {k} different")
print("To be:", encode("To be").tolist())

# %% [markdown]
r"""
## Count pairs

In "banana", two letters come straight after an *a*, and both are *n*. So after an *a*, predict *n*.
In general, let $n_{jc}$ count the times that letter $j$ is followed by letter $c$, and let
$n_j$ be their total over $c$. Each row of counts becomes a row of probabilities:

$$P_{jc} = \frac{n_{jc}}{n_j}$$

A pair of neighbouring tokens is a **bigram**, so this table is a **bigram model**.

To count all the pairs at once, we give the pair $(j, c)$ the number $j k + c$, and `bincount`
says how often each number occurs. Here is the part of the `(k, k)` table that holds the small
letters and the space, written `_`.
"""

# %% alt="A grid with a row for each letter and a column for the next, darker where the pair is likelier. The columns for the space and the vowels are darkest. The row for q has one black cell, at u."
pairs = fit_ids[:-1] * k + fit_ids[1:]
counts = torch.bincount(pairs, minlength=k * k).reshape(k, k).float()
totals = counts.sum(dim=1, keepdim=True)  # (k, 1)
P_counted = counts / totals.clamp(min=1)

small = "abcdefghijklmnopqrstuvwxyz"
shown = encode(" " + small)
plt.figure(figsize=(6, 5))
plt.imshow(P_counted[shown][:, shown])
plt.colorbar(label="probability", shrink=0.7)
plt.xticks(range(27), "_" + small, size=11)
plt.yticks(range(27), "_" + small, size=11)
plt.xlabel("next letter")
plt.ylabel("letter")
plt.grid(False)
plt.show()

# %% [markdown]
r"""
The counts show that *u* follows *q*, and that *h* often follows *t*.

## Write with the table

To **sample** is to draw an outcome at random, with given probabilities. For $(0.2, 0.5, 0.3)$,
cut the line from 0 to 1 into three pieces of those sizes. They join at 0.2 and 0.7. Pick a random
point on the line, and count the joins below it: 0, 1 or 2. That says which piece the point is in,
so each answer has the probability that we wanted.

`write` starts from a given text, the **prompt**. It samples a token, adds it to the text, and
repeats. A model that is used like this, with each output as part of its next input, is
**autoregressive**. `write` takes any function that turns the tokens so far into $k$ probabilities.
The bigram model looks only at the last token. We print a slash for the end of a line.
"""


# %%
def seeded(seed):
    return torch.Generator().manual_seed(seed)


def draw(p, generator):
    joins = p.cumsum(dim=0)[:-1]
    return int((joins <= torch.rand(1, generator=generator)).sum())


def one_line(writing):
    return " ".join(writing.replace("\n", " / ").split())


def write(predict, prompt="I am the ", length=170, seed=1):
    ids, generator = encode(prompt).tolist(), seeded(seed)
    for _ in range(length):
        ids.append(draw(predict(ids), generator))
    return one_line("".join(alphabet[j] for j in ids))


by_table = write(lambda ids: P_counted[ids[-1]])
print(by_table)

# %% [markdown]
r"""
It is not English, but you can nearly say it aloud. To improve on it, we need a number that
says how good it is.

## The likelihood of a text

A good model gives a high probability to real text. So ask how probable it is that `write`,
started at *t*, goes on with *he*. It must draw *h* after *t*, and then *e* after *th*. If
the first happens one time in three, and the second in half of those cases, then both happen
one time in six. The probabilities multiply, however long the text $x_1, x_2, \dots, x_n$ is:

$$\text{likelihood} = \prod_t p(x_t \mid x_1, \dots, x_{t-1})$$

Each factor is a **conditional probability**. The bar reads "given", and the letters after it are
the **context**. This way to split up a probability is the **chain rule of probability**.

The product shrinks with every letter, and soon rounds to 0. So we take its logarithm, which turns
it into a sum. We divide by $n$, so that we can compare texts of different lengths, and change the
sign, so that lower is better:

$$L = -\frac{1}{n} \sum_t \log p(x_t \mid x_1, \dots, x_{t-1})$$

This is [cross-entropy](softmax-regression.py#measure-how-wrong-it-is), with the context as
the example and the next letter as its label. The task is called **next-token prediction**. Nobody
has to label anything, because the labels come from the text itself. That is **self-supervised
learning**.

With natural logarithms, the loss is measured in **nats** for each letter. Divide it by $\log 2$ to
get **bits per character**. A blind guess among $k$ letters has the loss $\log k$. So a model with
the loss $L$ does as well as a blind guess among $e^L$ letters. That number is its **perplexity**.
"""


# %%
def table_loss(P, ids):
    return -P[ids[:-1], ids[1:]].log().mean().item()


print(f"blind guess       {math.log(k):.3f}")
print(f"table, fitted     {table_loss(P_counted, fit_ids):.3f}")
print(f"table, validation {table_loss(P_counted, validation_ids):.3f}")

# %% [markdown]
r"""
The validation text holds a pair that we never counted. The table calls it impossible, so
the likelihood is 0 and the loss is infinite. The usual cure is **additive smoothing**: pretend
that every pair was seen $\alpha$ more times. With $\alpha = 1$, it is called **Laplace smoothing**.

$$P_{jc} = \frac{n_{jc} + \alpha}{n_j + k \alpha}$$
"""


# %%
def smoothed(alpha):
    return (counts + alpha) / (totals + k * alpha)


alphas = [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3]
best_alpha = min(
    alphas, key=lambda alpha: table_loss(smoothed(alpha), validation_ids)
)
pair_loss = table_loss(smoothed(best_alpha), test_ids)
print(f"alpha {best_alpha}: test loss {pair_loss:.3f}")
print(f"perplexity {math.exp(pair_loss):.1f}")

# %% [markdown]
r"""
## An embedding

Could gradient descent find the table? A network needs real numbers as its input, and a
token's number is only a name: letter 40 is not twice letter 20. So make it a one-hot row, and give
that to a linear layer. But $(0, 1, 0)$ times a matrix is just that matrix's second row. We
can skip the zeros, and look the row up.

A layer that does so is an **embedding** layer, and each row is its token's embedding. The table $W$ is `(k, d)`. Tokens $X$ of shape
`(n, T)`, which are $n$ sequences of $T$ letters, become `(n, T, d)`:

$$A_{it} = W_{X_{it}}$$

Row $j$ is copied to each position that holds token $j$. Change the row a little, and all those
copies change by as much. So its gradient is the sum of theirs. The bracket is 1 where
$X_{it} = j$, and 0 elsewhere:

$$\frac{\partial L}{\partial W_j} = \sum_{i,t} [X_{it} = j]\,G_{it}$$

`index_add_` adds each row of $G$ to its token's row. The tempting `grad[X] += G` would count
a repeated token only once. A token is a whole number and has no gradient, so the layer passes
back zeros.
"""


# %%
class Embedding(layers.Layer):
    def __init__(self, W):
        self.W = W.clone()

    def forward(self, X, *, training):
        return self.W[X], X

    def backward(self, G, X):
        self.W.grad = torch.zeros_like(self.W)
        self.W.grad.index_add_(0, X.flatten(), G.flatten(0, 1))
        return torch.zeros(X.shape)


probe = torch.tensor([[2, 0, 2, 2], [1, 2, 4, 0]])  # with repeats
embedding_check = sd.check_layer(
    Embedding(torch.randn(5, 3, generator=seeded(0))), probe
)
print(embedding_check)

# %% [markdown]
r"""
### It finds the same table

Let $d = k$, and read row $j$ as the logits of what follows $j$. That is a whole model, and
we can work out where its training ends. Each example gives its logits the gradient
$(P - Y)/n$. Row $j$ adds this up over its $n_j$ examples. They all have the same
probabilities, and $n_{jc}$ of them have a 1 in column $c$ of $Y$:

$$\frac{\partial L}{\partial W_{jc}} = \frac{n_j P_{jc} - n_{jc}}{n}$$

This is zero only when $P_{jc} = n_{jc} / n_j$. So counting gives the table with the
**maximum likelihood**, and gradient descent moves towards the same table.

`examples` pairs every run of `context` letters with the letter after it, and `fit`
trains for one epoch.
"""


# %%
def examples(ids, context):
    windows = ids.unfold(0, context + 1, 1)  # (n, context + 1)
    return sd.Dataset(windows[:, :-1], windows[:, -1], tokens=True)


def fit(model, data, lr, batch_size):
    batches = sd.Batches(data, batch_size, shuffle=True, seed=1)
    optimizer = sd.Adam(model.parameters(), lr)
    return sd.train(
        model, batches, optimizer, 1, schedule=sd.cosine_decay, progress=False
    )


learner = sd.Sequential(Embedding(torch.zeros(k, k)), layers.Flatten())
table_run = fit(learner, examples(fit_ids, 1), lr=0.2, batch_size=2048)
P_learned = sd.softmax(learner.layers[0].W)
print(f"fitted loss, counted {table_loss(P_counted, fit_ids):.3f}")
print(f"fitted loss, learned {table_loss(P_learned, fit_ids):.3f}")

# %% alt="Learned against counted probability on logarithmic axes, with a dot for each pair of letters. The dots lie along the diagonal. Only pairs that were seen a few times stray from it."
for name, chosen in {
    "seen under 20 times": (counts > 0) & (counts < 20),
    "seen 20 times or more": counts >= 20,
}.items():
    plt.loglog(P_counted[chosen], P_learned[chosen], ".", ms=4, label=name)
plt.axline((0.1, 0.1), (1, 1), color="grey", linewidth=0.8)
plt.xlabel("counted probability")
plt.ylabel("learned probability")
plt.legend(markerscale=3)
plt.show()

# %% tags=["build"]
import re

from site_build import (
    expect,
    expect_correct,
    expect_on_full_data,
    quote,
    run_details,
)


def as_text(writing):
    """For a quotation in the prose, where Markdown must not read it."""
    return "<samp>" + re.sub(r"[^\w ,./':;]|_", " ", writing) + "</samp>"


generator = seeded(1)
drawn = [draw(torch.tensor([0.2, 0.5, 0.3]), generator) for _ in range(3000)]
shares = torch.bincount(torch.tensor(drawn)) / len(drawn)
expect(shares.allclose(torch.tensor([0.2, 0.5, 0.3]), atol=0.04), "it draws")
expect(embedding_check, "the embedding's gradient is right")
expect_on_full_data(P_counted[token["q"], token["u"]] == 1, "u follows q")
expect(P_counted[token["t"], token["h"]] > 0.1, "h often follows t")
expect(table_loss(P_counted, validation_ids) == math.inf, "a pair is new")
shortfall = table_loss(P_learned, fit_ids) - table_loss(P_counted, fit_ids)
expect(shortfall > 0, "no table fits better than the counted one")
expect_on_full_data(shortfall < 0.01, "descent finds the same table")
quote(by_table=as_text(by_table))

# %% [markdown]
r"""
Each dot is a pair of letters. The network never counted, and yet it has the same table,
apart from the rare pairs, whose gradients are small.

## A longer context

One letter says little about the next. Why not count what follows each two letters, or each five?
A run of $n$ tokens is an **n-gram**, and an **n-gram model** predicts its last token from the
$n - 1$ before it. With a context of two letters, it is a trigram model. Such a model assumes that
nothing before its context matters, which is called the **Markov assumption**.

Each extra letter multiplies the number of rows in the table by $k$, so we store only the n-grams
that occur. We give each length of context its own best $\alpha$.
"""

# %%
fit_text = text[: cuts[0]]
validation_text, test_text = text[cuts[0] : cuts[1]], text[cuts[1] :]


def strings(letters, size):
    return (letters[t : t + size] for t in range(len(letters) - size + 1))


seen = {size: Counter(strings(fit_text, size)) for size in range(1, 7)}


def sightings(letters, context):
    """How often the fitted text held each string, and its context."""
    found = list(strings(letters, context + 1))
    n_jc = torch.tensor([seen[context + 1][string] for string in found])
    n_j = torch.tensor([seen[context][string[:-1]] for string in found])
    return n_jc, n_j


def counted_loss(n_jc, n_j, alpha):
    return -((n_jc + alpha) / (n_j + k * alpha)).log().mean().item()


by_context = {}
for context in range(1, 6):
    held_out = sightings(validation_text, context)
    loss, alpha = min((counted_loss(*held_out, a), a) for a in alphas)
    by_context[context] = loss, alpha
    new = (held_out[1] == 0).float().mean()
    print(f"context {context}: loss {loss:.2f}, {new:4.0%} are new")

# %% [markdown]
r"""
These are validation losses. They fall, and then rise again, as more and more contexts are
rare or new. This problem is called **data sparsity**. For a new context, the table can only guess
blindly.

### Backoff

There is a better guess. If you have never seen what follows "Zebra", use what follows "ebra", or
"bra". Using a shorter context where a longer one has too few counts is called **backoff**.

We do it gradually. Smoothing added the same amount to every count in a row. Now we add a total of
$\alpha$ to the row, and divide it among the letters in proportion to $P'$, the probabilities from a
context that is one letter shorter. With $j$ for the context and $j'$ for the shorter one:

$$P_{jc} = \frac{n_{jc} + \alpha\,P'_{j'c}}{n_j + \alpha}$$

A context that was seen far more than $\alpha$ times depends mostly on its own counts, and a rare one
mostly on $P'$. We find $P'$ in the same way, and so on down to a blind guess. This form of backoff,
which always mixes the longer and shorter contexts, is also called **interpolation**. The loss needs
only the probability of each true letter, so that is all we compute.
"""


# %%
def at_each_context(letters):
    """The sightings of the same letters, with contexts of 1 to 5."""
    return [sightings(letters[5 - size :], size) for size in range(1, 6)]


def backoff_loss(found, alpha):
    p = 1 / k
    for n_jc, n_j in found:
        p = (n_jc + alpha * p) / (n_j + alpha)
    return -p.log().mean().item()


on_validation = at_each_context(validation_text)
best = min([10, 30, 100], key=lambda a: backoff_loss(on_validation, a))
fallen_back = backoff_loss(at_each_context(test_text), best)
print(f"alpha {best}")
print(f"validation loss {backoff_loss(on_validation, best):.2f}")
print(f"test loss {fallen_back:.2f}")

# %% [markdown]
r"""
Its validation loss is lower than that of any one context length. This **n-gram model with backoff**
is the baseline for our networks, here and in later tutorials.

## An MLP that reads

An n-gram model treats all letters as unrelated. What it has counted after a *g* tells it nothing
about what follows a *G*.

A network can share what it learns. Give each letter an embedding of $d = 16$ numbers, lay the
embeddings of the context side by side, and let an MLP read them. If *G* and *g* get similar
embeddings, then whatever it learns about one also applies to the other. Nobody chooses the
embeddings: they are learned, since the gradient reaches them through the MLP. Bengio, Ducharme,
Vincent and Jauvin built this **neural language model**, with words as its tokens.
"""


# %%
def make_mlp(embedding):
    return sd.Sequential(
        embedding,  # (n, 6) becomes (n, 6, 16)
        layers.Flatten(),  # (n, 96)
        layers.Linear(96, 256),
        layers.ReLU(),
        layers.Linear(256, k),
        seed=1,
    )


first_rows = 0.1 * torch.randn(k, 16, generator=seeded(1))
fit_set = examples(fit_ids, 6)
mlp_check = sd.check_gradients(make_mlp(Embedding(first_rows)), *fit_set[:4])
print("all its gradients are right:", bool(mlp_check))

start = time.perf_counter()
mlp = make_mlp(Embedding(first_rows))
fit(mlp, fit_set, lr=0.01, batch_size=512)
seconds = time.perf_counter() - start
mlp_loss = sd.mean_loss(mlp, examples(test_ids, 6))
print(f"test loss {mlp_loss:.2f}")

# %% tags=["build"]
best_context = min(by_context, key=by_context.get)
longer_loss = counted_loss(
    *sightings(test_text, best_context), by_context[best_context][1]
)
run_details("seed 1", seconds)
expect(mlp_check, "the MLP's gradients are right")
expect_on_full_data(1 < best_context < 5, "counting gains, and then loses")
expect_on_full_data(mlp_loss < pair_loss - 0.5, "the MLP beats the pairs")
expect_on_full_data(abs(mlp_loss - longer_loss) < 0.1, "it is near the rest")
quote(
    blind_loss=f"{math.log(k):.2f}",
    pair_loss=f"{pair_loss:.2f}",
    best_context=str(best_context),
    longer_loss=f"{longer_loss:.2f}",
    mlp_loss=f"{mlp_loss:.2f}",
    weights=f"{sum(p.numel() for p in mlp.parameters()):,}",
    strings=f"{sum(map(len, seen.values())):,}",
)

# %% [markdown]
r"""
| Model | Context | Test loss |
| --- | ---: | ---: |
| A blind guess | 0 | {{ blind_loss }} |
| The bigram model | 1 | {{ pair_loss }} |
| The best n-gram model without backoff | {{ best_context }} | {{ longer_loss }} |
| The n-gram model with backoff | 5 | {{ fallen_back }} |
| The MLP | 6 | {{ mlp_loss }} |

The MLP is far better than the bigram model, whose table is already the best that a context of one
letter allows. After one epoch, it is about as good as the best n-gram model without backoff. With
backoff, the n-gram model wins. Models of that kind were the best language models for decades.

So why go on with networks? The n-gram model stores {{ strings }} counts, while the MLP has
{{ weights }} parameters. And an n-gram model gains little from a longer context, since a run of
twenty letters has almost never been seen before. A network can use a context that it has never seen.

### What the rows mean

We cannot draw 16 dimensions. So we take the small letters' embeddings, and use
[principal component analysis](layers.py#an-autoencoder) to find the two directions in which they
vary most. First we scale each embedding to a norm of 1, so that only its direction counts.
"""

# %% alt="The small letters as points on a plane. The five vowels lie towards one side, and most of the consonants towards the other."
rows = mlp.layers[0].W
rows = rows / (rows**2).sum(dim=1, keepdim=True).sqrt()  # each of norm 1
centred = rows[encode(small)] - rows[encode(small)].mean(dim=0)
directions = torch.linalg.svd(centred).Vh[:2]  # the two widest, (2, 16)
points = centred @ directions.T

plt.figure(figsize=(6, 4.2))
plt.plot(*points.T, ".", color="grey", markersize=3)
for letter, (across, up) in zip(small, points, strict=True):
    colour = "C1" if letter in "aeiou" else "C0"
    plt.text(across, up, letter, color=colour, size=15)
plt.xlabel("first principal component")
plt.ylabel("second principal component")
plt.show()

# %% tags=["build"]
nearest = (rows[encode(small.upper())] @ rows[encode(small)].T).argmax(dim=1)
twins = int((nearest == torch.arange(26)).sum())
is_vowel = torch.tensor([letter in "aeiou" for letter in small])
along = points @ points[is_vowel].mean(dim=0)
in_order = (along[is_vowel, None] > along[~is_vowel]).float().mean()
expect_on_full_data(in_order > 0.8, "the vowels lie to one side")
expect_on_full_data(twins > 8, "capitals lie near their small letters")
quote(twins=str(twins))

# %% [markdown]
r"""
The embeddings started as random numbers, and the network was never told which letters are vowels.
Yet the vowels have moved to one side, because they appear in similar contexts.

The dot product of two vectors of norm 1 says how alike their directions are, and is called their
**cosine similarity**. By that measure, {{ twins }} of the 26 capitals are more like their own small
letter than any other small letter. By chance, we would expect one. Another seed gives another picture.

## Temperature

Sampling sometimes picks an unlikely letter, which spoils a word. We can make that rarer
by dividing the logits $z$ by a **temperature** $\tau$:

$$p = \operatorname{softmax}(z / \tau)$$

Since $e^{z/\tau} = (e^z)^{1/\tau}$, this raises each probability to the power $1/\tau$, before
they are scaled to add up to 1. At $\tau = 0.5$, a letter that was 3 times as likely as another
becomes 9 times as likely. Near 0, the likeliest letter is always chosen, which is called
**greedy decoding**. A very high temperature gives a blind guess.
"""


# %% alt="Bars for the six likeliest next letters, at three temperatures. At the lowest, the letter e takes nearly all the probability. At the highest it has lost much of that to the others."
def at_temperature(tau):
    def predict(ids):
        z = mlp.logits(torch.tensor([ids[-6:]]))[0]
        return sd.softmax(z / tau)

    return predict


so_far = encode("I am th").tolist()
likeliest = at_temperature(1)(so_far).argsort(descending=True)[:6]
for index, tau in enumerate([0.5, 1, 2]):
    heights = at_temperature(tau)(so_far)[likeliest]
    places = torch.arange(6) + 0.28 * (index - 1)
    plt.bar(places, heights, 0.28, label=f"temperature {tau}")
plt.xticks(range(6), [repr(alphabet[j]) for j in likeliest], size=12)
plt.xlabel('the letter after "I am th"')
plt.ylabel("probability")
plt.legend()
plt.show()

# %%
writings = {tau: write(at_temperature(tau)) for tau in (1e-6, 0.7, 2)}
for tau, writing in writings.items():
    print(f"At {tau}: {writing}\n")

# %% tags=["build"]
cold = writings[1e-6]
expect_on_full_data(cold[-20:] in cold[:-1], "cold writing goes in a circle")
quote(by_mlp=as_text(writings[0.7]))

# %% [markdown]
r"""
At the lowest temperature it repeats itself, since the same six letters always lead to the same next
one. At the highest it cannot spell. Between them, many of its words are real. Another way to avoid
unlikely letters is **top-k sampling**, which draws only from a fixed number of the likeliest.

The MLP cannot write a sentence, because it sees only about two words. A longer context needs more
weights, and the MLP must learn each word again for each position in it. [Memory](memory.py) has a
better answer.

## The same run with the package

[`sd.Text`][scratchdl.Text] finds the vocabulary, and cuts a text into **windows** of `context`
letters. Its labels are the next letter at *every* position, shape `(n, T)`, and the loss counts each
position as an example. So [`layers.Embedding`][scratchdl.layers.Embedding] is a whole model, with no
flattening.

[`sd.generate`][scratchdl.generate] is your `write`, with random numbers of its own. It also takes a
`temperature` and a `top_k`, and it ends early if it writes the text that you give as `stop`. Here it
writes to the end of the line.
"""

# %%
data = sd.Text(text, context=1)
same_stretch, _ = data.split(len(data) - len(fit_ids))

model = sd.Sequential(layers.Embedding(k, k))
model.layers[0].weight.zero_()
package_run = fit(model, same_stretch, lr=0.2, batch_size=2048)
table_gap = (sd.softmax(model.layers[0].weight) - P_learned).abs().max()

print(f"last loss, yours   {table_run.batch_loss[-1]:.4f}")
print(f"last loss, package {package_run.batch_loss[-1]:.4f}")
print(f"largest gap in a probability: {table_gap:.0e}")
print(sd.generate(model, "I am the ", 80, stop="\n", seed=1))

# %% tags=["build"]
expect(data.classes == alphabet, "the package finds the same alphabet")
expect(table_gap < 1e-3, "the package learns the same table")

# %% [markdown]
r"""
## Exercises

**1. Backoff for a whole table.** `backoff_loss` finds only the true letter's probability. To sample,
you need them all. Write `fall_back(counts, shorter, alpha)`, which does one level of
[backoff](#backoff). `counts` is `(n, k)`, with a row for each context. `shorter` has the same shape,
and holds the probabilities from the shorter contexts. Return the `(n, k)` probabilities. Check it with
[`check_fall_back`][scratchdl.exercises.check_fall_back]. What does a new context get?

??? tip "Hint"
    With counts $(3, 0)$, shorter probabilities $(0.25, 0.75)$ and $\alpha = 2$, the counts become
    $(3.5, 1.5)$. Then divide each row by its own total.

??? success "Solution"
    All the counts of a new context are 0, so it gets exactly the shorter context's probabilities.
"""


# %% tags=["solution"]
def fall_back(counts, shorter, alpha):
    total = counts.sum(dim=1, keepdim=True) + alpha
    return (counts + alpha * shorter) / total


print(sd.exercises.check_fall_back(fall_back))

# %% [markdown]
r"""
**2. A missing letter.** One letter is missing from a text that the bigram model $P$ wrote. Write
`fill_gap(P, before, after)`, which takes the tokens on each side and returns the `(k,)`
probabilities of the hidden one. Check it with
[`check_fill_gap`][scratchdl.exercises.check_fill_gap]. What is the likeliest letter between
*t* and *e*?

??? tip "Hint"
    For each letter that it might be, write down the likelihood of the three-letter text. Exactly
    one of those letters is the true one, so their probabilities must add up to 1.

??? success "Solution"
    Between $j$ and $u$, the letter $c$ gives the likelihood $P_{jc} P_{cu}$. The rest of the text
    has the same factors whatever $c$ is, so they cancel when we scale these to add up to 1. This
    is **Bayes' rule**.
"""


# %% tags=["solution"]
def fill_gap(P, before, after):
    likelihoods = P[before] * P[:, after]
    return likelihoods / likelihoods.sum()


print(sd.exercises.check_fill_gap(fill_gap))
hidden = fill_gap(P_counted, token["t"], token["e"])
print(f"{alphabet[hidden.argmax()]}, with probability {hidden.max():.2f}")

# %% [markdown]
r"""
**3. Learn the temperature.** An overconfident model has a lower loss at a temperature above 1.
Fitting the temperature on validation data is called **temperature scaling**. Write
`temperature_slope(Z, y, tau)`, the slope in $\tau$ of the mean
cross-entropy of $Z / \tau$. The logits $Z$ are `(n, k)`, and the labels $y$ are `(n,)`. Check it
with [`check_temperature_slope`][scratchdl.exercises.check_temperature_slope].

??? tip "Hint"
    You know the gradient for the logits that the softmax sees. They all depend on $\tau$. What is
    the slope of each?

??? success "Solution"
    Each $Z_{ij} / \tau$ has the gradient $(P_{ij} - Y_{ij}) / n$, and its slope in $\tau$ is
    $-Z_{ij} / \tau^2$. Multiply and add. The slope is zero when the true letters' logits are on
    average just as high as the model expects.
"""


# %% tags=["solution"]
def temperature_slope(Z, y, tau):
    delta = (sd.softmax(Z / tau) - sd.one_hot(y, Z.shape[1])) / len(Z)
    return -(delta * Z).sum() / tau**2


print(sd.exercises.check_temperature_slope(temperature_slope))

# %% tags=["build"]
expect_on_full_data(fallen_back < mlp_loss - 0.05, "backoff beats the MLP")
expect(
    backoff_loss(on_validation, best) < by_context[best_context][0],
    "backoff beats any one context length",
)
quote(fallen_back=f"{fallen_back:.2f}")

# For "A small GPT", whose networks learn from the validation text too.
for size, tally in seen.items():
    tally.update(strings(text[cuts[0] - size + 1 : cuts[1]], size))
refitted = backoff_loss(at_each_context(test_text), best)
# That page checks that its GPT's loss is between 1.62 and 1.72.
expect_on_full_data(
    refitted < 1.62 and fallen_back > 1.72, "the extra text changes who wins"
)
expect_on_full_data(
    "PETRUCHIO" not in fit_text
    and "PETRUCHIO" in validation_text
    and "PETRUCHIO" in test_text,
    "it introduces a speaker of the test text",
)
quote(refitted=f"{refitted:.2f}")
expect_correct(
    sd.exercises.check_fall_back(fall_back),
    sd.exercises.check_fill_gap(fill_gap),
    sd.exercises.check_temperature_slope(temperature_slope),
)
