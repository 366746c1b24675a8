"""Control tasks, which a run's seed disguises so that memorised weights are useless."""

from dataclasses import dataclass, replace
from typing import Any, Self

import gymnasium as gym
import numpy as np
from gymnasium.envs.classic_control.cartpole import CartPoleVectorEnv
from gymnasium.vector import VectorEnv, VectorWrapper
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Task:
    """A vector environment, as an agent sees it."""

    name: str
    env: type[Any]  # takes the number of copies, and resets on the step after an episode ends
    goal: float  # the mean return to reach
    sure: float  # a mean return over a few episodes at which training may stop
    view: Array  # observations are multiplied by this matrix
    solution: Array  # roughly, the weights of a linear policy that solves the task
    mirrored: bool = False  # are the actions relabelled?

    def make(self, copies: int) -> VectorEnv[Any, Any, Any]:
        return _Seen(self.env(copies), self)

    def disguised(self, rng: np.random.Generator) -> Self:
        """Rotate the observations, so that a policy made for the plain task looks the wrong way."""
        known = self.solution / np.linalg.norm(self.solution)
        while True:
            rotation = np.linalg.qr(rng.normal(size=(len(known), len(known)))).Q
            if abs(known @ rotation @ known) < 0.1:
                return replace(self, view=self.view @ rotation, mirrored=bool(rng.integers(2)))


class _Seen(VectorWrapper[Any, Any, Any]):
    def __init__(self, env: VectorEnv[Any, Any, Any], task: Task) -> None:
        super().__init__(env)
        self._view, self._mirrored = task.view.astype(np.float32), task.mirrored
        self._discrete = isinstance(env.single_action_space, gym.spaces.Discrete)

    def reset(self, **options: Any) -> tuple[Array, dict[str, Any]]:
        obs, info = self.env.reset(**options)
        return obs @ self._view, info

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        if self._mirrored:
            actions = 1 - actions if self._discrete else -actions
        obs, rewards, terminated, truncated, info = self.env.step(actions)
        return obs @ self._view, rewards, terminated, truncated, info


# The view brings position, velocity, angle and angular velocity to one scale.
CARTPOLE = Task(
    "CartPole-v1",
    CartPoleVectorEnv,
    goal=475,
    sure=495,
    view=np.diag([1, 1, 8, 1.5]),
    solution=np.array([0.1, 0.3, 0.6, 0.7]),
)
