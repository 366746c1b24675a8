"""Pack each student's feedback as their LMS takes it back."""

import io
import re
import tarfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from autograder.files import notebook_text, write_zip, zip_into
from autograder.intake.names import ARCHIVE
from autograder.lms import canvas
from autograder.model import Entry

PAGE, TEXT = "report.html", "feedback.txt"  # in each student's folder
_TAR_COMPRESSION = {".gz": "gz", ".tgz": "gz", ".bz2": "bz2", ".xz": "xz"}


def write_feedback(kind: str, entries: list[Entry], out: Path) -> Path | None:
    """Write `out`/feedback.zip. Returns None where there is nothing that the LMS would take."""
    if not (pack := {"canvas": _for_canvas, "moodle": _for_moodle}.get(kind)):
        return None
    members = (
        member
        for entry in entries
        if entry.feedback_prefix
        for member in pack(entry.feedback_prefix, _pages(out / "students" / entry.student))
    )
    target = out / "feedback.zip"
    if not (first := next(members, None)):
        target.unlink(missing_ok=True)
        return None
    write_zip(target, chain([first], members))
    return target


def _pages(folder: Path) -> dict[str, bytes]:
    return {name: (folder / name).read_bytes() for name in (PAGE, TEXT)}


def _for_moodle(folder: str, files: dict[str, bytes]) -> Iterator[tuple[str, bytes]]:
    for name, content in files.items():
        yield f"{folder}feedback{Path(name).suffix}", content


def _for_canvas(upload: str, files: dict[str, bytes]) -> Iterator[tuple[str, bytes]]:
    """Canvas shows the file under the name of the upload, so it must be of the same type."""
    if not (match := canvas.FILE_NAME.match(upload)):
        return
    suffix = Path(match["file"]).suffix.lower()
    text = files[TEXT].decode(errors="replace")
    comments = "".join(f"# {line}".rstrip() + "\n" for line in text.splitlines())
    if suffix == ".zip":
        content = _zip(files)
    elif ARCHIVE.search(match["file"]):
        content = _tar(files, _TAR_COMPRESSION.get(suffix, ""))
    elif suffix == ".ipynb":
        content = notebook_text([("code", comments)]).encode()  # markdown would read it as markup
    elif suffix == ".html":
        content = files[PAGE]
    elif suffix in (".py", ".txt", ".json", ".md", ""):
        content = comments.encode()
    else:
        return  # under a name such as report.pdf, it would look like a broken file
    prefix = re.sub(r"[/\\]", "", match["prefix"])
    yield f"{prefix}feedback{suffix}", content


def _zip(files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    zip_into(buffer, files.items())
    return buffer.getvalue()


def _tar(files: dict[str, bytes], compression: str) -> bytes:
    buffer = io.BytesIO()
    mode: Any = f"w:{compression}"
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for name, content in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return buffer.getvalue()
