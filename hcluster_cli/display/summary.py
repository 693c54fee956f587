"""What a job did, in a few labelled lines."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from hcluster_cli.errors import counted
from hcluster_cli.io.escapes import visible

from .palette import colour_of
from .words import brief, shortened

if TYPE_CHECKING:
    import numpy as np

# These keep the summary to a few lines.
MOST_NAMES = 6
MOST_CLUSTERS = 10
MOST_CUTS = 5
MOST_CLASSES = 8
_WIDEST_CLASS = 12

# Pieces of literal text, each with its colour or "".
Phrase = list[tuple[str, str]]


class Mark(NamedTuple):
    """A cluster's mean in a column, or its share of a level, beside that of all rows."""

    column: str
    level: str
    value: float
    overall: float


class Comparison(NamedTuple):
    """A cut beside known classes."""

    heading: str
    adjusted_rand: float
    clusters: Sequence[int]
    classes: Sequence[str]
    table: "np.ndarray"
    """The rows that each of those clusters has of each of those classes."""
    has_more: bool
    """Whether there are further clusters or classes."""


@dataclass
class Summary:
    """The facts that the summary gives."""

    rows: int
    """Every input row, the dropped ones included."""
    dropped: int = 0
    features: Sequence[str] = ()
    left_out: Mapping[str, str] = field(default_factory=dict)
    """Why each column that is not a feature was left out."""
    method: str = ""
    cuts: Sequence[tuple[str, "np.ndarray"]] = ()
    """Each cut's name, and its sizes by rank; entry 0 counts the outliers."""
    numbers: Mapping[str, "np.ndarray"] = field(default_factory=dict)
    """By a cut's name, the number of each rank. Without an entry, the ranks are the numbers."""
    hints: Sequence[str] = ()
    why_dropped: str = "missing values"
    weights: "np.ndarray | None" = None
    """The total weight of each cluster of a lone cut."""
    marks: Mapping[int, Sequence[Mark]] = field(default_factory=dict)
    """What sets each of some clusters apart."""
    comparisons: Sequence[Comparison] = ()
    saved: str = ""
    """What a model that was saved holds."""


def summary_lines(summary: Summary) -> Iterator[tuple[str, Phrase]]:
    """Yield each line's heading and text."""
    for heading, text in _facts(summary):
        yield heading, [(visible(text), "")]
    for name, sizes in summary.cuts[:MOST_CUTS]:
        heading = "clusters" if len(summary.cuts) == 1 else name
        yield heading, _sizes(sizes, summary.numbers.get(name))
    if len(summary.cuts) > MOST_CUTS:
        yield "", [(f"and {counted(len(summary.cuts) - MOST_CUTS, 'more cut')}", "")]
    if summary.weights is not None:
        yield "weights", _weights(summary.weights, summary.numbers.get(summary.cuts[0][0]))
    for cluster, marks in summary.marks.items():
        yield f"#{cluster}", [(visible(", ".join(map(_mark, marks))), "")]
    for comparison in summary.comparisons:
        yield from _comparison_lines(comparison)
    if summary.saved:
        yield "model", [(visible(summary.saved), "")]
    for hint in summary.hints:
        yield "hint", [(visible(hint), "")]


def _facts(summary: Summary) -> Iterator[tuple[str, str]]:
    dropped = f" ({summary.dropped:,} dropped for {summary.why_dropped})" if summary.dropped else ""
    yield "rows", f"{summary.rows:,}{dropped}"
    if len(summary.features):
        yield "columns", _first_few(summary.features)
    if summary.left_out:
        yield "left out", _first_few([f"{name} ({why})" for name, why in summary.left_out.items()])
    if summary.method:
        yield "method", summary.method


def _first_few(names: Sequence[str]) -> str:
    more = f" and {len(names) - MOST_NAMES:,} more" if len(names) > MOST_NAMES else ""
    return ", ".join(names[:MOST_NAMES]) + more


def largest_clusters(sizes: "np.ndarray", most: int) -> list[int]:
    """Return the numbers, in order, of the `most` largest clusters. `sizes` goes by number."""
    largest = (-sizes[1:]).argsort(kind="stable")[:most] + 1
    return sorted(int(cluster) for cluster in largest if sizes[cluster])


def _name(rank: int, numbers: "np.ndarray | None") -> tuple[str, str]:
    number = rank if numbers is None else int(numbers[rank])
    return f"#{number}", colour_of(number)


def _sizes(sizes: "np.ndarray", numbers: "np.ndarray | None") -> Phrase:
    clusters = int((sizes[1:] > 0).sum())
    shown = largest_clusters(sizes, MOST_CLUSTERS)
    phrase = [(f"{clusters:,}" + (", the largest:" if len(shown) < clusters else ":"), "")]
    for cluster in shown:
        phrase += [("  ", ""), _name(cluster, numbers), (f"={sizes[cluster]:,}", "")]
    if sizes[0]:
        phrase += [("  ", ""), ("outliers", colour_of(0)), (f"={sizes[0]:,}", "")]
    return phrase


def _weights(weights: "np.ndarray", numbers: "np.ndarray | None") -> Phrase:
    phrase = []
    for cluster in largest_clusters(weights, MOST_CLUSTERS):
        total = (
            f"{weights[cluster]:,.0f}"
            if 1000 <= weights[cluster] < 1e15
            else brief(weights[cluster])
        )
        phrase += [_name(cluster, numbers), (f"={total}  ", "")]
    return phrase


def _mark(mark: Mark) -> str:
    if mark.level:
        return f"{mark.column}={mark.level} {mark.value:.0%} (all {mark.overall:.0%})"
    return f"{mark.column} {brief(mark.value)} (all {brief(mark.overall)})"


def _comparison_lines(comparison: Comparison) -> Iterator[tuple[str, Phrase]]:
    """Yield the index, and below it a cross-table with a line for each cluster."""
    from .aligned import aligned_lines

    index, more = comparison.adjusted_rand, "; the largest:" * comparison.has_more
    text = f"adjusted Rand index {index:.3f}{more}" if index == index else "no row has a class"
    yield "compared", [(visible(f"{comparison.heading}: {text}"), "")]
    columns = [("", [f"#{cluster}" for cluster in comparison.clusters])]
    for name, counts in zip(comparison.classes, comparison.table.T.tolist(), strict=True):
        columns.append((shortened(name, _WIDEST_CLASS), counts))
    if len(columns) > 1:
        yield from (("", [(line, "")]) for line in aligned_lines(columns, math.inf))
