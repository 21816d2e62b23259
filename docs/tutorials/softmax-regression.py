# %% [markdown]
r"""
# Softmax regression

In this tutorial you build the simplest model that can learn to classify pictures, and
train it to tell ten kinds of clothing apart. It ends up right on {{ accuracy }} of
pictures that it has never seen. It learns one *template*, a picture of weights, for each kind:

{{ templates }}

You need Python, matrix multiplication and the chain rule from
[One neuron](one-neuron.py). To follow along,
[install scratchdl](../index.md#get-started) and copy the cells in order. The model and its
hyperparameters, which we call the *recipe*, are those of *Dive into Deep Learning*, by Zhang,
Lipton, Li and Smola.

## Look at the data

Fashion-MNIST is a set of small grey pictures of clothes, each with a **label** that
says which of ten classes it shows. We learn from the **training set**, and keep the **test set** to
find out how the model does on new pictures.
"""

# %%
import time

import matplotlib.pyplot as plt
import torch

import scratchdl as sd

plt.style.use(sd.plots.STYLE)

train_set, test_set = sd.load_fashion_mnist()
classes = train_set.classes
print("training images", tuple(train_set.images.shape))
print("test images    ", tuple(test_set.images.shape))
print("first labels   ", train_set.labels[:6].tolist())

# %% [markdown]
r"""
A **tensor** is PyTorch's array. The four axes here are the image, the colour channel
(just one, grey), the row and the column. A pixel runs from 0, drawn white, to 1,
drawn black. A label is an index into the list `classes`.
"""

# %% alt="Twelve training pictures of shoes, tops and dresses, each under its class name."
images, labels = train_set[:12]  # a slice gives images and their labels
sd.plots.images(images, labels, classes=classes, columns=4)
plt.show()

# %% [markdown]
r"""
## Give each class a score

Lay an image's $d = 784$ pixels out in a row, and stack $n$ images into a matrix $X$
of shape `(n, d)`. Each of the $k = 10$ classes has one **weight** for each pixel
and one **bias**. The score of class $j$ for image $i$ is a weighted sum over the pixels $q$:

$$Z_{ij} = \sum_q X_{iq} W_{jq} + b_j, \qquad \text{or} \qquad Z = X W^\top + b.$$

$W$ has shape `(k, d)`, a row for each class, and $b$ has shape `(k,)`. The scores
$Z$, of shape `(n, k)`, are called **logits**. $W$ and $b$ are the model's
**parameters**: the numbers that training will change. They start small and
random. A **seed** fixes the random numbers, so that you get the same run as this page.
We call the starting values `W0` and `b0`, and will train copies of them.
"""

# %%
generator = torch.Generator().manual_seed(1)
W0 = 0.01 * torch.randn(10, 784, generator=generator)  # from a bell curve
b0 = torch.zeros(10)


def logits(images, W, b):
    X = images.flatten(1)  # (n, 1, 28, 28) becomes (n, 784)
    return X @ W.T + b  # b is added to every row


print(logits(images, W0, b0).shape)

# %% [markdown]
r"""
### Broadcasting

That last sum adds a `(k,)` tensor to an `(n, k)` one. PyTorch makes them fit by repeating the
smaller, which is called **broadcasting**. It lines the two shapes up from the right. An axis that is
missing, or has size 1, is repeated to match the other. Any other mismatch is an error.

So a `(k,)` tensor is added to every row, and an `(n, 1)` tensor to every column:
"""

# %%
grid = torch.zeros(2, 3)
print(grid + torch.tensor([1, 2, 3]))  # (2, 3) + (3,)
print(grid + torch.tensor([[10], [20]]))  # (2, 3) + (2, 1)

# %% [markdown]
r"""
One number for each row must therefore have the shape `(n, 1)`. As `(n,)` it would be lined up with
the $k$ columns. That is usually an error, but if $n$ happens to equal $k$ it is a wrong answer with no warning.

## Turn scores into probabilities

Logits can be any numbers, but probabilities are positive and sum to 1. **Softmax**
turns one into the other: the exponential makes each score positive, and dividing by
the row's total makes the row sum to 1.

$$P_{ij} = \frac{e^{Z_{ij}}}{\sum_c e^{Z_{ic}}}$$

The exponential of a large score overflows: it is too large for a float. Subtracting a number $m$
from a whole row multiplies the top and the bottom of the fraction by the same $e^{-m}$, which
changes nothing, so we
subtract the row's maximum first. `dim=1` works along each row, and `keepdim=True`
leaves the result as an `(n, 1)` column, ready to broadcast.
"""


