"""Two coordinates for each row of a scatter plot."""

from typing import NamedTuple

import numpy as np

from hcluster_cli.runtime.blas import matmul

from .picture import LeafDistances, Picture

# The axes are fitted to a seeded sample, and then every row is placed on them in blocks.
FITTED_CELLS = 2_000_000
FITTED_ROWS = 2_000
LANDMARKS = 400
BLOCK_CELLS = 1_000_000
# With more columns, an exact decomposition takes longer than the drawing.
WIDEST_EXACT = 300


class Plane(NamedTuple):
    """Points with two coordinates, and the words that say what those are."""

    points: np.ndarray
    axis_names: tuple[str, str]
    note: str = ""
    representatives: np.ndarray | None = None


def plane_of(picture: Picture) -> Plane | None:
    """Return the two coordinates to scatter, or None if the picture has nothing to scatter."""
    rows, marked, names = picture.rows, picture.representatives, picture.feature_names
    if rows is None:
        distances = picture.distances
        return classical_scaling(distances, len(picture.leaf_ids)) if distances else None
    if len(names) == 1:
        return _against_row_number(rows.values, names[0], marked.values if marked else None)
    if len(names) == 2:
        return Plane(rows.values, (names[0], names[1]), "", marked.values if marked else None)
    return principal_components(rows.scaled, marked.scaled if marked else None)


def _against_row_number(points: np.ndarray, name: str, representatives: np.ndarray | None) -> Plane:
    """Plot one column against the row's number. Representatives lie along the bottom."""
    if representatives is not None:
        representatives = np.column_stack([representatives, np.zeros(len(representatives))])
    numbered = np.column_stack([points, np.arange(1, len(points) + 1)])
    return Plane(numbered, (name, "row"), "", representatives)


def principal_components(points: np.ndarray, representatives: np.ndarray | None = None) -> Plane:
    """Project on the first two principal components. A missing cell counts as its column's mean."""
    columns = points.shape[1]
    sample = points[_sample(len(points), max(FITTED_ROWS, FITTED_CELLS // columns))]
    mean = np.nansum(sample, axis=0) / np.maximum((~np.isnan(sample)).sum(axis=0), 1)
    sample = np.nan_to_num(sample - mean)
    sample /= np.abs(sample).max() or 1
    basis = np.eye(columns) if columns <= WIDEST_EXACT else _leading_subspace(sample)
    reduced = matmul(sample, basis)
    variances, directions = _two_largest(matmul(reduced.T, reduced))
    axes = matmul(basis, directions)
    first, second = variances / (np.vdot(sample, sample) or 1)

    def placed(rows: np.ndarray) -> np.ndarray:
        blocks = np.array_split(rows, rows.size // BLOCK_CELLS + 1)
        return np.concatenate([matmul(np.nan_to_num(block - mean), axes) for block in blocks])

    return Plane(
        placed(points),
        (f"PC 1 ({first:.1%} of variance)", f"PC 2 ({second:.1%} of variance)"),
        f"Principal components of {columns:,} columns",
        None if representatives is None else placed(representatives),
    )


def _leading_subspace(sample: np.ndarray) -> np.ndarray:
    """Find the leading axes by subspace iteration: a few products, where an SVD is cubic."""
    basis = np.random.default_rng(0).standard_normal((sample.shape[1], 16))
    for _ in range(6):
        basis = np.linalg.qr(matmul(sample.T, matmul(sample, basis)))[0]
    return basis


def classical_scaling(distances: LeafDistances, count: int) -> Plane:
    """Place the leaves by landmark scaling (de Silva and Tenenbaum 2004), exact if all are such."""
    landmarks = _sample(count, LANDMARKS)
    between = distances(landmarks, landmarks)
    unit = between.max() or 1
    squares = (between / unit) ** 2
    means = squares.mean(axis=0)
    spreads, directions = _two_largest((means + means[:, None] - means.mean() - squares) / 2)
    # An axis that holds only rounding error is left flat.
    axes = directions / np.sqrt(np.where(spreads > 1e-10 * spreads[0], spreads, np.inf))
    blocks = np.array_split(np.arange(count), count * len(landmarks) // BLOCK_CELLS + 1)
    points = [matmul(means - (distances(rows, landmarks) / unit) ** 2, axes) for rows in blocks]
    source = f", from {LANDMARKS} landmarks" if count > LANDMARKS else ""
    return Plane(
        np.concatenate(points) * (unit / 2),
        ("coordinate 1", "coordinate 2"),
        f"Classical scaling of the distances{source}",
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
