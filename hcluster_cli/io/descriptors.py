"""Paths that name a descriptor which the process was started with.

Opening such a path again is not portable. Linux loses the shell's `>>` and position and cannot
find a deleted file, such as a here-document; macOS shares the position with the first descriptor.
"""

import errno
import os
import sys
from pathlib import Path

STDIN, STDOUT, STDERR = 0, 1, 2
_NAMES = {"/dev/stdin": STDIN, "/dev/stdout": STDOUT, "/dev/stderr": STDERR}
_FOLDERS = (Path("/dev/fd"), Path("/proc/self/fd"))


def inherited_descriptor(path: str, dash: int) -> int | None:
    """Return the descriptor that `path` names, if it names one. The path `-` stands for `dash`."""
    number = Path(path).name
    if Path(path).parent in _FOLDERS and number.isdecimal() and len(number) < 10:
        descriptor: int | None = int(number)
        is_open = os.get_inheritable(int(number))  # The files that Python opens are not.
    else:
        descriptor = dash if path == "-" else _NAMES.get(path)
        is_open = descriptor is None or (sys.stdin, sys.stdout, sys.stderr)[descriptor] is not None
    if not is_open:  # Its number may be one of our own files' by now.
        raise OSError(errno.EBADF, "it is closed")
    return descriptor
