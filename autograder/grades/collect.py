"""Takes a class's uploads into the record."""

import hashlib
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from autograder.errors import Held
from autograder.grades.record import Attempt, Record, Student, attempt_id, now, work_id
from autograder.grades.similarity import code_digest
from autograder.intake import Ambiguous, read_submission
from autograder.judge.assignment import Assignment
from autograder.model import Entry, HandIn, Submission
from autograder.runner.job import ungraded

# How much of an upload its id is made from, where no submission can be read from it.
_MAX_FILES, _MAX_BYTES, _MAX_DEPTH = 1000, 1 << 20, 100
_GONE = "An earlier download had an upload, and the latest has none. Grade the whole download."


def read_attempts(
    record: Record, assignment: Assignment, entries: list[Entry]
) -> Iterator[Attempt]:
    """Yield each entry's attempt. A team's upload is named after its first member."""
    uploads: dict[object, str] = {}
    for entry in entries:
        upload = uploads.setdefault(tuple(entry.paths) or entry.student, entry.student)
        yield _read_attempt(record, assignment, entry, upload)


def _read_attempt(record: Record, assignment: Assignment, entry: Entry, upload: str) -> Attempt:
    """Read an upload, and store each submission that it could be."""
    attempt = Attempt(id="", entry=replace(entry, paths=[]), first_seen=now())
    if entry.paths or entry.held:
        attempt.upload = upload
    try:
        versions, attempt.problem = _versions(entry, assignment.hand_in)
        attempt.versions = {name: record.save_submission(work) for name, work in versions.items()}
    except Exception as error:
        versions, result = {}, ungraded(assignment, 0, error)
        attempt.status = "missing" if result.status == "missing" else "held"
        attempt.problem = result.notes[0]
    if submission := versions.get(""):
        attempt.id = work_id(submission)
        attempt.code = code_digest(submission, assignment.hand_in.skeleton.values())
    elif versions:
        attempt.id = attempt_id(sorted(map(work_id, versions.values())))
    elif entry.paths:
        attempt.id = attempt_id(list(islice(_contents(entry.paths), _MAX_FILES)))
    else:  # no upload, or one that the download has no file for
        attempt.id = attempt_id((bool(attempt.upload), str(entry.submitted)))
    return attempt


def _versions(entry: Entry, hand_in: HandIn) -> tuple[dict[str, Submission], str]:
    """Return the submissions that an upload could be and, unless there is just one, why."""
    if entry.held:
        raise Held(entry.held)
    try:
        return {"": read_submission(entry.paths, hand_in)}, ""
    except Ambiguous as error:
        return error.rivals, str(error)


def with_attempt(student: Student | None, attempt: Attempt) -> Student:
    """Return a student with this as their latest attempt. The same work is not listed again."""
    if not student:
        return Student([attempt])
    *earlier, last = student.attempts
    if not attempt.upload and student.ever_uploaded:
        attempt = replace(attempt, status="held", problem=_GONE)
    if last.id != attempt.id:
        return Student([*earlier, last, attempt])
    if last.entry.submitted and attempt.entry.submitted not in (None, last.entry.submitted):
        return Student([*earlier, last, attempt])  # an appeal may turn on the first time
    return Student([*earlier, replace(attempt, first_seen=last.first_seen)])


def _contents(paths: list[Path]) -> Iterator[tuple[int, str]]:
    """Yield the size and a digest of each file, following no link."""
    for path in sorted(paths):
        if path.is_symlink() or not os.access(path, os.R_OK):
            continue
        if path.is_file():
            with path.open("rb") as file:
                yield path.stat().st_size, hashlib.sha256(file.read(_MAX_BYTES)).hexdigest()
        elif path.is_dir() and len(path.parts) < _MAX_DEPTH:
            yield from _contents(list(path.iterdir()))
