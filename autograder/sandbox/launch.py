"""Starts sandbox processes: forked from a warm template on Linux, spawned anew elsewhere."""

import multiprocessing
import os
import socket
import subprocess
import sys
import tempfile
import threading
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from io import FileIO
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

from autograder.errors import Broken
from autograder.files import write_whole
from autograder.sandbox import line
from autograder.sandbox.channel import Channel
from autograder.sandbox.scratch import Scratch, open_log, remove, share
from autograder.sandbox.wire import GivenCode

ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
# Code that picks a GPU or a screen when it finds one must behave as it will in grading.
_NO_DEVICES = {
    "CUDA_VISIBLE_DEVICES": "-1",
    "HIP_VISIBLE_DEVICES": "-1",
    "MPLBACKEND": "agg",
    "SDL_VIDEODRIVER": "dummy",
}
_PASSED_ON = ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE")  # libraries may not load without these


@dataclass(frozen=True)
class Settings:
    """How sandboxes are run."""

    private: list[Path] | None = None  # confine, and keep these unreadable; None does not confine
    interactive: bool = False  # breakpoint() gets the terminal
    required: bool = True  # if not, run unconfined where there is no Landlock
    memory_mb: int = 1024  # for an assignment that sets no limit of its own
    polls: bool = False  # spend a second core on serving steps sooner


class Launcher(ABC):
    """Starts sandboxes for one assignment: the reference's, and one student's at a time."""

    forks: bool  # if so, a new sandbox is nearly free

    def __init__(self, given: GivenCode, settings: Settings) -> None:
        self.given, self.settings = given, settings
        self.root = Path(tempfile.mkdtemp(prefix="rlgrade-")).resolve()
        self.root.chmod(0o711)  # a sandbox may run as another user, and must reach its folder
        self.scratch, self.trusted_scratch = Scratch(self.root), Scratch(self.root)
        self.given_folder = self.root / "given"
        self.given_folder.mkdir()
        for path, content in given.files.items():
            write_whole(self.given_folder / path, content)
        share(self.given_folder)

    @abstractmethod
    def start(self, log: Path, folder: Path) -> tuple[int, Channel]:
        """Start a sandbox that works in `folder`. Return its id, and the way to talk to it."""

    @abstractmethod
    def stop(self, pid: int) -> int:
        """End a sandbox, and return its exit code."""

    def close(self) -> None:
        remove(self.root)


def launcher(given: GivenCode, settings: Settings) -> Launcher:
    """Return the best launcher for this system."""
    if sys.platform == "linux" and os.environ.get("RLGRADE_START") != "spawn":
        return _Forker(given, settings)
    if settings.private is not None and settings.required:
        raise Broken("confinement needs Linux")
    return _Spawner(given, settings)


class _Forker(Launcher):
    """Has a warm template process fork each sandbox."""

    forks = True

    def __init__(self, given: GivenCode, settings: Settings) -> None:
        super().__init__(given, settings)
        self._control, theirs = multiprocessing.Pipe()
        terminal = None if settings.interactive else subprocess.DEVNULL
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "autograder.sandbox.template", str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=terminal,
                stdout=terminal,
                stderr=subprocess.DEVNULL,
                cwd=self.root,
                env={
                    **{name: os.environ[name] for name in _PASSED_ON if name in os.environ},
                    **dict.fromkeys(["HOME", "TMPDIR"], str(self.scratch.path)),
                    **ONE_THREAD,
                    **_NO_DEVICES,
                    "USER": "student",
                    "MALLOC_ARENA_MAX": "1",
                    "PYTHONHASHSEED": "0",
                    "PYTHONPATH": import_path(),
                    "PYTHONUTF8": "1",
                },
            )
        scratches = [self.scratch.path, self.trusted_scratch.path]
        self._control.send((replace(given, files={}), settings, self.given_folder, scratches))
        self._problem: str | None = None  # unknown until the template is warm

    def _ask(self, request: tuple[Path, Path] | int, *pipes: FileIO) -> Any:
        from multiprocessing.reduction import send_handle

        try:
            if self._problem is None:
                self._problem = self._control.recv()
            if self._problem:
                raise Broken(self._problem)
            self._control.send(request)
            for pipe in pipes:
                send_handle(self._control, pipe.fileno(), self._process.pid)
            return self._control.recv()
        except (EOFError, OSError) as error:
            raise Broken("the process that starts sandboxes has died") from error

    def start(self, log: Path, folder: Path) -> tuple[int, Channel]:
        # Two pipes, since a round trip over a socket is slower.
        (their_incoming, outgoing), (incoming, their_outgoing) = _pipe(), _pipe()
        with their_incoming, their_outgoing:
            for ours in (incoming, outgoing):
                os.set_blocking(ours.fileno(), False)
            pid = self._ask((log, folder), their_incoming, their_outgoing)
        return pid, Channel(incoming, outgoing)

    def stop(self, pid: int) -> int:
        return int(self._ask(pid))

    def close(self) -> None:
        self._control.close()
        if self._problem is None:
            self._process.kill()
        self._process.wait()
        super().close()


def _pipe() -> tuple[FileIO, FileIO]:
    reading, writing = os.pipe()
    return FileIO(reading, "r"), FileIO(writing, "w")


def library_folders() -> list[Path]:
    """Return the folders on the import path into which packages have been installed."""
    return [Path(path) for path in sys.path if path and any(Path(path).glob("*.dist-info"))]


def import_path() -> str:
    """Return a PYTHONPATH under which a new interpreter finds what this one does."""
    return os.pathsep.join(map(str, [*library_folders(), Path(__file__).parents[2]]))


class _Spawner(Launcher):
    """Starts a new interpreter for each sandbox, where there is no fork."""

    forks = False

    def __init__(self, given: GivenCode, settings: Settings) -> None:
        super().__init__(given, settings)
        self._processes: dict[int, BaseProcess] = {}

    def start(self, log: Path, folder: Path) -> tuple[int, Channel]:
        given = replace(self.given, files={})
        ours, theirs = socket.socketpair()  # Windows cannot wait on a pipe
        arguments = (given, self.given_folder, theirs, log, folder, self.settings)
        process = multiprocessing.get_context("spawn").Process(target=_spawned, args=arguments)
        process.daemon = True
        with ours, theirs:  # ours stays open for as long as its streams do
            process.start()
            ours.setblocking(False)
            channel = Channel(ours.makefile("rb", 0), ours.makefile("wb", 0))
        assert process.pid
        self._processes[process.pid] = process
        return process.pid, channel

    def stop(self, pid: int) -> int:
        process = self._processes.pop(pid)
        process.kill()
        process.join()
        return process.exitcode or 0


def _spawned(
    given: GivenCode,
    given_folder: Path,
    end: socket.socket,
    log: Path,
    folder: Path,
    settings: Settings,
) -> None:
    os.environ.update(_NO_DEVICES)
    from autograder.sandbox.guest import Guest

    def follow_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()
    os.chdir(folder)
    end.setblocking(True)
    null = os.open(os.devnull, os.O_RDWR)
    line.connect(end.makefile("rb", 0), end.makefile("wb", 0), polls=settings.polls)
    Guest(given, given_folder).serve(open_log(log), null, settings.interactive)
