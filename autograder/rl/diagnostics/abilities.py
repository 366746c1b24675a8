"""The seven diagnostics: a world for each ability, and what wrong answers there mean.

Most mistakes amount to a wrong Bellman equation, whose solution is the same whichever algorithm
finds it. So a mistake is named by working out the values that it would lead to.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from autograder.checks import numbers
from autograder.rl.diagnostics import mistakes
from autograder.rl.diagnostics.mistakes import Mistake
from autograder.rl.diagnostics.reading import TOLERANCE, Reading
from autograder.rl.diagnostics.world import Move, World
from autograder.rl.tasks import Array

_IDENTICAL = 1e-3  # values closer than this did not get there by training
_MOST_LEAKED = 1.6  # in the reward world, later episodes cannot add more than this to a value
Prediction = tuple[Mistake, Mapping[str, float]]  # a mistake, and the values that it leads to


@dataclass(frozen=True)
class Diagnostic:
    """A test of one ability.

    Attributes:
        ability: what is tested, as in "learning a reward".
        world: draws the environment.
        explain: names the mistake behind a wrong reading, if the evidence matches one. It may
            assume that the agent passes the diagnostics in `builds_on`.
        builds_on: simpler diagnostics, whose bugs can make this one fail too. Simplest first.
        judged: the states whose answers must be right; by default, all.
    """

    ability: str
    world: Callable[[np.random.Generator], World]
    explain: Callable[[Reading], Mistake | None]
    builds_on: Sequence["Diagnostic"] = ()
    judged: Sequence[str] = ()


def _any_action(moves: Mapping[str, Move]) -> dict[str, list[Move]]:
    """Return the moves of a world whose two actions do the same."""
    return {state: [move, move] for state, move in moves.items()}


def _draw(rng: np.random.Generator, low: float, high: float) -> float:
    return float(numbers(rng, low=low, high=high))


def _closest(reading: Reading, predictions: Iterable[Prediction]) -> Mistake | None:
    """Return the mistake whose values are nearest to the agent's, if they are near at all."""
    mistake, values = min(predictions, key=lambda prediction: reading.distance(prediction[1]))
    return mistake if reading.distance(values) <= TOLERANCE else None


def _reward_world(rng: np.random.Generator) -> World:
    """Every episode ends on showing D, which is worth 0, so bootstrapping from it does no harm.

    The mean reward is well below 0. So an average over the states is told from an untrained
    network, and a leak from the next episode from a critic that is pushed up. No reward is whole,
    so an array of ints loses them all alike.
    """
    moves = {
        "A": Move(_draw(rng, -0.9, -0.8), "D", terminated=True),
        "B": Move(_draw(rng, 0.4, 0.6), "D", terminated=True),
        "C": Move(_draw(rng, -0.9, -0.8), "D"),
        "D": Move(0, "D", terminated=True),
    }
    return World(rng, _any_action(moves), starts="AABC", gamma=0.7)


def _explain_reward(reading: Reading) -> Mistake:
    world, values = reading.world, reading.values
    a, b, c, _ = rewards = np.array([world.reward(state) for state in "ABCD"])
    predictions = [
        (mistakes.WRONG_SIGN, {"A": -a, "B": -b}),
        (mistakes.NEVER_NEGATIVE, {"A": 0, "B": b}),
        (mistakes.RESCALED, {"A": -1, "B": 1}),
    ]
    if mistake := _closest(reading, predictions):
        return mistake

    answers = np.array([values[state] for state in "ABCD"])
    mean_reward = (2 * a + b + c) / 5  # of a step: in four episodes, D is the fifth
    level = answers.mean()
    if np.ptp(answers) < _IDENTICAL < abs(level):  # every unit is dead or saturated
        return mistakes.UNSTABLE
    if np.abs(answers - level).max() < TOLERANCE and abs(level - mean_reward) < 1.5 * TOLERANCE:
        return mistakes.SAME_VALUE
    if mistake := _explain_distortion(rewards, answers):
        return mistake
    learns_c = reading.distance({"C": c + world.gamma * values["D"]}) < TOLERANCE
    if learns_c and "A" in reading.wrong_values:  # the two pay alike, and only A terminates
        return mistakes.LAST_REWARD_LOST
    if reading.distance({"D": mean_reward + world.gamma * values["D"] / 5}) < TOLERANCE:
        return mistakes.WRONG_OBSERVATION
    return mistakes.NOT_LEARNING


