"""The hook that lets a page's script tell when a file of tensors arrives damaged."""

import hashlib
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from safetensors import safe_open
from safetensors.numpy import load, save


def on_post_build(config: MkDocsConfig) -> None:
    for path in Path(config.site_dir).rglob("*.safetensors"):
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
        if "sha256" not in metadata:  # a model has one from sd.save
            tensors = load(path.read_bytes())
            # The scripts read every tensor as float32.
            numbers = (
                tensors[name].astype("<f4").tobytes() for name in sorted(tensors)
            )
            metadata["sha256"] = hashlib.sha256(b"".join(numbers)).hexdigest()
            path.write_bytes(save(tensors, metadata))
