"""A sweep's cases as optima, each started from the one before it in a chain of neighbours.

The chains depend on the cases alone, so that no result depends on how the work is shared out.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from hyperjax.analysis.cases import Cases
from hyperjax.analysis.flights import along
from hyperjax.analysis.inputs import with_values
from hyperjax.analysis.job import Job, padded
from hyperjax.analysis.optimiser import Optimiser
from hyperjax.analysis.outputs import held_choices, with_distance
from hyperjax.collocation.method import Collocation
from hyperjax.collocation.solve import Restart
from hyperjax.files.chunks import Arrays
from hyperjax.maths import choose
from hyperjax.model import array_module, fetched
from hyperjax.programs import program
from hyperjax.progress import silent
from hyperjax.scenarios.collocated import collocate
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
        if self.chunk == 1 and not isinstance(self.optimiser.method, Collocation):
            return self._by_plain_calls(rows)
        return self._compiled(rows)

    def _by_plain_calls(self, rows: np.ndarray) -> Iterator[Arrays]:
        solved = None
        for row in rows:
            case = with_values(self.scenario, self.places, map(np.asarray, row))
            best = solved and self.optimiser.attempt(case, solved)
            if not (best and succeeded(int(best.status))):
                best = self.optimiser.attempt(case)
            if best and succeeded(int(best.status)):
                solved = best
            found = _outputs(best, self.points) if best else {"status": Status.INVALID_INPUT}
            yield {name: np.asarray(x)[None] for name, x in found.items()}

    def _compiled(self, rows: np.ndarray) -> Iterator[Arrays]:
        """`chunk` chains side by side. A case that fails has a plain, cold call to itself."""
        chains = padded(rows, self.chain * self.chunk).reshape(self.chunk, self.chain, -1)
        given, links = (self.scenario, self.optimiser), list[Arrays]()
        restart = _no_restart(*given, chains[:, 0], places=self.places)
        for index, row in enumerate(rows):
            chain, link = divmod(index, self.chain)
            if link == len(links):
                settings = {"places": self.places, "points": self.points}
                restart, found = _advance(*given, chains[:, link], restart, **settings)
                links.append({name: np.asarray(values) for name, values in found.items()})
            found = {name: values[chain, None] for name, values in links[link].items()}
            if not succeeded(found["status"]):
                found |= next(self._by_plain_calls(row[None]))
            yield found


def chain_length(total: int) -> int:
    return min(math.isqrt(total - 1) + 1, _LONGEST_CHAIN)


def _outputs(best: Optimum, points: int) -> dict[str, Any]:
    flown = with_distance(best.results) | along(best.reported, points) | held_choices(best.scenario)
    status, flown = fetched((best.status, flown))
    where = array_module(status, flown).where
    return {"status": status} | {n: where(succeeded(status), x, np.nan) for n, x in flown.items()}


def _solve(case: Scenario, optimiser: Optimiser, restart: Restart | None) -> Optimum:
    if not isinstance(optimiser.method, Collocation):
        return optimiser(case)
    # A neighbour's fine mesh would only grow along the chain, until a warm start is the slower.
    way = (optimiser.method.with_first_mesh(), optimiser.mode, optimiser.equal_ends)
    flight, status, results, solution, _ = collocate(case, *way, restart, False, silent)
    # On a fixed mesh the flight fails nothing, but it alone knows of a number out of range.
    status = jnp.where(flight.status == Status.INVALID_INPUT, flight.status, status)
    return Optimum(flight, status, results, optimiser.mode, optimiser.method.name, solution)


def _restart_from(best: Optimum) -> Restart | None:
    return None if best.solution is None else Restart(best.solution.iterate, best.solution.findings)


@program
def _no_restart(scenario: Scenario, optimiser: Optimiser, rows: Array, *, places: Any) -> Any:
    """A restart that holds nothing, so that one program serves cold starts and warm ones."""
    if not isinstance(optimiser.method, Collocation):
        return None

    def one(row: Array) -> Restart | None:
        return _restart_from(_solve(with_values(scenario, places, row), optimiser, None))

    def nothing(like: Any) -> Array:
        return jnp.full(like.shape, jnp.nan if like.dtype == float else 1, like.dtype)

    return jax.tree.map(nothing, jax.eval_shape(jax.vmap(one), rows))


@program
def _advance(
    scenario: Scenario, optimiser: Optimiser, rows: Array, restart: Any, *, places: Any, points: int
) -> Any:
    def one(row: Array, restart: Restart | None) -> Any:
        best = _solve(with_values(scenario, places, row), optimiser, restart)
        return choose(best.ok, _restart_from(best), restart), _outputs(best, points)

    return jax.vmap(one)(rows, restart)
