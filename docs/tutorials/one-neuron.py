# %% [markdown]
r"""
# One neuron

A neural network learns by a simple trick: measure how wrong it is, find which way each
of its numbers should move, move them a little, and repeat. This is **training**. Here you do it
with so few numbers that you can watch them all. You fit a line, turn it into a neuron
that classifies points, find what it cannot do, and then join neurons to bend its boundary:

{{ boundaries }}

You need Python and the idea of a derivative, but no matrices yet. To follow along,
[install scratchdl](../index.md#get-started) and copy the cells in order.

## Fit a line

Here are five measurements. We want a line, $\hat y = w x + b$, that predicts $y$ from $x$.
Finding that line is **linear regression**. The **weight** $w$ and the **bias** $b$ are its
**parameters**: the numbers to learn.

To improve a line we need one number that says how bad it is. That number is the **loss**, and its
formula is the **loss function**. At each point the line misses by an **error**, $\hat y - y$.
Square each error, so that points above and below the line both count, and average over the $n$
points. This loss is the **mean squared error**:

$$L = \frac{1}{n} \sum_i (w x_i + b - y_i)^2$$

A **tensor** is PyTorch's array. Here it is just a list of numbers, and arithmetic on it
works on each number separately.
"""

# %% alt="Five points that rise from left to right, and a falling line that misses them. Dotted lines join each point to the line."
import matplotlib.pyplot as plt
import torch

import scratchdl as sd

plt.style.use(sd.plots.STYLE)

xs = torch.tensor([-1.0, 0.0, 1.0, 2.0, 3.0])
ys = torch.tensor([-1.0, 1.5, 2.0, 4.5, 5.0])


def line_loss(w, b):
    return ((w * xs + b - ys) ** 2).mean().item()  # item gives a float


guess = -1 * xs + 3
plt.figure(figsize=(6, 2.4))
plt.plot(xs, guess, label=f"w = -1, b = 3: loss {line_loss(-1, 3):.1f}")
plt.plot(xs, ys, "o", label="measurements")
plt.vlines(xs, guess, ys, colors="grey", linestyles=":", label="errors")
plt.gca().set(xlabel="x", ylabel="y")
plt.legend(loc=(1.02, 0.3))
plt.show()

# %% [markdown]
r"""
## Which way is downhill?

Should $w$ go up or down? Nudge it a little each way, and see what the loss does. The change
in the loss, divided by the change in $w$, is the **slope** of the loss with respect to $w$. It is
written $\partial L / \partial w$, and is also called a **partial derivative**. The curly $\partial$
says that the other parameter, $b$, is held fixed.
"""

# %%
nudged_w = (line_loss(-0.99, 3) - line_loss(-1.01, 3)) / 0.02
nudged_b = (line_loss(-1, 3.01) - line_loss(-1, 2.99)) / 0.02
print(f"slope for w: {nudged_w:.2f}   slope for b: {nudged_b:.2f}")

# %% [markdown]
r"""
Both are negative, so raising either one lowers the loss. But nudging needs two more runs for
each parameter, and a real network has thousands. There is a faster way. Break the loss into simple
operations whose slopes you know, such as a square, and put those slopes together with two rules. A
*route* is a chain of operations that leads from a parameter to the loss.

**Along a route, multiply.** Take the last point, $x = 3$ and $y = 5$, where the error is $-5$.
Raise $w$ by 0.001. The error rises 3 times as much, by 0.003. The square of an error $m$ changes
$2m = -10$ times as fast as $m$, so it falls by about 0.03. The slope from $w$ to the
square is $3 \times (-10) = -30$. This is the **chain rule**.

**Across routes, add.** That same nudge to $w$ moves all five errors at once. Each passes its own
small change on to the loss, and small changes add up. So work out each route alone, and sum:

$$\frac{\partial L}{\partial w} = \frac{1}{n} \sum_i 2\,m_i\,x_i, \qquad
\frac{\partial L}{\partial b} = \frac{1}{n} \sum_i 2\,m_i, \qquad m_i = w x_i + b - y_i$$

Each error rises exactly as fast as the bias does, so the second sum has no factor $x_i$. The list
of all the slopes is the **gradient**. Every gradient in this course comes from these two rules.
"""


