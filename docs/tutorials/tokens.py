# %% [markdown]
r"""
# Tokens

Our models have read one character at a time. Large language models read longer pieces, which are
often whole words. A **tokenizer** is the program that cuts a text into those tokens, and joins them
again. Here you build one that learns its pieces from Shakespeare. It cuts a line like this, where `_` is a space:

> {{ cut_line }}

Then you measure how much better a small GPT learns from these tokens than from characters. At the end, your
tokenizer reads GPT-2's published file, and gives GPT-2's own token numbers.

## Start from bytes

Characters make a text long, and a GPT does the same work at every position. Whole words make it
short, but no list of words is complete: a new name would have no token. Even a list of characters
fails on the first one that the training text lacked.

A computer stores text as **bytes**, which are whole numbers from 0 to 255. The usual rule for that is
**UTF-8**. It gives an English letter one byte, and other characters up to four. So a vocabulary of
just 256 tokens can spell every text in every language.
"""

# %%
import math
import re
import time
from collections import Counter, defaultdict
from itertools import islice, pairwise

import matplotlib.pyplot as plt
import torch

import scratchdl as sd
from scratchdl import layers

plt.style.use(sd.plots.STYLE)

for character in "aé語🙂":
    print(character, list(character.encode("utf-8")))

# %% [markdown]
r"""
## Merge the commonest pair

Bytes make a text even longer than characters do. **Byte-pair encoding**, or BPE, shortens it by repeating two actions:

1. Count each pair of neighbouring tokens.
2. Make the commonest pair into one new token, everywhere. This is a **merge**.

Each merge adds one token to the vocabulary, and can build on earlier merges. Philip Gage invented this to
compress files, and Sennrich, Haddow and Birch brought it to neural networks (arXiv:1508.07909).

We keep each token as a Python `bytes` object, such as `b"th"`, so `+` joins two of them. `show` draws
a bar between tokens, and writes a space as `_`.
"""


# %%
def single_bytes(text):
    return [bytes([byte]) for byte in text.encode("utf-8")]


def merge(tokens, pair):
    merged = []
    for token in tokens:
        if merged and (merged[-1], token) == pair:
            merged[-1] += token
        else:
            merged.append(token)
    return merged


def show(tokens):
    names = [token.decode("utf-8", "backslashreplace") for token in tokens]
    return "|".join(names).replace(" ", "_")


toy = single_bytes("sing a ringing thing")
print(show(toy))
for _ in range(3):
    [(commonest, _)] = Counter(pairwise(toy)).most_common(1)
    toy = merge(toy, commonest)
    print(show(toy))

# %% [markdown]
r"""
Two merges found *ing*, with no knowledge of English. But the third joined it to the space that follows.
Go on like that, and the vocabulary fills with copies of each word: one before a space, one before a comma,
and so on.

## Keep words apart

So we first split the text into **chunks**, and never merge across two of them. This is called
**pre-tokenization**. We use GPT-2's rule. A chunk is an ending such as *'ll*, or a run of letters, of digits, of other
signs such as punctuation, or of white space (spaces, tabs and line breaks). A single space goes with the chunk that follows it.

The rule is a regular expression, a pattern for Python's `re`. In it, `|` means "or", `?` "perhaps one" and `+`
"one or more". `[0-9]` is any digit, `\s` is white space, and `[^...]` is any character that is not listed.

The pattern names only the ASCII characters, which are those that UTF-8 stores in one byte. So we run it on a copy of the
text, in which every other character is replaced by an ASCII one of the same kind: *é* becomes the letter *a*. Then we cut
the real text at the same places.
"""

# %%
CHUNK = re.compile(
    r"'s|'t|'re|'ve|'m|'ll|'d"
    r"| ?[A-Za-z]+| ?[0-9]+| ?[^\sA-Za-z0-9]+"
    r"|\s+(?!\S)|\s+",  # a run of spaces leaves its last for the next word
    re.ASCII,
)


