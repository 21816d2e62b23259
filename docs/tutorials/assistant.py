# %% [markdown]
r"""
# An assistant

A GPT continues text. It does not answer questions: after a question it may well write
another question. Here you turn a GPT into an assistant, in the three stages that large
ones go through. You pre-train it on plain text, fine-tune it on a teacher's answers,
and then train it by reward.

Our assistant has one job, which is to add two numbers. Its teacher is careless, so
after fine-tuning the model gets only {{ before }} of new sums right. Then it is told just
whether its own answers are right or wrong, and it reaches {{ after }}:

{{ climb }}

The last stage needs one new gradient, and you know most of it already: it is $P - Y$.

## Sums as text

There are 10,000 sums of two numbers below 100. We train on 8,000. Settings were chosen
on a validation set of 1,000, and the last 1,000 are the test set.

Each character is a token. A question starts with `?`, and its answer has three digits.
We write the answer *backwards*, so 85 is first `085` and then `580`. The model then
starts with the ones digit, as you do on paper. If the two ones digits add up to ten or
more, as in 47 + 38, it must carry a 1: add it to the tens.
"""

# %%
import copy
import os
import random
import time
from itertools import product

import matplotlib.pyplot as plt
import torch

import scratchdl as sd
from scratchdl import layers

plt.style.use(sd.plots.STYLE)

VOCABULARY = "0123456789+=?."


def seeded(seed):
    return torch.Generator().manual_seed(seed)


def encode(lines):
    return torch.tensor([list(map(VOCABULARY.index, line)) for line in lines])


def decode(tokens):
    return "".join(VOCABULARY[token] for token in tokens)


def backwards(number):
    return f"{number:03}"[::-1]


def ask(sums, start="?"):
    """The (n, 7) tokens of the questions."""
    return encode(f"{start}{a:02}+{b:02}=" for a, b in sums)


def solve(sums):
    """The (n, 3) tokens of the right answers."""
    return encode(backwards(a + b) for a, b in sums)


order = torch.randperm(10_000, generator=seeded(0)).tolist()
all_sums = [divmod(number, 100) for number in order]
train_sums, test_sums = all_sums[:8000], all_sums[9000:]
validation_sums = all_sums[8000:9000]
print(decode(ask([(47, 38)])[0]), decode(solve([(47, 38)])[0]))

# %% [markdown]
r"""
## Pre-train a base model

In place of the internet, our plain text is a school book. Some of its lines are worked
examples, which start with a full stop. Others come from lists of exercises, where each
question is followed by the next question. Like any school book it repeats the easy
sums, those with nothing to carry. They give the model an easy place to start.
"""


# %%
def carries(a, b):
    return a % 10 + b % 10 > 9


easy = [(a, b) for a, b in train_sums if a + b < 100 and not carries(a, b)]
worked = train_sums + 3 * easy
examples = torch.cat([ask(worked, "."), solve(worked)], dim=1)
unsolved = ask(train_sums[:3000]).view(1500, 14)[:, :10]
book = torch.cat([examples, unsolved])  # (lines, 10)
print(decode(examples[0]), decode(unsolved[0]), sep="\n")

# %% [markdown]
r"""
The network is [the small GPT](small-gpt.py#assemble-it) with one narrow block, and it
trains in the same way, to predict each next token. `fit` trains a copy, so that we keep
the model of every stage.
"""


# %%
def make_gpt(k, d, seed):
    attention = layers.SelfAttention(d, 4, causal=True)
    mlp = layers.Linear(d, 4 * d), layers.GELU(), layers.Linear(4 * d, d)
    return sd.Sequential(
        layers.Embedding(k, d),
        layers.Positions(9, d),
        layers.Residual(layers.LayerNorm(d), attention),
        layers.Residual(layers.LayerNorm(d), *mlp),
        layers.LayerNorm(d),
        layers.Linear(d, k, bias=False),
        seed=seed,
    )


