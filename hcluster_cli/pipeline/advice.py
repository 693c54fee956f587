"""The commonest disappointments: warnings where a default caused one, and else hints."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hcluster_cli.pipeline.cuts import SMALL_SHARE
from hcluster_cli.pipeline.request import Agnes, Cure, Request
from hcluster_cli.pipeline.result import Result

_FEWEST_ROWS_WARNED = 20
# Under CURE, a cluster of fewer rows than this is outliers if another is so many times as large.
_FEW_ROWS, _MANY_TIMES = 5, 50
# The share of the variance at which one column swamps one other, and two or more others.
_SWAMPS_ONE, _SWAMPS_SEVERAL = 0.999, 0.9


class Advice(NamedTuple):
    trouble: str
    options: tuple[str, ...]
    """What to add to the command."""
    is_warning: bool
    """Whether it is said off a terminal too. Otherwise it is a hint in the summary."""

    def as_warning(self, request: Request) -> str:
        """Return the trouble, followed by the command to run instead."""
        words = ["hcluster", *request.arguments]
        end = words.index("--") if "--" in words else len(words)
        words[end:end] = self.options
        return f"{self.trouble}. Run instead: {shlex.join(words)}"

    def as_hint(self) -> str:
        """Return the trouble, followed by the options to try."""
        return f"{self.trouble}. Try {' '.join(self.options)}."


def advice_on(result: Result, request: Request) -> list[Advice]:
    """Return what there is to say about the sizes of the clusters and the units of the columns."""
    has_enough_rows = result.origin.rows - result.origin.dropped >= _FEWEST_ROWS_WARNED
    found = [*_on_sizes(result, request), *_on_units(result, request)]
    return [advice._replace(is_warning=advice.is_warning and has_enough_rows) for advice in found]


def _on_sizes(result: Result, request: Request) -> Iterator[Advice]:
    method, cutting = request.method, request.cutting
    if cutting.heights or not cutting.total:
        return
    cuts = [sizes[1:][sizes[1:] > 0] for sizes in (own.sizes for own in result.assignments)]
    rows = result.origin.rows - result.origin.dropped
    lopsided = next((sizes for sizes in cuts if _is_lopsided(sizes, rows)), None)
    with_outliers = next((sizes for sizes in cuts if _has_outliers(sizes)), None)

    if isinstance(method, Cure) and with_outliers is not None and _leaves_outliers_open(request):
        can_drop = len(cutting.counts) == 1 and not request.output.needs_tree
        options = ("--drop-outliers",) if can_drop else ("--min-size", str(_FEW_ROWS))
        yield Advice(f"outliers have taken a cluster: {_sizes(with_outliers)}", options, True)
    elif lopsided is None:
        return
    elif isinstance(method, Agnes) and "linkage" not in request.named and not request.distances:
        has_means = request.input.metric == "euclidean" and request.input.missing != "pairwise"
        trouble = (
            f"single linkage, the default, has spent a cluster on outliers: {_sizes(lopsided)}"
        )
        yield Advice(trouble, ("--linkage", "ward" if has_means else "complete"), True)
    elif cutting.min_size == 1:
        size = max(lopsided.min() + 1, int(rows * SMALL_SHARE))
        yield Advice("outliers may have taken a cluster", ("--min-size", str(size)), False)


def _leaves_outliers_open(request: Request) -> bool:
    return not request.named & {"drop_outliers", "keep_outliers"}


def _is_lopsided(sizes: np.ndarray, rows: int) -> bool:
    if len(sizes) < 2:
        return False
    return bool((sizes.min() == 1 or sizes.min() < rows * SMALL_SHARE) and sizes.max() > rows / 2)


def _has_outliers(sizes: np.ndarray) -> bool:
    return len(sizes) > 1 and sizes.min() < _FEW_ROWS and sizes.max() > _MANY_TIMES * sizes.min()


def _sizes(sizes: np.ndarray) -> str:
    return (
        f"of {len(sizes):,} clusters, the largest has {sizes.max():,} rows and the smallest "
        f"{sizes.min():,}"
    )


def _on_units(result: Result, request: Request) -> Iterator[Advice]:
    if result.origin.variation is None:
        return
    shares = result.origin.variation.shares()
    varying, widest = np.count_nonzero(shares), int(shares.argmax())
    if varying > 1 and shares[widest] >= (_SWAMPS_ONE if varying == 2 else _SWAMPS_SEVERAL):
        name, percent = result.origin.feature_names[widest], np.floor(shares[widest] * 1000) / 10
        trouble = f"{name} has {percent:g}% of the variance and swamps the other columns"
        if request.cutting.heights:
            trouble += " (scaling changes the unit of --height, so choose that anew)"
        # Bray-Curtis is for values that are not negative.
        scaling = "minmax" if request.input.metric == "braycurtis" else "zscore"
        yield Advice(trouble, ("--scale", scaling), True)
