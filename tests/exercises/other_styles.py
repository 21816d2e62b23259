"""Right answers to the tutorials' exercises, in the styles of different learners.

Each text may use `torch`, and the functions of its page that its exercise names:
`places`, `convolve` and `attend`. It imports anything else.
"""

ANSWERS: dict[str, list[str]] = {}

# one-neuron

ANSWERS["parabola_gradient"] = [
    """
def parabola_gradient(x, y, p, w, b):
    dp = dw = db = 0.0
    for xi, yi in zip(x, y):
        error = p * xi * xi + w * xi + b - yi
        dp += 2 * error * xi * xi
        dw += 2 * error * xi
        db += 2 * error
    n = len(x)
    return dp / n, dw / n, db / n
""",
    """
def parabola_gradient(x: torch.Tensor, y: torch.Tensor, p: float, w: float, b: float):
    y_hat = p * torch.pow(x, 2) + w * x + b
    error = y_hat - y
    print("loss:", torch.mean(torch.square(error)).item())
    grad_p = 2 * torch.mean(error * x.pow(2))
    grad_w = 2 * torch.dot(error, x) / x.numel()
    grad_b = 2 * torch.sum(error) / x.size(0)
    return grad_p.item(), grad_w.item(), grad_b.item()
""",
    """
def parabola_gradient(x, y, p, w, b):
    features = torch.stack([x**2, x, torch.ones_like(x)], dim=1)
    theta = torch.tensor([p, w, b], dtype=x.dtype)
    residual = features @ theta - y
    return tuple(2 / len(x) * features.t() @ residual)
""",
]

ANSWERS["relu_neuron_gradient"] = [
    """
def relu_neuron_gradient(x, y, w, b):
    slope_w, slope_b = 0, 0
    for i in range(len(x)):
        z = w * x[i] + b
        if z > 0:
            slope_w += 2 * (z - y[i]) * x[i]
            slope_b += 2 * (z - y[i])
    return [slope_w / len(x), slope_b / len(x)]
""",
    """
def relu_neuron_gradient(x, y, w, b):
    z = w * x + b
    a = torch.relu(z)
    da_dz = torch.where(z > 0, 1.0, 0.0)
    dL_dz = 2 * (a - y) * da_dz
    return torch.mean(dL_dz * x), torch.mean(dL_dz)
""",
    """
def relu_neuron_gradient(x, y, w, b):
    z = x * w + b
    a = torch.max(z, torch.zeros_like(z))
    error = a - y
    error[z <= 0] = 0
    n = x.shape[0]
    return float(2 * (error @ x) / n), float(2 * error.sum() / n)
""",
]

ANSWERS["shared_weight_gradient"] = [
    """
import math

def shared_weight_gradient(x, y, w):
    total = 0
    for xi, yi in zip(x.tolist(), y.tolist()):
        s = 1 / (1 + math.exp(-w * xi))
        total += 2 * (w * s - yi) * (s + w * xi * s * (1 - s))
    return total / len(x)
""",
    """
def shared_weight_gradient(x, y, w):
    s = torch.sigmoid(w * x)
    dL = 2 * (w * s - y)
    outer = torch.mean(dL * s)
    inner = torch.mean(dL * w * s * (1 - s) * x)
    print(f"outer {outer:.4f}, inner {inner:.4f}")
    return outer + inner
""",
    """
import math

def shared_weight_gradient(x, y, w):
    e = math.e ** (-w * x)
    prediction = w / (1 + e)
    slope = (1 + e + w * x * e) / (1 + e) ** 2  # the quotient rule
    return sum(2 * (prediction - y) * slope) / len(y)
""",
]

# softmax-regression

ANSWERS["softmax"] = [
    """
def my_softmax(Z):
    P = torch.zeros(Z.shape)
    for i, row in enumerate(Z):
        e = torch.exp(row - max(row))
        P[i] = e / sum(e)
    return P
""",
    """
def my_softmax(Z: torch.Tensor) -> torch.Tensor:
    biggest, _ = torch.max(Z, 1)
    E = torch.exp(Z - biggest[:, None])
    return E / torch.sum(E, axis=1)[:, None]
""",
    """
def my_softmax(Z):
    out = Z.clone()
    out -= out.max(dim=-1, keepdim=True).values
    out.exp_()
    out.div_(out.sum(-1, keepdims=True))
    assert torch.allclose(out.sum(-1), torch.ones(len(Z)))
    return out
""",
]

ANSWERS["accuracy"] = [
    """
def my_accuracy(outputs, y):
    right = 0
    for row, label in zip(outputs, y):
        if row.argmax() == label:
            right += 1
    return right / len(y)
""",
    """
def my_accuracy(outputs, y) -> float:
    _, predicted = torch.max(outputs, 1)
    correct = predicted.eq(y.view_as(predicted)).sum().item()
    return correct / y.size(0)
""",
    """
def my_accuracy(outputs, y):
    guesses = torch.argmax(outputs, axis=-1)
    return 1 - torch.count_nonzero(guesses != y) / y.numel()
""",
]

ANSWERS["weight_gradient"] = [
    """
def weight_gradient(X, P, Y):
    n, d = X.shape
    grad = torch.zeros(P.shape[1], d)
    for i in range(n):
        grad += torch.outer(P[i] - Y[i], X[i])
    return grad / n
""",
    """
def weight_gradient(X, P, Y):
    return torch.einsum("nk,nd->kd", P - Y, X) / X.size(0)
""",
    """
def weight_gradient(X, P, Y):
    delta = torch.sub(P, Y)
    print(delta.shape, X.shape)
    return (delta.unsqueeze(2) * X.unsqueeze(1)).mean(0)
""",
]

# mlp

ANSWERS["sigmoid_derivative"] = [
    """
def sigmoid_slope(z):
    return torch.sigmoid(z) * torch.sigmoid(-z)
""",
    """
def sigmoid_slope(z: torch.Tensor) -> torch.Tensor:
    e = torch.exp(-torch.abs(z))  # the slope is symmetric
    return e / torch.square(1 + e)
""",
    """
def sigmoid_slope(z):
    s = z.neg().exp().add(1).reciprocal()
    return s - s.pow(2)
""",
]

ANSWERS["output_delta"] = [
    """
def output_delta(A, Y):
    n, k = A.size()
    delta = torch.empty(n, k)
    for i in range(n):
        for j in range(k):
            a = A[i][j]
            delta[i][j] = 2 * (a - Y[i][j]) * a * (1 - a) / n
    return delta
""",
    """
def output_delta(A, Y):
    delta = A - Y
    delta.mul_(A).mul_(1 - A)
    delta *= 2 / A.shape[0]
    return delta
""",
    """
def output_delta(A, Y):
    dL_dA = torch.div(2 * (A - Y), Y.size(dim=0))
    dA_dZ = torch.mul(A, torch.ones_like(A) - A)
    return torch.multiply(dL_dA, dA_dZ)
""",
]

