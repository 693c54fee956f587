"""Where output goes. Files appear together and whole, or not at all."""

from __future__ import annotations

import errno
import os
import stat
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from hcluster_cli.errors import DataError, UsageError

STDIN, STDOUT = 0, 1
_DESCRIPTOR_NAMES = {"-": STDOUT, "/dev/stdout": STDOUT, "/dev/stderr": 2}
_DESCRIPTOR_FOLDERS = (Path("/dev/fd"), Path("/proc/self/fd"))
_GZIP_FRAME = 16 + zlib.MAX_WBITS


class Target:
    """An output that is written in place: standard output, a device or a named pipe."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.name = "standard output" if path == "-" else path
        self.suffix = Path(path.lower().removesuffix(".gz")).suffix
        self._descriptor: int | None = None
        self.before_sharing_terminal: Callable[[], None] = lambda: None
        """Called before a write that may show on the terminal, directly or through a pipe."""

    def write(self, chunks: Iterable[bytes]) -> None:
        for chunk in _gzipped(chunks) if self.path.lower().endswith(".gz") else chunks:
            with _reporting(self.name):
                if self._descriptor is None:  # Opening a named pipe waits for its reader.
                    self._descriptor = os.open(self.path, os.O_WRONLY)
                if not stat.S_ISREG(os.fstat(self._descriptor).st_mode):
                    self.before_sharing_terminal()
                unwritten = memoryview(chunk)
                while unwritten:
                    unwritten = unwritten[os.write(self._descriptor, unwritten) :]

    def prepare(self) -> None:
        """Fail now if writing would."""
        inherited = _inherited_descriptor(self.path)
        if inherited is None:
            _require_writable(Path(self.path))
        else:  # Opening it again by name would lose the shell's `>>` and position.
            self._descriptor = os.dup(inherited)

    def close(self) -> None:
        descriptor, self._descriptor = self._descriptor, None
        if descriptor is not None:
            os.close(descriptor)

    def publish(self) -> None:
        """What is written in place is already there."""

    def discard(self) -> None:
        with suppress(OSError):
            self.close()


class _File(Target):
    """A regular file, drafted beside its place and then renamed. A symlink is followed."""

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._place = Path(os.path.realpath(path))
        self._draft = self._place.with_name(f".hcluster-{os.urandom(8).hex()}.tmp")

    def prepare(self) -> None:
        replaced = _status(self.path)
        if replaced:
            _require_writable(self._place)
        mode = stat.S_IMODE(replaced.st_mode) if replaced else 0o666
        self._descriptor = os.open(self._draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
        if replaced:
            # Not every user may give a file away, and not every file system has modes.
            for owner in (-1, replaced.st_uid):
                with suppress(OSError):
                    os.fchown(self._descriptor, owner, replaced.st_gid)
            with suppress(OSError):
                os.fchmod(self._descriptor, mode)

    def publish(self) -> None:
        self._draft.replace(self._place)

    def discard(self) -> None:
        super().discard()
        with suppress(OSError):
            self._draft.unlink()


class Targets:
    """All the outputs of a run. Leaving the `with` block without an error makes them appear."""

    def __init__(self, inputs: Sequence[str]) -> None:
        self._inputs = {_file_identity(STDIN if path == "-" else path) for path in inputs} - {None}
        self._taken: set[object] = set()
        self._targets: list[Target] = []
        self._cleanup = ExitStack()

    def __enter__(self) -> Targets:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        with self._cleanup:
            if failure:
                return
            # Closing can still report a full disk, so it comes before any file appears.
            for target in self._targets:
                with _reporting(target.name):
                    target.close()
            for target in self._targets:
                with _reporting(target.name):
                    target.publish()

    def open(self, path: str | None) -> Target:
        """Check `path` and reserve it. None and `-` are standard output."""
        path = "-" if path is None else path
        if not path:
            raise UsageError("The name of an output file is empty.")
        with _reporting(path):
            target = _target_for(path)
        self._claim(target)
        self._cleanup.callback(target.discard)
        with _reporting(target.name):
            target.prepare()
        self._targets.append(target)
        return target

    def _claim(self, target: Target) -> None:
        inherited = _inherited_descriptor(target.path)
        place = os.path.realpath(target.path) if inherited is None else inherited
        identity = _file_identity(place) or place
        if identity in self._inputs:
            raise UsageError(f"{target.name} is also the input. Write to another file.")
        if identity in self._taken and place != os.devnull:
            raise UsageError(f"Two outputs would go to {target.name}. Give each its own file.")
        self._taken.add(identity)


def _target_for(path: str) -> Target:
    if _inherited_descriptor(path) is not None:
        return Target(path)
    status = _status(path)
    if path.endswith(os.sep) or (status and stat.S_ISDIR(status.st_mode)):
        raise OSError(errno.EISDIR, "it names a folder, not a file")
    return Target(path) if status and not stat.S_ISREG(status.st_mode) else _File(path)


def _inherited_descriptor(path: str) -> int | None:
    if Path(path).parent in _DESCRIPTOR_FOLDERS and Path(path).name.isdecimal():
        return int(Path(path).name)
    return _DESCRIPTOR_NAMES.get(path)


def _status(path: str) -> os.stat_result | None:
    try:
        return Path(path).stat()
    except FileNotFoundError:
        return None


def _file_identity(place: str | int) -> tuple[int, int] | None:
    """What all the names and descriptors of one regular file share."""
    try:
        status = os.stat(place)  # noqa: PTH116 - it may be a descriptor
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def _require_writable(path: Path) -> None:
    if not os.access(path, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))


def _gzipped(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """zlib's gzip frame holds no time or name, so every run gives the same bytes."""
    # On tables the fastest level is several times as fast as the usual one, for a tenth more size.
    compressor = zlib.compressobj(zlib.Z_BEST_SPEED, wbits=_GZIP_FRAME)
    yield from map(compressor.compress, chunks)
    yield compressor.flush()


@contextmanager
def _reporting(name: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except FileNotFoundError:
        raise DataError(f"Cannot write {name}: its folder does not exist.") from None
    except OSError as error:
        raise DataError(f"Cannot write {name}: {error.strerror}.") from None
