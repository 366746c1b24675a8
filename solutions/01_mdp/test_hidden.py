"""Checks that only grading runs: other sizes, and the ends of each range."""

import numpy as np
from test_public import believes, builds, chains, chances, distributes, scores, weighs, world

from autograder.checks import check, numbers


def certain(rng, *shape):
    """Return rows that put all their probability in one place."""
    return np.eye(shape[-1])[rng.integers(shape[-1], size=shape[:-1])]


@check("state_distribution", 3, "Some chains never settle, and some settle very slowly.")
def test_distribution_sizes(student, rng):
    """Any size, and chains that cycle or creep"""
    distributes(student, rng, 1, 4)
    distributes(student, rng, 7, 2)
    cycle, creep = np.roll(np.eye(5), 1, 1), 0.998 * np.eye(5) + 0.002 * chances(rng, 5, 5)
    for chain, steps in [(cycle, 103), (creep, int(rng.integers(150, 250)))]:
        for initial in (chances(rng, 5), certain(rng, 5)):
            args = {"initial": initial, "chain": chain, "steps": steps}
            student.call("state_distribution", **args).like_reference()


@check("policy_chain", 2, "Try one state, one action, and a policy that is certain.")
def test_chain_sizes(student, rng):
    """The chain is right at any size"""
    for states, actions in [(1, 3), (4, 1), (4, 4), (6, 5)]:
        chains(student, rng, states, actions)
    args = {"policy": certain(rng, 4, 3), "transitions": certain(rng, 4, 3, 4)}
    student.call("policy_chain", **args).like_reference()


@check("discounted_return", 3, "Try no rewards, one, and hundreds, and gamma at 0 and at 1.")
def test_return_sizes(student, rng):
    """The return is right at any length and discount"""
    for count, gamma in [(0, 0.9), (1, 0.3), (4, 0.0), (6, 1.0), (12, 0.5), (300, 0.99)]:
        rewards = numbers(rng, count, **({"high": -1} if count > 100 else {}))
        student.call("discounted_return", rewards=rewards, gamma=gamma).like_reference()


@check("trajectory_probability", 3, "Try no steps, many steps, and a step that cannot happen.")
def test_trajectory_sizes(student, rng):
    """Empty, long and impossible trajectories"""
    for states, actions, steps in [(3, 2, 0), (1, 3, 2), (4, 1, 3), (3, 4, 10)]:
        path = rng.integers(states, size=steps + 1), rng.integers(actions, size=steps)
        weighs(student, world(rng, states, actions), *path)
    for name, row in {"initial": (), "policy": (1,), "transitions": (1, 0)}.items():
        model = world(rng, 2, 2)
        model[name][row] = 0, 1
        weighs(student, model, [0, 1, 0], [1, 0])


def scores_any(student, rng, name):
    for *sizes, gamma in [(1, 3, 3, 0.5), (3, 1, 4, 0.9), (3, 3, 2, 0.0), (2, 3, 3, 1.0)]:
        scores(student, rng, name, *sizes, gamma=gamma)
    sure = {"initial": certain(rng, 3), "policy": certain(rng, 3, 2)}
    scores(student, rng, name, 3, 2, 2, **sure, transitions=certain(rng, 3, 2, 3))


@check("objective_by_trajectories", 3, "Try one state, one action, and gamma at 0 and at 1.")
def test_trajectories_sizes(student, rng):
    """The sum over trajectories is right at any size and discount"""
    scores_any(student, rng, "objective_by_trajectories")


@check("objective_by_marginals", 2, "Try one state, one action, and gamma at 0 and at 1.")
def test_marginals_sizes(student, rng):
    """The sum over marginals is right at any size and discount"""
    scores_any(student, rng, "objective_by_marginals")


@check("objective_by_marginals", 2, "The work should grow with the horizon, not explode with it.")
def test_long_horizon(student, rng):
    """A horizon too long to list the trajectories"""
    rewards, horizon = numbers(rng, 4, 3, high=-1), int(rng.integers(70, 101))
    for gamma in (0.99, 0.9):
        scores(student, rng, "objective_by_marginals", 4, 3, horizon, rewards=rewards, gamma=gamma)


@check("belief_update", 3, "States, actions and observations can all differ in number.")
def test_belief_sizes(student, rng):
    """The belief is right at any size, and with certainties"""
    for states, actions, count in [(1, 2, 3), (4, 2, 3), (2, 4, 6), (3, 2, 1), (6, 3, 2)]:
        step = {"action": int(rng.integers(actions)), "observation": int(rng.integers(count))}
        believes(student, rng, states, actions, count, **step)
    believes(student, rng, 3, 2, 3, emissions=np.eye(3))
    believes(student, rng, 4, 2, 3, belief=certain(rng, 4), transitions=certain(rng, 4, 2, 4))


@check("recycling_robot", 2, "Any probabilities from 0 to 1 must work, and any rewards.")
def test_robot_settings(student, rng):
    """The model is right for any settings"""
    offered = [pair for pair in np.ndindex(2, 3) if pair != (0, 2)]
    for alpha, beta in [(0.0, 1.0), (1.0, 0.0), rng.random(2).tolist()]:
        pay = dict(zip(("r_search", "r_wait"), numbers(rng, 2).tolist(), strict=True))
        builds(student, offered, {"alpha": alpha, "beta": beta, **pay})
