"""A sweep's cases as optima, each started from the one before it in a chain of neighbours.

The chains depend on the cases alone, so that no result depends on how the work is shared out.
"""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

from hyperjax.analysis.cases import Cases
from hyperjax.analysis.flights import along
from hyperjax.analysis.inputs import with_values
from hyperjax.analysis.job import Job, joined, padded
from hyperjax.analysis.optimiser import Optimiser
from hyperjax.analysis.outputs import held_choices, with_distance
from hyperjax.files.chunks import Arrays
from hyperjax.model import array_module, fetched
from hyperjax.scenarios.optimum import Optimum
from hyperjax.scenarios.scenario import Scenario
from hyperjax.status import Status, succeeded

_LONGEST_CHAIN = 16


@dataclass(frozen=True)
class Optima(Job):
    optimiser: Optimiser
    chain: int

    def settings(self) -> Any:
        return self.optimiser

    def tasks(self, cases: Cases, done: np.ndarray, workers: int) -> Iterator[np.ndarray]:
        from scipy.spatial import KDTree

        rows = cases.rows(np.arange(cases.total))
        ranks = np.transpose([np.unique(column, return_inverse=True)[1] for column in rows.T])
        # A k-d tree lists its points with neighbours together.
        order = KDTree(ranks / np.maximum(ranks.max(axis=0), 1), leafsize=1).indices
        todo, size = order[~done[order]], self.chain * self.chunk
        return (todo[first : first + size] for first in range(0, todo.size, size))

    def run(self, rows: np.ndarray) -> Iterator[Arrays]:
        return self._in_turn(rows) if self.chunk == 1 else self._side_by_side(rows)

    def _in_turn(self, rows: np.ndarray) -> Iterator[Arrays]:
        solved = None
        for row in rows:
            case = with_values(self.scenario, self.places, map(np.asarray, row))
            best = solved and self.optimiser.attempt(case, solved)
            if not (best and succeeded(int(best.status))):
                best = self.optimiser.attempt(case)
            if best and succeeded(int(best.status)):
                solved = best
            yield self._row_of(best)

    def _side_by_side(self, rows: np.ndarray) -> Iterator[Arrays]:
        chains = padded(rows, self.chain * self.chunk).reshape(self.chunk, self.chain, -1)
        solved, links = None, []
        for link in range(self.chain):
            solved, found = _advance(
                self.scenario, self.optimiser, chains[:, link], solved, self.places, self.points
            )
            links.append(fetched(found))
        for index, row in enumerate(rows):
            chain, link = divmod(index, self.chain)
            found = {name: values[chain, None] for name, values in links[link].items()}
            yield found if succeeded(found["status"]) else joined([*self._in_turn(row[None])])

    def _row_of(self, best: Optimum | None) -> Arrays:
        if best is None:
            return {"status": np.array([Status.INVALID_INPUT])}
        return {name: np.asarray(x)[None] for name, x in _outputs(best, self.points).items()}


def chain_length(total: int) -> int:
    return min(math.isqrt(total - 1) + 1, _LONGEST_CHAIN)


def _outputs(best: Optimum, points: int) -> dict[str, Any]:
    flown = along(best.flight, points) | held_choices(best.scenario)
    status, results, flown = fetched((best.status, best.results, flown))
    where = array_module(status, flown).where
    flown = {name: where(succeeded(status), x, np.nan) for name, x in flown.items()}
    return {"status": status} | with_distance(results) | flown


@functools.partial(jax.jit, static_argnames=("places", "points"))
def _advance(
    scenario: Scenario, optimiser: Optimiser, rows: Any, solved: Any, places: Any, points: int
) -> Any:
    def one(row: Any, start: Optimum | None) -> Any:
        best = optimiser(with_values(scenario, places, row), start)
        return best, _outputs(best, points)

    return jax.vmap(one)(rows, solved)
