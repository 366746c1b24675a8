"""STARTER. Replace each `raise NotImplementedError`, and run `make test`."""

import numpy as np


def running_mean(mean: float, rewards: np.ndarray, alpha: float) -> float:
    """Return `mean` after moving it a fraction alpha towards each of the (T,) rewards in turn."""
    # BEGIN SOLUTION
    for reward in rewards:
        mean += alpha * (reward - mean)
    return mean
    # END SOLUTION
