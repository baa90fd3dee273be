"""What all figures share."""

from dataclasses import replace

import xarray as xr
from matplotlib.axes import Axes

from hyperjax.units import KILOMETRE, KILONEWTON, METRE, NEWTON, QUANTITIES

BLUE, VERMILION, GREEN, ORANGE, GREY = "#0072B2", "#D55E00", "#009E73", "#E69F00", "#BBBBBB"
_LARGER_UNITS = {METRE: KILOMETRE, NEWTON: KILONEWTON}


def shown(values: xr.DataArray) -> tuple[float, str]:
    """The size of the unit in which to draw values, and their label."""
    if "units" not in values.attrs:
        return 1.0, str(values.name)
    quantity = QUANTITIES[str(values.name)]
    unit = _LARGER_UNITS.get(quantity.unit, quantity.unit)
    return unit.in_si, replace(quantity, unit=unit).heading


def draw_limit(axes: Axes, limit: float) -> None:
    axes.axhline(limit, color=VERMILION, linestyle="--", linewidth=1, label="limit")


def tidy(axes: Axes, across: str, up: str) -> None:
    axes.set(xlabel=across, ylabel=up)
    axes.ticklabel_format(useOffset=False)
    axes.margins(x=0)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
