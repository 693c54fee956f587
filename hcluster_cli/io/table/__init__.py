"""Delimited text as people save it: the head gives the layout, and the rest comes in blocks."""

from .options import TableOptions

__all__ = ["TableOptions"]
