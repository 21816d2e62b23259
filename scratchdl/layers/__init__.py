"""Layers with hand-written forward and backward passes, for `sd.Sequential`."""

from scratchdl.layers.activations import GELU, ReLU, Sigmoid, Tanh
from scratchdl.layers.attention import SelfAttention
from scratchdl.layers.batch_norm import BatchNorm
from scratchdl.layers.convolution import Conv2d
from scratchdl.layers.dropout import Dropout
from scratchdl.layers.embedding import Embedding
from scratchdl.layers.frozen import Frozen
from scratchdl.layers.last_step import LastStep
from scratchdl.layers.layer import Layer
from scratchdl.layers.layer_norm import LayerNorm
from scratchdl.layers.linear import Flatten, Linear
from scratchdl.layers.lstm import LSTM
from scratchdl.layers.pooling import MaxPool2d
from scratchdl.layers.positions import Positions
from scratchdl.layers.residual import Residual
from scratchdl.layers.rnn import RNN
from scratchdl.layers.standardize import Standardize

__all__ = [
    "GELU",
    "LSTM",
    "RNN",
    "BatchNorm",
    "Conv2d",
    "Dropout",
    "Embedding",
    "Flatten",
    "Frozen",
    "LastStep",
    "Layer",
    "LayerNorm",
    "Linear",
    "MaxPool2d",
    "Positions",
    "ReLU",
    "Residual",
    "SelfAttention",
    "Sigmoid",
    "Standardize",
    "Tanh",
]