ANSWERS["hidden_delta"] = [
    """
def hidden_delta(delta, W, A):
    return torch.einsum("nk,kh,nh->nh", delta, W, A - A**2)
""",
    """
def hidden_delta(delta, W, A):
    back = torch.mm(delta, W)
    assert back.shape == A.shape, f"{back.shape} is not {A.shape}"
    return back.mul(A).mul(1.0 - A)
""",
    """
def hidden_delta(delta, W, A):
    rows = []
    for d, a in zip(delta, A):
        rows.append(torch.matmul(W.transpose(0, 1), d) * a * (1 - a))
    return torch.vstack(rows)
""",
]

# when-training-goes-wrong

ANSWERS["cross_entropy"] = [
    """
import math

def safe_loss(Z, y):
    losses = []
    for logits, label in zip(Z.tolist(), y):
        m = max(logits)
        log_sum = m + math.log(sum(math.exp(z - m) for z in logits))
        losses.append(log_sum - logits[label])
    return sum(losses) / len(losses)
""",
    """
def safe_loss(Z, y):
    m = Z.max(1, keepdim=True)[0]
    log_sum = m + torch.log(torch.sum(torch.exp(Z - m), 1, keepdim=True))
    true_logit = Z.gather(1, y.view(-1, 1))
    return torch.mean(log_sum - true_logit)
""",
    """
import torch.nn.functional as F

def safe_loss(Z, y):
    shifted = Z - torch.amax(Z, dim=1).unsqueeze(-1)
    log_P = shifted - shifted.exp().sum(1).log().reshape(-1, 1)
    is_true = F.one_hot(y, num_classes=Z.size(1)).bool()
    return -log_P[is_true].mean().item()
""",
]

ANSWERS["finite_difference"] = [
    """
from collections.abc import Callable

def slope(f: Callable[[float], float], x: float, eps: float = 1e-4) -> float:
    above = f(x + eps)
    below = f(x - eps)
    print(f"f(x + eps) = {above:.6f}, f(x - eps) = {below:.6f}")
    return 0.5 * (above - below) / eps
""",
    """
def slope(f, x, eps):
    forwards = (f(x + eps) - f(x)) / eps
    backwards = (f(x) - f(x - eps)) / eps
    return (forwards + backwards) / 2
""",
    """
slope = lambda f, x, eps: sum(s * f(x + s * eps) for s in (1, -1)) / 2 / eps
""",
]

ANSWERS["bias_gradient"] = [
    """
def bias_gradient(delta):
    return torch.sum(delta, axis=0)
""",
    """
def bias_gradient(delta):
    total = delta.new_zeros(delta.shape[1])
    for row in delta:
        total.add_(row)
    return total
""",
    """
def bias_gradient(delta):
    # A bias is a weight whose input is always 1.
    return torch.ones(len(delta)) @ delta
""",
]

ANSWERS["standardise"] = [
    """
def standardise(X, X_train):
    std, mean = torch.std_mean(X_train)
    return X.sub(mean).div(std)
""",
    """
import math

def standardise(X, X_train):
    pixels = X_train.flatten()
    mean = pixels.sum().item() / pixels.numel()
    variance = ((pixels - mean) ** 2).sum().item() / (pixels.numel() - 1)
    return (X - mean) / math.sqrt(variance)
""",
    """
def standardise(X, X_train):
    mu = torch.mean(X_train)
    sigma = torch.sqrt(torch.var(X_train, unbiased=False))
    print(f"mean {mu:.3f}, standard deviation {sigma:.3f}")
    out = X.clone().float()
    out -= mu
    out /= sigma
    return out
""",
]

# from-94-to-99

ANSWERS["relu_backward"] = [
    """
def relu_backward(G, Z):
    dZ = G.clone()
    dZ[Z <= 0] = 0
    return dZ
""",
    """
def relu_backward(G, Z):
    return G.masked_fill(~(Z > 0), 0.0)
""",
    """
def relu_backward(G: torch.Tensor, Z: torch.Tensor) -> torch.Tensor:
    gate = torch.gt(Z, 0).to(G.dtype)
    return gate * G
""",
]

ANSWERS["momentum_step"] = [
    """
def heavy_step(theta, v, g, lr, mu):
    theta, v = theta.clone(), v.clone()
    v.mul_(mu).add_(g)
    theta.add_(v, alpha=-lr)
    return theta, v
""",
    """
def heavy_step(theta, v, g, lr, mu):
    with torch.no_grad():
        new_v = torch.add(g, v, alpha=mu)
        new_theta = torch.sub(theta, lr * new_v)
    return [new_theta, new_v]
""",
    """
import copy

def heavy_step(theta, v, g, lr, mu):
    theta, v = copy.deepcopy(theta), copy.deepcopy(v)
    v *= mu
    v += g
    theta -= lr * v
    return theta, v
""",
]

ANSWERS["cosine_schedule"] = [
    """
from math import cos, pi

def rate_at(lr: float, step: int, steps: int) -> float:
    return lr * cos(pi * step / (2 * steps)) ** 2
""",
    """
def rate_at(lr, step, steps):
    angle = torch.tensor(step / steps * torch.pi)
    return 0.5 * lr * (1 + torch.cos(angle))
""",
    """
import numpy as np

def rate_at(lr, step, steps):
    done = step / steps
    return lr * (0.5 + 0.5 * np.cos(np.pi * done))
""",
]

# layers

ANSWERS["prelu"] = [
    """
import scratchdl as sd

class PReLU(sd.layers.Layer):
    def __init__(self, slope):
        super().__init__()
        self.slope = slope

    def forward(self, X, *, training):
        positive = (X > 0).float()
        factor = positive + (1 - positive) * self.slope[None, :]
        return X * factor, (X, positive, factor)

    def backward(self, G, cache):
        X, positive, factor = cache
        self.slope.grad = torch.einsum("nd,nd->d", G, X * (1 - positive))
        return G * factor
""",
    """
import torch.nn.functional as F
from scratchdl import layers

class PReLU(layers.Layer):
    def __init__(self, slope: torch.Tensor) -> None:
        self.slope = slope

    def forward(self, X, training=False):
        below = torch.minimum(X, torch.tensor(0.0))
        return F.relu(X) + self.slope * below, {"X": X, "below": below}

    def backward(self, G, cache):
        self.slope.grad = torch.sum(G * cache["below"], 0)
        off = cache["X"] <= 0
        grad = G.clone()
        grad[off] *= self.slope.expand_as(G)[off]
        return grad
""",
    """
import scratchdl as sd

class PReLU(sd.layers.Layer):
    def __init__(self, slope):
        self.slope = slope

    def forward(self, X, *, training):
        A = X.clone()
        for j in range(X.shape[1]):
            A[X[:, j] <= 0, j] *= self.slope[j]
        return A, X

    def backward(self, G, X):
        grad_X = G.clone()
        self.slope.grad = torch.zeros_like(self.slope)
        for i in range(X.shape[0]):
            for j in range(X.shape[1]):
                if X[i, j] <= 0:
                    self.slope.grad[j] += G[i, j] * X[i, j]
                    grad_X[i, j] *= self.slope[j]
        return grad_X
""",
]

