# %% [markdown]
r"""
# Flow matching

The [variational autoencoder](vae.py) turns random numbers into a picture in one pass. Most of today's
picture generators work in many small moves instead. They start from pure noise, and ask a network
again and again which way to go. Here you build one. Each row below is one run, asked for one digit:

{{ forming }}

You can also [watch it in your browser](../generate.md). The method is **flow matching**, from
Lipman and others in 2022. It needs no new layer and no new gradient, only a well-chosen regression.

## Straight lines from noise to data

Start with points in a plane, where we can see everything. The data lies on two moons. The noise is
drawn from the standard normal distribution. We want to move a cloud of noise until it has the
shape of the data.

Take one noise point $x_0$ and one data point $x_1$, both at random. Travel from the first to the
second in a straight line, while the **time** $t$ runs from 0 to 1. From $-1$ to 3, say, you are
at 0 when $t = 0.25$, and you move at a speed of 4 all the way:

$$x_t = (1 - t)\,x_0 + t\,x_1, \qquad \frac{dx_t}{dt} = x_1 - x_0$$

This slope is the point's **velocity**. (It is not the velocity that momentum keeps.) Do the same for many
pairs, and the cloud changes from noise into data.
"""

# %% alt="Four scatter plots, at times from 0 to 1. A round cloud of points shrinks a little, and then separates into two interlocking moons."
import math
import time
from pathlib import Path

import matplotlib.pyplot as plt
import torch

import scratchdl as sd
from scratchdl import layers

plt.style.use(sd.plots.STYLE)


def seeded(seed):
    return torch.Generator().manual_seed(seed)


def between(X0, X1, t):
    return (1 - t) * X0 + t * X1


def panels(*titles):
    size = 6 / len(titles)
    _, row = plt.subplots(1, len(titles), figsize=(6, size + 0.3))
    for axes, title in zip(row, titles, strict=True):
        axes.set(title=title, xlim=(-2.6, 2.6), ylim=(-2.6, 2.6), aspect=1)
        axes.axis("off")
    return row


moons = sd.make_points("moons", 2000, noise=0.05, seed=1).images  # (2000, 2)
cloud = torch.randn(2000, 2, generator=seeded(0))

moments = 0, 0.5, 0.85, 1
row = panels(*(f"t = {t}" for t in moments))
for axes, t in zip(row, moments, strict=True):
    axes.plot(*between(cloud, moons, t)[:600].T, ".", markersize=1.5)
plt.show()

# %% [markdown]
r"""
That makes nothing new, since each point must be told where it will end. We need a rule that uses
only where a point is now, and the time. Such a rule, $v(x, t)$, is a **velocity field**.

Many lines pass through the same place at the same time, in different directions. Give that place
their *mean* velocity. To see why that works, count the traffic through that place: the number of
points there, times their velocity. If 30 points move right at a speed of 2, and 20 move left at a
speed of 2, the net traffic is $30 \cdot 2 - 20 \cdot 2 = 20$. If all 50 move at their mean velocity,
0.4, the traffic is 20 again. That holds at every place and every time. So each region gains and loses points as it did before, and
the cloud goes through the same shapes. Single points take other paths, but the cloud still ends as the data.

We already know how to learn a mean:
[squared error finds it](layers.py#a-loss-of-your-own). So show a network $x_t$ and $t$, and
let its target be that pair's own velocity:

$$L = \operatorname{E}\big[\,\| v(x_t, t) - (x_1 - x_0) \|^2\,\big]$$

The network cannot know which pair it was given, so this loss never reaches 0. Its best answer is
the mean over all the pairs that could have led there, which is just what we want.

## Learn the field

From one number, a network is slow to learn the difference between close times. So we give the time
as eight waves, $\cos \pi t$ to $\cos 8 \pi t$. This
is a **time embedding**. The loss named `"mse"` is $L$ divided by the number of outputs, so for
the outputs $V$ and the targets $U$, both `(n, d)`, the way back starts from $2\,(V - U) / (n d)$.
"""


# %%
def with_time(X, t):
    """X is (n, d), and t is (n, 1) or one number. Gives (n, d + 8)."""
    waves = (math.pi * t * torch.arange(1, 9)).cos()
    return torch.cat([X, waves.expand(len(X), 8)], dim=1)


def moon_batch(generator, n=256):
    X1 = moons[torch.randint(len(moons), (n,), generator=generator)]
    X0 = torch.randn(n, 2, generator=generator)
    t = torch.rand(n, 1, generator=generator)
    return with_time(between(X0, X1, t), t), X1 - X0


