"""List and read the members of zip and tar archives, in memory and within limits."""

import bz2
import gzip
import lzma
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import IO, Any, NamedTuple, cast

from autograder.errors import Held
from autograder.intake.limits import MAX_PATH, MB, Budget
from autograder.intake.names import is_litter, printable

# What the standard library raises on a damaged archive.
DAMAGE = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError),
    *(OSError, EOFError, ValueError, OverflowError, IndexError, RuntimeError),
)

_COMPRESSIONS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_MAX_ZIP_INDEX = 48 * MB
_MAX_TAR_HEADER = 32 * 1024


class Member(NamedTuple):
    """A file in a folder or an archive. Read it before asking for the next."""

    path: str
    size: int
    read: Callable[[], bytes] | None  # None for a link or a special file


class _Capped:
    """A stream that refuses a long read, so that no header can claim all the memory."""

    def __init__(self, stream: IO[bytes], cap: int, spend: Callable[[int], None]) -> None:
        self.stream, self.cap, self.spend = stream, cap, spend

    def read(self, size: int = -1) -> bytes:
        if size > self.cap:
            raise Held("An archive's list of files is too large.")
        self.spend(max(size, 0))
        return self.stream.read(size)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


def is_archive(data: bytes) -> bool:
    """Whether the bytes start as a zip or a gzip file does."""
    return data.startswith((b"PK\x03\x04", b"\x1f\x8b"))


def members(stream: IO[bytes], budget: Budget) -> Iterator[Member]:
    """The files in an archive, without litter. Its content decides its kind, not its name."""
    start = stream.read(512)
    stream.seek(0)
    for magic, decompress in _COMPRESSIONS.items():
        if start.startswith(magic):
            return _tar_members(decompress(stream), budget)
    if start[257:262] == b"ustar":
        return _tar_members(stream, budget)
    return _zip_members(stream, budget)


def zip_path(info: zipfile.ZipInfo) -> str:
    """A zip member's relative path. Many tools write UTF-8 names without flagging them."""
    name = info.filename
    if not info.flag_bits & 0x800:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return _relative(name)


def is_zip_folder(info: zipfile.ZipInfo) -> bool:
    return info.filename.endswith(("/", "\\")) or stat.S_ISDIR(info.external_attr >> 16)


def is_zip_link(info: zipfile.ZipInfo) -> bool:
    return stat.S_ISLNK(info.external_attr >> 16)


def open_zip_member(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> IO[bytes]:
    """Open a member, if reading n bytes of it is sure to unpack no more than n."""
    if info.flag_bits & 0x1:
        raise Held(f"{zip_path(info)} is protected by a password.")
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Held(f"{zip_path(info)} is zipped by a method other than deflate.")
    return archive.open(info)


def _zip_members(stream: IO[bytes], budget: Budget) -> Iterator[Member]:
    def read(info: zipfile.ZipInfo) -> bytes:
        with open_zip_member(archive, info) as file:
            return b"".join(iter(partial(file.read, MB), b""))

    capped = _Capped(stream, _MAX_ZIP_INDEX, lambda size: None)
    with zipfile.ZipFile(cast(IO[bytes], capped)) as archive:
        budget.entries.spend(len(archive.infolist()))
        for info in archive.infolist():
            path = zip_path(info)
            if path and not is_zip_folder(info) and not is_litter(path):
                budget.unpacked.spend(info.file_size)
                yield Member(
                    path, info.file_size, None if is_zip_link(info) else partial(read, info)
                )


def _tar_members(stream: IO[bytes], budget: Budget) -> Iterator[Member]:
    def read(info: tarfile.TarInfo) -> bytes:
        stream.seek(info.offset_data)
        if len(data := stream.read(info.size)) < info.size:
            raise EOFError
        return data

    capped = _Capped(stream, _MAX_TAR_HEADER, budget.memory.spend)
    with tarfile.TarFile(fileobj=cast(IO[bytes], capped), encoding="utf-8") as archive:
        for info in archive:
            if info.size < 0 or archive.offset < info.offset_data:
                raise tarfile.ReadError
            budget.entries.spend(1)
            budget.unpacked.spend(archive.offset - info.offset_data)  # skipping also unpacks
            path = _relative(info.name)
            if path and not info.isdir() and not is_litter(path):
                plain = info.isreg() and not info.issparse()
                yield Member(path, info.size, partial(read, info) if plain else None)
    # tarfile stops silently at a bad header, and gzip checks its sum only at the very end.
    if stream.read(MB).strip(b"\0"):
        raise tarfile.ReadError


def _relative(name: str) -> str:
    if len(name) > MAX_PATH:
        raise Held(f"An archive has a path of more than {MAX_PATH:,} characters.")
    parts = name.replace("\\", "/").split("/")
    path = "/".join(part for part in parts if part not in ("", ".", ".."))
    return path if path.isascii() and path.isprintable() else printable(path)
