"""The public checks. Grading runs each of them again on new inputs."""

from functools import cache
from typing import NamedTuple

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.toy_text import CliffWalkingEnv

from autograder.checks import RNG, Reply, check, numbers, threshold
from autograder.checks.show import show
from autograder.model import Curves, GridMap
from autograder.rl.gridworld import GridWorld
from autograder.rl.serving import Server

NAMES = {"q_learning": "Q-learning", "sarsa": "SARSA"}
UPDATES = ["q_learning_update", "sarsa_update"]
ENDINGS = {
    "terminated": (True, False),
    "truncated": (False, True),
    "terminated and truncated": (True, True),
}
WARM_UP = 70  # random episodes, which miss one of three actions once in 10^12 runs
WINDOW = 20  # episodes to a point of a learning curve

# The thresholds' settings.
LIMIT = 100  # steps in an episode
SPARSE = {"episodes": 600, "alpha": 0.8, "gamma": 0.9, "start": 1.0, "end": 0.8}
DENSE = {"episodes": 200, "alpha": 0.3, "gamma": 0.95, "start": 0.5, "end": 0.0}
CLIFF = {"episodes": 500, "alpha": 0.25, "gamma": 0.99, "start": 0.2, "end": 0.2}
STUCK = "The parts pass alone but do not learn together. Look at the maps in `make report`."


def both(points, hint, names=tuple(NAMES)):
    """Make one check for each of two exercises, whose name it takes as `name`."""
    cases = [pytest.param(name, marks=check(name, points, hint)) for name in names]
    return pytest.mark.parametrize("name", cases)


def step_and_discount(rng):
    return {"alpha": float(rng.choice([0.2, 0.4])), "gamma": float(rng.choice([0.7, 0.9]))}


@check("epsilon_greedy", 2, "With epsilon 0, the action is the position of the largest value.")
def test_greedy(student, rng):
    """Epsilon 0 picks the best action"""
    anywhere = [(best, 5, 9) for best in rng.permutation(5)]
    for best, count, high in [(1, 3, 9), (2, 4, -1), *anywhere]:
        values = np.roll(np.sort(numbers(rng, count, low=high - 8, high=high)), best + 1)
        student.call("epsilon_greedy", q_values=values, epsilon=0.0, rng=RNG).choices((), count)
        student.given(f"8 calls with q_values {show(values)}, epsilon 0.0")
        reply = student.repeat("epsilon_greedy", 8, q_values=values, epsilon=0.0, rng=RNG)
        chosen = reply.choices((8,), count)
        kinds = [(chosen == action).all() for action in (0, values.argmin(), count - 1)]
        reply.require((chosen == best).all(), f"action {best} every time", clue=kinds)
        student.given(None)


def draws(student, values, epsilon, times):
    student.given(f"{times:,} calls with q_values {show(values)}, epsilon {epsilon}")
    reply = student.repeat("epsilon_greedy", times, q_values=values, epsilon=epsilon, rng=RNG)
    return reply, reply.choices((times,), len(values))


def explores(student, rng, count, epsilon, times):
    best = rng.integers(1, max(count - 1, 2))  # at neither end, where other mistakes show
    values = np.roll(np.sort(numbers(rng, count, low=1.1)), best + 1)
    reply, actions = draws(student, values, epsilon, times)
    reply.require(np.ptp(actions), "actions that vary", "the same action every time")
    expected = epsilon / count + (1 - epsilon) * (values == values.max())
    reply.distributed(actions, expected, "action frequencies")
    pairs = count * actions[::2] + actions[1::2]
    reply.distributed(pairs, np.outer(expected, expected).ravel(), "frequencies of pairs of calls")


@check("epsilon_greedy", 2, "Exploring draws evenly from all the actions, the best one included.")
def test_exploration(student, rng):
    """Epsilon 1 is uniform over all actions"""
    explores(student, rng, 3, 1.0, times=1500)


