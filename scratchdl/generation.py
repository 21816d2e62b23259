"""Writing with a model that has learned the next character."""

from typing import Any

import torch
from torch import Tensor

from scratchdl._checks import check_count, check_not_negative
from scratchdl._random import make_generator
from scratchdl._targets import check_not_nan
from scratchdl.bridge.wrapper import as_model
from scratchdl.data.text import places_in
from scratchdl.functional import softmax
from scratchdl.state import device_of, state


def generate(
    model: Any,
    prompt: str,
    length: int,
    *,
    temperature: float = 1.0,
    top_k: int | None = None,
    seed: int | None = None,
) -> str:
    r"""Go on from a prompt, drawing one character at a time.

    With the logits $z$ at the last place and a temperature $\tau$, the next character
    is drawn from

    $$p = \operatorname{softmax}(z / \tau).$$

    The model sees only the latest characters: as many as a training window held.

    Args:
        model: One that was trained on a [`Text`][scratchdl.Text], or whose `classes`
            are its alphabet. Wrap an `nn.Module` in
            [`AutogradModel`][scratchdl.AutogradModel] before you train it.
        prompt: At least one character.
        length: How many characters to add.
        temperature: $\tau$. Lower is safer and more repetitive. At 0 it always takes
            the likeliest character.
        top_k: Draw only from this many of the likeliest.
        seed: Fixes the draws.

    Returns:
        The prompt, and what follows it.

    Examples:
        >>> data = sd.Text("abc" * 50, context=6)
        >>> model = sd.Sequential(layers.Embedding(3, 3), seed=1)
        >>> optimizer = sd.Adam(model.parameters(), lr=0.3)
        >>> _ = sd.train(model, sd.Batches(data, 4), optimizer, 3, progress=False)
        >>> sd.generate(model, "b", 7, temperature=0)
        'bcabcabc'
    """
    model = as_model(model)
    if length != 0:
        check_count("length", length)
    check_not_negative("temperature", temperature)
    if top_k is not None:
        check_count("top_k", top_k)
    if not isinstance(prompt, str) or not prompt:
        raise ValueError(f"The prompt must be a character or more, not {prompt!r:.40}.")
    alphabet, context = _alphabet_of(model), _context_of(model)
    ids, generator = places_in(alphabet, prompt), make_generator(seed)
    with torch.no_grad():
        for _ in range(length):
            z = _last_logits(model, ids[-context:] if context else ids, len(alphabet))
            ids.append(_draw(z, temperature, top_k, generator))
    return "".join(alphabet[i] for i in ids)


def _draw(
    z: Tensor, temperature: float, top_k: int | None, generator: torch.Generator
) -> int:
    if temperature == 0:
        return int(z.argmax())
    z, candidates = z.topk(min(top_k or len(z), len(z)))
    p = softmax((z - z[0]) / temperature)  # from the largest, so that none overflows
    return int(candidates[torch.multinomial(p, 1, generator=generator)])


def _last_logits(model: Any, ids: list[int], k: int) -> Tensor:
    X = torch.tensor([ids], device=device_of(model))
    logits: Tensor = getattr(model, "logits", model)(X)
    if logits.shape[:-1] not in ((1,), (1, len(ids))) or logits.shape[-1] < k:
        raise ValueError(
            f"The model must give a score for each of its {k} characters, but for "
            f"inputs of shape {tuple(X.shape)} it gave {tuple(logits.shape)}."
        )
    check_not_nan(logits)
    return logits.flatten(0, -2)[-1, :k].cpu().double()  # spare outputs name nothing


def _alphabet_of(model: Any) -> list[str]:
    alphabet = list(getattr(model, "classes", None) or [])
    if not alphabet or any(len(name) != 1 for name in alphabet):
        raise ValueError(
            "The model knows no alphabet. Train it on an sd.Text, with one output for "
            "each character. Wrap a module in sd.AutogradModel before you train it."
        )
    return alphabet


def _context_of(model: Any) -> int | None:
    """The training windows' length, unless a layer such as Positions takes fewer."""
    limits = [n for path, n in state(model).items() if path.endswith(".max_length")]
    return min(filter(None, [model.schema.context, *limits]), default=None)
