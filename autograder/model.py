"""The plain data that passes between the parts: what was handed in, and what it earned."""

from datetime import datetime
from pathlib import Path
from typing import Literal

from msgspec import Struct

FORMAT = 1  # of stored results

Status = Literal["passed", "failed", "not_written", "skipped", "timed_out", "crashed", "error"]

LABELS: dict[Status, str] = {
    "passed": "passed",
    "failed": "failed",
    "not_written": "not written yet",
    "skipped": "waiting",
    "timed_out": "timed out",
    "crashed": "crashed",
    "error": "grader error",
}


class Entry(Struct, kw_only=True):
    """One student's upload within a class."""

    student: str  # unique in the class, and safe as a folder name
    paths: list[Path]  # files, folders or archives
    name: str = ""
    ids: list[str] = []  # other identifiers that a roster may use
    late: bool = False  # marked late by the LMS
    submitted: datetime | None = None
    feedback_prefix: str = ""  # how the LMS recognises this upload when feedback returns
    held: str = ""  # why a person must look first


class Submission(Struct, kw_only=True):
    """The code found in an upload."""

    filename: str
    source: str
    helpers: dict[str, str] = {}  # source by path from the main file's folder, as "pkg/util.py"
    notes: list[str] = []


class Curves(Struct, tag=True, kw_only=True):
    """Lines over a shared x axis. None leaves a gap."""

    title: str
    x_label: str
    x: list[float]
    series: dict[str, list[float | None]]
    threshold: float | None = None


class GridMap(Struct, tag=True, kw_only=True):
    """A gridworld. Cells are numbered row by row."""

    title: str
    rows: list[str]  # S start, G goal, H hole or cliff, # wall, anything else floor
    values: list[float | None] = []
    arrows: str = ""  # one of "<v>^ " per cell
    routes: dict[str, list[int]] = {}


class Replay(Struct, tag=True, kw_only=True):
    """One CartPole episode, as frames `seconds` apart."""

    title: str
    positions: list[float]  # metres from the centre; the track ends at 2.4
    angles: list[float]  # radians from upright, positive to the right
    seconds: float


Figure = Curves | GridMap | Replay


class Check(Struct, kw_only=True):
    """The outcome of one check. Every string may hold a student's text."""

    title: str
    status: Status
    score: float = 0
    max_score: float = 0
    message: str = ""  # aligned rows: given, expected, got
    hint: str = ""
    mistake: str = ""  # the known mistake that the hint names
    location: str = ""  # "dqn.py:41"
    output: str = ""  # what the student's code printed
    hidden: bool = False  # the check is not in the handout
    fresh: bool = False  # passed on the handout's inputs, then failed on new ones


class Exercise(Struct, kw_only=True):
    """A function, a class or a learning threshold."""

    name: str
    score: float
    max_score: float
    checks: list[Check]
    threshold: bool = False
    figures: list[Figure] = []

    @property
    def status(self) -> Status:
        """The status of the first check that did not pass."""
        return next((c.status for c in self.checks if c.status != "passed"), "passed")


class Adjustment(Struct, kw_only=True):
    """A change that the instructor made to a grade: a manual score, a penalty or a comment."""

    reason: str
    points: float = 0  # added to the score
    comment: str = ""


class Result(Struct, kw_only=True):
    """One student's grade, stored as result.json."""

    format: int = FORMAT
    student: str = ""
    assignment: str
    score: float | None  # None unless the status is "graded"
    max_score: float
    status: Literal["graded", "held", "missing"] = "graded"
    name: str = ""
    file: str = ""
    notes: list[str] = []  # what was repaired or skipped, or why there is no score
    exercises: list[Exercise] = []
    adjustments: list[Adjustment] = []
    seed: str = ""  # secret: never shown to a student
    fingerprint: str = ""  # of the submission, the checks, the engine and the seed
