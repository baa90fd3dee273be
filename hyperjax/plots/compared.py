"""Several flights, curves or sets of bars side by side."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hyperjax.plots.style import (
    GREY,
    SERIES,
    draw_near_limits,
    in_shown_units,
    legend,
    new_figure,
    panels,
    shown,
    tidy,
)


def plot_compared(
    histories: Mapping[str, xr.Dataset],
    names: Sequence[str],
    limits: Mapping[str, Sequence[float]],
    title: str,
    across: str = "time",
) -> Figure:
    """A panel for each of `names` that has values, with a curve for each history."""
    whole = {
        name: xr.Variable.concat([x[name].variable for x in histories.values()], across)
        for name in names
    }
    names = [name for name in names if whole[name].notnull().any()] or names[:1]
    figure, plots = panels(len(names), 2 if len(names) == 4 else 3)
    for axes, name in zip(plots, names, strict=True):
        draw_curves(axes, {label: history[name] for label, history in histories.items()}, across)
        draw_near_limits(axes, xr.DataArray(whole[name], name=name), limits.get(name, ()))
    legend(figure)
    figure.suptitle(title)
    return figure


def plot_families(families: Mapping[str, xr.DataArray]) -> Figure:
    """A panel for each array, with a curve for each level of its first axis."""
    figure, plots = panels(len(families))
    for axes, (title, values) in zip(plots, families.items(), strict=True):
        level, across = (values[name] for name in values.dims)
        labels = (f"{shown(level)[1]}: {x:.4g}" for x in in_shown_units(level))
        draw_curves(axes, dict(zip(labels, values, strict=True)), str(across.name))
        axes.set_title(title.capitalize())
    legend(figure)
    return figure


def plot_bars(values: xr.DataArray) -> Figure:
    """Grouped along the second axis. The last series is a reference, and is grey."""
    figure = new_figure(11, 4)
    axes = figure.subplots()
    series, groups = (values[name].values for name in values.dims)
    colours = [colour for colour, _ in SERIES[: len(series) - 1]] + [GREY]
    places, width = np.arange(len(groups)), 0.8 / len(series)
    for index, heights in enumerate(in_shown_units(values)):
        centres = places + width * (index + 0.5) - 0.4
        bars = axes.bar(centres, heights, width, color=colours[index], label=series[index])
        axes.bar_label(bars, fmt="{:.0f}", fontsize=8)
    tidy(axes, "", shown(values)[1])
    axes.set(xlim=(-0.5, len(groups) - 0.5), axisbelow=True)
    axes.set_xticks(places, [group.replace(", ", "\n") for group in groups])
    legend(figure)
    return figure


def draw_curves(axes: Axes, curves: Mapping[Any, xr.DataArray], across: str) -> None:
    for (label, values), (colour, dashes) in zip(curves.items(), itertools.cycle(SERIES)):
        x, y = in_shown_units(values[across]), in_shown_units(values)
        axes.plot(x, y, color=colour, linestyle=dashes, label=label)
        tidy(axes, shown(values[across])[1], shown(values)[1])
