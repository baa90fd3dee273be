"""What all figures share."""

import math
from collections.abc import Iterable
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hyperjax.files.results import quantity_of
from hyperjax.units import KILOMETRE, KILONEWTON, METRE, NEWTON

BLUE, VERMILION, GREEN, ORANGE, GREY = "#0072B2", "#D55E00", "#009E73", "#E69F00", "#BBBBBB"
_LARGER_UNITS = {METRE: KILOMETRE, NEWTON: KILONEWTON}


def shown(values: xr.DataArray) -> tuple[float, str]:
    """The size of the unit in which to draw values, and their label."""
    quantity = quantity_of(values)
    if quantity is None:
        return 1.0, str(values.name)
    unit = _LARGER_UNITS.get(quantity.unit, quantity.unit)
    return unit.in_si, replace(quantity, unit=unit).heading


def in_shown_units(values: xr.DataArray) -> np.ndarray:
    return values.values / shown(values)[0]


def panels(count: int) -> tuple[Figure, list[Axes]]:
    columns = min(count, 3)
    rows = math.ceil(count / columns)
    size = (max(3.7 * columns, 6), 0.9 + (2.6 if rows > 1 else 3.2) * rows)
    figure = plt.figure(figsize=size, layout="constrained")
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def draw_near_limits(axes: Axes, values: xr.DataArray, limits: Iterable[float]) -> None:
    """A limit far beyond the values would flatten their curve."""
    reach = 3 * float(abs(values).max()) or math.inf
    for limit in (x for x in limits if abs(x) < reach):
        draw_limit(axes, limit / shown(values)[0])


def draw_limit(axes: Axes, limit: float) -> None:
    axes.axhline(limit, color=VERMILION, linestyle="--", linewidth=1, label="limit")


def tidy(axes: Axes, across: str, up: str) -> None:
    axes.set(xlabel=across, ylabel=up)
    axes.ticklabel_format(useOffset=False)
    axes.margins(x=0)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
