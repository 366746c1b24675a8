"""The diagnostics, on agents other than the bank's, and the `agent` assignment around them."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from support import result_of, rlgrade, write_class

from autograder.checks.failure import Failure
from autograder.course.folder import Course
from autograder.rl import diagnostics
from autograder.rl.diagnostics import DIAGNOSTICS, mistakes
from autograder.rl.diagnostics.local import failures
from autograder.rl.diagnostics.reading import COPIES, Reading
from autograder.rl.diagnostics.verdict import examine
from autograder.rl.diagnostics.world import Move, World
from autograder.rl.maze import ARRIVED, SHORTEST, maze
from autograder.sandbox.calls import Wrong

FOLDER = Course().folder("agent")
AGENTS = {path.stem: path.read_text() for path in Path(__file__).parent.glob("agents/*.py")}


def load(source, name="train"):
    names = {}
    exec(source, names)
    return names[name]


def edited(agent, old, new):
    assert AGENTS[agent].count(old) == 1
    return load(AGENTS[agent].replace(old, new))


def chain(rng):
    moves = {"A": Move(0, "B"), "B": Move(0, "C"), "C": Move(1, "C", terminated=True)}
    return World(rng, {state: [move] for state, move in moves.items()}, "A", gamma=0.7)


def reading(world, values, actions):
    return Reading(world, np.tile(values, COPIES), np.tile(actions, COPIES), world.states)


@pytest.mark.filterwarnings("ignore:.*(render|spec)")
@pytest.mark.parametrize("diagnostic", DIAGNOSTICS, ids=lambda each: each.ability)
def test_a_world_keeps_the_assignments_promises(diagnostic):
    worlds = [diagnostic.world(np.random.default_rng(seed)) for seed in range(20)]
    check_env(worlds[0])
    for world in worlds:
        assert 0.5 <= world.gamma <= 0.8
        assert all(abs(move.reward) <= 1 for moves in world.moves.values() for move in moves)
        assert all(obs in world.observation_space for obs in world.observations)
        products = world.observations @ world.observations.T
        assert products == pytest.approx(4 * np.eye(len(world.states)), abs=1e-5)
    assert len({world.observations.tobytes() for world in worlds}) == len(worlds)
    assert len({world.describe() for world in worlds}) > 1


def test_a_failure_gives_the_right_value_and_the_students():
    expected, got = reading(chain(np.random.default_rng(0)), [1, 1, 1], [0, 0, 0]).complaint()
    assert expected.startswith("the value of state A should be 0.49")
    assert got == "yours is 1\nall values: A 1, B 1, C 1"


@pytest.mark.parametrize(
    ("factor", "shift", "mistake"),
    [
        (0.2, 0, mistakes.SHRUNK),
        (0.02, 0, mistakes.SHRUNK),
        (1, -1, mistakes.PAST_TERMINATION),
        (1, -2.7, mistakes.UNSTABLE),
        (0.05, 0.1, mistakes.NOT_LEARNING),
    ],
)
def test_stretched_and_shifted_rewards_are_told_apart(factor, shift, mistake):
    world = diagnostics.REWARD.world(np.random.default_rng(0))
    values = [factor * world.reward(state) + shift for state in world.states]
    assert diagnostics.REWARD.explain(reading(world, values, [0] * 4)) == mistake


@pytest.mark.parametrize("distort", [int, lambda reward: min(reward, 0.3)])
def test_the_last_reward_is_not_blamed_for_what_happens_to_all(distort):
    for seed in range(20):
        world = diagnostics.REWARD.world(np.random.default_rng(seed))
        values = [distort(world.reward(state)) for state in world.states]
        explained = diagnostics.REWARD.explain(reading(world, values, [0] * 4))
        assert explained != mistakes.LAST_REWARD_LOST


@pytest.mark.parametrize(("rewards", "right"), [((0.5, 0.5), True), ((0.5, 0.52), False)])
def test_act_may_vary_only_to_break_a_tie(rewards, right):
    moves = {"A": [Move(1, "A", terminated=True)] * 2}
    moves["B"] = [Move(reward, "B", terminated=True) for reward in rewards]
    world, values = World(np.random.default_rng(0), moves, "AB", 0.5), np.tile([1, 0.5], COPIES)
    assert Reading(world, values, np.zeros(2 * COPIES, int), judged="A").right
    varied = Reading(world, values, np.repeat([0, 1], COPIES), judged="A")
    assert varied.right == right
    assert right or varied.complaint()[1].startswith("yours is 0 or 1")


def test_a_value_may_be_that_of_the_policy_that_was_followed():
    moves = {"A": [Move(1, "A", terminated=True), Move(0, "A", terminated=True)]}
    world = World(np.random.default_rng(0), moves, "A", gamma=0.5)
    world.taken["A"] = [0, 0, 0, 1]
    assert [v for v in (0.5, 0.7, 1, 1.1, 1.2) if reading(world, [v], [0]).right] == [0.7, 1, 1.1]
    assert not reading(world, [1], [1]).right


@pytest.mark.parametrize(
    ("errors", "passes"),
    [([0], True), ([0.5, 0], True), ([0.5, 0.25, 0], True), ([0.5, 0.5], False)],
)
def test_only_an_agent_that_is_catching_up_gets_a_third_attempt(errors, passes):
    budgets, findings = [], {}

    def train(world, steps):
        values = np.array([0.49 + errors[len(budgets)], 0.7, 1])
        budgets.append(steps)
        return np.tile(values, COPIES), np.zeros(3 * COPIES, int)

    diagnostic = diagnostics.Diagnostic("a chain", chain, explain=lambda reading: None)
    if passes:
        examine(train, np.random.default_rng(0), diagnostic, findings)
    else:
        with pytest.raises(Failure, match="8,000 steps"):
            examine(train, np.random.default_rng(0), diagnostic, findings)
    assert budgets == [2000, 8000, 32000][: len(errors)]
    assert bool(findings) != passes


@pytest.mark.parametrize("agent", ["table", "monte_carlo"])
def test_other_sound_methods_pass(agent):
    assert failures(load(AGENTS[agent]), np.random.default_rng(0)) == {}


def test_an_agent_that_starts_late_passes():
    train = edited("table", "0.05, 1000", "0.05, 10_000")
    assert failures(train, np.random.default_rng(0), [diagnostics.REWARD]) == {}


@pytest.mark.parametrize(
    ("agent", "old", "new", "mistake"),
    [
        ("table", "reward if terminated else ", "", mistakes.PAST_TERMINATION),
        (
            "table",
            "d if terminated else",
            "d if terminated or truncated else",
            mistakes.TRUNCATION_TERMINATES,
        ),
        ("table", "(target - agent.row(obs)[action])", "target", mistakes.UNSTABLE),
        ("table", "step >= WARM_UP", "step < 0", mistakes.NOT_LEARNING),
        ("monte_carlo", "reversed(episode)", "episode", mistakes.MISALIGNED),
        ("monte_carlo", "gamma * total", "total", mistakes.GAMMA_IGNORED),
        ("monte_carlo", "agent.policy +=", "agent.policy -=", mistakes.PREFERS_WORSE),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_their_bugs_get_one_name_in_every_diagnostic_that_fails(agent, old, new, mistake):
    first, *later = failures(edited(agent, old, new), np.random.default_rng(0)).values()
    assert (first.mistake, first.hint) == mistake
    assert all(each.mistake == mistake.name and "Start with" in each.hint for each in later)


def test_the_bank_has_a_bug_for_every_name():
    names = {each.name for each in vars(mistakes).values() if isinstance(each, mistakes.Mistake)}
    assert names <= {bug.name for bug in FOLDER.bank.mistakes}
    assert len(FOLDER.bank.mistakes) >= 40


@pytest.mark.parametrize("seed", range(5))
def test_only_a_shortest_route_through_a_maze_reaches_its_goal(seed):
    env = maze(np.random.default_rng(seed)).make_one()
    world = env.unwrapped

    def walk(detour):
        env.reset()
        total, terminated = 0, False
        while not terminated:
            ahead = {world.distances.get(world.P[world.state][a][0][1], 99): a for a in range(4)}
            action = ahead[min(ahead)]
            actions, detour = [action, (action + 2) % 4] if detour else [action], False
            for action in actions:
                obs, reward, terminated, _, _ = env.step(action)
                total += reward
                assert obs in env.observation_space and obs.sum() == 1
        return total

    assert ARRIVED < walk(detour=True) < SHORTEST < walk(detour=False) == pytest.approx(2)


def test_an_experiment_hands_its_settings_to_train(reference, monkeypatch):
    code = reference("agent")
    monkeypatch.setattr(code, "CONFIG", code.Config())
    experiment = load((FOLDER.path / "probes.py").read_text(), "experiment")

    def final(**settings):
        torch.manual_seed(0)
        *_, last = experiment(code, code.Config(steps=2000, **settings), np.random.default_rng(0))
        assert (last["done"], last["steps"]) == (1, 2000)
        return last["return"]

    assert final(learning_rate=0) < 40 < final()
    with pytest.raises(Wrong, match="choose from cartpole, maze"):
        final(task="pong")


@pytest.mark.long
def test_stable_baselines_passes_in_a_sandbox(tmp_path):
    folder = shutil.copytree(FOLDER.path, tmp_path / "course" / "solutions" / FOLDER.path.name)
    declaration, checks = folder / "assignment.toml", folder / "test_public.py"
    declaration.write_text(f'requirements = ["stable-baselines3"]\n{declaration.read_text()}')
    checks.write_text(checks.read_text().partition("@threshold")[0])
    (folder / "README.md").write_text("# The diagnostics alone")
    uploads = write_class(tmp_path / "class", {"wrapper": AGENTS["stable_baselines"]}, "agent")
    options = ("--course", tmp_path / "course", "--out", tmp_path / "out", "--workers", 1)
    rlgrade("grade", "agent", uploads, *options)
    (train,) = result_of(tmp_path / "out", "wrapper")["exercises"]
    assert [check["status"] for check in train["checks"]] == ["passed"] * len(DIAGNOSTICS)
