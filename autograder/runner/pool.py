"""Runs jobs on this machine's cores."""

import queue
from collections.abc import Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import Any, TypeVar

import psutil

from autograder.judge.assignment import Assignment
from autograder.runner.worker import Job, Worker
from autograder.sandbox.core import count_cores
from autograder.sandbox.launch import Settings

Key = TypeVar("Key")
_WORKER_BYTES = 600 << 20


def default_workers() -> int:
    return max(1, min(count_cores(), psutil.virtual_memory().available // _WORKER_BYTES))


def run_jobs(
    assignment: Assignment, settings: Settings, jobs: Iterable[tuple[Key, Job]], workers: int = 0
) -> Generator[tuple[Key, Any], None, None]:
    """Yield each key with its result as it finishes, taking only a few jobs ahead.

    A worker starts with its first job, so no job means no start-up cost.
    """
    everyone = [Worker(assignment, settings) for _ in range(workers or default_workers())]
    idle: queue.LifoQueue[Worker] = queue.LifoQueue()
    for worker in everyone:
        idle.put(worker)

    def run(job: Job) -> Any:
        worker = idle.get()
        try:
            return worker.run(job)
        finally:
            idle.put(worker)

    remaining = iter(jobs)
    running: dict[Future[Any], Key] = {}
    with ThreadPoolExecutor(len(everyone)) as threads:
        try:
            while True:
                for key, job in islice(remaining, 2 * len(everyone) - len(running)):
                    running[threads.submit(run, job)] = key
                if not running:
                    return
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    yield running.pop(future), future.result()
        finally:
            for worker in everyone:
                worker.close()
