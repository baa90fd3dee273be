"""Vehicle tables: values at every point of a grid, and each unit in a name."""

import itertools
import math
from collections.abc import Mapping
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hyperjax import units
from hyperjax.errors import InputError, unknown
from hyperjax.files.csv_cells import Columns
from hyperjax.files.csv_columns import read_columns
from hyperjax.files.csv_matrices import read_matrices
from hyperjax.units import Quantity, Unit


def _columns(**units_by_name: list[Unit]) -> dict[str, Quantity]:
    quantities = (Quantity(n, unit, n) for n, choices in units_by_name.items() for unit in choices)
    return {quantity.key: quantity for quantity in quantities}


AXES = _columns(
    mach=[units.ONE],
    alpha=[units.DEGREE, units.RADIAN],
    altitude=[units.METRE, units.KILOMETRE, units.FOOT],
    mass=[units.KILOGRAM],
    wing_sweep=[units.DEGREE, units.RADIAN],
    equivalence_ratio=[units.ONE],
)
AXES["throttle"] = AXES["equivalence_ratio"]
OUTPUTS = _columns(
    cl=[units.ONE],
    cd=[units.ONE],
    capture_area_ratio=[units.ONE],
    isp=[units.SECOND_OF_IMPULSE, units.METRE_PER_SECOND, units.NEWTON_SECOND_PER_KILOGRAM],
    thrust=[units.NEWTON, units.KILONEWTON],
    fuel_flow=[units.KILOGRAM_PER_SECOND],
)
COLUMNS = AXES | OUTPUTS


class Grid(NamedTuple):
    """One quantity over rising axes, in SI units."""

    name: str
    axes: dict[str, np.ndarray]
    values: np.ndarray
    label: str


def read_grids(path: Path) -> list[Grid]:
    try:
        tables = [read_columns(path, COLUMNS)]
    except InputError:
        if not (tables := read_matrices(path, AXES, OUTPUTS)):
            raise
    return [grid for table in tables for grid in _grids(table, str(path), path.name)]


def inline_grids(table: Mapping[str, Any]) -> list[Grid]:
    """A table written as a number or a list of numbers per column, and optionally a `label`."""
    columns = {name.lower(): values for name, values in table.items()}
    label = str(columns.pop("label", f"the table of {', '.join(columns)}"))
    for name, values in columns.items():
        if name not in COLUMNS:
            raise unknown("column", name, COLUMNS)
        numbers = np.atleast_1d(np.asarray(values, dtype=object))
        if not all(
            isinstance(x, Real) and not isinstance(x, bool) and math.isfinite(x) for x in numbers
        ):
            raise InputError(f"In {label}, {name} must be a finite number or a list of them.")
        columns[name] = numbers.astype(float)
    lengths = {len(values) for values in columns.values()}
    if len(lengths) != 1 or 0 in lengths:
        raise InputError(f"{label} is ragged or empty: each column needs the same length.")
    return _grids(Columns(columns, np.arange(lengths.pop()) + 1), label, label)


def inline_table(grid: Grid) -> dict[str, Any]:
    """The inverse of `inline_grids`, in SI units so that nothing is rounded."""
    keys = {column.name: column.key for column in COLUMNS.values() if column.unit.in_si == 1}
    points = np.meshgrid(*grid.axes.values(), indexing="ij")
    columns = dict(zip(grid.axes, points, strict=True)) | {grid.name: grid.values}
    return {"label": grid.label} | {keys[n]: np.ravel(x).tolist() for n, x in columns.items()}


def _grids(table: Columns, source: str, label: str) -> list[Grid]:
    names = [COLUMNS[key].name for key in table.values]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"{source} has two columns for {name}.")
    outputs = [key for key in OUTPUTS if key in table.values]
    if not outputs:
        raise InputError(f"{source} has none of the columns {', '.join(OUTPUTS)}.")
    axes = {key: np.unique(table.values[key]) for key in AXES if key in table.values}
    order = _grid_order(table, axes, source)
    shape = [axis.size for axis in axes.values()]
    in_si = {AXES[key].name: AXES[key].to_si(axis) for key, axis in axes.items()}
    return [
        Grid(
            OUTPUTS[key].name,
            in_si,
            OUTPUTS[key].to_si(table.values[key][order]).reshape(shape),
            label,
        )
        for key in outputs
    ]


def _grid_order(table: Columns, axes: dict[str, np.ndarray], source: str) -> np.ndarray:
    """The rows in the grid's order, each point once."""
    indices = [np.searchsorted(axis, table.values[key]) for key, axis in axes.items()]
    points = np.array(indices, int).reshape(len(axes), len(table.lines)).T
    order = np.lexsort([table.lines, *reversed(indices)])
    repeats = np.append(False, (np.diff(points[order], axis=0) == 0).all(axis=1))

    def place(point: Any) -> str:
        pairs = zip(axes.items(), point, strict=True)
        return ", ".join(f"{key} = {axis[i]:.12g}" for (key, axis), i in pairs) or "the same point"

    for values in table.values.values():
        for row in np.flatnonzero(repeats[1:] & (np.diff(values[order]) != 0)):
            raise InputError(
                f"{source}: lines {table.lines[order[row]]} and {table.lines[order[row + 1]]} "
                f"give different values at {place(points[order[row]])}."
            )
    order = order[~repeats]
    shape = [axis.size for axis in axes.values()]
    if order.size != math.prod(shape):
        present = set(map(tuple, points.tolist()))
        missing = next(
            point for point in itertools.product(*map(range, shape)) if point not in present
        )
        raise InputError(
            f"{source} is ragged: it has no row for {place(missing)}. "
            "A table needs a row for every combination of its axes' values."
        )
    return order
