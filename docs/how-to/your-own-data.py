# %% [markdown]
r"""
# Train on your own data

Here are four whole jobs. Each starts from files, and ends with a model and its
answers for new examples that have no labels. Each first writes some stand-in files: with
your own, skip that cell and change the paths.

| You have | Read it with |
| --- | --- |
| [Pictures, in a folder for each class](#a-folder-of-colour-pictures) | [`sd.load_folder`][scratchdl.load_folder] |
| [A table of pixels, as on Kaggle](#a-table-of-pixels) | [`sd.load_csv`][scratchdl.load_csv] |
| [A table of measurements](#a-table-of-measurements) | `sd.load_csv` |
| [A table with words or gaps](#a-table-with-words-or-gaps) | pandas, then [`sd.Dataset`][scratchdl.Dataset] |
| Arrays, tensors or a DataFrame | [`sd.Dataset(inputs, labels)`][scratchdl.Dataset] |
| [A dict, or a torchvision or Hugging Face data set](#other-containers) | One line, then `sd.Dataset` |

All four jobs train in the same way. This function measures the model on held-out examples after
each epoch, stops when that no longer improves, and keeps the best.
"""

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd  # pip install pandas
from PIL import Image, ImageOps

import scratchdl as sd
from scratchdl import layers


def learn(model, fit_set, validation_set, epochs):
    batches = sd.Batches(fit_set, 32, shuffle=True, seed=1)
    optimizer = sd.Adam(model.parameters(), lr=2e-3)
    sd.train(
        model,
        batches,
        optimizer,
        epochs,
        validation_set=validation_set,
        patience=10,
        progress=False,
    )


# %% [markdown]
r"""
## A folder of colour pictures

The stand-ins are four kinds of clothes from Fashion-MNIST, in random dark colours on pale
backgrounds, as JPEG files of different sizes.
"""

# %%
rng = np.random.default_rng(1)
clothes, _ = sd.load_fashion_mnist(sample=True)
kinds = {0: "shirt", 1: "trousers", 7: "shoe", 8: "bag"}
chosen = [(image, kinds[int(y)]) for image, y in clothes if int(y) in kinds]

for number, (image, kind) in enumerate(chosen):
    grey = Image.fromarray((255 * image[0]).byte().numpy())
    pale, dark = (
        rng.integers(170, 256, 3).tolist(),
        rng.integers(130, size=3).tolist(),
    )
    picture = ImageOps.colorize(grey, pale, dark).resize(
        rng.integers(40, 80, 2)
    )
    folder = Path("example-new" if number < 6 else f"example-pictures/{kind}")
    folder.mkdir(parents=True, exist_ok=True)
    picture.save(folder / f"{number}.jpg")

# %% [markdown]
r"""
The folders' names become the classes. Look at what was read before you train on it.
"""

