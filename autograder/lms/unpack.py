"""Unpack a zipped class into a private folder."""

import errno
import shutil
import zipfile
from collections import Counter
from pathlib import Path

from autograder.errors import Held, UserError
from autograder.intake import archives
from autograder.intake.limits import EXPANSION, MAX_UNPACKED, MB
from autograder.intake.names import ARCHIVE, CODE, is_litter
from autograder.intake.upload import is_plain_text

MAX_CLASS_FILES = 500_000
_MAX_DEPTH = 40


def unpack(download: Path, target: Path) -> dict[Path, str]:
    """Unpack what may hold code, leaving other files empty. Says which files failed, and why.

    A failure concerns one student, so it does not stop the class.
    """
    try:
        archive = zipfile.ZipFile(download)
    except archives.DAMAGE as error:
        raise UserError(f"{download} is not a folder or a readable zip file.") from error
    with archive:
        try:
            members = [(archives.zip_path(info), info) for info in archive.infolist()]
        except Held as error:
            raise UserError(f"{download}: {error}") from error
        members = [
            (f"{path}/" if archives.is_zip_folder(info) else path, info) for path, info in members
        ]
        members = [(path, info) for path, info in members if path and not is_litter(path)]
        _check_limits(download, members)
        counts = Counter(path for path, _ in members)
        failures = {}
        for path, info in members:
            destination = target.joinpath(*path.split("/")[:_MAX_DEPTH])
            if not destination.is_relative_to(target):  # a drive letter, on Windows
                raise UserError(f"{download} has a path that leads outside it: {path}.")
            try:
                if path.endswith("/"):
                    destination.mkdir(parents=True, exist_ok=True)
                    continue
                destination.parent.mkdir(parents=True, exist_ok=True)
                destination.touch(exist_ok=False)
                if path.count("/") >= _MAX_DEPTH:
                    raise Held(f"The upload has folders more than {_MAX_DEPTH} deep.")
                _write(archive, info, destination)
            except (Held, *archives.DAMAGE) as error:
                if getattr(error, "errno", None) == errno.ENOSPC:
                    raise UserError(f"No space is left to unpack {download}.") from error
                cause = "appears twice in" if counts[path] > 1 else "cannot be unpacked from"
                message = str(error) if isinstance(error, Held) else f"{path} {cause} the download."
                failures[destination] = message
    return failures


def _is_needed(path: str) -> bool:
    return bool(
        CODE.search(path) or ARCHIVE.search(path) or is_plain_text(path) or path.endswith(".yml")
    )


def _is_bomb(info: zipfile.ZipInfo) -> bool:
    return info.file_size > 128 * MB + EXPANSION * info.compress_size


def _check_limits(download: Path, members: list[tuple[str, zipfile.ZipInfo]]) -> None:
    if len(members) > MAX_CLASS_FILES:
        raise UserError(f"{download} has more than {MAX_CLASS_FILES:,} files.")
    size = sum(info.file_size for path, info in members if _is_needed(path) and not _is_bomb(info))
    if size > MAX_UNPACKED + EXPANSION * download.stat().st_size:
        raise UserError(f"{download} unpacks to {size // MB:,} MB, far more than its own size.")


def _write(archive: zipfile.ZipFile, info: zipfile.ZipInfo, destination: Path) -> None:
    if not _is_needed(destination.name):
        return
    if archives.is_zip_link(info):
        if is_plain_text(destination.name):  # such as an environment's bin/python
            return
        raise Held(f"{destination.name} is a link, and links are never opened.")
    if _is_bomb(info):
        raise Held(f"{destination.name} unpacks to {info.file_size // MB:,} MB.")
    with archives.open_zip_member(archive, info) as source, destination.open("wb") as file:
        shutil.copyfileobj(source, file)
