"""The learning threshold: a sandbox trains, and the judge measures what it has learnt."""

from itertools import islice
from typing import Any

import numpy as np

from autograder.checks import RNG, Reply, Student
from autograder.checks.failure import Failure
from autograder.model import Curves, Replay
from autograder.rl.evaluation import FINAL, QUICK, Evaluation, evaluate
from autograder.rl.networks import ACTIVATIONS, policy_of
from autograder.rl.tasks import CARTPOLE, Task

_MAX_REPORTS, _MAX_LAYERS, _MAX_WIDTH, _MAX_METRICS = 200, 8, 256, 8


def learns(
    student: Student, rng: np.random.Generator, task: Task = CARTPOLE, probe: str = "train"
) -> None:
    """Require that training reaches the task's goal within the trainer's step budget.

    The probe takes `task` and `rng`. Now and then it yields a dict: "steps" of the environment
    so far, the "policy" from `networks.export`, and "metrics" to plot by name. The policy's
    outputs are scores for discrete actions, or else the action itself.
    """
    seen = task.disguised(rng)
    given = f"the given trainer on {task.name}, with your functions"
    student.given(given)
    steps: list[float] = []
    history: list[Evaluation] = []
    metrics: dict[str, dict[int, float]] = {}
    best = -np.inf
    try:
        for report in islice(student.stream(probe, task=seen, rng=RNG), _MAX_REPORTS):
            student.steps = int(report["steps"].number())
            policy = policy_of(_checked(report["policy"], seen))
            for name in report["metrics"].keys()[:_MAX_METRICS]:
                metrics.setdefault(str(name)[:40], {})[len(steps)] = report["metrics"][
                    name
                ].number()
            steps.append(student.steps)
            history.append(evaluate(seen, policy, rng))
            quick, final = np.split(history[-1].returns, [QUICK])
            if quick.mean() >= task.sure and final.mean() >= task.goal:
                return
            best = max(best, quick.mean())
        if history and evaluate(seen, policy, rng, FINAL).returns[:FINAL].mean() >= task.goal:
            return
    finally:
        if history:
            student.show(
                *_curves(task, steps, history, dict(islice(metrics.items(), _MAX_METRICS)))
            )
            if task is CARTPOLE:
                student.show(_replay(history[-1]))
    last = f"{history[-1].returns[:QUICK].mean():.0f}" if history else "nothing"
    rows = {
        "given": given,
        "expected": f"a mean return of {task.goal:g} over {FINAL} new episodes",
        "got": f"{last} after {student.steps:,} steps (at best {best:.0f} over {QUICK} episodes)",
    }
    raise Failure(rows)


def _checked(layers: Reply, task: Task) -> list[dict[str, Any]]:
    """Return the layers, if they are a small network that fits the task."""
    space: Any = task.make(1).single_action_space
    width, outputs = len(task.view), space.shape[0] if space.shape else space.n
    checked: list[dict[str, Any]] = []
    for layer in islice(layers, _MAX_LAYERS):
        if names := ACTIVATIONS.keys() & layer.keys():
            checked.append({min(names): True})
            continue
        weight = layer["weight"].array((None, width))
        width = len(weight)
        layer.require(width <= _MAX_WIDTH, f"at most {_MAX_WIDTH} units", f"{width}")
        checked.append({"weight": weight, "bias": layer["bias"].array((width,))})
    layers.require(width == outputs, f"a network with {outputs} outputs", f"{width}")
    return checked


def _curves(
    task: Task, steps: list[float], history: list[Evaluation], metrics: dict[str, dict[int, float]]
) -> list[Curves]:
    def curves(title: str, threshold: float | None = None, **series: Any) -> Curves:
        values = {k: [y and float(f"{y:.4g}") for y in ys] for k, ys in series.items()}
        return Curves(
            title=title, x_label="environment steps", x=steps, series=values, threshold=threshold
        )

    returns = np.array([e.returns[:QUICK] for e in history])
    mean, low, high, spread = (
        f(returns, axis=1).tolist() for f in (np.mean, np.min, np.max, np.std)
    )
    return [
        curves(f"Return on {task.name}, {QUICK} episodes", task.goal, mean=mean, min=low, max=high),
        curves("Spread of the return", **{"standard deviation": spread}),
        curves("Episode length", mean=[float(e.lengths[:QUICK].mean()) for e in history]),
        *(curves(name, value=map(ys.get, range(len(steps)))) for name, ys in metrics.items()),
    ]


def _replay(evaluation: Evaluation) -> Replay:
    positions, _, angles, _ = np.round(evaluation.states[::2], 3).T.tolist()
    return Replay(
        title="Your agent's last episode", positions=positions, angles=angles, seconds=0.04
    )
