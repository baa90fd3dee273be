"""Which inputs matter: a tornado of local effects, and bars of Sobol indices."""

from collections.abc import Mapping

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hyperjax.plots.style import BLUE, ORANGE, legend, new_figure, tidy
from hyperjax.units import Quantity

_MOST_BARS = 15
_NEGLIGIBLE = 1e-6


def plot_tornado(effects: Mapping[str, float], output: Quantity, value: float) -> Figure:
    least = _NEGLIGIBLE * max(map(abs, effects.values()), default=0)
    ranked = sorted(effects, key=lambda name: -abs(effects[name]))
    names = [name for name in ranked if abs(effects[name]) > least][:_MOST_BARS]
    figure, plot = _rows(names, f"change in {output.heading}")
    for sign, colour, label in ((1, BLUE, "raised by 1%"), (-1, ORANGE, "lowered by 1%")):
        widths = [sign * output.from_si(effects[name]) for name in names]
        plot.barh(range(len(names)), widths, 0.65, color=colour, label=label)
    plot.axvline(0, color="black", linewidth=0.8)
    plot.set_title(f"To first order, about {output.show(value)}")
    legend(figure)
    return figure


def plot_indices(indices: xr.Dataset, output: str) -> Figure:
    indices = indices.sortby(-indices.total)
    figure, plot = _rows(indices.input.values.tolist(), f"share of the variance of {output}")
    for name, offset, colour in (("first_order", -0.19, BLUE), ("total", 0.19, ORANGE)):
        rows = np.arange(indices.input.size) + offset
        plot.barh(rows, indices[name], 0.36, color=colour, label=name.replace("_", " "))
        low, high = (indices[f"{name}_{end}"] for end in ("low", "high"))
        plot.hlines(rows, low, high, color="black", label="95% interval" if offset > 0 else "")
    legend(figure)
    return figure


def _rows(names: list[str], across: str) -> tuple[Figure, Axes]:
    figure = new_figure(7.5, 2 + 0.32 * len(names))
    plot = figure.subplots()
    tidy(plot, across, "")
    plot.margins(x=0.04)
    plot.set_axisbelow(True)
    plot.set_yticks(range(len(names)), names)
    plot.invert_yaxis()
    return figure, plot
