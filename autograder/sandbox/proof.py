"""Tries, from inside a sandbox, what a student must not be able to do."""

import importlib
import os
import socket
from collections.abc import Callable
from pathlib import Path


def attempt(canary: Path, private: list[Path]) -> list[str]:
    """Return what is wrong with this sandbox. `canary` is a private file that the judge made."""
    parent = os.getppid()
    forbidden: dict[str, Callable[[], object]] = {
        "read a private file": canary.read_bytes,
        "write outside its folder": lambda: canary.with_suffix(".new").write_text(""),
        "change a file's mode": lambda: canary.chmod(0o600),
        "open a socket": lambda: socket.socket().close(),
        "signal another process": lambda: os.kill(parent, 0),
        "inspect another process": Path(f"/proc/{parent}/environ").read_bytes,
        "reach another process's pipes": lambda: os.readlink(f"/proc/{parent}/fd/0"),
        "start a process": lambda: os.fork() or os._exit(0),
    }
    problems = [f"can {what}" for what, action in forbidden.items() if _works(action)]
    problems += [f"can read {path}" for path in private if _works(os.open, path, os.O_RDONLY)]
    if not _works(importlib.import_module, "colorsys"):
        problems.append("cannot import Python's own modules")
    return problems


def _works(action: Callable[..., object], *args: object) -> bool:
    try:
        action(*args)
    except (OSError, ImportError):
        return False
    return True
