"""A file for a library to write to, whose bytes are passed on as they come."""

import io
from typing import Any


class Sink(io.RawIOBase):
    """Holds what was written. It cannot seek, so no writer goes back to change anything."""

    def __init__(self) -> None:
        self._held = bytearray()

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._held += data
        return len(data)

    def emptied(self) -> bytes:
        """Return what has been written since the last call."""
        data, self._held = bytes(self._held), bytearray()
        return data
