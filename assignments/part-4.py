# %% [markdown]
r"""
# Assignment 4: A modern transformer

The GPT of Part 4 has the layers of GPT-2. It has a positional embedding, so it cannot read
past its context length, and it works through that whole context again for each letter that it
writes. Later language models changed nearly every layer. Here you write the newer ones, and
end with a model that writes for as long as you like, at a fixed cost for each letter.

There are six stages and a training run. You need tutorials 13 to 16.

- Write each answer in place of `raise NotImplementedError`, and run its cell. The checker
  says what is wrong. Keep the names, and put any helper in the cell that uses it.
- Use tensor operations only: no `torch.nn` or autograd, and none of the package's layers.
  You may use `sd.softmax`, which works along the last axis, and `.sigmoid()`. Leave your
  inputs unchanged.
- A layer's `forward(X, *, training)` returns its output $A$ and a cache, which is whatever
  the backward pass will need. Keep none of that on `self`, where a tensor counts as a
  parameter. None of these layers depends on `training`.
- Its `backward(G, cache)` is given $G = \partial L / \partial A$. It sets `.grad` on each
  parameter, and returns $\partial L / \partial X$. $G$ already holds the loss's mean.
- A layer keeps each argument under its own name: `W_q` as `self.W_q`, and so on.
- $X$, $A$ and $G$ are `(n, T, d)`: examples, positions and width. Weights are
  `(outputs, inputs)`, and there are no biases.

We fit on the first 85% of the text, choose settings on the next 5%, and test on the rest.
"""

# %%
import torch

import scratchdl as sd
from scratchdl import layers

