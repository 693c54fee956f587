"""A workbook's sheet as CSV, since it has titles and gaps as text does."""

import csv
import io
from typing import Any

from hcluster_cli.errors import DataError, UsageError

from ..extras import require_extra
from ..source import Source
from ..table.cells import list_names, shown


def read_sheet(source: Source, sheet: str | None) -> tuple[bytes, list[int]]:
    """Return a sheet as CSV, and the columns in which it stores no number."""
    require_extra("python_calamine", f"{source.name} is a workbook. Reading it")
    from python_calamine import CalamineWorkbook

    with source.open() as file:
        try:
            workbook = CalamineWorkbook.from_filelike(file)
            name = _sheet_name(workbook.sheet_names, sheet, source.name)
            cells = workbook.get_sheet_by_name(name)
            rows, (margin, _) = cells.to_python(), cells.start or (0, 0)
        except BaseException as error:
            if isinstance(error, Exception | KeyboardInterrupt):
                raise
            raise ValueError(error) from None  # A panic in the library is no Exception.
    if not rows:
        raise DataError(
            f"{source.name}: the sheet {shown(name)} is empty. Name another with --sheet."
        )
    text = io.StringIO()
    text.write("\n" * margin)  # A line's number is then that of the sheet's row.
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(_cell, row) for row in rows)
    columns = enumerate(zip(*rows, strict=True))
    words = [at for at, cells in columns if {int, float}.isdisjoint(map(type, cells))]
    return text.getvalue().encode(), words


def _sheet_name(names: list[str], wanted: str | None, file_name: str) -> str:
    if wanted is None or wanted in names:
        return wanted or names[0]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise UsageError(
        f"--sheet {shown(wanted)}: {file_name} has no such sheet. Give a position from 1 to "
        f"{len(names)}, or one of {list_names(names)}."
    )


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).upper()
    return (
        int(value)
        if isinstance(value, float) and value.is_integer() and abs(value) < 1e16
        else value
    )
