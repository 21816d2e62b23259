# %% [markdown]
r"""
# Layers

In [Backprop by hand](mlp.py), one function knew the whole network, so a new network
meant a new derivation. Here you cut that function into **layers**, which fit together
in any order. Then you build two networks that do not classify. One follows a curve.
The other, six linear layers deep, squeezes each digit into two numbers, and draws it
again from those alone:

{{ redrawn }}

## One operation at a time

Follow one number through two operations: triple it, then square it. Forward, 4 becomes 12
and then 144, which we call the loss.

| Operation | Input | Its slope | Receives | Passes back |
| --- | --- | --- | --- | --- |
| square | 12 | $2 \cdot 12 = 24$ | 1 | 24 |
| triple | 4 | 3 | 24 | 72 |

The table shows the backward pass, so the last operation comes first. Each operation receives the
slope of the loss with respect to its output, called the **upstream gradient**. For the last one
that is 1. It multiplies this by its own slope, and passes back the slope of the loss with respect
to its input. The result is right: the loss is $9x^2$, whose slope at 4 is 72. Yet neither operation
knew what the other was. The square only had to remember its input, 12.

A layer is such an operation, for tensors. We always call its input $X$ and its output $A$, and
write $G$ for the upstream gradient $\partial L / \partial A$, which has the shape of $A$.

| Method | Takes | Returns |
| --- | --- | --- |
| `forward` | $X$ | $A$, and a **cache**: whatever it must remember |
| `backward` | $G$ and that cache | $\partial L / \partial X$. It also sets `.grad` on any parameters |

One layer's input is the output of the layer before. So what one `backward` returns is
the $G$ of the next to be called.
"""

# %%
import math
import time

import matplotlib.pyplot as plt
import torch

import scratchdl as sd

plt.style.use(sd.plots.STYLE)

train_set, test_set = sd.load_mnist()


def seeded(seed):
    return torch.Generator().manual_seed(seed)


# %% [markdown]
r"""
## A linear layer

With $X$ of shape `(n, d)`, $W$ of shape `(h, d)` and $b$ of shape `(h,)`, the output is
`(n, h)`:

$$A_{ij} = \sum_u X_{iu} W_{ju} + b_j$$

To find the gradient of one entry, list the outputs that it moves. Multiply the slope of each by
that output's $G$, and add. $W_{ju}$ moves $A_{ij}$ with slope $X_{iu}$, and $b_j$ moves it with
slope 1, for every example $i$. $X_{iu}$ moves $A_{ij}$ with slope $W_{ju}$, for
every unit $j$. These are the sums that you
[met before](mlp.py#backprop-factor-by-factor), with $G$ in place of $\Delta$:

$$\begin{aligned}
\partial L / \partial W &= G^\top X \\
\partial L / \partial b &= \textstyle\sum_i G_i \\
\partial L / \partial X &= G\,W
\end{aligned}$$

The first needs $X$, so $X$ is the cache. The weights get He initialisation, with a standard
deviation of $\sqrt{2/d}$.
"""


# %%
class Linear(sd.layers.Layer):
    def __init__(self, d, h, generator):
        self.W = math.sqrt(2 / d) * torch.randn(h, d, generator=generator)
        self.b = torch.zeros(h)

    def forward(self, X, *, training):
        return X @ self.W.T + self.b, X

    def backward(self, G, X):
        self.W.grad = G.T @ X
        self.b.grad = G.sum(dim=0)
        return G @ self.W


# %% [markdown]
r"""
The base class, [`Layer`][scratchdl.layers.Layer], does no maths. It supplies
`parameters()`, which lists the tensors that a layer holds. `training` says whether the
network is learning or only making predictions, which is called **inference**. The `*` makes callers
give that argument by name. No layer needs it until [the next tutorial](overfitting.py).

How do you test a layer without a network around it? Invent a loss. For any fixed $G$,
the loss $L = \sum G \odot A$ has exactly that $G$ as its $\partial L / \partial A$.
[`sd.check_layer`][scratchdl.check_layer] draws a random one, and compares your
`backward` with finite differences and autograd.
"""

