"""The folder that a sandbox may write in, and the log that it prints to."""

import os
import shutil
import subprocess
from pathlib import Path

MAX_BYTES = 16 << 20
MAX_FILES = 200


def open_log(path: Path) -> int:
    return os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)


def overflows(folder: Path) -> bool:
    """Is the folder over its limits, or made so that it cannot be measured?"""
    files = size = 0
    folders: list[str | Path] = [folder]
    try:
        while folders:
            with os.scandir(folders.pop()) as entries:
                for entry in entries:
                    files, size = files + 1, size + entry.stat(follow_symlinks=False).st_size
                    if files > MAX_FILES or size > MAX_BYTES:
                        return True
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
    except OSError as error:
        return not isinstance(error, FileNotFoundError)
    return False


def remove(path: Path) -> None:
    try:
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    except (OSError, RecursionError):
        if os.name == "posix":  # nested too deep for shutil, or made without permissions
            for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
                subprocess.run([*command, path], stderr=subprocess.DEVNULL)
