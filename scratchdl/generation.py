"""Writing with a model that has learned the next token."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from scratchdl._checks import check_count, check_not_negative
from scratchdl._random import make_generator
from scratchdl._targets import check_not_nan
from scratchdl.bridge.wrapper import as_model
from scratchdl.data.text import Token, places_in
from scratchdl.functional import softmax
from scratchdl.state import device_of, state


def generate(
    model: Any,
    prompt: str | Sequence[Token],
    length: int,
    *,
    temperature: float = 1.0,
    top_k: int | None = None,
    stop: str | Sequence[Token] | None = None,
    seed: int | None = None,
) -> Any:
    r"""Go on from a prompt, drawing one token at a time.

    With the logits $z$ at the last position and a temperature $\tau$, the next token
    is drawn from

    $$p = \operatorname{softmax}(z / \tau).$$

    The model sees only the latest tokens: as many as a training window held.

    Args:
        model: One that was trained on a [`Text`][scratchdl.Text], or whose `classes`
            are its vocabulary. Wrap an `nn.Module` in
            [`AutogradModel`][scratchdl.AutogradModel] before you train it.
        prompt: At least one token: a str of characters, or a list of other tokens.
        length: How many tokens to add, at most.
        temperature: $\tau$. Lower is safer and more repetitive. At 0 it always takes
            the likeliest token.
        top_k: Draw only from this many of the likeliest.
        stop: End as soon as it has written this. For a list, a token or a list.
        seed: Fixes the draws.

    Returns:
        The prompt, and what follows it: a str for a str, and a list for a list.

    Examples:
        >>> data = sd.Text("abc" * 50, context=6)
        >>> model = sd.Sequential(layers.Embedding(3, 3), seed=1)
        >>> optimizer = sd.Adam(model.parameters(), lr=0.3)
        >>> _ = sd.train(model, sd.Batches(data, 4), optimizer, 3, progress=False)
        >>> sd.generate(model, "b", 7, temperature=0)
        'bcabcabc'
        >>> sd.generate(model, ["b"], 7, temperature=0, stop="a")
        ['b', 'c', 'a']
    """
    model = as_model(model)
    if length != 0:
        check_count("length", length)
    check_not_negative("temperature", temperature)
    if top_k is not None:
        check_count("top_k", top_k)
    if not isinstance(prompt, str | list | tuple) or not prompt:
        raise ValueError(f"The prompt must be a token or more, not {prompt!r:.40}.")
    vocabulary, context = _vocabulary_of(model, prompt), _context_of(model)
    ids, generator = places_in(vocabulary, prompt), make_generator(seed)
    is_one_token = not isinstance(prompt, str) and isinstance(stop, str | int)
    ending = places_in(vocabulary, [stop] if is_one_token else stop or [])
    with torch.no_grad():
        for written in range(1, length + 1):
            z = _last_logits(model, ids[-context:] if context else ids, len(vocabulary))
            ids.append(_draw(z, temperature, top_k, generator))
            if ending and written >= len(ending) and ids[-len(ending) :] == ending:
                break
    tokens = [vocabulary[i] for i in ids]
    if isinstance(prompt, str):
        return "".join(tokens)
    return tokens if isinstance(prompt[0], str) else list(map(int, tokens))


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
            f"The model must give a score for each of its {k} tokens, but for "
            f"inputs of shape {tuple(X.shape)} it gave {tuple(logits.shape)}."
        )
    check_not_nan(logits)
    return logits.flatten(0, -2)[-1, :k].cpu().double()  # spare outputs name nothing


def _vocabulary_of(model: Any, prompt: object) -> list[str]:
    if not (vocabulary := list(model.classes or [])):
        raise ValueError(
            "The model knows no vocabulary. Train it on an sd.Text, with one output "
            "for each token. Wrap a module in sd.AutogradModel before you train it."
        )
    if isinstance(prompt, str) and any(len(name) != 1 for name in vocabulary):
        raise ValueError(
            "The model's classes are not single characters. If it was trained on a "
            "list of tokens, give the prompt as a list too."
        )
    return vocabulary


def _context_of(model: Any) -> int | None:
    """The training windows' length, unless a layer such as Positions takes fewer."""
    limits = [n for path, n in state(model).items() if path.endswith(".max_length")]
    return min(filter(None, [model.schema.context, *limits]), default=None)
