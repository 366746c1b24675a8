"""Plays a policy on new episodes."""

from collections.abc import Callable
from dataclasses import dataclass

import gymnasium as gym
import numpy as np

from autograder.rl.tasks import Array, Task

QUICK, FINAL = 20, 100  # episodes that decide when to stop, and that decide the verdict


@dataclass
class Evaluation:
    returns: Array
    lengths: Array
    states: list[Array]  # of the first episode


@np.errstate(all="ignore")  # a diverged policy just plays badly
def evaluate(
    task: Task, policy: Callable[[Array], Array], rng: np.random.Generator, watched: int = QUICK
) -> Evaluation:
    """Play new episodes side by side. The first `watched` are always played out, and the rest
    only if those went well enough to stop training."""
    envs = task.make(QUICK + FINAL)
    discrete = isinstance(envs.single_action_space, gym.spaces.Discrete)
    obs, _ = envs.reset(seed=int(rng.integers(2**63)))
    returns, lengths = np.zeros((2, envs.num_envs))
    playing = np.ones(envs.num_envs, bool)
    states = []
    while playing[:watched].any() or (playing.any() and returns[:watched].mean() >= task.sure):
        if playing[0]:
            states.append(obs[0])
        outputs = policy(obs)
        obs, rewards, terminated, truncated, _ = envs.step(
            outputs.argmax(1) if discrete else np.nan_to_num(outputs)
        )
        returns += rewards * playing
        lengths += playing
        playing &= ~(terminated | truncated)
    return Evaluation(returns, lengths, list(np.array(states) @ np.linalg.inv(task.view)))
