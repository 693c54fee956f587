"""The methods and cuts that can be asked for, and the rules on what goes together.

Messages name each setting as the command's option. This module imports no NumPy.
"""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Integral, Real

from hcluster_cli import choices
from hcluster_cli.errors import UsageError
from hcluster_cli.prepare.options import Preparation

# By default, CURE clusters up to so many rows whole, and a larger table by a sample of so many.
MOST_ROWS_UNSAMPLED, DEFAULT_SAMPLE = 20_000, 10_000
MOST_RESAMPLES = 1_000_000
_EVERY_ROW = Decimal(100)
_GREATEST_DISTANCES: dict[str, tuple[float, str]] = {
    **dict.fromkeys(["hamming", "jaccard"], (1, "a share of the columns, not a count")),
    **dict.fromkeys(["correlation", "spearman"], (2, "1 minus a correlation")),
    "abscorrelation": (1, "1 minus the size of a correlation"),
    "gower": (1, "a mean of shares"),
    "cosine": (2, "1 minus a cosine"),
    "haversine": (20_016, "in kilometres"),
}

Rules = Iterable[tuple[object, str]]
"""Yields each fault's condition and its message. A rule may rely on those before it."""


@dataclass(frozen=True)
class Agnes:
    """Agglomerative nesting."""

    linkage: str
    approximate: bool = False
    """Whether to look for neighbours among likely candidates only."""


@dataclass(frozen=True)
class Diana:
    """Divisive analysis."""

    split: str


@dataclass(frozen=True)
class Cure:
    """Clustering using representatives, of all rows or of a sample."""

    representatives: int = 10
    shrink: float = 0.3
    sample: int | Decimal | None = None
    """A number of rows, or a percentage."""
    sampling: str = "random"
    partitions: int = 1
    drop_outliers: bool = False

    def needs_model(self, count_rows: Callable[[float], int]) -> bool:
        """Say if some rows will be no leaves of a tree, and so must be labelled by prototypes."""
        if self.drop_outliers or self.sample is not None:
            is_all = isinstance(self.sample, Decimal) and self.sample == _EVERY_ROW
            return self.drop_outliers or not is_all
        return count_rows(MOST_ROWS_UNSAMPLED + 1) > MOST_ROWS_UNSAMPLED

    def sample_size(self, count_rows: Callable[[float], int]) -> int:
        """Return how many rows to sample. `count_rows` may stop at the number that it is given."""
        if isinstance(self.sample, Decimal):
            return math.ceil(count_rows(math.inf) * self.sample / 100)
        if self.sample:
            return self.sample
        rows = count_rows(MOST_ROWS_UNSAMPLED + 1)
        return rows if rows <= MOST_ROWS_UNSAMPLED else DEFAULT_SAMPLE


@dataclass(frozen=True)
class Birch:
    """Ward's linkage of micro-clusters, corrected by k-means."""

    micro_clusters: int = 10_000


Method = Agnes | Diana | Cure | Birch


def is_approximate(method: Method) -> bool:
    """Say if the method compares likely neighbours only."""
    return isinstance(method, Agnes) and method.approximate


@dataclass(frozen=True)
class Cutting:
    """The cuts to make: by counts, by heights or by the best score. There need be none."""

    counts: tuple[int, ...] = ()
    heights: tuple[Decimal | float, ...] = ()
    auto: bool = False
    min_size: int = 0
    """The least weight of a cluster, or 0 for no limit."""
    refine: bool = False
    seed: int = 0
    """For samples, the silhouette's among them."""
    is_for_scores: bool = False
    """Whether the cuts are only to be compared. Then a range of counts stands in for none."""

    @property
    def total(self) -> int:
        """Return the number of cuts that were named."""
        return len(self.counts) + len(self.heights) + self.auto


@dataclass(frozen=True)
class Extras:
    """What to work out once the table is clustered."""

    optimal_order: bool = False
    bootstrap: int | None = None
    """How many resamples of the features to take at each of ten sizes."""
    stability: int | None = None
    """How many resamples of the rows to take."""

    @property
    def need_tree(self) -> bool:
        """Say if any of them is a property of the whole tree."""
        return self.optimal_order or bool(self.bootstrap)

    @property
    def need_space(self) -> bool:
        """Say if any of them measures the rows again."""
        return self.need_tree or bool(self.stability)


def least_size(min_size: int | None, is_weighted: bool) -> int:
    """Check a `--min-size`, and return it as a `Cutting` holds it."""
    if min_size is None:
        return 0
    enforce([whole_number("--min-size", min_size)])
    return min_size if min_size > 1 or is_weighted else 0


def has_ward_heights(method: Method | None) -> bool:
    """Say if the heights grow with the clusters' sizes, and so exceed the greatest distance."""
    return isinstance(method, Birch) or (isinstance(method, Agnes) and method.linkage == "ward")


