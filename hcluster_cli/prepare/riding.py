"""The columns that ride along with a table's features: its own others, and its metadata's."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from hcluster_cli.errors import DataError
from hcluster_cli.io import arrow
from hcluster_cli.io.table import TableOptions, numbers
from hcluster_cli.io.table.cells import MISSING_CATEGORY, shown
from hcluster_cli.io.table.numbers import FaultyCell, Notation
from hcluster_cli.io.table.selection import find_column, find_columns
from hcluster_cli.io.text import cells_of
from hcluster_cli.runtime.work import Work

from .categories import Category, Coding, Kind, Texts
from .dates import DateStyle, are_dates
from .info import TableInfo
from .roles import is_id_name
from .rows import Rows

if TYPE_CHECKING:
    from .metadata import Metadata

# So many first cells often show that a column holds no numbers, or too many levels.
_CELLS_GLANCED_AT = 1_000


class RidingColumn(NamedTuple):
    """A cell for each point, as its file stores it."""

    name: str
    cells: pa.Array
    notation: Notation
    is_typed: bool
    """Whether the file stores types, so that its text is never a number."""
    place: Callable[[int], str]
    """Names a point's cell."""

    def numbers(self) -> np.ndarray:
        """Return the cells as floats, with NaN for a missing one, or name one that is no number."""
        if pa.types.is_integer(self.cells.type) or pa.types.is_floating(self.cells.type):
            values = arrow.to_numpy(arrow.cast(self.cells, pa.float64(), safe=False))
            return numbers.without_na(np.where(np.isinf(values), np.nan, values), self.notation.na)
        texts = cells_of(self.cells)
        with suppress(FaultyCell):  # The first cells mostly show the notation of all.
            return numbers.read_numbers(texts, self._notation_of(texts[:_CELLS_GLANCED_AT]))
        try:
            return numbers.read_numbers(texts, self._notation_of(texts))
        except FaultyCell as fault:
            raise DataError(f"{self.place(fault.row)}: {fault}.") from None

    def _notation_of(self, texts: pa.Array) -> Notation:
        evidence = [numbers.evidence_of(texts)]
        decimal = self.notation.decimal or numbers.decimal_mark(evidence)
        return self.notation._replace(
            decimal=decimal, currencies=numbers.usual_currencies(evidence)
        )

    def merits(self) -> np.ndarray:
        """Return the cells as numbers, or as days if they are dates."""
        glance = self._replace(cells=self.cells[:_CELLS_GLANCED_AT]).category()
        if not are_dates(glance.levels, [1] * len(glance.levels)):
            return self.numbers()
        _, codes, words = self.category()
        coding = Coding(Kind.DATE, dates=DateStyle().with_dates(words))
        return coding.numbers(Texts(codes[:, None], words).column(0), self.place)

    def category(self) -> Category:
        """Return the cells as levels in sorted order."""
        codes, words = arrow.distinct(cells_of(self.cells))
        missing = {*self.notation.na, *([""] if self.is_typed else MISSING_CATEGORY)}
        levels = sorted(set(words) - missing)
        code_of = {level: code for code, level in enumerate(levels)}
        renumbered = np.array([code_of.get(word, -1) for word in words], np.int64)
        return Category(self.name, renumbered[codes], levels)

    def described(self, most_levels: int) -> np.ndarray | Category | None:
        """Return the cells as numbers if all are, else as a category if it has few levels."""
        if pa.types.is_nested(self.cells.type):
            return None
        glance = self._replace(cells=self.cells[:_CELLS_GLANCED_AT])
        has_words = numbers.sort_cells(cells_of(glance.cells), self.notation.na)[1].any()
        is_text = pa.types.is_string(self.cells.type) or self.cells.type == arrow.TEXT
        if not has_words and not (self.is_typed and is_text):
            with suppress(DataError):
                return self.numbers()
        if len(glance.category().levels) > most_levels:
            return None
        category = self.category()
        return category if len(category.levels) <= most_levels else None