# %%
def softmax(Z):
    exps = (Z - Z.amax(dim=1, keepdim=True)).exp()
    return exps / exps.sum(dim=1, keepdim=True)


print(softmax(torch.tensor([[1.0, 2.0, 3.0], [1001.0, 1002.0, 1003.0]])))

# %% [markdown]
r"""
The two rows differ by a constant, and get the same probabilities.

## Measure how wrong it is

Training needs one number to make small, the **loss**. Say that on three images, a model gives the
true label the probabilities 0.9, 0.5 and 0.8. If it picked each answer at random with its own
probabilities, it would get
all three right with the chance $0.9 \times 0.5 \times 0.8 = 0.36$. That is the **likelihood**: the probability
that the model gives to all the true labels together. A model with 0.9, 0.9 and 0.01 does well
twice, but its third answer is so bad that its likelihood is only 0.0081. Choosing the parameters
that make the likelihood highest is the method of **maximum likelihood**.

With $y_i$ as image $i$'s true label, the likelihood is the product of all the $P_{i,y_i}$. A product of
thousands of probabilities rounds to zero, so we take its logarithm. That turns it into a sum, and is highest
for the same parameters. Negate it, so that lower is better, and average. This is the **cross-entropy**,
also called the **negative log-likelihood**:

$$L = -\frac{1}{n} \sum_i \log P_{i,y_i}$$

A confident, right answer has a loss near 0. The loss of a confident, wrong one has no upper limit.
A tiny
probability can round to zero, so we put softmax's formula inside the logarithm and
never compute $P$ itself:

$$\log P_{ij} = Z_{ij} - \log \sum_c e^{Z_{ic}}$$

An untrained model gives each class about $1/10$, so its loss should be near
$\log 10 \approx 2.30$. That is worth checking on any new model.
"""


# %%
def cross_entropy(Z, y):
    Z = Z - Z.amax(dim=1, keepdim=True)
    log_P = Z - Z.exp().sum(dim=1, keepdim=True).log()
    return -log_P[range(len(y)), y].mean()  # from row i, take column y[i]


loss = cross_entropy(logits(test_set.images, W0, b0), test_set.labels)
print(f"loss before training: {loss:.2f}")

# %% tags=["build"]
from site_build import (
    expect,
    expect_correct,
    expect_on_full_data,
    quote,
    report,
    run_details,
    table,
)

expect(abs(loss - 2.30) < 0.1, "the untrained loss is near log 10")

# %% [markdown]
r"""
People care more about **accuracy**: the share of images whose highest score is the
right one. We cannot train on it, because a tiny change to a weight almost never
changes an answer, so it gives no hint of which way is better. A number that we watch but do not
train on is a **metric**.
"""


# %%
def count_correct(Z, y):
    answers = Z.argmax(dim=1)  # the index of each row's highest score
    return int((answers == y).sum())


def accuracy(data, W, b):
    return count_correct(logits(data.images, W, b), data.labels) / len(data)


print(f"accuracy before training: {accuracy(test_set, W0, b0):.1%}")

# %% [markdown]
r"""
## Take a step downhill

The **gradient** $\partial L / \partial W$ has the shape of $W$. Each entry says how
fast the loss rises as that weight rises. So a small step the other way lowers the
loss:

$$W \leftarrow W - \eta \frac{\partial L}{\partial W}, \qquad
b \leftarrow b - \eta \frac{\partial L}{\partial b}$$

The **learning rate** $\eta$ scales the size of the step. For now PyTorch's **autograd** will find
the gradients, by **automatic differentiation**. It records each operation on a tensor marked with
`requires_grad_()`, and then applies the chain rule to that record. We mark copies, made
with `clone()`, so that nothing is recorded for `W` and `b` themselves. `item()` gives a Python
number.
"""


