"""What is known of a table, even if its rows are not held."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from .fitted import FittedPreparation
from .options import Layout, Preparation
from .variance import Variation

if TYPE_CHECKING:  # This imports Arrow, which a call from Python does not need.
    from .appending import Appending


@dataclass
class TableInfo:
    """A table's columns, its preparation as far as that has been fitted, and its size."""

    fitted: FittedPreparation
    tab_separated: bool = False
    column_names: Sequence[str] = ()
    """The headings of `Rows.grids`."""
    feature_columns: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    """For each feature, its position among those."""
    left_out: Mapping[str, str] = field(default_factory=dict)
    """Why each other column is no feature."""
    layout: Layout = field(default_factory=lambda: Layout([], False, None, [], {}))
    """The file's own columns, even if it was transposed."""
    appending: "Appending | None" = None
    rows: int = 0
    dropped: int = 0
    variation: Variation | None = None
    """These three are known once a `Dataset` has made its first pass."""

    @property
    def preparation(self) -> Preparation:
        """Return the options by which the table is prepared."""
        return self.fitted.options

    @property
    def feature_names(self) -> Sequence[str]:
        """Return the name of each feature."""
        return self.fitted.names

    @property
    def points(self) -> int:
        """Return the number of rows that were not dropped."""
        return self.rows - self.dropped


def featureless_info(options: Preparation, rows: int, tab_separated: bool = False) -> TableInfo:
    """Describe rows that are known by their ids alone."""
    return TableInfo(FittedPreparation(options), tab_separated, rows=rows)
