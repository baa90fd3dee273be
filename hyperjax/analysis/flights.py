"""A sweep's cases as simulated flights, a batch at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
from jax import Array

from hyperjax.analysis.cases import Cases
from hyperjax.analysis.inputs import Input, Place, with_values
from hyperjax.analysis.job import Job, padded
from hyperjax.analysis.outputs import with_distance
from hyperjax.files.chunks import Arrays
from hyperjax.model import Number
from hyperjax.native import on_cpu
from hyperjax.programs import program
from hyperjax.scenarios.record import Flight, simulate
from hyperjax.scenarios.scenario import Scenario

_MOST_CHUNKS_IN_A_TASK = 8
_TASKS_PER_WORKER = 32
_BYTES_PER_STEP, _BYTES_PER_POINT, _BYTES_PER_ENTRY = 400, 2000, 200


@dataclass(frozen=True)
class Flights(Job):
    tolerance: Number

    def settings(self) -> Any:
        return self.tolerance

    def tasks(self, cases: Cases, done: np.ndarray, workers: int) -> Iterator[np.ndarray]:
        todo = np.flatnonzero(~done)
        chunks = todo.size // (self.chunk * _TASKS_PER_WORKER * workers)
        size = self.chunk * int(np.clip(chunks, 1, _MOST_CHUNKS_IN_A_TASK))
        return (todo[first : first + size] for first in range(0, todo.size, size))

    def run(self, rows: np.ndarray) -> Iterator[Arrays]:
        for first in range(0, len(rows), self.chunk):
            chunk = rows[first : first + self.chunk]
            columns = [*padded(chunk, self.chunk).T]
            found = _fly(
                self.scenario, self.tolerance, columns, places=self.places, points=self.points
            )
            yield {name: np.asarray(values)[: len(chunk)] for name, values in found.items()}


def chunk_size(scenario: Scenario, inputs: Sequence[Input], total: int, points: int) -> int:
    """One of a few sizes, so that most sweeps share a program, and no more than memory holds."""
    sizes, memory = ((256, 1024, 4096), 2**27) if on_cpu() else ((2**10, 2**14, 2**18), 2**32)
    size = max(size for size in sizes if size == sizes[0] or 4 * size <= total)
    changed = {x.place.part: jax.tree.leaves(x.holder) for x in inputs}
    each = _BYTES_PER_ENTRY * sum(map(np.size, jax.tree.leaves(changed)))
    if points:
        each += _BYTES_PER_STEP * scenario.max_steps + _BYTES_PER_POINT * points
    return min(size, 2 ** max((memory // each).bit_length() - 1, 0))


def along(flight: Flight, points: int) -> dict[str, Array]:
    """A flight's excess over each limit, and its histories if `points` asks for them."""
    history = flight.history(points) if points else {}
    excess = {f"excess_{name}": value for name, value in flight.excess.items()}
    return excess | {f"{name}_history": values for name, values in history.items()}


@program
def _fly(
    scenario: Scenario,
    tolerance: Array,
    columns: list[Array],
    *,
    places: tuple[Place, ...],
    points: int,
) -> dict[str, Array]:
    def one(values: list[Array]) -> dict[str, Array]:
        flight = simulate(with_values(scenario, places, values), tolerance=tolerance)
        return {"status": flight.status} | with_distance(flight.results) | along(flight, points)

    return jax.vmap(one)(columns)