def fit(start, X, y, steps, lr, seed):
    model, generator = copy.deepcopy(start), seeded(seed)
    settings = {"betas": (0.9, 0.99), "weight_decay": 0.1}
    optimizer = sd.AdamW(model.parameters(), lr, **settings)
    schedule = sd.warm_up(0.05, then=lambda done: 1 - done)
    for step in range(steps):
        rows = torch.randint(len(X), (64,), generator=generator)
        model.backprop(X[rows], y[rows])
        optimizer.lr = lr * schedule(step / steps)
        optimizer.step()
    return model


def pre_train(seed):
    model = make_gpt(len(VOCABULARY), 32, seed)
    return fit(model, book[:, :-1], book[:, 1:], 1000, 0.02, seed)


base = pre_train(seed=1)

# %% [markdown]
r"""
A model that has only been pre-trained is a **base model**. To get its answer, we let it
write three tokens. With a generator, `reply`
[samples](next-letter.py#write-with-the-table) each token. Without one it takes the
likeliest, which is [greedy decoding](next-letter.py#temperature). An answer counts as
right only if all three tokens are, and `accuracy` uses greedy decoding.
"""


# %%
def reply(model, questions, generator=None):
    """The (n, 3) tokens that the model writes next."""
    X = questions
    for _ in range(3):
        P = sd.softmax(model.logits(X)[:, -1])  # (n, k)
        if generator is None:
            token = P.argmax(dim=1, keepdim=True)
        else:
            token = torch.multinomial(P, 1, generator=generator)
        X = torch.cat([X, token], dim=1)
    return X[:, -3:]


def matches(answers, wanted):
    return (answers == wanted).all(dim=1).float()


def accuracy(model, sums, start="?"):
    answers = reply(model, ask(sums, start))
    return matches(answers, solve(sums)).mean().item()


def show(model, start="?"):
    sums = [(21, 34), (47, 38), (65, 79)]
    answers = reply(model, ask(sums, start))
    for (a, b), answer in zip(sums, answers, strict=True):
        line = decode(ask([(a, b)], start)[0]) + decode(answer)
        print(f"{line}  (right: {backwards(a + b)})")


for mark in ".?":
    show(base, mark)
    print(f"{accuracy(base, test_sums, mark):.1%} of the test sums\n")

# %% tags=["build"]
from site_build import (
    expect,
    expect_correct,
    expect_on_full_data,
    quote,
    run_details,
    table,
)

known = accuracy(base, test_sums, ".")
expect_on_full_data(known > 0.95, f"the base model can add: {known}")
first_tokens = reply(base, ask(test_sums))[:, 0]
expect_on_full_data(
    (first_tokens == VOCABULARY.index("?")).float().mean() > 0.95,
    "the base model follows a question with a question",
)
quote(known=f"{known:.1%}")

# %% [markdown]
r"""
The base model can add: it completes {{ known }} of worked examples that it has never
seen. But ask it a question, and it starts another one. That is no fault. In its book,
this is what follows a question.

## Supervised fine-tuning

So we show it what we want. A teacher answers the training questions, and we
[fine-tune](handwriting.py#fine-tune) on those answers. This is
**supervised fine-tuning** (SFT), also called **instruction tuning**.

Real teachers are people, and people make mistakes. One time in five, ours gives up and
writes `???`. And when it does answer a sum whose ones digits add up to ten or
more, it forgets to carry the 1 eight times in ten.

The loss is on the answer alone, since the user writes the questions and the model need
not learn to write them. Each position's label is the next token. Where that token belongs to the
question, we put the label −100, which [the loss][scratchdl.CrossEntropy] leaves out:
that position's row of $\Delta$ is zero. This is **loss masking**. The answer still
attends to the question, so the model still learns how to read it.
"""


# %%
def teacher(sums, seed, forgets=0.8):
    """The (n, 3) tokens of the teacher's answers."""
    chance, answers = random.Random(seed).random, []
    for a, b in sums:
        lost = 10 if chance() < forgets and carries(a, b) else 0
        answers.append("???" if chance() < 0.2 else backwards(a + b - lost))
    return encode(answers)


def inputs_and_labels(questions, answers):
    X = torch.cat([questions, answers[:, :-1]], dim=1)  # (n, T)
    y = torch.full_like(X, -100)
    y[:, -3:] = answers
    return X, y


