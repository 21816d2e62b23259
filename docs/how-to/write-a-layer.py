# %% [markdown]
r"""
# Write a layer and a loss

You can check, train, save and load your own layers and losses just like the package's. Here we
write a **custom layer** and a **custom loss**, and use them to repair noisy digits. Such a network
is a **denoising autoencoder**. The tutorial
[Layers](../tutorials/layers.py) explains the idea.

## The layer

Derive from [`Layer`][scratchdl.layers.Layer]. `forward` returns the output and a cache.
`backward` gets $G = \partial L / \partial A$ and that cache, sets `.grad` on each
parameter, and returns $\partial L / \partial X$. Neither may change its arguments.

This Swish learns a sharpness $\beta$ for each of its `size` columns. Every float tensor
that a layer holds counts as a parameter.

$$A = X \odot \sigma(\beta \odot X)$$
"""

# %%
import matplotlib.pyplot as plt
import torch

import scratchdl as sd
from scratchdl import layers

plt.style.use(sd.plots.STYLE)


class Swish(layers.Layer):
    def __init__(self, size):
        self.beta = torch.ones(size)

    def forward(self, X, *, training):
        S = sd.sigmoid(self.beta * X)
        return X * S, (X, S)

    def backward(self, G, cache):
        X, S = cache
        inner = G * X * S * (1 - S)  # the gradient of beta * X
        self.beta.grad = (inner * X).sum(dim=0)
        return G * S + inner * self.beta


# %% [markdown]
r"""
## The loss

Derive from [`Loss`][scratchdl.Loss]. `forward` returns the batch's mean loss, and its
gradient for the logits. This one is a smooth form of the absolute error. Here $e$ is an
output minus its target, $w$ is `width`, and the mean is over the outputs as well as the
examples. Each term's slope is $e / \sqrt{e^2 + w^2}$.

$$L = \operatorname{mean} \sqrt{e^2 + w^2}$$
"""


# %%
class SmoothAbsolute(sd.Loss):
    def __init__(self, width):
        self.width = width

    def forward(self, logits, targets):
        error = logits - targets
        size = (error**2 + self.width**2).sqrt()
        return size.mean(), error / size / error.numel()


# %% [markdown]
r"""
## Check them

Each check compares your gradients with autograd and with finite differences, at the values
that you give and again after a small random change to them.
"""

# %%
generator = torch.Generator().manual_seed(1)
X, Y = torch.randn(2, 8, 5, generator=generator)

layer_check = sd.check_layer(Swish(5), X)
loss_check = sd.check_loss(SmoothAbsolute(0.1), X, Y)
print(layer_check, loss_check, sep="\n\n")

# %% [markdown]
r"""
## Train

The inputs are noisy digits and the targets are the clean ones. Real values go in
`targets=`, and then no accuracy is shown. With `patience=2`, training stops once two
epochs in a row bring no lower validation loss, and the best weights are put back. This is early
stopping.
"""

# %% alt="The training and validation losses fall together over the epochs."
train_set, test_set = sd.load_mnist()


def with_noise(images):
    noise = torch.randn(images.shape, generator=generator)
    return sd.Dataset(images + 0.4 * noise, targets=images.flatten(1))


pairs = with_noise(train_set.images[:30_000])
fit_set, held_out = pairs.split(len(pairs) // 10, seed=1)

model = sd.Sequential(
    layers.Flatten(),
    layers.Linear(784, 128),
    Swish(128),
    layers.Linear(128, 784),
    loss=SmoothAbsolute(0.5),
    seed=1,
)
history = sd.train(
    model,
    sd.Batches(fit_set, 100, shuffle=True, seed=1),
    sd.Adam(model.parameters(), lr=3e-3),
    epochs=6,
    validation_set=held_out,
    patience=2,
)
sd.plots.learning_curves(history)
plt.show()

# %% [markdown]
r"""
## Save and reload

The file holds your classes' names and attributes, but no code. So give the classes to
[`sd.load`][scratchdl.load]. If you forget one, the error names it.
"""

# %% alt="Eight noisy test digits, above the reloaded model's cleaner drawings of them."
sd.save(model, "repair.safetensors")
loaded = sd.load("repair.safetensors", custom=[Swish, SmoothAbsolute])
print(loaded)

noisy = with_noise(test_set.images[:8]).images
repaired = loaded(noisy).reshape(noisy.shape)
sd.plots.images(torch.cat([noisy, repaired]).clamp(0, 1), columns=8)
plt.show()

# %% tags=["build"]
from site_build import expect, expect_on_full_data

expect(layer_check and loss_check, "the gradients are right")
expect(loaded(noisy).equal(model(noisy)), "the reloaded model is the same")
expect((loaded.layers[2].beta != 1).all(), "the sharpness is learned")
clean = test_set.images[:8]
before, blank, after = (
    ((x - clean) ** 2).mean() for x in (noisy, 0, repaired)
)
expect_on_full_data(
    after < min(before, blank) / 4, "the drawings are cleaner"
)

# %% [markdown]
r"""
## Other things to write

| To write | Do this |
| --- | --- |
| A layer with a constant or a running statistic | Override [`parameters`][scratchdl.layers.Layer.parameters] to leave it out. It is still saved |
| A random layer | Draw random numbers only if `training`, from the generator that [`reseed`][scratchdl.layers.Layer.reseed] gives you. Keep it as `self.generator`, which is None with no seed |
| A loss whose answers are not the logits | Override [`output`][scratchdl.Loss.output], as cross-entropy does with softmax |
| An optimizer | Write any class with [a `step` method][scratchdl.protocols.Optimizer] |
"""
