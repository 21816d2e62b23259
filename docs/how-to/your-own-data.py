# %% [markdown]
r"""
# Train on your own data

Put your images and labels in an [`sd.Dataset`][scratchdl.Dataset], and size the model to
fit. Images may have any size, and there may be any number of classes. This function
trains on whatever it is given, and measures on a fifth that it holds out.
"""

# %%
from pathlib import Path

import numpy as np

import scratchdl as sd


def learn(data):
    fit_set, validation_set = data.split(len(data) // 5, seed=1)
    sizes = data.images[0].numel(), 64, len(data.classes)
    model = sd.MLP(*sizes, activation="relu", loss="cross_entropy", seed=1)
    batches = sd.Batches(fit_set, 32, shuffle=True, seed=1)
    optimizer = sd.SGD(model.parameters(), lr=0.1)
    sd.train(model, batches, optimizer, epochs=10, progress=False)
    print(data)
    print(f"validation accuracy {sd.accuracy(model, validation_set):.1%}")
    return model


# %% [markdown]
r"""
## From NumPy arrays

These noisy 12 × 16 pictures, some with a bright row and some with a bright column, stand
in for yours. Labels count from 0. If yours are names or other numbers, `np.unique` numbers them.
"""

# %%
rng = np.random.default_rng(1)
pixels = rng.integers(100, size=(600, 12, 16), dtype=np.uint8)
names = rng.choice(["row", "column", "neither"], size=600)
pixels[names == "row", 5, :] = 255
pixels[names == "column", :, 9] = 255

classes, labels = np.unique(names, return_inverse=True)
from_arrays = sd.Dataset(pixels, labels, classes)
model = learn(from_arrays)

# %% [markdown]
r"""
Bytes are divided by 255, and floats from 0 to 1 are kept. Where the range leaves doubt,
you get an error that asks for `scale`, the number to divide by:
"""

# %%
try:
    sd.Dataset(pixels.astype(float), labels)
except ValueError as error:
    print(error)

from_floats = sd.Dataset(pixels.astype(float), labels, scale=255)

# %% [markdown]
r"""
## From a CSV file

Kaggle's digit files have a header, a `label` column, and a column for each pixel. We
write such a file first. This needs `pip install pandas`.
"""

# %%
import pandas as pd

example = pd.DataFrame(pixels.reshape(600, -1)).add_prefix("pixel")
example.insert(0, "label", labels)
example.to_csv("example-train.csv", index=False)

# %% [markdown]
r"""
One call reads it. Taking the pixel columns by name leaves out any ID column. They keep
the file's order, which must be the same in every file. A `KeyError` for `label` means that
the header is not as expected: print `frame.columns`, and add `sep=";"` for semicolons or
`skiprows=` for a title above it.
"""

# %%
frame = pd.read_csv("example-train.csv")
from_csv = sd.Dataset(frame.filter(like="pixel"), frame["label"], scale=255)
model = learn(from_csv)

# %% [markdown]
r"""
The rows stay flat, which suits the models. To plot or distort them, pass
`frame.filter(like="pixel").to_numpy().reshape(-1, 12, 16)` instead.

## From an image folder or a torchvision data set

We write the same pictures as files, with a folder for each class.
"""

# %%
from PIL import Image

for index, name in enumerate(names):
    path = Path("example-images", name, f"{index}.png")
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels[index]).save(path)

# %% [markdown]
r"""
Given any torchvision data set and no labels, `sd.Dataset` reads it into memory once, with
its class names. The transform must bring all images to one size.
"""

# %%
from torchvision import datasets, transforms

steps = transforms.Compose(
    [
        transforms.Grayscale(),
        transforms.Resize((12, 16)),
        transforms.ToTensor(),
    ]
)
from_folder = sd.Dataset(datasets.ImageFolder("example-images", steps))
model = learn(from_folder)

# %% tags=["build"]
from site_build import expect

for data in (from_floats, from_csv):
    same = data.images.flatten(1).equal(from_arrays.images.flatten(1))
    expect(same, "each route gives the same pixels")
expect(model.classes == list(classes), "the folders name the classes")
expect(sd.accuracy(model, from_arrays) > 0.95, "the model learns")

# %% [markdown]
r"""
For data that does not fit in memory, give [`sd.train`][scratchdl.train] a `DataLoader` in
place of `sd.Batches`.
"""
