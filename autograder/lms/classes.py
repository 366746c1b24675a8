"""Open a class: a plain folder or an LMS download, zipped or not."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from os.path import isdir, isfile
from pathlib import Path

from msgspec import Struct

from autograder.errors import UserError
from autograder.intake.names import (
    ARCHIVE,
    CLOSED_ARCHIVE,
    CODE,
    is_litter,
    is_named,
    printable,
    stem,
)
from autograder.intake.upload import is_plain_text
from autograder.lms import canvas, gradescope, moodle
from autograder.lms.identity import make_unique
from autograder.lms.staging import Stage
from autograder.lms.unpack import unpack
from autograder.model import Entry

_READERS = {"gradescope": gradescope.read, "moodle": moodle.read, "canvas": canvas.read}
_DOCUMENT = re.compile(r"\.(?:pdf|docx?|odt|rtf|pages|py\.html)\Z", re.I)


class Class(Struct):
    """The uploads of a class."""

    kind: str  # "folder", "canvas", "moodle" or "gradescope"
    entries: list[Entry]
    stray: list[str]  # files that belong to nobody


@contextmanager
def open_class(path: Path, assignment: str) -> Iterator[Class]:
    """Find each student's upload. The entries' paths last until the block ends."""
    if not path.exists():
        raise UserError(f"{path} does not exist.")
    with tempfile.TemporaryDirectory(prefix="rlgrade-class-") as temporary:
        zipped = not path.is_dir()
        folder = Path(temporary, "download") if zipped else path.resolve()
        try:
            failures = {}
            if zipped:
                folder.mkdir()
                failures = unpack(path, folder)
            stage = Stage(Path(temporary, "renamed"), failures)
            kind, entries, stray = _recognise(folder, assignment, stage, zipped)
        except OSError as error:
            raise UserError(
                f"{error.filename or path} cannot be read: {error.strerror}."
            ) from error
        if not entries:
            raise UserError(f"{path} holds no submissions.")
        make_unique(entries, taken=[])
        entries.sort(key=lambda entry: entry.student)
        names = {printable(item.name) for item in (*stray, *stage.unclaimed)}
        yield Class(kind, entries, sorted(names))


def _recognise(
    folder: Path, assignment: str, stage: Stage, zipped: bool
) -> tuple[str, list[Entry], list[Path]]:
    """Try each LMS in the folder and in enclosing folders within it; else it is a plain folder."""
    levels = [_listing(folder)]
    while True:
        for kind, read in _READERS.items():
            if found := read(levels[-1], stage):
                return kind, *found
        uploads = list(filter(_is_upload, levels[-1]))
        if len(uploads) != 1 or uploads[0].is_symlink() or not uploads[0].is_dir():
            break
        levels.append(_listing(uploads[0]))
    # A lone folder encloses the class, unless it looks like one student's.
    uploads = list(filter(_is_upload, levels[-1]))
    own_work = any(is_named(item.name, assignment) or item.name == "main.py" for item in uploads)
    if len(uploads) < (12 if own_work else 2 if zipped else 3):
        return "folder", *_read_plain(levels[1 if zipped and len(levels) > 2 else 0], stage)
    return "folder", *_read_plain(levels[-1], stage)


def _listing(folder: Path) -> list[Path]:
    return sorted(item for item in folder.iterdir() if not is_litter(item.name + "/" * isdir(item)))


def _is_output(folder: Path) -> bool:
    return isdir(folder / "students") and isfile(folder / "grades.csv")


def _is_upload(item: Path) -> bool:
    """Whether the item is a student's, rather than, say, the instructor's roster or notes."""
    if any(kind.search(item.name) for kind in (CODE, ARCHIVE, CLOSED_ARCHIVE, _DOCUMENT)):
        return True
    if item.is_symlink() or not item.is_file():
        return not _is_output(item)
    if not is_plain_text(item.name):
        return False
    with item.open("rb") as file:
        return bool(re.search(rb"^def \w", file.read(65_536).replace(b"\0", b""), re.M))


def _read_plain(items: list[Path], stage: Stage) -> tuple[list[Entry], list[Path]]:
    entries: dict[str, Entry] = {}
    stray = []
    for item in items:
        if not _is_upload(item):
            stray.append(item)
            continue
        student = item.name if isdir(item) else stem(item.name)
        entry = entries.setdefault(student, Entry(student=student, paths=[]))
        stage.add(entry, item)
        if item.is_symlink():
            entry.held = f"{printable(item.name)} is a link, and links are never followed."
    return list(entries.values()), stray