# %%
probe = torch.randn(8, 5, generator=seeded(0))
print(sd.check_layer(Linear(5, 3, seeded(1)), probe))

# %% [markdown]
r"""
## Layers with nothing to learn

Each output of a sigmoid comes from one input, so its `backward` multiplies entry by entry.
Its slope is $A \odot (1 - A)$, so it keeps its output. Flattening only moves entries,
so its `backward` moves each gradient to where its entry came from.
"""


# %%
class Sigmoid(sd.layers.Layer):
    def forward(self, X, *, training):
        A = sd.sigmoid(X)
        return A, A

    def backward(self, G, A):
        return G * A * (1 - A)


class Flatten(sd.layers.Layer):
    def forward(self, X, *, training):
        return X.flatten(1), X.shape

    def backward(self, G, shape):
        return G.reshape(shape)


print(sd.check_layer(Sigmoid(), probe))
print(sd.check_layer(Flatten(), probe.reshape(4, 2, 5)))

# %% [markdown]
r"""
## A chain of layers

The chain rule is now two loops. One goes forward and collects the caches. The other
goes back and returns each cache to the layer that made it. A chain has a `forward` and a
`backward`,
so it is itself a layer, and can be a link in a longer one.
"""


# %%
class Chain(sd.layers.Layer):
    def __init__(self, *layers):
        self.layers = layers

    def parameters(self):
        return [p for layer in self.layers for p in layer.parameters()]

    def forward(self, X, *, training):
        caches = []
        for layer in self.layers:
            X, cache = layer.forward(X, training=training)
            caches.append(cache)
        return X, caches

    def backward(self, G, caches):
        for layer, cache in zip(self.layers[::-1], caches[::-1], strict=True):
            G = layer.backward(G, cache)
        return G


# %% [markdown]
r"""
The first $G$ has to come from the **loss**. Nothing follows a loss, so it can return its
value and its gradient at once. Here is the squared error of the last layer's outputs
$Z$ against targets $Y$, both `(n, k)`:

$$L = \frac{1}{n} \sum_{i,j} (Z_{ij} - Y_{ij})^2, \quad
\frac{\partial L}{\partial Z} = \frac{2}{n} (Z - Y)$$

A network is a chain and a loss. Its `backprop` is three lines, and will never change
again.
"""


# %%
class Squared(sd.Loss):
    def forward(self, Z, Y):
        error = Z - Y
        return (error**2).sum() / len(Z), 2 * error / len(Z)


class Network(Chain):
    def __init__(self, *layers, loss):
        self.layers, self.loss = layers, loss

    def __call__(self, X):
        return self.forward(X, training=False)[0]

    def backprop(self, X, Y):
        Z, caches = self.forward(X, training=True)
        loss, G = self.loss.forward(Z, Y)
        self.backward(G, caches)
        return loss, Z


# %% [markdown]
r"""
Is this still the backprop that you derived? Build the old network from layers, give it
the weights of an `sd.MLP`, and compare the two on a batch.
"""

# %%
mlp = sd.MLP(784, 50, 10, seed=1)
first, second = Linear(784, 50, seeded(1)), Linear(50, 10, seeded(2))
first.W, second.W = (W.clone() for W in mlp.weights)
rebuilt = Network(
    Flatten(), first, Sigmoid(), second, Sigmoid(), loss=Squared()
)

images, labels = train_set[:100]
mlp.backprop(images, labels)
rebuilt.backprop(images, sd.one_hot(labels, 10))
pairs = zip(mlp.parameters(), rebuilt.parameters(), strict=True)
gradient_gap = max((old.grad - new.grad).abs().max() for old, new in pairs)
print(f"largest gap in a gradient: {gradient_gap:.0e}")

