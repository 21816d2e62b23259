# %% [markdown]
r"""
# Build your own autograd

So far you have derived a backward pass for every network or layer. But each was made of
the same few operations, joined by the same chain rule. A program can apply that rule for you,
which is called **automatic differentiation**. Here you write such a program, an **autograd**, in
about 100 lines. It records a calculation as it runs, and then goes through the record backwards:

{{ graph }}

It will find the gradients that you derived by hand, and train a network to
{{ accuracy }} on MNIST with only the forward pass written down.

## A calculation is a graph

Take $L = (a b + c)\,a$, with $a = 2$, $b = 3$ and $c = -1$. A computer does it in three
operations. For each one, we can write down the slope of its result for each of its inputs. These
slopes are called **local derivatives**:

| Operation | Value | Slopes |
| --- | --- | --- |
| $u = a b$ | 6 | 3 for $a$, and 2 for $b$ |
| $v = u + c$ | 5 | 1 for $u$, and 1 for $c$ |
| $L = v a$ | 10 | 2 for $v$, and 5 for $a$ |

We make a number that remembers its row of this table. Python turns `a + b` into
`a.__add__(b)` and `a * b` into `a.__mul__(b)`, so ordinary arithmetic will keep the
record. The idea of starting with single numbers is from Andrej Karpathy's *micrograd*.
"""

# %%
import time

import matplotlib.pyplot as plt
import torch

import scratchdl as sd

plt.style.use(sd.plots.STYLE)


# %%
class Scalar:
    def __init__(self, value, name, inputs=(), slopes=()):
        self.value, self.name = value, name
        self.inputs, self.slopes = inputs, slopes

    def __add__(self, other):
        return Scalar(self.value + other.value, "+", [self, other], [1, 1])

    def __mul__(self, other):
        slopes = [other.value, self.value]
        return Scalar(self.value * other.value, "×", [self, other], slopes)


a, b, c = Scalar(2, "a"), Scalar(3, "b"), Scalar(-1, "c")
L = (a * b + c) * a
print(L.value, "was made from", [node.value for node in L.inputs])

# %% [markdown]
r"""
Each number is a **node**, and points to the nodes that it was made from. Together they
are a **computational graph**. Nodes with no inputs, like $a$, are its **leaves**.

## Walk it backwards

We want $\partial L / \partial x$ for every node $x$. It starts as 1 at $L$. If $x$ is an
input of $y$, the chain rule passes back $y$'s gradient times the slope. If $x$ is used
more than once, a nudge to it reaches $L$ by every use, so we add up one share of the gradient
from each use:

$$\frac{\partial L}{\partial x} = \sum_{y \text{ that use } x}
\frac{\partial L}{\partial y} \, \frac{\partial y}{\partial x}$$

So a node's gradient is complete only after every node that uses it has added its share. We list
the nodes so that each comes after its inputs, a **topological order**, and go through that list
from its end.

To make the list, keep a stack of nodes to visit. When we first take a node off the stack, we put it
back with its inputs on top. When we reach it again, its inputs are in the list, and we add it.
Recursion would be shorter, but Python stops it at about a thousand calls deep, and a loop soon
makes a graph deeper than that.
"""


# %%
def in_order(result):
    """Every node behind `result` once, each after all of its inputs."""
    order, seen, stack = [], set(), [(result, False)]
    while stack:
        node, inputs_are_listed = stack.pop()
        if inputs_are_listed:
            order.append(node)
        elif node not in seen:
            seen.add(node)
            stack.append((node, True))
            stack += [(source, False) for source in reversed(node.inputs)]
    return order


def scalar_backward(result):
    order = in_order(result)
    for node in order:
        node.grad = 0
    result.grad = 1
    for node in reversed(order):
        for source, slope in zip(node.inputs, node.slopes, strict=True):
            source.grad += node.grad * slope


scalar_backward(L)
print("gradients of a, b and c:", a.grad, b.grad, c.grad)

# %% [markdown]
r"""
Check them: $L = a^2 b + a c$, so $\partial L / \partial a = 2 a b + c = 11$,
$\partial L / \partial b = a^2 = 4$ and $\partial L / \partial c = a = 2$.

The graph is ordinary data, so we can draw it. Each node goes one row above the highest
node that uses it. This function only draws, and you can skip its details.
"""


