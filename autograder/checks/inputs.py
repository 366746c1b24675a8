"""Inputs for checks."""

import math
from typing import Any

import numpy as np

from autograder.sandbox.wire import Rng

RNG = Rng()


def numbers(
    rng: np.random.Generator, *shape: int, low: float = -5, high: float = 5, step: float = 0.1
) -> Any:
    """Return multiples of `step` that are easy on paper: never zero, and distinct if they can be.

    With no shape, return one number.
    """
    pool = np.arange(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    pool = pool[pool != 0]
    drawn = rng.choice(pool, shape or None, replace=math.prod(shape) > len(pool))
    values = np.round(drawn * float(step), 10)
    return values if shape else float(values)
