"""Given code that several assignments borrow. What they import is copied into their files."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from gymnasium.vector import VectorEnv
from torch import nn


def mlp(*sizes: int, activation: type[nn.Module] = nn.ReLU) -> nn.Sequential:
    """Return linear layers of these sizes, with an activation between each two."""
    layers = [part for a, b in pairwise(sizes) for part in (nn.Linear(a, b), activation())]
    return nn.Sequential(*layers[:-1])


class Progress(NamedTuple):
    """What a trainer reports now and then."""

    steps: int  # of the environment, over all its copies
    network: nn.Sequential  # maps observations to a score for each action
    metrics: dict[str, float]


class Player:
    """Steps the copies of a vector environment. `obs` is what each one sees now."""

    def __init__(self, envs: VectorEnv, rng: np.random.Generator) -> None:
        self.envs = envs
        self.obs, _ = envs.reset(seed=int(rng.integers(2**31)))
        self.ended = np.zeros(envs.num_envs, bool)

    def step(self, actions: np.ndarray) -> Iterator[tuple]:
        """Act, and return each (obs, action, reward, next_obs, terminated).

        A copy whose episode has just ended spends this step on a reset, which is no transition.
        """
        obs, real = self.obs, ~self.ended
        self.obs, rewards, terminated, truncated, _ = self.envs.step(actions)
        self.ended = terminated | truncated
        scalars = (column[real].tolist() for column in (actions, rewards, terminated))
        actions, rewards, terminated = scalars
        return zip(obs[real], actions, rewards, self.obs[real], terminated, strict=True)
