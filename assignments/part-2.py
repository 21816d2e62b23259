# %% [markdown]
r"""
# Assignment 2: A network for a phone

A convolution does two jobs at once: it looks at neighbouring pixels, and it mixes the
channels. From 64 channels to 64, with 3 × 3 filters, that takes 36,864 weights. Networks
for phones do the jobs one after the other. A **depthwise** convolution gives each channel
one filter of its own (576 weights), and then a linear layer mixes the channels of each
pixel (4,096). Together they are a **separable** convolution, an eighth of the size.

Here you write the layers of such a network, and an optimizer. Then you see how well it can
sort Fashion-MNIST with **at most 30,000 parameters**.

There are six stages and a training run. You need tutorials 6 to 9.

- Write each answer in place of `raise NotImplementedError`, and run its cell. The checker
  says what is wrong. Keep the names, and put any helper in the cell that uses it.
- Use tensor operations only: no `torch.optim` or autograd, and nothing from `torch.nn` but
  `pad`. Leave `X` and `G` unchanged.
- A layer's `forward(X, *, training)` returns its output $A$ and a cache, which is whatever
  the way back will need. Keep none of that on `self`, where a tensor counts as a
  parameter. None of these layers depends on `training`.
- Its `backward(G, cache)` is given $G = \partial L / \partial A$. It sets `.grad` on each
  parameter, and returns $\partial L / \partial X$. $G$ already holds the loss's $1/n$.

**The channels come last.** Unlike in the tutorials, a batch of maps has the shape
`(n, rows, columns, c)`. So a `(c,)` vector broadcasts over it as it is, and
`layers.Linear` mixes each pixel's channels. It is also the faster order for this work.
"""

# %%
import torch
from torch.nn.functional import pad

import scratchdl as sd
from scratchdl import layers