@check("epsilon_greedy", 3, "Toss one coin, which says explore with chance epsilon. Then draw.")
def test_rate(student, rng):
    """It explores with probability epsilon"""
    explores(student, rng, 4, 0.3, times=8000)


def follows_line(student, rng, shares):
    duration = 4 * int(rng.integers(2, 11))
    student.probe(
        "schedule",
        steps=[int(share * duration) for share in shares],
        start=numbers(rng, low=0.6, high=0.9),
        end=numbers(rng, low=0.05, high=0.25, step=0.05),
        duration=duration,
    ).like_reference()


@check("linear_epsilon", 2, "After a quarter of the duration, a quarter of the fall has happened.")
def test_decay(student, rng):
    """The rate falls in a straight line from start to end"""
    follows_line(student, rng, [0, 0.25, 0.5, 0.75])


@check("linear_epsilon", 2, "From step `duration` on, the rate is `end`.")
def test_level(student, rng):
    """The rate stays level after the duration"""
    follows_line(student, rng, [1, 1.25, 2, 10])


def updates(student, rng, name, terminated=False, next_state=1, sign=1):
    """Update the cell (0, 1). SARSA's next action is neither that action nor the best one."""
    q = np.zeros((3, 3))
    while len({*q.flat, *q.mean(1)}) < 12:  # so that a result shows which value it came from
        q = np.sort(sign * numbers(rng, 3, 3, low=2, high=9, step=0.5))
    q = q[np.argsort(q[:, 2])[[1, 0, 2]]]  # the table's largest value is in neither state
    q = q if sign > 0 else q[:, [1, 0, 2]]
    reward = sign * numbers(rng, low=0.3, high=0.9)
    if name == "sarsa_update" and sign > 0:  # 0 is an action like any other, so try both ends
        q = q[:, ::-1].copy()
    updates_once(student, rng, name, q, reward, next_state, 2 if sign > 0 else 0, terminated)


def updates_early(student, rng, name):
    """Update a table as it is early in learning: mostly zeros, before a large penalty."""
    q = np.zeros((2, 3))
    q[1, 1:] = numbers(rng, 2, high=-1)
    updates_once(student, rng, name, q, -10 * int(rng.integers(2, 11)), next_state=1, next_action=0)


def updates_staying(student, rng, name):
    """Update the best cell of a state that leads to itself, so that the target reads that cell."""
    q = np.sort(numbers(rng, 1, 2, low=2, high=9))
    updates_once(student, rng, name, q, numbers(rng), next_state=0, next_action=1)


def updates_once(student, rng, name, q, reward, next_state, next_action, terminated=False):
    step = {"state": 0, "action": 1, "reward": reward, "next_state": next_state}
    step |= {"next_action": next_action} if name == "sarsa_update" else {}
    options = step_and_discount(rng)
    student.update(name, "q", q=q, **step, terminated=terminated, **options).like_reference()


@both(4, "Work out the target, then move the one cell a share alpha of the way to it.", UPDATES)
def test_update(student, rng, name):
    """One cell moves towards the target"""
    updates(student, rng, name)
    updates(student, rng, name, sign=-1)
    updates(student, rng, name, next_state=0)
    updates_early(student, rng, name)
    updates_staying(student, rng, name)


@both(3, "After a termination, the target is the reward alone. Alpha still applies.", UPDATES)
def test_terminal_update(student, rng, name):
    """The target stops at a terminal state"""
    updates(student, rng, name, terminated=True)
    updates(student, rng, name, terminated=True, sign=-1)


def scripted(rng, episodes, shape, scale=1):
    """Return a world that plays these (states visited, ending), whatever the actions are."""
    script = []
    for states, ending in episodes:
        rewards = (scale * numbers(rng, len(states) - 1, low=-9, high=9, step=1)).tolist()
        flags = [(False, False)] * (len(rewards) - 1) + [ENDINGS[ending]]
        script.append([(s, r, *f) for s, r, f in zip(states[1:], rewards, flags, strict=True)])
    return {"shape": shape, "starts": [states[0] for states, _ in episodes], "script": script}


