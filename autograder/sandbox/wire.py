"""What passes between the judge and a sandbox.

Requests are pickles, because their sender is trusted. Replies are MessagePack with two
extensions, an array and an opaque object, so that decoding one can never run code.
"""

import math
import struct
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct, msgpack

from autograder.model import HandIn, Limits, Submission
from autograder.sandbox.raised import Raised as Raised

MAX_REPLY = 2 << 20
MAX_PLAN = 200 << 20
HEADER = struct.Struct("!I")  # every message starts with its length
QUESTION = 1 << 31  # added to the length of a question, whose first byte is its line's number
# Bytes to read at the start of a message, and after that. Python allocates small blocks quickest.
SHORT, CHUNK = 448, 1 << 16
_ARRAY, _OPAQUE = 1, 2
_DTYPES = {"b": "?", "i": "<i8", "u": "<i8", "f": "<f8"}


@dataclass(frozen=True)
class GivenCode:
    """The public part of an assignment, which every sandbox starts with."""

    hand_in: HandIn
    files: dict[str, bytes]  # the given modules and data, by path
    probes: str
    preload: list[str]  # modules that requests may need, since a confined sandbox cannot load ours
    packages: list[str]  # that a handout installs
    limits: Limits


@dataclass(frozen=True)
class Compile:
    """Compile a submission without running it. With `everything`, its given code is needed too."""

    submission: Submission
    everything: bool


@dataclass(frozen=True)
class Load:
    """Run a compiled submission's top level."""

    plan: bytes
    whole: bool = False  # run every statement, and not only those that the exercises need
    own_given_code: bool = False  # use the student's edits of the given code
    skip: list[str] = field(default_factory=list)  # places of statements that stopped a load
    replace: dict[str, str] = field(default_factory=dict)  # definitions that override theirs


@dataclass(frozen=True)
class Run:
    """Run a probe. Each item of a generator is then fetched with `Next`."""

    probe: str
    args: dict[str, Any]
    seed: int
    after: tuple["Run", ...] = ()  # to run first, so that kept objects are in the same state


class Next:
    """Ask for the running generator's next item."""


Request = Compile | Load | Run | Next


class Rng:
    """As an argument, stands for the `numpy.random.Generator` that the sandbox supplies."""


@dataclass(frozen=True)
class Kept:
    """As an argument, stands for the object that an earlier call made."""

    number: int


class Place(NamedTuple):
    """A line of one of the student's files."""

    path: str
    line: int


class Outline(Struct):
    """What can be told about a submission without running it."""

    notes: list[str] = []
    places: dict[str, Place] = {}  # where each exercise's code starts
    unwritten: list[str] = []
    calls: dict[str, list[str]] = {}  # the other exercises that each one may call
    rebound: dict[str, list[str]] = {}  # by exercise, notes on its names that are set twice
    refused: list[str] = []  # libraries that the exercises import and grading lacks
    simplified: bool = False  # might loading it whole give another result?


class Compiled(Struct, tag=True):
    """The reply to `Compile`. Only sandboxes open the plan."""

    plan: bytes
    outline: Outline


class Loading(Struct, tag=True):
    """The top-level statement at this place is about to run."""

    place: str


class Loaded(Struct, tag=True):
    """The reply to `Load`."""

    notes: list[str] = []


class Value(Struct, tag=True):
    """What a probe returned or yielded."""

    value: Any


class Finished(Struct, tag=True):
    """The generator has no more items."""


class Debugging(Struct, tag=True):
    """The student's code reached `breakpoint()`."""


Message = Compiled | Loading | Loaded | Value | Raised | Finished | Debugging


@dataclass(frozen=True, eq=False)
class Opaque:
    """An object that is not plain data. It equals nothing."""

    kind: str


class Malformed(Exception):
    """The bytes are not a reply."""


def _to_plain(value: Any) -> Any:
    if hasattr(type(value), "detach"):  # a tensor, recognised without importing torch
        value = value.detach().numpy()
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufOU":
        if not value.ndim or value.dtype.kind in "OU":
            return value.tolist()
        if value.size > MAX_REPLY:
            raise OverflowError(f"an array of {value.size:,} numbers")
        data = value.astype(_DTYPES[value.dtype.kind]).tobytes()
        return msgpack.Ext(_ARRAY, msgpack.encode((value.dtype.kind, value.shape, data)))
    return msgpack.Ext(_OPAQUE, (value.kind if type(value) is Opaque else _kind(value)).encode())


def _kind(value: object) -> str:
    return type(value).__name__[:80]


def from_extension(code: int, data: memoryview) -> Any:
    """Rebuild an array or an opaque object."""
    if code != _ARRAY:
        return Opaque(bytes(data[:80]).decode(errors="replace"))
    kind, shape, raw = msgpack.decode(data, type=tuple[str, list[int], bytes])
    if len(shape) > 8 or math.prod(max(size, 1) for size in shape) > MAX_REPLY:
        raise ValueError("impossible shape")
    return np.frombuffer(raw, _DTYPES[kind]).reshape(shape)


encode = msgpack.Encoder(enc_hook=_to_plain).encode
_decoder: msgpack.Decoder[Message] = msgpack.Decoder(Message, ext_hook=from_extension)


def decode(data: bytes) -> Message:
    """Return the reply that `data` holds, or raise `Malformed`."""
    try:
        return _decoder.decode(data)
    except Exception as error:
        raise Malformed(str(error)) from None


def framed(data: bytes) -> bytes:
    return HEADER.pack(len(data)) + data


def question(line: int, data: bytes) -> bytes:
    return HEADER.pack(QUESTION + 1 + len(data)) + line.to_bytes() + data
