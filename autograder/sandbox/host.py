"""The judge's handle on one sandbox: sends requests, keeps the clock and trusts nothing."""

import os
import pickle
import re
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path

import psutil

from autograder.errors import Broken
from autograder.sandbox import scratch, wire
from autograder.sandbox.clock import TICK, Clock
from autograder.sandbox.core import SharedCore
from autograder.sandbox.launch import Launcher
from autograder.sandbox.polling import Poller

Handler = Callable[[bytes], bytes]  # answers a sandbox's questions on one line
_START_SECONDS = 120
_REPORT = re.compile(
    r"(?:(?:Fatal Python error|Windows fatal exception): .*\s+)*"
    r"(?:Stack|Current thread \w+.*?) \(most recent call first\):\n"
)


class Stopped(Exception):
    """The sandbox had to be ended, or ended itself."""

    def __init__(self, text: str, *, timed_out: bool = False, killed: bool = False) -> None:
        super().__init__(text)
        self.timed_out = timed_out
        self.killed = killed  # by SIGKILL, which may have come from outside


class Sandbox:
    """One process that runs a submission. `spent` is the time that it has been charged for."""

    def __init__(
        self, launcher: Launcher, data: dict[str, bytes], *, trusted: bool = False
    ) -> None:
        self._launcher = launcher
        self._scratch = launcher.trusted_scratch if trusted else launcher.scratch
        self._log = launcher.root / ("trusted.log" if trusted else "student.log")
        try:
            self._log.touch(0o600)
            self.clear_log()
            self._scratch.empty()
            self._scratch.fill(launcher.given_folder, launcher.given.files, data)
        except OSError as error:
            raise Broken(f"the temporary folder cannot be written: {error.strerror}") from None
        pid, self._channel = launcher.start(self._log, self._scratch.path)
        self._process, self._core, self._cpu = psutil.Process(pid), SharedCore(pid), 0.0
        self._poller = Poller(self._channel.fileno()) if launcher.settings.polls else None
        self.alive, self.debugged, self.spent = True, False, 0.0
        try:  # before any student code runs, so a failure here is ours
            self.ask(wire.Next(), _START_SECONDS)
        except Stopped as error:
            raise Broken(f"a sandbox did not start: it {error}") from None
        self.spent = 0.0
        self._threads = self._process.num_threads()

    def ask(
        self,
        request: object,
        seconds: float,
        *,
        progress: Callable[[wire.Loading], None] | None = None,
        handlers: Sequence[Handler] = (),
    ) -> wire.Message:
        """Return the reply, or end the process and raise `Stopped`.

        Meanwhile, `handlers` answer the sandbox's questions, by the number of their line.
        """
        clock, channel, core = Clock(self._process), self._channel, self._core
        longest = wire.MAX_PLAN if isinstance(request, wire.Compile) else wire.MAX_REPLY
        try:
            channel.send(pickle.dumps(request))
            readable = False
            while True:
                if (wait := clock.until_tick()) <= 0:
                    core.release()
                    clock.tick(
                        idle=not readable and clock.is_asleep() and not channel.awaits_judge()
                    )
                    if not self.debugged:
                        self._enforce(clock.spent, seconds)
                    wait = TICK
                message, readable = channel.receive(longest, wait, readable=readable), False
                if message is None:
                    continue
                if isinstance(message, bytes):
                    readable = self._serve(message, handlers)
                elif isinstance(message, wire.Loading) and progress:
                    progress(message)
                elif isinstance(message, wire.Debugging):
                    self.debugged = self._launcher.settings.interactive
                else:
                    return message
        except wire.Malformed:
            self.close()
            raise Stopped("sent the grader something that is not a reply") from None
        except (ConnectionError, psutil.NoSuchProcess):
            raise self._death() from None
        finally:
            core.release()
            self.spent += clock.spent

    def _serve(self, question: bytes, handlers: Sequence[Handler]) -> bool:
        """Answer a question. Return whether the next message is known to have come."""
        if not question or question[0] >= len(handlers):
            raise wire.Malformed
        try:
            answer = handlers[question[0]](question[1:])
        except BaseException:  # the sandbox is left waiting in the middle of a request
            self._stop_where_it_is()
            raise
        if self._poller and self._poller.is_due():
            if self._core.held:
                self._core.release()
            self._channel.send(answer)
            return self._poller.poll()
        if not self._core.held:
            self._core.hold()
        self._channel.send(answer)
        return False

    def _stop_where_it_is(self) -> None:
        """End the process, once it has logged the lines that it is running."""
        if sys.platform != "win32":
            with suppress(psutil.NoSuchProcess):
                self._process.send_signal(signal.SIGUSR1)
            for _ in range(100):
                time.sleep(0.002)
                if self.report()[1]:
                    break
        self.close()

    def _enforce(self, spent: float, seconds: float) -> None:
        if spent > seconds:
            self._stop_where_it_is()
            raise Stopped("was still running when its time ran out", timed_out=True)
        if self._scratch.overflows():
            self.close()
            raise Stopped(f"wrote over {scratch.MAX_BYTES >> 20} MB or {scratch.MAX_FILES} files")

    def _death(self) -> Stopped:
        code = self.close()
        if code >= 0:
            return Stopped(f"ended its process with exit code {code}")
        return Stopped(f"lost its process: {signal.strsignal(-code)}", killed=code == -9)

    def report(self) -> tuple[str, list[wire.Place]]:
        """Return what was printed, and the files and lines of any crash, innermost first."""
        with self._log.open("rb") as log:
            text = log.read(1 << 18).decode(errors="replace")
        printed, *crash = _REPORT.split(text, maxsplit=1)
        places = re.findall(r'File "(.{1,300}?)", line (\d{1,9})', crash[-1] if crash else "")
        return printed, [wire.Place(file, int(line)) for file, line in places]

    def ran_out_of_space(self, raised: wire.Raised) -> bool:
        """Might a full disk have caused this exception, though the code kept to its allowance?"""
        of_writing = raised.kind in ("OSError", "RuntimeError")  # the second is torch.save's
        return of_writing and self._scratch.is_out_of_space() and not self._scratch.overflows()

    def cpu_time(self) -> float:
        """Return all the CPU time that the process has used, as last seen."""
        with suppress(psutil.Error):
            self._cpu = sum(self._process.cpu_times()[:2]) if self.alive else self._cpu
        return self._cpu

    def clear_log(self) -> None:
        os.truncate(self._log, 0)

    def is_tidy(self) -> bool:
        """Is it still running, with no thread and no file left behind?"""
        with suppress(psutil.Error):
            quiet = self.alive and self._process.num_threads() <= self._threads
            return quiet and self._scratch.is_unchanged()
        return False

    def kill(self) -> None:
        """End the process from another thread, so that a waiting `ask` raises `Stopped`."""
        with suppress(psutil.Error):
            self._process.kill()

    def close(self) -> int:
        """End the process, and return its exit code."""
        if not self.alive:
            return 0
        self.alive = False
        self._core.release()
        with closing(self._channel):
            code = self._launcher.stop(self._process.pid)
        self._scratch.empty()
        return code


def prove(launcher: Launcher) -> None:
    """Raise `Broken` unless a sandbox is refused everything that it should be."""
    with tempfile.TemporaryDirectory() as folder:
        canary = Path(folder, "canary")
        canary.write_text("private")
        sandbox = Sandbox(launcher, {})
        request = wire.Run("prove", {"canary": canary, "private": launcher.settings.private}, 0)
        reply = sandbox.ask(request, _START_SECONDS)
        sandbox.close()
    if reply != wire.Value([]):
        problems = reply.value if isinstance(reply, wire.Value) else [str(reply)]
        raise Broken(f"a sandbox {' and '.join(problems)}")
