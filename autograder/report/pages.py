"""The student's and the class's page: single files that load nothing from anywhere."""

from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined

from autograder.model import LABELS, Curves, GridMap, Replay, Result
from autograder.report import charts, scenes, text
from autograder.report.cohort import Cohort
from autograder.report.summary import Row


def student_page(result: Result) -> str:
    """Return a student's feedback: the score, what to fix, and what their agent did."""
    figures = [figure for exercise in result.exercises for figure in exercise.figures]
    motions = {n: scenes.motion(f) for n, f in enumerate(figures) if isinstance(f, Replay)}
    return _STUDENT.render(result=result, problems=text.problems(result), motions=motions)


def class_page(
    assignment: str,
    rows: Sequence[Row],
    *,
    absent: Sequence[str] = (),
    unmatched: Sequence[str] = (),
) -> str:
    """Return the instructor's overview of a class.

    Args:
        absent: students on the roster who uploaded nothing.
        unmatched: files that belong to nobody on the roster.
    """
    return _TEMPLATES.get_template("class.html").render(
        assignment=assignment, rows=rows, cohort=Cohort(rows), absent=absent, unmatched=unmatched
    )


def _printed(value: object) -> object:
    """Make inert every string that a template prints, but for its own markup."""
    return text.inert(value) if isinstance(value, str) and not hasattr(value, "__html__") else value


def _digest(source: str) -> str:
    """Return the token by which a Content-Security-Policy allows one inline style or script."""
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"


def _link(student: str) -> str:
    return f"students/{quote(student, safe='', errors='replace')}/report.html"


_TEMPLATES = Environment(
    loader=PackageLoader("autograder.report"),
    autoescape=True,
    finalize=_printed,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals.update(LABELS=LABELS, charts=charts, scenes=scenes, text=text)
_TEMPLATES.filters.update(digest=_digest, link=_link, points=text.points)
_TEMPLATES.tests.update(
    curves=lambda figure: isinstance(figure, Curves),
    gridmap=lambda figure: isinstance(figure, GridMap),
)
_STUDENT = _TEMPLATES.get_template("student.html")