def stand_in(character):
    if character.isascii():
        return character
    if character.isalpha():
        return "a"
    if character.isnumeric():
        return "0"
    return "\t" if character.isspace() else "!"


def chunks(text):
    matches = CHUNK.finditer("".join(map(stand_in, text)))
    return [text[match.start() : match.end()] for match in matches]


print(chunks("We'll meet at the café at 10!"))

# %% [markdown]
r"""
## Learn the merges

To count every pair again after every merge would take minutes. Two things make it quick. We keep each
different chunk once, with the number of times that it occurs. And a merge changes only the chunks that
hold its pair, so we take their pairs out of the counts, merge, and put their new pairs in.

A tokenizer learns from data, as a model does, so it must not see the test text either.
"""


# %%
def learn_merges(text, count):
    times = Counter(chunks(text))
    spelling = {chunk: single_bytes(chunk) for chunk in times}
    pairs, holders, merges = Counter(), defaultdict(set), []

    def tally(chunk, sign):
        for pair in pairwise(spelling[chunk]):
            pairs[pair] += sign * times[chunk]
            holders[pair].add(chunk)

    for chunk in times:
        tally(chunk, +1)
    while len(merges) < count and any(pairs.values()):
        best = max(pairs, key=pairs.get)
        merges.append(best)
        for chunk in sorted(holders[best]):
            tally(chunk, -1)
            spelling[chunk] = merge(spelling[chunk], best)
            tally(chunk, +1)
    return merges


text = sd.load_shakespeare()
if text == sd.load_shakespeare(sample=True):  # offline, keep it short
    text = text[:80_000]
cut = len(text) * 9 // 10
train_text, test_text = text[:cut], text[cut:]

merges = learn_merges(train_text, 768)
print("first:", *[show(pair) for pair in merges[:12]])
print("last: ", *[show(pair) for pair in merges[-6:]])

# %% [markdown]
r"""
The first merges are the commonest pairs of English. The last are rarer pieces, and some belong to this text alone, such as a
speaker's name.

## Encode and decode

The merges are all that a tokenizer has to store. Its vocabulary is the 256 bytes and then one token for each merge, and
a token's number, its **id**, is its index in that list.

To **encode** a text is to turn it into ids. We split each chunk into bytes, and make the merges in the order in which
they were learned. Most merges do not apply to a given chunk, so we look for the earliest one that does, until there is
none. To **decode**, we join the tokens' bytes. A model may write bytes that spell no character, and those become the sign �.
"""


# %%
class Tokenizer:
    def __init__(self, merges, alphabet=range(256)):
        self.rank = {pair: place for place, pair in enumerate(merges)}
        self.vocabulary = [bytes([byte]) for byte in alphabet]
        self.vocabulary += [left + right for left, right in merges]
        self.id = {token: j for j, token in enumerate(self.vocabulary)}

    def spell(self, chunk):
        tokens = single_bytes(chunk)
        while known := [p for p in pairwise(tokens) if p in self.rank]:
            tokens = merge(tokens, min(known, key=self.rank.get))
        return tokens

    def split(self, text):
        found = chunks(text)
        spelling = {chunk: self.spell(chunk) for chunk in set(found)}
        return [token for chunk in found for token in spelling[chunk]]

    def encode(self, text):
        return [self.id[token] for token in self.split(text)]

    def decode(self, ids):
        joined = b"".join(self.vocabulary[j] for j in ids)
        return joined.decode("utf-8", errors="replace")


bpe = Tokenizer(merges)
line = "Speak the speech, I pray you"
print(show(bpe.split(line)))
print(bpe.encode(line))

# %% [markdown]
r"""
### Watch the merges form

The first merges of the list make a tokenizer too. Here is the same line, as the list grows.
"""