ANSWERS["softmax_layer"] = [
    """
import scratchdl as sd

class Softmax(sd.layers.Layer):
    def forward(self, X, *, training):
        E = torch.exp(X - X.max(dim=1, keepdim=True).values)
        A = E / E.sum(dim=1, keepdim=True)
        return A, A

    def backward(self, G, A):
        grad = torch.empty_like(G)
        for i, a in enumerate(A):
            jacobian = torch.diag(a) - torch.outer(a, a)
            grad[i] = jacobian @ G[i]
        return grad
""",
    """
from scratchdl.layers import Layer

class Softmax(Layer):
    def forward(self, X, *, training):
        A = torch.softmax(X, dim=-1)
        return A, A

    def backward(self, G, A):
        J = torch.diag_embed(A) - A[:, :, None] * A[:, None, :]
        return torch.bmm(G.unsqueeze(1), J).squeeze(1)
""",
    """
import torch.nn.functional as F
import scratchdl as sd

class Softmax(sd.layers.Layer):
    def forward(self, X, *, training):
        return F.softmax(X, dim=1), X

    def backward(self, G, X):
        A = X.softmax(1)
        identity = torch.eye(X.size(1), dtype=X.dtype, device=X.device)
        return torch.einsum("nc,nc,ncj->nj", G, A, identity - A.unsqueeze(1))
""",
]

ANSWERS["huber"] = [
    """
import math

def huber(Z, Y, width):
    n, k = Z.shape
    loss, grad = 0.0, torch.zeros((n, k))
    for i in range(n):
        for j in range(k):
            e = Z[i, j] - Y[i, j]
            if abs(e) <= width:
                loss += 0.5 * e**2
                grad[i, j] = e
            else:
                loss += width * abs(e) - 0.5 * width**2
                grad[i, j] = math.copysign(width, e)
    return loss / n, grad / n
""",
    """
def huber(Z, Y, width):
    e = Z - Y
    small = torch.abs(e) <= width
    large = torch.logical_not(small)
    loss = 0.5 * e[small].square().sum() + (width * (e[large].abs() - width / 2)).sum()
    grad = small * e + large * width * torch.sign(e)
    return loss / Z.size(0), grad / Z.size(0)
""",
    """
def huber(Z, Y, width: float) -> tuple[torch.Tensor, torch.Tensor]:
    e = Z - Y
    slope = torch.clip(e, min=-width, max=width)
    per_example = torch.sum(slope * (e - slope / 2), dim=-1)
    return per_example.mean(), slope.div_(len(e))
""",
]

ANSWERS["binary_cross_entropy"] = [
    """
import torch.nn.functional as F

def binary_cross_entropy(Z, Y):
    loss = (F.softplus(Z) - Y * Z).sum(1).mean()
    return loss, (Z.sigmoid() - Y) / Z.shape[0]
""",
    """
def binary_cross_entropy(Z, Y):
    zero = torch.zeros_like(Z)
    log_a = -torch.logaddexp(zero, -Z)
    log_not_a = -torch.logaddexp(zero, Z)
    loss = -torch.sum(Y * log_a + (1 - Y) * log_not_a)
    return loss / len(Z), (torch.exp(log_a) - Y) / len(Z)
""",
    """
def binary_cross_entropy(Z, Y):
    n = Z.size(0)
    e = torch.exp(-Z.abs())
    loss = (Z.relu() - Z * Y + torch.log1p(e)).sum() / n
    a = torch.where(Z >= 0, 1 / (1 + e), e / (1 + e))
    assert torch.isfinite(loss) and not torch.isnan(a).any()
    return loss.item(), (a - Y) / n
""",
]

# overfitting

ANSWERS["l1_penalty"] = [
    """
def l1_penalty(W, strength):
    grad = torch.zeros_like(W)
    grad[W > 0] = strength
    grad[W < 0] = -strength
    return strength * torch.sum(torch.abs(W)), grad
""",
    """
def l1_penalty(W, strength):
    signs = (W > 0).int() - (W < 0).int()
    return strength * W.norm(p=1), strength * signs
""",
    """
def l1_penalty(W, strength):
    penalty = sum(abs(w) for w in W.view(-1))
    grad = torch.where(W == 0, 0, W / abs(W))
    return penalty * strength, grad * strength
""",
]

ANSWERS["max_norm"] = [
    """
def max_norm(W, limit):
    new = W.clone()
    for row in new:
        norm = torch.sqrt(row.dot(row))
        if norm > limit:
            row *= limit / norm
    return new
""",
    """
def max_norm(W, limit):
    norms = torch.linalg.norm(W, dim=1)
    over = norms > limit
    print(f"{over.sum()} of {len(W)} units are over the limit")
    result = W.detach().clone()
    result[over] = W[over] / norms[over].unsqueeze(1) * limit
    return result
""",
    """
def max_norm(W, limit):
    norms = W.norm(2, dim=1, keepdim=True).clamp_min(1e-12)
    return W * torch.clamp(limit / norms, max=1.0)
""",
]

ANSWERS["smoothed_loss"] = [
    """
def smoothed_loss(Z, y, share):
    n, k = Z.shape
    targets = torch.full((n, k), share / k)
    targets[torch.arange(n), y] += 1 - share
    log_P = Z - torch.logsumexp(Z, dim=1, keepdim=True)
    loss = -torch.einsum("ij,ij->", targets, log_P) / n
    return loss, (torch.exp(log_P) - targets) / n
""",
    """
import torch.nn.functional as F

def smoothed_loss(Z, y, share):
    k = Z.size(-1)
    Y = torch.full_like(Z, share / k)
    Y.scatter_(1, y.unsqueeze(1), 1 - share + share / k)
    loss = torch.mean(torch.sum(-Y * F.log_softmax(Z, dim=-1), dim=-1))
    return loss, (F.softmax(Z, dim=-1) - Y) / Z.size(0)
""",
    """
def smoothed_loss(Z, y, share):
    n, k = Z.shape
    log_P = Z.log_softmax(1)
    usual = -torch.gather(log_P, dim=1, index=y[:, None]).mean()
    uniform = -log_P.mean()
    grad = log_P.exp() - (1 - share) * torch.eye(k)[y] - share / k
    return (1 - share) * usual + share * uniform, grad / n
""",
]

# deep-networks

ANSWERS["rmsprop_step"] = [
    """
def rmsprop_step(theta, v, g, lr, beta):
    v = v.clone().mul_(beta).addcmul_(g, g, value=1 - beta)
    theta = theta.clone().addcdiv_(g, v.sqrt().add_(1e-8), value=-lr)
    return theta, v
""",
    """
EPS = 1e-8

def rmsprop_step(theta, v, g, lr=0.01, beta=0.99):
    v_new = torch.lerp(v, torch.square(g), 1 - beta)
    step = lr * torch.div(g, torch.sqrt(v_new) + EPS)
    return theta - step, v_new
""",
    """
def rmsprop_step(theta, v, g, lr, beta):
    v = v + (1 - beta) * (g * g - v)
    change = -lr / (v**0.5 + 10**-8) * g
    print("largest change:", round(change.abs().max().item(), 4))
    return theta + change, v
""",
]

