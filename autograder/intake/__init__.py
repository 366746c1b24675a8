"""Find a student's code in whatever they uploaded, without running any of it."""

from autograder.intake.notebooks import notebook_source
from autograder.intake.submission import read_local, read_submission

__all__ = ["notebook_source", "read_local", "read_submission"]
