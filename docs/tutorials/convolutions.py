# %% [markdown]
r"""
# Convolutions

An MLP does not know that it is looking at a picture. It has a weight for each pixel, so a
stroke that it has learned in one position is new to it in any other. Here you build a layer
that looks for the same small pattern everywhere, and derive its gradients. With it you make a
**convolutional neural network**, or **CNN**, which reads {{ one_epoch }} of the test digits
after one epoch, and {{ accuracy }} in the end. These are all that it gets wrong, out of
{{ tested }}:

{{ misses }}

## A filter by hand

Lay the weights $(-1, 0, 1)$ over the first three pixels of the row $(0, 0, 0, 1, 1, 1)$.
Multiply and add, and you get 0. Slide them one pixel along and you get 1, then 1 again,
then 0. The answer $(0, 1, 1, 0)$ is large just where paper turns to ink.

Such a set of weights is a **filter**, or **kernel**, and the pixels under it are a **patch**.
On an image we use a square filter $W$, with its corner at each row $r$ and column $c$ in turn:

$$A_{rc} = \sum_{u,v} W_{uv}\,X_{r+u,\,c+v}$$

This is a **convolution**, and $A$ is a **feature map**: a picture of where the pattern is.
(Mathematicians call it **cross-correlation**, and flip the filter first for a convolution.)
A 3 × 3 filter fits in $28 - 3 + 1 = 26$ positions along each side of a digit.
"""

# %%
import time

import matplotlib.pyplot as plt
import torch

import scratchdl as sd
from scratchdl import layers

plt.style.use(sd.plots.STYLE)

train_set, test_set = sd.load_mnist()


def slide(image, W):
    size = len(W)
    A = torch.zeros(image.shape[0] - size + 1, image.shape[1] - size + 1)
    for r in range(A.shape[0]):
        for c in range(A.shape[1]):
            A[r, c] = (W * image[r : r + size, c : c + size]).sum()
    return A


# %% alt="A handwritten zero and two feature maps of it. The first is red along the left edge of each vertical stroke and blue along the right. The second is red along the top of each horizontal stroke and blue beneath."
def show_maps(maps, titles=None, columns=8):
    """Red is positive and blue negative, on a scale for each map."""
    rows = len(maps) // columns
    _, grid = plt.subplots(rows, columns, figsize=(6, 6.6 * rows / columns))
    for index, (axes, A) in enumerate(zip(grid.flat, maps, strict=True)):
        limit = A.abs().max().clamp(min=1e-6)
        axes.imshow(A, cmap="RdBu_r", vmin=-limit, vmax=limit)
        axes.set(xticks=[], yticks=[])
        axes.set_title(titles[index] if titles else "", size=13)
    plt.show()


digit = train_set.images[1, 0]
edge = torch.tensor([[-1.0, 0, 1], [-1, 0, 1], [-1, 0, 1]])
show_maps(
    [digit, slide(digit, edge), slide(digit, edge.T)],
    ["the digit", "vertical edges", "horizontal edges"],
    columns=3,
)

# %% [markdown]
r"""
The same nine weights find an edge wherever it is, which is **weight sharing**. Move the digit, and
the feature map moves with it, which is **translation equivariance**. We
chose these weights, but a network can learn its own.

## Many filters, many channels

A **convolutional layer** has $h$ filters, so its output is a stack of $h$ feature maps, called
**channels**. The next layer takes that stack as its image. So a filter has a square of weights
for each input channel, and sums over them all. That lets it find a pattern of patterns, such as
a horizontal edge that meets a vertical one. Each filter also has a bias.

| Tensor | Shape |
| --- | --- |
| Images $X$ | `(n, channels, height, width)` |
| Filters $W$ | `(h, channels, size, size)` |
| Biases $b$ | `(h,)` |
| Feature maps $A$ | `(n, h, rows, columns)` |

The clearest way to write this is with loops. We try them with a different size for each axis,
so that we would notice if two axes were swapped.
"""