# %%
def line_gradient(w, b):
    miss = w * xs + b - ys  # the errors
    return (2 * miss * xs).mean().item(), (2 * miss).mean().item()


slope_w, slope_b = line_gradient(-1, 3)
print(f"slope for w: {slope_w:.2f}   slope for b: {slope_b:.2f}")

# %% [markdown]
r"""
The same numbers, with no nudging.

### The product rule

Later we will meet products in which both factors move. Take $w \cdot w^2$ at $w = 3$, which is
$3 \times 9$, and raise $w$ by 0.001. There are two routes. The first factor rises by 0.001, which
adds $0.001 \times 9$. The second rises by about 0.006, which adds $3 \times 0.006$. Across routes, add:
the slope is $9 + 18 = 27$, as it should be for $w^3$. For any factors $f$ and $g$, this is the
**product rule**. Move one factor at a time, with the other held still:

$$\frac{\partial (f g)}{\partial w} = \frac{\partial f}{\partial w}\,g + f\,\frac{\partial g}{\partial w}$$

## Walk downhill

Move each parameter against its slope: down if the slope is positive, and up if it is negative. The
steeper the slope, the further it moves. One such update of the parameters is a **step**. Then
compute the slopes again, since they have changed, and repeat. This is **gradient descent**, and the
factor $\eta$ (eta) is the **learning rate**:

$$w \leftarrow w - \eta \frac{\partial L}{\partial w}, \qquad
b \leftarrow b - \eta \frac{\partial L}{\partial b}$$
"""


# %%
def descend(lr, steps=40):
    w, b = -1.0, 3.0
    path = [(w, b)]
    for _ in range(steps):
        slope_w, slope_b = line_gradient(w, b)
        w, b = w - lr * slope_w, b - lr * slope_b
        path.append((w, b))
    return path


path = descend(lr=0.1)
for step in (0, 1, 2, 10, 40):
    w, b = path[step]
    print(f"step {step:2}  w {w:5.2f}  b {b:.2f}  loss {line_loss(w, b):.2f}")

# %% [markdown]
r"""
With only two parameters we can draw the loss for every line there is. It is a bowl, shown here
from above, like a map with contours. Each dot is one step. The steps get smaller as the slopes do.
Beside our run are one with a much lower learning rate and one with a higher.
"""

# %% alt="Three paths on the oval contours of a bowl. At a learning rate of 0.005 the path stops well short of the bottom. At 0.1 it curves into the bottom. At 0.3 it zigzags across the valley in ever wider swings."
ws, bs = torch.linspace(-3, 6, 40), torch.linspace(-2.5, 4.5, 40)
surface = [[line_loss(w, b) for w in ws] for b in bs]
paths = {lr: descend(lr) for lr in (0.005, 0.1, 0.3)}

_, panels = plt.subplots(1, 3, sharey=True, figsize=(6, 2.5))
for axes, (lr, visited) in zip(panels, paths.items(), strict=True):
    axes.contour(ws, bs, surface, [1, 3, 8, 16, 30, 50, 80], colors="silver")
    path_w, path_b = [w for w, b in visited], [b for w, b in visited]
    axes.plot(path_w, path_b, "C1.-", linewidth=0.7, ms=4)
    last_loss = line_loss(path_w[-1], path_b[-1])
    axes.set_title(f"lr {lr}\nloss {last_loss:.2f}")
    axes.set(xlabel="w", xlim=(-3, 6), ylim=(-2.5, 4.5))
    axes.grid(False)
panels[0].set_ylabel("b")
plt.show()

# %% tags=["build"]
import time

import site_neuron
from site_build import expect, expect_correct, quote, run_details, table

