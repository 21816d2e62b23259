# %% [markdown]
r"""
# Backprop by hand

[Softmax regression](softmax-regression.py) has one template for each class. Here you
put a **hidden layer** between the pixels and the answer, so that the network can
first find parts of a digit and then combine them. You derive every gradient
yourself, and the network learns to read {{ accuracy }} of new handwritten digits:

{{ predictions }}

This network is a **multilayer perceptron** (MLP), also called a **feedforward network**. The recipe
is Sebastian Raschka's, from *Deep Learning Models*. If you prefer numbers to symbols, first
[work through a tiny network](mlp.py#every-number-step-by-step).

## The data

MNIST has the same shapes as Fashion-MNIST, with digits in place of clothes. We take
it in batches of $n = 100$.
"""

# %%
import time

import matplotlib.pyplot as plt
import torch

import scratchdl as sd

plt.style.use(sd.plots.STYLE)

train_set, test_set = sd.load_mnist()
images, labels = train_set[:100]
print("a batch of images", tuple(images.shape))
print("a batch of labels", tuple(labels.shape))

# %% [markdown]
r"""
## The forward pass

The **forward pass** computes a network's outputs from its inputs. The operation $X W^\top + b$ is a
**linear layer**, also called a **fully connected** or **dense** layer. Each of its outputs is a
**unit**, or neuron. A layer is hidden when its units feed another layer.

Two linear layers in a row are no better than one, because
$(X W_1^\top) W_2^\top = X (W_2 W_1)^\top$ is again a single matrix product. An activation function,
also called a **nonlinearity**, must come between them. This recipe uses the **sigmoid**, applied to
each
entry:

$$\sigma(z) = \frac{1}{1 + e^{-z}}$$

Its slope, which we [derived for one neuron](one-neuron.py#a-neuron), can be computed from the
output $a = \sigma(z)$, which the forward pass has already found:

$$\sigma'(z) = a\,(1 - a)$$
"""


# %% alt="The sigmoid rises in an S from 0 to 1. Its slope is a low bump that peaks at a quarter at zero and vanishes on both sides."
def sigmoid(z):
    return 1 / (1 + (-z).exp())


z = torch.linspace(-8, 8, 200)
a = sigmoid(z)
plt.figure(figsize=(6, 2.4))
plt.plot(z, a, label="sigmoid, a")
plt.plot(z, a * (1 - a), "--", label="its slope, a (1 - a)")
plt.xlabel("z")
plt.legend()
plt.show()

# %% [markdown]
r"""
The network has $d = 784$ inputs, $h = 50$ hidden units and $k = 10$ outputs. Each
layer takes weighted sums $Z$, the **pre-activations**, and the sigmoid turns them into
**activations** $A$.

| Operation | Shape | Parameters |
| --- | --- | --- |
| $Z_1 = X W_1^\top + b_1$ | `(n, h)` | $W_1$ is `(h, d)`, $b_1$ is `(h,)` |
| $A_1 = \sigma(Z_1)$ | `(n, h)` | |
| $Z_2 = A_1 W_2^\top + b_2$ | `(n, k)` | $W_2$ is `(k, h)`, $b_2$ is `(k,)` |
| $A_2 = \sigma(Z_2)$ | `(n, k)` | |

The weights start random, so that the hidden units differ from one another.
"""

# %%
generator = torch.Generator().manual_seed(1)
W1, b1 = 0.1 * torch.randn(50, 784, generator=generator), torch.zeros(50)
W2, b2 = 0.1 * torch.randn(10, 50, generator=generator), torch.zeros(10)


def forward(X, W1, b1, W2, b2):
    A1 = sigmoid(X @ W1.T + b1)
    A2 = sigmoid(A1 @ W2.T + b2)
    return A1, A2


X = images.flatten(1)
A1, A2 = forward(X, W1, b1, W2, b2)
print("A1", tuple(A1.shape), " A2", tuple(A2.shape))

