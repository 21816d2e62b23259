# %% [markdown]
r"""
# Classify texts and forecast a series

Both jobs give one answer for a whole sequence. An [`LSTM`][scratchdl.layers.LSTM] reads the
sequence, and [`LastStep`][scratchdl.layers.LastStep] keeps its output at the last position, which has
seen everything.

## Classify texts of different lengths

The example task is to tell a word from the same word spelled backwards. Both have the same letters, so
only their order can help. Hold words out before you reverse them, so that a word and its reverse
are in the same set.
"""

# %%
import random
import re

import matplotlib.pyplot as plt
import torch

import scratchdl as sd
from scratchdl import layers

text = sd.load_shakespeare(sample=True).lower()
words = sorted(set(re.findall(r"\b[a-z]{4,12}\b", text)))
random.Random(1).shuffle(words)
fit_words, held_words = words[300:], words[:300]
print(len(fit_words), "words to train on, such as", fit_words[:3])

# %% [markdown]
r"""
A batch is a rectangle, so short texts need **padding**: a token of its own that fills the gap. Put it
at the front, so that each text ends at the last position. Here the padding is token 0.
"""

# %%
vocabulary = "_abcdefghijklmnopqrstuvwxyz"


def encode(texts):
    """Tokens of shape (n, 12)."""
    padded = [text.rjust(12, "_") for text in texts]
    return torch.tensor([[vocabulary.index(c) for c in t] for t in padded])


def both_ways(words):
    texts = words + [word[::-1] for word in words]
    labels = ["forwards"] * len(words) + ["backwards"] * len(words)
    return sd.Dataset(encode(texts), labels, tokens=True)


print(encode(["pad", "padding"]))

# %%
reader = sd.Sequential(
    layers.Embedding(len(vocabulary), 16),
    layers.LSTM(16, 32),  # (n, 12, 32)
    layers.LastStep(),  # (n, 32)
    layers.Linear(32, 2),
    seed=1,
)
batches = sd.Batches(both_ways(fit_words), 32, shuffle=True, seed=1)
optimizer = sd.Adam(reader.parameters(), lr=0.01)
history = sd.train(
    reader, batches, optimizer, 4, validation_set=both_ways(held_words)
)

new = ["baking", "gnikab"]
for word, answer in zip(new, reader.predict(encode(new)), strict=True):
    print(word, reader.classes[answer])

# %% tags=["build"]
from site_build import expect

expect(history.validation_accuracy[-1] > 0.8, "the direction is learned")

# %% [markdown]
r"""
Three changes fit this to other tasks:

| Your task has | Use |
| --- | --- |
| A label at each position, such as each word's part of speech | No `LastStep`, labels of shape `(n, T)`, and the label -100 under the padding. The loss and the accuracy leave those positions out |
| A rare class | [`sd.CrossEntropy(weight=…)`][scratchdl.CrossEntropy] as the `loss`, with a larger weight for that class |
| Several labels for one text | [`loss="binary_cross_entropy"`][scratchdl.BinaryCrossEntropy], and `targets=` with a 0 or a 1 for each label |

## Forecast a series

The example is a made-up hourly temperature: a daily cycle, slow changes of weather, and noise.
"""

# %%
generator = torch.Generator().manual_seed(1)
hours = torch.arange(24 * 80)
weather = 2 * torch.sin(hours / 70) + torch.sin(hours / 23)
noise = 0.2 * torch.randn(len(hours), generator=generator)
series = 12 + 5 * torch.sin(2 * torch.pi * hours / 24) + weather + noise

# %% [markdown]
r"""
Each example is a window of 24 hours, and its target is the hour after it. **Split by time, before you
cut the windows.** Neighbouring windows are nearly the same, so a random `split` would measure the model
on hours that it has trained on.

`scale=1` keeps the temperatures as they are. The first [`Standardize`][scratchdl.layers.Standardize]
gives them mean 0 and standard deviation 1, and the second turns the output back into a temperature.
"""


# %%
def windows(values):
    """Inputs of shape (n, 24, 1), and targets of shape (n, 1)."""
    rows = values.unfold(0, 25, 1)[:, :, None]
    return sd.Dataset(rows[:, :-1], targets=rows[:, -1], scale=1)


cut = len(series) * 4 // 5
past, future = windows(series[:cut]), windows(series[cut:])

forecaster = sd.Sequential(
    layers.Standardize(past),
    layers.LSTM(1, 16),
    layers.LastStep(),
    layers.Linear(16, 1),
    layers.Standardize(past, inverse=True),
    loss="mse",
    seed=1,
)
history = sd.train(
    forecaster,
    sd.Batches(past, 32, shuffle=True, seed=1),
    sd.Adam(forecaster.parameters(), lr=0.02),
    epochs=8,
    schedule=sd.cosine_decay,
    progress=False,
)

# %% [markdown]
r"""
A forecast is worth something only if it beats a simple rule. The usual one is "same as last time",
which is called the **persistence forecast**. With a daily cycle, try "same as yesterday" too.
"""

# %%
forecasts = {
    "same as last time": lambda X: X[:, -1],
    "same as yesterday": lambda X: X[:, -24],
    "LSTM": forecaster,
}
errors = {}
for name, forecast in forecasts.items():
    errors[name] = sd.mean_squared_error(forecast, future) ** 0.5
    print(f"{name:18} root mean squared error {errors[name]:.2f}")

# %% alt="Two days of temperature with two forecasts. The LSTM's lies on the true curve. The forecast that repeats the last value trails it by an hour."
X, truth = future[:48]
plt.plot(truth, "k.", label="true")
plt.plot(forecaster(X), label="LSTM")
plt.plot(X[:, -1], "--", label="same as last time")
plt.xlabel("hour")
plt.ylabel("temperature")
plt.legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1))
plt.show()

# %% tags=["build"]
expect(
    errors["LSTM"] < 0.6 * errors["same as last time"]
    and errors["LSTM"] < 0.7 * errors["same as yesterday"],
    f"the LSTM beats both rules: {errors}",
)

# %% [markdown]
r"""
This series is far more regular than a real one. On prices, say, "same as last time" is very hard to
beat. With several measurements at each hour, give inputs of shape `(n, T, d)`.
"""
