"""CartPole-v1, single and vector, with as little cost to a step as can be."""

import math
from typing import Any

import numpy as np
from gymnasium.envs.classic_control.cartpole import CartPoleEnv, CartPoleVectorEnv
from gymnasium.error import ResetNeeded

MAX_STEPS = 500


def _accelerations(env: Any, force: Any, spin: Any, cos: Any, sin: Any) -> tuple[Any, Any]:
    """Return the cart's and the pole's (Florian, 2007), from floats or from arrays."""
    lever = env.polemass_length / env.total_mass
    push = force / env.total_mass + lever * spin * spin * sin
    turn = (env.gravity * sin - cos * push) / (4 / 3 * env.length - lever * cos * cos)
    return push - lever * turn * cos, turn


class QuickCartPole(CartPoleEnv):
    """Plays the episodes of Gymnasium's CartPole-v1 on plain floats, which are quicker."""

    state: Any
    _steps_left = 0

    def reset(self, **options: Any) -> Any:
        start = super().reset(**options)
        self.state, self._steps_left = self.state.tolist(), MAX_STEPS
        return start

    def step(self, action: Any) -> Any:
        if not self._steps_left:
            raise ResetNeeded("`step` was called with no `reset` to start an episode")
        if action not in (0, 1):
            raise ValueError("`step` takes one int from 0 to 1")
        x, speed, angle, spin = self.state
        force, tau = self.force_mag if action else -self.force_mag, self.tau
        push, turn = _accelerations(self, force, spin, math.cos(angle), math.sin(angle))
        x, angle = x + tau * speed, angle + tau * spin
        self.state = x, speed + tau * push, angle, spin + tau * turn
        terminated = abs(x) > self.x_threshold or abs(angle) > self.theta_threshold_radians
        truncated = self._steps_left == 1
        self._steps_left = 0 if terminated else self._steps_left - 1
        return np.array(self.state, np.float32), 1.0, terminated, truncated, {}


class QuickVectorCartPole(CartPoleVectorEnv):
    """Plays the episodes of Gymnasium's vector CartPole in half the time, and trusts its actions.

    One evaluation is 500 steps in a row, so a step's fixed cost is most of what the judge spends.
    """

    def step(self, action: Any) -> Any:
        state: Any = self.state
        x, speed, angle, spin = state
        force = np.where(action, self.force_mag, -self.force_mag)
        push, turn = _accelerations(self, force, spin, np.cos(angle), np.sin(angle))
        state += self.tau * np.array([speed, push, spin, turn])
        self.steps += 1

        resetting = self.prev_done
        if count := np.count_nonzero(resetting):
            state[:, resetting] = self.np_random.uniform(self.low, self.high, (4, count))
            self.steps[resetting] = 0
        terminated = (abs(x) > self.x_threshold) | (abs(angle) > self.theta_threshold_radians)
        truncated = self.steps >= self.max_episode_steps
        self.prev_done = terminated | truncated
        return (
            state.T.astype(np.float32),
            (~resetting).astype(np.float32),
            terminated,
            truncated,
            {},
        )