# %% alt="Six small colour pictures of clothes, each titled with its class."
pictures = sd.load_folder("example-pictures", resize=32)
fit_pictures, held_pictures = pictures.split(len(pictures) // 5, seed=1)
print(pictures, pictures.classes)
sd.plots.images(*fit_pictures[:6], classes=pictures.classes)
plt.show()

# %% [markdown]
r"""
Start the model with [`Standardize`][scratchdl.layers.Standardize]. It measures the
training set's mean and standard deviation once, and then centres every input in the same way. Without it,
a pale background makes all the inputs large and positive, and one step can switch a ReLU
unit off for every picture. Being a layer, it is saved with the model.
"""

# %%
model = sd.Sequential(
    layers.Standardize(fit_pictures),
    layers.Conv2d(3, 8, 5),  # 32 x 32 becomes 28 x 28
    layers.MaxPool2d(2),
    layers.ReLU(),
    layers.Conv2d(8, 16, 3),  # 14 x 14 becomes 12 x 12
    layers.MaxPool2d(2),
    layers.ReLU(),
    layers.Flatten(),
    layers.Linear(16 * 6 * 6, len(pictures.classes)),
    seed=1,
)
learn(model, fit_pictures, held_pictures, epochs=10)
print(f"validation accuracy {sd.accuracy(model, held_pictures):.1%}")
sd.save(model, "example-clothes.safetensors")

# %% [markdown]
r"""
Pictures that lie directly in a folder have no labels. Give them the same `resize`.
"""

# %%
model = sd.load("example-clothes.safetensors")
new = sd.load_folder("example-new", resize=32)
for name, answer in zip(new.ids, model.predict(new), strict=True):
    print(name, model.classes[answer])

# %% tags=["build"]
from site_build import expect

said = [model.classes[answer] for answer in model.predict(new)]
right = sum(a == kind for a, (_, kind) in zip(said, chosen, strict=False))
expect(sd.accuracy(model, held_pictures) > 0.9, "the pictures are learned")
expect(right >= 5, "the new pictures are named")

# %% [markdown]
r"""
## A table of pixels

Kaggle's `train.csv` has a `label` column and a column for each pixel. Its `test.csv` has only
the pixels. The stand-ins hold the sample of MNIST that comes with the package.
"""

# %%
digits, unseen = sd.load_mnist(sample=True)
for name, data in (("train", digits), ("test", unseen)):
    table = pd.DataFrame(
        (255 * data.images).round().flatten(1).byte().numpy()
    )
    table = table.add_prefix("pixel")
    if name == "train":
        table.insert(0, "label", data.labels.numpy())
    table.to_csv(f"example-{name}.csv", index=False)

# %% [markdown]
r"""
`shape` folds each row back into a picture. Pixels from 0 to 255 are divided by 255, and
those from 0 to 1 are kept. For any other range, such as 0 to 16, you get an error that asks for a `scale`.
"""

# %%
train_set = sd.load_csv("example-train.csv", shape=(28, 28))
fit_digits, held_digits = train_set.split(len(train_set) // 5, seed=1)
model = sd.Sequential(
    layers.Standardize(fit_digits),
    layers.Flatten(),
    layers.Linear(784, 128),
    layers.ReLU(),
    layers.Linear(128, len(train_set.classes)),
    seed=1,
)
learn(model, fit_digits, held_digits, epochs=20)
print(f"validation accuracy {sd.accuracy(model, held_digits):.1%}")
sd.save(model, "example-digits.safetensors")

# %% [markdown]
r"""
The submission has a row for each row of the test file. If that file has an ID column, take
the first column from `test_set.ids` in place of counting.
"""

# %%
model = sd.load("example-digits.safetensors")
test_set = sd.load_csv("example-test.csv", shape=(28, 28))
answers = [model.classes[answer] for answer in model.predict(test_set)]
submission = pd.DataFrame(
    {"ImageId": range(1, len(answers) + 1), "Label": answers}
)
submission.to_csv("example-submission.csv", index=False)
print(submission.head(3).to_csv(index=False))

# %% tags=["build"]
submitted = pd.read_csv("example-submission.csv")["Label"].to_numpy()
expect(
    train_set.images.equal(digits.images),
    "the table gives MNIST's own pixels",
)
expect(
    (submitted == unseen.labels.numpy()).mean() > 0.85,
    "the submission is good",
)

# %% [markdown]
r"""
## A table of measurements

The stand-in is made-up house prices, saved as a European spreadsheet saves them: with
semicolons and decimal commas. Each price has random noise added, which no model can predict.
"""

# %%
rng = np.random.default_rng(1)
area, age = rng.uniform(40, 250, 1003), rng.integers(90, size=1003)
distance, noise = rng.uniform(0.2, 20, 1003), rng.normal(0, 15_000, 1003)
price = (
    60_000 + area * (1500 + 3000 * np.exp(-distance / 5)) - 400 * age + noise
)
columns = {"id": range(1003), "area": area, "age": age, "distance": distance}
houses = pd.DataFrame(columns | {"price": price}).round(1)

style = {"sep": ";", "decimal": ",", "index": False}
houses[:1000].to_csv("example-sold.csv", **style)
houses[1000:].drop(columns="price").to_csv("example-for-sale.csv", **style)
print(houses.head(3).to_csv(**style))
print(f"the noise has a standard deviation of {noise.std():,.0f}")

# %% [markdown]
r"""
`targets` names the column to predict, and the `id` column is set aside. Each column has its
own unit, so no one divisor suits them all: `scale=1` keeps them as they are, and `Standardize`
treats each by itself. A second one, with `inverse=True`, turns the network's small outputs into prices.
"""

# %%
sold = sd.load_csv("example-sold.csv", targets="price", scale=1)
fit_houses, held_houses = sold.split(len(sold) // 5, seed=1)
model = sd.Sequential(
    layers.Standardize(fit_houses),
    layers.Linear(sold.images.shape[1], 64),
    layers.ReLU(),
    layers.Linear(64, 1),
    layers.Standardize(fit_houses, inverse=True),
    loss="mse",
    seed=1,
)
learn(model, fit_houses, held_houses, epochs=150)
sd.save(model, "example-prices.safetensors")

error = sd.mean_squared_error(model, held_houses) ** 0.5
guessing = (
    (held_houses.targets - fit_houses.targets.mean()).square().mean().sqrt()
)
print(f"root mean squared error {error:,.0f}")
print(f"always answering the mean would give {guessing:,.0f}")

# %% [markdown]
r"""
For real values, call the model. It knows its columns by name, so their order in the new file
does not matter.
"""

# %%
model = sd.load("example-prices.safetensors")
for_sale = sd.load_csv("example-for-sale.csv", scale=1)
for house, answer in zip(for_sale.ids, model(for_sale)[:, 0], strict=True):
    print(f"house {house}: {answer:,.0f}")

# %% tags=["build"]
reordered = houses[1000:][["distance", "age", "area"]]
expect(error < guessing / 5, "the model does far better than the mean")
expect(
    model(reordered).equal(model(for_sale)),
    "the columns' order does not matter",
)

# %% [markdown]
r"""
For classes in place of a price, give `labels=` in place of `targets=`, and end the model as in
the second job. Leave columns out with `ignore=`. Other options go to `pandas.read_csv`:

| The file has | Give |
| --- | --- |
| Columns lined up with spaces | `sep=r"\s+"` |
| No header | `header=None` and a column's place, as in `targets=3`. Or `names=[...]` |
| A header of numbers, such as years | `header=0` |
| Comment lines | `comment="#"` |
| Thousands written as `250.000` | `thousands="."` |

## A table with words or gaps

A network reads only numbers, so pandas must turn words into numbers and deal with gaps first.
The stand-in is made-up birds, written as many public tables are: with spaces between the
columns, no header, and `?` for a gap.
"""

# %%
rng = np.random.default_rng(1)
kind = rng.integers(3, size=603)
birds = pd.DataFrame(
    {
        "island": np.array(["north", "south", "west"])[
            (kind + (rng.random(603) < 0.2)) % 3
        ],
        "beak": rng.normal(38 + 5 * kind, 2).round(1),
        "mass": rng.normal(3500 + 600 * kind, 300).round(),
        "species": np.array(["auk", "gull", "tern"])[kind],
    }
)
style = {"sep": " ", "na_rep": "?", "header": False, "index": False}
birds = birds.mask(rng.random(birds.shape) < 0.05)
birds[:600].to_csv("example-birds.data", **style)
birds[600:].drop(columns="species").to_csv("example-seen.data", **style)
print(birds.head(5).to_csv(**style))

# %% [markdown]
r"""
A row with no answer teaches nothing, so drop it. Fill a gap among the numbers with its
column's median, or drop those rows too if they are few. `get_dummies` gives each word a column
of its own, which is 1 where the row has that word. Hold rows out before you take the medians,
so that the validation set has no say in them.
"""

# %%
names = ["island", "beak", "mass", "species"]
table = pd.read_csv(
    "example-birds.data", sep=r"\s+", names=names, na_values="?"
)
table = table.dropna(subset="species")
held_rows = table.sample(frac=0.2, random_state=1)
fit_rows = table.drop(held_rows.index)

medians = fit_rows.median(numeric_only=True)
inputs = pd.get_dummies(fit_rows.drop(columns="species")).columns


def as_numbers(rows):
    numbers = pd.get_dummies(rows.fillna(medians), dtype=float)
    return numbers.reindex(columns=inputs, fill_value=0)


fit_birds = sd.Dataset(as_numbers(fit_rows), fit_rows["species"], scale=1)
held_birds = sd.Dataset(as_numbers(held_rows), held_rows["species"], scale=1)
print(as_numbers(fit_rows).head(3))

# %%
model = sd.Sequential(
    layers.Standardize(fit_birds),
    layers.Linear(fit_birds.images.shape[1], 16),
    layers.ReLU(),
    layers.Linear(16, len(fit_birds.classes)),
    seed=1,
)
learn(model, fit_birds, held_birds, epochs=30)
print(f"validation accuracy {sd.accuracy(model, held_birds):.1%}")

# %% [markdown]
r"""
New rows go through the same function. A few rows seldom hold every word, so `get_dummies`
gives them other columns. `reindex` adds the missing ones as zeros, and drops those that training
never saw. A saved model does not hold `medians`, so keep them beside it.
"""

# %%
seen = pd.read_csv(
    "example-seen.data", sep=r"\s+", names=names[:-1], na_values="?"
)
answers = model.predict(sd.Dataset(as_numbers(seen), scale=1))
print(seen.assign(species=[model.classes[answer] for answer in answers]))

# %% tags=["build"]
alone = model.predict(sd.Dataset(as_numbers(seen[:1]), scale=1))
expect(sd.accuracy(model, held_birds) > 0.85, "the birds are learned")
expect(alone.equal(answers[:1]), "one new row gets the same answer alone")

# %% [markdown]
r"""
## Other containers

`sd.Dataset` takes the inputs and the labels as two arguments, and does not search a container for
them. One line unpacks each of the usual containers. These stand-ins all hold the same six pictures.
"""

# %%
import torch

pixels = (255 * digits.images[:6, 0]).round().byte().numpy()  # (6, 28, 28)
numbers = digits.labels[:6].numpy()

# A pair, as from Keras.
pair = pixels, numbers
from_pair = sd.Dataset(*pair)

# A dict of arrays, as from np.load or scikit-learn.
arrays = {"data": pixels, "target": numbers}
from_dict = sd.Dataset(arrays["data"], arrays["target"])

# A torch data set, such as torchvision's, or a Subset of one.
examples = torch.utils.data.TensorDataset(*map(torch.tensor, pair))
from_torch = sd.Dataset(*zip(*examples, strict=True))

# Rows that are dicts, as Hugging Face's are.
rows = [
    {"image": Image.fromarray(x), "label": y}
    for x, y in zip(*pair, strict=True)
]
from_rows = sd.Dataset(
    *zip(*((r["image"], r["label"]) for r in rows), strict=True)
)
print(from_rows)

# %% tags=["build"]
for opened in (from_pair, from_dict, from_torch, from_rows):
    expect(opened.images.equal(digits.images[:6]), "the same pictures")
    expect(opened.labels.equal(digits.labels[:6]), "the same labels")

# %% [markdown]
r"""
To keep the class names, add `classes=`: torchvision has them in `examples.classes`, and Hugging Face in
`rows.features["label"].names`. For a part of an `sd.Dataset`, use
[`take`][scratchdl.Dataset.take] in place of a `Subset`. Two of torchvision's sets need care.
`ImageFolder` ignores a photo's orientation, so use `sd.load_folder`. EMNIST stores its pictures transposed,
so turn them with `data.images = data.images.mT`.

## When the data is too large

A data set is held in memory, at four bytes a value. One that would not fit is refused with its
size. Then use a smaller `resize`, or give [`sd.train`][scratchdl.train] a `DataLoader` in
place of `sd.Batches`.
"""