# %%
def gradients(images, y, W, b):
    """The logits, the loss, and the loss's gradients for W and b."""
    W_copy, b_copy = W.clone().requires_grad_(), b.clone().requires_grad_()
    Z = logits(images, W_copy, b_copy)
    loss = cross_entropy(Z, y)
    grad_W, grad_b = torch.autograd.grad(loss, [W_copy, b_copy])
    return Z, loss.item(), grad_W, grad_b


_, before, grad_W0, grad_b0 = gradients(images, labels, W0, b0)
W_next, b_next = W0 - 0.01 * grad_W0, b0 - 0.01 * grad_b0
after = cross_entropy(logits(images, W_next, b_next), labels)
print(f"one trial step takes the loss from {before:.3f} to {after:.3f}")

# %% [markdown]
r"""
## Derive the gradient

Autograd does nothing that you cannot do with a pencil. Take one image, with logits
$z$, probabilities $p$ and label $y$. Its loss is

$$\ell = -z_y + \log \sum_c e^{z_c}.$$

Differentiate with respect to one logit $z_j$. The first term gives $-1$ if $j$ is the
label and 0 if not. In the second, the logarithm gives one over the sum, and the only
part of the sum that depends on $z_j$ gives $e^{z_j}$. Together they are softmax again:

$$\frac{\partial \ell}{\partial z_j}
= \frac{e^{z_j}}{\sum_c e^{z_c}} - [j = y] = p_j - [j = y]$$

The bracket is 1 when its claim is true and 0 otherwise. Collect the brackets for all
images in a matrix $Y$ of shape `(n, k)`. Its rows are **one-hot**: all zeros except for a
1 at the label. With the $1/n$ of the mean, the gradient for all the logits is
*prediction minus truth*:

$$\Delta = \frac{\partial L}{\partial Z} = \frac{1}{n} (P - Y)$$

Now the parameters. The weight $W_{jq}$ affects the logit $Z_{ij}$ of every image $i$,
with slope $X_{iq}$. The bias $b_j$ affects the same logits with slope 1. The chain
rule adds up these routes:

$$\frac{\partial L}{\partial W_{jq}} = \sum_i \Delta_{ij} X_{iq}, \qquad
\frac{\partial L}{\partial b_j} = \sum_i \Delta_{ij}$$

The first sum is the matrix product $\Delta^\top X$: `(k, n)` times `(n, d)` gives
`(k, d)`, the shape of $W$. Compare both with what autograd found.
"""

# %%
X = images.flatten(1)
Y = torch.eye(10)[labels]  # row y of the identity matrix is one-hot at y
delta = (softmax(logits(images, W0, b0)) - Y) / len(X)

gap_W = (delta.T @ X - grad_W0).abs().max()
gap_b = (delta.sum(dim=0) - grad_b0).abs().max()
print(f"largest gap from autograd: {gap_W:.0e} for W, {gap_b:.0e} for b")

# %% tags=["build"]
expect(after < before, "a small step lowers the loss")
expect(max(gap_W, gap_b) < 1e-6, "P - Y gives autograd's gradient")

# %% [markdown]
r"""
The gaps are rounding errors: a 32-bit float holds about seven digits.

## Train

The gradient over the whole training set is slow to compute, and a few hundred random
images give nearly the same direction. So **stochastic gradient descent** (SGD)
shuffles the data, cuts it into **minibatches**, and takes a step for each. One pass
over all the data is an **epoch**.

The last batch is smaller than the others, so we weight each batch's loss by its size.
"""

# %%
W, b = W0.clone(), b0.clone()
batches = sd.Batches(train_set, batch_size=256, shuffle=True, seed=1)
history = sd.History()  # just a holder for lists
lr = 0.1

start = time.perf_counter()
for epoch in range(1, 11):
    total_loss, correct = 0.0, 0
    for batch, y in batches:
        Z, batch_loss, grad_W, grad_b = gradients(batch, y, W, b)
        W -= lr * grad_W
        b -= lr * grad_b
        total_loss += batch_loss * len(y)
        correct += count_correct(Z, y)
    history.train_loss.append(total_loss / len(train_set))
    history.train_accuracy.append(correct / len(train_set))
    history.test_accuracy.append(accuracy(test_set, W, b))
    print(
        f"epoch {epoch:2}  loss {history.train_loss[-1]:.4f}"
        f"  test accuracy {history.test_accuracy[-1]:.2%}"
    )
