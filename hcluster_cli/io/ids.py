"""Finding a table's rows among those of an earlier run, by the exact text of their ids."""

import numpy as np
import pyarrow as pa

from hcluster_cli.errors import DataError

from . import arrow
from .table.cells import shown

# A spreadsheet takes these for numbers. Longer ones could be equal as floats and yet differ.
_NUMERIC_ID = r"^[0-9]{1,15}(\.[0-9]+)?$"


def id_cells(ids: np.ndarray) -> pa.Array:
    """Return ids as text."""
    return arrow.cast(arrow.from_numpy(ids), arrow.TEXT)


def in_id_order(ids: pa.Array, rows: np.ndarray) -> np.ndarray:
    """Return some rows in the order of their ids' characters."""
    return rows[arrow.to_numpy(arrow.call("array_sort_indices", arrow.call("take", ids, rows)))]


def earlier_rows(ids: pa.Array, earlier: pa.Array, name: str, earlier_name: str) -> np.ndarray:
    """Return the earlier row that has each id, or -1. The names are for errors.

    Refuse a repeated id, one that has been spelt anew, and earlier rows that share no id.
    """
    coded = arrow.call("dictionary_encode", pa.concat_arrays([ids, earlier]))
    codes, earlier_codes = np.split(arrow.to_numpy(coded.indices), [len(ids)])
    _refuse_repeats(ids, codes, name)
    _refuse_repeats(earlier, earlier_codes, earlier_name)
    row_of_code = np.full(len(coded.dictionary), -1)
    row_of_code[earlier_codes] = np.arange(len(earlier))
    rows = row_of_code[codes]
    if len(left := np.flatnonzero(earlier_codes >= len(ids))):  # The table's own codes come first.
        arrived = arrow.call("filter", ids, rows < 0)
        _refuse_respelt(arrived, arrow.call("take", earlier, left), name, earlier_name)
    if len(earlier) and (rows < 0).all():
        raise DataError(
            f"{earlier_name} shares no id with {name}: it has {shown(earlier[0].as_py())}, for "
            f"one, and {name} has {shown(ids[0].as_py())}."
        )
    return rows


def _refuse_repeats(ids: pa.Array, codes: np.ndarray, name: str) -> None:
    for row in np.flatnonzero(np.bincount(codes)[codes] > 1)[:1].tolist():
        raise DataError(
            f"the id {shown(ids[row].as_py())} is repeated in {name}, and numbers are kept by id. "
            "Make the ids distinct."
        )


def _refuse_respelt(arrived: pa.Array, left: pa.Array, name: str, earlier_name: str) -> None:
    """Refuse `007` that comes as `7` leaves, which is a spreadsheet's doing and no new row."""
    new, old = (
        arrow.call("filter", own, arrow.matches(own, _NUMERIC_ID)) for own in (arrived, left)
    )
    if not len(new) or not len(old):
        return
    values, old_values = (arrow.to_numpy(arrow.cast(own, pa.float64())) for own in (new, old))
    _, in_new, in_old = np.intersect1d(values, old_values, return_indices=True)
    if len(in_new):
        raise DataError(
            f"{name} has the id {shown(new[int(in_new[0])].as_py())} where {earlier_name} has "
            f"{shown(old[int(in_old[0])].as_py())}. A spreadsheet may have dropped zeros: spell "
            "the ids alike in both."
        )
