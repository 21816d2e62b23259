"""Python's operators, each of which calls a method."""

from typing import Any

from stand_in import elementwise, products
from stand_in.dispatch import METHOD, Function, operation
from stand_in.kinds import is_array
from stand_in.tensor import Tensor

# The operator's name, the method's, and the function that is behind both.
ARITHMETIC: list[tuple[str, str, Function]] = [
    ("add", "add", elementwise.add),
    ("sub", "sub", elementwise.sub),
    ("mul", "mul", elementwise.mul),
    ("truediv", "div", elementwise.div),
    ("floordiv", "floor_divide", elementwise.floor_divide),
    ("mod", "remainder", elementwise.remainder),
    ("pow", "pow", elementwise.power),
    ("matmul", "matmul", products.matmul),
    *(
        (name, f"bitwise_{name}", elementwise.BITWISE[name])
        for name in ("and", "or", "xor")
    ),
    ("lshift", "bitwise_left_shift", elementwise.BITWISE["left_shift"]),
    ("rshift", "bitwise_right_shift", elementwise.BITWISE["right_shift"]),
]
UNARY = {"abs": "abs", "invert": "bitwise_not", "neg": "neg", "pos": "positive"}


def _operator(method: Function) -> Function:
    def apply(x: Tensor, other: Any) -> Any:
        is_number = isinstance(other, Tensor | int | float | complex) or is_array(other)
        return method(x, other) if is_number else NotImplemented

    return apply


def _reflected(function: Function) -> Function:
    return lambda x, other: function(other, x)


for name, method, function in ARITHMETIC:
    operation(f"__r{name}__", METHOD)(_reflected(function))
    methods = {f"__{name}__": method, f"__r{name}__": f"__r{name}__"}
    if name != "matmul":
        methods[f"__i{name}__"] = f"{method}_"
    for special, called in methods.items():
        setattr(Tensor, special, _operator(getattr(Tensor, called)))
for name in "eq", "ne", "lt", "le", "gt", "ge":
    setattr(Tensor, f"__{name}__", _operator(getattr(Tensor, name)))
for name, method in UNARY.items():
    setattr(Tensor, f"__{name}__", getattr(Tensor, method))