# %% [markdown]
r"""
## An activation that needs Z

The slopes of the sigmoid and ReLU can both be computed from their outputs, so the MLP never kept
its pre-activations $Z$. Not every activation function allows that. **Swish**, also called **SiLU**,
is a smooth relative of ReLU:

$$a = z\,\sigma(z)$$

Write $s$ for $\sigma(z)$, whose slope is $s\,(1 - s)$. The [product rule](one-neuron.py#the-product-rule) gives

$$\frac{da}{dz} = s + z\,s\,(1 - s).$$
"""

# %% alt="Swish is near zero on the left, dips slightly, then rises in a straight line. A level line cuts the dip at two marked points, one on the way down and one on the way up."
z = torch.linspace(-5, 1.2, 1000)
swish = z * sd.sigmoid(z)
two = (swish < -0.2).nonzero()[[0, -1], 0]  # first and last below -0.2

plt.figure(figsize=(6, 2.6))
plt.plot(z, swish, label="Swish")
plt.plot(z[two], swish[two], "o--", label="one output, two slopes")
plt.xlabel("z")
plt.legend()
plt.show()

# %% [markdown]
r"""
Swish dips below zero and comes back. The two marked inputs give the same output, but
the curve falls at one and rises at the other, so no formula in $a$ alone can give the
slope. The layer must keep its input, the $Z$ of the linear layer before it. It puts that in its
cache, so no other layer has to change. It keeps $s$ too, to save work.
"""


# %%
class Swish(sd.layers.Layer):
    def forward(self, X, *, training):
        S = sd.sigmoid(X)
        return X * S, (X, S)

    def backward(self, G, cache):
        X, S = cache
        return G * (S + X * S * (1 - S))


print(sd.check_layer(Swish(), probe))

# %% [markdown]
r"""
## Follow a curve

Predicting a real number is called **regression**. Our data is 200 noisy readings of a
wavy curve, from a faulty instrument: every tenth reading is too high by 5. Readings so far from the
rest are **outliers**. Inputs and
targets are both `(200, 1)`.

`stack` makes linear layers of the given sizes, with Swish between them. None follows the
last, so the output can be any number. `fit` is the training loop with
[momentum and cosine decay](from-94-to-99.py).
"""


# %%
def truth(x):
    return (2 * x).sin() + x / 2


x = torch.linspace(-3, 3, 200)[:, None]
y = truth(x) + 0.1 * torch.randn(200, 1, generator=seeded(0))
y[5::10] += 5
readings = sd.Dataset(x, targets=y)


def stack(sizes, generator):
    layers = [Linear(sizes[0], sizes[1], generator)]
    for i in range(1, len(sizes) - 1):
        layers += [Swish(), Linear(sizes[i], sizes[i + 1], generator)]
    return Chain(*layers)


def fit(network, data, lr, epochs):
    batches = sd.Batches(data, 100, shuffle=True, seed=1)
    optimizer = sd.SGD(network.parameters(), lr, momentum=0.9)
    step, steps = 0, epochs * len(batches)
    for _ in range(epochs):
        for X, Y in batches:
            network.backprop(X, Y)
            optimizer.lr = lr * sd.cosine_decay(step / steps)
            optimizer.step()
            step += 1


def follow(loss):
    network = Network(stack([1, 32, 32, 1], seeded(1)), loss=loss)
    assert sd.check_gradients(network, *readings[::13])
    fit(network, readings, lr=0.02, epochs=400)
    return network


by_squares = follow(Squared())
lift = (by_squares(x) - truth(x)).mean()
print(f"mean height above the true curve: {lift:.2f}")

