"""Where output goes. Files appear together and whole, or not at all."""

import errno
import os
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from pathlib import Path

from hcluster_cli.errors import DataError, UsageError

from .descriptors import STDIN, STDOUT, inherited_descriptor
from .escapes import visible
from .names import suffixes_of
from .temporary import WRITE_ONLY, TemporaryFiles
from .watching import WatchedFiles

# Windows reports a pipe that its reader has closed as an invalid argument.
_CLOSED_PIPE = (errno.EPIPE, errno.EINVAL) if os.name == "nt" else (errno.EPIPE,)
# More output than this waits in a temporary file, where it has to wait.
_BYTES_HELD = 4 << 20


class Target:
    """An output that is written in place: standard output, a device or a named pipe."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.name = "standard output" if path == "-" else path
        self.suffix = suffixes_of(path)[0]
        self._descriptor: int | None = None
        self.before_sharing_terminal: Callable[[], None] = lambda: None
        """Called before a write that may show on the terminal, directly or through a pipe."""
        self.reader_left = False
        """Whether this is a pipe that was closed early, as by `head`. That is no failure."""

    @property
    def is_terminal(self) -> bool:
        """Say if the output is a terminal."""
        return os.isatty(self._opened())

    def write(self, chunks: Iterable[bytes], is_escaped: bool = False) -> None:
        """Write chunks of whole characters, for as long as anyone reads them.

        A terminal is shown control codes as escapes, unless the caller has seen to that.
        """
        if not is_escaped and self.is_terminal:
            chunks = (visible(chunk.decode(errors="replace"), "\t\n").encode() for chunk in chunks)
        if suffixes_of(self.path)[1]:
            from .compression import compressed

            chunks = compressed(chunks, self.path)
        for chunk in chunks:
            with _reporting(self.name):
                self._write_all(chunk)
            if self.reader_left:
                return

    def write_whole(self, chunks: Iterable[bytes]) -> None:
        """Write chunks only once all have come, so that a failure has nothing to undo."""
        held, chunks = bytearray(), iter(chunks)
        for chunk in chunks:
            held += chunk
            if len(held) > _BYTES_HELD:
                return self._write_spooled(chain([bytes(held)], chunks))
        return self.write([bytes(held)])

    def _write_spooled(self, chunks: Iterable[bytes]) -> None:
        import tempfile  # A small job would notice this import.

        with tempfile.TemporaryFile() as spool:
            for chunk in chunks:
                with _reporting("the output to the temporary folder (TMPDIR)"):
                    spool.write(chunk)
            spool.seek(0)
            self.write(iter(lambda: spool.read(_BYTES_HELD) + spool.readline(), b""))

    def _write_all(self, chunk: bytes) -> None:
        descriptor, unwritten = self._opened(), memoryview(chunk)
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            self.before_sharing_terminal()
        try:
            while unwritten:
                unwritten = unwritten[os.write(descriptor, unwritten) :]
        except OSError as error:
            if error.errno not in _CLOSED_PIPE:
                raise
            self.reader_left = True

    def _opened(self) -> int:
        if self._descriptor is None:  # Opening a named pipe waits for its reader, so it comes late.
            with _reporting(self.name):
                self._descriptor = os.open(self.path, WRITE_ONLY)
        return self._descriptor

    def prepare(self) -> None:
        """Fail now if writing would."""
        inherited = inherited_descriptor(self.path, STDOUT)
        if inherited is None:
            _require_writable(Path(self.path))
        else:
            self._descriptor = os.dup(inherited)

    def sync(self) -> None:
        """Wait until a draft is on the disk. What is written in place has no draft."""

    def close(self) -> None:
        """Close the descriptor, if it is open."""
        descriptor, self._descriptor = self._descriptor, None
        if descriptor is not None:
            os.close(descriptor)

    def publish(self) -> None:
        """Make the output appear. What is written in place is there already."""

    def discard(self) -> None:
        """Drop whatever has not been published."""
        with suppress(OSError):
            self.close()


class _File(Target):
    """A regular file, drafted beside its place and then renamed. A symlink is followed."""

    def __init__(self, path: str, temporary: TemporaryFiles) -> None:
        super().__init__(path)
        self._place = Path(os.path.realpath(path))
        self._temporary = temporary
        self._draft: Path | None = None

    def prepare(self) -> None:
        replaced = _status(self.path)
        if replaced:
            _require_writable(self._place)
        mode = stat.S_IMODE(replaced.st_mode) if replaced else 0o666
        self._draft, self._descriptor = self._temporary.create(self._place.parent, mode)
        if replaced:
            # Not every user may give a file away, and not every system has owners and modes.
            for owner in (-1, replaced.st_uid):
                with suppress(OSError, AttributeError):
                    os.fchown(self._descriptor, owner, replaced.st_gid)
            with suppress(OSError, AttributeError):
                os.fchmod(self._descriptor, mode)

    def sync(self) -> None:
        os.fsync(self._opened())

    def publish(self) -> None:
        if self._draft:
            self._draft.replace(self._place)
            self._draft = None

    def discard(self) -> None:
        super().discard()
        if self._draft:
            self._temporary.remove(self._draft)


class _Log(_File):
    """A file that records another output. It changes only if it is written, and only with that.

    It is renamed first, so that even after a kill the other holds nothing that the log lacks.
    """

    def __init__(self, path: str, recorded: Target, temporary: TemporaryFiles) -> None:
        super().__init__(path, temporary)
        self._recorded, self._is_written = recorded, False
        self._backup: _File | None = None

    def write(self, chunks: Iterable[bytes], is_escaped: bool = False) -> None:
        self._is_written = True
        super().write(chunks, is_escaped)
        if self._place.exists():  # Made now, since a full disk may be why it is needed.
            self._backup = backup = _File(self.path, self._temporary)
            with _reporting(self.name), self._place.open("rb") as old:
                backup.prepare()
                while chunk := old.read(_BYTES_HELD):
                    backup._write_all(chunk)
                backup.sync()
                backup.close()

    def publish(self) -> None:
        if not self._is_written:
            return
        if self._recorded.reader_left:
            raise DataError(
                f"{self._recorded.name} was closed early, so nothing was added to {self.name}."
            )
        super().publish()
        _sync_folder(self._place.parent)
        try:
            with _reporting(self._recorded.name):
                self._recorded.publish()
        except DataError:
            if self._backup:
                self._backup.publish()
            else:
                self._place.unlink()
            raise

    def discard(self) -> None:
        super().discard()
        if self._backup:
            self._backup.discard()


class Targets:
    """All the outputs of a run. Leaving the `with` block without an error makes them appear."""

    def __init__(self, inputs: Sequence[str], temporary: TemporaryFiles | None = None) -> None:
        self._temporary = temporary or TemporaryFiles()
        identities = (_file_identity(STDIN if path == "-" else path) for path in inputs)
        self._inputs: set[object] = set(filter(None, identities))
        self._taken: set[object] = set()
        self._targets: list[Target] = []
        self._cleanup = ExitStack()
        self._watched = WatchedFiles()

    def __enter__(self) -> "Targets":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        with self._cleanup:
            if failure:
                return
            # Closing can still report a full disk, so it comes before any file appears.
            for target in self._targets:
                with _reporting(target.name):
                    if self._watched:  # Later runs depend on these, also after a power cut.
                        target.sync()
                    target.close()
            with self._watched.unchanged(), self._temporary.publishing():
                for target in self._targets:
                    with _reporting(target.name):
                        target.publish()

    def open(self, path: str | None) -> Target:
        """Check `path` and reserve it. None and `-` are standard output."""
        target = _target_for("-" if path is None else path, self._temporary)
        self._reserve(target)
        self._targets.append(target)
        return target

    def open_log(self, path: str, recorded: Target) -> Target:
        """Reserve a file that changes together with the `recorded` output, or not at all."""
        if not isinstance(plain := _target_for(path, self._temporary), _File):
            raise UsageError(f"The log is read again, so it must be a file, not {plain.name}.")
        log = _Log(path, recorded, self._temporary)
        self._reserve(log)
        self._targets.insert(0, log)
        self._watched.add(path)
        return log

    def add_replaceable(self, path: str, target: Target) -> bool:
        """Add an input that no output but `target` may replace, and say if that one does.

        No other output may have been opened yet.
        """
        identity = _identity(path, STDIN)
        self._inputs.add(identity)
        if identity != _identity(target.path, STDOUT):
            return False
        if not isinstance(target, _File):
            raise UsageError(f"{target.name} is also the input {path}. To replace that, give -o.")
        self._watched.add(target.path)
        return True

    def _reserve(self, target: Target) -> None:
        self._claim(target)
        self._cleanup.callback(target.discard)
        with _reporting(target.name):
            target.prepare()

    def _claim(self, target: Target) -> None:
        identity = _identity(target.path, STDOUT)
        if identity in self._inputs:
            raise UsageError(f"{target.name} is also the input. Write to another file.")
        if identity in self._taken and identity != os.devnull:
            raise UsageError(f"Two outputs would go to {target.name}. Give each its own file.")
        self._taken.add(identity)


def _target_for(path: str, temporary: TemporaryFiles) -> Target:
    if not path:
        raise UsageError("The name of an output file is empty.")
    with _reporting("standard output" if path == "-" else path):
        if inherited_descriptor(path, STDOUT) is not None:
            return Target(path)
        status = _status(path)
        if path.endswith(os.sep) or (status and stat.S_ISDIR(status.st_mode)):
            raise OSError(errno.EISDIR, "it names a folder, not a file")
    return Target(path) if status and not stat.S_ISREG(status.st_mode) else _File(path, temporary)


def _status(path: str) -> os.stat_result | None:
    try:
        return Path(path).stat()
    except FileNotFoundError:
        return None


def _identity(path: str, dash: int) -> object:
    """Return what is equal for two paths if they lead to one place. `-` stands for `dash`."""
    inherited = inherited_descriptor(path, dash)
    place = os.path.realpath(path) if inherited is None else inherited
    return _file_identity(place) or place


def _file_identity(place: str | int) -> tuple[int, int] | None:
    """Return what all the names and descriptors of one regular file share."""
    try:
        status = os.stat(place)  # noqa: PTH116 - it may be a descriptor
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def _sync_folder(folder: Path) -> None:
    """Wait until a rename is on the disk, where the system lets a folder be opened."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _require_writable(path: Path) -> None:
    if not os.access(path, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))


@contextmanager
def _reporting(name: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise DataError(f"Cannot write {name}: its folder does not exist.") from None
    except OSError as error:
        raise DataError(f"Cannot write {name}: {error.strerror}.") from None