def parse_sample(value: object) -> int | Decimal:
    """Read the size of a sample, which is a number of rows, a share such as "10%", or "all"."""
    text = str(value).strip().lower()
    if re.fullmatch("[0-9]{1,18}", text) and int(text):
        return int(text)
    share = re.fullmatch(r"((?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e-?[0-9]{1,2})?)\s*%", text)
    percent = _EVERY_ROW if text == "all" else Decimal(share[1] if share else 0)
    if not 0 < percent <= _EVERY_ROW:
        raise UsageError(f"--sample {value}: give a number of rows, a share such as 10%, or all.")
    return percent


def enforce(*rules: Rules) -> None:
    """Raise a UsageError for the first rule that is broken."""
    for own in rules:
        for is_broken, message in own:
            if is_broken:
                raise UsageError(message)


def check_settings(method: Method | None, preparation: Preparation, cutting: Cutting) -> None:
    """Refuse settings that cannot work, before any data is read. A stored tree has no method."""
    enforce(
        _preparation_rules(preparation),
        _transform_rules(preparation),
        _category_rules(preparation),
        _allele_rules(preparation),
        _cutting_rules(cutting, preparation),
    )
    if method:
        enforce(_method_rules(method, preparation, cutting))
        if not has_ward_heights(method):
            check_heights(cutting, preparation.metric)


def extras_rules(
    extras: Extras, method: Method | None, preparation: Preparation, cutting: Cutting
) -> Rules:
    """Refuse extras that the method, the metric or the cuts do not allow."""
    for option, count in (("--bootstrap", extras.bootstrap), ("--stability", extras.stability)):
        if count is not None:
            yield whole_number(option, count)
            yield count > MOST_RESAMPLES, f"{option} takes at most {MOST_RESAMPLES:,} resamples."
    yield (
        extras.need_tree and isinstance(method, Cure) and method.drop_outliers,
        "--drop-outliers gives no tree, which --optimal-order and --bootstrap need.",
    )
    yield (
        extras.bootstrap and preparation.metric == "mahalanobis",
        "--bootstrap repeats columns, for which --metric mahalanobis is undefined. Give "
        "--stability N.",
    )
    yield (
        extras.stability and cutting.total != 1,
        "--stability needs one cut: give -k N, -k auto or --height H.",
    )


def check_heights(
    cutting: Cutting, metric: str, width: int = 0, least: float = -math.inf, top: float = 0.0
) -> None:
    """Refuse a height that no merge could exceed, which is most likely in the wrong unit.

    Two metrics have a range only once the points' `width` and `least` value are known. A stored
    tree whose `top` is beyond the range was built with another metric.
    """
    greatest, meaning = _GREATEST_DISTANCES.get(metric, (math.inf, ""))
    if metric == "canberra" and width:
        greatest, meaning = width, "a sum of one share for each column"
    if metric == "braycurtis" and width and least >= 0:
        greatest, meaning = 1, "a share"
    height = max(cutting.heights, default=0)
    if height > greatest and top <= greatest * (1 + 1e-9):
        raise UsageError(
            f"--height {Decimal(str(height)):f} would merge everything: the {metric} distance is "
            f"{meaning}, at most {greatest:,g}. Give a lower height."
        )


def _one_of(option: str, value: object, names: Sequence[str]) -> tuple[object, str]:
    return value not in names, f"{option} must be one of {', '.join(names)}, not {value!r}."


def whole_number(option: str, value: object) -> tuple[object, str]:
    """Return the rule that a setting is a whole number from 1 up."""
    is_right = isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1
    return not is_right, f"{option} must be a whole number from 1 up, not {value!r}."


def _is_within(value: object, low: float, high: float) -> bool:
    return isinstance(value, Real | Decimal) and low <= float(value) <= high


def _preparation_rules(preparation: Preparation) -> Rules:
    metric, p = preparation.metric, preparation.p
    yield _one_of("--metric", metric, choices.METRICS)
    yield _one_of("--scale", preparation.scale, choices.SCALINGS)
    yield _one_of("--missing", preparation.missing, choices.MISSING_RULES)
    if p is not None:
        message = "--p is the power of --metric minkowski, and needs that metric."
        yield metric != "minkowski", message
        yield not _is_within(p, 5e-324, math.inf), f"--p must be above 0, not {p!r}."
    message = "--metric haversine needs degrees as they are: leave out --scale."
    yield metric == "haversine" and preparation.scale != "none", message
    yield metric == "haversine" and preparation.transform, message.replace("--scale", "--transform")
    if preparation.top_rows is not None:
        yield whole_number("--top-rows", preparation.top_rows)
    message = f"--missing pairwise is not defined for --metric {metric}. Use drop or mean."
    yield preparation.missing == "pairwise" and metric not in choices.PAIRWISE_METRICS, message


def _transform_rules(preparation: Preparation) -> Rules:
    for name, columns in preparation.transforms:
        yield _one_of("--transform", name, (*choices.CELL_TRANSFORMS, *choices.POINT_TRANSFORMS))
        yield (
            columns and name in choices.POINT_TRANSFORMS,
            f"--transform {name} is of whole points, and takes no list of columns.",
        )
        yield (
            columns and not columns[0].strip(),
            f"--transform {name}: name columns after the colon.",
        )


