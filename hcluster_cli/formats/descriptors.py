"""Paths that name a descriptor which the process was started with.

Opening such a path again is not portable. Linux loses the shell's `>>` and position and cannot
find a deleted file, such as a here-document; macOS shares the position with the first descriptor.
"""

from __future__ import annotations

import errno
import sys
from pathlib import Path

STDIN, STDOUT, STDERR = 0, 1, 2
_NAMES = {"/dev/stdin": STDIN, "/dev/stdout": STDOUT, "/dev/stderr": STDERR}
_FOLDERS = (Path("/dev/fd"), Path("/proc/self/fd"))


def inherited_descriptor(path: str, dash: int) -> int | None:
    """Return the descriptor that `path` names, if it names one. The path `-` stands for `dash`."""
    if Path(path).parent in _FOLDERS and Path(path).name.isdecimal():
        return int(Path(path).name)
    descriptor = dash if path == "-" else _NAMES.get(path)
    if descriptor is not None and (sys.stdin, sys.stdout, sys.stderr)[descriptor] is None:
        raise OSError(errno.EBADF, "it is closed")  # Its number may be one of our own files' now.
    return descriptor
