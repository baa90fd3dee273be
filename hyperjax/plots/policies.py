"""A library of glides, the networks fitted to it, and their trial."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hyperjax.plots.style import (
    BLUE,
    GREEN,
    ORANGE,
    VERMILION,
    draw_near_limits,
    in_shown_units,
    legend,
    panels,
    shown,
    tidy,
)

_STYLES = {
    "replayed": ("#777777", "s"),
    "one_layer": (ORANGE, "x"),
    "published": (GREEN, "^"),
    "recommended": (BLUE, "o"),
}
_SHARE = "X + Y (% of the flight's optimum)"


def plot_policies(
    library: xr.Dataset, errors: Mapping[str, Any], unseen: Any, limits: Sequence[float]
) -> Figure:
    """`unseen` is a trial, and `limits` are the heat limit and the terminal altitude."""
    figure, (flights, fits, *trial) = panels(4, 2)
    _draw_library(flights, library.speed, library.altitude)
    flights.set_title("Library of optimal flights")
    _draw_errors(fits, errors, 1)
    _draw_trial(trial, unseen, limits)
    legend(figure, trial[-1].get_legend_handles_labels()[0])
    return figure


def plot_library(library: xr.Dataset, limits: Mapping[str, Sequence[float]]) -> Figure:
    figure, plots = panels(4, 2)
    for axes, name in zip(plots, ("altitude", "speed", "alpha", "wing_sweep"), strict=True):
        _draw_library(axes, library.time, library[name])
        draw_near_limits(axes, library[name], limits.get(name, ()))
    legend(figure)
    return figure


def plot_errors(errors: Mapping[str, Any]) -> Figure:
    figure, plots = panels(2)
    for column, axes in enumerate(plots):
        _draw_errors(axes, errors, column)
    legend(figure)
    return figure


def plot_trial(cases: Sequence[str], trial: Any, unseen: Any, limits: Sequence[float]) -> Figure:
    """The first flights of `trial` are the named `cases`."""
    figure, (named, *others) = panels(3)
    for index, (name, flown) in enumerate(trial.flown.items()):
        shares = (100 * flown.distance / trial.optimal)[: len(cases)]
        _scatter(named, name, np.arange(len(cases)) + 0.12 * (index - 1.5), shares, 30)
    named.axhline(100, color="black", linewidth=1, label="bound")
    tidy(named, "", _SHARE)
    named.margins(x=0.05)
    named.set_xticks(range(len(cases)), [case.replace(" ", "\n") for case in cases])
    named.set_title("Named cases")
    _draw_trial(others, unseen, limits)
    legend(figure)
    return figure


def _draw_library(axes: Axes, across: xr.DataArray, up: xr.DataArray) -> None:
    x, y = in_shown_units(across), in_shown_units(up)
    axes.plot(x[1:].T, y[1:].T, color=BLUE, linewidth=0.4, alpha=0.6, label="disturbed")
    axes.plot(x[1:, 0], y[1:, 0], ".", color=ORANGE, markersize=4, label="start")
    axes.plot(x[0], y[0], color="black", linewidth=1.2, label="nominal")
    tidy(axes, shown(across)[1], shown(up)[1])


def _draw_errors(axes: Axes, errors: Mapping[str, Any], column: int) -> None:
    for name, by_epoch in errors.items():
        colour, marker = _STYLES[name]
        curve = np.arange(len(by_epoch)) + 1, by_epoch[:, column]
        axes.plot(*curve, color=colour, marker=marker, markevery=[-1], label=name.replace("_", " "))
    tidy(axes, "epoch", "mean squared error, scaled")
    axes.margins(x=0.02)
    axes.set(yscale="log", title=("Training error", "Validation error")[column])


def _draw_trial(plots: Sequence[Axes], unseen: Any, limits: Sequence[float]) -> None:
    quantities = (
        ("peak_heat", 1e6, "peak heat flux (MW/m²)"),
        ("final_altitude", 1e3, "final altitude (km)"),
    )
    for axes, (quantity, unit, label), limit in zip(plots, quantities, limits, strict=True):
        for name, flown in unseen.flown.items():
            shares = 100 * flown.distance / unseen.optimal
            _scatter(axes, name, getattr(flown, quantity) / unit, shares, 9)
        if np.isfinite(limit):
            axes.axvline(limit / unit, color=VERMILION, linestyle="--", linewidth=1, label="limit")
        tidy(axes, label, _SHARE)
        axes.margins(x=0.03)
        axes.set_title("Unseen flights")


def _scatter(axes: Axes, name: str, x: Any, y: Any, size: float) -> None:
    colour, marker = _STYLES[name]
    axes.scatter(x, y, size, colour, marker=marker, label=name.replace("_", " "))
