"""Run format 1, whose moments are trees, turned into format 2's paths."""

from typing import Any

from scratchdl.files.container import Tensors
from scratchdl.files.holdings import digest_of_data
from scratchdl.files.moment import STATE_DICT
from scratchdl.state import path_names


def as_format_2(stored: dict[str, Any], old: Tensors) -> tuple[dict[str, Any], Tensors]:
    tensors = {name: t for name, t in old.items() if name.startswith("history/")}
    seed = stored["start"].get("torch.manual_seed")
    new = {"progress": stored.pop("progress") | {"manual_seed": seed}}
    totals = new["progress"]["totals"]
    totals.append(totals[2])  # with no class weights, each example counts once
    for moment, trees in stored.items():
        trees.pop("torch.manual_seed", None)
        if schedule := trees.get("schedule"):  # its factors say all about it
            schedule["dict"] = [p for p in schedule["dict"] if p[0] != "function"]
        flattener = _Flattener(old)
        for name, tree in trees.items():
            flattener.add(tree, name, name)
        new[moment] = flattener.entries
        tensors |= {f"{moment}/{path}": t for path, t in flattener.tensors.items()}
    return new, tensors


class _Flattener:
    def __init__(self, stored: Tensors) -> None:
        self.entries: dict[str, Any] = {}
        self.tensors: Tensors = {}
        self._stored = stored
        self._paths: dict[str, str] = {}  # for each of format 1's places

    def add(self, node: Any, place: str, path: str) -> None:
        self._paths[place] = path
        self.entries[path], parts = self._entry(node, path)
        for old_name, name, part in parts:
            self.add(part, f"{place}.{old_name}", f"{path}.{name}")

    def _entry(self, node: Any, path: str) -> tuple[Any, list[tuple[Any, Any, Any]]]:
        """The node's own entry, and its parts, each after its old name and its new."""
        match node:
            case {"same": place}:
                return {"same": self._paths.get(place, place)}, []
            case {"tensor": name} | {"array": name}:
                array = node["dtype"] if "array" in node else None
                entry = node | {"tensor": node["kind"], "array": array}
                if name in self._stored:  # those of the start were not kept
                    self.tensors[path] = self._stored[name]
                    entry["digest"] = digest_of_data(self._stored[name])
                return entry, []
            case {"generator": state}:
                return node | {"generator": self._plain(state)}, []
            case {"data": digest, "generators": held}:
                return {"data": digest}, [("generators", "generators", held)]
            case {"list": parts} | {"tuple": parts}:
                return {next(iter(node)): len(parts)}, [
                    (i, i, part) for i, part in enumerate(parts)
                ]
            case {"dict": pairs}:
                keys, parts = [k for k, _ in pairs], [part for _, part in pairs]
                return {"dict": keys}, [
                    *zip(keys, path_names(keys), parts, strict=True)
                ]
            case {"object": name, "state": state}:
                return {"object": name, "has": [STATE_DICT]}, [("", STATE_DICT, state)]
            case {"object": name, "attributes": parts}:
                return {"object": name, "has": [*parts]}, [
                    (key, key, part) for key, part in parts.items()
                ]
        return node, []

    def _plain(self, node: Any) -> Any:
        """A generator's state. The start's is never put back, and has no tensors."""
        match node:
            case {"tensor": name} | {"array": name}:
                if name not in self._stored:
                    return None
                values = self._stored[name].numpy()
                return (
                    values.astype(node["dtype"]) if "array" in node else values
                ).tolist()
            case {"list": parts} | {"tuple": parts}:
                return [self._plain(part) for part in parts]
            case {"dict": pairs}:
                return {key: self._plain(part) for key, part in pairs}
        return node