def learn(student, name, world, rates, **options):
    """Run a loop in a world whose last state is never visited. Return the reply and the table."""
    reply = student.probe("loop", name=name, world=world, rates=rates, rng=RNG, **options)
    table = reply["table"].array(world["shape"])
    expected = f"zeros for state {len(table) - 1}, which is never visited"
    reply["table"].require(not table[-1].any(), expected, show(table[-1]), clue=[0])
    return reply, table


def replays(student, rng, name, *episodes, scale=1, **options):
    """With one action there is nothing to choose, so the table has one right value."""
    world, options = scripted(rng, episodes, (4, 1), scale), step_and_discount(rng) | options
    lines = [f"4 states, 1 action, alpha {options['alpha']}, gamma {options['gamma']}"]
    for number, ((states, ending), steps) in enumerate(zip(episodes, world["script"], strict=True)):
        rewards = [step[1] for step in steps]
        lines.append(f"episode {number}: states {show(states)}, rewards {show(rewards)}, {ending}")
    student.given("\n".join(lines))
    reply, _ = learn(student, name, world, [0.2] * len(episodes), **options)
    reply["table"].like_reference()
    return reply


@both(3, "Reset, then act, step, update and move on to the next state, until the episode ends.")
def test_loop(student, rng, name):
    """Every step of every episode updates the table"""
    replays(student, rng, name, ([0, 1, 2], "terminated"), ([0, 1, 2], "terminated"))
    episodes = [([1, 1, 0, 2], "terminated"), ([0, 1, 0, 1, 2], "terminated")]
    replays(student, rng, name, *episodes, ([1, 2], "terminated"), alpha=0.3, gamma=0.8)


@both(2, "A terminated step learns from its reward alone, whatever `truncated` says.")
def test_termination(student, rng, name):
    """Termination ends bootstrapping"""
    for ending in ("terminated", "terminated and truncated"):
        replays(student, rng, name, ([1, 2], "terminated"), ([0, 1], ending), ([2, 0], ending))


@both(2, "A truncated step ends the episode, but is learnt from like any other step.")
def test_truncation(student, rng, name):
    """Truncation ends the episode, and still bootstraps"""
    episodes = [([1, 2], "truncated"), ([0, 1], "truncated"), ([2, 0, 1], "truncated")]
    replays(student, rng, name, *episodes)


def has_new_luck(reply, episodes):
    expected = "the environment to draw new random numbers in each episode"
    varied = len(set(reply["luck"].array((episodes,)))) > 1
    reply.require(varied, expected, "the same ones every time")


@both(1, "Leave it to the environment to end an episode, and to draw its own random numbers.")
def test_whole_episodes(student, rng, name):
    """Episodes run to their end, each with new luck"""
    long = (rng.integers(3, size=251).tolist(), "terminated")
    reply = replays(student, rng, name, long, *[([0, 2], "terminated")] * 3)
    has_new_luck(reply, 4)


def ranks(student, rng, name, rates, described):
    """Play two-step episodes at these rates, after enough random ones to learn every reward.

    Return the reply, and the rank of each action taken: 0 for the best and 2 for the worst.
    """
    order = np.array([[2, 0, 1], [1, 2, 0]])
    rewards = np.take_along_axis(-np.sort(-numbers(rng, 2, 3)), order, axis=1)
    outcomes = [[(s + 1, r, s == 1) for r in row] for s, row in enumerate(rewards.tolist())]
    rates = [1.0] * WARM_UP + rates
    world = {"shape": (4, 3), "starts": [0] * len(rates), "outcomes": outcomes}
    student.given(
        f"episodes through states 0 and 1, whose actions pay {show(rewards)}\n"
        f"alpha 1, gamma 0, epsilon 1 for {WARM_UP} episodes and then {described}"
    )
    world["limits"] = [9] * len(rates)
    reply, table = learn(student, name, world, rates, alpha=1.0, gamma=0.0)
    actions = reply["actions"].choices((2 * len(rates),), 3).reshape(-1, 2)
    warmed_up(reply, actions[:WARM_UP].T, table[:2], rewards)
    return reply, order[[0, 1], actions[WARM_UP:]]


