"""Exact, fast hierarchical clustering of a table, from the command line."""

__version__ = "0.1.0"