# %%
def by_loops(X, W, b):
    def one_map(image, weights):
        pairs = zip(image, weights, strict=True)  # one for each channel
        return sum(slide(channel, square) for channel, square in pairs)

    maps = [torch.stack([one_map(x, w) for w in W]) for x in X]
    return torch.stack(maps) + b[:, None, None]  # b as (h, 1, 1)


def random(*shape, seed):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed))


probe = random(2, 5, 10, 8, seed=1)
filters, biases = random(4, 5, 3, 3, seed=2), random(4, seed=3)
looped = by_loops(probe, filters, biases)
print(tuple(probe.shape), "becomes", tuple(looped.shape))

# %% [markdown]
r"""
## One matrix product

Those loops make a Python call for every number in the output, which is far too slow to
train. But look at what each call does: it multiplies a patch by a filter, entry by entry,
and adds. That is what a linear layer's unit does with a row of its input.

So copy every patch into a row of a matrix $U$. For a 3 × 3 image and a 2 × 2 filter there
are four:

$$\begin{pmatrix} 1 & 2 & 3 \\ 4 & 5 & 6 \\ 7 & 8 & 9 \end{pmatrix} \to
U = \begin{pmatrix} 1 & 2 & 4 & 5 \\ 2 & 3 & 5 & 6 \\ 4 & 5 & 7 & 8 \\ 5 & 6 & 8 & 9 \end{pmatrix}$$

This copying is known as **im2col**. Now read $U$ by columns. The first, $(1, 2, 4, 5)$, is the
top left pixel of every patch, and that is simply a slice of the image. So we need one slice for
each **place** $(u, v)$ in the filter, however large the image is. The square that a patch
covers is its **window**.
"""


# %%
def places(X, size, stride=1):
    """For each place in a window, a view of that pixel of every window."""
    rows, columns = X.shape[2] - size + 1, X.shape[3] - size + 1
    return [
        X[:, :, u : u + rows : stride, v : v + columns : stride]
        for u in range(size)
        for v in range(size)
    ]


def patches(X, size):
    """Shape (n, rows, columns, d), where d is channels * size * size."""
    # Stacked, the shape is (n, channels, places, rows, columns).
    stacked = torch.stack(places(X, size), dim=2)
    return stacked.flatten(1, 2).movedim(1, 3)


nine = torch.arange(1, 10).reshape(1, 1, 3, 3)
print(patches(nine, size=2).reshape(4, 4))

# %% [markdown]
r"""
The **stride** is the distance in pixels from one window to the next, and stays 1 until we come to
pooling. `movedim(1, 3)` moves axis 1 to the end.

Now flatten each filter into a row of $W$, in the same order. Entry $(i, j)$ of $U W^\top$
is the sum of patch $i$ times filter $j$: the same terms that the loops add. **A convolution
is a linear layer, applied to every patch.**

$$A = U W^\top + b$$
"""


# %%
def convolve(X, W, b=0):
    U = patches(X, size=W.shape[-1])
    A = U @ W.flatten(1).T + b  # (n, rows, columns, h)
    return A.movedim(3, 1)


product_gap = (convolve(probe, filters, biases) - looped).abs().max()
print(f"largest gap from the loops: {product_gap:.0e}")

# %% [markdown]
r"""
## Gradients of a convolution

We need the gradient of the filters, to learn them, and that of the input, to pass to the layers
before. Arrange $G = \partial L / \partial A$ like $U W^\top$, with a row for each patch of
each image. Then the [linear layer's equations](layers.py#a-linear-layer) hold as they are:

$$\begin{aligned}
\partial L / \partial W &= G^\top U \\
\partial L / \partial b &= \textstyle\sum_i G_i \\
\partial L / \partial U &= G\,W
\end{aligned}$$

**The filters.** A weight was used at every patch, and $G^\top U$ sums over the patches. So
one digit teaches a filter in hundreds of positions at once.

**The input.** We have the gradient of $U$, and want that of $X$. In the small example, the
pixel 5 was copied into all four rows. Nudge it, and all four copies move by as much, so the
loss moves by the sum of their four gradients. The pixel 1 has one copy, so it gets one gradient. In
general, the pixel at $(r, c)$ is at place $(u, v)$ of the patch whose corner is at
$(r - u, c - v)$, if there is such a patch:

$$\frac{\partial L}{\partial X_{rc}} = \sum_{u,v}
\frac{\partial L}{\partial U_{(r-u,\,c-v),\,(u,v)}}$$

In code, we take the same slices of a tensor of zeros, and add each column of
$\partial L / \partial U$ back where it came from. A slice is a **view**: it shares its
memory with the whole, so `+=` on the slice changes the whole.
"""


