"""Models whose gradients are written by hand."""

from scratchdl.models.mlp import MLP, SoftmaxRegression
from scratchdl.models.sequential import Sequential

__all__ = ["MLP", "Sequential", "SoftmaxRegression"]
