import math
import re
from itertools import combinations, pairwise

import pytest
import torch

from tests.exercises.by_name import check


def by_loop(p, first):
    return [sum(p[first == byte].tolist()) for byte in range(256)]


def without_repeats(p, first):
    result = torch.zeros(256)
    result[first] += p
    return result


def likeliest(p, first):
    return torch.zeros(256).scatter_reduce(0, first, p, "amax")


def ways(word, vocabulary):
    """Tries every set of cuts, from the fewest to the most."""
    for count in range(len(word)):
        for cuts in combinations(range(1, len(word)), count):
            tokens = [word[a:b] for a, b in pairwise([0, *cuts, len(word)])]
            if all(token in vocabulary for token in tokens):
                yield tokens


def by_recursion(word, vocabulary):
    rests = [word[len(token) :] for token in vocabulary if word.startswith(token)]
    return 1 + min(by_recursion(rest, vocabulary) for rest in rests) if word else 0


def longest_first(word, vocabulary):
    return len(re.findall(b"|".join(sorted(vocabulary, key=len)[::-1]), word))


def longest_last(word, vocabulary):
    return longest_first(word[::-1], {token[::-1] for token in vocabulary})


def longest_anywhere(word, vocabulary):
    if not word:
        return 0
    token = max((token for token in vocabulary if token in word), key=len)
    return 1 + sum(longest_anywhere(rest, vocabulary) for rest in word.split(token, 1))


def each(word, p, join=math.prod):
    return [join(map(p.get, tokens)) for tokens in ways(word, p)]


def from_the_left(word, p):
    starts = [token for token in p if word.startswith(token)]
    return sum(p[t] * from_the_left(word[len(t) :], p) for t in starts) if word else 1


RIGHT = {
    "next_byte": [
        by_loop,
        lambda p, first: torch.zeros(256).index_add(0, first, p),
        lambda p, first: torch.bincount(first, p, minlength=256),
    ],
    "fewest_tokens": [by_recursion, lambda word, known: len(next(ways(word, known)))],
    "all_spellings": [from_the_left, lambda word, p: torch.tensor(each(word, p)).sum()],
}
WRONG = [
    ("next_byte", lambda p, first: p.clone(), "each token"),
    ("next_byte", lambda p, first: torch.bincount(first, p), "all 256"),
    ("next_byte", without_repeats, "Only one token"),
    ("next_byte", likeliest, "likeliest token"),
    ("next_byte", lambda p, f: f.bincount(minlength=256) / len(f), "counts the tokens"),
    ("fewest_tokens", lambda word, known: len(word), "the most tokens"),
    ("fewest_tokens", longest_first, "longest token"),
    ("fewest_tokens", longest_last, "longest token"),
    ("fewest_tokens", longest_anywhere, "Expected"),
    ("fewest_tokens", lambda word, known: by_recursion(word, known) - 1, "cuts"),
    ("fewest_tokens", lambda word, known: len([*ways(word, known)]), "of spellings"),
    ("fewest_tokens", lambda word, known: 1 if word in known else 2, "Expected"),
    ("all_spellings", lambda word, p: max(each(word, p)), "likeliest"),
    ("all_spellings", lambda word, p: each(word, p)[-1], "only one spelling"),
    ("all_spellings", lambda word, p: torch.tensor(each(word, p)).mean(), "mean"),
    ("all_spellings", lambda word, p: sum(each(word, p, sum)), "multiply"),
    ("all_spellings", lambda word, p: math.log(from_the_left(word, p)), "logarithm"),
    ("all_spellings", lambda word, p: sum(each(word, p)[:2]), "aaaa"),
]


@pytest.mark.parametrize("name", RIGHT)
def test_accepts_right_answers(name):
    for answer in RIGHT[name]:
        verdict = check(name, answer)
        assert verdict.message == "Correct."


@pytest.mark.parametrize(("name", "answer", "words"), WRONG)
def test_names_the_mistake(name, answer, words):
    verdict = check(name, answer)
    assert not verdict
    assert words in verdict.message
