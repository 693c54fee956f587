import bz2
import gzip
import io
import lzma
import os
import struct
import tarfile
import threading
import zipfile
from pathlib import Path

import pyarrow as pa
import pytest

from hcluster_cli.errors import DataError
from hcluster_cli.io.source import open_source

TEXT = b"x,y\n1,2\n3,4\n"


def zipped(data, names=("t.csv",)):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in names:
            archive.writestr(name, data)
    return buffer.getvalue()


def tarred(data):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        member = tarfile.TarInfo("t.csv")
        member.size = len(data)
        archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def zstd(data):
    return pa.compress(data, "zstd", asbytes=True)


def as_by_pzstd(data):
    """pzstd writes several frames, and before each a skippable one that holds its size."""
    frames = [zstd(part) for part in (data[:5], data[5:])]
    return b"".join(struct.pack("<III", 0x184D2A50, 4, len(frame)) + frame for frame in frames)


@pytest.mark.parametrize(
    "pack",
    [gzip.compress, bz2.compress, lzma.compress, zstd, as_by_pzstd, zipped, tarred],
)
def test_compression_is_known_by_content(read, pack):
    assert read(pack(TEXT)).points.tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (gzip.compress(TEXT * 1000)[:-9], "cut short"),
        (zstd(TEXT * 1000)[:-3], "cut short"),
        (zipped(TEXT, ["[Content_Types].xml", "xl/workbook.xml"]), "damaged"),
        (zipped(TEXT, ["a.csv", "b.csv"]), "2 files"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "damaged"),
        (b"PAR1\x15\x04", "damaged or cut short"),
        (b"\x89HDF\r\n", "HDF5"),
        (b"\x80\x04\x95", "pickle"),
        (bytes(range(128)), "binary"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_text_is_named(read, data, message):
    with pytest.raises(DataError, match=message):
        read(data)


@pytest.mark.parametrize(("name", "message"), [("absent", "No such file"), (".", "directory")])
def test_unreadable_paths(tmp_path, name, message):
    with pytest.raises(DataError, match=message), open_source(str(tmp_path / name)):
        pass


def test_a_pipe_reads_twice_and_leaves_nothing(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_bytes, args=[b"\xef\xbb\xbf" + TEXT]).start()
    with open_source(str(pipe)) as source:
        for _ in range(2):
            assert b"".join(source.reads("utf-8", 5)) == b"\xef\xbb\xbf" + TEXT
    assert not Path(source.path).exists()
