# %% [markdown]
r"""
# A variational autoencoder

The [autoencoder](layers.py#an-autoencoder) of tutorial 6 rebuilds a digit from its code. It
needs a digit to start from. Here you change it so that it needs only random numbers. Nobody wrote
these:

{{ samples }}

A model that makes new examples like its training data is a **generative model**, and each
example that it makes is a **sample**. A GPT is a generative model of text. On the way you learn how to train a
model whose likelihood cannot be computed, and how to send a gradient through a random draw.

## Digits in black and white

We want to give each picture a probability, as we gave one to
[each text](next-letter.py#the-likelihood-of-a-text). That is simplest if a pixel is either 0 or 1.
So we read a grey value of 0.7 as a 70% probability of ink, and choose 0 or 1 at random. This is
**binarised MNIST**. On this page, to draw always means to choose at random. We draw the test
digits' pixels once, and those of each training batch afresh.

The settings on this page were chosen with 5,000 training digits held out.
"""

# %% alt="Ten test digits in grey, above the same digits in pure black and white, whose edges are ragged."
import math
import time

import matplotlib.pyplot as plt
import torch

import scratchdl as sd
from scratchdl import layers

plt.style.use(sd.plots.STYLE)
train_set, test_set = sd.load_mnist()


def seeded(seed):
    return torch.Generator().manual_seed(seed)


def binarise(grey, generator):
    return (torch.rand(grey.shape, generator=generator) < grey).float()


def show(*rows):
    """Each row is (count, 784)."""
    strips = [torch.cat([*row.view(-1, 28, 28)], dim=1) for row in rows]
    plt.figure(figsize=(6, 6 * len(rows) / len(rows[0])))
    plt.imshow(torch.cat(strips), vmin=0, vmax=1, interpolation="nearest")
    plt.axis("off")
    plt.show()


pixels = train_set.images.flatten(1)  # (n, 784)
unseen = binarise(test_set.images.flatten(1), seeded(0))
show(test_set.images[:10], unseen[:10])

# %% [markdown]
r"""
A decoder gives each pixel a logit $\ell$, and so a probability of ink, $a = \sigma(\ell)$. The
pixel $x$ then has the probability $a$ if it is 1, and $1 - a$ if it is 0. Minus the logarithm of
that is the [binary cross-entropy](layers.py#exercises), whose slope you have derived:

$$\text{cost} = \log(1 + e^\ell) - x\,\ell, \qquad \frac{\partial\,\text{cost}}{\partial \ell} = a - x$$

The sum over the 784 pixels is minus the log-probability of the picture, in nats. As a baseline,
use no network at all: give each pixel its mean in the training set.
"""


# %%
class PixelCost(sd.Loss):
    def forward(self, logits, X):  # both (n, 784)
        costs = logits.logaddexp(torch.zeros(())) - X * logits
        return costs.sum() / len(X), (sd.sigmoid(logits) - X) / len(X)


mean_logits = pixels.mean(dim=0).logit(eps=0.001)  # log(a / (1 - a))
baseline, _ = PixelCost().forward(mean_logits.expand_as(unseen), unseen)
print(f"each pixel by itself: {baseline:.1f} nats a digit")

# %% [markdown]
r"""
## What an autoencoder lacks

Tutorial 6's code had two numbers, which is too few for a sharp digit. Here it has $c = 20$. The
encoder and the decoder each have one hidden layer, and the decoder's last biases start at the
baseline's logits.
`fit` is the usual loop, with [Adam](deep-networks.py#adam) and a warm-up.
"""


# %%
def make_encoder(outputs, seed):
    hidden, last = layers.Linear(784, 300), layers.Linear(300, outputs)
    encoder = sd.Sequential(hidden, layers.ReLU(), last, seed=seed)
    last.weight *= 0.1  # so that every output starts near 0
    return encoder


