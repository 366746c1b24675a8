"""Known answers, on the reference solution of `mdp`."""

import numpy as np
import pytest
from pytest import approx

OBJECTIVES = ["objective_by_trajectories", "objective_by_marginals"]


@pytest.fixture
def mdp(reference):
    return reference("mdp")


def test_chain_after_one_step(mdp):
    chain = np.array([[0, 1, 0], [0, 2 / 3, 1 / 3], [1 / 2, 1 / 2, 0]])
    assert mdp.state_distribution(np.full(3, 1 / 3), chain, 1) == approx([1 / 6, 13 / 18, 1 / 9])


@pytest.mark.parametrize("name", OBJECTIVES)
@pytest.mark.parametrize("theta", [0, 0.3, 1])
def test_one_step_objective(mdp, name, theta):
    policy, rewards = np.array([[theta, 1 - theta]]), np.array([[-1.0, 1.0]])
    objective = getattr(mdp, name)(np.ones(1), policy, np.ones((1, 2, 1)), rewards, 0.9, 1)
    assert objective == approx(1 - 2 * theta)


def test_returns_along_the_mountain_route(mdp):
    rewards = np.array([-1, -1, -1, -3, -1, -1, -3, 5])
    returns = np.zeros(9)
    for step, cell in enumerate([0, 1, 2, 5, 4, 3, 6, 7, 8]):
        returns[cell] = mdp.discounted_return(rewards[step:], 1.0)
    assert returns.reshape(3, 3).tolist() == [[-6, -5, -4], [1, 0, -3], [2, 5, 0]]


def test_recycling_robot(mdp):
    transitions, rewards = mdp.recycling_robot(0.8, 0.3, 2.0, 0.5)
    assert transitions[mdp.HIGH, :2] == approx(np.array([[0.8, 0.2], [1, 0]]))
    assert transitions[mdp.LOW] == approx(np.array([[0.7, 0.3], [0, 1], [1, 0]]))
    assert rewards[mdp.HIGH, :2] == approx([2, 0.5])
    assert rewards[mdp.LOW] == approx([-1.5, 0.5, 0])


@pytest.mark.parametrize(
    ("settings", "on_low"), [({}, "RECHARGE"), ({"beta": 0.95}, "SEARCH"), ({"gamma": 0.1}, "WAIT")]
)
def test_best_plan_agrees_with_value_iteration(mdp, reference, settings, on_low):
    config = mdp.Config(**settings, horizon=100)
    moves, pay = mdp.recycling_robot(config.alpha, config.beta, config.r_search, config.r_wait)
    P = {
        s: {a: [(moves[s, a, t], t, pay[s, a], False) for t in range(2)] for a in range(3)}
        for s in range(2)
    }
    values, policy = reference("bellman").value_iteration(P, config.gamma)
    scores = list(mdp.score_plans(config))
    assert mdp.PLANS[np.argmax(scores)] == tuple(policy) == (mdp.SEARCH, getattr(mdp, on_low))
    assert max(scores) == approx(values.mean())


def test_worked_example(mdp):
    start, transitions = np.array([1.0, 0]), np.array([[[0.8, 0.2]], [[0, 1]]])
    problem = start, np.ones((2, 1)), transitions, np.array([[2.0], [-1]]), 0.5, 2
    assert [getattr(mdp, name)(*problem) for name in OBJECTIVES] == approx([2.7, 2.7])
    emissions = np.array([[0.9, 0.1], [0.4, 0.6]])
    assert mdp.belief_update(start, 0, 1, transitions, emissions) == approx([0.4, 0.6])
