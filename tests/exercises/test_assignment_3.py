import pytest
import torch

from tests.exercises.worked import assert_named, definitions, source_of, verdict

OTHER_STYLES = {
    "node_sum_to": """
def spread(X, shape):
    return Node(X.value.expand(shape), (X,), (lambda G: sum_to(G, X.shape),))

def sum_to(X, shape):
    if X.shape == shape:
        return X
    lined_up = (1,) * (len(X.shape) - len(shape)) + tuple(shape)
    axes = [i for i, length in enumerate(lined_up) if length == 1]
    return Node(X.value.sum(axes).reshape(shape), (X,), (lambda G: spread(G, X.shape),))
""",
    "node_contract": """
def contract(pattern, A, B):
    left, c = pattern.split("->")
    a, b = left.split(",")
    def rule(other, its, mine):
        return lambda G: contract(its + "," + c + "->" + mine, other, G)
    value = torch.einsum(pattern, A.value, B.value)
    return Node(value, (A, B), (rule(B, b, a), rule(A, a, b)))
""",
    "node_sigmoid": """
def sigmoid(Z):
    value = 1 / (1 + (-Z.value).exp())
    return Node(value, [Z], [lambda G: sigmoid(Z) * sigmoid(-Z) * G])
""",
    "node_cross_entropy": """
def softmax(Z):
    E = (Z.value - Z.value.max(1, True).values).exp()
    def rule(G):
        return G * softmax(Z) - softmax(Z) * sum_to(softmax(Z) * G, (len(E), 1))
    return Node(E / E.sum(1, True), [Z], [rule])

def cross_entropy(Z, Y):
    loss = (Z.value.logsumexp(1) - (Y * Z.value).sum(1)).mean()
    return Node(loss, [Z], [lambda G: -1 / len(Y) * G * (Y - softmax(Z))])
""",
    "node_grad": """
def grad(output, wanted):
    order, matters = inputs_first(output), {}
    found = {id(output): Node(torch.tensor(1.0))}
    for x in order:
        matters[x] = x in wanted or any(matters[i] for i in x.inputs)
    for x in order[::-1]:
        for i, rule in zip(x.inputs, x.rules):
            if matters[i]:
                found[id(i)] = found.get(id(i), 0) + sum_to(rule(found[id(x)]), i.shape)
    return tuple(found.get(id(x), x * 0) for x in wanted)
""",
    "gradient_penalty": """
def penalised_loss(network, X, Y, strength):
    total = len(Y) * cross_entropy(network(X), Y)
    G = grad(total, [X])[0]
    return (total + strength * contract("nd,nd->", G, G)) * (1 / len(Y))
""",
}
RECURSIVE = """
def inputs_first(node, order=None):
    order = {} if order is None else order
    for source in node.inputs:
        inputs_first(source, order)
    order[node] = None
    return list(order)
"""
EVERY_PATH = """
def grad(output, wanted):
    found = {x: Node(torch.zeros(x.shape)) for x in wanted}
    stack = [(output, Node(torch.ones(())))]
    while stack:
        node, G = stack.pop()
        if node in found:
            found[node] = found[node] + G
        for x, rule in zip(node.inputs, node.rules):
            if set(inputs_first(x)) & set(wanted):
                stack.append((x, sum_to(rule(G), x.shape)))
    return [found[x] for x in wanted]
"""
CUT = "record is cut"
MISTAKES = [
    ("node_sum_to", "G + torch.zeros_like(X.value)", "G", "has shape"),
    (
        "node_sum_to",
        "G + torch.zeros_like(X.value)",
        "Node(G.value + 0 * X.value)",
        CUT,
    ),
    ("node_sum_to", "G + torch.zeros_like(X.value)", "G.value", "must be a Node"),
    ("node_contract", "G, B)", "G, Node(B.value))", "second gradient"),
    ("node_contract", "G, B)", "G, Node(B.value))", "Is the record cut"),
    ("node_grad", "zeros_like(x.value)", "tensor(0.0)", "wanted[1] has shape ()"),
    ("node_grad", "found.get(x) or", "found[x] or", "The second gradient, dS/da = "),
    ("node_contract", "[A, B], rules)\n\n\nprint", "[B, A], rules)\nprint", "[A, B]"),
    ("node_sigmoid", "A * (1 - A)", "Node(A.value * (1 - A.value))", CUT),
    ("node_sigmoid", "G * A * (1 - A)", "Node((G * A * (1 - A)).value)", CUT),
    ("node_sigmoid", "G * A * (1 - A)", "A * (1 - A)", "slope alone"),
    ("node_sigmoid", "A * (1 - A)", "Z * (1 - Z)", "not for the input"),
    ("node_cross_entropy", "(P - Y) *", "Node(P.value - Y) *", CUT),
    ("node_cross_entropy", "(G * (1 / n))", "G", "rule lacks"),
    ("node_cross_entropy", "(G * (1 / n))", "(1 / n)", "slope alone"),
    ("node_cross_entropy", " - Z.value.amax(dim=1, keepdim=True)", "", "overflows"),
    ("node_cross_entropy", "Y * log_P", "Y * P.value.log()", "rounds to 0"),
    (
        "node_cross_entropy",
        "P * (G - sum_to(G * P, (n, 1)))",
        "G * P * (1 - P)",
        "dS/dZ",
    ),
    ("node_grad", "found[source] = share", "found[source] = Node(share.value)", CUT),
    ("node_grad", "found[source] + share", "share", "a * a * a"),
    ("node_grad", "sum_to(share, source.shape)", "share", "has shape"),
    ("node_grad", "if source in matters", "if True", "lead to no wanted node"),
    (
        "node_grad",
        "= {output: Node(torch.ones_like(output.value))}",
        "= vars(output).setdefault('kept', {output: Node(torch.ones(()))})",
        "second walk",
    ),
    ("gradient_penalty", "(strength * len(Y))", "strength", "too small"),
    ("gradient_penalty", "strength * len(Y)", "strength / len(Y)", "too small"),
    ("gradient_penalty", "strength * len(Y)", "strength * len(Y) ** 2", "a sum over"),
    ("gradient_penalty", "slopes * slopes", "Node(slopes.value**2)", "a constant"),
]


