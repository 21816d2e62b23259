"""Neural networks with hand-written, checked gradients, written to be read."""

from scratchdl import exercises, plots
from scratchdl.autograd import AutogradModel
from scratchdl.checkpoint import load, save
from scratchdl.data.batches import Batches
from scratchdl.data.dataset import Dataset
from scratchdl.data.digit import digit_stages, read_digit
from scratchdl.data.distortion import Distortion
from scratchdl.data.idx import DataError
from scratchdl.data.mnist import load_fashion_mnist, load_mnist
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
from scratchdl.gradcheck import GradientReport, check_gradients
from scratchdl.history import DivergenceError, History
from scratchdl.losses import cross_entropy, squared_error
from scratchdl.metrics import (
    Accumulator,
    accuracy,
    confusion_matrix,
    count_correct,
    mean_squared_error,
)
from scratchdl.models import MLP, SoftmaxRegression
from scratchdl.optim import SGD, cosine_decay
from scratchdl.training import train, train_epoch

__version__ = "0.1.0"

__all__ = [
    "MLP",
    "SGD",
    "Accumulator",
    "AutogradModel",
    "Batches",
    "DataError",
    "Dataset",
    "Distortion",
    "DivergenceError",
    "GradientReport",
    "History",
    "SoftmaxRegression",
    "accuracy",
    "check_gradients",
    "confusion_matrix",
    "cosine_decay",
    "count_correct",
    "cross_entropy",
    "digit_stages",
    "exercises",
    "load",
    "load_fashion_mnist",
    "load_mnist",
    "log_softmax",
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
    "train",
    "train_epoch",
]
