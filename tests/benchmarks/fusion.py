"""The transformer's step with torch.compile, which needs a C++ compiler."""

import torch

from scratchdl import layers
from tests.benchmarks import sequences

BATCH_SIZE = 12


def compile_layers(chain):
    """Compile both passes of the layers that work mostly entry by entry."""
    for layer in chain.layers:
        if isinstance(layer, layers.Residual):
            compile_layers(layer)
        elif isinstance(layer, layers.SelfAttention | layers.LayerNorm | layers.GELU):
            layer.forward = torch.compile(layer.forward)
            layer.backward = torch.compile(layer.backward)


def report(rounds):
    plain, compiled = sequences.our_transformer(), sequences.our_transformer()
    compile_layers(compiled)
    (ours, theirs), (fused, _) = (
        sequences.steps_from_the_same_weights(model, sequences.TorchTransformer())
        for model in (plain, compiled)
    )
    names = "`sd.Sequential`", "The same, with `torch.compile`", "`torch.nn`"
    seconds = sequences.race([ours, fused, theirs], BATCH_SIZE, rounds)
    print("\n| The transformer's step | Time over `torch.nn`'s |")
    print("| --- | ---: |")
    for name, time_taken in zip(names, seconds, strict=True):
        print(f"| {name} | {time_taken / seconds[-1]:.2f} |")