# %% [markdown]
r"""
## The loss

We want the output for the right digit near 1 and the other nine near 0: the one-hot
targets $Y$, of shape `(n, k)`. The loss is the **squared error**, summed over the
outputs and averaged over the batch:

$$L = \frac{1}{n} \sum_i \sum_j \big((A_2)_{ij} - Y_{ij}\big)^2$$

The recipe's published figures are the **mean squared error** (MSE), which averages
over the ten outputs too. So the MSE is $L / 10$. We train on $L$ and report the MSE.
"""


# %%
def one_hot(labels):
    return torch.eye(10)[labels]


def squared_error(A2, Y):
    return ((A2 - Y) ** 2).sum() / len(Y)


Y = one_hot(labels)
print(f"loss before training: {squared_error(A2, Y):.2f}")

# %% [markdown]
r"""
Ten outputs near $1/2$ would each miss by $1/2$ and give $10/4$, so that is about right.

## Backprop, factor by factor

A weight in the first layer changes $Z_1$, which changes $A_1$, then $Z_2$, then $A_2$,
then $L$. The chain rule multiplies the slopes along that route. **Backpropagation** is the cheapest
order in which to do it: start from $L$ and work back, so that each product is computed once and
reused for all the earlier layers. This is the **backward pass**.
"""

# %% tags=["build"] alt="A diagram. The top row is the forward pass from X through Z1, A1, Z2 and A2 to the loss. The row beneath carries gradients back from right to left, and each layer's delta branches off to the gradient of its weights."
import site_diagrams
from site_build import (
    expect,
    expect_correct,
    expect_on_full_data,
    quote,
    report,
    run_details,
    table,
)

site_diagrams.backprop()

# %% [markdown]
r"""
Blue is the forward pass, and orange the backward pass. Each gradient has the shape of the
tensor that it belongs to. We write $\Delta_l$ for $\partial L / \partial Z_l$, and $\odot$ for
multiplying entry by entry.

### From the loss to the outputs

Each output appears in one term of the loss, a square, whose derivative is twice what
is squared:

$$\frac{\partial L}{\partial A_2} = \frac{2}{n} (A_2 - Y)$$

Each output comes from one entry of $Z_2$, so going through the sigmoid multiplies by
that entry's slope:

$$\Delta_2 = \frac{\partial L}{\partial A_2} \odot A_2 \odot (1 - A_2)$$
"""

# %%
grad_A2 = 2 * (A2 - Y) / len(X)
delta2 = grad_A2 * A2 * (1 - A2)
print("delta2", tuple(delta2.shape))

# %% [markdown]
r"""
### To the second layer's parameters

Written out for image $i$ and output $j$, with $u$ counting the hidden units, the layer
is

$$(Z_2)_{ij} = \sum_u (A_1)_{iu} (W_2)_{ju} + (b_2)_j.$$

The weight $(W_2)_{ju}$ moves $(Z_2)_{ij}$ with slope $(A_1)_{iu}$, and the bias moves it with slope 1.
Both do so for every image, so we sum over $i$. The bias was
[broadcast](softmax-regression.py#broadcasting) to every row, so its gradient is a sum over the
rows. This is softmax
regression's gradient, with $A_1$ in place of the pixels:

$$\frac{\partial L}{\partial W_2} = \Delta_2^\top A_1, \qquad
\frac{\partial L}{\partial b_2} = \sum_i (\Delta_2)_i$$
"""

# %%
grad_W2 = delta2.T @ A1  # (k, n) @ (n, h)
grad_b2 = delta2.sum(dim=0)
print("grad_W2", tuple(grad_W2.shape), " grad_b2", tuple(grad_b2.shape))

# %% [markdown]
r"""
### Back to the hidden layer

This part is new. In the same formula, the activation $(A_1)_{iu}$ moves $(Z_2)_{ij}$ with slope
$(W_2)_{ju}$. It does so for every output of its own image,
so this time we sum over $j$:

$$\frac{\partial L}{\partial (A_1)_{iu}} = \sum_j (\Delta_2)_{ij} (W_2)_{ju},
\qquad \text{or} \qquad \frac{\partial L}{\partial A_1} = \Delta_2 W_2$$

The gradients flow back along the same weights that carried the activations forward.
Then comes a sigmoid, as before:

$$\Delta_1 = \frac{\partial L}{\partial A_1} \odot A_1 \odot (1 - A_1)$$
"""