def _explain_distortion(rewards: Array, values: Array) -> Mistake | None:
    """Name the mistake, if the values are the rewards stretched or shifted."""
    slope, shift = np.polyfit(rewards, values, 1)
    misfit = np.abs(slope * rewards + shift - values).max()
    if slope < 0.3:  # an untrained network has such a slope too, but does not fit it closely
        return mistakes.SHRUNK if misfit + abs(shift) < slope * TOLERANCE else None
    if misfit > slope * TOLERANCE + abs(shift) / 2:
        return None
    if abs(shift) > _MOST_LEAKED:
        return mistakes.UNSTABLE
    if slope > 1.4:
        return mistakes.RESCALED
    if slope > 0.7 and abs(shift) > max(TOLERANCE, abs(slope - 1)):
        return mistakes.PUSHED_UP if shift > 0 else mistakes.PAST_TERMINATION
    if abs(slope - 1) > TOLERANCE and misfit < slope * TOLERANCE:
        return mistakes.RESCALED if slope > 1 else mistakes.SHRUNK
    return None


def _termination_world(rng: np.random.Generator) -> World:
    """Every episode ends on showing C, which is worth a lot."""
    moves = {
        "A": Move(_draw(rng, 0.1, 0.4), "C", terminated=True),
        "B": Move(_draw(rng, -0.4, -0.1), "C", terminated=True, truncated=True),
        "C": Move(_draw(rng, 0.8, 1), "C", terminated=True),
    }
    return World(rng, _any_action(moves), starts="ABC", gamma=0.7)


def _explain_termination(reading: Reading) -> Mistake | None:
    if reading.error("A") > 2 * TOLERANCE:
        return mistakes.PAST_TERMINATION
    return mistakes.BOTH_FLAGS if reading.error("B") > 2 * TOLERANCE else None


_CHAINS = ("ABC", "DE")  # the two episodes of the discount world


def _discount_world(rng: np.random.Generator) -> World:
    moves = {
        "A": Move(_draw(rng, 0.2, 0.3), "B"),
        "B": Move(_draw(rng, -0.2, -0.1), "C"),
        "C": Move(_draw(rng, 0.9, 1), "C", terminated=True),
        "D": Move(_draw(rng, 0.4, 0.6), "E"),
        "E": Move(_draw(rng, -1, -0.8), "E", terminated=True),
    }
    return World(rng, _any_action(moves), starts="AD", gamma=0.6)


def _explain_discount(reading: Reading) -> Mistake | None:
    world, gamma = reading.world, reading.world.gamma
    if "C" in reading.wrong_values or "E" in reading.wrong_values:
        from_the_start = {
            s: gamma**t * reading.optimal[s] for c in _CHAINS for t, s in enumerate(c)
        }
        predictions = [(mistakes.OVER_DISCOUNTED, from_the_start)]
        return _closest(reading, predictions) or mistakes.MISALIGNED

    def solve(target: Callable[[float, float], float]) -> dict[str, float]:
        """Return the values that follow from `target(reward, next value)`."""
        values: dict[str, float] = {}
        for chain in _CHAINS:
            rewards = [world.reward(state) for state in chain[::-1]]
            backwards = accumulate(rewards, lambda value, reward: target(reward, value))
            values.update(zip(chain[::-1], backwards, strict=True))
        return values

    def discounted(discount: float) -> dict[str, float]:
        return solve(lambda reward, value: reward + discount * value)

    highest = max(reading.values.values())
    predictions = [
        *((mistakes.GAMMA_IGNORED, discounted(d)) for d in (0.8, 0.9, 1)),
        *((mistakes.OVER_DISCOUNTED, discounted(d)) for d in (gamma**2, 1 - gamma)),
        (mistakes.NO_NEXT_VALUE, discounted(0)),
        (mistakes.NEXT_VALUE_SUBTRACTED, discounted(-gamma)),
        (mistakes.OWN_VALUE, solve(lambda reward, _: reward / (1 - gamma))),
        (mistakes.MIXED_ROWS, solve(lambda reward, _: reward + gamma * highest)),
        (mistakes.NEVER_NEGATIVE, solve(lambda reward, value: reward + gamma * max(value, 0))),
    ]
    # A target network that is never refreshed adds its random first values, which fit nothing.
    return _closest(reading, predictions) or mistakes.NO_NEXT_VALUE


def _choice_world(rng: np.random.Generator) -> World:
    """Each action is the best somewhere. All pay, so a greedy agent keeps the first it tries.

    In D the best is only a little better, so a policy stays mixed there, and `act` shows whether
    it samples. Any one action will do.
    """
    moves = {}
    for state, best in zip("ABC", rng.permutation(3), strict=True):
        rewards = np.roll([_draw(rng, 0.9, 1), *rng.permutation([0.1, 0.2])], best)
        moves[state] = [Move(float(reward), state, terminated=True) for reward in rewards]
    close = rng.permutation([0.5, 0.52, 0.54])  # no two alike, since ties may be broken at random
    moves["D"] = [Move(float(reward), "D", terminated=True) for reward in close]
    return World(rng, moves, starts="ABCD", gamma=0.7)


