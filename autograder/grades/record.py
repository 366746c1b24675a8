"""The record: what each student handed in, and what the checks made of it.

It lives in the output folder, and nothing in it is ever deleted:

    run.json                        the assignment, the seed and the course
    record/class.json               a `Roll`
    record/sheets/                  a copy of each gradebook that was given
    record/submissions/KEY/         one `Submission`, shared by all who handed it in
        files/                      its code and data, as graded
        submission.json             the rest of it
        results/CONTEXT.json        its automatic result in each `Context`

What staff add is stored apart (see `staff`), and everything else is derived (see `publish`).
"""

import hashlib
import os
from collections.abc import Callable, Iterable
from datetime import datetime
from pathlib import Path
from typing import Literal, TypeVar

import msgspec
from msgspec import Struct, json
from msgspec.structs import replace

from autograder.errors import UserError
from autograder.files import replacing, write_whole
from autograder.model import Adjustment, Entry, HandIn, Result, Submission

RECORD_FORMAT = 2
Stamp = tuple[int, int]  # a file's size and the time of its last change
T = TypeVar("T")


class Run(Struct):
    """run.json: the choices that later runs keep."""

    format: int
    assignment: str
    seed: str
    course: str = ""  # the folder given as --course, or "" for the built-in course


class Context(Struct, frozen=True, kw_only=True):
    """All that decides an automatic result, besides the submission."""

    checks: str  # a digest of the assignment, the grading engine and its libraries
    seed: str
    thresholds: bool = True
    course: str = ""  # this and the version are kept for people to read
    version: str = ""

    @property
    def id(self) -> str:
        return digest((self.checks, self.seed, self.thresholds))[:16]


class Carried(Struct):
    """What a format 1 result shows of the staff's changes, whose causes it did not store."""

    adjustments: list[Adjustment]
    late_policy: str  # a digest of the policy that they came from, or "" if none was applied


class Attempt(Struct, kw_only=True, omit_defaults=True):
    """One upload of a student's, or the lack of one."""

    id: str  # the same for the same work. Staff marks name it, in their `submission` column.
    entry: Entry  # what the LMS says of it, without paths
    first_seen: str = ""
    upload: str = ""  # the same for all members of a team; "" if nothing was uploaded
    # Keys of submissions. Usually there is one, under ""; rival files are under their paths.
    versions: dict[str, str] = {}
    status: Literal["held", "missing"] = "held"  # with `problem`: why there is not just one
    problem: str = ""
    context: str = ""  # the id of the context that it is graded in
    code: str = ""  # see `similarity.code_digest`
    carried: Carried | None = None  # set if it was carried over from a format 1 result


class Student(Struct, omit_defaults=True):
    """A student's attempts, oldest first."""

    attempts: list[Attempt]
    removed: bool = False  # they are in neither the latest download nor its gradebook

    @property
    def latest(self) -> Attempt:
        return self.attempts[-1]

    @property
    def ever_uploaded(self) -> bool:
        return any(attempt.upload for attempt in self.attempts)


class Roll(Struct, kw_only=True):
    """The class and its assignment, as `rlgrade grade` last saw them."""

    hand_in: HandIn
    points: dict[str, float]  # what each exercise and threshold is worth
    checks: str  # this and the seed are those of a current `Context`
    seed: str
    contexts: dict[str, Context] = {}  # all that were ever used, by id
    students: dict[str, Student] = {}
    lms: str = "folder"
    sheet: str = ""  # the name of the gradebook's copy, if one was given
    sheet_date: str = ""  # when it was saved
    item: str | None = None  # as given to choose its column
    unmatched: list[str] = []  # uploads and files that belong to nobody

    @property
    def all_points(self) -> dict[str, float]:
        """What each exercise, threshold and manual item is worth."""
        return self.points | {name: item.points for name, item in self.hand_in.manual.items()}

    @property
    def max_score(self) -> float:
        return tidy(sum(self.all_points.values()))