seconds = time.perf_counter() - start

# %% alt="Two curves over ten epochs. The training loss falls fast and then flattens. Train accuracy rises smoothly, and test accuracy follows a little lower and less steadily."
sd.plots.learning_curves(history)
plt.show()

# %% [markdown]
r"""
Plots like these are **learning curves**. The training figures are averages over a whole epoch, so
they are smooth. Test accuracy is measured at one moment, and each step adjusts the weights for one
random batch, so it jumps up and down. The small last batch makes that worse. So after the same
epoch, two runs can differ by a few percentage points.

Here is this run beside the figures published for the recipe, in
[a reader's notes on the book](../about/credits.md#published-figures).
"""

# %% tags=["build"]
published = {1: (0.7867, 0.7484, 0.7878), 2: (0.5705, 0.8141, 0.7675)}
rows = []
for epoch in (1, 2, 10):
    for index, (name, values, style) in enumerate(
        [
            ("Train loss", history.train_loss, ".4f"),
            ("Train accuracy", history.train_accuracy, ".2%"),
            ("Test accuracy", history.test_accuracy, ".2%"),
        ]
    ):
        theirs = published.get(epoch)
        rows.append(
            [
                f"{name}, epoch {epoch}",
                format(theirs[index], style) if theirs else "",
                format(values[epoch - 1], style),
            ]
        )
table(["Figure", "Published", "This build"], rows)
run_details("seed 1", seconds)

for epoch, (their_loss, _, _) in published.items():
    expect_on_full_data(
        abs(history.train_loss[epoch - 1] - their_loss) <= 0.01,
        f"the train loss at epoch {epoch} is within 0.01 of {their_loss}",
    )
final = history.test_accuracy[-1]
expect_on_full_data(final >= 0.8, "test accuracy reaches 80%")
quote(accuracy=f"{final:.1%}")
report(
    "Fashion-MNIST",
    "Softmax regression, 2 epochs",
    history.test_accuracy[1],
    f"{published[2][2]:.2%}",
    "Softmax Regression from Scratch",
    section="train",
)
report(
    "Fashion-MNIST", "Softmax regression, 10 epochs", final, section="train"
)

# %% [markdown]
r"""
## See what it learned

One accuracy hides a lot. The **confusion matrix** counts, for each true class, what
the model answered. Its diagonal holds the right answers, so it also gives each
class's accuracy.
"""

# %% alt="A bar for each class's test accuracy. Trousers, bags and shoes are high, and shirts are far lower than the rest."
counts = sd.confusion_matrix(lambda batch: logits(batch, W, b), test_set)
class_accuracy = counts.diag() / counts.sum(dim=1)

bars = plt.barh(classes, 100 * class_accuracy)
plt.bar_label(bars, fmt="%.0f", padding=3)
plt.xlabel("test accuracy (%)")
plt.gca().invert_yaxis()
plt.show()

# %% alt="A ten by ten confusion matrix with a dark diagonal. Most errors lie among T-shirts, pullovers, coats and shirts."
sd.plots.confusion_matrix(counts, classes)
plt.show()

# %% [markdown]
r"""
Shirts are the hardest: they are mistaken for T-shirts, pullovers and coats. To see why, reshape
each row of $W$ back into a picture. Ink on a red pixel raises that class's
score, and ink on a blue one lowers it.
"""

# %% name="templates" alt="Ten weight images in red and blue. Each looks like a blurred outline of its class, such as two legs for trousers and a low wedge for sneakers."
sd.plots.weights(W, classes, columns=4)
plt.show()

# %% [markdown]
r"""
This model is a **linear classifier**: it has one template for each class, and nothing else. Clothes
with the same outline are
hard for it, since it cannot look for a combination such as "a collar *and* long
sleeves". Here are its answers for the first test pictures.
"""

# %% alt="Fifteen test pictures under the model's answers. A wrong answer is in orange, with the true class beneath."
answers = logits(test_set.images[:15], W, b).argmax(dim=1)
sd.plots.images(*test_set[:15], answers, classes=classes, columns=3)
plt.show()