ANSWERS["gradient_clipping"] = [
    """
def clip(grad_W, grad_b, limit):
    norm = torch.norm(torch.cat([grad_W.reshape(-1), grad_b.reshape(-1)]))
    if norm <= limit:
        return grad_W.clone(), grad_b.clone()
    return grad_W * (limit / norm), grad_b * (limit / norm)
""",
    """
import math

def clip(grad_W, grad_b, limit):
    norm = math.hypot(grad_W.norm(), grad_b.norm())
    scale = min(1.0, limit / norm) if norm else 1.0
    return [g * scale for g in (grad_W, grad_b)]
""",
    """
def clip(grad_W, grad_b, limit):
    vector = torch.concat((grad_W.ravel(), grad_b.ravel()))
    norm = torch.linalg.vector_norm(vector)
    vector *= (limit / (norm + 1e-12)).clamp(max=1)
    W_part, b_part = vector.split([grad_W.numel(), grad_b.numel()])
    return W_part.view(grad_W.shape), b_part.reshape_as(grad_b)
""",
]

ANSWERS["layer_norm"] = [
    """
def layer_norm(X, G, eps=1e-5):
    d = X.size(1)
    mu = X.mean(-1, keepdim=True)
    inverse = torch.rsqrt(X.var(-1, unbiased=False, keepdim=True) + eps)
    A = (X - mu) * inverse
    dX = inverse / d * (d * G - G.sum(-1, True) - A * (G * A).sum(-1, True))
    return A, dX
""",
    """
def layer_norm(X, G):
    outputs, grads = [], []
    for x, g in zip(X, G):
        d = len(x)
        sigma = torch.sqrt(torch.var(x, correction=0) + 1e-5)
        a = (x - x.mean()) / sigma
        jacobian = (torch.eye(d) - 1 / d - a.outer(a) / d) / sigma
        outputs.append(a)
        grads.append(jacobian.mv(g))
    return torch.stack(outputs), torch.stack(grads)
""",
    """
def layer_norm(X, G):
    N, D = X.shape
    mu = torch.mean(X, axis=1)[:, None]
    xmu = X - mu
    var = torch.mean(xmu**2, axis=1)[:, None]
    A = xmu * (var + 1e-5) ** -0.5

    dvar = torch.sum(G * xmu, axis=1, keepdims=True) * -0.5 * (var + 1e-5) ** -1.5
    dxmu = G / torch.sqrt(var + 1e-5) + dvar * 2 * xmu / D
    dmu = -dxmu.sum(axis=1, keepdims=True)
    return A, dxmu + dmu.repeat(1, D) / D
""",
]

# convolutions

ANSWERS["output_side"] = [
    """
import math

def output_side(side: int, size: int, stride: int = 1, padding: int = 0) -> int:
    return math.floor((side - size + 2 * padding) / stride) + 1
""",
    """
def output_side(side, size, stride, padding):
    count, left = 0, -padding
    while left + size <= side + padding:
        count += 1
        left += stride
    return count
""",
    """
def output_side(side, size, stride, padding):
    starts = torch.arange(0, side + 2 * padding - size + 1, stride)
    return len(starts)
""",
]

ANSWERS["average_pool"] = [
    """
def average_pool(X, G):
    n, c, h, w = X.shape
    A = X.reshape(n, c, h // 2, 2, w // 2, 2).mean(dim=(3, 5))
    grad = G.repeat_interleave(2, dim=2).repeat_interleave(2, dim=3) / 4
    return A, grad
""",
    """
def average_pool(X, G):
    A = torch.zeros(G.size())
    dX = torch.zeros(*X.shape)
    for r in range(0, X.shape[-2], 2):
        for c in range(0, X.shape[-1], 2):
            A[..., r // 2, c // 2] = X[..., r : r + 2, c : c + 2].mean([-2, -1])
            dX[..., r : r + 2, c : c + 2] = 0.25 * G[..., r // 2, c // 2, None, None]
    return A, dX
""",
    """
def average_pool(X, G):
    A = torch.stack(places(X, 2, stride=2)).mean(0)
    grad_X = torch.empty_like(X)
    for view in places(grad_X, 2, 2):
        view.copy_(G / 4)
    return A, grad_X
""",
]

ANSWERS["input_gradient"] = [
    """
import torch.nn.functional as F

def input_gradient(G, W):
    p = W.size(2) - 1
    turned = torch.flip(W, dims=[-2, -1]).permute(1, 0, 2, 3).contiguous()
    return convolve(F.pad(G, (p, p, p, p), mode="constant", value=0), turned)
""",
    """
def input_gradient(G, W):
    n, h, rows, columns = G.shape
    p = W.shape[3] - 1
    bordered = torch.zeros(n, h, rows + 2 * p, columns + 2 * p, dtype=G.dtype)
    bordered[:, :, p : p + rows, p : p + columns] = G
    return convolve(bordered, torch.rot90(W, 2, (2, 3)).swapaxes(0, 1))
""",
    """
def input_gradient(G, W):
    border = W.shape[2] - 1
    G = torch.nn.functional.pad(G, pad=[border] * 4)
    filters = torch.einsum("hcuv->chuv", W).flip(-1).flip(-2)
    print(G.size(), filters.size())
    return convolve(G, filters)
""",
]

# handwriting

ANSWERS["expected_accuracy"] = [
    """
def expected_accuracy(counts, shares):
    total = 0
    for digit, share in enumerate(shares):
        total += share * counts[digit, digit] / counts[digit].sum()
    return total
""",
    """
def expected_accuracy(counts, shares):
    recall = torch.diagonal(counts).float() / torch.sum(counts, 1).float()
    return torch.dot(recall, shares).item()
""",
    """
def expected_accuracy(counts, shares):
    rates = counts / counts.sum(dim=1, keepdim=True)
    return torch.trace(shares.view(-1, 1) * rates)
""",
]

ANSWERS["when_sure"] = [
    """
def when_sure(P, y, threshold):
    answered = right = 0
    for p, label in zip(P, y):
        if p.max() >= threshold:
            answered += 1
            right += int(p.argmax() == label)
    return answered / len(P), right / answered if answered else float("nan")
""",
    """
def when_sure(P, y, threshold):
    best = torch.max(P, dim=1)
    sure = best.values.ge(threshold)
    right = torch.eq(best.indices, y) & sure
    return sure.sum() / len(y), right.sum() / sure.sum()
""",
    """
def when_sure(P, y, threshold):
    kept = torch.where((P >= threshold).any(dim=1))[0]
    hits = P[kept].argmax(-1) == y[kept]
    return kept.numel() / P.shape[0], hits.type(torch.float32).mean().item()
""",
]

