"""The sandbox's side of the conversation. A student can subvert all of it, and gain nothing."""

import faulthandler
import inspect
import io
import os
import pickle
import random
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from autograder.model import Submission
from autograder.sandbox import calls, crash, line, proof, wire
from autograder.sandbox.editor import Editor
from autograder.sandbox.given import Given
from autograder.sandbox.loader import Loader
from autograder.sandbox.plan import compile_submission

MAX_OUTPUT = 2000  # characters of printing kept from one request


class Guest:
    """Answers the judge's requests. It is made once, with the given code warm, and then forked."""

    def __init__(self, given: wire.GivenCode, folder: Path) -> None:
        self._name = given.hand_in.name
        self.given = Given(given, folder)
        self._caller = calls.Caller(self.given)
        self._editor = Editor(self._run)
        self._items: Iterator[Any] = iter(())
        self._files: set[str] = set()
        # A first use prepares patterns and bytecode, which each fork would otherwise redo.
        self.answer(wire.Compile(Submission(files={}), everything=False), print)
        if "torch" in sys.modules:
            from autograder.sandbox.torch_setup import warm_up

            warm_up()
        # An unseeded `default_rng()` draws its seed here, so that a grade can be repeated.
        np.random.bit_generator.randbits = random.getrandbits  # type: ignore[attr-defined]
        sys.setrecursionlimit(5000)

    def serve(self, log: int, null: int, interactive: bool) -> NoReturn:
        """Answer requests until the judge hangs up. Prints and crash reports go to `log`."""

        def send(message: wire.Message) -> None:
            line.send(wire.framed(_encode(message)))

        terminal = os.dup(1) if interactive else None
        for descriptor in (1, 2):
            os.dup2(null, descriptor)
        faulthandler.enable(log, all_threads=False)
        if hasattr(signal, "SIGUSR1"):
            faulthandler.register(signal.SIGUSR1, log, all_threads=False)

        def debug(*args: object, **kwargs: object) -> None:
            if terminal is not None:
                import pdb

                send(wire.Debugging())
                sys.stdout = os.fdopen(terminal, "w", buffering=1, closefd=False)
                debugger = pdb.Pdb(stdin=os.fdopen(0, closefd=False), stdout=sys.stdout)
                debugger.set_trace(sys._getframe(1))

        sys.breakpointhook, sys.stdin, sys.argv = debug, io.StringIO(), [self._name]
        try:
            while True:
                request = line.receive()
                sys.stdout = sys.stderr = _Printer(log)
                try:
                    reply = self.answer(pickle.loads(request), send)
                except BaseException as error:
                    reply = crash.describe(error, self._files)
                sys.settrace(None)
                send(reply)
        finally:
            os._exit(0)

    def answer(self, request: wire.Request, send: Callable[[wire.Message], None]) -> wire.Message:
        """Return the reply. `send` takes the messages that come before it."""
        given = self.given
        match request:
            case wire.Compile(submission, everything):
                return compile_submission(submission, given.skeletons, given.libraries, everything)
            case wire.Load():
                _seed(0)
                loader = Loader(given, request, lambda place: send(wire.Loading(place)))
                self._files = loader.files
                return loader.load()
            case wire.Run():
                for earlier in request.after:
                    self._run(earlier)
                value = self._run(request)
                if request.probe == "call" or not inspect.isgenerator(value):
                    return wire.Value(value)
                self._items = value
        return next(map(wire.Value, self._items), None) or wire.Finished()

    def _run(self, request: wire.Run) -> Any:
        if request.probe == "editor":
            return self._editor.serve(**request.args)
        args = self._resolved(request.args, _seed(request.seed))
        self._editor.watch()
        code, probes = self.given.code, self.given.probes
        if request.probe == "call":
            return self._caller.call(**args)
        if request.probe == "get":
            return getattr(args.get("target", code), args["name"])
        if request.probe == "prove":
            return proof.attempt(**args)
        if request.probe == "experiment":
            args["config"] = calls.configure(code, probes, args["config"])
        return probes[request.probe](code, **args)

    def _resolved(self, value: Any, rng: np.random.Generator, depth: int = 2) -> Any:
        """Return arguments, with the generator and kept objects in place of their tokens."""
        if isinstance(value, dict) and depth:
            return {key: self._resolved(item, rng, depth - 1) for key, item in value.items()}
        if isinstance(value, wire.Kept):
            return self._caller.kept[value.number]
        return rng if isinstance(value, wire.Rng) else value


def _encode(message: wire.Message) -> bytes:
    try:
        data = wire.encode(message)
        if len(data) <= wire.MAX_REPLY or isinstance(message, wire.Compiled):
            return data
        problem = f"{len(data):,} bytes"
    except Exception as error:
        problem = str(error)[:200]
    return wire.encode(wire.Raised("Wrong", f"a result too large or odd to check: {problem}", []))


def _seed(seed: int) -> np.random.Generator:
    """Seed every global generator, each differently, and return one more."""
    random.seed(seed)
    np.random.seed(random.getrandbits(32))
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(random.getrandbits(63))
    return np.random.default_rng(seed)


class _Printer(io.TextIOBase):
    """Stands in for stdout and stderr. It keeps the start of what is printed, and never fails."""

    encoding = "utf-8"

    def __init__(self, log: int) -> None:
        self._log, self._room = log, MAX_OUTPUT

    def write(self, text: str) -> int:
        if self._room > 0:
            with suppress(OSError):  # a full disk is not the student's fault
                os.write(self._log, text[: self._room].encode(errors="replace"))
            self._room -= len(text)
        return len(text)
