# %% [markdown]
r"""
# The same thing in torch.nn

With [your own autograd](autograd.py), you have now built every main part of a deep
learning library. Most PyTorch code uses those parts ready-made, and writes no gradient,
no update rule and no batching. Here you start from a network that is all by hand, and
swap one piece at a time for PyTorch's own.
After each swap you train again and compare the loss at every step. The five runs lie
on one curve, so there is nothing in these tools that you have not already built:

{{ curves }}

Each swap is marked at every fourth step, so that the markers do not hide one another.
Then we compare the convolutional network with PyTorch's in the same way.

## Everything by hand

We use the ReLU network with cross-entropy and momentum from
[From 94% to 99%](from-94-to-99.py), but small and on few images, since we want to compare
runs and do not need a high accuracy. For runs to match, they need the same starting weights and
the same batches, so we fix both now.
"""

# %%
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import torch
from torch import nn

import scratchdl as sd

plt.style.use(sd.plots.STYLE)

train_set, _ = sd.load_mnist()
images, labels = train_set[:2000]

generator = torch.Generator().manual_seed(1)
start = [
    (2 / 784) ** 0.5 * torch.randn(50, 784, generator=generator),  # W1
    torch.zeros(50),  # b1
    (2 / 50) ** 0.5 * torch.randn(10, 50, generator=generator),  # W2
    torch.zeros(10),  # b2
]
order = torch.randperm(2000, generator=generator).split(50)
batches = [(images[rows], labels[rows]) for rows in order]
lr, mu = 0.05, 0.9

# %% tags=["build"]
import time

from site_build import expect, expect_correct, run_details, table

began = time.perf_counter()

# %% [markdown]
r"""
The update rule is SGD with momentum. Then comes one epoch, with the forward pass and
backprop written out. $X$ is `(n, 784)`, $A_1$ is `(n, 50)` and $Z_2$ is `(n, 10)`.
"""


# %%
def update(parameters, velocities):
    for theta, v in zip(parameters, velocities, strict=True):
        v *= mu
        v += theta.grad
        theta -= lr * v


def loss_of(Z, y):
    Z = Z - Z.amax(dim=1, keepdim=True)
    log_P = Z - Z.exp().sum(dim=1, keepdim=True).log()
    return -log_P[range(len(y)), y].mean(), log_P.exp()


W1, b1, W2, b2 = parameters = [p.clone() for p in start]
velocities = [torch.zeros_like(p) for p in start]
by_hand = []
for batch, y in batches:
    X = batch.flatten(1)
    A1 = (X @ W1.T + b1).clamp(min=0)
    loss, P = loss_of(A1 @ W2.T + b2, y)

    delta2 = (P - torch.eye(10)[y]) / len(y)
    delta1 = (delta2 @ W2) * (A1 > 0)
    W2.grad, b2.grad = delta2.T @ A1, delta2.sum(dim=0)
    W1.grad, b1.grad = delta1.T @ X, delta1.sum(dim=0)

    update(parameters, velocities)
    by_hand.append(loss.item())

print(f"the loss goes from {by_hand[0]:.6f} to {by_hand[-1]:.6f}")

# %% [markdown]
r"""
We will compare each new run with that one.
"""

# %%
runs, gaps = {"by hand": by_hand}, {}


def compare(name, losses):
    runs[name] = losses
    gaps[name] = (torch.tensor(losses) - torch.tensor(by_hand)).abs().max()
    print(f"last loss {losses[-1]:.6f}, largest gap {gaps[name]:.0e}")


# %% [markdown]
r"""
## Swap backprop for autograd

Every PyTorch tensor can act as your `Node`. Once a leaf is marked with
`requires_grad_()`, each result computed from it remembers its inputs and their rules,
in its `grad_fn`. `loss.backward()` is your `backward(loss)`, and the four gradient lines
become one. There are two new things to remember:

- `backward()` adds each share to `.grad` as yours did, but does not start from zero.
  So clear the last step's gradients first.
- Autograd must not record the update, so run that under `torch.no_grad()`.
"""

