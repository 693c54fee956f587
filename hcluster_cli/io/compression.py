"""Compressing an output as its name asks. No form holds a time, so runs give the same bytes."""

import bz2
import io
import lzma
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from .names import suffixes_of

_GZIP_FRAME = 16 + zlib.MAX_WBITS


def zstd() -> Any:
    """Return the module for Zstandard, which is in the standard library from Python 3.14 on."""
    return import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")


def compressed(chunks: Iterable[bytes], path: str) -> Iterable[bytes]:
    """Return the bytes of the file `path` with this content, made as they are asked for."""
    suffix = suffixes_of(path)[1]
    if suffix == ".zip":
        return _zipped(chunks, Path(path).stem)
    return _through(_compressor(suffix), chunks) if suffix else chunks


def _through(compressor: Any, chunks: Iterable[bytes]) -> Iterator[bytes]:
    yield from map(compressor.compress, chunks)
    yield compressor.flush()


def _compressor(suffix: str) -> Any:
    # On tables the fastest level is several times as fast as the usual one, for a tenth more size.
    if suffix == ".gz":
        return zlib.compressobj(zlib.Z_BEST_SPEED, wbits=_GZIP_FRAME)
    if suffix == ".bz2":
        return bz2.BZ2Compressor(1)
    return lzma.LZMACompressor(preset=0) if suffix == ".xz" else zstd().ZstdCompressor()


def _zipped(chunks: Iterable[bytes], name: str) -> Iterator[bytes]:
    member, stream = zipfile.ZipInfo(name), _Unseekable()
    member.compress_type = zipfile.ZIP_DEFLATED
    with (
        zipfile.ZipFile(stream, "w") as archive,
        archive.open(member, "w", force_zip64=True) as file,
    ):
        for chunk in chunks:
            file.write(chunk)
            yield stream.emptied()
    yield stream.emptied()


class _Unseekable(io.RawIOBase):
    """Takes what zipfile writes. Since it cannot seek, zipfile never goes back to change it."""

    def __init__(self) -> None:
        self._held = bytearray()

    def write(self, data: Any) -> int:
        self._held += data
        return len(data)

    def emptied(self) -> bytes:
        data, self._held = bytes(self._held), bytearray()
        return data
