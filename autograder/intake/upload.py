"""Collect the code in an upload's files, folders and archives."""

import io
import os
import posixpath
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from autograder.errors import Held
from autograder.intake import archives
from autograder.intake.archives import Member
from autograder.intake.files import CodeFile, check_size, read_code
from autograder.intake.limits import EXPANSION, MAX_NESTING, MAX_PATH, Budget
from autograder.intake.names import ARCHIVE, CLOSED_ARCHIVE, CODE, is_litter, is_named, printable

_LINK = "is a link or a special file, and those are never opened"


def is_plain_text(filename: str) -> bool:
    """Whether only the file's content can tell if it is code."""
    return posixpath.splitext(filename)[1].lower() in ("", ".txt")


class Upload:
    """What one student handed in. Raises Held past a limit, or on an unreadable archive."""

    def __init__(self, paths: list[Path], assignment: str) -> None:
        self.code: list[CodeFile] = []
        self.unreadable: dict[str, str] = {}  # why, for each file that might have held the work
        self.others: list[str] = []
        self._assignment = assignment
        self._budget = Budget()
        try:
            for path in paths:
                if stat.S_ISDIR(path.lstat().st_mode):
                    prefix = f"{printable(path.name)}/" if len(paths) > 1 else ""
                    for file, shown in self._walk(path, prefix):
                        self._add_file(file, shown, given=False)
                else:
                    self._add_file(path, printable(path.name), given=True)
        except OSError as error:
            name = printable(Path(error.filename or "The upload").name)
            raise Held(f"{name} cannot be read: {error.strerror}.") from error

    def _walk(self, top: Path, top_prefix: str) -> Iterator[tuple[Path, str]]:
        folders = [(top, top_prefix)]
        while folders:
            folder, prefix = folders.pop()
            if len(prefix) > MAX_PATH:
                raise Held(f"The upload has a path of more than {MAX_PATH:,} characters.")
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
            self._budget.entries.spend(len(entries))
            for entry in entries:
                shown = prefix + printable(entry.name.replace("\\", "/"))
                if entry.is_dir(follow_symlinks=False):
                    if not is_litter(f"{shown}/"[len(top_prefix) :]):
                        folders.append((Path(entry), f"{shown}/"))
                elif not is_litter(shown[len(top_prefix) :]):
                    yield Path(entry), shown

    def _add_file(self, file: Path, shown: str, given: bool) -> None:
        status = file.lstat()
        if not stat.S_ISREG(status.st_mode):
            self.unreadable[shown] = _LINK
        elif ARCHIVE.search(shown):
            self._budget.unpacked.left += EXPANSION * status.st_size
            with file.open("rb") as stream:
                self._add_archive(stream, shown, depth=1)
        else:
            self._add(Member(shown, status.st_size, file.read_bytes), depth=0, given=given)

    def _add_archive(self, stream: IO[bytes], shown: str, depth: int) -> None:
        if depth > MAX_NESTING:
            raise Held(f"{shown} lies more than {MAX_NESTING} archives deep.")
        try:
            for member in archives.members(stream, self._budget):
                self._add(member._replace(path=f"{shown}/{member.path}"), depth)
        except archives.DAMAGE as error:
            raise Held(f"{shown} is a damaged archive.") from error

    def _add(self, member: Member, depth: int, given: bool = False) -> None:
        name = posixpath.basename(member.path)
        maybe_code = is_plain_text(name) and (given or is_named(name, self._assignment))
        if member.read is None:
            self.unreadable[member.path] = _LINK
        elif ARCHIVE.search(name):
            self._budget.memory.spend(member.size)
            self._add_archive(io.BytesIO(member.read()), member.path, depth + 1)
        elif CODE.search(name) or maybe_code:
            try:
                check_size(name, member.size)
            except ValueError as error:
                self.unreadable[member.path] = str(error)
                return
            self._budget.code_files.spend(1)
            self._budget.memory.spend(member.size)
            self._add_code(member.path, member.read(), depth)
        elif CLOSED_ARCHIVE.search(name):
            self.unreadable[member.path] = "is an archive other than zip or tar"
        else:
            self.others.append(member.path)

    def _add_code(self, path: str, data: bytes, depth: int) -> None:
        if archives.is_archive(data):
            self._add_archive(io.BytesIO(data), path, depth + 1)
            return
        try:
            file = read_code(path, data)
        except ValueError as error:
            self.unreadable[path] = str(error)
            return
        self._budget.code.spend(len(file.source))
        self._budget.lines.spend(file.source.count("\n"))
        if CODE.search(path) or file.names:
            self.code.append(file)
        else:
            self.others.append(path)
