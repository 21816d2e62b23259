# %% [markdown]
r"""
# Save and load

[`sd.save`][scratchdl.save] writes a model to one
[safetensors file](../reference/files.md#the-format): its architecture, its weights, any
running statistics, and a [record of its training data](../reference/data.md#where-a-model-meets-data),
such as the class names.
"""

# %%
import scratchdl as sd

train_set, test_set = sd.load_fashion_mnist()
batches = sd.Batches(train_set, 100, shuffle=True, seed=1)

model = sd.MLP(784, 50, 10, activation="relu", loss="cross_entropy", seed=1)
optimizer = sd.SGD(model.parameters(), lr=0.1)
history = sd.train(model, batches, optimizer, epochs=1, test_set=test_set)

sd.save(model, "clothes.safetensors")

# %% [markdown]
r"""
## Load and predict

[`sd.load`][scratchdl.load] needs only the path. The file holds no code, so opening it
runs none. For that reason, a layer or a loss of your own
[needs its class too](write-a-layer.py#save-and-reload).
"""

# %%
loaded = sd.load("clothes.safetensors")
print(loaded)
print([loaded.classes[i] for i in loaded.predict(test_set.images[:3])])

# %% tags=["build"]
from site_build import expect

expect(loaded(test_set.images).equal(model(test_set.images)), "same outputs")

# %% [markdown]
r"""
## Continue training, and save after each epoch

A model file holds no optimizer, so make a new one; any momentum starts again from zero.
To go on exactly where a run stopped, use a [checkpoint](long-runs.py). A save replaces
an older model in one step, so stopping the program midway leaves the last good copy.
"""

# %%
history = sd.train(
    loaded,
    batches,
    sd.SGD(loaded.parameters(), lr=0.05),
    epochs=2,
    test_set=test_set,
    on_epoch=lambda history: sd.save(loaded, "clothes.safetensors"),
)

# %% tags=["build"]
saved = sd.accuracy(sd.load("clothes.safetensors"), test_set)
expect(saved == history.test_accuracy[-1], "the last epoch was saved")

# %% [markdown]
r"""
The file records a data set's `scale=`, but not a change that you made to the inputs yourself, such as
subtracting a mean. Make the same change before predicting, or leave it to a
[`Standardize`][scratchdl.layers.Standardize] layer, which is saved with the model.
"""