@dataclass
class Riders:
    """Finds and reads those columns. The metadata's are numbered on from the table's."""

    info: TableInfo
    metadata: "Metadata | None"
    of_features: Sequence["Metadata"] = ()
    """Tables that describe the features, whose columns are numbered on their own."""

    @property
    def own_count(self) -> int:
        """Return the number of the table's own columns."""
        return len(self.info.column_names)

    @property
    def names(self) -> list[str]:
        """Return the heading of each column."""
        return [*self.info.column_names, *(self.metadata.names if self.metadata else ())]

    @property
    def feature_rider_names(self) -> list[str]:
        """Return the heading of each column that describes the features."""
        return [name for table in self.of_features for name in table.names]

    def find(self, lists: tuple[str, ...], option: str) -> list[int]:
        """Find the columns of comma lists."""
        return find_columns(lists, self.searched_names, option) if lists else []

    def find_one(self, text: str, option: str) -> int:
        """Find one column."""
        return find_column(text, self.searched_names, option)

    @property
    def searched_names(self) -> list[str]:
        """Return the headings. Of two with one name, the table's own is found by it."""
        own = set(self.info.column_names)
        joined = (f"{name}_2" if name in own else name for name in self.names[self.own_count :])
        return [*self.info.column_names, *joined]

    def beside_features(self) -> list[int]:
        """Return the columns that could describe a row: all but features, ids and weights."""
        info, layout = self.info, self.info.layout
        used = {*info.feature_columns.tolist(), 0 if info.preparation.transpose else layout.id}
        if info.preparation.weights is not None:
            used.add(self.find_one(info.preparation.weights, "--weights"))
        ids = {at for at, name in enumerate(self.names) if not name or is_id_name(name)}
        return sorted(set(range(len(self.names))) - used - ids)

    def read(self, columns: Sequence[int], rows: Rows, work: Work) -> list[RidingColumn]:
        """Return these columns, each with a cell for every point of `rows`."""
        own = [column for column in columns if column < self.own_count]
        found = dict(zip(own, self._read_own(own, rows, work), strict=True))
        if self.metadata and len(own) < len(columns):
            places = self.metadata.rows_of(ids := rows.kept_ids)
            for column in set(columns).difference(own):
                found[column] = _joined(self.metadata, column - self.own_count, places, ids)
        return [found[column] for column in columns]

    def read_of_features(self, columns: Sequence[int]) -> list[RidingColumn]:
        """Return these of the columns that describe the features, with a cell for each feature."""
        ids = np.array(self.info.feature_names, object)
        sources = [(table, at) for table in self.of_features for at in range(len(table.names))]
        chosen = (sources[column] for column in columns)
        return [_joined(table, at, table.rows_of(ids), ids) for table, at in chosen]

    def _read_own(self, columns: list[int], rows: Rows, work: Work) -> list[RidingColumn]:
        if not columns or not self.info.appending:
            return []
        reader, found = self.info.appending.reader, []
        is_typed = all(table.types for table in reader.tables)
        notation = numbers.notation_of(reader.options.table, reader.tables[0].delimiter)
        blocks = work.map(lambda task: task[1].arrays(columns), rows.grids())
        for column, parts in zip(columns, zip(*blocks, strict=True), strict=True):
            is_alike = len({part.type for part in parts}) == 1
            cells = pa.concat_arrays(parts if is_alike else list(map(cells_of, parts)))
            if rows.kept is not None:
                cells = arrow.call("take", cells, rows.kept)
            name = self.names[column]
            place = partial(_cell_place, rows.place_of_point, name)
            found.append(RidingColumn(name, cells, notation, is_typed and is_alike, place))
        return found


def _joined(metadata: "Metadata", column: int, places: np.ndarray, ids: np.ndarray) -> RidingColumn:
    def place(point: int) -> str:
        return f"{metadata.name} (id {shown(str(ids[point]))})"

    name, table = metadata.names[column], metadata.table
    (cells,) = metadata.cells(places, [column])
    notation = numbers.notation_of(TableOptions(), table.delimiter)
    return RidingColumn(name, cells, notation, bool(table.types), partial(_cell_place, place, name))


def _cell_place(place: Callable[[int], str], name: str, point: int) -> str:
    return f"{place(point)}, column {shown(name)}"
