"""Tasks: environments with a goal, which a seed can disguise so that memorised weights fail."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Discrete
from gymnasium.vector import SyncVectorEnv, VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from autograder.rl.cartpole import QuickCartPole, QuickVectorCartPole

Array = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Task:
    """An environment as an agent sees it, and the return that counts as solving it.

    Attributes:
        name: for titles and messages.
        env: makes a vector environment of so many copies, which reset by themselves.
        goal: the mean return to reach.
        sure: a mean return over a few episodes that is high enough to stop training early.
        view: observations are multiplied by this matrix, if there is one.
        solution: roughly, the weights of a linear policy that solves the task. Only a task that
            has them, and a view, can be disguised.
        mirrored: whether the actions are reversed, so that left is right.
        single: makes a single environment.
        ceiling: no episode returns more. An evaluation that cannot succeed then ends early.
    """

    name: str
    env: Callable[[int], VectorEnv[Any, Any, Any]]
    goal: float
    sure: float
    view: Array | None = None
    solution: Array | None = None
    mirrored: bool = False
    single: Callable[[], gym.Env[Any, Any]] | None = None
    ceiling: float = math.inf

    @classmethod
    def of(cls, env: str | Callable[[], gym.Env[Any, Any]], goal: float, name: str = "") -> Self:
        """Return the plain task of a Gymnasium id, or of a function that makes an environment."""
        if isinstance(env, str):
            vector, single = partial(gym.make_vec, env), partial(gym.make, env)
            return cls(name or env, vector, goal, goal, single=single)
        name = name or type(env().unwrapped).__name__
        return cls(name, lambda copies: SyncVectorEnv([env] * copies), goal, goal, single=env)

    def make(self, copies: int) -> VectorEnv[Any, Any, Any]:
        """Return a vector environment."""
        envs = self.env(copies)
        return envs if self.view is None else _ViewedVectorEnv(envs, self.view, self.mirrored)

    def make_one(self) -> gym.Env[Any, Any]:
        """Return a single environment."""
        if not self.single:
            raise ValueError(f"{self.name} has only a vector environment")
        env = self.single()
        return env if self.view is None else _ViewedEnv(env, self.view, self.mirrored)

    def with_goal(self, goal: float) -> Self:
        """Return the task with another goal, and `sure` as far above it as it can still be."""
        return replace(self, goal=goal, sure=min(goal + self.sure - self.goal, self.ceiling))

    def disguised(self, rng: np.random.Generator) -> Self:
        """Rotate the observations, so that a policy made for the plain task looks the wrong way."""
        if self.view is None or self.solution is None:
            return self
        known = self.solution / np.linalg.norm(self.solution)
        while True:
            rotation = np.linalg.qr(rng.normal(size=(len(known), len(known)))).Q
            if abs(known @ rotation @ known) < 0.1:
                return replace(self, view=self.view @ rotation, mirrored=bool(rng.integers(2)))


def _mirror(space: gym.Space[Any], mirrored: bool) -> Callable[[Any], Any]:
    """Return the function from an agent's actions to the environment's."""
    if not mirrored:
        return lambda actions: actions
    ends = int(2 * space.start + space.n - 1) if isinstance(space, Discrete) else 0
    return lambda actions: ends - actions


def _unbounded(view: Array) -> Box:
    """Return the space of viewed observations. Bounds would give the view away."""
    return Box(-np.inf, np.inf, (view.shape[1],))


class _ViewedEnv(gym.Wrapper[Any, Any, Any, Any]):
    """A single environment behind a task's view and mirror."""

    def __init__(self, env: gym.Env[Any, Any], view: Array, mirrored: bool) -> None:
        super().__init__(env)
        self._view, self._mirror = view.astype(np.float32), _mirror(env.action_space, mirrored)
        self.observation_space = _unbounded(view)

    def reset(self, **options: Any) -> Any:
        obs, info = self.env.reset(**options)
        return obs.dot(self._view), info

    def step(self, action: Any) -> Any:
        obs, reward, terminated, truncated, info = self.env.step(self._mirror(action))
        return obs.dot(self._view), reward, terminated, truncated, info


class _ViewedVectorEnv(VectorWrapper):  # it takes no type arguments before Gymnasium 1.4
    """A vector environment behind a task's view and mirror."""

    def __init__(self, env: VectorEnv[Any, Any, Any], view: Array, mirrored: bool) -> None:
        super().__init__(env)
        self._view = view.astype(np.float32)
        self._mirror = _mirror(env.single_action_space, mirrored)
        self.single_observation_space = _unbounded(view)
        self.observation_space = batch_space(self.single_observation_space, env.num_envs)

    def reset(self, **options: Any) -> Any:
        obs, info = self.env.reset(**options)
        return obs.dot(self._view), info

    def step(self, actions: Array) -> Any:
        obs, rewards, terminated, truncated, info = self.env.step(self._mirror(actions))
        return obs.dot(self._view), rewards, terminated, truncated, info


CARTPOLE = Task(
    "CartPole-v1",
    QuickVectorCartPole,
    goal=475,
    sure=495,
    view=np.diag([1, 1, 8, 1.5]),  # brings position, velocity, angle and its rate to one scale
    solution=np.array([0.1, 0.3, 0.6, 0.7]),
    single=QuickCartPole,
    ceiling=500,
)