# %% name="graph" alt="The graph of (a b + c) a. Arrows run down from the leaves a, b and c through a product, a sum and a second product. Each box gives a value and a gradient. Two arrows leave a, whose gradient is 11."
def draw(result, describe):
    order, row, column = in_order(result), {result: 0}, {}
    for node in reversed(order):
        for source in node.inputs:
            row[source] = max(row.get(source, 0), row[node] + 1)
    for node in order:
        column[node] = sum(row[other] == row[node] for other in column)

    width, height = max(column.values()), max(row.values())
    _, axes = plt.subplots(figsize=(5, 0.5 * height + 1.5))
    axes.set(xlim=(-0.8, width + 0.5), ylim=(-0.4, height + 0.4))
    axes.axis("off")
    boxes = {}
    for node in order:
        place = column[node], row[node]
        fill = "white" if node.inputs else "#d6ebf7"
        frame = {"boxstyle": "round", "fc": fill, "ec": "#0072b2"}
        boxes[node] = axes.text(
            *place, describe(node), ha="center", va="center", bbox=frame
        )
        for source in node.inputs:
            bend = 0.7 if row[source] > row[node] + 1 else 0
            arrow = {
                "arrowstyle": "->",
                "connectionstyle": f"arc3,rad={bend}",
                "patchA": boxes[source].get_bbox_patch(),
                "patchB": boxes[node].get_bbox_patch(),
            }
            start = column[source], row[source]
            axes.annotate("", place, start, arrowprops=arrow, zorder=4)
    plt.show()


draw(L, lambda n: f"{n.name}   value {n.value}\ngradient {n.grad}")

# %% tags=["build"]
from site_build import (
    expect,
    expect_correct,
    expect_on_full_data,
    quote,
    run_details,
    table,
)

expect((a.grad, b.grad, c.grad) == (11, 4, 2), "the gradients are right")

# %% [markdown]
r"""
Values flow down the arrows, and gradients up. The leaf $a$ gets 5 by the long arrow and
$2 \times 3$ by the short one. One backward pass gave the gradient of every leaf, where finite
differences would take two runs for each.

Going from the result back to the leaves is **reverse-mode automatic differentiation**, and
backpropagation is that method applied to a network. **Forward mode** goes the other way, and needs one
pass for each leaf. A network has many parameters and one loss, so reverse mode is far cheaper.

## From numbers to tensors

That is a complete autograd, but it is far too slow. The first layer of
[our MLP](mlp.py) makes $100 \times 784 \times 50$ products for a batch, which would be
four million nodes. A node must hold a whole tensor.

Then a slope is no longer one number: there is one for each pair of an output entry and
an input entry. The matrix of all those slopes is the **Jacobian**. But we never need the Jacobian
itself, only the gradient that comes back through it, which is called a **vector-Jacobian product**.
So an **operation** returns its value and, for each input, a **rule** that computes this product:
a function from $G$, the gradient of the output, to the gradient of that input. It does for one
operation what `backward` does for a [layer](layers.py). A `lambda` can still see the variables
around it, so it needs no cache.

For operations that work entry by entry, the rule multiplies $G$ by the slope.
"""


# %%
def add(A, B):
    return A + B, [lambda G: G, lambda G: G]


def subtract(A, B):
    return A - B, [lambda G: G, lambda G: -G]


def multiply(A, B):
    return A * B, [lambda G: G * B, lambda G: G * A]


def power(X, p):
    return X**p, [lambda G: G * p * X ** (p - 1)]


def exp(X):
    A = X.exp()
    return A, [lambda G: G * A]


def log(X):
    return X.log(), [lambda G: G / X]


def relu(X):
    return X.clamp(min=0), [lambda G: G * (X > 0)]