def fit(network, make_batch, steps, lr):
    generator, schedule = seeded(1), sd.warm_up(0.05)
    optimizer = sd.Adam(network.parameters(), lr, betas=(0.9, 0.99))
    for step in range(steps):
        network.backprop(*make_batch(generator))
        optimizer.lr = lr * schedule(step / steps)
        optimizer.step()


field = sd.Sequential(
    layers.Linear(2 + 8, 64),
    layers.ReLU(),
    layers.Linear(64, 64),
    layers.ReLU(),
    layers.Linear(64, 64),
    layers.ReLU(),
    layers.Linear(64, 2),
    loss="mse",
    seed=1,
)
check = sd.check_gradients(field, *moon_batch(seeded(0), n=8))
print("all 8 gradients are right:", bool(check))
fit(field, moon_batch, steps=1500, lr=0.02)

# %% [markdown]
r"""
## Follow it

To sample, start from noise and follow the field. An equation that gives a slope at every point, as
$dx/dt = v(x, t)$ does, is an **ordinary differential equation** (ODE). The simplest way to solve it is
**Euler's method**. Cut the time into $K$ equal parts, and move in a straight line during each:

$$x \leftarrow x + v(x, t) / K$$

Each of these moves is a **sampling step**. Unlike a step of training, it changes no parameter.
"""


# %% alt="On the left, straight lines from noise points to random data points cross each other everywhere. On the right, the learned paths from the same noise bend, and nearly all end on a nearby part of the moons."
def euler(velocity, X, count):
    """The points at each time, (count + 1, n, d)."""
    visited = [X]
    for i in range(count):
        X = X + velocity(X, i / count) / count
        visited.append(X)
    return torch.stack(visited)


def moon_velocity(X, t):
    return field(with_time(X, t))


lines, curves = torch.stack([cloud, moons]), euler(moon_velocity, cloud, 40)
both = panels("Lines that it trained on", "Paths that it follows")
for axes, paths in zip(both, (lines, curves), strict=True):
    axes.plot(*moons.T, ".", color="lightgrey", markersize=2)
    axes.plot(paths[:, :40, 0], paths[:, :40, 1], "C0", linewidth=0.7)
    axes.plot(*paths[-1, :40].T, "C1.")
plt.show()

# %% [markdown]
r"""
The orange dots mark the ends. The network saw only straight lines, and yet its paths bend. At
$t = 0$ a point says nothing about its partner, so the mean velocity points at the middle of
the data. Only later does each point head for one part of one moon. Because the paths bend, the number of
sampling steps matters:
"""

# %% alt="Four scatter plots of samples. With one sampling step they all land near the centre. With two they form a blob, with five two rough moons, and with forty the moons are full size, with a few strays between them."
counts = 1, 2, 5, 40
ends = [euler(moon_velocity, cloud, count)[-1] for count in counts]
row = panels(*(f"K = {count}" for count in counts))
for axes, end in zip(row, ends, strict=True):
    axes.plot(*end[:600].T, ".", markersize=1.5)
plt.show()

# %% tags=["build"]
from site_build import (
    expect,
    expect_correct,
    expect_on_full_data,
    publish,
    quote,
    run_details,
    table,
)


def share_near(points, others):
    return (torch.cdist(points, others).amin(dim=1) < 0.1).float().mean()


on_moons, at_start = share_near(ends[-1], moons), share_near(cloud, moons)
expect(check and len(check.parameters) == 8, "all 8 gradients are right")
expect(ends[0].std(dim=0).max() < 0.25, "one move leads to the mean")
expect(on_moons > 0.8 > 0.5 > at_start, f"it finds the moons: {on_moons}")
expect(share_near(moons, ends[-1]) > 0.95, "it covers both moons")
quote(on_moons=f"{on_moons:.0%}", at_start=f"{at_start:.0%}")

# %% [markdown]
r"""
With 40 sampling steps, {{ on_moons }} of the samples end within 0.1 of a data point. In the noise that they
started from, {{ at_start }} were so close.

## From points to pictures

A picture is a point with 784 coordinates, so the method stays the same. We scale the pixels so
that paper is $-1$ and ink is 1, which is about the size of the noise. Three things are new.

- **A class.** The network also gets the digit, as a one-hot row, so that we can ask for one. This
  is **conditional generation**. We multiply the row by 4, so that the many pixels do not outweigh it.
  For one example in five we hide it, and give a row of zeros. You will soon see why.
- **More early times.** The shape of a digit is settled while the picture is still mostly noise.
  So we square a uniform random number to get $t$, which makes small values more common.
- **A larger network.** It has two of [the GPT's blocks](small-gpt.py#the-plan), without their
  attention and with a narrower MLP.

These settings were chosen in trial runs, which did not use the test set.
"""

