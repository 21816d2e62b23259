"""Checkers for the update rule."""

import math
from typing import Any

from torch import Tensor

from scratchdl.course.exercises._marking import Function, Verdict, mark, normal, row
from scratchdl.course.exercises._memory import remembered
from scratchdl.optim import cosine_decay


@remembered
def check_momentum_step(answer: Function) -> Verdict:
    """Check `answer(theta, v, g, lr, mu)`: the new `(theta, v)` after one step with
    momentum `mu`. The three tensors have one shape.

    Examples:
        >>> exercises.check_momentum_step(lambda theta, v, g, lr, mu: (theta, v))
        Not yet. theta is wrong.
        Smallest failing input:
          theta = [[1]]
          v = [[2]]
          g = [[4]]
          lr = 0.1
          mu = 0.5
        Expected: [[0.5]]
        Yours:    [[1]]
    """

    def solution(
        theta: Tensor, v: Tensor, g: Tensor, lr: float, mu: float
    ) -> tuple[Tensor, Tensor]:
        v = mu * v + g
        return theta - lr * v, v

    mistakes: dict[str, Any] = {
        "You step with the old velocity. Update v first.": (
            lambda theta, v, g, lr, mu: (theta - lr * v, mu * v + g)
        ),
        "You step along the gradient, not along the velocity.": (
            lambda theta, v, g, lr, mu: (theta - lr * g, mu * v + g)
        ),
        "You step uphill. Subtract lr * v.": (
            lambda theta, v, g, lr, mu: solution(theta, v, g, -lr, mu)
        ),
        "You scale the gradient by 1 - mu. Here it is added whole.": (
            lambda theta, v, g, lr, mu: solution(theta, v, (1 - mu) * g, lr, mu)
        ),
        "That form keeps lr inside v. Here v sums the gradients alone.": (
            lambda theta, v, g, lr, mu: solution(theta, v, -lr * g, -1, mu)
        ),
        "theta is right. Return the new v with it.": (
            lambda theta, v, g, lr, mu: (solution(theta, v, g, lr, mu)[0], v)
        ),
        "The momentum is fixed at 0.9. Use the argument mu.": (
            lambda theta, v, g, lr, mu: solution(theta, v, g, lr, 0.9)
        ),
        "The results are swapped. Return theta, then v.": (
            lambda *arguments: solution(*arguments)[::-1]
        ),
    }
    tensors = [normal(3, 2, seed=seed) for seed in range(3)]
    cases = [(*tensors, 0.05, 0.9), (*tensors, 0.3, 0.6)]
    cases.append((row(1), row(2), row(4), 0.1, 0.5))
    forbidden = ["SGD"]
    return mark(
        answer, solution, cases, mistakes, outputs=("theta", "v"), forbidden=forbidden
    )


@remembered
def check_cosine_schedule(answer: Function) -> Verdict:
    """Check `answer(lr, step, steps)`: the learning rate after `step` of `steps` steps
    of cosine decay, which starts from `lr`.

    Examples:
        >>> exercises.check_cosine_schedule(lambda lr, step, steps: lr)
        Not yet. The result is wrong.
        Smallest failing input:
          lr = 0.2
          step = 30
          steps = 100
        Expected: 0.15878
        Yours:    0.2
    """
    mistakes: dict[str, Function] = {
        "That is the factor alone. Multiply it by lr.": (
            lambda lr, step, steps: cosine_decay(step / steps)
        ),
        "The angle needs a factor of pi, to reach half a turn at the end.": (
            lambda lr, step, steps: lr * cosine_decay(step / steps / math.pi)
        ),
        "Divide step by steps.": lambda lr, step, steps: lr * cosine_decay(step),
        "It starts at twice lr. Divide by 2.": (
            lambda lr, step, steps: 2 * lr * cosine_decay(step / steps)
        ),
        "A bare cosine goes negative. Shift and halve it: (1 + cos) / 2.": (
            lambda lr, step, steps: lr * math.cos(math.pi * step / steps)
        ),
    }
    cases = [(0.2, 30, 100), (0.2, 0, 100), (0.5, 7, 8), (0.5, 8, 8)]
    forbidden = ["cosine_decay", "CosineAnnealingLR"]
    return mark(
        answer,
        lambda lr, step, steps: lr * cosine_decay(step / steps),
        cases,
        mistakes,
        forbidden=forbidden,
    )