def make_decoder(c, seed):
    hidden, last = layers.Linear(c, 300), layers.Linear(300, 784)
    last.bias.copy_(mean_logits)
    return sd.Sequential(hidden, layers.ReLU(), last, seed=seed)


def fit(model, epochs, lr=0.004):
    generator, schedule = seeded(1), sd.warm_up(0.05)
    optimizer = sd.Adam(model.parameters(), lr)
    for epoch in range(epochs):
        order = torch.randperm(len(pixels), generator=generator)
        batches = order.split(100)
        for i, rows in enumerate(batches):
            X = binarise(pixels[rows], generator)
            model.backprop(X, X)
            optimizer.lr = lr * schedule((epoch + i / len(batches)) / epochs)
            optimizer.step()


def paint(decoder, codes):
    """Each pixel's probability of ink, (n, 784)."""
    return sd.sigmoid(decoder.logits(codes))


plain = sd.Sequential(
    make_encoder(20, seed=1), make_decoder(20, seed=2), loss=PixelCost()
)
fit(plain, epochs=1)

# %% [markdown]
r"""
To make a new digit, we must invent a code. Try random numbers from the **standard normal
distribution**, the bell curve with mean 0 and standard deviation 1 that `torch.randn` draws from.
The rows show test digits, their reconstructions, and what the decoder makes of random codes.
"""

# %% alt="Three rows. The second is a good copy of the ten test digits in the first. The third, from random codes, has only smudges and broken strokes."
plain_encoder, plain_decoder = plain.layers
plain_codes = plain_encoder.logits(unseen)  # (n, 20)
random_codes = torch.randn(60, 20, generator=seeded(2))
show(
    unseen[:10],
    paint(plain_decoder, plain_codes[:10]),
    paint(plain_decoder, random_codes[:10]),
)

# %% tags=["build"]
from site_build import (
    expect,
    expect_correct,
    expect_on_full_data,
    quote,
    run_details,
    table,
)


def std_range(codes):
    """In the narrowest direction and in the widest."""
    return torch.linalg.eigvalsh(codes.T.cov())[[0, -1]].sqrt()


narrowest, widest = std_range(plain_codes)
expect_on_full_data(widest > 2.5 * narrowest, "plain codes are not round")
expect(
    sd.check_loss(PixelCost(), 3 * random_codes[:4], unseen[:4, 400:420]),
    "the pixels' cost has the right gradient",
)
quote(plain_stds=f"from {narrowest:.1f} to {widest:.1f}")

