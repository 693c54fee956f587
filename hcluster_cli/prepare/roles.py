"""Chooses the id column and the features."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import islice

from hcluster_cli.errors import DataError, UsageError
from hcluster_cli.formats.table.cells import has_fraction, shown
from hcluster_cli.formats.table.table import list_names
from hcluster_cli.prepare.options import InputOptions
from hcluster_cli.prepare.survey import Kind, Survey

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


def choose_roles(survey: Survey, options: InputOptions, file_name: str) -> Roles:
    named = _find_columns(options.columns, survey.names, "--columns")
    excluded = set(_find_columns(options.exclude, survey.names, "--exclude"))
    takes_text = options.metric == "gower" and not options.transpose
    id_column, id_is_guess = _choose_id(survey, options, named)
    if options.ids_only:
        return Roles(id_column, id_is_guess, [], [], [], {})
    reasons = {}
    for column in named or range(len(survey.names)):
        if column in excluded:
            reasons[column] = "excluded"
        elif not named:
            reasons[column] = _reason_to_leave_out(survey, column, takes_text)
        else:
            reasons[column] = ""
    features = [column for column, reason in reasons.items() if not reason and column != id_column]
    _check_features(features, survey, takes_text, file_name)
    if options.metric == "haversine" and not options.transpose:
        if named and len(features) > 2:
            raise UsageError(
                "--metric haversine takes only a latitude and a longitude, but --columns names "
                f"{list_names([survey.names[column] for column in features])}. Name those two."
            )
        features = _coordinates(features, survey.names, file_name)
    used = {id_column, *features}
    labels = [name or f"column_{column + 1}" for column, name in enumerate(survey.names)]
    left_out = {
        labels[column]: reasons.get(column) or "not chosen"
        for column, name in enumerate(survey.names)
        if column not in used and (name or survey.kinds[column] is not Kind.EMPTY)
    }
    categorical = [survey.kinds[column] in (Kind.TEXT, Kind.DISTINCT_TEXT) for column in features]
    names = [labels[column] for column in features]
    return Roles(id_column, id_is_guess, features, categorical, names, left_out)


def _choose_id(survey: Survey, options: InputOptions, named: list[int]) -> tuple[int | None, bool]:
    if options.id is not None:
        column = _find_column(options.id, survey.names, "--id")
        if column in named:
            raise UsageError(
                f"--id {options.id}: an id is never a feature. Take it out of --columns."
            )
        return column, False
    # Naming a column as a feature keeps it from becoming the id, if it can be a feature.
    taken = {
        column
        for column in named
        if options.metric == "gower" or survey.kinds[column] is Kind.NUMBERS
    }
    free = [column for column in range(len(survey.names)) if column not in taken]
    for column in free:
        if _says_id(survey, column):
            return column, False
    return next(
        (column for column in free if survey.kinds[column] is Kind.DISTINCT_TEXT), None
    ), True


def _says_id(survey: Survey, column: int) -> bool:
    name = survey.names[column].strip()
    if survey.kinds[column] is Kind.EMPTY and not survey.first_row[column]:
        return False
    if not name:
        return all(kind is Kind.EMPTY for kind in islice(survey.kinds, column))
    if name == "NO" and has_fraction(survey.first_row[column]):  # Nitric oxide.
        return False
    return bool(_ID_NAME.fullmatch(name))


def _reason_to_leave_out(survey: Survey, column: int, takes_text: bool) -> str:
    kind = survey.kinds[column]
    if kind is Kind.EMPTY:
        return "empty"
    if _says_id(survey, column):
        return "an id"
    if _ANSWER_NAME.fullmatch(survey.names[column].strip()):
        return "an answer"
    return "" if kind is Kind.NUMBERS or takes_text else "text"


def _check_features(features: list[int], survey: Survey, takes_text: bool, file_name: str) -> None:
    if not features:
        raise DataError(
            f"{file_name} has no numeric column to cluster among {list_names(survey.names)}. "
            "Name the features with --columns, check --delimiter, or use --metric gower for text."
        )
    for column in features:
        if not takes_text and survey.kinds[column] in (Kind.TEXT, Kind.DISTINCT_TEXT):
            raise DataError(
                f"{file_name}, column {shown(survey.names[column])} holds text, not numbers. "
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
    """A name that holds a comma is taken whole."""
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
