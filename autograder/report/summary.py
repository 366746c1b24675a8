"""What the class page and table keep of each result."""

from msgspec import Struct

from autograder.model import LABELS, Result, Status
from autograder.report.text import NOT_RUN, one_line, problems


class Mistake(Struct, frozen=True, array_like=True):
    """A known mistake that a student made."""

    exercise: str
    name: str
    hint: str


class Row(Struct, kw_only=True):
    """One student's line in the class."""

    student: str
    name: str = ""
    status: str = "graded"  # or "held" or "missing"
    score: float | None  # None unless graded
    max_score: float
    exercises: dict[str, Status] = {}
    mistakes: list[Mistake] = []  # each at most once
    problem: str = ""  # the first thing to fix, or why there is no score
    adjusted: float = 0  # points that the instructor added


def summarise(result: Result) -> Row:
    """Reduce a result to its row."""
    graded = result.status == "graded"
    mistakes = {
        (exercise.name, check.mistake): Mistake(exercise.name, check.mistake, check.hint)
        for exercise, check in problems(result)
        if check.mistake
    }
    return Row(
        student=result.student,
        name=one_line(result.name),
        status=result.status,
        score=result.score if graded else None,
        max_score=result.max_score,
        exercises={exercise.name: exercise.status for exercise in result.exercises},
        mistakes=list(mistakes.values()),
        problem=one_line(_first_problem(result) if graded else _why_ungraded(result), 600),
        adjusted=sum(change.points for change in result.adjustments),
    )


def _why_ungraded(result: Result) -> str:
    errors = [
        f'{exercise.name}: {LABELS["error"]} in "{check.title}".'
        for exercise, check in problems(result)
        if check.status == "error"
    ]
    return " ".join(one_line(reason, 300) for reason in errors[:1] + result.notes)


def _first_problem(result: Result) -> str:
    for exercise, check in problems(result):
        if check.mistake:
            return f"{exercise.name}: {check.mistake}"
        if check.status == "failed":
            return f'{exercise.name}: failed "{check.title}"'
        where = "" if check.status in NOT_RUN else f' in "{check.title}"'
        return f"{exercise.name}: {LABELS[check.status]}{where}"
    return ""
