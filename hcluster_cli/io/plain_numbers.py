"""Quick readers for numbers that are spelt as programs usually write them."""

import struct

import numpy as np
import orjson

from .text import Cells, widened

# The Python floats of a larger part would leave the cache before they are packed.
_BYTES_PER_PART = 1 << 16
_EACH_BYTE = 0x0101010101010101


def json_numbers(text: bytes) -> np.ndarray | None:
    """Read a comma-separated list of floats exactly, or return None if it holds anything else."""
    if b"t" in text or b"f" in text:  # `true` and `false` would pass for 1 and 0.
        return None
    parts, start = [], 0
    while start <= len(text):  # In parts, so that Python's floats stay in the cache.
        stop = text.find(b",", start + _BYTES_PER_PART)
        stop = len(text) if stop < 0 else stop
        try:
            numbers = orjson.loads(b"[%b]" % text[start:stop])
            parts.append(struct.Struct(f"{len(numbers)}d").pack(*numbers))
        except (orjson.JSONDecodeError, struct.error):
            return None
        if start and not numbers:  # The list ends with a comma, and was parted there.
            return None
        start = stop + 1
    return np.frombuffer(bytearray().join(parts))


def counting_numbers(cells: Cells) -> np.ndarray | None:
    """Read whole numbers, or return None unless all have 1 to 8 digits and no leading zero."""
    if cells.lengths.min(initial=1) < 1 or cells.lengths.max(initial=0) > 8:
        return None
    # A cell's bytes become one word of digits, with zeros in front.
    digits = widened(cells, 8).view("<u8") ^ np.uint64(ord("0") * _EACH_BYTE)
    has_leading_zero = (digits.astype(np.uint8) == 0) & (cells.lengths > 1)
    digits <<= (64 - 8 * cells.lengths).view(np.uint64)
    if has_leading_zero.any() or digits.view(np.uint8).max(initial=0) > 9:
        return None
    for bits, mask in ((8, 0x00FF00FF00FF00FF), (16, 0x0000FFFF0000FFFF), (32, 0xFFFFFFFF)):
        digits *= np.uint64((10 ** (bits // 8) << bits) + 1)  # Joins each two neighbouring groups.
        digits >>= np.uint64(bits)
        digits &= np.uint64(mask)
    return digits.view(np.int64)
