"""Chooses the id column, the weights and the features."""

import re
from collections.abc import Container
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from hcluster_cli.errors import DataError, UsageError
from hcluster_cli.io.table.cells import has_fraction, list_names, shown
from hcluster_cli.io.table.selection import find_column, find_columns, same_names

from . import loci
from .categories import MOST_LEVELS, Kind, TextFeature
from .inference import ColumnType, ColumnTypes
from .matching import Expected, find_features
from .options import Layout, Preparation

_THINGS = "customer|user|sample|patient|subject|gene|item|product|row"
_ID_NAME = re.compile(
    r"#|[#(_]?(?:(?i:i?id|name|no|nr|index|idx|row[ _.]?names?|unnamed: 0(\.\d+)?|_index_level_0__"
    rf"|.*[ _.-]id|id[ _.-].*|({_THINGS})(id|[ _.-]?(#|no|nr)))|.*[a-z](ID|Id)) ?[#.:)]?"
)
# If a table has one heading from each of the first lists, those and the last only place its rows:
# a gene's position in featureCounts' tables, the columns that mothur adds, and plink's family.
_BOOKKEEPING = (
    (
        ("chr chrom chromosome seqnames", "start chromstart", "end stop chromend"),
        "strand length width",
    ),
    (("numotus",), "label group"),
    (("iid",), "fid #fid"),
)
_ANSWER_NAME = re.compile(r"label|class|target|cluster(_\d+|_h[-+.\de]+)*", re.IGNORECASE)
_LATITUDE = r"(?i)(?<![a-z])lat(?![a-z])|latitude"
_LONGITUDE = r"(?i)(?<![a-z])(lon|lng|long)(?![a-z])|longitude"


class Roles(NamedTuple):
    """Columns by position from 0."""

    id: int | None
    id_is_guess: bool
    """Whether it was chosen only because its values were distinct."""
    weights: int | None
    features: list[int]
    numeric: np.ndarray
    textual: np.ndarray
    """Those two part the `features`."""
    feature_names: list[str]
    feature_columns: np.ndarray
    is_text: np.ndarray
    """These three have an entry for each number in a column of lists."""
    text_features: list[TextFeature]
    """One for each of the `textual` columns."""
    reasons: dict[int, str]
    """Why each other column is no feature."""
    left_out: dict[str, str]
    """The same by name, for the summary."""
    doubtful: list[int]
    """The columns, numeric features aside, whose type would change the roles if it were another."""


class _Named(NamedTuple):
    """The columns that the options name."""

    columns: list[int]
    excluded: set[int]
    categories: list[int]
    others: dict[int, str]
    """The weights and the known answer, each with the reason why it is no feature."""


class _Choice(NamedTuple):
    id: int | None
    id_is_guess: bool
    features: list[int]
    kinds: dict[int, Kind | None]
    """For each feature that is read as text, what it holds, if that is known."""
    reasons: dict[int, str]


def choose_roles(
    types: ColumnTypes, options: Preparation, file_name: str, expected: Expected | None = None
) -> Roles:
    """Choose the id and the features: as a model `expected`, or else by the options and types."""
    weights = None
    if options.metric == "alleles":
        loci.check_layout(types, options, file_name)
    if options.weights is not None:
        weights = find_column(options.weights, types.names, "--weights")
        if weights in types.list_lengths:
            raise UsageError(f"--weights {options.weights}: this column holds lists.")
    if expected:
        choice = _choose_as_expected(types, options, expected, file_name)
    else:
        choice = _choose(types, options, weights, file_name)
    id_column, id_is_guess, features, kinds, reasons = choice
    labels = [name or f"column_{column + 1}" for column, name in enumerate(types.names)]
    left_out = {
        labels[column]: reason
        for column, reason in reasons.items()
        if types.names[column] or types.kinds[column] is not ColumnType.EMPTY
    }
    names = []
    for column in features:
        items = range(1, types.list_lengths.get(column, 0) + 1)
        names += [f"{labels[column]}_{item}" for item in items] or [labels[column]]
    is_textual = np.array([column in kinds for column in features], bool)
    numeric, textual = (np.array(features, int)[chosen] for chosen in (~is_textual, is_textual))
    lengths = [types.list_lengths.get(column) or 1 for column in features]
    most_levels = MOST_LEVELS if options.level_value else np.inf
    known = expected.fitted.codings.values() if expected else [None] * len(textual)
    text_features = [
        TextFeature(labels[column], kinds[column], most_levels, coding)
        for column, coding in zip(textual.tolist(), known, strict=True)
    ]
    doubtful = {at for at, reason in reasons.items() if reason in ("text", "empty")}
    doubtful.update(textual.tolist())
    if id_is_guess or id_column is None:  # Then any other column might hold the ids.
        doubtful = set(range(len(labels))).difference(numeric.tolist())
    doubtful = {column for column in doubtful if types.kinds[column] is not ColumnType.NESTED}
    return Roles(
        id_column,
        id_is_guess,
        weights,
        features,
        numeric,
        textual,
        names,
        np.repeat(np.array(features, int), lengths),
        np.repeat(is_textual, lengths),
        text_features,
        reasons,
        left_out,
        sorted(doubtful),
    )


