"""The first pass over a table, which parses every row and checks what no one chunk can show."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from hcluster_cli.errors import DataError
from hcluster_cli.io.table.chunks import Chunk, Position
from hcluster_cli.io.table.numbers import CellError
from hcluster_cli.runtime.work import Work

from .inference import FEWEST_COUNTED, ColumnTypes, counts_from, kinds_of, tally_of
from .missing import missing_error
from .reader import Parsed, Reader, judged_reader
from .sanity import Suspicions, warn_of_mixed_columns
from .survey import Survey

Value = TypeVar("Value")


class Scanned(NamedTuple):
    """One chunk."""

    resumes: Position | None
    """Where it starts, if reading can start there."""
    parsed: Parsed
    is_sound: bool
    """Whether no missing cell so far will make the scan fail at its end."""


class _MisjudgedError(Exception):
    """The rows contradict the reader. Its `types` are the corrected ones, if they are known."""

    def __init__(self, types: ColumnTypes | None = None) -> None:
        self.types = types


def scan(
    reader: Reader,
    collect: Callable[[Reader, Iterator[Scanned]], Value],
    most_ids: float,
    work: Work,
) -> tuple[Reader, Value]:
    """Hand all chunks to `collect`, and again whenever they show that the reader was mistaken.

    Return the reader that has held, and what was collected with it. A guessed id is compared
    over the first `most_ids` rows.
    """
    while True:
        try:
            return reader, collect(reader, _checked_chunks(reader, most_ids, work))
        except CellError:
            if reader.is_surveyed:
                raise
            types = None
        except _MisjudgedError as misjudged:
            types = misjudged.types
        survey = Survey(reader.tables, work, is_whole=reader.is_surveyed or types is None)
        reader = judged_reader(survey, reader.options, reader.expected, types)


class _IdCheck:
    """Takes the rows in order, and tells whether a column that was guessed to hold ids does."""

    def __init__(self, reader: Reader, most_ids: float) -> None:
        self._types, self._roles, self._most = reader.types, reader.roles, most_ids
        self._hashes = [np.array([hash("")])]  # A blank is no id.
        self._is_numbered, self.rows = reader.types.has_row_numbers, 0

    def add(self, parsed: Parsed) -> None:
        """Take the next rows."""
        if self._is_numbered:
            self._is_numbered = counts_from(parsed.grid, int(self._types.first_row[0]) + self.rows)
        if self._roles.id_is_guess and self.rows < self._most and parsed.ids is not None:
            ids = parsed.ids[: int(min(self._most - self.rows, len(parsed.ids)))]
            self._hashes.append(np.fromiter(map(hash, ids), np.int64, len(ids)))
        self.rows += len(parsed.grid)

    def finish(self) -> None:
        """Raise a `_MisjudgedError` if it does not."""
        types = self._types
        if types.has_row_numbers and not (self._is_numbered and self.rows >= FEWEST_COUNTED):
            raise _MisjudgedError(types._replace(has_row_numbers=False))
        if not np.diff(np.sort(np.concatenate(self._hashes))).all():
            raise _MisjudgedError(types._replace(distinct=types.distinct - {self._roles.id}))


def _checked_chunks(reader: Reader, most_ids: float, work: Work) -> Iterator[Scanned]:
    doubtful = reader.roles.doubtful

    def parse(
        task: tuple[int, Chunk],
    ) -> tuple[Position | None, Parsed, np.ndarray, DataError | None]:
        file, chunk = task
        parsed = reader.parse(file, chunk)
        counts = tally_of(parsed.grid, doubtful, reader.options)
        return (
            chunk.start if chunk.can_resume else None,
            parsed,
            counts,
            missing_error(reader, parsed),
        )

    tally, first_error = np.zeros((2, len(doubtful)), int), None
    ids, suspicions = _IdCheck(reader, most_ids), Suspicions(reader)
    for resumes, parsed, counts, error in work.map(parse, reader.chunks()):
        tally, first_error = tally + counts, first_error or error
        ids.add(parsed)
        suspicions.add(parsed)
        if not reader.expected:  # A model's rows are reported as they are labelled.
            work.progress("Reading", ids.rows, None)
        yield Scanned(resumes, parsed, first_error is None)

    guessed = [reader.types.kinds[column] for column in doubtful]
    is_contradicted = kinds_of(tally, reader.options) != guessed
    # A typed file's sample may have passed over a column that is all missing.
    may_be_empty = first_error and reader.tables[0].types
    if (is_contradicted or may_be_empty) and not reader.is_surveyed:
        raise _MisjudgedError
    ids.finish()
    suspicions.refuse()  # A triangle of distances has missing cells, which are not its fault.
    if first_error:
        raise first_error
    suspicions.warn(work)
    warn_of_mixed_columns(reader, tally, work)
