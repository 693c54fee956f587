"""The commonest disappointments: warnings where a default caused one, and else hints."""

import shlex
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hcluster_cli.clustering.cuts import SMALL_SHARE
from hcluster_cli.clustering.results import Clustering
from hcluster_cli.clustering.settings import Agnes, Cure
from hcluster_cli.prepare.info import TableInfo

from .request import Request

# Among fewer rows, one outlier or one wide column is as likely meant as not.
_FEWEST_ROWS_WARNED = 20
# Under CURE, a cluster of fewer rows than this is outliers if another is so many times as large.
_FEW_ROWS, _MANY_TIMES = 5, 50
# The share of the variance at which one column swamps one other, and two or more others.
_SWAMPS_ONE, _SWAMPS_SEVERAL = 0.999, 0.9


class Advice(NamedTuple):
    """What probably went wrong, and the options that would mend it."""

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


def advice_on(clustering: Clustering, request: Request) -> list[Advice]:
    """Return what there is to say about the sizes of the clusters and the units of the columns."""
    has_enough_rows = clustering.fit.info.points >= _FEWEST_ROWS_WARNED
    found = [*_on_sizes(clustering, request), *_on_units(clustering.fit.info, request)]
    return [advice._replace(is_warning=advice.is_warning and has_enough_rows) for advice in found]


def _on_sizes(clustering: Clustering, request: Request) -> Iterator[Advice]:
    method, cutting = request.method, request.cutting
    if cutting.heights or not cutting.total:
        return
    is_weighted = request.preparation.weights is not None
    cuts = [own.sizes[1:][own.sizes[1:] > 0] for own in clustering.partitions]
    rows = clustering.fit.info.points
    lopsided = next((sizes for sizes in cuts if _is_lopsided(sizes, rows)), None)
    with_outliers = next((sizes for sizes in cuts if _has_outliers(sizes)), None)

    if isinstance(method, Cure) and with_outliers is not None and _leaves_outliers_open(request):
        can_drop = len(cutting.counts) == 1 and not request.output.needs_tree and not is_weighted
        options = ("--drop-outliers",) if can_drop else ("--min-size", str(_FEW_ROWS))
        yield Advice(f"outliers have taken a cluster: {_sizes(with_outliers)}", options, True)
    elif lopsided is None:
        return
    elif isinstance(method, Agnes) and "linkage" not in request.named and not request.distances:
        preparation = request.preparation
        has_means = preparation.metric == "euclidean" and preparation.missing != "pairwise"
        options = ("--linkage", "ward" if has_means else "complete")
        trouble = "single linkage, the default, has spent a cluster on outliers: "
        yield Advice(trouble + _sizes(lopsided), options, True)
    elif not cutting.min_size and not is_weighted:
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
    extremes = f"the largest has {sizes.max():,} rows and the smallest {sizes.min():,}"
    return f"of {len(sizes):,} clusters, {extremes}"


def _on_units(info: TableInfo, request: Request) -> Iterator[Advice]:
    if info.variation is None:
        return
    shares = info.variation.shares()
    varying, widest = np.count_nonzero(shares), int(shares.argmax())
    if varying > 1 and shares[widest] >= (_SWAMPS_ONE if varying == 2 else _SWAMPS_SEVERAL):
        name, percent = (
            info.feature_names[info.fitted.point_features[widest]],
            np.floor(shares[widest] * 1000) / 10,
        )
        trouble = f"{name} has {percent:g}% of the variance and swamps the other columns"
        if request.cutting.heights:
            trouble += " (scaling changes the unit of --height, so choose that anew)"
        # Bray-Curtis is for values that are not negative.
        scaling = "minmax" if request.preparation.metric == "braycurtis" else "zscore"
        yield Advice(trouble, ("--scale", scaling), True)
