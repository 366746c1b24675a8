from collections import Counter

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pytest import approx

from autograder.rl.gridworld import GridWorld

LEFT, DOWN, RIGHT, UP = range(4)
MAP = """
    S.#
    .H.
    ..G
"""


@pytest.mark.filterwarnings("ignore:.*not having a spec")
@pytest.mark.parametrize("options", [{}, {"slip": 0.3, "dense": 0.1, "render_mode": "ansi"}])
def test_is_a_gymnasium_environment(options):
    check_env(GridWorld(MAP, **options))


def test_moves_bumps_and_endings():
    P = GridWorld(MAP, rewards={".": -0.5, "G": 7}).P
    assert P[0][RIGHT] == [(1, 1, -0.5, False)]
    assert P[0][LEFT] == P[0][UP] == P[3][UP] == [(1, 0, -0.5, False)]
    assert P[1][RIGHT] == [(1, 1, -0.5, False)]
    assert P[5][RIGHT] == [(1, 5, -0.5, False)]
    assert P[1][DOWN] == [(1, 4, -1, True)]
    assert P[7][RIGHT] == [(1, 8, 7, True)]
    assert all(P[s][a] == [(1, s, 0, True)] for s in (2, 4, 8) for a in range(4))


def test_slip_turns_at_right_angles():
    outcomes = GridWorld(MAP, slip=0.2).P[3][RIGHT]
    assert sorted(outcomes) == [(0.1, 0, 0, False), (0.1, 6, 0, False), (0.8, 4, -1, True)]
    assert {to for _, to, _, _ in GridWorld(MAP, slip=1).P[3][RIGHT]} == {0, 6}


def test_steps_follow_the_model_and_the_seed():
    def landings(seed):
        world = GridWorld("... .S. ..G", slip=0.4)
        world.reset(seed=seed)
        return [(world.reset(), world.step(UP))[1][0] for _ in range(3000)]

    shares = {state: count / 3000 for state, count in Counter(landings(0)).items()}
    assert shares == approx({1: 0.6, 3: 0.2, 5: 0.2}, abs=0.03)
    assert landings(0) == landings(0) != landings(1)


def test_an_episode_and_its_rendering():
    world = GridWorld(MAP, render_mode="ansi")
    assert world.reset() == (0, {})
    assert world.render() == "@.#\n.H.\n..G"
    steps = [world.step(action) for action in (DOWN, DOWN, RIGHT, np.int64(RIGHT))]
    assert steps[0] == (3, 0, False, False, {})
    assert steps[-1] == (8, 1, True, False, {})
    assert world.render() == "S.#\n.H.\n..@"
    assert world.text() == "S.#\n.H.\n..G"


def test_dense_rewards_follow_the_safe_route():
    P = GridWorld(MAP, dense=0.25).P
    assert P[0][DOWN][0][2] == 0.25
    assert P[0][RIGHT][0][2] == -0.25  # nearer as the crow flies, but a dead end
    assert P[0][UP][0][2] == 0
    assert P[7][RIGHT][0][2] == 1.25
    assert P[3][RIGHT][0][2] == -1


def test_figure_marks_only_the_floor():
    figure = GridWorld("S# HG").figure("Plan", [0.12345, 1, 2, 3], [DOWN, 0, 0, 0])
    assert (figure.rows, figure.arrows) == (["S#", "HG"], "v   ")
    assert figure.values == [0.123, None, None, None]


@pytest.mark.parametrize("seed", range(10))
def test_generated_worlds_can_be_solved(reference, seed):
    world = GridWorld.generate(seed, 4, 7, walls=0.25)
    assert [len(row) for row in world.rows] == [7] * 4
    values, _ = reference("bellman").value_iteration(world.P, 0.5)
    steps = world.distances[world.start]
    assert steps >= 5
    assert values[world.start] == approx(0.5 ** (steps - 1))


def test_generation_follows_its_seed_and_options():
    assert GridWorld.generate(3).rows == GridWorld.generate(np.random.default_rng(3)).rows
    assert len({GridWorld.generate(seed).cells for seed in range(10)}) == 10
    assert set(GridWorld.generate(0, walls=0, holes=0).cells) == set("SG.")
    P = GridWorld.generate(0, slip=0.3).P
    assert max(len(P[s][a]) for s in P for a in P[s]) == 3
    assert all(sum(p for p, *_ in P[s][a]) == approx(1) for s in P for a in P[s])


@pytest.mark.parametrize(
    ("layout", "slip", "message"),
    [
        ("", 0, "rows of one length"),
        ("S. ..G", 0, "rows of one length"),
        ("..G", 0, "one S"),
        ("SSG", 0, "one S"),
        ("S..", 0, "at least one G"),
        ("S.G", 1.5, "probability"),
        ("S.G", -0.1, "probability"),
    ],
)
def test_bad_maps_are_refused(layout, slip, message):
    with pytest.raises(ValueError, match=message):
        GridWorld(layout, slip=slip)


def test_an_impossible_request_is_refused():
    with pytest.raises(ValueError, match="fewer walls"):
        GridWorld.generate(0, 2, 2, walls=1, holes=0)
