"""The error for a missing cell that the rule for them does not deal with."""

import numpy as np

from hcluster_cli.errors import DataError
from hcluster_cli.io.table.cells import shown

from .reader import Parsed, Reader


def missing_error(reader: Reader, parsed: Parsed) -> DataError | None:
    """Return the error for the first such cell in these rows, if they have one."""
    rule, roles = reader.options.missing, reader.roles
    if rule == "mean" and roles.id is not None:
        for row in np.flatnonzero(np.isnan(parsed.numbers).all(axis=1)).tolist():
            if not _cell(parsed, row, roles.id):
                return DataError(
                    f"{parsed.table.row_place(parsed.grid.lines[row])}: a row with no id and no "
                    "values, such as a row of units. Remove it, or give --missing drop."
                )
    if rule == "error" and (is_missing := np.isnan(parsed.numbers)).any():
        lengths = [reader.types.list_lengths.get(column, 1) for column in roles.numeric.tolist()]
        return _error(
            parsed, is_missing, np.repeat(roles.numeric, lengths), "drop, mean or pairwise"
        )
    if rule in ("error", "mean") and len(roles.textual):
        is_missing = reader.categories(parsed.grid) == np.array(None)
        if is_missing.any():
            return _error(
                parsed, is_missing, roles.textual, "drop or pairwise (a category has no mean)"
            )
    return None


def _cell(parsed: Parsed, row: int, column: int) -> str:
    return parsed.grid.rows(row, row + 1).strings([column])[0, 0]


def _error(parsed: Parsed, is_missing: np.ndarray, columns: np.ndarray, rules: str) -> DataError:
    row, index = divmod(int(is_missing.argmax()), len(columns))
    cell = _cell(parsed, row, columns[index])
    return DataError(
        f"{parsed.table.place(parsed.grid.lines[row], columns[index])}: a missing value "
        f"({shown(cell) if cell else 'an empty cell'}). "
        f"Give --missing {rules}, or leave the column out with --exclude."
    )