# %%
grad_A1 = delta2 @ W2  # (n, k) @ (k, h)
delta1 = grad_A1 * A1 * (1 - A1)
print("delta1", tuple(delta1.shape))

# %% [markdown]
r"""
### To the first layer's parameters

The first layer has the same form as the second, with $X$ as its input:

$$\frac{\partial L}{\partial W_1} = \Delta_1^\top X, \qquad
\frac{\partial L}{\partial b_1} = \sum_i (\Delta_1)_i$$

That is all of backprop. A deeper network only repeats the last two sections for each extra layer.
We gather
the pieces in a class, and leave each gradient in its parameter's `.grad`, where
PyTorch keeps them too. The package can check and train any model whose `backprop`
does that and returns the loss and the outputs. Each `Network` takes its own copy of the
starting weights, so a new one is always untrained.
"""


# %%
class Network:
    def __init__(self):
        self.tensors = [W1.clone(), b1.clone(), W2.clone(), b2.clone()]

    def parameters(self):
        return self.tensors

    def __call__(self, images):
        _, A2 = forward(images.flatten(1), *self.parameters())
        return A2

    def backprop(self, images, labels):
        W1, b1, W2, b2 = self.parameters()
        X, Y = images.flatten(1), one_hot(labels)
        A1, A2 = forward(X, W1, b1, W2, b2)

        delta2 = 2 * (A2 - Y) / len(X) * A2 * (1 - A2)
        W2.grad, b2.grad = delta2.T @ A1, delta2.sum(dim=0)

        delta1 = (delta2 @ W2) * A1 * (1 - A1)
        W1.grad, b1.grad = delta1.T @ X, delta1.sum(dim=0)
        return squared_error(A2, Y), A2


# %% [markdown]
r"""
<!-- stepper -->

## Check the gradients

A wrong gradient gives no error message, so always test it with a **gradient check**. A derivative
can be measured with
no calculus: nudge one parameter $\theta$ up and down by a tiny $\varepsilon$, and see
how the loss moves.

$$\frac{\partial L}{\partial \theta} \approx
\frac{L(\theta + \varepsilon) - L(\theta - \varepsilon)}{2 \varepsilon}$$

These **finite differences** take two forward passes for each number, far too slow for
training but fine for a test. [`sd.check_gradients`][scratchdl.check_gradients] tries
them on some entries of each parameter, and compares all entries with autograd. It
works in 64-bit floats, so right gradients agree to many digits.
"""

# %%
check = sd.check_gradients(Network(), images, labels)
print(check)

# %% tags=["build"]
expect(check, f"the hand-written gradients are right\n{check}")

# %% [markdown]
r"""
The rows are $W_1$, $b_1$, $W_2$ and $b_2$, and the numbers are errors relative to the
gradient's size. Anything below $10^{-5}$ passes.

## Train

The loop is SGD as before, for 50 epochs with a learning rate of 0.1. We note each
minibatch's MSE, and after each epoch the MSE over the whole training set.

`-=` changes a tensor in place. `parameter = parameter - ...` would make a new tensor
and leave the network as it was.
"""

# %%
network = Network()
batches = sd.Batches(train_set, batch_size=100, shuffle=True, seed=1)
batch_mse, epoch_mse = [], []
all_targets = one_hot(train_set.labels)

start = time.perf_counter()
for epoch in range(1, 51):
    for batch, y in batches:
        loss, _ = network.backprop(batch, y)
        for parameter in network.parameters():
            parameter -= 0.1 * parameter.grad
        batch_mse.append(loss.item() / 10)
    loss = squared_error(network(train_set.images), all_targets)
    epoch_mse.append(loss.item() / 10)
    if epoch == 1 or epoch % 10 == 0:
        print(f"epoch {epoch:2}  MSE {epoch_mse[-1]:.5f}")
seconds = time.perf_counter() - start

