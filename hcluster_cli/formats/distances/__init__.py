"""A file of distances: a square, a triangle, PHYLIP or a list of pairs."""

from __future__ import annotations

from hcluster_cli.formats.distances.form import PairList, find_form
from hcluster_cli.formats.distances.matrix import read_matrix
from hcluster_cli.formats.distances.pairs import read_pairs
from hcluster_cli.formats.distances.values import Distances, Pairs
from hcluster_cli.formats.source import Source
from hcluster_cli.formats.table import TableOptions
from hcluster_cli.geometry.work import Work

__all__ = ["Distances", "Pairs", "read_distances"]


def read_distances(source: Source, options: TableOptions, work: Work) -> Distances | Pairs:
    """`Pairs` if some pairs are absent."""
    form = find_form(source, options)
    return read_pairs(form, work) if isinstance(form, PairList) else read_matrix(form, work)
