"""The coordinates in which CURE and BIRCH work: Euclidean ones, on a sphere for two metrics."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from hcluster_cli.geometry.metrics import directions, from_globe, on_globe
from hcluster_cli.pipeline.result import Features

Unscale = Callable[[np.ndarray], np.ndarray]


def embedded(points: np.ndarray, metric: str) -> np.ndarray:
    if metric == "euclidean":
        return points
    return directions(points) if metric == "cosine" else on_globe(points)


def as_features(coordinates: np.ndarray, metric: str, unscale: Unscale) -> Features:
    """Back under the input's columns. A cosine keeps no length, so those stay directions."""
    points = from_globe(coordinates) if metric == "haversine" else coordinates
    return Features(unscale(points), points, np.ones(points.shape[1], bool))
