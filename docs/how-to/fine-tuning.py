# %% [markdown]
r"""
# Freeze a body and train a new head

A trained network's last layer, its **head**, belongs to its own classes. The layers before it, its
**body**, have learned features that may serve a new task too. Here a network that knows only the digits
0 to 4 is taught 5 to 9. [Other people's handwriting](../tutorials/handwriting.py#fine-tune) explains
the idea, and shows when it helps.

## Start from a trained model

This cell stands in for a model that you would [load](save-and-load.py).
[`take`][scratchdl.Dataset.take] picks the examples of each task.
"""

# %%
import copy

import scratchdl as sd
from scratchdl import layers

train_set, test_set = sd.load_mnist(sample=True)


def high_digits(data):
    high = data.take(data.labels >= 5)
    return sd.Dataset(high.images, high.labels - 5, data.classes[5:])


def fit(model, data, epochs, lr):
    batches = sd.Batches(data, 25, shuffle=True, seed=1)
    optimizer = sd.Adam(model.parameters(), lr=lr)
    sd.train(model, batches, optimizer, epochs, progress=False)


trained = sd.Sequential(
    layers.Conv2d(1, 8, 5),
    layers.MaxPool2d(2),
    layers.ReLU(),
    layers.Conv2d(8, 16, 5),
    layers.MaxPool2d(2),
    layers.ReLU(),
    layers.Flatten(),
    layers.Linear(256, 5),
    seed=1,
)
low = train_set.take(train_set.labels < 5)
fit(trained, sd.Dataset(low.images, low.labels), epochs=3, lr=0.003)

# %% [markdown]
r"""
## Freeze the body

[`Frozen`][scratchdl.layers.Frozen] hides a layer's parameters from the optimizer. It also keeps the
layer in evaluation mode, so any dropout stays off and any batch norm keeps its statistics. The new model
shares its layers with the old one, so copy them if you still need the old model.
"""

# %%
body = sd.Sequential(*copy.deepcopy(trained.layers[:-1]))
head = layers.Linear(256, 5)
model = sd.Sequential(layers.Frozen(body), head, seed=1)

new_train, new_test = high_digits(train_set), high_digits(test_set)
fit(model, new_train, epochs=3, lr=0.01)
frozen_accuracy = sd.accuracy(model, new_test)
print(f"{sum(p.numel() for p in model.parameters()):,} parameters trained")
print(f"test accuracy {frozen_accuracy:.1%}")

# %% tags=["build"]
from site_build import expect

pairs = zip(body.parameters(), trained.parameters(), strict=False)
expect(all(new.equal(old) for new, old in pairs), "the body is as it was")
expect(frozen_accuracy > 0.8, "the head learns the new digits")

# %% [markdown]
r"""
## Look at each layer's gradient

`backprop` sets `.grad` on every parameter that is learned, and takes no step. So you can call it on any
batch and look. A frozen layer's parameters get nothing from it. To thaw the body, so that it learns again,
build a model from the same layers without `Frozen`.
"""


# %%
def show_gradients(model):
    for parameter in body.parameters():
        parameter.grad = None  # left over from earlier training
    model.backprop(*new_train[:100])
    for layer in [*body.layers, head]:
        if layer.parameters():
            grad = layer.weight.grad
            norm = "none" if grad is None else f"{grad.norm():.3f}"
            print(f"  {layer!s:18} norm of the gradient: {norm}")


thawed = sd.Sequential(*body.layers, head)
for name, each in ("frozen", model), ("thawed", thawed):
    print(name)
    show_gradients(each)

# %% [markdown]
r"""
A layer with no gradient is frozen, or its `backward` forgot it. Norms that shrink or grow by a large
factor from each layer to the next are the trouble that
[Training deep networks](../tutorials/deep-networks.py) cures.

## Train the whole model

Now that the head fits, train everything with a smaller learning rate. This order is the usual
advice, since a head that is still random sends back gradients that can spoil the body's features.
"""

# %%
fit(thawed, new_train, epochs=2, lr=0.001)
print(f"test accuracy {sd.accuracy(thawed, new_test):.1%}")
print(thawed.classes)

# %% tags=["build"]
expect(sd.accuracy(thawed, new_test) > 0.8, "the thawed model still works")

# %% [markdown]
r"""
[`sd.save`][scratchdl.save] stores either model, and a frozen layer stays frozen when it is loaded.

Layers that you take out of a model do not know how its data was read. So for a table, keep the columns
in their old order. For a text, give it the old vocabulary: `sd.Text(text, classes=trained.classes)`.
"""
