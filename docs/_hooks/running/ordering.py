"""Which page to start first: the one at the head of the longest chain."""

from pathlib import PurePosixPath

from running.sources import Source

# Rough seconds on one core. They only set the order, so a stale one costs only time.
SECONDS = {
    "from-94-to-99": 260,
    "convolutions": 250,
    "small-gpt": 230,
    "handwriting": 90,
    "assistant": 75,
    "memory": 65,
    "overfitting": 65,
    "mlp": 60,
    "deep-networks": 55,
    "tokens": 45,
    "attention": 25,
    "layers": 25,
    "next-letter": 25,
    "surprises": 25,
    "softmax-regression": 20,
    "when-training-goes-wrong": 20,
    "write-a-layer": 20,
    "your-own-data": 20,
    "autograd": 15,
    "one-neuron": 15,
    "torch-nn": 15,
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