# %%
train_set, test_set = sd.load_mnist()
pixels = train_set.images.flatten(1)  # (n, 784), from 0 to 1


def inputs(X, t, Y):  # (n, 784 + 8 + 10)
    return torch.cat([with_time(X, t), 4 * Y], dim=1)


def digit_pairs(generator, n=128):
    """The network's inputs, the noise and the clean pictures."""
    rows = torch.randint(len(pixels), (n,), generator=generator)
    X0, X1 = torch.randn(n, 784, generator=generator), 2 * pixels[rows] - 1
    t = torch.rand(n, 1, generator=generator) ** 2
    is_told = torch.rand(n, 1, generator=generator) > 0.2
    Y = is_told * sd.one_hot(train_set.labels[rows], 10)
    return inputs(between(X0, X1, t), t, Y), X0, X1


def block(width):
    return layers.Residual(
        layers.LayerNorm(width),
        layers.Linear(width, width),
        layers.GELU(),
        layers.Linear(width, width),
    )


def make_network(width=160):
    first, last = layers.Linear(802, width), layers.Linear(width, 784)
    blocks = block(width), block(width)
    network = sd.Sequential(first, *blocks, last, loss="mse", seed=1)
    first.weight[:, :784] = 0  # so that no noise gets in until it is useful
    last.weight.zero_()
    return network


def as_pixels(X):
    return ((X + 1) / 2).clamp(0, 1)


def show(*rows):
    """Each row is (count, 784), from 0 to 1."""
    strips = [torch.cat([*row.view(-1, 28, 28)], dim=1) for row in rows]
    plt.figure(figsize=(6, 6 * len(rows) / len(rows[0])))
    plt.imshow(torch.cat(strips), vmin=0, vmax=1, interpolation="nearest")
    plt.axis("off")
    plt.show()


# %% [markdown]
r"""
First try exactly what worked in the plane, for a short run, and ask for the digits 0 to 9.
"""


# %% alt="Ten squares of black and white noise. A faint digit can be made out in some of them."
def velocity_batch(generator):
    X, X0, X1 = digit_pairs(generator)
    return X, X1 - X0


