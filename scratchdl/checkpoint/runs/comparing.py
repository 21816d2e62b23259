"""Telling whether two trees are of the same model, data and settings."""

from collections.abc import Iterator
from typing import Any

ABSENT = "absent"


def differences(old: Any, new: Any, place: str) -> Iterator[str]:
    """Each in words. The values of tensors and the states of generators don't count."""
    old_label, new_label = _label(old), _label(new)
    if old_label != new_label:
        yield f"{place} was {old_label} and is now {new_label}"
        return
    olds, news = children(old), children(new)
    for name in olds | news:
        inner = f"{place}.{name}"
        if name in olds and name in news:
            yield from differences(olds[name], news[name], inner)
        # Another release of a library may add a plain attribute, or drop one.
        elif "attributes" not in old or _has_tensor((olds | news)[name]):
            was, now = (_label(s[name]) if name in s else ABSENT for s in (olds, news))
            yield f"{inner} was {was} and is now {now}"


def constants(start: Any, now: Any, new: Any, place: str) -> Iterator[tuple[str, ...]]:
    """Each tensor that the run left alone, yet differs: its place and two names."""
    nodes = start, now, new
    if all(isinstance(node, dict) and node.get("digest") for node in nodes):
        if start["digest"] == now["digest"] != new["digest"]:
            yield place, *(n.get("tensor") or n["array"] for n in (now, new))
        return
    nows, news = children(now), children(new)
    for name, child in children(start).items():
        yield from constants(child, nows.get(name), news.get(name), f"{place}.{name}")


def made_later(saved: Any, new: Any, place: str) -> Iterator[str]:
    """The places of objects that only came about during the run, and are missing."""
    is_object = isinstance(saved, dict) and saved.keys() & {"object", "generator"}
    if is_object and _label(saved) != _label(new):
        yield place
    news = children(new)
    for name, child in children(saved).items():
        yield from made_later(child, news.get(name), f"{place}.{name}")


def children(node: Any) -> dict[str, Any]:
    match node:
        case {"list": nodes} | {"tuple": nodes}:
            return {str(i): child for i, child in enumerate(nodes)}
        case {"dict": pairs}:
            return {str(key): child for key, child in pairs}
        case {"state": state}:
            return children(state) or {"state": state}
        case {"attributes": nodes}:
            return dict(nodes)
    return {}


def _has_tensor(node: Any) -> bool:
    is_tensor = isinstance(node, dict) and "tensor" in node
    return is_tensor or any(map(_has_tensor, children(node).values()))


def _label(node: Any) -> str:
    match node:
        case {"kind": kind, "requires_grad": requires_grad}:
            return f"{kind}{' that requires grad' * requires_grad}"
        case {"seed": seed}:
            return "unseeded" if seed is None else f"seeded with {seed}"
        case {"data": digest}:
            return f"data with the digest {digest[:12]}"
        case {"list": nodes} | {"tuple": nodes}:
            return f"a list of {len(nodes)}"
        case {"set": keys}:
            return f"the set of {keys}"
        case {"dict": _}:
            return "a dict"
        case {"same": place}:
            return f"the same as {place}"
        case {"object": name} | {"constant": name}:
            return str(name)
    return repr(node)
