"""A workbook's sheet as CSV, since it has titles and gaps as text does."""

import csv
import io
import posixpath
import re
import zipfile
from functools import reduce
from typing import Any, BinaryIO
from xml.etree import ElementTree

from hcluster_cli.errors import DataError, UsageError

from ..extras import require_extra
from ..source import Source
from ..table.cells import list_names, shown

_ERROR_CELL = rb'<c r="([A-Z]+)(\d+)"[^>]*t="e"[^>]*>(?:(?!</c>).)*?<v>([^<]*)</v>'
_BARE_FORMULA = (
    rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f(?:[^>]*/>|[^>]*>[^<]*</f>)(?:<v ?/>|<v></v>|</c>)'
)


class _Error(str):
    """A cell such as #DIV/0!, which stands where a number was meant."""


def read_sheet(source: Source, sheet: str | None) -> tuple[bytes, list[int]]:
    """Return a sheet as CSV, and the columns in which it stores no number."""
    require_extra("python_calamine", f"{source.name} is a workbook. Reading it")
    from python_calamine import CalamineWorkbook

    with source.open() as file:
        try:
            workbook = CalamineWorkbook.from_filelike(file)
            name = _sheet_name(workbook.sheet_names, sheet, source.name)
            cells = workbook.get_sheet_by_name(name)
            rows, (margin, indent) = cells.to_python(), cells.start or (0, 0)
            errors = _error_cells(file, name, source.name)
        except BaseException as error:
            if isinstance(error, Exception | KeyboardInterrupt):
                raise
            raise ValueError(error) from None  # A panic in the library is no Exception.
    if not rows:
        raise DataError(
            f"{source.name}: the sheet {shown(name)} is empty. Name another with --sheet."
        )
    for (row, column), shown_as in errors.items():
        rows[row - margin][column - indent] = _Error(shown_as)
    text = io.StringIO()
    text.write("\n" * margin)  # A line's number is then that of the sheet's row.
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(_cell, row) for row in rows)
    columns = enumerate(zip(*rows, strict=True))
    words = [at for at, cells in columns if {int, float, _Error}.isdisjoint(map(type, cells))]
    return text.getvalue().encode(), words


def _error_cells(file: BinaryIO, sheet: str, name: str) -> dict[tuple[int, int], str]:
    """Find the cells of an .xlsx sheet that hold errors, and refuse a formula without a value.

    The library gives both as empty cells, which would pass for missing values.
    """
    archive = zipfile.ZipFile(file) if zipfile.is_zipfile(file) else None
    if not archive or "xl/workbook.xml" not in archive.namelist():
        return {}
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).findall(".//{*}sheet")
    (entry,) = (own.attrib for own in sheets if own.get("name") == sheet)
    (key,) = (value for attribute, value in entry.items() if attribute.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    (target,) = (link.attrib["Target"] for link in links if link.get("Id") == key)
    xml = archive.read(posixpath.join("/xl", target).lstrip("/"))
    if formula := b"<f" in xml and re.search(_BARE_FORMULA, xml):
        raise DataError(
            f"{name}, cell {formula[1].decode()}: a formula without its value. Open the workbook "
            "in a spreadsheet program and save it."
        )
    errors = {}
    for letters, row, text in re.findall(_ERROR_CELL, xml) if b't="e"' in xml else ():
        column = reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)
        errors[int(row) - 1, column - 1] = text.decode()
    return errors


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
