"""Served environments and bands, with both ends of the line in this process."""

import math
import pickle
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.envs.classic_control.cartpole import CartPoleVectorEnv
from gymnasium.spaces import MultiBinary, MultiDiscrete
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from msgspec import json, msgpack

from autograder.checks import Student
from autograder.checks.failure import Failure
from autograder.rl import figures
from autograder.rl.bands import Band, Trial, award, trial
from autograder.rl.cartpole import QuickCartPole, QuickVectorCartPole
from autograder.rl.evaluation import MAX_LENGTH, Episode, Evaluation, evaluate
from autograder.rl.gridworld import GridWorld
from autograder.rl.serving import MAX_ENVS, Actions, Server
from autograder.rl.tasks import CARTPOLE, Task

PLAIN = Task.of("CartPole-v1", goal=475)


class Nearby(Student):
    """A student whose lines call their handlers, and whose probes are functions."""

    def __init__(self):
        self.steps, self.parts, self.measures, self.figures = 0, [], [], []

    def serve(self, handler):
        HANDLERS.append(handler)
        return NearbyLine(len(HANDLERS) - 1)

    def probe(self, function, /, **args):
        return function(**pickle.loads(pickle.dumps(args)))


HANDLERS = []


class NearbyLine(SimpleNamespace):
    def __init__(self, number=0):
        self.number = number

    def ask(self, question):
        return HANDLERS[self.number](question)


def serve(env, steps=None, seed=0, **options):
    server = Server(Nearby(), np.random.default_rng(seed), steps)
    return server, pickle.loads(pickle.dumps(server.serve(env, **options)))


def balance(obs):
    return (obs @ [0.1, 0.3, 4.8, 1] > 0).astype(int)


@pytest.mark.filterwarnings("ignore::UserWarning")  # advice on the original's spaces
@pytest.mark.parametrize("name", ["CartPole-v1", "Pendulum-v1", "FrozenLake-v1", "Blackjack-v1"])
def test_a_served_environment_passes_gymnasiums_own_checker(name):
    check_env(serve(gym.make(name))[1], skip_render_check=True)


@pytest.mark.parametrize(
    ("space", "obs"),
    [
        (gym.spaces.Discrete(5), 3),
        (gym.spaces.Discrete(5), np.int64(3)),
        (gym.spaces.Box(0, 9, (2, 3), np.uint8), np.arange(6, dtype=np.uint8).reshape(3, 2).T),
        (gym.spaces.Box(0, 9, (2,)), np.array([0.1, 2])),  # not of its space's type
        (gym.spaces.Box(0, 9, (2,)), np.ones(3, np.float32)),  # nor of its shape
        (MultiBinary(2), np.array([1, 0], np.int8)),
    ],
)
def test_an_observation_arrives_as_it_was_made_and_can_be_changed(space, obs):
    _, env = serve(gym.wrappers.TransformObservation(PLAIN.make_one(), lambda _: obs, space))
    env.reset()
    got, *rest = env.step(0)
    np.testing.assert_array_equal(got, obs, strict=True)
    assert type(got) is type(obs) and rest == [1, False, False, {}]
    assert np.isscalar(got) or got.flags.writeable


def test_a_leftover_call_of_render_does_no_harm():
    assert serve(gym.make("CartPole-v1"))[1].render() is None


def test_the_judge_records_true_returns_under_the_usual_wrappers():
    server, env = serve(gym.make("Pendulum-v1", max_episode_steps=20))
    counted = gym.wrappers.RecordEpisodeStatistics(env)
    env = gym.wrappers.NormalizeReward(gym.wrappers.FrameStackObservation(counted, 2))
    env = gym.wrappers.Autoreset(gym.wrappers.RescaleAction(env, np.float32(0), np.float32(1)))
    env.reset()
    for _ in range(62):
        env.step(env.action_space.sample())
    totals, lengths, steps = zip(*server.episodes, strict=True)
    assert totals == pytest.approx(list(counted.return_queue))
    assert (lengths, steps, server.steps) == ((20,) * 3, (20, 40, 60), 60)


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_a_vector_environment_counts_each_copy_and_no_reset_as_part_of_an_episode(mode):
    server, envs = serve(SyncVectorEnv([PLAIN.single] * 3, autoreset_mode=mode))
    envs = gym.wrappers.vector.TransformReward(envs, lambda rewards: 2 * rewards)
    envs.reset()
    steps = [envs.step(envs.action_space.sample()) for _ in range(100)]
    assert server.steps == 300
    assert len(server.episodes) == sum(step[2].sum() for step in steps) > 3
    assert all(episode.total == episode.length for episode in server.episodes)
    assert any("final_obs" in step[4] for step in steps) == (mode is AutoresetMode.SAME_STEP)