# %% [markdown]
r"""
## A loss of your own

The fit is too high, and more training will not bring it down, because this is the fit with the
lowest squared error. Suppose that one output $z$ must predict several targets $y_i$.
The slope of $\sum_i (z - y_i)^2$ is $2 \sum_i (z - y_i)$, which is zero when $z$ is their
**mean**. One reading in ten that is 5 too high lifts the mean by 0.5.

So change the loss. The **absolute error**, or **L1 loss**, has a slope of 1 where the output is too
high and $-1$ where it is too low, whatever the size of the error:

$$\begin{aligned}
L &= \frac{1}{n} \sum_{i,j} |Z_{ij} - Y_{ij}| \\
\frac{\partial L}{\partial Z} &= \frac{1}{n} \operatorname{sign}(Z - Y)
\end{aligned}$$

These slopes cancel when as many targets lie above $z$ as below it, which is at their
**median**. An outlier now pulls no harder than any other reading. At an error of exactly
zero there is a corner with no slope, and `sign` gives 0 there.
[`sd.check_loss`][scratchdl.check_loss] tests a loss by itself.
"""


# %%
class Absolute(sd.Loss):
    def forward(self, Z, Y):
        error = Z - Y
        return error.abs().sum() / len(Z), error.sign() / len(Z)


print(sd.check_loss(Absolute(), probe, probe.flip(0)))
by_distance = follow(Absolute())

# %% alt="Readings lie along a rising wave, with twenty outliers far above it. The fit under absolute error runs through the wave. The fit under squared error has the same shape but floats above it."
plt.plot(x, y, ".", color="grey", markersize=4, label="readings")
plt.plot(x, by_squares(x), "C1--", label="squared error")
plt.plot(x, by_distance(x), "C0", label="absolute error")
plt.xlabel("x")
plt.ylabel("y")
plt.figlegend(loc="outside upper center", ncols=3)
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

for part in Linear(5, 3, seeded(1)), Sigmoid(), Swish():
    expect(sd.check_layer(part, probe), f"{part} has the right gradients")
expect(sd.check_layer(Flatten(), probe.reshape(4, 2, 5)), "so has Flatten")
for part in Squared(), Absolute():
    expect(sd.check_loss(part, probe, probe.flip(0)), f"so has {part}")
expect(gradient_gap < 1e-6, "the layers give the MLP's gradients")
miss = (by_distance(x) - truth(x)).abs().mean()
expect(abs(lift - 0.5) < 0.05, "squared error finds the mean")
expect(miss < 0.15, "absolute error follows the true curve")
quote(miss=f"{miss:.2f}")

# %% [markdown]
r"""
With the same layers, initialisation and data, the fit now misses the true curve by {{ miss }} on
average. That
does not make absolute error the better loss. If the high readings were real, such as
rare large bills, the mean might be just what you need. Choose the loss for the answer that you
want.

## An autoencoder

A network does not even need labels. Learning without them is **unsupervised learning**. An
**autoencoder** has its own input as its target. Copying would be easy, so we make the image pass
through a **bottleneck**, a layer only two units wide. An **encoder** turns 784 pixels into two
numbers, called the **code** or **latent representation**. A **decoder** turns the code back into
pixels.

| Part | Sizes | Output |
| --- | --- | --- |
| Encoder | 784, 64, 32, 2 | The codes, `(n, 2)` |
| Decoder | 2, 32, 64, 784, then a sigmoid | Pixels from 0 to 1, `(n, 784)` |

One detail helps. Most pixels are blank, but an untrained decoder draws grey. So the first steps all
push the outputs strongly towards 0, which can leave the sigmoids
[saturated](when-training-goes-wrong.py). We start each pixel's bias so that it draws that
pixel's mean $m$. Solving $\sigma(b) = m$ gives $b = \log(m / (1 - m))$.

There is no new gradient to derive.
"""

# %%
pixels = train_set.images.flatten(1)
copies = sd.Dataset(pixels, targets=pixels)
mean_image = pixels.mean(dim=0)
m = mean_image.clamp(0.01, 0.99)  # the log of 0 is infinite
starting_bias = (m / (1 - m)).log()