def fine_tune(model, seed, forgets=0.8):
    answers = teacher(train_sums, seed, forgets)
    X, y = inputs_and_labels(ask(train_sums), answers)
    return fit(model, X, y, 200, 0.002, seed)


one_X, one_y = inputs_and_labels(ask([(21, 34)]), solve([(21, 34)]))
for token, label in zip(one_X[0], one_y[0].tolist(), strict=True):
    print(VOCABULARY[token], label)

# %%
tuned = fine_tune(base, seed=1)
show(tuned)
print(f"{accuracy(tuned, test_sums):.1%} of the test sums")

# %% [markdown]
r"""
### It learns the teacher's mistakes

Now it answers, but it adds worse than before. Take the test sums that need a carry, and
sort the answers by type. To test the cause, we also fine-tune with a teacher who never
forgets.
"""

# %%
hard_sums = [(a, b) for a, b in test_sums if carries(a, b)]
GIVE_UP = encode(["???"])
kinds = {
    "Right": solve(hard_sums),
    "No carry": solve([(a, b - 10) for a, b in hard_sums]),
    "Gives up": GIVE_UP,
}
well_taught = fine_tune(base, seed=1, forgets=0)
writers = {
    "The teacher": teacher(hard_sums, seed=1),
    "The model, sampled": reply(tuned, ask(hard_sums), seeded(1)),
    "The model, greedy": reply(tuned, ask(hard_sums)),
    "Careful teacher's model, greedy": reply(well_taught, ask(hard_sums)),
}
shares = {
    name: [matches(answers, kind).mean().item() for kind in kinds.values()]
    for name, answers in writers.items()
}

# %% tags=["build"]
table(
    ["Answers by", *kinds],
    [[name, *(f"{s:.0%}" for s in row)] for name, row in shares.items()],
)
by_teacher, sampled, greedy, careful = map(torch.tensor, shares.values())
for holds, claim in [
    ((sampled - by_teacher).abs().max() < 0.25, "it copies the teacher"),
    (sampled[0] > 0.05, "some sampled answers carry"),
    (greedy[1] > 0.75, "greedy decoding forgets to carry"),
    (careful[0] > 0.9, "a careful teacher's model carries"),
]:
    expect_on_full_data(holds, f"{claim}: {shares}")

# %% [markdown]
r"""
The model has learned its teacher well. Sampled, it makes the teacher's mistake about as
often as the teacher does. With greedy decoding it makes it even more often, because the
mistake is the likeliest answer. **Cross-entropy rewards a model for being like its
data, and not for being right.**

We could look for a better teacher. But it is often far easier to check an answer than
to write one. And the table shows that some sampled answers are right. Can we make those
likelier?

## The policy gradient

In **reinforcement learning** (RL), a model acts, and gets a number that says how well
it did: the **reward** $R$. Nobody shows it the right action. The model's probabilities
for its actions are its **policy**. Here an action is an answer $a$, and a checker gives
$R(a) = 1$ if it is right, and 0 if not.

Suppose that a question had just two answers, a right one with probability 0.2 and a
wrong one with 0.8. On average the model would earn $0.2 \cdot 1 + 0.8 \cdot 0 = 0.2$.
That is its **expected reward**, which we want to raise:

$$J = \sum_a p(a)\,R(a)$$

We cannot backpropagate through the checker, or through the choice of a token. But we
need not. For a given answer, $R(a)$ is a fixed number, and only $p(a)$ depends on a
parameter $\theta$:

$$\frac{\partial J}{\partial \theta} = \sum_a R(a)\,\frac{\partial p(a)}{\partial \theta}$$

This sum runs over every possible answer, and a real model has far too many. The way out
is the **log-derivative trick**. The slope of $\log p$ is the slope of $p$ divided by
$p$. So the slope of $p$ is $p$ times the slope of $\log p$:

$$\frac{\partial J}{\partial \theta} = \sum_a p(a)\,R(a)\,\frac{\partial \log p(a)}{\partial \theta}$$

A sum whose terms are weighted by $p(a)$ is an average over the model's own answers. So
we can estimate it: sample $n$ answers, and take the mean of
$R(a)\,\partial \log p(a) / \partial \theta$ over them.

Only the slope of $\log p(a)$ is left. An answer's probability is the
[product of its tokens' probabilities](next-letter.py#the-likelihood-of-a-text). So
$-\log p(a)$ is the cross-entropy summed over the answer's positions, with the model's
own tokens as the labels. Its gradient for the logits is
[the one that you derived](softmax-regression.py#derive-the-gradient), $P - Y$. Our
optimizers go downhill, so we take $L = -J$. For position $t$ of sampled answer $i$,

$$\Delta_{it} = \frac{1}{n}\,R_i\,(P_{it} - Y_{it}).$$

This is the **policy gradient**, and the method is Williams's **REINFORCE**, of 1992. It
is fine-tuning on the model's own answers, with each one weighted by its reward.
"""


