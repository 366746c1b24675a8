"""The `agent` assignment: what its reference costs, and whether right agents always pass."""

import random
import sys
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import ModuleType

import numpy as np
from gymnasium.envs.classic_control import CartPoleEnv
from gymnasium.wrappers import TimeLimit

from autograder.checks import RNG, Student
from autograder.course.folder import Course
from autograder.course.recording import recorded
from autograder.judge.judge import Judge
from autograder.rl.diagnostics.local import failures
from autograder.rl.serving import Server
from autograder.rl.tasks import CARTPOLE
from benchmarks.measure import measure

STEPS = 30_000  # of one CartPole training
STABLE_BASELINES = Path(__file__).parents[1] / "tests" / "agents" / "stable_baselines.py"


def load(source: str) -> Callable:
    """Return the `train` of a file, with torch set up as it is in a sandbox."""
    from autograder.sandbox.torch_setup import warm_up

    warm_up()
    module = sys.modules["agent"] = ModuleType("agent")
    exec(source, vars(module))
    return module.train


def seeded(seed: int) -> np.random.Generator:
    import torch

    for seed_globally in (random.seed, np.random.seed, torch.manual_seed):
        seed_globally(seed)
    return np.random.default_rng(seed)


def agent(root: Path) -> None:
    """Print CPU times, of the judge and the sandbox together."""
    folder = Course().folder("agent")
    with Judge(recorded(folder), folder.course.settings()) as judge:

        def run(check, seed):
            return judge.examiner.once(check, judge.oracle.session, seed, 0, check.seconds)

        diagnostics = [check for check in judge.checks if check.exercise == "train"]
        seconds = sum(run(check, seed).seconds for check in diagnostics for seed in (None, "1"))
        print(f"{'diagnostics, public and secret inputs':<40}{seconds:7.1f} CPU s", flush=True)
        served_against_local(judge, load(folder.reference.text))

    (upload := root / "class" / "reference").mkdir(parents=True)
    (upload / "agent.py").write_text(folder.reference.text)
    command = ("grade", "agent", upload.parent, "--out", root / "out", "--workers", 1)
    cost = measure(sys.executable, "-m", "autograder", *command)
    print(f"{'rlgrade grade, the reference alone':<40}{cost.cpu:7.1f} CPU s", flush=True)


def served_against_local(judge: Judge, train: Callable, rounds: int = 15) -> None:
    """Time one CartPole training three ways. They take turns, since the machine's speed drifts."""
    sandbox = judge.oracle.session.sandbox()

    def served(rng):
        student = Student(judge.oracle.session, judge.oracle, int(rng.integers(2**62)), 240)
        env = Server(student, rng, STEPS).serve(CARTPOLE.disguised(rng).make_one())
        obs = np.zeros((1, 4), np.float32)
        student.probe("diagnose", env=env, steps=STEPS, gamma=0.99, obs=obs, rng=RNG)

    def local(task, rng):
        train(task.disguised(rng).make_one(), STEPS, 0.99, rng)

    def cpu_seconds(way, seed):
        start = time.process_time() + sandbox.cpu_time()
        way(seeded(seed))
        return time.process_time() + sandbox.cpu_time() - start

    ways = {
        "training on a served CartPole": served,
        "local, on Gymnasium's CartPole": partial(local, replace(CARTPOLE, single=gymnasiums)),
        "local, on the judge's quicker CartPole": partial(local, CARTPOLE),
    }
    times = np.array([[cpu_seconds(way, seed) for way in ways.values()] for seed in range(rounds)])
    for name, own in zip(ways, times.T, strict=True):
        low, middle, high = np.percentile(own / times[:, 0], [25, 50, 75])
        share = f"   served has {middle:.0%} of this speed (quartiles {low:.0%} and {high:.0%})"
        step = f"{name:<40}{np.median(own) / STEPS * 1e6:7.1f} CPU us a step"
        print(step + (share if name.startswith("local") else ""), flush=True)


def gymnasiums() -> TimeLimit:
    """Return Gymnasium's CartPole-v1, without the checks that `gymnasium.make` slows it with."""
    return TimeLimit(CartPoleEnv(), 500)


def agent_seeds(root: Path, seeds: int = 100) -> None:
    """Run every right agent through the diagnostics, on many seeds."""
    folder = Course().folder("agent")
    sources = {"PPO, the reference": folder.reference.text}
    sources |= {variant.name: variant.source for variant in folder.bank.alternatives}
    sources["Stable-Baselines3"] = STABLE_BASELINES.read_text()
    for name, source in sources.items():
        show_seeds(name, source, seeds)


def show_seeds(name: str, source: str, seeds: int) -> None:
    train, budgets = load(source), Counter()

    def counted(env, steps, gamma, rng):
        budgets[steps] += 1
        return train(env, steps, gamma, rng)

    failed = {seed: [*found] for seed in range(seeds) if (found := failures(counted, seeded(seed)))}
    trainings = ", ".join(f"{count} of {steps:,} steps" for steps, count in budgets.items())
    print(f"{name:<40}passes {seeds - len(failed)} of {seeds} seeds; trainings: {trainings}")
    print(*(f"  seed {seed} fails {each}\n" for seed, each in failed.items()), end="", flush=True)
