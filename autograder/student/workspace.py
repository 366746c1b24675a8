"""A student's work on an assignment, as it lies on their own machine."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Self

from autograder.intake import Rivals, read_handout, read_local
from autograder.judge.assignment import Assignment
from autograder.judge.judge import Judge
from autograder.model import Result, Submission
from autograder.report.terminal import show_result
from autograder.report.text import GradingAdds, inert
from autograder.sandbox.core import count_cores
from autograder.sandbox.launch import Settings


class Workspace:
    """An assignment, and where it is being answered: a handout's folder, or else a given file."""

    def __init__(self, assignment: Assignment, folder: Path, file: Path | None = None) -> None:
        self.assignment, self.folder, self.file = assignment, folder, file
        self.follow_links = True  # even those that lead out of the folder

    @classmethod
    def of_handout(cls, folder: Path, file: Path | None = None) -> Self:
        return cls(Assignment.from_handout(folder / "checks"), folder, file)

    def read(self, *, guess: bool = True) -> Submission:
        """Return the work as it is now saved.

        If two of the student's files disagree, take the one that was saved last or, without
        `guess`, raise Rivals.
        """
        hand_in = self.assignment.hand_in
        in_handout = partial(read_handout, self.folder, hand_in, follow_links=self.follow_links)
        for script in hand_in.files:  # whose written answers may be in the notebook
            path = (self.folder / script).absolute()
            if self.file and self.file.absolute() == path and path.exists():
                return in_handout(chosen=script)
        if self.file:
            return read_local(self.file, hand_in)
        try:
            return in_handout()
        except Rivals as rivals:
            if not guess:
                raise
            (paths,) = rivals.versions.values()
        newest = max(paths, key=lambda path: (self.folder / path).stat().st_mtime)
        submission = in_handout(chosen=newest)
        submission.notes.insert(
            0, f"{' and '.join(paths)} hold different work. This is {newest}, which you saved last."
        )
        return submission

    def judge(self, *, interactive: bool = True) -> Judge:
        """Return a judge for the student's own code, which is not confined."""
        settings = Settings(None, interactive, required=False, polls=count_cores() > 1)
        return Judge(self.assignment, settings)

    @property
    def grading_adds(self) -> GradingAdds:
        return GradingAdds(
            hidden_checks=self.assignment.hidden_checks,
            hidden_points=self.assignment.hidden_points,
            manual=self.assignment.hand_in.manual,
        )

    def show(self, result: Result, rerun: str, *, every: bool = False) -> None:
        show_result(result, rerun=rerun, adds=self.grading_adds, every=every)
        if result.refused_imports:
            lacking, offered = result.refused_imports, self.assignment.hand_in.libraries
            print(
                inert(f"\nYour exercises import {', '.join(lacking)}, which grading does not have.")
                + f" Use only Python's own modules and {', '.join(offered)}."
            )

    def test(
        self, submission: Submission, only: Sequence[str], rerun: str, *, every: bool = False
    ) -> Result:
        """Run the public checks, and show how they went."""
        with self.judge() as judge:
            result = judge.grade(submission, only=only)
        self.show(result, rerun, every=every)
        return result


def passed(result: Result) -> bool:
    """Whether every check passed, with no library that grading lacks."""
    return not result.refused_imports and all(e.status == "passed" for e in result.exercises)