generator = seeded(1)
encoder = stack([784, 64, 32, 2], generator)
decoder = Chain(stack([2, 32, 64, 784], generator), Sigmoid())
decoder.parameters()[-1].copy_(starting_bias)
autoencoder = Network(encoder, decoder, loss=Squared())
check = sd.check_gradients(autoencoder, *copies[:4])
print("all 12 gradients are right:", bool(check))

start = time.perf_counter()
fit(autoencoder, copies, lr=0.015, epochs=3)
seconds = time.perf_counter() - start

# %% [markdown]
r"""
Here are test digits, which it has never seen, above their **reconstructions**.
"""

# %% name="redrawn" alt="Ten test digits above the autoencoder's drawings of them. The drawings are blurred but look like digits. Some are the right digit, and the fours have become nines."
unseen = test_set.images.flatten(1)
redrawn = autoencoder(unseen)
sd.plots.images(torch.cat([unseen[:10], redrawn[:10]]), columns=10)
plt.show()

# %% [markdown]
r"""
They are blurred for the same reason that the fitted curve was too high. Many different digits get
nearly the same code, and under squared error the best drawing for them all is their
mean.

Describing data with fewer numbers is **dimensionality reduction**. To see how well we did it,
compare with two baselines. With no code at all, the best drawing is the mean image. With a code but
no activation functions, the network would be linear. The best linear autoencoder can be computed
exactly, by **principal component analysis** (PCA). We even let it fit
the test images themselves, so no linear network could score better.
"""

# %% tags=["build"]
centred = unseen - unseen.mean(dim=0)
variances = torch.linalg.eigvalsh(centred.T @ centred / len(centred))
errors = {
    "The mean image": Squared().forward(mean_image.expand_as(unseen), unseen)[
        0
    ],
    "The best linear code": variances[:-2].sum(),
    "This autoencoder": Squared().forward(redrawn, unseen)[0],
}
table(
    ["Drawn from", "Squared error, test"],
    [[name, f"{error:.1f}"] for name, error in errors.items()],
)
run_details("seed 1", seconds)
expect(check and len(check.parameters) == 12, "all 12 gradients are right")
blank, linear, ours = errors.values()
expect_on_full_data(ours < 0.9 * linear < blank, "it beats any linear code")

# %% [markdown]
r"""
### The code

A code of two numbers is a point in a plane, called the **latent space**. The encoder is a layer, so
we can run it alone and
plot where some test digits land. The labels only mark the points: training never saw
them.
"""

# %% alt="A scatter plot of codes, each drawn as its digit. The ones and the zeros each have a region of their own. Fours, sevens and nines share another, and the other digits overlap in between."
codes, _ = encoder.forward(unseen[:2000], training=False)
digits = test_set.labels[:2000]

plt.figure(figsize=(6, 4.6))
for digit in range(10):
    points, colour = codes[digits == digit][:80], plt.cm.tab10(digit)
    plt.scatter(*points.T, s=30, color=colour, marker=f"${digit}$", lw=0.3)
plt.xlabel("first number of the code")
plt.ylabel("second number")
plt.show()

# %% tags=["build"]
distances = torch.cdist(codes, codes).fill_diagonal_(torch.inf)
neighbours = digits[distances.argmin(dim=1)]
alike = (neighbours == digits).float()
expect_on_full_data(alike.mean() > 0.4, "like digits land together")
expect_on_full_data(alike[digits == 1].mean() > 0.75, "ones stand apart")
expect_on_full_data(
    (neighbours[digits == 4] == 9).float().mean() > 0.2, "4 mixes with 9"
)
quote(alike=f"{alike.mean():.0%}")

# %% [markdown]
r"""
Similar digits land together, because one drawing then gives a low loss for all of them. For
{{ alike }} of
2,000 test digits the nearest neighbour is the same digit, where chance would give about one
in ten. But the loss counts pixels and not meanings, so 4 and 9, which share most of
their ink, are mixed. The axes mean nothing by themselves, and another seed draws
another map.

The decoder runs alone too. Give it a grid of points from this map, and it draws a digit
for each, although no image had exactly that code.
"""