def warmed_up(reply, actions, rows, rewards):
    """Require that every action was tried. With alpha 1, its cell is then a copy of its reward."""
    for state, tried in enumerate(map(np.unique, actions)):
        got = f"only {show(tried)} in state {state}"
        reply.require(len(tried) == 3, "every action to be tried at epsilon 1", got, clue=[0])
    expected = f"first rows of {show(rewards)}"
    reply["table"].require(np.allclose(rows, rewards, atol=1e-4), expected, show(rows), clue=[1])


def all_best(reply, taken):
    best = taken == 0
    got = f"the best action in {best[:, 0].sum()} and {best[:, 1].sum()} of {len(best)} visits"
    clue = [*best.all(0), (taken == 2).all()]
    reply.require(best.all(), "the best action in both states whenever epsilon is 0", got, clue)


@both(2, "Each action is an epsilon-greedy choice from the row of the state where it is taken.")
def test_acting(student, rng, name):
    """Actions are epsilon-greedy in the table so far"""
    reply, taken = ranks(student, rng, name, [0.0] * 20, "0 for 20")
    all_best(reply, taken[1:])
    for rate, count in [(1.0, 120), (0.3, 400)]:
        reply, taken = ranks(student, rng, name, [rate] * count, f"{rate:g} for {count}")
        expected = rate / 3 + (1 - rate) * np.array([1, 0, 0])
        reply.distributed(taken[1:], expected, "shares of the best, middle and worst action")


@both(2, "The first episode explores at the rate `epsilon(0)`, the second at `epsilon(1)`...")
def test_schedule(student, rng, name):
    """Each episode explores at its own rate"""
    count = 4
    student.given(f"{count} episodes of 3 steps")
    world = scripted(rng, [([0, 1, 0, 2], "terminated and truncated")] * count, (4, 1))
    reply, _ = learn(student, name, world, [0.2] * count, **step_and_discount(rng))
    asked = reply["asked"].array((None,)).astype(float)
    needed = set(range(count))  # looking one episode ahead does no harm
    got = f"calls with {show([int(x) if x.is_integer() else x for x in asked.tolist()[:20]])}"
    fits = needed <= set(asked) <= needed | {count}
    reply.require(fits, f"calls of `epsilon` with {sorted(needed)}", got, clue=asked)
    reply, taken = ranks(student, rng, name, [0.0, 1.0] * 30, "0 and 1 in turn for 60")
    all_best(reply, taken[::2])
    expected = "some exploring in both states when epsilon is 1"
    reply.require(taken[1::2].any(0).all(), expected, "a state with none")


def bootstraps(student, rng, name, rate, played, truncated):
    """Start each episode in a new state that leads to state 0, so its cell copies a value there.

    Return the reply, the rewards in state 0, the values copied, and the two actions of each
    episode that is played out.
    """
    rewards = np.array([3, 7, 1]) + numbers(rng, 3, low=0.1, high=0.9)
    starts = list(range(2, 2 + played + truncated))
    world = {
        "shape": (len(starts) + 3, 3),
        "starts": [0] * WARM_UP + starts,
        "outcomes": [[(1, r, True) for r in rewards.tolist()]]
        + [[(0, 0.0, False)] * 3] * starts[-1],
        "limits": [9] * (WARM_UP + played) + [1] * truncated,
    }
    student.given(
        f"state 0, whose actions pay {show(rewards)} and terminate, is played {WARM_UP} times\n"
        "then each episode starts in a new state, and steps to state 0 for no reward\n"
        f"alpha 1, gamma 1, epsilon {rate:g}"
    )
    rates = [1.0] * WARM_UP + [rate] * len(starts)
    reply, table = learn(student, name, world, rates, alpha=1.0, gamma=1.0)
    actions = reply["actions"].choices((WARM_UP + 2 * played + truncated,), 3)
    if np.ptp(actions[:WARM_UP]):
        learnt = table[starts].any()
        reply.require(learnt, "values for the states that episodes start in", "zeros", clue=[2])
    warmed_up(reply, [actions[:WARM_UP]], table[:1], rewards[None])
    return reply, rewards, table[starts].sum(1), actions[WARM_UP:][: 2 * played].reshape(-1, 2)