# %% [markdown]
r"""
The reconstructions are good, and the samples are not. Nothing in the loss says where the codes
should lie, so we guessed, and guessed wrong. Our random codes have a standard deviation of 1 in
every direction. That of the real codes runs {{ plain_stds }}, depending on the direction.
We could study the codes after training, and fit a second model to them. Or we can decide
beforehand where they must lie, and train for that. That gives us a probability for every picture too.

## A model with a hidden cause

Suppose that every digit was made in two stages:

1. Draw a code $z$ from the standard normal distribution. This is the **prior**, $p(z)$.
2. Give $z$ to the decoder, and draw each pixel. That gives $x$ with the probability $p(x \mid z)$.

We see $x$ and never $z$, so $z$ is a **latent variable**. (On this page $z$ is the code, as in
every paper on the subject, and not a pre-activation.) The probability of a picture adds up all the
ways to make it:

$$p(x) = \sum_z p(z)\,p(x \mid z)$$

We would like to maximise $\log p(x)$. But no computer can visit every code of 20 numbers. Nor
can we estimate the sum from a few random codes, since almost all of them make some other picture.
We need to know which codes are worth trying for this $x$, and an encoder can tell us.

## The bound

Start with a world that has only two codes, each with a prior of 0.5. The first makes our picture
with a probability of 0.6, and the second with 0.2. So $p(x) = 0.3 + 0.1 = 0.4$. The first code
accounts for three quarters of that. These shares, 0.75 and 0.25, are the **posterior**: the
probability of each code once we have seen the picture.

$$p(z \mid x) = \frac{p(z)\,p(x \mid z)}{p(x)}$$

This is **Bayes' rule**. It needs $p(x)$, so the real posterior is out of reach too. Let the encoder
make a guess at it, $q(z \mid x)$, or $q(z)$ for short. Solve Bayes' rule for $p(x)$, and multiply
above and below by $q(z)$:

$$p(x) = p(x \mid z) \cdot \frac{p(z)}{q(z)} \cdot \frac{q(z)}{p(z \mid x)}$$

Then take the logarithm:

$$\log p(x) = \log p(x \mid z) - \log \frac{q(z)}{p(z)} + \log \frac{q(z)}{p(z \mid x)}$$

This holds for every $z$. So it also holds on average, over codes that are drawn from $q$. Write
$\operatorname{E}_q$ for that expected value. The last two terms then have the same form, which is
called the **Kullback-Leibler divergence**, or **KL divergence**:

$$\operatorname{KL}(q \parallel p) = \operatorname{E}_q\Big[\log \frac{q(z)}{p(z)}\Big]$$

Here $p$ is any other distribution: the prior in our second term, and the posterior in our third.
The divergence measures how far $q$ is from $p$. It is 0 when they are equal, and it is never
negative. To see why, note that the curve $\log u$ lies under its tangent $u - 1$, and put $u = p / q$:

$$\begin{aligned}
-\operatorname{KL}(q \parallel p) &= \textstyle\sum_z q \log (p / q) \\
&\le \textstyle\sum_z q\,(p / q - 1) \\
&= \textstyle\sum_z p - \sum_z q = 0
\end{aligned}$$

Only the last of our three terms needs the posterior. It is never negative, so if we drop it, what
remains is at most $\log p(x)$. That is the **evidence lower bound**, or **ELBO**:

$$\text{ELBO} = \operatorname{E}_q[\log p(x \mid z)] - \operatorname{KL}(q \parallel \text{prior})$$

In the world of two codes we can compute all of it, for every possible $q$.
"""

# %% alt="The ELBO is an arch under the level line of log p(x). It touches the line at one point, where q gives the first code 0.75."
prior, likelihood = torch.tensor([0.5, 0.5]), torch.tensor([0.6, 0.2])
first = torch.linspace(0.01, 0.99, 99)
q = torch.stack([first, 1 - first], dim=1)  # (99, 2): a guess in each row
elbo = (q * likelihood.log()).sum(dim=1) - (q * (q / prior).log()).sum(dim=1)

plt.figure(figsize=(6, 2.6))
plt.axhline(math.log(0.4), color="C1", linestyle="--", label="log p(x)")
plt.plot(first, elbo, label="ELBO")
plt.xlabel("the probability that q gives to the first code")
plt.legend()
plt.show()

# %% tags=["build"]
expect(elbo.max() < math.log(0.4) + 1e-6, "the ELBO is a lower bound")
expect(abs(elbo[74] - math.log(0.4)) < 1e-6, "it is exact at the posterior")

