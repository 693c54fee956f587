"""Arrow's kernels, and its arrays to and from NumPy, without the imports that slow a small job.

`pyarrow.compute` takes a fifth of such a job to document its functions, so they are called by
name. `pyarrow.array`, `pyarrow.scalar` and `to_numpy` import pandas, so all goes by buffers.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import _compute as compute

TEXT = pa.large_string()
"""The type of all cells of text. Its offsets do not overflow at 2 GiB."""
_FLOATS = {pa.float32(): np.float32, pa.float64(): np.float64}


def call(kernel: str, *arguments: Any, options: Any = None) -> Any:
    """Run one of Arrow's kernels. An argument may also be a NumPy array or a string."""
    return compute.call_function(kernel, list(map(_as_argument, arguments)), options)


def _as_argument(value: Any) -> Any:
    if isinstance(value, str):
        return from_strings([value])[0]
    return from_numpy(value) if isinstance(value, np.ndarray) else value


def cast(array: pa.Array, kind: pa.DataType, safe: bool = True) -> pa.Array:
    """Convert an array to another type, parsing or formatting its numbers."""
    options = compute.CastOptions.safe(kind) if safe else compute.CastOptions.unsafe(kind)
    return array if array.type == kind else call("cast", array, options=options)


def matches(cells: pa.Array, pattern: str) -> np.ndarray:
    """Say for each cell if a regular expression is found in it."""
    options = compute.MatchSubstringOptions(pattern)
    return to_numpy(call("match_substring_regex", cells, options=options))


def masked(cells: pa.Array, present: np.ndarray) -> pa.Array:
    """Return the cells with nulls where they are not `present`, without copying any text."""
    data, offsets = map(pa.py_buffer, bytes_of(cells))
    return pa.Array.from_buffers(TEXT, len(cells), [pa.py_buffer(_bits(present)), offsets, data])


def replaced(cells: pa.Array, old: str | bytes, new: str | bytes) -> pa.Array:
    """Replace a substring throughout the cells."""
    return call("replace_substring", cells, options=compute.ReplaceSubstringOptions(old, new))


def distinct(cells: pa.Array) -> tuple[np.ndarray, list[str]]:
    """Return each cell's code, and the text of each code, in order of first appearance."""
    encoded = call("dictionary_encode", cells)
    return to_numpy(encoded.indices), encoded.dictionary.to_pylist()


def from_numpy(values: np.ndarray, present: np.ndarray | None = None) -> pa.Array:
    """Return numbers, truth values or strings as an array. What is not `present` is null."""
    if values.dtype.kind in "OU":
        array = from_strings(values.tolist())
        kind, buffers = TEXT, array.buffers()[1:]
    else:
        data = _bits(values) if values.dtype == bool else np.ascontiguousarray(values)
        kind, buffers = pa.from_numpy_dtype(values.dtype), [pa.py_buffer(data)]
    validity = None if present is None else pa.py_buffer(_bits(present))
    return pa.Array.from_buffers(kind, len(values), [validity, *buffers])


def _bits(truths: np.ndarray) -> np.ndarray:
    return np.packbits(truths, bitorder="little")


def from_strings(texts: Sequence[str]) -> pa.Array:
    """Return strings as cells."""
    joined = "".join(texts)
    sized = texts if joined.isascii() else map(str.encode, texts)
    offsets = np.zeros(len(texts) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, sized), np.int64, len(texts)), out=offsets[1:])
    return from_bytes(joined.encode(), offsets)


def from_bytes(data: Any, offsets: np.ndarray) -> pa.Array:
    """Return the cells that lie between these offsets of UTF-8 text."""
    return pa.Array.from_buffers(
        TEXT, len(offsets) - 1, [None, *map(pa.py_buffer, (offsets, data))]
    )


def to_numpy(array: pa.Array) -> np.ndarray:
    """Return an array's values, which may be read-only. A null number is NaN."""
    if array.type == TEXT:
        return np.fromiter(array.to_pylist(), object, len(array))
    validity, data = array.buffers()
    if array.type == pa.bool_():
        return _truths(data, array)
    kind = np.dtype(_FLOATS.get(array.type) or str(array.type))
    values = np.frombuffer(data or b"", kind, array.offset + len(array))[array.offset :]
    return np.where(_truths(validity, array), values, np.nan) if array.null_count else values


def _truths(bits: pa.Buffer | None, array: pa.Array) -> np.ndarray:
    packed, count = np.frombuffer(bits or b"", np.uint8), array.offset + len(array)
    return np.unpackbits(packed, count=count, bitorder="little")[array.offset :].view(bool)


def bytes_of(cells: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Return the cells' bytes end to end, and the offset of each cell and of the end."""
    _, offsets, data = cells.buffers()
    offsets = np.frombuffer(offsets, np.int64)[cells.offset : cells.offset + len(cells) + 1]
    data = np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]]
    return data, offsets - offsets[0] if offsets[0] else offsets


def split(text: bytes, separator: bytes) -> pa.Array:
    """Return the parts of UTF-8 text between separators."""
    whole = from_bytes(text, np.array([0, len(text)]))
    return call("split_pattern", whole, options=compute.SplitPatternOptions(separator)).values
