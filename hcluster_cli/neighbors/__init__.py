"""Exact searches among points: for the nearest, the farthest and the most central."""
