"""Pack each student's feedback as their LMS takes it back."""

import io
import json
import re
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from autograder.intake.names import ARCHIVE
from autograder.lms import canvas
from autograder.model import Entry

_PAGE, _TEXT = "report.html", "feedback.txt"
_TAR_COMPRESSION = {".gz": "gz", ".tgz": "gz", ".bz2": "bz2", ".xz": "xz"}


def write_feedback(kind: str, entries: list[Entry], out: Path) -> Path | None:
    """Write `out`/feedback.zip. Returns None where there is nothing that the LMS would take."""
    target, partial = out / "feedback.zip", out / "feedback.zip.partial"
    if kind not in ("canvas", "moodle"):
        return None
    pack = _for_canvas if kind == "canvas" else _for_moodle
    try:
        with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as archive:
            for entry in entries:
                paths = [out / "students" / entry.student / name for name in (_PAGE, _TEXT)]
                files = {path.name: path.read_bytes() for path in paths if path.is_file()}
                if files and entry.feedback_prefix:
                    for name, content in pack(entry.feedback_prefix, files):
                        archive.writestr(name, content)
        if archive.namelist():
            return partial.replace(target)
        target.unlink(missing_ok=True)
        return None
    finally:
        partial.unlink(missing_ok=True)


def _for_moodle(folder: str, files: dict[str, bytes]) -> Iterator[tuple[str, bytes]]:
    for name, content in files.items():
        yield f"{folder}feedback{Path(name).suffix}", content


def _for_canvas(upload: str, files: dict[str, bytes]) -> Iterator[tuple[str, bytes]]:
    """Canvas shows the file under the name of the upload, so it must be of the same type."""
    if not (match := canvas.FILE_NAME.match(upload)):
        return
    suffix = Path(match["file"]).suffix.lower()
    text = files.get(_TEXT, b"").decode(errors="replace")
    comments = "".join(f"# {line}".rstrip() + "\n" for line in text.splitlines())
    if suffix == ".zip":
        content = _zip(files)
    elif ARCHIVE.search(match["file"]):
        content = _tar(files, _TAR_COMPRESSION.get(suffix, ""))
    elif suffix == ".ipynb":
        content = _notebook(comments)
    elif suffix == ".html":
        content = files.get(_PAGE, b"")
    elif suffix in (".py", ".txt", ".json", ".md", ""):
        content = comments.encode()
    else:
        return  # under a name such as report.pdf, it would look like a broken file
    prefix = re.sub(r"[/\\]", "", match["prefix"])
    yield f"{prefix}feedback{suffix}", content


def _zip(files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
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


def _notebook(comments: str) -> bytes:
    """Comments in a code cell keep their alignment, and are never read as markup."""
    cell: dict[str, object] = {
        "cell_type": "code",
        "execution_count": None,
        "metadata": {},
        "outputs": [],
        "source": comments,
    }
    notebook = {"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(notebook).encode()
