"""Which columns of a table of allele calls are its loci, and which is its id."""

import re
from collections.abc import Sequence

from hcluster_cli.errors import DataError
from hcluster_cli.io.table.cells import is_call, shown

from .inference import ColumnType, ColumnTypes
from .options import Preparation

_ISOLATE = r"(?i)#?(file|file ?name|sample|isolate|strain|genome|assembly|accession|key)s?"
_SEQUENCE_TYPE = r"(?i)#?((cg|wg|r|ml)?st|cc|clonal[ _]complex|hc\d+( .*)?)"


def id_column(types: ColumnTypes, free: Sequence[int]) -> int | None:
    """Return the first of the `free` columns that is headed as typing tools head their ids."""
    for column in free:
        name = types.names[column].strip()
        if re.fullmatch(_ISOLATE, name) or (not column and re.fullmatch(_SEQUENCE_TYPE, name)):
            return column
    return None


def reason_to_leave_out(types: ColumnTypes, column: int) -> str:
    """Say why a column that is no id is no locus either, or return "" if it is one.

    A locus counts even if no row has it. Words are alleles only in a table that is mostly words.
    """
    name, kind = types.names[column].strip(), types.kinds[column]
    if re.fullmatch(_SEQUENCE_TYPE, name) or re.fullmatch(_ISOLATE, name):
        return "no locus"
    if kind is ColumnType.TEXT:
        return "" if types.is_mostly_text else "text"
    return "empty" if kind is ColumnType.EMPTY and not name else ""


def check_layout(types: ColumnTypes, options: Preparation, file_name: str) -> None:
    """Refuse calls in lists, and a row of calls whose codes have passed for headings."""
    for column in types.list_lengths:
        raise DataError(
            f"{file_name}, column {shown(types.names[column])} holds lists, and --metric alleles "
            "needs a column for each locus."
        )
    for name in types.names if options.table.header is None else ():
        if is_call(name) and any(map(str.isdigit, types.names)):
            raise DataError(
                f"{file_name}: the header has {shown(name)}, which is an allele call. Give "
                "--no-header if the table has none."
            )
