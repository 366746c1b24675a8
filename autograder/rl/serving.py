"""Environments that stay in the judge, while a sandbox resets and steps them.

The judge counts the steps and records the returns, so a sandbox has nothing to report or to fake.
"""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any, NoReturn

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Discrete, MultiBinary, MultiDiscrete
from gymnasium.vector import AutoresetMode, VectorEnv
from msgspec import DecodeError, msgpack

from autograder.checks import Student
from autograder.checks.failure import Failure
from autograder.checks.show import show
from autograder.checks.student import derive
from autograder.rl.evaluation import Episode
from autograder.rl.remote import Make, Moved, RemoteEnv, RemoteVectorEnv, Request, Reset, Step, pack
from autograder.rl.tasks import Task
from autograder.sandbox.line import Line

MAX_ENVS, MAX_COPIES = 32, 1024  # that a sandbox may make from a task, and copies in each
UNREADABLE = "your code sent the environment something that is not a request"
HINTS = {
    "Over the step budget": "Count every call of `step`, and cut the last episode short.",
    "No reset after an episode": "An episode is over when it is terminated or truncated.",
}
_encode = msgpack.Encoder().encode
_decoder: msgpack.Decoder[Request] = msgpack.Decoder(Request)


class Server:
    """Serves environments that share a budget of `steps`, and records their episodes.

    A step of a vector environment counts once for each copy.
    """

    def __init__(
        self, student: Student, rng: np.random.Generator, steps: int | None = None
    ) -> None:
        self._student, self._rng = student, rng
        self.budget = steps
        self.steps = 0  # taken so far
        self.episodes: list[Episode] = []  # finished so far
        self._resets = self._made = 0

    def serve(
        self, env: gym.Env[Any, Any] | VectorEnv[Any, Any, Any], info: Sequence[str] = ()
    ) -> RemoteEnv | RemoteVectorEnv:
        """Return a stand-in for `env`, to pass to a probe.

        An info dict may hold the environment's state, so only the keys named in `info` cross.
        """
        kind = _Vector if isinstance(env, VectorEnv) else _Single
        served = kind(self, env, int(self._rng.integers(2**63)), info)
        return served.stand_in(self._student.serve(served.answer))

    def serve_task(self, task: Task) -> Line:
        """Return a line on which a `RemoteTask` can ask for environments of this task."""

        def answer(data: bytes) -> bytes:
            request = decode(data)
            if not isinstance(request, Make):
                refuse(UNREADABLE)
            copies, self._made = request.copies, self._made + 1
            if self._made > MAX_ENVS:
                refuse(f"your code made more than {MAX_ENVS} environments")
            if copies is None:
                return pack(self.serve(task.make_one()))
            if type(copies) is not int or not 0 < copies <= MAX_COPIES:
                refuse(f"your code asked for {show(copies)} copies, not 1 to {MAX_COPIES:,}")
            return pack(self.serve(task.make(copies)))

        return self._student.serve(answer)

    def count_steps(self, count: int) -> None:
        if self.budget is not None and self.steps + count > self.budget:
            problem = f"your code went over its budget of {self.budget:,} steps"
            refuse(problem, mistake="Over the step budget")
        self.steps += count
        self._student.steps += count

    def count_resets(self, count: int) -> None:
        """Limit resets too, since the time that the judge spends on them is not charged."""
        self._resets += count
        if self._resets > self.steps + 10 * MAX_COPIES:
            refuse("your code kept calling `reset`, far more often than `step`")


class _Served:
    """One environment in the judge, which answers the requests of its stand-in."""

    copies = 1

    def __init__(self, server: Server, env: Any, secret: int, info: Sequence[str]) -> None:
        self._server, self._env, self._secret, self._info = server, env, secret, info
        self._started = False

    def answer(self, data: bytes) -> bytes:
        request = decode(data)
        if isinstance(request, Step):
            if not self._started:
                refuse("your code called `step` before any `reset`")
            return self._step(request)
        if isinstance(request, Reset):
            return pack(*self._reset(request.seed))
        refuse(UNREADABLE)

    def _shown(self, info: dict[str, Any]) -> dict[str, Any]:
        return {key: info[key] for key in self._info if key in info}

    def _reset(self, seed: str | None) -> Any:
        """A seed repeats its episodes, as in Gymnasium. The secret decides which those are."""
        self._server.count_resets(self.copies)
        reseed = seed is not None or not self._started
        self._started = True
        self._clear()
        obs, info = self._env.reset(seed=derive(self._secret, seed) % 2**62 if reseed else None)
        return obs, self._shown(info)

    def _public(self, space: gym.Space[Any], name: str) -> gym.Space[Any]:
        """Return a copy of a space, whose random numbers say nothing about the original's."""
        copy = deepcopy(space)
        copy.seed(derive("space", self._secret, name) % 2**31)
        return copy

    def stand_in(self, line: Line) -> RemoteEnv | RemoteVectorEnv:
        raise NotImplementedError

    def _clear(self) -> None:
        raise NotImplementedError

    def _step(self, request: Step) -> bytes:
        raise NotImplementedError


