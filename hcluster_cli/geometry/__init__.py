"""Metrics, neighbour search, and the means to run them: threads, memory and Numba."""
