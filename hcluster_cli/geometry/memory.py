"""How much memory a job may still take, and the refusal of one that needs more."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from hcluster_cli.errors import DataError

# Anything that runs Python has this much to spare, so small jobs need not ask.
_NEGLIGIBLE = 32 << 20

# For each cgroup version: its folder, then the names of its limit, its use and its file cache.
_CGROUP_V2 = ("", "memory.max", "memory.current", "inactive_file")
_CGROUP_V1 = ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file")


def available_memory() -> int:
    """The least of the machine's free memory and the room under any ulimit or cgroup."""
    import psutil

    room = [psutil.virtual_memory().available, *cgroup_room()]
    process = psutil.Process()
    if hasattr(process, "rlimit"):
        used = process.memory_info()
        for resource, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            limit = process.rlimit(resource)[0]
            if limit != psutil.RLIM_INFINITY:
                room.append(limit - taken)
    return max(min(room), 0)


def cgroup_room(
    membership: Path = Path("/proc/self/cgroup"), root: Path = Path("/sys/fs/cgroup")
) -> list[int]:
    """The room left in this process's control group and in each one above it."""
    room = []
    for line in membership.read_text().splitlines() if membership.exists() else []:
        _, controllers, path = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        folder, limit, use, cache = _CGROUP_V1 if controllers else _CGROUP_V2
        own = Path(path.lstrip("/"))
        for group in (root / folder / part for part in (own, *own.parents)):
            with suppress(OSError, ValueError):  # Not mounted here, or "max".
                free = int((group / limit).read_text()) - int((group / use).read_text())
                stats = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))
                room.append(free + int(stats.get(cache, 0)))
    return room


def memory_for(needed: float) -> float:
    """The memory available, looked up only if a need of this size could exceed it."""
    return available_memory() if needed > _NEGLIGIBLE else float("inf")


def require_memory(needed: float, job: str, way_out: str) -> None:
    available = memory_for(needed)
    if needed > available:
        raise too_large(needed, available, job, way_out)


def too_large(needed: float, available: float, job: str, way_out: str) -> DataError:
    return DataError(
        f"{job} needs {_size(needed)} of memory, and {_size(available)} is available. {way_out}"
    )


def _size(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"
