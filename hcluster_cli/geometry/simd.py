"""The compiled forms of the two loops in which most jobs spend their time."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from hcluster_cli.geometry.compiled import inlined, loop_form_of, loop_forms_of
from hcluster_cli.geometry.formulas import Formula, Lookup, add_term, distance, sweep
from hcluster_cli.geometry.lanes import LANES, first_true, greatest, in_any, load, splat, store
from hcluster_cli.geometry.vectors import largest


@loop_forms_of(sweep)
def _sweep_for(formula: Any, point: Any, columns: Any, start: Any, out: Any) -> Callable[..., None]:
    return _sweep_singly if formula.instance_class is Lookup else _sweep_in_lanes


@inlined
def _sweep_singly(
    formula: Formula, point: np.ndarray, columns: np.ndarray, start: int, out: np.ndarray
) -> None:
    for j in range(len(out)):
        out[j] = distance(formula, point, columns[:, start + j])


def _sweep_in_lanes(
    formula: Formula, point: np.ndarray, columns: np.ndarray, start: int, out: np.ndarray
) -> None:
    """Each lane holds a point. The last step overlaps the one before."""
    if len(out) < LANES:
        _sweep_singly(formula, point, columns, start, out)
        return
    for step in range(0, len(out), LANES):
        first, total, weight = min(step, len(out) - LANES), splat(0.0), splat(0.0)
        for axis in range(len(point)):
            others = load(columns[axis], start + first)
            total = add_term(formula, total, point[axis], others)
            weight = weight + formula.weight(point[axis], others)
        store(out, first, formula.finish(total, weight))


@loop_form_of(largest)
def _largest(values: np.ndarray) -> int:
    last, place = len(values) - LANES, 0
    if last < 0:
        for i in range(1, len(values)):
            place = i if values[i] > values[place] else place
        return place
    tops = load(values, last)
    for start in range(0, last, LANES):
        tops = max(tops, load(values, start))
    top = greatest(tops)
    while place < last and not in_any(load(values, place) == top):
        place += LANES
    place = min(place, last)
    return place + first_true(load(values, place) == top)