expect(abs(nudged_w - slope_w) + abs(nudged_b - slope_b) < 0.01, "they agree")
expect(max(slope_w, slope_b) < 0, "both slopes are negative")
best = torch.linalg.lstsq(torch.stack([xs, xs**0], 1), ys).solution
expect(torch.allclose(torch.tensor(path[-1]), best, atol=0.03), "it is best")
slow, good, wild = (line_loss(*visited[-1]) for visited in paths.values())
expect(5 * good < slow < line_loss(-1, 3) < wild, "too slow, and too wild")

# %% [markdown]
r"""
At 0.1 the run settles at the bottom: it **converges**. With too low a learning rate it goes the
right way, but needs many more steps. With too high a one, a step jumps over the valley to a steeper
slope on the other side. So the next step is larger still, and soon the loss climbs: the run
**diverges**.

Every network that you train will need a learning rate between those two. A setting like this, which
you choose and training does not learn, is a **hyperparameter**.

## A neuron

Now a different job: say whether a point $(x_1, x_2)$ is blue or orange. Choosing a class like this
is **classification**. The inputs $x_1$ and $x_2$ are the point's **features**, and its **label**
$y$ is the right answer: 0 for blue and 1 for orange. Learning from labels is
**supervised learning**.

A **neuron** is our line with a weight for each input, followed by a function that is not a straight
line, called its **activation function**. Ours is the **sigmoid**, $\sigma$, which squeezes any
number into the range from 0 to 1:

$$z = w_1 x_1 + w_2 x_2 + b, \qquad a = \sigma(z) = \frac{1}{1 + e^{-z}}$$
"""

# %% tags=["build"] alt="A neuron. Two inputs, each times its weight, and a bias are added to give z. An S-shaped sigmoid turns z into the answer a, between 0 and 1."
site_neuron.diagram()

# %% [markdown]
r"""
We read $a > 1/2$ as orange. That happens where $z > 0$, so the **decision boundary** between the
two answers is $z = 0$: a straight line. In code, a neuron is a list of its weights and then its bias,
and each input is a tensor with a number for each point.

In the code, `points` is a table with a row for each point. `points[:, 0]` is its first column, and
`points.T` swaps its rows and columns, so that a loop over it gives all the $x_1$, then all the $x_2$.
"""


# %%
def fire(neuron, inputs):
    weights, bias = neuron[:-1], neuron[-1]  # all but the last, and the last
    z = sum(w * x for w, x in zip(weights, inputs, strict=True)) + bias
    return 1 / (1 + (-z).exp())


blobs = sd.make_points("blobs", seed=1)
points, labels = blobs[:3]
print("x1    ", points[:, 0])
print("x2    ", points[:, 1])
print("label ", labels)
print("answer", fire([1.0, -1.0, 0.0], points.T))  # .T gives x1 and x2

# %% [markdown]
r"""
The loss is the mean of $(a - y)^2$, as before. The route from a weight to it has one more link
now: $w_1$ moves $z$, which moves $a$, which moves the square. The middle link is the sigmoid's slope.
The chain rule gives that too. Let $u = 1 + e^{-z}$, so that $a = 1/u$. The slope from $z$ to $u$ is
$-e^{-z}$, and the slope from $u$ to $a$ is $-1/u^2$. Multiply them:

$$\frac{\partial a}{\partial z} = \frac{e^{-z}}{(1 + e^{-z})^2}
= \frac{1}{1 + e^{-z}} \cdot \frac{e^{-z}}{1 + e^{-z}} = a\,(1 - a).$$

The second fraction is $1 - a$, since the two add up to 1. The first link is $x_1$ for $w_1$, and
1 for $b$. Multiply along the route, and add over the points. The last two links are the same for every
parameter, so we give their product a name, $\delta$ (delta): how fast a point's loss changes with $z$.

$$\delta = 2\,(a - y) \cdot a\,(1 - a), \qquad
\frac{\partial L}{\partial w_1} = \frac{1}{n} \sum_i \delta_i\,x_{1i}, \qquad
\frac{\partial L}{\partial b} = \frac{1}{n} \sum_i \delta_i$$
"""