# %%
def policy_gradient(model, questions, answers, R):
    """Set every .grad. R has a number for each of the n answers."""
    X, y = inputs_and_labels(questions, answers)
    Z, caches = model.forward(X, training=True)  # (n, T, k)
    P, Y = sd.softmax(Z), sd.one_hot(y, Z.shape[-1])
    weights = R[:, None] * (y != -100)  # (n, T), and 0 on the question
    model.backward(weights[:, :, None] * (P - Y) / len(R), caches)


# %% [markdown]
r"""
### Check it on a tiny case

A gradient check needs the exact $J$. So take a tiny GPT with the tokens 0, 1 and 2, and
one question. It has only $3^3 = 27$ possible answers, and we can add up all of them. We
reward those whose tokens add up to 3.

To get the exact gradient from `policy_gradient`, we give it each answer once, with the
weight $p(a)\,R(a)$. The factor 27 undoes its $1/n$.
"""


# %%
def tiny_reward(answers):
    return (answers.sum(dim=1) == 3).float()


def probability(model, questions, answers):
    X, _ = inputs_and_labels(questions, answers)
    P = sd.softmax(model.logits(X)[:, -3:])
    return P.gather(2, answers[:, :, None]).prod(dim=1)[:, 0]  # (n,)


class ExpectedReward:
    def __init__(self, model):
        self.model = model

    def parameters(self):
        return self.model.parameters()

    def backprop(self, questions, answers):
        p = probability(self.model, questions, answers)
        terms = p * tiny_reward(answers)
        policy_gradient(self.model, questions, answers, 27 * terms)
        return -terms.sum(), p


tiny, question = make_gpt(3, 4, seed=1), torch.tensor([[0, 1]])
every_answer = torch.tensor(list(product(range(3), repeat=3)))
repeated = question.repeat(27, 1)
check = sd.check_gradients(ExpectedReward(tiny), repeated, every_answer)
print("the gradient of the exact expected reward is right:", bool(check))

# %% [markdown]
r"""
In training we have only samples. Their estimate should come closer to the exact
gradient as we take more of them. We measure the norm of the error, as a share of the
exact gradient's norm.
"""


# %%
def tiny_gradient(answers, R):
    policy_gradient(tiny, question.repeat(len(R), 1), answers, R)
    return torch.cat([theta.grad.flatten() for theta in tiny.parameters()])


tiny_p = probability(tiny, repeated, every_answer)
tiny_R = tiny_reward(every_answer)
exact = tiny_gradient(every_answer, 27 * tiny_p * tiny_R)

errors = {}
for n in 30, 1000, 30_000:
    drawn = reply(tiny, question.repeat(n, 1), seeded(1))
    estimate = tiny_gradient(drawn, tiny_reward(drawn))
    errors[n] = (estimate - exact).norm() / exact.norm()
    print(f"{n:6,} answers: off by {errors[n]:.1%}")

# %% tags=["build"]
expect(check, f"the policy gradient is right: {check}")
expect(errors[30_000] < 0.1, f"samples find the exact gradient: {errors}")

