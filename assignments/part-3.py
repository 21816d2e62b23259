# %% [markdown]
r"""
# Assignment 3: Gradients of gradients

A network that reads digits well can be made to misread most of them, by a faint change to
each image: just follow the loss's gradient for the *pixels* uphill. One defence is to train
that gradient to be small. But then the loss holds a gradient, and to train on it we need
the gradient of a gradient.

The autograd of tutorial 11 cannot give that. Its rules work on plain tensors, so the way
back leaves no record. Here you write one whose **rules work on nodes**. Its gradients are
then nodes like any other, and can be differentiated again, as often as you like.

There are six stages and a training run. You need tutorials 11 and 12.

- Write each answer in place of `raise NotImplementedError`, and run its cell. The checker
  says what is wrong. Keep the names, and put any helper in the cell that uses it.
- Use tensor operations only: no `torch.nn` or PyTorch's autograd. Change no node's value in
  place.

## Nodes, and two operations to copy from

A `Node` holds a tensor, the nodes that it was made from, and a rule for each of those. A
node with no inputs is a **leaf**: a parameter, some data or a constant.

An **operation** takes nodes, and returns **one new node**, whose `inputs` are those very
nodes, in order. A **rule** takes the node $G$, the gradient for the operation's result, and
returns a node: the gradient for one input. So there are two levels:

- The *value* is computed from tensors, such as `A.value`, in any way that you like.
- A *rule* is computed from nodes, by operations. If it wraps a tensor that depends on an
  input, as in `G * Node(B.value)`, the first gradient is still right. But the record is
  cut, and the second is wrong. A true constant may be wrapped.

Leave this cell as it is. The checkers bring nodes of a twin class, so add no methods to
`Node`, and do not test for it with `isinstance`.
"""

# %%
import matplotlib.pyplot as plt
import torch

import scratchdl as sd


class Node:
    def __init__(self, value, inputs=(), rules=()):
        self.value, self.inputs, self.rules = value, inputs, rules
        self.shape = value.shape

    def __add__(self, other):
        return add(self, self._node(other))

    def __mul__(self, other):
        return multiply(self, self._node(other))

    def __neg__(self):
        return self * -1

    def __sub__(self, other):
        return self + -self._node(other)

    def __rsub__(self, other):
        return -self + other

    __radd__, __rmul__ = __add__, __mul__

    def _node(self, x):
        """A number or a tensor becomes a leaf."""
        if hasattr(x, "rules"):
            return x
        return Node(torch.as_tensor(x, dtype=self.value.dtype))


def add(A, B):
    return Node(A.value + B.value, [A, B], [lambda G: G, lambda G: G])


def multiply(A, B):
    rules = [lambda G: G * B, lambda G: G * A]  # nodes times nodes
    return Node(A.value * B.value, [A, B], rules)


x = Node(torch.tensor(3.0))
slope = (x * x).rules[0](Node(torch.tensor(1.0)))
print("a rule's result remembers x:", x in slope.inputs)

# %% [markdown]
r"""
Nodes have only `+`, `-` and `*`: with each other, with numbers and with constant tensors.
To divide by `n`, multiply by `1 / n`. `Node` itself takes a tensor, so write
`Node(torch.tensor(1.0))`, and not `Node(1.0)`.

A checker compares your value, and then what each rule makes of a node $G$. Last it tries a
**second gradient**: it calls $S$ half the sum of the squares of those results, and walks
your record to find the gradients of $S$.

## Stage 1: Undo a broadcast

If `add` or `multiply` broadcasts an input, its rule returns a gradient that is too large.
As in tutorial 11, the walk will sum it down. But now that sum must be recorded too.

Write the operation `sum_to(X, shape)`. It sums the node `X` down to `shape`, a tuple that
would broadcast to `X.shape`. Line the two up from the right: axes that `shape` lacks are
summed away, and axes where it has a 1 are summed and kept. So `(2, 3, 4)` can become
`(4,)`, `(3, 1)`, `()`, or stay as it is. Do it without torch's `sum_to_size`.

Its one rule must return a node with exactly the shape of `X`. This is also our only sum:
`sum_to(X, ())` adds up everything, and `sum_to(X, (n, 1))` each row of a matrix.

??? tip "Hint"
    The way back from a sum is a broadcast. You could write an operation for that, whose own
    rule is `sum_to`. Or find one above that broadcasts already.
"""