# %% [markdown]
r"""
The bound is exact when $q$ is the posterior. So raising it does two jobs: the encoder learns to
guess the posterior, and the decoder learns to make the data likely. Putting a guess in place of a
posterior and improving it like this is **variational inference**. With networks for both parts,
it is Kingma and Welling's **variational autoencoder** (VAE), from 2013. Its loss is minus the
ELBO, and has two terms:

| Term | Name | It asks that |
| --- | --- | --- |
| $-\operatorname{E}_q[\log p(x \mid z)]$ | Reconstruction loss | The code says which picture it was |
| $\operatorname{KL}(q \parallel \text{prior})$ | KL term | The code looks like a draw from the prior |

The first is `PixelCost`, at a code drawn from $q$. Two pieces are left to build: the second term,
and the draw.

## The KL term

Our codes are real numbers, and any exact value has a probability of 0. So $p(z)$ and $q(z)$ are
**probability densities**: the probability of a tiny interval around $z$, divided by its width.
Sums over $z$ become integrals, and the bound holds as before. The normal distribution with mean $m$ and
standard deviation $s$ has a density with this logarithm:

$$\log q(z) = -\frac{(z - m)^2}{2 s^2} - \log s - \tfrac12 \log 2\pi$$

The encoder gives an $m$ and an $s$ for each of the 20 numbers. Its outputs can be negative and $s$
cannot, so it gives $r = \log s$. The prior is the same formula with $m = 0$ and $s = 1$.
Subtract the two:

$$\log \frac{q(z)}{p(z)} = \frac{z^2}{2} - \frac{(z - m)^2}{2 s^2} - r$$

Now average over $q$. The mean of $(z - m)^2$ is the **variance**, $s^2$. Write $z^2$ as
$(z - m)^2 + 2m\,(z - m) + m^2$. The middle term averages to zero, so the mean of $z^2$ is
$s^2 + m^2$. For the slope in $r$, recall that $s^2 = e^{2r}$:

$$\operatorname{KL} = \frac{m^2 + s^2 - 1}{2} - r, \qquad
\frac{\partial \operatorname{KL}}{\partial m} = m, \qquad
\frac{\partial \operatorname{KL}}{\partial r} = s^2 - 1$$

So it pulls each $m$ towards 0 and each $s$ towards 1. The 20 numbers are drawn independently, so
their divergences add. The encoder's output $H$ is `(n, 2c)`, with the means $M$ in its first half
and $R$, the values of $r$, in its second. We test the formula against the average that defines it,
for $m = 1$ and $s = 0.5$.
"""


# %%
def kl_term(H):
    """The loss, and its gradient for H."""
    M, R = H.chunk(2, dim=1)
    variance = (2 * R).exp()
    loss = ((M**2 + variance - 1) / 2 - R).sum() / len(H)
    return loss, torch.cat([M, variance - 1], dim=1) / len(H)


def log_density(z, m, s):
    return -(((z - m) / s) ** 2) / 2 - (s * math.sqrt(2 * math.pi)).log()


m, s = torch.tensor(1.0), torch.tensor(0.5)
epsilon = torch.randn(100_000, generator=seeded(0))
z = m + s * epsilon
by_draws = log_density(z, m, s) - log_density(z, 0, torch.tensor(1.0))
by_formula, _ = kl_term(torch.tensor([[m, s.log()]]))
print(f"by the formula:   {by_formula:.3f}")
print(f"by 100,000 draws: {by_draws.mean():.3f}")

# %% [markdown]
r"""
## The gradient through a draw

The reconstruction loss must teach the encoder too, but a random draw stands between them. What
is the slope of a draw?

Look at how the last cell drew $z$. It took a standard normal number $\epsilon$, then scaled and
shifted it:

$$z = m + s\,\epsilon$$

All the randomness is in $\epsilon$, which depends on no parameter. Hold it fixed, and $z$ is an
ordinary function, with the slope 1 in $m$ and the slope $\epsilon$ in $s$. The expected loss is an
average over values of $\epsilon$, and the slope of an average is the average of the slopes. So the
gradient from one draw is right on average: it is **unbiased**. This is the
**reparameterisation trick**. The slope of $s = e^r$ in $r$ is $s$ itself. So for a batch, with the
upstream gradient $G$, the standard deviations $S$, and one $\epsilon$ for each entry:

$$\frac{\partial L}{\partial M} = G, \qquad \frac{\partial L}{\partial R} = G \odot \epsilon \odot S$$

Like dropout, this layer keeps its random numbers for the way back, as `offset`, which is
$\epsilon \odot S$.
[`sd.check_layer`][scratchdl.check_layer] repeats the same draw each time that it nudges an input.
"""


