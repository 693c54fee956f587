"""An input as bytes: a file, standard input or a named pipe, compressed or not.

A job reads its input several times. Every read is followed by a look at the file's stamp, so no
byte of a later version of the file ever gets through.
"""

import bz2
import gzip
import io
import lzma
import os
import shutil
import stat
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from hcluster_cli.errors import DataError, UsageError

from .compression import zstd
from .descriptors import STDIN, inherited_descriptor
from .temporary import TemporaryFiles

_COMPRESSIONS = {
    b"\x1f\x8b": "gzip",
    b"\xfd7zXZ\x00": "xz",
    b"\x28\xb5\x2f\xfd": "zstd",
    # The frames that a decoder skips. pzstd begins with one.
    **{b"%c\x2a\x4d\x18" % first: "zstd" for first in range(0x50, 0x60)},
    b"PK\x03\x04": "zip",
    **{b"BZh%d1AY&SY" % level: "bzip2" for level in range(1, 10)},
}
_BINARY_KINDS = {
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"PAR1\x15": "a Parquet file",
    b"ARROW1\x00": "an Arrow file",
    b"\x89HDF": "an HDF5 file",
    b"\x93NUMPY": "a NumPy file",
    b"SQLite format 3\x00": "an SQLite database",
    b"X\n\x00\x00\x00": "an R data file",
    b"RDX3\nX\n": "an R data file",
    b"%PDF-": "a PDF document",
    b"\x89PNG": "a PNG image",
    b"\xff\xd8\xff": "a JPEG image",
    b"7z\xbc\xaf": "a 7-Zip archive",
}
_WORKBOOK_MEMBERS = {"[Content_Types].xml", "mimetype"}
_TAR_MAGIC = slice(257, 263)
# zipfile raises RuntimeError for a password or an unknown method.
_READ_ERRORS = (
    OSError,
    EOFError,
    RuntimeError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    tarfile.TarError,
)


class Stamp(NamedTuple):
    """What differs once a file has been written to or replaced."""

    inode: int
    size: int
    modified: int
    changed: int
    """No program can set this time back, as `cp -p` does the other."""


