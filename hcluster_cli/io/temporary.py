"""The files that a run must not leave behind, however it ends."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

WRITE_ONLY = os.O_WRONLY | getattr(os, "O_BINARY", 0)


class TemporaryFiles:
    """Drafts of outputs and copies of pipes. Another thread may remove them all at any moment."""

    def __init__(self) -> None:
        self._paths: set[Path] = set()
        self._lock = threading.RLock()
        self._has_published = False

    def create(self, folder: Path, mode: int) -> tuple[Path, int]:
        """Make a new file in `folder`, and return its path and a descriptor for writing."""
        path = folder / f".hcluster-{os.urandom(8).hex()}.tmp"
        with self._lock:
            descriptor = os.open(path, WRITE_ONLY | os.O_CREAT | os.O_EXCL, mode)
            self._paths.add(path)
        return path, descriptor

    def remove(self, path: Path) -> None:
        """Remove one of the files, if it is still there."""
        with self._lock:
            with suppress(OSError):
                path.unlink()
            self._paths.discard(path)  # Only now, since a second signal may come in between.

    @contextmanager
    def publishing(self) -> Iterator[None]:
        """Hold `abandon` off while the drafts are renamed, so that all of them appear or none."""
        with self._lock:
            yield
            self._has_published = True

    def abandon(self) -> bool:
        """Remove every file, for a process that is about to end. Say if its outputs had appeared.

        The lock is never released, so no other thread can make or rename a file afterwards.
        """
        self._lock.acquire()
        for path in list(self._paths):
            self.remove(path)
        return self._has_published
