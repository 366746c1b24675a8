"""Values, written the way a student would write them on paper."""

from itertools import islice
from typing import Any

import numpy as np

from autograder.sandbox.wire import Opaque, Rng

_MAX_ITEMS = 12
_MAX_TEXT = 600
_LINE = 88


def show(value: Any, depth: int = 0) -> str:
    if isinstance(value, np.ndarray | np.generic):
        if value.size > 60:
            return f"an array of shape {value.shape}"
        value = value.tolist()
    if isinstance(value, float):
        return repr(float(f"{value:.6g}"))
    if isinstance(value, list | tuple | dict):
        return _container(value, depth) if depth < 5 else "..."
    if isinstance(value, Opaque):
        return f"an object of type {value.kind}"
    if value is None or isinstance(value, int | str):
        return _cut(repr(value))
    return f"a {type(value).__name__}"


def _container(value: list[Any] | tuple[Any, ...] | dict[Any, Any], depth: int) -> str:
    items = [
        f"{show(item, depth + 1)}: {show(value[item], depth + 1)}"
        if isinstance(value, dict)
        else show(item, depth + 1)
        for item in islice(value, _MAX_ITEMS)
    ]
    if len(value) > _MAX_ITEMS:
        items.append(f"... {len(value)} in all")
    left, right = "{}" if isinstance(value, dict) else "()" if isinstance(value, tuple) else "[]"
    long = not depth and sum(map(len, items)) > _LINE and max(map(len, items)) > 20
    return _cut(left + (",\n " if long else ", ").join(items) + right)


def _cut(text: str) -> str:
    return text if len(text) <= _MAX_TEXT else text[:_MAX_TEXT] + " ..."


def show_arguments(args: dict[str, Any]) -> str:
    """Return "rewards [1.0], gamma 0.9", with a line for each if that is long."""
    parts = [
        f"{name} " + show(value).replace("\n", "\n " + " " * len(name))
        for name, value in args.items()
        if not isinstance(value, Rng)
    ]
    return ("\n" if sum(map(len, parts)) > _LINE - 10 else ", ").join(parts)
