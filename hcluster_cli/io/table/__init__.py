"""Tables as people save them: the head of a file gives its layout, and the rest comes in chunks."""

from .options import TableOptions

__all__ = ["TableOptions"]