# %% name="merges" alt="One line of text, drawn six times as a row of coloured boxes with one box for each token. With no merges, every character has its own box. Further down the boxes join, until the common words are whole."
stages = [0, 4, 16, 64, 256, 768]
plt.figure(figsize=(6, 3))
for row, stage in enumerate(stages):
    left = 0
    for place, piece in enumerate(Tokenizer(merges[:stage]).split(line)):
        colour = ["#bfe0f5", "#fbdca3"][place % 2]
        plt.barh(row, len(piece), 0.75, left - 0.5, color=colour)
        left += len(piece)
    for place, character in enumerate(line.replace(" ", "_")):
        plt.text(place, row, character, size=14, ha="center", va="center")
plt.yticks(range(len(stages)), stages, size=12)
plt.ylabel("merges", size=12)
plt.xticks([])
plt.axis([-0.8, len(line) - 0.2, len(stages) - 0.4, -0.6])
plt.grid(False)
plt.show()

# %% [markdown]
r"""
Common words become one token, and rarer ones stay in pieces. Such pieces are called **subwords**.

### Any text survives

A merge only joins bytes, and never drops or changes one. So decoding gives back just what was encoded, even in a
writing system that the tokenizer has never seen. Such a text just needs more tokens.
"""

# %%
samples = {
    "the test text": test_text,
    "Python": "for i in range(10):\n\tprint(i ** 2)  \r\n",
    "Greek": "Να ζει κανείς ή να μη ζει;",
    "Japanese": "生きるべきか、死ぬべきか",
    "emoji": "🎭💀🗡️",
}
print("               same  tokens a character")
for name, sample in samples.items():
    encoded = bpe.encode(sample)
    is_same = bpe.decode(encoded) == sample
    print(f"{name:<14} {is_same!s:<5} {len(encoded) / len(sample):.2f}")

# %% tags=["build"]
import html

from site_build import (
    expect,
    expect_correct,
    expect_on_full_data,
    quote,
    run_details,
    table,
)

expect(show(toy) == "s|ing_|a|_|r|ing|ing_|t|h|ing", "the toy's merges")
for sample in samples.values():
    expect(bpe.decode(bpe.encode(sample)) == sample, "any text survives")
for name in "Greek", "Japanese", "emoji":
    expect(len(bpe.encode(samples[name])) > len(samples[name]), "it suffers")
expect_on_full_data(
    {b" the", b" you"} <= set(bpe.split(line))
    and len(bpe.split(" speech")) > 1,
    "common words are whole, and rarer ones are in pieces",
)
expect_on_full_data(
    any((a + b).isupper() and len(a + b) > 2 for a, b in merges[-6:]),
    "a speaker's name is among the last merges",
)
expect(text.isascii(), "each character is one byte")
quote(
    cut_line=" ".join(
        f"<code>{html.escape(show([token]))}</code>"
        for token in bpe.split(line)
    ),
    bytes_a_token=f"{len(test_text) / len(bpe.encode(test_text)):.1f}",
)

# %% [markdown]
r"""
A tokenizer shortens only text that is like its own training text. In another language, the same window holds far less text,
and the same sentence takes far more work.

## Bits per byte

Do tokens make a better model? The loss cannot tell us, because it is a mean over tokens, and tokens differ in size. Suppose that
one model gives each of the four characters of "king" a probability of $1/2$, and another gives the one token "king" a
probability of $1/16$. Their losses are $\log 2$ and $\log 16$, so the second is four times the first. Yet both give the word the same
[likelihood](next-letter.py#the-likelihood-of-a-text), so they are equally good.

So we add up the loss over the whole text, and divide by something that no tokenizer can change: the text's
number of bytes, $B$. By custom the logarithm has base 2, which makes the unit the **bit**. The result is **bits per byte**:

$$\text{bits per byte} = -\frac{1}{B} \sum_t \log_2 p(x_t \mid x_1, \dots, x_{t-1})$$

Both models of "king" need 4 bits for its 4 bytes, so both get 1. A blind guess among 256 bytes gets 8, which is the size of a byte in a file.
Since $\log_2 p = \log p / \log 2$, a mean loss of $L$ nats over $n$ tokens is $n L / (B \log 2)$ bits per byte.

One more thing could be unfair. At the start of a window a model has almost no context, and a model of characters
starts more windows in the same text. So our windows overlap by half, and we score only the second half of each. That
scores every token once, apart from a few at the two ends of the text.
"""

