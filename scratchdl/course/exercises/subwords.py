"""Checkers for tokens of several bytes, and the ways to spell a word with them."""

import math
from collections.abc import Container, Iterator

import torch
from torch import Tensor

from scratchdl.course.exercises._marking import Function, Verdict, mark, normal
from scratchdl.course.exercises._memory import remembered
from scratchdl.functional import one_hot, softmax

Probabilities = dict[bytes, float]


@remembered
def check_next_byte(answer: Function) -> Verdict:
    """Check `answer(p, first)`: the `(256,)` probabilities of the next byte. `p` holds
    the `(k,)` probabilities of the next token, and `first` each token's first byte.

    Examples:
        >>> exercises.check_next_byte(lambda p, first: p)
        Not yet. That has an entry for each token. Return one for each of the 256 bytes.
    """

    def shares(p: Tensor, first: Tensor) -> Tensor:
        return p[:, None] * one_hot(first, 256)

    def solution(p: Tensor, first: Tensor) -> Tensor:
        return shares(p, first).sum(dim=0)

    def last_only(p: Tensor, first: Tensor) -> Tensor:
        last = dict(zip(first.tolist(), p.tolist(), strict=True))
        return torch.tensor([last.get(byte, 0.0) for byte in range(256)])

    mistakes: dict[str, Function] = {
        "That has an entry for each token. Return one for each of the 256 bytes.": (
            lambda p, first: p
        ),
        "That stops at the largest byte that occurs. Return all 256.": (
            lambda p, first: solution(p, first)[: int(first.max()) + 1]
        ),
        "Only one token counts for each byte, as in `result[first] += p`.": last_only,
        "That is each byte's likeliest token. Any of its tokens would give it.": (
            lambda p, first: shares(p, first).amax(dim=0)
        ),
        "That counts the tokens, but some are likelier than others.": (
            lambda p, first: one_hot(first, 256).mean(dim=0)
        ),
    }
    cases = [
        (torch.tensor([0.3, 0.2, 0.5]), torch.tensor([1, 1, 0])),
        (softmax(normal(7)), torch.tensor([32, 255, 97, 32, 0, 97, 32])),
    ]
    return mark(answer, solution, cases, mistakes)


@remembered
def check_fewest_tokens(answer: Function) -> Verdict:
    """Check `answer(word, vocabulary)`: the smallest number of tokens that spell the
    `bytes` of `word`. The vocabulary is a set of `bytes`, with each byte of the word.

    Examples:
        >>> exercises.check_fewest_tokens(lambda word, vocabulary: len(word))
        Not yet. That is the most tokens, one for each byte. Find the fewest.
    """

    def solution(word: bytes, vocabulary: set[bytes]) -> int:
        return min(map(len, _spellings(word, vocabulary)))

    def greedy(word: bytes, vocabulary: set[bytes]) -> int:
        return len(next(_spellings(word, vocabulary)))

    mistakes: dict[str, Function | list[Function]] = {
        "That is the most tokens, one for each byte. Find the fewest.": (
            lambda word, vocabulary: len(word)
        ),
        "That always takes the longest token, which can leave a poor rest.": [
            greedy,
            lambda word, tokens: greedy(word[::-1], {t[::-1] for t in tokens}),
        ],
        "That counts the cuts. There is one more token than there are cuts.": (
            lambda word, vocabulary: solution(word, vocabulary) - 1
        ),
        "That is the number of spellings, and not the length of the shortest.": (
            lambda word, vocabulary: len(list(_spellings(word, vocabulary)))
        ),
    }
    longer_tokens = {
        b"ox": b"",
        b"queen": b"queen que",
        b"banana": b"an ana ban na",
        b"there": b"the here",  # the longest first token is a poor start
        b"paint": b"pain int",  # the longest last token is a poor end
        b"overtaken": b"ov vertak over taken",  # and so is the longest of all
        b"mississippi": b"is ss issi pp",
        b"therepaintthere": b"the here pain int",  # greedy from either end fails
    }
    cases = [
        (word, {*tokens.split(), *(bytes([byte]) for byte in word)})
        for word, tokens in longer_tokens.items()
    ]
    cases.append((b"banana", {b"b", b"a", b"n"}))  # for a memo that outlives its call
    return mark(answer, solution, cases, mistakes)


@remembered
def check_all_spellings(answer: Function) -> Verdict:
    """Check `answer(word, p)`: the sum of the likelihoods of all the ways to spell the
    `bytes` of `word`. The dict `p` gives each token's probability, in any context.

    Examples:
        >>> bool(exercises.check_all_spellings(lambda word, p: p.get(word, 0)))
        False
    """

    def likelihoods(word: bytes, p: Probabilities) -> list[float]:
        return [math.prod(p[token] for token in way) for way in _spellings(word, p)]

    def solution(word: bytes, p: Probabilities) -> float:
        return sum(likelihoods(word, p))

    mistakes: dict[str, Function | list[Function]] = {
        "That is only the likeliest spelling. Add up all of them.": (
            lambda word, p: max(likelihoods(word, p))
        ),
        "That is only one spelling. Add up all of them.": [
            lambda word, p: likelihoods(word, p)[0],
            lambda word, p: likelihoods(word, p)[-1],
        ],
        "That is the mean over the spellings. Any of them gives the word, so add.": (
            lambda word, p: solution(word, p) / len(likelihoods(word, p))
        ),
        "A spelling needs all its tokens, so their probabilities multiply.": (
            lambda word, p: sum(p[t] for way in _spellings(word, p) for t in way)
        ),
        "That is the logarithm. Return the likelihood itself.": (
            lambda word, p: math.log(solution(word, p))
        ),
    }
    cases = [
        (b"an", {b"a": 0.5, b"n": 0.2, b"an": 0.3}),
        (b"aaaa", {b"a": 0.6, b"aa": 0.3, b"aaa": 0.1}),
        (b"nana", {b"a": 0.2, b"n": 0.3, b"na": 0.35, b"nan": 0.05, b"ana": 0.1}),
        (b"anna", {b"a": 0.4, b"n": 0.3, b"nn": 0.2, b"anna": 0.1}),
    ]
    return mark(answer, solution, cases, mistakes)


def _spellings(word: bytes, vocabulary: Container[bytes]) -> Iterator[list[bytes]]:
    """Every way to cut the word into tokens, with longer first tokens first."""
    if not word:
        yield []
    for size in range(len(word), 0, -1):
        if word[:size] in vocabulary:
            for rest in _spellings(word[size:], vocabulary):
                yield [word[:size], *rest]