epoch = len(pixels) // 128  # in steps
direct = make_network()
fit(direct, velocity_batch, steps=epoch // 2, lr=0.003)

asked = torch.arange(len(test_set) // 10) % 10  # 0 to 9, again and again
noise = torch.randn(len(asked), 784, generator=seeded(2))
noisy = euler(
    lambda X, t: direct(inputs(X, t, torch.eye(10))), noise[:10], 20
)[-1]
show(as_pixels(noisy))

# %% tags=["build"]
last_layer = direct.layers[-1]
reach = torch.cat([last_layer.weight, last_layer.bias[:, None]], dim=1)
outside = torch.linalg.svd(reach.double()).U[:, 161:].float()
expect(
    (noisy @ outside).allclose(noise[:10] @ outside, atol=1e-3),
    "outside the last layer's reach, the noise stays as it was",
)

# %% [markdown]
r"""
The noise stays, and no amount of training would remove it. The velocity $x_1 - x_0$ contains the
noise, which is 784 independent numbers. But the last layer has only 160 inputs. With its bias, it can
move a picture in at most 161 directions. In the other 623, the noise is never touched.

## Guess the clean picture

Digits are much simpler than noise: the VAE made them from 20 numbers. So let the network guess the
clean picture $x_1$, and call its guess $\hat x$. A network that does this is a **denoiser**. The
velocity then follows from the guess. The point must still move by $\hat x - x_t$, and the time that is
left is $1 - t$:

$$v = \frac{\hat x - x_t}{1 - t}$$

Under squared error, $\hat x$ learns the mean of $x_1$. For a given $x_t$, this formula only shifts and scales
it, so $v$ is the same mean velocity as before. But now the noise reaches $v$ through $x_t$, and need
not pass through the network. Li and He made this point for large models in 2025.
"""


# %%
def clean_batch(generator):
    X, _, X1 = digit_pairs(generator)
    return X, X1


denoiser = make_network()
denoiser.layers[-1].bias.copy_(2 * pixels.mean(dim=0) - 1)
start = time.perf_counter()
fit(denoiser, clean_batch, steps=7 * epoch, lr=0.003)
seconds = time.perf_counter() - start
sd.save(denoiser, "digit-flow.safetensors")

# %% tags=["build"]
run_details("seed 1", seconds)
sd.save(denoiser, publish("models/digit-flow.safetensors"))
narrow = make_network(width=6)
for parameter in narrow.parameters():  # zeros would hide a wrong gradient
    parameter.normal_(std=0.3, generator=seeded(parameter.numel()))
probe_X, _, probe_X1 = digit_pairs(seeded(0), n=2)
expect(sd.check_gradients(narrow, probe_X, probe_X1), "gradients are right")

# %% [markdown]
r"""
## Guidance

Because we sometimes hid the class, the one network can make two guesses: $\hat x_y$ when it is
told the digit $y$, and $\hat x$ when it is not. Their difference is the effect of the class. To make
that effect stronger, multiply it by a number $w$ above 1:

$$\hat x + w\,(\hat x_y - \hat x)$$

This is Ho and Salimans's **classifier-free guidance**, and $w$ is the **guidance scale**. At 0 the
class is ignored. At 1 we get $\hat x_y$ itself, which is sampling without guidance.
"""


# %% name="forming" alt="Three rows of nine pictures. Each starts as noise on the left. A digit slowly appears as the noise fades: a 2, a 5 and an 8."
def path(network, noise, digits, guidance, count=20):
    """From (n, 784) noise to the (n,) digits: (count + 1, n, 784)."""
    Y = sd.one_hot(digits, 10)

    def velocity(X, t):
        free, told = network(inputs(X, t, 0 * Y)), network(inputs(X, t, Y))
        guess = free + guidance * (told - free)
        return (guess - X) / (1 - t)

    return euler(velocity, noise, count)


film = path(denoiser, noise[:3], torch.tensor([2, 5, 8]), 3, count=24)
show(*as_pixels(film[::3]).transpose(0, 1))

# %% [markdown]
r"""
Here is the same noise with guidance scales of 1, 2, 3 and 6, a row for each.
"""

# %% alt="Four rows of the digits 0 to 9. In the first row some are faint or unclear. Lower down, they become darker, thicker and more regular."
samples = {
    w: as_pixels(path(denoiser, noise, asked, w)[-1]) for w in (1, 2, 3, 6)
}
show(*(made[:10] for made in samples.values()))

# %% [markdown]
r"""
## Are they any good?

A few pictures prove little, and this model's loss is no bound on $\log p(x)$. So we ask three
questions. Is each sample the digit that we asked for? Do the samples differ from each other? And are they new?

For the first, the judge is the network from [Convolutions](convolutions.py#train-it). If you ran
that tutorial, its file is in your folder. If not, [download it](../models/mnist-cnn.safetensors).
Without the file, this cell trains a much weaker judge.

A model that always drew the same perfect 7 would please the judge. That failure is called **mode
collapse**. So we also measure variety, or **diversity**: the mean distance between two pictures of
the same digit, as a share of that distance among real test digits.
"""

# %% needs="models/mnist-cnn.safetensors"
if Path("mnist-cnn.safetensors").exists():
    judge = sd.load("mnist-cnn.safetensors")
else:
    judge = sd.MLP(
        784, 100, 10, activation="relu", loss="cross_entropy", seed=1
    )
    batches = sd.Batches(train_set, 100, shuffle=True, seed=1)
    sd.train(judge, batches, sd.Adam(judge.parameters()), 3, progress=False)


def read_as_asked(X, digits):
    return (judge.predict(X.view(-1, 1, 28, 28)) == digits).float().mean()


def mean_distance(X, digits):
    return sum(torch.pdist(X[digits == d][:100]).mean() for d in range(10))


unseen = test_set.images.flatten(1)
real_distance = mean_distance(unseen, test_set.labels)
scores = {
    w: (read_as_asked(X, asked), mean_distance(X, asked) / real_distance)
    for w, X in samples.items()
}
print(f"with guidance 3, read as asked: {scores[3][0]:.1%}")

# %% tags=["build"]
table(
    ["Pictures", "Read as asked", "Variety"],
    [
        *(
            [f"Guidance {w}", f"{read:.1%}", f"{variety:.0%}"]
            for w, (read, variety) in scores.items()
        ),
        ["Test digits", f"{sd.accuracy(judge, test_set):.1%}", "100%"],
    ],
)
expect_on_full_data(scores[3][0] >= 0.99, f"99% are read as asked: {scores}")
expect_on_full_data(scores[1][0] < scores[3][0] - 0.02, "guidance helps")
expect_on_full_data(scores[6][1] < scores[1][1] < 0.9, "it costs variety")
expect_on_full_data(scores[3][1] > 0.45, "the samples still differ")
quote(read=f"{scores[3][0]:.1%}", count=f"{len(asked):,}")

# %% [markdown]
r"""
We made {{ count }} samples at each guidance scale. With a guidance of 3, the judge reads {{ read }} as
the digit that we asked for. That does not make them as good as real digits. Guidance makes each one more
typical of its class, and the price is variety. Even without guidance they vary less than real
digits do, and they are more blurred: this is a small network after a short run.

Papers often report the **Fréchet inception distance** (FID), one number for both quality and variety.
It compares a judge's hidden activations on samples with those on real pictures: their means, and
how they vary together.

### Does it copy?

A model could please the judge, and have full variety, just by storing the training set. That is called **memorisation**. So for
each sample, search all the training digits for the nearest one. Here are ten samples, above
their **nearest neighbours**.
"""


# %% alt="Ten samples above the training digits nearest to them. Each pair shows the same digit in a similar pose, but the strokes differ in their details."
def nearest(X):
    """The distance to the nearest training digit, and its row."""
    return torch.cdist(X, pixels).min(dim=1)


gaps, neighbours = nearest(samples[3][:200])
show(samples[3][:10], pixels[neighbours[:10]])

# %% [markdown]
r"""
They are alike, but with so many training digits, any digit has one that is like it. The distances
need something to compare with. Test digits show how near a digit comes when it is certainly new.
To see how near a copy comes, we give training digits to the denoiser at a late time, so that they get its blur too.
"""

# %%
known = sd.one_hot(train_set.labels[:200], 10)
copies = denoiser(inputs(0.9 * (2 * pixels[:200] - 1), 0.9, known))
new_gaps, _ = nearest(unseen[:200])
copy_gaps, sources = nearest(as_pixels(copies))

# %% tags=["build"]
table(
    ["Distance to the nearest training digit", "Median"],
    [
        ["Samples, with guidance 3", f"{gaps.median():.1f}"],
        ["Test digits", f"{new_gaps.median():.1f}"],
        ["Blurred copies", f"{copy_gaps.median():.1f}"],
    ],
)
traced = (sources == torch.arange(200)).float().mean()
halfway = (new_gaps.median() + copy_gaps.median()) / 2
expect_on_full_data(traced > 0.8, "the search finds a copy's source")
expect_on_full_data(
    copy_gaps.median() < 0.8 * gaps.median() and gaps.median() > halfway,
    "samples are about as far away as new digits",
)
quote(traced=f"{traced:.0%}")

# %% [markdown]
r"""
The search would show copying: for {{ traced }} of the 200 copies, it finds the very digit that was
copied. The samples' distance is larger than the copies', and more like the test digits'. So the typical
sample is new. A median cannot rule out a rare copy, which is why people also look at the pairs.

## How diffusion relates

A **diffusion model** (Ho, Jain and Abbeel, 2020) is explained in another way: add noise to a picture
little by little, and learn to undo that. But its noisy pictures are also a mix, $a_t x_1 + b_t x_0$, where
the numbers $a_t$ and $b_t$ depend on the time. It is also trained by squared error. The two differ in choices that can be made one by one:

| Choice | This page | The 2020 diffusion model |
| --- | --- | --- |
| The mix, or noise schedule | $a_t + b_t = 1$ | $a_t^2 + b_t^2 = 1$ |
| Pure noise is at | The smallest $t$ | The largest $t$ |
| The network guesses | The velocity, or the clean picture | The noise |
| Sampling | Follows an ODE | Adds fresh noise at each sampling step |

One mix is the other, scaled and with its times relabelled. And given $x_t$, any one of the three guesses
gives the other two, as exercise 1 shows. These choices change how much each time counts in the loss, and what
is easy for a network, but not what there is to learn. A diffusion model can follow an ODE too. The
sampler called DDIM (Song, Meng and Ermon, 2020) does that, and on our straight lines it is Euler's method.

Large generators, such as Stable Diffusion 3, use this page's straight lines and its guidance. They
use a transformer for the network, and a text in place of the class. And they run on
[a VAE's codes](vae.py) in place of pixels, which is called **latent diffusion**.

## Exercises

**1. Guess the noise.** A diffusion model's network guesses $x_0$. Write
`velocity_from_noise(X, t, noise)`, which turns that guess into a velocity. `X` and `noise` are
`(n, d)`, and `t` is `(n, 1)`. At which time does your formula fail? Check it with
[`check_velocity_from_noise`][scratchdl.exercises.check_velocity_from_noise].

??? tip "Hint"
    We found the velocity from how far the point must still move. Now use how far it has moved already.

??? success "Solution"
    The point has moved by $x_t - x_0$ in the time $t$. At $t = 0$ the formula is $0 / 0$: the picture is
    the noise, so guessing the noise is easy and tells us nothing about the data.
"""


# %% tags=["solution"]
def velocity_from_noise(X, t, noise):
    return (X - noise) / t


print(sd.exercises.check_velocity_from_noise(velocity_from_noise))

# %% [markdown]
r"""
**2. A better solver.** Euler's method uses the velocity at the start of each sampling step, so it
drifts off a path that bends. The **midpoint method** first makes a trial move of half the size. It reads the
velocity at that place and time, and uses it for the whole move from the start. Write
`midpoint(velocity, X, count)`, which takes what `euler` takes, and returns only the last points. Check it with
[`check_midpoint`][scratchdl.exercises.check_midpoint].

??? tip "Hint"
    Each sampling step calls `velocity` twice. Both of its arguments differ between the calls.

??? success "Solution"
    It costs two calls for each sampling step, so compare at equal cost. On the moons, with 20 calls, Euler's
    method ends {{ euler_error }} from the exact path's end on average, and this one {{ midpoint_error }}.
"""


# %% tags=["solution"]
def midpoint(velocity, X, count):
    for i in range(count):
        halfway = X + velocity(X, i / count) / (2 * count)
        X = X + velocity(halfway, (i + 0.5) / count) / count
    return X


print(sd.exercises.check_midpoint(midpoint))

# %% [markdown]
r"""
**3. The perfect denoiser.** For a finite training set, the guess with the lowest possible loss has
a formula. It is the mean of the training examples, each weighted by the probability that $x_t$ is on its way to that
one. Write `ideal_guess(X, t, data)`. `X` is `(n, d)`, `t` is one number below 1, and `data` is
`(k, d)`. What would sampling with it give? Check it with
[`check_ideal_guess`][scratchdl.exercises.check_ideal_guess].

??? tip "Hint"
    For a given $x_1$, the point $x_t$ is normal. What are its mean and its standard deviation? Then use
    [Bayes' rule](vae.py#the-bound) with [the normal density](vae.py#the-kl-term).

??? success "Solution"
    The mean is $t\,x_1$ and the standard deviation is $1 - t$. All examples are equally likely beforehand, so the
    weights are a softmax of

    $$-\frac{\| x_t - t\,x_1 \|^2}{2\,(1 - t)^2}.$$

    As $t$ nears 1, the nearest example gets all the weight. We sampled with this guess from 100
    training digits, and {{ copied }} of 20 samples were exact copies. So a perfect fit to the training
    loss only memorises. New digits can come only from a network that does not fit so well.
"""


# %% tags=["solution"]
def ideal_guess(X, t, data):
    squares = ((X[:, None] - t * data) ** 2).sum(dim=2)  # (n, k)
    return sd.softmax(-squares / (2 * (1 - t) ** 2)) @ data


print(sd.exercises.check_ideal_guess(ideal_guess))

# %% tags=["build"]
expect_correct(
    sd.exercises.check_velocity_from_noise(velocity_from_noise),
    sd.exercises.check_midpoint(midpoint),
    sd.exercises.check_ideal_guess(ideal_guess),
)
exact = midpoint(moon_velocity, cloud[:250], 200)
euler_error, midpoint_error = (
    (end - exact).norm(dim=1).mean()
    for end in (
        euler(moon_velocity, cloud[:250], 20)[-1],
        midpoint(moon_velocity, cloud[:250], 10),
    )
)
expect(midpoint_error < euler_error, "the midpoint method is closer")
stored = 2 * pixels[:100] - 1
recalled = euler(
    lambda X, t: (ideal_guess(X, t, stored) - X) / (1 - t), noise[:20], 20
)[-1]
copied = ((recalled[:, None] - stored).norm(dim=2).amin(dim=1) < 0.01).sum()
expect(copied == 20, "the perfect denoiser only copies")
quote(
    euler_error=f"{euler_error:.3f}",
    midpoint_error=f"{midpoint_error:.3f}",
    copied=f"{copied}",
)
