"""Chooses the id column and the features."""

import re
from dataclasses import dataclass
from itertools import islice

from hcluster_cli.errors import DataError, UsageError
from hcluster_cli.io.table.cells import has_fraction, shown
from hcluster_cli.io.table.table import list_names

from .inference import ColumnType, ColumnTypes
from .options import Preparation

_ID_NAME = re.compile(
    r"#|#?(?i:id|name|no\.?|nr\.?|index|idx|row[ _.]?names?|unnamed: 0(\.\d+)?"
    r"|.*[ _.-]id|id[ _.-].*|(customer|user|sample|patient|subject|gene|item|product|row)id)"
    r"|.*[a-z](ID|Id)"
)
_ANSWER_NAME = re.compile(r"label|class|target|cluster(_\d+|_h[-+.\de]+)*", re.IGNORECASE)
_LATITUDE = re.compile(r"(?<![a-z])lat(?![a-z])|latitude", re.IGNORECASE)
_LONGITUDE = re.compile(r"(?<![a-z])(lon|lng|long)(?![a-z])|longitude", re.IGNORECASE)


@dataclass(frozen=True)
class Roles:
    """Columns by position from 0."""

    id: int | None
    id_is_guess: bool
    """Whether it was chosen only because its values were distinct."""
    features: list[int]
    categorical: list[bool]
    feature_names: list[str]
    left_out: dict[str, str]


def choose_roles(types: ColumnTypes, options: Preparation, file_name: str) -> Roles:
    """Choose the id and the features, by the options and else by the columns' names and types."""
    named = _find_columns(options.columns, types.names, "--columns")
    excluded = set(_find_columns(options.exclude, types.names, "--exclude"))
    takes_text = options.metric == "gower" and not options.transpose
    id_column, id_is_guess = _choose_id(types, options, named)
    if options.ids_only:
        return Roles(id_column, id_is_guess, [], [], [], {})
    reasons = {}
    for column in named or range(len(types.names)):
        if column in excluded:
            reasons[column] = "excluded"
        else:
            reasons[column] = "" if named else _reason_to_leave_out(types, column, takes_text)
    features = [column for column, reason in reasons.items() if not reason and column != id_column]
    _check_features(features, types, takes_text, file_name)
    if options.metric == "haversine" and not options.transpose:
        if named and len(features) > 2:
            raise UsageError(
                "--metric haversine takes only a latitude and a longitude, but --columns names "
                f"{list_names([types.names[column] for column in features])}. Name those two."
            )
        features = _coordinates(features, types.names, file_name)
    used = {id_column, *features}
    labels = [name or f"column_{column + 1}" for column, name in enumerate(types.names)]
    left_out = {
        labels[column]: reasons.get(column) or "not chosen"
        for column, name in enumerate(types.names)
        if column not in used and (name or types.kinds[column] is not ColumnType.EMPTY)
    }
    categorical = [types.kinds[column].is_text for column in features]
    names = [labels[column] for column in features]
    return Roles(id_column, id_is_guess, features, categorical, names, left_out)


def _choose_id(
    types: ColumnTypes, options: Preparation, named: list[int]
) -> tuple[int | None, bool]:
    if options.id is not None:
        column = _find_column(options.id, types.names, "--id")
        if column in named:
            raise UsageError(
                f"--id {options.id}: an id is never a feature. Take it out of --columns."
            )
        return column, False
    # Naming a column as a feature keeps it from becoming the id, if it can be a feature.
    is_gower = options.metric == "gower"
    taken = {column for column in named if is_gower or types.kinds[column] is ColumnType.NUMBERS}
    free = [column for column in range(len(types.names)) if column not in taken]
    for column in free:
        if _says_id(types, column):
            return column, False
    distinct = [column for column in free if types.kinds[column] is ColumnType.DISTINCT_TEXT]
    return (distinct[0], True) if distinct else (None, False)


def _says_id(types: ColumnTypes, column: int) -> bool:
    name = types.names[column].strip()
    if types.kinds[column] is ColumnType.EMPTY and not types.first_row[column]:
        return False
    if not name:
        return all(kind is ColumnType.EMPTY for kind in islice(types.kinds, column))
    if name == "NO" and has_fraction(types.first_row[column]):  # Nitric oxide.
        return False
    return bool(_ID_NAME.fullmatch(name))


def _reason_to_leave_out(types: ColumnTypes, column: int, takes_text: bool) -> str:
    kind = types.kinds[column]
    if kind is ColumnType.EMPTY:
        return "empty"
    if _says_id(types, column):
        return "an id"
    if _ANSWER_NAME.fullmatch(types.names[column].strip()):
        return "an answer"
    return "" if kind is ColumnType.NUMBERS or takes_text else "text"


def _check_features(
    features: list[int], types: ColumnTypes, takes_text: bool, file_name: str
) -> None:
    if not features:
        raise DataError(
            f"{file_name} has no numeric column to cluster among {list_names(types.names)}. "
            "Name the features with --columns, check --delimiter, or use --metric gower for text."
        )
    for column in features:
        if not takes_text and types.kinds[column].is_text:
            raise DataError(
                f"{file_name}, column {shown(types.names[column])} holds text, not numbers. "
                "Take it out of --columns, or use --metric gower."
            )


def _coordinates(features: list[int], names: list[str], file_name: str) -> list[int]:
    latitudes = [column for column in features if _LATITUDE.search(names[column])]
    longitudes = [column for column in features if _LONGITUDE.search(names[column])]
    if len(latitudes) == len(longitudes) == 1 and latitudes != longitudes:
        return latitudes + longitudes
    if len(features) != 2:
        raise DataError(
            f"{file_name}: --metric haversine needs a latitude and a longitude, but the features "
            f"are {list_names([names[column] for column in features])}. Give --columns LAT,LON."
        )
    return sorted(features, key=lambda column: (column in longitudes) - (column in latitudes))


def _find_columns(lists: tuple[str, ...], names: list[str], option: str) -> list[int]:
    """Find the columns of comma lists. A name that itself holds a comma is taken whole."""
    wanted = [part for text in lists for part in ([text] if text in names else text.split(","))]
    return list(dict.fromkeys(c for part in wanted for c in _find_range(part, names, option)))


def _find_range(text: str, names: list[str], option: str) -> range:
    ends = re.fullmatch(r"([0-9]{1,9})(?:-|\.\.)([0-9]{1,9})", text)
    if ends and text not in names and 1 <= int(ends[1]) <= int(ends[2]) <= len(names):
        return range(int(ends[1]) - 1, int(ends[2]))
    column = _find_column(text, names, option)
    return range(column, column + 1)


def _find_column(text: str, names: list[str], option: str) -> int:
    name = text if text in names else text.strip()
    if names.count(name) > 1:
        raise UsageError(
            f"{option} {shown(text)}: several columns have this name. Give a position."
        )
    if name in names:
        return names.index(name)
    if re.fullmatch("[0-9]{1,9}", name) and 1 <= int(name) <= len(names):
        return int(name) - 1
    raise UsageError(
        f"{option} {shown(text)}: no such column. "
        f"Give a position from 1 to {len(names)}, or one of {list_names(names)}."
    )
