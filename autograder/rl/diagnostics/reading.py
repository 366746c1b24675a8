"""What a trained agent says about a world, beside what it should say."""

from collections.abc import Mapping, Sequence

import numpy as np

from autograder.rl.diagnostics.world import World
from autograder.rl.tasks import Array

TOLERANCE = 0.15
COPIES = 200  # of each observation that the agent is asked about, to see whether `act` varies


def questions(world: World) -> Array:
    """Return the batch of observations that a trained agent is asked about."""
    return np.tile(world.observations, (COPIES, 1))


class Reading:
    """An agent's answers to `questions(world)`, after it has trained on that world.

    A right value lies between that of the policy that the agent followed, averaged over its
    training, and the optimal one. So it may be a greedy policy's or a stochastic policy's. Where
    actions make no difference, the two are equal.

    Attributes:
        values: the agent's, by state.
        chosen: the actions that `act` gave, by state.
        lowest, optimal: the ends of the range of right values, by state.
        best: the optimal actions, by state.
        judged: the states whose answers must be right. Any others help to name a mistake, and
            to see whether `act` explores.
    """

    def __init__(self, world: World, values: Array, actions: Array, judged: Sequence[str]) -> None:
        self.world, self.judged = world, judged
        columns = zip(world.states, values.reshape(COPIES, -1).T, strict=True)
        self.values = {state: float(np.median(column)) for state, column in columns}
        columns = zip(world.states, actions.reshape(COPIES, -1).T, strict=True)
        self.chosen = {state: set(column.tolist()) for state, column in columns}

        optimal = world.action_values()
        self.optimal = {state: float(q.max()) for state, q in optimal.items()}
        self.best = {s: set(np.flatnonzero(q == q.max()).tolist()) for s, q in optimal.items()}
        policy = {state: world.shares(state) for state in world.states}
        self.lowest = {s: float(policy[s] @ q) for s, q in world.action_values(policy).items()}

    def error(self, state: str) -> float:
        """Return how far a state's value lies above the right range, or (negative) below it."""
        value = self.values[state]
        return value - min(max(value, self.lowest[state]), self.optimal[state])

    @property
    def worst_error(self) -> float:
        return max(abs(self.error(state)) for state in self.judged)

    @property
    def wrong_values(self) -> list[str]:
        return [state for state in self.judged if abs(self.error(state)) > TOLERANCE]

    @property
    def wrong_actions(self) -> list[str]:
        return [state for state in self.judged if not self.chosen[state] <= self.best[state]]

    @property
    def explored(self) -> list[str]:
        """The states in which `act` gave several actions, and not only to break a tie."""
        return [
            state
            for state, chosen in self.chosen.items()
            if len(chosen) > 1 and not chosen <= self.best[state]
        ]

    @property
    def right(self) -> bool:
        return not (self.wrong_values or self.wrong_actions or self.explored)

    def distance(self, predicted: Mapping[str, float]) -> float:
        """Return the largest gap between the agent's values and some others."""
        return max(abs(self.values[state] - value) for state, value in predicted.items())

    def complaint(self) -> tuple[str, str]:
        """Return, in words, what was expected of the first wrong answer and what it was."""
        if self.wrong_actions:
            state = self.wrong_actions[0]
            best, chosen = (_either(actions[state]) for actions in (self.best, self.chosen))
            expected, got = f"the action in state {state} should be {best}", f"yours is {chosen}"
        elif self.explored:
            state = self.explored[0]
            expected = f"the action in state {state} should be the same each time"
            got = f"yours is {_either(self.chosen[state])}"
        else:
            state = max(self.wrong_values, key=lambda state: abs(self.error(state)))
            expected = f"the value of state {state} should be {self._range(state)}"
            expected += f", give or take {TOLERANCE}"
            got = f"yours is {_number(self.values[state])}"
        right = ", ".join(f"{state} {self._range(state)}" for state in self.values)
        yours = ", ".join(f"{state} {_number(value)}" for state, value in self.values.items())
        return f"{expected}\nall values: {right}", f"{got}\nall values: {yours}"

    def _range(self, state: str) -> str:
        return " to ".join(dict.fromkeys(map(_number, (self.lowest[state], self.optimal[state]))))


def _number(value: float) -> str:
    return f"{round(value, 2) + 0.0:g}"  # adding 0 turns -0 into 0


def _either(actions: set[int]) -> str:
    return " or ".join(map(str, sorted(actions)))