# %% tags=["solution"]
def sum_to(X, shape):
    """A node of this shape, with the one input X."""
    value = X.value
    while value.dim() > len(shape):
        value = value.sum(dim=0)
    for axis, length in enumerate(shape):
        if length == 1:
            value = value.sum(dim=axis, keepdim=True)
    return Node(value, [X], [lambda G: G + torch.zeros_like(X.value)])


print(sd.exercises.check_node_sum_to(sum_to))

# %% [markdown]
r"""
## Stage 2: Every product at once

`torch.einsum` names each axis by a letter. It multiplies entries whose letters agree, and
sums over any letter that is missing after the arrow:

| `torch.einsum(pattern, A, B)` | Entry | Which is |
| --- | --- | --- |
| `"nd,kd->nk"` | $C_{nk} = \sum_d A_{nd} B_{kd}$ | $A B^\top$ |
| `"i,j->ij"` | $C_{ij} = A_i B_j$ | an outer product |
| `"nd,nd->n"` | $C_n = \sum_d A_{nd} B_{nd}$ | a dot product for each row |

Write the operation `contract(pattern, A, B)`, with the inputs `[A, B]`. Use `torch.einsum`
for its value. The pattern has the form above, with no spaces. Each letter stands in at least
two of its three parts, and never twice in one. The last part may be empty.

??? tip "Hint"
    Write out $\partial L / \partial A_{nd}$ for the first row of the table, as a sum. It is
    a contraction too. Where did each part of the pattern go?
"""


# %% tags=["solution"]
def contract(pattern, A, B):
    """A node with the inputs A and B."""
    a, b, c = pattern.replace("->", ",").split(",")
    rules = [
        lambda G: contract(f"{c},{b}->{a}", G, B),
        lambda G: contract(f"{a},{c}->{b}", A, G),
    ]
    return Node(torch.einsum(pattern, A.value, B.value), [A, B], rules)


print(sd.exercises.check_node_contract(contract))

# %% [markdown]
r"""
## Stage 3: A rule that needs its own result

Write the operation `sigmoid(Z)`, entry by entry. You may use the tensor's `.sigmoid()` for
its value. Its slope is $a\,(1 - a)$, where $a$ is the result, and that slope depends on $Z$.

??? tip "Hint"
    A `lambda` looks its variables up when it is called, and not when it is made. So it can
    name a node that does not exist yet.
"""


# %% tags=["solution"]
def sigmoid(Z):
    """A node of the shape of Z, with the one input Z."""
    A = Node(Z.value.sigmoid(), [Z], [lambda G: G * A * (1 - A)])
    return A


print(sd.exercises.check_node_sigmoid(sigmoid))

# %% [markdown]
r"""
## Stage 4: Cross-entropy in one node

Write the operation `cross_entropy(Z, Y)`. `Z` is a node of `(n, k)` logits. `Y` is a plain
tensor of one-hot rows, so the only input is `Z`. The value has shape `()`:

$$L = -\frac{1}{n} \sum_{i,j} Y_{ij} \log P_{ij}, \qquad
P_{ij} = \frac{e^{Z_{ij}}}{\sum_c e^{Z_{ic}}}$$

You know that its gradient is $(P - Y)/n$. But $P$ depends on $Z$, so the rule needs $P$ as a
node. Write a second operation for the softmax, in the same cell, and derive its rule.
Everything must survive logits of ±1000. And $G$, of shape `()`, is not always 1.

??? tip "Hint"
    Within one row, show that $\partial P_j / \partial Z_c = P_j\,([j = c] - P_c)$, where the
    bracket is 1 if $j = c$ and otherwise 0. Multiply by $G_j$ and sum over $j$. The result
    needs only `*`, `-` and `sum_to`.
"""


# %% tags=["solution"]
def cross_entropy(Z, Y):
    """A node of shape (), with the one input Z."""
    n = len(Y)
    shifted = Z.value - Z.value.amax(dim=1, keepdim=True)
    log_P = shifted - shifted.exp().sum(dim=1, keepdim=True).log()
    P = Node(log_P.exp(), [Z], [lambda G: P * (G - sum_to(G * P, (n, 1)))])
    loss = -(Y * log_P).sum() / n
    return Node(loss, [Z], [lambda G: (P - Y) * (G * (1 / n))])


print(sd.exercises.check_node_cross_entropy(cross_entropy))

