"""The activations and losses of `torch.nn.functional` that an answer may reach for."""

import math
from typing import Any

import numpy as np

from stand_in.converting import to
from stand_in.dispatch import METHOD, SPECIAL, TORCH, F, operation
from stand_in.elementwise import add, clamp, div, erf, mul, sigmoid, sub, where
from stand_in.errors import refusal
from stand_in.indexing import gather, get
from stand_in.kinds import Array, Kind, need_floats
from stand_in.products import matmul
from stand_in.reductions import mean, total, var, vector_norm


def _shifted(x: Array, dim: int, dtype: Kind) -> Array:
    need_floats("softmax", x := to(x, dtype=dtype))
    return x - x.max(int(dim), keepdims=True)


@operation("softmax", TORCH, METHOD, F, SPECIAL)
def softmax(x: Array, dim: int, *, dtype: Kind = None) -> Array:
    exps = np.exp(_shifted(x, dim, dtype))
    return exps / total(exps, dim, True)


@operation("log_softmax", TORCH, METHOD, F, SPECIAL)
def log_softmax(x: Array, dim: int, *, dtype: Kind = None) -> Array:
    shifted = _shifted(x, dim, dtype)
    return shifted - np.log(total(np.exp(shifted), dim, True))


@operation("softplus", F)
def softplus(x: Array) -> Array:
    need_floats("softplus", x)
    return np.logaddexp(x, np.zeros_like(x))


operation("logsigmoid", F)(lambda x: -softplus(-x))
operation("silu", F)(lambda x: mul(x, sigmoid(x)))
operation("gelu", F)(lambda x: mul(div(x, 2), add(1, erf(div(x, math.sqrt(2))))))
operation("leaky_relu", F)(
    lambda x, negative_slope=0.01: where(x > 0, x, mul(x, negative_slope))
)
operation("embedding", F)(lambda x, weight: get(weight, x))
operation("hardtanh", F)(
    lambda x, min_val=-1.0, max_val=1.0: clamp(x, min_val, max_val)
)


@operation("prelu", TORCH, METHOD, F)
def prelu(x: Array, weight: Array) -> Array:
    return where(x > 0, x, mul(x, weight.reshape(-1, *[1] * (x.ndim - 2))))


@operation("linear", F)
def linear(x: Array, weight: Array, bias: Array = None) -> Array:
    return add(matmul(x, weight.T), 0 if bias is None else bias)


@operation("one_hot", F)
def one_hot(x: Array, num_classes: int = -1) -> Array:
    if x.dtype != "int64":
        raise refusal(f"one_hot needs torch.int64, not torch.{x.dtype}.")
    classes = np.arange(x.max() + 1 if num_classes == -1 else num_classes)
    if not np.isin(x, classes).all():
        raise refusal(f"A label is not one of the {len(classes)} classes.")
    return (x[..., None] == classes).astype("int64")


@operation("normalize", F)
def normalize(x: Array, p: float = 2.0, dim: Any = 1, eps: float = 1e-12) -> Array:
    return div(x, clamp(vector_norm(x, p, dim, True), eps))


@operation("cosine_similarity", F, TORCH)
def cosine_similarity(x1: Array, x2: Array, dim: int = 1, eps: float = 1e-8) -> Array:
    x1, x2 = np.broadcast_arrays(x1, x2)
    return total(mul(normalize(x1, 2, dim, eps), normalize(x2, 2, dim, eps)), dim)


def _standardised(x: Array, dims: Any, eps: float) -> Array:
    return (x - mean(x, dims, True)) / np.sqrt(add(var(x, dims, False, True), eps))


@operation("layer_norm", F, TORCH)
def layer_norm(
    x: Array,
    normalized_shape: Any,
    weight: Array = None,
    bias: Array = None,
    eps: float = 1e-5,
) -> Array:
    if x.shape[-len(normalized_shape) :] != tuple(normalized_shape):
        raise refusal(f"The shape {x.shape} does not end in {normalized_shape}.")
    x = _standardised(x, tuple(range(-len(normalized_shape), 0)), eps)
    return add(mul(x, 1 if weight is None else weight), 0 if bias is None else bias)


@operation("batch_norm", F)
def batch_norm(
    x: Array,
    running_mean: None,
    running_var: None,
    *,
    training: bool,
    eps: float = 1e-5,
) -> Array:
    if running_mean is not None or running_var is not None or not training:
        raise NotImplementedError
    return _standardised(x, (0, *range(2, x.ndim)), eps)


@operation("scaled_dot_product_attention", F)
def attention(query: Array, key: Array, value: Array, attn_mask: Array = None) -> Array:
    scores = div(matmul(query, key.swapaxes(-2, -1)), math.sqrt(query.shape[-1]))
    if attn_mask is not None:
        is_mask = attn_mask.dtype == bool
        scores = add(scores, where(attn_mask, 0, -math.inf) if is_mask else attn_mask)
    return matmul(softmax(scores, -1), value)


def _reduced(losses: Array, reduction: str) -> Array:
    return (
        losses
        if reduction == "none"
        else {"mean": mean, "sum": total}[reduction](losses)
    )


@operation("nll_loss", F)
def nll_loss(
    x: Array, target: Array, *, ignore_index: int = -100, reduction: str = "mean"
) -> Array:
    if x.ndim < 2 or target.shape != (len(x), *x.shape[2:]):
        raise NotImplementedError
    counts = target != ignore_index
    picked = gather(x, 1, where(counts, target, 0)[:, None])[:, 0]
    losses = where(counts, -picked, 0)
    if reduction == "mean":
        return div(total(losses), total(counts))
    return _reduced(losses, reduction)


@operation("cross_entropy", F)
def cross_entropy(
    x: Array,
    target: Array,
    *,
    ignore_index: int = -100,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Array:
    log_P = log_softmax(x, 1)
    if share := label_smoothing:
        log_P = add(mul(log_P, 1 - share), mean(log_P, 1, True), alpha=share)
    if target.dtype.kind == "f" and target.shape == x.shape:
        return _reduced(-total(mul(target, log_P), 1), reduction)
    return nll_loss(log_P, target, ignore_index=ignore_index, reduction=reduction)


@operation("binary_cross_entropy_with_logits", F)
def binary_cross_entropy(x: Array, target: Array, *, reduction: str = "mean") -> Array:
    need_floats("The target", target)
    if x.shape != target.shape:
        raise refusal(f"The shapes {x.shape} and {target.shape} differ.", ValueError)
    return _reduced(sub(softplus(x), mul(x, target)), reduction)


@operation("mse_loss", F)
def mse_loss(x: Array, target: Array, *, reduction: str = "mean") -> Array:
    return _reduced(np.square(sub(x, target)), reduction)


@operation("l1_loss", F)
def l1_loss(x: Array, target: Array, *, reduction: str = "mean") -> Array:
    return _reduced(np.abs(sub(x, target)), reduction)


@operation("huber_loss", F)
def huber_loss(
    x: Array, target: Array, reduction: str = "mean", delta: float = 1.0
) -> Array:
    size = np.abs(sub(x, target))
    near = clamp(size, max=delta)
    return _reduced(mul(near, sub(size, div(near, 2))), reduction)
