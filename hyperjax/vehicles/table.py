"""Tables on a rectangular grid, and their smooth interpolation."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from hyperjax.errors import InputError, unknown
from hyperjax.model import as_float64, fetched, is_traced
from hyperjax.vehicles.hermite import with_slopes
from hyperjax.vehicles.table_marks import mark_read, reads_in

AXES = ("mach", "alpha", "altitude", "mass", "wing_sweep", "equivalence_ratio")
MAX_VALUES = 10_000_000


class Edges(NamedTuple):
    """How far one axis of a table reaches."""

    axis: str
    low: Any
    high: Any
    label: str


class Table(eqx.Module):
    """Values over some of Mach, alpha, altitude, mass, wing sweep and equivalence ratio.

    `axes` maps each name to its rising grid in SI units and radians, in the order of the
    dimensions of `values`. Calling the table with a flight condition interpolates it.
    """

    names: tuple[str, ...] = eqx.field(static=True)
    grids: tuple[Array, ...]
    values: Array
    label: str = eqx.field(static=True)

    def __init__(self, axes: Mapping[str, Any], values: Any, label: str = "table") -> None:
        self.names = tuple(axes)
        self.grids = tuple(as_float64(grid, name) for name, grid in axes.items())
        self.values = as_float64(values, label)
        self.label = label

    def __check_init__(self) -> None:
        for name, grid in zip(self.names, self.grids, strict=True):
            if name not in AXES:
                raise unknown("table axis", name, AXES)
            if grid.ndim != 1 or not grid.size or not (is_traced(grid) or _rises(grid)):
                raise InputError(f"The {name} axis of {self.label} must be a rising list.")
        shape = tuple(grid.size for grid in self.grids)
        if self.values.size > MAX_VALUES:
            raise InputError(f"{self.label} has more than the limit of {MAX_VALUES:,} values.")
        if self.values.shape != shape:
            raise InputError(f"{self.label} has shape {self.values.shape}; its axes need {shape}.")
        if not is_traced(self.values) and not np.isfinite(np.asarray(self.values)).all():
            raise InputError(f"{self.label} holds a value that is not finite.")

    def interpolant(self) -> "Interpolant":
        varying = [grid for grid in self.grids if grid.size > 1]
        hermite = with_slopes(varying, jnp.squeeze(self.values))
        return Interpolant(self.names, tuple(map(jnp.asarray, self.grids)), hermite)

    def __call__(self, at: Any) -> Array:
        if is_traced(self):
            interpolant = self.interpolant()
        else:
            with jax.ensure_compile_time_eval():
                interpolant = self.interpolant()
        for name, grid in zip(self.names, self.grids, strict=True):
            mark_read(name, grid, getattr(at, name), self.label)
        return interpolant(at)


class Interpolant(eqx.Module):
    """A tensor-product cubic with continuous slopes, continued linearly beyond its grid."""

    names: tuple[str, ...] = eqx.field(static=True)
    grids: tuple[Array, ...]
    hermite: Array
    """Along every axis of more than one point, each grid point's value followed by its slope."""

    def __call__(self, at: Any) -> Array:
        axes = zip(self.names, self.grids, strict=True)
        varying = [(grid, getattr(at, name)) for name, grid in axes if grid.size > 1]
        return _interpolated(self.hermite, varying)


def edges_in(*models: Any) -> list[Edges]:
    """Of the tables that a vehicle's functions hold, or call with the flight's own condition."""
    held = filter(_is_table, jax.tree.leaves(models, is_leaf=_is_table))
    reads = [(*axis, x.label) for x in held for axis in zip(x.names, x.grids, strict=True)]
    reads += [read for model in models if model is not None for read in reads_in(model)]
    distinct = {(axis, id(grid), label): fetched(grid) for axis, grid, label in reads}
    return [Edges(axis, x[0], x[-1], label) for (axis, _, label), x in distinct.items()]


def with_interpolants(tree: Any) -> Any:
    """Work out each table's slopes now, so that a flight's inner loop does not."""
    return jax.tree.map(lambda x: x.interpolant() if _is_table(x) else x, tree, is_leaf=_is_table)


def _is_table(node: Any) -> bool:
    return isinstance(node, Table)


def _rises(grid: Any) -> bool:
    return bool(np.isfinite(grid).all() and (np.diff(grid) > 0).all())


@jax.jit
def _interpolated(hermite: Array, axes: list[tuple[Array, Array]]) -> Array:
    """Jitted so that the many calls in a flight are traced and differentiated once."""
    cells = [_cell(grid, x) for grid, x in axes]
    block: Any = jax.lax.dynamic_slice(hermite, [2 * index for index, _ in cells], [4] * len(cells))
    for _, weights in cells:
        block = sum(w * part for w, part in zip(weights, jnp.unstack(block), strict=True))
    return block


def _cell(grid: Array, x: Array) -> tuple[Array, tuple[Array, ...]]:
    """The cell that holds `x`, and the weights of the value and slope at either end of it."""
    method = "compare_all" if grid.size <= 64 else "scan"
    index = jnp.searchsorted(grid[1:-1], x, side="right", method=method)
    width = grid[index + 1] - grid[index]
    position = (x - grid[index]) / width
    below, above = jnp.where(position < 0, position, 0), jnp.where(position > 1, position - 1, 0)
    s = position - below - above
    upper = s * s * (3 - 2 * s)
    return index, (
        1 - upper,
        width * (s * (1 - s) ** 2 + below),
        upper,
        width * (s * s * (s - 1) + above),
    )
