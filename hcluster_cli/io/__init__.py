"""Bytes to values and back: tables, distances, merge tables and Newick."""
