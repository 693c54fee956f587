"""Reads a file of distances in any form, and of any kind."""

from dataclasses import replace
from itertools import islice

from hcluster_cli.runtime.work import Work

from .. import kinds
from ..source import Source
from ..table.files import as_delimited, open_table
from ..table.numbers import CellError, decimal_mark, evidence_of
from ..table.options import TableOptions
from .detection import find_form
from .forms import Condensed, Form, PairList
from .matrix import read_array, read_condensed, read_matrix
from .options import DistanceOptions
from .pairs import read_pairs
from .values import Distances, Pairs


def read_distances(
    source: Source, options: TableOptions, given: DistanceOptions, work: Work
) -> Distances | Pairs:
    """Read a file of distances. The result is `Pairs` if it lists only some of them."""
    is_array = source.kind == kinds.NUMPY and not given.columns
    if is_array and (distances := read_array(open_table(source, options), options, given, work)):
        return distances
    source, options, _ = as_delimited(source, options)
    form = find_form(source, options, given)
    try:
        return _read(_with_decimal(form, 1, work), work)
    except CellError:  # The first chunk may not have shown what the whole file does.
        return _read(_with_decimal(form, None, work), work)


def _with_decimal(form: Form, chunks: int | None, work: Work) -> Form:
    """Return the form with the decimal mark that so many chunks show, unless one was given."""
    body = form.body
    if body.options.decimal:
        return form
    first = islice(body.chunks(), chunks)
    evidence = work.map(lambda chunk: evidence_of(form.values(body.rows(chunk))[0]), first)
    options = replace(body.options, decimal=decimal_mark(evidence))
    return form._replace(body=replace(body, options=options))


def _read(form: Form, work: Work) -> Distances | Pairs:
    if isinstance(form, PairList):
        return read_pairs(form, work)
    return read_condensed(form, work) if isinstance(form, Condensed) else read_matrix(form, work)
