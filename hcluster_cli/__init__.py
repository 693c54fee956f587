"""Exact, fast hierarchical clustering of a table, from the command line."""

import time

__version__ = "0.1.0"

IMPORTED_AT = time.time()
"""A source file that changed after this moment may not be the code that is running."""