ANSWERS["anchor_penalty"] = [
    """
def anchor_penalty(W, W_start, strength):
    penalty = 0.5 * strength * torch.norm(W - W_start) ** 2
    return penalty, (W - W_start) * strength
""",
    """
import torch.nn.functional as F

def anchor_penalty(W, W_start, strength):
    squares = F.mse_loss(W, W_start, reduction="sum")
    return strength * squares / 2, strength * W - strength * W_start
""",
    """
def anchor_penalty(W, W_start, strength):
    change = torch.subtract(W, W_start)
    flat = torch.flatten(change)
    penalty = float(flat @ flat) * strength / 2
    return penalty, change.mul_(strength)
""",
]

# autograd

ANSWERS["divide"] = [
    """
def divide(A, B):
    C = torch.div(A, B)

    def for_A(G):
        return torch.div(G, B)

    def for_B(G):
        return torch.neg(G * C / B)

    return C, [for_A, for_B]
""",
    """
def divide(A, B):
    inverse = B.reciprocal()
    return A * inverse, [lambda G: G * inverse, lambda G: -A * inverse.square() * G]
""",
    """
def divide(A, B):
    return A * B**-1, [lambda g: g * (1 / B), lambda g: g * A * -1 * B.pow(-2)]
""",
]

ANSWERS["take_rows"] = [
    """
def take_rows(W, rows):
    return W.index_select(0, rows), [
        lambda G: torch.zeros_like(W).index_add_(0, rows, G)
    ]
""",
    """
import torch.nn.functional as F

def take_rows(W, rows):
    picker = F.one_hot(rows, W.shape[0]).type_as(W)
    return picker @ W, [lambda G: picker.t().mm(G)]
""",
    """
def take_rows(W, rows):
    def rule(G):
        grad = torch.zeros(W.shape, dtype=W.dtype)
        for word in rows.unique():
            grad[word] = G[rows == word].sum(0)
        return grad

    return W[rows, :], [rule]
""",
]

ANSWERS["log_sum_exp"] = [
    """
def log_sum_exp(Z):
    m = torch.max(Z, dim=1).values.unsqueeze(1)
    value = m + torch.log(torch.exp(Z - m).sum(1).unsqueeze(1))
    return value, [lambda G: G * torch.softmax(Z, dim=1)]
""",
    """
def log_sum_exp(Z):
    values = []
    for z in Z:
        values.append(z.max() + (z - z.max()).exp().sum().log())

    def rule(G):
        P = (Z - Z.max(1, keepdim=True)[0]).exp_()
        P /= P.sum(1, keepdim=True)
        return P.mul_(G)

    return torch.stack(values).reshape(len(Z), 1), [rule]
""",
    """
import scratchdl as sd

def log_sum_exp(Z):
    top, _ = Z.max(dim=-1)
    value = top + (Z.T - top).exp().sum(dim=0).log()
    return value[:, None], [lambda G: sd.softmax(Z) * G.expand_as(Z)]
""",
]

# next-letter

ANSWERS["fall_back"] = [
    """
import torch.nn.functional as F

def fall_back(counts, shorter, alpha):
    return F.normalize(counts + alpha * shorter, p=1, dim=1)
""",
    """
def fall_back(counts, shorter, alpha):
    P = counts.float().clone()
    P += alpha * shorter
    P /= P.sum(1, keepdim=True)
    return P
""",
    """
def fall_back(counts, shorter, alpha):
    table = []
    for seen, guide in zip(counts.tolist(), shorter.tolist()):
        total = sum(seen) + alpha
        table.append([(c + alpha * p) / total for c, p in zip(seen, guide)])
    return torch.tensor(table)
""",
]

ANSWERS["fill_gap"] = [
    """
def fill_gap(P, before, after):
    scores = torch.tensor([P[before][c] * P[c][after] for c in range(len(P))])
    return scores / torch.sum(scores)
""",
    """
def fill_gap(P, before: int, after: int):
    two_letters_on = torch.matmul(P, P)
    return P[before, :] * P.T[after, :] / two_letters_on[before, after]
""",
    """
def fill_gap(P, before, after):
    log_likelihood = torch.log(P[before]) + torch.log(P[:, after])
    print("the likeliest:", log_likelihood.topk(2).indices.tolist())
    return log_likelihood.softmax(dim=0)
""",
]

ANSWERS["temperature_slope"] = [
    """
def temperature_slope(Z, y, tau):
    P = torch.softmax(Z / tau, dim=1)
    expected = torch.einsum("nk,nk->n", P, Z)
    true = Z[torch.arange(Z.size(0)), y]
    return (true - expected).mean() / tau**2
""",
    """
import torch.nn.functional as F

def temperature_slope(Z, y, tau):
    n = y.shape[0]
    dlogits = F.softmax(Z / tau, 1)
    dlogits[range(n), y] -= 1
    dlogits /= n
    return torch.sum(dlogits * (-Z / (tau * tau))).item()
""",
    """
def temperature_slope(Z, y, tau):
    slopes = torch.zeros(len(Z))
    for i, (z, label) in enumerate(zip(Z, y)):
        weights = torch.exp((z - torch.max(z)) / tau)
        slopes[i] = z[label.item()] - weights.dot(z) / weights.sum()
    return slopes.mean() * tau**-2
""",
]

# memory

ANSWERS["start_gradient"] = [
    """
def start_gradient(G, H, W_h):
    n, T, h = G.shape
    dh = torch.zeros(n, h)
    for t in range(T - 1, -1, -1):
        dh += G[:, t, :]
        dh = torch.matmul(dh * (1 - torch.square(H[:, t, :])), W_h)
    return torch.sum(dh, 0)
""",
    """
def start_gradient(G, H, W_h):
    carry = torch.zeros_like(G[:, 0])
    for g, state in zip(G.unbind(1)[::-1], H.unbind(1)[::-1]):
        carry = torch.einsum("ni,ij->nj", (g + carry) * (1 - state * state), W_h)
    return carry.sum(0)
""",
    """
def start_gradient(G, H, W_h):
    total = W_h.new_zeros(W_h.size(1))
    for gs, states in zip(G, H):
        back = torch.zeros(len(W_h))
        for g, state in zip(reversed(gs), reversed(states)):
            back = W_h.T @ torch.diag(1 - state.pow(2)) @ (g + back)
        total = total + back
    return total
""",
]