train_set, test_set = sd.load_fashion_mnist()
fit_set, validation_set = train_set.split(len(train_set) // 6, seed=1)

# pad counts from the last axis: no channels, then columns, then rows.
print(pad(torch.ones(5, 7, 7, 3), [0, 0, 1, 1, 1, 1]).shape)

# %% [markdown]
r"""
## Stage 1: A filter for each channel

Write `depthwise(X, W, stride)`. `X` is `(n, rows, columns, c)`, and its rows and columns
may differ in number. `W` is `(size, size, c)`, for any odd size. There is no bias.

First put `size // 2` zeros on all four sides of each map, and call that $\tilde X$. Then,
with the stride $s$, for example $i$ and channel $j$:

$$A_{i,r,q,j} = \sum_{u,v} W_{u,v,j}\; \tilde X_{i,\; s r + u,\; s q + v,\; j}$$

A side of 7 pixels stays 7 at a stride of 1, and becomes 4 at a stride of 2. In general it
becomes `(side - 1) // stride + 1`.

Loop over the places $(u, v)$ of the filter, and over nothing else.

??? tip "Hint"
    For one place, the pixels that it meets are a slice of $\tilde X$ that starts at
    $(u, v)$ and has a step. That slice has the shape of $A$.
"""


# %% tags=["solution"]
def depthwise(X, W, stride):
    """The output, of shape (n, new rows, new columns, c)."""
    border = len(W) // 2
    views = views_of(pad(X, [0, 0] + [border] * 4), len(W), stride)
    A = torch.zeros_like(views[0])
    for view, w in zip(views, W.flatten(0, 1), strict=True):
        A.addcmul_(view, w)  # A += view * w, in one pass
    return A


def views_of(padded, size, stride):
    rows, columns = padded.shape[1] - size + 1, padded.shape[2] - size + 1
    return [
        padded[:, u : u + rows : stride, v : v + columns : stride]
        for u in range(size)
        for v in range(size)
    ]


print(sd.exercises.check_depthwise(depthwise))

# %% [markdown]
r"""
## Stage 2: Its way back

Write the layer `Depthwise(W, stride)`, which keeps its filters as `self.W`. Its `forward`
can call your `depthwise`. Derive both gradients from the sum above:

- Which outputs did $W_{u,v,j}$ touch, and at what rate?
- Which outputs did a pixel of $\tilde X$ touch? The windows overlap. And at a stride of 2
  or more, some pixels are in more windows than others.
- The border of zeros is no part of $X$. A filter of size 1 has no border at all.

??? tip "Hint"
    Take the same slices of a tensor of zeros, shaped like $\tilde X$. A slice is a view, so
    `+=` on it changes the whole.
"""


# %% tags=["solution"]
class Depthwise(layers.Layer):
    def __init__(self, W, stride):
        """Keep W, of shape (size, size, c), as self.W."""
        self.W, self.stride = W, stride

    def forward(self, X, *, training):
        """The output, and a cache."""
        return depthwise(X, self.W, self.stride), X

    def backward(self, G, cache):
        """Set self.W.grad, and return the gradient for X."""
        X, size, border = cache, len(self.W), len(self.W) // 2
        padded = pad(X, [0, 0] + [border] * 4)
        views = views_of(padded, size, self.stride)
        sums = [(G * view).flatten(0, 2).sum(dim=0) for view in views]
        self.W.grad = torch.stack(sums).reshape(self.W.shape)

        grad = torch.zeros_like(padded)
        views = views_of(grad, size, self.stride)
        for view, w in zip(views, self.W.flatten(0, 1), strict=True):
            view.addcmul_(G, w)
        return grad.narrow(1, border, X.shape[1]).narrow(
            2, border, X.shape[2]
        )


print(sd.exercises.check_depthwise_layer(Depthwise))

# %% [markdown]
r"""
## Stage 3: Group norm

Batch norm makes each image's output depend on the rest of its batch, and so it needs
running averages for a phone that sees one image at a time. **Group norm** stays inside one
image. It cuts the $c$ channels into `groups` equal runs of neighbours: with 6 channels and
2 groups, they are 0 to 2 and 3 to 5.

For each image and each group, take the mean $m$ and the variance $s^2$ over all of the
group's channels at all pixels. The variance divides by the number of entries, and not by
one less. Then, with $\epsilon = 10^{-5}$,

$$\hat X = \frac{X - m}{\sqrt{s^2 + \epsilon}}, \qquad A = \gamma \odot \hat X + \beta.$$

Write the layer `GroupNorm(gamma, beta, groups)`. Its parameters, `self.gamma` and
`self.beta`, are `(c,)`: one number for each *channel*.

??? tip "Hint"
    As in batch norm, an entry of $X$ reaches the loss by three routes: directly, through
    $m$, and through $s^2$. But there $\gamma$ was the same for all the entries that shared
    a mean, and could be taken outside the sums. Here it cannot, so begin by finding
    $\partial L / \partial \hat X$.

??? tip "A hint for speed"
    Write one helper that gives every channel its group's mean, with shape `(n, 1, 1, c)`.
    Average over the pixels first, so that the grouping is done on a small tensor.
"""


# %% tags=["solution"]
class GroupNorm(layers.Layer):
    def __init__(self, gamma, beta, groups):
        """Keep gamma and beta, of shape (c,), under those names."""
        self.gamma, self.beta, self.groups = gamma, beta, groups

    def forward(self, X, *, training):
        """The output, and a cache."""
        centred = X - self._by_group(X.mean(dim=(1, 2)))
        variance = self._by_group((centred * centred).mean(dim=(1, 2)))
        scale = (variance + 1e-5).rsqrt()
        X_hat = centred * scale
        return torch.addcmul(self.beta, self.gamma, X_hat), (X_hat, scale)

    def backward(self, G, cache):
        """Set both parameters' .grad, and return the gradient for X."""
        X_hat, scale = cache
        plain, weighted = G.sum(dim=(1, 2)), (G * X_hat).sum(dim=(1, 2))
        self.gamma.grad, self.beta.grad = weighted.sum(0), plain.sum(0)
        share = self.gamma / (G.shape[1] * G.shape[2])
        via_mean = self._by_group(share * plain)
        via_spread = self._by_group(share * weighted)
        return (G * self.gamma - via_mean - X_hat * via_spread) * scale

    def _by_group(self, means):
        """From the channels' means, (n, c), to their groups', (n, 1, 1, c)."""
        grouped = means.unflatten(1, (self.groups, -1))
        shared = grouped.mean(dim=2, keepdim=True).expand_as(grouped)
        return shared.flatten(1)[:, None, None]


print(sd.exercises.check_group_norm(GroupNorm))

# %% [markdown]
r"""
## Stage 4: One number for each map

In tutorial 9, most of the parameters were in the linear layer that read the flattened
maps. We cannot afford that. Write the layer `GlobalMean()`, which averages each map over
its pixels: `(n, rows, columns, c)` becomes `(n, c)`. It has no parameters.
"""


# %% tags=["solution"]
class GlobalMean(layers.Layer):
    def forward(self, X, *, training):
        """The output, of shape (n, c), and a cache."""
        return X.mean(dim=(1, 2)), X.shape

    def backward(self, G, cache):
        """The gradient for X, of shape (n, rows, columns, c)."""
        _, rows, columns, _ = cache
        return (G / (rows * columns))[:, None, None].expand(cache)


print(sd.exercises.check_global_mean(GlobalMean))

# %% [markdown]
r"""
## Stage 5: A gate on the channels

A small filter sees little of the image. A **gate** lets the whole image turn each channel
up or down: if this is a shoe, the channels that look for sleeves can rest. It is the
simplest form of what is called *squeeze and excitation*.

Let $M$, of shape `(n, c)`, be the mean of each map over its pixels. Then

$$S = \sigma(M W^\top + b), \qquad A_{i,r,q,j} = X_{i,r,q,j}\; S_{ij}.$$

Write the layer `Gate(W, b)`, with `self.W` of shape `(c, c)` and `self.b` of shape `(c,)`.
You may use `.sigmoid()`.

??? tip "Hint"
    Draw the calculation, with an arrow for each use. Two arrows leave $X$. And each entry
    of $S$ is used at every pixel.
"""


# %% tags=["solution"]
class Gate(layers.Layer):
    def __init__(self, W, b):
        """Keep W, of shape (c, c), and b, of shape (c,), under those names."""
        self.W, self.b = W, b

    def forward(self, X, *, training):
        """The output, and a cache."""
        M = X.mean(dim=(1, 2))
        S = (M @ self.W.T + self.b).sigmoid()
        return X * S[:, None, None], (X, M, S)

    def backward(self, G, cache):
        """Set both parameters' .grad, and return the gradient for X."""
        X, M, S = cache
        delta = (G * X).sum(dim=(1, 2)) * S * (1 - S)
        self.W.grad, self.b.grad = delta.T @ M, delta.sum(dim=0)
        via_gate = delta @ self.W / (X.shape[1] * X.shape[2])
        return G * S[:, None, None] + via_gate[:, None, None]


print(sd.exercises.check_channel_gate(Gate))

# %% [markdown]
r"""
## Stage 6: An optimizer that minds each layer's size

Adam moves every entry by about the learning rate, which is little for a tensor of large
weights and much for one of small weights. **LAMB** (You and others, 2019) keeps Adam's
direction, and moves each tensor by a fixed *share of its own norm*.

Each parameter $\theta$ has its own $m$ and $v$, which start at zero. At step
$t = 1, 2, \dots$, with the gradient $g$:

$$\begin{aligned}
m &\leftarrow 0.9\,m + 0.1\,g \\
v &\leftarrow 0.99\,v + 0.01\,g^2 \\
u &= \frac{m / (1 - 0.9^t)}{\sqrt{v / (1 - 0.99^t)} + 10^{-6}}
\end{aligned}$$

A parameter with **one axis**, such as a bias, takes Adam's step,
$\theta \leftarrow \theta - \eta u$. Any other takes

$$r = u + \lambda \theta, \qquad
\theta \leftarrow \theta - \eta\, \frac{\lVert \theta \rVert}{\lVert r \rVert}\, r.$$

$\lVert \cdot \rVert$ is the norm of the whole tensor, `.norm()`. If either norm is 0,
use 1 for the ratio, or weights that start at zero would never move.

Write the class `Lamb(parameters, lr, decay)`, for a list of tensors, $\eta$ and $\lambda$.
Its `step()` reads each tensor's `.grad`, leaves that as it is, and changes the tensor **in
place**. Keep the learning rate as `self.lr`, and read it at each step: a schedule will
change it.
"""


# %% tags=["solution"]
class Lamb:
    def __init__(self, parameters, lr, decay):
        """Keep the learning rate as self.lr."""
        self.lr, self.decay, self.t = lr, decay, 0
        self.state = [
            (theta, torch.zeros_like(theta), torch.zeros_like(theta))
            for theta in parameters
        ]

    def step(self):
        """Move every parameter, in place."""
        self.t += 1
        for theta, m, v in self.state:
            m.lerp_(theta.grad, 0.1)
            v.lerp_(theta.grad**2, 0.01)
            m_hat, v_hat = m / (1 - 0.9**self.t), v / (1 - 0.99**self.t)
            u, ratio = m_hat / (v_hat.sqrt() + 1e-6), 1
            if theta.dim() > 1:
                u += self.decay * theta
                norm, step = theta.norm().item(), u.norm().item()
                ratio = norm / step if norm and step else 1
            theta -= self.lr * ratio * u


print(sd.exercises.check_lamb(Lamb))

# %% [markdown]
r"""
## Train it

The network opens with one ordinary convolution, which is cheap on a single channel, and
halves the image to 14 × 14. Then come your blocks. A `plan` lists each block's channels and
stride. A block that keeps its input's shape gets a residual connection.

`experiment` trains it, and says which of three targets its validation accuracy reaches.
The targets are for the full data, and not for the sample.
"""

# %%
TARGETS = {"bronze": 0.8, "silver": 0.875, "gold": 0.895}
MOST_PARAMETERS = 30_000


class ChannelsLast(layers.Layer):
    def forward(self, X, *, training):
        return X.movedim(1, 3), None

    def backward(self, G, cache):
        return G.movedim(3, 1)


def make_network(first, plan, size, gated, seed):
    generator = torch.Generator().manual_seed(seed)
    parts = [layers.Conv2d(1, first, 4, 2, 1), ChannelsLast(), layers.ReLU()]
    c = first
    for channels, stride in plan:
        W = torch.randn(size, size, c, generator=generator) / size
        block = [
            Depthwise(W, stride),
            layers.Linear(c, channels, bias=False),
            GroupNorm(torch.ones(channels), torch.zeros(channels), 4),
            layers.ReLU(),
        ]
        if gated:
            W = torch.randn(channels, channels, generator=generator)
            block.append(Gate(W / channels**0.5, torch.zeros(channels)))
        keeps_shape = (channels, stride) == (c, 1)
        parts += [layers.Residual(*block)] if keeps_shape else block
        c = channels
    parts += [GlobalMean(), layers.Linear(c, 10)]
    return sd.Sequential(*parts, seed=seed)


def experiment(
    first=16,
    plan=((32, 2), (64, 2)),
    size=3,
    gated=True,
    epochs=1,
    batch_size=64,
    lr=0.03,
    decay=0.01,
    seed=1,
):
    """Train, report, and return the model. Channels are multiples of 4."""
    model = make_network(first, plan, size, gated, seed)
    count = sum(theta.numel() for theta in model.parameters())
    assert count <= MOST_PARAMETERS, f"{count:,} parameters are too many"
    print(f"{count:,} parameters")
    batches = sd.Batches(fit_set, batch_size, shuffle=True, seed=seed)
    optimizer = Lamb(model.parameters(), lr, decay)
    sd.train(model, batches, optimizer, epochs, schedule=sd.warm_up(0.1))
    score = sd.accuracy(model, validation_set)
    reached = [name for name, least in TARGETS.items() if score >= least]
    print(f"validation accuracy {score:.2%}, targets reached: {reached}")
    return model


# %% [markdown]
r"""
Start with `model = experiment()`, which takes under a minute and should reach bronze. Then
change its arguments, as in `experiment(plan=((32, 2), (32, 1), (64, 2)), epochs=3)`, or
change the network itself. Gold can be reached in a run of a few minutes.

- Count where the parameters go. Is a gate worth its $c^2$ weights, or would another block
  do more with them? What does a larger filter cost?
- How much of the image can one pixel of the last map see?
- Try a second seed before you believe a small gain.

When you have finished choosing, print `sd.accuracy(model, test_set)`, once. Then say in a
few lines what helped, and what did not.
"""

# %% tags=["solution"]
model = experiment()
plan = (40, 2), (40, 1), (64, 2), (64, 1)
model = experiment(plan=plan, epochs=5, lr=0.008)
print(f"test accuracy {sd.accuracy(model, test_set):.2%}")
