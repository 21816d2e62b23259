"""Going back twice after one forward pass, as a second call of `backward` does."""

from typing import Any

from scratchdl.course.exercises._values import (
    Function,
    SecondBackwardError,
    copied,
    same,
)


def replayed(forward: Function) -> Function:
    """A function to mark, of the inputs and then G.

    `forward(*inputs)` runs the forward pass, and returns a function from G to the
    results. Those must not depend on whether it has been called before.
    """

    def run(*case: Any) -> Any:
        *spare_inputs, spare_G = copied(case)
        first = forward(*case[:-1])(case[-1])
        backward = forward(*spare_inputs)
        backward(2 * spare_G + 1)
        try:
            second = backward(spare_G)
        except Exception as error:
            raise SecondBackwardError from error
        # What holds no numbers differs even from itself, and is reported as it is.
        if same(first, first) and not same(second, first):
            raise SecondBackwardError
        return first

    return run
