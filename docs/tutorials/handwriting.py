# %% [markdown]
r"""
# Other people's handwriting

The network from [Convolutions](convolutions.py) reads {{ mnist_before }} of MNIST's test
digits. Does it read yours? A test set only tells you about data that is like it, and MNIST was
written in one country. Here you give the network digits by other people, and it falls to
{{ pen_before }}. These are some that it gets wrong:

{{ misses }}

You find out what went wrong, and then teach it the new styles without losing the old.

## The network so far

If you ran the last tutorial, its network is in your folder. If not,
[download it](../models/mnist-cnn.safetensors). Without the file this cell trains a replacement
for one epoch, and your numbers will be a little lower than this page's.
"""

# %% needs="models/mnist-cnn.safetensors"
import copy
import time
from pathlib import Path

import matplotlib.pyplot as plt
import torch
from PIL import Image

import scratchdl as sd
from scratchdl import layers

plt.style.use(sd.plots.STYLE)
mnist_train, mnist_test = sd.load_mnist()


def fit(model, data, epochs, lr):
    """Train a copy of the model, with the last tutorial's recipe."""
    model = copy.deepcopy(model)
    warp = sd.Distortion(
        rotation=10, scale=0.1, shift=1.5, elastic=0.8, seed=1
    )
    batches = sd.Batches(data, 64, shuffle=True, transform=warp, seed=1)
    optimizer = sd.AdamW(model.parameters(), lr, weight_decay=0.05)
    schedule = sd.warm_up(0.1)
    sd.train(
        model, batches, optimizer, epochs, schedule=schedule, progress=False
    )
    return model


def block(channels, filters):
    pooled = layers.Conv2d(channels, filters, 5), layers.MaxPool2d(2)
    return *pooled, layers.BatchNorm(filters), layers.ReLU()


if Path("mnist-cnn.safetensors").exists():
    start = sd.load("mnist-cnn.safetensors")
else:
    untrained = sd.Sequential(
        *block(1, 16),
        *block(16, 32),
        layers.Flatten(),
        layers.Linear(512, 128),
        layers.BatchNorm(128),
        layers.ReLU(),
        layers.Linear(128, 10),
        loss=sd.CrossEntropy(label_smoothing=0.1),
        seed=1,
    )
    start = fit(untrained, mnist_train, epochs=1, lr=0.016)

mnist_before = sd.accuracy(start, mnist_test)
print(f"MNIST test accuracy {mnist_before:.2%}")

# %% [markdown]
r"""
## Digits by other people

Alpaydin and Alimoglu had people write digits on a tablet. The package ships their data. It
has no pictures: a digit is eight points along the pen's path, so $n$ digits have the shape
`(n, 8, 2)`.
"""

# %% alt="Ten digits, each as eight dots joined by straight lines in a square. They are recognisable, but all are equally wide, and the 4, 5 and 7 have extra lines where the pen was in the air."
points, labels = sd.load_pen_digits()
most = len(mnist_train)  # all of them, unless you are on the sample data
points, labels = points[:most], labels[:most]
one_of_each = [int((labels == digit).nonzero()[0]) for digit in range(10)]

_, grid = plt.subplots(2, 5, figsize=(6, 2.8))
for axes, index in zip(grid.flat, one_of_each, strict=True):
    axes.plot(*points[index].T, "o-", markersize=3)
    axes.set(xticks=[], yticks=[], ylim=(1.1, -0.1))
    axes.set_title(int(labels[index]), size=14)
plt.show()

