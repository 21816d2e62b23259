import pytest
import torch

from tests.exercises.by_name import check


def by_torch(function):
    """The operation whose rules ask torch's autograd."""

    def operation(*inputs):
        inputs = [x.clone().requires_grad_(x.is_floating_point()) for x in inputs]
        value = function(*inputs)

        def rule(x):
            return lambda G: torch.autograd.grad(value, x, G, retain_graph=True)[0]

        return value, [rule(x) for x in inputs if x.requires_grad]

    return operation


def divide(for_B, for_A=lambda A, B, G: G / B):
    return lambda A, B: (A / B, [lambda G: for_A(A, B, G), lambda G: for_B(A, B, G)])


def take_rows(start=torch.zeros_like, each=lambda G: G, accumulate=True):
    def operation(W, rows):
        return W[rows], [lambda G: start(W).index_put((rows,), each(G), accumulate)]

    return operation


def log_sum_exp(value=lambda Z: Z.logsumexp(1, True), rule=None):
    rule = rule or (lambda Z, G: G * Z.softmax(1))
    return lambda Z: (value(Z), [lambda G: rule(Z, G)])


def naive_rule(Z, G):
    return G * Z.exp() / Z.exp().sum(1, True)


def shifted_by_hand(Z):
    top = Z.max(1, keepdim=True).values
    value = top + (Z - top).exp().sum(1, True).log()
    return value, (lambda G: G * (Z - value).exp(),)


def spoiling_its_softmax(Z):
    P = Z.softmax(1)
    return shifted_by_hand(Z)[0], [P.mul_]


def with_one_total(W, rows):
    grad = torch.zeros_like(W)
    return W[rows], [lambda G: grad.index_add_(0, rows, G)]


def with_a_spent_iterator(W, rows):
    indices = iter(rows)

    def rule(G):
        grad = torch.zeros_like(W)
        for g in G:
            grad[next(indices)] += g
        return grad

    return W[rows], [rule]


def remembering(A, B):
    kept = {}
    return A / B, [lambda G: kept.setdefault("A", G / B), lambda G: -G * A / B**2]


RIGHT = {
    "divide": (by_torch(torch.div), divide(lambda A, B, G: -G * A * B**-2)),
    "take_rows": (by_torch(lambda W, rows: W[rows]), take_rows()),
    "log_sum_exp": (by_torch(lambda Z: Z.logsumexp(1, True)), shifted_by_hand),
}
WRONG = [
    ("log_sum_exp", spoiling_its_softmax, "second time"),
    ("take_rows", with_one_total, "second time"),
    ("take_rows", with_a_spent_iterator, "second time"),
    ("divide", remembering, "second time"),
    ("divide", divide(lambda A, B, G: G * A / B**2), "wrong sign"),
    ("divide", divide(lambda A, B, G: -G / B**2), "factor A"),
    ("divide", divide(lambda A, B, G: -G * A / B), "only once"),
    ("divide", divide(lambda A, B, G: -A / B**2, lambda A, B, G: 1 / B), "alone"),
    (
        "divide",
        divide(lambda A, B, G: G / B, lambda A, B, G: -G * A / B**2),
        "swapped",
    ),
    ("divide", lambda A, B: (A / B, [lambda G: G / B]), "list of 2 rules"),
    ("divide", lambda A, B: (A / B, [1 / B, -A / B**2]), "function of G"),
    ("divide", lambda A, B: None, "Return the value"),
    ("divide", lambda A, B: 1 / 0, "ZeroDivisionError"),
    ("divide", divide(lambda A, B, G: G.mul_(-A / B**2)), "changed"),
    ("divide", torch.ones(2), "function itself"),
    ("take_rows", lambda W, rows: (W[rows], [lambda G: G]), "shape of W"),
    ("take_rows", lambda W, rows: (W[rows], lambda G: G), "list of 1 rule"),
    ("take_rows", take_rows(accumulate=False), "taken twice"),
    ("take_rows", take_rows(each=torch.ones_like), "counts the uses"),
    ("take_rows", take_rows(start=torch.clone), "from zeros"),
    (
        "log_sum_exp",
        log_sum_exp(lambda Z: Z.exp().sum(1, True).log(), naive_rule),
        "overflows on large",
    ),
    ("log_sum_exp", log_sum_exp(rule=naive_rule), "overflows in the rule"),
    (
        "log_sum_exp",
        log_sum_exp(lambda Z: (Z - Z.amax(1, True)).logsumexp(1, True)),
        "add it back",
    ),
    ("log_sum_exp", log_sum_exp(lambda Z: Z.logsumexp(1)), "keepdim"),
    ("log_sum_exp", log_sum_exp(rule=lambda Z, G: Z.softmax(1)), "slope alone"),
]


@pytest.mark.parametrize("name", RIGHT)
def test_agrees_with_torch(name):
    verdict = check(name, RIGHT[name][0])
    assert verdict, verdict


@pytest.mark.parametrize("name", RIGHT)
def test_accepts_an_answer_by_hand(name):
    verdict = check(name, RIGHT[name][1])
    assert verdict.message == "Correct."


@pytest.mark.parametrize(("name", "answer", "words"), WRONG)
def test_names_the_mistake(name, answer, words):
    verdict = check(name, answer)
    assert not verdict
    assert words in verdict.message
