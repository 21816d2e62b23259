"""Format 1: an MLP or a softmax regression, described by its sizes."""

import json
from itertools import pairwise

from scratchdl.data.schema import Schema
from scratchdl.files.container import Metadata, Tensors
from scratchdl.models import MLP, SoftmaxRegression


def describe(model: MLP) -> tuple[Metadata, Tensors]:
    is_softmax = type(model) is SoftmaxRegression and model.loss == "cross_entropy"
    metadata = {
        "format_version": "1",
        "model": "SoftmaxRegression" if is_softmax else "MLP",
        "sizes": json.dumps(model.sizes),
        "activation": model.activation,
        "loss": model.loss,
    }
    if model.classes is not None:
        metadata["classes"] = json.dumps([str(name) for name in model.classes])
    if reading := model.schema.for_file():
        metadata["reading"] = json.dumps(reading)
    return metadata, dict(zip(_shapes(model.sizes), model.parameters(), strict=True))


def build(metadata: Metadata, tensors: Tensors) -> MLP:
    sizes = tuple(json.loads(metadata["sizes"]))
    shapes = _shapes(sizes)
    if shapes != {name: tuple(tensor.shape) for name, tensor in tensors.items()}:
        raise ValueError(f"The weights do not fit the layer sizes {sizes}.")
    model: MLP
    if metadata["model"] == "SoftmaxRegression":
        model = SoftmaxRegression(*sizes, seed=0)
    else:
        activation, loss = metadata["activation"], metadata["loss"]
        model = MLP(*sizes, activation=activation, loss=loss, seed=0)
    parameters = [tensors[name] for name in shapes]
    model.weights, model.biases = parameters[0::2], parameters[1::2]
    classes = json.loads(metadata.get("classes", "null"))
    model.schema = Schema.from_file(classes, json.loads(metadata.get("reading", "{}")))
    if classes is not None and len(classes) > sizes[-1]:
        raise ValueError(f"Give {sizes[-1]} class names, not {len(classes)}.")
    return model


def _shapes(sizes: tuple[int, ...]) -> dict[str, tuple[int, ...]]:
    """Each tensor's name and shape, in the order of `MLP.parameters`."""
    shapes: dict[str, tuple[int, ...]] = {}
    for layer, (inputs, units) in enumerate(pairwise(sizes)):
        shapes[f"layers.{layer}.weight"] = (units, inputs)
        shapes[f"layers.{layer}.bias"] = (units,)
    return shapes