# %% alt="Two falling curves on a logarithmic scale. The minibatch error is a noisy band. The error over the whole training set is smooth and still falling slowly at epoch 50."
_, (left, right) = plt.subplots(1, 2, sharey=True, figsize=(6, 2.8))
left.semilogy(batch_mse, linewidth=0.3)
left.set(title="each minibatch", xlabel="step", ylabel="MSE")
right.semilogy(range(1, 51), epoch_mse)
right.set(title="whole training set", xlabel="epoch")
plt.show()

# %% [markdown]
r"""
The band on the left is wide because some batches are harder than others. The curve
on the right is still falling, only very slowly. We keep the recipe's learning rate so
that we can compare with its figures. It is lower than it needs to be:
[a higher learning rate](from-94-to-99.py#a-fair-ladder) gets as far in a fifth of the epochs.
"""

# %%
train_accuracy = sd.accuracy(network, train_set)
test_accuracy = sd.accuracy(network, test_set)
print(f"train accuracy {train_accuracy:.2%}")
print(f"test accuracy  {test_accuracy:.2%}")

# %% [markdown]
r"""
The two are close, so the network generalises: it has learned digits, and has not memorised
the training set. Here is the run beside Raschka's.
"""

# %% tags=["build"]
their_mse = {1: 0.06566, 10: 0.01727, 50: 0.00945}
their_train, their_test = 0.9472, 0.9449
table(
    ["Figure", "Published", "This build"],
    [
        *(
            [f"MSE, epoch {e}", f"{mse:.5f}", f"{epoch_mse[e - 1]:.5f}"]
            for e, mse in their_mse.items()
        ),
        ["Train accuracy", f"{their_train:.2%}", f"{train_accuracy:.2%}"],
        ["Test accuracy", f"{their_test:.2%}", f"{test_accuracy:.2%}"],
    ],
)
run_details("seed 1", seconds)
expect_on_full_data(
    abs(epoch_mse[-1] - their_mse[50]) <= 0.0004,
    f"the final MSE, {epoch_mse[-1]:.5f}, is within 0.0004 of the published",
)
expect_on_full_data(
    abs(test_accuracy - their_test) <= 0.004,
    f"test accuracy, {test_accuracy:.2%}, is within 0.4 points of published",
)
expect_on_full_data(train_accuracy - test_accuracy < 0.01, "no memorising")
quote(accuracy=f"{test_accuracy:.1%}")
report(
    "MNIST",
    "50 sigmoid units, squared error, 50 epochs",
    test_accuracy,
    f"{their_test:.2%}",
    "Raschka",
    section="train",
)

# %% [markdown]
r"""
## See what it learned

First, its answers for the first test digits.
"""

# %% name="predictions" alt="The first twelve test digits, starting 7, 2, 1, 0, under the network's answers. Nearly all are right."
outputs = network(test_set.images)
confidence, predictions = outputs.max(dim=1)  # values and indices
sd.plots.images(*test_set[:12], predictions[:12])
plt.show()

# %% [markdown]
r"""
Its worst mistakes are the wrong answers with the highest outputs. Some are odd
handwriting, but most would not trouble you, so there is room to do better.
"""

# %% alt="Twelve test digits that the network gets wrong with high confidence, each under its answer and its true label."
is_wrong = predictions != test_set.labels
worst = (confidence * is_wrong).topk(12).indices  # right answers count as 0
sd.plots.images(*test_set[worst], predictions[worst])
plt.show()

# %% [markdown]
r"""
Each row of $W_1$ is a hidden unit's template. They still show the random specks of their
initialisation, most clearly at the edges: a pixel that is always 0 gives its weights no
gradient. In the middle, training has added strokes and blobs, which are parts of
digits and not whole ones. [In the lab](../lab.md#mnist) you can watch such templates form.
"""

# %% alt="Twenty speckled weight images in red and blue, each with a few stroke-like patches near the centre."
learned_W1 = network.parameters()[0]
sd.plots.weights(learned_W1[:20])
plt.show()

# %% [markdown]
r"""
## The same run with the package

[`sd.MLP`][scratchdl.MLP] is this network for any number of layers. Open the source
of its `backprop`, and you will find the same operations in a loop.
"""

