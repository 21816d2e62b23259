# %% [markdown]
r"""
# Assignment 1: A network of any depth

The networks of Part 1 had one hidden layer, and a line of code for each weight. Here you
write one with any number of layers, and all that trains it: a new loss, a new update rule
and the loop. Then you teach it to sort the clothes of Fashion-MNIST.

There are six stages and a training run. You need tutorials 1 to 5.

- Write each answer in place of `raise NotImplementedError`, and run its cell. The checker
  says what is wrong. Keep the names, and put any helper in the cell that uses it.
- Use tensor operations only: no `torch.nn`, `torch.optim` or autograd.
- Leave your inputs unchanged. Write `W = W - step`, which makes a new tensor, and not
  `W -= step`.

## The data

Each image becomes a row of 784 pixels, less the mean training image. A sixth of the
training set is held out, for choosing settings.
"""

# %%
import matplotlib.pyplot as plt
import torch

import scratchdl as sd

train_set, test_set = sd.load_fashion_mnist()
fit_set, validation_set = train_set.split(len(train_set) // 6, seed=1)
mean_image = fit_set.images.mean(dim=0)


def rows_of(data):
    """The inputs, of shape (n, 784), and the labels, of shape (n,)."""
    return (data.images - mean_image).flatten(1), data.labels


sd.plots.images(*fit_set[:16], classes=fit_set.classes)
plt.show()

# %% [markdown]
r"""
## Stage 1: The parameters

A network is described by its `sizes`. `[784, 100, 50, 10]` has 784 inputs, hidden layers
of 100 and 50 units, and 10 outputs. That makes three layers, each with weights and biases.
We keep them all in one flat list, `[W1, b1, W2, b2, W3, b3]`.

Write `start(sizes, seed)`, which returns that list. A layer with $d$ inputs has a $W$ of
shape `(units, d)` and a $b$ of shape `(units,)`.

- The biases start at zero.
- The weights are normal, with He's standard deviation $\sqrt{2/d}$.
- So that your draws are the checker's, make one generator,
  `torch.Generator().manual_seed(seed)`. Then, from the first layer to the last, draw
  `torch.randn(units, d, generator=generator)` and scale it.
"""


# %% tags=["solution"]
def start(sizes, seed):
    """The list [W1, b1, W2, b2, ...] of a new network."""
    generator = torch.Generator().manual_seed(seed)
    parameters = []
    for layer in range(1, len(sizes)):
        d, units = sizes[layer - 1], sizes[layer]
        W = (2 / d) ** 0.5 * torch.randn(units, d, generator=generator)
        parameters += [W, torch.zeros(units)]
    return parameters


print(sd.exercises.check_deep_start(start))

# %% [markdown]
r"""
## Stage 2: Forward

Call the input $A_0 = X$, of shape `(n, d)`. Layer $l$ computes

$$Z_l = A_{l-1} W_l^\top + b_l, \qquad A_l = \max(Z_l, 0).$$

The last layer has no ReLU: its sums are the **scores**, one for each class.

Write `forward(parameters, X)`. The way back will need what each layer was given, so return
a list: the input, each hidden layer's activations, and last the scores. For three layers
that is `[X, A1, A2, Z3]`. It must work for a single layer too.

??? tip "Hint"
    `parameters[0::2]` is the weights, and `parameters[1::2]` the biases.
"""


# %% tags=["solution"]
def forward(parameters, X):
    """The list [X, A1, A2, ..., scores]."""
    values = [X]
    for i in range(0, len(parameters), 2):
        Z = values[-1] @ parameters[i].T + parameters[i + 1]
        is_last = i == len(parameters) - 2
        values.append(Z if is_last else Z.clamp(min=0))
    return values


print(sd.exercises.check_deep_forward(forward))

# %% [markdown]
r"""
## Stage 3: The hinge loss

Cross-entropy is never satisfied: it always wants the true class to be surer. The **hinge
loss** asks only that the true class's score beat each other score by a `margin` $m$. A
class that comes closer than that costs as much as it oversteps:

$$L = \frac{1}{n} \sum_i \sum_{j \ne y_i} \max(0,\; Z_{ij} - Z_{i y_i} + m)$$

Take the scores $(3, 2.5, -1)$, with class 0 true and $m = 1$. Class 1 costs
$2.5 - 3 + 1 = 0.5$, and class 2 costs nothing.

Write `hinge_loss(Z, y, margin)`, for scores of shape `(n, k)` and class indices of shape
`(n,)`. Return the loss, as a tensor of shape `()`, and then
$\Delta = \partial L / \partial Z$, of shape `(n, k)`. Derive $\Delta$ on paper first. A
term that is exactly 0 has a slope of 0, as in a ReLU. Use no loop over the examples, or
training will be slow.

??? tip "Hint"
    In the example, nudge each of the three scores in turn. What would change if class 2
    overstepped as well? In code, `Z[torch.arange(n), y]` picks each row's true score, and
    you can assign to it.
"""


# %% tags=["solution"]
def hinge_loss(Z, y, margin):
    """The mean loss, and its gradient for Z."""
    n = len(y)
    true = torch.arange(n), y
    costs = (Z - Z[true][:, None] + margin).clamp(min=0)
    costs[true] = 0
    delta = (costs > 0).to(Z.dtype)
    delta[true] = -delta.sum(dim=1)
    return costs.sum() / n, delta / n


print(sd.exercises.check_hinge_loss(hinge_loss))

# %% [markdown]
r"""
## Stage 4: Backward

Write `backward(parameters, values, delta)`. `values` is the list that `forward` returned,
and `delta` is $\partial L / \partial Z$ for the scores, which already holds the $1/n$.
Return the gradients as a list, in the order and with the shapes of `parameters`.

In tutorial 3 you took $\Delta_2$ to the gradients of $W_2$ and $b_2$, and then back to
$\Delta_1$. Write those three equations for any layer $l$, with a ReLU in place of the
sigmoid, and put them in a loop. A ReLU's slope at exactly 0 is 0.

??? tip "Hint"
    You did not keep the hidden sums $Z_l$, but $A_l$ is positive just where they are.
    Shapes settle most doubts: only one product of $\Delta_l$ and $A_{l-1}$ has the shape
    of $W_l$.
"""


# %% tags=["solution"]
def backward(parameters, values, delta):
    """The list of the gradients for [W1, b1, W2, b2, ...]."""
    gradients = []
    for layer in reversed(range(len(parameters) // 2)):
        W, A = parameters[2 * layer], values[layer]
        gradients = [delta.T @ A, delta.sum(dim=0), *gradients]
        if layer > 0:  # nobody needs a gradient for the pixels
            delta = (delta @ W) * (A > 0)
    return gradients


print(sd.exercises.check_deep_backward(backward))

# %% [markdown]
r"""
## Stage 5: Nesterov's momentum

Plain momentum adds the gradient to a velocity, and steps along that. But the next step
will repeat a share $\mu$ of this velocity, whatever happens. **Nesterov's momentum** takes
that part now, so the next gradient is measured nearer to where the weights are heading,
and can brake sooner. For each parameter $\theta$, in this order:

$$\begin{aligned}
g &= \partial L / \partial \theta + \lambda \theta \\
v &\leftarrow \mu v + g \\
\theta &\leftarrow \theta - \eta\,(g + \mu v)
\end{aligned}$$

$\eta$ is `lr`, $\mu$ is `momentum` and $\lambda$ is `decay`. The decay pulls only on the
weights: **for a bias, $\lambda$ is 0**.

Write `nesterov_step(parameters, velocities, gradients, lr, momentum, decay)`. The first
three are lists in one order. Return two new lists: the parameters, then the velocities.
"""


# %% tags=["solution"]
def nesterov_step(parameters, velocities, gradients, lr, momentum, decay):
    """The list of new parameters, and the list of new velocities."""
    new_parameters, new_velocities = [], []
    for theta, v, g in zip(parameters, velocities, gradients, strict=True):
        if theta.dim() > 1:
            g = g.add(theta, alpha=decay)  # g + decay * theta, in one pass
        v = g.add(v, alpha=momentum)
        new_parameters.append(theta.sub(g.add(v, alpha=momentum), alpha=lr))
        new_velocities.append(v)
    return new_parameters, new_velocities


print(sd.exercises.check_nesterov_step(nesterov_step))

# %% [markdown]
r"""
## Stage 6: The loop

Write `fit(parameters, X, y, epochs, batch_size, lr, momentum, decay, margin, seed)`, from
your last four functions. `X` is `(n, d)` and `y` is `(n,)`.

1. The velocities start at zero, and last from one epoch to the next.
2. Make one generator, `torch.Generator().manual_seed(seed)`. Each epoch draws a new order,
   `torch.randperm(n, generator=generator)`.
3. Cut that order into batches of `batch_size`. The last holds what is left, and takes a
   step like any other.
4. The rate falls in a straight line. If the whole run has $S$ steps, and $s$ are already
   taken, the next uses $\eta\,(1 - s/S)$. Both count the short batches too.
5. An epoch's loss is the mean over its *examples*, each as it was before its batch's step.
   So a short batch counts for less.

Return the trained parameters, and then a list with each epoch's loss as a Python float.
This check can pass only once stages 2 to 5 do.

??? tip "Hint"
    `order.split(batch_size)` gives the batches' indices, the short one too.
"""


# %% tags=["solution"]
def fit(
    parameters, X, y, epochs, batch_size, lr, momentum, decay, margin, seed
):
    """The list of trained parameters, and the list of the epochs' losses."""
    generator = torch.Generator().manual_seed(seed)
    velocities = [torch.zeros_like(theta) for theta in parameters]
    losses = []
    for epoch in range(epochs):
        order = torch.randperm(len(y), generator=generator)
        batches, total = order.split(batch_size), 0.0
        for index, rows in enumerate(batches):
            values = forward(parameters, X[rows])
            loss, delta = hinge_loss(values[-1], y[rows], margin)
            gradients = backward(parameters, values, delta)
            rate = lr * (1 - (epoch + index / len(batches)) / epochs)
            parameters, velocities = nesterov_step(
                parameters, velocities, gradients, rate, momentum, decay
            )
            total += loss.item() * len(rows)
        losses.append(total / len(y))
    return parameters, losses


print(sd.exercises.check_training_loop(fit))

# %% [markdown]
r"""
## Train it

`experiment` trains a network with your code, and says which of three targets its
validation accuracy reaches. The targets are for the full data, and not for the sample.
"""

# %%
TARGETS = {"bronze": 0.86, "silver": 0.89, "gold": 0.903}


def accuracy(parameters, data):
    X, y = rows_of(data)
    answers = forward(parameters, X)[-1].argmax(dim=1)
    return (answers == y).float().mean().item()


def experiment(
    hidden=(100,),
    epochs=5,
    batch_size=250,
    lr=0.02,
    momentum=0.9,
    decay=0.0,
    margin=1.0,
    seed=1,
):
    """Train, report, and return the parameters."""
    parameters = start([784, *hidden, 10], seed)
    settings = epochs, batch_size, lr, momentum, decay, margin, seed
    parameters, losses = fit(parameters, *rows_of(fit_set), *settings)
    score = accuracy(parameters, validation_set)
    reached = [name for name, least in TARGETS.items() if score >= least]
    print(f"loss from {losses[0]:.3f} to {losses[-1]:.3f}")
    print(f"training accuracy {accuracy(parameters, fit_set):.2%}")
    print(f"validation accuracy {score:.2%}, targets reached: {reached}")
    return parameters


# %% [markdown]
r"""
Start with `parameters = experiment()`, which takes some seconds and should reach bronze.
Then change its arguments, as in `experiment(hidden=(200, 100), lr=0.01)`. Gold can be
reached in a run of about two minutes.

- Change one thing at a time, and look for the best rate again after each. A loss of `nan`
  means that the rate is too high.
- Try a second seed before you believe a small gain.
- Once the training accuracy is far above the validation accuracy, more units will not
  help. Which two settings push back?

When you have finished choosing, print `accuracy(parameters, test_set)`, once. Then say in
a few lines what helped, what did not, and why the test accuracy may be the lower one.
"""

# %% tags=["solution"]
parameters = experiment()
parameters = experiment((400, 200), epochs=25, lr=0.03, decay=1e-3)
print(f"test accuracy {accuracy(parameters, test_set):.2%}")