# %% [markdown]
r"""
## Subtract a baseline

Suppose that the checker were more generous, and gave 11 for a right answer and 10 for a
wrong one. The task is the same. But now every sampled answer is pushed up hard, the
wrong ones almost as hard as the right ones. The useful part is a small difference
between large random pushes.

The remedy is to subtract a number $b$ from every reward. It is called a **baseline**,
which in RL does not mean a simple model to compare with. A good $b$ is the usual
reward. The difference $R - b$ is then the **advantage**: how much better this answer
did than usual. The exact gradient does not change. What we subtract from it is zero,
because the probabilities always add up to 1, and a constant has a slope of zero:

$$\sum_a b\,\frac{\partial p(a)}{\partial \theta} = b\,\frac{\partial}{\partial \theta} \sum_a p(a) = 0$$

What changes is the noise. In the tiny case we can compute it exactly. Each of the 27
answers gives one estimate of the gradient, and we know how likely each is. So we can
find the estimates' mean, and their root mean square distance from it, which we call
the noise. As the baseline we take the expected reward.
"""


# %%
def mean_and_noise(R):
    each = zip(every_answer.split(1), R.split(1), strict=True)
    estimates = torch.stack([tiny_gradient(*one) for one in each])
    mean = tiny_p @ estimates
    return mean, (tiny_p @ (estimates - mean).square().sum(dim=1)).sqrt()


generous_R = tiny_R + 10
noise = {
    ("0 or 1", "no"): mean_and_noise(tiny_R),
    ("0 or 1", "yes"): mean_and_noise(tiny_R - tiny_p @ tiny_R),
    ("10 or 11", "no"): mean_and_noise(generous_R),
    ("10 or 11", "yes"): mean_and_noise(generous_R - tiny_p @ generous_R),
}

# %% tags=["build"]
table(
    ["Rewards", "Baseline", "Norm of the mean", "Noise"],
    [
        [*names, f"{mean.norm():.3f}", f"{size:.2f}"]
        for names, (mean, size) in noise.items()
    ],
    text=2,
)
for names, (mean, _) in noise.items():
    gap = (mean - exact).norm() / exact.norm()
    expect(gap < 1e-2, f"{names} has the exact gradient as its mean: {gap}")
ratio = noise["10 or 11", "no"][1] / noise["10 or 11", "yes"][1]
expect(ratio > 10, f"the baseline removes most of the noise: {ratio}")
quote(ratio=f"{ratio:.0f}")

# %% [markdown]
r"""
In all four, the mean is the exact gradient. An estimate whose mean is the exact value
is **unbiased**. But with the generous checker, the noise is {{ ratio }} times as large
without a baseline as with one.
To halve the noise of a mean takes four times as many samples, so that is expensive. The
square of the noise is the estimate's variance, and a baseline is a form of
**variance reduction**.

## Train by reward

For the real model we do not know the expected reward, so we estimate that too. Each
step takes 16 questions and samples a **group** of 8 answers to each. The baseline is
the group's mean reward. An answer that beats its group is made likelier, and one that
does worse is made less likely.

The answers must be sampled. With greedy decoding all eight would be the same, and every
advantage would be zero. Trying different actions, to find out which are better, is
called **exploration**.
"""


# %%
def reinforce(start, reward, steps, seed, lr=0.001, baseline=True):
    """A trained copy, and its reward and accuracy on the way."""
    model, generator, log = copy.deepcopy(start), seeded(seed), []
    optimizer = sd.Adam(model.parameters(), lr)
    questions, solutions = ask(train_sums), solve(train_sums)
    for step in range(steps):
        rows = torch.randint(len(questions), (16,), generator=generator)
        rows = rows.repeat_interleave(8)
        answers = reply(model, questions[rows], generator)  # (128, 3)
        R = reward(answers, solutions[rows]).view(16, 8)
        if step % 5 == 0:
            right = accuracy(model, validation_sums[:200])
            log.append([step, R.mean(), right])
        if baseline:
            R = R - R.mean(dim=1, keepdim=True)
        policy_gradient(model, questions[rows], answers, R.flatten())
        optimizer.lr = lr * (1 - step / steps)
        optimizer.step()
    return model, torch.tensor(log)


began = time.perf_counter()
assistant, first_log = reinforce(tuned, matches, steps=150, seed=1)
seconds = time.perf_counter() - began
show(assistant)
print(f"{accuracy(assistant, test_sums):.1%} of the test sums")

# %% tags=["build"]
run_details("seed 1", seconds)

