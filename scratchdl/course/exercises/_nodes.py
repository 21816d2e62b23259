"""Graphs whose rules work on nodes, as in the third assignment."""

from collections.abc import Sequence
from graphlib import TopologicalSorter
from typing import Any

import torch
from torch import Tensor

from scratchdl.course.exercises._values import Function


class Node:
    """The twin of the notebook's class. A graph may mix the two."""

    def __init__(
        self, value: Tensor, inputs: Sequence[Any] = (), rules: Sequence[Function] = ()
    ) -> None:
        self.value, self.inputs, self.rules = value, inputs, rules
        self.shape = value.shape

    def __add__(self, other: Any) -> "Node":
        B = self._node(other)
        return Node(self.value + B.value, [self, B], [lambda G: G, lambda G: G])

    def __mul__(self, other: Any) -> "Node":
        B = self._node(other)
        rules = [lambda G: G * B, lambda G: G * self]
        return Node(self.value * B.value, [self, B], rules)

    def __neg__(self) -> "Node":
        return self * -1

    def __sub__(self, other: Any) -> Any:
        return self + -self._node(other)

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    __radd__, __rmul__ = __add__, __mul__

    def _node(self, x: Any) -> Any:
        if hasattr(x, "rules"):
            return x
        return Node(torch.as_tensor(x, dtype=self.value.dtype))


def value_of(node: Any, what: str) -> Tensor:
    if not hasattr(node, "rules"):
        raise TypeError(f"{what} must be a Node, not a {type(node).__name__}.")
    value: Tensor = node.value
    return value


def pull_back(seeds: Sequence[tuple[Any, Tensor]], leaves: Sequence[Any]) -> Any:
    """The leaves' gradients as tensors, given those of some later nodes."""
    graph: dict[Any, Any] = {}
    waiting = [node for node, _ in seeds]
    while waiting:
        if (node := waiting.pop()) not in graph:
            graph[node] = node.inputs
            waiting += node.inputs
    found = {node: torch.zeros_like(node.value) for node in (*graph, *leaves)}
    for node, G in seeds:
        found[node] = found[node] + G
    for node in reversed(list(TopologicalSorter(graph).static_order())):
        for source, rule in zip(node.inputs, node.rules, strict=True):
            share = value_of(rule(Node(found[node])), "A rule's result")
            found[source] = found[source] + share.sum_to_size(source.shape)
    return tuple(found[leaf] for leaf in leaves)