ANSWERS["truncated"] = [
    """
def truncated(G, H, W_h, length):
    pieces = []
    for g, h in zip(G.split(length, dim=1), torch.split(H, length, dim=1)):
        deltas, carry = [], 0
        for t in reversed(range(g.size(1))):
            deltas.insert(0, (g[:, t] + carry) * (1 - h[:, t].square()))
            carry = deltas[0] @ W_h
        pieces.append(torch.stack(deltas, 1))
    return torch.cat(pieces, 1)
""",
    """
def truncated(G, H, W_h, length):
    n, T, h = H.size()
    deltas = torch.empty((n, T, h))
    carry = torch.zeros((n, h))
    for t in range(T)[::-1]:
        if (t + 1) % length == 0:
            carry.zero_()
        deltas[:, t] = (1 - H[:, t] * H[:, t]) * (G[:, t] + carry)
        carry = deltas[:, t].matmul(W_h)
    return deltas
""",
    """
def truncated(G, H, W_h, length):
    slopes = (1 - H**2).transpose(0, 1)  # time first
    D = G.transpose(0, 1) * slopes
    passes_back = torch.arange(len(D)) % length != 0
    for t in range(len(D) - 1, 0, -1):
        if passes_back[t]:
            D[t - 1] += (D[t] @ W_h) * slopes[t - 1]
    return D.permute(1, 0, 2)
""",
]

ANSWERS["fading_mean"] = [
    """
def fading_mean(X, keep, G):
    n, T, d = X.shape
    C = torch.zeros(n, T + 1, d)
    for t in range(T):
        C[:, t + 1] = torch.lerp(X[:, t], C[:, t], keep)

    dX, dkeep, dC = torch.zeros_like(X), torch.zeros_like(keep), torch.zeros(n, d)
    for t in range(T - 1, -1, -1):
        dC.mul_(keep).add_(G[:, t])
        dX[:, t] = (1 - keep) * dC
        dkeep += (dC * (C[:, t] - X[:, t])).sum(0)
    return C[:, 1:], dX, dkeep
""",
    """
def fading_mean(X, keep, G):
    t = torch.arange(X.size(1))
    age = t[:, None] - t[None, :]
    fade = keep ** age.clamp(min=0)[..., None] * (age >= 0).unsqueeze(-1)
    C = torch.einsum("tud,nud->ntd", fade, (1 - keep) * X)
    G_C = torch.einsum("tud,ntd->nud", fade, G)
    before = torch.roll(C, shifts=1, dims=1)
    before[:, 0] = 0
    return C, (1 - keep) * G_C, torch.einsum("ntd,ntd->d", G_C, before - X)
""",
    """
import torch.nn.functional as F

def fading_mean(X, keep, G):
    def scan(inputs):
        state, states = 0, []
        for x in torch.unbind(inputs, dim=1):
            state = keep * state + x
            states.append(state.unsqueeze(1))
        return torch.cat(states, dim=1)

    C = scan((1 - keep) * X)
    whole = scan(G.flip(1)).flip(1)
    previous = F.pad(C, (0, 0, 1, 0))[:, :-1]
    return C, whole * (1 - keep), (whole * (previous - X)).flatten(0, 1).sum(0)
""",
]

# attention

ANSWERS["padded_attention"] = [
    """
def padded(Q, K, V, lengths):
    n, T, _ = Q.shape
    mask = torch.zeros(n, T, T)
    for i, length in enumerate(lengths):
        mask[i, :, length:] = float("-inf")
    O, P = attend(Q, K, V, mask)
    return O
""",
    """
import math
import torch.nn.functional as F

def padded(Q, K, V, lengths):
    scores = torch.bmm(Q, K.transpose(-2, -1)) / math.sqrt(K.size(-1))
    real = torch.arange(K.size(1), device=K.device).unsqueeze(0) < lengths.unsqueeze(1)
    scores.masked_fill_(real.unsqueeze(1) == 0, -torch.inf)
    return torch.bmm(F.softmax(scores, dim=-1), V)
""",
    """
def padded(Q, K, V, lengths):
    outputs = []
    for q, k, v, length in zip(Q, K, V, lengths.tolist()):
        S = torch.einsum("td,ud->tu", q, k[:length]) * q.shape[-1] ** -0.5
        outputs.append(S.softmax(-1) @ v[:length])
    return torch.stack(outputs)
""",
]

ANSWERS["distance_gradient"] = [
    """
def distance_gradient(G_S):
    n, heads, T, _ = G_S.shape
    grad = torch.zeros(heads, T)
    for t in range(T):
        for u in range(t + 1):
            grad[:, t - u] += G_S[:, :, t, u].sum(dim=0)
    return grad
""",
    """
def distance_gradient(G_S):
    G = G_S.sum(0)
    columns = [
        torch.diagonal(G, offset=-d, dim1=-2, dim2=-1).sum(-1)
        for d in range(G.size(-1))
    ]
    return torch.stack(columns).T
""",
    """
def distance_gradient(G_S):
    heads, T = G_S.shape[1:3]
    t, u = torch.meshgrid(torch.arange(T), torch.arange(T), indexing="ij")
    seen = torch.tril(torch.ones(T, T, dtype=torch.bool))
    distances = (t - u)[seen].expand(heads, -1)
    return torch.zeros(heads, T).scatter_add(1, distances, G_S.sum(0)[:, seen])
""",
]

ANSWERS["attention_in_parts"] = [
    """
def merge(O_1, c_1, O_2, c_2):
    c = torch.logaddexp(c_1, c_2)
    return torch.exp(c_1 - c) * O_1 + torch.exp(c_2 - c) * O_2, c
""",
    """
def merge(O_1, c_1, O_2, c_2):
    both = torch.hstack([c_1, c_2])
    w_1, w_2 = both.softmax(dim=1).chunk(2, dim=1)
    return w_1 * O_1 + w_2 * O_2, both.logsumexp(dim=1, keepdim=True)
""",
    """
def merge(O_1, c_1, O_2, c_2):
    share = torch.sigmoid(c_1 - c_2)
    c = torch.max(c_1, c_2) + (-(c_1 - c_2).abs()).exp().log1p()
    return O_2 + share * (O_1 - O_2), c
""",
]

# small-gpt

ANSWERS["gpt_size"] = [
    """
def gpt_size(k: int, context: int, d: int, blocks: int) -> int:
    def linear(inputs, outputs):
        return inputs * outputs + outputs

    norm = 2 * d
    attention = linear(d, 3 * d) + linear(d, d)
    mlp = linear(d, 4 * d) + linear(4 * d, d)
    total = (k + context) * d + blocks * (attention + mlp + 2 * norm) + norm + d * k
    print(f"{total:,} parameters")
    return total
""",
    """
import math

def gpt_size(k, context, d, blocks):
    shapes = [(k, d), (context, d), (d,), (d,), (k, d)]
    for _ in range(blocks):
        shapes += [(d,)] * 4
        shapes += [(3 * d, d), (3 * d,), (d, d), (d,)]
        shapes += [(4 * d, d), (4 * d,), (d, 4 * d), (d,)]
    return sum(math.prod(shape) for shape in shapes)
""",
    """
def gpt_size(k, context, d, blocks):
    return d * (2 * k + context + 2 + blocks * (12 * d + 13))
""",
]