# %%
class Draw(layers.Layer):
    def __init__(self, generator):
        self.generator = generator

    def forward(self, H, *, training):  # (n, 2c) to (n, c)
        M, R = H.chunk(2, dim=1)
        offset = R.exp() * torch.randn(M.shape, generator=self.generator)
        return M + offset, offset

    def backward(self, G, offset):
        return torch.cat([G, G * offset], dim=1)


draw_check = sd.check_layer(Draw(seeded(0)), random_codes[:5, :6])
print(draw_check)

# %% [markdown]
r"""
That checks one fixed draw. To check the average, take a loss whose expected value we know. For
$L = z^2$ it is $m^2 + s^2$, so the true slope in $m$ is $2m$. With $m = 1$, that is 2.

There is a second unbiased estimate, which needs no slope of the loss. It multiplies the loss by the
slope of $\log q(z)$, here $(z - m) / s^2$. That is the **score-function estimator**, which
you met as the [policy gradient](assistant.py#the-policy-gradient). We give it the mean loss as its baseline.
"""

# %%
through_draw = 2 * z  # G for the loss z ** 2, times a slope of 1
by_score = (z**2 - (m**2 + s**2)) * (z - m) / s**2
print("                  mean   std")
for name, slopes in ("through the draw", through_draw), ("score", by_score):
    print(f"{name:16} {slopes.mean():5.2f} {slopes.std():5.2f}")

# %% tags=["build"]
expect(abs(by_draws.mean() - by_formula) < 0.01, "the KL formula is right")
expect(draw_check, "the draw has the right gradient")
for slopes in through_draw, by_score:
    expect(abs(slopes.mean() - 2) < 0.06, "both estimates are unbiased")
expect(by_score.std() > 2 * through_draw.std(), "the score is noisier")

# %% [markdown]
r"""
Both are right on average, but the gradient through the draw is much less noisy. A token cannot be
nudged, so a language model has no such choice.

## Train it

A VAE is the autoencoder with a `Draw` in the middle and one more term in its loss. $H$ feeds both
the draw and the KL term, so its two gradients add.
"""


# %%
class VAE:
    def __init__(self, c, seed):
        self.encoder = make_encoder(2 * c, seed)
        self.draw = Draw(seeded(seed + 2))
        self.decoder = make_decoder(c, seed + 1)

    def parameters(self):
        return self.encoder.parameters() + self.decoder.parameters()

    def backprop(self, X, Y):
        H, encoder_cache = self.encoder.forward(X, training=True)
        Z, offset = self.draw.forward(H, training=True)
        logits, decoder_cache = self.decoder.forward(Z, training=True)
        reconstruction, G = PixelCost().forward(logits, Y)
        kl, G_kl = kl_term(H)

        G = self.decoder.backward(G, decoder_cache)
        G = self.draw.backward(G, offset) + G_kl
        self.encoder.backward(G, encoder_cache)
        return reconstruction + kl, logits


vae = VAE(c=20, seed=1)
check = sd.check_gradients(vae, unseen[:3], unseen[:3])
print("all 8 gradients are right:", bool(check))

start = time.perf_counter()
fit(vae, epochs=5)
seconds = time.perf_counter() - start

# %% [markdown]
r"""
Now measure both terms on the test digits. The bound is an average over draws from $q$, so we
must still draw here. Using the mean $m$ as the code would give a better number that bounds nothing.
"""

# %%
test_H = vae.encoder.logits(unseen)  # (n, 40)
test_codes, _ = Draw(seeded(0)).forward(test_H, training=False)
test_cost, _ = PixelCost().forward(vae.decoder.logits(test_codes), unseen)
test_kl, _ = kl_term(test_H)
bound = test_cost + test_kl
print(f"minus the ELBO: {bound:.1f} nats a digit")