# %%
class Conv(layers.Layer):
    def __init__(self, W, b):
        self.W, self.b = W.clone(), b.clone()

    def forward(self, X, *, training):
        return convolve(X, self.W, self.b), X

    def backward(self, G, X):
        size = self.W.shape[-1]
        G, U = G.movedim(1, 3), patches(X, size)
        G_rows, U_rows = G.flatten(0, 2), U.flatten(0, 2)
        self.W.grad = (G_rows.T @ U_rows).reshape(self.W.shape)
        self.b.grad = G_rows.sum(dim=0)

        grad_U = (G @ self.W.flatten(1)).movedim(3, 1)
        # That is (n, d, rows, columns). Split d into channels and places.
        copies = grad_U.unflatten(1, (-1, size * size))
        grad_X = torch.zeros_like(X)
        for place, view in enumerate(places(grad_X, size)):
            view += copies[:, :, place]
        return grad_X


conv_check = sd.check_layer(Conv(filters, biases), probe)
print(conv_check)

# %% [markdown]
r"""
## Pooling

To recognise a 7, it matters that there is a corner at the top right, but not on which pixel.
**Max pooling** cuts each feature map into 2 × 2 windows, and keeps the largest value of each. The
maps halve in height and width, which is called **downsampling**. So the next filters need a quarter
of the arithmetic, and each covers a part of the image that is twice as wide.

Take a window that holds $(1, 4, 2, 3)$. The output is 4. Nudge the 4 and the output
follows, with slope 1. Nudge any other and nothing happens. So the whole gradient goes to
the largest value, the winner. If the mask $M_q$ is 1 in the windows whose winner is at place $q$,

$$\frac{\partial L}{\partial X_q} = M_q \odot G.$$

What if two tie? On blank paper all four do, since a filter gives just its bias there. Raise
that bias by a little, and the output rises by as much, not by four times as much. So only
one pixel may get the gradient. `max` names one winner, and we keep its place.
"""


# %%
class MaxPool(layers.Layer):
    def forward(self, X, *, training):
        A, winner = torch.stack(places(X, 2, stride=2)).max(dim=0)
        return A, (winner, X.shape)

    def backward(self, G, cache):
        winner, shape = cache
        grad_X = G.new_zeros(shape)
        for place, view in enumerate(places(grad_X, 2, stride=2)):
            view += (winner == place) * G
        return grad_X


pool_check = sd.check_layer(MaxPool(), probe)
print(pool_check)

_, cache = MaxPool().forward(torch.zeros(1, 1, 2, 2), training=True)
on_paper = MaxPool().backward(torch.ones(1, 1, 1, 1), cache)
print("gradient of a blank window:", on_paper.flatten().tolist())

# %% [markdown]
r"""
## The network

Two rounds of convolution and pooling turn a digit into 32 small feature maps, and an MLP reads
those. [Batch norm](deep-networks.py#batch-norm) and a ReLU follow each round. On images,
batch norm treats each channel as one column, with a row for every pixel.

The loss has one new setting. With one-hot targets, a network can always lower its loss a little by
growing more confident. **Label smoothing** asks for 0.91 on the true class and 0.01 on each other.
The gradient is still $(P - Y)/n$, as you may have
[derived](overfitting.py#exercises).
"""


