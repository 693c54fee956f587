"""How much memory a job may still take, and the refusal of one that needs more.

Memory decides only whether a job runs. It never picks the algorithm, since two algorithms round
differently, and so may break a tie differently.
"""

import math
import sys

from hcluster_cli.errors import DataError

from .cgroups import cgroup_room

# A machine that runs Python has this much to spare, so small jobs need not ask.
_NEGLIGIBLE = 32 << 20
# Kept free under a ulimit for libraries that abort, and do not raise, when they get no memory.
_ULIMIT_MARGIN = 32 << 20


def ulimit_room() -> float:
    """Return the bytes left under `ulimit -v` and `-d`, which count unused mappings too."""
    room = math.inf
    if sys.platform == "linux":  # Other systems lack these limits, or do not enforce them.
        import resource

        for kind, use in ((resource.RLIMIT_AS, "vms"), (resource.RLIMIT_DATA, "data")):
            limit = resource.getrlimit(kind)[0]
            if limit != resource.RLIM_INFINITY:
                room = min(room, max(limit - _mapped(use) - _ULIMIT_MARGIN, 0))
    return room


def _mapped(use: str) -> int:
    import psutil

    return getattr(psutil.Process().memory_info(), use)


def memory_for(needed: float) -> float:
    """Return the memory available, as far as a need of this size could exceed it."""
    if needed <= _NEGLIGIBLE:
        return ulimit_room()
    import psutil

    return max(min(psutil.virtual_memory().available, ulimit_room(), *cgroup_room()), 0)


def require_memory(needed: float, job: str, way_out: str) -> None:
    """Raise a DataError unless `needed` bytes are available."""
    available = memory_for(needed)
    if needed > available:
        raise too_large(needed, available, job, way_out)


def require_ulimit_room(needed: float, job: str) -> None:
    """Raise a DataError unless a library can map `needed` bytes, most of which it will not use."""
    if needed > (room := ulimit_room()):
        raise too_large(needed, room, job, "Raise the limit that ulimit -v or -d sets.")


def too_large(needed: float, available: float, job: str, way_out: str) -> DataError:
    """Make the error that refuses a job for want of memory."""
    needed = max(needed, 1e6)
    return DataError(
        f"{job} needs {_size(needed)} of memory, and {_size(available)} is available. {way_out}"
    )


def _size(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"
