"""A library of glides, the networks fitted to it, and their trial."""

from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from hyperjax.plots.style import BLUE, GREEN, GREY, ORANGE, VERMILION, shown, tidy

_STYLES = {
    "replayed": (GREY, "s"),
    "one_layer": (ORANGE, "x"),
    "published": (GREEN, "^"),
    "recommended": (BLUE, "o"),
}


def plot_policies(
    library: xr.Dataset,
    errors: Mapping[str, Any],
    optimal: Any,
    flown: Mapping[str, Any],
    heat_limit: float,
    terminal_altitude: float,
) -> Figure:
    figure = plt.figure(figsize=(11, 7), layout="constrained")
    flights, fits, heat, ends = figure.subplots(2, 2).ravel()
    (per_speed, across), (per_altitude, up) = shown(library.speed), shown(library.altitude)
    flights.plot(
        library.speed.T / per_speed, library.altitude.T / per_altitude, BLUE, linewidth=0.4
    )
    tidy(flights, across, up)
    flights.set_title("Library of optimal flights")

    for name, by_epoch in errors.items():
        fits.plot(np.arange(len(by_epoch)) + 1, by_epoch, color=_STYLES[name][0])
    tidy(fits, "epoch", "mean squared error, scaled")
    fits.set(yscale="log", title="Validation error")

    panels = (
        (heat, "peak_heat", 1e6, "peak heat flux (MW/m²)", heat_limit),
        (ends, "final_altitude", 1e3, "final altitude (km)", terminal_altitude),
    )
    for axes, quantity, unit, label, limit in panels:
        for name, results in flown.items():
            colour, marker = _STYLES[name]
            points = getattr(results, quantity) / unit, 100 * results.distance / optimal
            axes.scatter(*points, 9, colour, marker=marker, label=name.replace("_", " "))
        if np.isfinite(limit):
            axes.axvline(limit / unit, color=VERMILION, linestyle="--", linewidth=1, label="limit")
        tidy(axes, label, "X + Y (% of the flight's optimum)")
        axes.margins(x=0.03)
        axes.set_title("Unseen flights")
    figure.legend(
        *ends.get_legend_handles_labels(), loc="outside upper center", ncols=5, frameon=False
    )
    return figure
