"""A trained network as plain data: written in the sandbox, read and run by the judge."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from autograder.rl.evaluation import QUICK, evaluate
from autograder.rl.tasks import CARTPOLE, Array, Task

ACTIVATIONS: dict[str, Any] = {"ReLU": lambda x: np.maximum(x, 0), "Tanh": np.tanh}


def export(layers: Iterable[Any]) -> list[dict[str, Any]]:
    """Describe torch layers: linear ones by `weight` and `bias`, activations by their name."""
    return [
        {"weight": layer.weight.detach().numpy(), "bias": layer.bias.detach().numpy()}
        if hasattr(layer, "weight")
        else {type(layer).__name__: True}
        for layer in layers
    ]


@np.errstate(over="ignore")
def policy_of(layers: list[dict[str, Any]]) -> Callable[[Array], Array]:
    """Return exported layers as a function."""
    single = [{key: np.asarray(part, np.float32).T for key, part in x.items()} for x in layers]

    def policy(obs: Array) -> Array:
        for layer in single:
            linear = "weight" in layer
            obs = obs @ layer["weight"] + layer["bias"] if linear else ACTIVATIONS[min(layer)](obs)
        return obs

    return policy


def train(
    code: Any, task: Task, rng: np.random.Generator, config: Any = None
) -> Iterator[dict[str, Any]]:
    """The usual probe for `learns`: runs the given `train(envs, config, rng)`.

    That yields (steps, network, metrics), and its `Config` has `envs`.
    """
    config = config or code.Config()
    for steps, network, metrics in code.train(task.make(config.envs), config, rng):
        yield {"steps": steps, "policy": export(network), "metrics": metrics}


def experiment(
    code: Any, config: Any, rng: np.random.Generator, task: Task = CARTPOLE
) -> Iterator[dict[str, Any]]:
    """The usual probe for `make train`. The `Config` also has `steps`, for each copy."""
    for report in train(code, task, rng, config):
        returns = evaluate(task, policy_of(report["policy"]), rng).returns[:QUICK]
        done = report["steps"] / (config.steps * config.envs)
        yield {
            "done": done,
            "steps": report["steps"],
            "return": returns.mean(),
            **report["metrics"],
        }
        if returns.mean() >= task.sure:
            return
