"""Sanity checks, for tables that read without fault and still may not be the points meant."""

import re

import numpy as np

from hcluster_cli.errors import DataError
from hcluster_cli.io.table.cells import has_fraction, list_names, shown
from hcluster_cli.runtime.work import Work

from .inference import FEWEST_COUNTED
from .matrices import CORNER, refuse_matrix
from .reader import Parsed, Reader
from .totals import Ending, is_total, totals_error

# With a smaller share of numbers, a column of text is plainly text.
_MIXED_SHARE = 0.05


class Suspicions:
    """Takes a table's rows in order, and then says what it seems to be if not a table of points."""

    def __init__(self, reader: Reader) -> None:
        self._reader, self._rows = reader, 0
        self._ending = Ending(reader.tables[0])
        self._totals: DataError | None = None
        self._corner: list[np.ndarray] = []
        self._counters, self._origins = np.zeros(0, int), np.zeros(0)

    def add(self, parsed: Parsed) -> None:
        """Take the next rows."""
        if parsed.table is not self._ending.table:
            self._totals = self._totals or totals_error(self._reader, self._ending)
            self._ending = Ending(parsed.table)
        self._ending.add(parsed)
        values = parsed.numbers
        if self._rows < CORNER:
            self._corner.append(values[: CORNER - self._rows, :CORNER].astype(float))
        if not self._rows and len(values):
            self._counters = np.flatnonzero(
                (values[0] == np.round(values[0])) & (np.abs(values[0]) < 2**53)
            )
            self._origins = values[0, self._counters].astype(float)
        for rows in (values[:2], values):  # Two rows rule out nearly every column.
            steps = np.arange(self._rows, self._rows + len(rows))[:, None]
            counts = (rows[:, self._counters] - steps == self._origins).all(axis=0)
            self._counters, self._origins = self._counters[counts], self._origins[counts]
        self._rows += len(values)

    def refuse(self) -> None:
        """Refuse totals and a matrix of distances, unless the user calls them points."""
        reader, names = self._reader, self._reader.roles.feature_names
        if reader.options.points or reader.options.metric == "alleles":
            return
        if error := self._totals or totals_error(reader, self._ending):
            raise error
        if self._rows == len(names) and not len(reader.roles.textual) and not reader.expected:
            refuse_matrix(np.concatenate(self._corner), reader.name)
        if reader.options.transpose and is_total(names[-1]):
            raise DataError(
                f"{reader.name}, column {shown(names[-1])}: this looks like totals, not a point. "
                "Leave it out with --exclude, or give --points to cluster it too."
            )

    def warn(self, work: Work) -> None:
        """Warn of each feature that only counts the rows."""
        roles = self._reader.roles
        has_others = len(roles.feature_names) > 1 and not self._reader.options.transpose
        if self._rows < FEWEST_COUNTED or not has_others or self._reader.expected:
            return
        for feature in np.flatnonzero(~roles.is_text)[self._counters]:
            work.warn(
                f"Column {shown(roles.feature_names[feature])} only counts the rows, yet it is a "
                "feature. Make it the id with --id, or leave it out with --exclude."
            )


def warn_of_mixed_columns(reader: Reader, tally: np.ndarray, work: Work) -> None:
    """Warn of the columns that are left out for being text, though they may have been meant."""
    roles, types, mixed = reader.roles, reader.types, []
    if reader.options.metric == "alleles":
        _warn_of_non_loci(reader, work)
        return
    for column, (numbers, words) in zip(roles.doubtful, tally.T.tolist(), strict=True):
        if roles.reasons.get(column) == "text":
            first = types.first_row[column]
            has_numbers = numbers >= _MIXED_SHARE * (numbers + words) or has_fraction(first)
            mixed += [types.names[column]] if has_numbers else []
    if mixed:
        work.warn(
            f"{list_names(mixed)} {'is' if len(mixed) == 1 else 'are'} left out, being mostly "
            "text. Name codes for missing numbers with --na, compare text with --categories, "
            "or confirm this with --exclude."
        )


def _warn_of_non_loci(reader: Reader, work: Work) -> None:
    """Warn of the columns of text that might name alleles after all, since they have a digit."""
    types = reader.types
    texts = (column for column, reason in reader.roles.reasons.items() if reason == "text")
    names = [types.names[at] for at in texts if re.fullmatch(r"\w*\d\w*", types.first_row[at])]
    if names:
        work.warn(
            f"{list_names(names)} {'is' if len(names) == 1 else 'are'} left out, having neither "
            "numbers nor hashes. Name the loci with --columns, or confirm this with --exclude."
        )