# %% [markdown]
r"""
## The same run with the package

[`sd.SoftmaxRegression`][scratchdl.SoftmaxRegression] uses the gradient that you
derived, and no autograd. [`sd.train`][scratchdl.train] is the loop that you wrote,
and the **optimizer** takes its `-=` step. With the same seeds, they should end at the same weights.
"""

# %%
model = sd.SoftmaxRegression(784, 10, seed=1)
batches = sd.Batches(train_set, batch_size=256, shuffle=True, seed=1)
optimizer = sd.SGD(model.parameters(), lr=0.1)
sd.train(model, batches, optimizer, epochs=10, progress=False)

gap = (model.weights[0] - W).abs().max()
print(f"test accuracy {sd.accuracy(model, test_set):.2%}")
print(f"largest gap between the two sets of weights: {gap:.0e}")

# %% tags=["build"]
expect(sd.check_gradients(model, images, labels), "the gradient is right")
expect(gap < 1e-3, "the package ends at the same weights")
hardest = classes[class_accuracy.argmin()]
expect_on_full_data(hardest == "Shirt", "shirts are the hardest")
taken_for = {classes[j] for j in counts[6].topk(4).indices} - {"Shirt"}
expect_on_full_data(
    taken_for == {classes[0], "Pullover", "Coat"}, "shirts look like tops"
)

# %% [markdown]
r"""
## Exercises

Try each without scrolling up. Hand your function to its checker, as in
`print(sd.exercises.check_softmax(my_softmax))`, and it will name what is wrong.

**1. Softmax.** Write `my_softmax(Z)` for `(n, k)` logits that may be huge. Check it
with [`check_softmax`][scratchdl.exercises.check_softmax].

??? tip "Hint"
    One row may be near 1000 and the next near -1000. What must you subtract so that
    neither overflows and neither turns into all zeros?

??? success "Solution"
    After subtracting each row's own maximum, every row holds an $e^0 = 1$, so its
    sum is never zero.
"""


# %% tags=["solution"]
def my_softmax(Z):
    exps = (Z - Z.amax(dim=1, keepdim=True)).exp()
    return exps / exps.sum(dim=1, keepdim=True)


print(sd.exercises.check_softmax(my_softmax))

# %% [markdown]
r"""
**2. Accuracy.** Write `my_accuracy(outputs, y)`, the share of right answers for
`(n, k)` outputs and `(n,)` labels. Does it matter whether the outputs are logits or
probabilities? Check it with [`check_accuracy`][scratchdl.exercises.check_accuracy].

??? tip "Hint"
    `.float()` turns True and False into 1 and 0, and the mean of those is a share.

??? success "Solution"
    It does not matter: softmax keeps the order within a row.
"""


# %% tags=["solution"]
def my_accuracy(outputs, y):
    return (outputs.argmax(dim=1) == y).float().mean()


print(sd.exercises.check_accuracy(my_accuracy))

# %% [markdown]
r"""
**3. The gradient.** Write `weight_gradient(X, P, Y)`, which returns
$\partial L / \partial W$. Check it with
[`check_weight_gradient`][scratchdl.exercises.check_weight_gradient].

??? tip "Hint"
    From an `(n, d)` matrix and an `(n, k)` matrix, there is only one product with
    shape `(k, d)`. Remember that the loss is a mean.

??? success "Solution"
    The product sums over the $n$ images, and the division makes that a mean.
"""


# %% tags=["solution"]
def weight_gradient(X, P, Y):
    return (P - Y).T @ X / len(X)


print(sd.exercises.check_weight_gradient(weight_gradient))

# %% [markdown]
r"""
**4. Something that never changes.** The ten biases started at zero. Work out their
sum after training, then compute it.

??? tip "Hint"
    What does one row of $P$ sum to? And one row of $Y$?

??? success "Solution"
    Both sum to 1, so each row of $\Delta$ sums to 0, and so does the gradient of $b$.
    No step can change the sum. Only rounding moves it.
"""

# %% tags=["solution"]
print(f"largest bias {b.max():.2f}, sum {b.sum():.0e}")

# %% tags=["build"]
expect(b.sum().abs() < 1e-3, "the biases sum to zero")
expect_correct(
    sd.exercises.check_softmax(my_softmax),
    sd.exercises.check_accuracy(my_accuracy),
    sd.exercises.check_weight_gradient(weight_gradient),
)