text = sd.Text(sd.load_shakespeare(), context=64)
train_set, test_set = text.split(len(text) // 10)
fit_set, validation_set = train_set.split(len(text) // 20)
k = len(text.classes)
print(fit_set)

# %% [markdown]
r"""
## Stage 1: RMS norm

Layer norm centres each row and then scales it. The centring turns out to matter little.
**RMS norm** only divides each row, one position of one example, by its root mean square:

$$A_{itj} = \gamma_j\, \frac{X_{itj}}{r_{it}}, \qquad
r_{it} = \sqrt{\frac{1}{d} \sum_c X_{itc}^2 + 10^{-5}}$$

Write the layer `RMSNorm(gamma)`, where `gamma` is `(d,)`.

??? tip "Hint"
    An entry of $X$ reaches the loss directly, and through its row's $r$. Show first that
    $\partial r / \partial X_j = X_j / (d\,r)$.
"""


# %% tags=["solution"]
class RMSNorm(layers.Layer):
    def __init__(self, gamma):
        """Keep gamma, of shape (d,), as self.gamma."""
        self.gamma = gamma

    def forward(self, X, *, training):
        """The output, and a cache."""
        scale = ((X * X).mean(dim=-1, keepdim=True) + 1e-5).rsqrt()
        X_hat = X * scale
        return self.gamma * X_hat, (X_hat, scale)

    def backward(self, G, cache):
        """Set self.gamma.grad, and return the gradient for X."""
        X_hat, scale = cache
        self.gamma.grad = (G * X_hat).sum(dim=(0, 1))
        G_hat = G * self.gamma
        along = (G_hat * X_hat).mean(dim=-1, keepdim=True)
        return (G_hat - X_hat * along) * scale


print(sd.exercises.check_rms_norm(RMSNorm))

# %% [markdown]
r"""
## Stage 2: A gated MLP

In **SwiGLU**, each hidden unit is the product of two sums. One goes through a smooth ReLU,
$z\,\sigma(z)$, and acts as a gate on the other:

$$\begin{aligned}
Z &= X W_\text{gate}^\top, \qquad U = X W_\text{up}^\top \\
H &= Z \odot \sigma(Z) \odot U \\
A &= H W_\text{down}^\top
\end{aligned}$$

Write the layer `SwiGLU(W_gate, W_up, W_down)`. The first two are `(hidden, d)`, and the last
is `(d, hidden)`.

??? tip "Hint"
    A weight's gradient sums over both examples and positions. `.flatten(0, 1)` makes one
    axis of the two.
"""


# %% tags=["solution"]
class SwiGLU(layers.Layer):
    def __init__(self, W_gate, W_up, W_down):
        """Keep each under its own name."""
        self.W_gate, self.W_up, self.W_down = W_gate, W_up, W_down

    def forward(self, X, *, training):
        """The output, and a cache."""
        Z, U = X @ self.W_gate.T, X @ self.W_up.T
        S = Z.sigmoid()
        gate = Z * S
        H = gate * U
        return H @ self.W_down.T, (X, U, S, gate, H)

    def backward(self, G, cache):
        """Set the three weights' .grad, and return the gradient for X."""
        X, U, S, gate, H = cache
        G_H = back_through(self.W_down, G, H)
        G_Z = G_H * U * (S + gate * (1 - S))
        via_gate = back_through(self.W_gate, G_Z, X)
        return via_gate + back_through(self.W_up, G_H * gate, X)


def back_through(W, G, X):
    """For X @ W.T: set W.grad, and return the gradient for X."""
    W.grad = G.flatten(0, 1).T @ X.flatten(0, 1)
    return G @ W


print(sd.exercises.check_swiglu(SwiGLU))

# %% [markdown]
r"""
## Stage 3: Rotary positions

Rotate two arrows in a plane, one by the angle $t\,\omega$ and the other by $u\,\omega$. Their
dot product then depends on $t$ and $u$ only through $t - u$. So if we rotate each query and
key by its own position, a score depends on how far *apart* two positions are, and not on where
they are. No table of positions is needed. This is **rotary position embedding** (RoPE).

A row $x$ of even width $d_h$ is $d_h / 2$ such arrows. Arrow $j$, counting from 0, is the
pair of neighbours $(x_{2j}, x_{2j+1})$, and has an $\omega$ of its own. At position $t$:

$$\begin{aligned}
\phi &= t \cdot 10000^{-2j/d_h} \\
a_{2j} &= x_{2j} \cos\phi - x_{2j+1} \sin\phi \\
a_{2j+1} &= x_{2j} \sin\phi + x_{2j+1} \cos\phi
\end{aligned}$$

Write `rotate(X, positions)`. `X` is `(..., T, d_h)`, with any number of axes in front.
`positions` is a `(T,)` tensor of integers, which may start anywhere and may be negative.
Return a tensor of the shape of `X`.

Before you go on, derive the backward pass on paper. You will find that `rotate` can compute
that too.

??? tip "Hint"
    `X[..., 0::2]` and `X[..., 1::2]` are the arrows' two parts. The angles have the shape
    `(T, d_h / 2)`, and broadcast over the rest.
"""


# %% tags=["solution"]
def rotate(X, positions):
    """X, with each row rotated by its position."""
    d_h = X.shape[-1]
    angles = positions[:, None] * 10000 ** (-torch.arange(0, d_h, 2) / d_h)
    cos, sin = angles.cos(), angles.sin()
    x, y = X[..., 0::2], X[..., 1::2]
    return torch.stack([x * cos - y * sin, x * sin + y * cos], -1).flatten(-2)


print(sd.exercises.check_rotation(rotate))

# %% [markdown]
r"""
## Stage 4: Shared keys, and a window

To write quickly, a model keeps the keys and values of the past. Two changes keep that store
small. In **multi-query attention** each head has its own queries, but all heads share one
set of keys and values. And in **sliding-window attention**, a position sees only the last
`window` positions, its own included. With a window of 3, position 5 sees positions 3, 4 and 5,
and position 1 sees positions 0 and 1.

For each example and each head,

$$S = Q K^\top / \sqrt{d_h}, \qquad P = \operatorname{softmax}(S), \qquad O = P V,$$

where $S_{tu}$ is first set to $-\infty$ if position $t$ may not see position $u$.

Write `attend(Q, K, V, window)`, with no loop and no rotation. `Q` is `(n, heads, T, d_h)`.
`K` and `V` are `(n, 1, T, d_h)`. Return `O`, with the shape of `Q`, and then `P`, of shape
`(n, heads, T, T)`.

??? tip "Hint"
    `@` broadcasts over the axes in front, and `.mT` transposes the last two. For the mask,
    make the `(T, T)` table of $t - u$, and use `S.masked_fill(mask, -torch.inf)`.
"""


# %% tags=["solution"]
def attend(Q, K, V, window):
    """The heads' outputs O, and the weights P."""
    steps = torch.arange(Q.shape[2])
    age = steps[:, None] - steps
    mask = torch.where((age < 0) | (age >= window), -torch.inf, 0.0)
    P = sd.softmax((Q * Q.shape[3] ** -0.5) @ K.mT + mask)
    return P @ V, P


print(sd.exercises.check_windowed_attention(attend))

# %% [markdown]
r"""
## Stage 5: The whole layer, both ways

Write the layer `Attention(W_q, W_k, W_v, W_o, window)`. `W_q` and `W_o` are `(d, d)`. `W_k`
and `W_v` are `(d_h, d)`, which tells you $d_h$, and there are $d / d_h$ heads.

1. The queries are $X W_q^\top$. Head 0 takes the first $d_h$ columns, head 1 the next, and
   so on. The keys are $X W_k^\top$, and the values $X W_v^\top$.
2. Rotate the queries and the keys, but not the values, by the positions 0 to $T - 1$.
3. `attend`.
4. Lay the heads' outputs side by side again, in order, and multiply by $W_o^\top$.

Then write the backward pass of all four. This check can pass only once stages 3 and 4 do.

??? tip "Hint"
    The backward pass of one head is tutorial 15's. Where $P$ is 0 no gradient passes, so the
    mask needs no code. Two things are new. Every head used the same keys and values. And
    the gradients that you find are for the *rotated* queries and keys.
"""


# %% tags=["solution"]
class Attention(layers.Layer):
    def __init__(self, W_q, W_k, W_v, W_o, window):
        """Keep each under its own name."""
        self.W_q, self.W_k, self.W_v, self.W_o = W_q, W_k, W_v, W_o
        self.window = window

    def forward(self, X, *, training):
        """The output, and a cache."""
        steps = torch.arange(X.shape[1])
        Q = rotate(self._split(X @ self.W_q.T), steps)
        K = rotate(self._split(X @ self.W_k.T), steps)
        V = self._split(X @ self.W_v.T)
        O, P = attend(Q, K, V, self.window)
        joined = self._join(O)
        return joined @ self.W_o.T, (X, Q, K, V, P, joined)

    def backward(self, G, cache):
        """Set the four weights' .grad, and return the gradient for X."""
        X, Q, K, V, P, joined = cache
        back, scale = -torch.arange(X.shape[1]), Q.shape[3] ** -0.5
        G_O = self._split(back_through(self.W_o, G, joined))
        G_V = (P.mT @ G_O).sum(dim=1)
        G_P = G_O @ V.mT
        G_S = P * (G_P - (P * G_P).sum(dim=-1, keepdim=True))
        G_Q = self._join(rotate(G_S @ K * scale, back))
        G_K = rotate((G_S.mT @ Q).sum(dim=1) * scale, back)
        return (
            back_through(self.W_q, G_Q, X)
            + back_through(self.W_k, G_K, X)
            + back_through(self.W_v, G_V, X)
        )

    def _split(self, X):
        return X.unflatten(2, (-1, len(self.W_k))).transpose(1, 2)

    def _join(self, X):
        return X.transpose(1, 2).flatten(2)


print(sd.exercises.check_rotary_attention(Attention))

# %% [markdown]
r"""
## Stage 6: The key-value cache

A new letter changes nothing at the positions before it. So their keys and values can be kept,
in a **key-value cache** (KV cache), and only the new position need be computed.
Write `attend_next(layer, x, t, K, V)`:

| Argument | Shape | Meaning |
| --- | --- | --- |
| `layer` | | Read only its `W_q`, `W_k`, `W_v`, `W_o` and `window` |
| `x` | `(n, d)` | The layer's input at the new position |
| `t` | | That position, a Python integer from 0 |
| `K`, `V` | `(n, kept, d_h)` | The latest keys, already rotated, and values. The oldest is first. At `t = 0`, `kept` is 0 |

Add the new position's key and value at the end, and keep only the last `window` of each. Return
the layer's output for this position, of shape `(n, d)`, then the new `K`, then the new `V`. At
every position, the output must be that of `Attention` on the whole sequence.

??? tip "Hint"
    There is one query for each head, and it may see all that is kept. So you need neither a
    mask nor `attend`. `rotate` needs an axis of positions, even for one position.
"""


# %% tags=["solution"]
def attend_next(layer, x, t, K, V):
    """The output at position t, the new K and the new V."""
    d_h, position = len(layer.W_k), torch.tensor([t])
    Q = rotate((x @ layer.W_q.T).reshape(len(x), -1, 1, d_h), position)
    key = rotate((x @ layer.W_k.T)[:, None], position)
    K = torch.cat([K, key], dim=1)[:, -layer.window :]
    V = torch.cat([V, (x @ layer.W_v.T)[:, None]], dim=1)[:, -layer.window :]
    P = sd.softmax(Q[:, :, 0] @ K.mT * d_h**-0.5)  # (n, heads, kept)
    return (P @ V).flatten(1) @ layer.W_o.T, K, V


print(sd.exercises.check_cached_attention(attend_next))

# %% [markdown]
r"""
## Train it

The package adds an embedding, the residual connections and a last layer. `write` feeds the
model one letter at a time, through your cache. It ends by running the whole text through at
once, to show that the cache changed nothing, even far beyond the 64 positions of a training window.
"""


# %%
def make_model(d, blocks, heads, hidden, window, seed):
    generator = torch.Generator().manual_seed(seed)

    def W(outputs, inputs):
        draws = torch.randn(outputs, inputs, generator=generator)
        return 0.5 * inputs**-0.5 * draws

    parts, d_h = [layers.Embedding(k, d)], d // heads
    for _ in range(blocks):
        attention = Attention(W(d, d), W(d_h, d), W(d_h, d), W(d, d), window)
        mlp = SwiGLU(W(hidden, d), W(hidden, d), W(d, hidden))
        for layer in attention, mlp:
            parts.append(layers.Residual(RMSNorm(torch.ones(d)), layer))
    parts += [RMSNorm(torch.ones(d)), layers.Linear(d, k)]
    return sd.Sequential(*parts, seed=seed)


def next_logits(model, token, t, kept):
    """The (k,) logits after one more token. kept holds each layer's K and V."""
    X = torch.tensor([[token]])
    for part in model.layers:
        if isinstance(part, layers.Residual) and hasattr(
            part.layers[1], "W_k"
        ):
            norm, layer = part.layers
            x = norm.forward(X, training=False)[0][:, 0]
            empty = torch.zeros(1, 0, len(layer.W_k))
            K, V = kept.get(layer, (empty, empty))
            a, K, V = attend_next(layer, x, t, K, V)
            X, kept[layer] = X + a[:, None], (K, V)
        else:
            X, _ = part.forward(X, training=False)
    return X[0, 0]


def write(model, prompt="The ", length=400, temperature=0.8, seed=1):
    generator = torch.Generator().manual_seed(seed)
    tokens, kept = text.encode(prompt).tolist(), {}
    for t in range(len(prompt) + length - 1):
        Z = next_logits(model, tokens[t], t, kept)
        if t == len(tokens) - 1:
            P = sd.softmax(Z / temperature)
            tokens.append(torch.multinomial(P, 1, generator=generator).item())
    print(text.decode(tokens))
    at_once, _ = model.forward(torch.tensor([tokens[:-1]]), training=False)
    gap = (at_once[0, -1] - Z).abs().max()
    print(f"\nlast logits, with and without the cache: a gap of {gap:.0e}")


# %% [markdown]
r"""
`experiment` trains the model, and says which of three targets its validation loss reaches,
in nats a character. The targets are for Tiny Shakespeare, and not for the sample. As in the
tutorials, the training windows start at random positions.
"""

# %%
TARGETS = {"bronze": 1.95, "silver": 1.8, "gold": 1.72}


def experiment(
    d=64,
    blocks=1,
    heads=2,
    hidden=128,
    window=32,
    epochs=1,
    batch_size=16,
    lr=0.01,
    decay=0.1,
    seed=1,
):
    """Train, report, and return the model. d is a multiple of 2 * heads."""
    model = make_model(d, blocks, heads, hidden, window, seed)
    batches = sd.Batches(fit_set, batch_size, shuffle=True, seed=seed)
    optimizer = sd.AdamW(
        model.parameters(), lr, betas=(0.9, 0.99), weight_decay=decay
    )
    sd.train(model, batches, optimizer, epochs, schedule=sd.warm_up(0.05))
    loss = sd.mean_loss(model, validation_set)
    reached = [name for name, most in TARGETS.items() if loss <= most]
    print(f"validation loss {loss:.3f}, targets reached: {reached}")
    return model


# %% [markdown]
r"""
Start with `model = experiment()`, which takes under a minute and should reach bronze, and
then `write(model)`. The gap should be below 0.001. Go on to change the arguments, as in
`experiment(blocks=2, epochs=2)`. Gold can be reached in a run of a few minutes.

- For the same time, is it better to be wider, deeper, or to train for longer?
- How small can the window be before the loss suffers? With two blocks, how far back can a
  letter still matter?
- How many numbers does your cache hold? How many would it hold after 10,000 letters, with
  no window and with keys and values for every head?

When you have finished choosing, print `sd.mean_loss(model, test_set)`, once. The test text
is harder, so expect a loss that is higher by a tenth or more. Then say in a few lines what
helped, and what did not.
"""

# %% tags=["solution"]
model = experiment()
model = experiment(d=96, blocks=2, heads=3, hidden=192, epochs=2, lr=0.008)
write(model)
print(f"test loss {sd.mean_loss(model, test_set):.3f}")