# %% [markdown]
r"""
Three more do not work entry by entry. In $C = A B$, with shapes `(n, d)` and `(d, k)`, the entry
$C_{ij} = \sum_u A_{iu} B_{uj}$. So its slope for $A_{iu}$ is $B_{uj}$, and its slope for
$B_{uj}$ is $A_{iu}$. Multiply each slope by $G_{ij}$, and add over all the entries of $C$ that use
that input:

$$\frac{\partial L}{\partial A} = G B^\top, \qquad
\frac{\partial L}{\partial B} = A^\top G.$$

That holds for two matrices. PyTorch's `@` also takes vectors and stacks of matrices, for which
these rules can be wrong with no warning, so `matmul` refuses them.

A transpose only changes where entries are, so its rule moves their gradients back. In a
sum every term has the slope 1, so its rule copies the sum's gradient to every term.
"""


# %%
def matmul(A, B):
    if A.dim() != 2 or B.dim() != 2:
        raise ValueError(
            "@ needs two matrices. Make a vector (1, d) or (d, 1)."
        )
    return A @ B, [lambda G: G @ B.T, lambda G: A.T @ G]


def transpose(X):
    return X.T, [lambda G: G.T]


def total(X, dim):
    return X.sum(dim, keepdim=True), [lambda G: G.expand(X.shape)]


# %% [markdown]
r"""
## Broadcasting

Our `add` has a flaw. In $X W^\top + b$ we add a `(k,)` bias to an `(n, k)` matrix.
PyTorch [broadcasts](softmax-regression.py#broadcasting): it lines the shapes up from the right, and
repeats every axis that is missing or has size 1. Our rule then hands
the bias a gradient of shape `(n, k)`.

A repeated entry is a node that is used many times, and we know what to do about those:
add up the shares. **What is copied in the forward pass is summed in the backward pass.**
"""


# %%
def unbroadcast(G, shape):
    """Sum G over the axes along which a tensor of `shape` was repeated."""
    while G.dim() > len(shape):
        G = G.sum(dim=0)
    for axis, length in enumerate(shape):
        if length == 1:
            G = G.sum(dim=axis, keepdim=True)
    return G


for shape in (3,), (2, 1), ():
    print(f"{shape!s:6}", unbroadcast(torch.ones(2, 3), shape).tolist())

# %% [markdown]
r"""
The first of these is the bias's `delta.sum(dim=0)`, which you once derived.

## The engine

A `Node` is a `Scalar` with rules in place of slopes. `apply` runs an operation on some
nodes' values and records it, and the operators only call `apply`. Our tensors do the
arithmetic and nothing more: PyTorch's own autograd stays off.

A plain number becomes a 64-bit tensor. In PyTorch's usual 32 bits, a constant such as $1/3$ would keep
only seven digits, and spoil a 64-bit calculation. This does no harm to a 32-bit calculation: a 32-bit
matrix times a single 64-bit number is still a 32-bit matrix.
"""


# %%
class Node:
    def __init__(self, value, name="", inputs=(), rules=()):
        if not torch.is_tensor(value):
            value = torch.tensor(value, dtype=torch.float64)
        self.value, self.name = value, name
        self.inputs, self.rules = inputs, rules

    def __add__(self, other):
        return apply(add, self, other)

    def __sub__(self, other):
        return apply(subtract, self, other)

    def __mul__(self, other):
        return apply(multiply, self, other)

    def __matmul__(self, other):
        return apply(matmul, self, other)

    def __pow__(self, p):
        return apply(power, self, p=p)

    def sum(self, dim=None):
        return apply(total, self, dim=dim)

    @property
    def T(self):
        return apply(transpose, self)


def apply(operation, *inputs, **settings):
    """Run and record it. A plain number or tensor becomes a leaf."""
    inputs = [x if hasattr(x, "rules") else Node(x) for x in inputs]
    value, rules = operation(*[x.value for x in inputs], **settings)
    return Node(value, operation.__name__, inputs, rules)


# %% [markdown]
r"""
The backward pass is the same as before, but it calls a rule where it used to multiply by a slope.
It also undoes any broadcasting, so that no rule has to.
"""


# %%
def backward(loss):
    order = in_order(loss)
    for node in order:
        node.grad = 0
    loss.grad = torch.ones_like(loss.value)
    for node in reversed(order):
        for source, rule in zip(node.inputs, node.rules, strict=True):
            share = unbroadcast(rule(node.grad), source.value.shape)
            source.grad = source.grad + share