# %%
def make_cnn(seed):
    return sd.Sequential(
        layers.Conv2d(1, 16, 5),  # an image is now (16, 24, 24)
        layers.MaxPool2d(2),  # (16, 12, 12)
        layers.BatchNorm(16),
        layers.ReLU(),
        layers.Conv2d(16, 32, 5),  # (32, 8, 8)
        layers.MaxPool2d(2),  # (32, 4, 4)
        layers.BatchNorm(32),
        layers.ReLU(),
        layers.Flatten(),  # (512,)
        layers.Linear(512, 128),
        layers.BatchNorm(128),
        layers.ReLU(),
        layers.Linear(128, 10),
        loss=sd.CrossEntropy(label_smoothing=0.1),
        seed=seed,
    )


print(make_cnn(seed=1))

# %% [markdown]
r"""
The two convolutions do most of the arithmetic, with a small part of the parameters.

We train with [AdamW](deep-networks.py#adamw). In the first steps its running means come from very few
gradients, so we add a **warm-up**: the learning rate climbs from zero over the first tenth of
the steps, before the cosine decay.
"""


# %%
def fit(model, data, epochs, lr=0.016, seed=1, warp=None, progress=False):
    batches = sd.Batches(data, 64, shuffle=True, transform=warp, seed=seed)
    optimizer = sd.AdamW(model.parameters(), lr, weight_decay=0.05)
    return sd.train(
        model,
        batches,
        optimizer,
        epochs,
        schedule=sd.warm_up(0.1),
        progress=progress,
    )


# %% [markdown]
r"""
### The same run with the package

That network uses [`Conv2d`][scratchdl.layers.Conv2d] and
[`MaxPool2d`][scratchdl.layers.MaxPool2d] from the package. They are your equations, with
the patches laid out so that they copy faster. To check that, we build the same network
with your layers, and train both for ten steps. We use 64-bit floats, so that rounding cannot change
which value is the largest in a pooling window.
"""

# %%
theirs, parts = make_cnn(seed=1), list(make_cnn(seed=1).layers)
for index in (0, 4):
    parts[index] = Conv(parts[index].weight, parts[index].bias)
    parts[index + 1] = MaxPool()
ours = sd.Sequential(*parts, loss=theirs.loss)

ten_batches = sd.Dataset(*train_set[:640])
our_run = fit(ours.to(torch.float64), ten_batches, epochs=1)
their_run = fit(theirs.to(torch.float64), ten_batches, epochs=1)
print(f"last loss, yours   {our_run.batch_loss[-1]:.8f}")
print(f"last loss, package {their_run.batch_loss[-1]:.8f}")

# %% tags=["build"]
from site_build import (
    expect,
    expect_correct,
    expect_on_full_data,
    publish,
    quote,
    report,
    run_details,
    table,
)

reference = torch.nn.functional.conv2d(probe, filters, biases)
expect(looped.allclose(reference, atol=1e-4), "the loops are a convolution")
expect(product_gap < 1e-4, "the matrix product equals the loops")
expect(conv_check and pool_check, "both layers' gradients are right")
expect(on_paper.sum() == 1, "a tie passes the gradient on once")
expect(
    abs(our_run.batch_loss[-1] - their_run.batch_loss[-1]) < 1e-7,
    "the package's layers train as ours do",
)
expect(
    sd.check_gradients(make_cnn(seed=1), *train_set[:4]),
    "the whole network's gradients are right",
)

# %% [markdown]
r"""
## Train it

From here on we use the package's faster layers. The learning rate was chosen on held-out
training images, so these runs use the whole training set. First, a single epoch:
"""

# %%
quick = make_cnn(seed=1)
fit(quick, train_set, epochs=1)
one_epoch = sd.accuracy(quick, test_set)
print(f"test accuracy after one epoch: {one_epoch:.2%}")

# %% [markdown]
r"""
That is one look at each image. The MLP needed 40 epochs with data augmentation to reach
{{ from-94-to-99.accuracy }}. Now give the convolutional network
[data augmentation](from-94-to-99.py#affine-distortion) too, and eight epochs. This run takes a
few minutes.
"""

