"""Times a command with all the processes that it starts."""

import resource
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil


@dataclass
class Cost:
    wall: float
    cpu: float
    memory_mb: int  # the most that all its processes held together, sampled each second


def measure(*command: object, cwd: object = None) -> Cost:
    def children_cpu() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start, before, peak = time.perf_counter(), children_cpu(), 0
    words = [str(word) for word in command]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(words, cwd=cwd and str(cwd), text=True, **pipes) as process:
        while process.returncode is None:
            try:
                _, errors = process.communicate(timeout=1)
            except subprocess.TimeoutExpired:
                with suppress(psutil.Error):
                    root = psutil.Process(process.pid)
                    family = [root, *root.children(recursive=True)]
                    peak = max(peak, sum(member.memory_full_info().pss for member in family))
    if process.returncode:
        raise SystemExit(f"{errors[-2000:]}{' '.join(words)} exited with {process.returncode}")
    return Cost(time.perf_counter() - start, children_cpu() - before, peak >> 20)