ANSWERS["tied_gradient"] = [
    """
def tied_gradient(tokens, G_first, X, G_last):
    grad = torch.einsum("ntk,ntd->kd", G_last, X)
    for i in range(tokens.shape[0]):
        for t in range(tokens.shape[1]):
            grad[tokens[i, t]] += G_first[i, t]
    return grad
""",
    """
def tied_gradient(tokens, G_first, X, G_last):
    k, d = G_last.size(-1), X.size(-1)
    as_output = G_last.view(-1, k).t() @ X.view(-1, d)
    return as_output.index_add(0, tokens.view(-1), G_first.view(-1, d))
""",
    """
def tied_gradient(tokens, G_first, X, G_last):
    last = torch.tensordot(G_last, X, dims=([0, 1], [0, 1]))
    first = torch.zeros_like(last)
    first.index_put_((tokens,), G_first, accumulate=True)
    return first + last
""",
]

ANSWERS["low_rank"] = [
    """
def low_rank(X, W, U, D, G):
    dU = torch.einsum("nh,nd,rd->hr", G, X, D)
    dD = torch.einsum("nh,hr,nd->rd", G, U, X)
    dX = torch.einsum("nh,hd->nd", G, W) + torch.einsum("nh,hr,rd->nd", G, U, D)
    return dU, dD, dX
""",
    """
import torch.nn.functional as F

def low_rank(X, W, U, D, G):
    hidden = F.linear(X, D)
    grad_hidden = torch.mm(G, U)
    grad_X = G.mm(W)
    grad_X += grad_hidden.mm(D)
    return G.t().mm(hidden), grad_hidden.t().mm(X), grad_X
""",
    """
def low_rank(X, W, U, D, G):
    grad_W = torch.transpose(G, 0, 1) @ X
    grads = grad_W @ D.mT, U.mT @ grad_W, G @ (W + U @ D)
    for grad, tensor in zip(grads, (U, D, X)):
        assert grad.size() == tensor.size()
    return grads
""",
]

# tokens

ANSWERS["next_byte"] = [
    """
def next_byte(p, first):
    result = torch.zeros(256)
    for probability, byte in zip(p, first):
        result[byte] += probability
    return result
""",
    """
def next_byte(p, first):
    return torch.bincount(first, weights=p, minlength=256)
""",
]

ANSWERS["fewest_tokens"] = [
    """
from functools import lru_cache

def fewest_tokens(word, vocabulary):
    @lru_cache(maxsize=None)
    def best(rest):
        if not rest:
            return 0
        return 1 + min(best(rest[len(t):]) for t in vocabulary if rest.startswith(t))

    return best(word)
""",
    """
def fewest_tokens(word: bytes, vocabulary: set) -> int:
    n = len(word)
    dp = torch.full((n + 1,), float("inf"))
    dp[0] = 0
    for i in range(n):
        for j in range(i + 1, n + 1):
            if word[i:j] in vocabulary:
                dp[j] = min(dp[j], dp[i] + 1)
    return int(dp[n].item())
""",
]

ANSWERS["all_spellings"] = [
    """
def all_spellings(word, p):
    if word == b"":
        return 1
    total = 0
    for token, probability in p.items():
        if word.startswith(token):
            total += probability * all_spellings(word[len(token):], p)
    return total
""",
    """
def all_spellings(word, p):
    alpha = torch.zeros(len(word) + 1, dtype=torch.float64)
    alpha[-1] = 1.0
    for i in reversed(range(len(word))):
        for j in range(i + 1, len(word) + 1):
            if word[i:j] in p:
                alpha[i] += p[word[i:j]] * alpha[j]
    return alpha[0]
""",
]

# compute

ANSWERS["lstm_flops"] = [
    """
def lstm_flops(k, d, h):
    gate = 2 * d * h + 2 * h * h
    forward = 4 * gate + 2 * h * k
    backward = 2 * forward
    print(f"forward {forward:,}, backward {backward:,}")
    return forward + backward
""",
    """
import math

def lstm_flops(k, d, h):
    shapes = [(4 * h, d), (4 * h, h), (k, h)]
    return 6.0 * sum(math.prod(shape) for shape in shapes)
""",
]

ANSWERS["fold_norm"] = [
    """
def fold_norm(gamma, beta, W, b):
    return torch.matmul(W, torch.diag(gamma)), b + torch.mv(W, beta)
""",
    """
def fold_norm(gamma, beta, W, b):
    new_W, new_b = W.clone(), b.clone()
    for j in range(W.size(1)):
        new_W[:, j] *= gamma[j]
        new_b += W[:, j] * beta[j]
    return [new_W, new_b]
""",
]

ANSWERS["dilated_gradients"] = [
    """
def dilated_gradients(X, W, G, gap):
    n, T, d = X.shape
    dW = torch.zeros(W.shape)
    dX = torch.zeros(n, T, d)
    for t in range(T):
        dX[:, t, :] += G[:, t, :]
        for j, w in enumerate(W, start=1):
            if t - j * gap >= 0:
                dW[j - 1] += torch.sum(G[:, t] * X[:, t - j * gap], dim=0)
                dX[:, t - j * gap] += w * G[:, t]
    return dW, dX
""",
    """
import torch.nn.functional as F

def dilated_gradients(X, W, G, gap):
    T = X.size(1)
    rows, grad_X = [], G
    for j in range(1, W.size(0) + 1):
        earlier = F.pad(X, (0, 0, j * gap, 0))[:, :T]
        later = F.pad(G, (0, 0, 0, j * gap))[:, -T:]
        rows.append(torch.einsum("ntd,ntd->d", G, earlier))
        grad_X = grad_X + W[j - 1] * later
    return torch.stack(rows), grad_X
""",
]

ANSWERS["cubic_iteration"] = [
    """
def cubic_iteration(M, rounds):
    X = M / torch.linalg.norm(M)
    identity = torch.eye(X.shape[1])
    for _ in range(rounds):
        X = X @ (3 * identity - X.t() @ X) / 2
    return X
""",
    """
def cubic_iteration(M, rounds):
    U, s, Vh = torch.linalg.svd(M / (M.norm() + 1e-7), full_matrices=False)
    for _ in range(rounds):
        s = 1.5 * s - 0.5 * s**3
    return U @ torch.diag(s) @ Vh
""",
]

# assistant

ANSWERS["leave_one_out"] = [
    """
def leave_one_out(R):
    A = torch.empty_like(R)
    for j in range(R.size(1)):
        others = torch.cat([R[:, :j], R[:, j + 1:]], dim=1)
        A[:, j] = R[:, j] - others.mean(1)
    return A
""",
    """
def leave_one_out(R):
    n, g = R.shape
    return g / (g - 1) * (R - torch.mean(R, dim=-1).unsqueeze(-1))
""",
]