def _category_rules(preparation: Preparation) -> Rules:
    if not preparation.categories:
        return
    yield (
        preparation.metric not in choices.CATEGORY_METRICS,
        f"--categories is not defined for --metric {preparation.metric}. Use euclidean, "
        "manhattan, hamming or gower.",
    )
    yield preparation.transpose, "--categories are columns, which --transpose would make points."
    yield (
        preparation.missing == "pairwise" and preparation.level_value,
        "--missing pairwise would count each level of --categories as a column. Use --missing "
        "drop, or --metric gower.",
    )


def _allele_rules(preparation: Preparation) -> Rules:
    share = preparation.min_called
    if preparation.metric != "alleles":
        yield share is not None, "--min-called is for --metric alleles."
        return
    is_share = share is None or _is_within(share, 0, 1)
    yield not is_share, f"--min-called must be from 0 to 1, not {share!r}."
    for option, is_given in {
        "--scale": preparation.scale != "none",
        "--transform": preparation.transform,
        "--top-rows": preparation.top_rows,
        f"--missing {preparation.missing}": preparation.missing in choices.FILLING_RULES,
    }.items():
        yield is_given, f"alleles are names, not amounts: leave out {option}."


def _cutting_rules(cutting: Cutting, preparation: Preparation) -> Rules:
    yield from (whole_number("-k", count) for count in cutting.counts)
    yield not isinstance(cutting.seed, Integral), f"--seed must be whole, not {cutting.seed!r}."
    for height in cutting.heights:
        yield not _is_within(height, 0, math.inf), f"--height must be from 0 up, not {height!r}."
    yield cutting.heights and (cutting.counts or cutting.auto), "give -k or --height, not both."
    if cutting.refine:
        metric, others = preparation.metric, ", ".join(choices.METRICS_WITH_MEANS)
        message = f"--refine moves rows to the nearest mean, which --metric {metric} does not"
        yield metric not in choices.METRICS_WITH_MEANS, f"{message} define. Use one of {others}."
        message = "--refine needs whole rows. Use --missing drop or mean."
        yield preparation.missing == "pairwise", message


def _approximate_rules(linkage: str, preparation: Preparation, is_euclidean: bool) -> Rules:
    is_angular = preparation.metric in ("cosine", "correlation")
    has_means = is_euclidean or preparation.metric in ("mahalanobis", *choices.SPHERE_METRICS)
    supported = {"single": is_euclidean or is_angular, "ward": has_means, "average": is_angular}
    yield (
        not supported.get(linkage),
        f"--approximate is not defined for --linkage {linkage} with --metric {preparation.metric}. "
        "It takes ward and single with euclidean, cosine or correlation, and average with the "
        "last two.",
    )
    yield (
        preparation.missing == "pairwise",
        "--approximate needs whole rows. Use --missing drop or mean.",
    )


def _method_rules(method: Method, preparation: Preparation, cutting: Cutting) -> Rules:
    metric, needs_means = preparation.metric, isinstance(method, Cure | Birch)
    if needs_means:
        metrics = choices.CURE_METRICS if isinstance(method, Cure) else choices.BIRCH_METRICS
        yield _one_of("--metric", metric, metrics)
    is_weighted = preparation.weights is not None
    match method:
        case Agnes(linkage):
            yield _one_of("--linkage", linkage, choices.LINKAGES)
            needs_means = linkage in choices.EUCLIDEAN_LINKAGES
            is_euclidean = metric in ("euclidean", "minkowski") and preparation.p in (None, 2)
            yield (
                needs_means and not is_euclidean,
                f"--linkage {linkage} is defined for the euclidean metric only. With "
                f"--metric {metric}, use --linkage ward, average or complete.",
            )
            needs_means = needs_means or (linkage == "ward" and is_euclidean)
            if method.approximate:
                yield from _approximate_rules(linkage, preparation, is_euclidean)
        case Diana(split):
            yield _one_of("--split", split, choices.SPLITS)
            yield (
                is_weighted and split == "splinter",
                "--split splinter moves one row at a time, so it cannot honour --weights. Use "
                "--split farthest-pair.",
            )
        case Cure():
            yield whole_number("--representatives", method.representatives)
            yield whole_number("--partitions", method.partitions)
            yield _one_of("--sampling", method.sampling, choices.SAMPLINGS)
            yield not _is_within(method.shrink, 0, 1), "--shrink must be from 0 to 1."
            has_one_count = len(cutting.counts) == 1
            yield method.drop_outliers and not has_one_count, "--drop-outliers needs one -k N."
            yield (
                is_weighted and method.needs_model(lambda _: 0),
                "a sample and --drop-outliers pick among rows, so they cannot honour --weights. "
                "Give --sample all alone, or use hcluster birch.",
            )
        case Birch(most):
            yield whole_number("--micro-clusters", most)
            message = f"-k must be from 1 to --micro-clusters, which is {most:,}."
            yield max(cutting.counts, default=0) > most, message
    yield (
        needs_means and preparation.missing == "pairwise",
        "this method averages whole rows. Use --missing drop or mean, or agnes --linkage average.",
    )
