"""PyTorch's version of a model, as an oracle."""

from torch import nn
from torch.nn import functional as F


def torch_twin(model):
    """An nn.Module with the model's weights, which returns logits."""
    activation = {"sigmoid": nn.Sigmoid, "tanh": nn.Tanh, "relu": nn.ReLU}
    layers = [nn.Flatten()]
    for W, b in zip(model.weights, model.biases, strict=True):
        linear = nn.Linear(W.shape[1], W.shape[0])
        linear.weight, linear.bias = nn.Parameter(W.clone()), nn.Parameter(b.clone())
        layers += [linear, activation[model.activation]()]
    return nn.Sequential(*layers[:-1])


def torch_squared_error(logits, labels):
    targets = F.one_hot(labels, logits.shape[1]).to(logits)
    return F.mse_loss(logits.sigmoid(), targets, reduction="sum") / len(labels)


TORCH_LOSSES = {"cross_entropy": F.cross_entropy, "squared_error": torch_squared_error}
