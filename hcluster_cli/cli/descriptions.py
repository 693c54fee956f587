"""What outputs and the summary say of the clusters, by way of the columns that ride along."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

from hcluster_cli.clustering.results import HeldClustering
from hcluster_cli.io.writing import NamedColumns
from hcluster_cli.prepare.categories import Category
from hcluster_cli.prepare.riding import Riders, RidingColumn
from hcluster_cli.runtime.work import Work

from .assignments import Leading
from .request import Request

if TYPE_CHECKING:
    from hcluster_cli.clustering.profile import Profile


@dataclass
class Descriptions:
    """Each is made when it is first asked for, and once."""

    clustering: HeldClustering
    riders: Riders
    request: Request
    work: Work

    @cached_property
    def profile(self) -> "Profile":
        """Return what marks each cluster."""
        from hcluster_cli.clustering.profile import profile_of

        riding = self.riders.read(self.riders.beside_features(), self.clustering.rows, self.work)
        return profile_of(self.clustering, riding, self.work)

    @cached_property
    def answer(self) -> Category | None:
        """Return the known classes that `--compare` names."""
        name = self.request.output.compare
        return None if name is None else self._column(name, "--compare").category()

    def table(self, form: str) -> NamedColumns:
        """Return the main output, which is the clusters, their profile or the scores."""
        from hcluster_cli.clustering import tables

        clustering, output, work = self.clustering, self.request.output, self.work
        if output.format == "profile":
            return self.profile.table()
        if output.format == "scores":
            return tables.score_table(clustering, self.answer, self.request.cutting.seed, work)
        name = output.representative_by
        merits = None if name is None else self._column(name, "--representative-by").merits()
        leading = Leading(self.riders, False, output.keep, form, work)
        return tables.cluster_table(
            clustering, merits, partial(leading.of_points, clustering.rows), work
        )

    def _column(self, name: str, option: str) -> RidingColumn:
        column = self.riders.find_one(name, option)
        return self.riders.read([column], self.clustering.rows, self.work)[0]
