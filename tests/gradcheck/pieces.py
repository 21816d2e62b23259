"""Short ways to write a layer, and to read a report."""

import copy

from scratchdl import layers


def with_method(part, name, method):
    mutant = copy.copy(part)
    mutant.__class__ = type("Mutant", (type(part),), {name: method})
    return mutant


def written(forward, backward):
    """A layer from `forward(X)` and `backward(G, X)`."""

    class Written(layers.Layer):
        def forward(self, X, *, training):
            return forward(X), X

        def backward(self, G, X):
            return backward(G, X)

    return Written()


def verdicts(report):
    checks = report.input, *report.parameters  # tokens have no gradient to check
    return [check.verdict().split()[0] for check in checks if check is not None]
