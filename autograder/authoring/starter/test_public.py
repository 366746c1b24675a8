"""The public checks. Grading runs each of them again on new inputs."""

from autograder.checks import check, numbers


@check("running_mean", 60, "Each reward closes a fraction alpha of the gap to the mean.")
def test_two_rewards(student, rng):
    """The mean follows the rewards"""
    rewards = numbers(rng, 2)
    student.call("running_mean", mean=numbers(rng), rewards=rewards, alpha=0.2).like_reference()
