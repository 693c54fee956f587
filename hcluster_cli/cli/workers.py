"""Mapping tasks over a Dask cluster."""

import gc
import hashlib
import logging
import os
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from hcluster_cli.errors import DataError, HclusterError
from hcluster_cli.io.source import Source
from hcluster_cli.io.stamps import Stamp, stamp_of
from hcluster_cli.prepare.files import FileBatches
from hcluster_cli.runtime.work import Work
from hcluster_cli.version import __version__

# Longer waits outlast slower clusters, and report a dead one later.
SECONDS_WITHOUT_WORKERS = 60
_SECONDS_TO_CONNECT = 10
_SECONDS_BETWEEN_LOOKS = 1
# A worker's copy of a file is compared by this much of each end, so that it is not read twice.
_BYTES_COMPARED = 1 << 16


@contextmanager
def on_scheduler(batches: FileBatches, address: str, work: Work) -> Iterator[FileBatches]:
    """Yield the same batches, as the workers of a scheduler read and map them."""
    try:
        import dask
        import distributed
    except ImportError:
        raise HclusterError(
            "--scheduler needs Dask, the extra hcluster-cli[dask]. "
            "Install it with: pip install 'dask[distributed]'"
        ) from None
    gc.enable()  # Dask makes reference cycles without end.
    with ExitStack() as stack, _reporting(address):
        stack.enter_context(warnings.catch_warnings())
        warnings.simplefilter("ignore")
        timeout = {"distributed.comm.timeouts.connect": _SECONDS_TO_CONNECT}
        stack.enter_context(dask.config.set(timeout))
        work.progress("Connecting", 0, None)
        is_local = address == "local"
        cluster = stack.enter_context(_local_cluster(work.threads)) if is_local else address
        try:
            client = distributed.Client(cluster, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError) as error:
            raise DataError(f"Cannot reach the scheduler at {address}: {error}") from None
        stack.callback(client.close, timeout=1)
        threads = _wait_for_workers(client)
        shared = _check_workers(client, [table.source for table in batches.reader.tables])
        work.explain(f"{threads} worker threads at {client.scheduler.address}")
        yield batches.on_workers(partial(_map, client, address, 3 * threads), shared)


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
    """Wait until the scheduler has workers, and return how many threads they have."""
    deadline = time.monotonic() + SECONDS_WITHOUT_WORKERS
    while not (threads := sum(client.nthreads().values())):
        if time.monotonic() > deadline:
            raise DataError(
                f"The scheduler has had no workers for {SECONDS_WITHOUT_WORKERS} seconds. "
                f"Start some with: dask worker {client.scheduler.address}"
            )
        time.sleep(0.2)
    return threads


def _check_workers(client: Any, sources: list[Source]) -> list[Source]:
    """Return the sources with the stamps of the workers' copies, if those are the same files."""
    try:
        answers = client.run(_look_at, [source.path for source in sources])
    except Exception as error:  # What a worker without hcluster raises depends on Dask's version.
        raise DataError(f"A worker cannot run hcluster {__version__}: {error}") from None
    for worker, (version, _) in answers.items():
        if version != __version__:
            raise DataError(f"The worker {worker} has hcluster {version}, not {__version__}.")
    shared = []
    for at, source in enumerate(sources):
        # This read follows the workers' look, and fails if what they saw was a later version.
        with replace(source, packing=()).open() as file:
            own = _fingerprint(file)
        copies = {worker: files[at] for worker, (_, files) in answers.items()}
        for worker, copy in copies.items():
            if not copy or copy[0] != own:
                raise DataError(
                    f"The worker {worker} {'has another file at' if copy else 'cannot read'} "
                    f"{source.path}. Put the input (for a pipe, TMPDIR) where all machines see it."
                )
        shared.append(replace(source, stamps=source.stamps | {copy[1] for copy in copies.values()}))
    return shared


def _look_at(paths: list[str]) -> tuple[str, list[tuple[str, Stamp] | None]]:
    """Return this machine's version of hcluster, and each readable file's fingerprint and stamp."""
    files: list[tuple[str, Stamp] | None] = []
    for path in map(Path, paths):
        try:
            with path.open("rb") as file:
                stamp = stamp_of(file.fileno())
                files.append((_fingerprint(file), stamp))
        except OSError:
            files.append(None)
    return __version__, files


def _fingerprint(file: BinaryIO) -> str:
    """Return a digest of the file's size, start and end."""
    start, size = file.read(_BYTES_COMPARED), file.seek(0, os.SEEK_END)
    file.seek(max(size - _BYTES_COMPARED, 0))
    return f"{size}:{hashlib.sha256(start + file.read()).hexdigest()}"


def _map(
    client: Any, address: str, window: int, function: Callable[[Any], Any], tasks: Iterable[Any]
) -> Iterator[Any]:
    """Yield the results in order, with at most `window` tasks under way to bound the memory."""

    def submit(*call: Any, priority: int = 1) -> Any:
        try:
            return client.submit(*call, pure=False, priority=priority)
        except Exception:  # What a closed client raises depends on Dask's version.
            if client.status == "running":
                raise
            raise _lost(address) from None

    # The function may hold a whole model. As a task's result, it reaches each worker only once.
    shared = submit(_itself, function)
    pending: deque[Any] = deque()
    for number, task in enumerate(tasks):
        pending.append(submit(_call, shared, task, priority=-number))
        if len(pending) >= window:
            yield _result(client, address, pending.popleft())
    while pending:
        yield _result(client, address, pending.popleft())


def _itself(value: Any) -> Any:
    return value


def _call(function: Callable[[Any], Any], task: Any) -> Any:
    return function(task)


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