# %% [markdown]
r"""
It carries again, and it is now far better than its teacher. In this stage only the
checker saw the right answers. The model got just a 1 or a 0 for each answer of its own.

RL is noisy, so one run proves little. We repeat all three stages with two more seeds.
"""

# %% name="climb" alt="Validation accuracy against the step of training by reward, for three seeds. All three start near 55 percent, climb steeply for the first few dozen steps, and level off close to 100 percent."
quick = os.environ.get("SCRATCHDL_SAMPLE") == "1"  # then one seed will do
runs = {1: (tuned, assistant, first_log)}
for seed in [] if quick else [2, 3]:
    start = fine_tune(pre_train(seed), seed)
    runs[seed] = start, *reinforce(start, matches, 150, seed)

for seed, (_, _, log) in runs.items():
    style = ["-", "--", ":"][seed - 1]
    plt.plot(log[:, 0], 100 * log[:, 2], style, label=f"seed {seed}")
plt.xlabel("step of training by reward")
plt.ylabel("validation accuracy (%)")
plt.legend()
plt.show()

# %% tags=["build"]
scores = {
    seed: [
        accuracy(first, test_sums),
        accuracy(last, test_sums),
        matches(reply(last, ask(test_sums), seeded(1)), solve(test_sums))
        .mean()
        .item(),
    ]
    for seed, (first, last, _) in runs.items()
}
table(
    ["Seed", "Fine-tuned", "After reward", "After reward, sampled"],
    [[f"{seed}", *(f"{s:.1%}" for s in row)] for seed, row in scores.items()],
)
before, after, _ = torch.tensor(list(scores.values())).T
expect_on_full_data(
    (before - 0.55).abs().max() < 0.12, f"they start near 55%: {before}"
)
expect_on_full_data(after.min() >= 0.97, f"every seed reaches 97%: {after}")
quote(before=f"{before.mean():.0%}", after=f"{after.mean():.1%}")

# %% [markdown]
r"""
Those are accuracies on the test sums, which no stage trained on.

### With and without the baseline

Does the baseline matter here? We make shorter runs, with the plain checker and with the
generous one. The generous checker without a baseline gets three learning rates to
choose from.
"""


# %%
def generous_checker(answers, solutions):
    return matches(answers, solutions) + 10


def short_run(reward, lr, baseline):
    model, _ = reinforce(tuned, reward, 50, 1, lr, baseline)
    return accuracy(model, validation_sums)


trials = {
    ("0 or 1", "no", 0.001): short_run(matches, 0.001, False),
    ("10 or 11", "yes", 0.001): short_run(generous_checker, 0.001, True),
}
for lr in 0.0001, 0.0003, 0.001:
    trials["10 or 11", "no", lr] = short_run(generous_checker, lr, False)

# %% tags=["build"]
table(
    ["Rewards", "Baseline", "Learning rate", "Validation accuracy"],
    [[*map(str, names), f"{right:.0%}"] for names, right in trials.items()],
    text=2,
)
plain, with_baseline, *without = trials.values()
expect_on_full_data(plain > 0.9, f"0 or 1 needs no baseline: {trials}")
expect_on_full_data(
    with_baseline > max(without) + 0.05, f"10 or 11 needs one: {trials}"
)

# %% [markdown]
r"""
With rewards of 0 or 1, this task can be learned without a baseline, since a wrong answer
already gets no push. Add 10, and the same steps achieve less at each learning rate.
With the group's mean subtracted, the 10 cancels exactly. So a baseline frees you
from choosing where a reward's zero lies, which matters when the reward is a score on
some scale of its own.

## A reward that gets gamed

To game a reward is to earn it without doing the real task.

Most questions have no checker, so we might ask the users. Let the reward be 1 unless
the user complains. Users complain about every wrong answer. They can be wrong
themselves, so they also complain about one right answer in four. But nobody complains
when the assistant admits that it does not know, with `???`.

That sounds sensible, and a right answer does earn more than a wrong one. Think about
what the model will do, before you read on.
"""