# %% tags=["build"]
table(
    ["Nats a test digit", "Pixels", "KL term", "Total"],
    [
        ["Each pixel by itself", f"{baseline:.1f}", "0", f"{baseline:.1f}"],
        ["The VAE", f"{test_cost:.1f}", f"{test_kl:.1f}", f"{bound:.1f}"],
    ],
)
run_details("seed 1", seconds)
expect(check and len(check.parameters) == 8, "all 8 gradients are right")
expect_on_full_data(bound <= 106, f"the bound is 106 nats or less: {bound}")
expect_on_full_data(baseline - test_cost > 3 * test_kl, "the code pays")
at_mean, _ = PixelCost().forward(vae.decoder.logits(test_H[:, :20]), unseen)
expect_on_full_data(at_mean < test_cost, "the mean gives a better number")
narrowest, widest = std_range(test_codes)
expect_on_full_data(0.6 < narrowest < widest < 1.6, "codes fit the prior")
quote(
    bound=f"{bound:.1f}",
    kl=f"{test_kl:.0f}",
    saved=f"{baseline - test_cost:.0f}",
    stds=f"from {narrowest:.1f} to {widest:.1f}",
)

# %% [markdown]
r"""
The KL term is the price of the information in the code. The model pays {{ kl }} nats for it, and
saves {{ saved }} on the pixels. The total, {{ bound }}, is a guarantee: on average, the true
$-\log p(x)$ is lower still. Exercise 3 gets closer to it.

## Sample from it

The codes' standard deviation now runs only {{ stds }}, close to the prior's 1. So put the encoder
aside, and give the decoder random codes. The first ten are those that the plain autoencoder turned
into smudges. We show each pixel's probability of ink.
"""

# %% name="samples" alt="Forty-eight samples in four rows. All look like pen strokes, and some are clear digits. Others are blurred or broken, or lie between two digits."
show(*paint(vae.decoder, random_codes[:48]).split(12))

# %% [markdown]
r"""
Now we get pen strokes. Some are clear digits, and many only look like digits. They are also blurred. The draw adds noise to every code,
so one code can come from several pictures, and the best output for it is their mean.

That noise also fills the space between the codes, since the decoder is trained on a whole region
around each one. Walk in a straight line from one test digit's code to another's, and the picture
changes smoothly. This is **latent interpolation**.
"""

# %% alt="Three rows of twelve pictures. In each, the digit on the left turns by small changes into a different digit on the right."
means = test_H[:, :20]
along = torch.linspace(0, 1, 12)[:, None]
walks = [(1 - along) * means[i] + along * means[i + 1] for i in (0, 2, 4)]
show(*(paint(vae.decoder, walk) for walk in walks))

# %% [markdown]
r"""
You cannot yet ask for a 7. [Flow matching](flow.py) adds that. VAEs are still used beside it:
large picture generators such as Stable Diffusion work on the codes of a VAE, and leave the pixels
to its decoder.

## Exercises

**1. Any two normals.** Some models learn their prior too. Derive
$\operatorname{KL}(q \parallel p)$, where $q$ is normal with $m$ and $s$, and $p$ is normal with
$m_0$ and $s_0$. Write `normal_kl(M, S, M0, S0)`. All four are
`(n, c)`, and the result is `(n,)`, with a sum over each row. Check it with
[`check_normal_kl`][scratchdl.exercises.check_normal_kl].

??? tip "Hint"
    Subtract the two log-densities, as above. What is the mean of $(z - m_0)^2$ when $z$ is
    drawn with $m$ and $s$?

??? success "Solution"
    Write $z - m_0$ as $(z - m) + (m - m_0)$ and square it. The middle term averages to zero, which
    leaves $s^2 + (m - m_0)^2$. So the divergence is

    $$\frac{s^2 + (m - m_0)^2}{2 s_0^2} - \frac12 + \log \frac{s_0}{s}.$$

    Swapping the two normals changes it, so it is not a distance.
"""


# %% tags=["solution"]
def normal_kl(M, S, M0, S0):
    squares = (S**2 + (M - M0) ** 2) / (2 * S0**2)
    return (squares - 0.5 + (S0 / S).log()).sum(dim=1)


print(sd.exercises.check_normal_kl(normal_kl))

