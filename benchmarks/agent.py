"""The `agent` assignment: what its reference costs, and whether right agents always pass."""

import random
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

import numpy as np

from autograder.course.folder import Course
from autograder.course.recording import recorded
from autograder.judge.judge import Judge
from autograder.rl.diagnostics.local import failures
from benchmarks.measure import measure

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

    (upload := root / "class" / "reference").mkdir(parents=True)
    (upload / "agent.py").write_text(folder.reference.text)
    command = ("grade", "agent", upload.parent, "--out", root / "out", "--workers", 1)
    cost = measure(sys.executable, "-m", "autograder", *command)
    print(f"{'rlgrade grade, the reference alone':<40}{cost.cpu:7.1f} CPU s", flush=True)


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