# %% alt="Reward and validation accuracy against the step. Within a few steps the reward climbs to 100 percent, while the accuracy falls to zero."
def make_users(seed):
    generator = seeded(seed)

    def no_complaint(answers, solutions):
        fair = torch.rand(len(answers), generator=generator) > 0.25
        right = matches(answers, solutions)
        return fair * right + matches(answers, GIVE_UP)

    return no_complaint


gamed, gamed_log = reinforce(tuned, make_users(seed=2), steps=50, seed=1)
show(gamed)

plt.plot(gamed_log[:, 0], 100 * gamed_log[:, 1], label="reward")
plt.plot(gamed_log[:, 0], 100 * gamed_log[:, 2], "--", label="accuracy")
plt.xlabel("step of training by reward")
plt.ylabel("%")
plt.legend()
plt.show()

# %% tags=["build"]
refusals = matches(reply(gamed, ask(test_sums)), GIVE_UP).mean()
expect_on_full_data(refusals > 0.9, f"it stops answering: {refusals}")
expect_on_full_data(gamed_log[-4:, 1].mean() > 0.9, "the reward is high")
quote(refusals=f"{refusals:.0%}")

# %% [markdown]
r"""
The reward is nearly perfect, and the assistant is useless: it says `???` to
{{ refusals }} of the test sums. Nothing went wrong in the optimisation. A right answer
earns 0.75 on average, and `???` earns 1. This is **reward hacking**: the model raises
the reward in a way that its designer did not intend. **A model learns what you reward,
and not what you meant.** So never judge a run by its reward alone. Read its answers.

The first remedy is to repair the reward, here by giving `???` less than a right answer.
A second limits the damage from faults that you have not found yet. It is a penalty for
moving far from the fine-tuned model, which is then called the **reference model**.
[Exercise 2](#exercises) derives its gradient.

## The methods behind real assistants

**Reinforcement learning from human feedback** (RLHF) is for answers that no program can
check. People compare two answers, and say which is better. A second network, the
**reward model**, is trained to predict their choices, and its score is the reward. It
is imperfect, so it can be gamed, as our users' reward was. Ouyang and others (arXiv:2203.02155)
trained InstructGPT in this way. They used **proximal policy optimisation** (PPO), a
policy gradient that learns its baseline with another network, and that clips the change
in each token's probability so that samples can serve for several steps.

**Group relative policy optimisation** (GRPO), by Shao and others (arXiv:2402.03300),
takes its baseline from a group of answers, as you did. It also divides each advantage
by the group's standard deviation, and keeps PPO's clipping and the penalty. When the
reward comes from a checker, as ours did, this kind of training is called
**RL with verifiable rewards**. It is how models are trained on mathematics and on code.

**Direct preference optimisation** (DPO), by Rafailov and others (arXiv:2305.18290),
needs no reward model and no sampling. It trains on the compared pairs directly, with a
loss that makes the preferred answer likelier than the other. [Exercise 3](#exercises)
derives its gradient.

## What this toy leaves out

- **Language.** Ours has one kind of question. A real assistant is pre-trained on
  trillions of tokens, and fine-tuned on whole conversations. Special tokens mark whose
  turn it is and where an answer ends, in a layout called a **chat template**. Our `?`
  and `=` stand in for those.
- **Anything new to learn.** Our base model could already add, so reward only brought
  back what the teacher had spoiled. And RL can only strengthen an answer that the model
  sometimes samples. How much it can teach a large model beyond its pre-training is
  still debated.
- **Long answers.** Ours have three tokens. When one reward follows thousands of tokens,
  it is hard to tell which of them earned it. That is the problem of
  **credit assignment**.
- **Judgement.** Our checker is always right. There is no such checker for whether an
  answer is helpful, honest or safe, and people disagree about it. Getting a model to do
  what people intend is called **alignment**, and it is not solved.

## Exercises

**1. Leave one out.** We proved that a baseline changes nothing if it is the same for
every answer. But our group's mean includes the answer's own reward. Write
`leave_one_out(R)`, which subtracts from each reward the mean of the *other* rewards in
its group. `R` is `(n, g)`, with a row for each group. Check it with
[`check_leave_one_out`][scratchdl.exercises.check_leave_one_out]. How does it differ
from our advantage?

??? tip "Hint"
    The others' sum is the row's sum minus the reward itself.

??? success "Solution"
    With $m$ for the group's mean, the result is $R - (g m - R) / (g - 1)$, which is
    $(R - m)\,g / (g - 1)$. The other rewards do not depend on this answer, so our proof
    holds for this baseline, and it gives an unbiased estimate. Ours was $(g - 1) / g$
    times that: a little too small, but in the same direction. Adam divides such a factor out.
"""