# %%
W1, b1, W2, b2 = parameters = [p.clone().requires_grad_() for p in start]
velocities = [torch.zeros_like(p) for p in start]
losses = []
for batch, y in batches:
    A1 = (batch.flatten(1) @ W1.T + b1).clamp(min=0)
    loss, _ = loss_of(A1 @ W2.T + b2, y)

    for theta in parameters:
        theta.grad = None
    loss.backward()

    with torch.no_grad():
        update(parameters, velocities)
    losses.append(loss.item())

compare("autograd", losses)

# %% [markdown]
r"""
Any gap comes from rounding, since autograd does the same sums in another order.

## Swap the tensors for a module

A **module**, of the class `nn.Module`, is an object that holds parameters and a forward pass.
`nn.Linear(d, h)` holds a weight of shape `(h, d)` and a bias, and computes $X W^\top + b$.
`nn.Sequential` chains modules. A new layer draws its own random weights, so we copy ours over
them.
"""


# %%
def make_module():
    module = nn.Sequential(
        nn.Flatten(), nn.Linear(784, 50), nn.ReLU(), nn.Linear(50, 10)
    )
    with torch.no_grad():
        for theirs, ours in zip(module.parameters(), start, strict=True):
            theirs.copy_(ours)
    return module


for name, parameter in make_module().named_parameters():
    print(name, tuple(parameter.shape))

# %% [markdown]
r"""
The module ends in logits, with no softmax. `nn.CrossEntropyLoss` is our `loss_of`: it
takes logits, and computes the logarithm of softmax itself, in a numerically stable way.
"""

# %%
module, criterion = make_module(), nn.CrossEntropyLoss()
velocities = [torch.zeros_like(p) for p in start]
losses = []
for batch, y in batches:
    loss = criterion(module(batch), y)
    module.zero_grad()
    loss.backward()
    with torch.no_grad():
        update(module.parameters(), velocities)
    losses.append(loss.item())

compare("nn.Module", losses)

# %% [markdown]
r"""
## Swap the update for an optimizer

An **optimizer** holds the parameters, the settings and the velocities. Its `step()` is
our `update`. What is left is the **training loop** that you will meet in nearly all PyTorch code.
"""


# %%
def fit(module, batches):
    optimizer = torch.optim.SGD(module.parameters(), lr=lr, momentum=mu)
    losses = []
    for batch, y in batches:
        loss = criterion(module(batch), y)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses


compare("torch.optim", fit(make_module(), batches))

# %% [markdown]
r"""
## Swap the batches for a DataLoader

Our batches are slices of one tensor. Data that is too large for memory must be read as
it is needed, and PyTorch splits that job in two. A **data set** returns one example
for an index, and a **data loader**, of the class `DataLoader`, asks it for examples and stacks
them into batches.

torchvision's `ImageFolder` is a data set for image files with a folder for each class.
We write our digits out in that way. `ToTensor` turns each file's bytes back into
floats from 0 to 1.
"""

# %%
from torch.utils.data import DataLoader
from torchvision import datasets, transforms

folder = tempfile.TemporaryDirectory()
for index, (image, label) in enumerate(zip(images, labels, strict=True)):
    path = Path(folder.name, str(int(label)), f"{index}.png")
    path.parent.mkdir(exist_ok=True)
    transforms.ToPILImage()((255 * image).round().byte()).save(path)

steps = transforms.Compose([transforms.Grayscale(), transforms.ToTensor()])
files = datasets.ImageFolder(folder.name, transform=steps)
files.folder = folder  # the folder is deleted once nothing refers to it
image, label = files[0]
print(len(files), "examples of shape", tuple(image.shape))

# %% [markdown]
r"""
You would normally write `DataLoader(files, batch_size=50, shuffle=True)`. To get exactly the
same batches as before, we put the files back in their original order, and tell the loader which
examples go in each batch.
"""

# %%
files.samples.sort(key=lambda sample: int(Path(sample[0]).stem))
loader = DataLoader(files, batch_sampler=[rows.tolist() for rows in order])

