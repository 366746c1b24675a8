from autograder.checks import check, numbers


@check("scale", 10, "Factors may be negative.", seconds=0.5)
def test_negative(student, rng):
    """A negative factor works"""
    student.call("scale", values=numbers(rng, 4), factor=numbers(rng, high=-2)).like_reference()
