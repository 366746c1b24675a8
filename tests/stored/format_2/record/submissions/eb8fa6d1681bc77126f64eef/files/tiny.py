"""A course small enough to test the engine on."""

from dataclasses import dataclass

import numpy as np


def scale(values: np.ndarray, factor: float) -> np.ndarray:
    """Return each value times the factor."""
    # BEGIN SOLUTION
    return np.asarray(values) * factor
    # END SOLUTION


def scaled_total(values: np.ndarray, factor: float) -> float:
    """Return the sum of the scaled values."""
    # BEGIN SOLUTION
    return np.sum(scale(values, factor))
    # END SOLUTION


def best(values: np.ndarray) -> int:
    """Return the position of the largest value."""
    # BEGIN SOLUTION
    return int(np.argmax(values))
    # END SOLUTION


@dataclass
class Config:
    pulls: int = 200


def train(means: np.ndarray, config: Config, rng: np.random.Generator) -> int:
    return best(rng.normal(means, size=(config.pulls, len(means))).mean(axis=0))