compare("DataLoader", fit(make_module(), loader))

# %% [markdown]
r"""
A loader handles each image separately in Python, which for a network this small costs
[far more than the training](../about/speed.md). If your data fits in memory, keep it
in a tensor.

## All five runs
"""

# %% name="curves" alt="The loss falling over forty steps. Four kinds of marker, one for each swap, lie exactly on the line of the hand-written run."
plt.plot(by_hand, color="black", linewidth=1, label="by hand")
swaps = ["autograd", "nn.Module", "torch.optim", "DataLoader"]
for turn, (name, marker) in enumerate(zip(swaps, "os^D", strict=True)):
    shown = range(turn, len(by_hand), 4)  # take turns, or one hides the rest
    plt.plot(shown, runs[name][turn::4], marker, label=name)
plt.xlabel("step")
plt.ylabel("loss")
plt.legend()
plt.show()

# %% [markdown]
r"""
## The convolutional network

The layers of [Convolutions](convolutions.py) are in `torch.nn` too, with the same
arguments. Only batch norm has a name for each kind of input: `BatchNorm1d` for rows and
`BatchNorm2d` for images. Here is that network without its hidden linear layer. The comments give the shape of one image on its way through.
"""


# %%
def make_cnn():
    return nn.Sequential(
        nn.Conv2d(1, 16, 5),  # (16, 24, 24)
        nn.MaxPool2d(2),  # (16, 12, 12)
        nn.BatchNorm2d(16),
        nn.ReLU(),
        nn.Conv2d(16, 32, 5),  # (32, 8, 8)
        nn.MaxPool2d(2),  # (32, 4, 4)
        nn.BatchNorm2d(32),
        nn.ReLU(),
        nn.Flatten(),  # (512,)
        nn.Linear(512, 10),
    )


print(sd.from_torch(make_cnn()))

# %% [markdown]
r"""
[`sd.from_torch`][scratchdl.from_torch] copies a module, with its weights, into the
hand-written layers. So we can train the two side by side: one with autograd and
PyTorch's AdamW, and the other with the backward passes and the AdamW that you derived.

We use 64-bit floats. In 32 bits, rounding can change which pixel is the largest in a pooling
window, and then two correct programs get different gradients.
"""

# %%
torch.manual_seed(1)  # modules draw their weights from the global generator
cnn = make_cnn().double()
hand_cnn = sd.from_torch(cnn)
their_adam = torch.optim.AdamW(cnn.parameters(), lr=3e-3)
our_adam = sd.AdamW(hand_cnn.parameters(), lr=3e-3)

cnn.train()
cnn_gaps = []
for step, (batch, y) in enumerate(batches[:10], 1):
    loss = criterion(cnn(batch.double()), y)
    their_adam.zero_grad()
    loss.backward()
    their_adam.step()

    hand_loss, _ = hand_cnn.backprop(batch.double(), y)
    our_adam.step()

    cnn_gaps.append(abs(loss.item() - hand_loss.item()))
    if step in (1, 5, 10):
        print(f"step {step:2}: {loss:.8f}, by hand {hand_loss:.8f}")

# %% [markdown]
r"""
### Training mode and evaluation mode

Batch norm and dropout act differently in training and at inference. Our layers are told which it is at
each call. A module remembers it instead: `train()` puts it in **training mode**, and `eval()` in
**evaluation mode**. A new module starts in training mode.

[`sd.to_torch`][scratchdl.to_torch] copies the other way. Here it gives us a second module,
which we leave in training mode, to see what happens if you forget `eval()`.
"""

# %%
unseen = batches[-1][0].double()
modules = {"eval()": cnn.eval(), "train()": sd.to_torch(hand_cnn).train()}
mode_gaps = {}
with torch.no_grad():
    for mode, each in modules.items():
        mode_gaps[mode] = (each(unseen) - hand_cnn.logits(unseen)).abs().max()
        print(f"after {mode:7} logits differ by {mode_gaps[mode]:.0e}")

