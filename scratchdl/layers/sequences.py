"""The checks of tokens and sequences, kept apart so that the maths reads alone."""

import torch
from torch import Tensor

from scratchdl.layers.layer import Layer


def check_sequences(layer: Layer, X: Tensor, width: str) -> None:
    """`width` names the layer's setting that the last axis must match."""
    d = getattr(layer, width)
    if X.dim() != 3:
        remedy = (
            "Tokens need a layers.Embedding first. Give one sequence as X[None], or "
            "one value each as X[:, :, None]."
        )
    elif X.shape[2] != d:
        remedy = f"Make its {width} {X.shape[2]}."
    elif X.shape[1] == 0:
        remedy = "A sequence needs at least one position."
    else:
        return
    raise ValueError(
        f"{layer} expects shape (n, T, {d}), but got {tuple(X.shape)}. {remedy}"
    )


def as_tokens(layer: Layer, X: Tensor, k: int) -> Tensor:
    """`X` as int64, if each entry is a whole number from 0 to `k - 1`."""
    if X.is_meta or not X.numel():  # there are no values to look at
        return X.long()
    if X.is_floating_point():
        _check_whole(layer, X, k)
    tokens = X.long()
    # Indexing would count a negative token from the end, and crash a GPU on a big one.
    if (is_outside := (tokens < 0) | (tokens >= k)).any():
        raise ValueError(
            f"{layer} has tokens 0 to {k - 1}, but got {int(tokens[is_outside][0])}. "
            "Number the tokens from 0, and make num_embeddings the size of the "
            "vocabulary."
        )
    return tokens


def _check_whole(layer: Layer, X: Tensor, k: int) -> None:
    if (is_fraction := X.frac() != 0).any():
        raise ValueError(
            f"{layer} takes tokens, which are whole numbers, but got "
            f"{X[is_fraction][0].item():.7g}. Give the ids undivided, as "
            "sd.Dataset(ids, labels, tokens=True) keeps them."
        )
    if k > (exact := int(2 / torch.finfo(X.dtype).eps)):
        raise ValueError(
            f"{layer} got its tokens as {X.dtype}, which rounds whole numbers above "
            f"{exact}. Keep them as integers."
        )