@pytest.mark.parametrize("exercise", OTHER_STYLES)
def test_the_solution_and_another_style_are_correct(exercise):
    for instead in "", OTHER_STYLES[exercise]:
        assert verdict(3, exercise, instead=instead).message == "Correct."


@pytest.mark.parametrize(("exercise", "old", "new", "advice"), MISTAKES)
def test_a_mistake_is_named(exercise, old, new, advice):
    assert_named(verdict(3, exercise, old, new), advice)


def test_a_walk_that_recurses_or_follows_every_path_is_refused():
    assert_named(verdict(3, "node_grad", instead=RECURSIVE), "RecursionError")
    assert_named(verdict(3, "node_grad", instead=EVERY_PATH), "each rule once")


def test_the_engine_trains_the_network_that_the_attacker_meets():
    names, generator = definitions(source_of(3)), torch.Generator().manual_seed(1)
    X, *weights = (
        torch.randn(shape, generator=generator, dtype=torch.float64).requires_grad_()
        for shape in ((5, 4), (6, 4), (6,), (3, 6), (3,))
    )
    Y = torch.eye(3, dtype=torch.float64)[[0, 1, 2, 1, 0]]
    Z = names["torch_logits"](X, weights)
    total = torch.nn.functional.cross_entropy(Z, Y, reduction="sum")
    (slopes,) = torch.autograd.grad(total, X, create_graph=True)
    expected = torch.autograd.grad((total + 0.3 * slopes.square().sum()) / 5, weights)

    X, *nodes = (names["Node"](tensor.detach()) for tensor in (X, *weights))
    loss = names["penalised_loss"](lambda X: names["logits"](X, nodes), X, Y, 0.3)
    found = [node.value for node in names["grad"](loss, nodes)]
    torch.testing.assert_close(found, list(expected), rtol=0, atol=1e-11)


@pytest.mark.parametrize(
    "rule", ["G * A * sigmoid(-Z)", "G * sigmoid(Z) * sigmoid(-Z)"]
)
def test_the_sigmoid_that_the_text_allows_is_not_borrowed(rule):
    assert verdict(3, "node_sigmoid", "G * A * (1 - A)", rule).message == "Correct."
