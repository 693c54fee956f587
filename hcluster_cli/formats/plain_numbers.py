"""Numbers spelt as programs usually write them, which is as JSON does."""

from __future__ import annotations

import struct

import numpy as np
import orjson


def json_numbers(text: bytes) -> np.ndarray | None:
    """The floats in a comma-separated list, exactly. None if it holds anything else."""
    if b"t" in text or b"f" in text:  # `true` and `false` would pass for 1 and 0.
        return None
    try:
        numbers = orjson.loads(b"[%b]" % text)
        values = np.empty(len(numbers))
        struct.Struct(f"{len(numbers)}d").pack_into(values.data, 0, *numbers)
    except (orjson.JSONDecodeError, struct.error):
        return None
    return values
