"""The tokenizer of the Tokens tutorial, taken from the page's own source."""

import ast
import random
import re
import sys
import unicodedata
from collections import Counter
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import pytest

import scratchdl as sd

PAGE = (Path(__file__).parents[1] / "docs/tutorials/tokens.py").read_text("utf-8")
NAME = "openai-community/gpt2"
AWKWARD = [
    "",
    " ",
    "  two before, three after   ",
    "tabs\t\tand \t\n\n\n lines\r\n\r\n",
    "I'll say 'tis Tom's, DON'T you'd've ''s ’s",
    "naïve cafe\u0301 ǅ ß İ ſ 'ſ 'é",
    "x² ½ Ⅷ ٣٤٥ 三十3 1,234.5e-6 12345678901234567890",
    "snake_case __init__ a_1 <|endoftext|>",
    "生きるべきか、死ぬべきか 한국어 שָׁלוֹם مرحبا नमस्ते ภาษาไทย",
    "👩\u200d👩\u200d👧 🇬🇷 🗡\ufe0f 𝔘𝔫𝔦",
    "a\xa0b \xa0 c\u2003\u2003d\u3000\u2028e\x85\x85f\u200bg\ufeff",
    "\0\x01 \x1c\x1c\x1d a\x1e\x1f \x7f\x0b\x0c\xad\ufffd",
    "a" * 301 + "!" * 77 + " " * 50 + "\n" * 9,
]


@pytest.fixture(scope="module")
def page():
    """Its imports, definitions and constants. Nothing trains."""

    def is_kept(node):
        if isinstance(node, ast.Assign):
            return ast.unparse(node.targets[0]).isupper()
        if isinstance(node, ast.Import | ast.ImportFrom):
            return ast.unparse(node).split()[1] in sys.stdlib_module_names
        return isinstance(node, ast.FunctionDef | ast.ClassDef)

    tree, names = ast.parse(PAGE), {}
    tree.body = list(filter(is_kept, tree.body))
    exec(compile(tree, "tokens.py", "exec"), names)
    return SimpleNamespace(**names)


def jumbles(count):
    """Short stretches of the awkward texts, side by side in a random order."""
    choose = random.Random(1)
    pieces = [text[t : t + 2] for text in AWKWARD[:-1] for t in range(len(text))]
    return ["".join(choose.choices(pieces, k=12)) for _ in range(count)]


def test_each_merge_is_a_commonest_pair_when_all_are_counted_again(page):
    text = sd.load_shakespeare(sample=True)[:3000] + "".join(AWKWARD)
    merges = page.learn_merges(text, 100)
    assert len(merges) == 100
    spellings = list(map(page.single_bytes, page.chunks(text)))
    for pair in merges:
        counts = Counter(p for tokens in spellings for p in pairwise(tokens))
        assert counts[pair] == max(counts.values())
        spellings = [page.merge(tokens, pair) for tokens in spellings]
    assert page.Tokenizer(merges).split(text) == [t for s in spellings for t in s]


def test_learning_stops_when_no_pair_is_left(page):
    assert page.learn_merges("aaaa", 10) == [(b"a", b"a"), (b"aa", b"aa")]
    assert page.learn_merges("", 10) == []


def test_any_text_survives_the_round_trip(page):
    tokenizer = page.Tokenizer(page.learn_merges("".join(AWKWARD[::2]), 200))
    for text in AWKWARD + jumbles(200):
        assert tokenizer.decode(tokenizer.encode(text)) == text


@pytest.mark.slow
def test_with_gpt2s_merges_the_ids_are_hugging_faces(page, capsys):
    transformers = pytest.importorskip("transformers")
    try:
        theirs = transformers.AutoTokenizer.from_pretrained(NAME)
    except OSError as reason:
        pytest.skip(str(reason))  # which in CI is a failure

    (snippet,) = re.findall(r"(?s)```\{ \.python \.no-copy \}\n(.*?)```", PAGE)
    names = {"gpt2_tokenizer": page.gpt2_tokenizer}
    exec(snippet, names)
    assert snippet.endswith(f"  # {capsys.readouterr().out}")
    assert Path(names["path"]).read_text("utf-8").startswith(page.FIRST_LINES)
    ours = names["gpt2"]
    assert len(ours.vocabulary) == theirs.eos_token_id == len(theirs) - 1

    # Only old characters: the two may follow different versions of Unicode.
    old = [
        character
        for character in map(chr, range(sys.maxunicode + 1))
        if unicodedata.ucd_3_2_0.category(character) not in ("Cn", "Co", "Cs")
    ]
    every_kind = "".join(f"{c}'s " for c in old if unicodedata.category(c) != "Lo")
    prose = sd.load_shakespeare(sample=True)
    for text in [*AWKWARD, *jumbles(2000), prose, PAGE, every_kind, "".join(old[::20])]:
        ids = ours.encode(text)
        assert ids == theirs.encode(text, split_special_tokens=True), text[:80]
        assert ours.decode(ids) == text
