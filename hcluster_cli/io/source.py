"""An input as bytes: a file, standard input or a named pipe, compressed or not."""

import codecs
import io
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO

from hcluster_cli.errors import DataError, HclusterError, UsageError

from . import kinds
from .descriptors import STDIN, inherited_descriptor
from .stamps import Stamp, UnchangedFile, stamp_of
from .temporary import TemporaryFiles


@dataclass(frozen=True, eq=False)
class Source:
    """An input that can be read any number of times, from any thread or process."""

    name: str
    """What messages call it."""
    path: str
    """A regular file that holds its bytes."""
    stamps: frozenset[Stamp]
    """Its stamp when the job began, and those of its copies on other machines."""
    packing: tuple[str, ...] = ()
    """The compression and archive around the content, outermost first."""
    kind: str = kinds.TEXT
    as_text: Callable[[], Iterable[bytes]] | None = None
    """Gives a file that is not text as CSV, for the readers that go by a layout."""

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """Open the unpacked bytes. Whatever fails within the block is put down to the file."""
        with reading(self.name), ExitStack() as stack:
            file = UnchangedFile(self.path, self.name, self.stamps)
            stream: Any = stack.enter_context(io.BufferedReader(file))
            for packing in self.packing:
                from .compression import unpacked

                stream = stack.enter_context(unpacked(stream, packing, self.name))
            yield stream

    @property
    def row_noun(self) -> str:
        """Return what messages count in this file."""
        return "row" if self.kind in kinds.RANDOM_ACCESS_KINDS else "line"

    @property
    def size(self) -> int:
        """Return the number of bytes in the file, packed as it is."""
        return next(iter(self.stamps)).size

    def can_seek(self, encoding: str) -> bool:
        """Say if an offset in the UTF-8 text is a place in the file."""
        return not self.packing and not self.as_text and _is_utf8(encoding)

    def reads(self, encoding: str, size: int, offset: int = 0) -> Iterator[bytes]:
        """Yield the text as UTF-8 from `offset` on, cut anywhere. UTF-8 input is checked later."""
        skipped = offset * self.can_seek(encoding)
        for read in self.as_text() if self.as_text else self._decoded(encoding, size, skipped):
            if skipped + len(read) > offset:
                yield read[max(offset - skipped, 0) :]
            skipped += len(read)

    def _decoded(self, encoding: str, size: int, offset: int) -> Iterator[bytes]:
        is_utf8 = _is_utf8(encoding)
        with self.open() as stream:
            stream.seek(offset)
            reads = iter(lambda: stream.read(size), b"")
            try:
                yield from reads if is_utf8 else map(str.encode, codecs.iterdecode(reads, encoding))
            except UnicodeError:
                raise _encoding_error(self.name, encoding) from None


@contextmanager
def open_source(path: str, temporary: TemporaryFiles | None = None) -> Iterator[Source]:
    """Open an input. What cannot be read as its kind needs is copied to a temporary file."""
    name, temporary = "standard input" if path == "-" else path, temporary or TemporaryFiles()
    with ExitStack() as stack:
        with reading(name):
            inherited = inherited_descriptor(path, STDIN)
            place = Path(os.path.realpath(path))
            if inherited is not None or not place.is_file():
                with _opened_once(path if inherited is None else os.dup(inherited), name) as pipe:
                    place = _spool(pipe, temporary, stack)
            source = _identified(name, place)
            if source.packing and source.kind in kinds.RANDOM_ACCESS_KINDS:
                with source.open() as stream:
                    source = _identified(name, _spool(stream, temporary, stack))
        yield source


def checked(data: bytes, name: str, first_line: int) -> bytes:
    """Check that text is UTF-8 without NULs, and return it with a line break at its end."""

    def place(offset: int) -> str:
        return f"{name}, line {first_line + data.count(10, 0, offset)}"

    try:
        if not data.isascii():
            data.decode()
    except UnicodeDecodeError as error:
        raise _encoding_error(place(error.start), "utf-8") from None
    if (nul := data.find(0)) >= 0:
        raise DataError(
            f"{place(nul)}: a NUL byte, so this is a binary or damaged file, not text. "
            "If it is UTF-16 text, give --encoding utf-16 (or utf-16-le)."
        )
    return data if data.endswith(b"\n") else data + b"\n"


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Report a library's failure to read a file. Each has error types of its own."""
    try:
        yield
    except (HclusterError, MemoryError, ImportError):
        raise
    except Exception as error:
        detail = " ".join(str(error).split())[:200]
        cause = getattr(error, "strerror", None) or f"it is damaged or cut short ({detail})"
        raise DataError(f"Cannot read {name}: {cause}.") from None


def _is_utf8(encoding: str) -> bool:
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise UsageError(f"--encoding {encoding}: no such text encoding.") from None
    return codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")


def _encoding_error(place: str, encoding: str) -> DataError:
    return DataError(
        f"{place}: this is not {encoding} text. Name its encoding, as in --encoding cp1252 or "
        "--encoding utf-16; a binary file must first be saved as text."
    )


def _opened_once(file: str | int, name: str) -> BinaryIO:
    """Open a pipe, or a file that the shell has opened for us, which may change like any other."""
    if isinstance(file, int) and stat.S_ISREG(os.fstat(file).st_mode):
        return io.BufferedReader(UnchangedFile(file, name, frozenset([stamp_of(file)])))
    return io.BufferedReader(io.FileIO(file))


def _spool(stream: BinaryIO, temporary: TemporaryFiles, stack: ExitStack) -> Path:
    import shutil
    import tempfile

    try:
        path, descriptor = temporary.create(Path(tempfile.gettempdir()), 0o600)
        stack.callback(temporary.remove, path)
        with os.fdopen(descriptor, "wb") as copy:
            shutil.copyfileobj(stream, copy, 1 << 20)
    except OSError as error:
        if not error.strerror:  # It comes from a decompressor.
            raise
        raise DataError(
            f"Cannot copy the piped input to the temporary folder: {error.strerror}. "
            "Set TMPDIR to a folder with room."
        ) from None
    return path


def _identified(name: str, place: Path) -> Source:
    with place.open("rb") as file:
        source = Source(name, str(place), frozenset([stamp_of(file.fileno())]))
    while True:
        with source.open() as stream:
            kind = kinds.kind_of(stream.read(kinds.SIGNATURE_BYTES), name)
            if kind == "zip":
                from .compression import is_workbook

                kind = kinds.WORKBOOK if is_workbook(stream) else kind
        if kind not in kinds.PACKINGS or len(source.packing) == 2:
            return replace(source, kind=kinds.TEXT if kind in kinds.PACKINGS else kind)
        source = replace(source, packing=(*source.packing, kind))