@pytest.mark.long
def test_stable_baselines_trains_on_a_served_environment():
    baselines = pytest.importorskip("stable_baselines3")
    server, env = serve(CARTPOLE.make_one(), steps=200)
    model = baselines.A2C("MlpPolicy", env, seed=0).learn(200)
    assert server.steps == 200
    assert [episode.total for episode in server.episodes] == [e["r"] for e in model.ep_info_buffer]


def test_info_crosses_only_when_it_is_named():
    assert serve(gym.make("FrozenLake-v1"))[1].reset()[1] == {}
    _, env = serve(gym.make("FrozenLake-v1", is_slippery=False), info=["prob"])
    assert env.reset()[1] == env.step(0)[4] == {"prob": 1}


def test_a_seed_repeats_an_episode_without_choosing_it():
    env, other = (serve(PLAIN.make_one(), seed=seed)[1] for seed in (0, 1))
    first = env.reset(seed=7)[0].tolist()
    assert env.reset()[0].tolist() != first == env.reset(seed=7)[0].tolist()
    assert first not in [each.reset(seed=7)[0].tolist() for each in (other, PLAIN.make_one())]
    with pytest.raises(ValueError, match="no options"):
        env.reset(options={"low": 0, "high": 0})


def test_a_disguise_cannot_be_read_from_the_spaces():
    tasks = [CARTPOLE.disguised(np.random.default_rng(seed)) for seed in (0, 1)]
    assert tasks[0].make_one().observation_space == tasks[1].make_one().observation_space
    assert tasks[0].make(2).observation_space == tasks[1].make(2).observation_space


def test_a_start_that_was_sent_ahead_does_not_override_a_seed():
    _, env = serve(gym.make("CartPole-v1"))

    def episode(**seed):
        start, over = env.reset(**seed)[0], False
        while not over:
            last, _, over, _, _ = env.step(0)
        return start.tolist(), last.tolist()

    first, second = episode(seed=3), episode()
    assert first != second and [episode(seed=3), episode()] == [first, second]


def test_the_rules_of_stepping():
    _, env = serve(GridWorld("SG"), steps=3)
    with pytest.raises(Failure, match="before any `reset`"):
        env.step(0)
    env.reset()
    for action in (np.int64(0), torch.tensor(0), np.array(2)):
        env.step(action)
    with pytest.raises(Failure, match="no `reset` after an episode was terminated"):
        env.step(0)
    env.reset()
    with pytest.raises(Failure, match="over its budget of 3 steps") as caught:
        env.step(0)
    assert caught.value.mistake == "Over the step budget"


def test_endless_resets_are_stopped():
    _, envs = serve(CARTPOLE.make(1000))
    with pytest.raises(Failure, match="kept calling `reset`"):
        [envs.reset() for _ in range(20)]


@pytest.mark.parametrize(
    ("make", "action", "wanted"),
    [
        *(
            (PLAIN.make_one, action, "one int from 0 to 1")
            for action in (2, -1, 1.0, [1], None, "1", {}, object(), 2**63)
        ),
        *(
            (lambda: PLAIN.make(2), actions, r"ints from 0 to 1, of shape \(2,\)")
            for actions in (1, [0, 2], [0, 1, 1], [[0], [1]], [0, [1]], torch.ones(2), [0, None])
        ),
        *(
            (lambda: gym.make("Pendulum-v1"), action, r"finite numbers of shape \(1,\)")
            for action in (0.5, 1, [math.nan], [math.inf], ["a"], [0.1, 0.2])
        ),
    ],
)
def test_a_wrong_action_is_refused_and_costs_no_step(make, action, wanted):
    server, env = serve(make())
    env.reset()
    with pytest.raises(Failure, match=f"`step` was given .*, not {wanted}"):
        env.step(action)
    assert server.steps == 0


