"""`--numbers-from` and `--changes`: their files, from before a job until it has its clusters."""

import os
from contextlib import ExitStack
from functools import partial

import numpy as np
import pyarrow as pa

from hcluster_cli.clustering.results import HeldClustering
from hcluster_cli.dendrogram.changes import Changes, changes_of
from hcluster_cli.dendrogram.pairing import Overlap, renumbering_of
from hcluster_cli.errors import DataError, UsageError, counted
from hcluster_cli.io import arrow
from hcluster_cli.io.assignments_reader import Assignments, read_assignments
from hcluster_cli.io.change_log import ChangeLog, Logged, log_bytes, read_log
from hcluster_cli.io.ids import earlier_rows, id_cells, in_id_order
from hcluster_cli.io.source import Source, open_source
from hcluster_cli.io.target import Target, Targets
from hcluster_cli.io.temporary import TemporaryFiles
from hcluster_cli.runtime.work import Work

from .assignments import delimiter_for
from .request import Output


class KeptNumbers:
    """The earlier assignments and the log. What must stay open goes on the `stack`."""

    def __init__(
        self,
        output: Output,
        path: str,
        targets: Targets,
        main: Target,
        stack: ExitStack,
        temporary: TemporaryFiles,
        work: Work,
    ) -> None:
        """Check and open the files, once the `main` output and no other has been reserved."""
        self._output, self._work = output, work
        self._is_replaced = targets.add_replaceable(path, main)
        if self._is_replaced and output.format != "assignments":
            raise UsageError(
                f"--format {output.format} would replace the assignments in {path}, and their "
                "numbers would be lost. Write to another file."
            )
        log_path = output.changes
        self._log_target = None if log_path is None else targets.open_log(log_path, main)

        def opened(name: str) -> Source:
            return stack.enter_context(open_source(name, temporary))

        self._earlier: Source | None = None
        self._log = ChangeLog(delimiter_for(self._log_target or main), {})
        if not _is_first_run(path, log_path, self._is_replaced):
            self._earlier = opened(path)
            if log_path is not None and _exists(log_path) and (log := opened(log_path)).size:
                self._log = read_log(log, work)

    def renumber(self, clustering: HeldClustering) -> None:
        """Give the clusters their numbers, and draft the log if there is anything to add to it."""
        rows, names = clustering.rows, [cut.name for cut in clustering.fit.cuts]
        ids = id_cells(rows.ids)
        earlier, found = self._matched(clustering, ids, names)
        if rows.kept is not None:
            ids, found = arrow.call("take", ids, rows.kept), found[rows.kept]
        changes: dict[str, Changes] = {}
        for cut, (name, labels) in enumerate(zip(names, earlier.labels, strict=True)):
            logged = self._log.of_cut(name)
            renumbering = renumbering_of(
                clustering.ranks[cut], labels, found, partial(in_id_order, ids), logged.highest
            )
            clustering.renumber(cut, renumbering.numbers)
            if self._log_target:
                changes[name] = changes_of(renumbering)
                self._warn_if_apart(renumbering.overlap, logged, name)
        if self._log_target and not self._log.source and any(map(_has_gaps, earlier.labels)):
            self._work.warn(
                f"{self._output.changes} is begun now, though numbers have ended before. If an "
                "earlier log was lost, its highest numbers can be used again."
            )
        has_news = any(len(own.cluster) for own in changes.values())
        if self._log_target and (has_news or not self._log.source):
            self._log_target.write(log_bytes(self._log, changes, self._work))

    def _matched(
        self, clustering: HeldClustering, ids: pa.Array, cuts: list[str]
    ) -> tuple[Assignments, np.ndarray]:
        """Return the earlier assignments, and which of their rows has each id, or -1."""
        source, layout = self._earlier, clustering.fit.info.layout
        has_ids = not np.array_equal(clustering.rows.ids, np.arange(1, len(ids) + 1))
        if not has_ids and self._output.append and self._is_replaced:
            raise UsageError(
                "the table has no ids, and --append writes no row numbers, so the next run could "
                "not find its rows. Name the ids with --id, or leave --append out."
            )
        if not source:
            earlier = Assignments(ids[:0], [np.zeros(0, np.int64)] * len(cuts))
            return earlier, earlier_rows(ids, earlier.ids, "the table", "")
        id_name = None if layout.id is None else layout.names[layout.id]
        earlier = read_assignments(source, cuts, ids, id_name, self._work)
        found = earlier_rows(ids, earlier.ids, "the table", source.name)
        if has_ids:
            return earlier, found
        if lacking := len(earlier.ids) - int(np.count_nonzero(found >= 0)):
            raise DataError(
                f"the table has no ids, and lacks {counted(lacking, 'row')} of {source.name}, so "
                "its row numbers no longer tell which row is which. Give it a column of ids."
            )
        self._work.warn(
            f"the table has no ids, so its rows are found in {source.name} by their numbers. That "
            "is right only if rows are never moved or removed: a column of ids is the sure way."
        )
        return earlier, found

    def _warn_if_apart(self, overlap: Overlap, logged: Logged, cut: str) -> None:
        """Warn if the earlier assignments are not those that the log's last run wrote."""
        numbers = overlap.earlier_numbers
        ranks = numbers.searchsorted(logged.clusters).clip(max=len(numbers) - 1)
        sizes = np.where(numbers[ranks] == logged.clusters, overlap.earlier_sizes[ranks], 0)
        for line in np.flatnonzero(sizes != logged.sizes)[:1].tolist():
            self._work.warn(
                f"{self._output.numbers_from} is not what run {self._log.last_run} of "
                f"{self._output.changes} wrote: {cut} {logged.clusters[line]} has "
                f"{counted(sizes[line], 'row')}, not {logged.sizes[line]:,}. The changes are "
                "taken from that file, so the log may repeat or lack some."
            )


def _is_first_run(path: str, log_path: str | None, is_replaced: bool) -> bool:
    """Say if there is nothing to read yet. Refuse a missing file if numbers may be in use."""
    has_earlier = path == "-" or _exists(path)
    has_log = log_path is not None and _exists(log_path)
    if not has_earlier and has_log:
        raise DataError(
            f"{path} does not exist, though the log {log_path} does. Restore it; to number the "
            "clusters anew from 1, remove the log."
        )
    if not has_earlier and not is_replaced:
        raise DataError(f"{path} does not exist. For a first run, give it to -o as well.")
    return not has_earlier


def _exists(path: str) -> bool:
    return os.path.exists(path)  # noqa: PTH110 - it raises no error


def _has_gaps(numbers: np.ndarray) -> bool:
    return len(np.unique(numbers[numbers > 0])) < numbers.max(initial=0)
