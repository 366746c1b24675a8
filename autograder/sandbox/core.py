"""Keeps the judge and a sandbox on one core while they take short turns.

Left alone, Linux wakes each on an idle core, which costs more than a step of an environment does.
"""

import os
import sys
import threading
from contextlib import suppress

import psutil


def count_cores() -> int:
    """Return how many cores this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class SharedCore:
    """Ties this thread and a sandbox to one core, from `hold` until `release`.

    Release it now and then, so that the kernel can move the pair off a core that others want.
    """

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._allowed: set[int] = set()  # while it is held, the cores to give back
        self.held = False

    def hold(self) -> None:
        """Take the core that this thread is on. Where that is not possible, do nothing."""
        self.held = True
        if sys.platform == "linux":
            with suppress(OSError, psutil.Error):
                core = psutil.Process(threading.get_native_id()).cpu_num()
                self._allowed = os.sched_getaffinity(0)
                self._keep_to({core})

    def release(self) -> None:
        allowed, self._allowed, self.held = self._allowed, set(), False
        if allowed:
            with suppress(OSError):  # the sandbox may have ended
                self._keep_to(allowed)

    def _keep_to(self, cores: set[int]) -> None:
        for pid in (0, self._pid):
            os.sched_setaffinity(pid, cores)