# %%
def slopes(delta, inputs):
    """One for each weight, then the bias's, whose input is always 1."""
    gradient = [(delta * x).mean().item() for x in inputs]
    gradient.append(delta.mean().item())
    return gradient


def stepped(neuron, gradient, lr):
    return [p - lr * slope for p, slope in zip(neuron, gradient, strict=True)]


def neuron_gradient(neuron, inputs, y):
    a = fire(neuron, inputs)
    return slopes(2 * (a - y) * a * (1 - a), inputs)


def train_neuron(data, steps=300):
    neuron = [1.0, -1.0, 0.0]
    for _ in range(steps):
        gradient = neuron_gradient(neuron, data.images.T, data.labels)
        neuron = stepped(neuron, gradient, lr=1)
    return neuron


# %% [markdown]
r"""
A data set keeps its inputs in `images`, even when they are points.

A **model** is a way to predict, such as `fire`, together with its parameters. `score` takes both: a
function can be handed over like any other value. It tries the model on new points, because right
answers on the training points would prove little. Doing well on new data is **generalisation**.
"""


# %%
def score(predict, parameters, shape):
    points, labels = sd.make_points(shape, 1000, seed=2)[:]
    says_orange = predict(parameters, points.T) > 0.5
    return (says_orange == labels).float().mean().item()


print(f"{score(fire, train_neuron(blobs), 'blobs'):.1%} right")

# %% [markdown]
r"""
[`sd.plots.decision_boundary`][scratchdl.plots.decision_boundary] asks a model about every place in
the plane. The next two functions are only for looking, and you can skip their details.
"""


# %% alt="Two round clouds of points, blue and orange. At the start the straight boundary cuts through both. After 3 steps it has turned, and after 300 it runs between them."
def draw(axes, predict, parameters, shape):
    def ask(points):
        return predict(parameters, points.T)

    sd.plots.decision_boundary(ask, sd.make_points(shape, seed=1), axes=axes)
    axes.set(xticks=[], yticks=[])


def show(runs):
    """A panel for each title, with its model and its shape of points."""
    _, panels = plt.subplots(1, len(runs), figsize=(6, 2.5))
    for axes, title in zip(panels, runs, strict=True):
        predict, parameters, shape = runs[title]
        draw(axes, predict, parameters, shape)
        right = score(predict, parameters, shape)
        axes.set_title(f"{title}\n{right:.1%} right")
    plt.show()


stages = (0, 3, 300)
show({f"step {n}": (fire, train_neuron(blobs, n), "blobs") for n in stages})

# %% [markdown]
r"""
[Watch it happen in the lab](../lab.md#one-neuron).

## Where one neuron fails

Try three other shapes. In the first, **XOR**, a point is orange when exactly one of its
coordinates is positive.
"""

# %% alt="A straight boundary fails on three shapes: four squares coloured like a chessboard, a disc inside a ring, and two spirals."
shapes = ["xor", "circles", "spirals"]
data = {shape: sd.make_points(shape, seed=1) for shape in shapes}
single = {shape: train_neuron(data[shape]) for shape in shapes}
show({shape: (fire, single[shape], shape) for shape in shapes})

# %% [markdown]
r"""
More steps or another learning rate might find a slightly better line, but never a right one. Take
XOR's four corners. The blue ones,
$(1, 1)$ and $(-1, -1)$, both need $z < 0$, and their two values of $z$ add up to $2b$. The orange
ones, $(1, -1)$ and $(-1, 1)$, both need $z > 0$, and theirs add up to $2b$ as well. No $b$ is both
negative and positive. Nor can any line enclose a disc or follow a spiral.
These shapes are not **linearly separable**: no straight line divides their two classes. Training
cannot help, because one neuron has no other kind of boundary.
[Try it in the lab](../lab.md#no-hidden-layer).

## A hidden layer bends the boundary

One neuron draws one line, so use several. Let four neurons look at the point, and give their
answers $h_1, \dots, h_4$ to a fifth as its inputs. The four are a **hidden layer**, and the fifth
is the **output layer**. No label says what the hidden neurons should answer, but the chain rule
does not need one.

The last neuron's $\delta$ is as before. If it gives $h_u$ the weight $v_u$, then the slope from
$h_u$ to its $z$ is $v_u$. And hidden neuron $u$ has a sigmoid of its own. So the route is two links
longer:

$$\delta_u = \delta \cdot v_u \cdot h_u\,(1 - h_u)$$

From there, each neuron turns its delta into slopes just as a single neuron did. Passing deltas back
from layer to layer is **backpropagation**, or backprop for short.
"""


