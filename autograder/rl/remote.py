"""A sandbox's stand-ins for environments that live in the judge.

They hold a line to the judge and the spaces, and nothing else. A request is MessagePack, since
the judge does not trust it. An answer is a pickle, but for the commonest one, `Moved`.
"""

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from msgspec import Struct, msgpack

from autograder.sandbox.line import Line


class Reset(Struct, tag=True, array_like=True):
    """Start new episodes."""

    seed: str | None = None  # as text, since a seed may be a list or a very large int


class Step(Struct, tag=True, array_like=True):
    """Take this action, or these actions in all the copies."""

    action: Any
    after_reset: bool = False  # the start that came with the last episode's end has been taken


class Make(Struct, tag=True, array_like=True):
    """Serve a new environment: a vector of so many copies, or a single one."""

    copies: Any = None


Request = Reset | Step | Make


class Moved(Struct, array_like=True):
    """The short answer to a single environment's step, when the episode goes on with no info."""

    obs: int | bytearray  # an array has the shape and the type of its space
    reward: float


def _plain(value: Any) -> Any:
    """Return an array or a tensor as lists, and describe anything else for the judge to refuse."""
    return value.tolist() if hasattr(value, "tolist") else f"a {type(value).__name__}"


_encode = msgpack.Encoder(enc_hook=_plain).encode
_decode_step = msgpack.Decoder(Moved | bytes).decode


def pack(*parts: Any) -> bytes:
    """Return the judge's answer as bytes. Arrays go raw, as NumPy takes a step's time to pickle."""
    return pickle.dumps(
        [
            (part.shape, part.dtype.str, bytearray(part.tobytes()))
            if type(part) is np.ndarray and part.dtype.kind in "biuf"
            else [part]
            for part in parts
        ]
    )


def _unpack(data: bytes) -> tuple[Any, ...]:
    parts = pickle.loads(data)
    return tuple([np.ndarray(*part) if type(part) is tuple else part[0] for part in parts])


def _ask(line: Line, request: Request) -> tuple[Any, ...]:
    """Return the parts that the judge packed."""
    return _unpack(line.ask(_encode(request)))


def _reset(line: Line, seed: object, options: dict[str, Any] | None) -> Any:
    if options:
        raise ValueError("this environment's `reset` takes no options")
    return _ask(line, Reset(None if seed is None else str(seed)))


class RemoteEnv(gym.Env[Any, Any]):
    """A Gymnasium environment whose `reset` and `step` run in the judge.

    An episode's last step brings the next one's start with it, which saves a trip to the judge.
    """

    def __init__(
        self, line: Line, observation_space: gym.Space[Any], action_space: gym.Space[Any]
    ) -> None:
        self._line = line
        self.observation_space, self.action_space = observation_space, action_space
        self._layout: tuple[Any, Any] = observation_space.shape, observation_space.dtype
        self._next_start: tuple[Any, ...] = ()
        self._after_reset = False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        super().reset(seed=seed)
        start, self._next_start = self._next_start, ()
        self._after_reset = bool(start) and seed is None and not options
        return start if self._after_reset else _reset(self._line, seed, options)

    def step(self, action: Any) -> Any:
        answer = _decode_step(self._line.ask(_encode(Step(action, self._after_reset))))
        self._after_reset = False
        if isinstance(answer, Moved):
            raw = answer.obs
            obs = raw if isinstance(raw, int) else np.ndarray(*self._layout, raw)
            return obs, answer.reward, False, False, {}
        parts = _unpack(answer)
        self._next_start = parts[5:]
        return parts[:5]

    def render(self) -> None:
        """Draw nothing, as an environment with no render mode does."""


class RemoteVectorEnv(VectorEnv[Any, Any, Any]):
    """A Gymnasium vector environment whose `reset` and `step` run in the judge."""

    def __init__(
        self,
        line: Line,
        observation_space: gym.Space[Any],
        action_space: gym.Space[Any],
        copies: int,
        autoreset_mode: AutoresetMode,
    ) -> None:
        self._line, self.num_envs = line, copies
        self.metadata = {"autoreset_mode": autoreset_mode}
        self.single_observation_space, self.single_action_space = observation_space, action_space
        self.observation_space = batch_space(observation_space, copies)
        self.action_space = batch_space(action_space, copies)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        return _reset(self._line, seed, options)

    def step(self, actions: Any) -> Any:
        return _ask(self._line, Step(actions))


@dataclass(frozen=True)
class RemoteTask:
    """What a probe gets in place of a `Task`. All its environments share one budget of `steps`."""

    steps: int | None
    _training: Line
    _evaluation: Line | None = None

    def make(self, copies: int) -> RemoteVectorEnv:
        """Return a vector environment to train on."""
        envs: RemoteVectorEnv = _ask(self._training, Make(copies))[0]
        return envs

    def make_one(self) -> RemoteEnv:
        """Return a single environment to train on."""
        env: RemoteEnv = _ask(self._training, Make())[0]
        return env

    def evaluate(self, act: Callable[[Any], Any]) -> None:
        """Play the episodes that decide the score. `act` maps B observations to B actions."""
        assert self._evaluation, "only the task of a `trial` is evaluated from the sandbox"
        (obs,) = _ask(self._evaluation, Reset())
        while obs is not None:
            (obs,) = _ask(self._evaluation, Step(act(obs)))