# %% [markdown]
r"""
That is all of it. Here is the graph of a linear layer under a squared error, with each
node's shape. Every gradient has the shape in its box.
"""


# %% alt="The graph of a linear layer and a squared error, with a shape in each box. X and the transpose of W meet in a matrix product. Then b is added, Y is subtracted, and the result is squared and summed."
def ones(name, *shape):
    return Node(torch.ones(shape), name)


linear = ones("X", 8, 5) @ ones("W", 3, 5).T + ones("b", 3)
small_loss = ((linear - ones("Y", 8, 3)) ** 2).sum()
draw(small_loss, lambda n: f"{n.name} {tuple(n.value.shape)}")

# %% [markdown]
r"""
## It finds what you derived

Now the test. We write only the forward pass of three things whose gradients took you
pages to derive: the sigmoid MLP under squared error, softmax with cross-entropy, and
[batch norm](deep-networks.py). The engine has no rule for any of them.

Our `Node` must stand on the left of an operator, and cannot be negated, so $-Z$
is written `Z * -1`. In softmax we subtract each row's maximum as a plain tensor, with no path back to $Z$.
That is safe, since the shift does not change the result.
"""


# %%
def sigmoid(Z):
    return (apply(exp, Z * -1) + 1) ** -1


def squared_error(A, Y):
    return ((A - Y) ** 2).sum() * (1 / len(Y))


def cross_entropy(Z, Y):
    Z = Z - Z.value.amax(dim=1, keepdim=True)
    log_P = Z - apply(log, apply(exp, Z).sum(dim=1))
    return (log_P * Y).sum() * (-1 / len(Y))


def batch_norm(X):
    n = len(X.value)
    centred = X - X.sum(dim=0) * (1 / n)
    variance = (centred**2).sum(dim=0) * (1 / n)
    return centred * (variance + 1e-5) ** -0.5


# %% [markdown]
r"""
The package holds the hand-written gradients, so we compare with those. A gap is the
largest difference, as a share of the largest gradient.
"""

# %%
train_set, test_set = sd.load_mnist()
images, labels = train_set[:100]
Y = torch.eye(10)[labels]
found = {}  # name: the engine's gradient, and the hand-written one

mlp = sd.MLP(784, 50, 10, seed=1)
mlp.backprop(images, labels)
W1, b1, W2, b2 = leaves = [Node(theta) for theta in mlp.parameters()]
A1 = sigmoid(Node(images.flatten(1)) @ W1.T + b1)
backward(squared_error(sigmoid(A1 @ W2.T + b2), Y))
for name, leaf in zip(["W1", "b1", "W2", "b2"], leaves, strict=True):
    found[f"MLP, {name}"] = leaf.grad, leaf.value.grad

Z = Node(mlp.logits(images))
backward(cross_entropy(Z, Y))
found["cross-entropy"] = Z.grad, (sd.softmax(Z.value) - Y) / len(Y)

backward((batch_norm(Z) * Y).sum())  # so that G is Y
layer = sd.layers.BatchNorm(10)
_, cache = layer.forward(Z.value, training=True)
found["batch norm"] = Z.grad, layer.backward(Y, cache)

gaps = {}
for name, (ours, by_hand) in found.items():
    gaps[name] = (ours - by_hand).abs().max() / by_hand.abs().max()
    print(f"{name:13} gap {gaps[name]:.0e}")

# %% tags=["build"]
for name, (ours, by_hand) in found.items():
    expect(
        ours.shape == by_hand.shape and gaps[name] < 1e-5, f"{name} agrees"
    )
    expect(not ours.requires_grad, "PyTorch's autograd stays off")
    expect(ours.dtype == torch.float32, "constants leave it in 32 bits")

fine = Node(Z.value.double())
backward(cross_entropy(batch_norm(fine), Y))
twin = fine.value.clone().requires_grad_()
normal = torch.nn.functional.batch_norm(twin, None, None, training=True)
torch.nn.functional.cross_entropy(normal, labels).backward()
error = (fine.grad - twin.grad).abs().max() / twin.grad.abs().max()
expect(error < 1e-12, "in 64 bits, no constant is rounded to 32")

term = long_sum = Node(1.0)
for _ in range(5000):
    long_sum = long_sum + term
