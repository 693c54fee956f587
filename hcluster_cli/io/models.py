"""The model file: a line of JSON, then the bytes of its arrays, then a CRC-32 of all that.

Nothing in it is code. `docs/models.md` describes the format.
"""

import math
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
import orjson

from hcluster_cli.errors import DataError

from .kinds import MODEL_START

VERSION = 1
_TYPES = ("<f4", "<f8", "<i4")
_CHECKSUM_BYTES = 4
# Arrays start at a multiple of this, so that they can be used where they lie.
_ALIGNMENT = 8
_BYTES_PER_WRITE = 1 << 24


def model_bytes(fields: dict[str, Any], arrays: dict[str, np.ndarray]) -> Iterator[bytes]:
    """Yield the file of these fields and arrays."""
    checksum = 0
    for chunk in _content(fields, arrays):
        checksum = zlib.crc32(chunk, checksum)
        yield chunk
    yield checksum.to_bytes(_CHECKSUM_BYTES, "little")


def _content(fields: dict[str, Any], arrays: dict[str, np.ndarray]) -> Iterator[bytes]:
    stored = {
        name: np.ascontiguousarray(
            array, "<i4" if array.dtype.kind == "i" else f"<f{array.itemsize}"
        )
        for name, array in arrays.items()
    }
    listed = [
        {"name": name, "type": own.dtype.str, "shape": own.shape} for name, own in stored.items()
    ]
    head = {"format": "hcluster model", "version": VERSION, **fields, "arrays": listed}
    line = orjson.dumps(head)
    yield line + b" " * _padding(len(line) + 1) + b"\n"
    for array in stored.values():
        data = array.reshape(-1).view(np.uint8)
        for start in range(0, len(data), _BYTES_PER_WRITE):
            yield data[start : start + _BYTES_PER_WRITE].tobytes()
        yield bytes(_padding(len(data)))


def _padding(length: int) -> int:
    return -length % _ALIGNMENT


def read_model(file: BinaryIO, name: str) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Return a model's fields and arrays. A damaged file raises whatever error it leads to."""
    if (start := file.read(len(MODEL_START))) != MODEL_START:
        fault = "is damaged, or is no model" if start else "is empty, so it is no model"
        raise DataError(f"{name} {fault}. Name a file that --save-model wrote, before the table.")
    line = start + file.readline()
    fields = orjson.loads(line)
    if fields["version"] > VERSION:
        raise DataError(
            f"{name} is a model of version {fields['version']}, which is newer than this hcluster "
            f"reads (up to {VERSION}). Upgrade hcluster."
        )
    arrays, checksum = {}, zlib.crc32(line)
    for listed in fields["arrays"]:
        kind, count = np.dtype(_TYPES[_TYPES.index(listed["type"])]), math.prod(listed["shape"])
        data = _next_bytes(file, count * kind.itemsize + _padding(count * kind.itemsize))
        checksum = zlib.crc32(data.data, checksum)
        arrays[listed["name"]] = np.frombuffer(data, kind, count).reshape(listed["shape"])
    if file.read(_CHECKSUM_BYTES + 1) != checksum.to_bytes(_CHECKSUM_BYTES, "little"):
        raise ValueError("its checksum does not match")
    return fields, arrays


def _next_bytes(file: Any, count: int) -> np.ndarray:
    data = np.empty(count, np.uint8)  # If the count is damaged, what is not read takes no memory.
    if file.readinto(data) < count:
        raise ValueError("it ends too soon")
    return data
