"""The bookkeeping that the update rules share: settings, groups and memory."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from copy import deepcopy
from typing import Any

import torch
from torch import Tensor

from scratchdl._checks import check_not_negative, check_positive

Parameters = Iterable[Tensor] | Iterable[dict[str, Any]]


class Group(dict[str, Any]):
    """Some parameters, with any settings of their own. The rest are the rule's."""

    def __init__(self, rule: "UpdateRule", given: dict[str, Any]) -> None:
        super().__init__(given)
        self._rule = rule

    def __missing__(self, name: str) -> Any:
        return vars(self._rule)[name]


class UpdateRule:
    """What the rules share: the parameters, the settings, and a memory of past steps.

    Attributes:
        param_groups (list[dict]): Each holds its `"params"`, and any settings of its
            own. For the rest it follows the optimizer's attributes, such as `lr`.
    """

    lr: float
    weight_decay: float

    def __init__(
        self, parameters: Parameters, lr: float, weight_decay: float, **others: Any
    ) -> None:
        settings = {"lr": lr, "weight_decay": weight_decay, **others}
        self._setting_names = list(settings)
        self.param_groups = [Group(self, given) for given in _as_groups(parameters)]
        for chosen in (settings, *self.param_groups):
            self._check(chosen)
        for name, value in settings.items():
            setattr(self, name, value)
        self.parameters = [p for group in self.param_groups for p in group["params"]]
        if not self.parameters:
            raise ValueError(
                f"{type(self).__name__} got no parameters. Give it model.parameters()."
            )
        self._group_of = dict(
            enumerate(group for group in self.param_groups for _ in group["params"])
        )
        self._memory: dict[int, dict[str, Tensor]] = defaultdict(dict)

    def zero_grad(self) -> None:
        """Clear each `.grad`, for a loop of your own in which autograd adds to it."""
        for parameter in self.parameters:
            parameter.grad = None

    def state_dict(self) -> dict[str, Any]:
        """A copy of the settings, and of what it remembers of each parameter.

        Examples:
            >>> w = torch.tensor([1.0])
            >>> w.grad = torch.tensor([2.0])
            >>> optimizer = sd.SGD([w], lr=0.1, momentum=0.9)
            >>> optimizer.step()
            >>> optimizer.state_dict()["state"]
            {0: {'velocity': tensor([2.])}}
        """
        return {
            "defaults": {name: getattr(self, name) for name in self._setting_names},
            "param_groups": [
                group | {"params": [list(p.shape) for p in group["params"]]}
                for group in self.param_groups
            ],
            "state": deepcopy(dict(self._memory)),
        }

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Go on from a `state_dict()`, with its settings, as `torch.optim` does."""
        if _outline(state_dict) != _outline(self.state_dict()):
            raise ValueError(
                f"This state is not from a scratchdl {type(self).__name__} with the "
                "same shapes of parameters in the same groups. Make the optimizer as "
                "the saved one was made."
            )
        saved = deepcopy(state_dict)
        for name, value in saved["defaults"].items():
            setattr(self, name, value)
        for group, chosen in zip(self.param_groups, saved["param_groups"], strict=True):
            chosen["params"] = group["params"]
            group.clear()
            group.update(chosen)
        self._memory = defaultdict(dict, saved["state"])

    def _gradients(self) -> Iterator[tuple[int, Tensor, Tensor]]:
        """The index, values and gradient of each parameter that has a gradient."""
        for index, parameter in enumerate(self.parameters):
            if parameter.grad is not None:
                # detach gives the same memory, hidden from autograd.
                yield index, parameter.detach(), parameter.grad.detach()

    def _get(self, index: int, *names: str) -> list[Any]:
        """A parameter's settings: its group's own, or else the optimizer's."""
        group: dict[str, Any] = self._group_of.get(index) or {}
        return [group.get(name, getattr(self, name)) for name in names]

    def _recall(self, name: str, index: int, like: Tensor) -> Tensor:
        """A tensor that starts at zero, lasts between steps, and follows model.to."""
        kept = self._memory[index].get(name)
        kept = torch.zeros_like(like) if kept is None else kept.to(like)
        self._memory[index][name] = kept
        return kept

    def _count_step(self, index: int) -> int:
        """How many steps the parameter has taken, with this one."""
        t = int(self._memory[index].get("t", 0)) + 1
        self._memory[index]["t"] = torch.tensor(t, device="cpu")
        return t

    def _check(self, settings: dict[str, Any]) -> None:
        for name, value in settings.items():
            if name not in ("params", *self._setting_names):
                raise ValueError(
                    f"{type(self).__name__} has no setting {name!r}. A group holds "
                    f"'params', and any of {self._setting_names}."
                )
            _check_setting(name, value)


def _check_setting(name: str, value: Any) -> None:
    match name:
        case "lr":
            check_positive("The learning rate lr", value)
        case "eps":
            check_positive(name, value)
        case "weight_decay":
            check_not_negative(name, value)
        case "momentum":
            check_not_negative(name, value, below=1)
        case "betas":
            if not isinstance(value, tuple | list) or len(value) != 2:
                raise ValueError(
                    f"betas must be a pair, as (0.9, 0.999), not {value!r}."
                )
            for beta in value:
                check_not_negative("Each of the betas", beta, below=1)


def _as_groups(parameters: Parameters) -> list[dict[str, Any]]:
    given: list[Any] = list(parameters)
    if not any(isinstance(item, dict | str) for item in given):
        return [{"params": given}]
    if not all(isinstance(item, dict) and "params" in item for item in given):
        raise TypeError(
            "Give a list of tensors, or a list of groups: "
            '[{"params": matrices}, {"params": others, "weight_decay": 0}].'
        )
    groups = [group | {"params": _as_list(group["params"])} for group in given]
    ids = [id(p) for group in groups for p in group["params"]]
    if len(set(ids)) < len(ids):
        raise ValueError(
            "A parameter is in the groups twice, so it would take two steps. Put each "
            "in one group, and a tied one too."
        )
    return groups


def _as_list(tensors: Tensor | Iterable[Tensor]) -> list[Tensor]:
    return [tensors] if isinstance(tensors, Tensor) else list(tensors)


def _outline(state_dict: dict[str, Any]) -> tuple[list[str], list[Any]]:
    groups = state_dict.get("param_groups", [])
    return sorted(state_dict.get("defaults", [])), [group["params"] for group in groups]
