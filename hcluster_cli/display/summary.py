"""What a job did, in a few labelled lines."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from hcluster_cli.errors import counted
from hcluster_cli.io.escapes import visible

from .palette import colour_of

if TYPE_CHECKING:
    import numpy as np

# These keep the summary to a few lines.
MOST_NAMES = 6
MOST_CLUSTERS = 10
MOST_CUTS = 5

# Pieces of literal text, each with its colour or "".
Phrase = list[tuple[str, str]]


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
    """Each cut's name, and its sizes by cluster number; entry 0 counts the outliers."""
    hints: Sequence[str] = ()


def summary_lines(summary: Summary) -> Iterator[tuple[str, Phrase]]:
    """Yield each line's heading and text."""
    for heading, text in _facts(summary):
        yield heading, [(visible(text), "")]
    for name, sizes in summary.cuts[:MOST_CUTS]:
        yield "clusters" if len(summary.cuts) == 1 else name, _sizes(sizes)
    if len(summary.cuts) > MOST_CUTS:
        yield "", [(f"and {counted(len(summary.cuts) - MOST_CUTS, 'more cut')}", "")]
    for hint in summary.hints:
        yield "hint", [(visible(hint), "")]


def _facts(summary: Summary) -> Iterator[tuple[str, str]]:
    dropped = f" ({summary.dropped:,} dropped for missing values)" if summary.dropped else ""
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


def _sizes(sizes: "np.ndarray") -> Phrase:
    clusters = int((sizes[1:] > 0).sum())
    shown = largest_clusters(sizes, MOST_CLUSTERS)
    phrase = [(f"{clusters:,}" + (", the largest:" if len(shown) < clusters else ":"), "")]
    for cluster in shown:
        phrase += [("  ", ""), (f"#{cluster}", colour_of(cluster)), (f"={sizes[cluster]:,}", "")]
    if sizes[0]:
        phrase += [("  ", ""), ("outliers", colour_of(0)), (f"={sizes[0]:,}", "")]
    return phrase
