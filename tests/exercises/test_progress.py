"""The last cell of a learner's notebook."""

import scratchdl as sd

NOTEBOOK = '''
def right(delta):
    print("a learner's own print")
    return delta.sum(dim=0)

def stub(G, Z):
    """(n, d) each."""
    raise NotImplementedError

def leans_on_the_stub(Z):
    return stub(Z, Z)

class Untouched(sd.layers.Layer):
    @staticmethod
    def forward(X, *, training):
        raise NotImplementedError

class Begun(Untouched):
    def __init__(self, slope):
        self.slope = slope

    def backward(self, G, cache):
        raise NotImplementedError

lent = sd.softmax
'''


def test_each_answer_is_listed_once_under_its_state(capsys):
    names = {"sd": sd, "__name__": "__main__"}
    exec(NOTEBOOK, names)
    sd.exercises.print_progress(
        names,
        relu_backward="stub",
        sigmoid_derivative="leans_on_the_stub",
        bias_gradient="right",
        softmax_layer="Untouched",
        prelu="Begun",
        softmax="lent",
        huber="never_run",
    )
    assert capsys.readouterr().out.splitlines() == [
        "1 of 7 right",
        "right:    right",
        "borrowed: lent",
        "wrong:    leans_on_the_stub, Begun",
        "untried:  stub, Untouched, never_run",
    ]


def test_an_answer_that_is_written_again_is_judged_again(capsys):
    names = {"sd": sd}
    exec(
        "def f(delta): return delta.sum(0)\nsd.exercises.check_bias_gradient(f)", names
    )
    exec("def f(delta): return delta.sum(1)", names)
    sd.exercises.print_progress(names, bias_gradient="f")
    assert capsys.readouterr().out == "0 of 1 right\nwrong:    f\n"


def test_every_checker_remembers_what_passed():
    checkers = [f for name, f in vars(sd.exercises).items() if name[:6] == "check_"]
    assert {f.__code__.co_name for f in checkers} == {"check_and_remember"}