# %%
def answer(network, inputs):
    hidden, last = network[:-1], network[-1]
    return fire(last, [fire(neuron, inputs) for neuron in hidden])


def network_gradient(network, inputs, y):
    hidden, last = network[:-1], network[-1]
    hs = [fire(neuron, inputs) for neuron in hidden]
    a = fire(last, hs)
    delta = 2 * (a - y) * a * (1 - a)
    deltas = [delta * last[u] * h * (1 - h) for u, h in enumerate(hs)]
    return [slopes(d, inputs) for d in deltas] + [slopes(delta, hs)]


# %% [markdown]
r"""
Choosing the starting parameters is called **initialisation**. We use random numbers, because
neurons that start equal get equal gradients and stay equal. A **seed** fixes
those numbers, so that you get the same run as this page. Another seed gives another boundary, and may
need more steps. Before trusting a new gradient, test it with a nudge.
"""

# %%
generator = torch.Generator().manual_seed(1)
# Four hidden neurons with two weights and a bias, then the last neuron.
start = torch.randn(4, 3, generator=generator).tolist()
start.append(torch.randn(5, generator=generator).tolist())
inputs, y = data["xor"].images.T.double(), data["xor"].labels  # 64 bits


def loss_after_nudge(shift):
    network = [neuron.copy() for neuron in start]
    network[0][0] += shift
    return ((answer(network, inputs) - y) ** 2).mean()


by_nudge = (loss_after_nudge(0.001) - loss_after_nudge(-0.001)) / 0.002
by_rule = network_gradient(start, inputs, y)[0][0]
print(f"first weight: {by_nudge:.7f} by nudging, {by_rule:.7f} by the rule")


# %% alt="The boundary on XOR, from five neurons. At first every place is blue. After 50 steps the boundary has two curved arms, and after 500 it separates all four squares."
def train_network(data, steps):
    network, history = start, [start]
    for _ in range(steps):
        gradients = network_gradient(network, data.images.T, data.labels)
        pairs = zip(network, gradients, strict=True)
        network = [stepped(neuron, g, lr=5) for neuron, g in pairs]
        history.append(network)
    return history


history = train_network(data["xor"], steps=500)
show({f"step {n}": (answer, history[n], "xor") for n in (0, 50, 500)})

# %% [markdown]
r"""
Look at what each hidden neuron has learned. Every one still draws a straight line, and none solves
XOR. The last neuron multiplies their answers by the weights in the titles, and adds them up. Its
boundary follows one neuron's line and then another's, and so it bends.
"""

# %% alt="Four panels of the XOR points, each divided by a different straight line, one for each hidden neuron."
_, panels = plt.subplots(1, 4, figsize=(6, 1.9))
for u, axes in enumerate(panels):
    neuron, vote = history[-1][u], history[-1][-1][u]
    draw(axes, fire, neuron, "xor")
    axes.set_title(f"weight {vote:+.1f}")
plt.show()

# %% [markdown]
r"""
## The same run with the package

The package holds a layer's neurons as the rows of a matrix, and does the same arithmetic. Give it
our starting numbers, and it should end where we did. A **batch** is the points that are used for
one step, and an **epoch** is one pass over all the data. Our batch is all the points, so an epoch
is one step.
`Linear` computes each neuron's $z$, the loss `"squared_error"` supplies the last sigmoid, and `SGD`
takes the steps.
"""