backward(long_sum)
expect(term.grad == 5001, "a long loop can be walked back")

# %% [markdown]
r"""
These are the sizes of rounding errors in 32-bit floats. We never gave the engine the formula
$P - Y$, and it computed the same gradient.

## Train on MNIST

The network has 100 hidden ReLU units and He initialisation. Each step builds a new graph by
running the forward pass, and then goes through it backwards. This is called a **dynamic graph**. It
lets the model be any Python code, with loops and branches too.
"""


# %%
def logits(images, W1, b1, W2, b2):
    A1 = apply(relu, Node(images.flatten(1)) @ W1.T + b1)
    return A1 @ W2.T + b2


generator = torch.Generator().manual_seed(1)
parameters = [
    Node((2 / 784) ** 0.5 * torch.randn(100, 784, generator=generator)),
    Node(torch.zeros(100)),
    Node((2 / 100) ** 0.5 * torch.randn(10, 100, generator=generator)),
    Node(torch.zeros(10)),
]
batches = sd.Batches(train_set, batch_size=100, shuffle=True, seed=1)
losses = []

start = time.perf_counter()
for epoch in range(1, 4):
    for batch, y in batches:
        loss = cross_entropy(logits(batch, *parameters), torch.eye(10)[y])
        backward(loss)
        for theta in parameters:
            theta.value -= 0.3 * theta.grad
        losses.append(loss.value.item())
    print(f"epoch {epoch}  last loss {losses[-1]:.3f}")
seconds = time.perf_counter() - start

accuracy = sd.accuracy(lambda x: logits(x, *parameters).value, test_set)
print(f"test accuracy {accuracy:.2%}")

# %% [markdown]
r"""
## The same run with the package

[`sd.MLP`][scratchdl.MLP] starts from the same weights, and uses the backprop that you
wrote by hand.
"""

# %% alt="The loss over the first hundred steps. The dots of the hand-written backprop lie on the line of the autograd run."
model = sd.MLP(784, 100, 10, activation="relu", loss="cross_entropy", seed=1)
same_batches = sd.Batches(train_set, batch_size=100, shuffle=True, seed=1)
optimizer = sd.SGD(model.parameters(), lr=0.3)
history = sd.train(model, same_batches, optimizer, 3, progress=False)

plt.plot(losses[:100], linewidth=1, label="our autograd")
plt.plot(history.batch_loss[:100], ".", label="backprop by hand")
plt.xlabel("step")
plt.ylabel("loss")
plt.legend()
plt.show()

# %% tags=["build"]
hand_accuracy = sd.accuracy(model, test_set)
table(
    ["Gradients", "Loss at step 20", "Test accuracy"],
    [
        ["Our autograd", f"{losses[19]:.5f}", f"{accuracy:.2%}"],
        ["By hand", f"{history.batch_loss[19]:.5f}", f"{hand_accuracy:.2%}"],
    ],
)
run_details("seed 1", seconds)
apart = (torch.tensor(losses) - torch.tensor(history.batch_loss)).abs()
expect(apart[:20].max() < 2e-3 and apart[:100].max() < 0.05, "one curve")
expect_on_full_data(abs(accuracy - hand_accuracy) < 0.005, "they end alike")
expect_on_full_data(accuracy > 0.955, "it learns MNIST")
quote(accuracy=f"{accuracy:.1%}")

# %% [markdown]
r"""
Any difference at the end comes from rounding, which can switch a ReLU on or off.

The convenience has a price. The graph keeps every intermediate value until the backward pass is
over. It does not simplify formulas, so it takes many operations where $P - Y$ took one, and our
`sigmoid` gives a NaN gradient once `exp` overflows, where $a\,(1 - a)$ gives 0. So real
engines have hand-written rules for such functions too. Ours also works out a gradient
for the images, which training does not need.

PyTorch's autograd is this design with many more operations, and with a mark on the
leaves that need a gradient. You switch it on in the next tutorial,
[The same thing in torch.nn](torch-nn.py).

## Exercises

In the first three you add an operation. Like `multiply`, it takes plain tensors, and
returns its value and a list with a rule for each input. The backward pass may run more than once, so
a rule must not change any tensor in place, except one that it has made itself.

**1. Division.** Write `divide(A, B)`, entry by entry. Check it with
[`check_divide`][scratchdl.exercises.check_divide].

??? tip "Hint"
    For the second rule, write $a / b$ as $a\,b^{-1}$.

??? success "Solution"
    The slopes are $1/b$ and $-a/b^2$. Broadcasting needs no thought, since `backward`
    undoes it.
"""