# %% [markdown]
r"""
To show these to the network we must redraw them as images. That means guessing what the data has
lost: how wide each digit was, how thick the pen was, and where it left the paper. `redraw` does so,
and takes each guess as an argument. You need to run it, but not to read it.

??? note "How the points are redrawn"
    **The width.** Every digit was stretched to fill a square. But before that, its points were
    evenly spaced along the path. So we try a range of widths, and keep the one that makes the
    seven segments between the points most nearly equal.

    **The pen lifts.** A 4, a 5 or a 7 often takes two strokes, and the pen's path through the air
    was recorded with them. These strokes are written downwards or across. So if a segment after the
    first two goes upwards, we assume that the pen was in the air.

    **The ink.** We run a smooth curve through the points, drop the part in the air, fit the rest
    to MNIST's 20 × 20 box, and centre it. A pixel gets ink if it is within the pen's radius of
    the curve.
"""


# %% tags=["folded"]
def widths_of(points):
    widths = torch.linspace(0.1, 1.1, 21)  # as shares of the height
    dx, dy = points.diff(dim=1)[..., None].unbind(dim=2)  # each (n, 7, 1)
    steps = torch.hypot(dx * widths, dy)  # (n, 7, 21)
    return widths[(steps.std(dim=1) / steps.mean(dim=1)).argmin(dim=1)]


def on_paper(points, labels):
    """Whether the pen is down for each of the seven segments, (n, 7)."""
    steps = points.diff(dim=1)
    climbs = -steps[..., 1] > 0.45 * steps.norm(dim=2)
    may_lift = torch.isin(labels, torch.tensor([4, 5, 7]))[:, None]
    return ~(climbs & may_lift & (torch.arange(7) >= 2))


def curve_through(points):
    """From (n, 8, 2) to (n, 56, 2): eight dots for each segment."""
    return torch.nn.functional.interpolate(
        points[:, None], (56, 2), mode="bicubic", align_corners=True
    )[:, 0]


def redraw(points, labels, stretch=1.0, radius=1.3, lifts=True):
    points, radius = points.clone(), radius * torch.ones(len(points), 1)
    points[..., 0] *= widths_of(points)[:, None] * stretch
    dots = curve_through(points)
    inks = on_paper(points, labels).repeat_interleave(8, dim=1) | (not lifts)
    pixels = torch.cartesian_prod(torch.arange(28.0), torch.arange(28.0))

    images = torch.empty(len(points), 1, 28, 28)
    for i, r in enumerate(radius):
        curve = dots[i, inks[i]].flip(1)  # from (x, y) to (row, column)
        size = (curve.amax(dim=0) - curve.amin(dim=0)).max()
        curve = 14 + (curve - curve.mean(dim=0)) * (20 - 2 * r) / size
        distance = torch.cdist(curve, pixels).amin(dim=0).view(28, 28)
        images[i] = (r + 0.5 - distance).clamp(0, 1)
    return sd.Dataset(images, labels)


# %% alt="The same ten digits as smooth 28 by 28 images with natural widths, and without the extra lines."
examples = redraw(points[one_of_each], labels[one_of_each])
sd.plots.images(examples.images, columns=10)
plt.show()

# %% [markdown]
r"""
Set some digits aside before you look any further: a tenth as the validation set, to explore and to
choose hyperparameters on, and a tenth as the test set.
"""

