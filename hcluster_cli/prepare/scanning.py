"""The first pass over a table, which parses every row and checks what no one chunk can show."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from hcluster_cli.errors import DataError
from hcluster_cli.io.table.chunks import Chunk, Position
from hcluster_cli.io.table.numbers import CellError
from hcluster_cli.runtime.work import Work

from .inference import FEWEST_COUNTED, counts_from, kinds_of
from .reader import Parsed, Reader
from .sanity import Suspicions, warn_of_mixed_columns

Value = TypeVar("Value")


class Scanned(NamedTuple):
    """One chunk."""

    file: int
    resumes: Position | None
    """Where it starts, if reading can start there."""
    parsed: Parsed


class _MisjudgedError(Exception):
    """Carries the reader with which to start again."""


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
            reader = reader.surveyed(work)
        except _MisjudgedError as misjudged:
            (reader,) = misjudged.args


def _checked_chunks(reader: Reader, most_ids: float, work: Work) -> Iterator[Scanned]:
    roles, types = reader.roles, reader.types

    def parse(task: tuple[int, Chunk]) -> tuple[Scanned, np.ndarray, DataError | None]:
        file, chunk = task
        parsed = reader.parse(file, chunk)
        counts = parsed.grid.tally(roles.doubtful, reader.options.table.na)
        return (
            Scanned(file, chunk.start if chunk.can_resume else None, parsed),
            counts,
            reader.missing_error(parsed),
        )

    tally, suspicions = np.zeros((2, len(roles.doubtful)), int), Suspicions(reader)
    hashes, is_numbered, missing_error, rows = [], types.has_row_numbers, None, 0
    for scanned, counts, error in work.map(parse, reader.chunks()):
        parsed, missing_error = scanned.parsed, missing_error or error
        tally += counts
        is_numbered = is_numbered and counts_from(parsed.grid, int(types.first_row[0]) + rows)
        if roles.id_is_guess and rows < most_ids and parsed.ids is not None:
            compared = parsed.ids[: int(min(most_ids - rows, len(parsed.ids)))]
            hashes.append(np.fromiter(map(hash, compared), np.int64, len(compared)))
        suspicions.add(parsed)
        rows += len(parsed.grid)
        work.progress("Reading", rows, None)
        yield scanned

    guessed = [types.kinds[column] for column in roles.doubtful]
    # A column that the sample took for numbers may be all missing.
    is_doubted = kinds_of(tally) != guessed or (missing_error and reader.tables[0].types)
    if is_doubted and not reader.is_surveyed:
        raise _MisjudgedError(reader.surveyed(work))
    if types.has_row_numbers and not (is_numbered and rows >= FEWEST_COUNTED):
        raise _MisjudgedError(reader.with_types(types._replace(has_row_numbers=False), work))
    if hashes and not np.diff(np.sort(np.concatenate([[hash("")], *hashes]))).all():
        raise _MisjudgedError(
            reader.with_types(types._replace(distinct=types.distinct - {roles.id}), work)
        )
    # A triangle of distances has missing cells, which are not what is wrong with it.
    suspicions.refuse()
    if missing_error:
        raise missing_error
    suspicions.warn(work)
    warn_of_mixed_columns(reader, tally, work)
