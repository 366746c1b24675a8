"""What serving CartPole costs the reference agent, against training on a local one."""

import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from autograder.checks import RNG, Student
from autograder.course.folder import Course
from autograder.course.recording import recorded
from autograder.judge.judge import Judge
from autograder.rl.serving import Server
from autograder.rl.tasks import CARTPOLE
from benchmarks.agent import load, seeded

STEPS, GAMMA, ROUNDS = 30_000, 0.99, 31


def serving(root: Path) -> None:
    """Time the same training in three ways. They take turns, since the machine's speed drifts."""
    folder = Course().folder("agent")
    train, settings = load(folder.reference.text), folder.course.settings()
    with (
        Judge(recorded(folder), replace(settings, polls=True)) as polling,
        Judge(recorded(folder), settings) as sharing,
    ):
        ways = {
            "local": lambda seed: local(train, seed),
            "served as in `make test`, on two cores": lambda seed: served(polling, seed),
            "served as in grading, on one core": lambda seed: served(sharing, seed),
        }
        times = np.array([[way(seed) for way in ways.values()] for seed in range(ROUNDS)])
    for index, name in enumerate(ways):
        wall, cpu = np.median(times[:, index], axis=0) / STEPS * 1e6
        low, middle, high = np.percentile(times[:, 0, 0] / times[:, index, 0], [25, 50, 75])
        speed = f"{middle:.0%} of the local speed (quartiles {low:.0%} and {high:.0%})"
        print(f"{name:<40}{wall:5.0f} us a step{cpu:5.0f} CPU us   {speed if index else ''}")


def local(train, seed: int) -> np.ndarray:
    """Return the seconds that a training takes: on the clock, and of CPU time."""
    rng, start = seeded(seed), clocks()
    train(CARTPOLE.disguised(rng).make_one(), STEPS, GAMMA, rng)
    return clocks() - start


def served(judge: Judge, seed: int) -> np.ndarray:
    """Return the same, for the judge and its sandbox together."""
    session, rng = judge.oracle.session, seeded(seed)
    sandbox, student = session.sandbox(), Student(session, judge.oracle, seed, 240)
    start = clocks(sandbox.cpu_time())
    env = Server(student, rng, STEPS).serve(CARTPOLE.disguised(rng).make_one())
    obs = np.zeros((1, 4), np.float32)
    student.probe("diagnose", env=env, steps=STEPS, gamma=GAMMA, obs=obs, rng=RNG)
    return clocks(sandbox.cpu_time()) - start


def clocks(others_cpu: float = 0) -> np.ndarray:
    return np.array([time.perf_counter(), time.process_time() + others_cpu])
