"""Which page to start first: the one at the head of the longest chain."""

from pathlib import PurePosixPath

from sources import Source

# Rough seconds on one core. They only set the order, so a stale one costs only time.
SECONDS = {
    "convolutions": 400,
    "from-94-to-99": 200,
    "small-gpt": 200,
    "deep-networks": 90,
    "handwriting": 80,
    "overfitting": 70,
    "memory": 55,
    "when-training-goes-wrong": 40,
    "layers": 30,
    "torch-nn": 30,
    "mlp": 25,
    "autograd": 20,
    "next-letter": 20,
    "one-neuron": 20,
    "softmax-regression": 15,
}
USUAL_SECONDS = 10


def chain_seconds(sources: dict[str, Source]) -> dict[str, int]:
    """For each page, its own time and that of the longest chain that waits for it."""
    chains: dict[str, int] = {}
    for uri in reversed(sources):
        after = [chains[u] for u in chains if uri in sources[u].needs.values()]
        own = SECONDS.get(PurePosixPath(uri).stem, USUAL_SECONDS)
        chains[uri] = own + max(after, default=0)
    return chains