def _explain_choice(reading: Reading) -> Mistake | None:
    world = reading.world
    if not reading.wrong_actions:
        too_low = all(reading.error(state) < 0 for state in reading.wrong_values)
        return mistakes.VALUE_NOT_BEST if too_low else None
    best = {state: min(reading.best[state]) for state in reading.judged}
    lately = [world.shares(state, since=0.75)[action] for state, action in best.items()]
    if max(lately) < 0.2:
        return mistakes.PREFERS_WORSE
    if any(world.taken[state].count(best[state]) < 3 for state in reading.wrong_actions):
        return mistakes.NO_EXPLORATION
    return mistakes.ACT_DISAGREES if min(lately) > 0.6 else mistakes.POLICY_NOT_LEARNING


def _waiting_world(rng: np.random.Generator) -> World:
    """Waiting in A is better even if C's action is then random, so no method is trapped.

    B leads to C whatever the agent does, so C is always visited. The best actions of A and C
    differ, to catch a target that reuses the action just taken.
    """
    order = rng.permutation(2)
    first = [Move(0, "C"), Move(_draw(rng, 0.1, 0.2), "A", terminated=True)]
    last = [Move(-0.2, "C", terminated=True), Move(_draw(rng, 0.9, 1), "C", terminated=True)]
    moves = {"A": [first[n] for n in order], "B": [Move(0, "C")] * 2, "C": [last[n] for n in order]}
    return World(rng, moves, starts="AB", gamma=0.8)


def _explain_waiting(reading: Reading) -> Mistake | None:
    if "C" in reading.wrong_actions + reading.wrong_values:
        return None
    if reading.error("B") < -TOLERANCE:
        return mistakes.NEXT_ACTION_NOT_BEST
    return mistakes.SHORT_SIGHTED if reading.wrong_actions else None


def _time_limit_world(rng: np.random.Generator) -> World:
    """An episode is cut off on showing A, where the next starts. So a reset does no harm yet."""
    moves = {"A": Move(_draw(rng, 0.9, 1), "B"), "B": Move(0, "A")}
    return World(rng, _any_action(moves), starts="A", gamma=0.6, limit=4)


def _explain_time_limit(reading: Reading) -> Mistake | None:
    gamma, values = reading.world.gamma, reading.values
    # B is visited twice in an episode, and its second step is the truncated one.
    going_on = gamma * values["A"] / 2
    predictions = [
        (mistakes.TRUNCATION_TERMINATES, {"B": going_on}),
        (mistakes.STALE_FINAL, {"B": going_on + gamma * values["B"] / 2}),
    ]
    if reading.error("B") > TOLERANCE:  # it both bootstraps and runs on
        return mistakes.ACROSS_RESET
    return _closest(reading, predictions)


def _reset_world(rng: np.random.Generator) -> World:
    """An episode is cut off in B, which is worth far more than the next one's start."""
    moves = {"A": Move(_draw(rng, -1, -0.8), "B"), "B": Move(_draw(rng, 0.6, 0.8), "B")}
    return World(rng, _any_action(moves), starts="A", gamma=0.5, limit=3)


def _explain_reset(reading: Reading) -> Mistake | None:
    return mistakes.ACROSS_RESET if reading.error("B") < -TOLERANCE else None


REWARD = Diagnostic("learning a reward", _reward_world, _explain_reward, judged="AB")
TERMINATION = Diagnostic(
    "stopping at termination", _termination_world, _explain_termination, [REWARD]
)
DISCOUNT = Diagnostic("discounting", _discount_world, _explain_discount, [REWARD, TERMINATION])
CHOICE = Diagnostic("choosing", _choice_world, _explain_choice, [REWARD, TERMINATION], judged="ABC")
WAITING = Diagnostic(
    "waiting for a larger reward",
    _waiting_world,
    _explain_waiting,
    [REWARD, TERMINATION, DISCOUNT, CHOICE],
)
TIME_LIMIT = Diagnostic(
    "bootstrapping at a time limit",
    _time_limit_world,
    _explain_time_limit,
    [REWARD, TERMINATION, DISCOUNT],
)
RESET = Diagnostic(
    "not learning across a reset",
    _reset_world,
    _explain_reset,
    [REWARD, TERMINATION, DISCOUNT, TIME_LIMIT],
)
DIAGNOSTICS = [REWARD, TERMINATION, DISCOUNT, CHOICE, WAITING, TIME_LIMIT, RESET]