# %% alt="A grid of drawn digits that change smoothly from one to the next, laid out as the regions of the scatter plot are."
low, high = codes.quantile(torch.tensor([0.03, 0.97]), dim=0)
across = torch.linspace(low[0], high[0], 12)
down = torch.linspace(high[1], low[1], 9)
grid = torch.cartesian_prod(down, across).flip(1)  # (108, 2), row by row
drawn, _ = decoder.forward(grid, training=False)

plt.figure(figsize=(6, 4.5))
plt.imshow(drawn.reshape(9, 12, 28, 28).transpose(1, 2).reshape(9 * 28, -1))
plt.axis("off")
plt.show()

# %% [markdown]
r"""
## The same run with the package

[`sd.Sequential`][scratchdl.Sequential] is your `Network`, and `sd.layers` has `Linear`,
`Sigmoid`, `Flatten`, `ReLU` and more. It has no Swish, but you can use yours with it, and your
losses too. The loss named `"squared_error"` includes the last sigmoid.
"""

# %%
model = sd.Sequential(
    sd.layers.Linear(784, 64),
    Swish(),
    sd.layers.Linear(64, 32),
    Swish(),
    sd.layers.Linear(32, 2),  # the code
    sd.layers.Linear(2, 32),
    Swish(),
    sd.layers.Linear(32, 64),
    Swish(),
    sd.layers.Linear(64, 784),
    loss="squared_error",
    seed=1,
)
model.layers[-1].bias.copy_(starting_bias)
batches = sd.Batches(copies, 100, shuffle=True, seed=1)
optimizer = sd.SGD(model.parameters(), lr=0.015, momentum=0.9)
sd.train(
    model, batches, optimizer, 3, schedule=sd.cosine_decay, progress=False
)

theirs = sd.mean_loss(model, sd.Dataset(unseen, targets=unseen))
print(f"test loss, package {theirs:.2f}")
print(f"test loss, yours   {Squared().forward(redrawn, unseen)[0]:.2f}")

# %% tags=["build"]
expect(abs(theirs / ours - 1) < 0.03, "the package ends at the same error")

# %% [markdown]
r"""
Any gap comes from rounding errors, which grow during training. From here on, a new idea is one
new layer: you derive two methods, check them, and put them in a chain.

## Exercises

**1. A slope to learn.** A **PReLU** passes a positive input as it is, and multiplies any
other by a slope that it learns, one for each column. Write the layer `PReLU(slope)`,
for `(n, d)` inputs. Keep the `(d,)` tensor that it is given as `self.slope`. Check the
class with [`check_prelu`][scratchdl.exercises.check_prelu].

??? tip "Hint"
    Which outputs does one slope move, and by how much? Like a bias, it is shared by every
    example.

??? success "Solution"
    Where $X_{ij}$ is not positive, the derivative of $A_{ij}$ with respect to slope $j$ is
    $X_{ij}$. Elsewhere it is 0. Multiply by $G$ and sum over the examples.
"""


# %% tags=["solution"]
class PReLU(sd.layers.Layer):
    def __init__(self, slope):
        self.slope = slope

    def forward(self, X, *, training):
        return torch.where(X > 0, X, self.slope * X), X

    def backward(self, G, X):
        self.slope.grad = (G * X.clamp(max=0)).sum(dim=0)
        return torch.where(X > 0, G, self.slope * G)


print(sd.exercises.check_prelu(PReLU))

