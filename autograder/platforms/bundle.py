"""The hidden material inside an autograder zip, and grading one upload with it."""

from contextlib import closing
from pathlib import Path

from msgspec import Struct, msgpack

from autograder.batch.job import Grade, ungraded
from autograder.batch.worker import Worker
from autograder.course.folder import Course
from autograder.intake import read_submission
from autograder.judge.assignment import Assignment
from autograder.model import Result
from autograder.sandbox import wire
from autograder.sandbox.launch import Settings

BUNDLE = "bundle.msgpack"


class Bundle(Struct):
    assignment: Assignment
    seed: str
    max_score: float

    @staticmethod
    def read(source: Path) -> "Bundle":
        data = (source / BUNDLE).read_bytes()
        return msgpack.decode(data, type=Bundle, ext_hook=wire.from_extension)

    def grade(
        self, upload: Path, hidden: list[Path], memory_mb: int = Settings.memory_mb
    ) -> Result:
        """Grade a folder, confined. Whatever goes wrong holds the grade."""
        assignment = self.assignment
        settings = Settings([*hidden, *Course().hidden()], memory_mb=memory_mb)
        try:
            submission = read_submission([upload], assignment.name, assignment.manifest.exercises)
            with closing(Worker(assignment, settings)) as worker:
                result = worker.run(Grade(submission, self.seed))
        except Exception as error:
            result = error
        return (
            result if isinstance(result, Result) else ungraded(assignment, self.max_score, result)
        )
