"""Colours for the clusters of one cut, such that neighbours differ however many there are."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from .palette import COLOURS
from .picture import LeafDistances

# So many of the largest clusters are compared, each by so many of its leaves.
_MOST_COMPARED, _LEAVES_COMPARED = 100, 8


def cluster_colours(
    labels: np.ndarray,
    order: np.ndarray,
    distances: LeafDistances | None = None,
    palette: Sequence[str] = COLOURS,
) -> dict[int, str]:
    """Give each cluster its number's colour, unless a neighbour has that.

    Neighbours are those near it in the leaf `order` and, if there are `distances`, in space.
    """
    numbers, firsts = np.unique(labels[order], return_index=True)
    clusters = [number for number in numbers[np.argsort(firsts)].tolist() if number]
    shades = _along_the_tree(clusters, len(palette))
    if distances and len(clusters) > len(palette) > 2:
        _spread_in_space(shades, clusters, labels, distances, len(palette))
    return {cluster: palette[shade] for cluster, shade in zip(clusters, shades, strict=True)}


def _along_the_tree(clusters: list[int], colours: int) -> list[int]:
    """Repeat no colour before all the others have been used."""
    recent: deque[int] = deque(maxlen=colours - 1)
    shades = []
    for cluster in clusters:
        shade = (cluster - 1) % colours
        while shade in recent:
            shade = (shade + 1) % colours
        recent.append(shade)
        shades.append(shade)
    return shades


def _spread_in_space(
    shades: list[int],
    clusters: list[int],
    labels: np.ndarray,
    distances: LeafDistances,
    colours: int,
) -> None:
    """Move each large cluster to the colour whose nearest other cluster is farthest away."""
    numbers, sizes = np.unique(labels, return_counts=True)
    sizes = sizes[np.searchsorted(numbers, clusters)]
    largest = np.argsort(-sizes, kind="stable")[:_MOST_COMPARED].tolist()
    samples = []
    for at in largest:
        members = np.flatnonzero(labels == clusters[at])
        samples.append(members[np.arange(_LEAVES_COMPARED) * len(members) // _LEAVES_COMPARED])
    leaves = np.concatenate(samples)
    apart = distances(leaves, leaves).reshape((len(largest), _LEAVES_COMPARED) * 2).min(axis=(1, 3))
    np.fill_diagonal(apart, np.inf)
    for at, to_others in zip(largest, apart, strict=True):
        nearest = np.full(colours, np.inf)
        np.minimum.at(nearest, [shades[other] for other in largest], to_others)
        nearest[shades[max(at - 1, 0) : at] + shades[at + 1 : at + 2]] = -1
        shades[at] = int(nearest.argmax())