# %% [markdown]
r"""
**2. Softmax as a layer.** So far softmax has only appeared inside cross-entropy. Write
the layer `Softmax()`, for `(n, k)` inputs and any $G$. Check the class with
[`check_softmax_layer`][scratchdl.exercises.check_softmax_layer].

??? tip "Hint"
    One input moves every output in its row, through the sum that they are all divided
    by. Find $\partial A_c / \partial X_j$ for $c = j$ and for $c \ne j$, then add up
    over $c$.

??? success "Solution"
    In one row, $\log A_c = X_c - \log \sum_u e^{X_u}$, whose slope in $X_j$ is
    $[c = j] - A_j$. The slope of $A_c$ is $A_c$ times that. Multiply by $G_c$ and add:

    $$\frac{\partial L}{\partial X_j} = A_j \Big(G_j - \sum_c G_c A_c\Big)$$
"""


# %% tags=["solution"]
class Softmax(sd.layers.Layer):
    def forward(self, X, *, training):
        A = sd.softmax(X)
        return A, A

    def backward(self, G, A):
        return A * (G - (G * A).sum(dim=1, keepdim=True))


print(sd.exercises.check_softmax_layer(Softmax))

# %% [markdown]
r"""
**3. Between the two losses.** The **Huber loss** is $e^2/2$ for an error $e$ no
larger in size than a width $w$. Beyond that it goes on in a straight line, with no jump
in its value or its slope. Write `huber(Z, Y, width)`, which returns the loss and its
gradient. As above, sum over the outputs and average over the examples. Check it with
[`check_huber`][scratchdl.exercises.check_huber].

??? tip "Hint"
    Start from the slope. What is it at $e = w$? Then find the line that has this slope
    and meets the parabola there.

??? success "Solution"
    The line is $w\,(|e| - w/2)$. The slope is the error itself, cut off at $\pm w$, so
    small errors act as in squared error, and an outlier has only a limited pull.
"""


# %% tags=["solution"]
def huber(Z, Y, width):
    error = Z - Y
    line = width * (error.abs() - width / 2)
    costs = torch.where(error.abs() <= width, error**2 / 2, line)
    return costs.sum() / len(Z), error.clamp(-width, width) / len(Z)


print(sd.exercises.check_huber(huber))

# %% [markdown]
r"""
**4. Pixels that cannot get stuck.** With $a = \sigma(z)$ and a target $y$ from 0 to 1,
**binary cross-entropy** is $-y \log a - (1 - y) \log(1 - a)$ for each output.
Write `binary_cross_entropy(Z, Y)`, which returns the loss and its gradient for $Z$,
summed and averaged as before. It must stay finite at $z = \pm 200$. Check it with
[`check_binary_cross_entropy`][scratchdl.exercises.check_binary_cross_entropy].

??? tip "Hint"
    Write both logarithms in terms of $z$, and simplify. Then arrange never to raise $e$
    to a positive power.

??? success "Solution"
    $\log a = z - \log(1 + e^z)$ and $\log(1 - a) = -\log(1 + e^z)$, so the loss is
    $\log(1 + e^z) - y z$. Its slope is $a - y$: the factor $a\,(1 - a)$ has cancelled, so a
    saturated output still gets a gradient.
    Last, $\log(1 + e^z)$ equals $\max(z, 0) + \log(1 + e^{-|z|})$, which cannot
    overflow.
"""


# %% tags=["solution"]
def binary_cross_entropy(Z, Y):
    costs = Z.clamp(min=0) + (1 + (-Z.abs()).exp()).log() - Y * Z
    return costs.sum() / len(Z), (sd.sigmoid(Z) - Y) / len(Z)


print(sd.exercises.check_binary_cross_entropy(binary_cross_entropy))

# %% tags=["build"]
expect_correct(
    sd.exercises.check_prelu(PReLU),
    sd.exercises.check_softmax_layer(Softmax),
    sd.exercises.check_huber(huber),
    sd.exercises.check_binary_cross_entropy(binary_cross_entropy),
)
for part in PReLU(torch.linspace(-0.5, 0.7, 5)), Softmax():
    expect(sd.check_layer(part, probe), f"{part} has the right gradients")
