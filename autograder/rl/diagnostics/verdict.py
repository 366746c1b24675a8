"""Runs a diagnostic on an agent, and says what went wrong."""

import math
from collections.abc import Callable

import numpy as np

from autograder.checks import RNG, Student
from autograder.checks.failure import Failure
from autograder.rl.diagnostics import mistakes
from autograder.rl.diagnostics.abilities import Diagnostic
from autograder.rl.diagnostics.mistakes import Mistake
from autograder.rl.diagnostics.reading import TOLERANCE, Reading, questions
from autograder.rl.diagnostics.world import World
from autograder.rl.serving import Server
from autograder.rl.tasks import Array

BUDGETS = (2_000, 8_000, 32_000)  # steps, for the first attempt and for those that follow a miss
_CATCHING_UP = 0.7  # an agent is catching up if its error has shrunk to this share

# Trains a new agent on a world for so many steps, and returns its values and actions for
# `questions(world)`.
Trainer = Callable[[World, int], tuple[Array, Array]]
Findings = dict[str, Mistake | None]  # the abilities that an agent lacks, with the mistake if known


def diagnose(
    student: Student, rng: np.random.Generator, diagnostic: Diagnostic, probe: str = "diagnose"
) -> None:
    """Require that the student's agent has one ability.

    The probe takes `env`, `steps`, `gamma`, `obs` and `rng`. It trains a new agent, and returns a
    dict of its "values" and "actions" for the (B, D) array `obs`.
    """

    def train(world: World, steps: int) -> tuple[Array, Array]:
        obs, env = questions(world), Server(student, rng, steps).serve(world)
        student.given(world.describe())
        reply = student.probe(probe, env=env, steps=steps, gamma=world.gamma, obs=obs, rng=RNG)
        try:
            values = reply["values"].array((len(obs),))
            return values, reply["actions"].choices((len(obs),), world.action_count)
        except Failure as failure:
            mistake, hint = mistakes.MALFORMED
            raise Failure(failure.rows, mistake=mistake, hint=hint) from None

    examine(train, rng, diagnostic, student.memory.setdefault(probe, {}))


def examine(
    train: Trainer, rng: np.random.Generator, diagnostic: Diagnostic, findings: Findings
) -> None:
    """Raise `Failure` unless `train` passes a diagnostic, and note the outcome in `findings`.

    A slow or unlucky agent passes with more steps, and a buggy one stays wrong. So a miss earns a
    second, longer attempt, and a third if the agent is catching up or has yet to start learning.
    An agent that lacks a simpler ability gets one attempt, and is sent back to that ability.
    """
    findings.pop(diagnostic.ability, None)
    lacking = [each.ability for each in diagnostic.builds_on if each.ability in findings]
    earlier_error = math.inf
    for steps in BUDGETS:
        world = diagnostic.world(rng)
        reading = Reading(world, *train(world, steps), diagnostic.judged or world.states)
        if reading.right:
            return
        mistake = findings[lacking[0]] if lacking else _explain(diagnostic, reading)
        if lacking or mistake == mistakes.ACT_EXPLORES:  # more training would only hide this one
            break
        catching_up = TOLERANCE < reading.worst_error < _CATCHING_UP * earlier_error
        if steps > BUDGETS[0] and not catching_up and mistake != mistakes.NOT_LEARNING:
            break
        earlier_error = reading.worst_error

    findings[diagnostic.ability] = mistake
    name, hint = mistake or ("", "")
    if lacking:
        hint = f"Start with the simpler diagnostic of {lacking[0]}, which fails too. {hint}".strip()
    expected, got = reading.complaint()
    given = f"{steps:,} steps; {world.describe()}"
    raise Failure({"given": given, "expected": expected, "got": got}, mistake=name, hint=hint)


def _explain(diagnostic: Diagnostic, reading: Reading) -> Mistake | None:
    if reading.explored:
        return mistakes.ACT_EXPLORES
    if reading.worst_error > 1 / (1 - reading.world.gamma):  # the largest possible return
        return mistakes.UNSTABLE
    return diagnostic.explain(reading)
