# %% [markdown]
r"""
# Training deep networks

With [layers](layers.py) as pieces, a network twenty layers deep takes one line to
build. It is much harder to train. Here you watch its gradient vanish and explode, and
then build three tools that most deep networks rely on: Adam, batch norm and the
residual connection. A residual connection makes it easy to start each block of layers so that
it passes its input on unchanged, and from that start the deep network learns much sooner. After
one epoch it reads {{ residual }} of digits that it has not seen, in place of {{ plain }}. After five
the gap is narrower, at {{ residual_long }} against {{ plain_long }}:

{{ race }}

## Twenty layers

We will train many networks, so we fit on a fifth of MNIST's training set, and compare
them on a separate tenth.
"""

# %%
import matplotlib.pyplot as plt
import torch

import scratchdl as sd
from scratchdl import layers

plt.style.use(sd.plots.STYLE)

train_set, _ = sd.load_mnist()
rest, validation_set = train_set.split(len(train_set) // 10, seed=1)
_, fit_set = rest.split(len(train_set) // 5, seed=1)
images, labels = fit_set[:100]

# %% [markdown]
r"""
A **block** is a group of layers that a network repeats. Ours is a ReLU and a linear
layer, and takes `(n, 64)` to `(n, 64)`. `layers.Linear` uses He initialisation, so its weights have
variance $2/d$ for $d$ inputs. To see what a worse start does, we can multiply the
blocks' weights by a `scale`.
"""


# %%
def plain_block():
    return sd.Sequential(layers.ReLU(), layers.Linear(64, 64))


def build(block, depth=20, scale=1, seed=1):
    blocks = [block() for _ in range(depth)]
    first = [layers.Flatten(), layers.Linear(784, 64)]
    last = [layers.ReLU(), layers.Linear(64, 10)]
    model = sd.Sequential(*first, *blocks, *last, seed=seed)
    for each in blocks:
        W = each.parameters()[-2]  # the last is the bias
        W *= scale
    return model


# %% [markdown]
r"""
## Watch the gradient

We run one batch forward and back, and note the size of each block's output $A$ and of
its gradient $G = \partial L / \partial A$. As the size we take the **root mean square**:
square the entries, take their mean, and then its square root.
"""


# %%
def size(X):
    return (X**2).mean().sqrt().item()


def probe(model):
    """The sizes of A and of G at each block."""
    A, caches, outputs, gradients = images, [], [], []
    for layer in model.layers:
        A, cache = layer.forward(A, training=True)
        caches.append(cache)
        outputs.append(size(A))
    _, G = model.loss.forward(A, labels)
    for layer in reversed(model.layers):
        gradients.insert(0, size(G))
        G = layer.backward(G, caches.pop())
    return outputs[2:-2], gradients[2:-2]


# %% alt="Two logarithmic plots against the block number. With He's weights, both the outputs and the gradients stay level. With doubled weights the outputs grow a millionfold on the way forward and the gradients on the way back. With halved weights both shrink as much."
def plot_sizes(probes):
    _, (left, right) = plt.subplots(1, 2, figsize=(6, 3))
    for index, (name, (outputs, gradients)) in enumerate(probes.items()):
        style = ["-", "--", ":"][index]
        left.semilogy(range(1, 21), outputs, style, label=name)
        right.semilogy(range(1, 21), gradients, style)
    left.set(title="size of A, going →", xlabel="block")
    right.set(title="size of G, going ←", xlabel="block")
    for axes in left, right:
        low, high = axes.get_ylim()
        axes.set(xticks=[1, 5, 10, 15, 20], ylim=(low / 8, high * 8))
    plt.figlegend(loc="outside lower center", ncols=3)
    plt.show()


scales = {"He's weights": 1, "doubled": 2, "halved": 0.5}
plain = {k: probe(build(plain_block, scale=s)) for k, s in scales.items()}
plot_sizes(plain)

# %% [markdown]
r"""
### Vanishing and exploding gradients

A factor of two in the weights is a factor of about a million after twenty blocks,
since $2^{20} \approx 10^6$. A gradient that shrinks at every layer until it is too small to learn
from is a **vanishing gradient**. One that grows at every layer is an **exploding gradient**.

Here is why. A block's backward pass is $\partial L / \partial X = (G W) \odot [X > 0]$. An entry
of $G W$ is a sum of $d = 64$ products. The weights are random with mean 0, so when we
square that sum, its cross terms average to 0 and $d$ squares are left. Then the ReLU
sets half of the entries to 0. For an entry $g$ of $G$, a weight $w$, and an entry $g'$
one block earlier,

$$\operatorname{E}[g'^2] = \frac{d}{2} \operatorname{E}[w^2] \operatorname{E}[g^2].$$

He's $\operatorname{E}[w^2] = 2/d$ makes that factor 1. Any other factor is raised to the
power of the depth. A weight's gradient is $G^\top X$. $X$ carries the factors of the
blocks before it, and $G$ those of the blocks after, so every layer is affected:
"""

# %%
for name, scale in scales.items():
    network = build(plain_block, scale=scale)
    network.backprop(images, labels)
    first, last = (network.layers[i].parameters()[0].grad for i in (2, -3))
    print(f"{name:12} first {size(first):.0e}, last {size(last):.0e}")

# %% tags=["build"]
import time

from site_build import (
    expect,
    expect_correct,
    expect_on_full_data,
    quote,
    run_details,
    table,
)

began = time.perf_counter()


def growth_back(probed):
    return probed[1][0] / probed[1][-1]


level, doubled, halved = map(growth_back, plain.values())
expect(0.1 < level < 10, "He's weights keep the gradient level")
expect(doubled > 1e5 and halved < 1e-5, "it explodes, and vanishes")
expect(max(size(first), size(last)) < 1e-6, "no layer escapes")

# %% [markdown]
r"""
A good initialisation may not last, because training changes the weights. We need steps that do
not depend on the gradient's size, and layers that keep that size under control.
[In the lab](../lab.md#vanishing), sigmoids make the gradient vanish in eight layers.

## A narrow valley

We begin with the steps. Here is a loss with only two parameters, so that we can draw it:

$$L = \tfrac{1}{2} \big(\theta_1^2 + 100\,\theta_2^2\big)$$

Its gradient is $(\theta_1, 100\,\theta_2)$, so an SGD step multiplies $\theta_1$ by
$1 - \eta$ and $\theta_2$ by $1 - 100\,\eta$. Above $\eta = 0.02$ the second factor is
below $-1$, and $\theta_2$ bounces ever higher up the walls. Below that learning rate, $\theta_1$
shrinks by at most 2% a step. **The steepest direction limits the learning rate, and the flattest
decides how many steps we need.** A loss whose **curvature**, or second derivative, differs this much
between directions is called **ill-conditioned**.

We give each optimizer 60 steps, at the best of 41 learning rates from 0.001 to 10.
"""

# %%
steepness = torch.tensor([1.0, 100.0])


def valley(theta):
    return (steepness * theta**2).sum(dim=-1) / 2


def descend(rule, lr, factor=1):
    """The (61, 2) path down the loss `factor * valley`."""
    theta = torch.tensor([-10.0, 1.0])
    optimizer, path = rule([theta], lr), [theta.clone()]
    for _ in range(60):
        theta.grad = factor * steepness * theta
        optimizer.step()
        path.append(theta.clone())
    return torch.stack(path)


def final_loss(path):
    return valley(path[-10:]).mean().nan_to_num(torch.inf).item()


def best_rate(rule):
    rates = torch.logspace(-3, 1, 41).tolist()
    return min(rates, key=lambda lr: final_loss(descend(rule, lr)))


def momentum(parameters, lr):
    return sd.SGD(parameters, lr, momentum=0.9)


for name, rule in {"SGD": sd.SGD, "momentum": momentum}.items():
    lr = best_rate(rule)
    print(f"{name:8} lr {lr:.3f}, loss {final_loss(descend(rule, lr)):.2f}")

# %% [markdown]
r"""
Momentum still swings from wall to wall, but the gentle slope adds up in its velocity, so it
travels along the floor far faster. It still has one learning rate for all the parameters.

## Adam

Why not give each parameter a learning rate of its own? Divide its gradient $g$ by that
gradient's usual size, and steep and flat directions move alike. This is an **adaptive learning rate**.
For the usual size we keep a **running mean**, or **exponential moving average**, $v$ of $g^2$.
For momentum we keep a running mean $m$ of $g$. Both have the parameter's shape and start at 0.
(This $v$ is not momentum's velocity.)

$$\begin{aligned}
m &\leftarrow \beta_1 m + (1 - \beta_1)\,g \\
v &\leftarrow \beta_2 v + (1 - \beta_2)\,g^2
\end{aligned}$$

With the usual $\beta_1 = 0.9$ and $\beta_2 = 0.999$, $m$ remembers about ten steps and
$v$ about a thousand.

### The bias correction

Starting at 0 makes both too small at first. If every gradient is 5, then $m$ is 0.5 after one step and
0.95 after two, far from the mean of 5. To see by how much, write out every update. After
$t$ steps,

$$m = (1 - \beta_1) \big(g_t + \beta_1 g_{t-1} + \dots + \beta_1^{t-1} g_1\big).$$

In a true mean, the weights add up to 1. Multiply these out, and all but two terms
cancel:

$$(1 - \beta_1) \big(1 + \beta_1 + \dots + \beta_1^{t-1}\big) = 1 - \beta_1^t$$

So we divide by that sum: $0.5 / 0.1$ and $0.95 / 0.19$ are both 5. This is the
**bias correction**, where "bias" means a systematic error and not a layer's $b$. We correct $v$ in
the same way. This gives Kingma and Ba's **Adam**, with a tiny $\epsilon$ in case $v$ is 0:

$$\begin{gathered}
\hat m = \frac{m}{1 - \beta_1^t}, \qquad \hat v = \frac{v}{1 - \beta_2^t} \\
\theta \leftarrow \theta - \eta\,\frac{\hat m}{\sqrt{\hat v} + \epsilon}
\end{gathered}$$
"""


# %%
class Adam:
    def __init__(self, parameters, lr):
        self.parameters, self.lr, self.t = list(parameters), lr, 0
        self.m = [torch.zeros_like(theta) for theta in self.parameters]
        self.v = [torch.zeros_like(theta) for theta in self.parameters]

    def step(self, beta1=0.9, beta2=0.999):
        self.t += 1
        for theta, m, v in zip(self.parameters, self.m, self.v, strict=True):
            m += (1 - beta1) * (theta.grad - m)  # the same rule, in place
            v += (1 - beta2) * (theta.grad**2 - v)
            m_hat = m / (1 - beta1**self.t)
            v_hat = v / (1 - beta2**self.t)
            theta -= self.lr * m_hat / (v_hat.sqrt() + 1e-8)


print("first step:", descend(Adam, lr=0.1).diff(dim=0)[0])

# %% [markdown]
r"""
The gradient was $(-10, 100)$, and both parameters moved by $\eta$. So Adam's learning rate is
roughly the distance that each parameter moves in a step. The errors in $m$ and $v$ do not cancel each
other: without the bias correction, this step would be
$(1 - \beta_1) / \sqrt{1 - \beta_2} \approx 3$ times as large.
"""

# %% alt="Three paths over the contours of a long, narrow valley. SGD zigzags at first, then creeps along the floor and stops short of the minimum. Momentum and Adam swing from side to side, overshoot, and end near the minimum."
rules = {"SGD": sd.SGD, "momentum": momentum, "Adam": Adam}
best = {name: best_rate(rule) for name, rule in rules.items()}
paths = {name: descend(rule, best[name]) for name, rule in rules.items()}

across, up = torch.linspace(-11, 5, 80), torch.linspace(-1.3, 1.3, 40)
heights = valley(torch.cartesian_prod(across, up)).reshape(80, 40).T
_, panels = plt.subplots(3, sharex=True, figsize=(6, 5))
for axes, (name, path) in zip(panels, paths.items(), strict=True):
    axes.contour(across, up, heights, [1, 5, 20, 50, 100], colors="0.8")
    axes.plot(*path.T, ".-", linewidth=0.8, markersize=4)
    axes.plot(0, 0, "*", markersize=12)
    title = f"{name}: lr {best[name]:.2g}, loss {final_loss(path):.2g}"
    axes.set(title=title, ylabel=r"$\theta_2$")
    axes.grid(False)
plt.xlabel(r"$\theta_1$")
plt.show()

# %% [markdown]
r"""
Momentum and Adam both reach the minimum, at the star, while SGD is still on its way. One valley
cannot tell us which of the two is better. This one favours Adam, since it runs along an axis. Adam
scales each parameter separately, which would not help in a valley that runs diagonally.

Adam's main advantage shows when the gradient vanishes. Multiply the loss by a
ten-thousandth, and keep the same learning rates:
"""

# %%
for name, rule in rules.items():
    faint = descend(rule, best[name], factor=1e-4)
    print(f"{name:8} ends at theta1 = {faint[-1, 0]:6.2f}")

# %% tags=["build"]
ends = {name: final_loss(path) for name, path in paths.items()}
expect(ends["SGD"] > 10 * max(ends["momentum"], ends["Adam"]), "SGD lags")
expect(all(1e-3 < lr < 9 for lr in best.values()), "no rate is at an end")
expect((faint - paths["Adam"]).abs().max() < 0.01, "Adam ignores the factor")
for name in ("SGD", "momentum"):
    expect(descend(rules[name], best[name], 1e-4)[-1, 0] < -9.8, "it stays")
expect(
    descend(Adam, 0.1).diff(dim=0)[0].abs().sub(0.1).abs().max() < 1e-5,
    "the first step is lr long",
)

# %% [markdown]
r"""
The other two have hardly left the start at $-10$. Adam takes the same path as before,
because the factor is in both $\hat m$ and $\sqrt{\hat v}$, and cancels.

### AdamW

[Weight decay](overfitting.py) adds $\lambda \theta$ to the gradient. Adam would divide
that by $\sqrt{\hat v}$ too, so that weights with large gradients would hardly decay.
Loshchilov and Hutter's **AdamW** keeps it out of the gradient, and shrinks every weight
by the same share before each step. This is called **decoupled weight decay**:

$$\theta \leftarrow (1 - \eta \lambda)\,\theta$$
"""


# %%
class AdamW(Adam):
    def step(self, weight_decay=0.01):
        for theta in self.parameters:
            theta *= 1 - self.lr * weight_decay
        super().step()


# %% [markdown]
r"""
## Batch norm

Now for the layers. If the outputs' size drifts from block to block, we can reset it in
each block. Ioffe and Szegedy's **batch normalisation** shifts and scales each column of
$X$, shape `(n, d)`, to a mean of 0 and a variance of 1 over the batch. The column
$(10, 30)$ becomes $(-1, 1)$, and so does $(1000, 3000)$.

Columns do not mix, so follow just one, with entries $x_1$ to $x_n$:

$$\begin{aligned}
m &= \tfrac{1}{n} \textstyle\sum_i x_i && \text{mean} \\
s^2 &= \tfrac{1}{n} \textstyle\sum_i (x_i - m)^2 && \text{variance} \\
r &= \sqrt{s^2 + \epsilon} && \text{std. dev.} \\
\hat x_i &= (x_i - m) / r \\
a_i &= \gamma \hat x_i + \beta
\end{aligned}$$

The column's two parameters, $\gamma$ and $\beta$, let the network learn another standard
deviation and mean if it needs them. (This $m$ and this $\beta$ are not Adam's.)

### Its backward pass

We are given $g_i = \partial L / \partial a_i$. The last line is a tiny linear layer, so

$$\frac{\partial L}{\partial \gamma} = \sum_i g_i \hat x_i, \qquad
\frac{\partial L}{\partial \beta} = \sum_i g_i,$$

and $\partial L / \partial \hat x_i = \gamma g_i$. The input is harder. Nudging one
entry $x_j$ moves the mean and the standard deviation, and through them *every* output. Take these
one at a time.

**The mean** holds $x_j$ once, so $\partial m / \partial x_j = 1/n$.

**The variance** is made of the differences $x_i - m$. The slope of each for $x_j$ is
$[i = j] - 1/n$, where the bracket is 1 if $i = j$ and else 0:

$$\begin{aligned}
\frac{\partial s^2}{\partial x_j}
&= \frac{2}{n} \sum_i (x_i - m) \Big([i = j] - \frac{1}{n}\Big) \\
&= \frac{2}{n} (x_j - m)
\end{aligned}$$

The $1/n$ part drops out because differences from a mean add up to 0.

**The standard deviation** is a square root, whose slope is $1 / (2r)$:

$$\frac{\partial r}{\partial x_j} = \frac{x_j - m}{n r} = \frac{\hat x_j}{n}$$

**The normalised entry** is $x_i - m$ times $1/r$, so the
[product rule](one-neuron.py#the-product-rule) gives

$$\begin{aligned}
\frac{\partial \hat x_i}{\partial x_j}
&= \frac{[i = j] - 1/n}{r} - \frac{x_i - m}{r^2} \cdot \frac{\hat x_j}{n} \\
&= \frac{1}{r} \Big([i = j] - \frac{1}{n} - \frac{\hat x_i \hat x_j}{n}\Big).
\end{aligned}$$

**The loss** depends on $x_j$ through all the $\hat x_i$. So multiply by $\gamma g_i$ and sum
over $i$. The bracket picks out $g_j$, and the other two terms become means over the
batch, which we write with a bar:

$$\frac{\partial L}{\partial x_j}
= \frac{\gamma}{r} \big(g_j - \overline{g} - \hat x_j\,\overline{g \hat x}\big)$$

The two subtractions remove the parts of the gradient that would shift or stretch the whole
column. Such a change has no effect, because the layer would undo it.

At inference, an image's answer must not depend on the others in its batch. So during training the
layer keeps running means of $m$ and $s^2$, and at inference it uses those **running statistics**. They
are not learned by gradient descent, so our `parameters` method returns only $\gamma$ and $\beta$.
"""


# %%
class BatchNorm(layers.Layer):
    def __init__(self, d):
        self.gamma, self.beta = torch.ones(d), torch.zeros(d)
        self.mean, self.variance = torch.zeros(d), torch.ones(d)

    def parameters(self):
        return [self.gamma, self.beta]

    def forward(self, X, *, training):
        m, s2 = self.mean, self.variance
        if training:
            m = X.mean(dim=0)  # (d,), like s2 and r
            s2 = ((X - m) ** 2).mean(dim=0)
            self.mean = 0.9 * self.mean + 0.1 * m
            self.variance = 0.9 * self.variance + 0.1 * s2
        r = (s2 + 1e-5).sqrt()
        X_hat = (X - m) / r
        return self.gamma * X_hat + self.beta, (X_hat, r)

    def backward(self, G, cache):
        X_hat, r = cache
        self.gamma.grad = (G * X_hat).sum(dim=0)
        self.beta.grad = G.sum(dim=0)
        shift, stretch = G.mean(dim=0), (G * X_hat).mean(dim=0)
        return self.gamma / r * (G - shift - X_hat * stretch)


rows = torch.randn(8, 5, generator=torch.Generator().manual_seed(1))
norm = BatchNorm(5)
norm.gamma += rows[0]  # so that each column has a scale of its own
print(sd.check_layer(norm, rows))

# %% [markdown]
r"""
Put it at the start of each block, and try the three scales again.
"""


# %% alt="With batch norm, the outputs stay level at all three scales of the weights. The three gradient lines lie on one another, and rise steadily on the way back from block 20 to block 1."
def norm_block():
    return sd.Sequential(BatchNorm(64), layers.ReLU(), layers.Linear(64, 64))


normed = {k: probe(build(norm_block, scale=s)) for k, s in scales.items()}
plot_sizes(normed)

# %% tags=["build"]
expect(sd.check_layer(norm, rows), "batch norm's gradients are right")
growths = [growth_back(probed) for probed in normed.values()]
expect(max(growths) < 1.3 * min(growths), "the scale no longer compounds")
expect(15 < growths[0] < 150, "the gradient grows on the way back")
for outputs, _ in normed.values():
    expect(max(outputs) < 2 * min(outputs), "the outputs stay level")
quote(norm_growth=f"{growths[0]:.0f}")

# %% [markdown]
r"""
The factors of a million are gone. If one block's weights scale the outputs up or down, the next
block's batch norm scales them back. But the gradient is not level. It grows {{ norm_growth }}
times on the way back, at any scale. A ReLU's outputs are never negative, so part of their size
is just their mean. The linear layer turns that mean into a constant in each column. Batch norm
takes that part away and then scales up what is left, and so it scales up the gradient too, a
little in every block.

### Where it helps

If the scale is no longer multiplied from block to block, a badly chosen scale should do less harm.
We test that on six blocks, where the gradient has less room to grow. We train for an epoch with Adam
and cosine decay, at every pair of three scales and three learning rates.
"""


# %% alt="Two grids of validation accuracy, by the scale of the weights and the learning rate. Without batch norm, only He's scale at the two lower learning rates does well. With it, most of the nine settings do."
def fit(model, lr, epochs=1, rule=Adam):
    """Return the validation accuracy, and the loss at each step."""
    history = sd.train(
        model,
        sd.Batches(fit_set, 100, shuffle=True, seed=1),
        rule(model.parameters(), lr),
        epochs,
        schedule=sd.cosine_decay,
        progress=False,
    )
    return sd.accuracy(model, validation_set), history.batch_loss


def try_all(block, axes, scales=(0.25, 1, 4), rates=(0.001, 0.01, 0.1)):
    grid = torch.zeros(3, 3)
    for i, scale in enumerate(scales):
        for j, lr in enumerate(rates):
            grid[i, j], _ = fit(build(block, 6, scale), lr)
            axes.text(j, i, f"{grid[i, j]:.0%}", ha="center", va="center")
    axes.imshow(grid, cmap="Blues", vmin=0.3, vmax=1.6, aspect="auto")
    axes.set_xticks(range(3), rates)
    axes.set_yticks(range(3), scales)
    axes.set(xlabel="learning rate")
    axes.grid(False)
    return grid


_, (left, right) = plt.subplots(1, 2, figsize=(6, 2.8))
plain_grid, norm_grid = try_all(plain_block, left), try_all(norm_block, right)
left.set(title="plain", ylabel="scale of the weights")
right.set(title="batch norm")
plt.show()

# %% tags=["build"]
for holds, claim in [
    (norm_grid.mean() > plain_grid.mean() + 0.15, "batch norm forgives"),
    ((norm_grid.max() - plain_grid.max()).abs() < 0.05, "the best are close"),
]:
    expect_on_full_data(holds, f"{claim}: {plain_grid}, {norm_grid}")
quote(
    plain_best=f"{plain_grid.max():.0%}",
    norm_best=f"{norm_grid.max():.0%}",
    plain_mean=f"{plain_grid.mean():.0%}",
    norm_mean=f"{norm_grid.mean():.0%}",
)

# %% [markdown]
r"""
These are validation accuracies. The best of each grid are close, at {{ plain_best }} and
{{ norm_best }}. But pick a square at random, and on average you get {{ plain_mean }} without
batch norm and {{ norm_mean }} with it.
**With batch norm, a bad scale or a high learning rate does less harm.** That matters most in a
large network, where you cannot afford nine tries.

## The residual connection

Gradients vanish and explode because they are a product of many factors. He, Zhang, Ren and Sun's
**residual connection**, or **skip connection**, adds the input of each block $f$ to its output. Then
$f$ only has to learn a change to its input. A network of such blocks is a **residual network**, or
**ResNet**.

$$A = X + f(X)$$

$X$ now reaches the loss by two routes, so its gradient is the sum of two: $G$ itself,
and what $f$'s backward pass makes of $G$. The first route passes no weight and no ReLU,
all the way from the loss to the first block.
"""


# %% alt="Sizes with batch norm, with and without residual connections. With them the outputs grow slowly with depth, and the gradient changes much less from the last block to the first."
class Residual(layers.Layer):
    def __init__(self, f):
        self.f = f

    def forward(self, X, *, training):
        change, cache = self.f.forward(X, training=training)
        return X + change, cache

    def backward(self, G, cache):
        return G + self.f.backward(G, cache)


def residual_block():
    return Residual(norm_block())


bypassed = probe(build(residual_block))
plot_sizes({"batch norm": normed["He's weights"], "and residual": bypassed})

# %% tags=["build"]
wide = torch.randn(8, 64, generator=torch.Generator().manual_seed(1))
checked = Residual(
    sd.Sequential(layers.Tanh(), layers.Linear(64, 64), seed=1)
)
expect(sd.check_layer(checked, wide), "the residual's gradients are right")
expect(growth_back(bypassed) < growths[0] / 3, "the gradient grows less")
expect(2 < bypassed[0][-1] / bypassed[0][0] < 10, "the outputs grow slowly")
quote(residual_growth=f"{growth_back(bypassed):.0f}")

# %% [markdown]
r"""
Each block adds a change of about the same size to a sum that keeps growing, so later
blocks disturb it less and less. The gradient now grows {{ residual_growth }} times in
all.

A residual connection also allows a simpler remedy than batch norm: start each block's weights at
zero. Then $A = X$, and the block is the **identity function**, which returns its input unchanged. So
the deep network begins as a shallow one, and each block starts to contribute as it learns.

## Which of them trains?

Sizes at the start are only a clue, so we train twenty blocks of each kind, for one epoch and then
again from the start for five. The baseline is a network with no blocks at all, which has one
hidden layer. It and the plain network each get the best of three learning rates, for one epoch
and for five. To save time the residual networks get one learning rate, and a search could only
help them.
"""


# %%
def bare_block():
    return Residual(plain_block())


def contest(epochs, rates, *design):
    """The best learning rate, with its accuracy and its losses."""
    runs = {lr: fit(build(*design), lr, epochs) for lr in rates}
    lr = max(rates, key=lambda lr: runs[lr][0])
    return lr, *runs[lr]


entrants = {  # learning rates, block, depth, scale
    "no blocks": ([0.005, 0.015, 0.05], plain_block, 0, 1),
    "plain": ([0.0005, 0.0015, 0.005], plain_block, 20, 1),
    "residual, batch norm": ([0.01], residual_block, 20, 1),
    "residual, from zero": ([0.003], bare_block, 20, 0),
}
short = {name: contest(1, *entrant) for name, entrant in entrants.items()}
long = {name: contest(5, *entrant) for name, entrant in entrants.items()}

# %% name="race" alt="Training loss against the step for four networks, over five epochs. The plain deep network falls slowly and stays highest. The two residual networks fall nearly as fast as the shallow one."
for index, (name, (_, _, losses)) in enumerate(long.items()):
    smooth = torch.tensor(losses).unfold(0, 10, 1).mean(dim=1)
    plt.plot(smooth, [":", "--", "-.", "-"][index], label=name)
plt.xlabel("step")
plt.ylabel("loss, smoothed over ten steps")
plt.ylim(0, 2.5)
plt.legend()
plt.show()

# %% tags=["build"]
table(
    ["Network", "1 epoch", "5 epochs"],
    [
        [k, *(f"{s:.1%} at {lr:g}" for lr, s, _ in (short[k], long[k]))]
        for k in entrants
    ],
)
run_details("seed 1", time.perf_counter() - began)
scores = torch.tensor([[short[k][1], long[k][1]] for k in entrants])
shallow, deep, with_norm, from_zero = scores
for bypass in with_norm, from_zero:
    early, late = bypass - deep
    for holds, claim in [
        (early > 0.05, "residual networks learn sooner"),
        (0.005 < late < early / 2, "the gap narrows, but is still there"),
        ((bypass - shallow).abs().max() < 0.04, "they are near the shallow"),
    ]:
        expect_on_full_data(holds, f"{claim}: {scores}")
expect_on_full_data(
    (with_norm - from_zero).abs().max() < 0.025, "a zero start does as well"
)
expect_on_full_data(
    (deep < shallow).all()
    and sum(long["plain"][2][-100:]) > sum(long["no blocks"][2][-100:]),
    "plain blocks do worse than none, in training too",
)
quote(
    plain=f"{deep[0]:.0%}",
    residual=f"{from_zero[0]:.0%}",
    plain_long=f"{deep[1]:.1%}",
    residual_long=f"{from_zero[1]:.1%}",
)

# %% [markdown]
r"""
The table gives each validation accuracy with its learning rate. Twenty plain blocks do worse than none,
even with He initialisation and Adam. This is not overfitting, because their training loss is
higher too. They do learn, but slowly: five epochs close most of the gap. Both residual networks
learn nearly as fast as the network with no blocks.

### The connection or the start?

"Residual, from zero" differs from "plain" in two ways: it has residual connections, and its
blocks start as the identity. To see which one helps, we try each without the other.

A plain block can start as the identity too, if its $W$ is the identity matrix. Its ReLU sets negative
entries to 0, but after the first block there are none left. And a residual block can start with He's
weights. We train both for one epoch, and give the second the best of three learning rates.
"""


# %%
def plain_from_identity():
    model = build(plain_block, scale=0)
    for each in model.layers[2:-2]:
        W = each.parameters()[-2]
        W += torch.eye(64)
    return model


start_only, _ = fit(plain_from_identity(), lr=0.003)
_, connection_only, _ = contest(1, [0.001, 0.003, 0.01], bare_block)
print(f"plain, from the identity    {start_only:.1%}")
print(f"residual, from He's weights {connection_only:.1%}")

# %% tags=["build"]
neither, both = deep[0], from_zero[0]
table(
    ["Blocks", "From He's weights", "From the identity"],
    [
        ["plain", f"{neither:.1%}", f"{start_only:.1%}"],
        ["residual", f"{connection_only:.1%}", f"{both:.1%}"],
    ],
)
at_first = plain_from_identity()(images), build(bare_block, scale=0)(images)
expect(torch.allclose(*at_first), "the two identity starts are one function")
for holds, claim in [
    (start_only > neither + 0.05, "the start alone helps"),
    (abs(start_only - both) < 0.03, "about as much as with the connection"),
    (connection_only < neither - 0.1, "the connection alone does harm"),
]:
    expect_on_full_data(holds, f"{claim}: {start_only}, {connection_only}")

# %% [markdown]
r"""
**What helps here is starting near the identity.** From that start, twenty blocks learn about equally
well with residual connections and without. With He's weights, the connections alone make things worse:
each block adds a change as large as its input, so the outputs explode, as exercise 4 shows.
Recorded runs with another seed, and for five epochs, gave the same result, though the gaps are
smaller after five epochs.

Why use residual connections, then? They make that start easy. The identity matrix works only
for a block as simple as ours, but any residual block becomes the identity when its last layer
is zero. With batch norm, a residual network also starts nearer the identity: as we saw, its
later blocks change their input less and less.

Depth has gained almost nothing here. We have shown that a deep network can be trained, and
not that it is better. To do better on images, the layers must suit images, and
that is the job of the next tutorial, [Convolutions](convolutions.py).

## The same run with the package

The pieces are [`sd.Adam`][scratchdl.Adam], [`sd.AdamW`][scratchdl.AdamW],
[`layers.BatchNorm`][scratchdl.layers.BatchNorm] and
[`layers.Residual`][scratchdl.layers.Residual]. The package's batch norm also takes images, as the
next tutorial shows. Like PyTorch's, it multiplies the variance in its running statistics by
$n / (n - 1)$, since a batch lies closer to its own mean than to the mean of all the data.
"""


# %%
def package_block():
    return layers.Residual(
        layers.BatchNorm(64), layers.ReLU(), layers.Linear(64, 64)
    )


our_lr, *ours = short["residual, batch norm"]
theirs = fit(build(package_block), our_lr, rule=sd.Adam)
for name, (accuracy, losses) in {"ours": ours, "package": theirs}.items():
    print(f"{name:7} third loss {losses[2]:.3f}, accuracy {accuracy:.1%}")

for rule, twin in (Adam, sd.Adam), (AdamW, sd.AdamW):
    gap = (descend(rule, 0.1) - descend(twin, 0.1)).abs().max()
    print(f"{rule.__name__:5} gap in the valley {gap:.0e}")

# %% tags=["build"]
expect(abs(ours[1][2] / theirs[1][2] - 1) < 0.01, "the runs start alike")
expect_on_full_data(abs(ours[0] - theirs[0]) < 0.015, "and end alike")
for rule, twin in (Adam, sd.Adam), (AdamW, sd.AdamW):
    gap = (descend(rule, 0.1) - descend(twin, 0.1)).abs().max()
    expect(gap < 1e-3, f"the package's {rule.__name__} takes the same steps")

# %% [markdown]
r"""
The two runs agree. Any small gap in the accuracy comes from that factor in the variance, and
from rounding.

## Exercises

**1. RMSProp.** An older optimizer, **RMSProp**, divides the gradient itself by $\sqrt{v} + 10^{-8}$,
where $v$ is a running mean of its square. It has no momentum and no bias correction. Write
`rmsprop_step(theta, v, g, lr, beta)`, which returns the new `theta` and the new `v` and
changes no input. Check it with
[`check_rmsprop_step`][scratchdl.exercises.check_rmsprop_step]. How large is its first
step, with $\beta = 0.99$?

??? tip "Hint"
    Update `v` first, as Adam does.

??? success "Solution"
    After one step $v = 0.01\,g^2$, so the step is $10\,\eta$. Adam's bias correction
    prevents such a large first step.
"""


# %% tags=["solution"]
def rmsprop_step(theta, v, g, lr, beta):
    v = beta * v + (1 - beta) * g**2
    return theta - lr * g / (v.sqrt() + 1e-8), v


print(sd.exercises.check_rmsprop_step(rmsprop_step))

# %% [markdown]
r"""
**2. Gradient clipping.** A simple remedy for an exploding gradient is to limit its norm, which
is called **gradient clipping**. Write `clip(grad_W, grad_b, limit)`. Think of all their entries
as one vector. If its norm is above `limit`, scale it down to that norm and keep its direction.
Return the two gradients, and change no input. Check it with
[`check_gradient_clipping`][scratchdl.exercises.check_gradient_clipping].

??? tip "Hint"
    A vector's norm is the root of its sum of squares. Both gradients need the same
    factor, and it is never above 1.

??? success "Solution"
    Clipping each entry or each tensor by itself would turn the step in another
    direction. Dividing by the larger of the norm and the limit also copes with a
    gradient of zero.
"""


# %% tags=["solution"]
def clip(grad_W, grad_b, limit):
    length = ((grad_W**2).sum() + (grad_b**2).sum()).sqrt()
    factor = limit / max(length, limit)
    return factor * grad_W, factor * grad_b


print(sd.exercises.check_gradient_clipping(clip))

# %% [markdown]
r"""
**3. Layer norm.** Transformers use **layer normalisation**, which normalises each *example* over
its own $d$ features, and not each feature over the batch. Write `layer_norm(X, G)`, with
$\epsilon = 10^{-5}$ and no $\gamma$ or $\beta$. It returns the output $A$ and, given
$G = \partial L / \partial A$, the gradient for $X$. All are `(n, d)`. Check it with
[`check_layer_norm`][scratchdl.exercises.check_layer_norm]. Why does it need no running means?

??? tip "Hint"
    Go through batch norm's derivation with a row in place of a column. Each mean must
    keep the shape `(n, 1)`.

??? success "Solution"
    No example depends on another, so it can do the same in training and at inference, even
    with a batch of one.
"""


# %% tags=["solution"]
def layer_norm(X, G):
    def mean(rows):
        return rows.mean(dim=1, keepdim=True)

    centred = X - mean(X)
    r = (mean(centred**2) + 1e-5).sqrt()
    A = centred / r
    return A, (G - mean(G) - A * mean(G * A)) / r


print(sd.exercises.check_layer_norm(layer_norm))

# %% [markdown]
r"""
**4. Why start at zero?** Give a network of `bare_block`s He's weights.
Predict how much its outputs grow from the first block to the last, and then `probe` it.
And why does a zero start work here, when it once
[left all the units alike](when-training-goes-wrong.py#3-all-weights-start-at-zero)?

??? tip "Hint"
    With He's weights, $f(X)$ has about the mean square of $X$. The mean squares of
    unrelated terms add.

??? success "Solution"
    Each block doubles the mean square, so 19 more blocks multiply the size by about
    $\sqrt{2^{19}} \approx 700$. At scale 0 every block starts by changing nothing. This
    zero start does not leave the units alike, since each adds to a different column of
    $X$ and so gets a different gradient.
"""

# %% tags=["solution"]
for scale in (1, 0):
    unnormed = build(bare_block, scale=scale)
    sizes, _ = probe(unnormed)
    print(f"scale {scale}: they grow {sizes[-1] / sizes[0]:.0f} times")

# %% tags=["build"]
expect(sizes[-1] == sizes[0], "at scale 0 the outputs are level")
grad_W = unnormed.layers[2].parameters()[0].grad
expect(not grad_W[0].allclose(grad_W[1]), "the units get different gradients")
sizes, _ = probe(build(bare_block))
expect(200 < sizes[-1] / sizes[0] < 2500, "they grow about 700 times")
expect_correct(
    sd.exercises.check_rmsprop_step(rmsprop_step),
    sd.exercises.check_gradient_clipping(clip),
    sd.exercises.check_layer_norm(layer_norm),
)