# %%
model = sd.MLP(784, 50, 10, seed=1)
batches = sd.Batches(train_set, batch_size=100, shuffle=True, seed=1)
optimizer = sd.SGD(model.parameters(), lr=0.1)
sd.train(model, batches, optimizer, epochs=50, progress=False)

gap = (model.weights[0] - learned_W1).abs().max()
print(f"MSE {sd.mean_squared_error(model, train_set):.5f}")
print(f"test accuracy {sd.accuracy(model, test_set):.2%}")
print(f"largest gap between the two first layers: {gap:.0e}")

# %% tags=["build"]
expect(sd.check_gradients(model, images, labels), "the gradient is right")
expect(gap < 1e-3, "the package ends at the same weights")
expect_on_full_data(predictions[:4].tolist() == [7, 2, 1, 0], "7, 2, 1, 0")

# %% [markdown]
r"""
## Exercises

**1. The slope, from the input.** Write `sigmoid_slope(z)`, which takes $z$ and not
$a$. Check it with
[`check_sigmoid_derivative`][scratchdl.exercises.check_sigmoid_derivative].

??? tip "Hint"
    The formula $a\,(1 - a)$ is in terms of the sigmoid's output.

??? success "Solution"
    Mixing up $z$ and $a$ is a common mistake. They have the same shape, so nothing warns you.
"""


# %% tags=["solution"]
def sigmoid_slope(z):
    a = sigmoid(z)
    return a * (1 - a)


print(sd.exercises.check_sigmoid_derivative(sigmoid_slope))

# %% [markdown]
r"""
**2. The first delta.** Write `output_delta(A, Y)`, which returns $\Delta_2$ from the
outputs and the targets. Check it with
[`check_output_delta`][scratchdl.exercises.check_output_delta].

??? tip "Hint"
    There are three factors: one from the square, one from the mean, and one from the
    sigmoid.

??? success "Solution"
    They are $2(A - Y)$, $1/n$ and $A \odot (1 - A)$.
"""


# %% tags=["solution"]
def output_delta(A, Y):
    return 2 * (A - Y) / len(A) * A * (1 - A)


print(sd.exercises.check_output_delta(output_delta))

# %% [markdown]
r"""
**3. One layer back.** Write `hidden_delta(delta, W, A)`. It takes a layer's delta and
weights, and the activations that went into that layer, and returns the delta one
layer earlier. Check it with
[`check_hidden_delta`][scratchdl.exercises.check_hidden_delta].

??? tip "Hint"
    `delta` is `(n, k)`, `W` is `(k, h)`, and the result must be `(n, h)`, like `A`.

??? success "Solution"
    There is no new $1/n$: it came in with the first delta and is carried along.
"""


# %% tags=["solution"]
def hidden_delta(delta, W, A):
    return (delta @ W) * A * (1 - A)


print(sd.exercises.check_hidden_delta(hidden_delta))

# %% [markdown]
r"""
**4. Go deeper.** Make `sd.MLP(784, 50, 50, 50, 50, 10, seed=1)`, call its `backprop`
on one batch, and print `W.grad.abs().mean()` for each `W` in its `weights`. Which
layer gets the smallest gradient, and why?

??? tip "Hint"
    What is the largest that the sigmoid's slope can be?

??? success "Solution"
    The first. Going back through each layer multiplies the gradient by a slope of at most $1/4$,
    and these small weights do not make up for it. This is the vanishing gradient problem, which
    [Training deep networks](deep-networks.py) solves.
"""

# %% tags=["solution"]
deep = sd.MLP(784, 50, 50, 50, 50, 10, seed=1)
deep.backprop(images, labels)
for layer, W in enumerate(deep.weights, 1):
    print(f"layer {layer}: {W.grad.abs().mean():.0e}")

# %% tags=["build"]
sizes = [W.grad.abs().mean() for W in deep.weights]
expect(sizes == sorted(sizes), "the gradient shrinks with each step back")
expect_correct(
    sd.exercises.check_sigmoid_derivative(sigmoid_slope),
    sd.exercises.check_output_delta(output_delta),
    sd.exercises.check_hidden_delta(hidden_delta),
)
