from autograder.checks import RNG, check, numbers, threshold


@check("scale", 20, "Multiply.", seconds=0.5)
def test_scale(student, rng):
    """Values are scaled"""
    student.call("scale", values=numbers(rng, 3), factor=numbers(rng, low=2)).like_reference()


@check("scaled_total", 20, "Scale, then add.", seconds=0.5)
def test_total(student, rng):
    """Scaled values are added"""
    student.call("scaled_total", values=numbers(rng, 3), factor=3.0).like_reference()


@check("best", 30, "Find the largest.", seconds=0.5)
def test_best(student, rng):
    """The largest value is found"""
    for size in (3, 5, 8, 9):
        student.call("best", values=numbers(rng, size)).like_reference(ints=True)


@threshold("bandit", 20, "Look at `best`.", uses=["best"], seconds=0.5)
def test_bandit(student, rng):
    """The best arm is learnt"""
    for _ in range(4):
        means = rng.permutation(9)
        student.probe("train", means=means, rng=RNG).equals(means.argmax())
