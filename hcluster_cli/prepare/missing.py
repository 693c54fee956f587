"""The error for a missing cell that the rule for them does not deal with."""

import numpy as np

from hcluster_cli.choices import FILLING_RULES
from hcluster_cli.errors import DataError
from hcluster_cli.io.table.cells import shown

from .categories import Kind
from .fitted import may_be_missing
from .reader import Parsed, Reader


def missing_error(reader: Reader, parsed: Parsed) -> DataError | None:
    """Return the error for the first such cell in these rows, if they have one."""
    rule, roles = reader.options.missing, reader.roles
    if rule in FILLING_RULES and roles.id is not None and len(roles.numeric):
        for row in np.flatnonzero(np.isnan(parsed.numbers).all(axis=1)).tolist():
            if not _cell(parsed, row, roles.id):
                return DataError(
                    f"{parsed.table.row_place(parsed.grid.lines[row])}: a row with no id and no "
                    "values, such as a row of units. Remove it, or give --missing drop."
                )
    # Only the top rows count, and alleles count by the row. Both are checked later.
    if reader.options.top_rows or reader.options.metric == "alleles":
        return None
    if rule == "error" and (is_missing := np.isnan(parsed.numbers)).any():
        columns = roles.feature_columns[~roles.is_text]
        return _error(parsed, is_missing, columns, "drop, mean, median or pairwise")
    if len(roles.textual):
        is_category = np.array([own.kind is not Kind.DATE for own in roles.text_features])
        is_missing = (parsed.texts.codes < 0) & ~may_be_missing(reader.options, is_category)
        if is_missing.any():
            rules = "drop" if reader.options.level_value else "drop or pairwise"
            return _error(parsed, is_missing, roles.textual, f"{rules} (a category has no mean)")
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