class Record:
    """Reads and writes the record's files. Each is whole, whenever a run is stopped."""

    def __init__(self, out: Path) -> None:
        self.out = out
        self.folder = out / "record"
        self.roll_path = self.folder / "class.json"
        self.sheets = self.folder / "sheets"
        self._submissions = self.folder / "submissions"

    def run(self) -> Run | None:
        run = load(self.out / "run.json", Run)
        if run and run.format > RECORD_FORMAT:
            raise UserError(f"{self.out} was written by a newer rlgrade")
        return run

    def save_run(self, run: Run) -> None:
        write_whole(self.out / "run.json", pretty(run))

    def roll(self) -> Roll | None:
        return load(self.roll_path, Roll)

    def save_roll(self, roll: Roll, first: Callable[[], None] = lambda: None) -> None:
        """Save the roll. `first` is called once that can no longer fail for lack of space."""
        with replacing(self.roll_path) as partial:
            partial.write_bytes(pretty(roll))
            first()

    def submission(self, key: str) -> Submission | None:
        """Return a submission as it was graded. Format 1 kept none."""
        rest = load(self._submissions / key / "submission.json", Submission)
        if not rest:
            return None
        files = self._submissions / key / "files"
        return replace(
            rest,
            files={path: (files / path).read_bytes().decode() for path in rest.files},
            data={path: (files / path).read_bytes() for path in rest.data},
        )

    def save_submission(self, submission: Submission) -> str:
        """Store a submission, unless it is there already, and return its key."""
        rest = replace(
            submission,
            files=dict.fromkeys(submission.files, ""),
            data=dict.fromkeys(submission.data, b""),
        )
        key = digest((work_id(submission), rest))[:24]
        folder = self._submissions / key
        if not (folder / "submission.json").exists():
            write_files(folder / "files", [*submission.files.items(), *submission.data.items()])
            write_whole(folder / "submission.json", pretty(rest))
        return key

    def result(self, key: str, context: str) -> Result | None:
        """Return a submission's automatic result, unless it is absent or damaged."""
        try:
            return load(Path(self._result_path(key, context)), Result)
        except UserError:  # it is graded again
            return None

    def result_stamp(self, key: str, context: str) -> Stamp | None:
        return stamp(self._result_path(key, context))

    def save_result(self, key: str, context: str, result: Result) -> None:
        write_whole(Path(self._result_path(key, context)), pretty(result))

    def save_sheet(self, path: Path) -> str:
        """Copy a gradebook, and return the copy's name."""
        content = path.read_bytes()
        name = f"{hashlib.sha256(content).hexdigest()[:12]}.csv"
        write_whole(self.sheets / name, content)
        return name

    def _result_path(self, key: str, context: str) -> str:
        return f"{self._submissions}/{key}/results/{context}.json"  # a Path is slower than a stat


def work_id(submission: Submission) -> str:
    """Return an id for the work itself, whatever its files were called in the upload."""
    data = {path: hashlib.sha256(content).hexdigest() for path, content in submission.data.items()}
    return attempt_id((submission.files, data, submission.answers))


def attempt_id(content: object) -> str:
    """Return a short id that starts with a letter, so that no spreadsheet reads it as a number."""
    return f"w{hashlib.sha256(ascii(content).encode()).hexdigest()[:12]}"


def digest(value: object) -> str:
    return hashlib.sha256(json.encode(value)).hexdigest()


def file_digest(path: Path) -> str:
    """Return a digest of a file's contents, or "" if there is no file."""
    if not path.exists():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha1").hexdigest()


def stamp(path: Path | str) -> Stamp | None:
    """Return something that changes whenever the file does, or None if there is no file."""
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return None
    return status.st_size, status.st_mtime_ns


def load(path: Path, kind: type[T]) -> T | None:
    """Read a JSON file, or return None if there is none."""
    try:
        return json.decode(path.read_bytes(), type=kind)
    except FileNotFoundError:
        return None
    except msgspec.MsgspecError as error:
        raise UserError(
            f"{path} is damaged ({error}); restore it, or choose another --out"
        ) from None


def pretty(value: object) -> bytes:
    return json.format(json.encode(value), indent=1) + b"\n"


def write_files(folder: Path, files: Iterable[tuple[str, str | bytes]]) -> None:
    """Write files whose paths may come from a student."""
    for path, content in files:
        if Path(path).anchor or ".." in Path(path).parts:
            raise ValueError(f"{path} leads outside its folder")
        write_whole(folder / path, content)


def tidy(points: float) -> float:
    """Drop the noise that adding floats leaves, and a needless ".0"."""
    points = round(points, 6)
    return int(points) if points == int(points) else points


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")
