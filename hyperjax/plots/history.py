"""A grid of quantities against time, with their limits."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hyperjax.plots.learning import draw_learning
from hyperjax.plots.style import BLUE, draw_near_limits, legend, new_figure, shown, tidy

_COLUMNS = 3


def plot_history(
    history: xr.Dataset, names: Sequence[str], limits: Mapping[str, tuple[float, float]], title: str
) -> Figure:
    """Learning curves, if the dataset holds any, go in a last row."""
    names = [name for name in names if np.isfinite(history[name]).any()]
    rows, learnt = math.ceil(len(names) / _COLUMNS), "episode" in history.dims
    figure = new_figure(11, 0.9 + 2.3 * (rows + learnt))
    grid = figure.add_gridspec(rows + learnt, _COLUMNS)
    for index, name in enumerate(names):
        across = shown(history.time)[1] if index >= len(names) - _COLUMNS else ""
        _draw(figure.add_subplot(grid[index]), history[name], limits.get(name, ()), across)
    if learnt:
        left, right = (figure.add_subplot(part) for part in (grid[-1, :-1], grid[-1, -1]))
        draw_learning(left, right, history.reward, history.best_range)
    legend(figure)
    figure.suptitle(title)
    return figure


def _draw(axes: Axes, values: xr.DataArray, limits: Sequence[float], across: str) -> None:
    unit, label = shown(values)
    axes.plot(values.time, values / unit, color=BLUE)
    draw_near_limits(axes, values, limits)
    tidy(axes, across, label)