def stamp_of(status: os.stat_result) -> Stamp:
    """Return the stamp of the file with this status."""
    return Stamp(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@dataclass(frozen=True)
class Source:
    """An input that can be read any number of times, from any thread or process."""

    name: str
    """What messages call it."""
    path: str
    """A regular file that holds its bytes."""
    stamps: frozenset[Stamp]
    """Its stamp when the job began, and those of its copies on other machines."""
    packing: tuple[str, ...] = ()
    """The compression and archive around the text, outermost first."""

    def open_packed(self) -> BinaryIO:
        """Open the file's own bytes, as a stream that fails if the file has changed."""
        with _reading(self.name):
            return io.BufferedReader(_Unchanged(io.FileIO(self.path), self.name, self.stamps))

    def open(self) -> BinaryIO:
        """Open the unpacked bytes at their start. Only a plain file's stream can seek."""
        if not self.packing:
            return self.open_packed()
        with _reading(self.name), ExitStack() as stack:
            stream: Any = stack.enter_context(self.open_packed())
            for packing in self.packing:
                stream = stack.enter_context(_unpack(stream, packing, self.name))
            return io.BufferedReader(_Unpacked(stream, self.name, stack.pop_all()))


@contextmanager
def open_source(path: str, temporary: TemporaryFiles | None = None) -> Iterator[Source]:
    """Open an input. What can be read only once is copied to a temporary file for the block."""
    name = "standard input" if path == "-" else path
    with ExitStack() as stack:
        with _reading(name):
            inherited = inherited_descriptor(path, STDIN)
            place = Path(os.path.realpath(path))
            if inherited is not None or not place.is_file():
                file = io.FileIO(path if inherited is None else os.dup(inherited))
                place = _spool(file, name, temporary or TemporaryFiles(), stack)
            with place.open("rb") as opened:  # By name, a network file's status can be stale.
                stamp = stamp_of(os.fstat(opened.fileno()))
            source = _identify(Source(name, str(place), frozenset([stamp])))
        yield source


def decode(data: bytes, encoding: str, name: str, first_line: int = 1) -> str:
    """Decode text, or raise a DataError that names the line of a wrong byte or a NUL."""
    check_encoding(encoding)
    try:
        text = data.decode(encoding)
    except UnicodeError as error:
        line = first_line + data.count(b"\n", 0, getattr(error, "start", 0))
        raise encoding_error(f"{name}, line {line}", encoding) from None
    if (nul := text.find("\0")) >= 0:
        line = first_line + text.count("\n", 0, nul)
        raise DataError(
            f"{name}, line {line}: a NUL byte, so this is a binary or damaged file, not text. "
            "If it is UTF-16 text, give --encoding utf-16 (or utf-16-le)."
        )
    return text


def check_encoding(encoding: str) -> None:
    """Raise a UsageError unless Python knows this text encoding."""
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise UsageError(f"--encoding {encoding}: no such text encoding.") from None


def encoding_error(place: str, encoding: str) -> DataError:
    """Make the error for bytes that are not text in this encoding."""
    return DataError(
        f"{place}: this is not {encoding} text. Name its encoding, as in --encoding cp1252 or "
        "--encoding utf-16; a binary file must first be saved as text."
    )


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except _READ_ERRORS as error:
        cause = getattr(error, "strerror", None) or f"it is damaged or cut short ({error})"
        raise DataError(f"Cannot read {name}: {cause}.") from None


def _spool(file: io.FileIO, name: str, temporary: TemporaryFiles, stack: ExitStack) -> Path:
    status = os.fstat(file.fileno())
    is_redirected = stat.S_ISREG(status.st_mode)
    stream = _Unchanged(file, name, frozenset([stamp_of(status)])) if is_redirected else file
    try:
        with io.BufferedReader(stream) as pipe:
            path, descriptor = temporary.create(Path(tempfile.gettempdir()), 0o600)
            stack.callback(temporary.remove, path)
            with os.fdopen(descriptor, "wb") as copy:
                shutil.copyfileobj(pipe, copy, 1 << 20)
    except OSError as error:
        raise DataError(
            f"Cannot copy the piped input to the temporary folder: {error.strerror}. "
            "Set TMPDIR to a folder with room."
        ) from None
    return path


def _identify(source: Source) -> Source:
    """Go by content, not by extension: a pipe has none."""
    start = _first_bytes(source)
    for magic, compression in _COMPRESSIONS.items():
        if start.startswith(magic):
            source = replace(source, packing=(compression,))
            start = _first_bytes(source)
            break
    if start[_TAR_MAGIC] in (b"ustar\0", b"ustar ") and b"\0" in start:
        source = replace(source, packing=(*source.packing, "tar"))
        start = _first_bytes(source)
    for magic, kind in _BINARY_KINDS.items():
        if start.startswith(magic):
            raise _not_text(source.name, kind)
    return source


def _first_bytes(source: Source) -> bytes:
    with source.open() as stream:
        return stream.read(_TAR_MAGIC.stop)


def _not_text(name: str, kind: str) -> DataError:
    return DataError(f"{name} is {kind}, not text. Save or export the table as CSV first.")


def _unpack(stream: Any, packing: str, name: str) -> Any:
    if packing == "zip":
        archive = zipfile.ZipFile(stream)
        if _WORKBOOK_MEMBERS.intersection(archive.namelist()):
            raise _not_text(name, "a workbook (Excel or OpenDocument)")
        files = [member.filename for member in archive.infolist() if not member.is_dir()]
        return archive.open(_only_file(files, name))
    if packing == "tar":
        tar = tarfile.TarFile(fileobj=stream)
        return tar.extractfile(_only_file([member.name for member in tar if member.isfile()], name))
    if packing == "zstd":
        return zstd().open(stream)
    return {"gzip": gzip.open, "bzip2": bz2.open, "xz": lzma.open}[packing](stream)  # type: ignore[operator]


def _only_file(files: list[str], name: str) -> str:
    # macOS adds a "._" companion to each file that it archives.
    files = [file for file in files if not Path(file).name.startswith(("._", ".DS_Store"))]
    if len(files) != 1:
        raise DataError(f"{name} is an archive of {len(files)} files, not one. Unpack it first.")
    return files[0]


class _Unchanged(io.RawIOBase):
    """A file whose reads fail unless it still has one of these stamps."""

    def __init__(self, file: io.FileIO, name: str, stamps: frozenset[Stamp]) -> None:
        self._file, self._name, self._stamps = file, name, stamps

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def readinto(self, buffer: Any) -> int | None:
        count = self._file.readinto(buffer)
        if stamp_of(os.fstat(self._file.fileno())) not in self._stamps:
            raise DataError(
                f"{self._name} changed while it was being read. Run again when it is complete."
            )
        return count

    def close(self) -> None:
        self._file.close()
        super().close()


class _Unpacked(io.RawIOBase):
    """Reports damage that shows only part of the way through as a DataError."""

    def __init__(self, stream: BinaryIO, name: str, opened: ExitStack) -> None:
        self._stream, self._name, self._opened = stream, name, opened

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._stream.read(len(buffer))
        except (DataError, MemoryError):
            raise
        except Exception as error:  # Each decompressor has error types of its own.
            raise DataError(
                f"Cannot read {self._name}: it is damaged or cut short ({error})."
            ) from None
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        self._opened.close()
        super().close()