# %% tags=["build"]
expect(max(cnn_gaps) < 1e-8, "the two convolutional networks train alike")
expect(mode_gaps["eval()"] < 1e-6, "and answer alike in evaluation mode")
expect(mode_gaps["train()"] > 0.1, "but not in training mode")

# %% [markdown]
r"""
In evaluation mode the two agree, so their running statistics match too. In training mode
you get no error message, only different answers. Each image's answer now depends on the rest of
its batch, and the call has changed the running statistics. `torch.no_grad()` does not help,
because it only stops autograd from recording. To test a module, use both `eval()` and
`torch.no_grad()`.

## The same run with the package

[`sd.train`][scratchdl.train] takes these pieces in any mix. Here it trains a module
with our optimizer, and then our hand-written model with PyTorch's optimizer and loader.
With `seed=1`, `sd.MLP` draws the same weights as `start`.
"""

# %%
module = make_module()
optimizer = sd.SGD(module.parameters(), lr=lr, momentum=mu)
history = sd.train(module, batches, optimizer, epochs=1, progress=False)
compare("sd.train, a module", history.batch_loss)

model = sd.MLP(784, 50, 10, activation="relu", loss="cross_entropy", seed=1)
optimizer = torch.optim.SGD(model.parameters(), lr=lr, momentum=mu)
history = sd.train(model, loader, optimizer, epochs=1, progress=False)
compare("sd.train, sd.MLP", history.batch_loss)

# %% tags=["build"]
for name, gap in gaps.items():
    expect(gap < 1e-4, f"{name} leaves the losses unchanged")
table(
    ["Run", "Last loss", "Largest gap"],
    [
        [name, f"{run[-1]:.6f}", f"{gaps[name]:.0e}" if name in gaps else ""]
        for name, run in runs.items()
    ],
)
run_details("seed 1", time.perf_counter() - began)

# %% [markdown]
r"""
## Exercises

The last three have checkers. These exercises are about PyTorch's ready-made parts, so use any
that you like.

**1. Forget to clear.** With a new module, compute the loss of one batch and call
`backward()`. Do both again, with no `zero_grad()` between. Predict how the gradient changes, then
look.

??? tip "Hint"
    Keep a `.clone()` of the first gradient.

??? success "Solution"
    It doubles. In a loop, each step would use the sum of all the gradients so far.
"""

# %% tags=["solution"]
module, (batch, y) = make_module(), batches[0]
criterion(module(batch), y).backward()
once = module[1].weight.grad.clone()
criterion(module(batch), y).backward()
growth = module[1].weight.grad.norm() / once.norm()
print(f"the gradient is {growth:.1f} times as large")

# %% [markdown]
r"""
**2. One softmax too many.** Append `nn.Softmax(dim=1)` to the module and train it with
`fit`. It still learns, but its loss can never fall below a certain value. Which?

??? tip "Hint"
    The loss now treats the probabilities as logits. At best they are one 1 and nine 0s.

??? success "Solution"
    The right class then gets $e / (e + 9)$, and the loss is $\log(1 + 9/e)$. A loss that
    stalls a little above 1.46 with ten classes is a sign of this bug.
"""

# %% tags=["solution"]
doubled = fit(make_module().append(nn.Softmax(dim=1)), batches * 5)
floor = torch.tensor(1 + 9 / torch.e).log()
print(f"lowest loss {min(doubled):.3f}, and the floor is {floor:.3f}")

# %% tags=["build"]
expect(abs(growth - 2) < 1e-4, "the gradient doubles")
expect(floor <= min(doubled) < doubled[0], "it learns, down to a floor")

