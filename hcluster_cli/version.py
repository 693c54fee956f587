"""The version of the package, and the moment at which it was imported."""

import time

__version__ = "0.1.0"

IMPORTED_AT = time.time()
"""A source file that changed after this moment may not be the code that is running."""