def copies(reply, rewards, copied, expected, actions):
    """Require the values that were bootstrapped on. The clue says where wrong ones came from."""
    sources = [expected, rewards.max(), rewards.mean(), *rewards[actions.T], 0]
    agree = [np.allclose(copied, source, atol=1e-4) for source in sources]
    agree.append(np.isclose(copied[:, None], rewards, atol=1e-4).any(1).all())
    first = np.isclose(copied, expected, atol=1e-4).argmin()
    wanted = f"{show(expected[first])} for a step that was followed by action {actions[first, 1]}"
    reply["table"].require(agree[0], wanted, show(copied[first]), clue=agree)


@check("q_learning", 2, "Q-learning's target uses the best next action, whichever is taken.")
def test_off_policy(student, rng):
    """Q-learning bootstraps on the best action, even while it explores"""
    reply, rewards, copied, actions = bootstraps(student, rng, "q_learning", 1.0, 40, 0)
    copies(reply, rewards, copied, np.full(40, rewards.max()), actions)


@check("sarsa", 2, "Choose the next action once: the update uses it, and the next step takes it.")
def test_on_policy(student, rng):
    """SARSA bootstraps on the action that it takes next"""
    reply, rewards, copied, actions = bootstraps(student, rng, "sarsa", 1.0, 40, 30)
    copies(reply, rewards, copied[:40], rewards[actions[:, 1]], actions)
    expected = "truncated steps to bootstrap on a random action too"
    got = "the best action's value every time"
    reply.require(not np.allclose(copied[40:], rewards.max(), atol=1e-4), expected, got)


def bins_of(student, rng, bins, places, scale=1):
    """Discretise observations, placed in units of bins from `low`. None lies on an inner edge.

    `scale` stretches the ranges. They start below 0, or above it if `scale` is negative.
    """
    low = scale * numbers(rng, len(bins), low=-6, high=-1, step=1)
    width = abs(scale) * rng.permutation(np.resize([0.5, 2.0, 4.0], len(bins)))
    student.probe(
        "rows",
        observations=np.round(low + width * rng.permutation(places), 6),
        low=low,
        high=low + width * bins,
        bins=np.array(bins),
    ).like_reference(ints=True)


@check("discretize", 2, "Find the bin along each dimension. Then count the rows that come before.")
def test_bins(student, rng):
    """Each combination of bins has its own row"""
    bins_of(student, rng, [4], [[0.2], [0.8], [1.2], [2.7], [3.1], [3.9]])
    bins_of(student, rng, [2, 3], [[0.2, 1.7], [0.8, 2.3], [1.3, 0.6], [1.7, 1.2], [1.2, 2.8]])
    bins_of(student, rng, [3, 2, 4], [[0.3, 1.6, 2.2], [1.8, 0.4, 1.5], [2.5, 1.2, 3.7]])
    bins_of(student, rng, [3], [[0.4], [1.6], [2.2]], scale=-0.25)


@check("discretize", 2, "A value at or past an end of its range belongs to the bin at that end.")
def test_edges(student, rng):
    """Values outside the range go to the outer bins"""
    bins_of(student, rng, [4], [[-2.5], [-0.5], [0], [4], [4.5], [9.5]])
    bins_of(student, rng, [2, 3], [[0.5, 3], [0.5, 4.5], [1.5, -1.5], [-1.5, 1.5], [2, 0]])


