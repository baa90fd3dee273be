"""The figures of the cruise study that no other result has."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from hyperjax.plots.compared import draw_curves
from hyperjax.plots.style import BLUE, ORANGE, SERIES, in_shown_units, legend, panels, shown, tidy
from hyperjax.plots.sweeps import draw_lines, draw_map

_METRE = 1e-3
_MARKERS = "*osD^v<>"


def plot_ranges(unvectored: xr.DataArray, grids: Mapping[str, xr.DataArray]) -> Figure:
    figure, (first, *others) = panels(1 + len(grids))

    def with_marks(values: xr.DataArray) -> tuple[xr.DataArray, Any, Any]:
        return values, values.isnull(), xr.zeros_like(values, bool)

    handles = draw_lines(first, *with_marks(unvectored))
    first.set_title("Unvectored")
    for axes, (title, grid) in zip(others, grids.items(), strict=True):
        if min(grid.shape) > 1:
            handles += draw_map(axes, *with_marks(grid.T), "contour")
        else:
            handles += draw_lines(axes, *with_marks(grid[0] if len(grid) == 1 else grid[:, 0]))
        axes.set_title(title.capitalize())
    legend(figure, handles)
    return figure


def plot_swarms(progress: Mapping[str, xr.DataArray], bounds: Mapping[str, Any]) -> Figure:
    """Each array runs along swarm, seed and generation."""
    figure, plots = panels(2 * len(progress), 2)
    for left, right, (title, best) in zip(plots[::2], plots[1::2], progress.items(), strict=True):
        first, bound = in_shown_units(best[0]), bounds[title] / shown(best)[0]
        left.plot(best.generation, first.T, color=BLUE, linewidth=0.5, alpha=0.6)
        left.axhline(bound, color=ORANGE, linewidth=1, label="optimum")
        tidy(left, "generation", shown(best)[1])
        left.set_title(f"{title.capitalize()}: each seed, {best.swarm.values[0]}")
        short = ((bounds[title] - best.fillna(0).median("seed")) / 1e3).clip(min=_METRE)
        short = short.drop_attrs().rename("short of the optimum (km)")
        draw_curves(right, dict(zip(best.swarm.values, short, strict=True)), "generation")
        right.update_datalim([(1, _METRE)])  # A logarithmic axis needs a value even if all fail.
        right.set(yscale="log", title=f"{title.capitalize()}: medians, down to 1 m")
    legend(figure)
    return figure


def plot_methods(runs: Sequence[Mapping[str, Any]]) -> Figure:
    modes, methods, settings = (
        [*dict.fromkeys(run[key] for run in runs)] for key in ("mode", "method", "setting")
    )
    figure, plots = panels(len(modes))
    colours = (colour for colour, _ in itertools.cycle(SERIES))
    styles: dict[str, Any] = {
        method: {"color": colour, "marker": marker, "linestyle": ""}
        for method, colour, marker in zip(methods, colours, _MARKERS, strict=False)
    }
    fills = dict(zip(settings, ("full", "none"), strict=True))
    for run in runs:
        point = run["run_s"], np.maximum(run["shortfall_km"], _METRE)
        axes, fill = plots[modes.index(run["mode"])], fills[run["setting"]]
        axes.plot(*point, fillstyle=fill, markersize=7, **styles[run["method"]])
    for axes, mode in zip(plots, modes, strict=True):
        tidy(axes, "run time (s)", "short of the bound (km), from 1 m")
        axes.margins(0.08)
        axes.set(title=mode.capitalize())
    for axes in plots[1:]:
        axes.sharex(plots[0])
        axes.sharey(plots[0])
    plots[0].update_datalim([(1, _METRE)])
    plots[0].set(xscale="log", yscale="log")
    legend(figure, [Line2D([], [], label=name, **style) for name, style in styles.items()])
    figure.suptitle(f"Filled: {settings[0]}. Hollow: {settings[1]}.", fontsize="medium")
    return figure