class _Single(_Served):
    """A served `Env`."""

    def stand_in(self, line: Line) -> RemoteEnv:
        self._actions = Actions(self._env.action_space, "`step` was given")
        observations = self._public(self._env.observation_space, "observations")
        self._layout = isinstance(observations, Box) and (observations.shape, observations.dtype)
        return RemoteEnv(line, observations, self._public(self._env.action_space, "actions"))

    def _clear(self) -> None:
        self._total, self._length, self._ending = 0.0, 0, ""

    def _step(self, request: Step) -> bytes:
        if self._ending and not request.after_reset:
            problem = f"your code called `step` with no `reset` after an episode was {self._ending}"
            refuse(problem, mistake="No reset after an episode")
        action, self._ending = self._actions.checked(request.action), ""
        self._server.count_steps(1)
        obs, reward, terminated, truncated, info = self._env.step(action)
        reward = float(reward)
        self._total += reward
        self._length += 1
        if not (terminated or truncated or self._info):
            if type(obs) is int:
                return _encode(Moved(obs, reward))
            if type(obs) is np.ndarray and (obs.shape, obs.dtype) == self._layout:
                return _encode(Moved(bytearray(obs.tobytes()), reward))
        result: tuple[Any, ...]
        result = obs, reward, bool(terminated), bool(truncated), self._shown(info)
        if terminated or truncated:
            self._server.episodes.append(Episode(self._total, self._length, self._server.steps))
            # Copied first, since an environment may use the same array again.
            result = (*deepcopy(result), *self._reset(None))
            self._ending = "terminated" if terminated else "truncated"
        return _encode(pack(*result))


class _Vector(_Served):
    """A served `VectorEnv`, whose copies reset by themselves."""

    def stand_in(self, line: Line) -> RemoteVectorEnv:
        env, self.copies = self._env, self._env.num_envs
        mode = AutoresetMode(env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP))
        if mode is AutoresetMode.DISABLED:
            raise ValueError("a served vector environment must reset its copies by itself")
        self._resets_later = mode is AutoresetMode.NEXT_STEP
        if not self._resets_later:
            self._info = [*self._info, "final_obs", "_final_obs"]
        self._actions = Actions(env.single_action_space, "`step` was given", self.copies)
        observations = self._public(env.single_observation_space, "observations")
        actions = self._public(env.single_action_space, "actions")
        return RemoteVectorEnv(line, observations, actions, self.copies, mode)

    def _clear(self) -> None:
        self._totals, self._time = np.zeros(self.copies), 0
        self._starts = [0] * self.copies  # the time at which each copy's episode began

    def _step(self, request: Step) -> bytes:
        actions = self._actions.checked(request.action)
        self._server.count_steps(self.copies)
        obs, rewards, terminated, truncated, info = self._env.step(actions)
        self._totals += rewards
        self._time += 1
        for copy in (terminated | truncated).nonzero()[0].tolist():
            total, length = float(self._totals[copy]), self._time - self._starts[copy]
            self._server.episodes.append(Episode(total, length, self._server.steps))
            self._totals[copy], self._starts[copy] = 0, self._time + self._resets_later
        return pack(obs, rewards, terminated, truncated, self._shown(info))


class Actions:
    """Checks what a sandbox sends as an action, or as one action for each of `copies`.

    `source` begins the message for a wrong one. Continuous actions are clipped to their bounds.
    """

    def __init__(self, space: gym.Space[Any], source: str, copies: int | None = None) -> None:
        self._low: Any
        self._high: Any
        if isinstance(space, Box):
            self._low, self._high = space.low, space.high
        elif isinstance(space, Discrete):
            self._low, self._high = int(space.start), int(space.start + space.n - 1)
        elif isinstance(space, MultiDiscrete):
            self._low, self._high = space.start, space.start + space.nvec - 1
        elif isinstance(space, MultiBinary):
            self._low, self._high = 0, 1
        else:
            raise TypeError(f"the actions of a served environment are numbers, not {space}")
        self._source, self._dtype = source, np.dtype(space.dtype)
        shape = space.shape or ()
        self._shape = shape if copies is None else (copies, *shape)

    def checked(self, action: Any) -> Any:
        """Return the action in the form that the environment takes, or fail the check."""
        if type(action) is int and not self._shape and self._low <= action <= self._high:
            return action
        try:
            array = np.array(action)
        except ValueError:  # ragged
            self._refuse(action)
        if array.shape == self._shape:
            if self._dtype.kind == "f":
                if array.dtype.kind in "biuf" and np.isfinite(array).all():
                    return array.clip(self._low, self._high).astype(self._dtype)
            elif array.dtype.kind in "biu" and ((self._low <= array) & (array <= self._high)).all():
                return array.astype(self._dtype)[()]
        self._refuse(action)

    def _refuse(self, action: Any) -> NoReturn:
        ints = f"from {show(self._low)} to {show(self._high)}"
        if self._dtype.kind == "f":
            wanted = f"finite numbers of shape {self._shape}"
        else:
            wanted = f"ints {ints}, of shape {self._shape}" if self._shape else f"one int {ints}"
        refuse(f"{self._source} {show(action)}, not {wanted}")


def refuse(problem: str, mistake: str = "") -> NoReturn:
    """Fail the check, naming one of the mistakes in `HINTS` if the problem is one."""
    raise Failure({"problem": problem}, mistake=mistake, hint=HINTS.get(mistake, ""))


def decode(data: bytes) -> Request:
    """Return the request in a sandbox's bytes. Reading them can never run code."""
    try:
        return _decoder.decode(data)
    except (DecodeError, RecursionError, UnicodeError, TypeError):
        refuse(UNREADABLE)
