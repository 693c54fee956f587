"""The limits that Linux control groups put on this process, as in a container or a batch job."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

MEMBERSHIP, ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")

# For each version of cgroups: the files of the limit and the use, and the prefix of the statistics.
_MEMORY_NAMES = {
    1: ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
    2: ("memory.max", "memory.current", ""),
}
# For each version, the files that hold the quota and then its period.
_QUOTA_FILES = {1: ("cpu.cfs_quota_us", "cpu.cfs_period_us"), 2: ("cpu.max",)}


def cgroup_room(membership: Path = MEMBERSHIP, root: Path = ROOT) -> list[int]:
    """Return the bytes of memory left in each group that limits this process.

    The page cache counts as use, but the kernel gives it up on demand, so here it is room.
    """
    room = []
    for version, group in _groups("memory", membership, root):
        limit, use, prefix = _MEMORY_NAMES[version]
        with suppress(OSError, ValueError):  # Not mounted here, or "max".
            free = int((group / limit).read_text()) - int((group / use).read_text())
            stats = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))
            cached = (stats.get(prefix + name, 0) for name in ("active_file", "inactive_file"))
            room.append(free + sum(map(int, cached)))
    return room


def cgroup_cores(membership: Path = MEMBERSHIP, root: Path = ROOT) -> list[int]:
    """Return the cores, rounded up, that each CPU quota on this process amounts to."""
    cores = []
    for version, group in _groups("cpu", membership, root):
        with suppress(OSError, ValueError):  # Not mounted here, or "max".
            text = " ".join((group / name).read_text() for name in _QUOTA_FILES[version])
            quota, period = map(int, text.split())
            if quota > 0:
                cores.append(math.ceil(quota / period))
    return cores


def usable_cores() -> int:
    """Return how many cores this process may use, by its affinity and any CPU quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([cores or 1, *cgroup_cores()])


def _groups(controller: str, membership: Path, root: Path) -> Iterator[tuple[int, Path]]:
    """Yield the version and folder of this process's group, and of each group above it."""
    for line in membership.read_text().splitlines() if membership.exists() else []:
        _, controllers, path = line.split(":", 2)
        if controllers and controller not in controllers.split(","):
            continue
        version, mount = (1, root / controller) if controllers else (2, root)
        own = Path(path.lstrip("/"))
        for part in (own, *own.parents):
            yield version, mount / part
