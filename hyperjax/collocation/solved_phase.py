"""A solved phase as functions of time."""

from typing import Any, NamedTuple

import numpy as np

from hyperjax.collocation import equations
from hyperjax.collocation.mesh import Grid, Mesh, Rule
from hyperjax.collocation.problem import Phase, Values
from hyperjax.collocation.trajectory import Track, weighted
from hyperjax.errors import InputError
from hyperjax.model import array_module, is_traced


class SolvedPhase(NamedTuple):
    """One phase as functions of time, which are NaN outside it."""

    phase: Phase
    track: Track
    grid: Grid
    rule: Rule

    @property
    def start(self) -> Values:
        return self._at_edge(self.track.arc.times[..., 0], 0 * self.grid.count)

    @property
    def end(self) -> Values:
        return self._at_edge(self.track.arc.times.sum(-1), self.grid.count)

    @property
    def mesh(self) -> Mesh:
        if is_traced(self.grid) or np.ndim(self.grid.count):
            raise InputError("Take the mesh of one solution, outside jit, vmap and grad.")
        return Mesh(self.grid.edges[: self.grid.count + 1], len(self.rule.points))

    @property
    def node_times(self) -> Any:
        return self._times(Grid(self.mesh.edges, None).fractions(self.rule.points).ravel())

    def sample_times(self, count: int) -> Any:
        """Times from start to end that are the closer together the finer the mesh is."""
        xp = array_module(self.track, self.grid)
        position = np.linspace(0, 1, count) * self.grid.count
        return self._times(xp.interp(position, np.arange(self.grid.capacity + 1), self.grid.edges))

    def at(self, time: Any) -> Values:
        """The states and controls, held within their bounds."""
        index, points = self._locate(time)
        values = self.track.within(self.grid, self.rule, index, points)
        xp, variables = array_module(values, self.phase), equations.variables_of(self.phase)
        low, high = (xp.array([x.bounds[side] for x in variables]) for side in (0, 1))
        values = xp.where(values < low, low, xp.where(values > high, high, values))
        return by_name(equations.names_of(self.phase), values, time=xp.asarray(time, float))

    def costates(self, time: Any) -> Values:
        """How the least cost still to come changes with each state."""
        return by_name(self._states, self._through_nodes(self.track.costates, time))

    def hamiltonian(self, time: Any) -> Any:
        return self._through_nodes(self.track.hamiltonian[..., None], time)[..., 0]

    def multipliers(self, time: Any) -> Values:
        """Of each variable's bounds and each path constraint: positive on an upper bound."""
        names = [*equations.names_of(self.phase), *self.phase.path]
        return by_name(names, self._through_nodes(self.track.multipliers, time))

    @property
    def _states(self) -> list[str]:
        return [*self.phase.states, *self.phase.integrals]

    def _at_edge(self, time: Any, index: Any) -> Values:
        xp = array_module(self.track, index)
        ends = xp.take_along_axis(self.track.arc.ends, xp.asarray(index)[..., None, None], -2)
        return by_name(self._states, ends[..., 0, :], time=time)

    def _times(self, fractions: Any) -> Any:
        return self.track.arc.times[0] + self.track.arc.times[1] * fractions

    def _locate(self, time: Any) -> tuple[Any, Any]:
        if np.ndim(self.grid.count):
            raise InputError("This is a batch. Pick a case: jax.tree.map(lambda x: x[i], batch).")
        xp = array_module(self.track, self.grid, time)
        fractions = (xp.asarray(time, float) - self.track.arc.times[0]) / self.track.arc.times[1]
        rounding = 1e-9 + 1e-15 * abs(self.track.arc.times[0] / self.track.arc.times[1])
        index, points = self.grid.locate(fractions)
        return index, points + xp.where(abs(fractions - 0.5) <= 0.5 + rounding, 0, np.nan)

    def _through_nodes(self, values: Any, time: Any) -> Any:
        index, points = self._locate(time)
        return weighted(self.rule.basis(points), array_module(index, values).asarray(values)[index])


def by_name(names: list[str], values: Any, **more: Any) -> Values:
    return Values(more | {name: values[..., index][()] for index, name in enumerate(names)})
