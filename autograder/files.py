"""Writing files so that a crash or a full disk never leaves half of one."""

import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which takes the place of `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, content: str | bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(
            content.encode(errors="replace") if isinstance(content, str) else content
        )


def write_zip(path: Path, files: dict[str, bytes]) -> None:
    """Write a zip that depends on nothing but `files`. Scripts are marked executable."""
    with replacing(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        for name, content in files.items():
            member = zipfile.ZipInfo(name, (2020, 1, 1, 0, 0, 0))
            member.external_attr = (0o100755 if content.startswith(b"#!") else 0o100644) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