# %%
T = 32


def score(model, tokenizer, text):
    """The loss in nats a token, and in bits per byte."""
    ids = torch.tensor(tokenizer.encode(text))
    nats, scored = 0.0, []
    for windows in ids.unfold(0, T + 1, T // 2).split(64):
        X, y = windows[:, :-1], windows[:, 1 + T // 2 :]
        log_P = sd.log_softmax(model.logits(X)[:, T // 2 :])  # (n, T / 2, k)
        nats -= log_P.gather(2, y[:, :, None]).sum().item()
        scored += y.flatten().tolist()
    B = sum(len(tokenizer.vocabulary[j]) for j in scored)
    return nats / len(scored), nats / (B * math.log(2))


blind = sd.Sequential(layers.Embedding(256, 256))
blind.layers[0].weight.zero_()  # all its logits are equal
_, blind_bits = score(blind, Tokenizer([]), test_text[:1000])
print(f"a blind guess: {blind_bits:.2f} bits per byte")

# %% [markdown]
r"""
## Characters against tokens

We train [the small GPT](small-gpt.py#assemble-it), cut down to one block so that a run takes seconds. Each character of our
text is one byte, so a tokenizer with no merges, and only the bytes that occur, gives the characters.

A comparison can hold only some things equal. Here every model **reads the same amount of text**, two fifths of an
epoch, in batches of 16 windows of 32 tokens. A BPE token covers {{ bytes_a_token }} bytes on average, so that model takes fewer
steps, and its window holds more text. But each step costs more, since the last layer must score 1,024 tokens.

It also has far more parameters, in its embedding and its last layer. So we add a third model: one of characters, made wider
until it has as many. Each model has the best of three learning rates, chosen on a held-out part of the training text.

The package has no tokenizer, but [`sd.Text`][scratchdl.Text] takes a list of ids in place of a string.
"""


# %%
def make_gpt(k, d):
    attention = layers.SelfAttention(d, 4, causal=True)
    mlp = layers.Linear(d, 4 * d), layers.GELU(), layers.Linear(4 * d, d)
    return sd.Sequential(
        layers.Embedding(k, d),
        layers.Positions(T, d),
        layers.Residual(layers.LayerNorm(d), attention),
        layers.Residual(layers.LayerNorm(d), *mlp),
        layers.LayerNorm(d),
        layers.Linear(d, k, bias=False),
        seed=1,
    )


def fit(tokenizer, d, lr):
    k = len(tokenizer.vocabulary)
    data = sd.Text(tokenizer.encode(train_text), T, classes=range(k))
    batches = sd.Batches(data, 16, shuffle=True, seed=1)
    model, steps, losses = make_gpt(k, d), len(batches) * 2 // 5, []
    model.classes = data.classes  # for sd.generate
    settings = {"betas": (0.9, 0.99), "weight_decay": 0.1}
    optimizer = sd.AdamW(model.parameters(), lr, **settings)
    schedule = sd.warm_up(0.05, then=lambda done: 1 - done)
    for X, y in islice(batches, steps):
        loss, _ = model.backprop(X, y)
        optimizer.lr = lr * schedule(len(losses) / steps)
        optimizer.step()
        losses.append(loss.item())
    return model, losses


characters = Tokenizer([], alphabet=sorted(set(text.encode("utf-8"))))
rivals = {  # the tokenizer, the width and the learning rate
    "BPE": (bpe, 48, 0.02),
    "characters": (characters, 48, 0.02),
    "characters, wide": (characters, 96, 0.01),
}
models, curves, scores = {}, {}, {}
start = time.perf_counter()
for name, (its_tokenizer, width, lr) in rivals.items():
    models[name], curves[name] = fit(its_tokenizer, width, lr)
    scores[name] = score(models[name], its_tokenizer, test_text)
    print(f"{name:<17} {scores[name][1]:.2f} bits per byte")
seconds = time.perf_counter() - start

# %% tags=["build"]
run_details("seed 1", seconds)
sizes, work = {}, {}
for name, (its_tokenizer, width, _) in rivals.items():
    sizes[name] = sum(theta.numel() for theta in models[name].parameters())
    # For one position: the block's weights, its attention, and the last layer.
    each = width * (12 * width + 2 * T + len(its_tokenizer.vocabulary))
    work[name] = each * len(curves[name])
table(
    ["Model", "Parameters", "Steps", "Work", "Test loss", "Bits per byte"],
    [
        [
            name[0].upper() + name[1:],
            f"{sizes[name]:,}",
            f"{len(curves[name])}",
            f"{work[name] / work['BPE']:.1f}",
            f"{loss:.2f}",
            f"{bits:.2f}",
        ]
        for name, (loss, bits) in scores.items()
    ],
)
(bpe_loss, bpe_bits), (plain_loss, plain_bits), (_, wide_bits) = (
    scores.values()
)
expect(abs(blind_bits - 8) < 1e-3, "a blind guess takes 8 bits")
expect(0.9 < sizes["characters, wide"] / sizes["BPE"] < 1.1, "of a size")
for holds, claim in [
    (0.9 < work["characters"] / work["BPE"] < 1.1, "the work is equal"),
    (bpe_loss > 1.5 * plain_loss, "the loss favours characters"),
    (bpe_bits < plain_bits - 0.05, "bits per byte favour BPE"),
    (wide_bits < plain_bits - 0.03, "the wide one closes some of the gap"),
]:
    expect_on_full_data(holds, f"{claim}: {scores}, {work}")
quote(
    bpe_bits=f"{bpe_bits:.2f}",
    plain_bits=f"{plain_bits:.2f}",
    wide_bits=f"{wide_bits:.2f}",
    wide_work=f"{work['characters, wide'] / work['BPE']:.1f}",
)

# %% [markdown]
r"""
"Work" counts the multiplications in the matrix products of a whole run, with the BPE model's as 1. Here are the
training losses of the first two, in both units.
"""

# %% alt="Two plots of the training loss against the bytes read. In nats a token, the model of characters lies far below the BPE model. In bits per byte the order is reversed, and the BPE model is the lower."
_, (by_token, by_byte) = plt.subplots(1, 2, figsize=(6, 3))
for name, style in ("BPE", "-"), ("characters", "--"):
    token_size = len(train_text) / len(rivals[name][0].encode(train_text))
    smooth = torch.tensor(curves[name]).unfold(0, 10, 1).mean(dim=1)  # of 10
    read = (torch.arange(len(smooth)) + 5) * 16 * T * token_size / 1000
    by_token.plot(read, smooth, style, label=name)
    by_byte.plot(read, smooth / (token_size * math.log(2)), style)
by_token.set(xlabel="thousands of bytes read", ylabel="nats a token")
by_byte.set(xlabel="thousands of bytes read", ylabel="bits per byte")
by_token.legend()
plt.show()

# %% [markdown]
r"""
By the loss, characters seem far better. In bits per byte, BPE wins: {{ bpe_bits }} against {{ plain_bits }}, for the same text
and about the same work. **Never compare losses across tokenizers.** The same goes for perplexities.

If we hold the parameters equal in place of the work, the gap narrows. The wide model reaches {{ wide_bits }}, but it needs {{ wide_work }} times
the work for that. So what tokens give here is more learning for the same work. These are short runs of tiny models, with one seed. A vocabulary
can also be too large for its text, since a rare token's rows
in the embedding and the last layer get few examples to learn from.

[`sd.generate`][scratchdl.generate] takes a list of ids too. Neither model has had time to learn much. Notice that
the BPE model can still invent words, by joining pieces.
"""

# %%
for name, length in ("BPE", 50), ("characters", 120):
    its_tokenizer = rivals[name][0]
    prompt = its_tokenizer.encode("I will")
    ids = sd.generate(models[name], prompt, length, temperature=0.8, seed=1)
    print(f"{name}:", *its_tokenizer.decode(ids).split())

# %% [markdown]
r"""
## What tokens hide

A model gets only the ids, and never the bytes inside a token. Look at what that does:
"""

# %%
for phrase in " king", "king", " King", " KING", "the king", "the ":
    print(f"{show(bpe.split(phrase)):<10} {bpe.encode(phrase)}")

# %% tags=["build"]
kings = [bpe.encode(form) for form in (" king", "king", " King", " KING")]
expect_on_full_data(
    len(kings[0]) == 1 and all(kings[0][0] not in k for k in kings[1:]),
    "the other forms do not hold the word's token",
)
expect(bpe.split("the ")[-1] == b" ", "a last space stands alone")

# %% [markdown]
r"""
- One word has different ids with a capital, or with no space before it. The model must learn that they are related.
- Nothing in an id says which letters it holds. That makes it harder for a model to count letters, or to spell backwards.
- A prompt that ends with a space ends with a token that seldom comes before a word, since words bring their own
  space. The model then tends to go on badly.

## GPT-2's own ids

GPT-2's tokenizer is the one that you have built, with 50,000 merges. OpenAI published them as a text file, with one
merge on each line. It writes a byte as the character with that number, which in Python is `chr(byte)`. But 68 of those characters
are blank or invisible, so their bytes are written as `chr(256)`, `chr(257)` and so on. A space becomes `Ġ`. Those 68 also come last
among the single bytes' ids.

Here we read the first lines of that file. The first merge has the id 256. The seventh makes " the", whose id is therefore $256 + 6$.
"""


# %%
def gpt2_tokenizer(published):
    visible = [*range(33, 127), *range(161, 173), *range(174, 256)]
    hidden = [byte for byte in range(256) if byte not in visible]
    byte_of = {chr(byte): byte for byte in visible}
    byte_of |= {chr(256 + i): byte for i, byte in enumerate(hidden)}
    pairs = [
        tuple(bytes(byte_of[sign] for sign in part) for part in row.split())
        for row in published.splitlines()[1:]
    ]
    return Tokenizer(pairs, alphabet=visible + hidden)


FIRST_LINES = "#version: 0.2\nĠ t\nĠ a\nh e\ni n\nr e\no n\nĠt he\n"
print(gpt2_tokenizer(FIRST_LINES).encode("in the"))

# %% tags=["build"]
expect(gpt2_tokenizer(FIRST_LINES).encode(" the") == [256 + 6], "it is 262")

# %% [markdown]
r"""
The whole file is about half a megabyte. This page downloads nothing, so to try it, run `pip install huggingface_hub`,
and then:

```{ .python .no-copy }
from huggingface_hub import hf_hub_download

path = hf_hub_download("openai-community/gpt2", "merges.txt")
with open(path, encoding="utf-8") as file:
    gpt2 = gpt2_tokenizer(file.read())
print(gpt2.encode("Hello world"))  # [15496, 995]
```

One of the project's tests runs this page's code on that file. It checks that the ids are those of Hugging Face's
tokenizer, on English, on code, on many writing systems and on odd white space.

The bytes and the merges make 50,256 tokens, and [GPT-2 has one more](small-gpt.py#these-layers-are-gpt-2). It is a **special
token**, written `<|endoftext|>`, which stands between two documents. No merge makes it: the program that prepares the data
adds its id. Chat models use special tokens to mark who is speaking. If a text holds the characters `<|endoftext|>`, your
tokenizer encodes them as ordinary text. So no text can produce a special token's id.

## Exercises

**1. The next byte.** A model gives the `(k,)` probabilities `p` of the next token. The `(k,)` integers `first` hold each
token's first byte. Write `next_byte(p, first)`, which returns the `(256,)` probabilities of the next byte that the model
writes. Check it with [`check_next_byte`][scratchdl.exercises.check_next_byte].

??? tip "Hint"
    If "a", "an" and "the" have the probabilities 0.2, 0.3 and 0.5, how likely is the byte *a*?

??? success "Solution"
    Only one token comes next, so the probabilities of all the tokens that begin with a byte add up. It is the same
    sum as in [an embedding's gradient](next-letter.py#an-embedding).
"""


# %% tags=["solution"]
def next_byte(p, first):
    return p @ sd.one_hot(first, 256)


print(sd.exercises.check_next_byte(next_byte))

# %% [markdown]
r"""
**2. The shortest spelling.** BPE follows its merges, and does not search for the fewest tokens. Write
`fewest_tokens(word, vocabulary)`, the smallest number of tokens that spell `word`. The word is `bytes`, and the vocabulary is a set of
`bytes` that includes each single byte of the word. Check it with
[`check_fewest_tokens`][scratchdl.exercises.check_fewest_tokens]. Does BPE ever use more tokens?

??? tip "Hint"
    Taking the longest token first can fail. Find the answer for the word's first byte, then for its first two, and so
    on. Each spelling is a shorter spelling and one last token.

??? success "Solution"
    For each place where a token could end, try every last token, and look up the best way to reach its start. To build an answer from stored answers
    to smaller questions is called **dynamic programming**. BPE is sometimes longer, but not by much.
"""


# %% tags=["solution"]
def fewest_tokens(word, vocabulary):
    fewest = [0]  # for word[:0], word[:1], and so on
    for end in range(1, len(word) + 1):
        starts = [t for t in range(end) if word[t:end] in vocabulary]
        fewest.append(1 + min(fewest[t] for t in starts))
    return fewest[-1]


print(sd.exercises.check_fewest_tokens(fewest_tokens))
by_merges = len(bpe.encode(test_text))
by_search = sum(
    fewest_tokens(chunk.encode(), bpe.id) for chunk in chunks(test_text)
)
print(f"test text: {by_merges:,} tokens by BPE, {by_search:,} at best")

# %% [markdown]
r"""
**3. Every spelling counts.** A model can write "an" as one token or as two, but `score` counts only the spelling that
the tokenizer chose. Take a simple model that ignores the context: the dict `p` gives each token its probability. Write
`all_spellings(word, p)`, the sum of the likelihoods of all the ways to spell the `bytes` of `word`. Check it with
[`check_all_spellings`][scratchdl.exercises.check_all_spellings]. Was our comparison too kind to BPE, or too hard on it?

??? tip "Hint"
    With $p(\text{a}) = 0.5$, $p(\text{n}) = 0.2$ and $p(\text{an}) = 0.3$, the answer for "an" is
    $0.5 \cdot 0.2 + 0.3$. Go from left to right, as in exercise 2.

??? success "Solution"
    Multiply along a spelling, and add over spellings. The sum is at least as large as any one of its terms, so
    a BPE model's true bits per byte can only be lower than we measured. Characters have just one spelling. So the
    comparison was, if anything, too hard on BPE.
"""


# %% tags=["solution"]
def all_spellings(word, p):
    total = [1.0]  # for word[:0], word[:1], and so on
    for end in range(1, len(word) + 1):
        ways = [total[t] * p.get(word[t:end], 0) for t in range(end)]
        total.append(sum(ways))
    return total[-1]


print(sd.exercises.check_all_spellings(all_spellings))

# %% tags=["build"]
expect_on_full_data(
    0.95 * by_merges < by_search < by_merges, "BPE is a little longer"
)
expect_correct(
    sd.exercises.check_next_byte(next_byte),
    sd.exercises.check_fewest_tokens(fewest_tokens),
    sd.exercises.check_all_spellings(all_spellings),
)