def _choose(
    types: ColumnTypes, options: Preparation, weights: int | None, file_name: str
) -> _Choice:
    others = {} if weights is None else {weights: "the weights"}
    if options.answer is not None and not options.transpose:
        with suppress(UsageError):  # It may be a column of the metadata.
            answer = find_column(options.answer, types.names, "--compare")
            others |= {} if _says_id(types, answer) else {answer: "an answer"}
    named = _Named(
        find_columns(options.columns, types.names, "--columns"),
        set(find_columns(options.exclude, types.names, "--exclude")),
        find_columns(options.categories, types.names, "--categories"),
        others,
    )
    for column in named.categories:
        if column in named.excluded or column in types.list_lengths:
            cause = "is in --exclude too" if column in named.excluded else "holds lists"
            raise UsageError(f"--categories: the column {shown(types.names[column])} {cause}.")
    id_column, id_is_guess = _choose_id(types, options, named)
    if options.ids_only:
        return _Choice(id_column, id_is_guess, [], {}, {})
    return _Choice(
        id_column, id_is_guess, *_choose_features(types, options, named, id_column, file_name)
    )


def _choose_as_expected(
    types: ColumnTypes, options: Preparation, expected: Expected, file_name: str
) -> _Choice:
    """Give each column the role that it had in the model's table, whatever this one suggests."""
    old = expected.layout
    places = same_names(old.names, types.names)
    if options.id is None and old.id is not None and (place := places[old.id]) is not None:
        options = replace(options, id=_reference(types.names, place))
    known = {place for at, place in enumerate(places) if place is not None and at != old.id}
    if options.transpose:  # The columns are new points, but for those that were none before.
        others = known.difference(places[at] for at in old.features)
        named = _Named([], others, [], dict.fromkeys(known, ""))
        id_column, _ = _choose_id(types, options, named)
        named = named._replace(others={})
        return _Choice(
            id_column, False, *_choose_features(types, options, named, id_column, file_name)
        )
    new = Layout(types.names, types.has_header, None, [], types.list_lengths)
    features = find_features(old, new, file_name)
    id_column, id_is_guess = _choose_id(
        types, options, _Named(features, set(), [], dict.fromkeys(known, ""))
    )
    columns = np.repeat(features, [types.list_lengths.get(at, 1) for at in features]).tolist()
    kinds = {columns[at]: coding.kind for at, coding in expected.fitted.codings.items()}
    unused = set(range(len(types.names))).difference([id_column, *features])
    return _Choice(
        id_column,
        id_is_guess,
        features,
        dict(kinds),
        dict.fromkeys(sorted(unused), "not in the model"),
    )


def _reference(names: list[str], column: int) -> str:
    """Return how an option would name a column."""
    return names[column] if names.count(names[column]) == 1 else str(column + 1)


def _choose_features(
    types: ColumnTypes, options: Preparation, named: _Named, id_column: int | None, file_name: str
) -> tuple[list[int], dict[int, Kind | None], dict[int, str]]:
    """Return the features, the kinds of those that are text, and why each other is left out."""
    takes_text, are_alleles = _takes_text(options), options.metric == "alleles"
    reasons = dict.fromkeys(range(len(types.names)), "not chosen")
    for column in named.columns or range(len(types.names)):
        if column in named.excluded:
            reasons[column] = "excluded"
        elif named.columns:
            reasons[column] = ""
        else:
            reasons[column] = named.others.get(column) or _reason_to_leave_out(
                types, column, options
            )
    features = [at for at in named.columns or reasons if not reasons[at] and at != id_column]
    if not named.columns:
        features = _without_riders(features, types, reasons)
    features += [column for column in named.categories if column not in features]
    kinds: dict[int, Kind | None] = dict.fromkeys(named.categories, Kind.CATEGORY)
    for column in features:
        is_text = types.kinds[column] is ColumnType.TEXT
        if is_text and options.metric != "gower" and _is_date(types, options, column):
            kinds.setdefault(column, Kind.DATE)
        elif is_text and takes_text:
            kinds.setdefault(column, None if options.metric == "gower" else Kind.CATEGORY)
    _check_features(features, types, set(features) if are_alleles else kinds, file_name)
    if options.metric == "haversine" and not options.transpose:
        if named.columns and len(features) > 2:
            raise UsageError(
                "--metric haversine takes only a latitude and a longitude, but --columns names "
                f"{list_names([types.names[column] for column in features])}. Name those two."
            )
        features = _coordinates(features, types, file_name)
    used = {id_column, *features}
    unused = (column for column in reasons if column not in used)
    return features, kinds, {column: reasons[column] or "not chosen" for column in unused}


def _takes_text(options: Preparation) -> bool:
    return options.metric == "hamming" or (options.metric == "gower" and not options.transpose)


def _is_date(types: ColumnTypes, options: Preparation, column: int) -> bool:
    takes_dates = not options.transpose and options.metric not in ("haversine", "alleles")
    return takes_dates and column in types.dates


