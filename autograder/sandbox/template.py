"""The warm process that sandboxes are forked from. It never reads anything hidden."""

import ctypes
import gc
import os
import resource
import signal
import sys
import tempfile
from contextlib import suppress
from io import FileIO
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle
from pathlib import Path
from typing import NoReturn

import psutil

from autograder.sandbox import line, scratch
from autograder.sandbox.guest import Guest
from autograder.sandbox.launch import Settings

_PR_SET_PDEATHSIG = 1


class Template:
    """Holds the libraries and the given code, and forks a sandbox on each request."""

    def __init__(self, control: Connection) -> None:
        given, self._settings, given_folder, scratches = control.recv()
        assert isinstance(self._settings, Settings)
        self._control = control
        gc.disable()  # collecting would add a fifth to the time of importing torch
        self._guest = Guest(given, given_folder)
        self._confinement = None
        if self._settings.private is not None and (self._settings.required or _can_confine()):
            from autograder.sandbox.confine import Confinement

            self._confinement = Confinement(given_folder, scratches, self._settings.private)
        self._libc = ctypes.CDLL(None)
        memory_mb = given.limits.memory_mb or self._settings.memory_mb
        self._memory = psutil.Process().memory_info().vms + (memory_mb << 20)
        gc.freeze()  # a collection in a fork would copy every page
        gc.enable()

    def serve(self) -> None:
        """Fork on a log and a folder, and reap on a process id, until the judge hangs up."""
        children: set[int] = set()
        try:
            while True:
                request = self._control.recv()
                if isinstance(request, int):
                    children.remove(request)
                    self._control.send(_reap(request))
                    continue
                with (
                    FileIO(recv_handle(self._control), "r") as incoming,
                    FileIO(recv_handle(self._control), "w") as outgoing,
                ):
                    line.connect(incoming, outgoing, polls=self._settings.polls)
                    children.add(pid := os.fork() or self._become_sandbox(*request))
                self._control.send(pid)
        except (EOFError, OSError):
            for pid in children:
                _reap(pid)

    def _become_sandbox(self, log_path: Path, folder: Path) -> NoReturn:
        try:
            self._control.close()
            log, null = scratch.open_log(log_path), os.open(os.devnull, os.O_RDWR)
            os.chdir(folder)
            os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = str(folder)
            with suppress(OSError):  # when memory runs out, the kernel should pick this process
                Path("/proc/self/oom_score_adj").write_text("1000")
            for limit, most in (
                (resource.RLIMIT_AS, self._memory),
                (resource.RLIMIT_FSIZE, scratch.MAX_BYTES),
                (resource.RLIMIT_NOFILE, 64),
                (resource.RLIMIT_CORE, 0),
            ):
                with suppress(ValueError):  # already lower
                    resource.setrlimit(limit, (most, most))
            if self._confinement:
                self._confinement.enter(folder)
            self._libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)  # after any change of user
            if self._confinement:
                self._confinement.seal()
            self._guest.serve(log, null, self._settings.interactive)
        finally:
            os._exit(1)


def _can_confine() -> bool:
    try:
        from autograder.sandbox.confine import has_landlock
    except (ImportError, RuntimeError):  # no libseccomp
        return False
    return has_landlock()


def _reap(pid: int) -> int:
    os.kill(pid, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the judge decides when to stop
    control, root = Connection(int(sys.argv[1])), Path.cwd()
    with suppress(OSError):
        try:
            template = Template(control)
        except Exception as error:
            control.send(f"{type(error).__name__}: {error}")
        else:
            control.send("")
            template.serve()
    scratch.remove(root)
    os._exit(0)


if __name__ == "__main__":
    main()
