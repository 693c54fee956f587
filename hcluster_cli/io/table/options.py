"""What the user says about a table's text, and the limits on its size."""

from dataclasses import dataclass

BLANKS = " "
"""As a delimiter: any run of spaces and tabs."""
MAX_COLUMNS = 2_000_000
MAX_LINE_BYTES = 64 << 20


@dataclass(frozen=True)
class TableOptions:
    """None means: work it out from the file."""

    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None
    skip_rows: int = 0
    encoding: str = "utf-8"