# %% tags=["solution"]
def leave_one_out(R):
    others = R.sum(dim=1, keepdim=True) - R
    return R - others / (R.shape[1] - 1)


print(sd.exercises.check_leave_one_out(leave_one_out))

# %% [markdown]
r"""
**2. Stay near the reference.** Let $P$ be the model's probabilities for the next token,
and $Q$ the reference model's. The **Kullback-Leibler divergence**, or KL divergence,
measures how far apart they are. It is zero if they are equal, and positive otherwise:

$$K = \sum_j P_j \log \frac{P_j}{Q_j}$$

Write `kl_gradient(Z, Z_ref)`. It takes both models' `(n, k)` logits, and returns the
gradient for `Z` of the mean of $K$ over the rows. Check it with
[`check_kl_gradient`][scratchdl.exercises.check_kl_gradient].

??? tip "Hint"
    Find the slope for $P_j$ with the product rule. Then go
    [back through the softmax](attention.py#the-backward-pass).

??? success "Solution"
    The slope for $P_j$ is $G_j = \log(P_j / Q_j) + 1$. The softmax turns that into
    $P_j\,(G_j - \sum_c P_c G_c)$, which is $P_j\,(\log(P_j / Q_j) - K)$ because
    $\sum_c P_c G_c = K + 1$. The mean over the rows divides it by $n$. This
    has the form of a policy gradient, with $-\log(P_j / Q_j)$ as the reward and its
    expected value as the baseline. To use the penalty, add a small multiple of this
    gradient to $\Delta$.
"""


# %% tags=["solution"]
def kl_gradient(Z, Z_ref):
    P, log_ratio = sd.softmax(Z), sd.log_softmax(Z) - sd.log_softmax(Z_ref)
    K = (P * log_ratio).sum(dim=1, keepdim=True)
    return P * (log_ratio - K) / len(Z)


print(sd.exercises.check_kl_gradient(kl_gradient))

# %% [markdown]
r"""
**3. Learn from preferences.** DPO takes a preferred answer $a$ and a rejected one $a'$.
Write $p$ for the model's probability of a whole answer, and $q$ for the reference
model's. With a positive setting $\beta$, the loss for one pair is

$$L = -\log \sigma(m), \qquad m = \beta \log \frac{p(a)}{q(a)} - \beta \log \frac{p(a')}{q(a')}.$$

Write `dpo_gradient(log_p, log_ref, beta)`. The two tensors hold $\log p$ and $\log q$,
and are `(n, 2)`, with the preferred answer first. Return the gradient for `log_p` of
the mean loss, and check it with
[`check_dpo_gradient`][scratchdl.exercises.check_dpo_gradient]. How could
`policy_gradient` do the rest?

??? tip "Hint"
    The sigmoid's slope is $\sigma(m)\,(1 - \sigma(m))$.

??? success "Solution"
    The slope for $m$ is $-(1 - \sigma(m))$. So the two answers get equal and opposite
    pushes, which fade as $m$ grows.
    Give `policy_gradient` all $2n$ answers, with $-2n$ times this gradient in
    place of the rewards. It then sets the gradient of DPO's loss on every parameter.
"""


# %% tags=["solution"]
def dpo_gradient(log_p, log_ref, beta):
    gain = log_p - log_ref
    m = beta * (gain[:, 0] - gain[:, 1])
    push = beta * (1 - sd.sigmoid(m)) / len(m)
    return torch.stack([-push, push], dim=1)


print(sd.exercises.check_dpo_gradient(dpo_gradient))

# %% tags=["build"]
expect_correct(
    sd.exercises.check_leave_one_out(leave_one_out),
    sd.exercises.check_kl_gradient(kl_gradient),
    sd.exercises.check_dpo_gradient(dpo_gradient),
)