# %% [markdown]
r"""
**3. A batch too large for memory.** Because `backward()` adds to `.grad`, a large batch can go
through in pieces. Write `accumulate(module, batches)`, for a list of `(X, y)` of different sizes. It
leaves in each parameter's `.grad` the gradient of the mean cross-entropy over all the examples, whatever
was there before. Call `backward()` after each piece, and take no step. Check it with
[`check_accumulation`][scratchdl.exercises.check_accumulation].

??? tip "Hint"
    Pieces of 3 examples and of 1 have mean losses of 2 and 6. What is the mean over all four?

??? success "Solution"
    It is 3, and not 4: each piece counts by its share of the examples. `backward()` frees a piece's
    graph, so only one is in memory at a time. This is **gradient accumulation**. With batch norm the
    result would differ from that of one large batch, since each piece is normalised by itself.
"""


# %% tags=["solution"]
def accumulate(module, batches):
    n = sum(len(y) for _, y in batches)
    module.zero_grad()
    for X, y in batches:
        loss = nn.functional.cross_entropy(module(X), y)
        (loss * len(y) / n).backward()


print(sd.exercises.check_accumulation(accumulate))

# %% [markdown]
r"""
**4. Which pixels matter?** Autograd can differentiate for the inputs too. Write
`saliency(module, X, y)`, which has the shape of `X`: for each example, the gradient of its label's
logit, in evaluation mode. It may be called in the middle of training, so leave the module's mode and
its parameters' `.grad` as they were. Check it with
[`check_saliency`][scratchdl.exercises.check_saliency].

??? tip "Hint"
    `module.training` holds the mode, and `torch.autograd.grad(number, [X])` returns gradients without
    storing any. Find a single number whose gradient for `X` holds the answer for every example.

??? success "Solution"
    The sum of the labels' logits. In evaluation mode an example moves only its own logits, so one
    backward pass serves them all. Drawn as an image, the result is a **saliency map**.
"""


# %% tags=["solution"]
def saliency(module, X, y):
    was_training = module.training
    X = X.clone().requires_grad_()
    Z = module.eval()(X)
    module.train(was_training)
    return torch.autograd.grad(Z[range(len(y)), y].sum(), [X])[0]


print(sd.exercises.check_saliency(saliency))

# %% [markdown]
r"""
**5. A module of modules.** Write a class `GatedStack(blocks)`, an `nn.Module` that is made from a list
of modules. Each block in turn replaces $X$ by $X + g \cdot \text{block}(X)$. Its gate $g$ is one learned
number of its own, which starts at 0. An optimizer must find every gate and every block's weights in
`parameters()`. Check it with [`check_gated_stack`][scratchdl.exercises.check_gated_stack].
Which parameters get a gradient at the first step?

??? tip "Hint"
    Call `super().__init__()`, wrap the gates in `nn.Parameter`, and write `forward`.
    `parameters()` does not look inside a plain Python list. It does look inside an `nn.ModuleList`.

??? success "Solution"
    Only the gates. A block's gradient has its gate as a factor, so it learns once the gate is
    no longer 0. With a plain list the stack would still run, and its loss would still fall, but
    no block would ever learn.
"""


# %% tags=["solution"]
class GatedStack(nn.Module):
    def __init__(self, blocks):
        super().__init__()
        self.blocks = nn.ModuleList(blocks)
        self.gates = nn.Parameter(torch.zeros(len(blocks)))

    def forward(self, X):
        for gate, block in zip(self.gates, self.blocks, strict=True):
            X = X + gate * block(X)
        return X


print(sd.exercises.check_gated_stack(GatedStack))

# %% tags=["build"]
stack = GatedStack([nn.Linear(784, 784)])
stack(images[:5].flatten(1)).square().sum().backward()
moved = [name for name, p in stack.named_parameters() if p.grad.any()]
expect(moved == ["gates"], "at first only the gates get a gradient")
expect_correct(
    sd.exercises.check_accumulation(accumulate),
    sd.exercises.check_saliency(saliency),
    sd.exercises.check_gated_stack(GatedStack),
)

# %% [markdown]
r"""
## Where to go next

This part's [assignment](../assignments.md#part-3) takes your own autograd further.

So far each example has been one picture or point, with one label. Part 4, Language, turns to
sequences, and writes every gradient by hand again, all the way to a GPT. It starts with
[The next letter](next-letter.py), where the label is whatever comes next in a text.
"""
