"""Compressed files and archives, in and out. No output holds a time, so runs give equal bytes."""

import tarfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

from xopen import xopen

from hcluster_cli.errors import DataError

from .sink import Sink


def unpacked(stream: BinaryIO, packing: str, name: str) -> Any:
    """Open the content of a compressed file, or of an archive of one file."""
    if packing == "zip":
        archive = zipfile.ZipFile(stream)
        files = [member.filename for member in archive.infolist() if not member.is_dir()]
        return archive.open(_only_file(files, name))
    if packing == "tar":
        tar = tarfile.TarFile(fileobj=stream)
        return tar.extractfile(_only_file([member.name for member in tar if member.isfile()], name))
    return xopen(stream, "rb", threads=0, format=packing)


def is_workbook(stream: BinaryIO) -> bool:
    """Say if a zip archive is a workbook, of Excel or of OpenDocument."""
    return not {"[Content_Types].xml", "mimetype"}.isdisjoint(zipfile.ZipFile(stream).namelist())


def _only_file(files: list[str], name: str) -> str:
    # macOS adds a "._" companion to each file that it archives.
    files = [file for file in files if not Path(file).name.startswith(("._", ".DS_Store"))]
    if len(files) != 1:
        raise DataError(f"{name} is an archive of {len(files)} files, not one. Unpack it first.")
    return files[0]


def compressed(chunks: Iterable[bytes], path: str) -> Iterator[bytes]:
    """Yield the bytes of the compressed file `path` with this content, as they are asked for."""
    sink: Any = Sink()
    packing = Path(path).suffix.lower().removeprefix(".")
    with ExitStack() as stack:
        if packing == "zip":
            member = zipfile.ZipInfo(Path(path).stem)
            member.compress_type = zipfile.ZIP_DEFLATED
            archive = stack.enter_context(zipfile.ZipFile(sink, "w"))
            file = stack.enter_context(archive.open(member, "w", force_zip64=True))
        else:  # On tables the fastest level is several times as fast, for a tenth more size.
            file = stack.enter_context(xopen(sink, "wb", 1, threads=0, format=packing))
        for chunk in chunks:
            file.write(chunk)
            yield sink.emptied()
    yield sink.emptied()