def _without_riders(features: list[int], types: ColumnTypes, reasons: dict[int, str]) -> list[int]:
    """Leave out bookkeeping, and what stands beside a lone column of lists, with `reasons`."""
    lists = [column for column in features if column in types.list_lengths]
    if len(lists) == 1:
        kept = [at for at in features if at in lists or types.kinds[at] is ColumnType.NESTED]
        reasons |= dict.fromkeys(set(features).difference(kept), "beside a list")
        return kept
    headings = [name.strip().lower() for name in types.names]
    for required, further in _BOOKKEEPING:
        if all(set(spellings.split()).intersection(headings) for spellings in required):
            words = " ".join([*required, further]).split()
            riders = {column for column, heading in enumerate(headings) if heading in words}
            if not riders.issuperset(features):
                reasons |= dict.fromkeys(riders, "bookkeeping")
                features = [column for column in features if column not in riders]
    return features


def _choose_id(types: ColumnTypes, options: Preparation, named: _Named) -> tuple[int | None, bool]:
    if options.id is not None:
        column = find_column(options.id, types.names, "--id")
        if column in named.columns or column in named.categories:
            option = "--columns" if column in named.columns else "--categories"
            raise UsageError(
                f"--id {options.id}: an id is never a feature. Take it out of {option}."
            )
        return column, False
    # Naming a column as a feature keeps it from becoming the id, if it can be a feature.
    takes_any = options.metric in ("gower", "hamming", "alleles")
    taken = {
        column
        for column in named.columns
        if takes_any
        or types.kinds[column] is ColumnType.NUMBERS
        or _is_date(types, options, column)
    }
    taken |= {
        *named.categories,
        *named.others,
        *types.list_lengths,
        *(at for at, kind in enumerate(types.kinds) if kind is ColumnType.NESTED),
    }
    free = [column for column in range(len(types.names)) if column not in taken]
    for column in free:
        if _says_id(types, column):
            return column, False
    if options.metric == "alleles" and (headed := loci.id_column(types, free)) is not None:
        return headed, False
    if distinct := types.distinct.difference(taken):
        return min(distinct), True
    return (0 if types.has_row_numbers and 0 not in taken else None), False


def is_id_name(name: str) -> bool:
    """Say if a heading calls its column an id."""
    return bool(_ID_NAME.fullmatch(name.strip()))


def _says_id(types: ColumnTypes, column: int) -> bool:
    name = types.names[column].strip()
    if types.kinds[column] is ColumnType.EMPTY and not types.first_row[column]:
        return False
    if column in types.index_columns:  # One level of several is no id by itself.
        return len(types.index_columns) == 1
    if not name:
        return all(kind is ColumnType.EMPTY for kind in islice(types.kinds, column))
    if name == "NO" and has_fraction(types.first_row[column]):  # Nitric oxide.
        return False
    return is_id_name(name) and column not in types.list_lengths


def _reason_to_leave_out(types: ColumnTypes, column: int, options: Preparation) -> str:
    kind, are_alleles = types.kinds[column], options.metric == "alleles"
    if kind is ColumnType.EMPTY and not are_alleles:
        return "empty"
    is_index = column in types.index_columns or (types.has_row_numbers and not column)
    if is_index or _says_id(types, column):
        return "an id"
    if _ANSWER_NAME.fullmatch(types.names[column].strip()):
        return "an answer"
    if are_alleles:
        return loci.reason_to_leave_out(types, column)
    return "text" if kind is ColumnType.TEXT and not _takes_text(options) else ""


def _check_features(
    features: list[int], types: ColumnTypes, texts: Container[int], file_name: str
) -> None:
    if not features:
        raise DataError(
            f"{file_name} has no numeric column to cluster among {list_names(types.names)}. "
            "Name the features with --columns, check --delimiter, or for text use --categories or "
            "--metric gower."
        )
    for column in features:
        if types.kinds[column] is ColumnType.NESTED:
            raise DataError(
                f"{file_name}, column {shown(types.names[column])} holds nested records or lists "
                "of lists. Flatten it, leave it out with --exclude, or name the features with -c."
            )
        if types.list_lengths.get(column) == 0:
            raise DataError(
                f"{file_name}, column {shown(types.names[column])} holds only empty lists."
            )
        if column not in texts and types.kinds[column] is ColumnType.TEXT:
            raise DataError(
                f"{file_name}, column {shown(types.names[column])} holds text, not numbers. "
                "Name it in --categories, take it out of --columns, or use --metric gower."
            )


def _coordinates(features: list[int], types: ColumnTypes, file_name: str) -> list[int]:
    names = types.names
    latitudes = [column for column in features if re.search(_LATITUDE, names[column])]
    longitudes = [column for column in features if re.search(_LONGITUDE, names[column])]
    if len(latitudes) == len(longitudes) == 1 and latitudes != longitudes:
        return latitudes + longitudes
    if sum(types.list_lengths.get(column, 1) for column in features) != 2:
        raise DataError(
            f"{file_name}: --metric haversine needs a latitude and a longitude, but the features "
            f"are {list_names([names[column] for column in features])}. Give --columns LAT,LON."
        )
    return sorted(features, key=lambda column: (column in longitudes) - (column in latitudes))
