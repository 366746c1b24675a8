"""Checks that only grading runs."""

from autograder.checks import check, numbers


@check("running_mean", 40, "Try no rewards, many rewards, and alpha at 1.")
def test_any_length(student, rng):
    """Any number of rewards, and any step size"""
    for count, alpha in [(0, 0.3), (3, 1.0), (40, 0.05)]:
        args = {"mean": numbers(rng), "rewards": numbers(rng, count), "alpha": alpha}
        student.call("running_mean", **args).like_reference()