# %%
cnn = make_cnn(seed=1)
warp = sd.Distortion(rotation=10, scale=0.1, shift=1.5, elastic=0.8, seed=1)
start = time.perf_counter()
fit(cnn, train_set, epochs=8, warp=warp, progress=True)
seconds = time.perf_counter() - start

answers = cnn.predict(test_set.images)
is_wrong = answers != test_set.labels
print(f"test accuracy {1 - is_wrong.float().mean():.2%}")
sd.save(cnn, "mnist-cnn.safetensors")

# %% tags=["build"]
accuracy = 1 - is_wrong.float().mean().item()
run_details("seed 1", seconds)
expect_on_full_data(one_epoch > 0.99, "it passes 99% in one epoch")
expect_on_full_data(accuracy > 0.9945, "it ends near 99.5%")
sd.save(cnn, publish("models/mnist-cnn.safetensors"))
for name, score in ("1 epoch", one_epoch), ("8 epochs", accuracy):
    report("MNIST", f"Convolutions, {name}", score, section="train-it")
quote(
    one_epoch=f"{one_epoch:.2%}",
    accuracy=f"{accuracy:.2%}",
    tested=f"{len(test_set):,}",
    wrong=str(int(is_wrong.sum())),
)

# %% [markdown]
r"""
The training loss stays above 0.5 because of label smoothing: even answers that equal the
smoothed targets have that loss. You can [download this model](../models/mnist-cnn.safetensors),
and open it with [`sd.load`][scratchdl.load]. The accuracy's last decimal place is luck, as
[recorded runs with other seeds](../about/results.md#longer-runs) show.

### Every mistake

Here are all {{ wrong }} test digits that it misses. Cover the labels, and see how many you
would have read.
"""

# %% name="misses" alt="A grid of every test digit that the network misreads, each under its answer and its true label. Many are broken, cramped or half-way between two digits."
sd.plots.images(
    test_set.images[is_wrong],
    test_set.labels[is_wrong],
    answers[is_wrong],
    columns=7,
)
plt.show()

# %% [markdown]
r"""
## What it learned

The first layer's sixteen filters are small pictures. They started as noise, and several
now have a red side and a blue side, like the edge filter that we made by hand.
"""

# %% alt="Sixteen filters of five by five pixels. Many have a red band beside a blue band, at various angles."
show_maps(cnn.layers[0].weight[:, 0])

# %% [markdown]
r"""
Here is each filter's feature map for our digit, after the pooling, batch norm and ReLU.
"""


# %% alt="Sixteen small maps of a zero. Each lights up along a different part of the ring, or on the paper beside it."
def maps_after(count):
    A = digit[None, None]  # (1, 1, 28, 28)
    for layer in cnn.layers[:count]:
        A, _ = layer.forward(A, training=False)
    return A[0]


show_maps(maps_after(4))

# %% [markdown]
r"""
After the second round there are 32 feature maps of 4 × 4. Each of their pixels depends on a
16 × 16 part of the digit, which is that pixel's **receptive field**. The maps no longer look
like a zero: they say which larger shapes are there, and only roughly where.
"""

# %% alt="Thirty-two coarse maps of four by four pixels, each with a few red cells and no visible digit."
show_maps(maps_after(8))

# %% [markdown]
r"""
## Why it wins

A convolution has two assumptions built in: that nearby pixels belong together, and that a
pattern means the same wherever it is. What a model assumes before it sees any data is its
**inductive bias**. If that is why the convolutional network wins, then it should cope better
with digits that have moved, and lose its lead when we make the assumptions false.

We compare it with an MLP that has more parameters, and the same batch norm, loss and optimizer. Both
get two epochs on a twentieth of the training set, with no data augmentation. Each tries three
learning rates, and then two more seeds at its best.
"""

