"""Files that a run reads and later replaces. Of two runs that overlap, only one may do so."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from hcluster_cli.errors import DataError

from .stamps import Stamp, stamp_of

# A run holds the lock for a few renames. One that is held longer is another program's, such as
# that of `flock FOLDER hcluster ...`, and to wait for that would be to wait for ever.
_LOCK_TRIES, _SECONDS_BETWEEN_TRIES = 200, 0.01


class WatchedFiles:
    """Remembers the stamp of each file, or that it did not exist."""

    def __init__(self) -> None:
        self._stamps: dict[str, Stamp | None] = {}

    def __bool__(self) -> bool:
        return bool(self._stamps)

    def add(self, path: str) -> None:
        """Watch a regular or absent file. This must come before it is read."""
        self._stamps[path] = _stamp(path)

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Refuse files that have changed, and keep other runs from them within the block."""
        with ExitStack() as stack:
            # A rename puts another file in a file's place, so it is the folders that are locked.
            for folder in sorted({Path(os.path.realpath(path)).parent for path in self._stamps}):
                _lock(folder, stack)
            for path, stamp in self._stamps.items():
                if _stamp(path) != stamp:
                    raise DataError(
                        f"{path} changed during this run, perhaps by another one, so nothing "
                        "was replaced. Run again."
                    )
            yield


def _stamp(path: str) -> Stamp | None:
    try:
        with Path(path).open("rb") as file:
            return stamp_of(file.fileno())
    except OSError:  # Whoever reads the file reports why that cannot be done.
        return None


def _lock(folder: Path, stack: ExitStack) -> None:
    """Lock a folder until the stack closes, where the system and the file system can."""
    if sys.platform == "win32":
        return
    import fcntl

    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        stack.callback(os.close, descriptor)
        for _ in range(_LOCK_TRIES):
            with suppress(BlockingIOError):
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return
            time.sleep(_SECONDS_BETWEEN_TRIES)