# %% [markdown]
r"""
## Stage 5: The walk

Write `grad(output, wanted)`. `output` is a node of shape `()`, and `wanted` is a list of
nodes. Return a list with the output's gradient for each: **a node** of that node's shape.
The walk is tutorial 11's. Start with `Node(torch.ones_like(output.value))`, visit each node
after all that use it, and add up the shares. But this time:

1. **Record it.** Add with `+` on nodes, and undo broadcasting with your `sum_to`.
2. **Keep nothing on the nodes.** The same graph will be walked again, so hold the gradients
   in a dictionary. A node can be a key.
3. A wanted node need not be a leaf. If the output does not depend on it, its gradient is
   zeros.
4. **Call no rule in vain.** Call an input's rule only if that input is wanted, or was made
   from a wanted node, however long ago. And call it once.
5. **Use no recursion.** Each gradient's graph is deeper than the last, and Python stops at
   about a thousand calls, or a few thousand in a notebook. The checker tries a chain of
   5,000 nodes.

Get the first three right before you turn to the last two.

??? tip "A hint for the fourth"
    Go once through the nodes with inputs before users. A node matters if it is wanted, or
    if any of its inputs matters.

??? tip "A hint for the fifth"
    Keep a list as a stack of work to do. When you first take a node from it, put the node
    back with a mark, and put its inputs on top. When the marked node comes up again, all
    its inputs are in the order, and it can follow them. Skip an unmarked node that you
    have already taken: keep a set of those.
"""


# %% tags=["solution"]
def grad(output, wanted):
    """A list of nodes: the gradient of output for each node in wanted."""
    order, matters = inputs_first(output), set(wanted)
    for node in order:
        if not matters.isdisjoint(node.inputs):
            matters.add(node)

    found = {output: Node(torch.ones_like(output.value))}
    for node in reversed(order):
        for source, rule in zip(node.inputs, node.rules, strict=True):
            if source in matters:
                share = rule(found[node])
                if share.shape != source.shape:
                    share = sum_to(share, source.shape)
                if source in found:
                    share = found[source] + share
                found[source] = share
    return [found.get(x) or Node(torch.zeros_like(x.value)) for x in wanted]


def inputs_first(output):
    order, seen, stack = [], set(), [(output, False)]
    while stack:
        node, is_ready = stack.pop()
        if is_ready:
            order.append(node)
        elif node not in seen:
            seen.add(node)
            stack.append((node, True))
            stack += [(source, False) for source in node.inputs]
    return order


print(sd.exercises.check_node_grad(grad))

# %% [markdown]
r"""
## Stage 6: A loss with a gradient in it

Let $\ell_i$ be the cross-entropy of example $i$ alone, and $x_i$ its row of pixels. A small
change to $x_i$ of norm $r$ can raise $\ell_i$ by about
$r\,\lVert \partial \ell_i / \partial x_i \rVert$. So we add the square of that gradient's
norm to the loss, with a `strength` $\lambda$:

$$L = \frac{1}{n} \sum_i \Big( \ell_i
+ \lambda \sum_j \big(\partial \ell_i / \partial X_{ij}\big)^2 \Big)$$

Write `penalised_loss(network, X, Y, strength)`, which returns $L$ as a node of shape `()`,
made by as many operations as you need. `X` is a node of shape `(n, d)`, and `Y` a plain
tensor of one-hot rows. `network(X)` gives the node of logits, and treats each row by itself.
Call `grad` once, and not once for each example. This check can pass only once stages 1, 4
and 5 do.

??? tip "Hint"
    Row $i$ of $X$ touches only $\ell_i$. But `cross_entropy` is a mean. So how does row $i$
    of its gradient differ from $\partial \ell_i / \partial x_i$?
"""


# %% tags=["solution"]
def penalised_loss(network, X, Y, strength):
    """A node of shape ()."""
    loss = cross_entropy(network(X), Y)
    (slopes,) = grad(loss, [X])  # each is 1/n of its example's own
    return loss + sum_to(slopes * slopes, ()) * (strength * len(Y))


print(sd.exercises.check_gradient_penalty(penalised_loss))

# %% [markdown]
r"""
## Train it

The network is an MLP on your engine. Its activation, $z\,\sigma(z)$, is a smooth ReLU.

The attacker may change each image by a norm of 1.5, as a vector of 784 pixels from 0 to 1.
It takes 20 steps, each up the lead of the best wrong class over the true one. It has its
own copy of the network, on PyTorch's autograd, so a fault in your engine cannot blunt it. A
stronger attacker might fool a few more, so its score is an upper bound.
"""

