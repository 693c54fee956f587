"""A file of distances: a square, a triangle, PHYLIP or a list of pairs."""

from hcluster_cli.runtime.work import Work

from ..source import Source
from ..table import TableOptions
from .form import PairList, find_form
from .matrix import read_matrix
from .pairs import read_pairs
from .values import Distances, Pairs

__all__ = ["Distances", "Pairs", "read_distances"]


def read_distances(source: Source, options: TableOptions, work: Work) -> Distances | Pairs:
    """Read a file of distances in any form. The result is `Pairs` if some pairs are absent."""
    form = find_form(source, options)
    return read_pairs(form, work) if isinstance(form, PairList) else read_matrix(form, work)