def evaluates(student, rng, starts, limit, count=2, states=3, low=-9, high=9):
    """Evaluate a table in a corridor, where every action leads on but pays its own reward."""
    q = numbers(rng, states + 1, count, low=-9, high=9)
    rewards = numbers(rng, states, count, low=low, high=high, step=0.5).tolist()
    outcomes = [[(s + 1, r, s + 1 == states) for r in row] for s, row in enumerate(rewards)]
    student.given(
        f"every action leads from state s to s + 1, and state {states} is terminal\n"
        f"rewards by state and action {show(rewards)}\nq {show(q)}\n"
        f"episodes start in {show(starts)}, and are truncated after {limit} steps"
    )
    world = {"shape": q.shape, "starts": starts, "outcomes": outcomes}
    reply = student.probe(
        "evaluation", world=world | {"limits": [limit] * len(starts)}, q=q, rng=RNG
    )
    actions = reply["actions"]
    best = actions.reference.array()
    same = actions.array(best.shape) == best
    actions.require(same.all(), f"{show(best)}, the best at each step", clue=[same.any()])
    reply["result"].like_reference()
    if len(starts) > 2:
        has_new_luck(reply, len(starts))


@check("evaluate", 2, "Add up each episode's rewards and steps.", uses=["epsilon_greedy"])
def test_statistics(student, rng):
    """Greedy episodes are summarised"""
    evaluates(student, rng, [0, 2, 1, 0, 0], limit=9, low=1)
    evaluates(student, rng, [1, 0, 2], limit=9, high=-1)


@check("evaluate", 2, "Either flag ends an episode, and both kinds of episode count.")
def test_time_limit(student, rng):
    """Truncated episodes end, and count"""
    evaluates(student, rng, [0, 2, 1, 0], limit=2, low=1)


class Renumbered(gym.Wrapper):
    """A gridworld whose states and actions the learner knows by other numbers."""

    def __init__(self, world, rng):
        super().__init__(world)
        self.states = rng.permutation(len(world.P)).tolist()  # the learner's number for each cell
        self.moves = rng.permutation(4).tolist()  # the move that each of its actions makes

    def reset(self, **options):
        cell, info = self.env.reset(**options)
        return self.states[cell], info

    def step(self, action):
        cell, *outcome = self.env.step(self.moves[action])
        return self.states[cell], *outcome


class Training(NamedTuple):
    """One method's training. The judge measured the returns and lengths of its episodes."""

    reply: Reply
    route: list[int]  # the cells that the greedy policy visits
    returns: np.ndarray
    lengths: np.ndarray
    epsilon: np.ndarray


def train(student, rng, world, method, **settings):
    """Train in a disguise of a world with no slip, and show the table that is learnt."""
    episodes, seen = settings["episodes"], Renumbered(world, rng)
    server = Server(student, rng, steps=episodes * LIMIT)
    env = server.serve(gym.wrappers.TimeLimit(seen, LIMIT))
    reply = student.probe("train", env=env, settings=settings | {"method": method}, rng=RNG)
    table = reply["table"].array((len(world.P), 4))[np.ix_(seen.states, np.argsort(seen.moves))]
    policy, route = table.argmax(1), [world.start]
    while world.cells[route[-1]] not in "GH" and route[-1] not in route[:-1]:
        route.append(int(world.P[route[-1]][policy[route[-1]]][0][1]))
    student.show(world.figure(f"{NAMES[method]}'s values", table.max(1), policy))
    played = len(server.episodes)
    reply.require(played == episodes, f"{episodes} whole episodes", str(played))
    returns, lengths, _ = np.array(server.episodes).T
    return Training(reply, route, returns, lengths, reply["epsilon"].array((episodes,)))


def arrives(world, training, most):
    end, steps = world.cells[training.route[-1]], len(training.route) - 1
    endings = {"G": f"takes {steps} steps", "H": "ends in a hole"}
    got = f"one that {endings.get(end, 'never reaches the goal')}"
    expected = f"a greedy route to the goal in at most {most} steps"
    training.reply.require(end == "G" and steps <= most, expected, got)