def test_other_action_spaces():
    assert Actions(gym.spaces.Box(-1, 1, (2,)), "").checked([5, -0.5]).tolist() == [1, -0.5]
    assert Actions(MultiBinary(2), "").checked([True, False]).tolist() == [1, 0]
    assert Actions(MultiDiscrete([2, 5]), "").checked([1, 4]).tolist() == [1, 4]
    with pytest.raises(Failure):
        Actions(MultiDiscrete([2, 5]), "").checked([4, 1])


def test_any_bytes_are_answered_or_refused():
    _, env = serve(PLAIN.make(2))
    rng, step = np.random.default_rng(0), msgpack.encode(["Step", [0, 1]])
    nested = step[:6] + b"\x91" * 100_000 + b"\x00"
    damaged = [step[: rng.integers(len(step))] + rng.bytes(rng.integers(6)) for _ in range(2000)]
    refused = 0
    for data in (b"", pickle.dumps(print), nested, msgpack.encode(["Make", 1]), *damaged):
        env.reset()
        try:
            env._line.ask(data)
        except Failure:
            refused += 1
    assert refused > 1900


def test_the_quick_cartpole_plays_gymnasiums_episodes():
    ours, theirs, rng = QuickCartPole(), gym.make("CartPole-v1"), np.random.default_rng(0)
    endings = []
    for seed, noise in enumerate([0, 0, 0.5, 1, 1]):
        obs, ended = ours.reset(seed=seed)[0], ()
        np.testing.assert_array_equal(obs, theirs.reset(seed=seed)[0])
        while not any(ended):
            action = rng.integers(2) if rng.random() < noise else balance(obs)
            theirs.unwrapped.state = np.array(ours.state)  # or rounding errors grow
            obs, reward, *ended, info = ours.step(action)
            expected, *others = theirs.step(action)
            np.testing.assert_allclose(obs, expected, atol=1e-7, strict=True)
            assert [reward, *ended, info] == others
        endings.append(ended)
        with pytest.raises(gym.error.ResetNeeded):
            ours.step(0)
    assert [True, False] in endings and [False, True] in endings
    ours.reset()
    with pytest.raises(ValueError, match="from 0 to 1"):
        ours.step(2)


def test_the_quick_vector_cartpole_plays_gymnasiums_episodes():
    ours, theirs = QuickVectorCartPole(8, 60), CartPoleVectorEnv(8, 60)
    obs, _ = ours.reset(seed=0)
    theirs.reset(seed=0)
    rng, ends = np.random.default_rng(0), np.zeros(2)
    for _ in range(300):
        actions = np.where(np.arange(8) < 4, balance(obs), rng.integers(2, size=8))
        obs, *rest, _ = ours.step(actions)
        expected, *others, _ = theirs.step(actions)
        np.testing.assert_allclose(obs, expected, atol=1e-5)
        np.testing.assert_array_equal(rest, others)
        ends += np.sum(rest[1:], axis=1)
    assert ends.all()


def test_single_and_vector_environments_wear_the_same_disguise():
    tasks = (CARTPOLE.disguised(np.random.default_rng(seed)) for seed in range(9))
    task = next(task for task in tasks if task.mirrored)
    env, envs = task.make_one(), task.make(1)
    env.reset(seed=0)
    envs.reset(seed=0)
    assert env.step(1)[0] == pytest.approx(envs.step(np.array([1]))[0][0], abs=1e-6)


def test_an_evaluation_ends_as_soon_as_it_cannot_succeed():
    rng = np.random.default_rng(0)
    evaluation = Evaluation(CARTPOLE, rng, 50, least=495)
    evaluation.play(lambda obs: rng.random((50, 2)))
    assert evaluation.abandoned
    assert evaluation.returns.max() < 15


