"""Waiting for a served step without going to sleep."""

import os
from contextlib import closing

import numpy as np
import pytest

from autograder.checks import RNG, Student
from autograder.course.folder import Course
from autograder.course.recording import recorded
from autograder.judge.judge import Judge
from autograder.model import Submission
from autograder.rl.serving import Server
from autograder.rl.tasks import CARTPOLE
from autograder.sandbox import polling
from autograder.sandbox.core import count_cores
from autograder.sandbox.launch import Settings

AGENT = """
def train(env, steps, gamma, rng):
    obs, total = env.reset()[0], 0
    for _ in range(steps):
        obs, _, terminated, truncated, _ = env.step(int(rng.integers(2)))
        total += float(obs.sum())
        if terminated or truncated:
            env.reset()
    return type("Agent", (), {"act": lambda self, obs: [0], "value": lambda self, obs: [total]})()
"""


@pytest.fixture
def pipe():
    reading, writing = os.pipe()
    with open(reading, "rb", 0) as incoming, open(writing, "wb", 0) as outgoing:
        yield incoming, outgoing


def test_a_poller_rests_when_data_keep_coming_late_and_then_tries_again(pipe):
    poller, misses = polling.Poller(pipe[0].fileno()), polling.MOST_MISSED // polling.MISS + 1
    assert [poller.is_due() and not poller.poll() for _ in range(misses)] == [True] * misses
    assert [poller.is_due() for _ in range(polling.REST + 1)] == [False] * polling.REST + [True]


def test_a_pause_now_and_then_does_not_stop_a_poller(pipe):
    (incoming, outgoing), poller = pipe, polling.Poller(pipe[0].fileno())
    for _ in range(100):
        assert poller.is_due() and not poller.poll()
        outgoing.write(b"x")
        assert all(poller.is_due() and poller.poll() for _ in range(polling.MISS))
        incoming.read(1)


def test_polling_changes_no_result_and_leaves_the_cores_as_they_were():
    assignment, cores = recorded(Course().folder("agent")), count_cores()

    def train(polls):
        with (
            Judge(assignment, Settings(polls=polls)) as judge,
            closing(judge.open(Submission(files={"agent.py": AGENT}))) as session,
        ):
            student = Student(session, judge.oracle, 0, 60)
            server = Server(student, np.random.default_rng(0), 3000)
            env, obs = server.serve(CARTPOLE.make_one()), np.zeros((1, 4))
            reply = student.probe("diagnose", env=env, steps=3000, gamma=1, obs=obs, rng=RNG)
        return reply["values"].array().tolist(), server.episodes

    assert train(polls=True) == train(polls=False)
    assert count_cores() == cores
