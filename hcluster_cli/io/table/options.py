"""What the user says about a table's file, and the limits on its size."""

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
    quote: str | None = None
    """Empty for no quoting. If it is not given it is `"`, and a stray one is looked out for."""
    na: tuple[str, ...] = ()
    """Further spellings of a missing cell."""
    sheet: str | None = None

    @property
    def quote_mark(self) -> str:
        """Return the mark that quotes a cell, which is empty if none does."""
        return '"' if self.quote is None else self.quote