# %% [markdown]
r"""
**2. A code that gives up.** The KL term can push a number of the code to $m = 0$ and $s = 1$
for every picture, so that it says nothing. When that happens to the whole code, it is called
**posterior collapse**. One remedy, **free bits**, stops pushing early. It averages each column's
divergence over the batch, raises any result that is below `floor` to `floor`, and adds up the columns. Write
`free_bits(M, R, floor)`, which returns that loss's gradients for `M` and for `R`, all `(n, c)`.
Check it with [`check_free_bits`][scratchdl.exercises.check_free_bits].

??? tip "Hint"
    A column below the floor adds a constant to the loss. What is the slope of a constant?

??? success "Solution"
    Columns above the floor keep the gradients of `kl_term`. The others get none, as in a ReLU.
"""


# %% tags=["solution"]
def free_bits(M, R, floor):
    variance = (2 * R).exp()
    is_above = ((M**2 + variance - 1) / 2 - R).mean(dim=0) > floor
    return is_above * M / len(M), is_above * (variance - 1) / len(M)


print(sd.exercises.check_free_bits(free_bits))

# %% [markdown]
r"""
**3. How loose is the bound?** For a code drawn from $q$, take the ratio
$w = p(z)\,p(x \mid z) / q(z)$. The mean of $\log w$ is the ELBO. But the mean of $w$ itself is
exactly $p(x)$, because $q$ cancels. Estimating a sum in this way is **importance sampling**. Write
`importance_bound(log_w)`. It takes $\log w$ for $K$ draws for each picture, `(n, K)`, and returns
the logarithm of each row's mean $w$, `(n,)`. It must work when $\log w$ is $-2000$. Check it with
[`check_importance_bound`][scratchdl.exercises.check_importance_bound].

??? tip "Hint"
    $e^{-2000}$ underflows to 0. You met the remedy in
    [When training goes wrong](when-training-goes-wrong.py#1-the-loss-is-nan).

??? success "Solution"
    Use the log-sum-exp trick. On average the result is still a lower bound, and it rises to
    $\log p(x)$ as $K$ grows. On 200 test digits, minus the ELBO is {{ loose }} nats, and 100 draws
    each bring it down to {{ tight }}. So the decoder is better than the ELBO says.
"""


# %% tags=["solution"]
def importance_bound(log_w):
    top = log_w.amax(dim=1, keepdim=True)
    return top[:, 0] + (log_w - top).exp().mean(dim=1).log()


print(sd.exercises.check_importance_bound(importance_bound))

# %% tags=["build"]
expect_correct(
    sd.exercises.check_normal_kl(normal_kl),
    sd.exercises.check_free_bits(free_bits),
    sd.exercises.check_importance_bound(importance_bound),
)
# The bound again, by torch's own distributions.
Normal, Bernoulli = torch.distributions.Normal, torch.distributions.Bernoulli
few_M, few_R = test_H[:200, None].chunk(2, dim=2)
few_Z = few_M + few_R.exp() * torch.randn(200, 100, 20, generator=seeded(3))
few_logits = vae.decoder.logits(few_Z.flatten(0, 1)).view(200, 100, 784)
log_w = (
    Bernoulli(logits=few_logits).log_prob(unseen[:200, None]).sum(dim=2)
    + Normal(0, 1).log_prob(few_Z).sum(dim=2)
    - Normal(few_M, few_R.exp()).log_prob(few_Z).sum(dim=2)
)
loose, tight = -log_w.mean(), -importance_bound(log_w).mean()
few_cost, _ = PixelCost().forward(
    few_logits.flatten(0, 1), unseen[:200].repeat_interleave(100, dim=0)
)
ours = few_cost + kl_term(test_H[:200])[0]
expect(abs(loose - ours) < 0.2, "the mean of log w is our ELBO")
expect(tight < loose - 1, "more draws tighten the bound")
quote(loose=f"{loose:.1f}", tight=f"{tight:.1f}")
