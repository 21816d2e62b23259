"""Each way to train a recipe, as a function that runs one epoch.

An epoch is the same work for all: shuffle, train on every batch while recording the
loss and the train accuracy, then return the test accuracy.
"""

from dataclasses import dataclass

import torch
from torch import nn
from torch.utils.data import DataLoader

import scratchdl as sd

LR = 0.1


@dataclass
class Recipe:
    name: str
    batch_size: int
    train_set: sd.Dataset
    test_set: sd.Dataset

    @property
    def is_mlp(self):
        return self.name == "MLP"

    def model(self):
        """Every contender starts from these weights, except scikit-learn."""
        if self.is_mlp:
            return sd.MLP(784, 50, 10, seed=1)
        return sd.SoftmaxRegression(784, 10, seed=1)


def scratchdl(recipe):
    model = recipe.model()
    batches = sd.Batches(recipe.train_set, recipe.batch_size, shuffle=True, seed=1)
    optimizer = sd.SGD(model.parameters(), lr=LR)

    def epoch():
        history = sd.train(
            model, batches, optimizer, 1, test_set=recipe.test_set, progress=False
        )
        return history.test_accuracy[-1]

    return epoch


def _torch_nn(recipe, train_batches, test_batches):
    if recipe.is_mlp:
        layers = [nn.Linear(784, 50), nn.Sigmoid(), nn.Linear(50, 10), nn.Sigmoid()]
    else:
        layers = [nn.Linear(784, 10)]
    model = nn.Sequential(nn.Flatten(), *layers)
    for theirs, ours in zip(
        model.parameters(), recipe.model().parameters(), strict=True
    ):
        theirs.data.copy_(ours)
    optimizer = torch.optim.SGD(model.parameters(), lr=LR)

    def loss_of(outputs, labels):
        if not recipe.is_mlp:
            return nn.functional.cross_entropy(outputs, labels)
        targets = nn.functional.one_hot(labels, 10).float()
        return nn.functional.mse_loss(outputs, targets, reduction="sum") / len(labels)

    def epoch():
        losses, correct = [], 0
        for images, labels in train_batches():
            outputs = model(images)
            loss = loss_of(outputs, labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
            correct += (outputs.argmax(1) == labels).sum().item()
        with torch.no_grad():
            right = sum((model(x).argmax(1) == y).sum() for x, y in test_batches())
        return int(right) / len(recipe.test_set)

    return epoch


def torch_nn_in_memory(recipe):
    train_set, test_set = recipe.train_set, recipe.test_set

    def train_batches():
        for rows in torch.randperm(len(train_set)).split(recipe.batch_size):
            yield train_set.images.index_select(0, rows), train_set.labels[rows]

    return _torch_nn(recipe, train_batches, lambda: [test_set[:]])


def original_style(recipe):
    from torchvision import datasets, transforms

    def loader(data, shuffle):
        # torchvision's own per-image path, on pixels that are already in memory.
        source = datasets.MNIST.__new__(datasets.MNIST)
        source.data = (data.images[:, 0] * 255).round().byte()
        source.targets = data.labels
        source.transform, source.target_transform = transforms.ToTensor(), None
        return DataLoader(source, recipe.batch_size, shuffle=shuffle)

    train, test = loader(recipe.train_set, True), loader(recipe.test_set, False)
    return _torch_nn(recipe, lambda: train, lambda: test)


def scikit_learn(recipe):
    """It has no squared error for classes, so it trains under cross-entropy."""
    from sklearn import config_context
    from sklearn.neural_network import MLPClassifier

    X, y, X_test, y_test = _arrays(recipe)
    model = MLPClassifier(
        (50,),
        activation="logistic",
        solver="sgd",
        alpha=0,
        batch_size=recipe.batch_size,
        learning_rate_init=LR,
        momentum=0,
        nesterovs_momentum=False,
        random_state=1,
    )

    def epoch():
        with config_context(assume_finite=True):
            return model.partial_fit(X, y, classes=range(10)).score(X_test, y_test)

    return epoch


def jitted_jax(recipe):
    import jax
    import jax.numpy as jnp

    X, y, X_test, y_test = map(jnp.asarray, _arrays(recipe))
    parameters = [jnp.asarray(p.numpy()) for p in recipe.model().parameters()]

    def forward(parameters, X):
        Z = X @ parameters[0].T + parameters[1]
        if not recipe.is_mlp:
            return Z
        return jax.nn.sigmoid(jax.nn.sigmoid(Z) @ parameters[2].T + parameters[3])

    def loss_of(parameters, X, y):
        outputs, Y = forward(parameters, X), jax.nn.one_hot(y, 10)
        terms = (
            (outputs - Y) ** 2 if recipe.is_mlp else -Y * jax.nn.log_softmax(outputs)
        )
        return terms.sum() / len(y), (outputs.argmax(1) == y).sum()

    @jax.jit
    def run(parameters, order, X, y, X_test, y_test):
        def step(parameters, rows):
            gradient = jax.value_and_grad(loss_of, has_aux=True)
            metrics, grads = gradient(parameters, X[rows], y[rows])
            return [p - LR * g for p, g in zip(parameters, grads, strict=True)], metrics

        whole = len(order) - len(order) % recipe.batch_size
        batches = order[:whole].reshape(-1, recipe.batch_size)
        parameters, metrics = jax.lax.scan(step, parameters, batches)
        if whole < len(order):
            parameters, _ = step(parameters, order[whole:])
        right = forward(parameters, X_test).argmax(1) == y_test
        return parameters, metrics, right.mean()

    def epoch():
        nonlocal parameters
        order = torch.randperm(len(y)).numpy()
        parameters, _, accuracy = run(parameters, order, X, y, X_test, y_test)
        return float(accuracy)

    return epoch


def large_products(recipe):
    """The floor: the first layer's two products a step, and one for the test set."""
    W = recipe.model().weights[0]
    X = recipe.train_set.images[: recipe.batch_size].flatten(1)

    def epoch():
        for _ in range(0, len(recipe.train_set), recipe.batch_size):
            torch.mm(torch.mm(X, W.T).T, X)
        torch.mm(recipe.test_set.images.flatten(1), W.T)

    return epoch


def _arrays(recipe):
    return [
        tensor.numpy()
        for data in (recipe.train_set, recipe.test_set)
        for tensor in (data.images.flatten(1), data.labels)
    ]