# %%
train_set, test_set = sd.load_mnist()
fit_set, validation_set = train_set.split(len(train_set) // 20, seed=1)


def logits(X, parameters):
    """The network, on nodes. parameters is [W1, b1, W2, b2, ...]."""
    for i in range(0, len(parameters), 2):
        X = X * sigmoid(X) if i else X
        X = contract("nd,kd->nk", X, parameters[i]) + parameters[i + 1]
    return X


def torch_logits(X, weights):
    """The same, on tensors."""
    for i in range(0, len(weights), 2):
        X = torch.nn.functional.silu(X) if i else X
        X = X @ weights[i].T + weights[i + 1]
    return X


def attacked(weights, clean, y, radius=1.5, steps=20):
    X, Y = clean, torch.eye(10)[y]
    for step in range(steps):
        X = X.detach().requires_grad_()
        Z = torch_logits(X, weights)
        lead = (Z - 1e9 * Y).amax(dim=1) - (Z * Y).sum(dim=1)
        (G,) = torch.autograd.grad(lead.sum(), X)
        G = G * torch.where(G > 0, X < 1, X > 0)  # where there is room
        uphill = torch.nn.functional.normalize(G, dim=1)
        change = X.detach() - clean + radius * (1 - step / steps) * uphill
        X = (clean + change.renorm(2, 0, radius)).clamp(0, 1)
    return X


def measure(weights, data):
    """Show some attacks. Return the accuracy without and with them."""
    clean, y = data.images.flatten(1), data.labels
    changed = attacked(weights, clean, y)
    before = torch_logits(clean, weights).argmax(dim=1)
    after = torch_logits(changed, weights).argmax(dim=1)
    sd.plots.images(changed[:6].reshape(6, 1, 28, 28), y[:6], after[:6])
    plt.show()
    holds = (before == y) & (after == y)
    return (before == y).float().mean().item(), holds.float().mean().item()


# %% [markdown]
r"""
`experiment` trains on your loss, and says which of three targets the validation accuracy
reaches **under attack**. The targets are for the full data, and not for the sample.
"""

# %%
TARGETS = {"bronze": 0.4, "silver": 0.6, "gold": 0.69}


def experiment(strength=0.2, hidden=(100,), epochs=2, lr=0.005, seed=1):
    """Train, report, and return the weights."""
    generator = torch.Generator().manual_seed(seed)
    weights, d = [], 784
    for units in (*hidden, 10):
        draws = torch.randn(units, d, generator=generator)
        weights += [(2 / d) ** 0.5 * draws, torch.zeros(units)]
        d = units
    parameters = [Node(theta) for theta in weights]
    batches = sd.Batches(fit_set, 100, shuffle=True, seed=seed)
    optimizer, schedule = sd.Adam(weights, lr), sd.warm_up(0.05)

    for epoch in range(epochs):
        for index, (images, y) in enumerate(batches):
            X, Y = Node(images.flatten(1)), torch.eye(10)[y]
            loss = penalised_loss(
                lambda X: logits(X, parameters), X, Y, strength
            )
            for theta, g in zip(weights, grad(loss, parameters), strict=True):
                theta.grad = g.value
            done = (epoch + index / len(batches)) / epochs
            optimizer.lr = lr * schedule(done)
            optimizer.step()
        print(f"epoch {epoch + 1}: last loss {loss.value:.3f}")

    clean, score = measure(weights, validation_set)
    reached = [name for name, least in TARGETS.items() if score >= least]
    print(f"validation accuracy {clean:.2%}, and under attack {score:.2%}")
    print(f"targets reached: {reached}")
    return weights


# %% [markdown]
r"""
First run `weights = experiment(strength=0)`, to see the attack at work on an ordinary
network. Then `weights = experiment()` should reach bronze. Each takes some seconds. Go on to
change the arguments, or the penalty itself. Gold can be reached in a run of about two
minutes.

- What does a greater strength cost on the clean images? Is the best strength the same for
  a larger network and a longer run?
- Compare the attacked digits with and without the penalty. Where does the attacker put its
  ink?
- Try a second seed before you believe a small gain.

When you have finished choosing, print `measure(weights, test_set)`, once. Then say in a few
lines what helped, and what did not.
"""

# %% tags=["solution"]
weights = experiment(strength=0)
weights = experiment()
weights = experiment(strength=6, hidden=(256, 128), epochs=7)
clean, score = measure(weights, test_set)
print(f"test accuracy {clean:.2%}, and under attack {score:.2%}")