# %%
first, second = sd.layers.Linear(2, 4), sd.layers.Linear(4, 1)
for layer, neurons in ((first, start[:4]), (second, start[4:])):
    rows = torch.tensor(neurons)
    layer.weight[:], layer.bias[:] = rows[:, :-1], rows[:, -1]
model = sd.Sequential(
    first, sd.layers.Sigmoid(), second, loss="squared_error"
)

points, labels = data["xor"][:]
batches = sd.Batches(sd.Dataset(points, targets=labels.float()), len(points))
optimizer = sd.SGD(model.parameters(), lr=5)
sd.train(model, batches, optimizer, epochs=500, progress=False)
gap = (model(points).flatten() - answer(history[-1], points.T)).abs().max()
print(f"largest gap between its answers and ours: {gap:.0e}")

# %% [markdown]
r"""
Spirals need many more bends. This network has two hidden layers of 16, and three refinements
that later tutorials build: an activation function called tanh, a loss called cross-entropy and an
update rule called Adam.
It learns in the same way: loss, gradient, step.
"""

# %% tags=["build"]
began = time.perf_counter()

# %% name="boundaries" alt="Three decision boundaries. One neuron separates two clouds with a line, five neurons separate the four squares of XOR, and a larger network follows two spirals."
larger = sd.MLP(2, 16, 16, 2, activation="tanh", loss="cross_entropy", seed=1)
batches = sd.Batches(data["spirals"], 100, shuffle=True, seed=1)
optimizer = sd.Adam(larger.parameters(), lr=0.02)
sd.train(larger, batches, optimizer, epochs=200, progress=False)


def chance_of_orange(model, inputs):
    return model(inputs.T)[:, 1]  # it gives a column for each colour


winners = {
    "1 neuron": (fire, train_neuron(blobs), "blobs"),
    "5 neurons": (answer, history[-1], "xor"),
    "34 neurons": (chance_of_orange, larger, "spirals"),
}
show(winners)

# %% tags=["build"]
import site_lab

seconds = time.perf_counter() - began
single["blobs"] = winners["1 neuron"][1]
rows = []
for name, (predict, trained, shape) in winners.items():
    alone = score(fire, single[shape], shape)
    together = score(predict, trained, shape)
    rows.append([shape, name, f"{together:.1%}", f"{alone:.1%}"])
    expect(together > 0.95, f"{name} sort {shape}")
table(["Points", "Network", "Right", "With one neuron"], rows, text=2)
run_details("seed 1", seconds)
quote(accuracy=f"{together:.1%}")

for shape in shapes:
    expect(score(fire, single[shape], shape) < 0.75, "one neuron fails")
expect(abs(by_nudge - by_rule) < 1e-6, "the nudge agrees")
expect(gap < 1e-3, "the package ends where we did")
for neuron in history[-1][:4]:
    alone = score(fire, neuron, "xor")
    expect(0.2 < alone < 0.8, "no hidden neuron solves XOR")
site_neuron.expect_gradient(answer, network_gradient, start, inputs, y)
site_neuron.expect_gradient(
    lambda network, x: fire(network[0], x),
    lambda network, x, y: [neuron_gradient(network[0], x, y)],
    start[:1],
    inputs,
    y,
)
site_lab.publish_data()

# %% [markdown]
r"""
In [the lab](../lab.md#spirals) you can watch such a network learn, and find how few neurons are
enough.
Next, [Softmax regression](softmax-regression.py) gives a neuron 784 inputs, the pixels of a picture.

## Exercises

**1. Fit a curve.** A parabola predicts $\hat y = p x^2 + w x + b$. Write
`parabola_gradient(x, y, p, w, b)`, which returns the three slopes of its mean squared error, in
that
order. `x` and `y` are tensors. Check it with
[`check_parabola_gradient`][scratchdl.exercises.check_parabola_gradient].

??? tip "Hint"
    When $p$ rises by a little, how fast does the prediction at $x$ rise?

??? success "Solution"
    It rises $x^2$ times as fast as $p$. So this is linear regression with two features, $x^2$ and
    $x$.
"""