ANSWERS["kl_gradient"] = [
    """
import torch.nn.functional as F

def kl_gradient(Z, Z_ref):
    P, Q = F.softmax(Z, dim=-1), F.softmax(Z_ref, dim=-1)
    G = (torch.log(P / Q) + 1) / Z.size(0)
    return P * (G - torch.sum(P * G, dim=-1, keepdim=True))
""",
    """
def kl_gradient(Z, Z_ref):
    rows = []
    for z, z_ref in zip(Z, Z_ref):
        p = z.softmax(0)
        jacobian = torch.diag(p) - torch.outer(p, p)
        rows.append(jacobian @ (z.log_softmax(0) - z_ref.log_softmax(0) + 1))
    return torch.stack(rows) / len(rows)
""",
]

ANSWERS["dpo_gradient"] = [
    """
import math

def dpo_gradient(log_p, log_ref, beta):
    n = log_p.shape[0]
    rows = []
    for (good, bad), (ref_good, ref_bad) in zip(log_p.tolist(), log_ref.tolist()):
        m = beta * (good - ref_good) - beta * (bad - ref_bad)
        slope = -1 / (1 + math.exp(m))
        rows.append([beta * slope / n, -beta * slope / n])
    return torch.tensor(rows)
""",
    """
def dpo_gradient(log_p, log_ref, beta):
    signs = torch.tensor([1.0, -1.0])
    m = beta * (log_p - log_ref) @ signs
    return -beta * torch.sigmoid(-m).unsqueeze(1) * signs / m.numel()
""",
]

# vae

ANSWERS["normal_kl"] = [
    """
def normal_kl(M, S, M0, S0):
    var, var0 = S.pow(2), S0.pow(2)
    inside = torch.log(var0) - torch.log(var) + (var + (M - M0).square()) / var0 - 1
    return 0.5 * torch.sum(inside, dim=-1)
""",
    """
import math

def normal_kl(M, S, M0, S0):
    n, c = M.shape
    kl = torch.zeros(n)
    for i in range(n):
        for j in range(c):
            m, s, m0, s0 = M[i, j], S[i, j], M0[i, j], S0[i, j]
            kl[i] += math.log(s0 / s) + (s * s + (m - m0) ** 2) / (2 * s0 * s0) - 0.5
    return kl
""",
]

ANSWERS["free_bits"] = [
    """
def free_bits(M, R, floor):
    n = M.size(0)
    S = torch.exp(R)
    kl = 0.5 * (M.pow(2) + S.pow(2) - 1) - torch.log(S)
    grad_M, grad_R = M / n, (S * S - 1) / n
    below = kl.mean(0) < floor
    grad_M[:, below] = 0
    grad_R[:, below] = 0
    return grad_M, grad_R
""",
    """
def free_bits(M, R, floor):
    dM, dR = torch.zeros_like(M), torch.zeros_like(R)
    for j in range(M.shape[1]):
        m, r = M[:, j], R[:, j]
        if torch.mean(m * m + torch.exp(2 * r) - 1 - 2 * r).item() / 2 >= floor:
            dM[:, j] = m / len(m)
            dR[:, j] = (torch.exp(2 * r) - 1) / len(r)
    return dM, dR
""",
]

ANSWERS["importance_bound"] = [
    """
import math

def importance_bound(log_w):
    return torch.logsumexp(log_w, dim=1) - math.log(log_w.size(1))
""",
    """
def importance_bound(log_w):
    biggest, _ = torch.max(log_w, dim=1)
    w = torch.exp(log_w - biggest.unsqueeze(1))
    K = torch.tensor(float(log_w.shape[1]))
    return torch.log(w.sum(1)) - torch.log(K) + biggest
""",
]

# flow

ANSWERS["velocity_from_noise"] = [
    """
def velocity_from_noise(X, t, noise):
    clean = (X - (1 - t) * noise) / t
    return clean - noise
""",
    """
def velocity_from_noise(X, t, noise):
    assert torch.all(t > 0), "the formula fails at t = 0"
    return torch.div(torch.sub(X, noise), t.expand_as(X))
""",
]

ANSWERS["midpoint"] = [
    """
def midpoint(velocity, X, count):
    dt, t = 1.0 / count, 0.0
    X = X.clone()
    for _ in range(count):
        k1 = velocity(X, t)
        k2 = velocity(X + 0.5 * dt * k1, t + 0.5 * dt)
        X += dt * k2
        t += dt
    return X
""",
    """
def midpoint(velocity, X, count):
    times = torch.linspace(0, 1, count + 1).tolist()
    visited = [X]
    for start, end in zip(times[:-1], times[1:]):
        here, h = visited[-1], end - start
        trial = here + h / 2 * velocity(here, start)
        visited.append(here + h * velocity(trial, (start + end) / 2))
    return torch.stack(visited)[-1]
""",
]

ANSWERS["ideal_guess"] = [
    """
def ideal_guess(X, t, data):
    distances = torch.cdist(X, t * data)
    weights = torch.softmax(-0.5 * (distances / (1 - t)) ** 2, dim=1)
    return torch.mm(weights, data)
""",
    """
def ideal_guess(X, t, data):
    guesses = []
    for x in X:
        noise = (x - t * data) / (1 - t)
        log_p = -noise.pow(2).sum(-1) / 2
        p = torch.exp(log_p - log_p.max())
        p /= p.sum()
        guesses.append((p.view(-1, 1) * data).sum(0))
    return torch.stack(guesses)
""",
]

# surprises

ANSWERS["descent_from_zero"] = [
    """
def descent_from_zero(A, Y, lr, steps):
    (n, h), k = A.shape, Y.size(1)
    W = torch.zeros((k, h))
    for step in range(steps):
        error = torch.matmul(A, W.t()) - Y
        W -= lr * 2 * torch.einsum("nk,nh->kh", error, A)
    return W
""",
    """
def descent_from_zero(A, Y, lr, steps):
    W = A.new_zeros(Y.shape[-1], A.shape[-1])
    for _ in range(steps):
        grad = sum(2 * torch.outer(W @ a - y, a) for a, y in zip(A, Y))
        W.sub_(lr * grad)
    return W
""",
]

ANSWERS["wave_logits"] = [
    """
import math

def wave_logits(a, b, p, frequencies):
    Z = torch.zeros(p)
    for c in range(p):
        for f in frequencies:
            Z[c] += math.cos(2 * math.pi * f * (a + b - c) / p)
    return Z
""",
    """
def wave_logits(a, b, p, frequencies):
    f = torch.tensor(frequencies, dtype=torch.float32).unsqueeze(1)
    gaps = (a + b - torch.arange(p)) % p
    return torch.cos(2 * torch.pi * f * gaps / p).sum(dim=0)
""",
]

ANSWERS["hessian_product"] = [
    """
def hessian_product(X, v):
    H = 2 / X.shape[0] * X.t().mm(X)
    u = v / torch.norm(v)
    return H @ v, torch.dot(u, H @ u).item()
""",
    """
def hessian_product(X, v):
    along = (X * v).sum(dim=1)
    Hv = 2 * (along[:, None] * X).mean(dim=0)
    return Hv, 2 * along.square().mean() / v.norm() ** 2
""",
]
