"""Mapping tasks over a Dask cluster."""

from __future__ import annotations

import gc
import hashlib
import logging
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from hcluster_cli import __version__
from hcluster_cli.errors import DataError, HclusterError
from hcluster_cli.geometry.work import Work
from hcluster_cli.prepare.stream import Mapper

SECONDS_WITHOUT_WORKERS = 60
_SECONDS_TO_CONNECT = 10
_SECONDS_BETWEEN_LOOKS = 1
_BYTES_COMPARED = 1 << 16


@contextmanager
def dask_workers(address: str, paths: list[str], work: Work) -> Iterator[Mapper]:
    try:
        import dask
        import distributed
    except ImportError:
        raise HclusterError(
            "--scheduler needs Dask, the extra hcluster-cli[dask]. "
            "Install it with: pip install 'dask[distributed]'"
        ) from None
    gc.enable()  # Dask makes reference cycles without end.
    logging.disable()
    with ExitStack() as stack, _reporting(address):
        stack.enter_context(warnings.catch_warnings())
        warnings.simplefilter("ignore")
        stack.enter_context(
            dask.config.set({"distributed.comm.timeouts.connect": _SECONDS_TO_CONNECT})
        )
        work.progress("Connecting", 0, None)
        cluster = (
            stack.enter_context(_local_cluster(work.threads)) if address == "local" else address
        )
        try:
            client = distributed.Client(cluster, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError) as error:
            raise DataError(f"Cannot reach the scheduler at {address}: {error}") from None
        stack.callback(client.close, timeout=1)
        threads = _wait_for_workers(client)
        _check_workers(client, paths)
        work.explain(f"{threads} worker threads at {client.scheduler.address}")
        yield partial(_map, client, address, 3 * threads)


def _local_cluster(processes: int) -> Any:
    from distributed import LocalCluster

    return LocalCluster(
        n_workers=processes,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        memory_limit=0,
        silence_logs=logging.CRITICAL + 1,
    )


@contextmanager
def _reporting(address: str) -> Iterator[None]:
    from distributed import KilledWorker
    from distributed.comm import CommClosedError

    try:
        yield
    except KilledWorker:
        raise DataError("One block has ended several workers. Give them more memory.") from None
    except (CancelledError, CommClosedError, ConnectionRefusedError):
        raise _lost(address) from None


def _lost(address: str) -> DataError:
    return DataError(f"The connection to the scheduler at {address} was lost.")


def _wait_for_workers(client: Any) -> int:
    """Returns how many threads they have."""
    deadline = time.monotonic() + SECONDS_WITHOUT_WORKERS
    while not (threads := sum(client.nthreads().values())):
        if time.monotonic() > deadline:
            raise DataError(
                f"The scheduler has had no workers for {SECONDS_WITHOUT_WORKERS} seconds. "
                f"Start some with: dask worker {client.scheduler.address}"
            )
        time.sleep(0.2)
    return threads


def _check_workers(client: Any, paths: list[str]) -> None:
    expected = _fingerprints(paths)
    try:
        answers = client.run(_fingerprints, paths)
    except Exception as error:  # What a worker without hcluster raises depends on Dask's version.
        raise DataError(f"A worker cannot run hcluster {__version__}: {error}") from None
    for worker, found in answers.items():
        if found[0] != expected[0]:
            raise DataError(f"The worker {worker} has hcluster {found[0]}, not {__version__}.")
        for path, own, its in zip(paths, expected[1:], found[1:], strict=True):
            if own != its:
                raise DataError(
                    f"The worker {worker} {'has another file at' if its else 'cannot read'} "
                    f"{path}. Put the input (for a pipe, TMPDIR) where all machines see it."
                )


def _fingerprints(paths: list[str]) -> list[str]:
    """The version, then for each file a digest of its size, start and end."""
    found = [__version__]
    for path in map(Path, paths):
        try:
            with path.open("rb") as file:
                start, size = file.read(_BYTES_COMPARED), path.stat().st_size
                file.seek(max(size - _BYTES_COMPARED, 0))
                found.append(f"{size}:{hashlib.sha256(start + file.read()).hexdigest()}")
        except OSError:
            found.append("")
    return found


def _map(
    client: Any, address: str, window: int, function: Callable[[Any], Any], tasks: Iterable[Any]
) -> Iterator[Any]:
    """Results in order, with few enough under way that memory stays bounded."""
    pending: deque[Any] = deque()
    for number, task in enumerate(tasks):
        try:
            pending.append(client.submit(function, task, pure=False, priority=-number))
        except Exception:  # What a closed client raises depends on Dask's version.
            if client.status == "running":
                raise
            raise _lost(address) from None
        if len(pending) >= window:
            yield _result(client, address, pending.popleft())
    while pending:
        yield _result(client, address, pending.popleft())


def _result(client: Any, address: str, future: Any) -> Any:
    from distributed import TimeoutError as NotYet

    while client.status == "running":
        try:
            return future.result(timeout=_SECONDS_BETWEEN_LOOKS)
        except NotYet:
            try:
                _wait_for_workers(client)
            except (OSError, AttributeError):  # A client that reconnects has no scheduler.
                break
    raise _lost(address)
