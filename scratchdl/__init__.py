"""Neural networks with hand-written, checked gradients, written to be read."""

import sys

from scratchdl import layers, plots
from scratchdl.bridge.autograd import AutogradModel
from scratchdl.bridge.convert import from_torch, to_torch
from scratchdl.course import exercises
from scratchdl.course.handwriting.digit import digit_stages, read_digit
from scratchdl.course.handwriting.pen_digits import load_pen_digits
from scratchdl.data.batches import Batches
from scratchdl.data.dataset import Dataset
from scratchdl.data.distortion import Distortion
from scratchdl.data.folder import load_folder
from scratchdl.data.idx import DataError
from scratchdl.data.mnist import load_fashion_mnist, load_mnist
from scratchdl.data.points import make_points
from scratchdl.data.schema import Schema
from scratchdl.data.shakespeare import load_shakespeare
from scratchdl.data.table import load_csv
from scratchdl.data.text import Text
from scratchdl.files.model import load, save
from scratchdl.functional import (
    log_softmax,
    one_hot,
    relu,
    relu_derivative,
    sigmoid,
    sigmoid_derivative,
    softmax,
    tanh,
    tanh_derivative,
)
from scratchdl.generation import generate
from scratchdl.gradcheck import GradientReport, check_gradients, check_layer, check_loss
from scratchdl.losses import (
    MSE,
    BinaryCrossEntropy,
    CrossEntropy,
    Loss,
    SquaredError,
    cross_entropy,
    squared_error,
)
from scratchdl.metrics import (
    Accumulator,
    accuracy,
    confusion_matrix,
    count_correct,
    mean_loss,
    mean_squared_error,
)
from scratchdl.models import MLP, Sequential, SoftmaxRegression
from scratchdl.optim import SGD, Adam, AdamW, cosine_decay, warm_up
from scratchdl.training import DivergenceError, History, train, train_epoch

__version__ = "0.1.0"

sys.modules["scratchdl.exercises"] = exercises  # for `from scratchdl.exercises import`

__all__ = [
    "MLP",
    "MSE",
    "SGD",
    "Accumulator",
    "Adam",
    "AdamW",
    "AutogradModel",
    "Batches",
    "BinaryCrossEntropy",
    "CrossEntropy",
    "DataError",
    "Dataset",
    "Distortion",
    "DivergenceError",
    "GradientReport",
    "History",
    "Loss",
    "Schema",
    "Sequential",
    "SoftmaxRegression",
    "SquaredError",
    "Text",
    "accuracy",
    "check_gradients",
    "check_layer",
    "check_loss",
    "confusion_matrix",
    "cosine_decay",
    "count_correct",
    "cross_entropy",
    "digit_stages",
    "exercises",
    "from_torch",
    "generate",
    "layers",
    "load",
    "load_csv",
    "load_fashion_mnist",
    "load_folder",
    "load_mnist",
    "load_pen_digits",
    "load_shakespeare",
    "log_softmax",
    "make_points",
    "mean_loss",
    "mean_squared_error",
    "one_hot",
    "plots",
    "read_digit",
    "relu",
    "relu_derivative",
    "save",
    "sigmoid",
    "sigmoid_derivative",
    "softmax",
    "squared_error",
    "tanh",
    "tanh_derivative",
    "to_torch",
    "train",
    "train_epoch",
    "warm_up",
]
