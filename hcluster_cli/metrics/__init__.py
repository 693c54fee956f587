"""Distances between rows: each metric's transform of the points, and its formula."""
