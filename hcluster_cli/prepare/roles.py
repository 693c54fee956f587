"""Chooses the id column and the features."""

import re
from itertools import islice
from typing import NamedTuple

import numpy as np

from hcluster_cli.errors import DataError, UsageError
from hcluster_cli.io.table.cells import has_fraction, list_names, shown
from hcluster_cli.io.table.selection import find_column, find_columns

from .inference import ColumnType, ColumnTypes
from .options import Preparation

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
    features: list[int]
    numeric: np.ndarray
    textual: np.ndarray
    """Those two part the `features`."""
    feature_names: list[str]
    is_text: np.ndarray
    """These two have an entry for each number in a column of lists."""
    reasons: dict[int, str]
    """Why each other column is no feature."""
    left_out: dict[str, str]
    """The same by name, for the summary."""
    doubtful: list[int]
    """The columns, numeric features aside, whose type would change the roles if it were another."""


def choose_roles(types: ColumnTypes, options: Preparation, file_name: str) -> Roles:
    """Choose the id and the features, by the options and else by the columns' names and types."""
    named = find_columns(options.columns, types.names, "--columns")
    excluded = set(find_columns(options.exclude, types.names, "--exclude"))
    id_column, id_is_guess = _choose_id(types, options, named)
    features: list[int] = []
    reasons: dict[int, str] = {}
    if not options.ids_only:
        features, reasons = _choose_features(types, options, named, excluded, id_column, file_name)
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
    is_textual = np.array([types.kinds[column] is ColumnType.TEXT for column in features], bool)
    numeric, textual = (np.array(features, int)[chosen] for chosen in (~is_textual, is_textual))
    is_text = np.repeat(is_textual, [types.list_lengths.get(column) or 1 for column in features])
    doubtful = {at for at, reason in reasons.items() if reason in ("text", "empty")}
    doubtful.update(textual.tolist())
    if id_is_guess or id_column is None:  # Then any other column might hold the ids.
        doubtful = set(range(len(labels))).difference(numeric.tolist())
    doubtful = {column for column in doubtful if types.kinds[column] is not ColumnType.NESTED}
    return Roles(
        id_column,
        id_is_guess,
        features,
        numeric,
        textual,
        names,
        is_text,
        reasons,
        left_out,
        sorted(doubtful),
    )


def _choose_features(
    types: ColumnTypes,
    options: Preparation,
    named: list[int],
    excluded: set[int],
    id_column: int | None,
    file_name: str,
) -> tuple[list[int], dict[int, str]]:
    """Return the features, and why each column that is neither one nor the id is left out."""
    takes_text = options.metric == "gower" and not options.transpose
    reasons = dict.fromkeys(range(len(types.names)), "not chosen")
    for column in named or range(len(types.names)):
        if column in excluded:
            reasons[column] = "excluded"
        else:
            reasons[column] = "" if named else _reason_to_leave_out(types, column, takes_text)
    features = [at for at in named or reasons if not reasons[at] and at != id_column]
    if not named:
        features = _without_riders(features, types, reasons)
    _check_features(features, types, takes_text, file_name)
    if options.metric == "haversine" and not options.transpose:
        if named and len(features) > 2:
            raise UsageError(
                "--metric haversine takes only a latitude and a longitude, but --columns names "
                f"{list_names([types.names[column] for column in features])}. Name those two."
            )
        features = _coordinates(features, types, file_name)
    used = {id_column, *features}
    unused = (column for column in reasons if column not in used)
    return features, {column: reasons[column] or "not chosen" for column in unused}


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


def _choose_id(
    types: ColumnTypes, options: Preparation, named: list[int]
) -> tuple[int | None, bool]:
    if options.id is not None:
        column = find_column(options.id, types.names, "--id")
        if column in named:
            raise UsageError(
                f"--id {options.id}: an id is never a feature. Take it out of --columns."
            )
        return column, False
    # Naming a column as a feature keeps it from becoming the id, if it can be a feature.
    is_gower = options.metric == "gower"
    taken = {column for column in named if is_gower or types.kinds[column] is ColumnType.NUMBERS}
    taken |= {
        *types.list_lengths,
        *(at for at, kind in enumerate(types.kinds) if kind is ColumnType.NESTED),
    }
    free = [column for column in range(len(types.names)) if column not in taken]
    for column in free:
        if _says_id(types, column):
            return column, False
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


def _reason_to_leave_out(types: ColumnTypes, column: int, takes_text: bool) -> str:
    kind = types.kinds[column]
    if kind is ColumnType.EMPTY:
        return "empty"
    is_index = column in types.index_columns or (types.has_row_numbers and not column)
    if is_index or _says_id(types, column):
        return "an id"
    if _ANSWER_NAME.fullmatch(types.names[column].strip()):
        return "an answer"
    return "text" if kind is ColumnType.TEXT and not takes_text else ""


def _check_features(
    features: list[int], types: ColumnTypes, takes_text: bool, file_name: str
) -> None:
    if not features:
        raise DataError(
            f"{file_name} has no numeric column to cluster among {list_names(types.names)}. "
            "Name the features with --columns, check --delimiter, or use --metric gower for text."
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
        if not takes_text and types.kinds[column] is ColumnType.TEXT:
            raise DataError(
                f"{file_name}, column {shown(types.names[column])} holds text, not numbers. "
                "Take it out of --columns, or use --metric gower."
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