# %%
shuffler = torch.Generator().manual_seed(1)
order = torch.randperm(len(labels), generator=shuffler)
ends = [len(order) // 10, len(order) // 5]
for_test, for_validation, for_training = order.tensor_split(ends)
pen_test = redraw(points[for_test], labels[for_test])
pen_validation = redraw(points[for_validation], labels[for_validation])

pen_start = sd.accuracy(start, pen_validation)
print(f"accuracy on other people's digits {pen_start:.1%}")

# %% [markdown]
r"""
## Find what fails

That is {{ times_worse }} times as many mistakes as on MNIST. When the data that a model meets
differs from the data that it learned on, we speak of **distribution shift**. One overall
figure does not say what has changed. So we count the mistakes for each digit, and then look at them.
This is called **error analysis**.
"""


# %% alt="Bars of the error rate for each digit. On MNIST all ten are close to zero. On the pen digits most are small, but those of the 1, the 9, the 4 and the 7 are far higher."
def error_by_digit(model, data):
    counts = sd.confusion_matrix(model, data)
    return 1 - counts.diag() / counts.sum(dim=1)


errors = error_by_digit(start, pen_validation)
on_mnist = error_by_digit(start, mnist_test)
digits = torch.arange(10)
plt.figure(figsize=(6, 2.6))
plt.bar(digits - 0.2, 100 * on_mnist, 0.4, label="MNIST")
plt.bar(digits + 0.2, 100 * errors, 0.4, label="pen digits", hatch="//")
plt.xticks(digits)
plt.ylabel("error rate (%)")
plt.legend()
plt.show()

# %% [markdown]
r"""
A few digits cause nearly all the mistakes. Now look at the mistakes themselves, a row for each of
the three worst digits.
"""

# %% name="misses" alt="Three rows of misread digits, each under the wrong answer. They include 1s with a long upstroke, read as 7, and 9s whose tail curls to the left, read as 3."
answers = start.predict(pen_validation.images)
is_wrong = answers != pen_validation.labels
worst = errors.topk(3).indices
rows = [
    (is_wrong & (pen_validation.labels == d)).nonzero()[:6, 0] for d in worst
]
shown = torch.cat(rows)
sd.plots.images(*pen_validation[shown], answers[shown])
plt.show()

# %% [markdown]
r"""
In many countries, people start a 1 with an upstroke, a slanted line up to its top, and give a 9 a
curled tail. Few of MNIST's writers did, so the network has learned that a 1 is a bare line. But
some of the other images hardly look like their digits at all, so the fault may be ours.

### How much of it is our redrawing?

Before you blame the writers, suspect your own preprocessing. Change each guess, and see how far
the accuracy moves.
"""

# %%
guesses = {
    "as above": {},
    "narrower": {"stretch": 0.8},
    "wider": {"stretch": 1.25},
    "thicker pen": {"radius": 1.8},
    "no pen lifts": {"lifts": False},
}
by_guess = {}
for name, change in guesses.items():
    data = redraw(points[for_validation], labels[for_validation], **change)
    by_guess[name] = sd.accuracy(start, data)
    print(f"{name:13} {by_guess[name]:.1%}")

# %% [markdown]
r"""
The pen lifts matter a great deal, and we have only a rough rule to find them, in the 4, the 5 and
the 7. All the mistakes on those may be ours: that is {{ lift_points }} of the {{ drop_points }} percentage
points that were lost. Our curves also round off corners, such as the tip of a 1. So the
writers' styles probably explain only part of the drop. But no guess that we tried comes near
the accuracy on MNIST, and the upstrokes are the writers' own: our redrawing did not add them.

## Does confidence warn you?

Once a model is in use, there are no labels. Could the network tell you when its input is
**out of distribution**, that is, unlike its training data? Its
**confidence** is the probability that it gives to its answer. Label smoothing trains that
towards 0.91 and not 1, so we call an answer sure if its confidence is at least 0.7. We can count the
unsure answers without any labels:
"""

# %%
unsure = {}
for name, data in ("MNIST", mnist_test), ("pen digits", pen_validation):
    unsure[name] = (start(data.images).amax(dim=1) < 0.7).float().mean()
    print(f"{name:10} {unsure[name]:5.1%} of the answers are unsure")

# %% [markdown]
r"""
**Over many answers, it does.** The share rises from {{ unsure_mnist }} to {{ unsure_pen }}, which
says that the data has changed. So keep watching that share once a model is in use. Does
confidence also pick out the mistakes?
"""

# %% alt="Two histograms of confidence on the pen digits. The right answers crowd near 0.9. The wrong answers range from 0.2 to 0.9, and so overlap with them."
confidence = start(pen_validation.images).amax(dim=1)
_, grid = plt.subplots(1, 2, sharex=True, figsize=(6, 2.4))
for axes, wrong in zip(grid, (False, True), strict=True):
    axes.hist(confidence[is_wrong == wrong], bins=20, range=(0, 1))
    axes.set(title="wrong" if wrong else "right", xlabel="confidence")
plt.show()

# %% [markdown]
r"""
**For one answer, only in part.** Wrong answers are less confident on the whole, so low confidence is a
useful warning. But {{ sure_mistakes }} of these {{ mistakes }} mistakes are sure ones. To this
network, a 1 with an upstroke really is a good 7. So when confidence falls, label some of the
new data, because only labels can tell you the accuracy.

## Fine-tune

We need not start again from random weights, because our network already knows a lot about digits.
Using what a model has learned from one data set to help with another is **transfer learning**, and that
model is called **pretrained**. The usual method is **fine-tuning**: more training, on the new
data, from the pretrained weights.

First make the training images. Our guesses at the width and the pen are uncertain, so we draw
each digit twice, and vary both at random. Only a 1 may get a really thick pen: an 8 with its
loops filled in would teach the network that a thick bar is an 8.
"""

# %%
generator = torch.Generator().manual_seed(1)
twice = for_training.repeat(2)
stretch = (0.2 * torch.randn(len(twice), 1, generator=generator)).exp()
widest = torch.where(labels[twice] == 1, 2.6, 1.7)[:, None]
chance = torch.rand(len(twice), 1, generator=generator)
radius = 1.1 + (widest - 1.1) * chance**2  # mostly thin
pen_train = redraw(points[twice], labels[twice], stretch, radius)
print(f"{len(pen_train):,} training images")

# %% [markdown]
r"""
### Forgetting

The obvious plan is to train on the new digits. Try it at two learning rates, and measure the error
rate on MNIST too.
"""


# %%
def both_errors(name, model):
    old = 1 - sd.accuracy(model, mnist_test)
    new = 1 - sd.accuracy(model, pen_validation)
    print(f"{name:22} error rate: MNIST {old:.2%}, pen {new:5.2%}")
    return old, new


before = both_errors("before", start)
drawn_once = sd.Dataset(*pen_train[: len(for_training)])
new_only = {
    lr: both_errors(f"new only, lr {lr}", fit(start, drawn_once, 1, lr))
    for lr in (0.0002, 0.002)
}

# %% [markdown]
r"""
The new digits are learned in one epoch, but at the higher learning rate the error rate on MNIST
becomes {{ times_forgotten }} times as high. This is **catastrophic forgetting**. Training
lowers only the loss that you give it, and nothing in that loss says that the old digits still
matter. The lower learning rate forgets less, but it also learns less.

### The cure

If you want two things, put both in the loss. With $n_\text{old}$ and $n_\text{new}$ examples
shuffled together, the mean loss is

$$L = (1 - \alpha)\,L_\text{old} + \alpha\,L_\text{new}, \qquad
\alpha = \frac{n_\text{new}}{n_\text{old} + n_\text{new}}.$$

Now a change that harms the old digits raises the loss, so the gradient opposes it. Mixing the old data
back in is called **replay**, or **rehearsal**.
"""


# %%
def joined(*parts):
    images = torch.cat([part.images for part in parts])
    return sd.Dataset(images, torch.cat([part.labels for part in parts]))


began = time.perf_counter()
tuned = fit(start, joined(mnist_train, pen_train), epochs=2, lr=0.002)
seconds = time.perf_counter() - began
replay = both_errors("old and new, lr 0.002", tuned)
sd.save(tuned, "handwriting.safetensors")

# %% alt="Error rate on the pen digits against error rate on MNIST. The starting network is at the top left. Training on new digits alone moves it part of the way down at the low learning rate, and far down and to the right at the high one. Replay is in the bottom left corner, low on both."
plt.figure(figsize=(6, 3))
trail = 100 * torch.tensor([before, *new_only.values()])
plt.plot(*trail.T, "o-", label="new only")
plt.plot(*100 * torch.tensor(replay), "*", markersize=14, label="old and new")
for name, point in zip(["before", *new_only], trail, strict=True):
    plt.annotate(f"  {name}", point)
plt.xlim(left=0)
plt.ylim(bottom=0)
plt.xlabel("error rate on MNIST (%)")
plt.ylabel("error rate on pen digits (%)")
plt.legend()
plt.show()

# %% [markdown]
r"""
Replay learns the new styles and keeps nearly all of the old. It may not keep quite all: one
writer's 1 looks like another's 7, and no network can read both correctly. All our choices are made, so
we can now measure on the test set.
"""

# %%
pen_before = sd.accuracy(start, pen_test)
pen_after = sd.accuracy(tuned, pen_test)
print(f"pen test accuracy {pen_before:.1%} before, {pen_after:.1%} after")
print(f"worst digit now   {1 - error_by_digit(tuned, pen_test).max():.1%}")

# %% tags=["build"]
from safetensors.torch import save_file
from site_build import (
    expect_correct,
    expect_on_full_data,
    publish,
    quote,
    run_details,
    table,
)

table(
    ["Trained on", "MNIST test", "Pen test"],
    [
        ["MNIST", f"{mnist_before:.2%}", f"{pen_before:.1%}"],
        ["MNIST, then both", f"{1 - replay[0]:.2%}", f"{pen_after:.1%}"],
    ],
)
run_details("seed 1", seconds)
on_lifted = torch.isin(pen_validation.labels, torch.tensor([4, 5, 7]))
lift_share, drop = (
    (is_wrong & on_lifted).float().mean(),
    mnist_before - pen_start,
)
sure_mistakes = (confidence[is_wrong] >= 0.7).sum()
forgotten, learned = zip(*new_only.values(), strict=True)
for holds, claim in (
    (drop > 0.05, "other writers cost several points"),
    ({1, 9} <= set(worst.tolist()), "1 and 9 are among the worst"),
    (
        errors.topk(4).values.sum() > 0.8 * errors.sum(),
        "a few digits fail most",
    ),
    (by_guess["no pen lifts"] < pen_start - 0.05, "pen lifts matter"),
    (max(by_guess.values()) < mnist_before - 0.04, "no guess closes the gap"),
    (
        confidence[is_wrong].mean() < confidence[~is_wrong].mean(),
        "doubt helps",
    ),
    (unsure["pen digits"] > 2.5 * unsure["MNIST"], "the unsure share warns"),
    (sure_mistakes > 0.1 * is_wrong.sum(), "many mistakes are sure ones"),
    (
        forgotten[-1] > 1.5 * before[0],
        "the new digits alone cause forgetting",
    ),
    (
        forgotten[0] < forgotten[-1] and learned[0] > learned[-1],
        "rates trade off",
    ),
    (
        replay[0] < min(0.75 * forgotten[-1], before[0] + 0.0025),
        "replay keeps",
    ),
    (replay[1] < learned[0], "replay learns more than the lower rate"),
    (pen_after > 0.97, "replay learns"),
):
    expect_on_full_data(holds, claim)
quote(
    mnist_before=f"{mnist_before:.2%}",
    mnist_after=f"{1 - replay[0]:.2%}",
    pen_before=f"{pen_before:.0%}",
    pen_after=f"{pen_after:.1%}",
    times_worse=f"{before[1] / before[0]:.0f}",
    lift_points=f"{100 * lift_share:.1f}",
    drop_points=f"{100 * drop:.1f}",
    unsure_mnist=f"{unsure['MNIST']:.1%}",
    unsure_pen=f"{unsure['pen digits']:.1%}",
    sure_mistakes=f"{sure_mistakes}",
    mistakes=f"{is_wrong.sum()}",
    times_forgotten=f"{forgotten[-1] / before[0]:.0f}",
)
sd.save(tuned, publish("models/handwriting.safetensors"))

# For the drawing page: four digits that it reads, then one that it misses, and so on.
is_read = tuned.predict(mnist_test.images) == mnist_test.labels
missed = (~is_read).nonzero()[:20]
read = is_read.nonzero()[: 4 * len(missed)].view(-1, 4)
pixels, truths = mnist_test[torch.cat([read, missed], dim=1).flatten()]
save_file(
    {"images": (255 * pixels).round().byte(), "labels": truths.byte()},
    publish("models/test-digits.safetensors"),
)

# %% [markdown]
r"""
Like any accuracy, that {{ pen_after }} holds only for data like its test set. The pen test
digits come from the same people as the training digits. They also went through the same
redrawing, which uses the label to find the pen lifts. When the inputs carry information that
would not be there in real use, that is **data leakage**. So expect less on a stranger's photo.
Nor is this model's MNIST score comparable with published ones: it has learned from other data,
and we looked at that score while we chose the recipe.

This is the network behind [Draw a digit](../draw.md), and you can
[download it](../models/handwriting.safetensors).

## Your own digits

A few dozen digits are enough to start. Write each digit six times, take a photo of each, and
put them in a folder with the label first in the name, as in `7-1.jpg`. So that this page runs without
your photos, we fill a folder with pen digits as stand-ins.
"""

# %%
stand_ins = Path("stand-in-digits")
stand_ins.mkdir(exist_ok=True)
for digit in range(10):
    six = pen_train.images[pen_train.labels == digit][:6]
    for number, image in enumerate(six, 1):
        paper = (255 * (1 - image[0])).byte().numpy()
        Image.fromarray(paper).save(stand_ins / f"{digit}-{number}.png")

# %% [markdown]
r"""
[`sd.read_digit`][scratchdl.read_digit] [prepares a photo](../how-to/read-a-digit.py) as MNIST's
digits were prepared. Keep a third of your digits out of training, to test on.

Forty digits among all of MNIST would give an $\alpha$ too small to matter. So repeat them, and
replay only a part of MNIST. Repeating rare examples is called **oversampling**. Data augmentation
makes each repeat different.
"""

# %%
folder = Path("stand-in-digits")  # or your own
files = sorted(folder.glob("[0-9]-*"))
images = torch.cat([sd.read_digit(file) for file in files])
truths = torch.tensor([int(file.name[0]) for file in files])
is_kept_out = torch.arange(len(files)) % 3 == 0
own_train = sd.Dataset(images[~is_kept_out], truths[~is_kept_out])
own_test = sd.Dataset(images[is_kept_out], truths[is_kept_out])

some_mnist = sd.Dataset(*mnist_train[: len(mnist_train) // 10])
mixed = joined(some_mnist, *[own_train] * 25)
personal = fit(start, mixed, epochs=1, lr=0.0005)
own = {}
for name, model in ("before", start), ("after", personal):
    own[name] = sd.count_correct(model(own_test.images), own_test.labels)
    print(f"{name:6} {own[name]} of the {len(own_test)} kept out")
few = both_errors(f"with {len(own_train)} digits", personal)

# %% tags=["build"]
expect_on_full_data(few[1] < before[1] - 0.005, "a few dozen digits help")
expect_on_full_data(few[0] < before[0] + 0.003, "and cost little on MNIST")
expect_on_full_data(
    abs(own["after"] - own["before"]) < 5, "twenty say little"
)
quote(
    own_before=str(own["before"]),
    own_after=str(own["after"]),
    few_before=f"{before[1]:.1%}",
    few_after=f"{few[1]:.1%}",
)

# %% [markdown]
r"""
Of the twenty digits kept out, it read {{ own_before }} before and reads {{ own_after }} now. **That
shows neither a gain nor a loss.** Each digit is worth five percentage points, so luck can move
the count either way by more than the gain that we hope for. Twenty digits can show only a large
failure. To measure a gain of a few points, you need some hundreds.

For our stand-ins we do have that many, in the pen validation set. There the error rate falls from
{{ few_before }} to {{ few_after }}. We began from `start` to show that gain. For your own
digits, begin from `tuned`, and add some of `pen_train` to `mixed`.

## Exercises

**1. Another mix of digits.** The styles can stay the same while the digits' shares change,
which is called **label shift**. Amounts of money begin with a 1 far more often than with a 9.
Write `expected_accuracy(counts, shares)`, which takes a confusion matrix, with a row for each
true class, and the share of each class in some new data. Check it with
[`check_expected_accuracy`][scratchdl.exercises.check_expected_accuracy].

??? tip "Hint"
    Each class keeps its own accuracy. Only the weights in their mean change.

??? success "Solution"
    By Benford's law, a first digit $d$ has the share $\log_{10}(1 + 1/d)$. That gives the most
    weight to a digit that `start` reads badly.
"""


# %% tags=["solution"]
def expected_accuracy(counts, shares):
    return (counts.diag() / counts.sum(dim=1)) @ shares


print(sd.exercises.check_expected_accuracy(expected_accuracy))
benford = torch.cat([torch.zeros(1), (1 + 1 / torch.arange(1, 10)).log10()])
on_amounts = expected_accuracy(
    sd.confusion_matrix(start, pen_validation), benford
)
print(f"on the first digits of amounts: {on_amounts:.1%}")

# %% [markdown]
r"""
**2. Know when to ask.** A sorting machine can pass its doubtful cases to a person. Write
`when_sure(P, y, threshold)`, for a model that answers only when its highest probability is at
least the threshold. Return the share of examples that it answers, and its accuracy on those.
Check it with [`check_when_sure`][scratchdl.exercises.check_when_sure].

??? tip "Hint"
    `P.max(dim=1)` gives the confidence and the answer. A boolean mask picks out the sure ones.

??? success "Solution"
    A higher threshold gives a higher accuracy, but leaves more digits unanswered. Choose it on
    data like that which the model will meet.
"""


# %% tags=["solution"]
def when_sure(P, y, threshold):
    confidence, answers = P.max(dim=1)
    sure = confidence >= threshold
    return sure.float().mean(), (answers == y)[sure].float().mean()


print(sd.exercises.check_when_sure(when_sure))
P = start(pen_validation.images)
for threshold in 0.3, 0.6, 0.8:
    answered, accuracy = when_sure(P, pen_validation.labels, threshold)
    print(
        f"from {threshold}: answers {answered:.0%}, {accuracy:.1%} of them rightly"
    )

# %% [markdown]
r"""
**3. Without the old data.** You often get a trained model but not its data, so there is nothing
to replay. You can still penalise the weights for moving: add $\lambda / 2$ times the sum of
their squared changes to the loss. Write `anchor_penalty(W, W_start, strength)`, which returns
that penalty and its gradient for `W`, where `strength` is $\lambda$. Check it with
[`check_anchor_penalty`][scratchdl.exercises.check_anchor_penalty].

??? tip "Hint"
    Weight decay is the special case in which `W_start` is zero.

??? success "Solution"
    The penalty pulls each weight back towards its old value. That is cruder than replay, since it
    holds every weight equally firmly, even those that do not matter for the old digits.
"""


# %% tags=["solution"]
def anchor_penalty(W, W_start, strength):
    moved = W - W_start
    return strength / 2 * moved.square().sum(), strength * moved


print(sd.exercises.check_anchor_penalty(anchor_penalty))

# %% tags=["build"]
expect_on_full_data(on_amounts < pen_start, "amounts are harder")
expect_correct(
    sd.exercises.check_expected_accuracy(expected_accuracy),
    sd.exercises.check_when_sure(when_sure),
    sd.exercises.check_anchor_penalty(anchor_penalty),
)

# %% [markdown]
r"""
That ends Part 2. In [its assignment](../assignments.md#part-2) you build a small
convolutional network from layers of your own.
"""
