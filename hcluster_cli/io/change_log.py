"""The log of changes, which is a stored format. Its bytes stay, and a run only adds lines."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from hcluster_cli.dendrogram.changes import KINDS, Changes
from hcluster_cli.errors import DataError
from hcluster_cli.runtime.work import Work

from . import arrow, kinds
from .read_back import DIGITS, folded_header, open_written, read_cells
from .source import Source
from .text import cells_of, delimited_bytes, header_row
from .writing import block_slices

COLUMNS = ("run", "cut", "cluster", "change", "from", "size", "added")
_BYTES_PER_READ = 1 << 20


class Logged(NamedTuple):
    """What a log says of one cut."""

    highest: int
    clusters: np.ndarray
    sizes: np.ndarray
    """These two are the lines of the log's last run."""


NOTHING_LOGGED = Logged(0, np.zeros(0, np.int64), np.zeros(0, np.int64))


@dataclass(frozen=True)
class ChangeLog:
    """A log as it stands."""

    delimiter: str
    cuts: Mapping[str, Logged]
    last_run: int = 0
    header: tuple[str, ...] = COLUMNS
    source: Source | None = None
    """None for a log that has yet to be begun."""

    def of_cut(self, name: str) -> Logged:
        """Return what has been logged under a cut's heading."""
        return self.cuts.get(name, NOTHING_LOGGED)


def read_log(source: Source, work: Work) -> ChangeLog:
    """Read a log, or refuse a file that is none."""
    table = open_written(source, "change") if source.kind == kinds.TEXT else None
    header = folded_header(table) if table else []
    if not table or not table.delimiter or any(header.count(name) != 1 for name in COLUMNS):
        raise DataError(
            f"{source.name} is not a log of changes, which is text with the columns "
            f"{','.join(COLUMNS)}. Give --changes another file."
        )
    at = {name: header.index(name) for name in COLUMNS}
    cells = read_cells(table, list(at.values()), work)
    cells.require(at["cut"], "cluster(_[^ ]+)?", "the heading of a cut")
    cells.require(at["change"], "|".join(KINDS), f"one of {', '.join(KINDS)}")
    cells.require(at["from"], f"({DIGITS}( {DIGITS})*)?", "a list of cluster numbers")
    runs, clusters, sizes = (cells.whole_numbers(at[name]) for name in ("run", "cluster", "size"))
    highest = np.maximum(clusters, _highest_sources(cells.columns[at["from"]]))
    codes, names = arrow.distinct(cells.columns[at["cut"]])
    highest_of_cut = np.zeros(len(names), np.int64)
    np.maximum.at(highest_of_cut, codes, highest)
    last_run = int(runs.max(initial=0))
    latest, cuts = np.flatnonzero(runs == last_run), {}
    for code, name in enumerate(names):
        lines = latest[codes[latest] == code]
        cuts[name] = Logged(int(highest_of_cut[code]), clusters[lines], sizes[lines])
    return ChangeLog(table.delimiter, cuts, last_run, tuple(header), source)


def _highest_sources(cells: pa.Array) -> np.ndarray:
    """Return the highest number in each cell of `from`, or 0."""
    cells = arrow.call("if_else", arrow.call("equal", cells, ""), "0", cells)
    lists = arrow.call("split_pattern", cells, options=arrow.compute.SplitPatternOptions(" "))
    numbers = arrow.to_numpy(arrow.cast(lists.values, pa.int64()))
    return np.maximum.reduceat(numbers, arrow.to_numpy(lists.offsets)[:-1])


def log_bytes(log: ChangeLog, changes: Mapping[str, Changes], work: Work) -> Iterator[bytes]:
    """Yield the log with a further run, whose lines take the layout of those before them."""
    header = header_row(COLUMNS, log.delimiter)
    line_end, last = b"\n", b""
    for read in log.source.reads("utf-8", _BYTES_PER_READ) if log.source else [header]:
        if not last and b"\r" in read:
            line_end = b"\r\n" if b"\r\n" in read else b"\r"
        last = read[-1:]
        yield read
    if last not in b"\r\n":
        yield line_end
    for cut, own in changes.items():
        columns, count = _columns(log.last_run + 1, cut, own), len(own.cluster)
        empty = pa.nulls(count, arrow.TEXT)
        for rows in block_slices(count, len(log.header), work):
            block = [columns.get(name, empty)[rows] for name in log.header]
            yield delimited_bytes(block, log.delimiter).replace(b"\n", line_end)


def _columns(run: int, cut: str, changes: Changes) -> dict[str, pa.Array]:
    count = len(changes.cluster)
    sources = pa.LargeListArray.from_arrays(
        arrow.from_numpy(changes.offsets), cells_of(arrow.from_numpy(changes.sources))
    )
    columns = (
        arrow.from_numpy(np.full(count, run)),
        arrow.call("take", arrow.from_strings([cut]), np.zeros(count, np.int64)),
        arrow.from_numpy(changes.cluster),
        arrow.call("take", arrow.from_strings(KINDS), changes.kind),
        arrow.call("binary_join", sources, " "),
        arrow.from_numpy(changes.size),
        arrow.from_numpy(changes.added),
    )
    return dict(zip(COLUMNS, columns, strict=True))
