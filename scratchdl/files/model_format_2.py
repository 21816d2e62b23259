"""Format 2: any Sequential, as a tree of class names and their attributes.

A name in the file is only ever looked up among the package's classes and those that
the caller gives. Objects are filled in, and their __init__ is not called.
"""

import json
from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from scratchdl import layers
from scratchdl._random import make_generator
from scratchdl.files.container import Metadata, Tensors, digest_of
from scratchdl.layers import Layer
from scratchdl.losses import LOSSES, Loss
from scratchdl.models.sequential import Sequential

OURS: dict[str, type] = {
    kind.__name__: kind
    for kind in [Sequential, *LOSSES.values(), *map(vars(layers).get, layers.__all__)]
    if kind is not None
}


class MissingClassError(LookupError):
    """The file names a class that the caller did not give."""


def describe(model: Sequential) -> tuple[Metadata, Tensors]:
    tensors: Tensors = {}
    places: dict[int, str] = {}  # so that a tensor which is shared stays shared
    customs: dict[str, type] = {}

    def encode(value: Any, place: str) -> Any:
        match value:
            case np.generic():
                return encode(value.item(), place)
            case None | bool() | int() | float() | str():
                return value
            case Tensor():
                name = places.setdefault(id(value), place)
                tensors[name] = value
                return {"tensor": name}
            case torch.Generator():
                return {"generator": str(value.initial_seed())}
            case list() | tuple():
                items = [encode(item, f"{place}.{i}") for i, item in enumerate(value)]
                return items if isinstance(value, list) else {"tuple": items}
            case dict() if all(isinstance(key, str) for key in value):
                return {"dict": encode_all(value, place)}
            case Layer() | Loss():
                kind, name = type(value), type(value).__name__
                origin = "class" if OURS.get(name) is kind else "custom"
                if origin == "custom" and customs.setdefault(name, kind) is not kind:
                    raise TypeError(
                        f"The model has two different classes named {name}. Rename "
                        "one or, if you defined it again, make all its layers again."
                    )
                return {origin: name, "attributes": encode_all(vars(value), place)}
        raise TypeError(
            f"Cannot save {place}, a {type(value).__name__}. An attribute may hold "
            "numbers, text, tensors, layers, and lists or dicts of them. Turn an "
            "array into a tensor, and a function into a method."
        )

    def encode_all(values: dict[str, Any], place: str) -> dict[str, Any]:
        return {k: encode(v, f"{place}.{k}".lstrip(".")) for k, v in values.items()}

    tree = json.dumps(encode(model, ""))
    return {
        "format_version": "2",
        "model": tree,
        "model_sha256": digest_of(tree),
    }, tensors


def build(metadata: Metadata, tensors: Tensors, custom: Iterable[type]) -> Sequential:
    known = {"class": OURS, "custom": {kind.__name__: kind for kind in custom}}
    generators: dict[str, torch.Generator] = {}
    missing: set[str] = set()

    def decode(value: Any) -> Any:
        match value:
            case list():
                return [decode(item) for item in value]
            case {"tensor": name}:
                return tensors[name]
            case {"generator": seed}:  # layers that shared one share one again
                return generators.setdefault(seed, make_generator(int(seed)))
            case {"tuple": items}:
                return tuple(decode(items))
            case {"dict": items}:
                return {key: decode(item) for key, item in items.items()}
            case {"attributes": attributes}:
                origin = "custom" if "custom" in value else "class"
                if origin == "custom" and value[origin] not in known[origin]:
                    missing.add(value[origin])
                    kind: type = Layer  # a stand-in, so that all are named at once
                else:
                    kind = known[origin][value[origin]]
                part: Any = object.__new__(kind)
                vars(part).update(decode({"dict": attributes}))
                return part
        return value

    model = decode(json.loads(metadata["model"]))
    if metadata.get("model_sha256", sum_ := digest_of(metadata["model"])) != sum_:
        raise ValueError("The layers' description does not match its checksum.")
    if missing:
        raise MissingClassError(", ".join(sorted(missing)))
    if not isinstance(model, Sequential):
        raise ValueError("It holds no Sequential.")
    return model