def test_an_episode_with_no_end_counts_as_it_stands():
    task = Task.of(lambda: GridWorld("S.G", rewards={".": -1}), goal=0)
    evaluation = evaluate(task, lambda obs: np.ones((1, 4)), np.random.default_rng(0), 1)
    assert evaluation.returns.tolist() == [-MAX_LENGTH]


def run(probe, task=PLAIN, steps=0):
    return trial(Nearby(), np.random.default_rng(0), task, probe, steps=steps, episodes=4)


def test_a_trial_scores_a_checkpoint_and_disguises_a_task_that_can_be():
    assert run(lambda task: task.evaluate(balance)).score == 500
    assert run(lambda task: task.evaluate(balance), CARTPOLE).score < 200


def test_training_seeds_do_not_move_the_evaluation():
    def probe(seed):
        def train(task):
            seen.append(task.make_one().reset(seed=seed)[0])
            task.evaluate(lambda obs: seen.append(obs) or [0] * 4)

        seen = []
        run(train)
        return seen[0].tolist(), seen[1].tolist()

    (start, starts), (other_start, other_starts) = probe(1), probe(2)
    assert start != other_start
    assert start not in starts == other_starts


@pytest.mark.parametrize(
    ("probe", "problem"),
    [
        (lambda task: None, "not evaluated to the end"),
        (lambda task: [task.evaluate(lambda obs: [0] * 4) for _ in range(2)], "second evaluation"),
        (lambda task: task.evaluate(lambda obs: 0), "your policy chose 0, not ints"),
        (lambda task: task.make(10**6), "asked for 1000000 copies"),
        (lambda task: [task.make(1) for _ in range(99)], f"more than {MAX_ENVS} environments"),
    ],
)
def test_a_trial_refuses(probe, problem):
    with pytest.raises(Failure, match=problem):
        run(probe)


def test_environments_of_one_trial_share_its_budget():
    def probe(task):
        env, envs = task.make_one(), task.make(3)
        env.reset()
        envs.reset()
        envs.step([0] * 3)
        env.step(0)
        task.evaluate(balance)

    assert run(probe, steps=4).steps == 4
    with pytest.raises(Failure, match="over its budget"):
        run(probe, steps=3)


def test_figures_can_be_stored_and_a_replay_ends_with_the_fall():
    task, rng = CARTPOLE.disguised(np.random.default_rng(0)), np.random.default_rng(0)
    evaluation = evaluate(task, lambda obs: np.zeros((1, 2)), rng, 1)
    charts = figures.training(task, [Episode(0.0, 9, 9), Episode(4.0, 9, 18)])
    stored = json.decode(json.encode([*charts, *figures.replays(task, evaluation)]))
    returns, spread, _, replay = stored
    assert (returns["series"]["mean"][-1], spread["series"]["standard deviation"][0]) == (2, 0)
    assert abs(replay["angles"][0]) <= 0.06
    assert abs(replay["angles"][-1]) > math.radians(12)


def test_steps_needed():
    episodes = [Episode(total, 1, 100 * n) for n, total in enumerate([0] * 5 + [10] * 15, 1)]
    done = Trial(10, 2500, episodes)
    assert [done.steps_needed(goal) for goal in (5, 10, 11)] == [1000, 1500, math.inf]
    assert Trial(10, 2500, episodes[:7]).steps_needed(1) == 2500
    assert Trial(3, 2500, episodes).steps_needed(5) == math.inf


def test_bands():
    student, trials = Nearby(), [Trial(500, 900), Trial(480, 3000), Trial(100, 3000)]
    bands = [Band(475), Band(200, seeds=3), Band(475, 1000, weight=2), Band(475, 1000, seeds=1)]
    award(student, trials, bands)
    outcomes = [(weight, not failure) for weight, failure in student.parts]
    assert outcomes == [(1, True), (1, False), (2, False), (1, True)]
    assert student.parts[2][1].rows == {
        "expected": "a mean return of 475 within 1,000 steps, on 2 of 3 seeds",
        "got": "reached after 900 steps; reached after 3,000 steps; only 100 at the end",
    }
    assert [(each.value, each.best) for each in student.measures] == [(360, "high"), (3000, "low")]
