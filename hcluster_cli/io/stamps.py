"""A job reads its input several times, so each read is followed by a look at the file's stamp."""

import io
import os
from typing import Any, NamedTuple

from hcluster_cli.errors import DataError


class Stamp(NamedTuple):
    """What differs once a file has been written to or replaced."""

    inode: int
    size: int
    modified: int
    changed: int
    """No program can set this time back, as `cp -p` does the other."""


def stamp_of(descriptor: int) -> Stamp:
    """Return the stamp of an open file. By name, a network file's status can be stale."""
    status = os.fstat(descriptor)
    return Stamp(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def require_unchanged(descriptor: int, name: str, stamps: frozenset[Stamp]) -> None:
    """Raise a DataError unless an open file still has one of these stamps."""
    if stamp_of(descriptor) not in stamps:
        raise DataError(f"{name} changed while it was being read. Run again when it is complete.")


class UnchangedFile(io.FileIO):
    """A file to buffer, through which no byte of a later version gets."""

    def __init__(self, file: str | int, name: str, stamps: frozenset[Stamp]) -> None:
        super().__init__(file)
        self._expected = name, stamps

    def readinto(self, buffer: Any) -> int | None:
        count = super().readinto(buffer)
        require_unchanged(self.fileno(), *self._expected)
        return count

    readall = io.RawIOBase.readall  # The inherited two would go past `readinto`.
    read = io.RawIOBase.read  # type: ignore[assignment]