# %%
rest, validation_set = train_set.split(len(train_set) // 30, seed=1)
_, few = rest.split(len(train_set) // 20, seed=1)


def make_mlp(seed):
    return sd.Sequential(
        layers.Flatten(),
        layers.Linear(784, 128),
        layers.BatchNorm(128),
        layers.ReLU(),
        layers.Linear(128, 10),
        loss=sd.CrossEntropy(label_smoothing=0.1),
        seed=seed,
    )


def changed(data, change):
    return sd.Dataset(change(data.images), data.labels)


def contest(make, change=torch.clone, rates=(0.004, 0.012, 0.036)):
    """Three seeds' models at the best lr, and their accuracies."""

    def run(lr, seed):
        model = make(seed)
        fit(model, changed(few, change), 2, lr, seed)
        return model, sd.accuracy(model, changed(validation_set, change))

    tries = {lr: run(lr, seed=1) for lr in rates}
    lr = max(rates, key=lambda lr: tries[lr][1])
    models, scores = zip(tries[lr], run(lr, 2), run(lr, 3), strict=True)
    print(f"{make.__name__}, lr {lr}:", *(f"{s:.1%}" for s in scores))
    return models, torch.tensor(scores)


makers = {"convolutions": make_cnn, "MLP": make_mlp}
plain = {name: contest(make) for name, make in makers.items()}

# %% [markdown]
r"""
### Shift the digits

MNIST's digits are all centred. Move the validation images to the right, and ask the same
networks again.
"""


# %% alt="Accuracy against the shift in pixels, with a line for each of three seeds. The MLP's lines fall steeply from the first pixel. The convolutional network's lines stay high for two pixels and then fall too."
def moved(pixels):
    return changed(validation_set, lambda X: X.roll(pixels, dims=3))


by_shift = {}
for index, (name, (models, _)) in enumerate(plain.items()):
    by_shift[name] = torch.tensor(
        [
            [sd.accuracy(m, moved(pixels)) for m in models]
            for pixels in range(5)
        ]
    )
    lines = plt.plot(100 * by_shift[name], f"C{index}" + ["o-", "s--"][index])
    lines[0].set_label(name)
plt.xticks(range(5))
plt.xlabel("shift (pixels)")
plt.ylabel("validation accuracy (%)")
plt.legend()
plt.show()

# %% [markdown]
r"""
An answer that stays the same when the image moves has **translation invariance**. The convolutional
network has some, since pooling hides small shifts, but larger shifts still hurt it. Its feature maps
move with the digit, and the linear layer that reads them has a weight for
each position. That is why data augmentation still helps it.

### Shuffle the pixels

Now put the pixels of every image into one fixed, random order, and train new networks. No
information is lost, but neighbours no longer have anything to do with each other.
"""

# %% alt="Four digits beside their shuffled copies, which look like scattered dots."
order = torch.randperm(784, generator=torch.Generator().manual_seed(1))


def shuffle(images):
    return images.flatten(1)[:, order].reshape(images.shape)


four = few.images[:4]
sd.plots.images(torch.cat([four, shuffle(four)]), columns=8)
plt.show()
shuffled = {name: contest(make, shuffle) for name, make in makers.items()}

# %% tags=["build"]
scores = {
    name: (plain[name][1], by_shift[name][2], shuffled[name][1])
    for name in makers
}
table(
    ["Network", "As they are", "Shifted by 2", "Shuffled"],
    [
        [name, *(f"{score.mean():.1%}" for score in row)]
        for name, row in scores.items()
    ],
)
(cnn_plain, cnn_moved, cnn_mixed), (mlp_plain, mlp_moved, mlp_mixed) = (
    scores.values()
)
sizes = [
    sum(p.numel() for p in make(1).parameters()) for make in makers.values()
]
expect(sizes[0] < sizes[1], "the MLP has more parameters")
for holds, claim in [
    (cnn_plain.min() > mlp_plain.max() + 0.02, "convolutions win"),
    (cnn_moved.min() > mlp_moved.max() + 0.1, "and cope better with a shift"),
    (by_shift["convolutions"][4].max() < 0.85, "but are not immune"),
    ((mlp_mixed - mlp_plain).mean().abs() < 0.012, "the MLP ignores order"),
    (cnn_mixed.max() < mlp_mixed.min(), "shuffled, the MLP is ahead"),
]:
    expect_on_full_data(holds, f"{claim}: {scores}")

# %% [markdown]
r"""
These are means of the three seeds. You cannot read the shuffled digits, but the MLP does as
well as before: it never knew the order. The convolutional network goes from ahead to behind.
So its lead came from what it assumes about pictures, and not from being a stronger learner
in general. On a table whose columns have no order, expect no gain from it.

These were short runs on few images, so do not expect gaps of the same size in other settings.

## Exercises

**1. Stride and padding.** A filter can move by `stride` pixels at a time. The image can also
get **padding** first: a border of zeros, `padding` pixels wide. Write
`output_side(side, size, stride, padding)`, which returns the width of the feature map for an image of
width `side` and a filter of width `size`. Check it with
[`check_output_side`][scratchdl.exercises.check_output_side]. Which padding keeps a map's size,
for a 5 × 5 filter and a stride of 1?

??? tip "Hint"
    Put the filter at the start of the padded side. How many whole strides can it move?

??? success "Solution"
    There is one position more than there are strides. A 5 × 5 filter makes the map four pixels
    narrower, and a padding of 2 restores them. This is called **same padding**.
"""


# %% tags=["solution"]
def output_side(side, size, stride, padding):
    return (side + 2 * padding - size) // stride + 1


print(sd.exercises.check_output_side(output_side))

# %% [markdown]
r"""
**2. Average pooling.** In place of the maximum, **average pooling** keeps the mean of each 2 ×
2 window. Write `average_pool(X, G)`, which returns the output and, given $G$, the gradient for
$X$. The sides of $X$ are even. Check it with
[`check_average_pool`][scratchdl.exercises.check_average_pool].

??? tip "Hint"
    `places` gives you the four pixels of every window. What is the slope of the mean for each?

??? success "Solution"
    Each pixel gets a quarter of its window's gradient. Nothing depends on which is largest,
    so ties need no thought.
"""


# %% tags=["solution"]
def average_pool(X, G):
    grad_X = torch.zeros_like(X)
    for view in places(grad_X, 2, stride=2):
        view += G / 4
    return sum(places(X, 2, stride=2)) / 4, grad_X


print(sd.exercises.check_average_pool(average_pool))

# %% [markdown]
r"""
**3. The backward pass is a convolution too.** Write `input_gradient(G, W)`, which returns
$\partial L / \partial X$ with one call to `convolve` and no loop. `G` is
`(n, h, rows, columns)`. Check it with
[`check_input_gradient`][scratchdl.exercises.check_input_gradient].

??? tip "Hint"
    Take one channel and one filter. Put $\partial L / \partial U = G W$ into the sum in "Gradients of
    a convolution", and you get $\sum_{u,v} W_{uv}\,G_{r-u,\,c-v}$. Compare its signs with a
    convolution's: `W.flip(axis)` reverses an axis. The result is larger than $G$, so give $G$
    a border of zeros, with `torch.nn.functional.pad(G, [border] * 4)`. With more channels,
    which axis of $W$ must now be summed over?

??? success "Solution"
    The minus signs mean that the filter is rotated by 180°. Filters and channels
    also swap roles, as $W^\top$ became $W$ in the linear layer. This operation is called a
    **transposed convolution**.
"""


# %% tags=["solution"]
def input_gradient(G, W):
    border = W.shape[-1] - 1
    padded = torch.nn.functional.pad(G, [border] * 4)
    return convolve(padded, W.flip(2, 3).transpose(0, 1))


print(sd.exercises.check_input_gradient(input_gradient))

# %% tags=["build"]
expect(output_side(28, 5, 1, 2) == 28, "a padding of 2 keeps the size")
expect_correct(
    sd.exercises.check_output_side(output_side),
    sd.exercises.check_average_pool(average_pool),
    sd.exercises.check_input_gradient(input_gradient),
)