# %% tags=["solution"]
def parabola_gradient(x, y, p, w, b):
    miss = p * x**2 + w * x + b - y
    return [(2 * miss * rate).mean() for rate in (x**2, x, 1)]


print(sd.exercises.check_parabola_gradient(parabola_gradient))

# %% [markdown]
r"""
**2. Another activation function.** A **ReLU** neuron answers $a = \max(z, 0)$, with $z = w x + b$.
Write `relu_neuron_gradient(x, y, w, b)`, which returns the slopes of its mean squared error for $w$
and $b$.
Check it with [`check_relu_neuron_gradient`][scratchdl.exercises.check_relu_neuron_gradient]. What
does it learn if $z < 0$ at every point?

??? tip "Hint"
    Only the middle link changes. Draw $\max(z, 0)$: what is its slope on each side?
    On a tensor it is `z.clamp(min=0)`, and `z > 0` multiplies like a 1 or a 0.

??? success "Solution"
    It is 1 where $z > 0$, and 0 elsewhere. A neuron that is off at every point gets no gradient,
    and so stays off. It is **dead**, as [in the lab](../lab.md#dead-units).
"""


# %% tags=["solution"]
def relu_neuron_gradient(x, y, w, b):
    z = w * x + b
    delta = 2 * (z.clamp(min=0) - y) * (z > 0)
    return (delta * x).mean(), delta.mean()


print(sd.exercises.check_relu_neuron_gradient(relu_neuron_gradient))

# %% [markdown]
r"""
**3. One weight, used twice.** A model predicts $\hat y = w \cdot \sigma(w x)$. Write
`shared_weight_gradient(x, y, w)`, the slope of its mean squared error. Check it with
[`check_shared_weight_gradient`][scratchdl.exercises.check_shared_weight_gradient].

??? tip "Hint"
    Pretend that the two uses are different weights, and find the slope for each.

??? success "Solution"
    Then add them, as the product rule does. With $h = \sigma(w x)$, the prediction's slope is $h$
    for the outer use, and $w \cdot h\,(1 - h) \cdot x$ for the inner one. Using one weight in
    several places is called **weight sharing**.
"""


# %% tags=["solution"]
def shared_weight_gradient(x, y, w):
    h = 1 / (1 + (-w * x).exp())
    return (2 * (w * h - y) * (h + w * h * (1 - h) * x)).mean()


print(sd.exercises.check_shared_weight_gradient(shared_weight_gradient))

# %% [markdown]
r"""
**4. XOR with one neuron after all.** Give a neuron a third input, computed from $x_1$ and $x_2$, with
which it can solve XOR. Train it, and print its score.

??? tip "Hint"
    What is positive when two numbers have the same sign, and negative when they do not?

??? success "Solution"
    Their product. Inventing an input by hand is **feature engineering**. It is easy here and
    hopeless for photographs. A hidden layer learns such features for you.
"""


# %% tags=["solution"]
def with_product(inputs):
    x1, x2 = inputs
    return [x1, x2, x1 * x2]


def fire_with_product(neuron, inputs):
    return fire(neuron, with_product(inputs))


clever = [0.0, 0.0, 0.0, 0.0]
points, labels = data["xor"][:]
for _ in range(100):
    gradient = neuron_gradient(clever, with_product(points.T), labels)
    clever = stepped(clever, gradient, lr=1)
print(f"{score(fire_with_product, clever, 'xor'):.0%} right")

# %% tags=["build"]
expect(score(fire_with_product, clever, "xor") > 0.95, "it solves XOR")
expect_correct(
    sd.exercises.check_parabola_gradient(parabola_gradient),
    sd.exercises.check_relu_neuron_gradient(relu_neuron_gradient),
    sd.exercises.check_shared_weight_gradient(shared_weight_gradient),
)
