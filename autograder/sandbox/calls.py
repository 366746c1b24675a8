"""The probe behind every plain call, and helpers for an assignment's own probes."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from types import ModuleType
from typing import Any

import numpy as np

from autograder.sandbox.wire import encode


class Wrong(Exception):
    """Raised by a probe that cannot go on with what it was given. The text is for the student."""


@contextmanager
def unchanged(**arguments: object) -> Iterator[None]:
    """Fail the check if the block changes one of these values."""
    before = {name: encode(value) for name, value in arguments.items()}
    yield
    for name, value in arguments.items():
        if encode(value) != before[name]:
            raise Wrong(f"the call changed its argument `{name}`")


def call(
    code: ModuleType,
    signatures: dict[str, inspect.Signature],
    name: str,
    args: dict[str, Any],
    *,
    times: int = 0,
    changes: str = "",
    gradients: Sequence[str] = (),
) -> Any:
    """Call an exercise. Arguments go by position, so a student may rename them."""
    signature, function = signatures[name], getattr(code, name)
    for key, value in args.items():
        if str(signature.parameters[key].annotation).endswith(("Tensor", "Tensor'>")):
            args[key] = tensor(value)
    leaves = {key: args[key].requires_grad_() for key in gradients}
    args.update({key: leaf.clone() for key, leaf in leaves.items()})
    bound = signature.bind(**args)

    def once() -> Any:
        return function(*bound.args, **bound.kwargs)

    with unchanged(**{key: value for key, value in args.items() if key != changes}):
        result = _repeat(once, times) if times else once()
    if detached := [key for key in gradients if not args[key].requires_grad]:
        raise Wrong(f"the call detached its argument `{detached[0]}` in place")
    if changes:
        return args[changes]
    return {"value": result, **_gradients(result, leaves)} if gradients else result


def configure(code: ModuleType, probes: dict[str, Any], changes: dict[str, Any]) -> Any:
    """Return the given `Config`, with a student's changes."""
    if "experiment" not in probes or not hasattr(code, "Config"):
        raise Wrong("this assignment has no trainer")
    config = code.Config()
    for name, value in changes.items():
        if name not in vars(config):
            raise Wrong(f"there is no setting {name!r}; choose from {', '.join(vars(config))}")
        default = getattr(config, name)
        if isinstance(default, int | float) and not isinstance(value, int | float):
            raise Wrong(f"{name} needs a number, not {value!r}")
        if type(default) is int and value != int(value):
            raise Wrong(f"{name} needs a whole number, not {value}")
        changes[name] = int(value) if type(default) is int else value
    return code.Config(**changes)


def _repeat(function: Callable[[], Any], times: int) -> list[Any]:
    return [function() for _ in range(times)]


def tensor(value: Any) -> Any:
    """Return a new tensor, float32 if the numbers are floats."""
    import torch

    array = np.asarray(value)
    return torch.tensor(array, dtype=torch.float32 if array.dtype.kind == "f" else None)


def _gradients(result: Any, leaves: dict[str, Any]) -> dict[str, Any]:
    import torch

    if isinstance(result, torch.Tensor) and result.requires_grad:
        # Unequal weights, so that errors in different rows cannot cancel.
        (result.flatten() * torch.arange(1, result.numel() + 1)).sum().backward()  # type: ignore[no-untyped-call]
    return {
        f"gradient of {key}": torch.zeros_like(leaf) if leaf.grad is None else leaf.grad
        for key, leaf in leaves.items()
    }
