"""Two coordinates for each row of a scatter plot."""

from collections.abc import Sequence

import numpy as np

from hcluster_cli.errors import counted
from hcluster_cli.runtime.blas import matmul

from .picture import LeafDistances, Plane

# The axes are fitted to a seeded sample, and then every row is placed on them in blocks.
FITTED_CELLS = 2_000_000
FITTED_ROWS = 2_000
LANDMARKS, FEWEST_LANDMARKS = 400, 50
MOST_DISTANCES = 20_000_000
BLOCK_CELLS = 1_000_000
# With more columns, an exact decomposition takes longer than the drawing.
WIDEST_EXACT = 300


def against_row_number(values: np.ndarray, name: str, rows: int) -> Plane:
    """Plot one column against the row's number. Points after the `rows` lie along the bottom."""
    numbers = np.arange(1, len(values) + 1)
    return Plane(np.column_stack([values, numbers * (numbers <= rows)]), (name, "row"))


def on_a_map(degrees: np.ndarray, names: Sequence[str]) -> Plane:
    """Plot latitudes and longitudes, with a kilometre as long east as north at the map's middle."""
    latitudes, longitudes, across = degrees[:, 0], degrees[:, 1], names[1]
    if np.ptp(longitudes % 360) < np.ptp(longitudes) / 2:  # They lie about the 180th meridian.
        longitudes, across = longitudes % 360, f"{across} (0 to 360)"
    middle = np.radians(latitudes.min() + latitudes.max()) / 2
    aspect = 1 / max(float(np.cos(middle)), 0.1)
    return Plane(np.column_stack([longitudes, latitudes]), (across, names[0]), aspect=aspect)


def principal_components(points: np.ndarray, features: int, rows: int) -> Plane:
    """Project on the first two principal components of the first `rows` points.

    A missing cell counts as its column's mean.
    """
    columns = points.shape[1]
    sample = points[_sample(rows, max(FITTED_ROWS, FITTED_CELLS // columns))]
    mean = np.nansum(sample, axis=0) / np.maximum((~np.isnan(sample)).sum(axis=0), 1)
    sample = np.nan_to_num(sample - mean)
    sample /= np.abs(sample).max() or 1
    basis = np.eye(columns) if columns <= WIDEST_EXACT else _leading_subspace(sample)
    reduced = matmul(sample, basis)
    variances, directions = _two_largest(matmul(reduced.T, reduced))
    axes = matmul(basis, directions)
    first, second = variances / (np.vdot(sample, sample) or 1)

    blocks = np.array_split(points, points.size // BLOCK_CELLS + 1)
    return Plane(
        np.concatenate([matmul(np.nan_to_num(block - mean), axes) for block in blocks]),
        (f"PC 1 ({first:.1%} of variance)", f"PC 2 ({second:.1%} of variance)"),
        f"Principal components of {counted(features, 'column')}",
    )


def _leading_subspace(sample: np.ndarray) -> np.ndarray:
    """Find the leading axes by subspace iteration: a few products, where an SVD is cubic."""
    basis = np.random.default_rng(0).standard_normal((sample.shape[1], 16))
    for _ in range(6):
        basis = np.linalg.qr(matmul(sample.T, matmul(sample, basis)))[0]
    return basis


def principal_coordinates(distances: LeafDistances, count: int, metric: str) -> Plane:
    """Place points by landmark scaling (de Silva and Tenenbaum 2004), exact if all are such."""
    landmarks = _sample(count, min(max(MOST_DISTANCES // count, FEWEST_LANDMARKS), LANDMARKS))
    between = distances(landmarks, landmarks)
    unit = between.max() or 1
    squares = (between / unit) ** 2
    means = squares.mean(axis=0)
    spreads, directions = _two_largest((means + means[:, None] - means.mean() - squares) / 2)
    # An axis that holds only rounding error is left flat.
    axes = directions / np.sqrt(np.where(spreads > 1e-10 * spreads[0], spreads, np.inf))
    blocks = np.array_split(np.arange(count), count * len(landmarks) // BLOCK_CELLS + 1)
    points = [matmul(means - (distances(rows, landmarks) / unit) ** 2, axes) for rows in blocks]
    source = f", from {len(landmarks)} landmarks" if count > len(landmarks) else ""
    return Plane(
        np.concatenate(points) * (unit / 2),
        ("coordinate 1", "coordinate 2"),
        f"Principal coordinates of the {metric} distances{source}",
        aspect=1,
    )


def _sample(count: int, most: int) -> np.ndarray:
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def _two_largest(symmetric: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return two eigenvalues and their vectors, each with its largest entry made positive."""
    values, vectors = np.linalg.eigh(symmetric)
    largest = [-1, -min(2, len(values))]
    values, vectors = np.maximum(values[largest], 0), vectors[:, largest]
    return values, vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), [0, 1]])