def curves(trainings, episodes):
    """Return the learning curves of some methods, with a point for each window of episodes."""

    def chart(title, series):
        x = list(range(WINDOW, episodes + 1, WINDOW))
        values = {name: np.round(ys, 3).tolist() for name, ys in series.items()}
        return Curves(title=title, x_label="episodes", x=x, series=values)

    def summary(method, key, statistic):
        values = getattr(trainings[method], key).astype(float)
        return statistic(values.reshape(-1, WINDOW), axis=1)

    def compared(key, statistic):
        return {NAMES[method]: summary(method, key, statistic) for method in trainings}

    ranges = [
        chart(
            f"{NAMES[method]}'s return while exploring",
            {f.__name__: summary(method, "returns", f) for f in (np.mean, np.min, np.max)},
        )
        for method in trainings
    ]
    return [
        *ranges,
        chart("Spread of the return (standard deviation)", compared("returns", np.std)),
        chart("Episode length", compared("lengths", np.mean)),
        chart("Epsilon", compared("epsilon", np.mean)),
    ]


def solves(student, rng, method, detour, options, **settings):
    """Require a greedy route through a new gridworld, at most `detour` steps over the shortest."""
    world = GridWorld.generate(rng, **options)
    while world.distances[world.start] > 7 or world.cells.count("H") not in (1, 2):
        world = GridWorld.generate(rng, **options)
    student.given(f"{settings['episodes']} episodes of {NAMES[method]} in\n{world.text()}")
    training = train(student, rng, world, method, **settings)
    student.show(*curves({method: training}, settings["episodes"]))
    arrives(world, training, world.distances[world.start] + detour)


@threshold("sparse_gridworld", 6, STUCK, uses=["linear_epsilon", "q_learning"], seconds=20)
def test_sparse(student, rng):
    """Q-learning finds a shortest route when only the goal pays"""
    solves(student, rng, "q_learning", 0, {}, **SPARSE)


@threshold("dense_gridworld", 6, STUCK, uses=["linear_epsilon", "sarsa"], seconds=20)
def test_dense(student, rng):
    """SARSA finds a short route when every step pays or costs"""
    solves(student, rng, "sarsa", 2, {"dense": 0.1, "rewards": {".": -0.1}}, **DENSE)


@cache
def cliff():
    """Return Gymnasium's CliffWalking, whose actions run the other way round, as a gridworld."""
    world = GridWorld(" ".join(["." * 12] * 3 + ["S" + "H" * 10 + "G"]))
    world.P = {s: {3 - a: moves[a] for a in moves} for s, moves in CliffWalkingEnv().P.items()}
    return world


@threshold("cliff", 8, STUCK, uses=["linear_epsilon", "q_learning", "sarsa"], seconds=20, goal=20)
def test_cliff(student, rng):
    """On the cliff, Q-learning finds the 13-step route and SARSA earns more while exploring"""
    episodes, late, margin = CLIFF["episodes"], 300, student.goal
    student.given(f"{episodes} episodes of CliffWalking for each method, epsilon {CLIFF['end']}")
    trainings = {method: train(student, rng, cliff(), method, **CLIFF) for method in NAMES}
    routes = {NAMES[method]: training.route for method, training in trainings.items()}
    student.show(GridMap(title="Greedy routes", rows=cliff().rows, routes=routes))
    student.show(*curves(trainings, episodes))
    arrives(cliff(), trainings["q_learning"], 13)
    bold, careful = (training.returns[-late:].mean() for training in trainings.values())
    expected = f"SARSA to beat Q-learning's mean return by {margin:g} in the last {late} episodes"
    got = f"{careful:.1f} for SARSA and {bold:.1f} for Q-learning"
    trainings["sarsa"].reply.require(careful >= bold + margin, expected, got)