# %% tags=["solution"]
def divide(A, B):
    return A / B, [lambda G: G / B, lambda G: -G * A / B**2]


print(sd.exercises.check_divide(divide))

# %% [markdown]
r"""
**2. Look up rows.** A language model turns each word into a row of a learned table, an
**embedding**. Write `take_rows(W, rows)`, whose value is `W[rows]`. `W` is `(words, d)`,
and `rows` holds $n$ indices, some of them equal. Indices have no gradient, so return
just one rule, for `W`. Check it with
[`check_take_rows`][scratchdl.exercises.check_take_rows].

??? tip "Hint"
    What is copied in the forward pass? And beware: `grad[rows] += G` counts a repeated
    row only once.

??? success "Solution"
    Each row of $G$ is added to the row that it came from. In a graph, pass the indices
    as a setting: `apply(take_rows, W, rows=rows)`.
"""


# %% tags=["solution"]
def take_rows(W, rows):
    def rule(G):
        grad = torch.zeros_like(W)
        for row, g in zip(rows, G, strict=True):
            grad[row] += g
        return grad

    return W[rows], [rule]


print(sd.exercises.check_take_rows(take_rows))

# %% [markdown]
r"""
**3. Many operations in one.** Write `log_sum_exp(Z)` as a single operation. For `(n, k)`
logits, its value is $\log \sum_j e^{Z_{ij}}$ for each row, with shape `(n, 1)`. Both the
value and the rule must work for logits of 1000 without overflow. Check it with
[`check_log_sum_exp`][scratchdl.exercises.check_log_sum_exp].

??? tip "Hint"
    Take each row's maximum out before `exp`, and add it back after `log`. Then
    differentiate, and you will get a function that you know.

??? success "Solution"
    The slope for $Z_{ij}$ is $e^{Z_{ij}}$ over the row's sum, which is the softmax. This
    is where the $P$ in $P - Y$ comes from.
"""


# %% tags=["solution"]
def log_sum_exp(Z):
    top = Z.amax(dim=1, keepdim=True)
    E = (Z - top).exp()
    sums = E.sum(dim=1, keepdim=True)
    return top + sums.log(), [lambda G: G * E / sums]


print(sd.exercises.check_log_sum_exp(log_sum_exp))

# %% [markdown]
r"""
**4. Why the order matters.** Start from a `Scalar`, and do `x = x + x` fifty times. How
many nodes does the graph have, and how many paths lead from the result to the leaf?
Predict the leaf's gradient, then find it.

??? tip "Hint"
    At each node a path can take either of two arrows.

??? success "Solution"
    There are 51 nodes and $2^{50}$ paths, each of which brings a gradient of 1. A backward pass
    that followed each path would take years. Ours waits until a node's gradient is complete,
    and so follows each arrow once. Each residual connection doubles the number of paths in the
    same way.
"""

# %% tags=["solution"]
x = seed_node = Scalar(1, "x")
for _ in range(50):
    x = x + x
scalar_backward(x)
print(f"{len(in_order(x))} nodes, gradient {seed_node.grad:,}")

# %% tags=["build"]
expect((len(in_order(x)), seed_node.grad) == (51, 2**50), "2^50 paths")
far = Node(torch.tensor([-100.0]))
backward(sigmoid(far))
expect(far.grad.isnan(), "our sigmoid's gradient is NaN once exp overflows")
words = Node(torch.ones(3, 2))
backward(apply(take_rows, words, rows=torch.tensor([2, 2, 0])).sum())
expect(words.grad[:, 0].tolist() == [1, 0, 2], "take_rows works in a graph")
expect_correct(
    sd.exercises.check_divide(divide),
    sd.exercises.check_take_rows(take_rows),
    sd.exercises.check_log_sum_exp(log_sum_exp),
)
